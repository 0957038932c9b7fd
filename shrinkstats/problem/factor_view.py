"""One training set's factor, read through the rows that all the sets share."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.problem.problem import Problem

# Up to this many numbers, a copy of the factor is cheaper than centring its parts on demand.
_SMALL = 50_000


@dataclass(frozen=True, eq=False)
class FactorView:
    """The matrix F = (rows[held] - free @ regression) * scale, which is never formed.

    F'F is the set's X'X, and F'response its X'y. A method that needs only a few columns, and
    products with all of them, is spared a copy of the data for every fold.
    """

    rows: Floats
    held: Ints
    free: Floats
    regression: Floats
    scale: Floats
    response: Floats

    @classmethod
    def plain(cls, factor: Floats, response: Floats) -> Self:
        """View a factor that already exists."""
        r, p = factor.shape
        return cls(factor, np.arange(r), np.zeros((r, 0)), np.zeros((0, p)), np.ones(p), response)

    @classmethod
    def each_of(cls, problem: Problem) -> list[Self]:
        """View every set of a problem that has a factor and one response."""
        raw, layout = problem.raw, problem.layout
        if problem.exact or raw.rows.size <= _SMALL:
            return [cls.plain(x, y[:, 0].copy()) for x, y in zip(*problem.factor(), strict=True)]
        views = []
        responses = problem.response_weights()[:, 0] * (problem.syy > 0) / problem.y_scale
        for index, weights in enumerate(responses):
            held, used = np.flatnonzero(raw.mask[index]), np.flatnonzero(weights)
            free, response = (
                raw.rows[held, : layout.n_free],
                raw.rows[np.ix_(held, used)] @ weights[used],
            )
            regression, scale = (
                problem.moments.regression[index, :, layout.x],
                problem.inverse_scale[index],
            )
            views.append(cls(raw.rows[:, layout.x], held, free, regression, scale, response))
        return views

    def columns(self, which: Ints) -> Floats:
        """Form some columns of F."""
        columns = self.rows.T[which].take(self.held, axis=1)
        columns -= np.dot(self.regression[:, which].T, self.free.T)
        columns *= self.scale[which, None]
        return columns.T

    def correlate(self, vectors: Floats) -> Floats:
        """Multiply row vectors (k, rows of F) by F."""
        spread = np.zeros((len(vectors), len(self.rows)))
        spread[:, self.held] = vectors
        products = spread @ self.rows
        products -= np.dot(vectors @ self.free, self.regression)
        products *= self.scale
        return products
