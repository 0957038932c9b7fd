"""The jackknife of the chosen candidate, which owes nothing to the folds or the seed."""

from dataclasses import replace
from functools import partial

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import estimate, geometry
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.tuning import choice, filling_cost
from shrinkstats.analysis.units import Units, stretches_of, units_of
from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.apportioning import apportioned
from shrinkstats.inference.jackknife import Jackknife, batches_of
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Blocks, Rows, TrainingSets
from shrinkstats.validation.plan import Model

# In the multiplications that `Method.cost` counts; about 2e10 make a second.
_BUDGET = 5e10
# K batches leave a standard error uncertain by at most 1/√(2K) of itself.
_FEWEST, _ACCURATE, _MOST = 40, 200, 1000
_MOST_NUMBERS = 20_000_000
_WORTH_EXACTNESS = 1.4  # times the affordable work


def jackknife(analysis: Analysis) -> Jackknife | None:
    """Give the jackknife, or None if there is only one unit to leave out."""
    is_saved = saved_jackknife.key in analysis.parts
    return saved_jackknife(analysis) if is_saved else _deletions(analysis)


@part("jackknife")
def saved_jackknife(analysis: Analysis) -> Jackknife | None:
    """Reduce the jackknife to its covariance, which is all that a saved model may keep."""
    found = _deletions(analysis)
    return found and found.anonymous()


@part("jackknife_deletions")
def _deletions(analysis: Analysis) -> Jackknife | None:
    return deletions(analysis, analysis.model, choice(analysis).chosen)


def deletions(analysis: Analysis, model: Model, chosen: Grid) -> Jackknife | None:
    """Refit without each unit, or each batch of units if they are too many.

    The columns stay as the whole fit made them: with other knots, say, a coefficient would mean
    something else in each refit. But gaps are filled again, since their values were not measured.
    """
    units, fit = units_of(analysis), estimate(analysis)
    if units.number < 2:
        return None
    if units.kind == "row" and (stretches := stretches_of(analysis)) is not None:
        units = Units(units.rows, stretches, "stretch")
    count, own = _affordable(analysis), units.labels
    if units.kind not in ("fold", "stretch") and units.number > _WORTH_EXACTNESS * count:
        design = analysis.study.design
        residuals = design.target[:, analysis.model.responses.start] - fit.coefficients[0, 0]
        residuals -= design.x @ fit.coefficients[1:, 0]
        weighted = residuals * design.extras.get("weights", 1.0)
        units = Units(units.rows, batches_of(units.labels, weighted, count), "batch")
    refill = partial(_refilled, analysis) if analysis.recipe.filling else None
    sets = TrainingSets(Blocks(units.rows, units.labels), np.arange(units.number)[:, None], refill)
    refits = np.empty((units.number, *fit.coefficients.shape))
    for index, coefficients in model.refit(sets, chosen):
        refits[index] = coefficients
    found = Jackknife.of(refits, units.kind)
    has_room = analysis.study.n * fit.coefficients.size <= _MOST_NUMBERS
    if units.kind == "batch" and count < _ACCURATE and has_room and model is analysis.model:
        return replace(found, root=_by_unit(analysis, found.root, own, units.labels))
    return found


def _by_unit(analysis: Analysis, deviations: Floats, units: Ints, batches: Ints) -> Floats:
    """Sharpen the jackknife of a few batches with an estimate of each unit's part in it."""
    design, whole, roots = analysis.study.design, geometry(analysis), []
    coefficients = estimate(analysis).coefficients
    residuals = design.target[:, analysis.model.responses] - coefficients[0]
    residuals -= design.x @ coefficients[1:]
    for column, own in enumerate(deviations):
        rows = design.x, residuals[:, column], design.weights
        slopes = coefficients[1:, column]
        roots.append(apportioned(own, whole, column, slopes, rows, units, batches))
    return np.stack(roots)


def _refilled(analysis: Analysis, train: Ints) -> Rows:
    study = analysis.study
    assert isinstance(study, MemoryStudy)
    return replace(study.sample, x=study.design.refilled(train))


def _affordable(analysis: Analysis) -> int:
    """Count the refits that take a second or two."""
    n, p = analysis.study.n, analysis.recipe.n_columns
    cost = analysis.method.cost(n, p, choice(analysis).chosen) + filling_cost(analysis)
    held = _MOST_NUMBERS / estimate(analysis).coefficients.size
    return int(np.clip(min(_BUDGET / cost, held), _FEWEST, _MOST))
