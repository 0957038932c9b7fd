"""The parts of a summary as plain text, 80 columns wide."""

import re
from itertools import accumulate

from shrinkstats.display.escaping import one_line
from shrinkstats.display.layout import (
    GAP,
    Entries,
    column_widths,
    panels,
    side_by_side,
    text_width,
    wrap,
)
from shrinkstats.display.tables import Table

WIDTH = 80
_RIGHT_FACTS_WIDTH = 41
_LONGEST_LABEL = 38
_SHORTEST_VALUE = 16
_WIDEST_GAP = 6


def title_lines(title: str) -> list[str]:
    """Centre a title."""
    return [" " * ((WIDTH - text_width(line)) // 2) + line for line in wrap(title, WIDTH)]


def fact_lines(left: Entries, right: Entries) -> list[str]:
    """Set two lists of facts side by side, or one under the other where they do not fit."""
    right = [(one_line(label), one_line(value)) for label, value in right]
    needed = max((text_width(label + value) + 1 for label, value in right), default=0)
    left_width = max(WIDTH - GAP - needed, _label_width(left) + _SHORTEST_VALUE)
    longest = max((text_width(value) for _, value in right), default=0)
    if not left or not right or WIDTH - GAP - left_width < min(needed, longest + _SHORTEST_VALUE):
        return _listed([*left, *right], WIDTH)
    left_lines = _listed(left, left_width)
    start = max(*map(text_width, left_lines), min(left_width, WIDTH - GAP - _RIGHT_FACTS_WIDTH))
    start += GAP
    right_lines = []
    for label, value in right:
        room = WIDTH - start - text_width(value)
        *first, last = wrap(label, room - 1, "  ")
        right_lines += [*first, _pad(last, room) + value]
    return [_pad(a, start) + b for a, b in side_by_side([left_lines, right_lines])]


def table_lines(table: Table) -> list[str]:
    """Set a table, in several panels if it is too wide for one even with fewer digits."""
    table, lines = table.within(WIDTH), []
    for columns, panel in panels(table.own_headings, table.rows, WIDTH, table.spans):
        grid = [line for row in panel for line in row]
        first, *others = column_widths(grid)
        spare = WIDTH - first - sum(others)
        gap = min(_WIDEST_GAP, spare // max(len(others), 1))
        if gap < _WIDEST_GAP:
            first += spare - gap * len(others)
        ends = accumulate((gap + width for width in others), initial=first)
        lines += ["", *_span_line([table.spans[column] for column in columns], list(ends))]
        lines += [
            _pad(name, first)
            + "".join(
                " " * (gap + width - text_width(cell)) + cell
                for cell, width in zip(cells, others, strict=True)
            )
            for name, *cells in grid
        ]
    return lines[1:]


def _span_line(spans: list[str], ends: list[int]) -> list[str]:
    """Set each span so that it ends with the last of its columns."""
    line = ""
    for span, following, end in zip(spans, [*spans[1:], ""], ends, strict=True):
        if span and span != following:
            line = _pad(line + " ", end - text_width(span)) + span
    return [line] if line else []


def _listed(facts: Entries, width: int) -> list[str]:
    start = _label_width(facts)
    return [
        _pad(label_line, start) + value_line
        for label, value in facts
        for label_line, value_line in side_by_side(
            [wrap(label, start - GAP), _by_phrase(value, width - start)]
        )
    ]


def _by_phrase(value: str, width: int) -> list[str]:
    """Wrap a value, after a comma or before a bracket if that takes no more lines."""
    lines, phrases = wrap(value, width), re.split(r"(?<=,) | (?=\()", one_line(value))
    fits = len(phrases) == len(lines) and max(map(text_width, phrases)) <= width
    return phrases if fits else lines


def _label_width(facts: Entries) -> int:
    longest = max((text_width(one_line(label)) for label, _ in facts), default=0)
    return min(longest, _LONGEST_LABEL) + GAP


def _pad(text: str, width: int) -> str:
    return text + " " * (width - text_width(text))
