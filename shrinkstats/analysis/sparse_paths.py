"""The parts that follow a selection along its path: the lasso's knots, and the best subsets."""

from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import OptionError
from shrinkstats.methods.criteria import information_criterion, training_rss
from shrinkstats.methods.sparse.lasso import Lasso
from shrinkstats.problem import Problem


@part("lasso_entries")
def lasso_entries(analysis: Analysis) -> tuple[Ints, Floats]:
    """Follow the path from knot to knot."""
    method, tuned = analysis.method, choice(analysis)
    assert isinstance(method, Lasso)
    return analysis.solve(lambda problem: method.entries(problem, tuned.grid, tuned.chosen))


@dataclass(frozen=True, eq=False)
class BestOfEachSize:
    """A row for each size: slopes in original units, and ``df`` without the free columns."""

    slopes: Floats
    df: Floats
    rss: Floats
    cp: Floats


@part("best_of_each_size")
def best_of_each_size(analysis: Analysis) -> BestOfEachSize:
    """Fit and score every size."""
    grid = choice(analysis).grid

    def work(problem: Problem) -> BestOfEachSize:
        path = analysis.method.path(problem, grid)
        try:
            cp = information_criterion(problem, path, "cp")
        except OptionError:  # the full model leaves no estimate of the error variance
            cp = np.full(len(grid), np.nan)
        slopes = problem.coefficients(path)[0, :, 1:, 0]
        return BestOfEachSize(slopes, path.details["df"][0], training_rss(problem, path), cp)

    return analysis.solve(work)
