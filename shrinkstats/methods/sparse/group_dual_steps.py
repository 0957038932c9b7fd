"""The algebra of a Newton step in `group_dual_kernel`, which defines M, V and the equations.

U is the upper Cholesky factor of M, the rows of W are those of V'U⁻¹ for the ``active`` groups, and
R is that of WW'. A group's column of V is kept as it was when the group joined.
"""

import math

import numpy as np
from numba import uint64

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.methods.sparse.compiling import helper
from shrinkstats.methods.sparse.kernel_algebra import (
    backward,
    correlate,
    dot,
    forward,
    remove,
    take,
)


@helper
def row_factor(X: Floats, starts: Ints, ts: Floats, lengths: Floats) -> Floats:
    """Give U."""
    n, k = X.shape[1], 0
    scaled = np.empty(X.shape, X.dtype)
    for g in range(len(ts)):
        root = math.sqrt(lengths[g] / ts[g])
        for i in range(starts[g], starts[g + 1] if root > 0.0 else 0):
            for j in range(n):
                scaled[k, j] = root * X[i, j]
            k += 1
    M = scaled[:k].T @ scaled[:k]
    for j in range(n):
        M[j, j] += 1.0
    return np.ascontiguousarray(np.linalg.cholesky(M).T)


@helper
def _drop(W: Floats, R: Floats, active: Ints, m: int, place: int) -> None:
    remove(R, active, m, np.zeros(m), place)
    for later in range(place, m - 1):
        kept, following = W[later], W[later + 1]
        for j in range(len(kept)):
            kept[j] = following[j]


@helper
def regroup(
    X: Floats, starts: Ints, ts: Floats, c: Floats, wanted: Bools, U: Floats, W: Floats, R: Floats,
    active: Ints, m: int,
) -> int:  # fmt: skip
    """Bring W and R from the first m ``active`` groups to the ``wanted`` ones.

    Returns their number, or 0 if their columns of V are dependent.
    """
    is_new, column, every = wanted.copy(), np.empty((1, len(R)), R.dtype), np.arange(len(R))
    for place in range(m - 1, -1, -1):
        is_new[active[place]] = False
        if not wanted[active[place]]:
            _drop(W, R, active, m, place)
            m -= 1
    first = m
    for g in range(len(ts)):
        if is_new[g]:
            active[m] = g
            for j in range(len(U)):
                W[m, j] = 0.0
            for i in range(starts[g], starts[g + 1]):
                share = c[i] / ts[g]
                for j in range(len(U)):
                    W[m, j] += share * X[i, j]
            m += 1
    forward(U, len(U), W[first:], m - first)
    for place in range(first, m):
        for i in range(place + 1):
            column[0, i] = 0.0
        correlate(W, every[: place + 1], W[place], column[0])
        forward(R, place, column, len(column))
        pivot = column[0, place] - dot(column[0], column[0], 0, place)
        if not pivot > 0.0:
            return 0
        column[0, place] = math.sqrt(pivot)
        for i in range(place + 1):
            R[i, place] = column[0, i]
    return m


@helper
def newton_step(
    U: Floats, aging: float, W: Floats, R: Floats, active: Ints, m: int, lengths: Floats,
    excess: Floats, miss: Floats, step: Floats,
) -> int:  # fmt: skip
    """Find the step in r and in the lengths, end to end, taking M to be ``aging`` times U'U.

    ``miss`` and ``excess`` are the equations' misses. A group whose length would pass zero
    stops there and leaves. Returns the number that stay.
    """
    n, every = len(U), np.arange(m)
    left, sides = np.empty((1, n), U.dtype), np.empty((1, m), U.dtype)
    growth = sides[0]
    for j in range(n):
        left[0, j] = miss[j]
    for j in range(len(step)):
        step[j] = 0.0
    forward(U, n, left, len(left))
    while True:
        for place in range(m):
            growth[place] = aging * excess[active[place]]
        correlate(W, every[:m], left[0], growth)
        forward(R, m, sides, len(sides))
        backward(R, m, growth, growth)
        first, soonest = -1, 1.0
        for place in range(m):
            if lengths[active[place]] < -soonest * growth[place]:
                first, soonest = place, lengths[active[place]] / -growth[place]
        if first < 0:
            break
        growth[first] = step[n + active[first]] = -lengths[active[first]]
        take(W, every[first : first + 1], growth, left[0])
        _drop(W, R, active, m, first)
        m -= 1
    take(W, every[:m], growth, left[0])
    backward(U, n, left[0], left[0])
    for j in range(n):
        step[j] = left[0, j] / aging
    for place in range(m):
        step[n + active[place]] = growth[place]
    return m


@helper
def mix(history: Floats, seen: int, n: int, change: Floats) -> None:
    """Take from a step the mix of past changes that best cancels it, by Anderson's method.

    ``change`` has room for the step in r, of n numbers, and then holds the whole step: the move.
    Rows 1 to ``seen`` of the history are made orthogonal in those n. The next is begun, with this
    move less this step.
    """
    for j in range(n):
        change[j] = change[n + j]
    for j in range(len(change)):
        history[seen, j] += change[j]
        history[seen + 1, j] = -change[j]
    for target, count in ((history[seen], seen), (change, seen + 1)):
        for i in range(1, count):
            along = dot(history[i], target, 0, n) / (dot(history[i], history[i], 0, n) + 1e-300)
            for j in range(len(change)):
                target[j] -= along * history[i, j]
    for j in range(uint64(n), uint64(len(change))):
        history[seen + 1, j] += change[j]
