"""Permutation tests and the bootstrap, labelled."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis import resampling
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.console import printable
from shrinkstats.display.notebook import html_view
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary
from shrinkstats.notes import note, sentences
from shrinkstats.results import summaries
from shrinkstats.results.view import View

# A permutation that only relabels the rows must tie with the observed statistic.
_TIE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class PermutationTest:
    """A test that the response is unrelated to the predictors.

    Attributes
    ----------
    measure
        What the statistic is: the cross-validated R², or a classifier's cross-validated error.
    statistic, null
        Its observed value, and its value after each permutation.
    pvalue
        (1 + the permutations that did as well) / (1 + all permutations).
    """

    measure: str
    statistic: float
    null: Floats
    pvalue: float

    def __repr__(self) -> str:
        low, high = map(format_fixed, np.quantile(self.null, [0.05, 0.95]))
        is_least = self.pvalue * (len(self.null) + 1) < 1.5
        return printable(
            f"Permutation test: p = {format_number(self.pvalue, 3)}"
            f"{', the least possible' * is_least} with {len(self.null)} permutations\n"
            f"  {self.measure}: {format_fixed(self.statistic)}; "
            f"90% of the permutations gave {low} to {high}"
        )

    def _repr_html_(self) -> str:
        return html_view(repr(self))


def permutation_test(view: View, n_permutations: int, seed: int) -> PermutationTest:
    """Compare Q² with its values on permuted responses, each tuned afresh."""
    check_permutations(n_permutations, seed)
    analysis, columns = view.analysis, [column for _, column in view.places.values()]
    statistic = resampling.cross_validated_rsquared(analysis, columns)
    null = resampling.permuted_rsquared(analysis, columns, n_permutations, seed)
    beyond = " beyond the unpenalized terms" * resampling.has_covariates(analysis)
    return ranked(f"Cross-validated R²{beyond}", statistic, null, sign=1)


def ranked(measure: str, statistic: float, null: Floats, *, sign: int) -> PermutationTest:
    """Rank a statistic among its permuted values; ``sign`` is 1 if larger is better."""
    as_good = int(np.count_nonzero(sign * (null - statistic) >= -_TIE))
    return PermutationTest(measure, statistic, null, (1 + as_good) / (1 + len(null)))


def check_permutations(n_permutations: int, seed: int) -> None:
    """Refuse a count or a seed that is not a whole number."""
    whole_number("n_permutations", n_permutations, least=1)
    whole_number("seed", seed, least=0)


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """A fit's coefficients on resampled rows.

    They show stability. Shrunken coefficients are biased, so their percentile intervals are not
    confidence intervals.
    """

    _view: View
    _coefficients: Floats
    _n_failed: int
    _retuned: bool

    @property
    def draws(self) -> pd.DataFrame:
        """The coefficients, a row for each resample."""
        view = self._view
        return pd.DataFrame(self._coefficients[:, view.positions], columns=view.labels())

    @property
    def sd(self) -> pd.Series:
        """The coefficients' standard deviations over the resamples."""
        return self.draws.std().rename("sd")

    def interval(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give percentile limits, in columns 0 and 1."""
        return self.table(alpha)[["lower", "upper"]].set_axis([0, 1], axis=1)

    def table(self, alpha: float = 0.05) -> pd.DataFrame:
        """Give each coefficient's ``estimate``, ``sd``, ``lower`` and ``upper`` percentiles.

        ``same_sign`` is the share of resamples with the estimate's sign, and ``nonzero`` the
        share in which the coefficient is not zero.
        """
        return pd.DataFrame(self._columns(self._view.positions, alpha), self._view.labels())

    def summary(self, alpha: float = 0.05, *, max_terms: int | None = 20) -> Summary:
        """Tabulate the ``max_terms`` largest coefficients; None shows all."""
        view, request = (
            self._view,
            summaries.SummaryRequest(None, None, None, alpha, None, max_terms),
        )
        which, hidden = summaries.largest([view], max_terms)
        values = self._columns(which, alpha)
        columns = {
            "coef": format_column(values["estimate"]),
            "bootstrap sd": format_column(values["sd"]),
            f"{50 * alpha:g}%": format_column(values["lower"]),
            f"{100 - 50 * alpha:g}%": format_column(values["upper"]),
            "same sign": [format_fixed(share, 2) for share in values["same_sign"]],
        }
        left = [("Resamples", str(len(self._coefficients)))]
        right = [("Tuning", "repeated" if self._retuned else "held")] * bool(
            estimate(view.analysis).tuning
        )
        notes = [note("bootstrap")]
        if estimate(view.analysis).tuning:
            notes.append(note("steady_signs"))
        if self._n_failed:
            notes.append(note("failed_resamples", count=self._n_failed))
        analysis = view.analysis
        title = f"Bootstrap of {analysis.method.name}: {analysis.recipe.formula}"
        table = summaries.table_of(view, which, hidden, columns, request)
        return Summary(title, left, right, [table], sentences(notes))

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().as_html()

    def _columns(self, which: Ints, alpha: float) -> dict[str, Floats]:
        check_alpha(alpha)
        draws, estimates = self._coefficients[:, which], self._view.coefficients[which]
        lower, upper = np.quantile(draws, [alpha / 2, 1 - alpha / 2], axis=0)
        return {
            "estimate": estimates,
            "sd": draws.std(axis=0, ddof=1),
            "lower": lower,
            "upper": upper,
            "same_sign": (np.sign(draws) == np.sign(estimates)).mean(axis=0),
            "nonzero": (draws != 0).mean(axis=0),
        }


def bootstrap(view: View, n_resamples: int, seed: int, retune: bool) -> Bootstrap:
    """Refit one response's model on rows, or groups, drawn with replacement."""
    whole_number("n_resamples", n_resamples, least=2)
    whole_number("seed", seed, least=0)
    analysis = view.analysis
    retune = bool(retune) and choice(analysis).rule is not None
    draws = resampling.bootstrap_coefficients(analysis, n_resamples, seed, retune)
    return Bootstrap(view, draws[:, :, view.column], n_resamples - len(draws), retune)
