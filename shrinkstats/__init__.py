"""Shrinkage regression through R-style formulas.

Examples
--------
>>> import shrinkstats as ss
>>> fit = ss.ridge("tox ~ pH + Cu + Zn", ss.datasets.wastewater(), delta=2)
>>> list(fit.params.index)
['Intercept', 'pH', 'Cu', 'Zn']
"""

from shrinkstats import datasets
from shrinkstats.api.classification import plsda, simca
from shrinkstats.api.collinearity import collinearity
from shrinkstats.api.compare import compare
from shrinkstats.api.continuum import continuum
from shrinkstats.api.decomposition import pca
from shrinkstats.api.factors import lsrr, pcr, pls
from shrinkstats.api.johansen import johansen
from shrinkstats.api.linear import ols, ridge
from shrinkstats.api.loading import load
from shrinkstats.api.multivariate import curds_whey, pcovr, rrr
from shrinkstats.api.penalties import convert_penalty
from shrinkstats.api.pls_family import opls, spls
from shrinkstats.api.sparse import best_subset, elastic_net, group_lasso, lasso
from shrinkstats.api.splitting import split
from shrinkstats.api.table import table
from shrinkstats.classification.comparison import ClassifierComparison
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.result import Classifier
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.cointegration.result import JohansenResult
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.display.summary import Summary
from shrinkstats.errors import (
    ConvergenceError,
    DataError,
    FormulaError,
    LimitError,
    ModelFileError,
    OptionError,
    ShrinkstatsError,
    ShrinkstatsWarning,
    UnavailableError,
)
from shrinkstats.generalized.comparison import GeneralizedComparison
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.results.base import Result
from shrinkstats.results.collinearity import Collinearity
from shrinkstats.results.comparison import Comparison
from shrinkstats.results.continuum import ContinuumResult
from shrinkstats.results.factors import FactorResult
from shrinkstats.results.group_lasso import GroupLassoResult
from shrinkstats.results.least_squares import LeastSquaresResult
from shrinkstats.results.reduced_rank import CurdsWheyResult, ReducedRankResult
from shrinkstats.results.ridge import RidgeResult
from shrinkstats.results.sparse import LassoResult, SparseResult
from shrinkstats.results.sparse_factors import SparseFactorResult
from shrinkstats.results.subsets import SubsetResult
from shrinkstats.results.transfer import TransferredResult

__version__ = "0.1.0"

__all__ = [
    "Classifier",
    "ClassifierComparison",
    "Collinearity",
    "Comparison",
    "ContinuumResult",
    "ConvergenceError",
    "CurdsWheyResult",
    "DataError",
    "FactorResult",
    "FormulaError",
    "GeneralizedComparison",
    "GeneralizedResult",
    "GroupLassoResult",
    "JohansenResult",
    "LassoResult",
    "LeastSquaresResult",
    "LimitError",
    "ModelFileError",
    "OptionError",
    "PCAResult",
    "PLSDAResult",
    "ReducedRankResult",
    "Result",
    "RidgeResult",
    "SIMCAResult",
    "ShrinkstatsError",
    "ShrinkstatsWarning",
    "SparseFactorResult",
    "SparseResult",
    "SubsetResult",
    "Summary",
    "TransferredResult",
    "UnavailableError",
    "best_subset",
    "collinearity",
    "compare",
    "continuum",
    "convert_penalty",
    "curds_whey",
    "datasets",
    "elastic_net",
    "group_lasso",
    "johansen",
    "lasso",
    "load",
    "lsrr",
    "ols",
    "opls",
    "pca",
    "pcovr",
    "pcr",
    "pls",
    "plsda",
    "ridge",
    "rrr",
    "simca",
    "split",
    "spls",
    "table",
]


def __dir__() -> list[str]:
    """Keep the internal packages out of tab completion."""
    return __all__
