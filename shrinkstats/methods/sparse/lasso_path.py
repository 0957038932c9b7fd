"""What is read from the lasso solver: fits at penalties or budgets, entries, degrees of freedom."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from shrinkstats.methods.sparse.lasso_dual import DualNewton
from shrinkstats.methods.sparse.lasso_solver import LassoSolver
from shrinkstats.methods.sparse.working_set import (
    RELATIVE,
    ROUNDING,
    Equations,
    Solutions,
    WorkingSet,
)
from shrinkstats.problem.factor_view import FactorView

FEW_COLUMNS = 200  # so few that screening them would cost more than it saves
_MOST_WIDENING, _NEARLY_SQUARE = 6, 1.5
# Cross-products keep eight digits of the coefficients down to the first relative squared pivot,
# and of the predictions, which are what the candidates of a path compete on, down to the second.
_TRUSTED_PIVOT, _TRUSTED_PIVOT_IN_PATH = 1e-7, 1e-11


@dataclass(frozen=True)
class LassoFits:
    """Fits in compact form: a row for each, and only the columns that some fit uses.

    ``unshrunk`` has the fits on the same active sets with lam = 0, or is None.
    ``needs_factor`` says that Sxx was too ill-conditioned to give the fits' digits.
    """

    lams: Floats
    columns: Ints
    coefs: Floats
    unshrunk: Floats | None
    needs_factor: bool


def is_narrow(n: float, p: float, n_paths: int) -> bool:
    """Tell whether there are too few columns for screening them to be worth its cost.

    More columns are worth forming if several paths share them, or if most of them could be active.
    """
    return p <= min(max(FEW_COLUMNS * n_paths, _NEARLY_SQUARE * n), _MOST_WIDENING * FEW_COLUMNS)


def unscreened_if_narrow(equations: Equations, n_paths: int = 1) -> Equations:
    """Have a narrow factor formed whole."""
    factor = equations.screened_factor
    if factor and is_narrow(len(factor.response), len(equations.sxy), n_paths):
        return replace(equations, is_screened=False)
    return equations


def _solver(equations: Equations, delta: float, with_slopes: bool) -> LassoSolver:
    return LassoSolver(unscreened_if_narrow(equations), delta, with_slopes)


def fits_at(equations: Equations, lams: Floats, delta: float, relaxed: bool = False) -> LassoFits:
    """Solve at each of ``lams``, which may come in any order."""
    solver = _solver(equations, delta, with_slopes=relaxed)
    order = np.argsort(-lams, kind="stable")
    solutions = solver.solve(lams[order] / 2)[np.argsort(order)]
    halves = np.minimum(lams / 2, solver.largest_half)[:, None]
    coefs = solutions.coefs
    unshrunk = (coefs + halves * solutions.slopes) * (coefs != 0) if relaxed else None
    doubtful = solutions.pivots < (_TRUSTED_PIVOT if len(lams) == 1 else _TRUSTED_PIVOT_IN_PATH)
    if factor := equations.factor:
        own = equations.penalties.take(solutions.columns)
        for index in np.flatnonzero(doubtful):
            sharp = _solve_by_qr(
                factor, own, delta, halves[index, 0], solutions.columns, coefs[index]
            )
            if sharp is not None:
                coefs[index] = sharp[0]
                if unshrunk is not None:
                    unshrunk[index] = sharp[1]
    return LassoFits(
        lams, solutions.columns, coefs, unshrunk, factor is None and bool(doubtful.any())
    )


def wide_ridge_fits(equations: Equations, deltas: Floats) -> Iterator[Floats]:
    """Fit falling ridge constants without λ, each from the last, while the rows give the answer.

    Far more columns than rows are then in use, which the active-set method would admit few by few.
    """
    factor, penalties = equations.screened_factor, equations.penalties
    if not factor or not penalties.l2.all():
        return
    working, every = WorkingSet(equations), np.arange(len(equations.sxy))
    working.add(every, factor.columns(every), every[:0])
    coefs = np.zeros(len(every))
    for delta in deltas[deltas > 0]:
        found = Solutions.zeros(1, every, with_slopes=False)
        if not DualNewton(working, factor.response, delta, coefs.copy()).solve(np.zeros(1), found):
            return
        yield (coefs := found.coefs[0])


def _solve_by_qr(
    factor: FactorView,
    own: ColumnPenalties,
    delta: float,
    half: float,
    columns: Ints,
    coefs: Floats,
) -> Floats | None:
    """Solve again on the active set without squaring the condition number, at lam and at 0.

    Returns None if that changes a sign or passes a bound: the data do not settle the active set.
    """
    active = own.is_moving(coefs)
    resting = (coefs != 0) & ~active
    response = factor.response - factor.columns(columns[resting]) @ coefs[resting]
    size, signs = active.sum(), np.sign(coefs[active])
    stacked = np.block([
        [factor.columns(columns[active]), response[:, None]],
        [np.diag(np.sqrt(delta * own.l2[active])), np.zeros((size, 1))],
    ])  # fmt: skip
    triangle = np.asarray(np.linalg.qr(stacked, mode="r"))
    triangle, rotated = triangle[:size, :size], triangle[:size, size]
    if not triangle.diagonal().all():
        return None
    pull = half * scipy.linalg.solve_triangular(triangle, signs * own.l1[active], trans="T")
    both = np.tile(coefs, (2, 1))
    both[:, active] = scipy.linalg.solve_triangular(triangle, np.c_[rotated - pull, rotated]).T
    same = np.array_equal((np.sign(both[0]) * own.is_moving(both[0]))[active], signs)
    return both if same else None


def lams_for_budgets(equations: Equations, budgets: Floats, delta: float) -> Floats:
    """Find the lam at which sum(l1 * |b|) equals each budget, or 0 if it never gets there."""
    solver = _solver(equations, delta, with_slopes=False)
    known = {solver.largest_half: 0.0}

    def excess(half: float, budget: float) -> float:
        if half not in known:
            fit = solver.solve(np.array([half]))
            known[half] = float(np.abs(fit.coefs[0]) @ equations.penalties.l1[fit.columns])
        return known[half] - budget

    lams = np.zeros(len(budgets))
    upper = lower = solver.largest_half
    for index in np.argsort(budgets):
        budget = budgets[index]
        while lower > 0 and excess(lower, budget) < 0:
            upper, lower = lower, lower / 2 if lower > EPS * solver.largest_half else 0.0
        if excess(lower, budget) <= 0:
            lams[index] = 2 * lower
        else:
            precision = EPS * upper
            lams[index] = 2 * scipy.optimize.brentq(excess, lower, upper, (budget,), precision)
    return lams


def entries(equations: Equations, delta: float, last_lam: float, most: int) -> tuple[Ints, Floats]:
    """Return the columns in the order in which they first enter, and the lam at which each does.

    The path is linear between knots (Efron, Hastie, Johnstone and Tibshirani 2004), so each
    solution tells where the next knot is. This walks down to ``last_lam``, or until ``most``
    columns have entered, solving just past every knot.
    """
    solver = _solver(equations, delta, with_slopes=True)
    half = solver.largest_half
    solution = solver.solve(np.array([half]))
    first = dict.fromkeys(solution.columns.tolist(), np.inf)  # these have no penalty
    while len(first) < most and half > last_lam / 2:
        knots, past = _next_knots(solver, half, solution)
        half = max(past, last_lam / 2)
        solution = solver.solve(np.array([half]))
        for column in solution.columns:
            first.setdefault(int(column), 2 * max(knots[column], half))
    return np.array(list(first), dtype=np.int64), np.array(list(first.values()))


def _next_knots(solver: LassoSolver, half: float, solution: Solutions) -> tuple[Floats, float]:
    """Return the t at which each column would enter, and a t just past the next change."""
    equations, used, own = solver.equations, solution.columns, solver.equations.penalties
    coefs, slopes = np.zeros((2, len(equations.sxy)))
    coefs[used], slopes[used] = both = np.concatenate([solution.coefs, solution.slopes])
    explained, rates = equations.times(used, both)
    gradient = equations.sxy - explained - solver.delta * own.l2 * coefs
    # Aim past the knot by more than the solver overlooks, or the column would not enter.
    size = solver.working.y_norm + equations.norms @ np.abs(coefs)
    margins = 4 * (RELATIVE * half * own.l1 + ROUNDING * size * equations.norms)
    # A column at rest may move up or down; coming back from a bound, its penalty falls.
    signs, charge = np.array([[1.0], [-1.0]]), np.where(coefs == 0, own.l1, -own.l1)
    gaps, closing = half * charge - signs * gradient, charge - signs * rates
    is_open = np.array([coefs < own.upper, coefs > own.lower]) & ~own.is_moving(coefs)
    nears = is_open & (closing > 1e-9 * own.l1)
    never = np.full(gaps.shape, np.inf)
    exact = np.divide(gaps, closing, out=never.copy(), where=nears).min(axis=0)
    nudged = np.divide(gaps + margins, closing, out=never, where=nears).min()
    stops = np.where(coefs * slopes < 0, 0.0, np.where(coefs > 0, own.upper, own.lower))
    moves = (slopes != 0) & (coefs != 0)
    leaving = np.min((stops - coefs)[moves] / slopes[moves], initial=np.inf)
    return half - np.maximum(exact, 0.0), half - max(min(nudged, leaving), 0.0) - 1e-8 * half


def degrees_of_freedom(equations: Equations, columns: Ints, delta: float) -> float:
    """Return the df of a fit on these active columns (Zou, Hastie and Tibshirani 2007).

    It is the sum of l/(l + delta) over the eigenvalues l of their cross-products, once the ridge
    penalty is made even. With delta = 0 that is their rank, and the solver keeps them independent.
    """
    roots = np.sqrt(equations.penalties.l2[columns])
    free = roots == 0
    if delta == 0 or free.all():
        return float(len(columns))
    roots[free] = 1.0
    factor = equations.factor
    if factor and len(factor.response) <= len(columns) and not free.any():
        part = factor.columns(columns) / roots
        products = part @ part.T
    else:
        products = equations.cross_products(columns) / np.outer(roots, roots)
    if free.any():
        cross = products[np.ix_(free, ~free)]
        explained = cross.T @ np.linalg.solve(products[np.ix_(free, free)], cross)
        products = products[np.ix_(~free, ~free)] - explained
    values = np.linalg.eigvalsh(products)
    values = values[values > len(values) * EPS * abs(values[-1])]
    return float(free.sum() + np.sum(values / (values + delta)))
