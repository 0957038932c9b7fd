"""Which columns the right side of a formula makes, what they are called, and their values."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.formula.axis import wavelengths
from shrinkstats.formula.blocks import TermBlock
from shrinkstats.formula.expressions import Expression
from shrinkstats.formula.tables import as_slice
from shrinkstats.formula.variables import Variable

# Variables to multiply, each with whether a factor has a column for every level.
Piece = tuple[tuple[int, bool], ...]


class Product(NamedTuple):
    """A term that must be computed: its variables, and the pieces that make up its columns."""

    start: int
    stop: int
    variables: tuple[int, ...]
    pieces: tuple[Piece, ...]


def piece_width(piece: Piece, variables: dict[int, Variable]) -> int:
    """Return the number of columns in a piece."""
    return math.prod(variables[variable].width(full) for variable, full in piece)


@dataclass(frozen=True, eq=False)
class TermLayout:
    """The columns of a design.

    Those at ``plain_at`` are copies of the table's columns at ``plain``; ``products`` are the rest.
    """

    header: pd.Index
    plain: Ints
    plain_at: Ints
    variables: dict[int, Variable]
    products: list[Product]
    unpenalized: Bools
    blocks: tuple[TermBlock, ...] = ()

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.unpenalized)

    @property
    def expressions(self) -> list[Expression]:
        """The expressions that the products need."""
        return [variable.expression for variable in self.variables.values()]

    def fill(
        self, out: Floats, values: dict[int, Any], products: list[Product] | None = None
    ) -> None:
        """Compute all the products, or some, from their variables' values into ``out``."""

        @functools.cache
        def columns(variable: int, full: bool) -> Floats:
            return self.variables[variable].columns(values[variable], full)

        with np.errstate(all="ignore"):
            for product in self.products if products is None else products:
                start = product.start
                for piece in product.pieces:
                    block = functools.reduce(_row_products, (columns(*part) for part in piece))
                    out[:, start : start + block.shape[1]] = block
                    start += block.shape[1]

    @cached_property
    def names(self) -> pd.Index:
        """Unique labels, none of them ``Intercept``."""
        plain = self.header[as_slice(self.plain)].rename(None)
        if not self.products and "Intercept" not in plain:
            return plain
        names = np.empty(self.n_columns, dtype=object)
        for product in self.products:
            names[product.start : product.stop] = list(self._labels(product))
        # A column named like a term, such as "log(x)", is told from it by backticks.
        taken = {"Intercept", *names.tolist()}
        names[self.plain_at] = [f"`{name}`" if name in taken else name for name in plain.tolist()]
        return pd.Index(distinct_names(["Intercept", *names.tolist()])[1:], dtype="str")

    @cached_property
    def term_of_column(self) -> Ints:
        """For each column, the number of its term."""
        starts_a_term = np.ones(self.n_columns, dtype=bool)
        for product in self.products:
            starts_a_term[product.start + 1 : product.stop] = self._is_separate(product)
        terms: Ints = np.cumsum(starts_a_term) - 1
        return terms

    @cached_property
    def term_names(self) -> list[str]:
        """For each term, its label."""
        names: list[str] = self.names.tolist()
        for product in self.products:
            if not self._is_separate(product):
                labels = (self.variables[at].expression.label for at in product.variables)
                names[product.start] = ":".join(labels)
        firsts = np.flatnonzero(np.diff(self.term_of_column, prepend=-1))
        return distinct_names([names[first] for first in firsts.tolist()])

    @cached_property
    def is_indicator(self) -> Bools:
        """Which columns code only factors and booleans."""
        flags = np.zeros(self.n_columns, dtype=bool)
        for start, stop, variables, _ in self.products:
            flags[start:stop] = all(self.variables[at].indicator for at in variables)
        return flags

    @cached_property
    def axis(self) -> Floats:
        """For each column, the wavelength in its header, or NaN."""
        axis = np.full(self.n_columns, np.nan)
        axis[self.plain_at] = wavelengths(self.header[as_slice(self.plain)])
        for start, stop, variables, _ in self.products:
            first = self.variables[variables[0]]
            if len(variables) == 1 and first.separate and first.names is not None:
                axis[start:stop] = wavelengths(first.names)
        return axis

    @cached_property
    def source_magnitudes(self) -> Floats | None:
        """For each column, the size of the numbers whose rounding errors it inherits, if any do."""
        magnitudes = np.zeros(self.n_columns)
        for start, stop, variables, _ in self.products:
            numeric = [self.variables[at] for at in variables if not self.variables[at].indicator]
            magnitudes[start:stop] = numeric[0].magnitude if len(numeric) == 1 else 0.0
        return magnitudes if magnitudes.any() else None

    def _is_separate(self, product: Product) -> bool:
        return any(self.variables[at].separate for at in product.variables)

    def _labels(self, product: Product) -> Iterator[str]:
        for piece in product.pieces:
            parts = [self.variables[at].labels(full) for at, full in reversed(piece)]
            yield from (":".join(reversed(labels)) for labels in itertools.product(*parts))


def _row_products(a: Floats, b: Floats) -> Floats:
    """Multiply each column of ``a`` by each of ``b``; as in R, the first varies fastest."""
    return (b[:, :, None] * a[:, None, :]).reshape(len(a), a.shape[1] * b.shape[1])


def distinct_names(names: list[str]) -> list[str]:
    """Number the repeats among some names."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    counts: dict[str, int] = {}
    distinct = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        while counts[name] > 1 and f"{name} #{counts[name]}" in taken:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name} #{counts[name]}")
    return distinct
