"""The group lasso, judged by its optimality conditions, the lasso, and a numerical derivative."""

from functools import partial

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.methods.sparse import group_dual_kernel
from shrinkstats.methods.sparse.group_solver import GroupSolver
from tests.methods.sparse.designs import DESIGNS, centred_problem, equations, mixed_units
from tests.methods.sparse.test_marginality import plots, relevelled
from tests.simulate import assert_close, table

FORMULA = "y ~ f * g + poly(x1, 3) + block(x2 + x3)"


def worst_miss(x, y, b, groups, thresholds):
    """The worst miss of the optimality conditions, as a multiple of the documented tolerance."""
    correlations, norms, worst = x.T @ (y - x @ b), np.linalg.norm(x, axis=0), 0.0
    for group, threshold in enumerate(thresholds):
        c, own, size = (values[groups == group] for values in (correlations, b, norms))
        miss = np.linalg.norm(c) - threshold
        if own.any():
            miss = np.linalg.norm(c - threshold * own / np.linalg.norm(own))
        floor = 1.5e-14 * np.linalg.norm(size) * (np.linalg.norm(y) + norms @ np.abs(b))
        worst = max(worst, miss / max(2e-8 * threshold + floor, 1e-300))
    return worst


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("n", "p"), [(30, 9), (12, 40), (20, 300)])
@pytest.mark.parametrize("seed", range(4))
def test_optimality_conditions_hold_along_the_path(design, n, p, seed):
    x, y = centred_problem(design, seed, n, p, scaled=seed < 3)
    random = np.random.default_rng(seed)
    drawn = random.integers(p // [1, 2, 4, 3][seed], size=p)
    groups = np.unique(np.sort(drawn) if seed % 2 else drawn, return_inverse=True)[1]
    weights = np.sqrt(np.bincount(groups))
    weights[0] *= seed != 1
    solver = GroupSolver(equations(x, y, p > n), groups, weights)
    halves = solver.largest_half * np.geomspace(1, 1e-6, 20)
    columns, coefs = solver.solve(halves)
    for half, row in zip(halves, coefs, strict=True):
        b = np.bincount(columns, row, p)
        assert worst_miss(x, y, b, groups, half * weights) <= 1
    assert not coefs[0, weights[groups[columns]] > 0].any()


@pytest.mark.parametrize("gives_up", [False, True])
@pytest.mark.parametrize("width", [3, 5, 12])
def test_wide_paths_are_solved_on_the_residuals_or_handed_back(width, gives_up, monkeypatch):
    follow, asked, solved = group_dual_kernel.follow, [], []

    def counted(precision, *arguments):
        *given, halves, coefs = arguments
        most = 2 + 2 * (len(asked) % 8 < 2) if gives_up else len(halves)
        asked.append(len(halves) - 2)
        solved.append(follow(precision)(*given, halves[:most], coefs[:most]) - 2)
        return solved[-1] + 2

    monkeypatch.setattr(group_dual_kernel, "follow", lambda precision: partial(counted, precision))
    random = np.random.default_rng(width)
    x, y = random.normal(size=(40, 600)), random.normal(size=40)
    groups = random.permutation(600) // width
    weights = random.uniform(1, 2, 600 // width)
    solver = GroupSolver(equations(x, y, True), groups, weights)
    halves = solver.largest_half * np.geomspace(1, 1e-2, 60)
    columns, coefs = solver.solve(halves)
    for half, row in zip(halves, coefs, strict=True):
        assert worst_miss(x, y, np.bincount(columns, row, 600), groups, half * weights) <= 1
    assert sum(solved) >= 5
    assert (solved != asked) == gives_up


def test_wide_spectra_in_blocks_stay_with_the_residuals(monkeypatch):
    """Cross-products of hundreds of collinear columns in use take a hundred times as long."""
    descend, in_use = GroupSolver._descend, []

    def counted(self, halves, coefs):
        in_use.append(np.count_nonzero(coefs[1]))
        descend(self, halves, coefs)

    monkeypatch.setattr(GroupSolver, "_descend", counted)
    random = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, 600) - random.random((20, 1))) / 0.06) ** 2))
    amounts = random.lognormal(size=(60, 20))
    x = amounts @ peaks + 1e-3 * random.normal(size=(60, 600))
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), amounts[:, 0] + 0.1 * random.normal(size=60)
    groups, weights = np.arange(600) // 20, np.full(30, 20**0.5)
    solver = GroupSolver(equations(x, y - y.mean(), True), groups, weights)
    halves = solver.largest_half * np.geomspace(1, 1e-7, 30)
    columns, coefs = solver.solve(halves)
    for half, row in zip(halves, coefs, strict=True):
        b = np.bincount(columns, row, 600)
        assert worst_miss(x, y - y.mean(), b, groups, half * weights) <= 1
    assert np.count_nonzero(coefs[-1]) > 200
    assert max(in_use) < 60


@pytest.mark.parametrize("spoiled", [(np.float32,), (np.float32, np.float64)])
def test_a_refused_answer_is_found_again_in_a_surer_way(spoiled, monkeypatch):
    follow, tried = group_dual_kernel.follow, set()

    def spoil(precision, *arguments):
        tried.add(precision)
        solved = follow(precision)(*arguments)
        arguments[-1][2:] *= 1 + 1e-5 * (precision in spoiled)
        return solved

    monkeypatch.setattr(group_dual_kernel, "follow", lambda precision: partial(spoil, precision))
    random = np.random.default_rng(0)
    x, y, groups = random.normal(size=(30, 400)), random.normal(size=30), np.arange(400) // 4
    solver = GroupSolver(equations(x, y, True), groups, np.ones(100))
    halves = solver.largest_half * np.geomspace(1, 0.05, 40)
    columns, coefs = solver.solve(halves)
    for half, row in zip(halves, coefs, strict=True):
        assert worst_miss(x, y, np.bincount(columns, row, 400), groups, np.full(100, half)) <= 1
    assert tried == {np.float32, np.float64}


def test_steps_that_diverge_are_not_taken_for_a_solution():
    x, y = centred_problem(mixed_units, 1672, 40, 400, scaled=True)
    random = np.random.default_rng(1672)
    random.integers(2, size=2)  # with the next draws, the unguarded steps overflow
    groups = np.unique(random.integers(40, size=400), return_inverse=True)[1]
    weights = np.sqrt(np.bincount(groups))
    solver = GroupSolver(equations(x, y, True), groups, weights)
    halves = solver.largest_half * np.geomspace(1, 1e-08, 10)
    columns, coefs = solver.solve(halves)
    assert np.isfinite(coefs**2).all()
    for half, row in zip(halves, coefs, strict=True):
        assert worst_miss(x, y, np.bincount(columns, row, 400), groups, half * weights) <= 1


@pytest.mark.parametrize(("n", "p"), [(40, 8), (30, 300)])
def test_groups_of_one_are_the_lasso(n, p):
    own = {"cv": 3, "penalty_factor": {"x0": 0, "x1": 2, "x2": np.inf}}
    fit, lasso = (method("y ~ .", table(n, p), **own) for method in (ss.group_lasso, ss.lasso))
    assert_close(fit.params, lasso.params, 1e-6)
    assert_close(
        [fit.lam, fit.df_model, fit.rsquared_cv],
        [lasso.lam, lasso.df_model, lasso.rsquared_cv],
        1e-6,
    )


def test_terms_and_blocks_enter_whole_whatever_the_order_of_levels():
    fit, other = (ss.group_lasso(FORMULA, d, cv=4) for d in (plots(), relevelled(plots())))
    assert_close(other.params[fit.params.index], fit.params, 1e-7)
    for columns in (r"^f\[.\]$", r"^g\[", ":", "^poly", "^x"):
        in_use = fit.path.filter(regex=columns) != 0
        assert in_use.shape[1] > 1
        assert in_use.all(axis=1).equals(in_use.any(axis=1))
    names = {"f", "g", "f:g", "poly(x1, 3)", "block(x2 + x3)"}
    assert set(fit.stability(4).index) == names >= set(fit.selected) >= {"g"}
    assert {"g[p]", "g[q]"} & set(fit.split_inference().table.index)


def test_degrees_of_freedom_are_the_trace_of_the_derivative():
    def fitted(data):
        return ss.group_lasso(FORMULA, data, lam=25, cv=False)

    data, step = plots()[::2], 1e-4
    fit = fitted(data)
    moved = [fitted(data.assign(y=data["y"] + step * row)).fittedvalues for row in np.eye(36)]
    trace = (np.trace(moved) - fit.fittedvalues.sum()) / step
    assert fit.df_model + 1 == pytest.approx(trace, rel=1e-3)


def test_a_penalty_factor_is_for_a_whole_group():
    assert (
        "block(x2 + x3)"
        not in ss.group_lasso(
            FORMULA, plots(), lam=1, penalty_factor={"block(x2 + x3)": np.inf}
        ).selected
    )
    with pytest.raises(ss.OptionError, match="enter together"):
        ss.group_lasso(FORMULA, plots(), penalty_factor={"x2": 2})
