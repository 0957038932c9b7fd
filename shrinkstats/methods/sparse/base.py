"""What the methods that select predictors have in common."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.base import Method
from shrinkstats.methods.criteria import INFORMATION_RULES, information_criterion
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Basis, Path, Problem

# Some candidates' fits to one set: their places in the grid, the columns that they use, and their
# coefficients, (candidates, columns).
Piece = tuple[Ints, Ints, Floats]


@dataclass(frozen=True, eq=False)
class SparseMethod(Method):
    """A method that sets some coefficients to exactly zero."""

    selects: ClassVar[Literal["columns", "terms"]] = "columns"
    takes_unpenalized = True
    rules = INFORMATION_RULES

    def choose(self, problem: Problem, grid: Grid, rule: str) -> Grid:
        """Pick a candidate by a criterion, going further if the best is at the grid's end."""
        while True:
            best = int(np.argmin(self._scores(problem, grid, rule)))
            if (wider := self.extend(problem, grid, best)) is None:
                return grid.take(best)
            grid = wider

    def _scores(self, problem: Problem, grid: Grid, rule: str) -> Floats:
        return information_criterion(problem, self.path(problem, grid), rule)


def compact_path(
    problem: Problem, pieces: list[list[Piece]], n_candidates: int, details: dict[str, Floats]
) -> Path:
    """Put each set's pieces together, on only those columns that one of them uses."""
    used = np.unique(np.concatenate([piece[1] for of_set in pieces for piece in of_set]))
    coordinates = np.zeros((problem.n_sets, n_candidates, len(used)))
    for rows, of_set in zip(coordinates, pieces, strict=True):
        for places, columns, coefs in of_set:
            rows[np.ix_(places, used.searchsorted(columns))] = coefs
    return Path(coordinates.mT[..., None], Basis((), used, problem.p), details)
