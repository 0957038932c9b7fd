"""Measure single held-out rows, for classifiers, whose loss is not a sum of squares."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shrinkstats.arrays import Ints, slices
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch, Problem, Rows, TrainingSets
from shrinkstats.validation.plan import Model, Plan

_WINDOW = 1_000_000

# Fits a batch, and returns what maps unweighted working rows (sets, rows, width) to their values.
Measure = Callable[[Problem], Callable[[NDArray[Any]], NDArray[Any]]]
# Makes the training sets that omit a plan's blocks (sets, k), and marks those that can be fitted.
SetMaker = Callable[[Plan, Ints], tuple[TrainingSets, NDArray[np.bool_]]]


@dataclass(frozen=True, eq=False)
class Measured:
    """An entry for each time that a row is measured by a fit that left it out.

    Attributes
    ----------
    split
        The split that tests the row; in inner validation, the outer split that it tunes for.
    """

    split: Ints
    row: Ints
    values: NDArray[Any]

    def take(self, index: NDArray[Any]) -> "Measured":
        """Keep some entries."""
        return Measured(self.split[index], self.row[index], self.values[index])


def joined(pieces: Sequence[Measured]) -> Measured:
    """Put entries one after another."""
    columns = zip(*((piece.split, piece.row, piece.values) for piece in pieces), strict=True)
    return Measured(*map(np.concatenate, columns))


@dataclass(frozen=True, eq=False)
class Examiner:
    """Runs a measure through the folds. Without ``make_sets``, on the plan's own training sets.

    Wide data may be rotated first, unless the measure ``reads_columns``.
    """

    model: Model
    grid: Grid
    measure: Measure
    make_sets: SetMaker | None = None
    reads_columns: bool = False

    def test(self, plans: Sequence[Plan]) -> Measured:
        """Measure the tested rows of each split, numbering the splits on through the rounds."""
        pieces, first = [], 0
        for plan in plans:
            splits = first + np.arange(len(plan.splits))[:, None]
            serves = np.where(plan.splits.tested >= 0, splits, -1)[:, None]
            pieces += self._run(plan, plan.sets, serves, "Cross-validating")
            first += len(plan.splits)
        return self._joined(pieces)

    def nested(self, plans: Sequence[Plan]) -> Iterator[tuple[Measured, Measured]]:
        """Yield each outer split's inner entries, and its own."""
        for plan in (plan.outer for plan in plans):
            pairs, sets = plan.inner
            if not len(sets):
                continue
            serves = np.where(pairs.serves, pairs.outer[:, :, None], -1)
            inner = self._joined(self._run(plan, sets, serves, "Nested validation"))
            outer = self.test([plan])
            for split in np.intersect1d(inner.split, outer.split):
                yield inner.take(inner.split == split), outer.take(outer.split == split)

    def _run(self, plan: Plan, sets: TrainingSets, serves: Ints, label: str) -> list[Measured]:
        """``serves`` (sets, uses, k) is the split that each left-out block counts for, or -1."""
        left_out = sets.left_out
        if self.make_sets is not None:
            sets, usable = self.make_sets(plan, left_out)
            left_out, serves = left_out[usable], serves[usable]
        blocks = np.where((serves >= 0).any(axis=1), left_out, -1)

        def work(batch: Batch) -> Measured:
            members = plan.blocks.padded_members(blocks[batch.sets])
            values = self._measure(batch, _source(sets, batch), members.reshape(len(members), -1))
            values = values.reshape(*members.shape, *values.shape[2:])
            used = (serves[batch.sets] >= 0)[..., None] & (members >= 0)[:, None]
            index, use, slot, place = np.nonzero(used)
            at = index, slot, place
            return Measured(serves[batch.sets][index, use, slot], members[at], values[at])

        results = self.model.run(
            sets, self.grid, work, label, predictions_only=not self.reads_columns
        )
        return [tested for _, tested in results] if len(sets) else []

    def _measure(self, batch: Batch, source: Rows, members: Ints) -> NDArray[Any]:
        apply = self.measure(batch.problem)
        per_row = source.layout.width + len(self.grid) * len(source.layout.y_shift)
        values = []
        for window in slices(members.shape[1], _WINDOW // (len(members) * per_row)):
            rows = source.take(members[:, window].ravel().clip(min=0))
            # The constant column holds the square roots of the weights.
            values.append(apply((rows / rows[:, :1]).reshape(len(members), -1, rows.shape[1])))
        return np.concatenate(values, axis=1)

    @staticmethod
    def _joined(pieces: list[Measured]) -> Measured:
        nothing = np.zeros(0, dtype=int)
        return joined(pieces) if pieces else Measured(nothing, nothing, np.zeros((0, 0, 2)))


def _source(sets: TrainingSets, batch: Batch) -> Rows:
    """Give the single rows in the batch's columns, even if its blocks were reduced to triangles."""
    if batch.blocks.n_rows == sets.blocks.n_rows:
        return batch.blocks.source
    if sets.relearn is None:
        return sets.blocks.source
    return sets.relearn(sets.training_rows(int(batch.sets[0])))
