"""Read values below a detection limit, as laboratories report them, and substitute for them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats
from shrinkstats.errors import DataError
from shrinkstats.formula.cells import LAB_RESULT, distinct_cells, listed_cells, quote
from shrinkstats.formula.tables import row_label
from shrinkstats.formula.values import Block, Site
from shrinkstats.notes import note

# The mark in 4,791 may set off decimals or thousands. In 0,42 and 1234,5 it cannot be doubted.
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ".,"}


def lod(
    x: pd.DataFrame,
    limit: Any = None,
    fraction: float = 0.5,
    *,
    decimal: str | None = None,
    keep_measured: bool = True,
    _site: Site,
) -> Block:
    """Put ``fraction`` of the detection limit in cells such as ``<0.05`` or ``< LOD``.

    ``limit``, a number or a column, serves the cells that do not state their own. Numbers below
    it are replaced too unless ``keep_measured``, which the binder turns off for numeric columns:
    there, nothing else could mark a value as below the limit.
    """
    if not isinstance(x, pd.DataFrame):
        raise TypeError("it takes a column as it stands; write log(lod(x)), not lod(log(x))")
    if not isinstance(fraction, int | float) or not 0 <= fraction <= 1:
        raise ValueError("fraction must be a number from 0 to 1")
    if decimal not in (None, ".", ","):
        raise ValueError('decimal must be "." or ","')
    limits = np.asarray(limit.values if isinstance(limit, Block) else limit, dtype=np.float64)
    if (limits <= 0).any():
        raise ValueError("limit must be positive")
    read = [_read(column, decimal) for _, column in x.items()]
    values, below = (np.column_stack(part) for part in zip(*read, strict=True))
    is_low = ~below & (values < limits)
    if not keep_measured:
        values[is_low], below = np.nan, below | is_low
    values = np.where(np.isnan(values), limits, values)
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise ValueError(
            f"the cell {x.iat[row, column]!r} (row {row_label(x.index, row)}) states no limit; "
            f"give one, as in lod({quote(x.columns[column])}, limit=0.05)"
        )
    values[below] *= fraction
    counts = {"count": int(below.sum()), "total": below.size, "kept": int((is_low & ~below).sum())}
    _site.notes.append(note("below_limit", term=_site.label, fraction=fraction, **counts))
    several = x.shape[1] > 1
    return Block(values, x.columns.tolist() if several else None, separate=several)


def _read(column: pd.Series, decimal: str | None) -> tuple[Floats, Bools]:
    """Return a column's numbers, and which cells are marked as below a limit.

    Those cells get the limit that they state, or NaN.
    """
    if column.dtype.kind in "fiu":
        return column.to_numpy(np.float64, na_value=np.nan), np.zeros(len(column), dtype=bool)
    codes, distinct = distinct_cells(column)
    values, below = np.full(len(distinct) + 1, np.nan), np.zeros(len(distinct) + 1, dtype=bool)
    name, typed = quote(str(column.name)), {}

    def unreadable(at: int, advice: str) -> DataError:
        cells = listed_cells(column, codes == at)
        return DataError(f"lod() cannot read {cells} of column {column.name!r}. {advice}")

    for at, cell in enumerate(distinct.tolist()):
        if isinstance(cell, float):
            values[at] = cell
        elif found := LAB_RESULT.fullmatch(str(cell).strip()):
            below[at] = bool(found["below"] or found["undetected"])
            if number := found["limit"] or found["number"]:
                typed[at] = number
        elif str(cell).strip():
            raise unreadable(
                at,
                "It takes numbers, and cells like '<0.05', '< LOD', 'n.d.' or '0.5U'. Correct the "
                "cell, or list it in na_values= when reading the file.",
            )

    is_evident = any(_has_decimal_comma(text) for text in typed.values())
    for at, text in typed.items():
        doubted = _GROUPED["." if is_evident else ","]
        if decimal is None and doubted.fullmatch(text):
            raise unreadable(
                at,
                f'If the column has decimal commas, write lod({name}, decimal=","). If it has '
                f'decimal points, and commas between thousands, write lod({name}, decimal=".").',
            )
        mark = decimal or ("," if _has_decimal_comma(text) or is_evident else ".")
        other = "." if mark == "," else ","
        if _GROUPED[other].fullmatch(text.partition(mark)[0]):
            text = text.replace(other, "")
        try:
            values[at] = float(text.replace(",", "."))
        except ValueError:
            raise unreadable(at, "Retype it without separators between thousands.") from None
    return values[codes], below[codes]


def _has_decimal_comma(text: str) -> bool:
    return (
        text.count(",") == 1
        and "." not in text.partition(",")[2]
        and not _GROUPED[","].fullmatch(text)
    )
