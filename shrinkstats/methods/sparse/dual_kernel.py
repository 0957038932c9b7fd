"""The elastic net with more active columns than rows, by Newton's method on the residuals.

After Boschi, Reimherr and Chiaromonte (2020). With t = lam/2 the coefficients are
b = soft(F'e, t)/delta, where the residuals e minimise the convex, piecewise quadratic function

    |e|^2/2 - y'e + |soft(F'e, t)|^2/(2 delta).

Its Hessian is H = I + F_A F_A'/delta, whose size is the number of rows however many columns are
active, and a step that leaves the signs s unchanged lands on the minimum. ``V`` is F', and the rows
of ``own`` are each column's multiple of t, its delta and its bounds. A column that is clipped at a
bound is not active, and its coefficient is in ``resting``.
"""

import math

import numpy as np
from numba import boolean, float64

from shrinkstats.arrays import Floats
from shrinkstats.methods.sparse.column_penalties import L1, LOWER, RIDGE, UPPER
from shrinkstats.methods.sparse.compiling import MATRIX, VECTOR, helper, kernel
from shrinkstats.methods.sparse.kernel_algebra import backward, forward

_MOST_STEPS = 100


@helper
def _shrunk(c: float, t: float, own: Floats, j: int) -> float:
    threshold = t * own[L1, j]
    free = (c - min(max(c, -threshold), threshold)) / own[RIDGE, j]
    return float(min(max(free, own[LOWER, j]), own[UPPER, j]))


@helper
def _correlate(V: Floats, e: Floats, c: Floats) -> None:
    """Set c = V e."""
    for j in range(len(c)):
        total = 0.0
        for i in range(len(e)):
            total += V[j, i] * e[i]
        c[j] = total


@helper
def _unexplained(V: Floats, b: Floats, y: Floats, e: Floats) -> None:
    """Set e = y - V'b."""
    for i in range(len(e)):
        e[i] = y[i]
    for j in range(len(b)):
        if b[j] != 0.0:
            for i in range(len(e)):
                e[i] -= b[j] * V[j, i]


@helper
def _activate(V: Floats, own: Floats, b: Floats, s: Floats, resting: Floats, H: Floats) -> bool:
    """Make the signs and the Hessian those of b, and tell whether the Hessian changed."""
    n, changed, count = len(H), np.empty(len(b), np.int64), 0
    for j in range(len(b)):
        moving = b[j] != 0.0 and own[LOWER, j] < b[j] < own[UPPER, j]
        if moving != (s[j] != 0.0):
            changed[count] = j
            count += 1
        s[j], resting[j] = (math.copysign(1.0, b[j]), 0.0) if moving else (0.0, b[j])
    if count == 0:
        return False
    plain, weighted = np.empty((count, n)), np.empty((count, n))
    for m in range(count):
        j = changed[m]
        weight = (1.0 if s[j] else -1.0) / own[RIDGE, j]
        for i in range(n):
            plain[m, i], weighted[m, i] = V[j, i], weight * V[j, i]
    update = np.dot(plain.T, weighted)
    for i in range(n):
        for k in range(n):
            H[i, k] += update[i, k]
    return True


@helper
def _solve(R: Floats, x: Floats) -> None:
    """Overwrite x with the solution of R'R z = x."""
    rows = x[None]
    forward(R, len(x), rows, len(rows))
    backward(R, len(x), x, x)


@helper
def _solve_active(V: Floats, own: Floats, R: Floats, s: Floats, x: Floats) -> None:
    """Overwrite x with the solution of (F_A'F_A + delta I) z = x, by Woodbury's identity."""
    rows, explained = np.zeros(len(R)), np.empty(len(x))
    for j in range(len(x)):
        x[j] *= abs(s[j]) / own[RIDGE, j]
    _unexplained(V, x, rows, rows)
    _solve(R, rows)
    _correlate(V, rows, explained)
    for j in range(len(x)):
        x[j] += explained[j] * abs(s[j]) / own[RIDGE, j]


@helper
def _share(own: Floats, t: float, c: Floats, change: Floats, offset: float, bend: float) -> float:
    """Find, by bisection on its slope, how much of a step minimises the function."""
    low, high, share = 0.0, 1.0, 1.0
    for _ in range(40):
        slope = offset + share * bend
        for j in range(len(c)):
            slope += change[j] * _shrunk(c[j] + share * change[j], t, own, j)
        low, high = (share, high) if slope <= 0.0 else (low, share)
        if high - low <= 0.02 * high:
            return 0.5 * (low + high)
        share = 0.5 * (low + high)
    return 1.0  # rounding has hidden the descent


@helper
def _is_optimal(
    V: Floats, y: Floats, norms: Floats, own: Floats, t: float, relative: float, floor: float,
    b: Floats, misses: Floats,
) -> bool:  # fmt: skip
    """Check the conditions from b itself. ``floor`` is the rounding error for a unit column."""
    e, met = np.empty(len(y)), True
    _unexplained(V, b, y, e)
    _correlate(V, e, misses)
    for j in range(len(b)):
        gradient, threshold = misses[j] - own[RIDGE, j] * b[j], t * own[L1, j]
        held = math.copysign(threshold, b[j]) if b[j] else min(max(gradient, -threshold), threshold)
        is_open = b[j] < own[UPPER, j] if gradient > held else b[j] > own[LOWER, j]
        misses[j] = (gradient - held) * is_open
        met &= abs(misses[j]) <= relative * threshold + floor * norms[j]
    return met


@kernel(
    MATRIX, VECTOR, VECTOR, float64, MATRIX, float64, float64, VECTOR, VECTOR, VECTOR, VECTOR,
    MATRIX, MATRIX, boolean, MATRIX,
)  # fmt: skip
def descend(
    V: Floats, y: Floats, norms: Floats, y_norm: float, own: Floats, relative: float,
    rounding: float, ts: Floats, start: Floats, s: Floats, e: Floats, H: Floats, coefs: Floats,
    with_slopes: bool, slopes: Floats,
) -> int:  # fmt: skip
    """Solve at each t in turn, from and updating the state (start, s, e, H); count those solved.

    ``start`` holds the last coefficients. The tolerances are those of the active-set method.
    """
    p, n = V.shape
    b, c, change, resting, step = start, np.empty(p), np.empty(p), np.empty(p), np.empty(n)
    _activate(V, own, b, s, resting, H)
    R = np.ascontiguousarray(np.linalg.cholesky(H).T)
    _correlate(V, e, c)
    for index in range(len(ts)):
        t, steps, solved = ts[index], 0, False
        while not solved:
            if steps == _MOST_STEPS:
                return index
            # The first step keeps the last penalty's signs, which is a better guess than c gives.
            if steps:
                for j in range(p):
                    b[j] = _shrunk(c[j], t, own, j)
                if _activate(V, own, b, s, resting, H):
                    R = np.ascontiguousarray(np.linalg.cholesky(H).T)
            for j in range(p):
                b[j] = resting[j] + abs(s[j]) * (c[j] - t * own[L1, j] * s[j]) / own[RIDGE, j]
            _unexplained(V, b, y, step)
            for i in range(n):
                step[i] -= e[i]
            _solve(R, step)
            _correlate(V, step, change)
            settled, size, offset, bend = True, y_norm, 0.0, 0.0
            for j in range(p):
                b[j] = _shrunk(c[j] + change[j], t, own, j)
                inside = b[j] * s[j] > 0.0 and own[LOWER, j] < b[j] < own[UPPER, j]
                settled &= inside if s[j] else b[j] == resting[j]
                size += norms[j] * abs(b[j])
            for i in range(n):
                offset, bend = offset + step[i] * (e[i] - y[i]), bend + step[i] * step[i]
            share = 1.0 if settled or not steps else _share(own, t, c, change, offset, bend)
            for i in range(n):
                e[i] += share * step[i]
            for j in range(p):
                c[j] += share * change[j]
            steps += 1
            # Many steps mean that rounding is flipping the sign of a column that ties. Dividing by
            # delta loses digits, which one refinement restores.
            for attempt in range(2 if settled or steps > 6 else 0):
                if attempt:
                    _solve_active(V, own, R, s, change)
                    for j in range(p):
                        b[j] = min(max(b[j] + change[j], own[LOWER, j]), own[UPPER, j])
                solved = _is_optimal(V, y, norms, own, t, relative, rounding * size, b, change)
                if solved:
                    break
        for j in range(p):
            coefs[index, j], change[j] = b[j], s[j] * own[L1, j]
        if with_slopes:
            _solve_active(V, own, R, s, change)
            for j in range(p):
                slopes[index, j] = change[j]
    return len(ts)
