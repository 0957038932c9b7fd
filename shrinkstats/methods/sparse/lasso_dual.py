"""The elastic net with more active columns than rows, by Newton's method on the residuals.

After Boschi, Reimherr and Chiaromonte (2020). With t = lam/2 the coefficients are
b = soft(F'e, t)/delta, where the residuals e minimise the convex, piecewise quadratic function

    |e|^2/2 - y'e + |soft(F'e, t)|^2/(2 delta).

Its Hessian is I + F_A F_A'/delta, whose size is the number of rows however many columns are
active, and a step that leaves the signs unchanged lands on the minimum.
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
        self._hessian = delta * np.eye(len(response))
        self._triangle = np.sqrt(self._hessian)
        self._activate(np.sign(start))

    def solve(self, halves: Floats, into: Solutions) -> int:
        """Solve at each lam/2 in turn, and return how many were solved."""
        self._signs = widened(self._signs, len(self._working))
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
                into.slopes[index] = self._solve_active(self._signs)
        return len(halves)

    def _minimise(self, half: float, correlations: Floats) -> Floats | None:
        """Return the coefficients, or None on failure. Keeps ``correlations`` equal to F'e."""
        vectors, delta = self._working.vectors, self._delta
        for steps in range(_MOST_STEPS):
            coefs = _soft(correlations, half) / delta
            if steps:
                self._activate(np.sign(coefs))
            # The first step keeps the last penalty's signs, which is a better guess than coefs.
            guess = (correlations - half * self._signs) * np.abs(self._signs) / delta
            gradient = self._residuals - self._response + guess @ vectors
            step = -delta * self._solve_rows(gradient)
            change = vectors @ step
            coefs = _soft(correlations + change, half) / delta
            settled = np.array_equal(np.sign(coefs), self._signs)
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
        delta = self._delta  # brentq keeps its function in a cycle, which must not reach self

        def slope(share: float) -> float:
            shrunk = _soft(correlations + share * change, half)
            return float(offset + share * curvature + change @ shrunk / delta)

        if not slope(0.0) < 0.0 < slope(1.0):
            return 1.0
        return float(scipy.optimize.brentq(slope, 0.0, 1.0, rtol=1e-2, disp=False))

    def _polish(self, half: float, coefs: Floats) -> bool:
        """Check the optimality conditions, refining once: dividing by delta loses digits."""
        working, vectors = self._working, self._working.vectors
        slack = working.slack(np.array([half]), coefs[None], working.norms)[0]
        for _ in range(2):
            gradient = vectors @ (self._response - coefs @ vectors) - self._delta * coefs
            misses = np.where(coefs == 0, _soft(gradient, half), gradient - half * np.sign(coefs))
            if np.all(np.abs(misses) <= slack):
                return True
            coefs += self._solve_active(misses)
        return False

    def _activate(self, signs: Floats) -> None:
        changes = np.abs(signs) - np.abs(self._signs)
        self._signs = signs
        if changes.any():
            self._hessian += self._outer(np.flatnonzero(changes > 0))
            self._hessian -= self._outer(np.flatnonzero(changes < 0))
            self._triangle = np.linalg.cholesky(self._hessian)

    def _outer(self, columns: Ints) -> Floats | float:
        vectors = self._working.vectors[columns]
        return vectors.T @ vectors if len(columns) else 0.0

    def _solve_rows(self, right: Floats) -> Floats:
        """Solve (F_A F_A' + delta I) x = right."""
        solution: Floats = scipy.linalg.lapack.dpotrs(self._triangle.T, right)[0]
        return solution

    def _solve_active(self, right: Floats) -> Floats:
        """Solve (F_A'F_A + delta I) x = right on the active columns, by Woodbury's identity."""
        vectors, active = self._working.vectors, np.abs(self._signs)
        explained = vectors @ self._solve_rows((right * active) @ vectors)
        return (right - explained) * active / self._delta


def _soft(values: Floats, threshold: float) -> Floats:
    # np.clip's own overhead shows on vectors this short.
    return values - np.minimum(np.maximum(values, -threshold), threshold)
