"""Inner products of the residuals with the fit and with the predictors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.problem import Path, Problem


@dataclass(frozen=True, eq=False)
class ResidualProducts:
    """Weighted sums on the centred, scaled predictors, with the responses in their own units.

    Attributes
    ----------
    coefficients
        b, (p, q).
    with_residuals, with_fit
        X'e and X'ŷ, (p, q).
    column_squares
        The diagonal of X'X.
    """

    coefficients: Floats
    with_residuals: Floats
    with_fit: Floats
    column_squares: Floats

    @classmethod
    def of(cls, problem: Problem, path: Path) -> Self:
        """Compute them for one training set and one candidate."""
        b, y_scale = path.coefficients()[0, :, 0], problem.y_scale[0]
        with_fit = problem.product(b.T[None])[0].T
        with_residuals = problem.sxy[0] - with_fit
        return cls(
            b * y_scale, with_residuals * y_scale, with_fit * y_scale, problem.column_squares[0]
        )

    @property
    def inner_product(self) -> Floats:
        """e'ŷ for each response."""
        products: Floats = np.einsum("pq,pq->q", self.coefficients, self.with_residuals)
        return products

    @property
    def fit_squares(self) -> Floats:
        """ŷ'ŷ for each response."""
        squares: Floats = np.einsum("pq,pq->q", self.coefficients, self.with_fit).clip(min=0)
        return squares
