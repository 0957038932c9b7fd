"""Routes that only larger data or several threads reach."""

import gc
import importlib
import threading
import weakref

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import shrinkstats as ss
from shrinkstats.formula import build_design
from shrinkstats.problem.threads import n_threads, one_thread, parallel_map
from tests.simulate import assert_close, predictors, table


@pytest.mark.parametrize(
    ("method", "shape", "options"),
    [
        (ss.ridge, (9000, 40), {"cv": "loo", "standardize": False}),
        (ss.ridge, (60, 6000), {"standardize": False}),
        (ss.pls, (9000, 40), {}),
        (ss.pls, (300, 60), {"cv": "loo"}),
        (ss.lasso, (80, 400), {}),
    ],
)
def test_threads_change_nothing_and_are_given_back(method, shape, options):
    data = table(*shape)
    serial = method("y ~ .", data, **options)
    with threadpool_limits(2):
        before = threadpool_info()
        assert n_threads() == 2
        threaded = method("y ~ .", data, **options)
        assert threadpool_info() == before
    assert_close(threaded.cv.table["mse"], serial.cv.table["mse"], 1e-10)
    assert_close(threaded.params, serial.params, 1e-10)


def test_threads_are_given_back_after_an_error():
    with threadpool_limits(2):
        with pytest.raises(ZeroDivisionError):
            list(parallel_map(lambda item: 1 / item, [1, 0, 2, 3, 4]))
        assert n_threads() == 2


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_work_is_still_shared_out_while_blas_is_held():
    importlib.import_module("scipy.linalg")
    both_started = threading.Barrier(2, timeout=30)
    with threadpool_limits(2):
        with one_thread():
            assert set(parallel_map(lambda _: both_started.wait(), range(2))) == {0, 1}
            assert blas_threads() == {1}
        assert blas_threads() == {2}


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(30, 40_000), (30_000, 40)])
def test_gaps_are_found_in_a_table_that_threads_copy(shape, order):
    x = np.array(np.random.default_rng(0).standard_normal(shape), order=order)
    gaps = [0, 7, shape[0] - 1]
    x[gaps, [-1, shape[1] // 2, 1]] = np.nan
    data = pd.DataFrame(x, copy=False).add_prefix("x")
    with threadpool_limits(2):
        design = build_design("x0 ~ .", data, one_hot=True)
        complete = build_design("x0 ~ .", data.iloc[8:-1], one_hot=True)
    np.testing.assert_array_equal(design.x, np.delete(x, gaps, axis=0)[:, 1:])
    np.testing.assert_array_equal(complete.x, x[8:-1, 1:])


@pytest.mark.parametrize("extreme", [0, 1e7])
@pytest.mark.parametrize(
    ("method", "tuning"), [(ss.pls, {"ncomp": 4}), (ss.ridge, {"df": 5}), (ss.lasso, {"lam": 30})]
)
def test_leave_one_out_of_many_rows(method, tuning, extreme):
    data, weights = table(250, 20), np.linspace(0.5, 2, 250)
    data.loc[7, "x2"] += extreme
    fit = method("y ~ .", data, cv="loo", weights=weights, **tuning)
    for row in (0, 7, 131, 249):
        literal = method("y ~ .", data.drop(row), weights=np.delete(weights, row), **tuning)
        assert_close(fit.cv.predictions[row], literal.predict(data.loc[[row]])[row])
    assert_close(fit.rmse_cv**2, np.average((data["y"] - fit.cv.predictions) ** 2, weights=weights))


@pytest.mark.parametrize(
    ("method", "tuning"), [(ss.ols, {}), (ss.ridge, {"delta": 1e-8, "standardize": False})]
)
def test_leave_one_out_of_ill_conditioned_spectra(method, tuning):
    data, formula = ss.datasets.tecator(), "fat ~ cols(850, 1050)"
    fit = method(formula, data, cv="loo", **tuning)
    for row in data.index[[0, 43, 214]]:
        literal = method(formula, data.drop(row), **tuning)
        assert_close(fit.cv.predictions[row], literal.predict(data.loc[[row]])[row], 1e-7)
    assert_close(fit.rmse_cv**2, np.mean((data["fat"] - fit.cv.predictions) ** 2))


def test_default_ridge_reaches_signal_in_a_tiny_direction():
    data = table(2000, 8, noise=0.3)
    hidden = np.random.default_rng(1).standard_normal(2000)
    data = data.assign(x8=data["x0"] + 1e-5 * hidden, y=data["y"] + hidden)
    assert ss.ridge("y ~ .", data).rmse_cv < 0.33


def test_wide_kernel_with_weights_and_huge_means():
    data, weights = table(40, 300), np.linspace(0.5, 2, 40)
    x = predictors(data).to_numpy()
    x = (x - np.average(x, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
    expected = np.linalg.solve(x.T @ x + 5 * np.eye(300), x.T @ (data["y"] * np.sqrt(weights)))
    fit = ss.ridge("y ~ .", data + 1e5, delta=5, weights=weights, standardize=False)
    assert_close(fit.params[1:], expected)


@pytest.mark.parametrize("shape", [(300, 8), (40, 300)])
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ msc(starts_with('x'))"])
@pytest.mark.parametrize("method", [ss.ridge, ss.pls, ss.lasso])
def test_a_dropped_fit_frees_its_rows_at_once(method, formula, shape):
    gc.disable()
    try:
        fit = method(formula, table(*shape), cv=4)
        fit.summary(nested=True)
        fit.outliers()
        rows = weakref.ref(fit._analysis.study.design.x)
        del fit
        assert rows() is None
    finally:
        gc.enable()
