"""The chosen candidate as fitted in each fold, and its predictions of the rows left out."""

from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import choice, plans_of, shortcut
from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.formula import Recipe
from shrinkstats.problem.threads import product
from shrinkstats.validation.plan import Plan

_WINDOW, _FEW_FITS = 500_000, 20


@dataclass(frozen=True, eq=False)
class FoldFits:
    """The fits of every split, over all rounds.

    Attributes
    ----------
    coefficients
        In original units, (splits, 1 + predictors, q).
    round
        The round that each split belongs to.
    each_left_out
        Whether every round holds out each of its folds once, as a jackknife needs.
    """

    coefficients: Floats
    round: Ints
    each_left_out: bool


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One entry for each time that a row is tested.

    Attributes
    ----------
    row, split
        The row's position in the study's calibration design, and the split's among `FoldFits`.
    residuals
        The response less its held-out prediction, not weighted, (entries, q).
    recipes
        Each split's own recipe if the formula learns from the data; else empty.
    """

    row: Ints
    split: Ints
    residuals: Floats
    recipes: tuple[Recipe, ...]


@part("fold_fits")
def fold_fits(analysis: Analysis) -> FoldFits:
    """Fit the chosen candidate to every training set."""
    plans = plans_of(analysis)
    return FoldFits(
        np.concatenate([_coefficients(analysis, plan) for plan in plans]),
        np.repeat(np.arange(len(plans)), [len(plan.splits) for plan in plans]),
        all(plan.splits.holds_out_each(len(plan.blocks)) for plan in plans),
    )


@part("held_out")
def held_out(analysis: Analysis) -> HeldOut:
    """Predict each tested row from the fit that left it out."""
    fits, calibration = fold_fits(analysis), analysis.study.calibration
    design = calibration.design
    y = design.target[:, analysis.model.responses]
    rows, splits, residuals, recipes = [], [], [], []
    for number, plan in enumerate(plans_of(analysis)):
        row, split = calibration.tested[number]
        coefficients = fits.coefficients[fits.round == number]
        if analysis.recipe.learns:
            for index in range(len(plan.splits)):
                recipe, x = design.relearn(plan.sets.training_rows(index))
                tested = split == index
                recipes.append(recipe)
                residuals.append(
                    y[row[tested]] - _predict(x, row[tested], coefficients, split[tested])
                )
        else:
            residuals.append(y[row] - _predict(design.x, row, coefficients, split))
        rows.append(row)
        splits.append(split + np.argmax(fits.round == number))
    return HeldOut(
        np.concatenate(rows), np.concatenate(splits), np.vstack(residuals), tuple(recipes)
    )


def _coefficients(analysis: Analysis, plan: Plan) -> Floats:
    chosen = choice(analysis).chosen

    quick = shortcut(analysis, plan, chosen)
    pieces = quick.split_coefficients() if quick else analysis.model.refit(plan.sets, chosen)
    out = np.empty((len(plan.splits), 1 + analysis.recipe.n_columns, len(analysis.response_names)))
    for splits, coefficients in pieces:
        out[splits] = coefficients
    return out


def _predict(x: Floats, rows: Ints, coefficients: Floats, splits: Ints) -> Floats:
    """Predict each row with its own split's coefficients."""
    out: Floats = coefficients[splits, 0]
    if len(rows) == len(x) and len(coefficients) * out.shape[1] <= _FEW_FITS:
        # Predicting every row with every fit is quicker than gathering.
        each = product(x, np.hstack(list(coefficients[:, 1:])))
        return out + each.reshape(len(x), len(coefficients), -1)[rows, splits]
    for window in slices(len(rows), _WINDOW // coefficients[0].size):
        out[window] += np.einsum("ip,ipq->iq", x[rows[window]], coefficients[splits[window], 1:])
    return out
