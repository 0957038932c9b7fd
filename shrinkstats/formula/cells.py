"""Decide what a column that is not plainly numeric holds, and convert it or say what is wrong."""

import datetime
import decimal
import numbers
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats
from shrinkstats.errors import DataError
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.values import Factor, Level

_UNSIGNED = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+]?{_UNSIGNED}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:[,'’\s]\d{3})+(?:\.\d*)?")
_DECORATED = re.compile(r"[-+−(<>≤≥=~$€£'\s]*\d[\d.,'’\s]*(?:[-%‰)$€£*]|\s[^\d]+|[mµnk]?g\S*)?")
_DATE = re.compile(r"\d{1,4}[-/.](?:\d{1,2}|[A-Za-z]{3})[-/.]\d{1,4}(?:[ T].*)?")
_BELOW_LIMIT = re.compile(
    rf"(?:<=?|≤)\s*(?:(?P<limit>{_UNSIGNED})|[a-z.]+)"
    r"|n\.?\s?d\.?|b\.?d\.?l\.?|b?lo[dq]|not detected",
    re.IGNORECASE,
)
_INSPECTED = 1000  # distinct values that are enough to tell what a column holds


def classify(column: pd.Series) -> Literal["number", "boolean", "factor"]:
    """Return what a column holds, refusing numbers that were read as text, and dates."""
    if is_categorical(column.dtype):
        return "factor"
    if column.dtype.kind in "fiub":
        return "boolean" if column.dtype.kind == "b" else "number"
    values = _distinct(column)[1][:_INSPECTED].tolist()
    values = [value for value in values if not _is_blank(value)]
    if values and all(isinstance(value, bool | np.bool_) for value in values):
        return "boolean"
    if all(map(_is_number, values)):
        return "number"
    if not all(isinstance(value, str) for value in values):
        raise _not_numbers(column)
    texts = [value.strip() for value in values]
    if any(map(_NUMBER.fullmatch, texts)) or all(map(_is_dressed_number, texts)):
        raise _not_numbers(column, f" If it is a factor, write factor({quote(str(column.name))}).")
    check_no_look_alikes(str(column.name), [as_level(text) for text in texts])
    return "factor"


def is_categorical(dtype: object) -> bool:
    """Tell whether a dtype is pandas' categorical or Arrow's dictionary."""
    return isinstance(dtype, pd.CategoricalDtype) or "dictionary<" in str(dtype)


def check_no_look_alikes(name: str, levels: Sequence[Level]) -> None:
    """Refuse levels that differ only in case, spacing or a full stop: usually slips in typing."""
    seen: dict[str, Level] = {}
    for level in levels:
        folded = unicodedata.normalize("NFKC", str(level)).casefold()
        if (first := seen.setdefault("".join(folded.split()).rstrip(".\0"), level)) != level:
            raise DataError(
                f"Column {name!r} has the levels {first!r} and {level!r}, which differ only in "
                f"letter case or typing. Make them agree, or write factor({quote(name)}) if they "
                "are different."
            )


def quote(name: str) -> str:
    """Return a column's name as a formula must spell it."""
    if name.replace(".", "_").isidentifier() and not name.startswith("."):
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def to_numbers(column: pd.Series) -> Floats:
    """Return a column of number objects as floats, NaN where missing."""
    codes, distinct = _distinct(column)
    values = [np.nan if _is_blank(value) else value for value in distinct.tolist()]
    if not all(map(_is_number, values)):
        raise _not_numbers(column)
    converted: Floats = np.array([*values, np.nan], dtype=np.float64)[codes]
    return converted


def to_factor(column: pd.Series) -> Factor:
    """Return a column as a factor, with sorted levels unless its dtype gives them an order."""
    codes, distinct = _distinct(column)
    if len(distinct) > _INSPECTED:
        check_memory(len(column), len(distinct), f"The factor {column.name!r}")
    found = [as_level(value) for value in distinct.tolist()]
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = [found[at] for at in np.argsort(distinct.codes)]
    else:
        order = sorted(found, key=lambda level: (isinstance(level, str), level))
    levels = tuple({str(level): level for level in order if level != ""}.values())
    return Factor(Factor(codes, tuple(found)).recoded(levels)[0], levels)


def as_level(value: Any) -> Level:
    """Return a level in one form: 2.0 and 2 are the same, and so are "a " and "a"."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, int | float):
        return value
    return unicodedata.normalize("NFC", str(value).strip())


def present(column: pd.Series) -> Bools:
    """Return which cells are neither missing nor blank."""
    if column.dtype.kind in "fiub":
        return np.asarray(column.notna() & (column == column), dtype=bool)  # Arrow keeps NaN
    codes, distinct = _distinct(column)
    filled: Bools = np.array([*(not _is_blank(value) for value in distinct.tolist()), False])[codes]
    return filled


def read_censored(column: pd.Series) -> tuple[Floats, Bools]:
    """Return a column's numbers, and which cells lie below a detection limit.

    Those cells get the limit that they state, or NaN.
    """
    if column.dtype.kind in "fiu":
        return column.to_numpy(np.float64, na_value=np.nan), np.zeros(len(column), dtype=bool)
    codes, distinct = _distinct(column)
    values, below = np.full(len(distinct) + 1, np.nan), np.zeros(len(distinct) + 1, dtype=bool)
    for at, cell in enumerate(distinct.tolist()):
        text = str(cell).strip()
        if censored := _BELOW_LIMIT.fullmatch(text):
            below[at], text = True, censored["limit"]
        if text and (not _NUMBER.fullmatch(text) or _THOUSANDS.fullmatch(text)):
            raise DataError(
                f"lod() cannot read {_cells(column, codes == at)} of column {column.name!r}. It "
                "takes numbers without thousands separators, and cells like '<0.05', '< LOD' or "
                "'n.d.'. Correct the cell, or list it in na_values= when reading the file."
            )
        if text:
            values[at] = float(text.replace(",", "."))
    return values[codes], below[codes]


def _distinct(column: pd.Series) -> tuple[Any, Any]:
    is_float = column.dtype.kind == "f"  # numpy has one kind of NaN, and Arrow two
    try:
        codes, distinct = pd.factorize(
            column.to_numpy(float, na_value=np.nan) if is_float else column.array
        )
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


def _is_dressed_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_DECORATED, _DATE, _BELOW_LIMIT))


def _cells(column: pd.Series, chosen: Bools) -> str:
    rows = np.flatnonzero(chosen)
    shown = column.iloc[rows[:3]]
    cells = zip(shown.index.tolist(), shown.tolist(), strict=True)
    listed = ", ".join(f"{cell!r:.40} (row {row!r})" for row, cell in cells)
    return listed + (f" and {len(rows) - 3:,} more" if len(rows) > 3 else "")


def _not_numbers(column: pd.Series, otherwise: str = "") -> DataError:
    """Return the error for a column that should hold numbers, with its likeliest cause."""
    name = column.name
    codes, distinct = _distinct(column)
    values = distinct[:_INSPECTED].tolist()
    odd = {
        at: value
        for at, value in enumerate(values)
        if not (_is_number(value) or _is_blank(value))
        and not (isinstance(value, str) and "," not in value and _NUMBER.fullmatch(value.strip()))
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
        f"Column {name!r} has cells that are not numbers: {_cells(column, chosen)}. "
        f"{cause}{otherwise}"
    )


def _likely_cause(name: str, odd: list[Any], only_first_row: bool) -> str:
    texts = [str(value).strip() for value in odd]
    times = datetime.date | datetime.time | datetime.timedelta | pd.Period
    if isinstance(odd[0], times) or all(map(_DATE.fullmatch, texts)):
        return "Turn dates and times into numbers first, such as days since the start."
    if isinstance(odd[0], complex):
        return "Split complex numbers into their real and imaginary parts."
    if any(map(_BELOW_LIMIT.fullmatch, texts)):
        return f"To substitute for values below a detection limit, write lod({quote(name)})."
    if name.strip() in texts:
        return "The header seems to be repeated among the data: drop that row."
    if all(map(_THOUSANDS.fullmatch, texts)):
        return 'Read the file with thousands="," (or its own separator), or with decimal=",".'
    if any(re.fullmatch(r"[-+]?[\d.]*,\d+(?:[eE][-+]?\d+)?", text) for text in texts):
        return 'They seem to have decimal commas: read the file with decimal=",".'
    remedy = (
        "Retype them as plain numbers, without units or notes, or list marks for a missing value "
        "in na_values= when reading the file."
    )
    units = "If the first row holds units, read the file with skiprows=[1]. "
    return units * only_first_row + remedy
