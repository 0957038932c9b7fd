"""The results of reduced-rank regression and of curds and whey."""

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.tuning import choice
from shrinkstats.analysis.variates import canonical_variates, variate_shrinkage
from shrinkstats.arrays import Floats
from shrinkstats.display.numbers import format_fixed, format_pvalue
from shrinkstats.display.summary import Table
from shrinkstats.methods.curds_whey import CurdsWhey
from shrinkstats.methods.rrr import ReducedRank
from shrinkstats.notes import Note, note
from shrinkstats.results import prediction
from shrinkstats.results.base import Result
from shrinkstats.results.view import View


class ReducedRankView(View):
    """Reduced-rank regression, with Bartlett's tests."""

    parts = (canonical_variates,)

    def rank_tests(self) -> pd.DataFrame:
        """Test each rank."""
        variates = canonical_variates(self.analysis)
        columns = {
            "correlation": variates.correlations,
            "statistic": variates.statistics,
            "df": variates.df,
            "pvalue": variates.pvalues,
        }
        return pd.DataFrame(columns).rename_axis("rank")

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Tabulate the tests, if the fit rests on them."""
        method = self.analysis.method
        assert isinstance(method, ReducedRank)
        if method.estimator != "ml" and choice(self.analysis).rule != "bartlett":
            return [], []
        rows = [
            [str(rank), format_fixed(rho), format_fixed(chi2, 2), str(df), format_pvalue(pvalue)]
            for rank, rho, chi2, df, pvalue in self.rank_tests().itertuples()
        ]
        header = ["Rank at most", "next correlation", "χ²", "df", "p-value"]
        notes = [note("maximum_likelihood")] * (method.estimator == "ml")
        return [Table(header, rows, "Bartlett's tests of the rank")], notes


class ReducedRankResult(Result):
    """The result of `rrr`.

    The canonical members describe the data, not the chosen rank or penalty, and need more rows
    than predictors and responses together. The variates have unit variance (divisor n − 1).
    """

    _view_type = ReducedRankView
    _view: ReducedRankView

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
        return _by_pair(
            (design.target - variates.y_center) @ variates.y_weights, design.index.copy()
        )

    @property
    def rank_tests(self) -> pd.DataFrame:
        """Bartlett's test that the rank is at most that of the row, assuming normal errors.

        The columns are ``correlation`` (the largest that the rank leaves out), ``statistic``,
        ``df`` and ``pvalue``.
        """
        return self._view.rank_tests()


class CurdsWheyView(View):
    """Curds and whey, with what it did to each variate."""

    parts = (variate_shrinkage,)

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Tabulate the shrinkage."""
        method, shrunk = self.analysis.method, variate_shrinkage(self.analysis)
        assert isinstance(method, CurdsWhey)
        cells = np.column_stack([shrunk.correlations, shrunk.factors])
        rows = [[str(k), *map(format_fixed, row)] for k, row in enumerate(cells, start=1)]
        header = ["Variate", "canonical correlation", f"shrinkage ({method.shrinkage.upper()})"]
        return [Table(header, rows)], []


class CurdsWheyResult(Result):
    """The result of `curds_whey`."""

    _view_type = CurdsWheyView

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


def _pairs(count: int) -> pd.Index:
    return pd.RangeIndex(1, count + 1, name="variate")


def _by_pair(values: Floats, index: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, index.copy(), _pairs(values.shape[1]), copy=True)
