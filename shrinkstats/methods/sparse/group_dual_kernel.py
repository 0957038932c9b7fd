"""The group lasso with more columns than rows: Newton's method on the residuals.

At the optimum each group has b = a c/t, where c = X'r and a is the length of b. So the unknowns are
the residuals r and one length for each group in use, and the equations are r + Xb = y and |c| = t.
With M = I + sum(a X X'/t) and a column X c/t of V for each such group, a step solves

    M dr + V da = y - r - Xb,    V'dr = t - |c|.

M has a row for each row of data. Its factor is kept from one penalty to the next, and Anderson's
method makes up for its age. Nothing makes the steps converge, so the kernel stops at the first
penalty where they do not. ``X`` holds the data's columns in rows.

c and Xb are carried along by adding each step's effect: found afresh, c would bring new rounding
errors to every step, which b magnifies. Steps and their effects come from ``rough``. That is X
itself, or a copy in single precision, which fits in the cache; then X gives c and Xb once, when the
steps that remain are small.
"""

import functools
import math
from collections.abc import Callable

import numba
import numpy as np
from numba import float64

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.methods.sparse.compiling import (
    CONSTANT_MATRIX,
    INDICES,
    MATRIX,
    VECTOR,
    helper,
    kernel,
)
from shrinkstats.methods.sparse.group_dual_steps import mix, newton_step, regroup, row_factor
from shrinkstats.methods.sparse.kernel_algebra import correlate, dot, take

_MOST_STEPS = 40
_PATIENCE = 12  # steps at one penalty before the factors are renewed
_MEMORY = 8  # steps that Anderson's method mixes
_CLOSE = 0.95  # an idle group is watched only if its pull is this share of its threshold
_BAR = 0.2  # it enters only if its miss is this share of the worst
# Misses, as shares of the thresholds: past the first the steps have diverged, and below the second
# those that remain are so small that single precision loses nothing.
_ASTRAY, _NEAR = 20.0, 1e-4
# y - r - Xb adds at most its length times a group's to the miss. This share of that must be within
# the slack, which keeps the whole within the margin of the check on the rows.
_SPREAD = 0.2


@helper
def _watch(
    groups: Ints, ts: Floats, lengths: Floats, pulls: Floats, close: float, is_watched: Bools
) -> Ints:
    """Choose the groups to watch, and list their columns."""
    for g in range(len(ts)):
        is_watched[g] = lengths[g] > 0.0 or pulls[g] >= close * ts[g]
    found, count = np.empty(len(groups), np.int64), 0
    for j in range(len(groups)):
        found[count] = j
        count += is_watched[groups[j]]
    return found[:count]


@helper
def _carry(
    X: Floats, groups: Ints, watched: Ints, ts: Floats, lengths: Floats, move: Floats, c: Floats,
    b: Floats, left: Floats,
) -> None:  # fmt: skip
    """Add the effect of a move in r, and of the new lengths, to c, b and ``left`` = y - r - Xb."""
    moved, taken = np.empty(len(left), X.dtype), np.empty(len(left), X.dtype)
    added, changed, count = np.empty(len(b), X.dtype), np.empty(len(watched), np.int64), 0
    for j in range(len(left)):
        moved[j], taken[j] = move[j], 0.0
    correlate(X, watched, moved, c)
    shares = np.empty(len(ts))
    for g in range(len(ts)):
        shares[g] = lengths[g] / ts[g]
    for j in watched:
        coef = shares[groups[j]] * c[j]
        changed[count], added[j] = j, coef - b[j]
        count, b[j] = count + (coef != b[j]), coef
    take(X, changed[:count], added, taken)
    for j in range(len(left)):
        left[j] += taken[j] - move[j]


@helper
def _measure(
    starts: Ints, ts: Floats, lengths: Floats, c: Floats, is_watched: Bools, pulls: Floats,
    excess: Floats,
) -> float:  # fmt: skip
    """Set the watched groups' pulls |c|, and their misses, and give the worst as a share of t."""
    worst = 0.0
    for g in range(len(ts)):
        excess[g] = 0.0
        if is_watched[g]:
            pulls[g] = math.sqrt(dot(c, c, starts[g], starts[g + 1]))
            if lengths[g] > 0.0 or pulls[g] > ts[g]:
                excess[g] = pulls[g] - ts[g]
                worst = max(worst, abs(excess[g]) / ts[g])
    return worst


@helper
def _choose(ts: Floats, lengths: Floats, excess: Floats, bar: float, in_use: Bools) -> int:
    """Mark the groups that the next step moves. Give their number, negated if they have changed."""
    used, changed = 0, False
    for g in range(len(ts)):
        wanted = lengths[g] > 0.0 or excess[g] > bar * ts[g]
        changed |= wanted != in_use[g]
        in_use[g], used = wanted, used + wanted
    return -used if changed else used


def _follow(
    X: Floats, rough: Floats, y: Floats, sizes: Floats, y_norm: float, starts: Ints,
    weights: Floats, relative: float, rounding: float, halves: Floats, coefs: Floats,
) -> int:  # fmt: skip
    (p, n), count = X.shape, len(weights)
    state, change = np.zeros(n + count), np.zeros(2 * n + count)
    r, lengths, move = state[:n], state[n:], change[n:]
    history, path = np.zeros((_MEMORY + 2, len(change))), np.zeros((len(halves), len(state)))
    b, c, left, groups = np.zeros(p), np.zeros(p), np.empty(n), np.empty(p, np.int64)
    ts, excess, pulls = np.zeros(count), np.empty(count), np.zeros(count)
    is_watched, in_use = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    U = W = np.empty((n, n), rough.dtype)
    R = np.empty((n, n), rough.dtype)
    active, m, first_trace = np.empty(n, np.int64), 0, 0.0
    for index in range(2):
        for j in range(n):
            path[index, j] = y[j]
        for g in range(count):
            path[index, n + g] = math.sqrt(
                dot(coefs[index], coefs[index], starts[g], starts[g + 1])
            )
            for j in range(starts[g], starts[g + 1]):
                groups[j] = g
        watched = _watch(groups, weights, path[index, n:], pulls, _CLOSE, is_watched)
        take(X, watched, coefs[index], path[index, :n])
    for index in range(2, len(halves)):
        last, gap = path[index - 1], halves[index - 2] - halves[index - 1]
        reach = min((halves[index - 1] - halves[index]) / gap, 2.0) if gap > 0.0 else 0.0
        for j in range(len(state)):
            state[j] = last[j] + reach * (last[j] - path[index - 2, j])
        # The last solution's objective bounds this one's penalty. Without that bound, steps that
        # diverge could pass the test, since the allowance for rounding grows with b.
        ceiling, trace = 0.5 * dot(last, last, 0, n), float(n)
        for g in range(count):
            ts[g], lengths[g] = halves[index] * weights[g], max(lengths[g], 0.0)
            ceiling += ts[g] * last[n + g]
            trace += lengths[g] / ts[g] * sizes[g] ** 2
        restarts, is_exact, seen = True, rough.itemsize == X.itemsize, _MEMORY
        for steps in range(_MOST_STEPS):
            if restarts:
                close = _CLOSE * (steps > 0 or 2 < index < len(halves) - 1)
                watched = _watch(groups, ts, lengths, pulls, close, is_watched)
                for j in range(p):
                    b[j] = c[j] = 0.0
                for j in range(n):
                    left[j], move[j] = y[j], r[j]
            if restarts and is_exact:
                _carry(X, groups, watched, ts, lengths, move, c, b, left)
            else:
                _carry(rough, groups, watched, ts, lengths, move, c, b, left)
            worst = _measure(starts, ts, lengths, c, is_watched, pulls, excess)
            unexplained = math.sqrt(dot(left, left, 0, n))
            size = y_norm + dot(lengths, sizes, 0, count)
            is_met = is_exact and dot(lengths, pulls, 0, count) <= ceiling
            for g in range(count):
                slack = relative * ts[g] + rounding * size * sizes[g]
                is_met &= max(abs(excess[g]), _SPREAD * unexplained * sizes[g]) <= slack
            if is_met:
                break
            restarts = not is_exact and worst < _NEAR
            is_exact |= restarts
            bar = max(relative, worst * (_BAR if steps < _PATIENCE else 0.999))
            used = _choose(ts, lengths, excess, bar, in_use)
            if not (0 < abs(used) <= n and worst < _ASTRAY and math.isfinite(unexplained)):
                return index
            if first_trace == 0.0 or steps % _PATIENCE == _PATIENCE - 1:
                U, first_trace, m = row_factor(rough, starts, ts, lengths), trace, 0
            if m != used:
                m, seen = regroup(rough, starts, ts, c, in_use, U, W, R, active, m), _MEMORY
            if m == 0:
                return index
            m = newton_step(U, trace / first_trace, W, R, active, m, lengths, excess, left, move)
            seen = 0 if m != used or seen == _MEMORY else seen + 1
            mix(history, seen, n, change)
            for j in range(len(state)):
                state[j] = state[j] + move[j] if j < n else max(state[j] + move[j], 0.0)
        else:
            return index
        for j in range(len(state)):
            path[index, j] = state[j]
        for j in range(p):
            coefs[index, j] = b[j]
    return len(halves)


@functools.cache
def follow(precision: type[np.floating]) -> Callable[..., int]:
    """Give the kernel for one precision of ``rough``, which is compiled when first wanted.

    It fills ``coefs`` as `group_kernel.descend` does, but between the first new row and the last it
    may overlook a group that it was not watching. ``sizes`` are the lengths of the groups' columns,
    and no weight may be 0.
    """
    rough = numba.types.Array(numba.from_dtype(precision), 2, "C", readonly=True)
    return kernel(
        CONSTANT_MATRIX, rough, VECTOR, VECTOR, float64, INDICES, VECTOR, float64, float64, VECTOR,
        MATRIX,
    )(_follow)  # fmt: skip
