"""Judge the group lasso's solutions by their optimality conditions, given the correlations."""

import math

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.compiling import INDICES, MATRIX, VECTOR, kernel


@kernel(MATRIX, MATRIX, VECTOR, INDICES, INDICES, INDICES, VECTOR, MATRIX, MATRIX)
def measure(
    correlations: Floats, coefs: Floats, halves: Floats, order: Ints, starts: Ints, places: Ints,
    weights: Floats, pulls: Floats, excess: Floats,
) -> None:  # fmt: skip
    """Fill in each group's pull |c|, and by how much it misses its condition, for each penalty.

    Group g has the columns ``order[starts[g] : starts[g + 1]]``. Their coefficients start at
    ``places[g]``, which is -1 for a group that is not in hand.
    """
    for row in range(len(halves)):
        for g in range(len(weights)):
            t = math.inf if math.isinf(weights[g]) else halves[row] * weights[g]
            first, width, length = starts[g], starts[g + 1] - starts[g], 0.0
            for i in range(width if places[g] >= 0 else 0):
                length += coefs[row, places[g] + i] ** 2
            share, pull, miss = t / math.sqrt(length), 0.0, 0.0
            for i in range(width):
                c = correlations[row, order[first + i]]
                pull += c**2
                miss += (c - share * coefs[row, places[g] + i]) ** 2 if length else 0.0
            pulls[row, g] = math.sqrt(pull)
            excess[row, g] = math.sqrt(miss) if length else pulls[row, g] - t
