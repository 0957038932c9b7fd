"""Run work over many training sets, falling back to the exact route when digits run out."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import TypeVar

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.problem.batching import Assembler
from shrinkstats.problem.blocks import Blocks
from shrinkstats.problem.moments import RawSets
from shrinkstats.problem.path import Path
from shrinkstats.problem.precision import (
    LostPrecisionError,
    RoughRotationError,
    is_refined,
    is_small,
)
from shrinkstats.problem.problem import Problem
from shrinkstats.problem.rotation import rotate_scaled
from shrinkstats.problem.rows import Rows
from shrinkstats.problem.scoring import pooled_errors, shared_residuals
from shrinkstats.problem.threads import WORTH_SHARING, n_threads, parallel_map

T = TypeVar("T")

# Numbers that decomposed sets may keep between calls.
_CACHE_BUDGET = 7_000_000
# Numbers that the candidates of one batch may take.
_OUTPUT_BUDGET = 2_000_000
# Even on small data the fast route pays once there are more sets than this.
_FEW_SETS = 50
_PER_CELL = 400  # multiplications in a matrix product that take as long as moving a number about
_WIDE, _WORTH_ROTATING_EACH = 4, 500_000
_WORTH_THREADS, _FEW_PER_PASS = 50_000, 16
# A loop of small products mostly holds the GIL.
_WORTH_THREADS_FOR_PRODUCTS = 500_000


@dataclass(frozen=True, eq=False)
class Batch:
    """Some training sets, with the blocks that they omit.

    Attributes
    ----------
    sets
        Their positions among all the sets.
    left_out
        The omitted blocks, (sets, k), padded with -1.
    """

    sets: Ints
    problem: Problem
    blocks: Blocks
    left_out: Ints
    pooled: bool

    def select(self, responses: slice, standardize_y: bool) -> "Batch":
        """View the batch with some of the responses."""
        problem = self.problem.select(responses, standardize_y)
        return self if problem is self.problem else replace(self, problem=problem)

    def block_errors(self, path: Path, blocks: Ints) -> Floats:
        """Sum the weighted squared residuals in blocks (sets, k), as (sets, k, candidates, q)."""
        if self.pooled:
            return pooled_errors(self.problem, path, self.blocks.grams, blocks)
        members = self.blocks.padded_members(blocks)
        n_sets, k, size = members.shape
        if self._is_quicker_on_shared_rows(path, k * size):
            residuals = shared_residuals(self.problem, path, members.reshape(n_sets, -1))
            residuals[members.reshape(n_sets, -1) < 0] = 0.0
        else:
            rows = self.blocks.padded_rows(blocks)
            residuals = self.problem.residuals(path, rows.reshape(n_sets, k * size, rows.shape[-1]))
        residuals *= residuals
        errors: Floats = residuals.reshape(n_sets, k, size, *residuals.shape[2:]).sum(axis=2)
        return errors

    def _is_quicker_on_shared_rows(self, path: Path, n_tested: int) -> bool:
        """Tell whether multiplying out the path costs less than copying the rows tested."""
        raw, n_fits = self.problem.raw, math.prod(path.coordinates.shape[2:])
        has_all = raw.literal and not raw.exact and len(raw.rows) == self.blocks.n_rows
        is_cheap = n_fits * (len(raw.rows) + _PER_CELL) < _PER_CELL * n_tested
        return has_all and is_cheap and raw.layout.width > len(raw.rows)


class TrainingSets:
    """The training sets that each omit some blocks.

    Parameters
    ----------
    blocks
        The rows and their blocks.
    left_out
        The blocks that each set omits, (sets, k), padded with -1. None is one set of all rows.
    relearn
        For a formula that learns from the data: gives all the rows as built from some of them.
    """

    def __init__(
        self,
        blocks: Blocks,
        left_out: Ints | None = None,
        relearn: Callable[[Ints], Rows] | None = None,
    ) -> None:
        self.blocks, self.relearn = blocks, relearn
        self.left_out = np.zeros((1, 0), dtype=int) if left_out is None else left_out
        self._exact = is_small(blocks.n_rows, blocks.layout.width) and len(self) <= _FEW_SETS
        self._may_rotate = True
        self._kept: dict[tuple[bool, int], list[Callable[[], Batch]]] = {}

    def __len__(self) -> int:
        return len(self.left_out)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_kept": {}}

    def training_rows(self, index: int) -> Ints:
        """List the rows that one set holds."""
        return np.flatnonzero(~np.isin(self.blocks.labels, self.left_out[index]))

    def solve(self, work: Callable[[Batch], T]) -> T:
        """Run work on the only set."""
        ((_, result),) = self.map(work)
        return result

    def map(
        self,
        work: Callable[[Batch], T],
        *,
        rotate: bool = False,
        vectors: int | None = None,
        per_set: int = 0,
        singly: bool = False,
        threaded: bool = False,
    ) -> Iterator[tuple[Ints, T]]:
        """Run work on every set, yielding each batch's positions and result, in order.

        Parameters
        ----------
        work
            May be run again on the same sets, so it must have no side effects.
        rotate
            Whether the work gives the same result when the predictors are rotated.
        vectors
            How many p-vectors the work holds for each set, if it holds no whole matrix.
        per_set
            How many numbers the work makes of each set, if that could outweigh the set itself.
        singly
            Whether each batch must be one set.
        threaded
            Whether large batches may run on threads.
        """
        size = self.blocks.layout.width * min(self.blocks.n_rows, self.blocks.layout.width)
        least = _WORTH_THREADS if vectors is None else _WORTH_THREADS_FOR_PRODUCTS
        threaded = threaded and len(self) > 1 and len(self) * size >= least
        if vectors is not None and self.blocks.layout.width > self.blocks.n_rows:
            # Products with huge rows wait on memory, so a few sets share each pass over them.
            threaded &= (
                len(self) > _FEW_PER_PASS
                or self.blocks.n_rows * self.blocks.layout.width < WORTH_SHARING
            )
        most = 1 if singly else -(-len(self) // n_threads()) if threaded else len(self)
        most = max(min(most, _OUTPUT_BUDGET // max(per_set, 1)), 1)

        def run(build: Callable[[], Batch]) -> tuple[Ints, T]:
            batch = build()
            return batch.sets, work(batch)

        done = 0
        while done < len(self):
            try:
                for sets, result in parallel_map(
                    run, self._builders(done, rotate, vectors, most), threaded
                ):
                    done += len(sets)
                    yield sets, result
            except RoughRotationError:
                self._may_rotate = False
                self._kept.clear()
            except LostPrecisionError:
                if self._exact:
                    raise
                self._exact = self._may_rotate = True
                self._kept.clear()

    def _builders(
        self, first: int, rotate: bool, vectors: int | None, most: int
    ) -> Iterable[Callable[[], Batch]]:
        """List the batches from the ``first`` set on, as functions that finish building them."""
        sets = np.arange(first, len(self))
        if self.relearn is not None:
            return (partial(self._relearned, self.relearn, int(index), vectors) for index in sets)
        rotate &= self._may_rotate
        if rotate and vectors is None and self._is_worth_rotating_each():
            return self._each_rotated(sets)
        assembler = self._assembler(self.blocks, rotate, vectors, most)
        builders = (cache(partial(_batch, assembler, *raw)) for raw in assembler.batches(sets))
        small = len(self) * replace(assembler, vectors=None).numbers_per_set <= _CACHE_BUDGET
        if first > 0 or not (small or len(self) == 1):
            # Start now, so that the pass over the rows has all the cores to itself.
            return chain([next(builders)], builders)
        key = (assembler.blocks.layout is self.blocks.layout, assembler.batch_size(len(self)))
        if key not in self._kept:
            self._kept[key] = list(builders)
        return self._kept[key]

    def _is_worth_rotating_each(self) -> bool:
        n, layout = self.blocks.n_rows, self.blocks.layout
        is_wide = layout.width >= _WIDE * n and n * layout.width >= _WORTH_ROTATING_EACH
        # Its products take in the omitted rows too.
        omits_few = self.left_out.shape[1] * self.blocks.sizes.max() <= n / 4
        return bool(
            is_wide and omits_few and layout.scale_power and len(self) > 1 and not self._exact
        )

    def _each_rotated(self, sets: Ints) -> Iterator[Callable[[], Batch]]:
        def build(index: int, scale: Floats) -> Batch:
            blocks = Blocks(rotate_scaled(self.blocks.source, scale), self.blocks.labels)
            return self._alone(blocks, index, None)

        for some, raw in Assembler(self.blocks, self.left_out, False, 1, len(self)).batches(sets):
            for index, scale in zip(some, Problem(raw()).inverse_scale, strict=True):
                yield partial(build, int(index), scale)

    def _alone(self, blocks: Blocks, index: int, vectors: int | None) -> Batch:
        assembler = self._assembler(blocks, False, vectors, 1)
        return _batch(assembler, *next(assembler.batches(np.array([index]))))

    def _assembler(self, blocks: Blocks, rotate: bool, vectors: int | None, most: int) -> Assembler:
        if rotate:
            blocks = blocks.rotated(self._exact) or blocks
        large = not is_small(blocks.n_rows, blocks.layout.width)
        large &= self.left_out.size > 0 or not is_refined(blocks.n_rows, blocks.layout.width)
        if self._exact and large and blocks.worth_pooling(exact=True):
            blocks = blocks.factored
        return Assembler(blocks, self.left_out, self._exact, vectors, most)

    def _relearned(self, relearn: Callable[[Ints], Rows], index: int, vectors: int | None) -> Batch:
        blocks = Blocks(relearn(self.training_rows(index)), self.blocks.labels)
        return self._alone(blocks, index, vectors)


def _batch(assembler: Assembler, sets: Ints, raw: Callable[[], RawSets]) -> Batch:
    # Not a method: kept builders would then form a cycle, and hold the rows after their last use.
    problem = Problem(raw(), is_whole=assembler.left_out.size == 0)
    return Batch(sets, problem, assembler.blocks, assembler.left_out[sets], assembler.pooled)
