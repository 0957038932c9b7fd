"""Where a column for every level makes a design redundant, whatever the data.

A factor's columns add up to the constant, and those of ``x:site`` add up to ``x``.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator

from shrinkstats.formula.layout import Product, TermLayout

# A column, as each of its variables with which of that variable's columns it takes.
Cell = tuple[tuple[int, int], ...]


def redundant_sums(layout: TermLayout) -> list[list[list[int]]]:
    """List families of sums of columns. Every redundancy of the coding lies within one family.

    A family has one numeric part, or none. It holds the sums over a factor's levels, and the
    single columns of simpler terms that such a sum may repeat.
    """
    factors = {at for at, variable in layout.variables.items() if variable.levels is not None}
    coded = [
        set(product.variables)
        for product in layout.products
        if any(full and at in factors for piece in product.pieces for at, full in piece)
    ]
    families: dict[Cell, dict[object, list[int]]] = defaultdict(lambda: defaultdict(list))
    for product in layout.products:
        is_simpler = any(set(product.variables) < variables for variables in coded)
        if not is_simpler and set(product.variables) not in coded:
            continue
        for column, piece, cell in _cells(layout, product):
            family = families[tuple(sorted(part for part in cell if part[0] not in factors))]
            if is_simpler:
                family[column].append(column)
            for at in (at for at, full in product.pieces[piece] if full and at in factors):
                others = tuple(part for part in cell if part[0] != at)
                family[product.start, piece, at, others].append(column)
    for at, column in zip(layout.plain.tolist(), layout.plain_at.tolist(), strict=True):
        if ((at, 0),) in families:
            families[((at, 0),)][column].append(column)
    return [list(family.values()) for family in families.values() if family]


def _cells(layout: TermLayout, product: Product) -> Iterator[tuple[int, int, Cell]]:
    """Yield a product's columns, each with the number of its piece and its cell."""
    columns = itertools.count(product.start)
    for number, piece in enumerate(product.pieces):
        choices = [
            [(at, index) for index in range(layout.variables[at].width(full))]
            for at, full in reversed(piece)
        ]
        for cell in itertools.product(*choices):
            yield next(columns), number, cell
