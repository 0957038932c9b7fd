"""The thin singular value decomposition X = U diag(d) V', by whichever route suits the data."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import scipy

from shrinkstats.arrays import EPS, Bools, Floats, Ints, ratio
from shrinkstats.problem.kernel import Kernel
from shrinkstats.problem.path import Basis
from shrinkstats.problem.precision import RESIDUAL_LIMIT, SQUARED_NOISE, LostPrecisionError
from shrinkstats.problem.threads import one_thread, row_products

_NEVER_THREADED, _WORTH_THREADS = 25, 400
# Columns whose norms differ by more than this can hide a real direction among rounding errors.
_GRADED_RATIO = 100.0
_PLAIN_SVD_CONDITION = 1e6


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Each training set in canonical coordinates. Entries beyond a set's rank are zero.

    Attributes
    ----------
    d
        Singular values, decreasing, (sets, m), with m at least 1.
    z
        U'Y, (sets, m, q).
    basis
        V.
    residual
        Cross-products of the least squares residuals, (sets, q, q); zero when saturated.
    dof
        The dimension of the space that the centred responses lie in.
    max_rank
        The rank that X would have without exact collinearity.
    left
        U, where it came for free.
    """

    d: Floats
    z: Floats
    basis: Basis
    residual: Floats
    dof: Floats
    max_rank: Floats
    left: Floats | None = None

    @property
    def eigenvalues(self) -> Floats:
        """The eigenvalues of X'X."""
        return self.d**2

    @property
    def rank(self) -> Ints:
        """Each set's numerical rank."""
        rank: Ints = np.count_nonzero(self.d, axis=1)
        return rank

    @property
    def rss(self) -> Floats:
        """The least squares residual sums of squares, (sets, q)."""
        return np.diagonal(self.residual, 0, 1, 2)

    @property
    def least_positive(self) -> Floats:
        """The smallest eigenvalue that is not zero; infinite if there is none."""
        least: Floats = np.where(self.d > 0, self.eigenvalues, np.inf).min(axis=1)
        return least

    @property
    def smallest(self) -> Floats:
        """The smallest eigenvalue that least squares inverts: zero under exact collinearity."""
        return np.where(self.rank < self.max_rank, 0.0, self.least_positive)

    def select(self, responses: slice, y_scale: Floats) -> "Spectrum":
        """Keep some of the responses, divided by their scales."""
        scale = y_scale[:, None, :]
        residual = self.residual[:, responses, responses] / scale / scale.mT
        z = self.z[:, :, responses] / scale
        return Spectrum(self.d, z, self.basis, residual, self.dof, self.max_rank, self.left)


class Bounds(NamedTuple):
    """What is known of each set beforehand. ``norms`` is None for columns of one size."""

    n: Floats
    dof: Floats
    max_rank: Floats
    norms: Floats | None


def from_cross_products(products: Floats, p: int, bounds: Bounds) -> Spectrum:
    """Decompose X'X, given the cross-products of [X Y]."""
    if p == 0:
        return _empty(products, bounds)
    d, right = _roots(products[:, :p, :p], bounds)
    z = (right.mT @ products[:, :p, p:]) * ratio(1.0, d)[:, :, None]
    residual = products[:, p:, p:] - z.mT @ z
    spectrum = _finish(d, z, Basis((right,)), residual, bounds)
    unsaturated = (spectrum.rank < bounds.dof)[:, None]
    total = np.diagonal(products, 0, 1, 2)[:, p:]
    if (unsaturated & (spectrum.rss < RESIDUAL_LIMIT * total)).any():
        raise LostPrecisionError
    return spectrum


def from_wide_rows(x: Floats, y: Floats, bounds: Bounds) -> Spectrum:
    """Decompose XX', leaving V as the product X' U / d."""
    d, left = _roots(row_products(x[0])[None] if len(x) == 1 else x @ x.mT, bounds)
    return _from_left(d, left, y, Basis((x.mT, left * ratio(1.0, d)[:, None, :])), bounds)


def from_kernel(kernel: Kernel, bounds: Bounds) -> Spectrum:
    """Do the same where X is never formed."""
    d, left = _roots(kernel.matrix, bounds)
    left = kernel.centred(left)
    basis = kernel.rows.times(kernel.on_shared_rows(left * ratio(1.0, d)[:, None, :]))
    return _from_left(d, left, kernel.y, basis, bounds)


def from_rows(x: Floats, y: Floats, bounds: Bounds, magnitudes: Floats) -> Spectrum:
    """Decompose the rows themselves, given the columns' norms before centring."""
    p = x.shape[2]
    if p == 0:
        return _empty(y.mT @ y, bounds)
    left, d, right = _truncated_svd(x, bounds, magnitudes)
    if bounds.norms is not None:
        last = np.take_along_axis(d, np.maximum(bounds.max_rank - 1, 0).astype(int)[:, None], 1)
        doubtful = _is_graded(bounds.norms) & (last[:, 0] * _PLAIN_SVD_CONDITION < d[:, 0])
        for index in np.flatnonzero(doubtful):
            one = slice(index, index + 1)
            its_bounds = Bounds(*(part[one] for part in bounds if part is not None))
            left[index], d[index], right[index] = _graded_svd(x[one], its_bounds, magnitudes[one])
    return _from_left(d, left, y, Basis((right * (d > 0)[:, None, :],)), bounds)


def _roots(symmetric: Floats, bounds: Bounds) -> tuple[Floats, Floats]:
    with one_thread(_NEVER_THREADED < symmetric.shape[1] < _WORTH_THREADS):
        values, vectors = np.linalg.eigh(symmetric)
    size = max(int(bounds.max_rank.max()), 1)
    values, vectors = values[:, ::-1][:, :size], vectors[:, :, ::-1][:, :, :size]
    kept = (values > SQUARED_NOISE * values[:, :1]) & (np.arange(size) < bounds.max_rank[:, None])
    deficient = kept.sum(axis=1) < bounds.max_rank
    if bounds.norms is not None and (deficient & _is_graded(bounds.norms)).any():
        raise LostPrecisionError
    return np.sqrt(values * kept + 0.0), vectors * kept[:, None, :]


def _truncated_svd(x: Floats, bounds: Bounds, magnitudes: Floats) -> tuple[Floats, Floats, Floats]:
    if x.shape[1] < x.shape[2]:
        # LAPACK is about twice as fast on the tall orientation.
        right, d, left = np.linalg.svd(x.mT, full_matrices=False)
        left = left.mT
    else:
        left, d, right = np.linalg.svd(x, full_matrices=False)
        right = right.mT
    noise = np.maximum(bounds.n, x.shape[2]) * d[:, 0] + np.linalg.norm(magnitudes, axis=1)
    kept = (d > EPS * noise[:, None]) & (np.arange(d.shape[1]) < bounds.max_rank[:, None])
    return left, d * kept, right


def _is_graded(norms: Floats) -> Bools:
    least = np.where(norms > 0, norms, np.inf).min(axis=1)
    graded: Bools = norms.max(axis=1) > _GRADED_RATIO * least
    return graded


def _graded_svd(x: Floats, bounds: Bounds, magnitudes: Floats) -> tuple[Floats, Floats, Floats]:
    """Judge one set's rank on unit columns, then restore their sizes by Jacobi's method.

    Jacobi's method finds small singular values to full relative accuracy however the columns
    are scaled (Drmač and Veselić 2008).
    """
    assert bounds.norms is not None
    inverse = ratio(1.0, bounds.norms)
    left, d, right = (
        part[0] for part in _truncated_svd(x * inverse[:, None, :], bounds, magnitudes * inverse)
    )
    rank = np.count_nonzero(d)
    restored = bounds.norms[0][:, None] * right[:, :rank] * d[:rank]
    values, new_right, turn, work, _, _ = scipy.linalg.lapack.dgejsv(restored, joba=2, jobr=0)
    values *= work[0] / work[1]
    # A tiny entry of V matters when its column is huge; refine those until XV = U diag(d).
    pseudo_inverse = inverse[0][:, None] * right[:, :rank] / d[:rank]
    matters = bounds.norms[0][:, None] >= values
    for _ in range(3):
        new_right += matters * (pseudo_inverse @ (turn * values - restored.T @ new_right))
    left[:, :rank], d[:rank], right[:, :rank] = left[:, :rank] @ turn, values, new_right
    return left, d, right


def _from_left(d: Floats, left: Floats, y: Floats, basis: Basis, bounds: Bounds) -> Spectrum:
    left = left * (d > 0)[:, None, :]
    z = left.mT @ y
    residuals = y - left @ z
    return replace(_finish(d, z, basis, residuals.mT @ residuals, bounds), left=left)


def _finish(d: Floats, z: Floats, basis: Basis, residual: Floats, bounds: Bounds) -> Spectrum:
    unsaturated = np.count_nonzero(d, axis=1) < bounds.dof
    return Spectrum(d, z, basis, residual * unsaturated[:, None, None], bounds.dof, bounds.max_rank)


def _empty(residual: Floats, bounds: Bounds) -> Spectrum:
    n_sets, q, _ = residual.shape
    basis = Basis((np.zeros((n_sets, 0, 1)),))
    return _finish(np.zeros((n_sets, 1)), np.zeros((n_sets, 1, q)), basis, residual, bounds)
