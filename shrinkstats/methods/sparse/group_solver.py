"""Minimise RSS + lam * sum(weight * |b|) over groups of columns, for one set and many lam.

As for the lasso, on a factor the kernel sees only a working set, and its answers are checked
against the rows for every group. Penalties are given halved.
"""

import contextlib
from dataclasses import replace

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints, ratio
from shrinkstats.methods.sparse.lasso_solver import unconverged
from shrinkstats.methods.sparse.working_set import (
    CHECK_MARGIN,
    RELATIVE,
    ROUNDING,
    Equations,
    WorkingSet,
)
from shrinkstats.problem.factor_view import FactorView

# Each penalty is at least this share of the one that it is solved from, down to the second share
# of the largest.
_STRIDE, _DEEPEST = 0.6, 1e-10
# Penalties share a check on the rows if they are at most so many, and this share of their first.
_STAGE, _STAGE_SPAN = 12, 0.3
_PARTS, _MOST_CUTS = 6, 3  # a stride is cut into so many parts, so many times over
_LEAD = 0.15  # correlations shrink with the penalty, so groups are admitted for less than a stage
# Solving for the residuals pays once the columns in use are a share of the rows: all of them from
# this many rows on, and fewer in proportion.
_ROWS_FOR_SQUARE = 1500
_ROUGH_TRACE = 1e5  # the largest trace of that kernel's M which single precision may serve


class GroupSolver:
    """Solves one training set. ``groups`` numbers each column's group, which has a weight."""

    def __init__(self, equations: Equations, groups: Ints, weights: Floats) -> None:
        # Lengths of correlations need their squares, which extreme units would overflow.
        x_unit, y_unit = 2.0 ** np.frexp([equations.norms.max(), abs(equations.syy) ** 0.5])[1]
        self._half_unit, self._coef_unit = x_unit * y_unit, y_unit / x_unit
        self._equations = equations = _in_units(equations, x_unit, y_unit)
        self._weights, self._finite_weights = weights, np.where(np.isinf(weights), 0.0, weights)
        self._order, self._widths = np.argsort(groups, kind="stable"), np.bincount(groups)
        self._starts = np.append(0, np.cumsum(self._widths))
        self._held = np.empty(0, dtype=np.int64)
        self._columns = np.empty(0, dtype=np.int64)
        self._edges = np.zeros(1, dtype=np.int64)  # of the groups in hand, among their columns
        # Each time that its first answer is refused, the solver turns to a surer way: from single
        # precision to double, and from the residuals to the cross-products.
        self._refusals = 0
        self._values, self._vectors = np.empty(0), np.empty(0)
        self._working = WorkingSet(equations)
        # The last two solutions on the columns in hand, and the correlations at the last.
        self._halves, self._coefs = np.full(2, np.inf), np.zeros((2, 0))
        self._pulls, self._norms = self._lengths(equations.sxy), self._lengths(equations.norms)
        self._admit(
            np.flatnonzero(weights == 0 if equations.screened_factor else np.isfinite(weights))
        )
        if (weights == 0).any():
            most = self._norms * self._working.y_norm
            self._halves[:] = ratio(most, weights).max()
            self._stage(self._halves[:1].copy())
            explained = equations.times(self._columns, self._coefs[1:])[0]
            self._pulls = self._lengths(equations.sxy - explained) * (1 + 1e-7)
        self._halves[:] = self._largest = float(ratio(self._pulls, weights).max())
        self.largest_half = self._largest * self._half_unit

    def _lengths(self, values: Floats) -> Floats:
        """Give each group's length, along the last axis."""
        return np.sqrt(
            np.add.reduceat(values.take(self._order, axis=-1) ** 2, self._starts[:-1], axis=-1)
        )

    def solve(self, halves: Floats) -> tuple[Ints, Floats]:
        """Give the columns in use and their coefficients, for penalties in decreasing order."""
        rungs, given, last = [], [], self._largest
        for half in np.minimum(halves / self._half_unit, last).tolist():
            while last * _STRIDE > max(half, _DEEPEST * self._largest):
                rungs.append(last := last * _STRIDE)
            given.append(len(rungs))
            rungs.append(last := half)
        stages, done = list[Floats](), 0
        while done < len(rungs):
            ahead = np.array(rungs[done:])
            if self._equations.screened_factor:
                ahead = ahead[ahead >= _STAGE_SPAN * ahead[0]][:_STAGE]
            stages.append(self._stage(ahead))
            done += len(stages[-1])
        coefs, done = np.zeros((len(rungs), len(self._columns))), 0
        for part in stages:
            coefs[done : (done := done + len(part)), : part.shape[1]] = part
        coefs = coefs if len(given) == len(rungs) else coefs[given]
        used = np.flatnonzero(coefs.any(axis=0))
        return self._columns[used], coefs.take(used, axis=1) * self._coef_unit

    def _stage(self, halves: Floats) -> Floats:
        """Give the solutions up to the first that the check on the rows refuses."""
        factor = self._equations.screened_factor
        if factor:
            self._admit(self._likely(halves[-1] * (halves[0] / halves[-1]) ** _LEAD))
        columns, both = self._columns, np.append(self._halves, halves)
        coefs = np.zeros((len(both), len(columns)))
        coefs[:2, : self._coefs.shape[1]] = self._coefs
        followed = self._follow(both, coefs, _MOST_CUTS) if self._is_wide(coefs[1]) else 2
        if followed < len(both):
            self._descend(both[followed - 2 :], coefs[followed - 2 :])
        count = 2 + self._check(halves, coefs[2:], followed > 2) if factor else len(both)
        self._halves, self._coefs = both[count - 2 : count], coefs[count - 2 : count]
        return coefs[2:count]

    def _is_wide(self, coefs: Floats) -> bool:
        """Tell whether so many columns are in use that it is quicker to solve for the residuals."""
        factor = self._equations.screened_factor
        if not factor or self._refusals > 1 or not self._weights[self._held].all():
            return False
        n = len(factor.response)
        return int(np.count_nonzero(coefs)) > n * min(n / _ROWS_FOR_SQUARE, 1.0)

    def _descend(self, halves: Floats, coefs: Floats) -> None:
        """Solve for the rows of ``coefs`` after the second, on the cross-products."""
        from shrinkstats.methods.sparse.group_kernel import descend

        equations, columns, solved = self._equations, self._columns, 2
        self._decompose_new_groups()
        with contextlib.suppress(np.linalg.LinAlgError):  # rounding left them indefinite
            solved = descend(
                self._gram(), equations.sxy[columns], equations.norms[columns],
                self._working.y_norm, self._edges, self._weights[self._held], self._values,
                self._vectors, RELATIVE, ROUNDING, halves, coefs,
            )  # fmt: skip
        if solved < len(halves):
            raise unconverged(halves[solved] * self._half_unit)

    def _follow(self, halves: Floats, coefs: Floats, cuts: int) -> int:
        """Solve on the residuals, and count the rows solved.

        Newton's method converges from near by, so a stride that fails is cut into shorter ones.
        """
        from shrinkstats.methods.sparse.group_dual_kernel import follow

        factor, vectors, solved = self._equations.screened_factor, self._working.vectors, 2
        assert factor is not None
        sizes, weights = self._norms[self._held], self._weights[self._held]
        lengths = np.sqrt(np.add.reduceat(coefs[1] ** 2, self._edges[:-1]))
        is_rough = lengths @ (sizes**2 / weights) < _ROUGH_TRACE * halves[-1]
        precision = np.float32 if is_rough and not self._refusals else np.float64
        with contextlib.suppress(np.linalg.LinAlgError):  # rounding left M indefinite
            solved = follow(precision)(
                vectors, vectors.astype(precision, copy=False), factor.response, sizes,
                self._working.y_norm, self._edges, weights, RELATIVE, ROUNDING, halves, coefs,
            )  # fmt: skip
        if solved == len(halves) or not cuts:
            return solved
        finer = np.append(
            halves[solved - 2], np.geomspace(halves[solved - 1], halves[solved], _PARTS + 1)
        )
        found = np.pad(coefs[solved - 2 : solved], ((0, _PARTS), (0, 0)))
        if self._follow(finer, found, cuts - 1) < len(finer):
            return solved
        coefs[solved] = found[-1]
        return solved - 1 + self._follow(halves[solved - 1 :], coefs[solved - 1 :], cuts)

    def _gram(self) -> Floats:
        """Give a matrix that starts with the cross-products of the columns in hand."""
        gram = self._working.gram()
        if np.array_equal(self._columns, self._working.columns):
            return gram
        return gram[np.ix_(self._columns, self._columns)]

    def _likely(self, half: float) -> Ints:
        """List the groups, not in hand, that would enter if their correlations stayed put."""
        entering = ratio(self._pulls, self._weights)
        entering[self._held] = 0.0
        most = 20 + len(self._held) // 2
        return np.argsort(-entering, kind="stable")[: min(np.count_nonzero(entering > half), most)]

    def _check(self, halves: Floats, coefs: Floats, was_followed: bool) -> int:
        """Count the leading solutions that are optimal, judged from the rows."""
        from shrinkstats.methods.sparse.group_check import measure

        factor = self._equations.screened_factor
        assert factor is not None
        correlations = factor.correlate(factor.response - coefs @ self._working.vectors)
        places = np.full(len(self._weights), -1)
        places[self._held] = self._edges[:-1]
        pulls, excess = np.empty((2, len(halves), len(places)))
        groups = self._order, self._starts, places, self._weights
        measure(correlations, coefs, halves, *groups, pulls, excess)
        scale = self._working.y_norm + np.abs(coefs) @ self._working.norms
        slack = RELATIVE * np.outer(halves, self._finite_weights) + np.outer(
            ROUNDING * scale, self._norms
        )
        is_refused = excess > np.where(places < 0, 1, CHECK_MARGIN) * slack
        first = int(np.append(is_refused.any(axis=1), True).argmax())
        if is_refused[0, self._held].any():
            if not was_followed:
                raise unconverged(halves[0] * self._half_unit)
            self._refusals += 1
        if first < len(halves):
            self._pulls = pulls[first]
            self._admit(self._likely(halves[first]))
        self._pulls = pulls[-1]
        return first

    def _admit(self, groups: Ints) -> None:
        """Take groups in hand."""
        if len(groups) == 0:
            return
        widths = self._widths[groups]
        firsts = np.cumsum(widths) - widths
        columns = self._order[
            (self._starts[groups] - firsts).repeat(widths) + np.arange(widths.sum())
        ]
        self._held, self._columns = np.append(self._held, groups), np.append(self._columns, columns)
        self._edges = np.append(self._edges, self._edges[-1] + np.cumsum(widths))
        if factor := self._equations.screened_factor:
            self._working.add(columns, factor.columns(columns), groups[:0])

    def _decompose_new_groups(self) -> None:
        """Find the eigenvalues and eigenvectors of the cross-products that lack them."""
        first, factor = len(self._values), self._equations.screened_factor
        columns, widths = self._columns[first:], self._widths[self._held]
        widths = widths[np.cumsum(widths) > first]
        firsts = np.cumsum(widths) - widths
        values, vectors = np.empty(len(columns)), np.empty(widths @ widths)
        corners = np.cumsum(widths**2) - widths**2
        for width in np.unique(widths):
            places = firsts[widths == width, None] + np.arange(width)
            if factor:
                members = self._working.vectors[first + places]
                blocks = members @ members.mT
            else:
                blocks = self._working.gram()[columns[places[:, :, None]], columns[places[:, None]]]
            found, bases = np.linalg.eigh(blocks)
            values[places] = found * (found > width * EPS * found[:, -1:])
            cells = corners[widths == width, None] + np.arange(width**2)
            vectors[cells] = bases.mT.reshape(cells.shape)
        self._values, self._vectors = (
            np.append(self._values, values),
            np.append(self._vectors, vectors),
        )


def _in_units(equations: Equations, x_unit: float, y_unit: float) -> Equations:
    source = equations.source
    if isinstance(source, FactorView):
        source = replace(source, scale=source.scale / x_unit, response=source.response / y_unit)
    else:
        source = source / x_unit**2
    sxy, syy = equations.sxy / (x_unit * y_unit), equations.syy / y_unit**2
    return Equations(sxy, syy, equations.norms / x_unit, source, None, equations.is_screened)


def degrees_of_freedom(gram: Floats, groups: Ints, thresholds: Floats, coefs: Floats) -> float:
    """Give the trace of dŷ/dy (Vaiter and others 2017), from the columns of the groups in use."""
    lengths = np.sqrt(np.bincount(groups, coefs**2))[groups]
    across = np.eye(len(coefs)) - np.outer(coefs / lengths, coefs / lengths)
    curvature = (groups[:, None] == groups) * across * thresholds[groups] / lengths
    return float(np.trace(np.linalg.lstsq(gram + curvature, gram)[0]))
