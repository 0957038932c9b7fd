"""The parts of a summary as plain text, 80 columns wide."""

from collections.abc import Sequence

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


def table_lines(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Set a table, in several panels if it is too wide for one."""
    lines = []
    for panel in panels(header, rows, WIDTH):
        grid = [line for row in panel for line in row]
        first, *others = column_widths(grid)
        spare = WIDTH - first - sum(others)
        gap = min(_WIDEST_GAP, spare // max(len(others), 1))
        if gap < _WIDEST_GAP:
            first += spare - gap * len(others)
        lines.append("")
        lines += [
            _pad(name, first)
            + "".join(
                " " * (gap + width - text_width(cell)) + cell
                for cell, width in zip(cells, others, strict=True)
            )
            for name, *cells in grid
        ]
    return lines[1:]


def _listed(facts: Entries, width: int) -> list[str]:
    start = _label_width(facts)
    return [
        _pad(label_line, start) + value_line
        for label, value in facts
        for label_line, value_line in side_by_side(
            [wrap(label, start - GAP), wrap(value, width - start)]
        )
    ]


def _label_width(facts: Entries) -> int:
    longest = max((text_width(one_line(label)) for label, _ in facts), default=0)
    return min(longest, _LONGEST_LABEL) + GAP


def _pad(text: str, width: int) -> str:
    return text + " " * (width - text_width(text))
