"""Small algebra that the kernels share. R is upper triangular, and its first k rows count."""

import math

from numba import uint64

from shrinkstats.arrays import Floats, Ints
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
    """Solve R d = z, four rows at a time, since each sum must wait for those below it."""
    for i in range(k - 1, k - 1 - k % 4, -1):
        d[i] = (z[i] - dot(R[i], d, i + 1, k)) / R[i, i]
    for i in range(k - k % 4 - 4, -1, -4):
        s0, s1, s2, s3 = z[i], z[i + 1], z[i + 2], z[i + 3]
        for j in range(uint64(i + 4), uint64(k)):
            s0 -= R[i, j] * d[j]
            s1 -= R[i + 1, j] * d[j]
            s2 -= R[i + 2, j] * d[j]
            s3 -= R[i + 3, j] * d[j]
        d3 = s3 / R[i + 3, i + 3]
        d2 = (s2 - R[i + 2, i + 3] * d3) / R[i + 2, i + 2]
        d1 = (s1 - R[i + 1, i + 3] * d3 - R[i + 1, i + 2] * d2) / R[i + 1, i + 1]
        d0 = (s0 - R[i, i + 3] * d3 - R[i, i + 2] * d2 - R[i, i + 1] * d1) / R[i, i]
        d[i], d[i + 1], d[i + 2], d[i + 3] = d0, d1, d2, d3


@helper
def dot(u: Floats, v: Floats, low: int, high: int) -> float:
    """Multiply two vectors over a range of their entries."""
    total = 0.0
    for j in range(uint64(low), uint64(high)):
        total += u[j] * v[j]
    return total


@helper
def remove(R: Floats, active: Ints, k: int, z: Floats, place: int) -> None:
    """Delete a column of R and restore its triangle by Givens rotations, which z shares."""
    one = uint64(1)
    for i in range(place + 1):
        for j in range(uint64(place), uint64(k - 1)):
            R[i, j] = R[i, j + one]
    for i in range(place, k - 1):
        active[i] = active[i + 1]
        length = math.sqrt(R[i, i] * R[i, i] + R[i + 1, i + 1] * R[i + 1, i + 1])
        cos, sin = R[i, i] / length, R[i + 1, i + 1] / length
        for j in range(uint64(i), uint64(k - 1)):
            upper, lower = R[i, j], R[i + 1, j + one]
            R[i, j], R[i + 1, j] = cos * upper + sin * lower, cos * lower - sin * upper
        z[i], z[i + 1] = cos * z[i] + sin * z[i + 1], cos * z[i + 1] - sin * z[i]


@helper
def take(A: Floats, rows: Ints, shares: Floats, v: Floats) -> None:
    """Take from v some of A's rows, each times its share."""
    whole = len(rows) - len(rows) % 4
    for i in range(0, whole, 4):
        a0, a1, a2, a3 = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        s0, s1, s2, s3 = shares[a0], shares[a1], shares[a2], shares[a3]
        for j in range(len(v)):
            v[j] -= s0 * A[a0, j] + s1 * A[a1, j] + s2 * A[a2, j] + s3 * A[a3, j]
    for row in rows[whole:]:
        share = shares[row]
        for j in range(len(v)):
            v[j] -= share * A[row, j]


@helper
def correlate(A: Floats, rows: Ints, v: Floats, c: Floats) -> None:
    """Add to c the products of some of A's rows with v."""
    last = len(rows) - 1
    for i in range(0, len(rows), 4):
        a0, a1 = rows[i], rows[min(i + 1, last)]
        a2, a3 = rows[min(i + 2, last)], rows[min(i + 3, last)]
        c0 = c1 = c2 = c3 = A.dtype.type(0)
        for j in range(len(v)):
            c0 += A[a0, j] * v[j]
            c1 += A[a1, j] * v[j]
            c2 += A[a2, j] * v[j]
            c3 += A[a3, j] * v[j]
        c[a0], c[a1], c[a2], c[a3] = c[a0] + c0, c[a1] + c1, c[a2] + c2, c[a3] + c3
