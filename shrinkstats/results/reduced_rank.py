"""The results of reduced-rank regression and of curds and whey."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats
from shrinkstats.display.numbers import format_fixed, format_pvalue
from shrinkstats.display.summary import Table
from shrinkstats.inference.variates import Variates
from shrinkstats.methods.curds_whey import CurdsWhey
from shrinkstats.methods.rrr import ReducedRank, checked_canonical
from shrinkstats.problem import Problem
from shrinkstats.results import prediction
from shrinkstats.results.base import Result


@dataclass(frozen=True, eq=False)
class VariateShrinkage:
    """The canonical correlations of the responses with their fit, and what each pair keeps."""

    correlations: Floats
    factors: Floats


@part
def canonical_variates(analysis: Analysis) -> Variates:
    """Analyse the responses against all the predictors."""
    purpose = "Canonical analysis"
    return analysis.solve(lambda problem: Variates.of(problem, checked_canonical(problem, purpose)))


@part
def variate_shrinkage(analysis: Analysis) -> VariateShrinkage:
    """Find what curds and whey did to each canonical variate."""
    method, chosen = analysis.method, choice(analysis).chosen
    assert isinstance(method, CurdsWhey)

    def work(problem: Problem) -> VariateShrinkage:
        _, canonical, factors = method.variates(problem, chosen)
        return VariateShrinkage(canonical.correlations[0], factors[0, 0])

    return analysis.solve(work)


class ReducedRankResult(Result):
    """The result of `rrr`.

    The canonical members describe the data, not the chosen rank or penalty, and need more rows
    than predictors and responses together. The variates have unit variance (divisor n − 1).
    """

    @property
    def rank(self) -> int:
        """The rank of the matrix of slopes."""
        return int(estimate(self._analysis).tuning["rank"])

    @property
    def delta(self) -> float:
        """The ridge penalty."""
        return float(estimate(self._analysis).tuning["delta"])

    @property
    def canonical_correlations(self) -> pd.Series:
        """The canonical correlations of the responses with the predictors."""
        correlations = canonical_variates(self._analysis).correlations
        return pd.Series(correlations, _pairs(len(correlations)), name="correlation", copy=True)

    @property
    def x_weights(self) -> pd.DataFrame:
        """The coefficients of the centred predictors in their variates, in original units."""
        return _by_pair(canonical_variates(self._analysis).x_weights, self._analysis.recipe.names)

    @property
    def y_weights(self) -> pd.DataFrame:
        """The coefficients of the centred responses in their variates, in original units."""
        weights = canonical_variates(self._analysis).y_weights
        return _by_pair(weights, pd.Index(self._analysis.response_names))

    @property
    def x_variates(self) -> pd.DataFrame:
        """The predictors' canonical variates at the rows used."""
        variates = canonical_variates(self._analysis)
        rows = prediction.rows_of(self._analysis, None, "nan")
        return _by_pair((rows.x - variates.x_center) @ variates.x_weights, rows.index)

    @property
    def y_variates(self) -> pd.DataFrame:
        """The responses' canonical variates at the rows used."""
        variates, design = canonical_variates(self._analysis), self._analysis.study.design
        y = design.y if design.offset is None else design.y - design.offset[:, None]
        return _by_pair((y - variates.y_center) @ variates.y_weights, design.index.copy())

    @property
    def rank_tests(self) -> pd.DataFrame:
        """Bartlett's test that the rank is at most that of the row, assuming normal errors.

        The columns are ``correlation`` (the largest that the rank leaves out), ``statistic``,
        ``df`` and ``pvalue``.
        """
        variates = canonical_variates(self._analysis)
        columns = {
            "correlation": variates.correlations,
            "statistic": variates.statistics,
            "df": variates.df,
            "pvalue": variates.pvalues,
        }
        return pd.DataFrame(columns).rename_axis("rank")

    def _summary_extras(self) -> tuple[list[Table], list[str]]:
        method = self._analysis.method
        assert isinstance(method, ReducedRank)
        if method.estimator != "ml" and choice(self._analysis).rule != "bartlett":
            return [], []
        rows = [
            [str(rank), format_fixed(rho), format_fixed(chi2, 2), str(df), format_pvalue(pvalue)]
            for rank, rho, chi2, df, pvalue in self.rank_tests.itertuples()
        ]
        header = ["Rank at most", "next correlation", "χ²", "df", "p-value"]
        notes = ["The fit is by maximum likelihood."] * (method.estimator == "ml")
        return [Table(header, rows, "Bartlett's tests of the rank")], notes


class CurdsWheyResult(Result):
    """The result of `curds_whey`."""

    @property
    def delta(self) -> float:
        """The ridge penalty of the fit that was shrunk."""
        return float(estimate(self._analysis).tuning["delta"])

    @property
    def canonical_correlations(self) -> pd.Series:
        """The canonical correlations of the responses with the fit that was shrunk."""
        correlations = variate_shrinkage(self._analysis).correlations
        return pd.Series(correlations, _pairs(len(correlations)), name="correlation", copy=True)

    @property
    def shrinkage(self) -> pd.Series:
        """The factor by which each canonical variate of that fit was multiplied."""
        factors = variate_shrinkage(self._analysis).factors
        return pd.Series(factors, _pairs(len(factors)), name="shrinkage", copy=True)

    def _summary_extras(self) -> tuple[list[Table], list[str]]:
        method, shrunk = self._analysis.method, variate_shrinkage(self._analysis)
        assert isinstance(method, CurdsWhey)
        cells = np.column_stack([shrunk.correlations, shrunk.factors])
        rows = [[str(k), *map(format_fixed, row)] for k, row in enumerate(cells, start=1)]
        header = ["Variate", "canonical correlation", f"shrinkage ({method.shrinkage.upper()})"]
        return [Table(header, rows)], []


def _pairs(count: int) -> pd.Index:
    return pd.RangeIndex(1, count + 1, name="variate")


def _by_pair(values: Floats, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, index.copy(), _pairs(values.shape[1]), copy=True)
