"""What the functions in a formula take and return."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import FormulaError
from shrinkstats.notes import Note

Moment: TypeAlias = datetime.date | datetime.time | datetime.timedelta | pd.Period
Level: TypeAlias = "str | int | float | bool | Moment | pd.Interval[Any]"
State: TypeAlias = dict[Any, Any]


@dataclass(frozen=True)
class Block:
    """Numeric columns, as an (n, k) array even when k is 1.

    ``names`` is None for a single column. ``separate`` columns, such as those of a spectrum,
    are each a term and are named by their headers; the others, such as a spline's, form one term.
    ``breaks`` are where the second and later stretches of a spectrum start.
    """

    values: Floats
    names: list[str] | None = None
    separate: bool = False
    indicator: bool = False
    breaks: tuple[int, ...] = ()


@dataclass(frozen=True)
class Factor:
    """A level for each row, as a position in ``levels``; -1 is missing."""

    codes: Ints
    levels: tuple[Level, ...]
    contrasts: Any = None
    ordered: bool = False

    def recoded(self, levels: Sequence[Level]) -> tuple[Ints, list[Level]]:
        """Return the codes under other levels, and the levels in use that those lack."""
        position = {str(level): code for code, level in enumerate(levels)}
        moved = np.array([*(position.get(str(level), -1) for level in self.levels), -1])
        codes = moved[self.codes]
        lost = np.unique(self.codes[codes < 0])
        return codes, [self.levels[code] for code in lost if code >= 0]

    def used_levels(self) -> tuple[Level, ...]:
        """Return the levels that some row has, in order."""
        counts = np.bincount(self.codes, minlength=len(self.levels))
        return tuple(level for level, count in zip(self.levels, counts, strict=True) if count)


@dataclass(frozen=True)
class Site:
    """One call in a formula: what it has learned, and where it may leave a note.

    ``train`` selects the rows to learn from, and is None once learning is over. In a fold,
    ``of_all_rows`` is what the call learned from all the rows, which fixes its columns.
    """

    label: str
    state: State
    train: Ints | slice | None
    notes: list[Note]
    of_all_rows: State = field(default_factory=dict)

    def training(self, values: Floats, with_gaps: bool = False) -> Floats:
        """Return the rows of ``values`` that may be learned from."""
        if self.train is None:
            raise ValueError("it has no stored state")
        rows = values[self.train]
        if np.isinf(rows).any() if with_gaps else not np.isfinite(rows).all():
            raise ValueError("its input is not finite in every row, as after log(0)")
        return rows


def numeric(value: object) -> Block:
    """Return ``value`` if it is made of numeric columns."""
    if isinstance(value, Factor):
        raise TypeError(f"it needs numbers, but got a factor with levels {list(value.levels[:3])}")
    if not isinstance(value, Block):
        raise TypeError("it needs a column of the table")
    return value


def single(value: object) -> Floats:
    """Return the values of one numeric column."""
    block = numeric(value)
    if block.values.shape[1] != 1:
        raise TypeError(f"it takes one column, not {block.values.shape[1]}")
    return block.values[:, 0]


def whole(value: Any, name: str, low: int, high: int) -> int:
    """Return an argument that must be a whole number from ``low`` to ``high``."""
    if not isinstance(value, int | float) or not low <= value <= high or value != int(value):
        shown = "a column" if isinstance(value, Block) else repr(value)
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {shown}")
    return int(value)


def cannot_compute(label: str, cause: object) -> FormulaError:
    """Return the error for a call that failed."""
    return FormulaError(f"Cannot compute {label}: {str(cause).rstrip('.')}.")
