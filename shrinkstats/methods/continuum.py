"""Continuum regression (Stone and Brooks 1990), and its joint form for several responses.

Factor k has the unit weights c that maximise ‖Y'Xc‖² (c'X'Xc)^(γ−1) among those whose scores are
uncorrelated with the earlier ones, and Y is regressed on the scores. γ = 0 is least squares (of
reduced rank, with several responses), γ = 1 is PLS (SIMPLS) and γ = ∞ is PCR.
"""

from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.methods.continuum_search.factors import continuum_scores
from shrinkstats.methods.factor_family import FactorFamily
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.problem import Problem

_GAMMAS = (0, 0.03, 0.1, 0.25, 0.5, 1, 2, np.inf)

# In the multiplications that `Method.cost` counts.
_PER_SEARCH, _PER_SEARCHED_DIRECTION = 2e6, 6e4


@dataclass(frozen=True, eq=False)
class Continuum(FactorFamily):
    """Continuum regression."""

    gamma: Tunable = None

    name = "continuum"
    title = "Continuum regression"
    phrase = "continuum regression"
    citation = "Stone and Brooks 1990"
    does = (
        "extracts factors by a criterion that gives least squares at γ = 0, partial least "
        "squares at γ = 1 and principal components as γ grows"
    )
    rotates = True
    projects = True
    threaded = True

    def steering(self) -> tuple[str, Floats]:
        """List γ, largest first."""
        return "gamma", candidates("gamma", _GAMMAS if self.gamma is None else self.gamma)[::-1]

    def scores(self, problem: Problem, values: Floats, count: int) -> Floats:
        """Find each factor's global maximum."""
        spectrum = problem.spectrum()
        return continuum_scores(spectrum.d, spectrum.z, values, count)

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Add a search for each factor to the cost of the spectrum."""
        searches = len(grid) * (_PER_SEARCH + _PER_SEARCHED_DIRECTION * min(n, p))
        return FactorFamily.cost(self, n, p, grid) + searches


def ridge_constants(gamma: float, variances: Floats) -> Floats:
    """Give δ = γv/(1 − γ) for factors whose unit weights have the sums of squares v.

    The coefficients are a combination of the ridge estimates at these constants.
    """
    if np.isinf(gamma):
        return -variances
    return ratio(gamma * variances, np.full_like(variances, 1 - gamma), otherwise=np.inf)
