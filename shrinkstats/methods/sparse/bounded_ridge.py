"""Ridge regression with penalty factors or bounds, solved as an elastic net without its λ."""

from dataclasses import dataclass, replace

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.ridge import Ridge, penalty_grid
from shrinkstats.methods.sparse.columnwise import ColumnwiseMethod
from shrinkstats.methods.sparse.lam_grid import typical_factor
from shrinkstats.methods.sparse.lasso import ElasticNet
from shrinkstats.problem import Path, Problem

# Each δ costs a solution of its own here, so the grid is coarser than plain ridge's.
_PER_DECADE = 4


@dataclass(frozen=True, eq=False)
class BoundedRidge(ColumnwiseMethod):
    """b minimises RSS + δ Σ factor·b² within its bounds."""

    delta: Tunable = None

    name = "ridge"
    variant = "bounds"
    title = Ridge.title
    phrase = Ridge.phrase
    citation = Ridge.citation
    does = Ridge.does
    selects = None  # type: ignore[assignment]
    penalties = ("delta",)
    rules = ()  # type: ignore[assignment]
    takes_blocks = Ridge.takes_blocks  # so that `with_blocks` can say why it refuses them
    threaded = True

    def __post_init__(self) -> None:
        self.is_fixed()

    def is_fixed(self) -> bool:
        """Tell whether one penalty was given."""
        return self.delta is not None and len(candidates("delta", self.delta)) == 1

    def with_blocks(self, block_of_column: Ints, is_unscaled: Bools) -> Method:
        """Refuse any."""
        if block_of_column.any():
            raise OptionError(
                "block(), s() and (1|group) get their penalties by REML, which allows no "
                "penalty_factor, lower or upper. Leave those out, or write ordinary terms."
            )
        return self

    def grid(self, problem: Problem) -> Grid:
        """List penalties that span the spectrum, at the typical penalty factor."""
        if self.delta is not None:
            return Grid({"delta": candidates("delta", self.delta)[::-1]})
        return self._spanning(problem, to_zero=False)

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Carry an automatic grid that stopped short down to zero."""
        if self.delta is not None or best < len(grid) - 1 or grid["delta"][-1] == 0:
            return None
        return self._spanning(problem, to_zero=True)

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit each penalty."""
        return replace(self._net.path(problem, _as_net(grid)), details={})

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give the df of the coefficients that rest at no bound."""
        return self._net.degrees_of_freedom(problem, _as_net(chosen))

    def residual_identity(self, coefficients: Floats, tuning: dict[str, float]) -> float:
        """Give the penalty, unless there is a bound other than 0."""
        return self._net.residual_identity(coefficients, tuning | {"lam": 0.0})

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Estimate the work: a solution takes about a tenth as long as a path."""
        return self._net.cost(n, p, _as_net(grid)) / 10

    @property
    def _net(self) -> ElasticNet:
        return ElasticNet(_settings=self._settings)

    def _spanning(self, problem: Problem, to_zero: bool) -> Grid:
        deltas = penalty_grid(problem, to_zero, _PER_DECADE)
        return Grid({"delta": deltas / typical_factor(self.factors_given)})


def _as_net(grid: Grid) -> Grid:
    """An infinite λ stands for an infinite δ: either leaves only the columns with no penalty."""
    is_infinite = np.isinf(grid["delta"])
    lams = np.where(is_infinite, np.inf, 0.0)
    return Grid({"lam": lams, "delta": np.where(is_infinite, 0.0, grid["delta"])})
