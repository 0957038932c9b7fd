"""The results of the lasso and the elastic net, and what they share with subset selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.options import check_alpha
from shrinkstats.analysis.selection import (
    SplitFit,
    open_units,
    selected_names,
    split_fit,
    unit_names,
)
from shrinkstats.analysis.sparse_paths import lasso_entries
from shrinkstats.display.numbers import format_column
from shrinkstats.display.summary import Summary, Table
from shrinkstats.display.tables import limit_headings
from shrinkstats.notes import note, sentences
from shrinkstats.results import questions
from shrinkstats.results.base import Result
from shrinkstats.results.responses import per_response
from shrinkstats.results.view import View


class SparseResult(Result):
    """The result of a method that selects predictors."""

    @property
    @per_response
    def selected(self) -> list[str]:
        """The names of what was selected, in the formula's order, without the unpenalized terms."""
        return selected_names(self._analysis, self._view.coefficients[1:])

    @per_response
    def stability(self, subsamples: int = 100, seed: int | None = None) -> pd.Series:
        """Give how often each predictor is selected in random halves of the rows, highest first.

        The tuning stays at this fit's values, with penalties halved along with the rows. Groups
        and replicates stay together. Near copies share their selections, so each can look rare.

        Parameters
        ----------
        subsamples
            The number of halves. They come in complementary pairs, so it is rounded up to even.
        seed
            By default, the fit's.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> often = ss.lasso("tox ~ .", ss.datasets.wastewater(), lam=2).stability()
        >>> often.is_monotonic_decreasing, bool(often.between(0, 1).all())
        (True, True)
        """
        return questions.stability(self._analysis, subsamples, seed)

    @per_response
    def split_inference(self, alpha: float = 0.05, seed: int | None = None) -> "SplitInference":
        """Give confidence intervals that allow for the selection, by splitting the sample.

        The whole analysis is repeated on a random half of the rows, and least squares is fitted
        to its selection on the other half. That selection can differ from `selected`.

        Parameters
        ----------
        alpha
            One less the intervals' level.
        seed
            Decides the split; by default, the fit's. Choosing among splits spoils the intervals.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> split = ss.lasso("tox ~ .", ss.datasets.wastewater()).split_inference()
        >>> list(split.table.columns), len(split.selection_rows), len(split.inference_rows)
        (['coef', 'se', 'lower', 'upper'], 10, 9)
        """
        check_alpha(alpha)
        seed = questions.seed_of(self._analysis, seed)
        return SplitInference(
            alpha, seed, self._analysis, split_fit(self._analysis, self._column, seed)
        )


class LassoView(View):
    """The lasso or the elastic net, with the knots of its path."""

    parts = (lasso_entries,)


class LassoResult(SparseResult):
    """The result of `lasso` or `elastic_net`."""

    _view_type = LassoView

    @per_response
    def inference(self, terms: Any = None, alpha: float = 0.05) -> pd.DataFrame:
        """Give debiased estimates, with confidence intervals and p-values, as ridge does.

        They owe nothing to the selection. `RidgeResult.inference` describes the arguments.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> ss.lasso("tox ~ .", ss.datasets.wastewater()).inference(["Cu", "Zn"]).shape
        (2, 6)
        """
        return questions.inference(self._view, terms, alpha)

    @property
    @per_response
    def lam(self) -> float:
        """The penalty on the sum of absolute coefficients."""
        return estimate(self._analysis).tuning["lam"]

    @property
    @per_response
    def entry_order(self) -> pd.Series:
        """The lam at which each predictor first enters the path, in the order of entry.

        These are the exact knots, not points of the grid. For the elastic net they are at the
        chosen delta, and the list ends when it is as long as the data's rank.
        """
        columns, lams = lasso_entries(self._analysis)
        return pd.Series(
            lams, unit_names(self._analysis)[open_units(self._analysis)[columns]], name="lam"
        )


@dataclass(frozen=True, repr=False)
class SplitInference:
    """Confidence intervals from rows that took no part in the selection.

    They are for the best linear predictor that uses the variables in `table`, and no others.
    """

    alpha: float
    seed: int
    _analysis: Analysis
    _split: SplitFit

    @property
    def table(self) -> pd.DataFrame:
        """``coef``, ``se``, ``lower`` and ``upper``; NaN where the rows do not determine them."""
        fit, recipe = self._split.fit, self._analysis.recipe
        names = ["Intercept"] * recipe.intercept + list(recipe.names[self._split.columns])
        values = np.column_stack([fit.coefficients, fit.se, fit.interval(self.alpha)])
        return pd.DataFrame(values, names, ["coef", "se", "lower", "upper"])

    @property
    def selection_rows(self) -> pd.Index:
        """The labels of the rows that chose the variables."""
        return self._analysis.study.design.index[self._split.selects]

    @property
    def inference_rows(self) -> pd.Index:
        """The labels of the rows that gave the intervals."""
        return self._analysis.study.design.index[~self._split.selects]

    def summary(self) -> Summary:
        """Tabulate the intervals, and say what they are for."""
        table, split = self.table, self._split
        header = ["", "coef", "std. err", *limit_headings("confidence", self.alpha)]
        columns = [format_column(table[name].to_numpy()) for name in table.columns]
        rows = [list(row) for row in zip(table.index, *columns, strict=True)]
        notes = [note("split_target")]
        if split.n_trimmed:
            notes.append(note("split_trimmed", count=split.n_trimmed))
        if table["lower"].isna().any():
            notes.append(note("split_blank"))
        return Summary(
            f"Sample splitting: {self._analysis.recipe.formula}",
            [
                ("Rows for selection", str(len(self.selection_rows))),
                ("Rows for inference", str(len(self.inference_rows))),
            ],
            [
                ("Standard errors", "CR3, by group" if split.grouped else "HC3"),
                ("Seed of the split", str(self.seed)),
            ],
            [Table(header, rows)],
            sentences(notes),
        )

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()
