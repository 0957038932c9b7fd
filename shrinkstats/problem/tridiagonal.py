"""A symmetric matrix as Q T Q', with T tridiagonal and Q left as Householder reflections.

That is the first quarter of an eigendecomposition, and enough to solve shifted systems or to find a
few eigenvectors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats
from shrinkstats.problem import lapack

# Smaller matrices are diagonalised, many in one call.
LEAST_SIZE = 120
_PANEL, _BLOCK = 12, 32
# Beyond this share of T's eigenvectors, it is quicker to find them all.
_FEW = 0.12


@dataclass(frozen=True, eq=False)
class Tridiagonal:
    """T's ``diagonal``, the entries ``beside`` it, and LAPACK's form of Q."""

    diagonal: Floats
    beside: Floats
    reflections: Floats
    tau: Floats

    @classmethod
    def of(cls, symmetric: Floats) -> Self:
        """Reduce a matrix of three or more rows, which is overwritten."""
        packed, n = np.ascontiguousarray(symmetric), len(symmetric)
        (diagonal, beside, tau), work = np.zeros((3, n)), np.empty(_PANEL * n)
        lapack.call("dsytrd", "L", n, packed, n, diagonal, beside, tau, work, len(work))
        return cls(diagonal, beside[:-1], packed, tau)

    def eigenvalue(self, index: int) -> float:
        """Give one, counting from the smallest."""
        at = index % len(self.diagonal) + 1
        found = scipy.linalg.lapack.dstebz(self.diagonal, self.beside, 2, 0, 0, at, at, 0, "E")
        return float(found[1][0])

    def exceeds(self, floor: float) -> bool:
        """Tell whether every eigenvalue is above a floor."""
        return not scipy.linalg.lapack.dpttrf(self.diagonal - floor, self.beside)[2]

    def leading(self, count: int) -> tuple[Floats, Floats]:
        """Give the largest eigenvalues, decreasing, and their vectors as columns."""
        values, vectors = self._all() if count > _FEW * len(self.diagonal) else self._last(count)
        return values[-count:][::-1], self._turned(vectors[-count:], "N")[::-1].T

    def _all(self) -> tuple[Floats, Floats]:
        """Give T's eigenvalues, increasing, and its vectors as rows."""
        n, values = len(self.diagonal), self.diagonal.copy()
        vectors, work = np.empty((n, n)), np.empty(1 + n * (n + 4))
        indices = np.empty(3 + 5 * n, np.int64)
        lapack.call(
            "dstevd", "V", n, values, self.beside.copy(), vectors, n, work, len(work), indices,
            len(indices),
        )  # fmt: skip
        return values, vectors

    def _last(self, count: int) -> tuple[Floats, Floats]:
        """Give only the end of `_all`."""
        n = len(self.diagonal)
        values, vectors, work = np.empty(n), np.empty((count, n)), np.empty(18 * n)
        found, support, indices = (np.zeros(size, np.int64) for size in (1, 2 * n, 10 * n))
        lapack.call(
            "dstemr", "V", "I", n, self.diagonal.copy(), np.append(self.beside, 0.0), 0.0, 0.0,
            n + 1 - count, n, found, values, vectors, n, count, support, 0, work, len(work),
            indices, len(indices),
        )  # fmt: skip
        return values[:count], vectors

    def solve(self, shifts: Floats, sides: Floats) -> Floats:
        """Give (A + shift·I)⁻¹ sides as (rows, shifts, sides). Each sum must be definite.

        The middle axis of ``sides`` has one entry for all the shifts, or one for each.
        """
        size, finite = len(self.diagonal), np.isfinite(shifts)
        turned = self._turned(np.array(sides.T, order="C"), "T")
        out = np.multiply(turned, finite[:, None], order="C")
        # One long system holds them all, with zeros where they meet.
        diagonal = np.where(finite[:, None], self.diagonal + shifts[:, None], 1.0)
        beside = np.outer(finite, np.append(self.beside, 0.0))
        lapack.call("dptsv", diagonal.size, len(out), diagonal, beside, out, len(shifts) * size)
        return self._turned(out, "N").T

    def _turned(self, vectors: Floats, transposed: str) -> Floats:
        """Multiply contiguous vectors, along the last axis and in place, by Q ("N") or Q' ("T")."""
        n, count = len(self.diagonal), vectors.size // len(self.diagonal)
        # Below this much workspace LAPACK applies the reflections one at a time, as suits a few.
        work = np.empty(2 * _BLOCK * (count + 2 * _BLOCK + 1) if count > 3 else count)
        lapack.call(
            "dormtr", "L", "L", transposed, n, count, self.reflections, n, self.tau, vectors, n,
            work, len(work),
        )  # fmt: skip
        return vectors


class Diagonal(Tridiagonal):
    """The same for a matrix that is diagonalised already. ``reflections`` are its eigenvectors."""

    @classmethod
    def known(cls, values: Floats, vectors: Floats) -> Self:
        """Take the eigenvalues, with vectors as columns that span all the sides to be solved."""
        return cls(values, np.zeros(len(values) - 1), vectors, values[:0])

    def _turned(self, vectors: Floats, transposed: str) -> Floats:
        return vectors @ (self.reflections if transposed == "T" else self.reflections.T)
