"""The principal components of one class, and the distances of any row from them (Wold 1976).

With scores t and eigenvalues ℓ, T² = (n - 1) Σ t²/ℓ, and Q is the squared distance from their span.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.distance_laws import HotellingLaw
from shrinkstats.methods.base import Factors
from shrinkstats.problem import Problem

# A Q below this share of the squared distance from the centre is what subtraction leaves of zero.
_ROUNDING = 1e-11


@dataclass(frozen=True, eq=False)
class Components:
    """A class's components in each of a batch of training sets.

    Attributes
    ----------
    center, inverse_scale
        The class's own, (sets, 1, p), for rows less the layout's shift.
    directions
        Unit vectors, (sets, p, k), zero where a set has run out.
    precisions
        The scores' inverse variances, (sets, 1, k).
    n
        Each set's rows.
    """

    center: Floats
    inverse_scale: Floats
    directions: Floats
    precisions: Floats
    n: Floats

    @classmethod
    def of(cls, problem: Problem, factors: Factors, overall_scale: Floats) -> Self:
        """Describe the sets of a problem.

        A column that is constant in the class is multiplied by its ``overall_scale``, so that a
        row which differs there is still seen to differ.
        """
        inverse_squares = (factors.rotation**2).sum(axis=1, keepdims=True)
        per_row = problem.raw.weights * (problem.n - 1) / problem.n
        return cls(
            problem.moments.regression[:, :1, problem.layout.x],
            np.where(problem.live, problem.inverse_scale, overall_scale)[:, None, :],
            factors.weights * (inverse_squares > 0),
            inverse_squares * per_row[:, None, None],
            problem.n,
        )

    @property
    def ranks(self) -> Ints:
        """How many components each set has."""
        ranks: Ints = np.count_nonzero(self.precisions[:, 0], axis=1)
        return ranks

    def scaled(self, x: Floats) -> Floats:
        """Centre and scale rows (sets, rows, p)."""
        scaled = x - self.center
        scaled *= self.inverse_scale
        return scaled

    def distances(self, x: Floats, counts: Ints) -> tuple[Floats, Floats]:
        """Give T² and Q of rows (sets, rows, p) by count of components: (sets, rows, counts)."""
        scaled = self.scaled(x)
        squares = (scaled @ self.directions) ** 2
        total = np.einsum("brp,brp->br", scaled, scaled)[..., None]
        kept = (np.arange(squares.shape[2])[:, None] < counts).astype(float)
        q = total - squares @ kept
        q[q < _ROUNDING * total] = 0.0
        return squares @ (self.precisions.mT * kept), q

    def law(self, index: int, count: int) -> HotellingLaw:
        """Give the law of a new member's T² in one set."""
        return HotellingLaw(float(self.n[index]), int(min(count, self.ranks[index])))

    def hotelling_pvalues(self, t2: Floats, counts: Ints) -> Floats:
        """Judge the T² that `distances` gave, each by its own law."""
        pvalues = np.empty_like(t2)
        sizes = np.column_stack([self.n, self.ranks])
        for first in np.unique(sizes, axis=0, return_index=True)[1]:
            alike = (sizes == sizes[first]).all(axis=1)
            for place, count in enumerate(counts):
                pvalues[alike, :, place] = self.law(first, count).pvalue(t2[alike, :, place])
        return pvalues

    @property
    def loadings(self) -> Floats:
        """The first set's directions, (p, k), each with its largest entry positive."""
        directions = self.directions[0, :, : self.ranks[0]]
        largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=0)[None], axis=0)
        return np.asarray(directions * np.sign(largest))

    def contributions(self, row: Floats) -> Floats:
        """Share a row's T² and Q in the first set among the columns, (p, 2)."""
        scaled, directions = self.scaled(row[None, None])[0, 0], self.directions[0]
        scores = scaled @ directions
        within = directions @ (scores * np.sqrt(self.precisions[0, 0]))
        has_q = self.distances(row[None, None], self.ranks)[1].item() > 0
        return np.asarray(np.column_stack([within, (scaled - directions @ scores) * has_q]) ** 2)
