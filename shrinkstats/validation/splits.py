"""Which blocks each split trains on and tests on, and the inner splits that nest inside them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Splits:
    """One round of cross-validation, in terms of blocks of rows.

    Attributes
    ----------
    left_out
        The blocks that each split does not train on, (splits, k), padded with -1.
    tested
        Those of them that it is scored on, in the same places, and -1 elsewhere.
    """

    left_out: Ints
    tested: Ints

    @classmethod
    def each_block(cls, n_blocks: int) -> Self:
        """Hold out each block in turn."""
        blocks = np.arange(n_blocks)[:, None]
        return cls(blocks, blocks)

    @classmethod
    def forward(cls, n_blocks: int) -> Self:
        """Predict each block but the first from the blocks before it."""
        target, block = np.arange(1, n_blocks)[:, None], np.arange(n_blocks)
        return cls.from_masks(block >= target, block == target)

    @classmethod
    def from_masks(cls, left_out: Bools, tested: Bools) -> Self:
        """Build from masks of shape (splits, blocks)."""
        order = np.argsort(~left_out, axis=1, kind="stable")[:, : left_out.sum(1).max(initial=0)]
        return cls(
            *(np.where(np.take_along_axis(m, order, 1), order, -1) for m in (left_out, tested))
        )

    def __len__(self) -> int:
        return len(self.left_out)

    def masks(self, n_blocks: int) -> tuple[Bools, Bools]:
        """Give ``left_out`` and ``tested`` as masks of shape (splits, blocks)."""
        masks = np.zeros((2, len(self), n_blocks + 1), dtype=bool)
        for mask, blocks in zip(masks, (self.left_out, self.tested), strict=True):
            np.put_along_axis(mask, blocks, True, axis=1)
        return masks[0, :, :-1], masks[1, :, :-1]

    def holds_out_each(self, n_blocks: int) -> bool:
        """Tell whether every block is held out alone, once."""
        return self.left_out.shape == (n_blocks, 1)

    def take(self, index: Ints | Bools) -> "Splits":
        """Keep some splits."""
        return Splits(self.left_out[index], self.tested[index])


@dataclass(frozen=True, eq=False)
class Pairs:
    """Inner splits. Inner fold j of outer fold k trains on the same rows as k of j: one fit.

    Attributes
    ----------
    outer
        The two splits of each pair, (pairs, 2).
    left_out
        The blocks that either leaves out, (pairs, k), padded with -1.
    serves
        Whether a left-out block is an inner test block for each of the two, (pairs, 2, k).
    """

    outer: Ints
    left_out: Ints
    serves: Bools

    @classmethod
    def of(cls, splits: Splits, n_blocks: int) -> Self:
        """List the pairs that have something to train on and something to test."""
        left_out, tested = splits.masks(n_blocks)
        outer = np.column_stack(np.triu_indices(len(splits), 1))
        serves = tested[outer[:, ::-1]] & ~left_out[outer]
        either = left_out[outer[:, 0]] | left_out[outer[:, 1]]
        useful = serves.any(axis=(1, 2)) & ~either.all(axis=1)
        blocks = Splits.from_masks(either[useful], either[useful]).left_out
        serves = np.take_along_axis(serves[useful], blocks[:, None, :], 2) & (blocks >= 0)[:, None]
        return cls(outer[useful], blocks, serves)
