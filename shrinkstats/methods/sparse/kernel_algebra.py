"""Small algebra that the kernels share. R is upper triangular, and its first k rows count."""

from numba import uint64

from shrinkstats.arrays import Floats
from shrinkstats.methods.sparse.compiling import helper


@helper
def forward(R: Floats, k: int, rows: Floats, count: int) -> None:
    """Overwrite each of the first ``count`` rows x with the solution of R'z = x."""
    whole = k - k % 4
    for i in range(0, whole, 4):
        for m in range(count):
            z0 = rows[m, i] / R[i, i]
            z1 = (rows[m, i + 1] - z0 * R[i, i + 1]) / R[i + 1, i + 1]
            z2 = (rows[m, i + 2] - z0 * R[i, i + 2] - z1 * R[i + 1, i + 2]) / R[i + 2, i + 2]
            z3 = rows[m, i + 3] - z0 * R[i, i + 3] - z1 * R[i + 1, i + 3] - z2 * R[i + 2, i + 3]
            z3 /= R[i + 3, i + 3]
            rows[m, i], rows[m, i + 1], rows[m, i + 2], rows[m, i + 3] = z0, z1, z2, z3
            for j in range(uint64(i + 4), uint64(k)):
                rows[m, j] -= z0 * R[i, j] + z1 * R[i + 1, j] + z2 * R[i + 2, j] + z3 * R[i + 3, j]
    for i in range(whole, k):
        for m in range(count):
            rows[m, i] /= R[i, i]
            for j in range(i + 1, k):
                rows[m, j] -= rows[m, i] * R[i, j]


@helper
def backward(R: Floats, k: int, z: Floats, d: Floats) -> None:
    """Solve R d = z."""
    for i in range(k - 1, -1, -1):
        total = 0.0
        for j in range(uint64(i + 1), uint64(k)):
            total += R[i, j] * d[j]
        d[i] = (z[i] - total) / R[i, i]


@helper
def dot(u: Floats, v: Floats, low: int, high: int) -> float:
    """Multiply two vectors over a range of their entries."""
    total = 0.0
    for j in range(uint64(low), uint64(high)):
        total += u[j] * v[j]
    return total
