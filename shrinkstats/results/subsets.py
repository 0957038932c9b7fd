"""The result of subset selection, with its table of the best model of each size."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import facts
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.summary import Table
from shrinkstats.errors import OptionError
from shrinkstats.methods.criteria import information_criterion, training_rss
from shrinkstats.methods.sparse.subsets import search_of
from shrinkstats.problem import Problem
from shrinkstats.results.responses import per_response
from shrinkstats.results.sparse import SparseResult

_SIZES_SHOWN, _SHOWN_BEYOND, _WIDEST_CHANGE = 12, 3, 50


@dataclass(frozen=True, eq=False)
class BestOfEachSize:
    """A row for each size: slopes in original units, and ``df`` without the free columns."""

    slopes: Floats
    df: Floats
    rss: Floats
    cp: Floats


@part
def best_of_each_size(analysis: Analysis) -> BestOfEachSize:
    """Fit and score every size."""
    grid = choice(analysis).grid

    def work(problem: Problem) -> BestOfEachSize:
        path = analysis.method.path(problem, grid)
        try:
            cp = information_criterion(problem, path, "cp")
        except OptionError:  # the full model leaves no estimate of the error variance
            cp = np.full(len(grid), np.nan)
        slopes = problem.coefficients(path)[0, :, 1:, 0]
        return BestOfEachSize(slopes, path.details["df"][0], training_rss(problem, path), cp)

    return analysis.solve(work)


class SubsetResult(SparseResult):
    """The result of `best_subset`."""

    @property
    @per_response
    def search(self) -> str:
        """The search that was used: ``"exhaustive"``, ``"forward"`` or ``"backward"``."""
        return search_of(choice(self._analysis).grid)

    @property
    @per_response
    def subsets(self) -> pd.DataFrame:
        """The best model found of each size: its ``terms``, and measures named as on a result.

        ``cp`` is Mallows' Cp. The cross-validated errors of each size are in ``cv.table``.
        """
        best, sums = best_of_each_size(self._analysis), facts(self._analysis)
        n, n_parameters, unexplained = sums.n, best.df + sums.n_free, best.rss / sums.tss[0]
        deviance = n * (np.log(2 * np.pi * best.rss / n) + 1) - sums.log_weight
        inflation = ratio(n - self._analysis.recipe.intercept, n - n_parameters, otherwise=np.nan)
        columns = {
            "terms": [tuple(self._names_in(slopes)) for slopes in best.slopes],
            "ssr": best.rss,
            "rsquared": 1 - unexplained,
            "rsquared_adj": 1 - unexplained * inflation,
            "cp": best.cp,
            "aic": deviance + 2 * n_parameters,
            "bic": deviance + np.log(n) * n_parameters,
        }
        return pd.DataFrame(columns, pd.Index(choice(self._analysis).grid["size"], name="size"))

    def at(self, **tuning: Any) -> Self:
        """Give the result at another size, found by the same search unless one is named."""
        searches = {search_of(choice(analysis).grid) for analysis in self._analyses}
        same = {"search": searches.pop()} if len(searches) == 1 else {}
        return super().at(**(same | tuning))

    def _unit_names(self) -> pd.Index:
        return pd.Index(self._analysis.recipe.term_names)

    def _summary_facts(self) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        return [*super()._summary_facts()[0], ("Search", self.search)], []

    def _summary_extras(self) -> tuple[list[Table], list[str]]:
        tuned = choice(self._analysis)
        if len(tuned.grid) == 1:
            return [], []
        table = self.subsets
        stop = min(tuned.index + 1 + _SHOWN_BEYOND, len(table))
        measures = {"R²": table["rsquared"].to_numpy()}
        if self._analysis.options.cv is not False:
            measures["R² CV"] = validation(self._analysis).errors.rsquared[:, 0]
        terms = [(), *table["terms"]]
        rows = [
            [
                _change(terms[row], terms[row + 1]),
                f"{'* ' * (row == tuned.index)}{table.index[row]}",
                *(format_fixed(values[row]) for values in measures.values()),
            ]
            for row in range(max(stop - _SIZES_SHOWN, 0), stop)
        ]
        title = "The best model of each size (* chosen); all are in .subsets"
        return [Table(["Change from the size before", "size", *measures], rows, title)], []


def _change(before: tuple[str, ...], after: tuple[str, ...]) -> str:
    added = [f"+ {name}" for name in after if name not in before]
    text = " ".join(added + [f"- {name}" for name in before if name not in after]) or "none"
    return text if len(text) <= _WIDEST_CHANGE else text[: _WIDEST_CHANGE - 1] + "…"
