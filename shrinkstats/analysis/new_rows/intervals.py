"""What a fit's prediction intervals rest on: held-out errors, or a linear model's own law."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.held_out import fold_fits, held_out
from shrinkstats.analysis.new_rows.calibration import is_forward, left_out, units_of, with_folds
from shrinkstats.analysis.new_rows.deletion import NEARLY_ZERO, deleted_folds, is_large
from shrinkstats.analysis.priors import (
    has_several_priors,
    is_estimated,
)
from shrinkstats.analysis.robust import sandwich
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.formula import NewRows, Recipe
from shrinkstats.inference.error_laws import ErrorLaw, Trials, effective_count
from shrinkstats.inference.intervals import HeldOutErrors
from shrinkstats.methods.base import FactorMethod

METHODS = ("exact", "posterior", "jackknife+", "CV+", "held-out quantile", "held-out t")
# Beyond this many, the fits differ too little from the whole to be worth keeping.
_MOST_FITS = 1_000


@dataclass(frozen=True, eq=False)
class ErrorLaws:
    """The law of each response's errors.

    ``dependent`` says that the linear model's own law does not hold: rows are tied by groups or
    by time, or least squares has a sandwich or plainly uneven errors.
    """

    laws: tuple[ErrorLaw, ...]
    dependent: bool


@dataclass(frozen=True, eq=False)
class FoldErrors:
    """Held-out errors with the fits that made them, from which rows can be worked out.

    Attributes
    ----------
    errors
        For each response.
    coefficients
        Those of each fit, (fits, 1 + predictors, q). If there are none, the whole fit stands in.
    recipes
        Each fit's own recipe if the formula learns from the data; else empty.
    name
        What the interval by ranks is called; one of `METHODS`.
    grouped
        Whether some rows belong together.
    """

    errors: tuple[HeldOutErrors, ...]
    coefficients: Floats
    recipes: tuple[Recipe, ...]
    name: str
    grouped: bool = False

    def predictions(
        self, table: pd.DataFrame, inputs: Floats | None, rows: NewRows, whole: Floats
    ) -> Floats:
        """Predict new rows by each fit, (rows, fits, q), given the ``whole`` fit's predictions."""
        if not len(self.coefficients):
            return whole[:, None]
        if self.recipes:
            slopes = zip(self.recipes, self.coefficients[:, 1:], strict=True)
            each = np.stack([r.transform(table, inputs).x @ b for r, b in slopes], axis=1)
        else:
            each = np.tensordot(rows.x, self.coefficients[:, 1:], axes=(1, 1))
        each += self.coefficients[:, 0]
        if rows.offset is not None:
            each += rows.offset[:, None, None]
        return np.where(np.isnan(each), whole[:, None], each)


@dataclass(frozen=True, eq=False)
class Tested:
    """Calibration rows, the splits that left them out, and their residuals there, (entries, q)."""

    analysis: Analysis
    rows: Ints
    split: Ints
    residuals: Floats

    def laws(self, fitted: Floats) -> ErrorLaws:
        """Learn the laws of a fit that has these `fitted_values`."""
        study = self.analysis.study
        predictions = study.calibration.design.y[self.rows, self.analysis.model.responses]
        predictions = predictions - self.residuals + self._mean_shifts()
        plan = study.plans[0]
        # Neighbours in time err together, so a width must hold from one stretch to the next.
        units = pd.factorize(self.split)[0] if plan.ordered else self._units
        tuned, laws = choice(self.analysis).rule is not None, []
        for held, errors, own in zip(predictions.T, self.residuals.T, fitted.T, strict=True):
            n = min(self._n, effective_count(errors, units)) if is_forward(plan) else self._n
            laws.append(ErrorLaw.of(Trials(held, errors, self._weights, units, n), own, tuned))
        return ErrorLaws(tuple(laws), self.is_grouped or is_forward(plan))

    def by_fit(self) -> tuple[HeldOutErrors, ...]:
        """Give each response's errors with the splits that made them."""
        split, weights = self.split, self._weights
        return tuple(HeldOutErrors.of(each, split, weights, self._n) for each in self.residuals.T)

    @property
    def is_grouped(self) -> bool:
        """Whether some rows belong together."""
        return self._n < len(pd.unique(self.rows))

    @cached_property
    def _units(self) -> Ints:
        return units_of(self.analysis.study, self.rows)

    @property
    def _n(self) -> int:
        return int(self._units.max()) + 1

    @property
    def _weights(self) -> Floats | None:
        weights = self.analysis.study.calibration.design.extras.get("weights")
        return None if weights is None else weights[self.rows]

    def _mean_shifts(self) -> Floats | float:
        """Give the mean response less that of each entry's training set.

        Without this, a weak model's held-out predictions mirror the responses that they lack.
        """
        study = self.analysis.study
        plan, design = study.plans[0], study.calibration.design
        if not (self.analysis.recipe.intercept and plan.splits.holds_out_each(len(plan.blocks))):
            return 0.0
        y, weights = design.target[:, self.analysis.model.responses], design.weights[self.rows]
        about_mean = y[self.rows] - np.average(y, axis=0, weights=design.weights)
        # The entries may be a sample of the rows, or hold each row once for each repeat.
        rounds = max(round(len(self.rows) / len(design.x)), 1)
        sums = np.column_stack([np.bincount(self.split, weights * each) for each in about_mean.T])
        training = weights.sum() / rounds - np.bincount(self.split, weights)
        return ratio(sums.astype(float), training[:, None])[self.split]


def fitted_values(analysis: Analysis) -> Floats:
    """Predict the calibration rows by the whole fit, (rows, q)."""
    design, coefficients = analysis.study.calibration.design, estimate(analysis).coefficients
    values: Floats = design.x @ coefficients[1:] + coefficients[0]
    return values if design.offset is None else values + design.offset[:, None]


@part("error_laws")
def error_laws(analysis: Analysis) -> ErrorLaws:
    """Learn the laws of the chosen candidate's held-out errors."""
    folded = with_folds(analysis)
    fitted = fitted_values(folded)
    found = (_by_deletion(analysis, fitted) or _tested(folded)).laws(fitted)
    is_robust = is_least_squares(analysis) and (
        found.laws[0].is_plainly_uneven or sandwich(analysis) is not None
    )
    return replace(found, dependent=found.dependent or is_robust)


@part("prefers_folds")
def prefers_folds(analysis: Analysis) -> bool:
    """Tell whether jackknife+ is the default interval, as it is in a model of format 1."""
    return False


@part("fold_errors")
def fold_errors(analysis: Analysis) -> FoldErrors:
    """Gather the chosen candidate's held-out errors with their fits."""
    folded = with_folds(analysis)
    fits, tested, study = fold_fits(folded), _tested(folded), folded.study
    errors, grouped = tested.by_fit(), tested.is_grouped
    # Fits to the past alone are stale, and would drag the interval away from the prediction.
    if not fits.each_left_out or len(fits.round) > _MOST_FITS:
        return FoldErrors(errors, np.empty((0, 0, 0)), (), "held-out quantile", grouped)
    name = "jackknife+" if study.plans[0].leaves_one_out else "CV+"
    return FoldErrors(errors, fits.coefficients, held_out(folded).recipes, name, grouped)


def own_residuals(analysis: Analysis) -> Floats:
    """Give the held-out residuals of the rows used, averaged over repeats; NaN if never tested."""
    n, held = len(analysis.study.design.x), held_out(with_folds(analysis))
    sums = np.column_stack([np.bincount(held.row, column, n) for column in held.residuals.T])
    counts = np.bincount(held.row, minlength=n)
    return sums / np.where(counts > 0, counts, np.nan)[:, None]


def has_posterior(analysis: Analysis) -> bool:
    """Tell whether the fit is a ridge smoother, of which least squares is one."""
    if has_several_priors(analysis):
        return True
    method, details = analysis.method, estimate(analysis).details
    if isinstance(method, FactorMethod) or "delta" not in details:
        return False
    return method.shrinkage_factors(np.ones(1), details) is not None


def is_least_squares(analysis: Analysis) -> bool:
    """Tell whether the fit is least squares by request, with no tuning."""
    untuned = not is_estimated(analysis)
    return untuned and has_posterior(analysis) and estimate(analysis).details["delta"] == 0


def _tested(folded: Analysis) -> Tested:
    held = held_out(folded)
    return Tested(folded, held.row, held.split, held.residuals)


def _by_deletion(analysis: Analysis, fitted: Floats) -> Tested | None:
    """Give a large ridge fit's held-out residuals without fitting its folds again."""
    if not has_posterior(analysis) or has_several_priors(analysis):
        return None
    folded, delta = with_folds(analysis), estimate(analysis).details["delta"]
    if folded.study.plans != [left_out(analysis).plan] or not is_large(analysis):
        return None
    whole = geometry(analysis)
    # A fit through every row leaves no residuals to inflate, so a slightly shrunken one stands in.
    ridge = max(delta, NEARLY_ZERO * float(np.min(whole.d, initial=np.inf)) ** 2)
    if not (folds := deleted_folds(analysis, ridge)):
        return None
    lost = (whole.d / (whole.d**2 + delta) - whole.d / (whole.d**2 + ridge))[:, None] * whole.z
    own = analysis.study.design.y[:, analysis.model.responses] - fitted
    rows = np.concatenate([fold.rows for fold in folds])
    split = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
    residuals = np.vstack([f.deletion.residuals(own[f.rows] + f.deletion.z @ lost) for f in folds])
    return Tested(folded, rows, split, residuals)
