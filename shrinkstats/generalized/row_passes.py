"""The compiled passes over a family's rows: a step, the objective along it, and the Hessian.

The design ``x`` has a row for each column. ``data`` holds the rows' outcomes, weights and offsets,
and a ``state`` their linear predictors, residuals and curvatures. ``counts`` says that the family
is Poisson's and not the binomial; numba cannot call the classes in `families`.
"""

import math

import numpy as np
from numba import uint64

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.generalized.families import LARGEST_LOG_RATE
from shrinkstats.methods.sparse.column_penalties import L1, RIDGE
from shrinkstats.methods.sparse.compiling import helper

Y, WEIGHT, OFFSET = range(3)
ETA, RESIDUAL, CURVATURE = range(3)

_ROUNDING, _MOST_HALVINGS = 100 * EPS, 40
_WINDOW, _PANEL = 60_000, 64


@helper
def correlate(x: Floats, columns: Ints, r: Floats, high: int, g: Floats) -> None:
    """Add to g the products of these columns with r, a window of rows that ends at ``high``."""
    last, low = len(columns) - 1, uint64(high - len(r))
    for m in range(0, len(columns), 4):
        a0, a1 = columns[m], columns[min(m + 1, last)]
        a2, a3 = columns[min(m + 2, last)], columns[min(m + 3, last)]
        g0, g1, g2, g3 = g[a0], g[a1], g[a2], g[a3]
        for i in range(uint64(len(r))):
            g0 += x[a0, low + i] * r[i]
            g1 += x[a1, low + i] * r[i]
            g2 += x[a2, low + i] * r[i]
            g3 += x[a3, low + i] * r[i]
        g[a0], g[a1], g[a2], g[a3] = g0, g1, g2, g3


@helper
def move(
    x: Floats, data: Floats, counts: bool, held: Ints, step: Floats, start: Floats, state: Floats,
    g: Floats,
) -> float:  # fmt: skip
    """Step from the linear predictors ``start``; set the state and gradient; give the step's size.

    Both products are made from one window of rows, while it is in the cache.
    """
    moved, shares, count = np.zeros(len(held) + 3, np.int64), np.zeros(len(held) + 3), 0
    for m in range(len(held)):
        g[held[m]] = 0.0
        if step[m] != 0.0:
            moved[count], shares[count] = held[m], step[m]
            count += 1
    size, eta, window = 0.0, state[ETA], max(_WINDOW // (len(held) + 1), 256)
    for low in range(0, len(start), window):
        high = min(low + window, len(start))
        for i in range(uint64(low), uint64(high)):
            eta[i] = 0.0
        for m in range(0, count, 4):
            a0, a1, a2, a3 = moved[m], moved[m + 1], moved[m + 2], moved[m + 3]
            b0, b1, b2, b3 = shares[m], shares[m + 1], shares[m + 2], shares[m + 3]
            for i in range(uint64(low), uint64(high)):
                eta[i] += b0 * x[a0, i] + b1 * x[a1, i] + b2 * x[a2, i] + b3 * x[a3, i]
        for i in range(uint64(low), uint64(high)):
            size = max(size, abs(eta[i]))
            eta[i] += start[i]
            power = math.exp(min(eta[i] if counts else -eta[i], LARGEST_LOG_RATE))
            mean = power if counts else 1.0 / (1.0 + power)
            state[RESIDUAL, i] = data[WEIGHT, i] * (data[Y, i] - mean)
            state[CURVATURE, i] = data[WEIGHT, i] * (mean if counts else mean * (1.0 - mean))
        correlate(x, held, state[RESIDUAL, low:high], high, g)
    return size


@helper
def _objective(
    data: Floats, counts: bool, own: Floats, t: float, b: Floats, step: Floats, before: Floats,
    after: Floats, share: float,
) -> float:  # fmt: skip
    """Give the objective, apart from a constant, at a share of a step."""
    total = 0.0
    for i in range(len(before)):
        eta = before[i] + share * (after[i] - before[i])
        if counts:
            eta = min(eta, LARGEST_LOG_RATE)
        cumulant = math.exp(eta) if counts else math.log1p(math.exp(-abs(eta))) + max(eta, 0.0)
        total += 2 * data[WEIGHT, i] * (cumulant - data[Y, i] * eta)
    for m in range(len(b)):
        coef = b[m] + share * step[m]
        total += own[RIDGE, m] * coef * coef + 2 * t * own[L1, m] * abs(coef)
    return total


@helper
def shorten(
    data: Floats, counts: bool, own: Floats, t: float, b: Floats, step: Floats, before: Floats,
    after: Floats, most: float,
) -> None:  # fmt: skip
    """Cut a long step to at most a share of itself, and halve it until it lowers the objective."""
    now, share = _objective(data, counts, own, t, b, step, before, after, 0.0), min(most, 1.0)
    for _ in range(_MOST_HALVINGS):
        then = _objective(data, counts, own, t, b, step, before, after, share)
        if then <= now + _ROUNDING * abs(now):
            break
        share /= 2
    for m in range(len(b)):
        step[m] *= share


@helper
def hessian(x: Floats, columns: Ints, curvatures: Floats) -> Floats:
    """Sum the products over windows of rows, in panels that cover one triangle."""
    k, n = len(columns), len(curvatures)
    H, window = np.zeros((k, k)), max(_WINDOW // (k + 1), 512)
    for low in range(0, n, window):
        size = min(window, n - low)
        roots, rows = np.empty(size), np.empty((k, size))
        for i in range(size):
            roots[i] = math.sqrt(curvatures[low + i])
        for m in range(k):
            column = x[columns[m], low : low + size]
            for i in range(size):
                rows[m, i] = column[i] * roots[i]
        for first in range(0, k, _PANEL):
            panel = np.dot(rows[first : first + _PANEL], rows[first:].T)
            for m in range(len(panel)):
                row = H[first + m, first:]
                for j in range(k - first):
                    row[j] += panel[m, j]
    for m in range(k):
        for j in range(m):
            H[m, j] = H[j, m]
    return H
