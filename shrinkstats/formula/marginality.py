"""Which terms a term needs beside it, for a model's meaning not to depend on its coding."""

import itertools
from collections.abc import Iterator

from shrinkstats.formula.layout import Part, TermLayout


def margins(layout: TermLayout, intercept: bool) -> dict[int, set[int]]:
    """Give, for each term that has any, the earlier terms that it needs, directly or not.

    An interaction needs each term that is made of some of its variables (Nelder 1977). A term
    also needs whichever earlier one holds the columns that its contrasts leave out: without an
    intercept, that is the first factor.
    """
    if not layout.products:
        return {}
    plain = zip(layout.plain.tolist(), layout.term_of_column[layout.plain_at].tolist(), strict=True)
    term_of = {frozenset({(variable, 0)}): term for variable, term in plain}
    # The term that first spans each product of numbers and contrasts; None is the intercept.
    holders: dict[frozenset[Part], int | None] = {**term_of}
    if intercept:
        holders[frozenset()] = None
    needs: dict[int, set[int]] = {}
    for product in layout.products:
        first = int(layout.term_of_column[product.start])
        for term, parts in enumerate(layout.parts_of_terms(product), start=first):
            numeric = {part for part in parts if layout.variables[part[0]].levels is None}
            found: set[int | None] = set()
            for some in _subsets(parts):
                found.add(term_of.get(some))
                if numeric <= some:
                    found.add(holders.setdefault(some, term))
            term_of[frozenset(parts)] = term
            if direct := {other for other in found if other is not None and other != term}:
                needs[term] = direct.union(*(needs.get(other, ()) for other in direct))
    return needs


def _subsets(parts: tuple[Part, ...]) -> Iterator[frozenset[Part]]:
    for size in range(len(parts) + 1):
        yield from map(frozenset, itertools.combinations(parts, size))
