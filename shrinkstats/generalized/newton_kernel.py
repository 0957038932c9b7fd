"""Proximal Newton's method (Lee, Sun and Saunders 2014) along a path of penalties.

With t = lam/2, it minimises deviance + 2t Σ l1·|b| + Σ ridge·b² within bounds. Each step minimises
a quadratic model exactly: by one Cholesky solve if the problem is *smooth* (t = 0, no bounds), and
otherwise by the lasso's active-set method, on the columns that are *held* in hand. The model's
Hessian is kept, from step to step and from penalty to penalty, while the steps shrink quickly.

`row_passes` says what ``x``, ``data`` and a ``state`` hold.
"""

import math

import numpy as np
from numba import boolean, int64

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.generalized.row_passes import (
    CURVATURE,
    ETA,
    OFFSET,
    RESIDUAL,
    WEIGHT,
    correlate,
    hessian,
    move,
    shorten,
)
from shrinkstats.methods.sparse.column_penalties import L1, LOWER, RIDGE, UPPER
from shrinkstats.methods.sparse.compiling import MATRIX, VECTOR, helper, kernel
from shrinkstats.methods.sparse.kernel_algebra import backward, forward
from shrinkstats.methods.sparse.lasso_kernel import descend, excess_of
from shrinkstats.methods.sparse.working_set import RELATIVE, ROUNDING

SOLVED, DIVERGED, UNCERTIFIED = range(3)

# A column may miss its optimality condition by this share of its penalty, apart from rounding.
_TOLERANCE = 1e-7
# Steps are measured by the most that they move a row's linear predictor.
_SETTLED, _LONGEST, _SURELY_DESCENDS = 2e-7, 8.0, 0.3
_SLOW = 0.2
_MOST_STEPS = 200
_SINGULAR = 1e-12
_CLOSE = 0.85  # a column is taken in hand when its gradient nears this share of its penalty
_MOST_ADMITTED = 60
# Orthogonal columns whose curvature is below this share of their ridge penalty need no Hessian.
_LIGHT = 0.2


@helper
def _factor(H: Floats, own: Floats, active: Ints, k: int, R: Floats) -> bool:
    """Put in R the Cholesky factor of the first k active columns, and say whether there is one."""
    matrix = np.empty((k, k))
    for i in range(k):
        for j in range(k):
            matrix[i, j] = H[active[i], active[j]]
        matrix[i, i] += own[RIDGE, active[i]]
    try:
        lower = np.linalg.cholesky(matrix)
    except Exception:  # numba can catch no narrower kind
        return False
    for i in range(k):
        for j in range(i, k):
            R[i, j] = lower[j, i]
    return True


@helper
def _is_singular(R: Floats, k: int, own: Floats, data: Floats) -> bool:
    """Unpenalized columns are orthonormal, so only vanishing variances leave a tiny pivot."""
    pivot = lightest = math.inf
    for m in range(k):
        pivot = min(pivot, R[m, m] ** 2 if own[RIDGE, m] == 0.0 else math.inf)
    for weight in data[WEIGHT]:
        lightest = min(lightest, weight)
    return pivot < _SINGULAR * lightest


@helper
def _miss(own: Floats, j: int, t: float, b: float, g: float) -> float:
    """Measure how far a column is from its optimality condition; negative if it has room."""
    if b == 0.0 or not own[LOWER, j] < b < own[UPPER, j]:
        return excess_of(g, b, t * own[L1, j], own[RIDGE, j], own[LOWER, j], own[UPPER, j])
    return math.fabs(g - own[RIDGE, j] * b - math.copysign(t * own[L1, j], b))


@helper
def _admit(own: Floats, t: float, b: Floats, g: Floats, is_held: Bools, prunes: bool) -> bool:
    """Take in hand the columns nearest to entering, if there are any, in place of idle ones."""
    near, sizes, count, n_held = np.empty(len(b), np.int64), np.empty(len(b)), 0, 0
    for j in range(len(b)):
        sizes[j] = _miss(own, j, _CLOSE * t, b[j], g[j])
        n_held += is_held[j]
        if sizes[j] > 0.0 and not is_held[j]:
            near[count] = j
            count += 1
    for j in range(len(b) if prunes and count else 0):
        is_held[j] &= b[j] != 0.0 or own[L1, j] == 0.0 or sizes[j] > 0.0
    most = _MOST_ADMITTED + n_held // 2
    for m in range(min(count, most)):
        best = near[m]
        for other in range(count if count > most else 0):
            if sizes[near[other]] > sizes[best]:
                best = near[other]
        is_held[best], sizes[best] = True, 0.0
    return count > 0


@helper
def _listed(is_held: Bools) -> tuple[Ints, Ints]:
    """List the held columns, and the others."""
    found, count = np.empty((2, len(is_held)), np.int64), 0
    for j in range(len(is_held)):
        found[0, count] = found[1, j - count] = j
        count += is_held[j]
    return found[0, :count], found[1, : len(is_held) - count]


@helper
def _count_heavy(own: Floats, squares: Floats, curvatures: Floats, share: float) -> int:
    """Count the columns up to the last whose curvature may exceed a share of its penalty."""
    largest, count = 0.0, 0
    for i in range(len(curvatures)):
        largest = max(largest, curvatures[i])
    for j in range(len(squares)):
        if math.isinf(squares[j]) or squares[j] * largest >= share * own[RIDGE, j]:
            count = j + 1
    return count


@helper
def _smooth_step(
    own: Floats, R: Floats, k: int, squares: Floats, curvatures: Floats, b: Floats, g: Floats,
    step: Floats,
) -> None:  # fmt: skip
    """Solve for the first k columns, and move each of the light ones by itself."""
    right, mean = np.empty((1, len(b))), 0.0
    for curvature in curvatures:
        mean += curvature / len(curvatures)
    for j in range(len(b)):
        right[0, j] = g[j] - own[RIDGE, j] * b[j]
        step[j] = right[0, j] / (own[RIDGE, j] + mean * squares[j]) if j >= k else 0.0
    forward(R, k, right, len(right))
    backward(R, k, right[0], step)


@helper
def _is_optimal(
    H: Floats, own: Floats, t: float, held: Ints, b: Floats, g: Floats, slack: Floats, resting: bool
) -> bool:
    """Check the held columns, or only those at rest. Large coefficients blur the conditions."""
    size = 0.0
    for m in range(len(H)):
        size += math.sqrt(H[m, m]) * abs(b[m])
    for m in range(len(H)):
        allowed = slack[held[m]] + 2 * ROUNDING * size * math.sqrt(H[m, m])
        is_checked = not resting or b[m] == 0.0 or not own[LOWER, m] < b[m] < own[UPPER, m]
        if is_checked and _miss(own, m, t, b[m], g[held[m]]) > allowed:
            return False
    return True


@helper
def _polish(
    own: Floats, t: float, R: Floats, active: Ints, k: int, inner: Floats, held: Ints, b: Floats,
    g: Floats, step: Floats,
) -> bool:  # fmt: skip
    """Step on the active columns alone, if that keeps their signs and bounds.

    It works from the gradient itself, and so keeps digits that the model's Hb would cancel.
    """
    right, found = np.empty((1, k)), np.empty(k)
    for m in range(len(b)):
        step[m] = 0.0 if inner[0, m] else inner[1, m] - b[m]
        if step[m] != 0.0:
            return False
    for i, m in enumerate(active[:k]):
        right[0, i] = g[held[m]] - own[RIDGE, m] * b[m] - t * own[L1, m] * inner[0, m]
    forward(R, k, right, len(right))
    backward(R, k, right[0], found)
    for i, m in enumerate(active[:k]):
        step[m], coef = found[i], b[m] + found[i]
        if not (coef * inner[0, m] > 0.0 and own[LOWER, m] < coef < own[UPPER, m]):
            return False
    for m in active[:k]:
        inner[1, m] = b[m] + step[m]
    return True


@helper
def _sparse_step(
    H: Floats, own: Floats, t: float, R: Floats, active: Ints, k: int, inner: Floats, held: Ints,
    b: Floats, g: Floats, step: Floats,
) -> int:  # fmt: skip
    """Solve the model from its last solution, whose signs and values are ``inner``.

    Returns the number of active columns, or -1 if there is no certain solution.
    """
    sxy, norms, found = np.empty(len(b)), np.empty(len(b)), np.empty((1, len(b)))
    for m in range(len(b)):
        total = g[held[m]]
        for j in range(len(b)):
            total += H[m, j] * b[j]
        sxy[m], norms[m] = total, math.sqrt(H[m, m])
    ts, pivots = np.empty(1), np.empty(1)
    ts[0] = t
    solved, k = descend(
        H, sxy, norms, 0.0, own, RELATIVE, ROUNDING, ts, R, active, k, inner[0], inner[1], found,
        pivots, False, found,
    )  # fmt: skip
    for m in range(len(b)):
        step[m] = found[0, m] - b[m]
    return k if solved else -1


@helper
def _restart(H: Floats, own: Floats, smooth: bool, R: Floats, active: Ints, inner: Floats) -> int:
    """Factor the model on the columns that move, and count them; -1 if a smooth one is singular."""
    k = 0
    for m in range(len(H)):
        b = inner[1, m]
        moves = smooth or (b != 0.0 and own[LOWER, m] < b < own[UPPER, m])
        active[k], inner[0, m] = m, math.copysign(moves, b)
        k += moves
    if k == 0 or _factor(H, own, active, k, R):
        return k
    for m in range(len(H)):
        inner[0, m] = inner[1, m] = 0.0
    return -1 if smooth else 0


@helper
def _guess(table: Floats, weights: Floats, fits: Floats, index: int) -> None:
    """Extend the last fits, as far as the bounds allow.

    No coefficient is cut off by itself: among collinear columns that would wreck the predictions.
    """
    share, last, change = 1.0, fits[index - 1], fits[index]
    for j in range(len(last)):
        change[j] = -last[j]
        for back in range(min(len(weights), index)):
            change[j] += weights[back] * fits[index - 1 - back, j]
        if change[j] != 0.0:
            share = min(share, (table[UPPER if change[j] > 0 else LOWER, j] - last[j]) / change[j])
    for j in range(len(last)):
        fits[index, j] = last[j] + share * change[j]


@helper
def _converge(
    x: Floats, data: Floats, counts: bool, own: Floats, t: float, smooth: bool, held: Ints,
    squares: Floats, slack: Floats, b: Floats, inner: Floats, g: Floats, state: Floats, H: Floats,
) -> tuple[int, Floats]:  # fmt: skip
    """Step until ``b`` has settled and is optimal on the held columns. An empty H is made anew."""
    size_held, trial, g_trial = len(held), np.empty(state.shape), np.empty(len(g))
    step, active = np.empty(len(b)), np.empty(len(b) + 1, np.int64)
    move(x, data, counts, held, b, data[OFFSET], state, g)
    is_stale = len(H) < max(_count_heavy(own, squares, state[CURVATURE], _LIGHT), 1)
    R, k, last = np.empty((0, 0)), -1, math.inf
    for _ in range(_MOST_STEPS):
        if last < _SETTLED and (smooth or _is_optimal(H, own, t, held, b, g, slack, t == 0.0)):
            return SOLVED, H
        if is_stale:
            heavy = _count_heavy(own, squares, state[CURVATURE], _LIGHT / 2)
            H, k = hessian(x, held[:heavy], state[CURVATURE]), -1
        if k < 0:
            R = np.empty((len(H) + 1, len(H) + 1))
            k = _restart(H, own, smooth, R, active, inner)
        if k < 0 or (smooth and _is_singular(R, k, own, data)):
            return DIVERGED, H
        if smooth:
            _smooth_step(own, R, k, squares, state[CURVATURE], b, g, step)
        elif not (
            _is_optimal(H, own, t, held, b, g, slack, not smooth)
            and _polish(own, t, R, active, k, inner, held, b, g, step)
        ):
            k = _sparse_step(H, own, t, R, active, k, inner, held, b, g, step)
        if k < 0:
            return UNCERTIFIED, H
        size = move(x, data, counts, held, step, state[ETA], trial, g_trial)
        if not is_stale and (size > last or size > 3 * _SURELY_DESCENDS):
            is_stale, last = True, math.inf
            continue
        if size > _SURELY_DESCENDS:
            shorten(data, counts, own, t, b, step, state[ETA], trial[ETA], _LONGEST / size)
            move(x, data, counts, held, step, state[ETA], trial, g_trial)
        for m in range(size_held):
            # A coefficient that reaches a bound must not miss it by a rounding error.
            rests = not smooth and inner[0, m] == 0.0 and step[m] == inner[1, m] - b[m]
            b[m] = inner[1, m] if rests else b[m] + step[m]
            g[held[m]] = g_trial[held[m]]
        for row in range(len(state)):
            for i in range(state.shape[1]):
                state[row, i] = trial[row, i]
        is_stale, last = size > _SLOW * last and size > _SETTLED, size
    return DIVERGED, H


@kernel(
    MATRIX, MATRIX, boolean, MATRIX, VECTOR, VECTOR, VECTOR, boolean, MATRIX, MATRIX, int64
)  # fmt: skip
def follow(
    x: Floats, data: Floats, counts: bool, table: Floats, floors: Floats, squares: Floats,
    noise: Floats, smooth: bool, plan: Floats, fits: Floats, first: int,
) -> tuple[int, int]:  # fmt: skip
    """Fill the rows of ``fits`` from ``first`` on, and give the row reached and how it ended.

    A row of ``plan`` holds t, δ, and the weights of the fits before it in a first guess. A column's
    ridge penalty is δ times its factor in ``table``, plus its floor. ``noise`` is the rounding
    error of its gradient, and ``squares`` its sum of squares if the columns are orthogonal and
    sorted, or else infinity.
    """
    p, n = x.shape
    state, every, g, slack = np.empty((3, n)), np.empty((4, p)), np.zeros(p), np.empty(p)
    H: Floats = np.empty((0, 0))
    is_held = np.empty(p, np.bool_)
    for j in range(p):
        is_held[j] = smooth or fits[first - 1, j] != 0.0 or table[L1, j] == 0.0
        for row in range(len(table)):
            every[row, j] = table[row, j]
    for index in range(first, len(fits)):
        t, coefs, is_open, prunes = plan[index, 0], fits[index], True, True
        _guess(table, plan[index, 2:], fits, index)
        for j in range(p):
            every[RIDGE, j] = plan[index, 1] * table[RIDGE, j] + floors[j]
            slack[j] = _TOLERANCE * t * (table[L1, j] or 1.0) + noise[j]
            if coefs[j] != 0.0 and not is_held[j]:
                is_held[j], H = True, np.empty((0, 0))
        while is_open:
            if not smooth and _admit(every, t, coefs, g, is_held, prunes):
                H = np.empty((0, 0))
            held, rest = _listed(is_held)
            own, b, inner = np.empty((4, len(held))), np.empty(len(held)), np.empty((2, len(held)))
            for m in range(len(held)):
                b[m], inner[1, m] = coefs[held[m]], fits[index - prunes, held[m]]
                for row in range(len(own)):
                    own[row, m] = every[row, held[m]]
            ending, H = _converge(
                x, data, counts, own, t, smooth, held, squares[: len(held)], slack, b, inner, g,
                state, H,
            )  # fmt: skip
            if ending != SOLVED:
                return index, ending
            for m in range(len(held)):
                coefs[held[m]] = b[m]
            for j in rest:
                g[j] = 0.0
            correlate(x, rest, state[RESIDUAL], n, g)
            is_open = prunes = False
            for j in rest:
                is_open |= _miss(every, j, t, coefs[j], g[j]) > slack[j]
    return len(fits), SOLVED
