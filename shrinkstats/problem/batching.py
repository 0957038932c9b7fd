"""Assemble training sets from blocks, by the cheapest route, in batches of bounded size."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.problem.blocks import Blocks, stack_factor
from shrinkstats.problem.moments import RawSets

# Numbers that the work on one batch may take.
_BATCH_BUDGET = 1_500_000
# Sets this cheap are not worth summarising the rows for.
_CHEAP_BATCH = 400_000
_LEAST_SHARED_ROWS = 64


@dataclass(frozen=True, eq=False)
class Assembler:
    """Builds the sets that each omit some blocks.

    Attributes
    ----------
    left_out
        The blocks that each set omits, (sets, k), padded with -1.
    vectors
        How many p-vectors the work holds for each set, or None if it holds a whole matrix.
    most
        The most sets in one batch.
    """

    blocks: Blocks
    left_out: Ints
    exact: bool
    vectors: int | None
    most: int

    @property
    def pooled(self) -> bool:
        """Whether the sets are sums of the blocks' cross-products."""
        return not self.exact and self.blocks.worth_pooling(exact=False)

    @property
    def numbers_per_set(self) -> int:
        """Roughly the memory that the work on one set takes."""
        width = self.blocks.layout.width
        if self.vectors is None or self.pooled:
            return width * min(self.blocks.n_rows, 2 * width)
        return width * self.vectors

    def batch_size(self, n_sets: int) -> int:
        """Give the size of equal batches that stay within the budget."""
        largest = max(min(self.most, _BATCH_BUDGET // self.numbers_per_set), 1)
        return math.ceil(n_sets / math.ceil(n_sets / largest))

    def batches(self, sets: Ints) -> Iterator[tuple[Ints, RawSets]]:
        """Yield all these sets, in order."""
        blocks, width = self.blocks, self.blocks.layout.width
        if self.pooled:
            yield from self._from_pool(sets)
        elif blocks.n_rows <= 1.5 * width or len(sets) * blocks.n_rows * width <= _CHEAP_BATCH:
            yield from self._from_rows(sets, slice(None), None)
        else:
            empty = np.zeros((0 if self.exact else width, width))
            yield from self._by_halves(sets, np.arange(len(blocks)), empty)

    def _from_pool(self, sets: Ints) -> Iterator[tuple[Ints, RawSets]]:
        grams, width = self.blocks.grams, self.blocks.layout.width
        for batch in self._split(sets):
            held = self._holds(batch, np.arange(len(grams)))
            gram = (held @ grams.reshape(len(grams), -1)).reshape(len(batch), width, width)
            yield batch, self._raw(batch, np.zeros((0, width)), np.zeros((len(batch), 0)), gram)

    def _by_halves(self, sets: Ints, open_: Ints, base: Floats) -> Iterator[tuple[Ints, RawSets]]:
        """Summarise the blocks that all these sets hold; halve the sets until few rows remain.

        Every row is summarised once a level, so leave-one-out costs n log n and never subtracts.
        """
        blocks = self.blocks
        disputed = np.intersect1d(open_, self.left_out[sets])
        for rows in blocks.windows(blocks.members(np.setdiff1d(open_, disputed))):
            base = stack_factor(base, rows) if self.exact else base + rows.T @ rows
        if len(sets) == 1:
            yield from self._from_rows(sets, np.zeros(0, dtype=int), base)
        elif blocks.sizes[disputed].sum() <= max(_LEAST_SHARED_ROWS, blocks.layout.width // 2):
            yield from self._from_rows(sets, blocks.members(disputed), base)
        else:
            for half in np.array_split(sets, 2):
                yield from self._by_halves(half, disputed, base)

    def _from_rows(
        self, sets: Ints, index: Ints | slice, base: Floats | None
    ) -> Iterator[tuple[Ints, RawSets]]:
        rows, gram, n_base = self.blocks.source.take(index), None, 0
        if base is not None and self.exact:
            rows, n_base = np.vstack([base, rows]), len(base)
        elif base is not None:
            gram = base[None]
        for batch in self._split(sets):
            mask = self._holds(batch, self.blocks.labels[index])
            mask = np.hstack([np.ones((len(batch), n_base)), mask])
            yield batch, self._raw(batch, rows, mask, gram, literal=base is None)

    def _split(self, sets: Ints) -> list[Ints]:
        return [sets[part] for part in slices(len(sets), self.batch_size(len(sets)))]

    def _holds(self, sets: Ints, labels: Ints) -> Floats:
        """Give 1 where a set holds the block with a label, (sets, labels)."""
        distinct, inverse = np.unique(labels, return_inverse=True)
        left_out = self.left_out[sets]
        held = np.ones((len(sets), len(distinct) + 1))
        place = np.where(np.isin(left_out, distinct), np.searchsorted(distinct, left_out), -1)
        np.put_along_axis(held, place, 0.0, axis=1)
        return held[:, inverse]

    def _raw(
        self, sets: Ints, rows: Floats, mask: Floats, gram: Floats | None, literal: bool = False
    ) -> RawSets:
        blocks, left_out = self.blocks, self.left_out[sets]
        counts, weights = (
            amounts.sum() - (amounts[left_out] * (left_out >= 0)).sum(axis=1)
            for amounts in (blocks.counts, blocks.weights)
        )
        roughly_rotated = blocks.layout.rotated_magnitude is not None and not self.exact
        squared = gram is not None or roughly_rotated
        return RawSets(
            blocks.layout, rows, mask, gram, counts, weights, self.exact, squared, literal
        )
