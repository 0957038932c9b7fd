"""The latent factors of a fit: loadings, explained variance and variable importance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio
from shrinkstats.methods.base import Factors
from shrinkstats.problem import Problem

_NEGLIGIBLE = 1e-24


@dataclass(frozen=True, eq=False)
class Covariates:
    """The unpenalized columns, whose effect is taken out before any factor is extracted.

    Attributes
    ----------
    columns, center
        Which of the design's columns they are, and their means (zero without an intercept).
    x_slopes, y_slopes
        The regressions of the other columns, and of the responses, on them.
    inverse
        The inverse of their centred cross-products.
    explained
        The sum of squares of each response that they account for.
    """

    columns: Bools
    center: Floats
    x_slopes: Floats
    y_slopes: Floats
    inverse: Floats
    explained: Floats

    def centred(self, x: Floats) -> Floats:
        """Pick them from rows of the design."""
        return x[:, self.columns] - self.center


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Factors with orthonormal scores T = XR, signed so that each one's largest weight is positive.

    Attributes
    ----------
    center, inverse_scale
        X is ``(x - center) * inverse_scale`` for a row x of the design, less what the
        ``covariates`` explain, if there are any. They have no row in any of these arrays.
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
    covariates: Covariates | None = None

    @classmethod
    def of(cls, problem: Problem, factors: Factors) -> Self:
        """Describe the factors of a problem of one set."""
        return cls.of_each(problem, factors)[0]

    @classmethod
    def of_each(cls, problem: Problem, factors: Factors) -> list[Self]:
        """Describe the factors of each of a problem's sets."""
        loadings = problem.product(factors.rotation.mT).mT
        return [cls._of_set(problem, factors, own, index) for index, own in enumerate(loadings)]

    @classmethod
    def _of_set(cls, problem: Problem, factors: Factors, loadings: Floats, index: int) -> Self:
        layout, y_scale = problem.layout, problem.y_scale[index]
        real = factors.rotation[index].any(axis=0)
        weights = factors.weights[index][:, real]
        signs = np.sign(weights[np.abs(weights).argmax(axis=0), np.arange(weights.shape[1])])
        rotation = factors.rotation[index][:, real] * signs
        moments, first = problem.moments, int(layout.intercept)
        means, shift = np.zeros(layout.width), layout.x_shift
        if layout.intercept:
            means = problem.raw.free_products[index, 0] / problem.raw.weights[index]
        y_squares, covariates = moments.spread[index, layout.y][problem.responses], None
        if layout.unpenalized.any():
            covariates = Covariates(
                layout.unpenalized,
                shift[layout.unpenalized] + means[first : layout.n_free],
                moments.regression[index, first:, layout.x],
                moments.regression[index, first:, layout.y][:, problem.responses],
                moments.free_inverse[index, first:, first:],
                y_squares - problem.syy[index] * y_scale**2,
            )
        return cls(
            shift[layout.penalized] + means[layout.x],
            problem.inverse_scale[index],
            (layout.y_shift + means[layout.y])[problem.responses],
            y_scale,
            rotation,
            weights * signs,
            loadings[:, real] * signs,
            (problem.sxy[index] * y_scale).T @ rotation,
            float(problem.column_squares[index].sum()),
            y_squares,
            covariates,
        )

    @property
    def score_lengths(self) -> Floats:
        """The norms of the conventional scores, which are those of unit weight vectors."""
        lengths: Floats = 1.0 / np.abs((self.rotation * self.weights).sum(axis=0))
        return lengths

    def scaled(self, x: Floats) -> Floats:
        """Centre and scale rows of the design."""
        if (free := self.covariates) is not None:
            x = x[:, ~free.columns] - free.centred(x) @ free.x_slopes
        return (x - self.center) * self.inverse_scale

    def leverage(self, x: Floats) -> Floats:
        """Give what the factors and the covariates add to the leverage of rows of weight 1."""
        leverage: Floats = ((self.scaled(x) @ self.rotation) ** 2).sum(axis=1)
        if (free := self.covariates) is not None:
            centred = free.centred(x)
            leverage += (centred @ free.inverse * centred).sum(axis=1)
        return leverage

    def scores(self, x: Floats) -> Floats:
        """Give the conventional scores of rows of the design."""
        return self.scaled(x) @ (self.rotation * self.score_lengths)

    def y_scores(self, x: Floats, y: Floats) -> Floats:
        """Project what the earlier factors leave of the scaled responses on each y loading."""
        loadings = self.y_loadings / self.y_scale[:, None]
        if (free := self.covariates) is not None:
            y = y - free.centred(x) @ free.y_slopes
        scaled = (y - self.y_center) / self.y_scale
        earlier = self.scaled(x) @ self.rotation @ np.triu(loadings.T @ loadings, 1)
        # A factor that is orthogonal to the responses has loadings of mere rounding error.
        squares = (loadings**2).sum(axis=0)
        squares *= squares > _NEGLIGIBLE * squares.sum()
        return ratio(scaled @ loadings - earlier, squares) * self.score_lengths

    def vip(self) -> Floats:
        """Give variable importance in projection (Wold, Johansson and Cocchi 1993)."""
        explained = ((self.y_loadings / self.y_scale[:, None]) ** 2).sum(axis=0)
        return np.sqrt(ratio(len(self.weights) * self.weights**2 @ explained, explained.sum()))
