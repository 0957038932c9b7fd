"""Copy a table's plain numeric columns into the design, some rows at a time."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, slices
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.tables import CACHE_CELLS, SourceTable, as_slice, finite_rows
from shrinkstats.problem.threads import parallel_map

Tile: TypeAlias = tuple[slice, slice]

_CHUNK_CELLS = 2**20
_MIN_CHUNK_ROWS = 4096
_SHORT_ROW, _JOINED_ROWS = 256, 32


class Chunks:
    """Numeric columns read some rows at a time, so that no temporary has their full size.

    Attributes
    ----------
    low, high
        Each column's least and greatest value, once :meth:`finite_rows` has seen them.
    """

    def __init__(self, table: SourceTable, positions: Ints, is_whole_design: bool) -> None:
        self._table, self.positions, self._n_rows = table, positions, len(table.frame)
        self._step = max(_CHUNK_CELLS // max(len(positions), 1), _MIN_CHUNK_ROWS)
        is_short = self._n_rows <= self._step
        self._first = table.numbers(positions, None if is_short else slice(0, self._step))
        self._by_rows = abs(self._first.strides[1]) < abs(self._first.strides[0])
        self._is_whole_design = is_whole_design
        self._whole: Floats | None = None
        self.low, self.high = np.full((2, len(positions)), np.nan)

    def __iter__(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, self._n_rows, self._step):
            rows = slice(start, start + self._step)
            yield rows, self._table.numbers(self.positions, rows) if start else self._first

    def finite_rows(self) -> Bools:
        """Return which rows are finite throughout.

        Where the columns are the whole design, copying each tile while it is in
        the cache saves :meth:`design` a second pass through memory.
        """
        if self._is_whole_design:
            check_memory(self._n_rows, len(self.positions), "The design")
            self._whole = self._empty(self._n_rows, len(self.positions))

        def scan(task: tuple[slice, Floats, list[Tile]]) -> tuple[slice, Bools, Floats, Floats]:
            rows, values, tiles = task
            finite = np.ones(len(values), dtype=bool)
            low, high = np.full((2, values.shape[1]), np.nan)
            for tile in tiles:
                part, columns = values[tile], tile[1]
                if self._whole is not None:
                    self._whole[rows][tile] = part
                    part = self._whole[rows][tile]  # contiguous, which the user's may not be
                least, most = _by_column(np.minimum, part), _by_column(np.maximum, part)
                if not (np.isfinite(least).all() and np.isfinite(most).all()):
                    finite[tile[0]] &= finite_rows(part)
                    least, most = _by_column(np.fmin, part), _by_column(np.fmax, part)
                low[columns], high[columns] = (
                    np.fmin(low[columns], least),
                    np.fmax(high[columns], most),
                )
            return rows, finite, low, high

        tasks = ((rows, values, run) for rows, values in self for run in self._tiles(values))
        finite = np.ones(self._n_rows, dtype=bool)
        is_large = self._n_rows * len(self.positions) > _CHUNK_CELLS
        for rows, part, low, high in parallel_map(scan, tasks, wanted=is_large):
            finite[rows] &= part
            self.low, self.high = np.fmin(self.low, low), np.fmax(self.high, high)
        return finite

    def design(self, keep: Bools, n_columns: int, columns: Ints) -> Floats:
        """Return a new matrix of the rows to keep, with these columns at ``columns``."""
        x, self._whole = self._whole, None
        if x is not None and keep.all():
            return x
        del x  # before its replacement is allocated
        x, start = self._empty(int(keep.sum()), n_columns), 0
        for rows, values in self:
            kept = keep[rows]
            stop = start + int(kept.sum())
            if kept.all():
                x[start:stop, as_slice(columns)] = values
            else:
                width = max(4 * CACHE_CELLS // len(values), 64)
                for first in range(0, len(columns), width):
                    some = slice(first, first + width)
                    x[start:stop, as_slice(columns[some])] = values[kept, some]
            start = stop
        return x

    def _empty(self, n_rows: int, n_columns: int) -> Floats:
        return np.empty((n_rows, n_columns), order="C" if self._by_rows else "F")

    def _tiles(self, values: Floats) -> list[list[Tile]]:
        """Cut a chunk along the axis that is not contiguous, into runs of cache-sized pieces."""
        length, breadth = values.shape if self._by_rows else values.shape[::-1]
        cuts = slices(length, max(CACHE_CELLS // max(breadth, 1), 4))
        tiles = [(cut, slice(None)) if self._by_rows else (slice(None), cut) for cut in cuts]
        return [tiles[run] for run in slices(len(tiles), _CHUNK_CELLS // CACHE_CELLS)]


def _by_column(function: np.ufunc, values: Floats) -> Floats:
    """Reduce each column. numpy is slow over short contiguous rows, so those are joined first."""
    n_rows, width = values.shape
    if values.flags.c_contiguous and 1 < width < _SHORT_ROW and n_rows >= 2 * _JOINED_ROWS:
        whole = n_rows - n_rows % _JOINED_ROWS
        joined = function.reduce(values[:whole].reshape(-1, _JOINED_ROWS * width))
        values = np.vstack([joined.reshape(-1, width), values[whole:]])
    reduced: Floats = function.reduce(values)
    return reduced
