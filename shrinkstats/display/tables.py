"""A table of formatted cells, and how it gives way when it is too wide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from shrinkstats.display.escaping import one_line
from shrinkstats.display.layout import GAP, NAME_WIDTH, column_widths
from shrinkstats.display.numbers import Figure, format_column

# A longer name may take a second line before its row loses anything.
_LONG_NAME = 36
_FEWER_DIGITS = (3, 2)


class Heading(str):
    """A column's heading under a ``span`` that it shares with its neighbours.

    As a string it holds both, for formats that have a single line of headings.
    """

    span: str
    own: str

    @classmethod
    def under(cls, span: str, own: str) -> Self:
        """Make a heading such as "2.5%" under "credible interval"."""
        heading = cls(f"{span} {own}")
        heading.span, heading.own = span, own
        return heading


def limit_headings(kind: str, alpha: float) -> tuple[str, str]:
    """Head the two limits of an interval of some kind, such as "credible"."""
    span = f"{kind} interval"
    return Heading.under(span, f"{50 * alpha:g}%"), Heading.under(span, f"{100 - 50 * alpha:g}%")


@dataclass(frozen=True)
class Table:
    """Formatted cells under a header. The first column is left-aligned, the others right.

    ``optional`` are the headings of the columns that a narrow page may drop, in that order.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    title: str = ""
    optional: Sequence[str] = ()

    @property
    def own_headings(self) -> list[str]:
        """The headings without their spans."""
        return [each.own if isinstance(each, Heading) else each for each in self.header]

    @property
    def spans(self) -> list[str]:
        """Each column's span, or an empty string."""
        return [each.span if isinstance(each, Heading) else "" for each in self.header]

    def within(self, width: int) -> Self:
        """Drop digits, and then optional columns, until the rows fit; or drop nothing."""
        fitting = (
            table
            for longest in (_LONG_NAME, NAME_WIDTH)
            for table in self._narrower()
            if _width(table, longest) <= width
        )
        return next(fitting, self)

    def _narrower(self) -> Iterator[Self]:
        droppable = [heading for heading in self.optional if heading in self.header]
        for count in range(len(droppable) + 1):
            kept = [k for k, heading in enumerate(self.header) if heading not in droppable[:count]]
            columns = [[row[k] for row in self.rows] for k in kept]
            header = [self.header[k] for k in kept]
            for digits in (None, *_FEWER_DIGITS):
                cells = columns if digits is None else [_rounded(c, digits) for c in columns]
                yield replace(self, header=header, rows=[list(r) for r in zip(*cells, strict=True)])


def _width(table: Table, longest_name: int) -> int:
    lines = [[one_line(cell) for cell in row] for row in (table.own_headings, *table.rows)]
    first, *others = column_widths(lines)
    return min(first, longest_name) + sum(others) + GAP * len(others)


def _rounded(cells: list[str], digits: int) -> list[str]:
    shorter = iter(format_column([c.value for c in cells if isinstance(c, Figure)], digits))
    return [next(shorter) if isinstance(cell, Figure) else cell for cell in cells]
