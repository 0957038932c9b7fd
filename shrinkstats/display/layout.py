"""Fit text and tables into a given number of columns."""

import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

from shrinkstats.display.escaping import one_line

Entries: TypeAlias = Sequence[tuple[str, str]]
Cells: TypeAlias = list[list[str]]

GAP = 2
# Names up to this length stay on one line even if the table must then be split.
NAME_WIDTH = 28


def text_width(text: str) -> int:
    """Count terminal columns: two for an East Asian character, none for a combining mark."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )


def wrap(text: str, width: int, indent: str = "") -> list[str]:
    """Break text into lines of at most ``width`` columns, indenting all but the first."""
    text = one_line(text)
    if text_width(text) <= width:
        return [text]
    if any(text_width(char) > 1 for char in set(text)):
        width //= 2
    return textwrap.wrap(text, width, subsequent_indent=indent, break_on_hyphens=False) or [""]


def column_widths(grid: Cells) -> list[int]:
    """Return the width of each column's longest cell."""
    return [max(map(text_width, column)) for column in zip(*grid, strict=True)]


def panels(
    header: Sequence[str], rows: Sequence[Sequence[str]], width: int, spans: Sequence[str]
) -> list[tuple[list[int], list[Cells]]]:
    """Split a table by columns into panels that fit, each repeating the first column.

    Columns with the same span stay together. A panel comes with the numbers of its columns, and
    lists its header and then its rows. Each of those is a grid of one line, or of several where a
    long cell had to be wrapped.
    """
    grid = [[one_line(cell) for cell in row] for row in (header, *rows)]
    first, *others = column_widths(grid)
    first = min(first, max(NAME_WIDTH, width - sum(others) - GAP * len(others)))
    widths = [first, *(min(other, width - first - GAP) for other in others)]
    groups, used = [[0]], first
    for column in range(1, len(widths)):
        joins = spans[column] and spans[column] == spans[column - 1]
        together = [k for k in range(column, len(widths)) if spans[k] == spans[column] != ""]
        needed = sum(GAP + widths[k] for k in together or [column])
        if used + needed > width and len(groups[-1]) > 1 and not joins:
            groups.append([0])
            used = first
        groups[-1].append(column)
        used += GAP + widths[column]
    return [
        (
            group,
            [side_by_side([wrap(row[column], widths[column]) for column in group]) for row in grid],
        )
        for group in groups
    ]


def side_by_side(columns: Sequence[Sequence[str]]) -> Cells:
    """Join columns of unequal length into rows."""
    return [list(row) for row in zip_longest(*columns, fillvalue="")]


def fact_rows(left: Entries, right: Entries) -> Cells:
    """Return rows of label, value, label, value."""
    return [[*a, *b] for a, b in zip_longest(left, right, fillvalue=("", ""))]
