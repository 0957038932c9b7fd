"""The latent factors of a fit: loadings, explained variance and variable importance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.methods.base import Factors
from shrinkstats.problem import Problem


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Factors with orthonormal scores T = XR, signed so that each one's largest weight is positive.

    Attributes
    ----------
    center, inverse_scale
        X is ``(x - center) * inverse_scale`` for a row x of the design.
    y_center, y_scale
        The responses' means, and what the method divided them by.
    rotation, weights, loadings
        R, the unit weight vectors, and X'T; each (p, k).
    y_loadings
        Y'T in the responses' own units, (q, k).
    x_squares, y_squares
        The total sum of squares of X, and that of each response.
    """

    center: Floats
    inverse_scale: Floats
    y_center: Floats
    y_scale: Floats
    rotation: Floats
    weights: Floats
    loadings: Floats
    y_loadings: Floats
    x_squares: float
    y_squares: Floats

    @classmethod
    def of(cls, problem: Problem, factors: Factors, index: int = 0) -> Self:
        """Describe the factors of one of a problem's sets."""
        layout, y_scale = problem.layout, problem.y_scale[index]
        real = factors.rotation[index].any(axis=0)
        weights = factors.weights[index][:, real]
        signs = np.sign(weights[np.abs(weights).argmax(axis=0), np.arange(weights.shape[1])])
        rotation = factors.rotation[index][:, real] * signs
        means = problem.moments.regression[index].sum(axis=0)
        return cls(
            layout.x_shift + means[layout.x],
            problem.inverse_scale[index],
            (layout.y_shift + means[layout.y])[problem.responses],
            y_scale,
            rotation,
            weights * signs,
            problem.product(factors.rotation.mT)[index].T[:, real] * signs,
            (problem.sxy[index] * y_scale).T @ rotation,
            float(problem.column_squares[index].sum()),
            problem.syy[index] * y_scale**2,
        )

    @property
    def score_lengths(self) -> Floats:
        """The norms of the conventional scores, which are those of unit weight vectors."""
        lengths: Floats = 1.0 / np.abs((self.rotation * self.weights).sum(axis=0))
        return lengths

    def scaled(self, x: Floats) -> Floats:
        """Centre and scale rows of the design."""
        return (x - self.center) * self.inverse_scale

    def scores(self, x: Floats) -> Floats:
        """Give the conventional scores of rows of the design."""
        return self.scaled(x) @ (self.rotation * self.score_lengths)

    def y_scores(self, x: Floats, y: Floats) -> Floats:
        """Project what the earlier factors leave of the scaled responses on each y loading."""
        loadings = self.y_loadings / self.y_scale[:, None]
        scaled = (y - self.y_center) / self.y_scale
        earlier = self.scaled(x) @ self.rotation @ np.triu(loadings.T @ loadings, 1)
        return ratio(scaled @ loadings - earlier, (loadings**2).sum(axis=0)) * self.score_lengths

    def vip(self) -> Floats:
        """Give variable importance in projection (Wold, Johansson and Cocchi 1993)."""
        explained = ((self.y_loadings / self.y_scale[:, None]) ** 2).sum(axis=0)
        return np.sqrt(ratio(len(self.weights) * self.weights**2 @ explained, explained.sum()))
