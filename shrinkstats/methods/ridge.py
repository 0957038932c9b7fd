"""Ridge regression (Hoerl and Kennard 1970) and its limit, least squares.

b minimises RSS + δ‖b‖², so b = V (d z / (ℓ + δ)) with ℓ = d².
"""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.errors import OptionError
from shrinkstats.methods import ridge_rules
from shrinkstats.methods.base import Method, reduction_cost
from shrinkstats.methods.block_ridge import BlockRidge
from shrinkstats.methods.covariance import check_covariance
from shrinkstats.methods.criteria import information_criterion
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.search import bisect_decreasing
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem, Spectrum
from shrinkstats.problem.precision import REFINED_CONDITION_LIMIT, SQUARED_CONDITION_LIMIT
from shrinkstats.problem.tridiagonal import LEAST_SIZE

_POINTS_PER_DECADE = 10
# The automatic grid reaches this factor beyond both ends of the spectrum.
_MARGIN = 1e3
_NEARLY_ZERO = 1e-15


def penalty_grid(
    problem: Problem, to_zero: bool = False, per_decade: int = _POINTS_PER_DECADE
) -> Floats:
    """List ridge constants from infinity down past the smallest eigenvalue.

    Only the slower exact route can fit a δ far below the largest eigenvalue when X is nearly
    singular. Unless ``to_zero``, the list then stops short, if GCV sees nothing to gain down there.
    Large wide tables stop at the least δ that their kernels can be refined for.
    """
    spectrum = problem.spectrum()
    if spectrum.rank[0] == 0:
        return np.array([np.inf, 0.0])
    largest, least = spectrum.eigenvalues[0, 0], spectrum.least_positive[0]
    n_steps = int(per_decade * np.log10(_MARGIN**2 * largest / least) + 1e-3)
    deltas = _MARGIN * largest * 10.0 ** (-np.arange(n_steps + 1) / per_decade)
    resolvable = 3 * largest / SQUARED_CONDITION_LIMIT
    if not to_zero and spectrum.smallest[0] < 10 * resolvable:
        well_above = least > 30 * resolvable or (
            problem.q == 1 and deltas[ridge_rules.gcv(spectrum, deltas).argmin()] > 30 * resolvable
        )
        if well_above:
            return np.append(np.inf, deltas[deltas >= resolvable])
        resolvable = 3 * largest / REFINED_CONDITION_LIMIT
        if LEAST_SIZE <= problem.n[0] <= 1.1 * problem.p and least < 10 * resolvable:
            return np.append(np.inf, deltas[deltas >= resolvable])
    problem.require(least, largest[None])
    return np.concatenate([[np.inf], deltas, [0.0]])


def ridge_path(problem: Problem, deltas: Floats) -> Path:
    """Fit ridge constants of shape (candidates,) or (sets, candidates)."""
    spectrum = problem.spectrum()
    deltas = np.broadcast_to(deltas, (problem.n_sets, deltas.shape[-1]))
    problem.require(spectrum.smallest + deltas.min(axis=1), spectrum.eigenvalues[:, 0])
    d = spectrum.d[:, :, None]
    gain = d / (np.where(d > 0, d**2, 1.0) + deltas[:, None, :])
    df = np.where(deltas == 0, spectrum.rank[:, None], (d.mT @ gain)[:, 0])  # a rank is whole
    details = {"delta": deltas, "df": df}
    return Path(gain[..., None] * spectrum.z[:, :, None, :], spectrum.basis, details)


def quick_ridge_path(problem: Problem, deltas: Floats) -> Path:
    """Do the same in any basis, by a tridiagonal form where that is quicker or keeps more digits.

    Such a path has no df.
    """
    deltas = np.broadcast_to(deltas, (problem.n_sets, deltas.shape[-1]))
    if (reduced := problem.reduced()) is None:
        spectrum = problem.spectrum()
        resolved = problem.resolves(
            spectrum.smallest + deltas.min(axis=1), spectrum.eigenvalues[:, 0]
        )
        if resolved or not (deltas.all() and problem.n.max() <= problem.p):
            return ridge_path(problem, deltas)
        if (reduced := problem.reduced(regardless=True)) is None:
            return ridge_path(problem, deltas)
    coordinates, basis = reduced.ridge(deltas, problem.responses)
    return Path(coordinates / problem.y_scale[:, None, None], basis, {"delta": deltas})


@dataclass(frozen=True, eq=False)
class Ridge(Method):
    """Ridge regression, with the penalty given as δ, df, a bound on ‖b‖², or the prior's sd."""

    delta: Tunable = None
    df: Tunable = None
    budget: Tunable = None
    prior_sd: Tunable = None

    name = "ridge"
    title = "Ridge regression"
    phrase = "ridge regression"
    citation = "Hoerl and Kennard 1970"
    does = "minimises the residual sum of squares plus δ times the sum of squared coefficients"
    rotates = True
    takes_unpenalized = True
    takes_blocks = BlockRidge.takes_blocks
    threaded = True
    rules = ("gcv", "reml", "hkb", "lw", "cp", "aic", "bic")

    def __post_init__(self) -> None:
        if len(self._given()) > 1:
            raise OptionError(
                f"Give only one of {' and '.join(self._given())}: each of them sets the penalty."
            )

    def with_blocks(self, block_of_column: Ints, is_unscaled: Bools) -> Method:
        """Give way to the method with several priors, if there are blocks."""
        if not block_of_column.any():
            return self
        for field in fields(self):
            if (
                field.name in set(self.parameters()) - {"delta"}
                and getattr(self, field.name) is not field.default
            ):
                raise OptionError(
                    f"{field.name} cannot be combined with block(), s() or (1|group), whose "
                    "penalties REML chooses. Leave it out."
                )
        return BlockRidge(self.delta, block_of_column, is_unscaled)

    def _given(self) -> dict[str, Floats]:
        given = {
            "delta": self.delta,
            "df": self.df,
            "budget": self.budget,
            "prior_sd": self.prior_sd,
        }
        return {name: candidates(name, value) for name, value in given.items() if value is not None}

    def is_fixed(self) -> bool:
        """Tell whether one value was given."""
        return any(len(values) == 1 for values in self._given().values())

    def grid(self, problem: Problem) -> Grid:
        """List the user's candidates, or penalties that span the spectrum."""
        for name, values in self._given().items():
            if name == "df" and values[-1] > (rank := problem.spectrum().rank[0]):
                problem.require(problem.spectrum().smallest)
                raise OptionError(f"df={values[-1]:g} exceeds {rank}, the rank of the predictors.")
            if name == "prior_sd":
                _check_prior_sd(problem, values[-1])
            return Grid({name: values[::-1] if name == "delta" else values})
        return Grid({"delta": penalty_grid(problem)})

    def extend(self, problem: Problem, grid: Grid, best: int) -> Grid | None:
        """Carry an automatic grid that stopped short down to zero."""
        if self._given() or best < len(grid) - 1 or grid["delta"][-1] == 0:
            return None
        return Grid({"delta": penalty_grid(problem, to_zero=True)})

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit each penalty. One that is not given as δ is solved for in each set."""
        if "delta" in grid:
            return quick_ridge_path(problem, grid["delta"])
        spectrum = problem.spectrum()
        if "df" in grid:
            return ridge_path(
                problem, _solve_penalty(spectrum, spectrum.eigenvalues, 1, grid["df"])
            )
        if "prior_sd" in grid:
            return ridge_path(problem, _delta_of_prior(spectrum, grid["prior_sd"]))
        numerators = (spectrum.d * spectrum.z[:, :, 0]) ** 2
        return ridge_path(problem, _solve_penalty(spectrum, numerators, 2, grid["budget"]))

    def choose(self, problem: Problem, grid: Grid, rule: str) -> Grid:
        """Apply a rule, between the grid's points too unless the user listed the candidates."""
        if rule in ridge_rules.PLUG_IN_RULES:
            if self._given():
                raise OptionError(f"select={rule!r} computes delta itself, so give no candidates.")
            return Grid({"delta": np.array([ridge_rules.plug_in(problem, rule)])})
        if rule not in ridge_rules.CRITERIA:
            path = (
                ridge_path(problem, grid["delta"]) if "delta" in grid else self.path(problem, grid)
            )
            return grid.take(int(np.argmin(information_criterion(problem, path, rule))))
        spectrum = problem.spectrum()
        problem.require(spectrum.least_positive, spectrum.eigenvalues[:, 0])
        if self._given():
            deltas = self.path(problem, grid).details["delta"][0]
            return grid.take(int(np.argmin(ridge_rules.CRITERIA[rule](spectrum, deltas))))
        deltas = penalty_grid(problem, to_zero=True)
        return Grid({"delta": np.array([ridge_rules.minimise(spectrum, deltas, rule)])})

    def including(self, grid: Grid, chosen: Grid) -> tuple[Grid, int]:
        """Add a rule's own δ to an automatic grid."""
        if not self._given():
            grid = Grid({"delta": np.union1d(grid["delta"], chosen["delta"])[::-1]})
        return Method.including(self, grid, chosen)

    def at(self, setting: dict[str, Any], changes: dict[str, Any]) -> Self:
        """Fix the penalty, in whichever form it is given."""
        blank: dict[str, Any] = dict.fromkeys(("delta", "df", "budget", "prior_sd"))
        return replace(self, **(blank | (changes or setting)))

    def cost(self, n: float, p: float, grid: Grid) -> float:
        """Count a reduction to tridiagonal form, which is all that a given δ needs."""
        return reduction_cost(n, p) if "delta" in grid else Method.cost(self, n, p, grid)

    def degrees_of_freedom(self, problem: Problem, chosen: Grid) -> float:
        """Give Σ ℓ/(ℓ + δ), for a δ so small that its fit went without it."""
        return float(ridge_path(problem, chosen["delta"]).details["df"][0, 0])

    def complement(self, problem: Problem, grid: Grid) -> Floats | None:
        """Give δ/(ℓ + δ), when δ is the same in every fold."""
        return _complement(problem, grid["delta"]) if "delta" in grid else None

    def shrinkage_factors(self, eigenvalues: Floats, tuning: dict[str, float]) -> Floats:
        """Give ℓ/(ℓ + δ)."""
        return eigenvalues / (eigenvalues + tuning["delta"])

    def residual_identity(self, coefficients: Floats, tuning: dict[str, float]) -> float:
        """Give δ‖b‖²."""
        return tuning["delta"] * float(coefficients @ coefficients) if coefficients.any() else 0.0

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Mention collinearity when nothing is shrunk."""
        return rank_notes(problem) if details["delta"] == 0 else []


@dataclass(frozen=True, eq=False)
class LeastSquares(Method):
    """Ordinary least squares; under collinearity, the solution of least norm."""

    cov_type: str | None = None
    maxlags: int | None = None

    name = "ols"
    title = "Least squares"
    phrase = "least squares"
    rotates = True
    projects = True
    one_hot = False
    shrinks = False
    threaded = True

    def __post_init__(self) -> None:
        check_covariance(self.cov_type, self.maxlags)

    def is_fixed(self) -> bool:
        """There is nothing to tune."""
        return True

    def grid(self, problem: Problem) -> Grid:
        """List the only candidate."""
        return Grid({})

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Fit ridge at δ = 0."""
        return quick_ridge_path(problem, np.zeros(1))

    def complement(self, problem: Problem, grid: Grid) -> Floats:
        """Give ridge's at δ = 0."""
        return _complement(problem, np.zeros(1))

    def shrinkage_factors(self, eigenvalues: Floats, tuning: dict[str, float]) -> Floats:
        """Nothing is shrunk."""
        return np.ones(len(eigenvalues))

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Mention collinearity."""
        return rank_notes(problem)


def rank_notes(problem: Problem) -> list[Note]:
    """Explain a least squares fit that the data do not determine."""
    spectrum = problem.spectrum()
    rank, n_varying = spectrum.rank[0], problem.live.sum()
    notes = []
    if rank < n_varying:
        notes.append(note("rank_deficient", columns=int(n_varying), rank=int(rank)))
    if rank == spectrum.dof[0]:
        notes.append(note("saturated"))
    return notes


def _complement(problem: Problem, deltas: Floats) -> Floats:
    spectrum = problem.spectrum()
    problem.require(spectrum.smallest + deltas.min(), spectrum.eigenvalues[:, 0])
    return ridge_rules.complement(spectrum, deltas)


def _solve_penalty(spectrum: Spectrum, numerators: Floats, power: int, targets: Floats) -> Floats:
    """Find δ (sets, targets) with Σ numerators/(ℓ + δ)^power = target, or 0 if that is too much."""
    eigenvalues = np.where(spectrum.d > 0, spectrum.eigenvalues, 1.0)[:, :, None]

    def size(log_delta: Floats) -> Floats:
        terms = numerators[:, :, None] / (eigenvalues + np.exp(log_delta)[:, None, :]) ** power
        total: Floats = terms.sum(axis=1)
        return total

    low = np.log(eigenvalues.min(axis=1)) - 40 + np.zeros_like(targets, dtype=float)
    high = np.log(eigenvalues.max(axis=1)) + 60 + np.zeros_like(targets, dtype=float)
    deltas = np.exp(bisect_decreasing(size, targets, low, high))
    unshrunk = ratio(numerators, spectrum.eigenvalues**power).sum(axis=1, keepdims=True)
    return np.where(targets == 0, np.inf, np.where(targets >= unshrunk, 0.0, deltas))


def _delta_of_prior(spectrum: Spectrum, sds: Floats) -> Floats:
    """Find δ (sets, sds) with σ²/δ = sd², where σ² = (RSS + δ‖b‖²)/dof as in the posterior."""
    squares, rss = spectrum.z[:, :, 0] ** 2, spectrum.rss[:, :1]
    targets = sds**2 * spectrum.dof[:, None]
    # RSS/δ is a further term of the sum, with an eigenvalue that is as good as zero.
    d = np.hstack([spectrum.d, _NEARLY_ZERO * spectrum.d[:, :1]])
    return _solve_penalty(replace(spectrum, d=d), np.hstack([squares, rss]), 1, targets)


def _check_prior_sd(problem: Problem, sd: float) -> None:
    """Refuse a prior under which the predictors alone would vary more than the response does."""
    spectrum = problem.spectrum()
    problem.require(spectrum.least_positive, spectrum.eigenvalues[:, 0])
    if spectrum.rank[0] == spectrum.dof[0]:
        largest = np.sqrt(np.sum(ratio(spectrum.z[0, :, 0], spectrum.d[0]) ** 2) / spectrum.dof[0])
        if sd >= largest:
            raise OptionError(
                f"With this many predictors, prior_sd={sd:g} expects more variation than the "
                f"response has, and leaves none for the errors. Use one below {largest:.3g}."
            )
