"""Minimise deviance + λΣ|b| + δΣb² along a path, by Newton's method (Lee, Sun and Saunders 2014).

Each step minimises a quadratic model of the deviance exactly. The model's Hessian is kept, from
step to step and from penalty to penalty, for as long as the steps shrink quickly.
"""

from abc import ABC, abstractmethod

import numpy as np
import scipy

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.errors import ConvergenceError
from shrinkstats.generalized.families import Outcomes
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.methods.sparse.lasso_primal import ActiveSet
from shrinkstats.methods.sparse.working_set import Equations, WorkingSet

# A column may miss its optimality condition by this share of its penalty, apart from rounding.
TOLERANCE = 1e-7
_ROUNDING = 100 * EPS
# Steps are measured by the most that they move a row's linear predictor.
_SETTLED, _LONGEST, _SURELY_DESCENDS = 2e-7, 8.0, 0.3
_SLOW = 0.2
_MOST_STEPS, _MOST_HALVINGS = 200, 40
_SINGULAR = 1e-12
_CLOSE = 0.85  # a column is taken in hand when its gradient nears this share of its penalty
_MOST_ADMITTED = 60


class DivergenceError(Exception):
    """The likelihood has no maximum at finite coefficients."""


class _Newton(ABC):
    """The iteration, on the ``columns`` (k, rows) in hand. The free ones come first."""

    def __init__(self, outcomes: Outcomes, columns: Floats, coefs: Floats, ridge: Floats) -> None:
        self.outcomes, self.columns, self.coefs, self.ridge = outcomes, columns, coefs, ridge
        self._hessian: Floats | None = None
        self.move_to(coefs)

    @abstractmethod
    def _prepare(self, hessian: Floats) -> None:
        """Take a new Hessian, or the same one with a new ridge penalty."""

    @abstractmethod
    def _step(self, hessian: Floats, gradient: Floats) -> Floats:
        """Minimise the quadratic model."""

    def _penalty(self, coefs: Floats) -> float:
        return float(self.ridge @ coefs**2)

    def _is_optimal(self, gradient: Floats) -> bool:
        return True

    def move_to(self, coefs: Floats, eta: Floats | None = None) -> None:
        """Set the coefficients, with the linear predictors and residuals that follow."""
        outcomes, self.coefs = self.outcomes, coefs
        self.eta = outcomes.offset + coefs @ self.columns if eta is None else eta
        self.mean = outcomes.family.mean(self.eta)
        self.residuals = outcomes.weights * (outcomes.y - self.mean)

    def converge(self) -> None:
        """Step until the fit has settled and is optimal on the columns in hand."""
        last = np.inf
        for _ in range(_MOST_STEPS):
            gradient = self.columns @ self.residuals
            if last < _SETTLED and self._is_optimal(gradient):
                return
            is_fresh = self._hessian is None
            hessian = self._renew() if self._hessian is None else self._hessian
            step = self._step(hessian, gradient)
            change = step @ self.columns
            size = float(np.abs(change).max())
            if size > _SLOW * last and size > _SETTLED:
                self._hessian = None
            if not is_fresh and (size > last or size > _SURELY_DESCENDS * 3):
                self._hessian, last = None, np.inf
                continue
            share = self._share(step, change, size) if size > _SURELY_DESCENDS else 1.0
            self.move_to(self.coefs + share * step, self.eta + share * change)
            last = size
        raise DivergenceError

    def _renew(self) -> Floats:
        outcomes = self.outcomes
        rows = self.columns * np.sqrt(outcomes.weights * outcomes.family.variance(self.mean))
        self._hessian = hessian = rows @ rows.T
        self._prepare(hessian)
        return hessian

    def _share(self, step: Floats, change: Floats, size: float) -> float:
        """Shorten a long step until it lowers the objective."""
        before = self.outcomes.loss(self.eta) + self._penalty(self.coefs)
        share = min(1.0, _LONGEST / size)
        for _ in range(_MOST_HALVINGS):
            after = self.outcomes.loss(self.eta + share * change)
            if after + self._penalty(self.coefs + share * step) <= before + _ROUNDING * abs(before):
                break
            share /= 2
        return share


class Smooth(_Newton):
    """Ridge penalties alone. Each step is one Cholesky solve."""

    def solve(self, ridge: Floats, start: Floats) -> Floats:
        """Give the coefficients at these ridge constants, one for each column."""
        self.ridge = ridge
        self.move_to(start)
        if self._hessian is not None:
            self._prepare(self._hessian)
        self.converge()
        return self.coefs

    def marginal_deviance(self, dispersion: float) -> float:
        """Integrate the coefficients out at these constants, by Laplace's approximation."""
        self._renew()
        volume = 2 * np.log(np.diagonal(self._factor)).sum()
        volume -= np.log(self.ridge[self.ridge > 0]).sum()
        return float(
            (self.outcomes.loss(self.eta) + self._penalty(self.coefs)) / dispersion + volume
        )

    def _prepare(self, hessian: Floats) -> None:
        matrix = hessian + np.diag(self.ridge)
        self._factor, failed = scipy.linalg.lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
        # Unpenalized columns are orthonormal, so only vanishing variances leave a tiny pivot.
        pivots = np.diagonal(self._factor) ** 2
        if failed or (pivots[self.ridge == 0] < _SINGULAR * self.outcomes.weights.min()).any():
            raise DivergenceError

    def _step(self, hessian: Floats, gradient: Floats) -> Floats:
        step: Floats = scipy.linalg.lapack.dpotrs(self._factor, gradient - self.ridge * self.coefs)[
            0
        ]
        return step


class Sparse(_Newton):
    """Lasso and ridge penalties. Each step is the exact active-set solver's, on a working set."""

    def __init__(
        self, outcomes: Outcomes, free: Floats, x: Floats, start: Floats, ridge: float, floor: float
    ) -> None:
        super().__init__(outcomes, free, start, np.full(len(free), floor))
        self._x, self._delta, self._n_free = x, ridge, len(free)
        self._held: Ints = np.zeros(0, dtype=int)
        self._lengths = np.linalg.norm(x, axis=1)
        self._scale = float(np.linalg.norm(outcomes.weights * (outcomes.y + self.mean)))
        self._gradient, self._half = x @ self.residuals, 0.0
        self._penalties = ColumnPenalties.of(len(free), 0.0, floor)

    def solve(self, half: float, start: Floats) -> Floats:
        """Give the free and all the penalized coefficients at lam/2, from a guess at them."""
        n_free, self._half = self._n_free, half
        self.move_to(np.concatenate([start[:n_free], start[n_free:][self._held]]))
        self._admit(_CLOSE * half)
        while True:
            self.converge()
            self._gradient = self._x @ self.residuals
            allowed = half * (1 + TOLERANCE) + _ROUNDING * self._scale * self._lengths
            if not np.delete(np.abs(self._gradient) > allowed, self._held).any():
                break
            self._admit(_CLOSE * half)
        coefs = np.zeros(n_free + len(self._x))
        coefs[:n_free], coefs[n_free + self._held] = self.coefs[:n_free], self.coefs[n_free:]
        return coefs

    def _admit(self, threshold: float) -> None:
        """Take in hand the columns that are nearest to entering."""
        sizes = np.abs(self._gradient)
        sizes[self._held] = 0.0
        near = np.flatnonzero(sizes > threshold)
        if not len(near):
            return
        new = near[np.argsort(-sizes[near], kind="stable")[: _MOST_ADMITTED + len(self._held) // 2]]
        self._held, self.columns = (
            np.append(self._held, new),
            np.vstack([self.columns, self._x[new]]),
        )
        self.coefs = np.append(self.coefs, np.zeros(len(new)))
        self.ridge = np.append(self.ridge, np.full(len(new), self._delta))
        is_penalized = np.arange(len(self.coefs)) >= self._n_free
        self._penalties = ColumnPenalties.of(len(self.coefs), is_penalized * 1.0, self.ridge)
        self._hessian = None

    def _prepare(self, hessian: Floats) -> None:
        norms = np.sqrt(np.diagonal(hessian))
        self._equations = Equations(np.zeros(len(norms)), 0.0, norms, hessian, self._penalties)
        self._active = ActiveSet(WorkingSet(self._equations), 1.0)
        self._active.start_from(self.coefs)

    def _step(self, hessian: Floats, gradient: Floats) -> Floats:
        if not len(gradient):
            return gradient
        self._equations.sxy[:] = gradient + hessian @ self.coefs
        if (solution := self._active.solution(self._half)) is None:
            raise ConvergenceError(
                f"The fit at lam={2 * self._half:.6g} could not be shown to be optimal. Use a "
                "larger lam, or elastic_net with a larger delta."
            )
        return solution - self.coefs

    def _penalty(self, coefs: Floats) -> float:
        return super()._penalty(coefs) + 2 * self._half * float(np.abs(coefs[self._n_free :]).sum())

    def _is_optimal(self, gradient: Floats) -> bool:
        misses = self._penalties.misses(gradient, self.coefs, self._half, 1.0)
        lengths = np.append(np.ones(self._n_free), self._lengths[self._held])
        allowed = TOLERANCE * self._half + _ROUNDING * self._scale * lengths
        return bool((np.abs(misses) <= allowed).all())
