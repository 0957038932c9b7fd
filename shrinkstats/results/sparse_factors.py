"""The result of sparse PLS."""

from shrinkstats.results.factors import FactorResult
from shrinkstats.results.sparse import SparseResult


class SparseFactorResult(FactorResult, SparseResult):
    """The result of `spls`: it has factors, and a selection of the predictors."""
