"""Find numbers that are not measurements: codes for a missing value, and running numbers.

Both show in a column's least and greatest value, so few columns need a closer look. What is found
in parts of a table adds up, so that a Dask frame is judged as a whole.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError
from shrinkstats.formula.cells import quote
from shrinkstats.formula.rows import UsableRows

_NINES = [whole - less for whole in 10.0 ** np.arange(2, 10) for less in (1, 0.1, 0.01, 0.001)]
_OTHERS = [777, 888, 7777, 8888, 77777, 88888, 999.25, 32767, 32768, 2.0**31, 1e20, 1e30]
_FILLS = [9.96921e36, 3.4028235e38]  # netCDF's, and the largest float32, as in rasters
_CODES = np.sort([*np.round(_NINES, 3), *_OTHERS, *_FILLS])
_YEARS, _TIMESTAMPS = (1700, 2200), 1e9
# Fewer rows than these could count up, or happen to differ, by chance.
_LEAST_UNBROKEN, _LEAST_SORTED, _LEAST_SHUFFLED = 6, 12, 25
_LEAST_FILL = 0.6


@dataclass(frozen=True, eq=False)
class Findings:
    """What some rows show of the numeric columns in use.

    Attributes
    ----------
    positions
        The columns' places in the header.
    low, high
        The least and greatest of each column's values, leaving out those in ``codes``.
    codes
        How many usable rows hold what may be a code, by the column's number here and the code.
    counts
        How many values each column has if they are whole, distinct and close together, else NaN.
    rises, falls
        Whether such a column is sorted.
    """

    positions: Ints
    low: Floats
    high: Floats
    codes: Counter[tuple[int, float]]
    counts: Floats
    rises: Bools
    falls: Bools

    @classmethod
    def of(cls, usable: UsableRows) -> Self:
        """Examine a table, or a part of one."""
        positions, low, high = usable.extremes()
        codes: Counter[tuple[int, float]] = Counter()
        counts = np.full(len(positions), np.nan)
        rises, falls = np.zeros((2, len(positions)), dtype=bool)
        n_rows = len(usable.complete)
        with np.errstate(all="ignore"):
            fill = n_rows / (high - low + 1)
            may_count = (
                (low == np.floor(low)) & (high == np.floor(high)) & (fill >= _LEAST_FILL / 2)
            )
            may_count &= high - low + 1 >= len(usable.positions)
        for at, values in usable.numbers(positions, np.flatnonzero(may_count)):
            with np.errstate(invalid="ignore"):
                steps, order = np.diff(np.sort(values, axis=0), axis=0), np.diff(values, axis=0)
                repeats = ((steps == 0) | (steps > np.floor(steps))).any(axis=0)
            counts[at] = np.where(repeats, np.nan, (~np.isnan(values)).sum(axis=0))
            rises[at], falls[at] = ~(order < 0).any(axis=0), ~(order > 0).any(axis=0)
        large = np.flatnonzero(np.fmax(-low, high) > _CODES[0] - 1)
        coded = large[_is_code(low[large]) | _is_code(high[large])] if len(large) else large
        for at, values in usable.numbers(positions, coded):
            is_code = _is_code(values) & np.isnan(counts[at])  # a running number may reach 99
            rows, columns = np.nonzero(is_code & usable.keep[:, None])
            codes.update(zip(at[columns].tolist(), values[rows, columns].tolist(), strict=True))
            rest = np.where(is_code, np.nan, values)
            low[at], high[at] = np.fmin.reduce(rest), np.fmax.reduce(rest)
        return cls(positions, low, high, codes, counts, rises, falls)

    def __add__(self, later: Self) -> "Findings":
        return Findings(
            self.positions,
            np.fmin(self.low, later.low),
            np.fmax(self.high, later.high),
            self.codes + later.codes,
            self.counts + later.counts,
            self.rises & later.rises & (self.high < later.low),
            self.falls & later.falls & (self.low > later.high),
        )

    def check_no_codes(self, header: pd.Index) -> None:
        """Refuse a value such as -999 that lies far from the rest of its column."""
        for (at, code), count in sorted(self.codes.items()):
            low, high = float(self.low[at]), float(self.high[at])
            if _stands_apart(code, count, low, high):
                name, shown = header[self.positions[at]], f"{code:.9g}"
                raise DataError(
                    f"Column {name!r} holds {shown} in {count:,} {'rows' if count > 1 else 'row'}, "
                    f"while its other values run from {low:.6g} to {high:.6g}, so that seems to be "
                    f"a code for a missing value. Read the file with na_values=[{shown}], or use "
                    f"data.replace({code!r}, float('nan')). If it is a measurement, pass "
                    "screen=False."
                )

    def check_no_running_number(self, header: pd.Index, swept: Container[int]) -> None:
        """Refuse a column among ``swept`` that only numbers the rows."""
        counts, span = self.counts, self.high - self.low + 1
        is_time = (self.low >= _YEARS[0]) & (self.high <= _YEARS[1]) | (self.low >= _TIMESTAMPS)
        is_dense = (counts <= span) & (counts >= _LEAST_FILL * span) & ~is_time
        least = np.where(counts == span, _LEAST_UNBROKEN, _LEAST_SORTED)
        in_order = is_dense & (self.rises | self.falls) & (counts >= least)
        shuffled = is_dense & (counts >= _LEAST_SHUFFLED)
        # Several shuffled columns are ranks, or a Latin hypercube.
        for at in np.flatnonzero(in_order | shuffled & (shuffled.sum() == 1)):
            if (position := int(self.positions[at])) in swept:
                name = quote(header[position])
                raise DataError(
                    f"Column {header[position]!r} numbers the rows, from {self.low[at]:.0f} to "
                    f"{self.high[at]:.0f}, so it looks like a sample ID. Leave it out, as in "
                    f"'. - {name}'. If it is a predictor, such as a trend, name it, as in "
                    f"'. + {name}', or pass screen=False."
                )


def _is_code(values: Floats) -> Bools:
    sizes = np.abs(values)
    nearest = _CODES[np.searchsorted((_CODES[1:] + _CODES[:-1]) / 2, sizes)]
    rounding = np.where(nearest < 1e4, 6e-8, 1e-6 * (nearest > 1e10))  # as by float32
    is_near: Bools = np.abs(sizes - nearest) <= nearest * rounding
    return is_near


def _stands_apart(code: float, count: int, low: float, high: float) -> bool:
    """Judge a code by the range of the other values. A skewed column may reach 999 by chance."""
    spread = high - low
    if code < 0:
        return low >= 0 or low - code > spread
    if count > 1:
        return code - high > 3 * spread > 0
    is_count = low % 1 == 0 and high % 1 == 0
    return code - high > (50 if is_count else 10) * spread > 0
