"""Held-out leverages and residuals of ridge regression from one decomposition.

With H the block of the hat matrix for the rows left out, their residuals become (I - H)⁻¹e, and
their leverages the diagonal of (I - H)⁻¹ - I (Cook and Weisberg 1982). The columns keep the scales
of all the rows, which `rescaling` allows for.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shrinkstats.arrays import Floats, ratio

_SPARE_VECTORS, _ITERATIONS = 10, 8
_CANCELLED, _SETTLED = 1e-9, 1e-10


@dataclass(frozen=True, eq=False)
class Deletion:
    """Some rows left out of a fit that has an intercept.

    Attributes
    ----------
    z, weights
        Their coordinates along the principal directions of all the rows, and their weights.
    d, total_weight, ridge
        The singular values, the weight of all the rows, and the ridge constant.
    """

    z: Floats
    weights: Floats
    d: Floats
    total_weight: float
    ridge: float

    @cached_property
    def inverse(self) -> Floats:
        """(I - H)⁻¹."""
        root = np.c_[self.z / np.sqrt(self.d**2 + self.ridge), np.ones(len(self.z))]
        root[:, -1] /= np.sqrt(self.total_weight)
        root *= np.sqrt(self.weights)[:, None]
        inverse: Floats = np.linalg.inv(np.eye(len(root)) - root @ root.T)
        return inverse

    def residuals(self, fitted_residuals: Floats) -> Floats:
        """Turn the rows' residuals in the whole fit, (rows, q), into held-out ones."""
        root = np.sqrt(self.weights)[:, None]
        residuals: Floats = self.inverse @ (root * fitted_residuals) / root
        return residuals

    def leverages(self, major: int) -> Floats:
        """Split each row's leverage after the ``major`` first directions of the other rows."""
        left = self.total_weight - self.weights.sum()
        whole = (np.diagonal(self.inverse) - 1) / self.weights - 1 / left
        mean = -self.weights @ self.z / left
        removed = np.vstack([self.z * np.sqrt(self.weights)[:, None], np.sqrt(left) * mean])
        values, vectors = _leading(self.d**2, removed, major)
        within = ((self.z - mean) @ vectors) ** 2 @ (1 / (values + self.ridge))
        rest = np.where(whole - within > _CANCELLED * whole, whole - within, 0.0)
        return np.column_stack([within, rest])


def rescaling(
    rows: Floats, weights: Floats, total_weight: float, squares: Floats, scale_power: float
) -> Floats:
    """Give the factor on the squared length of rows left out, if the others set the scales.

    The ``rows``, which are overwritten, are centred and scaled by all the rows, whose columns have
    the weighted sums of ``squares``.
    """
    left = total_weight - weights.sum()
    mean = -weights @ rows / left
    variance = (squares - np.einsum("i,ij,ij->j", weights, rows, rows)) / left - mean**2
    change = ratio(variance * total_weight, squares)
    # A column that only these rows vary in already counts about as a departure would.
    factors = np.where(change > _CANCELLED, change, 1.0) ** -scale_power
    rows -= mean
    rows *= rows
    return ratio(rows @ factors, rows.sum(axis=1), otherwise=1.0)


def _leading(diagonal: Floats, removed: Floats, count: int) -> tuple[Floats, Floats]:
    """Give the ``count`` largest eigenvalues of diag(diagonal) - R'R, with their vectors."""
    size = 2 * count + _SPARE_VECTORS
    if 4 * size > len(diagonal):
        values, vectors = np.linalg.eigh(np.diag(diagonal) - removed.T @ removed)
        return values[-count:], vectors[:, -count:]
    basis = np.eye(len(diagonal), size)
    for done in range(1, _ITERATIONS + 1):
        basis, growth = np.linalg.qr(diagonal[:, None] * basis - removed.T @ (removed @ basis))
        # Each round shrinks the error by the ratio of the first eigenvalue missed to the last kept.
        if diagonal[size] < _SETTLED ** (1 / done) * np.abs(np.diagonal(growth)[:count]).min():
            break
    part = removed @ basis
    values, vectors = np.linalg.eigh((basis.T * diagonal) @ basis - part.T @ part)
    return values[-count:], basis @ vectors[:, -count:]
