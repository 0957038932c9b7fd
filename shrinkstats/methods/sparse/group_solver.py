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
_STAGE = 8  # penalties that share a check on the rows
_WIDE = 1.0  # columns in use for each row, past which it is quicker to solve for the residuals


class GroupSolver:
    """Solves one training set. ``groups`` numbers each column's group, which has a weight."""

    def __init__(self, equations: Equations, groups: Ints, weights: Floats) -> None:
        # Lengths of correlations need their squares, which extreme units would overflow.
        x_unit, y_unit = 2.0 ** np.frexp([equations.norms.max(), abs(equations.syy) ** 0.5])[1]
        self._half_unit, self._coef_unit = x_unit * y_unit, y_unit / x_unit
        self._equations = equations = _in_units(equations, x_unit, y_unit)
        self._weights = weights
        self._order, self._widths = np.argsort(groups, kind="stable"), np.bincount(groups)
        self._starts = np.cumsum(self._widths) - self._widths
        self._held = np.empty(0, dtype=np.int64)
        self._columns = np.empty(0, dtype=np.int64)
        self._values, self._vectors = np.empty(0), np.empty(0)
        self._working = WorkingSet(equations)
        # The last two solutions on the columns in hand, and the correlations at the last.
        self._halves, self._coefs = np.full(2, np.inf), np.zeros((2, 0))
        self._pulls = self._lengths(equations.sxy)
        self._admit(
            np.flatnonzero(weights == 0 if equations.screened_factor else np.isfinite(weights))
        )
        if (weights == 0).any():
            most = self._lengths(equations.norms) * self._working.y_norm
            self._halves[:] = ratio(most, weights).max()
            self._stage(self._halves[:1].copy())
            explained = equations.times(self._columns, self._coefs[1:])[0]
            self._pulls = self._lengths(equations.sxy - explained) * (1 + 1e-7)
        self._halves[:] = self._largest = float(ratio(self._pulls, weights).max())
        self.largest_half = self._largest * self._half_unit

    def _lengths(self, values: Floats) -> Floats:
        """Give each group's length, along the last axis."""
        return np.sqrt(np.add.reduceat(values[..., self._order] ** 2, self._starts, axis=-1))

    def solve(self, halves: Floats) -> tuple[Ints, Floats]:
        """Give the columns in use and their coefficients, for penalties in decreasing order."""
        rungs, given, last = [], [], self._largest
        for half in np.minimum(halves / self._half_unit, last).tolist():
            while last * _STRIDE > max(half, _DEEPEST * self._largest):
                rungs.append(last := last * _STRIDE)
            given.append(len(rungs))
            rungs.append(last := half)
        stages, done, most = [], 0, _STAGE if self._equations.screened_factor else len(rungs)
        while done < len(rungs):
            stages.append(self._stage(np.array(rungs[done : done + most])))
            done += len(stages[-1])
        size = len(self._columns)
        coefs = np.vstack([np.pad(part, ((0, 0), (0, size - part.shape[1]))) for part in stages])
        used = coefs[given].any(axis=0)
        return self._columns[used], coefs[given][:, used] * self._coef_unit

    def _stage(self, halves: Floats) -> Floats:
        """Give the solutions up to the first at which a group left out should have entered."""
        factor = self._equations.screened_factor
        if factor:
            self._admit(self._likely(halves[-1]))
        columns, both = self._columns, np.append(self._halves, halves)
        coefs = np.zeros((len(both), len(columns)))
        coefs[:2, : self._coefs.shape[1]] = self._coefs
        self._fill(both, coefs)
        count = 2 + self._check(halves, coefs[2:]) if factor else len(both)
        self._halves, self._coefs = both[count - 2 : count], coefs[count - 2 : count]
        return coefs[2:count]

    def _fill(self, halves: Floats, coefs: Floats) -> None:
        """Solve for the rows of ``coefs`` after the second."""
        equations, factor = self._equations, self._equations.screened_factor
        weights, solved = self._weights[self._held], 2
        starts = np.append(0, np.cumsum(self._widths[self._held]))
        layout = equations.norms[self._columns], self._working.y_norm, starts, weights
        if factor and weights.all() and np.count_nonzero(coefs[1]) > _WIDE * len(factor.response):
            from shrinkstats.methods.sparse.group_dual_kernel import follow

            with contextlib.suppress(np.linalg.LinAlgError):  # the groups in use are dependent
                solved = follow(
                    self._working.vectors, factor.response, *layout, RELATIVE, ROUNDING, halves,
                    coefs,
                )  # fmt: skip
        if solved < len(halves):
            from shrinkstats.methods.sparse.group_kernel import descend

            known = solved - 2
            self._decompose_new_groups()
            # Rounding may have left the cross-products indefinite.
            with contextlib.suppress(np.linalg.LinAlgError):
                solved = known + descend(
                    self._gram(), equations.sxy[self._columns], *layout, self._values,
                    self._vectors, RELATIVE, ROUNDING, halves[known:], coefs[known:],
                )  # fmt: skip
        if solved < len(halves):
            raise unconverged(halves[solved] * self._half_unit)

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

    def _check(self, halves: Floats, coefs: Floats) -> int:
        """Count the leading solutions that are optimal, judged from the rows."""
        equations, factor = self._equations, self._equations.screened_factor
        assert factor is not None
        misses = factor.correlate(factor.response - coefs @ self._working.vectors)
        pulls, widths = self._lengths(misses), self._widths[self._held]
        thresholds = np.where(np.isinf(self._weights), np.inf, halves[:, None]) * self._weights
        excess = pulls - thresholds
        if len(widths):
            firsts = np.cumsum(widths) - widths
            sizes = np.sqrt(np.add.reduceat(coefs**2, firsts, axis=1))
            held = ratio(thresholds[:, self._held], sizes).repeat(widths, axis=1) * coefs
            left = np.sqrt(np.add.reduceat((misses[:, self._columns] - held) ** 2, firsts, axis=1))
            excess[:, self._held] = np.where(sizes > 0, left, excess[:, self._held])
        scale = self._working.y_norm + np.abs(coefs) @ self._working.norms
        slack = RELATIVE * thresholds + ROUNDING * scale[:, None] * self._lengths(equations.norms)
        wrong = (excess > CHECK_MARGIN * slack)[:, self._held].any(axis=1)
        if wrong.any():
            raise unconverged(halves[np.argmax(wrong)] * self._half_unit)
        excess[:, self._held] = 0.0
        late = (excess > slack).any(axis=1)
        self._pulls = pulls[-1]
        if not late.any():
            return len(halves)
        first = int(np.argmax(late))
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
