"""Keep a table beyond the reach of later edits, without a second copy of what the design holds.

pandas' copy-on-write is not enough: it is off before pandas 3, and it cannot see a write to the
numpy array that a frame wraps.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints

SMALL_CELLS = 2**20
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
# Unused columns up to this size are copied too.
_UNUSED_CELLS = 2**23
_EXACT_INTEGERS = 2.0**53


def snapshot(frame: pd.DataFrame, most_cells: int = SMALL_CELLS) -> pd.DataFrame:
    """Copy a frame, or leave a large one to pandas' copy-on-write where there is that."""
    return frame.copy(deep=frame.size <= most_cells or not _COPIES_ON_WRITE)


@dataclass(frozen=True, eq=False)
class KeptTable:
    """A frame with numbered columns, some of which live in a design.

    Attributes
    ----------
    x, keep
        The design, and which of the frame's rows it has.
    held, held_at, dtypes
        The numbers of the columns that it holds, their places in it, and their own dtypes.
    left_out
        Those columns on the other rows.
    others
        The remaining columns.
    """

    x: Floats
    keep: Bools
    held: Ints
    held_at: Ints
    dtypes: list[Any]
    left_out: Floats
    others: list[pd.DataFrame]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        x: Floats,
        keep: Bools,
        plain: Ints,
        plain_at: Ints,
        used: list[int],
    ) -> Self:
        """Copy what the design lacks. The columns ``plain`` stand in it at ``plain_at``."""
        order, all_dtypes = np.argsort(plain), frame.dtypes.to_numpy()
        held, held_at = plain[order], plain_at[order]
        dtypes = all_dtypes[held].tolist()
        is_uniform = len(held) and dtypes.count(dtypes[0]) == len(held)
        kinds, distinct = (0 * held, dtypes[:1]) if is_uniform else pd.factorize(all_dtypes[held])
        left_out = np.empty((0, len(held)))
        if not keep.all():
            left_out = (
                frame.take(np.flatnonzero(~keep))
                .take(held, axis=1)
                .to_numpy(np.float64, na_value=np.nan)
            )
        is_exact = np.array([_survives(dtype, x, left_out) for dtype in distinct], bool)[kinds]
        held, held_at = held[is_exact], held_at[is_exact]
        is_used, is_held = np.zeros((2, frame.shape[1]), dtype=bool)
        is_used[used] = is_used[plain] = is_held[held] = True
        others = [frame.take(np.flatnonzero(is_used & ~is_held), axis=1).copy()]
        unused = np.flatnonzero(~is_used & ~is_held)
        if 0 < len(frame) * len(unused) <= _UNUSED_CELLS:
            others.append(frame.take(unused, axis=1).copy())
        elif len(unused):
            others += [snapshot(frame.iloc[:, a : b + 1], 0) for a, b in _ends(unused)]
        return cls(x, keep, held, held_at, all_dtypes[held].tolist(), left_out[:, is_exact], others)

    def frame(self) -> pd.DataFrame:
        """Put the frame together again. If no row was left out, it shares the design's memory."""
        index, kinds = self.others[0].index, pd.factorize(pd.Series(self.dtypes))[0]
        pieces = []
        for start, stop in _runs(
            np.diff(self.held) != 1, np.diff(self.held_at) != 1, np.diff(kinds)
        ):
            if start == len(self.held):
                continue
            values = self.x[:, self.held_at[start] : self.held_at[stop - 1] + 1]
            if len(self.left_out):
                kept, values = values, np.empty((len(index), stop - start), order="F")
                values[self.keep], values[~self.keep] = kept, self.left_out[:, start:stop]
            values = values.astype(self.dtypes[start], copy=False)
            values.flags.writeable = False
            pieces.append(pd.DataFrame(values, index, self.held[start:stop], copy=False))
        for other in self.others:
            runs = _runs(np.diff(other.columns) != 1)
            pieces += [other.iloc[:, start:stop] for start, stop in runs if other.shape[1]]
        whole = pd.concat(sorted(pieces, key=lambda piece: piece.columns[0]), axis=1)
        whole.columns, whole.attrs = pd.RangeIndex(whole.shape[1]), self.others[0].attrs
        return whole


def _survives(dtype: Any, *parts: Floats) -> bool:
    """Tell whether columns of a dtype can be had back from float64 values among ``parts``."""
    if not isinstance(dtype, np.dtype):
        return False
    if dtype.itemsize < 8 or dtype == np.float64:
        return True
    sizes = (max(-np.nanmin(part, initial=0), np.nanmax(part, initial=0)) for part in parts)
    return dtype.kind in "iu" and float(max(sizes)) < _EXACT_INTEGERS


def _runs(*breaks: Any) -> list[tuple[int, int]]:
    """Cut a sequence between the neighbours where any of ``breaks`` is set."""
    cuts = np.flatnonzero(np.any(breaks, axis=0)) + 1
    return list(pairwise([0, *cuts.tolist(), len(breaks[0]) + 1]))


def _ends(positions: Ints) -> list[tuple[int, int]]:
    return [
        (positions[start], positions[stop - 1]) for start, stop in _runs(np.diff(positions) != 1)
    ]
