"""The group lasso with more columns than rows: Newton's method on the residuals.

At the optimum each group has b = a c/t, where c = X'r and a is the length of b. So the unknowns are
the residuals r and one length for each group in use, and the equations are r + Xb = y and |c| = t.
With M = I + sum(a X X'/t) and a column X c/t of V for each such group, a step solves

    M dr + V da = y - r - Xb,    V'dr = t - |c|.

M has a row for each row of data. Its factor, and each group's column of V, are kept from one
penalty to the next, and Anderson's method makes up for their age. Nothing makes the steps converge,
so the kernel stops at the first penalty where they do not. ``X`` holds the data's columns in rows.
"""

import math

import numpy as np
from numba import float64

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.compiling import (
    CONSTANT_MATRIX,
    INDICES,
    MATRIX,
    VECTOR,
    helper,
    kernel,
)
from shrinkstats.methods.sparse.kernel_algebra import backward, dot, forward

_MOST_STEPS = 40
_PATIENCE = 12  # steps at one penalty before the factors are renewed
_CLOSE = 0.95  # an idle group is watched only if its pull is this share of its threshold
_MEMORY = 8  # steps that Anderson's method mixes


@helper
def _take(A: Floats, shares: Floats, low: int, high: int, v: Floats) -> None:
    """Take shares of some of A's rows from v."""
    rest = high - (high - low) % 4
    for i in range(low, rest, 4):
        s0, s1, s2, s3 = shares[i], shares[i + 1], shares[i + 2], shares[i + 3]
        for j in range(len(v)):
            v[j] -= s0 * A[i, j] + s1 * A[i + 1, j] + s2 * A[i + 2, j] + s3 * A[i + 3, j]
    for i in range(rest, high):
        share = shares[i]
        for j in range(len(v)):
            v[j] -= share * A[i, j]


@helper
def _correlate(X: Floats, r: Floats, low: int, high: int, c: Floats) -> None:
    """Set some entries of c = Xr."""
    for i in range(low, high, 3):
        second, third = min(i + 1, high - 1), min(i + 2, high - 1)
        c0 = c1 = c2 = 0.0
        for j in range(len(r)):
            c0 += X[i, j] * r[j]
            c1 += X[second, j] * r[j]
            c2 += X[third, j] * r[j]
        c[i], c[second], c[third] = c0, c1, c2


@helper
def _row_factor(X: Floats, starts: Ints, ts: Floats, lengths: Floats) -> Floats:
    """Give the upper Cholesky factor U of M."""
    scaled, k = np.empty(X.shape), 0
    for g in range(len(ts)):
        root = math.sqrt(lengths[g] / ts[g])
        for i in range(starts[g], starts[g + 1] if root > 0.0 else 0):
            for j in range(X.shape[1]):
                scaled[k, j] = root * X[i, j]
            k += 1
    M = scaled[:k].T @ scaled[:k]
    for j in range(len(M)):
        M[j, j] += 1.0
    return np.ascontiguousarray(np.linalg.cholesky(M).T)


@helper
def _active_rows(
    X: Floats, starts: Ints, ts: Floats, c: Floats, active: Ints, U: Floats, known: Floats
) -> Floats:
    """Give W' for the groups in use, where U'W = V. A row of ``known`` that is new starts NaN."""
    rows, count = np.zeros((len(active), len(U))), 0
    for g in active:
        if math.isnan(known[g, 0]):
            _take(X, c, starts[g], starts[g + 1], rows[count])
            count += 1
    forward(U, len(U), rows, count)
    for place in range(len(active) - 1, -1, -1):
        g = active[place]
        is_new = math.isnan(known[g, 0])
        count -= is_new
        for j in range(len(U) if is_new else 0):
            known[g, j] = rows[count, j] / -ts[g]
        for j in range(len(U)):
            rows[place, j] = known[g, j]
    return rows


@helper
def _step(
    U: Floats, W: Floats, R: Floats, active: Ints, excess: Floats, left: Floats, step: Floats,
    r: Floats, lengths: Floats,
) -> None:  # fmt: skip
    """Take a Newton step, given ``W`` in rows and the Cholesky factor R of V'M⁻¹V = W'W."""
    forward(U, len(U), left, len(left))
    growth = np.empty((1, len(active)))
    _correlate(W, left[0], 0, len(W), growth[0])
    for place, g in enumerate(active):
        growth[0, place] += excess[g]
    forward(R, len(R), growth, len(growth))
    backward(R, len(R), growth[0], growth[0])
    _take(W, growth[0], 0, len(W), left[0])
    backward(U, len(U), left[0], step)
    for j in range(len(r)):
        r[j] += step[j]
    for place, g in enumerate(active):
        lengths[g] += growth[0, place]


@helper
def _mix(history: Floats, seen: int, state: Floats, last: Floats, n: int) -> None:
    """Take from a state the mix of its past changes that best cancels its step.

    A state starts with its step in r, of n numbers, and the history is orthonormal in those.
    """
    for j in range(len(state)):
        history[seen, j], last[j] = state[j] - last[j], state[j]
    for target, count in ((history[seen], seen), (state, seen + 1)):
        for i in range(count):
            along, squared = 0.0, 1e-300
            for j in range(n):
                along += history[i, j] * target[j]
                squared += history[i, j] ** 2
            along /= squared
            for j in range(len(state)):
                target[j] -= along * history[i, j]


@helper
def _is_optimal(
    starts: Ints, ts: Floats, slack: Floats, b: Floats, c: Floats, pulls: Floats
) -> bool:
    """Check every group, and note how hard the residuals pull on each."""
    is_met = True
    for g in range(len(ts)):
        low, high = starts[g], starts[g + 1]
        length, miss = math.sqrt(dot(b, b, low, high)), 0.0
        for j in range(low, high):
            miss += (c[j] - ts[g] * b[j] / length if length > 0.0 else c[j]) ** 2
        pulls[g] = math.sqrt(dot(c, c, low, high))
        is_met &= math.sqrt(miss) <= slack[g] + ts[g] * (length == 0.0)
    return is_met


@kernel(CONSTANT_MATRIX, VECTOR, VECTOR, float64, INDICES, VECTOR, float64, float64, VECTOR, MATRIX)
def follow(
    X: Floats, y: Floats, norms: Floats, y_norm: float, starts: Ints, weights: Floats,
    relative: float, rounding: float, halves: Floats, coefs: Floats,
) -> int:  # fmt: skip
    """Fill ``coefs`` as `group_kernel.descend` does, and to its tolerance. No weight may be 0."""
    (p, n), count = X.shape, len(weights)
    state, last = np.zeros(2 * n + count), np.zeros(2 * n + count)
    step, r, lengths = state[:n], state[n : 2 * n], state[2 * n :]
    history, path = np.empty((_MEMORY, len(state))), np.zeros((len(halves), len(state)))
    b, c, sides = np.empty(p), np.zeros(p), np.empty((1, n))
    left = sides[0]
    pulls, group_norms = np.empty(count), np.empty(count)
    for g in range(count):
        pulls[g], group_norms[g] = math.inf, math.sqrt(dot(norms, norms, starts[g], starts[g + 1]))
    ts, slack, excess = np.empty(count), np.empty(count), np.empty(count)
    active, in_use = np.empty(count, dtype=np.int64), np.zeros(count, dtype=np.bool_)
    known = np.empty((count, n))
    U: Floats = np.empty((0, 0))
    W = R = U
    for index in range(2):
        fitted = coefs[index] @ X
        for j in range(n):
            path[index, n + j] = y[j] - fitted[j]
        for g in range(count):
            path[index, 2 * n + g] = math.sqrt(
                dot(coefs[index], coefs[index], starts[g], starts[g + 1])
            )
    for index in range(2, len(halves)):
        gap = halves[index - 2] - halves[index - 1]
        reach = min((halves[index - 1] - halves[index]) / gap, 2.0) if gap > 0.0 else 0.0
        for j in range(len(state)):
            state[j] = path[index - 1, j] + reach * (path[index - 1, j] - path[index - 2, j])
        # The last solution's objective bounds this one's penalty. Without that bound, steps that
        # diverge could pass the test, since the allowance for rounding grows with b.
        ceiling, seen = 0.5 * dot(path[index - 1], path[index - 1], n, 2 * n), -1
        for g in range(count):
            ts[g] = halves[index] * weights[g]
            ceiling += ts[g] * path[index - 1, 2 * n + g]
        for steps in range(_MOST_STEPS):
            changed, m, size, penalty = False, 0, y_norm, 0.0
            for j in range(n):
                left[j] = y[j] - r[j]
            for g in range(count):
                low, high = starts[g], starts[g + 1]
                if lengths[g] != 0.0 or pulls[g] > _CLOSE * ts[g]:
                    _correlate(X, r, low, high, c)
                    pulls[g] = math.sqrt(dot(c, c, low, high))
                excess[g] = pulls[g] - ts[g]
                # A group whose length has just passed zero sits out for a step.
                wanted = lengths[g] > 0.0 or (lengths[g] == 0.0 and excess[g] > relative * ts[g])
                changed |= wanted != in_use[g]
                in_use[g], lengths[g] = wanted, max(lengths[g], 0.0)
                penalty += lengths[g] * (excess[g] + ts[g])
                for j in range(low, high):
                    b[j] = c[j] * (lengths[g] / ts[g])
                    size += norms[j] * abs(b[j])
                if wanted:
                    _take(X, b, low, high, left)
                    active[m] = g
                    m += 1
            # The exact test costs as much as a step, so it waits until it is likely to pass.
            is_near, unexplained = penalty <= ceiling, math.sqrt(dot(left, left, 0, n) / n)
            for g in range(count):
                slack[g] = relative * ts[g] + rounding * size * group_norms[g]
                is_near &= max(excess[g], 4.0 * unexplained * group_norms[g]) <= slack[g]
            if is_near:
                for j in range(n):
                    step[j] = left[j] + r[j]
                if _is_optimal(starts, ts, slack, b, X @ step, pulls):
                    break
            if m == 0 or m > n or not math.isfinite(unexplained):
                return index
            if len(U) == 0 or steps % _PATIENCE == _PATIENCE - 1:
                U, changed = _row_factor(X, starts, ts, lengths), True
                known[:, 0] = math.nan
            if changed:
                W, seen = _active_rows(X, starts, ts, c, active[:m], U, known), -1
                R = np.ascontiguousarray(np.linalg.cholesky(W @ W.T).T)
            _step(U, W, R, active[:m], excess, sides, step, r, lengths)
            if 0 <= seen < _MEMORY:
                _mix(history, seen, state, last, n)
                seen += 1
            else:
                seen = 0
                for j in range(len(state)):
                    last[j] = state[j]
        else:
            return index
        for j in range(len(state)):
            path[index, j] = state[j]
        for j in range(p):
            coefs[index, j] = b[j]
    return len(halves)
