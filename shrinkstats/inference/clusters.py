"""Sandwich covariances of estimates that are linear in the response, for rows in clusters.

An estimate is a'Q'y, where Q has orthonormal columns, and the fit that gives the residuals has the
hat matrix H = Q diag(f) Q'. Its variance is Σ (a'Q_g'A_g e_g)² over the clusters, with
A_g = (I - H_gg)^-power: 0 is CR0, 1/2 is CR2 and 1 is CR3 (Bell and McCaffrey 2002). With a row
for a cluster they are HC0, HC2 and HC3 (MacKinnon and White 1985).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio, slices

# A cluster that leaves less than this of a direction to the others decides it alone.
_NO_ROOM = 1e-8
_INVOLVED = 1e-6
_MANY, _AT_ONCE = 200, 16  # degrees of freedom for each column; estimates in one product
# A row's own variance over its cluster's, and the share of a standard error that may then be left.
_OWN_VARIANCE, _TOLERATED = 0.25, 0.95


@dataclass(frozen=True, eq=False)
class Clusters:
    """Rows in order of their clusters, with their corrected residuals.

    Attributes
    ----------
    basis, adjusted, kept
        Q; AQ; and f.
    constant
        What an effect common to a cluster adds to each row; zero to make no allowance for one.
    starts
        Each cluster's first row.
    scores
        Q_g'A_g e_g, (clusters, r).
    decided
        Orthonormal directions (any, r) that a single cluster decides, so that nothing measures
        their errors.
    """

    basis: Floats
    adjusted: Floats
    kept: Floats
    constant: Floats
    starts: Ints
    scores: Floats
    decided: Floats

    @classmethod
    def of(
        cls, basis: Floats, kept: Floats, y: Floats, labels: Ints, power: float, constant: Floats
    ) -> Self:
        """Fit y, and correct the residuals of each cluster. The labels run from 0."""
        order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
        residuals = (y - basis @ (kept * (y @ basis)))[order]
        basis, starts = basis[order], np.cumsum(sizes) - sizes
        adjusted, decided = basis.copy(), np.zeros((basis.shape[1],) * 2)
        for size in np.unique(sizes):
            rows = starts[sizes == size, None] + np.arange(size)
            own = basis[rows]
            left, room = _room(own * np.sqrt(kept))
            along, is_alone = left.mT @ own, room < _NO_ROOM
            factors = np.where(is_alone, 0.0, np.maximum(room, _NO_ROOM) ** -power)
            adjusted[rows] += left @ ((factors - 1)[..., None] * along)
            decided += along[is_alone].T @ along[is_alone]
        scores = np.add.reduceat(adjusted * residuals[:, None], starts)
        values, vectors = np.linalg.eigh(decided)
        return cls(
            basis, adjusted, kept, constant[order], starts, scores, vectors[:, values > 0.5].T
        )

    def dof(self, weights: Floats) -> Floats:
        """Give the degrees of freedom of estimates with these a, (k, r).

        They are Satterthwaite's, for independent errors. If an effect common to each cluster would
        leave the standard error clearly too small, as when one or two large clusters carry an
        estimate, they are lowered until the 95% limits make up for it.
        """
        dof = np.full(len(weights), np.nan)
        # The scale does not matter, and fourth powers of it could overflow.
        weights = ratio(weights, np.abs(weights).max(axis=1, keepdims=True, initial=0.0))
        enough = _MANY * self.basis.shape[1]
        if len(self.starts) > enough:
            # Among so many clusters, those of one fit are as good as independent.
            for part in slices(len(weights), _AT_ONCE):
                shares = self._sums((self.basis @ weights[part].T) ** 2)
                dof[part] = ratio(shares.sum(axis=0) ** 2, (shares**2).sum(axis=0))
        if (is_few := ~(dof > enough)).any():
            dof[is_few] = self._exact_dof(weights[is_few])
        return dof

    def _exact_dof(self, weights: Floats) -> Floats:
        dof, shortfall = np.empty((2, len(weights)))
        common = self._sums(self.basis * self.constant[:, None])
        products, rooted = common.T @ common, self.basis * np.sqrt(self.kept)
        # As a sparse matrix, v multiplies the rows and sums them by cluster in one pass.
        places = np.arange(len(rooted)), np.append(self.starts, len(rooted))
        is_few = len(self.starts) < len(products)
        for index, a in enumerate(weights):
            v = self.adjusted @ a
            own, shared = self._sums(v**2), scipy.sparse.csr_array((v, *places)) @ rooted
            lengths = np.einsum("ij,ij->i", shared, shared)
            gram = shared @ shared.T if is_few else shared.T @ shared
            squares = np.sum((own - lengths) ** 2) + max(np.sum(gram**2) - lengths @ lengths, 0.0)
            dof[index] = ratio(np.sum(own - lengths) ** 2, np.asarray(squares), np.nan)
            if self.constant.any():
                totals = self._sums(self.constant * v)
                seen = totals @ (totals - 2 * np.einsum("ij,ij->i", common, shared))
                seen += np.vdot(shared @ products, shared) if is_few else np.vdot(products, gram)
                true = a @ products @ a + _OWN_VARIANCE * a @ a
                shortfall[index] = ratio(true, seen + _OWN_VARIANCE * np.sum(own - lengths))
        dof = dof.clip(min=1.0)
        return (
            _widened(dof, _TOLERATED * np.sqrt(shortfall.clip(min=0)))
            if self.constant.any()
            else dof
        )

    def _sums(self, rows: Floats) -> Floats:
        return np.add.reduceat(rows, self.starts)


def is_decided(weights: Floats, decided: Floats) -> Floats:
    """Give NaN for estimates (k, r) that lean on a direction that one cluster decides; else 0."""
    leaning = np.linalg.norm(weights @ decided.T, axis=1)
    return np.where(leaning > _INVOLVED * np.linalg.norm(weights, axis=1), np.nan, 0.0)


def _room(rows: Floats) -> tuple[Floats, Floats]:
    """Give the eigenvectors and eigenvalues of I - H_gg for each of a stack, where not trivial."""
    if rows.shape[1] == 1:
        return np.ones((len(rows), 1, 1)), 1 - (rows**2).sum(axis=2)
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    return left, 1 - values**2


def _widened(dof: Floats, factors: Floats) -> Floats:
    """Give the degrees of freedom whose 95% limits are so many times wider, where that is more."""
    wanted = factors * scipy.special.stdtrit(dof, 0.975)
    return np.where(factors > 1, scipy.special.stdtridf(0.975, wanted), dof)
