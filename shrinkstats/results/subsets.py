"""The result of subset selection, with its table of the best model of each size."""

from typing import Any, Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import facts
from shrinkstats.analysis.selection import selected_names
from shrinkstats.analysis.sparse_paths import best_of_each_size
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.arrays import ratio
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.summary import Table
from shrinkstats.methods.sparse.subsets import search_of
from shrinkstats.notes import Note
from shrinkstats.results.responses import per_response
from shrinkstats.results.sparse import SparseResult
from shrinkstats.results.view import Entries, View

_SIZES_SHOWN, _SHOWN_BEYOND, _WIDEST_CHANGE = 12, 3, 50


class SubsetView(View):
    """Subset selection, with the best model of each size."""

    parts = (best_of_each_size,)

    def subsets(self) -> pd.DataFrame:
        """Measure the best model of each size."""
        best, sums = best_of_each_size(self.analysis), facts(self.analysis)
        n, n_parameters, unexplained = sums.n, best.df + sums.n_free, best.rss / sums.tss[0]
        deviance = n * (np.log(2 * np.pi * best.rss / n) + 1) - sums.log_weight
        inflation = ratio(n - self.analysis.recipe.intercept, n - n_parameters, otherwise=np.nan)
        columns = {
            "terms": [tuple(selected_names(self.analysis, slopes)) for slopes in best.slopes],
            "ssr": best.rss,
            "rsquared": 1 - unexplained,
            "rsquared_adj": 1 - unexplained * inflation,
            "cp": best.cp,
            "aic": deviance + 2 * n_parameters,
            "bic": deviance + np.log(n) * n_parameters,
        }
        return pd.DataFrame(columns, pd.Index(choice(self.analysis).grid["size"], name="size"))

    def header(self) -> tuple[Entries, Entries]:
        """Name the search."""
        return [*super().header()[0], ("Search", search_of(choice(self.analysis).grid))], []

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Tabulate the sizes around the chosen one."""
        tuned = choice(self.analysis)
        if len(tuned.grid) == 1:
            return [], []
        table = self.subsets()
        stop = min(tuned.index + 1 + _SHOWN_BEYOND, len(table))
        measures = {"R²": table["rsquared"].to_numpy()}
        if self.analysis.options.cv is not False:
            measures["R² CV"] = validation(self.analysis).errors.rsquared[:, 0]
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


class SubsetResult(SparseResult):
    """The result of `best_subset`."""

    _view_type = SubsetView
    _view: SubsetView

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
        return self._view.subsets()

    def at(self, **tuning: Any) -> Self:
        """Give the result at another size, found by the same search unless one is named."""
        searches = {search_of(choice(analysis).grid) for analysis in self._view.analyses}
        same = {"search": searches.pop()} if len(searches) == 1 else {}
        return super().at(**(same | tuning))


def _change(before: tuple[str, ...], after: tuple[str, ...]) -> str:
    added = [f"+ {name}" for name in after if name not in before]
    text = " ".join(added + [f"- {name}" for name in before if name not in after]) or "none"
    return text if len(text) <= _WIDEST_CHANGE else text[: _WIDEST_CHANGE - 1] + "…"
