"""Principal covariates regression (de Jong and Kiers 1992).

Y is regressed on r orthonormal scores T in the span of X, chosen to maximise
α‖T'X‖²/‖X‖² + (1 − α)‖T'Y‖²/‖Y‖². That is an eigenproblem: with T = UE, the columns of E are the
top eigenvectors of α diag(ℓ)/‖X‖² + (1 − α) ZZ'/‖Y‖².
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shrinkstats.arrays import EPS, Floats, ratio
from shrinkstats.errors import OptionError
from shrinkstats.methods.factor_family import FactorFamily
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.problem import Path, Problem

# Close to 1 the values crowd together, because collinear predictors have tiny shares of ‖X‖².
_ALPHAS = (0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, *(1 - 10.0**-k for k in range(2, 9)), 1)

# In the multiplications that `Method.cost` counts.
_PER_VALUE_SQUARE, _PER_VALUE, _SPARE_DIRECTIONS, _NODES = 4000, 2e5, 50, 20


@dataclass(frozen=True, eq=False)
class PCovR(FactorFamily):
    """Principal covariates regression, with α given, or worked out from σx²/σy²."""

    alpha: Tunable = None
    variance_ratio: Tunable = None

    name = "pcovr"
    title = "Principal covariates regression"
    phrase = "principal covariates regression"
    citation = "de Jong and Kiers 1992"
    does = (
        "extracts factors that explain the predictors, with weight α, and the {responses}, with"
        " weight 1 − α"
    )
    rotates = True
    projects = True
    threaded = True

    def steering(self) -> tuple[str, Floats]:
        """List α, largest first, or the variance ratios."""
        if self.variance_ratio is None:
            given = _ALPHAS if self.alpha is None else self.alpha
            return "alpha", candidates("alpha", given, high=1)[::-1]
        if self.alpha is not None:
            raise OptionError("Give only one of alpha and variance_ratio: the ratio sets alpha.")
        return "variance_ratio", candidates("variance_ratio", self.variance_ratio)

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Also report the α that each set used."""
        path = FactorFamily.path(self, problem, grid)
        alphas = self._alphas(problem, grid[self.steering()[0]])
        return replace(path, details={**path.details, "alpha": alphas})

    def scores(self, problem: Problem, values: Floats, count: int) -> Floats:
        """Decompose each set at every α."""
        spectrum, alphas = problem.spectrum(), self._alphas(problem, values)
        z = ratio(spectrum.z, np.sqrt(problem.syy.sum(axis=1))[:, None, None])
        scores = np.zeros((problem.n_sets, len(values), count, spectrum.d.shape[1]))
        for index, rank in enumerate(spectrum.rank):
            if kept := min(count, rank):
                d = spectrum.d[index, :rank] / np.linalg.norm(spectrum.d[index])
                scores[index, :, :kept, :rank] = _leading(d, z[index, :rank], alphas[index], kept)
        return scores

    def at(self, setting: dict[str, Any], changes: dict[str, Any]) -> Self:
        """Fix the weight, in whichever form it is given."""
        weights = ("alpha", "variance_ratio")
        blank: dict[str, Any] = dict.fromkeys(weights) if changes.keys() & weights else {}
        return replace(self, **(setting | blank | changes))

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Add a small decomposition for each α to the cost of the spectrum."""
        return FactorFamily.cost(self, n, p, grid) + self._cost_of_alphas(n, p, grid, 1)

    def cost_of_responses(self, n: float, p: float, grid: Grid, q: int) -> float:
        """Each response also enlarges those decompositions."""
        larger = self._cost_of_alphas(n, p, grid, q) - self._cost_of_alphas(n, p, grid, 1)
        return FactorFamily.cost_of_responses(self, n, p, grid, q) + larger

    def _cost_of_alphas(self, n: float, p: float, grid: Grid, q: int) -> float:
        size = min(n, p, 2 * grid["ncomp"].max() + _SPARE_DIRECTIONS + _NODES * (q - 1))
        return len(np.unique(grid[self.steering()[0]])) * (_PER_VALUE_SQUARE * size**2 + _PER_VALUE)

    def _alphas(self, problem: Problem, values: Floats) -> Floats:
        """Give α for each set. From a ratio, it is ‖X‖²/(‖X‖² + ‖Y‖² σx²/σy²)."""
        if self.variance_ratio is None:
            return np.broadcast_to(values, (problem.n_sets, len(values)))
        balance = ratio(problem.syy.sum(axis=1), problem.column_squares.sum(axis=1))
        return np.asarray(1 / (1 + np.where(balance > 0, balance, 1.0)[:, None] * values))


def _leading(d: Floats, z: Floats, alphas: Floats, count: int) -> Floats:
    """Give (alphas, count, m) singular vectors; those with no singular value are zero."""
    basis = _subspace(d**2, z, count)
    x_part = np.transpose(np.linalg.qr(d[:, None] * basis, mode="r"))
    weight = alphas[:, None, None]
    joined = np.concatenate([np.sqrt(weight) * x_part, np.sqrt(1 - weight) * (basis.T @ z)], axis=2)
    left, values, _ = np.linalg.svd(joined, full_matrices=False)
    real = (values[:, :count] > 1e3 * EPS * values[:, :1]) | (alphas[:, None] > 0)
    return np.asarray(real[..., None] * left[..., :count].mT @ basis.T)


def _subspace(ell: Floats, z: Floats, count: int) -> Floats:
    """Give orthonormal columns whose span holds the leading vectors at every α, to rounding.

    Each is a combination of the columns of Z/(μ − ℓ), for some μ no less than the last ℓ counted.
    Well below that ℓ this is so smooth in μ that a few Chebyshev nodes interpolate it.
    """
    m, head = len(ell), 2 * count + 4
    if head >= m or ell[head] == ell[count - 1]:
        return np.eye(m)
    length = -np.log1p(-ell[head] / ell[count - 1])
    n_nodes = int(-np.log(EPS) / np.arcsinh(2 * np.pi / length)) + 2
    if head + n_nodes * z.shape[1] >= m:
        return np.eye(m)
    nodes = np.expm1(length * (1 + np.polynomial.chebyshev.chebpts2(n_nodes)) / 2)
    filters = 1 / (1 + np.outer(1 - ell[head:] / ell[head], nodes))
    tail = np.linalg.qr((filters[:, :, None] * z[head:, None]).reshape(m - head, -1))[0]
    basis = np.eye(m, head + tail.shape[1])
    basis[head:, head:] = tail
    return basis
