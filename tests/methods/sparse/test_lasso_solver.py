import tracemalloc
from dataclasses import replace

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import lars_path

from shrinkstats.errors import ConvergenceError
from shrinkstats.methods.sparse import lasso_dual, lasso_path
from shrinkstats.methods.sparse.lasso_path import (
    degrees_of_freedom,
    entries,
    fits_at,
    lams_for_budgets,
)
from tests.methods.sparse.designs import (
    DESIGNS,
    centred_problem,
    copies,
    correlated,
    dense,
    equations,
    optimality_miss,
    spectra,
)

both_inputs = pytest.mark.parametrize("as_factor", [False, True])


@pytest.fixture(autouse=True, scope="module")
def _screen_even_a_few_columns():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lasso_path, "FEW_COLUMNS", 0)
        yield


def penalties(problem, depth=1e-4, count=25):
    return 2 * np.abs(problem.sxy).max() * np.geomspace(1, depth, count)


def worst_miss(x, y, fits, delta):
    rows = zip(dense(fits, x.shape[1]), fits.lams, strict=True)
    return max(optimality_miss(x, y, coefs, lam, delta) for coefs, lam in rows)


@pytest.mark.parametrize("design", DESIGNS)
@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(
    seed=st.integers(0, 10**6),
    n=st.sampled_from([3, 8, 20, 50]),
    p=st.sampled_from([1, 6, 15, 40, 300]),
    delta=st.sampled_from([0.0, 0.0, 1e-10, 1e-4, 0.1, 100.0]),
    depth=st.sampled_from([1e-2, 1e-4, 1e-8]),
    scaled=st.booleans(),
    as_factor=st.booleans(),
)
def test_optimality_conditions_hold_along_the_path(
    design, seed, n, p, delta, depth, scaled, as_factor
):
    x, y = centred_problem(design, seed, n, p, scaled)
    problem = equations(x, y, as_factor)
    fits = fits_at(problem, np.append(penalties(problem, depth), 0.0), delta)
    assert worst_miss(x, y, fits, delta) <= 1
    if delta == 0:  # the count of active columns serves as their rank
        for active in dense(fits, p)[:-1] != 0:
            columns = x[:, active] / np.linalg.norm(x[:, active], axis=0)
            assert not active.any() or np.linalg.matrix_rank(columns) == active.sum()


def test_the_measure_of_optimality_notices_a_small_error():
    x, y = centred_problem(correlated, 0, 30, 10)
    coefs = dense(fits_at(equations(x, y, False), np.array([1.0]), 0.0), 10)[0]
    assert (
        optimality_miss(x, y, coefs, 1.0, 0.0)
        < 1
        < optimality_miss(x, y, coefs * (1 + 1e-8), 1.0, 0.0)
    )


@pytest.mark.parametrize("design", [correlated, spectra])
@pytest.mark.parametrize("delta", [0.0, 30.0])
def test_wide_data_need_no_square_matrix(design, delta):
    x, y = centred_problem(design, 1, 30, 8000, scaled=True)
    problem = equations(x, y, True)
    fits_at(problem, penalties(problem, 0.5, 2), delta)
    tracemalloc.start()
    fits = fits_at(problem, penalties(problem, 1e-2, 12), delta)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 8 / 10
    assert worst_miss(x, y, fits, delta) <= 1


def test_a_failed_newton_method_hands_back_to_the_active_set(monkeypatch):
    x, y = centred_problem(correlated, 1, 10, 300, scaled=True)
    problem = equations(x, y, True)
    expected = dense(fits_at(problem, penalties(problem), 50.0), 300)
    assert np.count_nonzero(expected[-1]) > 250
    monkeypatch.setattr(lasso_dual.DualNewton, "solve", lambda *_: 0)
    found = dense(fits_at(problem, penalties(problem), 50.0), 300)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@both_inputs
def test_the_first_of_several_copies_is_the_one_selected(as_factor):
    x, y = centred_problem(correlated, 3, 30, 6)
    problem = equations(np.hstack([x, -x, x]), y, as_factor)
    fits = fits_at(problem, penalties(problem), 0.0)
    single = fits_at(equations(x, y, as_factor), fits.lams, 0.0)
    np.testing.assert_allclose(dense(fits, 18), dense(single, 18), atol=1e-10)


@both_inputs
def test_penalties_may_come_in_any_order(as_factor):
    x, y = centred_problem(correlated, 4, 30, 20)
    problem, lams = equations(x, y, as_factor), np.array([1.0, np.inf, 0.01, 20.0, 1.0])
    alone = [dense(fits_at(problem, lams[[index]], 0.0), 20)[0] for index in range(5)]
    np.testing.assert_allclose(dense(fits_at(problem, lams, 0.0), 20), alone, atol=1e-10)
    assert not alone[1].any()


def test_inconsistent_equations_raise_instead_of_giving_an_answer():
    x, y = centred_problem(correlated, 0, 30, 10)
    with pytest.raises(ConvergenceError, match="could not be shown to be optimal"):
        fits_at(replace(equations(x, y, True), sxy=x.T @ y * (1 + 1e-6)), np.array([1.0]), 0.0)


def test_a_factor_keeps_digits_that_cross_products_lose():
    t = np.linspace(1, 2, 25)
    x, y = t[:, None] ** np.arange(1, 7), np.sin(5 * t)
    x, y = x - x.mean(axis=0), y - y.mean()
    coefs = dense(fits_at(equations(x, y, True), np.array([1e-9]), 0.0), 6)[0]
    with mpmath.workdps(50):
        a = mpmath.matrix(x)
        right = a.T * mpmath.matrix(y) - 0.5e-9 * mpmath.matrix(np.sign(coefs))
        exact = np.array(mpmath.lu_solve(a.T * a, right).tolist(), float)[:, 0]
    np.testing.assert_allclose(coefs, exact, rtol=1e-8)


@both_inputs
@pytest.mark.parametrize(("p", "delta"), [(12, 0.0), (60, 0.0), (200, 5.0)])
def test_budgets_are_spent_exactly(as_factor, p, delta):
    x, y = centred_problem(correlated, 5, 25, p)
    problem = equations(x, y, as_factor)
    unshrunk = np.abs(fits_at(problem, np.zeros(1), delta).coefs).sum()
    budgets = unshrunk * np.array([0.5, 0.0, 0.99, 0.01, 2.0])
    lams = lams_for_budgets(problem, budgets, delta)
    spent = np.abs(fits_at(problem, lams, delta).coefs).sum(axis=1)
    np.testing.assert_allclose(spent, np.minimum(budgets, unshrunk), rtol=1e-8)
    assert lams[-1] == 0


@both_inputs
@pytest.mark.parametrize("p", [15, 80])
def test_entries_match_least_angle_regression(as_factor, p):
    x, y = centred_problem(correlated, 7, 30, p)
    y = y + np.random.default_rng(0).normal(size=30)
    alphas, _, coefs = lars_path(x, y, method="lasso")
    first_step = {j: np.argmax(np.abs(row) > 1e-12) - 1 for j, row in enumerate(coefs) if row.any()}
    expected = sorted(first_step, key=first_step.get)
    columns, lams = entries(equations(x, y, as_factor), 0.0, 1e-6, p)
    assert columns.tolist() == expected
    np.testing.assert_allclose(lams, [60 * alphas[first_step[j]] for j in expected], rtol=1e-6)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("delta", [0.0, 0.5])
def test_entries_account_for_the_fitted_values(design, delta):
    x, y = centred_problem(design, 2, 12, 30, scaled=True)
    problem = equations(x, y, True)
    lam = penalties(problem, 1e-3)[-1:]
    columns, lams = entries(problem, delta, lam[0], 30)
    assert np.all(np.diff(lams) <= 1e-7 * lams[0])
    whole = x @ dense(fits_at(problem, lam, delta), 30)[0]
    part = fits_at(equations(x[:, columns], y, True), lam, delta)
    np.testing.assert_allclose(x[:, columns] @ dense(part, len(columns))[0], whole, atol=1e-7)


@both_inputs
@pytest.mark.parametrize(("p", "delta"), [(10, 0.0), (10, 2.0), (200, 40.0)])
def test_unshrunk_fits_and_degrees_of_freedom(as_factor, p, delta):
    x, y = centred_problem(copies if delta else correlated, 6, 20, p)
    problem = equations(x, y, as_factor)
    fits = fits_at(problem, penalties(problem, 1e-2, 5)[1:], delta, relaxed=True)
    for coefs, unshrunk in zip(fits.coefs, fits.unshrunk, strict=True):
        columns = fits.columns[coefs != 0]
        part = x[:, columns]
        smoother = np.linalg.solve(part.T @ part + delta * np.eye(len(columns)), part.T)
        np.testing.assert_allclose(unshrunk[coefs != 0], smoother @ y, atol=1e-9)
        assert not unshrunk[coefs == 0].any()
        assert degrees_of_freedom(problem, columns, delta) == pytest.approx(
            np.trace(part @ smoother)
        )
