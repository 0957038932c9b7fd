"""What a method provides, and what it gets by default."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import OptionError
from shrinkstats.methods.criteria import information_criterion
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.terms import Terms
from shrinkstats.notes import Note
from shrinkstats.problem import Path, Problem
from shrinkstats.problem.tridiagonal import LEAST_SIZE

SHORTCUTS = frozenset({
    "rotates", "projects", "threaded", "complement", "shrinkage_factors", "probes",
    "residual_identity", "degrees_of_freedom",
})  # fmt: skip

# Costs are counted in multiplications, of which about 2e10 make a second. Steps that do not run at
# a matrix product's speed count for more.
_CENTRING_PER_CELL = 150
_EIGEN_PER_CUBE, _EIGEN_PER_SQUARE = 6, 2500
_KERNEL_PER_PRODUCT, _KERNEL_PER_CELL = 0.4, 100
_REDUCTION_PER_CUBE, _REDUCTION_PER_SQUARE = 0.6, 500
_PER_SET, _SCORING_PER_CELL = 2e5, 400


@dataclass(frozen=True, eq=False)
class Method(ABC):
    """A way to fit: a grid of candidates, and the coefficients along it.

    The fields are the user's arguments. A method never centres, scales, weights, splits or labels.

    A shortcut gives wrong numbers if it does not hold, so none is ever inherited: a class has only
    the `SHORTCUTS` that it states itself.

    Attributes
    ----------
    name
        The public function's name, which is also the method's tag in saved models.
    variant
        Tells apart, in saved models, a second class behind the same function.
    title, phrase, citation, does
        The summary's heading; the method's name within a sentence; its source; and what it does,
        as a clause that follows "which" and may mention ``{responses}``.
    own_parts
        Functions that compute parts of an analysis in place of the usual ones, by their keys.
    variants
        A sentence for each argument, by name and value, that changes the method.
    joint
        Whether several responses are fitted together. Otherwise the method sees one at a time.
    one_hot
        Whether factors with three or more levels get a column for every level.
    shrinks
        Whether the scaling of the predictors matters to the fit.
    takes_unpenalized
        Whether the ``unpenalized`` option applies.
    takes_blocks
        The kinds of term with a penalty of their own that the method honours, among ``"block"``,
        ``"random"`` and ``"smooth"``. The others are refused.
    selects
        What the method can leave out of the fit, if anything: ``"columns"`` or whole ``"terms"``.
    penalties
        The parameters that are added to a sum over the rows, and so grow with their number.
    rotates
        Shortcut: rotating the predictors leaves the predictions unchanged.
    projects
        Shortcut: the fit is least squares on some regressors, so its residuals are orthogonal.
    threaded
        Shortcut: folds may run on threads, because `path` releases the GIL and is never so long
        that it must be interruptible.
    default_rule
        What ``select`` is unless it is given.
    rules
        The values of ``select`` that `choose` accepts, besides cross-validation.
    """

    name: ClassVar[str]
    variant: ClassVar[str] = ""
    own_parts: ClassVar[Mapping[str, Callable[[Any], Any]]] = {}
    title: ClassVar[str]
    phrase: ClassVar[str]
    citation: ClassVar[str] = ""
    does: ClassVar[str] = ""
    variants: ClassVar[Mapping[tuple[str, str], str]] = {}
    joint: ClassVar[bool] = False
    one_hot: ClassVar[bool] = True
    shrinks: ClassVar[bool] = True
    takes_unpenalized: ClassVar[bool] = False
    takes_blocks: ClassVar[frozenset[str]] = frozenset()
    selects: ClassVar[Literal["columns", "terms"] | None] = None
    penalties: ClassVar[tuple[str, ...]] = ()
    rotates: ClassVar[bool] = False
    projects: ClassVar[bool] = False
    threaded: ClassVar[bool] = False
    default_rule: ClassVar[str] = "min"
    rules: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        for shortcut in SHORTCUTS - vars(cls).keys():
            setattr(cls, shortcut, vars(Method)[shortcut])

    @abstractmethod
    def grid(self, problem: Problem) -> Grid:
        """List the candidates, from simple to complex, given all the data."""

    @abstractmethod
    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit every candidate to every training set."""

    def fitted(self, problem: Problem, chosen: Grid) -> Floats:
        """Give one candidate's coefficients in original units, (sets, 1 + predictors, q)."""
        return problem.coefficients(self.path(problem, chosen))[:, 0]

    @classmethod
    def parameters(cls) -> list[str]:
        """Name the user's arguments."""
        return [field.name for field in fields(cls) if not field.name.startswith("_")]

    @classmethod
    def tag(cls) -> str:
        """Name the class in saved models."""
        return f"{cls.name} {cls.variant}".rstrip()

    def check_rule(self, rule: str) -> None:
        """Refuse a value of ``select`` that was given, if it has no say."""
        if rule in self.rules and self.is_fixed():
            raise OptionError(
                f"select={rule!r} has nothing to choose, because the tuning is fixed. "
                "Leave one of them out."
            )

    def with_blocks(self, block_of_column: Ints, is_unscaled: Bools) -> "Method":
        """Learn each penalized column's block (0 for none), and which must not be scaled."""
        return self

    def is_fixed(self) -> bool:
        """Tell, from the arguments alone, that there is only one candidate."""
        return False

    def with_terms(self, terms: Terms) -> Self:
        """Learn what the method needs to know of the formula, into fields of its own."""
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

    def for_own_rows(self) -> Self:
        """Adapt to responses with different gaps. If it is then not joint, each keeps its rows."""
        return self

    def for_share(self, share: float) -> Self:
        """Adapt any given penalties to a share of the rows, keeping the penalty per row."""
        given = {name: getattr(self, name) for name in self.penalties}
        scaled = {name: share * np.asarray(v) for name, v in given.items() if v is not None}
        return replace(self, **scaled)

    def grid_for_share(self, grid: Grid, share: float) -> Grid:
        """Adapt candidates in the same way."""
        scaled = {name: share * grid[name] for name in self.penalties if name in grid}
        return Grid(grid.columns | scaled)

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
        return 0.0 if self.projects else np.nan

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say what a reader of the summary should know about this fit, given its path's details."""
        return []

    def vectors(self, grid: Grid) -> int | None:
        """Count the p-vectors that `path` holds for each set; None if it holds a whole matrix."""
        return None

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Estimate the multiplications in one set's path, given its cross-products if n > p."""
        return spectrum_cost(n, p)

    def cost_of_responses(self, n: float, p: float, grid: Grid, q: int) -> float:
        """Estimate what fitting and scoring ``q`` responses adds to the `cost` of one."""
        return _SCORING_PER_CELL * len(grid) * (q - 1) * min(n, p)


def spectrum_cost(n: float, p: float) -> float:
    """Estimate the cost of one set's `Problem.spectrum`."""
    size = min(n, p)
    kernel = (n + _CENTRING_PER_CELL) * n * p if p > n else 0.0
    return kernel + _EIGEN_PER_CUBE * size**3 + _EIGEN_PER_SQUARE * size**2 + _PER_SET


def reduction_cost(n: float, p: float) -> float:
    """Estimate the cost of one set's `Problem.reduced`, or of its spectrum if it is small."""
    if (size := min(n, p)) < LEAST_SIZE:
        return spectrum_cost(n, p)
    kernel = (_KERNEL_PER_PRODUCT * n + _KERNEL_PER_CELL) * n * p if p > n else 0.0
    return kernel + _REDUCTION_PER_CUBE * size**3 + _REDUCTION_PER_SQUARE * size**2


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

    takes_unpenalized = True

    @abstractmethod
    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the factors of one candidate."""

    def leading(self, chosen: Grid, n_factors: int) -> Grid:
        """List the candidates that keep the first 1, 2, ... of the chosen one's factors."""
        repeated = chosen.take(np.zeros(n_factors, dtype=int))
        return Grid(repeated.columns | {"ncomp": np.arange(1, n_factors + 1)})
