"""Judge new rows: their predictions with intervals, and their distances with limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.new_rows import gaps, windows
from shrinkstats.analysis.new_rows.calibration import with_folds
from shrinkstats.analysis.new_rows.distances import (
    DistanceLaws,
    distance_laws,
    held_out_distances,
    metric,
)
from shrinkstats.analysis.new_rows.intervals import (
    METHODS,
    ErrorLaws,
    FoldErrors,
    error_laws,
    fitted_values,
    fold_errors,
    has_posterior,
    is_least_squares,
    prefers_folds,
)
from shrinkstats.analysis.new_rows.windows import Group, Window
from shrinkstats.analysis.posterior import posterior_law
from shrinkstats.analysis.priors import (
    has_random_intercepts,
    is_estimated,
)
from shrinkstats.analysis.robust import linear_spread
from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.error_laws import ErrorLaw
from shrinkstats.inference.intervals import HeldOutErrors
from shrinkstats.notes import Note
from shrinkstats.progress import progress_bar

KINDS = ("none", "within", "orthogonal", "both")
_USUAL_ALPHA = 0.05


@dataclass(frozen=True, eq=False)
class RowsRequest:
    """What is wanted of new rows.

    Attributes
    ----------
    weights
        The rows' precision weights; NaN where unknown.
    intervals
        The ``method`` of ``get_prediction``, or None for no intervals.
    y
        The rows' responses, (rows, q), if their residuals are to be judged.
    """

    table: pd.DataFrame
    missing: str
    alpha: float
    weights: Floats
    intervals: str | None = None
    y: Floats | None = None


@dataclass(frozen=True, eq=False)
class Distances:
    """T² and Q with their limits and p-values, each (rows, 2); NaN for an incomplete row."""

    values: Floats
    limits: Floats
    pvalues: Floats

    @classmethod
    def blank(cls, n: int) -> Self:
        """Make room for ``n`` rows."""
        return cls(*np.full((3, n, 2), np.nan))

    def judge(self, rows: Ints | slice, laws: DistanceLaws, alpha: float) -> None:
        """Fill in the limits and p-values of some rows."""
        self.limits[rows] = laws.limits(alpha) * laws.allowance(self.values[rows])
        self.pvalues[rows] = laws.pvalues(self.values[rows])

    @property
    def kinds(self) -> Ints:
        """Each row's position in `KINDS`, or -1 if it is incomplete."""
        return np.where(np.isnan(self.limits[:, 0]), -1, (self.values > self.limits) @ [1, 2])


def own_distances(analysis: Analysis, alpha: float) -> Distances:
    """Judge each of the rows used by the fit that left it out, and by the law for new rows."""
    distances = Distances.blank(len(analysis.study.design.x))
    distances.values[:] = held_out_distances(analysis)
    distances.judge(slice(None), distance_laws(analysis), alpha)
    return distances


class Assessment:
    """The predictions, intervals and distances of new rows.

    Attributes
    ----------
    mean, residual_pvalues
        Each (rows, q).
    limits, method
        A new observation's limits, (rows, q, 2), and their position in `METHODS` or -1, (rows,).
    of_mean
        The standard error and limits of the mean, (rows, 3), if the method defines them.
    calibrated
        Sets of rows, each with the laws of its errors.
    """

    def __init__(self, analysis: Analysis, request: RowsRequest) -> None:
        self._analysis, self._request = analysis, request
        n, q = len(request.table), len(analysis.response_names)
        self.mean, self.residual_pvalues = np.full((2, n, q), np.nan)
        self.limits, self.method = np.full((n, q, 2), np.nan), np.full(n, -1)
        self.distances = Distances.blank(n)
        self.calibrated: list[tuple[Ints, ErrorLaws]] = []
        self._errors, is_auto = error_laws(analysis), request.intervals == "auto"
        self._by_folds = request.intervals == "jackknife+" or (is_auto and prefers_folds(analysis))
        is_exact = is_auto and is_least_squares(analysis)
        self._is_robust = is_exact and self._errors.dependent and not self._by_folds
        # Held-out errors cannot tell a known level of a random intercept from a new one.
        by_level = is_auto and has_random_intercepts(analysis)
        by_model = request.intervals in ("exact", "posterior") or is_exact or by_level
        self.of_mean = np.full((n, 3), np.nan) if by_model else None
        if request.missing == "impute" or analysis.recipe.filling is not None:
            windows.check_patterns(analysis, request.table)
        coefficients = estimate(analysis).coefficients
        for window in windows.windows(analysis, request.table, request.missing):
            self.mean[window.place] = windows.apply_coefficients(coefficients, window.rows)
            self.distances.values[window.place] = metric(analysis).distances(window.rows.x)
            self._assess_complete(window)
            self._assess_imputed(window)

    def _assess_complete(self, window: Window) -> None:
        analysis, request, rows = self._analysis, self._request, window.whole
        errors, fits = self._errors, None
        self._judge(window.place.start + rows, errors, distance_laws(analysis))
        if request.intervals is None:
            return
        if self._by_folds:
            fits = fold_errors(analysis)
        if self._is_robust:
            self._by_sandwich(window, rows)
        elif self.of_mean is not None:
            rows = self._by_law(window, rows, integrate=is_estimated(analysis))
        elif has_posterior(analysis) and self._too_few_for_ranks():
            rows = self._by_law(window, rows, integrate=True)
        if fits is None:
            self._by_errors(window.place.start + rows, errors)
        elif len(rows):
            each = self._by_each(fits, window)[rows]
            self._by_fits(window.place.start + rows, each, fits.errors, fits.name)

    def _assess_imputed(self, window: Window) -> None:
        analysis, each = self._analysis, None
        for group in _with_progress(window, windows.imputed_groups(analysis, window)):
            at, errors = window.place.start + group.rows, group.tested.laws(self._fitted)
            self._judge(at, errors, group.laws)
            if self._request.intervals is None:
                continue
            if self._by_folds:
                fits = gaps.fold_models(analysis)
                each = self._by_each(fits, window) if each is None else each
                self._by_fits(at, each[group.rows], group.tested.by_fit(), fits.name)
            else:
                self._by_errors(at, errors)

    @cached_property
    def _fitted(self) -> Floats:
        return fitted_values(with_folds(self._analysis))

    def _too_few_for_ranks(self) -> bool:
        """Tell whether the posterior should stand in. It takes rows to be independent and alike."""
        alpha, (law,) = self._request.alpha, self._errors.laws
        if self._by_folds:
            return not (law.suffice(alpha) or fold_errors(self._analysis).grouped)
        is_plain = law.width.is_even and not self._errors.dependent
        return is_plain and not law.suffice(max(alpha, _USUAL_ALPHA))

    def _judge(self, at: Ints, errors: ErrorLaws, distances: DistanceLaws) -> None:
        request = self._request
        self.distances.judge(at, distances, request.alpha)
        self.calibrated.append((at, errors))
        if request.y is not None:
            for j, law in enumerate(errors.laws):
                mean, weights = self.mean[at, j], request.weights[at]
                self.residual_pvalues[at, j] = law.pvalues(mean, request.y[at, j] - mean, weights)

    def _by_law(self, window: Window, rows: Ints, *, integrate: bool) -> Ints:
        """Use the linear model's own law, and give back the rows that it says nothing of."""
        law, at = posterior_law(self._analysis, integrate), window.place.start + rows
        offset = np.zeros(len(rows)) if window.rows.offset is None else window.rows.offset[rows]
        noise = 1 / self._request.weights[at]
        values = law.predict(window.rows.x[rows], offset, noise, self._request.alpha)
        self.limits[at, 0] = values[:, 4:]
        self.method[at] = METHODS.index("exact" if law.is_classical else "posterior")
        if self.of_mean is not None:
            self.of_mean[at] = values[:, 1:4]
        return rows[np.isnan(values[:, 1])]

    def _by_sandwich(self, window: Window, rows: Ints) -> None:
        """Give the mean the errors that the coefficients have."""
        spread, at = linear_spread(self._analysis), window.place.start + rows
        if self.of_mean is not None and len(rows) and not isinstance(spread, Note):
            functions = np.c_[np.ones(len(rows)), window.rows.x[rows]]
            sd, lower, upper, _ = spread.margins(functions, self._request.alpha)
            half, mean = (upper - lower) / 2, self.mean[at, 0]
            self.of_mean[at] = np.c_[sd, mean - half, mean + half]

    def _by_errors(self, at: Ints, errors: ErrorLaws) -> None:
        alpha = self._request.alpha
        by_ranks = all(law.suffice(alpha) for law in errors.laws)
        self.method[at] = METHODS.index("held-out quantile" if by_ranks else "held-out t")
        for j, law in enumerate(errors.laws):
            self._about_mean(at, j, law, law.radius(alpha))

    def _by_each(self, fits: FoldErrors, window: Window) -> Floats:
        return fits.predictions(window.table, window.inputs, window.rows, self.mean[window.place])

    def _by_fits(
        self, at: Ints, each: Floats, errors: tuple[HeldOutErrors, ...], name: str
    ) -> None:
        alpha, weights = self._request.alpha, self._request.weights[at]
        for j, its_errors in enumerate(errors):
            mean, law = self.mean[at, j], its_errors.law()
            self.method[at] = METHODS.index(name if law.suffice(alpha) else "held-out t")
            if law.suffice(alpha):
                lower, upper = its_errors.by_ranks(each[:, :, j], weights, alpha).T
                # The folds' fits can all lie to one side of the whole fit.
                self.limits[at, j] = np.c_[np.minimum(lower, mean), np.maximum(upper, mean)]
            else:
                self._about_mean(at, j, law, law.t_radius(alpha))

    def _about_mean(self, at: Ints, j: int, law: ErrorLaw, radius: float) -> None:
        mean = self.mean[at, j]
        sizes = law.sizes(mean, self._request.weights[at])
        self.limits[at, j] = mean[:, None] + np.outer(sizes, [-radius, radius])


def _with_progress(window: Window, groups: Iterator[Group]) -> Iterator[Group]:
    total = int(window.rows.complete.sum()) - len(window.whole)
    with progress_bar(total, "Rows with gaps") as advance:
        for group in groups:
            yield group
            advance(len(group.rows))
