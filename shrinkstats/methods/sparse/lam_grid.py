"""The automatic candidates for λ, counted in decades below a typical largest one."""

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.problem import Problem

# An automatic grid spans this many decades, and grows while the optimum is at its end.
_DECADES_IF_WIDE, _DECADES_IF_TALL, _MOST_DECADES = 2, 4, 8
_DECADES_ADDED, _STEPS_ADDED = 2, 20


def typical_factor(factors: Floats | None) -> float:
    """Give the median of the penalty factors that are neither 0 nor infinite."""
    factors = np.ones(1) if factors is None else factors
    ordinary = factors[(factors > 0) & np.isfinite(factors)]
    return float(np.median(ordinary)) if len(ordinary) else 1.0


def typical_lam(largest: float, unweighted: float, factors: Floats | None) -> float:
    """Give λmax, unless a few small factors inflate it; ``unweighted`` is λmax without factors."""
    return min(largest, unweighted / typical_factor(factors))


def last_lam(problem: Problem, typical: float) -> float:
    """Give the smallest λ that is tried at first."""
    return typical * 10.0 ** -(_DECADES_IF_WIDE if _is_wide(problem) else _DECADES_IF_TALL)


def first_lams(largest: float, last: float, count: int) -> Floats:
    """List infinity, then penalties that fall evenly in logarithm from just below λmax."""
    return np.append(np.inf, np.geomspace(largest, last, count)[1:] if last > 0 else np.empty(0))


def longer_lams(problem: Problem, typical: float, lams: Floats, best: float) -> Floats:
    """Carry the list on if the best is its last."""
    if best > lams[-1] or not 0 < best < np.inf:
        return lams
    decades = round(np.log10(typical / best))
    if decades >= _MOST_DECADES:
        return lams
    added = best * np.logspace(0, -_DECADES_ADDED, _STEPS_ADDED + 1)[1:]
    reaches_zero = decades + _DECADES_ADDED >= _MOST_DECADES and not _is_wide(problem)
    return np.concatenate([lams, added, [0.0] * reaches_zero])


def _is_wide(problem: Problem) -> bool:
    return bool(problem.live.sum() > problem.dof[0])
