"""Rows cut into blocks, each of which a training set holds whole or not at all."""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio, slices
from shrinkstats.problem.rotation import rotate
from shrinkstats.problem.rows import Packed, Rows
from shrinkstats.problem.threads import n_threads, parallel_map

T = TypeVar("T")

# Numbers in one window of rows: few enough to stay near the cache, unless blocks need more.
_WINDOW = 250_000
_LARGE_WINDOW = 2_000_000
_ROWS_PER_PRODUCT = 512
# Numbers that the blocks' summaries may take, unless that is under a quarter of the rows' own.
_POOL_BUDGET = 16_000_000


class Blocks:
    """Rows with a block label each, and the blocks' summaries.

    Parameters
    ----------
    source
        The working rows.
    labels
        Each row's block, from 0. None makes one block.
    """

    def __init__(self, source: Rows, labels: Ints | None = None) -> None:
        self.source = source
        self.layout = source.layout
        self.n_rows = len(source.counts)
        self.labels = np.zeros(self.n_rows, dtype=np.uint8) if labels is None else labels
        self.sizes = np.bincount(self.labels)
        self.counts = np.bincount(self.labels, source.counts).astype(float)
        self.weights = np.bincount(self.labels, source.weights).astype(float)
        self._rotated: dict[bool, Blocks | None] = {}

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def are_observations(self) -> bool:
        """Whether each row is one observation, and not part of a summary of several."""
        return bool((self.source.counts == 1).all())

    @cached_property
    def total_squares(self) -> Floats:
        """Each block's sum of squares of each response about the mean of all rows."""
        constant, y = self.source.responses()
        centred = y - constant * ratio(constant.T @ y, constant.T @ constant)
        return np.column_stack([np.bincount(self.labels, column**2) for column in centred.T])

    @cached_property
    def _by_block(self) -> tuple[Ints, Ints]:
        return np.argsort(self.labels, kind="stable"), np.cumsum(self.sizes) - self.sizes

    def members(self, blocks: Ints) -> Ints:
        """List the rows of these blocks, one block after another."""
        order, starts = self._by_block
        sizes = self.sizes[blocks]
        offsets = np.repeat(starts[blocks] - (np.cumsum(sizes) - sizes), sizes)
        rows: Ints = order[offsets + np.arange(len(offsets))]
        return rows

    def padded_members(self, blocks: Ints) -> Ints:
        """List the rows of each block along a new last axis. Both are padded with -1."""
        order, starts = self._by_block
        sizes = np.where(blocks < 0, 0, self.sizes[blocks])[..., None]
        within = np.arange(sizes.max(initial=0))
        return np.where(
            within < sizes, order.take(starts[blocks][..., None] + within, mode="clip"), -1
        )

    def padded_rows(self, blocks: Ints) -> Floats:
        """Give the rows of blocks (sets, k), as (sets, k, rows, width). Padding is zero."""
        members = self.padded_members(blocks)
        rows = self.source.take(members.ravel().clip(min=0))
        rows[members.ravel() < 0] = 0.0
        return rows.reshape(*members.shape, self.layout.width)

    def worth_pooling(self, exact: bool) -> bool:
        """Tell whether a square summary of each block is cheaper to work with than its rows."""
        width = self.layout.width
        affordable = len(self) * width**2 <= max(_POOL_BUDGET, self.n_rows * width / 4)
        least_rows = 2 * width if exact else max(width / 8, 8)
        return affordable and self.n_rows > width and self.n_rows >= least_rows * len(self)

    @cached_property
    def grams(self) -> Floats:
        """Each block's cross-products, from one pass over the rows."""
        grams = np.zeros((len(self), self.layout.width, self.layout.width))

        def multiply(block: int, rows: Floats) -> Floats | None:
            if len(rows) < self.sizes[block]:
                return rows.T @ rows
            np.matmul(rows.T, rows, out=grams[block])  # the whole block, so no other thread has it
            return None

        for block, gram in self._summaries(multiply):
            if gram is not None:
                grams[block] += gram
        return grams

    @cached_property
    def column_sums(self) -> Floats:
        """Each block's products of the free columns with all, then its squares, in one pass."""
        rows, n_free = self.source.take(slice(None)), self.layout.n_free
        is_member = (np.arange(len(self))[:, None] == self.labels).astype(float)
        free = (is_member[:, None] * rows[:, :n_free].T).reshape(-1, len(rows))
        sums = np.empty((len(self), n_free + 1, self.layout.width))

        def work(window: slice) -> None:
            part = rows[:, window]
            sums[:, :n_free, window] = (free @ part).reshape(len(self), n_free, part.shape[1])
            sums[:, n_free, window] = is_member @ part**2

        windows = slices(self.layout.width, _WINDOW // 2 // len(rows))
        list(parallel_map(work, windows, wanted=rows.size > _LARGE_WINDOW))
        return sums

    @cached_property
    def total_gram(self) -> Floats:
        """The cross-products of all rows."""
        if len(self) > 1 and not self.worth_pooling(exact=False):
            return Blocks(self.source).total_gram
        total: Floats = self.grams.sum(axis=0) if len(self) > 1 else self.grams[0]
        return total

    @cached_property
    def largest_share(self) -> float:
        """The most that any one row holds of a column's sum of squares."""
        inverse = ratio(1.0, np.diagonal(self.total_gram))
        windows = self.windows(np.arange(self.n_rows))
        return max(float((np.abs(rows).max(axis=0) ** 2 * inverse).max()) for rows in windows)

    @cached_property
    def factored(self) -> "Blocks":
        """The same blocks, each reduced to the triangle of its QR factorisation."""
        empty: Floats = np.zeros((0, self.layout.width))
        factors = [empty] * len(self)
        for block, factor in self._summaries(lambda _, rows: stack_factor(empty, rows)):
            factors[block] = stack_factor(factors[block], factor)
        return packed_blocks(factors, self.counts, self.weights, self.source)

    def rotated(self, exact: bool) -> "Blocks | None":
        """Give the same blocks in fewer columns, if the rows are wide and can be rotated."""
        if exact not in self._rotated:
            source = rotate(self.source, exact)
            self._rotated[exact] = None if source is None else Blocks(source, self.labels)
        return self._rotated[exact]

    def windows(self, rows: Ints) -> Iterator[Floats]:
        """Yield these rows in pieces of bounded size."""
        step = max(_WINDOW // self.layout.width, _ROWS_PER_PRODUCT)
        for window in slices(len(rows), step):
            yield self.source.take(rows[window])

    def _summaries(self, summarise: Callable[[int, Floats], T]) -> Iterator[tuple[int, T]]:
        """Read the rows once, in windows, summarising the part of each that lies in each block."""
        width, n_blocks = self.layout.width, len(self)
        wanted = max(_ROWS_PER_PRODUCT, 4 * width) * n_blocks
        step = max(_WINDOW // width, min(wanted, max(self.n_rows // 12, _LARGE_WINDOW // width)))
        if n_blocks == 1 and self.n_rows * width > 2 * _WINDOW and self.n_rows > 2 * width:
            step = min(step, math.ceil(self.n_rows / 2))  # so that two threads have a share
        windows = slices(self.n_rows, math.ceil(self.n_rows / math.ceil(self.n_rows / step)))
        shares = [slice(0, n_blocks)]
        if len(windows) <= 3 and n_blocks > 1 and self.n_rows * width > _WINDOW:
            # Too few windows to share out: the threads take whole blocks instead.
            windows, shares = (
                [slice(0, self.n_rows)],
                slices(n_blocks, math.ceil(n_blocks / n_threads())),
            )

        def work(task: tuple[slice, slice]) -> list[tuple[int, T]]:
            window, share = task
            if n_blocks == 1:
                return [(0, summarise(0, self.source.take(window)))]
            labels = self.labels[window]
            ends = np.concatenate([[0], np.cumsum(np.bincount(labels, minlength=n_blocks))])
            order = np.argsort(labels, kind="stable")[ends[share.start] : ends[share.stop]]
            rows = self.source.take(window.start + order)
            pieces = np.split(rows, ends[share.start + 1 : share.stop] - ends[share.start])
            return [(k, summarise(k, p)) for k, p in enumerate(pieces, share.start) if len(p)]

        tasks = list(itertools.product(windows, shares))
        for summaries in parallel_map(work, tasks, wanted=len(tasks) > 1):
            yield from summaries


def stack_factor(factor: Floats, rows: Floats) -> Floats:
    """Reduce both to at most a square of rows with the same cross-products."""
    stacked = np.vstack([factor, rows]) if len(factor) else rows
    return np.asarray(np.linalg.qr(stacked, mode="r")) if len(stacked) > rows.shape[1] else stacked


def packed_blocks(factors: list[Floats], counts: Floats, weights: Floats, like: Rows) -> Blocks:
    """Make blocks from a factor of each, with the observations and weight that it stands for."""
    sizes = np.array([len(factor) for factor in factors])
    labels = np.repeat(np.arange(len(factors)), sizes)
    is_first = np.diff(labels, prepend=-1) > 0
    source = Packed(
        np.vstack(factors), counts[labels] * is_first, weights[labels] * is_first, like.layout
    )
    return Blocks(source, labels)
