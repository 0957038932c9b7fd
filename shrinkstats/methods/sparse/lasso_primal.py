"""The state of the active-set method between calls to its kernel."""

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.methods.sparse.working_set import (
    RELATIVE,
    ROUNDING,
    Solutions,
    WorkingSet,
    widened,
)


class ActiveSet:
    """The active columns, their signs, coefficients and Cholesky factor. Any state is a start."""

    def __init__(self, working: WorkingSet, delta: float) -> None:
        self._working, self._delta = working, delta
        self._triangle: Floats = np.empty((0, 0))
        self._active = np.empty(0, dtype=np.int64)
        self._signs: Floats = np.empty(0)
        self.coefs: Floats = np.empty(0)
        self.count = 0

    @property
    def active(self) -> Ints:
        """The places in the working set of the columns that are active or rest at a bound."""
        return np.flatnonzero((self._signs != 0) | (self.coefs != 0))

    def solve(self, halves: Floats, into: Solutions, limit: float) -> int:
        """Solve at each lam/2 in turn, and return how many were solved.

        It stops early if it cannot converge, or when over ``limit`` columns would be active.
        """
        from shrinkstats.methods.sparse.lasso_kernel import descend

        working, size = self._working, len(self._working)
        self._signs, self.coefs = widened(self._signs, size), widened(self.coefs, size)
        sxy = working.equations.sxy[working.columns]
        own, done = working.penalties.table(self._delta), 0
        while done < len(halves):
            if self.count == len(self._triangle):
                if self.count >= limit:
                    break
                self._enlarge(int(min(2 * self.count + 100, size + 1, limit)))
            rest = into[done:]
            solved, self.count = descend(
                working.gram(), sxy, working.norms, working.y_norm, own, RELATIVE,
                ROUNDING, halves[done:], self._triangle, self._active, self.count, self._signs,
                self.coefs, rest.coefs, rest.pivots, rest.slopes.size > 0, rest.slopes,
            )  # fmt: skip
            done += solved
            if self.count < len(self._triangle):
                break
        return done

    def _enlarge(self, room: int) -> None:
        triangle = np.empty((room, room))
        triangle[: self.count, : self.count] = self._triangle
        self._triangle, self._active = triangle, np.resize(self._active, room)
