"""Recognise a misread file or a misspelt name from the frame that arrived, to explain an error."""

import inspect
import re
import warnings

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import DataError, ShrinkstatsWarning, suggestion
from shrinkstats.formula.cells import quote
from shrinkstats.formula.syntax import Syntax
from shrinkstats.formula.tables import SourceTable, row_label

_SEPARATORS = {";": '";"', "\t": r'"\t"', "|": '"|"', ",": '","', " ": r'r"\s+"'}
_TITLE_ROWS, _FOOTER_ROWS, _LABEL_COLUMNS = 20, 6, 4
_SUMMARY_LABEL = re.compile(r"\s*(?:(?:grand )?totals?|sum|mean|average|median)[\s:]*", re.I)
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
    if misread := _why_misread(table, name):
        return misread
    if len(names) > _SUGGESTED_FROM:
        names = names[: _SUGGESTED_FROM // 2] + names[-_SUGGESTED_FROM // 2 :]
    listed = ", ".join(f"{known!r:.40}" for known in names[:8]) + (", ..." * (len(names) > 8))
    if any(re.fullmatch(r"-?[0-9.]+", known) for known in names[:2]):
        listed += ". If the file has no header, read it with names=[...]"
    sheet = ANOTHER_SHEET if len(names) == 1 else ""
    return suggestion(name, names) or f" The columns are {listed}.{sheet}"


def _unseen_difference(known: str, name: str) -> str:
    """Explain how two names differ, if it is in more than letter case."""
    if known.casefold() != name.casefold():
        return " Its header has stray spaces or quotes: strip them from data.columns."
    if known.lower() != name.lower():  # such as the micro sign and Greek mu
        return f" The table spells it {known!a}, and the formula {name!a}."
    return ""


def _why_misread(table: SourceTable, name: str) -> str:
    """Return how the file was misread if ``name`` lies inside a header or among the data."""
    wanted = name.strip().casefold()

    def holds(text: object, separator: str) -> bool:
        return wanted in (part.strip("\"' ") for part in str(text).casefold().split(separator))

    top = table.frame.iloc[:_TITLE_ROWS, :_SUGGESTED_FROM]
    for separator, spelled in _SEPARATORS.items():
        suspects = list(table.names[:1]) if separator != " " or len(table.names) == 1 else []
        if any(holds(joined, separator) for joined in suspects):
            return (
                f" The header {table.names[0]!r:.60} holds several names, so the file was split "
                f"at the wrong character: read it with sep={spelled}."
            )
    for at, (label, row) in enumerate(zip(top.index, top.to_numpy(object), strict=True)):
        cells = [*(label if isinstance(label, tuple) else [label]), *row]
        texts = [cell for cell in cells if isinstance(cell, str)]
        if any(holds(text, separator) for text in texts for separator in ";\t|,"):
            place = f"data row {at + 1}" if at else "the first data row"
            return (
                f" The column names appear in {place}, so the file starts with a title: read it "
                f"with skiprows={at + 1}, plus one for each blank line above the names."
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
    stretches = re.findall(r"\w+(?:[-+/:*^]\w+)+", syntax.masked)
    stretches += [part.strip() for part in re.split("[+~]", syntax.masked)]
    for stretch in dict.fromkeys(stretches):
        if (
            not stretch.isidentifier()
            and not stretch.isdigit()
            and (name := syntax.label(stretch)) in table.names
        ):
            warn(
                f"{name} was read as formula syntax, but a column has that name. "
                f"To use the column, put it in backticks: {quote(name)}."
            )


def check_not_shifted(table: SourceTable) -> None:
    """Refuse a frame whose rows had one field more than its header, which shifts every name."""
    frame = table.frame
    if frame.index.name is not None or frame.index.dtype.kind in "iuM" or frame.index.nlevels > 1:
        return
    if frame.shape[1] > 1 and frame.iloc[:, -1].isna().all():
        raise DataError(
            f"The last column, {table.names[-1]!r}, is empty and the index holds data. Rows that "
            "end in a separator shift every name by one column: read the file with "
            "index_col=False. If the names are right, drop the empty column."
        )


def check_selected_have_names(table: SourceTable, selected: Ints) -> None:
    """Refuse a column without a header that a selector swept up."""
    unnamed = table.names.str.startswith("Unnamed: ")
    unnamed = np.r_[unnamed[0] or not table.names[0], unnamed[1:]]  # polars leaves it blank
    if len(nameless := selected[unnamed[selected]]):
        position = nameless[0]
        name = table.names[position]
        if table.column(position).isna().all():
            cause = "is empty and has no header, as when rows end in a separator: drop it"
        elif position == 0:
            cause = "looks like a saved row index: read the file with index_col=0"
        else:
            cause = "has no header: name it, or check the file for a title row"
        raise DataError(f"Column {name!r} {cause}, or leave it out with - {quote(name)}.")


def check_no_total_row(x: Floats, y: Floats, index: pd.Index) -> None:
    """Refuse a last row that is the sum of the others in every column."""

    def is_total(values: Floats) -> bool:
        total = values[:-1].sum(axis=0)
        return bool((np.abs(values[-1] - total) <= 1e-9 * np.abs(total)).all())

    if len(y) <= 3 or not x.size or not y.size or not is_total(y) or not is_total(x):
        return
    if (np.count_nonzero(y, axis=0) > 3).all():  # a few zeros and ones can add up by chance
        raise DataError(
            f"The last row, {row_label(index, len(index) - 1)}, is the sum of the rows above it, "
            "so it seems to hold totals. Drop it, as with skipfooter=1."
        )


def check_no_summary_row(table: SourceTable, used: Ints) -> None:
    """Refuse a row near the end that is the only one labelled "Total", "Mean" or the like."""
    frame, footer = table.frame, used[-_FOOTER_ROWS:]
    text = [at for at, kind in table.kinds.items() if kind in "OU"]
    labels = [frame[at].array for at in text[:_LABEL_COLUMNS]]
    if frame.index.dtype.kind in "OU":
        labels.append(frame.index.get_level_values(0).array)
    for column in labels:
        for row, cell in zip(footer, column[footer].tolist(), strict=True):
            is_summary = isinstance(cell, str) and _SUMMARY_LABEL.fullmatch(cell)
            if is_summary and pd.Series(column).isin([cell]).sum() == 1:
                raise DataError(
                    f"Row {row_label(frame.index, row)} is labelled {cell!r}, so it seems to "
                    "summarize the rows above it. Drop such rows, as with skipfooter=. If it is "
                    "an observation, give it another label."
                )
