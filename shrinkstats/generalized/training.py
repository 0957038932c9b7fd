"""One training set of a generalised model: its scaled columns, and its fits along a grid."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from shrinkstats.arrays import EPS, Floats, ratio
from shrinkstats.errors import DataError
from shrinkstats.generalized.families import Outcomes
from shrinkstats.generalized.newton import Smooth, Sparse
from shrinkstats.problem import Layout
from shrinkstats.problem.precision import SQUARED_NOISE

# From one penalty to the next, the path is continued in a straight line for this many decades.
_STRAIGHT = 0.35


class TrainingSet:
    """Rows whose columns are scaled, and rid of the free ones, as for least squares.

    ``floor`` is a ridge constant for the directions that have no penalty, and keeps them finite.

    Attributes
    ----------
    sd, divisors
        Each predictor's weighted standard deviation, and what it was divided by.
    """

    def __init__(self, x: Floats, outcomes: Outcomes, layout: Layout, floor: float = 0.0) -> None:
        self.outcomes, self._layout, self._floor = outcomes, layout, floor
        _check_varies(outcomes, layout.intercept)
        shares = outcomes.weights / outcomes.weights.sum()
        self._centre = shares @ x * layout.intercept
        columns = np.subtract(x.T, self._centre[:, None], order="C")
        self.sd = np.sqrt(np.einsum("ji,ji,i->j", columns, columns, shares))
        self.sd *= self.sd > 100 * EPS * np.abs(self._centre)
        self.divisors = self.sd**layout.scale_power if layout.divisors is None else layout.divisors
        self._inverse_scale = ratio(
            self.sd > 0, np.where(layout.unpenalized, self.sd, self.divisors)
        )
        columns *= self._inverse_scale[:, None]
        free = np.vstack([np.ones((int(layout.intercept), len(x))), columns[layout.unpenalized]])
        self._to_free, self._free = _orthonormal(free)
        self._x = columns[layout.penalized]
        self._regression = self._x @ self._free.T
        if layout.unpenalized.any():
            self._x -= self._regression @ self._free
        else:
            self._regression[:] = 0.0

    @cached_property
    def _null(self) -> Smooth:
        """The fit of the free columns alone."""
        outcomes, start = self.outcomes, np.zeros(len(self._free))
        if self._layout.intercept:
            first = outcomes.family.first_intercept(outcomes.y, outcomes.weights, outcomes.offset)
            start = first * self._free.sum(axis=1)
        null = Smooth(outcomes, self._free, start, np.zeros(len(start)))
        if len(start):
            null.solve(np.full(len(start), self._floor), start)
        return null

    @property
    def largest_lam(self) -> float:
        """The least lasso penalty that leaves every penalized coefficient zero."""
        return 2 * float(np.abs(self._x @ self._null.residuals).max(initial=0.0))

    @property
    def curvature(self) -> float:
        """The sum of the penalized columns' second derivatives, where their coefficients are 0."""
        variances = self.outcomes.weights * self.outcomes.family.variance(self._null.mean)
        return float(np.einsum("ji,ji,i->", self._x, self._x, variances))

    def path(self, lams: Floats, deltas: Floats) -> Floats:
        """Fit each pair of penalties, giving (candidates, 1 + predictors) in original units."""
        n_free = len(self._free)
        fits = np.zeros((len(lams), n_free + len(self._x)))
        fits[:, :n_free] = self._null.coefs
        is_open = (lams < self.largest_lam) & (deltas < np.inf)
        if len(smooth := np.flatnonzero(is_open & (lams == 0))):
            smooth = smooth[np.argsort(-deltas[smooth], kind="stable")]
            fits[smooth] = self._ridge(deltas[smooth])
        for delta in np.unique(deltas[is_open & (lams > 0)]):
            sparse = np.flatnonzero(is_open & (lams > 0) & (deltas == delta))
            sparse = sparse[np.argsort(-lams[sparse], kind="stable")]
            fits[sparse] = self._lasso(lams[sparse], delta)
        return self._in_original_units(fits[:, :n_free], fits[:, n_free:])

    def marginal_deviances(self, deltas: Floats, dispersion: float) -> Floats:
        """Give -2 log marginal likelihood, up to a constant, at each of some falling deltas."""
        found: list[float] = []
        self._ridge(deltas, lambda solver: found.append(solver.marginal_deviance(dispersion)))
        return np.array(found)

    def _ridge(self, deltas: Floats, visit: Callable[[Smooth], None] | None = None) -> Floats:
        n_free, (back, x) = len(self._free), self._reduced(exact=deltas[-1] == 0)
        columns, start = np.vstack([self._free, x]), np.append(self._null.coefs, np.zeros(len(x)))
        lengths = np.linalg.norm(columns, axis=1) if back is not None else np.ones(len(columns))
        solver = Smooth(self.outcomes, columns / lengths[:, None], start, np.zeros(len(start)))
        is_penalized, fits = np.arange(len(start)) >= n_free, [start]
        for k, delta in enumerate(deltas):
            ridge = np.where(is_penalized & (delta > 0), delta / lengths**2, self._floor)
            fits.append(solver.solve(ridge, _continued(fits[1:], deltas[: k + 1], fits[-1])))
            if visit:
                visit(solver)
        found = np.array(fits[1:]) / lengths
        return found if back is None else np.hstack([found[:, :n_free], found[:, n_free:] @ back])

    def _reduced(self, exact: bool) -> tuple[Floats | None, Floats]:
        """Give orthogonal columns for dependent ones, and the way back from their coefficients."""
        x = self._x
        if exact:
            to_basis, basis = _orthonormal(x)
            lengths = 1 / np.linalg.norm(to_basis, axis=1)[:, None]
            return to_basis * lengths, basis * lengths
        if len(x) <= x.shape[1]:
            return None, x
        values, vectors = np.linalg.eigh(x.T @ x)
        kept = values > SQUARED_NOISE * values[-1]
        basis, lengths = vectors[:, kept].T, np.sqrt(values[kept])[:, None]
        return basis / lengths @ x.T, basis * lengths

    def _lasso(self, lams: Floats, delta: float) -> Floats:
        start = np.append(self._null.coefs, np.zeros(len(self._x)))
        solver = Sparse(self.outcomes, self._free, self._x, self._null.coefs, delta, self._floor)
        # A distant penalty is reached through others, so that the working set stays small.
        n_rungs = max(int(np.log10(self.largest_lam / lams[0]) / _STRAIGHT), 0)
        lams = np.append(np.geomspace(self.largest_lam, lams[0], n_rungs + 2)[1:-1], lams)
        fits = [start]
        for k, lam in enumerate(lams):
            guess = _continued(fits[1:], lams[: k + 1], fits[-1])
            fits.append(solver.solve(lam / 2, np.where(guess * fits[-1] > 0, guess, 0.0)))
        return np.array(fits[1 + n_rungs :])

    def _in_original_units(self, free: Floats, penalized: Floats) -> Floats:
        layout, first = self._layout, int(self._layout.intercept)
        free = (free - penalized @ self._regression) @ self._to_free
        slopes = np.zeros((len(free), len(self.sd)))
        slopes[:, layout.penalized], slopes[:, layout.unpenalized] = penalized, free[:, first:]
        slopes *= self._inverse_scale
        return np.column_stack([free[:, :first].sum(axis=1) - slopes @ self._centre, slopes])


def _continued(fits: list[Floats], penalties: Floats, last: Floats) -> Floats:
    """Guess the fit at the last of the penalties from the two before it, if they are close."""
    if len(fits) < 2 or not penalties[-1] > 0:
        return last
    before, step = np.diff(np.log10(penalties[-3:]))
    is_close = -_STRAIGHT <= before < 0 and step >= 1.01 * before
    return last + step / before * (last - fits[-2]) if is_close else last


def _orthonormal(columns: Floats) -> tuple[Floats, Floats]:
    """Give T and an orthonormal basis T @ columns of some columns (k, rows)."""
    left, values, basis = np.linalg.svd(columns, full_matrices=False)
    kept = values > EPS * max(columns.shape) * values[:1].sum()
    return (left[:, kept] / values[kept]).T, basis[kept]


def _check_varies(outcomes: Outcomes, intercept: bool) -> None:
    y, is_binomial = outcomes.y, outcomes.family.name == "binomial"
    if intercept and (not y.any() or (is_binomial and (y == 1).all())):
        what = "have the same outcome" if is_binomial else "have a count of 0"
        raise DataError(f"All {len(y)} rows to be fitted {what}, so there is nothing to explain.")
