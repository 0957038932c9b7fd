"""Each method against its definition, computed the slow and obvious way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

import shrinkstats as ss
from tests.simulate import assert_close, predictors, table

SHAPES = [(20, 5), (12, 30), (900, 12)]
seeded = settings(max_examples=25, deadline=None, derandomize=True, database=None)


def standardized(data):
    x = predictors(data).to_numpy()
    return (x - x.mean(axis=0)) / x.std(axis=0), (data["y"] - data["y"].mean()).to_numpy()


def ridge_slopes(x, y, delta):
    return np.linalg.solve(x.T @ x + delta * np.eye(x.shape[1]), x.T @ y)


@seeded
@given(st.integers(0, 9999), st.integers(4, 60), st.integers(1, 70), st.floats(1e-3, 1e4))
def test_ridge_solves_its_equations_and_q2_is_below_r2(seed, n, p, delta):
    data = table(n, p, seed)
    assert_close(
        ss.ridge("y ~ .", data, delta=delta).params_std, ridge_slopes(*standardized(data), delta)
    )
    unscaled = ss.ridge("y ~ .", data, delta=delta, standardize=False)
    assert unscaled.rsquared_cv <= unscaled.rsquared


@seeded
@given(st.integers(0, 9999), st.integers(8, 60), st.integers(3, 70))
def test_pls_fits_closer_than_pcr_and_grows(seed, n, p):
    data = table(n, p, seed)
    pls, pcr = ([method("y ~ .", data, ncomp=k) for k in (1, 2, 3)] for method in (ss.pls, ss.pcr))
    assert all(a.ssr <= b.ssr * (1 + 1e-10) for a, b in zip(pls, pcr, strict=True))
    assert (np.diff([np.linalg.norm(fit.params_std) for fit in pls]) > 0).all()
    assert_close((pls[1].vip ** 2).sum(), p)


@pytest.mark.parametrize("shape", SHAPES)
def test_limits(shape):
    data = table(*shape)
    x, y = standardized(data)
    top = np.linalg.norm(x, 2) ** 2

    def slopes(method, **tuning):
        return method("y ~ .", data, **tuning).params_std

    for fit in (
        slopes(ss.ols),
        slopes(ss.ridge, delta=0),
        slopes(ss.lsrr, delta=0),
        slopes(ss.pls, ncomp=99),
    ):
        assert_close(fit, np.linalg.pinv(x, rcond=1e-10) @ y)
    assert_close(slopes(ss.lsrr, delta=np.inf), slopes(ss.pls, ncomp=1))
    assert_close(slopes(ss.lsrr, delta=-np.inf), slopes(ss.pls, ncomp=1))
    assert_close(slopes(ss.lsrr, delta=-top * (1 + 1e-11)), slopes(ss.pcr, ncomp=1))
    for delta in (3.0, -2 * top):
        direction = ridge_slopes(x, y, delta)
        expected = direction * (y @ x @ direction) / np.sum((x @ direction) ** 2)
        assert_close(slopes(ss.lsrr, delta=delta), expected)
    assert_close(
        ss.ridge("y ~ .", data, delta=np.inf).fittedvalues, np.full(len(y), data["y"].mean())
    )


@pytest.mark.parametrize(
    ("gamma", "expected"), [(0.64, (0.27054, 3.77914)), (0.65, (0.15065, 0.15759))]
)
def test_criterion_finds_the_global_maximum(gamma, expected):
    data = pd.DataFrame({"a": [10, 10, -10, -10], "b": [1, -1, 1, -1], "y": [6, -4, 4, -6]})
    fit = ss.lsrr("y ~ .", data, criterion=lambda r2, v: r2 * v**gamma, standardize=False)
    np.testing.assert_allclose(fit.params[1:], expected, atol=6e-6)


def test_negative_branch_holds_kappa_in_folds():
    data, folds = table(30, 5), np.arange(30) % 3
    tops = [np.linalg.norm(standardized(rows)[0], 2) ** 2 for rows in (data, data[folds != 0])]
    fit = ss.lsrr("y ~ .", data, delta=-1.5 * tops[0], cv=folds)
    literal = ss.lsrr("y ~ .", data[folds != 0], delta=-1.5 * tops[1]).predict(data[folds == 0])
    assert_close(fit.cv.predictions[folds == 0], literal)


@pytest.mark.parametrize("shape", SHAPES)
def test_penalty_as_df_or_budget(shape):
    data = table(*shape)
    x, _ = standardized(data)
    fit = ss.ridge("y ~ .", data, df=2.5)
    assert_close(np.trace(np.linalg.solve(x.T @ x + fit.delta * np.eye(shape[1]), x.T @ x)), 2.5)
    assert_close(fit.shrinkage_factors["factor"].sum(), 2.5)
    assert_close((ss.ridge("y ~ .", data, budget=0.2).params_std ** 2).sum(), 0.2)
    assert ss.ridge("y ~ .", data, budget=1e6).delta == 0


@pytest.mark.parametrize("rule", ["gcv", "reml"])
@pytest.mark.parametrize("shape", [(20, 5), (25, 30)])
def test_criteria_reach_the_minimum(shape, rule):
    data = table(*shape, seed=3, noise=1)
    (x, y), n = standardized(data), shape[0]

    def criterion(log_delta):
        covariance = np.eye(n) + x @ x.T / np.exp(log_delta)
        leftover = np.linalg.inv(covariance)
        if rule == "gcv":
            return np.sum((leftover @ y) ** 2) / (np.trace(leftover) - 1) ** 2
        return np.linalg.slogdet(covariance)[1] + (n - 1) * np.log(y @ leftover @ y)

    start = min(np.linspace(-6, 10, 200), key=criterion)
    best = optimize.minimize_scalar(
        criterion, bounds=(start - 0.1, start + 0.1), options={"xatol": 1e-9}
    )
    fit = ss.ridge("y ~ .", data, select=rule)
    assert_close(fit.delta, np.exp(best.x), 1e-5)
    assert_close(fit.rsquared_cv, ss.ridge("y ~ .", data, delta=fit.delta).rsquared_cv)


@pytest.mark.parametrize(("method", "tuning"), [(ss.pls, {"ncomp": 3}), (ss.lsrr, {"delta": 4})])
def test_degrees_of_freedom_are_the_divergence(method, tuning):
    data, step = table(15, 6), 1e-6
    fit = method("y ~ .", data, **tuning)
    nudged = [
        method("y ~ .", data.assign(y=data["y"] + step * (data.index == i)), **tuning).fittedvalues[
            i
        ]
        for i in range(15)
    ]
    assert_close(fit.df_model + 1, (nudged - fit.fittedvalues).sum() / step, 1e-5)


def test_factor_members():
    data = table(25, 6)
    (x, y), fit = standardized(data), ss.pls("y ~ .", data, ncomp=3)
    correlations = predictors(data).corrwith(fit.fittedvalues) ** 2
    assert_close(fit.selectivity_ratio, correlations / (1 - correlations))
    assert_close(fit.components["r2y_cum"].iloc[-1], fit.rsquared)
    assert_close(fit.scores @ fit.y_loadings.iloc[0], fit.fittedvalues - data["y"].mean())
    left = np.linalg.svd(x, full_matrices=False)[0]
    assert_close(fit.shrinkage_factors["factor"], fit.fittedvalues @ left / (y @ left))
    assert np.abs(fit.orthogonality().table["cosine"]).max() < 1e-12


@pytest.mark.parametrize("standardize", ["pareto", {"x0": 4.0, "x2": 0.1}])
def test_other_scalings(standardize):
    data = table(20, 4)
    x = predictors(data)
    divisors = np.sqrt(x.std(ddof=0)) if standardize == "pareto" else np.array([4, 1, 0.1, 1])
    fit = ss.ridge("y ~ .", data, delta=3, standardize=standardize)
    plain = ss.ridge("y ~ .", (x / divisors).assign(y=data["y"]), delta=3, standardize=False)
    assert_close(fit.params_std, plain.params[1:])


@pytest.mark.parametrize("shape", [*SHAPES, (30, 200)])
@pytest.mark.parametrize("cv", [4, "loo"])
def test_unpenalized_terms(shape, cv):
    data = table(*shape)
    fit = ss.ridge("y ~ .", data, delta=5, unpenalized=["x1", "x3"], standardize=False, cv=cv)
    x = np.column_stack([np.ones(len(data)), predictors(data)])
    penalty = np.diag(5.0 * ~np.isin(np.arange(x.shape[1]), [0, 2, 4]))

    def solve(rows):
        return np.linalg.solve(x[rows].T @ x[rows] + penalty, x[rows].T @ data["y"][rows])

    assert_close(fit.params, solve(slice(None)))
    assert_close(fit.df_model + 1, np.trace(np.linalg.solve(x.T @ x + penalty, x.T @ x)))
    folds = fit.cv.folds.to_numpy()
    literal = [x[i] @ solve(folds != folds[i]) for i in range(len(x))]
    assert_close(fit.cv.predictions, literal)
    assert_close(fit.rmse_cv, np.sqrt(np.mean((data["y"] - literal) ** 2)))


def test_undetermined_coefficients_have_no_standard_error():
    data = table(30, 5).eval("x5 = x0 + x1")
    fit, reduced = ss.ols("y ~ .", data), ss.ols("y ~ . - x5", data)
    assert list(fit.bse.index[fit.bse.isna()]) == ["x0", "x1", "x5"]
    assert_close(fit.bse.dropna(), reduced.bse.drop(["x0", "x1"]))
    assert fit.df_resid == reduced.df_resid
    assert ss.ols("y ~ .", table(6, 9)).bse.isna().all()
