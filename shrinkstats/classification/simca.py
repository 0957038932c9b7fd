"""The parts of SIMCA. Each class is an analysis of its own, trained on its members alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import plans_of
from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.classification.class_models import Components
from shrinkstats.classification.classes import Confusion, confusion_of, error_rates
from shrinkstats.classification.methods import SIMCA
from shrinkstats.errors import DataError
from shrinkstats.formula import Recipe
from shrinkstats.inference.distance_laws import HeldOutLaw, HotellingLaw
from shrinkstats.methods.grid import Grid, candidates
from shrinkstats.problem import Batch, Blocks, Problem, TrainingSets
from shrinkstats.progress import progress_setting
from shrinkstats.validation.crossval import select
from shrinkstats.validation.plan import Plan
from shrinkstats.validation.row_scores import Examiner, Measured, joined

_MOST_COMPONENTS = 10
_LEAST_TO_TRAIN = 2
_LEAST_HELD_OUT = 3
ASSIGNMENT_KEYS = {
    "training": "assignments_training",
    "cv": "assignments_cv",
    "nested": "assignments_nested",
}


@dataclass(frozen=True, eq=False)
class Limits:
    """What held-out rows say of each candidate, and the chosen one with the law of its Q."""

    counts: Ints
    sensitivity: Floats
    specificity: Floats
    se: Floats
    index: int
    q_law: HeldOutLaw

    @property
    def count(self) -> int:
        """The chosen number of components."""
        return int(self.counts[self.index])

    def pvalues(self, tested: Measured, place: int) -> Measured:
        """Give the smaller of each entry's two p-values; the chosen candidate is at ``place``."""
        t2_pvalue, q = tested.values[:, place].T
        return replace(tested, values=np.minimum(t2_pvalue, self.q_law.pvalue(q)))


@dataclass(frozen=True, eq=False)
class ClassModel:
    """A class's components, with its own recipe if the formula learns from the rows."""

    components: Components
    recipe: Recipe | None

    def distances(self, x: Floats) -> tuple[Floats, Floats]:
        """Give T² and Q of rows of the design."""
        t2, q = self.components.distances(x[None], self.components.ranks)
        return t2[0, :, 0], q[0, :, 0]


@dataclass(frozen=True, eq=False)
class Assignments:
    """The confusion of all the classes, and how many of each (rows) each accepts (columns)."""

    confusion: Confusion
    accepted: Floats
    n_several: float


@part("class_limits")
def class_limits(analysis: Analysis) -> Limits:
    """Choose the class's number of components, and set its limit on Q."""
    grid, plans = _grid(analysis), plans_of(analysis)
    limits = _limits(
        analysis, grid, _examiner(analysis, grid, pvalues=False).test(plans), len(plans)
    )
    if limits is None:
        raise DataError(
            f"The class {_label(analysis)!r} ({np.count_nonzero(_members(analysis))} rows) is too "
            f"small, or lies in too few folds: simca sets its limits from at least "
            f"{_LEAST_HELD_OUT} rows, each held out from a fit to {_LEAST_TO_TRAIN} others or more."
        )
    return limits


@part("class_model")
def class_model(analysis: Analysis) -> ClassModel:
    """Fit the chosen number of components to all the class's rows."""
    fit = _fitter(analysis, Grid({"ncomp": np.array([class_limits(analysis).count])}))

    def work(batch: Batch) -> Components:
        components = fit(batch.problem)
        return replace(components, center=components.center + batch.problem.layout.x_shift)

    sets = _class_sets(analysis, plans_of(analysis)[0], np.zeros((1, 0), dtype=int))[0]
    design, rows = analysis.study.design, np.flatnonzero(_members(analysis))
    return ClassModel(sets.solve(work), design.relearn(rows)[0] if design.recipe.learns else None)


def training_x(analysis: Analysis) -> Floats:
    """Give all the rows used, as this class's recipe makes them."""
    return analysis.study.design.relearn(np.flatnonzero(_members(analysis)))[1]


def pvalues_of(analysis: Analysis, x: Floats) -> Floats:
    """Give the smaller of the p-values of T² and Q for rows of the design."""
    model, limits = class_model(analysis), class_limits(analysis)
    t2, q = model.distances(x)
    return np.minimum(model.components.law(0, limits.count).pvalue(t2), limits.q_law.pvalue(q))


def held_out_pvalues(analyses: Sequence[Analysis], kind: str) -> Measured:
    """Give every class's p-value (entries, classes) for the rows that all of them could test."""
    each = [_nested(analysis) if kind == "nested" else _held_out(analysis) for analysis in analyses]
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
        accepts = pvalues >= threshold(first)
        first.parts[key] = Assignments(
            confusion_of(first, rows, assign(first, pvalues), n_rounds),
            first.study.design.y[rows].T @ accepts / n_rounds,
            np.count_nonzero(accepts.sum(axis=1) > 1) / n_rounds,
        )
    found: Assignments = first.parts[key]
    return found


def assign(analysis: Analysis, pvalues: Floats) -> Ints:
    """Number the class with the largest p-value, or give the number of classes if none accepts."""
    accepted = pvalues.max(axis=1) >= threshold(analysis)
    codes: Ints = np.where(accepted, pvalues.argmax(axis=1), pvalues.shape[1])
    return codes


def threshold(analysis: Analysis) -> float:
    """Give the level of each of the two tests, which together reject ``alpha`` of members."""
    return _method(analysis).alpha / 2


def _method(analysis: Analysis) -> SIMCA:
    assert isinstance(analysis.method, SIMCA)
    return analysis.method


def _label(analysis: Analysis) -> object:
    return (analysis.recipe.classes or ())[analysis.model.responses.start]


def _members(analysis: Analysis) -> Bools:
    return analysis.study.design.y[:, analysis.model.responses.start] > 0


def _grid(analysis: Analysis) -> Grid:
    if (ncomp := _method(analysis).ncomp) is not None:
        return Grid({"ncomp": candidates("ncomp", ncomp, whole=True)})
    most = min(int(_members(analysis).sum()) // 2 - 1, analysis.recipe.n_columns, _MOST_COMPONENTS)
    return Grid({"ncomp": np.arange(max(most, 0) + 1)})


def _class_sets(analysis: Analysis, plan: Plan, left_out: Ints) -> tuple[TrainingSets, Bools]:
    """Move the other classes' rows to one more block, which every set omits."""
    members, labels, others = _members(analysis), plan.blocks.labels, len(plan.blocks)
    sizes = np.bincount(labels[members], minlength=others + 1)  # the last is the padding's
    usable = sizes.sum() - sizes[left_out].sum(axis=1) >= _LEAST_TO_TRAIN
    blocks = Blocks(plan.blocks.source, np.where(members, labels.astype(int), others))
    omitted = np.column_stack([left_out, np.full(len(left_out), others)])[usable]
    return TrainingSets(blocks, omitted, plan.relearn), usable


def _fitter(analysis: Analysis, grid: Grid) -> Callable[[Problem], Components]:
    x = analysis.study.design.x
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 0.0)

    def fit(problem: Problem) -> Components:
        layout = problem.layout
        overall = ratio(1.0, spread**layout.scale_power) if layout.scale_power else np.ones(1)
        overall = overall if layout.divisors is None else overall / layout.divisors
        factors = _method(analysis).factors(problem, grid.take(len(grid) - 1))
        return Components.of(problem, factors, overall)

    return fit


def _examiner(analysis: Analysis, grid: Grid, *, pvalues: bool) -> Examiner:
    """Measure T² and Q, as (entries, candidates, 2).

    T² is given by its p-value, or else as 1 within its limit and 0 beyond, which is far quicker.
    """
    fit, counts = _fitter(analysis, grid), grid["ncomp"].astype(int)

    def verdict(law: HotellingLaw, t2: Floats) -> Floats | Bools:
        return law.pvalue(t2) if pvalues else t2 <= law.limit(threshold(analysis))

    def measure(problem: Problem) -> Callable[[Floats], Floats]:
        components = fit(problem)

        def apply(rows: Floats) -> Floats:
            t2, q = components.distances(rows[:, :, problem.layout.x], counts)
            return np.stack([components.judge(t2, counts, verdict), q], axis=-1)

        return apply

    return Examiner(analysis.model, grid, measure, partial(_class_sets, analysis))


def _limits(analysis: Analysis, grid: Grid, tested: Measured, n_rounds: int) -> Limits | None:
    """Minimise the mean of the members' share rejected and the other classes' shares accepted."""
    own, level = _members(analysis)[tested.row], threshold(analysis)
    if (n := len(np.unique(tested.row[own]))) < _LEAST_HELD_OUT:
        return None
    within, q = tested.values[:, :, 0] > 0, tested.values[:, :, 1]
    laws = [HeldOutLaw.of(values, n) for values in q[own].T]
    accepted = within & (q <= [law.limit(level) for law in laws])
    rates, variances, totals = error_rates(analysis, tested.row, accepted != own[:, None], n_rounds)
    is_own = np.arange(len(totals)) == analysis.model.responses.start
    others = (totals > 0) & ~is_own
    per_other = others / max(others.sum(), 1)
    shares = (is_own + per_other) / 2
    se = np.sqrt(shares**2 @ variances)
    index = int(select(shares @ rates, se, analysis.rule))
    counts = grid["ncomp"].astype(int)
    return Limits(counts, 1 - is_own @ rates, 1 - per_other @ rates, se, index, laws[index])


def _held_out(analysis: Analysis) -> Measured:
    limits = class_limits(analysis)
    examiner = _examiner(analysis, _grid(analysis).take(limits.index), pvalues=True)
    return limits.pvalues(examiner.test(plans_of(analysis)), 0)


def _nested(analysis: Analysis) -> Measured:
    """Judge each outer fold with the components and the limit that the other folds choose."""
    grid, nothing = _grid(analysis), np.zeros(0, dtype=int)
    quick, final = (_examiner(analysis, grid, pvalues=exact) for exact in (False, True))
    pieces, first = [Measured(nothing, nothing, np.zeros(0))], 0
    for plan in plans_of(analysis):
        for inner, outer in quick.nested([plan], final):
            if (limits := _limits(analysis, grid, inner, 1)) is not None:
                pieces.append(
                    replace(limits.pvalues(outer, limits.index), split=outer.split + first)
                )
        first += len(plan.splits)
    return joined(pieces)
