"""Choosing among the candidates, and the validation of that choice."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from shrinkstats.analysis.analysis import Analysis, Part, part
from shrinkstats.analysis.ranges import check_range
from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import DataError, OptionError
from shrinkstats.inference.latent_covariance import learning_cost
from shrinkstats.methods.grid import Grid
from shrinkstats.notes import Note, note
from shrinkstats.problem import Problem
from shrinkstats.validation.crossval import Errors, is_cv_rule, pool, split_errors
from shrinkstats.validation.leave_one_out import Shortcut
from shrinkstats.validation.nested import OuterErrors, count_fits, nested_errors
from shrinkstats.validation.plan import Plan

# In the multiplications that `Method.cost` counts; about 2e10 make a second.
QUICK_NESTING = 1e11
_QUICK_REFITS = 4e9
RELEARNING_PER_CELL = 1000
_RELEARNING_PER_FIT = 4e7
_LEAST_ROWS_TO_TUNE = 3


class Scores(Protocol):
    """Held-out losses of a grid's candidates."""

    def pick(self, rule: str) -> int:
        """Choose a candidate by a rule of cross-validation."""


S = TypeVar("S", bound=Scores)


@dataclass(frozen=True, eq=False)
class Choice:
    """The candidates, the chosen one, and the rule that chose it (None if there was no choice)."""

    grid: Grid
    index: int
    rule: str | None

    @property
    def chosen(self) -> Grid:
        """The chosen candidate."""
        return self.grid.take(self.index)


@dataclass(frozen=True, eq=False)
class Validation:
    """Every candidate's cross-validated errors, with a phrase and notes that describe the folds."""

    errors: Errors
    description: str
    notes: tuple[Note, ...]

    def pick(self, rule: str) -> int:
        """Choose a candidate."""
        return self.errors.pick(rule)


@part("choice")
def choice(analysis: Analysis) -> Choice:
    """Tune the method."""
    method, rule = analysis.method, analysis.rule
    if not method.is_fixed():
        _check_tunable(analysis)
    check_range(analysis)
    grid = analysis.solve(lambda problem: method.grid(_checked(analysis, problem)))
    if method.is_fixed() or len(grid) == 1:
        return Choice(grid, 0, None)
    if not is_cv_rule(rule):
        chosen = analysis.solve(lambda problem: method.choose(problem, grid, rule))
        return Choice(*method.including(grid, chosen), rule)
    if (probes := method.probes(grid)) is not None:
        losses = cross_validate(analysis, probes).errors.mse[None, :, -1]
        return Choice(method.solved(probes, losses), 0, rule)

    def score(wanted: Grid, known: tuple[Grid, Validation] | None) -> Validation:
        if known is None:
            return cross_validate(analysis, wanted)
        return replace(
            known[1], errors=extended_errors(analysis, known[0], known[1].errors, wanted)
        )

    return tune(analysis, grid, score, validation)


def tune(
    analysis: Analysis, grid: Grid, score: Callable[[Grid, tuple[Grid, S] | None], S], keep: Part[S]
) -> Choice:
    """Score the candidates, widen the grid while the best lies at its end, and choose one.

    ``score`` is also given what is known of a narrower grid. The last scores become ``keep``.
    """
    scores, rule = score(grid, None), analysis.rule
    while (wider := _wider(analysis, grid, scores.pick("min"))) is not None:
        grid, scores = wider, score(wider, (grid, scores))
    analysis.parts[keep.key] = scores
    return Choice(grid, scores.pick(rule), rule)


@part("validation")
def validation(analysis: Analysis) -> Validation:
    """Cross-validate the candidates."""
    grid = choice(analysis).grid
    # Tuning by cross-validation has just left its errors here.
    return analysis.parts.get(validation.key) or cross_validate(analysis, grid)


@part("nested")
def nested(analysis: Analysis) -> OuterErrors:
    """Validate the fit together with its tuning, if any, on the outer folds."""
    tuned = choice(analysis)
    return nested_errors(plans_of(analysis), analysis.model, tuned.grid, tuned.rule)


@part("nesting_is_quick")
def nesting_is_quick(analysis: Analysis) -> bool:
    """Judge from the sizes whether nested validation takes at most a few seconds."""
    tuned = choice(analysis)
    fits = count_fits(plans_of(analysis), tuned.rule or "") * len(analysis.recipe.response_names)
    return fits / len(analysis.response_names) * _cost_of_fit(analysis, tuned.grid) <= QUICK_NESTING


def plans_of(analysis: Analysis) -> list[Plan]:
    """Give the rounds of cross-validation, unless that was turned off."""
    if analysis.options.cv is False:
        raise OptionError("This needs cross-validation, which cv=False turned off.")
    return analysis.study.plans


def cross_validate(analysis: Analysis, grid: Grid) -> Validation:
    """Run any candidates through the folds."""
    plans = plans_of(analysis)
    description, notes = analysis.study.describe_folds()
    rounds: list[tuple[Plan, Iterable[tuple[Ints, Floats]]]] = []
    for plan in plans:
        quick = shortcut(analysis, plan, grid)
        rounds.append(
            (plan, quick.split_errors() if quick else split_errors(plan, analysis.model, grid))
        )
    if quick and analysis.method.shrinks and plan.blocks.layout.scale_power:
        notes.append(note("fixed_scales"))
    return Validation(pool(rounds, analysis.model), description, tuple(notes))


def shortcut(analysis: Analysis, plan: Plan, grid: Grid) -> Shortcut | None:
    """Set up leave-one-out from a single fit, where that is exact or refitting would be slow."""
    if not plan.leaves_one_out or plan.relearn is not None:
        return None
    method = analysis.method
    scaled = plan.blocks.layout.scale_power > 0
    slow = len(plan.splits) * _cost_of_fit(analysis, grid) > _QUICK_REFITS
    if scaled and method.shrinks and not (analysis.options.leaves_one_out and slow):
        return None

    def set_up(problem: Problem) -> Shortcut | None:
        complement = method.complement(problem, grid)
        if complement is None:
            return None
        # Least squares ignores the scaling unless it passes through every row.
        spectrum = problem.spectrum()
        if scaled and not method.shrinks and spectrum.rank[0] == spectrum.dof[0]:
            return None
        return Shortcut(plan, analysis.model, grid, problem, complement[0])

    return analysis.solve(set_up)


def extended_errors(analysis: Analysis, known: Grid, errors: Errors, wanted: Grid) -> Errors:
    """Give the wanted candidates' errors, cross-validating only those that are not known."""
    positions = known.find(wanted)
    if len(new := np.flatnonzero(positions < 0)):
        more = cross_validate(analysis, wanted.take(new)).errors
        positions[new] = len(known) + np.arange(len(new))
        errors = replace(
            more, mse=np.vstack([errors.mse, more.mse]), se=np.vstack([errors.se, more.se])
        )
    return errors.take(positions)


def _wider(analysis: Analysis, grid: Grid, best: int) -> Grid | None:
    wider = analysis.solve(lambda problem: analysis.method.extend(problem, grid, best))
    return wider if wider is not None and (grid.find(wider) < 0).any() else None


def _cost_of_fit(analysis: Analysis, grid: Grid) -> float:
    recipe, n = analysis.recipe, analysis.study.n
    p = recipe.n_columns
    scoring = analysis.method.cost_of_responses(n, p, grid, len(analysis.response_names))
    if recipe.learns:
        relearning = n * p * (RELEARNING_PER_CELL + min(n, p)) + _RELEARNING_PER_FIT
        relearning += filling_cost(analysis)
        return analysis.method.cost(n, p, grid) + relearning + scoring
    rotated = analysis.method.rotates and not analysis.study.whole().blocks.layout.scale_power
    return analysis.method.cost(n, min(n, p) if rotated else p, grid) + scoring


def _check_tunable(analysis: Analysis) -> None:
    if is_cv_rule(analysis.rule) and analysis.options.cv is False:
        others = (
            f", or choose by select={analysis.method.rules[0]!r}" if analysis.method.rules else ""
        )
        raise OptionError(
            f"Tuning {analysis.method.name} needs cross-validation, which cv=False turned off. "
            f"Fix the tuning parameters{others}."
        )
    if analysis.study.n < _LEAST_ROWS_TO_TUNE:
        raise DataError(f"Tuning needs at least 3 rows; there are {analysis.study.n}.")


def _checked(analysis: Analysis, problem: Problem) -> Problem:
    spread = problem.moments.spread[0, problem.layout.y][problem.responses]
    for constant in np.flatnonzero(spread == 0):
        raise DataError(
            f"The response {analysis.response_names[constant]!r} has the same value in all "
            f"{analysis.study.n} rows used, so there is nothing to explain."
        )
    if problem.p == 0 and analysis.method.shrinks:
        raise DataError(f"The formula leaves no predictors for {analysis.method.name} to shrink.")
    return problem


def filling_cost(analysis: Analysis) -> float:
    """Estimate the multiplications in filling the gaps from one training set."""
    filling = analysis.recipe.filling
    return 0.0 if filling is None else learning_cost(analysis.study.n, len(filling.positions))
