"""How far a row lies from the calibration: within its latent space (T²), and orthogonal to it (Q).

For factors with orthonormal scores XR and loadings P, t = R'x, T² = (n - 1)‖t‖² and Q = ‖x - Pt‖².
Without factors, T² + Q = (n - 1) x'(X'X + kI)⁻¹x, a ridge leverage: T² is its part along the
principal directions of more than average variance, and Q is the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import EPS, Bools, Floats, ratio, slices
from shrinkstats.inference.factors import FactorModel
from shrinkstats.problem import Geometry, Problem
from shrinkstats.problem.geometry import column_means

_WINDOW = 1_000_000
# Shares of a row's squared length: what subtraction cannot resolve, and what rounding leaves.
_CANCELLED = 1e-5
_ROUNDING = 1e-15
_SAME = 1e-9
_LARGEST_INTENSITY = 0.99


@dataclass(frozen=True, eq=False)
class Scaling:
    """How one training set centres and scales rows of the design.

    Attributes
    ----------
    center, size
        The columns' means (zero without an intercept), and the size of their rounding errors / eps.
    free, regression, free_root
        Which columns are unpenalized; the others' regression on them; and the matrix that whitens
        them.
    inverse_scale
        The multipliers of the penalized columns, zero if constant.
    departure
        What it counts, on the scaled columns, to differ from a constant: the norm of an average
        column, as if one training row had differed.
    n
        What turns a leverage into a squared distance: n - 1 when the rows have no weights.
    """

    center: Floats
    size: Floats
    free: Bools
    regression: Floats
    free_root: Floats
    inverse_scale: Floats
    departure: float
    n: float

    @classmethod
    def of(cls, problem: Problem, index: int = 0) -> Self:
        """Describe one of a problem's sets."""
        layout, first = problem.layout, int(problem.layout.intercept)
        weight = float(problem.raw.weights[index])
        center, sd = layout.x_shift + column_means(problem, index), np.empty(len(layout.x_shift))
        spread = problem.moments.spread[index, first : layout.x.stop]
        sd[layout.order] = np.sqrt(spread.clip(min=0) / weight)
        inverse = problem.moments.free_inverse[index, first:, first:]
        sizes = np.sqrt(np.diagonal(inverse))
        values, vectors = np.linalg.eigh(ratio(inverse, np.outer(sizes, sizes)))
        squares = problem.column_squares[index]
        return cls(
            center,
            np.abs(center) + sd,
            layout.unpenalized,
            problem.moments.regression[index, first:, layout.x],
            sizes[:, None] * (vectors * np.sqrt(values.clip(min=0))) @ vectors.T,
            problem.inverse_scale[index],
            float(np.sqrt(squares.sum() / np.count_nonzero(squares))) if squares.any() else 1.0,
            weight * (1 - first / float(problem.n[index])),
        )

    def apply(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Give the whitened free columns, the scaled others, and the constants' departures."""
        centred, free, size = x - self.center, x[:, :0], self.size
        if self.free.any():
            free, centred, size = centred[:, self.free], centred[:, ~self.free], size[~self.free]
            centred -= free @ self.regression
        constant = self.inverse_scale == 0
        departures = self.departure * (np.abs(centred[:, constant]) > _SAME * size[constant])
        centred *= self.inverse_scale
        return free @ self.free_root, centred, departures

    @property
    def noise(self) -> float:
        """The squared length that rounding can give a scaled row at the centre."""
        lost = 10 * EPS * self.size[~self.free] * self.inverse_scale
        return float(lost @ lost + _ROUNDING * self.departure**2 / self.n)


@dataclass(frozen=True, eq=False)
class Metric:
    """The two distances of one training set. It holds no rows.

    Attributes
    ----------
    basis, loadings
        A scaled row x has coordinates u = x @ basis, which miss x - u @ loadings.T. ``loadings``
        is None if the basis is orthonormal.
    weights
        What each squared coordinate adds to T² and to Q, as two columns.
    missed_weight
        What the squared length of the part missed adds to Q.
    """

    scaling: Scaling
    basis: Floats
    loadings: Floats | None
    weights: Floats
    missed_weight: float

    @classmethod
    def of_factors(cls, scaling: Scaling, model: FactorModel) -> Self:
        """Measure within the factors' space, and off it."""
        weights = np.tile([scaling.n, 0.0], (model.rotation.shape[1], 1))
        return cls(scaling, model.rotation, model.loadings, weights, 1.0)

    @classmethod
    def of_leverage(cls, scaling: Scaling, geometry: Geometry, ridge: float, major: int) -> Self:
        """Split the leverage at this ridge constant after the first ``major`` directions."""
        each = scaling.n / (geometry.d**2 + ridge)
        is_major = np.arange(len(each)) < major
        weights = np.column_stack([each * is_major, each * ~is_major])
        return cls(scaling, geometry.directions, None, weights, scaling.n / ridge)

    def distances(self, x: Floats) -> Floats:
        """Give T² and Q of rows of the design, as two columns."""
        out = np.empty((len(x), 2))
        for window in slices(len(x), _WINDOW // max(x.shape[1], 1)):
            free, scaled, departures = self.scaling.apply(x[window])
            inside = scaled @ self.basis
            missed = self._missed_squares(scaled, inside) + _squares(departures)
            out[window] = inside**2 @ self.weights
            out[window] += np.column_stack(
                [self.scaling.n * _squares(free), self.missed_weight * missed]
            )
        return out

    def contributions(self, row: Floats) -> Floats:
        """Share one row's T² and Q among the design's columns, (columns, 2).

        A distance is x'Mx, and a column's share is its squared entry of M^½ x.
        """
        scaling = self.scaling
        free, scaled, departures = scaling.apply(row[None])
        inside = scaled @ self.basis
        if self.loadings is None:
            roots = self.basis @ (np.sqrt(self.weights) * inside.T)
        else:
            left, _, right = np.linalg.svd(self.basis, full_matrices=False)
            roots = left @ (right @ (np.sqrt(self.weights) * inside.T))
        missed = self._missed(scaled, inside)[0] * self._missed_squares(scaled, inside).astype(bool)
        missed[scaling.inverse_scale == 0] = departures[0]
        roots[:, 1] += np.sqrt(self.missed_weight) * missed
        out = np.zeros((len(row), 2))
        out[~scaling.free], out[scaling.free, 0] = roots**2, scaling.n * free[0] ** 2
        return out

    def _missed(self, scaled: Floats, inside: Floats) -> Floats:
        return scaled - inside @ (self.basis if self.loadings is None else self.loadings).T

    def _missed_squares(self, scaled: Floats, inside: Floats) -> Floats:
        if self.basis.shape[1] >= np.count_nonzero(self.scaling.inverse_scale):
            return np.zeros(len(scaled))
        total = _squares(scaled)
        squares: Floats
        if self.loadings is None:
            squares = total - _squares(inside)
            close = squares < _CANCELLED * total
            squares[close] = _squares(self._missed(scaled[close], inside[close]))
        else:
            squares = _squares(self._missed(scaled, inside))
        squares[squares <= _ROUNDING * total + self.scaling.noise] = 0.0
        return squares


def squared_lengths(geometry: Geometry, x: Floats) -> Floats:
    """Measure rows of the design, once they are centred and scaled."""
    windows = slices(len(x), _WINDOW // x.shape[1])
    return np.concatenate([_squares(geometry.scaled(x[window])) for window in windows])


def ledoit_wolf_ridge(geometry: Geometry, lengths: Floats, n: int) -> float:
    """Give the k for which X'X + kI is the covariance estimate of Ledoit and Wolf (2004).

    ``lengths`` are the `squared_lengths` of some or all of the ``n`` training rows.
    """
    eigenvalues, p = geometry.d**2, np.count_nonzero(geometry.inverse_scale)
    # As shares, because fourth powers of the data could overflow.
    trace = eigenvalues.sum()
    squares = np.sum(ratio(eigenvalues, trace) ** 2)
    fourth = np.mean(ratio(lengths, lengths.mean(), otherwise=1.0) ** 2) / n
    intensity = ratio(fourth - squares / n, np.maximum(squares - 1 / p, 0.0), otherwise=1.0)
    intensity = intensity.clip(EPS**0.5, _LARGEST_INTENSITY)
    return float(intensity / (1 - intensity) * trace / p)


def _squares(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares
