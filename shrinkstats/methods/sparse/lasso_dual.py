"""The elastic net with more active columns than rows, by Newton's method on the residuals.

After Boschi, Reimherr and Chiaromonte (2020). With t = lam/2 the coefficients are
b = soft(F'e, t)/delta, where the residuals e minimise the convex, piecewise quadratic function

    |e|^2/2 - y'e + |soft(F'e, t)|^2/(2 delta).

Its Hessian is I + F_A F_A'/delta, whose size is the number of rows however many columns are
active, and a step that leaves the signs unchanged lands on the minimum. With penalty factors,
t and delta differ by column; with bounds, b is clipped, and a clipped column is not active.
"""

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.working_set import Solutions, WorkingSet, widened

_MOST_STEPS = 100


class DualNewton:
    """The residuals and the active columns' outer products, kept from one penalty to the next."""

    def __init__(self, working: WorkingSet, response: Floats, delta: float, start: Floats) -> None:
        self._working, self._response, self._delta = working, response, delta
        self._residuals = response - start @ working.vectors
        self._signs: Floats = np.zeros(len(working))
        self._resting: Floats = np.zeros(len(working))
        self._hessian = delta * np.eye(len(response))
        self._triangle = np.sqrt(self._hessian)
        self._activate(start)

    def solve(self, halves: Floats, into: Solutions) -> int:
        """Solve at each lam/2 in turn, and return how many were solved."""
        size = len(self._working)
        self._signs, self._resting = widened(self._signs, size), widened(self._resting, size)
        correlations = self._working.vectors @ self._residuals
        for index, half in enumerate(halves):
            try:
                coefs = self._minimise(half, correlations)
            except np.linalg.LinAlgError:  # delta is lost in the rounding of the Hessian
                return index
            if coefs is None:
                return index
            into.coefs[index] = coefs
            if into.slopes.size:
                into.slopes[index] = self._solve_active(self._signs * self._working.penalties.l1)
        return len(halves)

    def _minimise(self, half: float, correlations: Floats) -> Floats | None:
        """Return the coefficients, or None on failure. Keeps ``correlations`` equal to F'e."""
        vectors, own, delta = self._working.vectors, self._working.penalties, self._delta
        for steps in range(_MOST_STEPS):
            if steps:
                self._activate(own.shrunk(correlations, half, delta))
            # The first step keeps the last penalty's signs, which is a better guess than coefs.
            guess = (correlations - half * own.l1 * self._signs) * self._inverse_ridges()
            guess += self._resting
            gradient = self._residuals - self._response + guess @ vectors
            step = -delta * self._solve_rows(gradient)
            change = vectors @ step
            coefs = own.shrunk(correlations + change, half, delta)
            settled = np.array_equal(self._state(coefs), (self._signs, self._resting))
            share = 1.0 if settled or not steps else self._share(half, correlations, step, change)
            self._residuals += share * step
            correlations += share * change
            # Many steps mean that rounding is flipping the sign of a column that ties.
            if (settled or steps > 5) and self._polish(half, coefs):
                return coefs
        return None

    def _share(self, half: float, correlations: Floats, step: Floats, change: Floats) -> float:
        """Find how much of a step minimises the function."""
        offset, curvature = step @ (self._residuals - self._response), step @ step
        # brentq keeps its function in a cycle, which must not reach self.
        own, delta = self._working.penalties, self._delta

        def slope(share: float) -> float:
            shrunk = own.shrunk(correlations + share * change, half, delta)
            return float(offset + share * curvature + change @ shrunk)

        if not slope(0.0) < 0.0 < slope(1.0):
            return 1.0
        return float(scipy.optimize.brentq(slope, 0.0, 1.0, rtol=1e-2, disp=False))

    def _polish(self, half: float, coefs: Floats) -> bool:
        """Check the optimality conditions, refining once: dividing by delta loses digits."""
        working, vectors, own = self._working, self._working.vectors, self._working.penalties
        slack = working.slack(np.array([half]), coefs[None])[0]
        for _ in range(2):
            correlations = vectors @ (self._response - coefs @ vectors)
            misses = own.misses(correlations, coefs, half, self._delta)
            if np.all(np.abs(misses) <= slack):
                return True
            np.clip(coefs + self._solve_active(misses), own.lower, own.upper, out=coefs)
        return False

    def _state(self, coefs: Floats) -> tuple[Floats, Floats]:
        """Give the active columns' signs, and the coefficients of the others."""
        moving = self._working.penalties.is_moving(coefs)
        return np.sign(coefs) * moving, coefs * ~moving

    def _inverse_ridges(self) -> Floats:
        """Give one over each active column's ridge penalty, and zero for the others."""
        inverse: Floats = np.abs(self._signs) / (self._delta * self._working.penalties.l2)
        return inverse

    def _activate(self, coefs: Floats) -> None:
        signs, self._resting = self._state(coefs)
        changes = np.abs(signs) - np.abs(self._signs)
        self._signs = signs
        if changes.any():
            self._hessian += self._outer(np.flatnonzero(changes > 0))
            self._hessian -= self._outer(np.flatnonzero(changes < 0))
            self._triangle = np.linalg.cholesky(self._hessian)

    def _outer(self, columns: Ints) -> Floats | float:
        vectors = self._working.vectors[columns]
        vectors /= np.sqrt(self._working.penalties.l2[columns, None])
        return vectors.T @ vectors if len(columns) else 0.0

    def _solve_rows(self, right: Floats) -> Floats:
        """Solve (F_A F_A' + delta I) x = right."""
        solution: Floats = scipy.linalg.lapack.dpotrs(self._triangle.T, right)[0]
        return solution

    def _solve_active(self, right: Floats) -> Floats:
        """Solve (F_A'F_A + delta I) x = right on the active columns, by Woodbury's identity."""
        vectors, inverse = self._working.vectors, self._inverse_ridges()
        explained = vectors @ self._solve_rows(self._delta * (right * inverse) @ vectors)
        return (right - explained) * inverse
