"""What a fit's prediction intervals rest on: held-out errors, or a linear model's own law."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.held_out import fold_fits, held_out
from shrinkstats.analysis.new_rows.calibration import count_units, with_folds
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.formula import NewRows, Recipe
from shrinkstats.inference.intervals import HeldOutErrors
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.methods.base import FactorMethod

METHODS = ("exact", "posterior", "jackknife+", "CV+", "held-out quantile", "held-out t")
# Beyond this many, the fits differ too little from the whole to be worth keeping.
_MOST_FITS = 1_000


@dataclass(frozen=True, eq=False)
class FoldErrors:
    """Held-out errors with the fits that made them.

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


def errors_of(
    residuals: Floats, split: Ints, weights: Floats | None, n: int
) -> tuple[HeldOutErrors, ...]:
    """Standardize each response's held-out residuals."""
    return tuple(HeldOutErrors.of(column, split, weights, n) for column in residuals.T)


@part("fold_errors")
def fold_errors(analysis: Analysis) -> FoldErrors:
    """Gather the chosen candidate's held-out errors."""
    folded = with_folds(analysis)
    fits, held, study = fold_fits(folded), held_out(folded), folded.study
    weights = study.calibration.design.extras.get("weights")
    weights = None if weights is None else weights[held.row]
    n = count_units(study, held.row)
    errors, grouped = (
        errors_of(held.residuals, held.split, weights, n),
        n < len(pd.unique(held.row)),
    )
    # Fits to the past alone are stale, and would drag the interval away from the prediction.
    if study.options.split == "forward" or not fits.each_left_out or len(fits.round) > _MOST_FITS:
        return FoldErrors(errors, np.empty((0, 0, 0)), (), "held-out quantile", grouped)
    name = "jackknife+" if study.plans[0].leaves_one_out else "CV+"
    return FoldErrors(errors, fits.coefficients, held.recipes, name, grouped)


def own_residuals(analysis: Analysis) -> Floats:
    """Give the held-out residuals of the rows used, averaged over repeats; NaN if never tested."""
    n, held = len(analysis.study.design.x), held_out(with_folds(analysis))
    sums = np.column_stack([np.bincount(held.row, column, n) for column in held.residuals.T])
    counts = np.bincount(held.row, minlength=n)
    return sums / np.where(counts > 0, counts, np.nan)[:, None]


def has_posterior(analysis: Analysis) -> bool:
    """Tell whether the fit is a ridge smoother, of which least squares is one."""
    method, details = analysis.method, estimate(analysis).details
    if isinstance(method, FactorMethod) or "delta" not in details:
        return False
    return method.shrinkage_factors(np.ones(1), details) is not None


def is_least_squares(analysis: Analysis) -> bool:
    """Tell whether the fit is least squares by request, with no tuning."""
    untuned = choice(analysis).rule is None
    return untuned and has_posterior(analysis) and estimate(analysis).details["delta"] == 0


def predictive_law(analysis: Analysis, integrate: bool) -> RidgePosterior:
    """Give the posterior with δ integrated out, or at the fitted δ."""
    if integrate:
        return RidgePosterior.integrated(geometry(analysis))
    return RidgePosterior.at(geometry(analysis), estimate(analysis).details["delta"])
