"""Each column's own share of the penalties, and the bounds on its coefficient.

The objective is RSS + lam * sum(l1 * |b|) + delta * sum(l2 * b^2), with lower <= b <= upper. As in
the solvers, a ``half`` is lam/2 and a correlation is x'e.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints

L1, RIDGE, LOWER, UPPER = range(4)  # the rows of `ColumnPenalties.table`


@dataclass(frozen=True, eq=False)
class ColumnPenalties:
    """Finite factors of at least 0, and bounds with lower <= 0 <= upper, on the scaled columns.

    Attributes
    ----------
    is_plain
        Whether every factor is 1 and nothing is bounded, which spares some passes.
    """

    l1: Floats
    l2: Floats
    lower: Floats
    upper: Floats
    is_plain: bool = False

    @classmethod
    def of(
        cls,
        p: int,
        l1: Floats | float = 1.0,
        l2: Floats | float = 1.0,
        lower: Floats | float = -np.inf,
        upper: Floats | float = np.inf,
    ) -> Self:
        """Spread the values over ``p`` columns. An infinite factor holds its column at zero."""
        table = np.empty((4, p))
        table[0], table[1], table[2], table[3] = l1, l2, lower, upper
        table[:, np.isinf(table[:2]).any(axis=0)] = [[1.0], [1.0], [0.0], [0.0]]
        is_plain = bool((table[:2] == 1).all() and np.isinf(table[2:]).all())
        return cls(table[0], table[1], table[2], table[3], is_plain)

    @classmethod
    def plain(cls, p: int) -> Self:
        """Give ``p`` columns factors of 1 and no bounds."""
        ones, endless = np.ones(p), np.full(p, np.inf)
        return cls(ones, ones, -endless, endless, is_plain=True)

    def take(self, columns: Ints) -> Self:
        """Keep some columns."""
        kept = slice(len(columns)) if self.is_plain else columns  # plain columns are all alike
        parts = (self.l1[kept], self.l2[kept], self.lower[kept], self.upper[kept])
        return type(self)(*parts, self.is_plain)

    def weighted(self, weights: Floats) -> Self:
        """Multiply the lasso factors by weights, which may be infinite. A factor of 0 stays 0."""
        l1 = self.l1 * np.where(self.l1 > 0, weights, 0.0)
        return self.of(len(l1), l1, self.l2, self.lower, self.upper)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether any bound is finite."""
        return not (self.is_plain or np.isinf([self.lower, self.upper]).all())

    def is_moving(self, coefs: Floats) -> Bools:
        """Tell which coefficients rest neither at zero nor at a bound."""
        moving: Bools = (coefs != 0) & (coefs > self.lower) & (coefs < self.upper)
        return moving

    def entry_halves(self, correlations: Floats) -> Floats:
        """Give the half below which each column would leave zero, at these correlations."""
        sizes = np.abs(correlations)
        if self.is_plain:
            return sizes
        sizes *= np.where(correlations > 0, self.upper > 0, self.lower < 0)
        return np.divide(sizes, self.l1, out=np.where(sizes > 0, np.inf, 0.0), where=self.l1 > 0)

    def table(self, delta: float) -> Floats:
        """Give the kernels their rows: the lasso factors, the ridge penalties and the bounds."""
        return np.array([self.l1, delta * self.l2, self.lower, self.upper])

    def misses(
        self, correlations: Floats, coefs: Floats, half: Floats | float, delta: float
    ) -> Floats:
        """Give the signed amounts by which the optimality conditions fail; zero where they hold."""
        gradient = correlations - delta * self.l2 * coefs if delta else correlations
        threshold = half if self.is_plain else half * self.l1
        misses = np.where(
            coefs == 0, _soft(gradient, threshold), gradient - threshold * np.sign(coefs)
        )
        if self.is_bounded:
            misses *= np.where(misses > 0, coefs < self.upper, coefs > self.lower)
        return misses


def _soft(values: Floats, threshold: Floats | float) -> Floats:
    # np.clip's own overhead shows on vectors this short.
    return values - np.minimum(np.maximum(values, -threshold), threshold)
