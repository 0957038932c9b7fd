"""Principal component regression (Massy 1965): least squares on the leading principal scores."""

from dataclasses import dataclass, replace

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.methods.base import Factors, reduction_cost
from shrinkstats.methods.components import ComponentMethod, cumulative_path
from shrinkstats.methods.criteria import INFORMATION_RULES
from shrinkstats.methods.grid import Grid
from shrinkstats.notes import Note, note
from shrinkstats.problem import Basis, Path, Problem, Spectrum

_NEAR_TIE = 1e-3
# Up to this share of the components, it is quicker to find just those.
_FEW = 0.2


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
        basis, steps, found = _steps(problem, max(int(grid["ncomp"].max()), 1))
        path = cumulative_path(basis, steps, grid["ncomp"], found)
        return replace(path, details={**path.details, "df": path.details["ncomp"]})

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Count a reduction to tridiagonal form. Very many components take up to twice that."""
        return reduction_cost(n, p)

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the leading principal directions."""
        spectrum = _resolved(problem, int(chosen["ncomp"][0]))
        count = min(int(chosen["ncomp"][0]), int(spectrum.rank.max()))
        weights = spectrum.basis.leading(count)
        return Factors(ratio(weights, spectrum.d[:, None, :count]), weights)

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


def _steps(problem: Problem, count: int) -> tuple[Basis, Floats, Floats]:
    """Give ``count`` or more directions, the responses' coefficients, and how many are real."""
    reduced = problem.reduced() if count <= _FEW * problem.max_rank.min() else None
    if reduced is not None and (leading := reduced.leading(count, problem.responses)):
        steps, basis = leading
        return basis, steps / problem.y_scale[:, None], np.full(problem.n_sets, float(count))
    if reduced is not None:
        problem.require(-np.inf)  # the spectrum of the same products would resolve no more
    spectrum = _resolved(problem, count)
    return spectrum.basis, ratio(spectrum.z, spectrum.d[:, :, None]), spectrum.rank.astype(float)


def _resolved(problem: Problem, count: int) -> Spectrum:
    """Return the spectrum, accurate in its first ``count`` directions."""
    spectrum = problem.spectrum()
    last = np.minimum(count, spectrum.max_rank).astype(int) - 1
    eigenvalues = spectrum.eigenvalues
    problem.require(eigenvalues[np.arange(len(last)), np.maximum(last, 0)], eigenvalues[:, 0])
    return spectrum
