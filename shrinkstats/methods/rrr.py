"""Reduced-rank regression.

Least squares (Izenman 1975) and its ridge form (Mukherjee and Zhu 2011) minimise
‖Y − XB‖² + δ‖B‖² at rank r: B = B_ridge AA', with A the leading right singular vectors of
diag(√f) Z and f = ℓ/(ℓ + δ). Maximum likelihood (Anderson 1951) minimises the determinant of the
residual cross-products, by keeping the first r canonical variates of the least squares fit.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import DataError, OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.canonical import Canonical, bartlett_tests, canonical_of, first_accepted
from shrinkstats.methods.components import FIRST_FACTORS
from shrinkstats.methods.factor_family import crossed, inverted_spectrum, ordered_by_fit
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.ridge import penalty_grid, rank_notes, ridge_path
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem

_COLLINEAR = 30.0
_TEST_LEVEL = 0.05

# In the multiplications that `Method.cost` counts.
_PER_PROJECTED_CELL = 200


@dataclass(frozen=True, eq=False)
class ReducedRank(Method):
    """Reduced-rank regression by least squares, with or without a ridge penalty, or by ML."""

    rank: Tunable = None
    estimator: Literal["ls", "ml"] = "ls"
    delta: Tunable = 0.0

    name = "rrr"
    title = "Reduced-rank regression"
    phrase = "reduced-rank regression"
    citation = "Anderson 1951; Izenman 1975"
    does = "limits the rank of the matrix of coefficients"
    variants: ClassVar = {("estimator", "ml"): "Estimation was by maximum likelihood."}
    rotates = True
    joint = True
    rules = ("bartlett",)

    def __post_init__(self) -> None:
        self.is_fixed()
        if self.estimator not in ("ls", "ml"):
            raise OptionError(f"estimator must be 'ls' or 'ml', not {self.estimator!r}.")
        if self.estimator == "ml" and self._is_penalized():
            raise OptionError(
                "estimator='ml' takes no ridge penalty. Use estimator='ls' with delta."
            )

    def is_fixed(self) -> bool:
        """Tell whether one rank and one penalty were given."""
        one_rank = self.rank is not None and len(candidates("rank", self.rank, whole=True)) == 1
        return self.delta is not None and len(candidates("delta", self.delta)) == 1 and one_rank

    def grid(self, problem: Problem) -> Grid:
        """List every pair of rank and penalty."""
        if self.estimator == "ml":
            checked_canonical(problem, "Maximum likelihood")
        return self._pairs(problem, FIRST_FACTORS)

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Double the automatic ranks if the best is one of the last two."""
        most = int(grid["rank"].max())
        if self.rank is not None or grid["rank"][best] < most - 1 or most >= _full_rank(problem)[0]:
            return None
        return self._pairs(problem, 2 * most)

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Project each ridge fit on its leading combinations of the responses."""
        deltas, which = np.unique(grid["delta"], return_inverse=True)
        ridge = ridge_path(problem, deltas)
        spectrum = problem.spectrum()
        kept = (np.arange(problem.q) < grid["rank"][:, None]).astype(float)
        details = {"rank": np.minimum(grid["rank"], _full_rank(problem)[:, None])}
        if self.estimator == "ml":
            coordinates = canonical_of(spectrum).shrink(ridge.coordinates[:, :, 0], kept)
            return Path(coordinates, ridge.basis, details)
        coordinates = np.empty((*spectrum.d.shape, len(grid), problem.q))
        for index, delta in enumerate(deltas):
            weighted = ratio(spectrum.d, np.sqrt(spectrum.eigenvalues + delta))[..., None]
            axes = np.linalg.svd(weighted * spectrum.z, full_matrices=False)[2]
            along = (ridge.coordinates[:, :, index] @ axes.mT)[:, :, None]
            uses = which == index
            coordinates[:, :, uses] = (along * kept[uses, : axes.shape[1]]) @ axes[:, None]
        return Path(coordinates, ridge.basis, details)

    def choose(self, problem: Problem, grid: Grid, rule: str) -> Grid:
        """Take the first rank that Bartlett's test does not reject at the 5% level."""
        if self.rank is not None or self._is_penalized():
            raise OptionError("select='bartlett' finds the rank itself, and only with delta=0.")
        canonical = checked_canonical(problem, "Bartlett's test")
        rank = first_accepted(bartlett_tests(canonical, problem.spectrum())[2], _TEST_LEVEL)
        return Grid({"rank": np.array([rank]), "delta": np.zeros(1)})

    def including(self, grid: Grid, chosen: Grid) -> tuple[Grid, int]:
        """Add a tested rank that lies beyond the automatic ones."""
        ranks = np.union1d(grid["rank"], chosen["rank"])
        return Method.including(self, crossed("rank", ranks, "delta", np.zeros(1)), chosen)

    def residual_identity(self, coefficients: Floats, tuning: dict[str, float]) -> float:
        """Give δ‖b‖², which holds for each response."""
        return tuning["delta"] * float(coefficients @ coefficients) if coefficients.any() else 0.0

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say when the rank restricts nothing, and when the fit inherits least squares' faults."""
        rank, full, notes = chosen["rank"][0], int(_full_rank(problem)[0]), []
        if rank >= full:
            notes.append(note("rank_is_full", full=full, penalized=bool(chosen["delta"][0])))
        if rank > 0 and chosen["delta"][0] == 0:
            notes += collinearity_notes(problem, "rrr(delta=None)")
        return notes

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Add the candidates' projections to the cost of the spectrum."""
        return Method.cost(self, n, p, grid) + len(grid) * _PER_PROJECTED_CELL * min(n, p) * int(
            grid["rank"].max()
        )

    def _is_penalized(self) -> bool:
        return self.delta is None or bool(candidates("delta", self.delta).any())

    def _pairs(self, problem: Problem, most: int) -> Grid:
        ranks: Floats | Ints = np.arange(min(most, int(_full_rank(problem)[0])) + 1)
        if self.rank is not None:
            ranks = candidates("rank", self.rank, whole=True)
        if self.delta is None:
            deltas = penalty_grid(problem, to_zero=True, per_decade=4)[1:]
        else:
            deltas = candidates("delta", self.delta)[::-1]
        grid = crossed("rank", ranks, "delta", deltas)
        return grid if len(deltas) == 1 else ordered_by_fit(problem, grid, self.path(problem, grid))


def checked_canonical(problem: Problem, purpose: str) -> Canonical:
    """Give one set's canonical analysis, or say why it has none."""
    spectrum = inverted_spectrum(problem)
    if (missing := problem.q + spectrum.rank[0] - spectrum.dof[0]) > 0:
        raise DataError(
            f"{purpose} needs at least {problem.n[0] + missing:g} rows for {problem.q} responses "
            f"and predictors of rank {spectrum.rank[0]}, and there are {problem.n[0]:g}: some "
            "canonical correlations are 1 whatever the data. Use rrr with estimator='ls' and "
            "delta=None, which tunes a ridge penalty, or pls."
        )
    canonical = canonical_of(spectrum)
    if canonical.y_rank[0] < problem.q:
        raise DataError(
            f"{purpose} needs responses that are not collinear, but these {problem.q} have rank "
            f"{canonical.y_rank[0]}, as when shares add up to 100. Leave one out, or use rrr with "
            "estimator='ls'."
        )
    return canonical


def collinearity_notes(problem: Problem, remedy: str) -> list[Note]:
    """Warn that a fit built on least squares is unstable, and name its ridge form."""
    spectrum, notes = problem.spectrum(), rank_notes(problem)
    condition = np.sqrt(spectrum.eigenvalues[0, 0] / spectrum.least_positive[0])
    if condition > _COLLINEAR or spectrum.rank[0] == spectrum.dof[0]:
        notes.append(note("collinear", condition=float(condition), remedy=remedy))
    return notes


def _full_rank(problem: Problem) -> Floats:
    return np.minimum(problem.spectrum().rank, problem.q).astype(float)
