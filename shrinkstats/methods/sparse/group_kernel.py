"""The group lasso on a matrix of cross-products: exact block updates, then Newton's method.

With c = sxy - G b and a threshold t for each group, the optimum has c = t b/|b| in each group that
is in use, and |c| <= t in the others. A sweep minimises over one group at a time, which lets groups
enter and leave, and Anderson's method extrapolates from the last few sweeps. Where collinearity
makes that slow, Newton steps on the groups in use take over. Every move lowers the objective.
A group's columns run from ``starts[g]`` to ``starts[g + 1]``.
"""

import math

import numpy as np
from numba import float64, uint64

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.compiling import (
    CONSTANT_MATRIX,
    INDICES,
    MATRIX,
    VECTOR,
    helper,
    kernel,
)
from shrinkstats.methods.sparse.kernel_algebra import dot

_MOST_ROUNDS = 20_000
# Added to the Hessian's diagonal, in proportion, so that dependent columns can be exchanged.
_DAMPING = 1e-14
# A Hessian is kept while each step leaves less than this share of the miss.
_GOOD_RATE = 0.1
_POINTS = 5  # past solutions that foretell the next
_MEMORY = 8  # sweeps that Anderson's method mixes


@helper
def _subtract(G: Floats, step: Floats, low: int, high: int, c: Floats) -> None:
    """Take G times some entries of a step from c."""
    i = low
    while i < high:
        if step[i] == 0.0:
            i += 1
        elif i + 4 <= high:
            s0, s1, s2, s3 = step[i], step[i + 1], step[i + 2], step[i + 3]
            for j in range(len(c)):
                c[j] -= s0 * G[i, j] + s1 * G[i + 1, j] + s2 * G[i + 2, j] + s3 * G[i + 3, j]
            i += 4
        else:
            for j in range(len(c)):
                c[j] -= step[i] * G[i, j]
            i += 1


@helper
def _update(
    values: Floats, vectors: Floats, at: int, low: int, high: int, t: float, b: Floats, c: Floats,
    z: Floats, step: Floats,
) -> None:  # fmt: skip
    """Find the step to the minimum over one group, whose eigenvectors lie in rows from ``at``.

    In their basis the minimum is z h/(l h + t), where its length h makes |z/(l h + t)| = 1.
    """
    first, end, pull = uint64(low), uint64(high), 0.0
    cell = uint64(at)
    for i in range(first, end):
        total = 0.0
        for j in range(first, end):
            total += vectors[cell] * (c[j] + values[i] * b[j])
            cell += uint64(1)
        z[i] = total if values[i] > 0.0 else 0.0
        pull += z[i] ** 2
        step[i] = -b[i]
    if math.sqrt(pull) <= t:
        return
    least = (math.sqrt(pull) - t) / values[high - 1]
    h = max(least, math.sqrt(dot(b, b, low, high)))
    for _ in range(50):  # Newton's method on the inverse norm, which is nearly linear in h
        norm = slope = 0.0
        for j in range(first, end):
            if values[j] > 0.0:
                inverse = 1.0 / (values[j] * h + t)
                norm += (z[j] * inverse) ** 2
                slope += (z[j] * inverse) ** 2 * values[j] * inverse
        change = (math.sqrt(norm) - 1.0) * norm / slope
        h = max(h + change, least)
        if abs(change) <= 1e-8 * h:
            break
    cell = uint64(at)
    for i in range(first, end):
        along = z[i] * h / (values[i] * h + t) if values[i] > 0.0 else 0.0
        for j in range(first, end):
            step[j] += along * vectors[cell]
            cell += uint64(1)


@helper
def _misses(starts: Ints, ts: Floats, slack: Floats, b: Floats, c: Floats) -> tuple[float, float]:
    """Give the worst miss among the groups in use, and among the others, in units of the slack."""
    used = unused = 0.0
    for g in range(len(ts)):
        low, high = starts[g], starts[g + 1]
        length = math.sqrt(dot(b, b, low, high))
        if length == 0.0:
            unused = max(unused, (math.sqrt(dot(c, c, low, high)) - ts[g]) / slack[g])
        else:
            total = 0.0
            for j in range(low, high):
                total += (c[j] - ts[g] * b[j] / length) ** 2
            used = max(used, math.sqrt(total) / slack[g])
    return used, unused


@helper
def _hessian_factor(G: Floats, starts: Ints, ts: Floats, b: Floats, active: Ints, k: int) -> Floats:
    """Give the lower Cholesky factor of G + t (I - uu')/|b| on the active columns."""
    H = np.empty((k, k))
    for i in range(k):
        for j in range(k):
            H[i, j] = G[active[i], active[j]]
    first = 0
    for g in range(len(ts)):
        low, high = starts[g], starts[g + 1]
        squared = dot(b, b, low, high)
        if squared > 0.0:
            curvature = ts[g] / math.sqrt(squared) if high > low + 1 else 0.0
            for i in range(high - low):
                H[first + i, first + i] += curvature
                H[first + i, first + i] *= 1.0 + _DAMPING * (4 + k)
                H[first + i, first + i] += 1e-300
                for j in range(high - low):
                    H[first + i, first + j] -= curvature * b[low + i] * b[low + j] / squared
            first += high - low
    return np.linalg.cholesky(H)


@helper
def _newton_direction(
    L: Floats, starts: Ints, ts: Floats, b: Floats, c: Floats, active: Ints, z: Floats, d: Floats
) -> None:
    """Solve L L' d = c - t b/|b| on the active columns."""
    k = 0
    for g in range(len(ts)):
        length = math.sqrt(dot(b, b, starts[g], starts[g + 1]))
        for j in range(starts[g], starts[g + 1]):
            d[j] = 0.0
            if length > 0.0:
                total = c[j] - ts[g] * b[j] / length
                for i in range(uint64(k)):
                    total -= L[k, i] * z[i]
                z[k] = total / L[k, k]
                k += 1
    for row in range(k - 1, -1, -1):
        solved = d[active[row]] = z[row] / L[row, row]
        for i in range(uint64(row)):
            z[i] -= solved * L[row, i]


@helper
def _take_if_lower(
    starts: Ints, ts: Floats, step: Floats, fall: Floats, b: Floats, c: Floats
) -> bool:
    """Add a step to b, and its effect to c, if that lowers the objective."""
    change = 0.0
    for g in range(len(ts)):
        low, high = starts[g], starts[g + 1]
        old = dot(b, b, low, high)
        growth = 2.0 * dot(b, step, low, high) + dot(step, step, low, high)
        if growth != 0.0:
            change += ts[g] * growth / (math.sqrt(max(old + growth, 0.0)) + math.sqrt(old))
    for j in range(len(b)):
        change -= step[j] * (c[j] + 0.5 * fall[j])
    if change < 0.0:
        for j in range(len(b)):
            b[j] += step[j]
            c[j] += fall[j]
    return change < 0.0


@helper
def _advance(
    G: Floats, starts: Ints, ts: Floats, d: Floats, b: Floats, c: Floats, step: Floats,
    fall: Floats, tries: int,
) -> None:  # fmt: skip
    """Move along d if that lowers the objective, as far as the first group that passes zero."""
    share, blocked = 1.0, -1
    for g in range(len(ts)):
        inward = -dot(b, d, starts[g], starts[g + 1])
        squared = dot(b, b, starts[g], starts[g + 1])
        if ts[g] > 0.0 and inward > 0.0 and squared < share * inward:
            share, blocked = squared / inward, g
    for _ in range(tries):
        for g in range(len(ts)):
            for j in range(starts[g], starts[g + 1]):
                step[j], fall[j] = -b[j] if g == blocked else share * d[j], 0.0
        _subtract(G, step, starts[0], len(b), fall)
        if _take_if_lower(starts, ts, step, fall, b, c):
            return
        share, blocked = share * (0.9 if blocked >= 0 else 0.3), -1


@helper
def _mix(history: Floats, seen: int, state: Floats, last: Floats, move: Floats) -> None:
    """Find Anderson's move: the mix of past changes of state that best cancels the sweep's step.

    A state is the step, b and c, end to end. The history is orthonormal in its steps.
    """
    p, newest, shares = len(state) // 3, seen % _MEMORY, np.zeros(_MEMORY)
    for j in range(len(state)):
        move[j] = state[j] - last[j]
    for i in range(min(seen, _MEMORY)):
        shares[i] = dot(history[i], move, 0, p) if i != newest else 0.0
    _subtract(history, shares, 0, min(seen, _MEMORY), move)
    scale = 1.0 / (math.sqrt(dot(move, move, 0, p)) + 1e-100)
    for j in range(len(state)):
        history[newest, j], move[j] = scale * move[j], 0.0
    for i in range(min(seen + 1, _MEMORY)):
        shares[i] = dot(history[i], state, 0, p)
    _subtract(history, shares, 0, min(seen + 1, _MEMORY), move)


@helper
def _foretell(starts: Ints, halves: Floats, coefs: Floats, index: int, step: Floats) -> None:
    """Find the step to the next solution, from a polynomial through each group's last few."""
    for g in range(len(starts) - 1):
        low, high, first = starts[g], starts[g + 1], index
        points = min(high - low + 1, _POINTS)  # a lone column's path is made of straight lines
        while (
            first > max(index - points, 0)
            and halves[first - 1] > halves[first]
            and dot(coefs[first - 1], coefs[first - 1], low, high) > 0.0
        ):
            first -= 1
        for j in range(low, high):
            step[j] = 0.0
        for i in range(first, index - 1):
            weight = 1.0
            for other in range(first, index):
                if other != i:
                    weight *= (halves[index] - halves[other]) / (halves[i] - halves[other])
            for j in range(low, high):
                step[j] += weight * (coefs[i, j] - coefs[index - 1, j])


@kernel(
    CONSTANT_MATRIX, VECTOR, VECTOR, float64, INDICES, VECTOR, VECTOR, VECTOR, float64, float64,
    VECTOR, MATRIX,
)  # fmt: skip
def descend(
    G: Floats, sxy: Floats, norms: Floats, y_norm: float, starts: Ints, weights: Floats,
    values: Floats, vectors: Floats, relative: float, rounding: float, halves: Floats,
    coefs: Floats,
) -> int:  # fmt: skip
    """Solve at t = half * weights for each half after the second, and count the rows solved.

    The first two rows of ``coefs`` are the solutions at the first two halves. A row is written
    only when each group meets its condition to within ``relative * t`` and the rounding error.
    """
    p, count = len(sxy), len(weights)
    state, last, move = np.zeros(3 * p), np.empty(3 * p), np.empty(3 * p)
    step, b, c = state[:p], state[p : 2 * p], state[2 * p :]
    z, d, fall = move[:p], move[p : 2 * p], move[2 * p :]
    history, active = np.empty((_MEMORY, 3 * p)), np.full(p, -1)
    ts, slack = np.empty(count), np.empty(count)
    L: Floats = np.empty((0, 0))
    for j in range(p):
        b[j], c[j] = coefs[1, j], sxy[j]
    _subtract(G, b, starts[0], p, c)
    for index in range(2, len(halves)):
        for g in range(count):
            ts[g] = halves[index] * weights[g]
        _foretell(starts, halves, coefs, index, d)
        _advance(G, starts, ts, d, b, c, step, fall, min(index, 1))
        before, by_newton, is_fresh, rounds = math.inf, False, False, 0
        first, seen = 0.0, -1
        while True:
            size = y_norm
            for j in range(p):
                size += norms[j] * abs(b[j])
            k, same = 0, True
            for g in range(count):
                low, high = starts[g], starts[g + 1]
                floor = rounding * size * math.sqrt(dot(norms, norms, low, high))
                slack[g] = relative * ts[g] + floor + 1e-300
                for j in range(low, high if dot(b, b, low, high) > 0.0 else low):
                    same, active[k] = same and active[k] == j, j
                    k += 1
            if not same or k != len(L):
                L = np.empty((0, 0))
            used, unused = _misses(starts, ts, slack, b, c)
            if used <= 1.0 and unused <= 1.0:
                if is_fresh:
                    break
                for j in range(p):
                    c[j] = sxy[j]
                _subtract(G, b, starts[0], p, c)
                is_fresh = True
                continue
            is_fresh, rounds = False, rounds + 1
            if rounds > _MOST_ROUNDS:
                return index
            rate, before = used / before, used
            first = max(first, used)
            if not by_newton and rounds > 2:  # would sweeps at this pace cost more than Newton?
                pace = math.log(first / used) / (rounds - 1)
                by_newton = math.log(max(used, 1.0)) > pace * (6 + k * k / (24 * p))
            if (by_newton or len(L)) and k and used > 0.01 * unused:
                if len(L) == 0 or rate > _GOOD_RATE:
                    L = _hessian_factor(G, starts, ts, b, active, k)
                _newton_direction(L, starts, ts, b, c, active, z, d)
                _advance(G, starts, ts, d, b, c, step, fall, min(rounds + 20, 21))
                used, unused = _misses(starts, ts, slack, b, c)
                if used <= _GOOD_RATE * before:
                    continue
            step[:] = 0.0
            at, admits = 0, not by_newton or used <= 0.01 * unused or used <= 1.0
            for g in range(count):
                low, high = starts[g], starts[g + 1]
                in_use = dot(b, b, low, high) > 0.0
                if in_use or (admits and math.sqrt(dot(c, c, low, high)) > ts[g] + slack[g]):
                    _update(values, vectors, at, low, high, ts[g], b, c, z, step)
                    _subtract(G, step, low, high, c)
                    for j in range(low, high):
                        b[j] += step[j]
                    if in_use != (dot(b, b, low, high) > 0.0):
                        seen = -1
                at += (high - low) ** 2
            if by_newton or len(L):
                seen = -1
                continue
            if seen >= 0:
                _mix(history, seen, state, last, move)
            for j in range(len(state)):
                last[j] = state[j]
            if seen >= 0:
                _take_if_lower(starts, ts, d, fall, b, c)
            seen += 1
        for j in range(p):
            coefs[index, j] = b[j]
    return len(halves)
