"""Assemble training sets from blocks, by the cheapest route, in batches of bounded size."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.problem.blocks import Blocks, stack_factor
from shrinkstats.problem.moments import RawSets
from shrinkstats.problem.threads import WORTH_SHARING

# Numbers that the work on one batch may take.
_BATCH_BUDGET = 1_500_000
# Sets this cheap are not worth summarising the rows for.
_CHEAP_BATCH = 400_000
_LEAST_SHARED_ROWS = 64
# Subtracting more than this share of a column's sum of squares would cost digits.
_MOST_SUBTRACTED = 0.75
# Products with fewer sets at a time wait on memory, so these may exceed the budget a few times.
_SETS_PER_PRODUCT = 80

# A batch's positions, and a function that finishes it, so that this can run on any thread.
Pending: TypeAlias = tuple[Ints, Callable[[], RawSets]]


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
        affordable = _BATCH_BUDGET // self.numbers_per_set
        if self.vectors is not None and not self.pooled:
            within_rows = self.blocks.n_rows // self.vectors
            affordable = max(affordable, min(_SETS_PER_PRODUCT, max(6 * affordable, within_rows)))
        largest = max(min(self.most, affordable), 1)
        # Whole rounds, so that no thread waits while another runs an odd batch.
        at_once = math.ceil(n_sets / self.most)
        return math.ceil(n_sets / (at_once * math.ceil(n_sets / largest / at_once)))

    def batches(self, sets: Ints) -> Iterator[Pending]:
        """Yield all these sets, in order."""
        blocks, width = self.blocks, self.blocks.layout.width
        # Halving would save these little, and it breaks the sets up into small batches.
        is_squat = blocks.n_rows <= (2.5 if self.exact else 1.5) * width
        left_out = self.left_out[sets]
        omissions = np.bincount(left_out[left_out >= 0], minlength=len(blocks))
        held = np.flatnonzero(omissions < len(sets))
        if blocks.sizes[held].sum() <= min(blocks.n_rows / 4, _LEAST_SHARED_ROWS):
            # A few rows among many, such as one of many classes.
            yield from self._from_rows(sets, blocks.members(held), None)
        elif self.pooled:
            yield from self._from_pool(sets)
        elif is_squat or len(sets) * blocks.n_rows * width <= _CHEAP_BATCH:
            yield from self._from_rows(sets, slice(None), None)
        elif self._may_downdate():
            yield from self._downdated(sets)
        else:
            empty = np.zeros((0 if self.exact else width, width))
            yield from self._by_halves(sets, np.arange(len(blocks)), empty)

    def _from_pool(self, sets: Ints) -> Iterator[Pending]:
        total = self.blocks.total_gram
        for batch in self._split(sets):
            yield batch, partial(self._pooled, batch, total)

    def _pooled(self, sets: Ints, total: Floats) -> RawSets:
        """Subtract the omitted blocks, unless they hold most of a column: then add the others."""
        grams, left_out = self.blocks.grams, self.left_out[sets]
        gram = np.empty((len(sets), *total.shape)) if left_out.size else total[None]
        for own, omitted in zip(gram, left_out, strict=True):
            omitted, rest = omitted[omitted >= 0], total
            if (
                np.diagonal(grams, 0, 1, 2)[omitted].sum(axis=0)
                > _MOST_SUBTRACTED * np.diagonal(total)
            ).any():
                np.sum(
                    grams, 0, where=~np.isin(np.arange(len(grams)), omitted)[:, None, None], out=own
                )
                continue
            for block in omitted:
                rest = np.subtract(rest, grams[block], out=own)
        return self._raw(sets, np.zeros((0, len(total))), np.zeros((len(sets), 0)), gram)

    def _may_downdate(self) -> bool:
        """Tell whether each set omits so few rows, and so ordinary, that they can be subtracted."""
        blocks = self.blocks
        most_rows = self.left_out.shape[1] * blocks.sizes.max()
        few = not self.exact and most_rows <= max(blocks.layout.width / 8, 2)
        return bool(few and most_rows * blocks.largest_share <= _MOST_SUBTRACTED)

    def _downdated(self, sets: Ints) -> Iterator[Pending]:
        total = self.blocks.total_gram[None]

        def build(batch: Ints) -> RawSets:
            omitted = self.blocks.padded_rows(self.left_out[batch])
            raw = self._raw(batch, total[0, :0], np.zeros((len(batch), 0)), total)
            return replace(
                raw, omitted=np.ascontiguousarray(omitted.reshape(len(batch), -1, len(total[0])))
            )

        for batch in self._split(sets):
            yield batch, partial(build, batch)

    def _by_halves(self, sets: Ints, open_: Ints, base: Floats) -> Iterator[Pending]:
        """Summarise the blocks that all these sets hold; halve the sets until few rows remain.

        Every row is summarised once a level, so leave-one-out costs n log n and never subtracts.
        """
        blocks = self.blocks
        omitted, settled = self.left_out[sets], np.ones(len(open_), dtype=bool)
        settled[open_.searchsorted(omitted[omitted >= 0])] = False
        disputed = open_[~settled]
        for rows in blocks.windows(blocks.members(open_[settled])):
            base = stack_factor(base, rows) if self.exact else base + rows.T @ rows
        if len(sets) == 1:
            yield from self._from_rows(sets, np.zeros(0, dtype=int), base)
        elif blocks.sizes[disputed].sum() <= max(_LEAST_SHARED_ROWS, blocks.layout.width // 2):
            yield from self._from_rows(sets, blocks.members(disputed), base)
        else:
            for half in np.array_split(sets, 2):
                yield from self._by_halves(half, disputed, base)

    def _from_rows(self, sets: Ints, index: Ints | slice, base: Floats | None) -> Iterator[Pending]:
        rows, gram, n_base = self.blocks.source.take(index), None, 0
        if base is not None and self.exact:
            rows, n_base = np.vstack([base, rows]), len(base)
        elif base is not None:
            gram = base[None]
        literal = base is None and self.blocks.are_observations
        batches, sums = self._split(sets), None
        is_slow = len(batches) > 1 or (len(sets) > 1 and rows.size > WORTH_SHARING)
        if is_slow and isinstance(index, slice) and self._has_few_sums():
            sums = self.blocks.column_sums  # which spares each batch two passes over the rows
        for batch in batches:
            mask = self._holds(batch, self.blocks.labels[index])
            mask = np.hstack([np.ones((len(batch), n_base)), mask])
            yield batch, partial(self._raw, batch, rows, mask, gram, literal, sums)

    def _has_few_sums(self) -> bool:
        return len(self.blocks) * (self.blocks.layout.n_free + 1) <= self.blocks.n_rows / 4

    def _split(self, sets: Ints) -> list[Ints]:
        return np.array_split(sets, math.ceil(len(sets) / self.batch_size(len(sets))))

    def _holds(self, sets: Ints, labels: Ints) -> Floats:
        """Give 1 where a set holds the block with a label, (sets, labels)."""
        left_out = self.left_out[sets]
        if left_out.shape[1] <= 2:
            return np.asarray(np.all(left_out.T[:, :, None] != labels, axis=0), dtype=float)
        return np.array(
            [np.isin(labels, omitted, invert=True) for omitted in left_out], dtype=float
        )

    def _raw(
        self,
        sets: Ints,
        rows: Floats,
        mask: Floats,
        gram: Floats | None,
        literal: bool = False,
        sums: Floats | None = None,
    ) -> RawSets:
        blocks, left_out = self.blocks, self.left_out[sets]
        counts, weights = (
            amounts.sum() - (amounts[left_out] * (left_out >= 0)).sum(axis=1)
            for amounts in (blocks.counts, blocks.weights)
        )
        roughly_rotated = blocks.layout.rotated_magnitude is not None and not self.exact
        squared = gram is not None or roughly_rotated
        if sums is not None:
            sums = np.tensordot(self._holds(sets, np.arange(len(blocks))), sums, axes=1)
        return RawSets(
            blocks.layout, rows, mask, gram, counts, weights, self.exact, squared, literal,
            sums=sums,
        )  # fmt: skip
