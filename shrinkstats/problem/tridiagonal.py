"""A symmetric matrix as Q T Q', with T tridiagonal and Q left as Householder reflections.

That is the first quarter of an eigendecomposition, and enough to solve shifted systems or to find a
few eigenvectors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats

# Smaller matrices are diagonalised, many in one call.
LEAST_SIZE = 200
_BLOCK = 32


@dataclass(frozen=True, eq=False)
class Tridiagonal:
    """T's ``diagonal``, the entries ``beside`` it, and LAPACK's form of Q."""

    diagonal: Floats
    beside: Floats
    reflections: Floats
    tau: Floats

    @classmethod
    def of(cls, symmetric: Floats) -> Self:
        """Reduce a matrix of three or more rows."""
        packed, diagonal, beside, tau, _ = scipy.linalg.lapack.dsytrd(
            symmetric.T, lower=1, lwork=_BLOCK * len(symmetric)
        )
        return cls(diagonal, beside, np.asfortranarray(packed[1:, :-1]), tau)

    def eigenvalues(self) -> Floats:
        """Give them all, increasing."""
        values: Floats = scipy.linalg.eigvalsh_tridiagonal(
            self.diagonal, self.beside, lapack_driver="sterf"
        )
        return values

    def leading(self, count: int) -> tuple[Floats, Floats]:
        """Give the largest eigenvalues, decreasing, and their vectors as columns."""
        last = len(self.diagonal) - 1
        values, vectors = scipy.linalg.eigh_tridiagonal(
            self.diagonal, self.beside, select="i", select_range=(last + 1 - count, last)
        )
        return values[::-1], self._turned(vectors[:, ::-1], "N")

    def solve(self, shifts: Floats, sides: Floats) -> Floats:
        """Give (A + shift·I)⁻¹ sides as (rows, shifts, sides). Each sum must be definite.

        The middle axis of ``sides`` has one entry for all the shifts, or one for each.
        """
        size, finite = len(self.diagonal), np.isfinite(shifts)
        out = np.zeros((size, len(shifts), sides.shape[2]))
        if count := int(finite.sum()):
            turned = self._turned(sides.reshape(size, -1), "T").reshape(sides.shape)
            each = np.broadcast_to(turned, out.shape)[:, finite]
            # One long system holds them all, with zeros where they meet.
            solutions = scipy.linalg.lapack.dptsv(
                (self.diagonal + shifts[finite, None]).ravel(),
                np.tile(np.append(self.beside, 0.0), count)[:-1],
                each.swapaxes(0, 1).reshape(count * size, -1),
            )[2]
            columns = solutions.reshape(count, size, -1).swapaxes(0, 1).reshape(size, -1)
            out[:, finite] = self._turned(columns, "N").reshape(size, count, -1)
        return out

    def _turned(self, columns: Floats, transposed: str) -> Floats:
        """Multiply by Q ("N") or by Q' ("T")."""
        # Below this much workspace LAPACK applies the reflections one at a time.
        room = 2 * _BLOCK * (columns.shape[1] + 2 * _BLOCK + 1)
        rest = scipy.linalg.lapack.dormqr(
            "L", transposed, self.reflections, self.tau, columns[1:], room
        )[0]
        return np.vstack([columns[:1], rest])
