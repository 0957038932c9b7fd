"""The one list of methods, for `compare`, scikit-learn and saved models."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from shrinkstats.api.classification import plsda, simca
from shrinkstats.api.continuum import continuum
from shrinkstats.api.decomposition import pca
from shrinkstats.api.factors import lsrr, pcr, pls
from shrinkstats.api.families import is_gaussian
from shrinkstats.api.linear import ols, ridge
from shrinkstats.api.multivariate import curds_whey, pcovr, rrr
from shrinkstats.api.pls_family import opls, spls
from shrinkstats.api.sparse import best_subset, elastic_net, group_lasso, lasso
from shrinkstats.classification.methods import PLSDA, SIMCA
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.result import Classifier
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.decomposition.components import PCA
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.errors import OptionError, suggestion
from shrinkstats.generalized.methods import (
    GeneralizedElasticNet,
    GeneralizedLasso,
    GeneralizedRidge,
)
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.methods.base import Method
from shrinkstats.methods.block_ridge import BlockRidge
from shrinkstats.methods.continuum import Continuum
from shrinkstats.methods.curds_whey import CurdsWhey
from shrinkstats.methods.lsrr import LSRR
from shrinkstats.methods.opls import OPLS
from shrinkstats.methods.pcovr import PCovR
from shrinkstats.methods.pcr import PCR
from shrinkstats.methods.pls import PLS
from shrinkstats.methods.ridge import LeastSquares, Ridge
from shrinkstats.methods.rrr import ReducedRank
from shrinkstats.methods.sparse.bounded_ridge import BoundedRidge
from shrinkstats.methods.sparse.group_lasso import GroupLasso
from shrinkstats.methods.sparse.lasso import ElasticNet, Lasso
from shrinkstats.methods.sparse.subsets import BestSubset
from shrinkstats.methods.spls import SparsePLS
from shrinkstats.results.base import Result
from shrinkstats.results.bounded_ridge import BoundedRidgeResult
from shrinkstats.results.continuum import ContinuumResult
from shrinkstats.results.factors import FactorResult
from shrinkstats.results.group_lasso import GroupLassoResult
from shrinkstats.results.least_squares import LeastSquaresResult
from shrinkstats.results.reduced_rank import CurdsWheyResult, ReducedRankResult
from shrinkstats.results.ridge import RidgeResult
from shrinkstats.results.sparse import LassoResult
from shrinkstats.results.sparse_factors import SparseFactorResult
from shrinkstats.results.subsets import SubsetResult


class Entry(NamedTuple):
    """A public function, with the method that it runs and the result that it returns."""

    function: Callable[..., Any]
    method: type[Method]
    result: type[Any]


CATALOGUE = {
    entry.method.name: entry
    for entry in (
        Entry(ols, LeastSquares, LeastSquaresResult),
        Entry(ridge, Ridge, RidgeResult),
        Entry(lsrr, LSRR, FactorResult),
        Entry(pcr, PCR, FactorResult),
        Entry(pls, PLS, FactorResult),
        Entry(opls, OPLS, FactorResult),
        Entry(spls, SparsePLS, SparseFactorResult),
        Entry(continuum, Continuum, ContinuumResult),
        Entry(lasso, Lasso, LassoResult),
        Entry(elastic_net, ElasticNet, LassoResult),
        Entry(group_lasso, GroupLasso, GroupLassoResult),
        Entry(best_subset, BestSubset, SubsetResult),
        Entry(rrr, ReducedRank, ReducedRankResult),
        Entry(pcovr, PCovR, FactorResult),
        Entry(curds_whey, CurdsWhey, CurdsWheyResult),
        Entry(plsda, PLSDA, PLSDAResult),
        Entry(simca, SIMCA, SIMCAResult),
        Entry(pca, PCA, PCAResult),
    )
}
REGRESSIONS = {name: each for name, each in CATALOGUE.items() if issubclass(each.result, Result)}
KINDS = {name: (each.method, each.result) for name, each in CATALOGUE.items()}
GENERALIZED = {k.name: k for k in (GeneralizedRidge, GeneralizedLasso, GeneralizedElasticNet)}
KINDS |= {kind.tag(): (kind, GeneralizedResult) for kind in GENERALIZED.values()}
KINDS[BlockRidge.tag()] = (BlockRidge, RidgeResult)
KINDS[BoundedRidge.tag()] = (BoundedRidge, BoundedRidgeResult)


def for_arguments(entry: Entry, arguments: Mapping[str, Any]) -> Entry:
    """Give the method and result that a function uses when it is given these arguments."""
    if not is_gaussian(arguments.get("family", "gaussian"), arguments.get("event")):
        if (name := entry.method.name) not in GENERALIZED:
            raise OptionError(f"A family is for {', '.join(GENERALIZED)}; not for {name}.")
        return Entry(entry.function, GENERALIZED[name], GeneralizedResult)
    own = set(BoundedRidge.parameters()) - set(Ridge.parameters())
    if entry.function is ridge and any(arguments.get(name) is not None for name in own):
        return Entry(ridge, BoundedRidge, BoundedRidgeResult)
    return entry


def regression(method: Any) -> Entry:
    """Look up a regression method by its name or its function."""
    for name, entry in REGRESSIONS.items():
        if method is entry.function or (isinstance(method, str) and method == name):
            return entry
    name = str(getattr(method, "__name__", method))
    hint = suggestion(name, REGRESSIONS) or f" They are {', '.join(REGRESSIONS)}."
    raise OptionError(f"{name!r} is not one of the regression methods.{hint}")


def comparable(method: Any) -> Entry:
    """Look up a classifier or a regression method."""
    for name, entry in CATALOGUE.items():
        is_meant = method is entry.function or (isinstance(method, str) and method == name)
        if is_meant and issubclass(entry.result, Classifier):
            return entry
    return regression(method)
