"""One class of SIMCA in the folds: trained on its members alone, and measuring every row."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.new_rows.calibration import remembered
from shrinkstats.analysis.study import Study
from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.classification.acceptance import LAWS, Law
from shrinkstats.classification.class_models import Components
from shrinkstats.classification.classes import labels_of, observed
from shrinkstats.classification.methods import SIMCA
from shrinkstats.inference.reconstruction import cell_errors
from shrinkstats.methods.grid import Grid, candidates
from shrinkstats.problem import Blocks, Problem, TrainingSets
from shrinkstats.validation.plan import Plan
from shrinkstats.validation.row_scores import Examiner

LEAST_TO_TRAIN = 2
_MOST_COMPONENTS = 10


def method_of(analysis: Analysis) -> SIMCA:
    """Give the class's settings."""
    assert isinstance(analysis.method, SIMCA)
    return analysis.method


def members_of(analysis: Analysis) -> Bools:
    """Mark the class's own rows."""
    members: Bools = observed(analysis)[0] == analysis.model.responses.start
    return members


def grid_of(analysis: Analysis) -> Grid:
    """List the class's candidates."""
    if (ncomp := method_of(analysis).ncomp) is not None:
        return Grid({"ncomp": candidates("ncomp", ncomp, whole=True)})
    n, p = int(members_of(analysis).sum()), analysis.recipe.n_columns
    most = min(n // 2 - 1, p - is_alone(analysis), _MOST_COMPONENTS)
    return Grid({"ncomp": np.arange(max(most, 0) + 1)})


def is_alone(analysis: Analysis) -> bool:
    """Tell whether there is no other class to tune against."""
    return len(labels_of(analysis)) == 1


def examiner_of(analysis: Analysis, grid: Grid, law: Law | None = None) -> Examiner:
    """Measure the pairs that a law judges, by default the class's own: (entries, candidates, 2).

    For a class that is alone, two more values follow: the row's error of reconstruction, and that
    error without components.
    """
    fit, counts = fitter_of(analysis, grid), grid["ncomp"].astype(int)
    pairs_of = (law or LAWS[method_of(analysis).distance]).measure

    def measure(problem: Problem) -> Callable[[Floats], Floats]:
        components = fit(problem)

        def apply(rows: Floats) -> Floats:
            x = rows[:, :, problem.layout.x]
            pairs = pairs_of(components, x, counts)
            if not is_alone(analysis):
                return pairs
            errors = cell_errors(components.scaled(x), components.directions, np.r_[0, counts])
            both = np.stack(np.broadcast_arrays(errors[..., 1:], errors[..., :1]), axis=-1)
            return np.concatenate([pairs, both], axis=-1)

        return apply

    sets = partial(class_sets, analysis)
    return Examiner(analysis.model, grid, measure, sets, reads_columns=is_alone(analysis))


def class_sets(analysis: Analysis, plan: Plan, left_out: Ints) -> tuple[TrainingSets, Bools]:
    """Move the other classes' rows to one more block, which every set omits."""
    members, labels, others = members_of(analysis), plan.blocks.labels, len(plan.blocks)
    sizes = np.bincount(labels[members], minlength=others + 1)  # the last is the padding's
    usable = sizes.sum() - sizes[left_out].sum(axis=1) >= LEAST_TO_TRAIN
    blocks = Blocks(plan.blocks.source, np.where(members, labels.astype(int), others))
    omitted = left_out[usable]
    if not members.all():
        omitted = np.column_stack([omitted, np.full(len(omitted), others)])
    return TrainingSets(blocks, omitted, plan.relearn), usable


def fitter_of(analysis: Analysis, grid: Grid) -> Callable[[Problem], Components]:
    """Give the function that fits the largest candidate to a batch of training sets."""
    spread = _overall_spread(analysis.study)

    def fit(problem: Problem) -> Components:
        layout = problem.layout
        overall = ratio(1.0, spread**layout.scale_power) if layout.scale_power else np.ones(1)
        overall = overall if layout.divisors is None else overall / layout.divisors
        factors = method_of(analysis).factors(problem, grid.take(len(grid) - 1))
        return Components.of(problem, factors, overall)

    return fit


@remembered
def _overall_spread(study: Study) -> Floats:
    x = study.design.x
    return np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 0.0)
