"""Least squares ridge regression (Sundberg 1993; Björkström and Sundberg 1999).

Regress y on the single score Xc, with c ∝ (X'X + δI)⁻¹X'y. Both branches, δ ≥ 0 and δ < -ℓ₁, are
one curve in κ = δ/(δ + ℓ₁): least squares at κ = 0, one PLS factor at κ = 1 (δ infinite), and one
principal component as κ grows without bound.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shrinkstats.arrays import Floats, ratio
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import FactorMethod, Factors
from shrinkstats.methods.grid import Grid, Tunable, candidates
from shrinkstats.methods.ridge import penalty_grid, rank_notes
from shrinkstats.methods.search import local_minima, refine_minimum
from shrinkstats.notes import Note, note
from shrinkstats.problem import Path, Problem, Spectrum

# Stands for infinite κ, and outweighs the floor under z.
_HUGE_KAPPA = 1e100
_Z_FLOOR = 1e-30
_SCAN_STEP = 0.1


@dataclass(frozen=True, eq=False)
class LSRR(FactorMethod):
    """Least squares ridge regression. A δ of NaN stands for no factor at all."""

    delta: Tunable = None
    criterion: Callable[[float, float], float] | None = None

    name = "lsrr"
    title = "Least squares ridge regression"
    phrase = "least squares ridge regression"
    citation = "Sundberg 1993"
    does = "regresses the response on one factor whose weights are proportional to a ridge estimate"
    rotates = True
    projects = True
    threaded = True

    def __post_init__(self) -> None:
        if self.criterion is not None and not callable(self.criterion):
            raise OptionError("criterion must be a function of R² and the factor's variance.")
        if self.criterion is not None and self.delta is not None:
            raise OptionError("Give delta or criterion, not both: the criterion chooses delta.")
        self._given()

    def _given(self) -> Floats | None:
        if self.delta is None:
            return None
        if isinstance(self.delta, float) and np.isnan(self.delta):
            return np.array([np.nan])
        return candidates("delta", self.delta, low=-np.inf)

    def is_fixed(self) -> bool:
        """Tell whether a criterion or one δ was given."""
        given = self._given()
        return self.criterion is not None or (given is not None and len(given) == 1)

    def grid(self, problem: Problem) -> Grid:
        """List δ by decreasing κ. On the negative branch it is κ that folds hold fixed."""
        if self.criterion is not None:
            return Grid({})
        deltas, top = self._given(), problem.spectrum().eigenvalues[0, 0]
        if deltas is None:
            negative = -top * (1 + 10.0 ** np.arange(-3.0, 2.1, 0.25)) if top > 0 else np.zeros(0)
            deltas = np.concatenate([[np.nan], negative, penalty_grid(problem, to_zero=True)])
        elif (forbidden := (deltas < 0) & (deltas >= -top)).any():
            raise OptionError(
                f"delta={deltas[forbidden][0]:g} is not on the ridge path. It must be at least 0, "
                f"or below {-top:.6g}, which is minus the largest eigenvalue of X'X."
            )
        kappas = _kappa(deltas, np.array(top))
        order = np.argsort(-np.nan_to_num(kappas, nan=np.inf), kind="stable")
        return Grid({"delta": deltas[order], "_kappa": kappas[order]})

    def path(self, problem: Problem, grid: Grid) -> Path:
        """Regress y on each candidate's score."""
        spectrum = problem.spectrum()
        kappas = self._kappas(problem, grid)
        a, omega = _direction(spectrum, kappas)
        d, z = spectrum.d[:, :, None], spectrum.z
        slope = ratio((d * z * a).sum(axis=1), (d**2 * a**2).sum(axis=1))
        details = {"df": _degrees_of_freedom(d**2 / omega, z) * (slope != 0)}
        if self.criterion is not None:
            top = spectrum.eigenvalues[:, :1]
            details = {"delta": ratio(kappas * top, 1 - kappas, otherwise=np.inf)}
        return Path((a * slope[:, None, :])[..., None], spectrum.basis, details)

    def factors(self, problem: Problem, chosen: Grid) -> Factors:
        """Give the one factor, or none."""
        spectrum = problem.spectrum()
        a = _direction(spectrum, self._kappas(problem, chosen))[0]
        a = a[:, :, : int(a.any())]
        weights = spectrum.basis.expand(a)
        length = np.linalg.norm(spectrum.d[:, :, None] * a, axis=1, keepdims=True)
        return Factors(ratio(weights, length), weights)

    def leading(self, chosen: Grid, n_factors: int) -> Grid:
        """There is only the one factor."""
        return chosen

    def at(self, setting: dict[str, Any], changes: dict[str, Any]) -> Self:
        """Fix δ, or the criterion."""
        blank: dict[str, Any] = dict.fromkeys(("delta", "criterion"))
        return replace(self, **(blank | (changes or setting))) if changes or setting else self

    def notes(self, problem: Problem, chosen: Grid, details: dict[str, float]) -> list[Note]:
        """Name the special points of the path."""
        delta = (chosen.setting() | details)["delta"]
        if delta == 0:
            return [note("is_least_squares"), *rank_notes(problem)]
        return [note("is_one_factor")] if np.isinf(delta) else []

    def _kappas(self, problem: Problem, grid: Grid) -> Floats:
        spectrum = problem.spectrum()
        top = spectrum.eigenvalues[:, :1]
        if self.criterion is not None:
            kappas = np.array([[self._best(problem, index)] for index in range(problem.n_sets)])
        else:
            kappas = np.where(grid["delta"] < 0, grid["_kappa"], _kappa(grid["delta"], top))
        least = np.nan_to_num(kappas, nan=1.0).clip(max=1.0).min(axis=1)
        problem.require(spectrum.smallest + least * top[:, 0], top[:, 0])
        return kappas

    def _best(self, problem: Problem, index: int) -> float:
        """Maximise the user's criterion along the path of one set."""
        whole, criterion = problem.spectrum(), self.criterion
        assert criterion is not None
        one = replace(whole, d=whole.d[index][None], z=whole.z[index][None])
        d, z, total = one.d[0], one.z[0, :, 0], problem.syy[index, 0]
        if not z.any():
            return np.nan

        def loss(kappas: Floats) -> Floats:
            a = _direction(one, kappas[None])[0][0]
            squares = d**2 @ a**2
            rsquared = np.minimum(((d * z) @ a) ** 2 / (squares * total), 1.0)
            variances = squares / problem.raw.weights[index]
            values = np.array(list(map(criterion, rsquared.tolist(), variances.tolist())), float)
            if np.isnan(values).any():
                raise OptionError("criterion returned NaN; it must give a number along the path.")
            return -values

        def loss_at_log(points: Floats) -> Floats:
            return loss(np.exp(points))

        lowest = np.log(one.least_positive[0] / d[0] ** 2) - 12
        logs = np.concatenate([np.arange(lowest, 12, _SCAN_STEP), np.arange(13.0, 90.0)])
        scan = loss_at_log(logs)
        dips = sorted(local_minima(scan), key=lambda i: scan[i])[:8]
        refined = [refine_minimum(loss_at_log, logs[i - 1], logs[i + 1]) for i in dips]
        finalists = np.concatenate([[0.0, 1.0, _HUGE_KAPPA], np.exp(refined)])
        losses = loss(finalists)
        return float(finalists[np.argmax(losses <= losses.min() + 1e-14 * abs(losses.min()))])


def _kappa(deltas: Floats, top: Floats) -> Floats:
    infinite = np.isinf(deltas)
    finite = np.where(infinite, 0.0, deltas)
    return np.where(infinite, 1.0, ratio(finite, finite + top))


def _direction(spectrum: Spectrum, kappas: Floats) -> tuple[Floats, Floats]:
    """Give the unit vectors a ∝ d z/ω and ω = ℓ + κ(ℓ₁ - ℓ), as (sets, m, candidates)."""
    d, z = spectrum.d[:, :, None], spectrum.z
    # The floor lets the path reach the first component even when y is orthogonal to it.
    z = np.where(z == 0, _Z_FLOOR * np.linalg.norm(z, axis=1, keepdims=True), z)
    omega = d**2 + np.nan_to_num(kappas)[:, None, :] * (d[:, :1] ** 2 - d**2)
    omega = np.where(d > 0, omega, 1.0)
    a = d * z / omega * ~np.isnan(kappas)[:, None, :]
    return ratio(a, np.linalg.norm(a, axis=1, keepdims=True)), omega


def _degrees_of_freedom(h: Floats, z: Floats) -> Floats:
    """Give the trace of ∂ŷ/∂y for ŷ = s Hy, with H = diag(h) and s = y'Hy/y'H²y."""
    first, second, third = ((z**2 * h**power).sum(axis=1) for power in (1, 2, 3))
    df: Floats = ratio(first, second) * (h.sum(axis=1) - 2 * ratio(third, second)) + 2
    return df
