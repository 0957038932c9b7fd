"""Fit a family to the training sets of a plan."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias, TypeVar

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError
from shrinkstats.generalized.newton import DivergenceError
from shrinkstats.generalized.reading import (
    linear_predictors,
    outcomes_of,
    penalties_of,
    separated,
    setup_of,
)
from shrinkstats.generalized.training import TrainingSet
from shrinkstats.methods.grid import Grid
from shrinkstats.problem.threads import parallel_map
from shrinkstats.progress import progress_bar
from shrinkstats.validation.plan import Plan

T = TypeVar("T")

# A fold whose rows are separated gets this ridge constant, and so a large but finite deviance.
_FLOOR = 1e-6
_WORTH_THREADS = 100_000  # cells × candidates

# Training sets by their round and their position in it.
Kept: TypeAlias = dict[tuple[Plan, int], TrainingSet]


def selections(analysis: Analysis, plan: Plan, candidate: Grid) -> Iterator[Bools]:
    """Yield which penalized columns each of a plan's training sets selects."""
    penalized = ~analysis.recipe.unpenalized
    paths = _each_fit(analysis, plan, plan.splits.left_out, candidate, lambda _, __, path: path)
    return (path[0, 1:][penalized] != 0 for path in paths)


def block_deviances(
    analysis: Analysis,
    plan: Plan,
    left_out: Ints,
    tested: Ints,
    grid: Grid,
    kept: Kept | None = None,
) -> Floats:
    """Sum the deviance in each of the blocks ``tested`` (sets, k), as (sets, k, candidates)."""
    outcomes, sums = outcomes_of(analysis), np.zeros((*tested.shape, len(grid)))
    for index, (rows, eta) in enumerate(held_out(analysis, plan, left_out, tested, grid, kept)):
        in_block = tested[index][:, None] == plan.blocks.labels[rows]
        sums[index] = in_block @ outcomes.take(rows).deviances(eta).T
    return sums


def held_out(
    analysis: Analysis,
    plan: Plan,
    left_out: Ints,
    tested: Ints,
    grid: Grid,
    kept: Kept | None = None,
) -> Iterator[tuple[Ints, Floats]]:
    """Yield each training set's tested rows, with their linear predictors (candidates, rows)."""
    offset, labels = outcomes_of(analysis).offset, plan.blocks.labels

    def predict(index: int, x: Floats, path: Floats) -> tuple[Ints, Floats]:
        test = np.flatnonzero(np.isin(labels, tested[index]))
        return test, linear_predictors(path, x[test], offset[test])

    return _each_fit(analysis, plan, left_out, grid, predict, kept)


def _each_fit(
    analysis: Analysis,
    plan: Plan,
    left_out: Ints,
    grid: Grid,
    use: Callable[[int, Floats, Floats], T],
    kept: Kept | None = None,
) -> Iterator[T]:
    """Fit the sets that omit some blocks, and yield ``use(position, design, path)`` of each."""
    design, outcomes, setup = analysis.study.design, outcomes_of(analysis), setup_of(analysis)
    sets, penalties = plan.training_sets(left_out), penalties_of(grid)
    floored = replace(setup, floor=_FLOOR * outcomes.weights.mean())
    by_column = design.x if design.recipe.learns else np.asfortranarray(design.x)

    def work(index: int) -> T:
        train = sets.training_rows(index)
        x = design.relearn(train)[1] if design.recipe.learns else by_column
        try:
            own = (kept or {}).get((plan, index)) or TrainingSet(x, train, outcomes, setup)
            path = own.path(*penalties, resume=True)
        except DivergenceError:
            own = TrainingSet(x, train, outcomes, floored)
            try:
                path = own.path(*penalties, resume=True)
            except DivergenceError:
                raise separated(analysis, "a fold's predictors", "Use larger penalties") from None
        except DataError as error:
            raise DataError(
                f"{error} This is in a fold of the cross-validation. Use folds or groups that "
                "spread the events, or fix the penalty and pass cv=False."
            ) from None
        if kept is not None:
            kept[plan, index] = own
        return use(index, x, path)

    threaded = design.x.size * len(grid) >= _WORTH_THREADS
    with progress_bar(len(left_out), "Cross-validating") as advance:
        for found in parallel_map(work, range(len(left_out)), threaded):
            advance(1)
            yield found
