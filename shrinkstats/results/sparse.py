"""The results of the lasso and the elastic net, and what they share with subset selection."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.halves import SplitFit, selection_frequencies, selection_units, split_fit
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_column
from shrinkstats.display.summary import Summary, Table
from shrinkstats.methods.sparse.lasso import Lasso
from shrinkstats.results.base import Result
from shrinkstats.results.responses import per_response
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty


class SparseResult(Result):
    """The result of a method that selects predictors."""

    @property
    @per_response
    def selected(self) -> list[str]:
        """The names of what was selected, in the formula's order, without the unpenalized terms."""
        return self._names_in(self._coefficients[1:])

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
        whole_number("subsamples", subsamples, least=2)
        shares = selection_frequencies(self._analysis, (subsamples + 1) // 2, self._seed(seed))
        units = self._open_units()
        frequencies = pd.Series(shares[units], self._unit_names()[units], name="frequency")
        return frequencies.sort_values(ascending=False, kind="stable")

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
        seed = self._seed(seed)
        return SplitInference(alpha, seed, self._analysis, split_fit(self._analysis, seed))

    def _seed(self, seed: int | None) -> int:
        seed = self._analysis.options.seed if seed is None else seed
        whole_number("seed", seed, least=0)
        return seed

    def _unit_names(self) -> pd.Index:
        """Name what can be selected; see `selection_units`."""
        return self._analysis.recipe.names

    def _open_units(self) -> Ints:
        return np.unique(selection_units(self._analysis)[~self._analysis.recipe.unpenalized])

    def _names_in(self, slopes: Floats) -> list[str]:
        chosen = (slopes != 0) & ~self._analysis.recipe.unpenalized
        return list(self._unit_names()[np.unique(selection_units(self._analysis)[chosen])])

    def _uncertainty(self) -> Uncertainty:
        return no_uncertainty(
            "Ordinary standard errors and p-values ignore the selection, so none are given; "
            "see split_inference() and stability()."
        )

    def _summary_facts(self) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        n_selected, n_open = len(self.selected), len(self._open_units())
        return [("Selected", f"{n_selected} of {n_open} ({n_open - n_selected} left out)")], []

    def _summary_candidates(self) -> Ints:
        return 1 + np.flatnonzero((self._coefficients[1:] != 0) | self._analysis.recipe.unpenalized)


@part
def lasso_entries(analysis: Analysis) -> tuple[Ints, Floats]:
    """Follow the path from knot to knot."""
    method, tuned = analysis.method, choice(analysis)
    assert isinstance(method, Lasso)
    return analysis.solve(lambda problem: method.entries(problem, tuned.grid, tuned.chosen))


class LassoResult(SparseResult):
    """The result of `lasso` or `elastic_net`."""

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
        return pd.Series(lams, self._unit_names()[self._open_units()[columns]], name="lam")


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
        header = ["", "coef", "std. err", f"{100 * (1 - self.alpha):g}% confidence", "interval"]
        columns = [format_column(table[name].to_numpy()) for name in table.columns]
        rows = [list(row) for row in zip(table.index, *columns, strict=True)]
        notes = [
            "The intervals are for the best linear predictor from these variables alone, not for "
            "their coefficients in the full model. Half of the rows chose them, so they can "
            "differ from the fit's own selection."
        ]
        if split.n_trimmed:
            notes.append(
                f"The {split.n_trimmed} weakest of the selected columns were left out, so that "
                "the other half has two rows for each."
            )
        if table["lower"].isna().any():
            notes.append("A blank means that too few of the rows for inference bear on it.")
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
            notes,
        )

    def __repr__(self) -> str:
        return self.summary().as_text()

    def _repr_html_(self) -> str:
        return self.summary().as_html()
