"""What the methods tuned by a number of factors have in common."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.base import FactorMethod
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.notes import Note, note
from shrinkstats.problem import Basis, Path, Problem

FIRST_FACTORS = 20


def factor_counts(ncomp: Tunable, problem: Problem, most: int = FIRST_FACTORS) -> Ints:
    """List the user's numbers of factors, or 0 up to ``most`` as far as the data allow."""
    if ncomp is not None:
        return candidates("ncomp", ncomp, whole=True).astype(int)
    return np.arange(min(most, int(problem.max_rank[0])) + 1)


def cumulative_path(basis: Basis, steps: Floats, counts: Floats, found: Floats) -> Path:
    """Make the path whose candidates keep the first ``counts`` factors.

    ``steps`` (sets, k, q) are the coefficients of the basis vectors, of which ``found`` are real.
    """
    kept = np.arange(steps.shape[1])[:, None] < counts
    details = {"ncomp": np.minimum(counts, found[:, None])}
    return Path(steps[:, :, None, :] * kept[:, :, None], basis, details)


@dataclass(frozen=True, eq=False)
class ComponentMethod(FactorMethod):
    """A factor method whose only tuning parameter is ``ncomp``."""

    ncomp: Tunable = None

    # Errors level off as factors are added, so their exact minimum often lies far too late.
    default_rule = "2%"
    growth: ClassVar[int] = 2

    def __post_init__(self) -> None:
        self.is_fixed()

    def is_fixed(self) -> bool:
        """Tell whether one number was given."""
        return self.ncomp is not None and len(candidates("ncomp", self.ncomp, whole=True)) == 1

    def grid(self, problem: Problem) -> Grid:
        """List the numbers of factors."""
        return Grid({"ncomp": factor_counts(self.ncomp, problem)})

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Lengthen an automatic grid whose best candidate is one of its last two."""
        most = int(grid["ncomp"][-1])
        if self.ncomp is not None or best < len(grid) - 2 or most >= problem.max_rank[0]:
            return None
        return Grid({"ncomp": factor_counts(None, problem, self.growth * most)})

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say so if the data hold fewer factors than were asked for."""
        asked, found = chosen["ncomp"][0], details["ncomp"]
        return [] if found == asked else [note("factors_run_out", found=found, asked=int(asked))]
