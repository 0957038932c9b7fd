"""Decide what a column that is not plainly numeric holds, and convert it or say what is wrong."""

import datetime
import decimal
import numbers
import re
import unicodedata
from typing import Any, Literal

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats
from shrinkstats.errors import DataError
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.values import Factor, Level, Moment

_UNSIGNED = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
NUMBER = re.compile(rf"[-+]?{_UNSIGNED}")
DATE = re.compile(r"\d{1,4}[-/.](?:\d{1,2}|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T].*)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[,'’\s]\d{3})+(?:\.\d*)?")
_TYPED = r"[.,]?\d[\d.,]*(?:e[-+]?\d+)?"
_UNDETECTED = r"n\.?\s?d\.?|b\.?[dq]\.?l\.?|b?lo[dq]|non?[- ]?detect|not detected"
LAB_RESULT = re.compile(
    rf"""(?P<below>(?:<=?|≤)\s*(?:[a-z][a-z.]*)? | {_UNDETECTED})  # <0.5, < LOD, n.d.
      \s*\(?\s*<?\s*(?P<limit>{_TYPED})?\)?(?:\s*UJ?)?             # ND<10, ND (0.5)
    | (?P<number>[-+]?{_TYPED})\s*
      (?:(?P<undetected>UJ?) | J[-+]?)?                            # J means estimated""",
    re.IGNORECASE | re.VERBOSE,
)
INSPECTED = 1000  # distinct values that are enough to tell what a column holds


def classify(column: pd.Series) -> Literal["number", "boolean", "factor"]:
    """Return what a column holds, refusing dates, and numbers mixed with other objects."""
    if is_categorical(column.dtype):
        return "factor"
    if column.dtype.kind in "fiub":
        return "boolean" if column.dtype.kind == "b" else "number"
    values = distinct_cells(column)[1][:INSPECTED].tolist()
    values = [value for value in values if not _is_blank(value)]
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        return "boolean"
    if all(map(_is_number, values)):
        return "number"
    if not all(isinstance(value, str) for value in values):
        raise not_numbers(column)
    return "factor"


def is_categorical(dtype: object) -> bool:
    """Tell whether a dtype is pandas' categorical or Arrow's dictionary."""
    return isinstance(dtype, pd.CategoricalDtype) or "dictionary<" in str(dtype)


def quote(name: str) -> str:
    """Return a column's name as a formula must spell it."""
    if name.replace(".", "_").isidentifier() and not name.startswith("."):
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def to_numbers(column: pd.Series) -> Floats:
    """Return a column of number objects as floats, NaN where missing."""
    codes, distinct = distinct_cells(column)
    values = [np.nan if _is_blank(value) else value for value in distinct.tolist()]
    if not all(map(_is_number, values)):
        raise not_numbers(column)
    converted: Floats = np.array([*values, np.nan], dtype=np.float64)[codes]
    return converted


def to_factor(column: pd.Series) -> Factor:
    """Return a column as a factor, with sorted levels unless its dtype gives them an order."""
    codes, distinct = distinct_cells(column)
    if len(distinct) > INSPECTED:
        check_memory(len(column), len(distinct), f"The factor {column.name!r}")
    found = [as_level(value) for value in distinct.tolist()]
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = [found[at] for at in np.argsort(distinct.codes)]
    else:
        order = sorted(found, key=_sorting_key)
    levels = tuple({str(level): level for level in order if level != ""}.values())
    codes = Factor(codes, tuple(found)).recoded(levels)[0]
    return Factor(codes, levels, ordered=bool(getattr(column.dtype, "ordered", False)))


def _sorting_key(level: Level) -> tuple[str, Any]:
    """Put numbers first. Dates of several kinds do not compare, but their text does."""
    if isinstance(level, int | float):
        return "", level
    return type(level).__name__, str(level) if isinstance(
        level, datetime.date | datetime.time
    ) else level


def as_level(value: Any) -> Level:
    """Return a level in one form: 2.0 and 2 are the same, and so are "a " and "a"."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, int | float | Moment | pd.Interval):
        return value
    return unicodedata.normalize("NFC", str(value).strip())


def present(column: pd.Series) -> Bools:
    """Return which cells are neither missing nor blank."""
    if column.dtype.kind in "fiub":
        return ~np.isnan(column.to_numpy(np.float64, na_value=np.nan))
    codes, distinct = distinct_cells(column)
    filled: Bools = np.array([*(not _is_blank(value) for value in distinct.tolist()), False])[codes]
    return filled


def distinct_cells(column: pd.Series) -> tuple[Any, Any]:
    """Return a code for each cell, -1 where it is missing, and the cells that the codes number."""
    is_float = column.dtype.kind == "f"  # numpy has one kind of NaN, and Arrow two
    try:
        cells = pd.Series(column.to_numpy(float, na_value=np.nan)) if is_float else column
        codes, distinct = cells.array.factorize()
    except (TypeError, NotImplementedError):
        raise DataError(
            f"Column {column.name!r} holds lists or other containers. Spread it over several "
            "columns, or pass the data as a dict with a matrix in it."
        ) from None
    return codes, distinct


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real | decimal.Decimal | np.bool_)


def listed_cells(column: pd.Series, chosen: Bools) -> str:
    """Quote the first few chosen cells, with their rows."""
    rows = np.flatnonzero(chosen)
    shown = column.iloc[rows[:3]]
    cells = zip(shown.index.tolist(), shown.tolist(), strict=True)
    listed = ", ".join(f"{cell!r:.40} (row {row!r})" for row, cell in cells)
    return listed + (f" and {len(rows) - 3:,} more" if len(rows) > 3 else "")


def not_numbers(column: pd.Series, otherwise: str = "") -> DataError:
    """Return the error for a column that should hold numbers, with its likeliest cause."""
    name = column.name
    codes, distinct = distinct_cells(column)
    values = distinct[:INSPECTED].tolist()
    odd = {
        at: value
        for at, value in enumerate(values)
        if not (_is_number(value) or _is_blank(value))
        and not (isinstance(value, str) and "," not in value and NUMBER.fullmatch(value.strip()))
    }
    if not odd:
        return DataError(
            f"Column {name!r} holds numbers stored as text, such as {values[0]!r}. "
            f"Convert it with pandas.to_numeric.{otherwise}"
        )
    chosen = np.isin(codes, list(odd))
    only_first = bool(chosen[0]) and not chosen[1:].any() and len(column) > 1
    cause = _likely_cause(str(name), list(odd.values()), only_first)
    if len(distinct) > max(len(column) / 2, 3):
        otherwise = ""  # hardly a factor
    return DataError(
        f"Column {name!r} has cells that are not numbers: {listed_cells(column, chosen)}. "
        f"{cause}{otherwise}"
    )


def _likely_cause(name: str, odd: list[Any], only_first_row: bool) -> str:
    texts = [str(value).strip() for value in odd]
    if isinstance(odd[0], Moment) or all(map(DATE.fullmatch, texts)):
        return "Turn dates and times into numbers first, such as days since the start."
    if isinstance(odd[0], complex):
        return "Split complex numbers into their real and imaginary parts."
    results = [LAB_RESULT.fullmatch(text) for text in texts]
    if any(found and found[0] != found["number"] for found in results):
        return f"To read flags and values below a detection limit, write lod({quote(name)})."
    if name.strip() in texts:
        return "The header seems to be repeated among the data: drop that row."
    if all(map(_THOUSANDS.fullmatch, texts)):
        mark = re.sub(r"[-+\d.]", "", texts[0])[0]
        decimals = ' If the commas set off decimals, use decimal=",".' * (
            mark == "," and "." not in "".join(texts)
        )
        return f'Read the file with thousands="{mark}".{decimals}'
    if any(re.fullmatch(r"[-+]?[\d.]*,\d+(?:[eE][-+]?\d+)?", text) for text in texts):
        points = ' and thousands="."' * any(re.search(r"\.\d{3},", text) for text in texts)
        return f'They seem to have decimal commas: read the file with decimal=","{points}.'
    remedy = (
        "Retype them as plain numbers, without units or notes, or list marks for a missing value "
        "in na_values= when reading the file."
    )
    units = (
        "If the first row holds units, read the file with header=[0, 1], and then keep the names "
        "with .droplevel(1, axis=1). "
    )
    return units * only_first_row + remedy
