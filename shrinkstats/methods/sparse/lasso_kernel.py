"""The active-set method of Osborne, Presnell and Turlach (2000), on a matrix of cross-products.

With t = lam/2, c = sxy - G b and signs s, the optimum has g = c - delta*b - t*s = 0 on the active
set A and |c| <= t off it. Each round admits columns that break the second condition, then takes
Newton steps for the first, dropping a column whenever its coefficient reaches zero. Every round
lowers the objective, so ties cannot make it cycle, and ends with c computed afresh, so errors do
not accumulate. R is the upper Cholesky factor of G_AA + delta*I, and z solves R'z = g.

Each column has its own multiples of t and delta, and its own bounds: the rows of ``own``. A column
that reaches a bound leaves the active set, as one that reaches zero does, and rests there.

Loops count in unsigned integers: numba then omits its test for negative indices, and vectorises.
"""

import math

import numpy as np
from numba import boolean, float64, int64

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.column_penalties import L1, LOWER, RIDGE, UPPER
from shrinkstats.methods.sparse.compiling import (
    CONSTANT_MATRIX,
    INDICES,
    MATRIX,
    VECTOR,
    helper,
    kernel,
)
from shrinkstats.methods.sparse.kernel_algebra import backward, forward, remove

_BATCH = 64  # the most columns admitted in a round
_WEAK_PIVOT = 1e-10  # squared and relative: below this a column nearly depends on the active ones
_LEAST_PIVOT = 1e-14


@helper
def _correlate(
    G: Floats, sxy: Floats, active: Ints, k: int, s: Floats, b: Floats, c: Floats
) -> None:
    """Set c = sxy - G b."""
    for j in range(len(c)):
        c[j] = sxy[j]
    whole = k - k % 4
    for i in range(0, whole, 4):
        a0, a1, a2, a3 = active[i], active[i + 1], active[i + 2], active[i + 3]
        b0, b1, b2, b3 = b[a0], b[a1], b[a2], b[a3]
        for j in range(len(c)):
            c[j] -= b0 * G[a0, j] + b1 * G[a1, j] + b2 * G[a2, j] + b3 * G[a3, j]
    for i in range(whole, k):
        a0 = active[i]
        b0 = b[a0]
        for j in range(len(c)):
            c[j] -= b0 * G[a0, j]
    for resting in range(len(c)):
        bound = b[resting] if s[resting] == 0.0 else 0.0
        if bound != 0.0:
            for j in range(len(c)):
                c[j] -= bound * G[resting, j]


@helper
def excess_of(c: float, b: float, t: float, delta: float, lower: float, upper: float) -> float:
    """Measure how far a column at rest breaks its condition, in a direction that is open to it."""
    from_zero = max(c if upper > 0.0 else 0.0, -c if lower < 0.0 else 0.0) - t
    return from_zero if b == 0.0 else t + delta * abs(b) - (c if b > 0.0 else -c)


@helper
def _violators(
    excess: Floats, s: Floats, sxy: Floats, slack: Floats, most: int, found: Ints
) -> int:
    """List up to ``most`` inactive columns with an excess, worst first, and count them.

    Two levels of a factor can tie exactly. The one that is more correlated with the response goes
    first, so that the order of the levels does not matter; of two copies, the earlier does.
    """
    count = 0
    for j in range(len(excess)):
        if excess[j] > slack[j] and s[j] == 0.0:
            place = count
            while place > 0:
                rival = found[place - 1]
                lead = excess[j] - excess[rival]
                if abs(lead) <= slack[j]:
                    lead = abs(sxy[j]) - abs(sxy[rival])
                if lead <= slack[j]:
                    break
                found[place] = rival
                place -= 1
            found[place] = j
            if count < most:
                count += 1
    return count


@helper
def _admit(
    G: Floats, own: Floats, t: float, R: Floats, active: Ints, k: int, s: Floats, b: Floats,
    z: Floats, c: Floats, slack: Floats, found: Ints, count: int, rows: Floats, stationary: bool,
) -> int:  # fmt: skip
    """Append each candidate that would still break |c| <= t after a Newton step without it."""
    for m in range(count):
        for i in range(k):
            rows[m, i] = G[found[m], active[i]]
    forward(R, k, rows, count)
    before = k
    for m in range(count):
        j = found[m]
        diagonal = G[j, j] + own[RIDGE, j]
        pivot, expected = diagonal, c[j]
        for i in range(k):
            pivot -= rows[m, i] * rows[m, i]
            expected -= rows[m, i] * z[i]
        weak = pivot < _WEAK_PIVOT * diagonal
        excess = excess_of(
            expected, b[j], t * own[L1, j], own[RIDGE, j], own[LOWER, j], own[UPPER, j]
        )
        if excess <= 0.5 * slack[j] or (weak and (k > before or not stationary)):
            continue
        # A round is sure to make progress only if each column enters with the sign that it has now.
        if stationary and b[j] == 0.0 and expected * c[j] < 0.0:
            continue
        # A dependent column enters alone, with a token pivot. The step then runs along the null
        # vector until another coefficient reaches zero, which exchanges the two columns.
        R[k, k] = math.sqrt(max(pivot, _LEAST_PIVOT * diagonal))
        for i in range(k):
            R[i, k] = rows[m, i]
        active[k], s[j] = j, math.copysign(1.0, b[j] if b[j] else expected)
        z[k] = (expected - own[RIDGE, j] * b[j] - t * own[L1, j] * s[j]) / R[k, k]
        if weak:
            return k + 1
        for later in range(m + 1, count):
            total = G[j, found[later]]
            for i in range(k):
                total -= rows[later, i] * rows[m, i]
            rows[later, k] = total / R[k, k]
        k += 1
    return k


@helper
def _step(
    own: Floats, R: Floats, active: Ints, k: int, s: Floats, b: Floats, z: Floats, d: Floats
) -> int:
    """Move b to the minimum on the active set, dropping the columns that reach zero or a bound."""
    while True:
        backward(R, k, z, d)
        share, blocked, rest = 1.0, -1, 0.0
        for i in range(k):
            j = active[i]
            stop = 0.0 if d[i] * s[j] < 0.0 else own[UPPER if s[j] > 0.0 else LOWER, j]
            if d[i] != 0.0 and (stop - b[j]) / d[i] <= share:
                share, blocked, rest = max((stop - b[j]) / d[i], 0.0), i, stop
        for i in range(k):
            b[active[i]] += share * d[i]
            z[i] *= 1.0 - share
        if blocked < 0:
            return k
        b[active[blocked]], s[active[blocked]] = rest, 0.0
        remove(R, active, k, z, blocked)
        k -= 1


@kernel(
    CONSTANT_MATRIX, VECTOR, VECTOR, float64, MATRIX, float64, float64, VECTOR, MATRIX, INDICES,
    int64, VECTOR, VECTOR, MATRIX, VECTOR, boolean, MATRIX,
)  # fmt: skip
def descend(
    G: Floats, sxy: Floats, norms: Floats, y_norm: float, own: Floats, relative: float,
    rounding: float, ts: Floats, R: Floats, active: Ints, k: int, s: Floats, b: Floats,
    coefs: Floats, pivots: Floats, with_slopes: bool, slopes: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Solve at each t in turn, starting from and updating the state (R, active, k, s, b).

    A row of ``coefs`` is written only when both conditions hold for every column j, to within
    ``relative * t + rounding * norms[j] * (y_norm + sum(norms * |b|))``. Beside it go the smallest
    relative squared pivot and, if asked for, the slope -db/dt.

    Returns the number of rows written and the new k. It stops early, with k = len(R), when R is
    full, and with a smaller k when it cannot converge.
    """
    p, room = len(sxy), len(R)
    c, ahead, trend, slack = np.empty(p), np.empty(p), np.empty(p), np.empty(p)
    excess, d, found = np.empty(p), np.empty(room), np.empty(_BATCH + 1, np.int64)
    rows, right = np.empty((_BATCH, room)), np.empty((1, room))
    z, single = right[0], len(right)
    _correlate(G, sxy, active, k, s, b, c)
    for j in range(p):
        ahead[j] = trend[j] = c[j]
    for index in range(len(ts)):
        t, rounds = ts[index], 0
        while True:
            size = y_norm
            for j in range(p):
                size += norms[j] * abs(b[j])
            for j in range(p):
                slack[j] = relative * t * own[L1, j] + rounding * size * norms[j]
            stationary = rounds > 0
            for i in range(k):
                j = active[i]
                z[i] = c[j] - own[RIDGE, j] * b[j] - t * own[L1, j] * s[j]
                if not abs(z[i]) <= slack[j] + rounding * own[RIDGE, j] * abs(b[j]):
                    stationary = False
            count = 0
            if stationary or rounds == 0:
                most = min(4 + k // 8, _BATCH)
                seen = c if stationary else ahead
                for j in range(p):
                    excess[j] = excess_of(
                        seen[j], b[j], t * own[L1, j], own[RIDGE, j], own[LOWER, j], own[UPPER, j]
                    )
                count = _violators(excess, s, sxy, slack, most, found)
            if stationary and count == 0:
                break
            rounds += 1
            if (stationary and k == room) or rounds > 1000 + 20 * room:
                return index, k
            forward(R, k, right, single)
            count = min(count, room - k)
            k = _admit(G, own, t, R, active, k, s, b, z, c, slack, found, count, rows, stationary)
            k = _step(own, R, active, k, s, b, z, d)
            _correlate(G, sxy, active, k, s, b, c)

        pivots[index] = 1.0
        for j in range(p):
            coefs[index, j] = min(max(b[j], own[LOWER, j]), own[UPPER, j])
        for i in range(k):
            j = active[i]
            diagonal = G[j, j] + own[RIDGE, j]
            pivots[index] = min(pivots[index], R[i, i] * R[i, i] / diagonal)
            z[i] = s[j] * own[L1, j]
            # A tie can leave a column active with a coefficient that is only rounding error.
            if b[j] * s[j] * diagonal <= 0.25 * rounding * size * norms[j]:
                coefs[index, j] = 0.0
        if with_slopes:
            forward(R, k, right, single)
            backward(R, k, z, d)
            for i in range(k):
                slopes[index, active[i]] = d[i]

        # Extending c in a straight line to the next t foretells most of the columns that enter.
        reach = 0.0
        if 0 < index < len(ts) - 1 and ts[index - 1] > t:
            reach = (t - ts[index + 1]) / (ts[index - 1] - t)
        for j in range(p):
            ahead[j] = c[j] + reach * (c[j] - trend[j])
            trend[j] = c[j]
    return len(ts), k
