"""Partial least squares: PLS2 (Wold, Martens and Wold 1983) and SIMPLS (de Jong 1993).

Each factor's weights w maximise the covariance of Xw with the responses' residuals. With one
response, k factors give least squares over the span of X'y, (X'X)X'y, ..., (X'X)^(k-1) X'y.
The loop needs X'X only through products, so one step serves every training set at once.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import Factors
from shrinkstats.methods.components import ComponentMethod, cumulative_path
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Basis, Path, Problem
from shrinkstats.problem.precision import is_small

# Products stop being informative once X'e has fallen to this share of X'y.
_CONVERGED = 1e-13

# In the multiplications that `Method.cost` counts.
_PER_PRODUCT_CELL, _PER_ORTHOGONALISED_CELL, _PER_SET = 8, 40, 5e5


# Gives unit weights from Y'X, for the sets that are still going.
Direction = Callable[[Floats, Bools], Floats]


class Extraction(NamedTuple):
    """Factors as rows, (sets, k, coordinates), zero after a set's last."""

    rotation: Floats
    y_loadings: Floats
    found: Floats


@dataclass(frozen=True, eq=False)
class PLS(ComponentMethod):
    """Partial least squares regression. The algorithms differ only with several responses."""

    algorithm: Literal["pls1", "pls2", "simpls"] | None = None

    name = "pls"
    title = "Partial least squares"
    phrase = "partial least squares regression"
    citation = "Wold, Martens and Wold 1983"
    does = "extracts uncorrelated factors that have the greatest covariance with the {responses}"
    variants: ClassVar = {
        ("algorithm", "simpls"): "Factors were extracted by SIMPLS (de Jong 1993)."
    }
    rotates = True
    projects = True
    threaded = True

    def __post_init__(self) -> None:
        ComponentMethod.__post_init__(self)
        if self.algorithm not in (None, "pls1", "pls2", "simpls"):
            raise OptionError(
                f"algorithm must be 'pls1', 'pls2' or 'simpls', not {self.algorithm!r}."
            )

    @property
    def joint(self) -> bool:  # type: ignore[override]
        """Whether the responses share their factors."""
        return self.algorithm != "pls1"

    def for_own_rows(self) -> Self:
        """Give each response its own factors, unless an algorithm was named."""
        return replace(self, algorithm=self.algorithm or "pls1")

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Add the factors' contributions one at a time."""
        basis, factors = self._extract(problem, int(grid["ncomp"].max()))
        basis = basis.times(factors.rotation.mT)
        return cumulative_path(basis, factors.y_loadings, grid["ncomp"], factors.found)

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the rotation and the weights."""
        basis, factors = self._extract(problem, int(chosen["ncomp"][0]))
        count = int(factors.found.max())
        rotation = factors.rotation[:, :count].mT
        weights = ratio(rotation, np.linalg.norm(rotation, axis=1, keepdims=True))
        if self.algorithm != "simpls":
            # Its weights are orthogonal, and each leading set spans what the rotation's does.
            orthonormal, triangle = np.linalg.qr(weights)
            weights = orthonormal * np.sign(np.diagonal(triangle, 0, 1, 2))[:, None, :]
        return Factors(basis.expand(rotation), basis.expand(weights))

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give the trace of ∂ŷ/∂y for one response (Krämer and Sugiyama 2011)."""
        if problem.q > 1:
            return np.nan
        spectrum = problem.spectrum()
        factors = self._extract_canonical(problem, int(chosen["ncomp"][0]))
        rank = spectrum.rank[0]
        scores = (factors.rotation[0] * spectrum.d[0])[:, :rank]
        f = ratio(factors.y_loadings[0, :, 0] @ scores, spectrum.z[0, :rank, 0])
        return float(np.sum(f + 2 * (1 - f) * (scores**2).sum(axis=0)))

    def vectors(self, grid: Grid) -> int:
        """Count the rotation and the loadings."""
        return 2 * int(grid["ncomp"].max()) + 8

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Count a product and an orthogonalisation for each factor."""
        count = min(float(grid["ncomp"].max()), n, p)
        per_column = _PER_PRODUCT_CELL * min(n, p) + _PER_ORTHOGONALISED_CELL * count
        return count * p * per_column + _PER_SET

    def _extract(self, problem: Problem, count: int) -> tuple[Basis, Extraction]:
        """Use products where they keep eight digits, and canonical coordinates elsewhere."""
        if not is_small(int(problem.n.max()), problem.p):
            factors, resolved = extract_by_products(
                problem,
                count,
                simpls=self.algorithm == "simpls",
                careful=problem.exact or problem.n_sets == 1,
            )
            if resolved and _is_complete(problem, factors, count):
                return Basis(), factors
            problem.require(problem.spectrum().smallest, problem.spectrum().eigenvalues[:, 0])
        return problem.spectrum().basis, self._extract_canonical(problem, count)

    def _extract_canonical(self, problem: Problem, count: int) -> Extraction:
        spectrum = problem.spectrum()
        d = spectrum.d[:, None, :]
        eigenvalues, inverse = d**2, ratio(1.0, d)
        floor = _CONVERGED * np.sqrt(problem.syy.sum(axis=1))
        return _run(
            spectrum.z.mT * d,
            lambda vectors: vectors * eigenvalues,
            np.minimum(count, spectrum.rank).astype(float),
            lambda covariance: _lengths(covariance * inverse) <= floor,
            simpls=self.algorithm == "simpls",
            careful=True,
        )


def _is_complete(problem: Problem, factors: Extraction, count: int) -> bool:
    """Tell that no set has stopped early merely because a tiny direction was missed."""
    early = factors.found < np.minimum(count, problem.max_rank)
    if early.any():
        early &= ~problem.fits_exactly(factors.y_loadings.mT @ factors.rotation)
    return not early.any() or problem.is_well_conditioned()


def dominant_direction(rows: Floats, going: Bools) -> Floats:
    """Give the first right singular vector of each set's rows, or zero for a finished set."""
    if rows.shape[1] > 1:
        rows = rows * ratio(1.0, _lengths(rows))[:, None, None]
        rows = np.linalg.eigh(rows @ rows.mT)[1][:, :, -1:].mT @ rows
    return rows * ratio(going, _lengths(rows))[:, None, None]


def extract_by_products(
    problem: Problem,
    count: int,
    *,
    careful: bool,
    simpls: bool = False,
    direction: Direction = dominant_direction,
) -> tuple[Extraction, bool]:
    """Extract up to ``count`` factors, and tell whether products have kept eight digits of them."""
    floor = _CONVERGED * _lengths(problem.sxy)
    factors = _run(
        problem.sxy.mT,
        problem.product,
        np.minimum(count, problem.max_rank),
        lambda covariance: _lengths(covariance) <= floor,
        simpls=simpls,
        careful=careful,
        direction=direction,
    )
    # Σ‖r‖² is the trace of the inverse of X'X within the factors' span.
    squares = np.einsum("bkp,bkp->b", factors.rotation, factors.rotation)
    return factors, problem.products_resolve(ratio(1.0, squares, otherwise=np.inf))


def _run(
    covariance: Floats,
    product: Callable[[Floats], Floats],
    most: Floats,
    exhausted: Callable[[Floats], Bools],
    *,
    simpls: bool,
    careful: bool,
    direction: Direction = dominant_direction,
) -> Extraction:
    """Extract up to ``most`` factors from Y'X (sets, q, coordinates).

    ``careful`` repeats each orthogonalisation, which ill-conditioned data need.
    """
    n_sets, q, size = covariance.shape
    count = int(most.max())
    covariance = covariance.copy()
    rotation, loadings = np.zeros((2, n_sets, count, size))
    y_loadings, found = np.zeros((n_sets, count, q)), np.zeros(n_sets)
    simpls = simpls and q > 1
    loading_basis = np.zeros((n_sets, count * simpls, size))
    for k in range(count):
        going = (found == k) & (k < most) & ~exhausted(covariance)
        if not going.any():
            break
        source = covariance
        if simpls:
            source = _remove(covariance, loading_basis[:, :k], loading_basis[:, :k], twice=True)
        w = direction(source, going)
        r = _remove(w, loadings[:, :k], rotation[:, :k], twice=careful)
        p = product(r)
        variance = np.einsum("bip,bip->b", r, p)
        going &= variance > 0
        scale = ratio(going, np.sqrt(np.abs(variance)))[:, None, None]
        r = np.multiply(r, scale, out=rotation[:, k : k + 1])
        p = np.multiply(p, scale, out=loadings[:, k : k + 1])
        y_loadings[:, k] = np.einsum("bqp,bp->bq", covariance, r[:, 0])
        covariance -= y_loadings[:, k, :, None] * p
        if careful:
            left_over = covariance @ rotation[:, : k + 1].mT
            y_loadings[:, : k + 1] += left_over.mT
            covariance -= left_over @ loadings[:, : k + 1]
        if simpls:
            fresh = _remove(p, loading_basis[:, :k], loading_basis[:, :k], twice=True)
            loading_basis[:, k : k + 1] = dominant_direction(fresh, going)
        found += going
    return Extraction(rotation, y_loadings, found)


def _remove(vectors: Floats, measure: Floats, along: Floats, *, twice: bool) -> Floats:
    """Subtract multiples of the rows of ``along`` to leave vectors orthogonal to ``measure``."""
    for _ in range(1 + twice):
        vectors = vectors - (vectors @ measure.mT) @ along
    return vectors


def _lengths(rows: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("bqp,bqp->b", rows, rows))
    # Products of huge or tiny data may be beyond squaring.
    if not 1e-140 <= lengths.min() <= lengths.max() <= 1e140:
        extreme = (lengths < 1e-140) | (lengths > 1e140)
        lengths[extreme] = np.hypot.reduce(rows[extreme], axis=(1, 2), initial=0.0)
    return lengths
