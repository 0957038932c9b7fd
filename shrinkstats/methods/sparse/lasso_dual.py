"""The state of Newton's method on the residuals, between calls to its kernel."""

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.methods.sparse.working_set import (
    RELATIVE,
    ROUNDING,
    Solutions,
    WorkingSet,
    widened,
)


class DualNewton:
    """The residuals and the active columns' outer products, kept from one penalty to the next."""

    def __init__(self, working: WorkingSet, response: Floats, delta: float, start: Floats) -> None:
        self._working, self._response, self._delta = working, np.array(response), delta
        self._coefs, self._residuals = start, response - start @ working.vectors
        self._signs: Floats = np.zeros(len(working))
        self._hessian = np.eye(len(response))

    def solve(self, halves: Floats, into: Solutions) -> int:
        """Solve at each lam/2 in turn, and return how many were solved."""
        from shrinkstats.methods.sparse.dual_kernel import descend

        working, size = self._working, len(self._working)
        self._signs, self._coefs = widened(self._signs, size), widened(self._coefs, size)
        try:
            return descend(
                working.vectors, self._response, working.norms, working.y_norm,
                working.penalties.table(self._delta), RELATIVE, ROUNDING, halves, self._coefs,
                self._signs, self._residuals, self._hessian, into.coefs, into.slopes.size > 0,
                into.slopes,
            )  # fmt: skip
        except np.linalg.LinAlgError:  # delta is lost in the rounding of the Hessian
            return 0
