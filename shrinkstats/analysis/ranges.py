"""Refuse numbers whose squares a computer cannot hold."""

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.arrays import Floats
from shrinkstats.errors import DataError
from shrinkstats.problem import Problem

_LIMIT = 1e140


def check_range(analysis: Analysis) -> None:
    """Name the first column whose values are too large or too small to square and add up."""
    with np.errstate(all="ignore"):
        sizes = analysis.solve(_sizes)
    large, small = ~(sizes < _LIMIT), (sizes > 0) & (sizes < 1 / _LIMIT)
    for column in np.flatnonzero(large | small):
        name = [*analysis.recipe.names, *analysis.recipe.response_names][column]
        kind = f"large (beyond {_LIMIT:g})" if large[column] else f"small (below {1 / _LIMIT:g})"
        raise DataError(
            f"The values of {name!r} are too {kind} to compute with. Express them in other "
            "units, or take their logarithm."
        )


def _sizes(problem: Problem) -> Floats:
    """Give the size of each predictor, then of each response."""
    layout = problem.layout
    working = np.sqrt(problem.raw.squares[0] / problem.raw.weights[0])
    predictors = np.empty(len(layout.x_shift))
    predictors[layout.order] = working[int(layout.intercept) : layout.x.stop]
    shifts = np.concatenate([layout.x_shift, layout.y_shift])
    sizes: Floats = np.concatenate([predictors, working[layout.y]]) + np.abs(shifts)
    return sizes
