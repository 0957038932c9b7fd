"""Subset search by orthogonal transformations, which do not square the condition number.

``X`` holds one column of the design in each of its rows. Columns start with unit length, so one
that is left with a squared length under ``tiny`` depends on those before it. A term is a run of
adjacent columns. Loops count in unsigned integers so that numba vectorises them.
"""

import math
from typing import cast

import numpy as np
from numba import float64, int64, uint64

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.compiling import INDICES, MATRIX, VECTOR, helper, kernel

# The fields of a node in the search tree.
FIXED, FREE, WIDTH, CHILD = range(4)
# A literal 0 would make numba compile each helper that receives it a second time.
ZERO = cast(int, np.int64(0))


@helper
def _dot(A: Floats, a: int, B: Floats, b: int, low: int, high: int) -> float:
    total = 0.0
    for i in range(uint64(low), uint64(high)):
        total += A[a, i] * B[b, i]
    return total


@helper
def _subtract(A: Floats, a: int, times: float, B: Floats, b: int, low: int, high: int) -> None:
    for i in range(uint64(low), uint64(high)):
        A[a, i] -= times * B[b, i]


@helper
def _gain(
    X: Floats, first: int, width: int, Y: Floats, y: int, low: int, high: int, tiny: float,
    basis: Floats,
) -> float:  # fmt: skip
    """Return the squared length of Y[y] in the span of a term."""
    if width == 1:
        length = _dot(X, first, X, first, low, high)
        along = _dot(X, first, Y, y, low, high)
        return along * along / length if length > tiny else 0.0
    gain = 0.0
    for b in range(_orthonormalise(X, first, width, low, high, tiny, basis)):
        along = _dot(basis, b, Y, y, low, high)
        gain += along * along
    return gain


@helper
def _orthonormalise(
    X: Floats, first: int, width: int, low: int, high: int, tiny: float, basis: Floats
) -> int:
    """Fill ``basis`` with an orthonormal basis of a term, and return its size."""
    size = ZERO
    for column in range(first, first + width):
        for i in range(low, high):
            basis[size, i] = X[column, i]
        for again in range(2 * size):  # Gram-Schmidt needs a second pass to be orthogonal
            b = again % size
            _subtract(basis, size, _dot(basis, size, basis, b, low, high), basis, b, low, high)
        length = _dot(basis, size, basis, size, low, high)
        if length > tiny:
            for i in range(low, high):
                basis[size, i] /= math.sqrt(length)
            size += 1
    return size


@kernel(MATRIX, INDICES, int64, float64, MATRIX, VECTOR)
def sweep(X: Floats, starts: Ints, term: int, tiny: float, basis: Floats, gains: Floats) -> None:
    """Project a term (none if negative) out of X, and find each term's share of X's last row."""
    y, low, high, size = len(X) - 1, ZERO, X.shape[1], 0
    taken, spare = basis[: len(basis) // 2], basis[len(basis) // 2 :]
    if term >= 0:
        width = starts[term + 1] - starts[term]
        size = _orthonormalise(X, starts[term], width, low, high, tiny, taken)
    for other in range(len(gains), -1, -1):  # the response goes first, as a term beyond the last
        first = starts[other]
        width = starts[other + 1] - first if other < len(gains) else 1
        for column in range(first, first + width):
            for b in range(size):
                _subtract(X, column, _dot(X, column, taken, b, low, high), taken, b, low, high)
        if other < len(gains):
            gains[other] = _gain(X, first, width, X, y, low, high, tiny, spare)


@helper
def _reflect(X: Floats, column: int, last: int, scale: float, low: int, high: int) -> None:
    """Apply I - scale*v*v' to the columns after v = X[column], up to ``last``."""
    if high == low + 2:  # the usual case after dropping a column, and too short for a loop
        i, j = uint64(low), uint64(low + 1)
        upper, lower = X[column, i], X[column, j]
        for later in range(uint64(column + 1), uint64(last + 1)):
            times = scale * (upper * X[later, i] + lower * X[later, j])
            X[later, i] -= times * upper
            X[later, j] -= times * lower
    else:
        for later in range(column + 1, last + 1):
            times = scale * _dot(X, column, X, later, low, high)
            _subtract(X, later, times, X, column, low, high)


@kernel(MATRIX, INDICES, int64, float64)
def echelon(X: Floats, heights: Ints, width: int, tiny: float) -> float:
    """Reduce the first ``width`` columns to echelon form by Householder reflections.

    Column ``width`` is the response. Each column is zero from its entry in ``heights`` on; on
    return that entry is the rank up to and including it. Returns the residual sum of squares.
    """
    rank = high = ZERO
    for column in range(width):
        high = max(high, heights[column])
        length = _dot(X, column, X, column, rank, high)
        if length > tiny:
            if high > rank + 1:
                pivot = -math.copysign(math.sqrt(length), X[column, rank])
                X[column, rank] -= pivot
                scale = -1.0 / (pivot * X[column, rank])
                _reflect(X, column, width, scale, rank, high)
                X[column, rank] = pivot
            rank += 1
        for i in range(rank, high):
            X[column, i] = 0.0
        heights[column] = rank
    rss = _dot(X, width, X, width, rank, heights[width])
    heights[width] = rank
    return rss


@helper
def _drop_costs(
    X: Floats, heights: Ints, terms: Ints, free: int, width: int, widths: Ints, V: Floats,
    basis: Floats, costs: Floats,
) -> None:  # fmt: skip
    """Find the rise in RSS on dropping each term, ignoring that dependent columns could step in.

    It is the response's share in the term's rows of the inverse triangle, which V receives.
    """
    rank = heights[width]
    for i in range(rank):
        for j in range(rank):
            V[i, j] = i == j
    for column in range(width - 1, -1, -1):
        row = heights[column] - 1
        if row >= (heights[column - 1] if column else 0):
            scale = 1.0 / X[column, row]
            for j in range(uint64(row), uint64(rank)):
                V[row, j] *= scale
            for above in range(row):
                _subtract(V, above, X[column, above], V, row, row, rank)
    column = row = ZERO
    for place in range(free):
        column += widths[terms[place]]
        end = heights[column - 1]
        costs[place] = _gain(V, row, end - row, X, width, row, rank, 0.0, basis)
        row = end


@helper
def _gather(
    X: Floats, heights: Ints, terms: Ints, free: int, widths: Ints, order: Ints, count: int,
    low: int, starts: Ints, new_X: Floats, new_heights: Ints, new_terms: Ints,
) -> int:  # fmt: skip
    """Copy the terms at some places, and the response, from entry ``low`` on. Returns the width."""
    starts[0] = 0
    for place in range(free):
        starts[place + 1] = starts[place] + widths[terms[place]]
    starts[free + 1], order[count] = starts[free] + 1, free
    high, width = heights[starts[free]], 0
    for index in range(count + 1):
        place = order[index]
        new_terms[index] = terms[place]
        for column in range(starts[place], starts[place + 1]):
            for i in range(uint64(low), uint64(high)):
                new_X[width, i - uint64(low)] = X[column, i]
            new_heights[width] = heights[column] - low
            width += 1
    return width - 1


@helper
def _record(size: int, rss: float, chosen: Ints, tie: float, bars: Floats, best: Ints) -> None:
    """Keep a subset, and set the bar that another must pass to be more than a tie."""
    bars[size] = max(math.sqrt(max(rss, 0.0)) - tie, 0.0) ** 2
    for i in range(size):
        best[size, i] = chosen[i]


@helper
def _open_size(bars: Floats, smallest: int, largest: int, bound: float) -> int:
    """Return the largest size in a range at which an RSS of ``bound`` would win, or else 0."""
    for size in range(min(largest, len(bars) - 1), smallest - 1, -1):
        if bound < bars[size]:
            return size
    return 0


@helper
def _count_needed(needs: Ints, term: int, among: Ints, first: int, stop: int) -> int:
    """Count a term's margins in ``among[first:stop]``."""
    count = 0
    for k in range(needs.shape[1]):
        for place in range(first, stop):
            count += needs[term, k] == among[place]
    return count


@helper
def _pass_to_margins(needs: Ints, terms: Ints, free: int, costs: Floats, by_term: Floats) -> None:
    """Raise each term's cost to that of any term that needs it, and so would leave with it."""
    for place in range(free):  # margins come first, so none is set after it was raised
        term = terms[place]
        by_term[term] = costs[place]
        for k in range(needs.shape[1]):
            by_term[needs[term, k]] = max(by_term[needs[term, k]], costs[place])
    for place in range(free):
        costs[place] = by_term[terms[place]]


@kernel(
    float64[:, :, ::1], int64[:, ::1], int64[:, ::1], MATRIX, int64[:, ::1], VECTOR, int64,
    INDICES, int64[:, ::1], INDICES, VECTOR, int64[:, ::1], float64, float64, MATRIX, MATRIX, int64,
)  # fmt: skip
def branch(
    Xs: Floats, heights: Ints, terms: Ints, costs: Floats, nodes: Ints, rss: Floats, level: int,
    widths: Ints, needs: Ints, chosen: Ints, bars: Floats, best: Ints, tiny: float, tie: float,
    V: Floats, basis: Floats, effort: int,
) -> int:  # fmt: skip
    """Search on from the stack's top ``level`` for about ``effort`` operations; return the level.

    A node stands for the subsets made of its fixed terms, the start of ``chosen``, and any of its
    free ones, from which the fixed are projected out. Its child j fixes the first j free terms and
    drops the next. No subset has a lower RSS than its node's whole set. A new node, marked by
    CHILD < 0, is in echelon form but has not been examined. The search is over at level -1.

    Free terms always follow their margins, and are dropped with them, so every subset that is
    tried holds the margins that ``needs`` lists for its terms.
    """
    order, starts = np.empty(len(chosen) + 2, np.int64), np.empty(len(chosen) + 2, np.int64)
    spare, by_term = len(Xs) - 1, np.zeros(len(chosen) + 1)
    while level >= 0 and effort > 0:
        fixed, free, width = nodes[level, FIXED], nodes[level, FREE], nodes[level, WIDTH]
        X, tops, held = Xs[level], heights[level], terms[level]
        rank = tops[width]
        if nodes[level, CHILD] < 0:
            effort -= 100 + width * rank
            reach = _open_size(bars, fixed + 1, fixed + free, rss[level]) - fixed
            if reach == 1:  # only one more term can matter, so try each
                total, column = rss[level] + _dot(X, width, X, width, ZERO, rank), ZERO
                for place in range(free):
                    chosen[fixed], wide = held[place], widths[held[place]]
                    top = tops[column + wide - 1]
                    left = total - _gain(X, column, wide, X, width, ZERO, top, tiny, basis)
                    promising = left < bars[fixed + 1] + 1e-12 * total  # a difference loses digits
                    if promising and not _count_needed(needs, held[place], held, ZERO, place):
                        order[0] = place
                        _gather(X, tops, held, free, widths, order, ZERO + 1, ZERO, starts,
                                Xs[spare], heights[spare], terms[spare])  # fmt: skip
                        left = rss[level] + echelon(Xs[spare], heights[spare], wide, tiny)
                        if left < bars[fixed + 1]:
                            _record(fixed + 1, left, chosen, tie, bars, best)
                    column += wide
            if reach <= 1:
                level -= 1
                continue

            # With the costliest terms first, the largest subtrees have the highest bounds.
            cost = costs[level]
            ranked = width <= 2 * rank and reach > 2  # shallow subtrees do not repay the sorting
            for place in range(free):
                cost[place] = 0.0
            if ranked:
                effort -= width * rank * rank // 8
                _drop_costs(X, tops, held, free, width, widths, V, basis, cost)
                _pass_to_margins(needs, held, free, cost, by_term)
                for place in range(free):
                    slot, value = place, cost[place]
                    while slot > 0 and cost[slot - 1] < value:
                        cost[slot], order[slot] = cost[slot - 1], order[slot - 1]
                        slot -= 1
                    cost[slot], order[slot] = value, place
                _gather(X, tops, held, free, widths, order, free, ZERO, starts,
                        Xs[spare], heights[spare], terms[spare])  # fmt: skip
                for place in range(free):
                    order[place] = place
                _gather(Xs[spare], heights[spare], terms[spare], free, widths, order, free, ZERO,
                        starts, X, tops, held)  # fmt: skip
                rss[level] += echelon(X, tops, width, tiny)
            left, row, column = rss[level], tops[width], width
            for place in range(free):
                chosen[fixed + place] = held[place]
                cost[place] *= 1.0 - 1e-6 if rank == width else 0.0  # keep it a lower bound
            for place in range(free - 1, -1, -1):
                left += _dot(X, width, X, width, tops[column - 1], row)
                row = tops[column - 1]
                column -= widths[held[place]]
                if fixed + place + 1 < len(bars) and left < bars[fixed + place + 1]:
                    _record(fixed + place + 1, left, chosen, tie, bars, best)
            nodes[level, CHILD] = min(free - 1, reach)

        child = nodes[level, CHILD] - 1
        while child >= 0 and not _open_size(
            bars, fixed + child + 1, fixed + free - 1, rss[level] + costs[level, child]
        ):
            child -= 1
        if child < 0:
            level -= 1
            continue
        nodes[level, CHILD] = child
        column = count = ZERO
        for place in range(child):
            column += widths[held[place]]
        for place in range(child + 1, free):
            if not _count_needed(needs, held[place], held, child, child + 1):
                order[count] = place
                count += 1
        # The last child takes its parent's place, which bounds the depth by the largest size.
        above = level + 1 if child else level
        low = tops[column - 1] if child else ZERO
        width = _gather(X, tops, held, free, widths, order, count, low, starts,
                        Xs[above], heights[above], terms[above])  # fmt: skip
        rss[above] = rss[level] + echelon(Xs[above], heights[above], width, tiny)
        nodes[above, FIXED], nodes[above, FREE] = fixed + child, count
        nodes[above, WIDTH], nodes[above, CHILD] = width, -1
        level = above
    return level
