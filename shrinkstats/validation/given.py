"""Splits that the user gives as (train, test) pairs of positions in the table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from shrinkstats.arrays import Ints
from shrinkstats.errors import OptionError

Pair: TypeAlias = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class GivenPairs:
    """A splitter that repeats a list of pairs."""

    pairs: tuple[Pair, ...]

    def split(self, *args: Any, **groups: Any) -> Iterator[Pair]:
        """Yield the pairs."""
        return iter(self.pairs)

    def get_n_splits(self) -> int:
        """Count the pairs."""
        return len(self.pairs)


def read_cv(cv: Any) -> Any:
    """Copy a list or generator of pairs into a splitter; leave any other ``cv`` as it is."""
    if isinstance(cv, Iterator) and not (cv := list(cv)):
        raise OptionError(
            "cv is a generator with nothing left in it; one can be used only once. Keep its "
            "splits in a list, or pass the splitter itself."
        )
    first = cv[0] if isinstance(cv, list | tuple) and cv else None
    if isinstance(first, list | tuple) and any(map(np.ndim, first)):
        return GivenPairs(tuple(map(_pair, cv)))
    return cv


def pairs_of_rows_used(
    splitter: Any, pairs: Iterable[Any], positions: Ints, n_table: int
) -> list[Pair]:
    """Renumber pairs that count all the table's rows, of which only ``positions`` are used.

    Most splitters count the rows that they were shown. One that knows its rows beforehand, such
    as PredefinedSplit, shows it by counting further.
    """
    checked = list(map(_pair, pairs))
    last = max((side.max(initial=0) for pair in checked for side in pair), default=0)
    if last >= n_table:
        raise OptionError(
            f"cv refers to the row at position {last}, but the table has {n_table} rows. Splits "
            "hold positions counted from 0, not index labels."
        )
    if not isinstance(splitter, GivenPairs) and last < len(positions):
        return checked
    place = np.full(n_table, -1)
    place[positions] = np.arange(len(positions))
    used = [(place[train], place[test]) for train, test in checked]
    # A split may lose all its test rows; one that never had any is the user's mistake.
    return [(a[a >= 0], b[b >= 0]) for a, b in used if b.max(initial=-1) >= 0 or not len(b)]


def _pair(pair: Any) -> Pair:
    sides = [np.array(side) for side in pair] if isinstance(pair, Iterable) else []
    sides = [np.flatnonzero(side) if side.dtype == bool else side for side in sides]
    if len(sides) != 2 or not all(map(_holds_positions, sides)):
        raise OptionError(
            "Each split in cv must be a pair (train, test) of row positions counted from 0, or "
            "of masks."
        )
    return sides[0].astype(int), sides[1].astype(int)


def _holds_positions(side: np.ndarray) -> bool:
    return side.ndim == 1 and (not len(side) or (side.dtype.kind in "iu" and side.min() >= 0))
