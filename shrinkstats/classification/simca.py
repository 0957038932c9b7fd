"""The parts of SIMCA. Each class is an analysis of its own, trained on its members alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.new_rows.calibration import units_of
from shrinkstats.analysis.ranges import check_range
from shrinkstats.analysis.tuning import plans_of
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.classification.acceptance import LAWS, CombinedLaw, SeparateLaws
from shrinkstats.classification.class_folds import (
    LEAST_TO_TRAIN,
    class_sets,
    examiner_of,
    fitter_of,
    grid_of,
    is_alone,
    members_of,
    method_of,
)
from shrinkstats.classification.class_models import Components
from shrinkstats.classification.classes import (
    Confusion,
    confusion_of,
    error_rates,
    labels_of,
    observed,
)
from shrinkstats.errors import DataError
from shrinkstats.formula import Recipe
from shrinkstats.inference.reconstruction import fewest_adequate, relative_errors
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch, TrainingSets
from shrinkstats.progress import progress_setting
from shrinkstats.validation.crossval import select
from shrinkstats.validation.row_scores import Measured, joined

_ALONE_SHARE = 0.95
_MOST_CROSS_FITS = 10
_LEAST_HELD_OUT = 3
ASSIGNMENT_KEYS = {
    "training": "assignments_training",
    "cv": "assignments_cv",
    "nested": "assignments_nested",
}


@dataclass(frozen=True, eq=False)
class Limits:
    """What held-out rows say of each candidate, and the chosen one with its law.

    Attributes
    ----------
    reconstruction
        For a class that is alone, the error that it is tuned by; ``se`` is then that error's.
    rejected
        The share of held-out members beyond a limit that the other folds set.
    """

    counts: Ints
    sensitivity: Floats
    specificity: Floats
    se: Floats
    index: int
    law: CombinedLaw | SeparateLaws
    reconstruction: Floats | None = None
    rejected: float = np.nan

    @property
    def count(self) -> int:
        """The chosen number of components."""
        return int(self.counts[self.index])

    @property
    def error(self) -> Floats:
        """What tuning minimises."""
        if self.reconstruction is not None:
            return self.reconstruction
        return 1 - (self.sensitivity + self.specificity) / 2

    def pvalues(self, tested: Measured) -> Measured:
        """Give the p-values of entries that were measured under every candidate."""
        return replace(tested, values=self.law.pvalue(tested.values[:, self.index, :2]))


@dataclass(frozen=True, eq=False)
class ClassModel:
    """A class's components, with its own recipe if the formula learns from the rows."""

    components: Components
    recipe: Recipe | None

    def distances(self, x: Floats) -> Floats:
        """Give T² and Q of rows of the design, as two columns."""
        t2, q = self.components.distances(x[None], self.components.ranks)
        return np.column_stack([t2[0], q[0]])


@dataclass(frozen=True, eq=False)
class Assignments:
    """The confusion of all the classes, and how many of each (rows) each accepts (columns)."""

    confusion: Confusion
    accepted: Floats
    n_several: float


@part("class_limits")
def class_limits(analysis: Analysis) -> Limits:
    """Choose the class's number of components, and set its limit."""
    check_range(analysis)
    grid, plans = grid_of(analysis), plans_of(analysis)
    tested = examiner_of(analysis, grid).test(plans)
    if (limits := _limits(analysis, grid, tested, len(plans))) is None:
        label, n = labels_of(analysis)[analysis.model.responses.start], members_of(analysis).sum()
        raise DataError(
            f"The class {label!r} ({n} rows) is too small, or lies in too few folds: simca sets "
            f"its limits from at least {_LEAST_HELD_OUT} rows, each held out from a fit to "
            f"{LEAST_TO_TRAIN} others or more."
        )
    analysis.parts[held_out_of.key] = limits.pvalues(tested)
    return replace(limits, rejected=_cross_fitted_rejection(analysis, tested, limits.index))


@part("class_model")
def class_model(analysis: Analysis) -> ClassModel:
    """Fit the chosen number of components to all the class's rows."""
    sets = class_sets(analysis, plans_of(analysis)[0], np.zeros((1, 0), dtype=int))[0]
    design, rows = analysis.study.design, np.flatnonzero(members_of(analysis))
    recipe = design.relearn(rows)[0] if design.recipe.learns else None
    return ClassModel(components_of(analysis, sets), recipe)


def components_of(analysis: Analysis, sets: TrainingSets) -> Components:
    """Fit the chosen number of components to one training set, for rows of its design."""
    fit = fitter_of(analysis, Grid({"ncomp": np.array([class_limits(analysis).count])}))

    def work(batch: Batch) -> Components:
        components = fit(batch.problem)
        return replace(components, center=components.center + batch.problem.layout.x_shift)

    return sets.solve(work)


def training_x(analysis: Analysis) -> Floats:
    """Give all the rows used, as this class's recipe makes them."""
    return analysis.study.design.relearn(np.flatnonzero(members_of(analysis)))[1]


def pvalues_of(analysis: Analysis, x: Floats) -> Floats:
    """Test rows of the design against the class."""
    components, law = class_model(analysis).components, class_limits(analysis).law
    return law.pvalue(law.measure(components, x[None], components.ranks)[0, :, 0])


def held_out_pvalues(analyses: Sequence[Analysis], kind: str) -> Measured:
    """Give every class's p-value (entries, classes) for the rows that all of them could test."""
    each = [
        _nested(analysis) if kind == "nested" else held_out_of(analysis) for analysis in analyses
    ]
    keys = [tested.split.astype(np.int64) * analyses[0].study.n + tested.row for tested in each]
    distinct, times = np.unique(np.concatenate(keys), return_counts=True)
    common = distinct[times == len(each)]
    places = [np.intersect1d(key, common, return_indices=True)[1] for key in keys]
    values = [tested.values[place] for tested, place in zip(each, places, strict=True)]
    return replace(each[0].take(places[0]), values=np.column_stack(values))


def assignments(analyses: Sequence[Analysis], kind: str) -> Assignments:
    """Classify the training, held-out or outer rows. The first class keeps the answer."""
    first, key = analyses[0], ASSIGNMENT_KEYS[kind]
    if key not in first.parts:
        rows: Ints
        if kind == "training":
            rows, n_rounds = np.arange(first.study.n), 1
            pvalues = np.column_stack([pvalues_of(a, training_x(a)) for a in analyses])
        else:
            with progress_setting(first.options.progress):
                tested = held_out_pvalues(analyses, kind)
            rows, pvalues, n_rounds = tested.row, tested.values, len(plans_of(first))
        accepts = pvalues >= method_of(first).alpha
        first.parts[key] = Assignments(
            confusion_of(first, rows, assign(first, pvalues), n_rounds),
            np.eye(len(analyses))[observed(first)[0][rows]].T @ accepts / n_rounds,
            np.count_nonzero(accepts.sum(axis=1) > 1) / n_rounds,
        )
    found: Assignments = first.parts[key]
    return found


def assign(analysis: Analysis, pvalues: Floats) -> Ints:
    """Number the class with the largest p-value, or give the number of classes if none accepts."""
    accepted = pvalues.max(axis=1) >= method_of(analysis).alpha
    codes: Ints = np.where(accepted, pvalues.argmax(axis=1), pvalues.shape[1])
    return codes


def _limits(analysis: Analysis, grid: Grid, tested: Measured, n_rounds: int) -> Limits | None:
    """Minimise the mean of the members' share rejected and the other classes' shares accepted.

    A class that is alone takes the fewest components that reconstruct its members well.
    """
    own, method = members_of(analysis)[tested.row], method_of(analysis)
    if (n := _count_members(analysis, tested.row[own])) is None:
        return None
    law, pairs = LAWS[method.distance], tested.values[..., :2]
    accepted = law.accepts(pairs[own], n, pairs, method.alpha)
    rates, variances, totals = error_rates(analysis, tested.row, accepted != own[:, None], n_rounds)
    is_own = np.arange(len(totals)) == analysis.model.responses.start
    others = (totals > 0) & ~is_own
    per_other = others / max(others.sum(), 1)
    if is_alone(analysis):
        errors, weights = tested.values[..., 2:], observed(analysis)[1][tested.row]
        lost, se = relative_errors(errors[:, :, 0], errors[:, 0, 1], weights)
        specificity, se = np.full(len(grid), np.nan), se * np.sqrt(n_rounds)
        index = fewest_adequate(lost, se, _ALONE_SHARE, analysis.rule)
    else:
        shares = (is_own + per_other) / 2
        lost, specificity, se = None, 1 - per_other @ rates, np.sqrt(shares**2 @ variances)
        index = int(select(shares @ rates, se, analysis.rule))
    counts, chosen = grid["ncomp"].astype(int), law.of(pairs[own, index], n)
    return Limits(counts, 1 - is_own @ rates, specificity, se, index, chosen, lost)


def _count_members(analysis: Analysis, rows: Ints) -> int | None:
    """Count the independent rows or groups among held-out members, unless they are too few."""
    if len(distinct := np.unique(rows)) < _LEAST_HELD_OUT:
        return None
    return max(int(units_of(analysis.study, distinct).max()) + 1, _LEAST_HELD_OUT)


def _cross_fitted_rejection(analysis: Analysis, tested: Measured, index: int) -> float:
    """Judge members by a limit that they did not help to set, which the ranks cannot guarantee."""
    method, own = method_of(analysis), tested.take(members_of(analysis)[tested.row])
    pairs = own.values[:, index, None, :2]
    # A row's first fold stands for it in every repeat.
    _, first, back = np.unique(own.row, return_index=True, return_inverse=True)
    folds = np.unique(own.split[first][back], return_inverse=True)[1] % _MOST_CROSS_FITS
    rejected = np.full(len(folds), np.nan)
    for out in folds == np.unique(folds)[:, None]:
        if (n := _count_members(analysis, own.row[~out])) is not None:
            accepted = LAWS[method.distance].accepts(pairs[~out], n, pairs[out], method.alpha)
            rejected[out] = ~accepted[:, 0]
    weights = observed(analysis)[1][own.row] * ~np.isnan(rejected)
    return float(ratio(weights @ np.nan_to_num(rejected), weights.sum(), np.nan))


@part("class_held_out_pvalues")
def held_out_of(analysis: Analysis) -> Measured:
    """Test every held-out row again, as tuning did. This part is never saved."""
    tested = examiner_of(analysis, grid_of(analysis)).test(plans_of(analysis))
    return class_limits(analysis).pvalues(tested)


def _nested(analysis: Analysis) -> Measured:
    """Judge each outer fold with the components and the limit that the other folds choose."""
    grid, nothing = grid_of(analysis), np.zeros(0, dtype=int)
    examiner = examiner_of(analysis, grid)
    pieces, first = [Measured(nothing, nothing, np.zeros(0))], 0
    for plan in plans_of(analysis):
        for inner, outer in examiner.nested([plan]):
            if (limits := _limits(analysis, grid, inner, 1)) is not None:
                pieces.append(replace(limits.pvalues(outer), split=outer.split + first))
        first += len(plan.splits)
    return joined(pieces)
