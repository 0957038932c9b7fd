"""Principal component regression (Massy 1965): least squares on the leading principal scores."""

from dataclasses import dataclass, replace

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.methods.base import Factors, reduction_cost
from shrinkstats.methods.components import ComponentMethod, cumulative_path
from shrinkstats.methods.criteria import INFORMATION_RULES
from shrinkstats.methods.grid import Grid
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem, Spectrum
from shrinkstats.problem.leading import Principal, leading_of

_NEAR_TIE = 1e-3
# Up to this share of the components, it is quicker to find just those.
_FEW = 0.5


@dataclass(frozen=True, eq=False)
class PCR(ComponentMethod):
    """Principal component regression."""

    name = "pcr"
    title = "Principal component regression"
    phrase = "principal component regression"
    citation = "Massy 1965"
    does = "uses the leading principal components of the predictors as factors"
    rotates = True
    projects = True
    threaded = True
    rules = INFORMATION_RULES
    # One decomposition gives every component.
    growth = 8

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Keep z/d for the leading directions."""
        d, z, basis = _principal(problem, max(int(grid["ncomp"].max()), 1))
        found = np.count_nonzero(d, axis=1).astype(float)
        path = cumulative_path(basis, ratio(z, d[:, :, None]), grid["ncomp"], found)
        return replace(path, details={**path.details, "df": path.details["ncomp"]})

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Count a reduction to tridiagonal form. Very many components take up to twice that."""
        return reduction_cost(n, p)

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the leading principal directions."""
        d, _, basis = _principal(problem, max(int(chosen["ncomp"][0]), 1))
        count = min(int(chosen["ncomp"][0]), int(d.any(axis=0).sum()))
        weights = basis.leading(count)
        return Factors(ratio(weights, d[:, None, :count]), weights)

    def shrinkage_factors(self, eigenvalues: Floats, tuning: dict[str, float]) -> Floats:
        """Keep the leading directions whole, and nothing of the rest."""
        return (np.arange(len(eigenvalues)) < tuning["ncomp"]).astype(float)

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Also warn when the last component kept is barely larger than the first one dropped."""
        notes, count = (
            ComponentMethod.notes(self, problem, chosen, details),
            int(chosen["ncomp"][0]),
        )
        d = problem.spectrum().d[0]
        if 0 < count < len(d) and d[count] > (1 - _NEAR_TIE) * d[count - 1] > 0:
            notes.append(note("tied_components", count=count))
        return notes


def _principal(problem: Problem, count: int) -> Principal:
    """Give ``count`` or more principal directions, as far as there are any."""
    if count <= _FEW * problem.max_rank.min() and (leading := leading_of(problem, count)):
        return leading
    spectrum = _resolved(problem, count)
    return Principal(spectrum.d, spectrum.z, spectrum.basis)


def _resolved(problem: Problem, count: int) -> Spectrum:
    """Return the spectrum, accurate in its first ``count`` directions."""
    spectrum = problem.spectrum()
    last = np.minimum(count, spectrum.max_rank).astype(int) - 1
    eigenvalues = spectrum.eigenvalues
    problem.require(eigenvalues[np.arange(len(last)), np.maximum(last, 0)], eigenvalues[:, 0])
    return spectrum
