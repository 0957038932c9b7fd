"""What a method provides, and what it gets by default."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.criteria import information_criterion
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Path, Problem


@dataclass(frozen=True, eq=False)
class Method(ABC):
    """A way to fit: a grid of candidates, and the coefficients along it.

    The fields are the user's arguments. A method never centres, scales, weights, splits or labels.

    Attributes
    ----------
    name, title
        The public function's name, and the summary's heading.
    joint
        Whether several responses are fitted together. Otherwise the method sees one at a time.
    rotates
        Whether rotating the predictors leaves the predictions unchanged.
    one_hot
        Whether factors with three or more levels get a column for every level.
    shrinks
        Whether the scaling of the predictors matters to the fit.
    takes_unpenalized
        Whether the ``unpenalized`` option applies.
    threaded
        Whether folds may run on threads: `path` releases the GIL, and is never so long that it
        must be interruptible.
    rules
        The values of ``select`` that `choose` accepts, besides cross-validation.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    joint: ClassVar[bool] = False
    rotates: ClassVar[bool] = True
    one_hot: ClassVar[bool] = True
    shrinks: ClassVar[bool] = True
    takes_unpenalized: ClassVar[bool] = False
    threaded: ClassVar[bool] = False
    rules: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def grid(self, problem: Problem) -> Grid:
        """List the candidates, from simple to complex, given all the data."""

    @abstractmethod
    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit every candidate to every training set."""

    @classmethod
    def parameters(cls) -> list[str]:
        """Name the user's arguments."""
        return [field.name for field in fields(cls) if not field.name.startswith("_")]

    def is_fixed(self) -> bool:
        """Tell, from the arguments alone, that there is only one candidate."""
        return False

    def with_terms(self, term_of_column: Ints) -> Self:
        """Learn which penalized columns belong to one term, if that matters to the method."""
        return self

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Give a wider grid if the best candidate lies at an end that can be moved."""
        return None

    def probes(self, grid: Grid) -> Grid | None:
        """List candidates whose cross-validated losses determine the best fit exactly, if any."""
        return None

    def solved(self, probes: Grid, losses: Floats) -> Grid:
        """Give the best fit for each row of the `probes`' losses, (rows, probes)."""
        return probes.take(np.argmin(losses, axis=1))

    def choose(self, problem: Problem, grid: Grid, rule: str) -> Grid:
        """Pick a candidate for one training set by one of `rules`."""
        scores = information_criterion(problem, self.path(problem, grid), rule)
        return grid.take(int(np.argmin(scores)))

    def including(self, grid: Grid, chosen: Grid) -> tuple[Grid, int]:
        """Find what `choose` picked in the grid, adding it if the rule went between candidates."""
        return grid, int(grid.find(chosen)[0])

    def at(self, setting: dict[str, Any], changes: dict[str, Any]) -> Self:
        """Fix the method at a candidate, with some parameters changed."""
        return replace(self, **(setting | changes))

    def complement(self, problem: Problem, grid: Grid) -> Floats | None:
        """Give 1 - f for a linear smoother with shrinkage factors f, (sets, m, candidates)."""
        return None

    def shrinkage_factors(self, eigenvalues: Floats, tuning: dict[str, float]) -> Floats | None:
        """Give the shrinkage factors, if they do not depend on the response."""
        return None

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give the effective number of slopes of a fit whose path has no ``"df"`` detail."""
        return np.nan

    def residual_identity(self, coefficients: Floats, tuning: dict[str, float]) -> float:
        """Give what e'ŷ must be for one response's scaled coefficients; NaN if nothing is known."""
        return 0.0

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[str]:
        """Say what a reader of the summary should know about this fit, given its path's details."""
        return []

    def vectors(self, grid: Grid) -> int | None:
        """Count the p-vectors that `path` holds for each set; None if it holds a whole matrix."""
        return None

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Estimate the multiplications in one set's path, given its cross-products if n > p."""
        size = min(n, p)
        return ((n + 150) * n * p if p > n else 0.0) + 6 * size**3 + 2500 * size**2 + 2e5


@dataclass(frozen=True, eq=False)
class Factors:
    """Latent factors of each training set, on the scaled predictors.

    Attributes
    ----------
    rotation
        R, (sets, p, k), such that the scores XR are orthonormal. Zero where a set has run out.
    weights
        The factors' unit weight vectors, (sets, p, k).
    """

    rotation: Floats
    weights: Floats


@dataclass(frozen=True, eq=False)
class FactorMethod(Method):
    """A method that regresses the responses on a few latent factors."""

    @abstractmethod
    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the factors of one candidate."""

    def leading(self, chosen: Grid, n_factors: int) -> Grid:
        """List the candidates that keep the first 1, 2, ... of the chosen one's factors."""
        repeated = chosen.take(np.zeros(n_factors, dtype=int))
        return Grid(repeated.columns | {"ncomp": np.arange(1, n_factors + 1)})
