"""The term operators of Wilkinson and Rogers (1973), with R's meanings.

Main effects stay in one array, so that a selector of any width costs no loop in Python.
"""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import FormulaError, LimitError
from shrinkstats.formula.axis import wavelengths
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.diagnosis import warn
from shrinkstats.formula.limits import MAX_INTERACTION_ORDER, MAX_INTERACTIONS, check_memory
from shrinkstats.formula.syntax import Chain, Leaf, Syntax

Term = tuple[int, ...]


class Terms(NamedTuple):
    """Distinct terms in order of appearance, as the binder's numbers for their variables."""

    mains: Ints
    interactions: dict[frozenset[int], Term]

    @property
    def size(self) -> int:
        """The number of terms."""
        return len(self.mains) + len(self.interactions)

    def listed(self) -> list[Term]:
        """Return the terms one by one."""
        return [*zip(self.mains.tolist()), *self.interactions.values()]

    def variables(self) -> Term:
        """Return every variable that occurs in a term."""
        return tuple(dict.fromkeys(itertools.chain.from_iterable(self.listed())))


_NO_TERMS = Terms(np.empty(0, dtype=int), {})


class Expansion:
    """Expands one side of a formula into its terms, and notes its intercept and its blocks."""

    def __init__(self, binder: Binder, syntax: Syntax) -> None:
        self._binder, self._syntax = binder, syntax
        self._n_formed = 0
        self.intercept = True
        self.blocks: list[tuple[str, Terms]] = []

    def expand(self, node: Leaf | Chain, adding: bool = True) -> Terms:
        """Return the terms of ``node``; ``adding`` is False inside what is subtracted."""
        if isinstance(node, Leaf):
            return self._leaf(node, adding)
        terms, n_blocks = _NO_TERMS, len(self.blocks)
        for symbol, links in itertools.groupby(node, key=lambda link: link[0]):
            operands = [operand for _, operand in links]
            if symbol == "+":
                terms = _union([terms, *self._each(operands, adding)])
            elif symbol == "-":
                terms = self._subtract(terms, _summands(operands), adding)
            else:
                for operand in operands:
                    if symbol == "^":
                        terms = self._power(terms, operand)
                    else:
                        terms = self._interact(symbol, terms, self.expand(operand, adding))
                if len(self.blocks) > n_blocks:
                    raise FormulaError(
                        f"{self.blocks[-1][0]} cannot be part of an interaction. Put the "
                        "interaction inside, as in block((a + b):g)."
                    )
        return terms

    def _each(self, operands: list[Leaf | Chain], adding: bool) -> list[Terms]:
        if columns := self._binder.columns_named(operands, self._syntax):
            return [Terms(np.array(columns), {})]
        return [self.expand(operand, adding) for operand in operands]

    def _subtract(self, terms: Terms, operands: list[Leaf | Chain], adding: bool) -> Terms:
        """Remove terms. A column that is not one goes from the spectra that are made of it."""
        binder, removed = self._binder, [self.expand(operand, not adding) for operand in operands]
        for operand, some in zip(operands, removed, strict=True):
            is_term = np.isin(some.mains, terms.mains)
            columns = some.mains[~is_term & (some.mains < binder.n_columns)]
            was_channel = bool(len(columns)) and binder.drop_channels(terms.mains, columns)
            was_term = is_term.any() or not some.interactions.keys().isdisjoint(terms.interactions)
            # The response, the weights and the like are out already, as the user wishes.
            was_set_aside = not binder.selectable[columns].all()
            if some.size and not (was_term or was_channel or was_set_aside):
                label = (
                    self._syntax.label(operand.code)
                    if isinstance(operand, Leaf)
                    else self._label(some.listed()[0])
                )
                warn(f"Subtracting {label} removes nothing: it is not among the terms before it.")
        return _difference(terms, _union(removed))

    def _label(self, term: Term) -> str:
        return ":".join(self._binder.expression(variable, "cells").label for variable in term)

    def _block(self, leaf: Leaf, adding: bool) -> Terms:
        label, n_blocks, intercept = self._syntax.label(leaf.code), len(self.blocks), self.intercept
        terms = self.expand(self._syntax.arguments_as_terms(leaf.code, label))
        if not (adding and terms.size) or (len(self.blocks), self.intercept) != (
            n_blocks,
            intercept,
        ):
            raise FormulaError(
                f"{label} must be added to the formula and hold only terms, as in "
                "y ~ x + block(a + b). Blocks do not nest."
            )
        self.blocks.append((label, terms))
        return terms

    def _leaf(self, leaf: Leaf, adding: bool) -> Terms:
        if self._binder.is_block(leaf, self._syntax):
            return self._block(leaf, adding)
        if leaf.kind != "value":
            return Terms(self._binder.variables(leaf, self._syntax), {})
        if leaf.code not in ("0", "1"):
            raise FormulaError(
                f"The number {leaf.code} is not a term. Put a column's name in backticks, "
                f"`{leaf.code}`; choose a range with cols(900, 1700); do arithmetic inside I()."
            )
        self.intercept = (leaf.code == "1") == adding
        return _NO_TERMS

    def _interact(self, symbol: str, left: Terms, right: Terms) -> Terms:
        if not left.size or not right.size:
            raise FormulaError(
                f"{symbol!r} needs a term on each side, not 0 or 1. Do arithmetic inside I(), "
                "as in I(1/x)."
            )
        if symbol == ":" and left.size == right.size == 1:
            self._warn_if_range((*left.variables(), *right.variables()))
        self._reserve({"/": right.size, "in": left.size}.get(symbol, left.size * right.size))
        firsts = [left.variables()] if symbol == "/" else left.listed()
        seconds = [right.variables()] if symbol == "in" else right.listed()
        products = _collect(first + second for first in firsts for second in seconds)
        kept = {"*": [left, right], "/": [left]}.get(symbol, [])
        return _union([*kept, products])

    def _power(self, base: Terms, exponent: Leaf | Chain) -> Terms:
        if not (isinstance(exponent, Leaf) and exponent.code.isdigit() and float(exponent.code)):
            raise FormulaError(
                "'^' between terms needs a whole number, as in (a + b + c)^2. "
                "For a power of a column, write I(x^0.5)."
            )
        if base.size == 1:
            label = self._label(base.variables())
            warn(f"{label}^{exponent.code} is just {label}, as in R. For a power, use I(x^2).")
        highest = int(min(float(exponent.code), base.size))
        _check_order(min(highest, len(base.variables())))
        sizes = range(2, highest + 1)
        # The low orders are counted first, so that an absurd power is refused early.
        for some in (sizes[:MAX_INTERACTION_ORDER], sizes[MAX_INTERACTION_ORDER:]):
            self._reserve(sum(math.comb(base.size, size) for size in some))
        listed = base.listed()
        groups = (group for size in sizes for group in itertools.combinations(listed, size))
        return _union([base, _collect(sum(group, ()) for group in groups)])

    def _reserve(self, count: int) -> None:
        self._n_formed += count
        if self._n_formed > MAX_INTERACTIONS:
            raise LimitError(
                f"The formula expands to {self._n_formed:,} or more interactions; the limit is "
                f"{MAX_INTERACTIONS:,}. Cross fewer columns, or lower the power."
            )
        check_memory(len(self._binder.table.frame), count, "The interactions")

    def _warn_if_range(self, variables: Term) -> None:
        if len(variables) == 2 and max(variables) < self._binder.n_columns:
            names = [self._binder.table.header[variable] for variable in variables]
            first, last = wavelengths(names)
            if not np.isnan(first + last):
                warn(
                    f"`{names[0]}`:`{names[1]}` is the product of two columns. "
                    f"For the range between them, write cols({first:g}, {last:g})."
                )


def _summands(operands: Iterable[Leaf | Chain]) -> list[Leaf | Chain]:
    """Open the brackets around sums."""
    summands: list[Leaf | Chain] = []
    for operand in operands:
        if isinstance(operand, Leaf) or any(symbol != "+" for symbol, _ in operand):
            summands.append(operand)
        else:
            summands += _summands(inner for _, inner in operand)
    return summands


def _check_order(order: int) -> None:
    if order > MAX_INTERACTION_ORDER:
        raise LimitError(
            f"The formula has an interaction of {order} variables; the limit is "
            f"{MAX_INTERACTION_ORDER}. Lower the power, or multiply numeric columns inside I()."
        )


def _collect(products: Iterable[Term]) -> Terms:
    found: dict[frozenset[int], Term] = {}
    for product in products:
        key = frozenset(product)
        found.setdefault(key, product if len(key) == len(product) else (*dict.fromkeys(product),))
    _check_order(max(map(len, found), default=0))
    mains = [found.pop(key)[0] for key in list(found) if len(key) == 1]
    return Terms(np.array(mains, dtype=int), found)


def _union(parts: list[Terms]) -> Terms:
    parts = [part for part in parts if len(part.mains) or part.interactions]
    if len(parts) <= 1:
        return parts[0] if parts else _NO_TERMS
    interactions: dict[frozenset[int], Term] = {}
    for part in parts:
        for key, term in part.interactions.items():
            interactions.setdefault(key, term)
    mains = np.concatenate([part.mains for part in parts])
    has_repeats = np.bincount(mains).max(initial=0) > 1
    return Terms(pd.unique(mains) if has_repeats else mains, interactions)


def _difference(terms: Terms, removed: Terms) -> Terms:
    return Terms(
        terms.mains[~np.isin(terms.mains, removed.mains)],
        {key: term for key, term in terms.interactions.items() if key not in removed.interactions},
    )
