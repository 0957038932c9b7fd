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
# A variable, with the number of one column if each of its columns is a term, and otherwise 0.
Part = tuple[int, int]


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
        # The header has its table of names at hand. Slicing or searching a part would build one.
        plain: pd.Index = pd.Index(self.header.array[as_slice(self.plain)], dtype=self.header.dtype)
        if not self.products and ("Intercept" not in self.header or "Intercept" not in plain):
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
        new_terms, within = np.ones(self.n_columns, dtype=int), np.zeros(self.n_columns, dtype=int)
        for product in self.products:
            columns = slice(product.start, product.stop)
            within[columns] = self._terms_within(product)
            new_terms[columns] = 0
            new_terms[product.stop - 1] = within[columns].max() + 1
        terms: Ints = np.cumsum(new_terms) - new_terms + within
        return terms

    @cached_property
    def term_names(self) -> list[str]:
        """For each term, its label."""
        firsts = np.unique(self.term_of_column, return_index=True)[1]
        names: list[str] = self.names[firsts].tolist()
        for product in self.products:
            variables = [self.variables[at] for at in reversed(product.variables)]
            if not all(v.separate for v in variables):
                parts = [v.labels() if v.separate else [v.expression.label] for v in variables]
                labels = [":".join(reversed(each)) for each in itertools.product(*parts)]
                first = self.term_of_column[product.start]
                names[first : first + len(labels)] = labels
        return distinct_names(names)

    def parts_of_terms(self, product: Product) -> Iterator[tuple[Part, ...]]:
        """Give what each of a product's terms multiplies, in the terms' order."""
        each = [[(at, k) for k in range(self._n_terms(at))] for at in reversed(product.variables)]
        return itertools.product(*each)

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

    def _n_terms(self, at: int) -> int:
        return self.variables[at].width() if self.variables[at].separate else 1

    def _terms_within(self, product: Product) -> Ints:
        """Number a product's terms. Each column of a selector has its own, with all the levels."""
        numbers = []
        for piece in product.pieces:
            counts = [self._n_terms(at) for at, _ in piece]
            widths = [self.variables[at].width(full) for at, full in piece]
            terms = np.arange(math.prod(counts)).reshape(counts, order="F")
            numbers.append(np.broadcast_to(terms, widths).ravel(order="F"))
        return np.concatenate(numbers)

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
