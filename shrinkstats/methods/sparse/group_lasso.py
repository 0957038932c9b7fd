"""The group lasso (Yuan and Lin 2006): b minimises RSS + λ Σ √(columns) ‖b_g‖.

A group is a term or a block. Its columns are scaled one by one, and not made orthonormal.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import ConvergenceError, OptionError
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.ridge import ridge_path
from shrinkstats.methods.sparse import group_solver, lam_grid
from shrinkstats.methods.sparse.base import Piece, SparseMethod, compact_path
from shrinkstats.methods.sparse.columnwise import ByColumn, checked, spread
from shrinkstats.methods.sparse.group_solver import GroupSolver
from shrinkstats.methods.sparse.lasso import Lasso, equations_of
from shrinkstats.methods.sparse.lasso_path import unscreened_if_narrow
from shrinkstats.methods.terms import Terms
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem

_N_LAMS = 100
_SLOWDOWN = 4  # beside the lasso, whose solver needs no sweeps


@dataclass(frozen=True, eq=False)
class GroupLasso(SparseMethod):
    """The group lasso. ``_groups`` numbers each column's group, and ``_factors`` is by group."""

    lam: Tunable = None
    penalty_factor: ByColumn = None
    _groups: Ints | None = None
    _factors: Floats | None = None

    name = "group_lasso"
    title = "Group lasso"
    phrase = "the group lasso"
    citation = "Yuan and Lin 2006"
    does = (
        "minimises the residual sum of squares plus λ times the summed lengths of each term's or "
        "block's coefficients, weighted by the square root of their number"
    )
    selects = "terms"
    takes_blocks = frozenset({"block"})
    penalties = ("lam",)
    rules = ()  # type: ignore[assignment]
    threaded = True

    def __post_init__(self) -> None:
        self.is_fixed()

    def is_fixed(self) -> bool:
        """Tell whether one penalty was given."""
        return self.lam is not None and len(candidates("lam", self.lam)) == 1

    def with_terms(self, terms: Terms) -> Self:
        """Learn the groups, and their penalty factors."""
        groups, given = terms.of_column, checked("penalty_factor", self.penalty_factor)
        by_column = spread("penalty_factor", given, terms)
        factors = by_column[np.unique(groups, return_index=True)[1]]
        if (factors[groups] != by_column).any():
            raise OptionError(
                "penalty_factor differs between columns that enter together. Name the whole term "
                "or block, as it is written in the formula."
            )
        return replace(self, penalty_factor=given, _groups=groups, _factors=factors)

    def grid(self, problem: Problem) -> Grid:
        """List the penalties."""
        if self.lam is not None:
            return Grid({"lam": candidates("lam", self.lam)[::-1]})
        largest, typical = self._largest_lams(problem)
        last = lam_grid.last_lam(problem, typical)
        return Grid({"lam": lam_grid.first_lams(largest, last, _N_LAMS)})

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Carry on an automatic list whose last is the best."""
        if self.lam is not None or best < len(grid) - 1:
            return None
        typical = self._largest_lams(problem)[1]
        return Grid({"lam": lam_grid.longer_lams(problem, typical, grid["lam"], grid["lam"][best])})

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit each penalty."""
        groups, weights = self._weighted_groups()
        order = np.argsort(-grid["lam"], kind="stable")
        # Least squares keeps more digits on collinear data.
        plain = (grid["lam"][order] == 0) & np.isfinite(weights).all()
        places, pieces = order[~plain], list[list[Piece]]([] for _ in range(problem.n_sets))
        if plain.any():
            for of_set, coefs in zip(
                pieces, ridge_path(problem, np.zeros(1)).coefficients(), strict=True
            ):
                of_set.append((order[plain], np.arange(problem.p), coefs[:, 0].T))
        try:
            for of_set, equations in zip(
                pieces, equations_of(problem) * bool(len(places)), strict=False
            ):
                solver = GroupSolver(unscreened_if_narrow(equations), groups, weights)
                of_set.append((places, *solver.solve(grid["lam"][places] / 2)))
        except ConvergenceError:
            problem.require(-np.inf)
            raise
        return compact_path(problem, pieces, len(grid), {})

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give the trace of ∂ŷ/∂y."""
        groups, weights = self._weighted_groups()
        coefs = self.path(problem, chosen).coefficients()[0, :, 0, 0]
        used = np.flatnonzero(coefs)
        if len(used) == 0:
            return 0.0
        gram = equations_of(problem)[0].cross_products(used)
        # Only groups without a penalty are in use at an infinite λ, and none that is excluded is.
        lam = chosen["lam"][0] if np.isfinite(chosen["lam"][0]) else 0.0
        thresholds = lam / 2 * np.where(np.isinf(weights), 0.0, weights)
        return group_solver.degrees_of_freedom(gram, groups[used], thresholds, coefs[used])

    def residual_identity(self, coefficients: Floats, tuning: dict[str, float]) -> float:
        """Give half of the penalty."""
        groups, weights = self._weighted_groups()
        lengths = np.sqrt(np.bincount(groups, coefficients**2))
        charged = (lengths > 0) & (weights > 0)
        return float(np.sum(tuning["lam"] / 2 * weights[charged] * lengths[charged]))

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Count the columns with a penalty factor."""
        assert self._factors is not None
        count = int(np.count_nonzero(self._factors[self._groups] != 1))
        return [note("penalty_factors", count=count)] if count else []

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Estimate the work in a path."""
        return _SLOWDOWN * Lasso().cost(n, p, grid)

    def _weighted_groups(self) -> tuple[Ints, Floats]:
        assert self._groups is not None
        assert self._factors is not None
        return self._groups, self._factors * np.sqrt(np.bincount(self._groups))

    def _largest_lams(self, problem: Problem) -> tuple[float, float]:
        """Give λmax, and the λ that the grid's depth is counted from."""
        (groups, weights), (equations,) = self._weighted_groups(), equations_of(problem)
        roots = np.sqrt(np.bincount(groups))
        largest = plain = 2 * GroupSolver(equations, groups, weights).largest_half
        if (weights != roots).any():
            plain = 2 * GroupSolver(equations, groups, roots).largest_half
        return largest, lam_grid.typical_lam(largest, plain, weights / roots)
