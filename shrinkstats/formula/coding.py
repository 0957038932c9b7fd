"""Lay terms out as columns, choosing for each factor between contrasts and a column a level."""

import functools
import itertools

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools
from shrinkstats.errors import FormulaError, OptionError
from shrinkstats.formula.algebra import Term, Terms
from shrinkstats.formula.blocks import TermBlock, kind_of
from shrinkstats.formula.layout import Piece, Product, TermLayout, piece_width
from shrinkstats.formula.limits import check_memory
from shrinkstats.formula.sides import RightSide
from shrinkstats.formula.variables import Variable


def lay_out(
    header: pd.Index,
    right: RightSide,
    variables: dict[int, Variable],
    unpenalized: Terms,
    one_hot: bool,
    n_rows: int,
) -> TermLayout:
    """Order the terms by degree, then as written, and give each its columns."""
    terms, is_plain = right.terms, right.is_plain
    interactions = sorted(terms.interactions.values(), key=len)

    @functools.cache
    def positions() -> dict[int | frozenset[int], int]:
        keys = [*terms.mains.tolist(), *map(frozenset, interactions)]
        return dict(zip(keys, itertools.count()))

    def places_of(some: Terms) -> list[int]:
        keys = (*some.mains.tolist(), *some.interactions)
        return sorted(positions()[key] for key in keys if key in positions())

    is_free = np.zeros(terms.size, dtype=bool)
    is_free[places_of(unpenalized)] = True
    computed: list[tuple[int, Term]] = [
        *((at, (int(terms.mains[at]),)) for at in np.flatnonzero(~is_plain).tolist()),
        *enumerate(interactions, start=len(terms.mains)),
    ]
    spanned: set[frozenset[int]] = {frozenset()} if right.intercept else set()
    if interactions:
        spanned.update(frozenset([main]) for main in right.plain.tolist())

    widths = np.ones(len(is_free), dtype=int)
    pieces, total = [], len(is_free)
    for at, term in computed:
        shrunk = one_hot and not is_free[at]
        factors = [v for v in term if _takes_contrasts(variables[v], shrunk, len(term))]
        pieces.append(_pieces(term, factors, spanned))
        width = sum(piece_width(piece, variables) for piece in pieces[-1])
        total += width - 1
        if width > 1:
            check_memory(n_rows, total, "The design")
        widths[at] = width
    if computed:  # plain columns alone were checked before they were copied
        check_memory(n_rows, total, "The design")

    stops = np.cumsum(widths)
    products = [
        Product(int(stops[at] - widths[at]), int(stops[at]), term, its_pieces)
        for (at, term), its_pieces in zip(computed, pieces, strict=True)
        if widths[at]
    ]
    plain_at = stops[: len(is_plain)][is_plain] - 1
    free = np.repeat(is_free, widths)
    edges = [0, *stops.tolist()] if right.blocks else []
    blocks = []
    for label, its_terms in right.blocks:
        columns = [j for at in places_of(its_terms) for j in range(edges[at], edges[at + 1])]
        blocks.append(TermBlock(label, "block", np.array(columns, dtype=int)))
    for start, stop, (number, *_), _ in products:
        if kind := kind_of(expression := variables[number].expression):
            blocks.append(TermBlock(expression.label, kind, np.arange(start, stop)))
    _check_apart(blocks, free)
    for at, block in enumerate(blocks):
        if block.kind == "smooth":
            free[block.columns[0]] = True
            blocks[at] = block._replace(columns=block.columns[1:])
    blocks.sort(key=lambda block: block.columns[0])
    return TermLayout(header, right.plain, plain_at, variables, products, free, tuple(blocks))


def _check_apart(blocks: list[TermBlock], free: Bools) -> None:
    """Refuse a column that is given two penalties, or a penalty and none."""
    owners, unpenalized = dict[int, str](), set(np.flatnonzero(free).tolist())
    for name, _, positions in blocks:
        if not (columns := positions.tolist()):
            raise FormulaError(f"{name} has no columns left. Remove it from the formula.")
        if not unpenalized.isdisjoint(columns):
            raise OptionError(
                f"unpenalized names a term of {name}, which has a penalty of its own. "
                "Leave it out of one of them."
            )
        if others := [owners[column] for column in columns if column in owners]:
            raise FormulaError(
                f"{others[-1]} and {name} share a term, which can have only one penalty. "
                "Keep it in one of them."
            )
        owners.update(dict.fromkeys(columns, name))


def _takes_contrasts(variable: Variable, shrunk: bool, degree: int) -> bool:
    """Under shrinkage, a reference level is harmless only in a two-level main effect."""
    if variable.levels is None or variable.is_random:
        return False
    if not shrunk or variable.contrasts is not None or len(variable.levels) == 1:
        return True
    return len(variable.levels) == 2 and degree == 1


def _pieces(term: Term, factors: list[int], spanned: set[frozenset[int]]) -> tuple[Piece, ...]:
    """Return the columns that a term adds to those spanned so far, and record them as spanned.

    A factor's levels span a constant and its contrasts, so a term spans one product of contrasts
    for each subset of its factors. The subsets not yet spanned are kept, and two that differ by
    one factor merge into a piece with all of that factor's levels.
    """
    others = frozenset(term).difference(factors)
    pieces: list[dict[int, bool]] = []
    for size in range(len(factors) + 1):
        for subset in itertools.combinations(factors, size):
            if (key := others.union(subset)) not in spanned:
                spanned.add(key)
                _merge_into(pieces, dict.fromkeys(subset, False))
    return tuple(
        tuple((v, piece.get(v, True)) for v in term if v in piece or v in others)
        for piece in pieces
    )


def _merge_into(pieces: list[dict[int, bool]], new: dict[int, bool]) -> None:
    for piece in pieces:
        if len(new) == len(piece) + 1 and piece.items() <= new.items():
            (extra,) = new.keys() - piece.keys()
            if not new[extra]:
                pieces.remove(piece)
                return _merge_into(pieces, new | {extra: True})
    return pieces.append(new)
