"""Refuse a column of text that does not hold the levels of a factor."""

import re
import unicodedata

import numpy as np
import pandas as pd

from shrinkstats.errors import DataError
from shrinkstats.formula.cells import (
    DATE,
    INSPECTED,
    LAB_RESULT,
    NUMBER,
    as_level,
    distinct_cells,
    is_categorical,
    not_numbers,
    quote,
)

_UNIT = r"[-%‰)$€£*]|°[CF]?|pp[mbt]|[mµμunkc]?[gLlm](?:/\S+)?"
_DECORATED = re.compile(rf"[-+−(<>≤≥=~$€£'\s]*\d[\d.,'’\s]*(?:{_UNIT})?")
# A word or two may be a unit ("5 days") or a label ("2. Married", "1 Low").
_WITH_TEXT = re.compile(r"[-+]?(?P<whole>\d+)(?P<decimals>[.,]\d+)?(?P<text>\s*[^\d\s.,][^\d]*)")
_LONGEST_FLAG = 2
_GENOTYPE = re.compile(r"(?:([a-z])/?\1 ?)+", re.IGNORECASE)  # Aa, AABb: case is what matters


def check_not_numbers(column: pd.Series) -> None:
    """Refuse text that is mostly measurements, such as ``3,1``, ``5 mg`` or ``1.2J``."""
    if is_categorical(column.dtype):
        return
    texts = [text for text in map(str.strip, map(str, _first_distinct(column))) if text]
    if any(map(NUMBER.fullmatch, texts)) or _are_measurements(texts):
        raise not_numbers(column, f" If it is a factor, write factor({quote(str(column.name))}).")


def _are_measurements(texts: list[str]) -> bool:
    worded = [found for found in map(_WITH_TEXT.fullmatch, texts) if found]
    endings = {found["text"] for found in worded}
    if len(worded) == len(texts) > 1 and len(endings) == 1 and min(endings)[0].isspace():
        return True  # one unit throughout
    flagged = {f[0] for f in worded if f["decimals"] and len(f["text"].strip()) <= _LONGEST_FLAG}
    patterns = (_DECORATED, DATE, LAB_RESULT)
    count = sum(text in flagged or any(p.fullmatch(text) for p in patterns) for text in texts)
    return count == len(texts) > 0 or count > max(3, 2 * len(texts) / 3)


def check_no_look_alikes(column: pd.Series) -> None:
    """Refuse labels that differ only in case, spacing or a full stop: usually slips in typing."""
    if is_categorical(column.dtype):
        return
    levels = dict.fromkeys(as_level(v) for v in _first_distinct(column) if isinstance(v, str))
    labels = [str(level) for level in levels if level != ""]
    if all(map(_GENOTYPE.fullmatch, labels)):
        return
    seen: dict[str, str] = {}
    for label in labels:
        folded = unicodedata.normalize("NFKC", label).casefold()
        if (first := seen.setdefault("".join(folded.split()).rstrip(".\0"), label)) != label:
            raise DataError(
                f"Column {column.name!r} has the levels {first!r} and {label!r}, which differ only "
                f"in letter case or typing. Make them agree, or write "
                f"factor({quote(str(column.name))}) if they are different."
            )


def check_not_identifier(name: str, n_levels: int, n_rows: int, is_named: bool) -> None:
    """Refuse a factor that seems to label the samples, sooner if a selector brought it in."""
    if n_levels > 2 and (n_levels == n_rows if is_named else n_levels > n_rows / 2):
        raise DataError(
            f"Column {name!r} has {n_levels:,} different labels in {n_rows:,} rows, so it looks "
            f"like a sample ID. Leave it out, as in '. - {quote(name)}', or make it the "
            f"index. If it is a factor, write factor({quote(name)}) in its place."
        )


def _first_distinct(column: pd.Series) -> list[object]:
    return np.asarray(distinct_cells(column)[1][:INSPECTED], dtype=object).tolist()  # type: ignore[no-any-return]
