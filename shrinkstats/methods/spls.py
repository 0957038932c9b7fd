"""Sparse partial least squares (Lê Cao, Rossouw, Robert-Granié and Besse 2008).

Each factor's weights are the covariances with what earlier factors leave, all moved towards zero
by the same amount until only ``keep`` of them remain. With every predictor kept, it is PLS.
"""

from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio
from shrinkstats.methods.base import Factors
from shrinkstats.methods.components import ComponentMethod, factor_counts
from shrinkstats.methods.factor_family import crossed
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.pls import PLS, Extraction, dominant_direction, extract_by_products
from shrinkstats.problem import Basis, Path, Problem

_FIRST_FACTORS, _MOST_KEEPS = 10, 8
_TIE = 1e-9  # covariances this close, in proportion, are kept or dropped together
_MOST_ALTERNATIONS, _SETTLED = 500, 1e-12


@dataclass(frozen=True, eq=False)
class SparsePLS(ComponentMethod):
    """PLS in which each factor uses ``keep`` predictors."""

    keep: Tunable = None

    name = "spls"
    title = "Sparse PLS"
    phrase = "sparse partial least squares regression"
    citation = "Lê Cao, Rossouw, Robert-Granié and Besse 2008"
    does = (
        "builds each of its uncorrelated factors from the predictors that have the greatest "
        "covariance with the {responses}"
    )
    selects = "columns"
    projects = True
    threaded = True
    joint = True

    def is_fixed(self) -> bool:
        """Tell whether both parameters were given one value."""
        is_one = (
            self.keep is not None and len(candidates("keep", self.keep, low=1, whole=True)) == 1
        )
        return ComponentMethod.is_fixed(self) and is_one

    def grid(self, problem: Problem) -> Grid:
        """List every pair of candidates, those that can use fewest predictors first."""
        return self._pairs(problem, _FIRST_FACTORS)

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Double an automatic list of factors whose best is one of its last two."""
        most = int(grid["ncomp"].max())
        if self.ncomp is not None or grid["ncomp"][best] < most - 1 or most >= problem.max_rank[0]:
            return None
        return self._pairs(problem, 2 * most)

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Add the factors' contributions one at a time, for each value of ``keep``."""
        rotations, parts, found = [], [], np.zeros((problem.n_sets, len(grid)))
        for keep in np.unique(grid["keep"]):
            counts = grid["ncomp"] * (grid["keep"] == keep)
            factors = _extract(problem, int(counts.max()), int(keep), [])
            kept = np.arange(factors.rotation.shape[1])[:, None] < counts
            rotations.append(factors.rotation)
            parts.append(factors.y_loadings[:, :, None] * kept[:, :, None])
            found += np.minimum(counts, factors.found[:, None])
        basis = Basis((np.concatenate(rotations, axis=1).mT,))
        return Path(np.concatenate(parts, axis=1), basis, {"ncomp": found})

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the rotation, and the sparse weights."""
        weights = [np.zeros((problem.n_sets, 0, problem.p))]
        factors = _extract(problem, int(chosen["ncomp"][0]), int(chosen["keep"][0]), weights)
        count = int(factors.found.max())
        return Factors(factors.rotation[:, :count].mT, np.hstack(weights)[:, :count].mT)

    def vectors(self, grid: Grid) -> int:
        """Count PLS's for each value of ``keep``."""
        return len(np.unique(grid["keep"])) * PLS().vectors(grid)

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Count PLS's for each value of ``keep``, with its orthogonalisations repeated."""
        return 2 * len(np.unique(grid["keep"])) * PLS().cost(n, p, grid)

    def _pairs(self, problem: Problem, most: int) -> Grid:
        keeps = np.geomspace(1, problem.p, _MOST_KEEPS).round() if self.keep is None else self.keep
        keeps = candidates("keep", keeps, low=1, whole=True)
        grid = crossed("ncomp", factor_counts(self.ncomp, problem, most), "keep", keeps)
        reach = np.minimum(grid["ncomp"] * grid["keep"], problem.p)
        return grid.take(np.lexsort((grid["keep"], grid["ncomp"], reach)))


def _extract(problem: Problem, count: int, keep: int, weights: list[Floats]) -> Extraction:
    """Extract up to ``count`` factors, and append their weights to a list."""

    def direction(covariance: Floats, going: Bools) -> Floats:
        weights.append(_sparse_direction(covariance, going, keep))
        return weights[-1]

    return extract_by_products(problem, count, direction=direction, careful=True)[0]


def _sparse_direction(covariance: Floats, going: Bools, keep: int) -> Floats:
    """Give unit weights (sets, 1, p). With several responses, alternate between the two sides."""
    weights = dominant_direction(covariance, going)
    if covariance.shape[1] == 1:
        return _thresholded(weights, keep)
    for _ in range(_MOST_ALTERNATIONS):
        combined = dominant_direction(weights @ covariance.mT, going) @ covariance
        before, weights = weights, _thresholded(dominant_direction(combined, going), keep)
        if np.abs(weights - before).max() <= _SETTLED:
            break
    return weights


def _thresholded(weights: Floats, keep: int) -> Floats:
    """Take the largest size that is dropped off the sizes of the others, and rescale."""
    if keep >= weights.shape[2]:
        return weights
    sizes = np.abs(weights)
    least = np.partition(sizes, -keep, axis=2)[:, :, [-keep]]
    threshold = (sizes * (sizes < (1 - _TIE) * least)).max(axis=2, keepdims=True)
    shrunk = np.sign(weights) * np.maximum(sizes - threshold, 0.0)
    return ratio(shrunk, np.linalg.norm(shrunk, axis=2, keepdims=True))
