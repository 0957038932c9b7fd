"""Recognise a misread file or a misspelt name from the frame that arrived, to explain an error."""

import inspect
import re
import warnings

import numpy as np
import pandas as pd

from shrinkstats.errors import ShrinkstatsWarning, suggestion
from shrinkstats.formula.cells import quote
from shrinkstats.formula.syntax import Syntax
from shrinkstats.formula.tables import SourceTable

_SEPARATORS = {";": '";"', "\t": r'"\t"', "|": '"|"', ",": '","', " ": r'r"\s+"'}
_TITLE_ROWS, _LONG_ROWS, _LABEL_COLUMNS = 40, 100_000, 4
ANOTHER_SHEET = " If the table is on another sheet of a workbook, read it with sheet_name=."
_SUGGESTED_FROM = 2000  # fuzzy matching is slow, so wide tables offer only their two ends


def warn(message: str) -> None:
    """Warn, pointing at the first caller outside the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").startswith("shrinkstats."):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, ShrinkstatsWarning, stacklevel=level)


def why_absent(name: str, table: SourceTable) -> str:
    """Return a sentence or two on why the table has no column ``name``."""
    names: list[str] = table.names.tolist()
    folded = name.strip().casefold()
    for known in names:
        if known.strip("\ufeff\"' \t\xa0").casefold() == folded:
            return f" Did you mean {known!r}?{_unseen_difference(known, name)}"
    if name in table.frame.index.names:
        return " It is the table's index: call data.reset_index() first."
    if misread := why_misread(table, name):
        return misread
    if len(names) > _SUGGESTED_FROM:
        names = names[: _SUGGESTED_FROM // 2] + names[-_SUGGESTED_FROM // 2 :]
    listed = ", ".join(f"{known!r:.40}" for known in names[:8]) + (", ..." * (len(names) > 8))
    if any(re.fullmatch(r"-?[0-9.]+", known) for known in names[:2]):
        listed += ". If the file has no header, read it with names=[...]"
    has_numbers = (
        len(table.kinds) < len(table.names) and table.frame.iloc[:_TITLE_ROWS].count().min()
    )
    sheet = "" if has_numbers and len(names) > 1 else ANOTHER_SHEET
    return suggestion(name, names) or f" The columns are {listed}.{sheet}"


def _unseen_difference(known: str, name: str) -> str:
    """Explain how two names differ, if it is in more than letter case."""
    if known.casefold() != name.casefold():
        return " Its header has stray spaces or quotes: strip them from data.columns."
    if known.lower() != name.lower():  # such as the micro sign and Greek mu
        return f" The table spells it {known!a}, and the formula {name!a}."
    return ""


def why_misread(table: SourceTable, name: str) -> str:
    """Return how the file was misread, if ``name`` lies inside a header or among the data."""
    wanted = name.strip().casefold()

    def holds(text: object, separators: str) -> bool:
        parts = (part for mark in separators for part in str(text).casefold().split(mark))
        return wanted in (part.strip("\ufeff\"' ") for part in parts)

    for separator in _SEPARATORS:
        suspects = table.names[: _SUGGESTED_FROM if separator in ";\t|" else 1]
        if separator != " " or len(table.names) == 1:
            for header in suspects:
                if separator in header and holds(header, separator):
                    return _split_wrongly(header, separator)
    if turned := _why_turned(table, wanted):
        return turned
    top = table.frame.iloc[:_TITLE_ROWS, :_SUGGESTED_FROM]
    for at, (label, row) in enumerate(zip(top.index, top.to_numpy(object), strict=True)):
        cells = [*(label if isinstance(label, tuple) else [label]), *row]
        if any(holds(cell, ";\t|,") for cell in cells if isinstance(cell, str)):
            place = f"data row {at + 1}" if at else "the first data row"
            return (
                f" The column names appear in {place}, so the file starts with a title: read it "
                f"with header={at + 1}, or with skiprows={at + 1} if no blank line or comment "
                "stands above the names."
            )
    return wrong_separator(table)


def wrong_separator(table: SourceTable) -> str:
    """Return which separator the file has, if its headers show one whatever is asked of them."""
    is_alone, headers = len(table.names) == 1, table.names[:_SUGGESTED_FROM].tolist()
    for separator in ";\t|," if is_alone else ";\t|":
        for header in headers:
            if header.count(separator) >= (1 if is_alone else 2):
                return _split_wrongly(header, separator)
    return ""


def _split_wrongly(header: str, separator: str) -> str:
    return (
        f" The header {header!r:.60} holds several names, so the file was split "
        f"at the wrong character: read it with sep={_SEPARATORS[separator]}."
    )


def _why_turned(table: SourceTable, wanted: str) -> str:
    """Recognise a table with a row for each variable, or a row for each measurement."""
    frame = table.frame.iloc[:_LONG_ROWS]
    if frame.shape[1] < 2 or frame.index.nlevels > 1:
        return ""
    if table.names[1:].str.startswith("Unnamed: ").mean() >= 0.5:  # a title
        return ""
    text = [at for at, kind in table.kinds.items() if kind in "OU"][:_LABEL_COLUMNS]
    for at, cells in [(-1, frame.index.to_series()), *((at, frame[at]) for at in text)]:
        rows = np.flatnonzero(cells.astype(str).str.strip().str.casefold() == wanted)
        if len(rows) > 1 and at >= 0:
            return (
                f" It is a label in column {table.names[at]!r}. If each row holds one "
                f"measurement, give each sample a row with data.pivot(index=..., "
                f"columns={table.names[at]!r}, values=...)."
            )
        if len(rows) == 1 and at <= 0:
            # A row of names has no numbers beside the name, or has them below it.
            beside = pd.to_numeric(frame.iloc[rows[0], at + 1 :], errors="coerce").notna().any()
            if beside or pd.to_numeric(cells, errors="coerce").isna().all():
                turn = "data.T" if at else f"data.set_index({table.labels[0]!r}).T"
                return (
                    " It is the label of a row, so the table seems to have a column for each "
                    f"sample. Transpose it with {turn}."
                )
    return ""


def backtick_hint(formula: str, table: SourceTable) -> str:
    """Point out a column whose name stands in the formula without the backticks it needs."""
    for name in sorted(table.names[:_SUGGESTED_FROM], key=len, reverse=True):
        needs_them = quote(name) != name and not name.strip().replace(".", "").isalnum()
        if needs_them and name.strip() and name in formula and quote(name) not in formula:
            return f" To use the column {name!r}, put it in backticks: {quote(name)}."
    return ""


def warn_of_names_read_as_operators(syntax: Syntax, table: SourceTable) -> None:
    """Warn where a stretch such as ``Cu/Zn`` is also the name of a column."""
    stretches = re.findall(r"\b\w++(?:[-+/:*^]\w+)+", syntax.masked)
    stretches += [part.strip() for part in re.split("[+~]", syntax.masked)]
    for stretch in dict.fromkeys(stretches):
        if (
            not stretch.isidentifier()
            and not stretch.isdigit()
            and stretch.count("(") == stretch.count(")")
            and (name := syntax.label(stretch)) in table.names
        ):
            warn(
                f"{name} was read as formula syntax, but a column has that name. "
                f"To use the column, put it in backticks: {quote(name)}."
            )
