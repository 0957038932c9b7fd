"""A path of penalized fits to one set of columns, which can be carried on to smaller penalties."""

import numpy as np

from shrinkstats.arrays import EPS, Floats
from shrinkstats.errors import ConvergenceError
from shrinkstats.generalized.families import Outcomes
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties

# Fits are extended to the next penalty only if they lie within this many decades of each other.
STRAIGHT = 0.35
_FITS_EXTENDED = 3
# The kernel cannot be interrupted, so it is given about this many cells × penalties at a time.
_STAGE = 2e8
_ROUNDING = 100 * EPS


class DivergenceError(Exception):
    """The likelihood has no maximum at finite coefficients."""


class Course:
    """Fits along falling penalties, each of which starts from those before it.

    Parameters
    ----------
    columns
        A row for each column, the free ones first.
    penalties, floors
        The columns' factors and bounds, and ridge constants that no δ multiplies.
    start
        The coefficients to begin at.
    is_orthogonal
        Whether the penalized columns are orthogonal, and sorted from the longest.
    """

    def __init__(
        self,
        columns: Floats,
        outcomes: Outcomes,
        penalties: ColumnPenalties,
        floors: Floats,
        start: Floats,
        is_orthogonal: bool = False,
    ) -> None:
        self.columns, self._outcomes, self._penalties = columns, outcomes, penalties
        squares = np.vecdot(columns, columns)
        self._floors, self._squares = floors, squares if is_orthogonal else squares + np.inf
        self._noise = _ROUNDING * np.sqrt(squares) * outcomes.size
        self._fits, self._logs = start[None], np.full(1, np.nan)

    @property
    def reached(self) -> float:
        """The last penalty that was followed; NaN at the start."""
        return float(10 ** self._logs[-1])

    def follow(self, halves: Floats, deltas: Floats) -> Floats:
        """Fit each pair of lam/2 and δ, giving (pairs, columns). Only one of the two may vary."""
        from shrinkstats.generalized import newton_kernel as kernel

        if not len(self.columns):
            return np.zeros((len(halves), 0))
        outcomes, known = self._outcomes, len(self._fits)
        with np.errstate(divide="ignore"):
            logs = np.append(self._logs, np.log10(halves if halves[0] else deltas))
        plan = np.zeros((len(logs), 2 + _FITS_EXTENDED))
        plan[known:, 0], plan[known:, 1], plan[:, 2:] = halves, deltas, _extensions(logs)
        fits = np.vstack([self._fits, np.zeros((len(halves), len(self.columns)))])
        data = np.array([outcomes.y, outcomes.weights, outcomes.offset], dtype=float)
        counts, table = outcomes.family.name == "poisson", self._penalties.table(1.0)
        smooth = not (halves[0] or self._penalties.is_bounded)
        stage = max(int(_STAGE / self.columns.size), 4)
        for first in range(known, len(fits), stage):
            index, ending = kernel.follow(
                self.columns, data, counts, table, self._floors, self._squares, self._noise,
                smooth, plan, fits[: first + stage], first,
            )  # fmt: skip
            if ending == kernel.DIVERGED or not np.isfinite(fits[first : first + stage]).all():
                raise DivergenceError
            if ending == kernel.UNCERTIFIED:
                raise ConvergenceError(
                    f"The fit at lam={2 * plan[index, 0]:.6g} could not be shown to be optimal. "
                    "Use a larger lam, or elastic_net with a larger delta."
                )
        self._fits, self._logs = fits[-_FITS_EXTENDED:].copy(), logs[-_FITS_EXTENDED:]
        return fits[known:]


def _extensions(logs: Floats) -> Floats:
    """Weigh the three fits before each, for a line or parabola through those that are close."""
    padded = np.append(np.full(3, np.nan), logs)
    with np.errstate(all="ignore"):
        a, b, c = (padded[2 - k : len(padded) - 1 - k] - logs for k in range(3))
        is_line = (a <= 1.01 * (b - a)) & (b > a) & (b - a <= STRAIGHT)
        is_parabola = is_line & (np.abs(c - b - (b - a)) <= 0.5 * (b - a))
        line = [b / (b - a), a / (a - b), 0 * a]
        parabola = [b * c / (b - a) / (c - a), a * c / (a - b) / (c - b), a * b / (a - c) / (b - c)]
    return np.where(is_parabola, parabola, np.where(is_line, line, [[1.0], [0.0], [0.0]])).T
