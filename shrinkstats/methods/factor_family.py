"""What the methods tuned by a number of factors and a second parameter have in common."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.methods.base import Factors
from shrinkstats.methods.components import ComponentMethod, factor_counts
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Path, Problem, Spectrum


def inverted_spectrum(problem: Problem) -> Spectrum:
    """Return the spectrum, accurate enough for a fit that may divide by any of it."""
    spectrum = problem.spectrum()
    problem.require(spectrum.smallest, spectrum.eigenvalues[:, 0])
    return spectrum


def crossed(count_name: str, counts: Floats | Ints, name: str, values: Floats) -> Grid:
    """Pair every count with every value, but list the model without factors only once."""
    each_count, each_value = counts.astype(int).repeat(len(values)), np.tile(values, len(counts))
    grid = Grid({count_name: each_count, name: each_value})
    return grid.take(np.flatnonzero((each_count > 0) | (each_value == values[0])))


def ordered_by_fit(problem: Problem, grid: Grid, path: Path) -> Grid:
    """Order candidates by their in-sample R², given their path in the spectrum's basis.

    A count of factors does not measure complexity here: one factor can be all of least squares.
    """
    spectrum = problem.spectrum()
    fitted = spectrum.d[0, :, None, None] * path.coordinates[0]
    explained = np.sum(fitted * (2 * spectrum.z[0, :, None] - fitted), axis=(0, 2))
    return grid.take(np.argsort(np.round(explained / problem.syy[0].sum(), 10), kind="stable"))


@dataclass(frozen=True, eq=False)
class FactorFamily(ComponentMethod):
    """Least squares on factors that a second parameter steers towards X or towards Y."""

    joint = True

    @abstractmethod
    def steering(self) -> tuple[str, Floats]:
        """Name the second parameter and list its candidates, those nearest to PCR first."""

    @abstractmethod
    def scores(self, problem: Problem, values: Floats, count: int) -> Floats:
        """Give orthonormal U'T as (sets, values, count, m), zero where the factors run out."""

    def is_fixed(self) -> bool:
        """Tell whether both parameters were given one value."""
        return len(self.steering()[1]) == 1 and ComponentMethod.is_fixed(self)

    def grid(self, problem: Problem) -> Grid:
        """List every pair of candidates."""
        return self._pairs(problem, factor_counts(self.ncomp, problem))

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Add half as many factors again to an automatic grid whose best has the most."""
        most = int(grid["ncomp"].max())
        if self.ncomp is not None or grid["ncomp"][best] < most or most >= problem.max_rank[0]:
            return None
        return self._pairs(problem, factor_counts(None, problem, most + most // 2))

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Add the factors' contributions one at a time, for each value of the second parameter."""
        spectrum = inverted_spectrum(problem)
        values, which = np.unique(grid[self.steering()[0]], return_inverse=True)
        counts = np.minimum(grid["ncomp"], spectrum.d.shape[1]).astype(int)
        scores = self.scores(problem, values, int(counts.max()))
        rotation = ratio(scores, spectrum.d[:, None, None])
        y_loadings = scores @ spectrum.z[:, None]
        coordinates = np.empty((*spectrum.d.shape, len(grid), problem.q))
        for value in range(len(values)):
            uses = which == value
            kept = np.arange(scores.shape[2]) < counts[uses, None]
            leading = rotation[:, value].mT[:, :, None] * kept
            coordinates[:, :, uses] = leading @ y_loadings[:, value, None]
        found = np.count_nonzero(scores.any(axis=3), axis=2)
        details = {"ncomp": np.minimum(counts, found[:, which]).astype(float)}
        return Path(coordinates, spectrum.basis, details)

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the rotation, and its columns at unit length as the weights."""
        spectrum = inverted_spectrum(problem)
        count = min(int(chosen["ncomp"][0]), spectrum.d.shape[1])
        scores = self.scores(problem, chosen[self.steering()[0]], count)[:, 0]
        scores = scores[:, scores.any(axis=(0, 2))]
        rotation = spectrum.basis.expand(ratio(scores, spectrum.d[:, None]).mT)
        return Factors(rotation, ratio(rotation, np.linalg.norm(rotation, axis=1, keepdims=True)))

    def _pairs(self, problem: Problem, counts: Floats | Ints) -> Grid:
        grid = crossed("ncomp", counts, *self.steering())
        if len(grid) == 1:
            return grid
        path = self.path(problem, grid)
        if self.ncomp is not None:
            return ordered_by_fit(problem, grid, path)
        # More factors than the data hold would only repeat an earlier candidate.
        real = np.flatnonzero(path.details["ncomp"][0] == grid["ncomp"])
        return ordered_by_fit(problem, grid.take(real), Path(path.coordinates[:, :, real]))
