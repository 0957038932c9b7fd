"""Judge new rows: their predictions with intervals, and their distances with limits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.new_rows import gaps, windows
from shrinkstats.analysis.new_rows.distances import DistanceLaws, distance_laws, metric
from shrinkstats.analysis.new_rows.intervals import (
    METHODS,
    fold_errors,
    has_posterior,
    is_least_squares,
    predictive_law,
)
from shrinkstats.analysis.new_rows.windows import Group, Window
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.intervals import HeldOutErrors

KINDS = ("none", "within", "orthogonal", "both")


@dataclass(frozen=True, eq=False)
class RowsRequest:
    """What is wanted of new rows.

    Attributes
    ----------
    weights
        The rows' precision weights; NaN where unknown.
    intervals
        ``"auto"``, ``"posterior"``, or None for no intervals.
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
    """

    def __init__(self, analysis: Analysis, request: RowsRequest) -> None:
        self._analysis, self._request = analysis, request
        n, q = len(request.table), len(analysis.response_names)
        self.mean, self.residual_pvalues = np.full((2, n, q), np.nan)
        self.limits, self.method = np.full((n, q, 2), np.nan), np.full(n, -1)
        self.distances = Distances.blank(n)
        by_model = request.intervals == "posterior" or is_least_squares(analysis)
        self.of_mean = np.full((n, 3), np.nan) if by_model else None
        if request.missing == "impute":
            windows.check_patterns(analysis, request.table)
        coefficients = estimate(analysis).coefficients
        for window in windows.windows(analysis, request.table, request.missing):
            self.mean[window.place] = windows.apply_coefficients(coefficients, window.rows)
            self.distances.values[window.place] = metric(analysis).distances(window.rows.x)
            self._assess_complete(window)
            self._assess_imputed(window)

    def _assess_complete(self, window: Window) -> None:
        analysis, request, rows = self._analysis, self._request, window.whole
        fits = fold_errors(analysis)
        self._judge(window, Group(rows, fits.errors, distance_laws(analysis)))
        if request.intervals is None:
            return
        if self.of_mean is not None:
            rows = self._by_law(window, rows, integrate=choice(analysis).rule is not None)
        elif has_posterior(analysis) and not (
            fits.errors[0].suffice(request.alpha) or fits.grouped
        ):
            # Too few rows for ranks. The posterior takes them to be independent, which groups deny.
            rows = self._by_law(window, rows, integrate=True)
        if len(rows):
            each = fits.predictions(
                window.table, window.inputs, window.rows, self.mean[window.place]
            )
            self._by_errors(window.place.start + rows, each[rows], fits.errors, fits.name)

    def _assess_imputed(self, window: Window) -> None:
        each = None
        for group in windows.imputed_groups(self._analysis, window):
            self._judge(window, group)
            if self._request.intervals is not None:
                fits, whole = gaps.fold_models(self._analysis), self.mean[window.place]
                if each is None:
                    each = fits.predictions(window.table, window.inputs, window.rows, whole)
                at = window.place.start + group.rows
                self._by_errors(at, each[group.rows], group.errors, fits.name)

    def _judge(self, window: Window, group: Group) -> None:
        request, at = self._request, window.place.start + group.rows
        self.distances.judge(at, group.laws, request.alpha)
        if request.y is not None:
            for j, errors in enumerate(group.errors):
                residuals = request.y[at, j] - self.mean[at, j]
                self.residual_pvalues[at, j] = errors.pvalues(residuals, request.weights[at])

    def _by_law(self, window: Window, rows: Ints, *, integrate: bool) -> Ints:
        """Use the linear model's own law, and give back the rows that it says nothing of."""
        law, at = predictive_law(self._analysis, integrate), window.place.start + rows
        offset = np.zeros(len(rows)) if window.rows.offset is None else window.rows.offset[rows]
        noise = 1 / self._request.weights[at]
        values = law.predict(window.rows.x[rows], offset, noise, self._request.alpha)
        self.limits[at, 0] = values[:, 4:]
        self.method[at] = METHODS.index("exact" if law.is_classical else "posterior")
        if self.of_mean is not None:
            self.of_mean[at] = values[:, 1:4]
        return rows[np.isnan(values[:, 1])]

    def _by_errors(
        self, at: Ints, each: Floats, errors: tuple[HeldOutErrors, ...], name: str
    ) -> None:
        alpha, weights = self._request.alpha, self._request.weights[at]
        enough = errors[0].suffice(alpha)
        self.method[at] = METHODS.index(name if enough else "held-out t")
        for j, its_errors in enumerate(errors):
            mean = self.mean[at, j]
            if enough:
                lower, upper = its_errors.by_ranks(each[:, :, j], weights, alpha).T
                # The folds' fits can all lie to one side of the whole fit.
                limits = np.column_stack([np.minimum(lower, mean), np.maximum(upper, mean)])
            else:
                limits = its_errors.by_t(mean, weights, alpha)
            self.limits[at, j] = limits
