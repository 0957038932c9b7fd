"""The likelihood of `reml` when one block has most of the columns, as random intercepts often do.

In that block's principal coordinates V = D + BB', with D diagonal and B thin. Let Q hold the left
factor of the QR decomposition of D^-½ B stacked on I, and T its upper rows. Then
V⁻¹ = D^-½ (I - TT') D^-½, and no step multiplies or factors a large square matrix.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shrinkstats.arrays import EPS, Floats
from shrinkstats.methods.reml import Likelihood, Point

_LEAST_COLUMNS, _LEAST_SHARE = 60, 0.7


def diagonalised(likelihood: Likelihood) -> tuple[Likelihood, Floats | None]:
    """Turn the coordinates if that pays, and give the new axes as columns, or None."""
    widths = [root.shape[1] for root in likelihood.roots]
    largest = int(np.argmax(widths))
    if widths[largest] < max(_LEAST_COLUMNS, _LEAST_SHARE * sum(widths)):
        return likelihood, None
    values, axes = np.linalg.eigh(likelihood.roots[largest] @ likelihood.roots[largest].T)
    values *= values > len(values) * EPS * values[-1]
    roots = [
        np.diag(np.sqrt(values)) if block == largest else axes.T @ root
        for block, root in enumerate(likelihood.roots)
    ]
    z = likelihood.z @ axes
    return MostlyDiagonal(roots, z, likelihood.rss, likelihood.dof, largest), axes


@dataclass(frozen=True, eq=False)
class MostlyDiagonal(Likelihood):
    """The root of block ``largest`` is diagonal. A point's ``factor`` is Q."""

    largest: int

    @cached_property
    def _others(self) -> tuple[Floats, Floats]:
        """The other blocks' roots side by side, and which block each column belongs to."""
        is_other = self.membership[:, self.largest] == 0
        return self.stacked[:, is_other], self.membership[is_other]

    def _shrinkage(self, variances: Floats) -> Floats:
        """Give the diagonal of D^-½."""
        values: Floats = np.diagonal(self.roots[self.largest]) ** 2
        return 1 / np.sqrt(1 + float(variances[self.largest]) * values)

    def at(self, variances: Floats) -> Point:
        """Evaluate the deviance."""
        shrinkage, (others, membership) = self._shrinkage(variances), self._others
        thin = shrinkage[:, None] * others * np.sqrt(membership @ variances)
        q, r = np.linalg.qr(np.vstack([thin, np.eye(thin.shape[1])]))
        whitened = _outside(q, (shrinkage * self.z)[:, None])[:, 0]
        volume = 2 * (np.log(np.abs(np.diagonal(r))).sum() - np.log(shrinkage).sum())
        solved = shrinkage * whitened[: len(shrinkage)]
        return self._point(variances, volume, solved, whitened @ whitened, q)

    def whitened(self, point: Point, root: Floats) -> Floats:
        """Give W with W'W = root' V⁻¹ root."""
        return _outside(point.factor, self._shrinkage(point.variances)[:, None] * root)

    def traces_of(self, point: Point, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Give the same sums as the base class, without forming the largest block's part of P."""
        shrinkage, (others, membership) = self._shrinkage(point.variances), self._others
        own = shrinkage * np.diagonal(self.roots[self.largest])
        is_other, block = self.membership[:, self.largest] == 0, self.largest
        whitened = self.whitened(point, others)
        among, across = whitened.T @ whitened, own[:, None] * whitened[: len(own)]
        # The largest block's part is diag(own²) - FF'.
        thin = own[:, None] * point.factor[: len(own)]
        taken = (thin**2).sum(axis=1)
        traces, squares = np.diagonal(among) @ membership, membership.T @ among**2 @ membership
        traces[block] = (own**2 - taken).sum()
        squares[block] = squares[:, block] = (across**2).sum(axis=0) @ membership
        squares[block, block] = own**2 @ (own**2 - 2 * taken) + np.sum((thin.T @ thin) ** 2)
        combined = others @ scores[is_other]
        combined += np.diagonal(self.roots[block])[:, None] * scores[~is_other]
        combined = self.whitened(point, combined)
        return traces, squares, combined.T @ combined


def _outside(q: Floats, columns: Floats) -> Floats:
    """Pad columns with zeros to the height of Q, and take out what lies in its span."""
    left: Floats = -q @ (q[: len(columns)].T @ columns)
    left[: len(columns)] += columns
    return left
