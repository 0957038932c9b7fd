"""One round of cross-validation on particular data, and the model that is run through it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch, Blocks, Rows, TrainingSets
from shrinkstats.progress import progress_bar
from shrinkstats.validation.folds import DEFAULT_FOLDS, MOST_LEFT_OUT_SINGLY
from shrinkstats.validation.splits import Pairs, Splits

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Plan:
    """The training sets of one round. Methods and responses that share a plan share its work.

    Attributes
    ----------
    relearn
        For a formula that learns from the data: gives all the rows as built from some of them.
    ordered
        Whether neighbouring blocks belong together, as in time.
    """

    blocks: Blocks
    splits: Splits
    relearn: Callable[[Ints], Rows] | None = None
    ordered: bool = False

    @cached_property
    def scored(self) -> "dict[Model, list[tuple[Grid, Floats]]]":
        """The candidates that each model has been run with, and every split's errors."""
        return {}

    @cached_property
    def sets(self) -> TrainingSets:
        """A training set for each split."""
        return self.training_sets(self.splits.left_out)

    @property
    def outer(self) -> "Plan":
        """The outer folds of nested validation: these, or ten made from them if there are many."""
        # Not cached: a plan that held itself would keep the rows in memory after their last use.
        return self if len(self.splits) <= MOST_LEFT_OUT_SINGLY else self._fewer

    @cached_property
    def _fewer(self) -> "Plan":
        n_splits, n_blocks = len(self.splits), len(self.blocks)
        if not self.splits.holds_out_each(n_blocks):
            some = np.linspace(0, n_splits - 1, DEFAULT_FOLDS).astype(int)
            return replace(self, splits=self.splits.take(some))
        place = np.arange(n_blocks)
        merged = place * DEFAULT_FOLDS // n_blocks if self.ordered else place % DEFAULT_FOLDS
        blocks = Blocks(self.blocks.source, merged.astype(np.int16)[self.blocks.labels])
        return replace(self, blocks=blocks, splits=Splits.each_block(DEFAULT_FOLDS))

    @cached_property
    def inner(self) -> tuple[Pairs, TrainingSets]:
        """The inner splits of these folds, and their training sets."""
        pairs = Pairs.of(self.splits, len(self.blocks))
        return pairs, self.training_sets(pairs.left_out)

    @property
    def leaves_one_out(self) -> bool:
        """Whether each split holds out a single observation."""
        return self.splits.holds_out_each(int(self.blocks.counts.sum()))

    def training_sets(self, left_out: Ints) -> TrainingSets:
        """Make the sets that omit these blocks."""
        return TrainingSets(self.blocks, left_out, self.relearn)

    def over_tested(self, per_block: Floats) -> Floats:
        """Sum a quantity over each split's test blocks."""
        tested = self.splits.tested
        padded = np.concatenate([per_block, np.zeros_like(per_block[:1])])
        sums: Floats = padded[tested].sum(axis=1)
        return sums

    def tested_rows(self) -> tuple[Ints, Ints]:
        """List each tested row beside the split that tests it."""
        split, slot = np.nonzero(self.splits.tested >= 0)
        blocks = self.splits.tested[split, slot]
        return self.blocks.members(blocks), np.repeat(split, self.blocks.sizes[blocks])


@dataclass(frozen=True, eq=False)
class Model:
    """A method applied to some of the responses."""

    method: Method
    responses: slice
    standardize_y: bool

    def view(self, batch: Batch) -> Batch:
        """Show a batch as the method should see it."""
        return batch.select(self.responses, self.standardize_y)

    def refit(self, sets: TrainingSets, chosen: Grid) -> Iterator[tuple[Ints, Floats]]:
        """Yield training sets with one candidate's coefficients, (sets, 1 + predictors, q)."""
        return self.run(
            sets, chosen, lambda batch: self.method.fitted(batch.problem, chosen), "Refitting"
        )

    def run(
        self,
        sets: TrainingSets,
        grid: Grid,
        work: Callable[[Batch], T],
        label: str,
        *,
        predictions_only: bool = False,
        singly: bool = False,
    ) -> Iterator[tuple[Ints, T]]:
        """Run work on every training set, showing progress.

        ``predictions_only`` says that the work never looks at single predictors, which lets wide
        data be rotated.
        """
        size = min(sets.blocks.n_rows, sets.blocks.layout.x.stop)
        # The budget for a set already allows for one response's candidates.
        per_set = len(grid) * (self.responses.stop - self.responses.start - 1) * size
        with progress_bar(len(sets), label) as advance:
            for index, result in sets.map(
                lambda batch: work(self.view(batch)),
                rotate=predictions_only and self.method.rotates,
                vectors=self.method.vectors(grid),
                per_set=per_set,
                singly=singly,
                threaded=self.method.threaded,
            ):
                advance(len(index))
                yield index, result
