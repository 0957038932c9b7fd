"""Minimise RSS + lam*sum|b| + delta*sum b^2 exactly, for one training set and many lam.

Each penalty starts from the solution at the last. On a factor the solvers see only a working set
of columns. Their answers are then checked against the rows, for every column; one that should have
entered joins the working set, and the penalty is solved again.

Penalty factors and bounds come with the `Equations`, as their `ColumnPenalties`.
"""

import math
from dataclasses import replace

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.errors import ConvergenceError
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.methods.sparse.lasso_dual import DualNewton
from shrinkstats.methods.sparse.lasso_primal import ActiveSet
from shrinkstats.methods.sparse.working_set import (
    CHECK_MARGIN,
    ROUNDING,
    Equations,
    Solutions,
    WorkingSet,
)
from shrinkstats.problem.factor_view import FactorView

# Each penalty is at least this share of the one that it is solved from. Newton's method can go
# further, because it changes many signs at a step.
_STRIDE, _NEWTON_STRIDE = 0.7, 0.1
_DEEPEST = 1e-10  # below this share of lam_max, one stride reaches any penalty
_MARGIN = 1 + 1e-7  # covers the rounding in a fit of the free columns
_CLOSE = 0.9  # a column joins the working set if its correlation nears this share of lam/2


class LassoSolver:
    """Solves one training set at a fixed delta. Penalties are given halved, as t = lam/2."""

    def __init__(self, equations: Equations, delta: float, with_slopes: bool = False) -> None:
        self.equations, self.delta, self._with_slopes = equations, delta, with_slopes
        self.working = WorkingSet(equations)
        self.largest_half = largest_half(equations)
        self._half = self.largest_half
        self._primal = ActiveSet(self.working, delta)
        self._dual: DualNewton | None = None
        self._primal_limit = math.inf
        if equations.factor and delta > 0 and equations.penalties.l2.all():
            rows = len(equations.factor.response)
            # With the cross-products at hand, the active-set method is the quicker for longer.
            self._primal_limit = (rows if equations.is_screened else 2 * rows) + 100
        # The last two sets of correlations X'e that were seen, each with its t.
        self._seen = [(self.largest_half, equations.sxy)] * 2
        self._overlooked: Ints = np.empty(0, dtype=np.int64)
        self._stuck = False

    def solve(self, halves: Floats) -> Solutions:
        """Return the solutions for penalties in decreasing order."""
        halves = np.minimum(halves, self.largest_half)
        parts, wanted, done = [], [], 0
        while done < len(halves):
            rungs, given = self._ladder(halves[done:])
            factor = self.equations.screened_factor
            part = self._solve_screened(factor, rungs) if factor else self._solve_in_hand(rungs)
            if count := len(part.pivots):
                self._half = float(rungs[count - 1])
            parts.append(part)
            wanted += given[:count]
            done += sum(given[:count])
        return Solutions.joined(parts, self._with_slopes)[np.flatnonzero(wanted)]

    def _ladder(self, halves: Floats) -> tuple[Floats, list[bool]]:
        """List the next stage, with rungs between distant penalties, and mark the given ones."""
        rungs, given, last, most = [], [], self._half, self._stage_length()
        stride = _STRIDE if self._dual is None else _NEWTON_STRIDE
        if self.delta > 0 and halves[0] == 0:
            return halves[:1], [True]  # ridge alone has no sparse start to keep close to
        deepest = _DEEPEST * self.largest_half
        for half in halves[:most].tolist():
            while last * stride > half and last * stride > deepest:
                last *= stride
                rungs.append(last)
                given.append(False)
            rungs.append(last := half)
            given.append(True)
        return np.array(rungs[:most]), given[:most]

    def _solve_in_hand(self, halves: Floats) -> Solutions:
        """Solve on the working set: in the columns while few are active, then in the rows."""
        solutions = Solutions.zeros(len(halves), self.working.columns, self._with_slopes)
        done = 0
        if self._dual is None:
            done = self._primal.solve(halves, solutions, self._primal_limit)
            if self._primal.count >= self._primal_limit and (factor := self.equations.factor):
                start = self._primal.coefs
                self._dual = DualNewton(self.working, factor.response, self.delta, start)
        if self._dual is not None:
            done += self._dual.solve(halves[done:], solutions[done:])
            if done < len(halves):  # delta is too small to divide by
                self._dual, self._primal_limit = None, math.inf
                done += self._primal.solve(halves[done:], solutions[done:], math.inf)
        if done < len(halves):
            raise unconverged(halves[done])
        return solutions

    def _solve_screened(self, factor: FactorView, halves: Floats) -> Solutions:
        """Return the solutions up to the first at which a column left out should have entered."""
        self._admit(factor, self._forecast(halves[-1]), _CLOSE * halves[-1])
        solutions = self._solve_in_hand(halves)
        working, coefs = self.working, solutions.coefs
        correlations = factor.correlate(factor.response - coefs @ working.vectors)
        self._certify(halves, coefs, correlations[:, working.columns])
        self._seen = [self._seen[1], (halves[-1], correlations[-1].copy())]
        correlations[:, working.columns] = 0.0
        entering = self.equations.penalties.entry_halves(correlations)
        peaks = entering.max(axis=1)
        self._overlooked, self._stuck = np.empty(0, dtype=np.int64), False
        for index in np.flatnonzero(peaks > halves):
            if self._should_enter(halves[index], coefs[index], correlations[index]):
                late = np.flatnonzero(peaks > halves)
                excess = (entering[late] - halves[late, None]).max(axis=0)
                self._overlooked = _largest(excess, 0.0, self._most_admitted())
                self._stuck = index == 0
                return solutions[:index]
        return solutions

    def _forecast(self, half: float) -> Floats:
        """Guess where each column would enter, along the line through the correlations seen."""
        (earlier_half, earlier), (later_half, later) = self._seen
        if not earlier_half > later_half:
            return self.equations.penalties.entry_halves(later)
        reach = min((later_half - half) / (earlier_half - later_half), 2.0)
        return self.equations.penalties.entry_halves(later + reach * (later - earlier))

    def _admit(self, factor: FactorView, sizes: Floats, threshold: float) -> None:
        """Take in hand the overlooked columns, and the largest inactive ones above a threshold.

        They replace idle columns, unless no progress was made: the same oversight must not recur.
        """
        held, active = self.working.columns, self._primal.active
        replaces = self._dual is None and not self._stuck
        sizes[held[active] if replaces else held] = 0.0
        wanted = np.zeros(len(sizes), dtype=bool)
        wanted[_largest(sizes, threshold, self._most_admitted())] = True
        wanted[self._overlooked] = wanted[held[active]] = True
        spare = np.flatnonzero(~wanted[held] & replaces)
        wanted[held] = False
        if len(columns := np.flatnonzero(wanted)):
            self.working.add(columns, factor.columns(columns), spare)

    def _stage_length(self) -> int:
        """Count the penalties that share a check: fewer when solving them again would be dear."""
        if self.equations.screened_factor is None:
            return 50
        crowded = self._dual is None and self._primal.count**2 > 20 * len(self.equations.sxy)
        return 4 if crowded else 12

    def _most_admitted(self) -> int:
        """Limit the columns taken at once: in spectra nearly all qualify, and few ever enter."""
        return 100 + (3 * self._primal.count if self._dual is None else len(self.working))

    def _should_enter(self, half: float, coefs: Floats, correlations: Floats) -> bool:
        """Say whether any correlation exceeds t by more than rounding."""
        slack = self.working.slack(np.array([half]), coefs[None], every_column=True)[0]
        misses = self.equations.penalties.misses(correlations, np.zeros(len(slack)), half, 0.0)
        return bool(np.any(np.abs(misses) > slack))

    def _certify(self, halves: Floats, coefs: Floats, correlations: Floats) -> None:
        """Raise unless the working set meets the optimality conditions, judged from the rows."""
        penalties = self.working.penalties
        misses = np.abs(penalties.misses(correlations, coefs, halves[:, None], self.delta))
        ridge = self.delta * penalties.l2 * np.abs(coefs)
        slack = self.working.slack(halves, coefs) + ROUNDING * ridge
        met = np.all(misses <= CHECK_MARGIN * slack, axis=1)
        if not met.all():
            raise unconverged(halves[np.argmin(met)])


def largest_half(equations: Equations) -> float:
    """Find the least lam/2 at which every column with a lasso penalty is zero.

    Columns without that penalty are fitted first, and must have no ridge penalty either.
    """
    penalties = equations.penalties
    free = penalties.l1 == 0
    if not free.any():
        return float(penalties.entry_halves(equations.sxy).max(initial=0.0))
    lower, upper = np.where(free, [penalties.lower, penalties.upper], 0.0)
    alone = ColumnPenalties.of(len(free), lower=lower, upper=upper)
    fit = LassoSolver(replace(equations, given_penalties=alone), 0.0).solve(np.zeros(1))
    correlations = equations.sxy - equations.times(fit.columns, fit.coefs)[0]
    return _MARGIN * float(penalties.entry_halves(correlations)[~free].max(initial=0.0))


def _largest(sizes: Floats, threshold: float, most: int) -> Ints:
    columns = np.flatnonzero(sizes > threshold)
    if len(columns) <= most:
        return columns
    return columns[np.argsort(-sizes[columns], kind="stable")[:most]]


def unconverged(half: float) -> ConvergenceError:
    """Make the error for a penalty at which the optimality conditions could not be met."""
    return ConvergenceError(
        f"The fit at lam={2 * half:.6g} could not be shown to be optimal, probably because the "
        "predictors are too nearly dependent for so small a penalty. Use a larger lam, or "
        "elastic_net with a larger delta."
    )
