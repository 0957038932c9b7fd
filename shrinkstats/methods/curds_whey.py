"""Curds and whey (Breiman and Friedman 1997): shrink each canonical variate of the fit.

B = B_ridge C diag(s) C⁻¹, where C and ρ come from the canonical analysis of the responses against
their ridge fit. With η = df/(n − 1), generalised cross-validation gives

    s = max(0, (1 − η)(ρ² − η) / ((1 − η)²ρ² + η²(1 − ρ²))).

Alternatively s minimises the cross-validated error subject to s₁ ≥ s₂ ≥ ... ≥ 0.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import scipy

from shrinkstats.arrays import EPS, Floats, ratio
from shrinkstats.errors import DataError, LimitError, OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.canonical import Canonical, canonical_analysis, residual_rows
from shrinkstats.methods.factor_family import inverted_spectrum
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.ridge import ridge_path
from shrinkstats.methods.rrr import collinearity_notes
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem, Spectrum

# Cross-validating s takes (q + 1)(q + 2)/2 candidates.
_MOST_CV_RESPONSES = 30
# In the grid, a penalty that each training set chooses for itself.
_OWN = -1.0


@dataclass(frozen=True, eq=False)
class CurdsWhey(Method):
    """Curds and whey."""

    shrinkage: Literal["gcv", "cv"] = "gcv"
    delta: Literal["gcv"] | Tunable = None

    name = "curds_whey"
    title = "Curds and whey"
    phrase = "curds and whey"
    citation = "Breiman and Friedman 1997"
    does = "shrinks each canonical variate of a least squares or ridge fit"
    variants: ClassVar = {
        ("shrinkage", "gcv"): "The shrinkage factors came from generalised cross-validation.",
        ("shrinkage", "cv"): "The shrinkage factors were cross-validated.",
        ("delta", "gcv"): "The ridge constant was chosen by generalised cross-validation.",
    }
    rotates = True
    joint = True

    def __post_init__(self) -> None:
        if not isinstance(self.shrinkage, str) or self.shrinkage not in ("gcv", "cv"):
            raise OptionError(f"shrinkage must be 'gcv' or 'cv', not {self.shrinkage!r}.")
        self._deltas()

    def is_fixed(self) -> bool:
        """Tell whether nothing is left to the folds."""
        return len(self._deltas()) == 1 and self.shrinkage == "gcv"

    def grid(self, problem: Problem) -> Grid:
        """List the penalties, each with the values of s to be tried if that is cross-validated."""
        deltas = self._deltas()
        if not deltas.any():
            _check_rows(problem)
        if self.shrinkage == "cv":
            return _probe_grid(deltas, problem.q)
        return _with_factors(deltas, np.empty((len(deltas), 0)))

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Shrink the canonical variates of each ridge fit."""
        coordinates = np.empty((*problem.spectrum().d.shape, len(grid), problem.q))
        deltas = np.empty((problem.n_sets, len(grid)))
        for delta in np.unique(grid["_delta"]):
            uses = np.flatnonzero(grid["_delta"] == delta)
            ridge, canonical, factors = self.variates(problem, grid.take(uses))
            coordinates[:, :, uses] = canonical.shrink(ridge.coordinates[:, :, 0], factors)
            deltas[:, uses] = ridge.details["delta"]
        return Path(coordinates, problem.spectrum().basis, {"delta": deltas})

    def variates(self, problem: Problem, grid: Grid) -> tuple[Path, Canonical, Floats]:
        """Give the ridge fit, its analysis and s (sets, candidates, q), all at one penalty."""
        spectrum, delta = problem.spectrum(), grid["_delta"][:1]
        ridge = ridge_path(problem, self._own_penalty(problem) if delta[0] == _OWN else delta)
        canonical = _against_fit(spectrum, ridge.coordinates[:, :, 0] * spectrum.d[..., None])
        if self.shrinkage == "gcv":
            spare = _residual_df(spectrum, _shares_removed(spectrum, ridge.details["delta"]))
            factors = _gcv_factors(canonical, ratio(spare, spectrum.dof[:, None]))
            return ridge, canonical, factors[:, None]
        return ridge, canonical, np.column_stack([grid[name] for name in _names(problem.q)])[None]

    def probes(self, grid: Grid) -> Grid | None:
        """List enough values of s to determine the loss, which is a quadratic in it."""
        if self.shrinkage == "gcv":
            return None
        return _probe_grid(self._deltas(), _n_factors(grid))

    def solved(self, probes: Grid, losses: Floats) -> Grid:
        """Minimise each penalty's quadratic, and keep the best."""
        n_deltas, best = len(self._deltas()), []
        deltas = probes["_delta"].reshape(n_deltas, -1)[:, 0]
        for by_delta in losses.reshape(len(losses), n_deltas, -1):
            solutions = [_best_factors(loss, _n_factors(probes)) for loss in by_delta]
            index = int(np.argmin([least for least, _ in solutions]))
            best.append([deltas[index], *solutions[index][1]])
        return _with_factors(np.array(best)[:, 0], np.array(best)[:, 1:])

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Say where the penalty came from, or that one is called for."""
        if details["delta"] == 0:
            return collinearity_notes(problem, "curds_whey(delta='gcv')")
        if chosen["_delta"][0] != _OWN:
            return []
        return [note("ridge_by_gcv", forced=self.delta is None)]

    def _deltas(self) -> Floats:
        if self.delta is None or (isinstance(self.delta, str) and self.delta == "gcv"):
            return np.array([_OWN])
        if isinstance(self.delta, str):
            raise OptionError(f"delta must be a number, several, or 'gcv', not {self.delta!r}.")
        return candidates("delta", self.delta)[::-1]

    def _own_penalty(self, problem: Problem) -> Floats:
        """Give each set its δ by GCV; if δ was left out, zero to those with rows enough."""
        spectrum = problem.spectrum()
        plain = (spectrum.dof - spectrum.rank >= problem.q) & (self.delta is None)
        return np.zeros(1) if plain.all() else _gcv_penalty(problem) * ~plain[:, None]


def _check_rows(problem: Problem) -> None:
    spectrum = inverted_spectrum(problem)
    if (missing := problem.q + spectrum.rank[0] - spectrum.dof[0]) > 0:
        raise DataError(
            f"With delta=0, curds and whey needs at least {problem.n[0] + missing:g} rows for "
            f"{problem.q} responses and predictors of rank {spectrum.rank[0]}, and there are "
            f"{problem.n[0]:g}. Leave delta out to start from ridge instead."
        )


def _against_fit(spectrum: Spectrum, fitted: Floats) -> Canonical:
    """Analyse the responses against fitted values given in the coordinates of U."""
    unit = ratio(fitted, np.linalg.norm(fitted, axis=1, keepdims=True))
    left, values, _ = np.linalg.svd(unit, full_matrices=False)
    left = left * (values > 1e-10 * values[:, :1])[:, None]
    z = left.mT @ spectrum.z
    remainder = np.concatenate([spectrum.z - left @ z, residual_rows(spectrum)], axis=1)
    return canonical_analysis(z, remainder)


def _gcv_factors(canonical: Canonical, spare: Floats) -> Floats:
    """Give s from 1 − η and 1 − ρ², which keep their digits as a fit nears every row."""
    unexplained = canonical.unexplained
    spread = spare**2 * (1 - unexplained) + (1 - spare) ** 2 * unexplained
    factors = ratio(spare * (spare - unexplained), spread)
    # A fit through every row gives 0/0, and is left as it is.
    return np.where(spare < np.sqrt(EPS), 1.0, factors.clip(min=0))


def _shares_removed(spectrum: Spectrum, deltas: Floats) -> Floats:
    """Give δ/(ℓ + δ) as (sets, penalties, m), and zero beyond the rank."""
    real = spectrum.d[:, None] > 0
    return real / (1 + ratio(spectrum.eigenvalues[:, None], deltas[..., None], otherwise=np.inf))


def _residual_df(spectrum: Spectrum, removed: Floats) -> Floats:
    return np.asarray((spectrum.dof - spectrum.rank)[:, None] + removed.sum(axis=2))


def _gcv_penalty(problem: Problem) -> Floats:
    """Give each set the δ with the least GCV, summed over responses of unit variance."""
    spectrum = problem.spectrum()
    problem.require(spectrum.least_positive, spectrum.eigenvalues[:, 0])
    largest = np.where(spectrum.rank > 0, spectrum.eigenvalues[:, 0], 1.0)
    least = np.minimum(spectrum.least_positive, largest)
    deltas = np.geomspace(1e3 * largest, least / 1e3, 161, axis=1)
    removed = _shares_removed(spectrum, deltas)
    squares = ratio(spectrum.z**2, problem.syy[:, None]).sum(axis=2, keepdims=True)
    rss = (removed**2 @ squares)[..., 0] + ratio(spectrum.rss, problem.syy).sum(axis=1)[:, None]
    spare = _residual_df(spectrum, removed)
    # With fewer residual degrees of freedom than responses, GCV and the correlations are erratic.
    allowed = spare >= np.minimum(problem.q, spectrum.dof / 2)[:, None]
    scores = ratio(rss, allowed * spare**2, otherwise=np.inf)
    # With two rows GCV is the same for every δ, and the largest wins the tie.
    best = np.argmax(scores <= scores.min(axis=1, keepdims=True) * (1 + 1e-10), axis=1)[:, None]
    return np.take_along_axis(deltas, best, axis=1)


def _probe_grid(deltas: Floats, q: int) -> Grid:
    """List s for each fit that keeps the first r variates, and for the average of any two."""
    if q > _MOST_CV_RESPONSES:
        raise LimitError(
            f"shrinkage='cv' takes at most {_MOST_CV_RESPONSES} responses, not {q}. "
            "Use shrinkage='gcv'."
        )
    kept, (first, second) = np.tri(q + 1, q, -1), np.tril_indices(q + 1)
    factors = (kept[first] + kept[second]) / 2
    return _with_factors(deltas.repeat(len(factors)), np.tile(factors, (len(deltas), 1)))


def _best_factors(loss: Floats, q: int) -> tuple[float, Floats]:
    """Give the least loss and its s, from the probes' losses."""
    averaged = np.zeros((q + 1, q + 1))
    averaged[np.tril_indices(q + 1)] = loss
    averaged += np.tril(averaged, -1).T
    own = np.diag(averaged)
    # Inner products of the held-out errors that keeping 0, 1, ... variates leaves.
    errors = 2 * averaged - (own[:, None] + own) / 2
    target = errors[0, 0] - errors[0, 1:]
    gram = errors[1:, 1:] - errors[0, 0] + target[:, None] + target
    noise = 1e3 * EPS * own.max()
    values, vectors = np.linalg.eigh(gram)
    root = np.sqrt(values * (values > noise))
    # A variate that changes no held-out prediction, because no fold has so many, is not kept.
    seen = own[:-1] + own[1:] - 2 * np.diag(errors, 1) > noise
    steps = scipy.optimize.nnls(root[:, None] * vectors.T * seen, ratio(target @ vectors, root))[0]
    return float(own[0] - steps @ (2 * target - gram @ steps)), np.cumsum(steps[::-1])[::-1]


def _names(q: int) -> list[str]:
    return [f"_s{number}" for number in range(1, q + 1)]


def _n_factors(grid: Grid) -> int:
    return sum(name.startswith("_s") for name in grid.columns)


def _with_factors(deltas: Floats, factors: Floats) -> Grid:
    columns = {"_delta": deltas} | ({"delta": deltas} if deltas[0] >= 0 else {})
    return Grid(columns | dict(zip(_names(factors.shape[1]), factors.T.astype(float), strict=True)))
