"""Ill-conditioned problems, against arithmetic with hundreds of digits."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import longley

import shrinkstats as ss
from tests.simulate import assert_close


def exact_least_squares(x, y):
    with mpmath.workdps(120):
        design = mpmath.matrix(np.column_stack([np.ones(len(x)), x]).tolist())
        inverse, response = (design.T * design) ** -1, mpmath.matrix(list(y))
        params = inverse * design.T * response
        variance = mpmath.norm(response - design * params) ** 2 / (design.rows - design.cols)
        errors = [mpmath.sqrt(variance * inverse[j, j]) for j in range(design.cols)]
        return np.array(list(params), dtype=float), np.array(errors, dtype=float)


def exact_pls(x, y, ncomp):
    with mpmath.workdps(400):
        design, ones = mpmath.matrix(x.tolist()), mpmath.ones(len(x), 1)
        design -= ones * (ones.T * design / len(x))
        krylov, scores = mpmath.zeros(design.cols, ncomp), mpmath.zeros(design.rows, ncomp)
        score = response = mpmath.matrix(list(y))
        for k in range(ncomp):
            krylov[:, k] = design.T * score
            scores[:, k] = score = design * krylov[:, k]
        slopes = krylov * mpmath.lu_solve(scores.T * scores, scores.T * response)
        return np.array(list(slopes), dtype=float)


def as_table(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


def graded(n, p, condition, seed=0):
    random = np.random.default_rng(seed)
    m = min(n - 1, p)
    left = np.linalg.qr(random.standard_normal((n, m)))[0]
    right = np.linalg.qr(random.standard_normal((p, m)))[0]
    x = left * np.geomspace(1, 1 / condition, m) @ right.T
    return x, left @ random.standard_normal(m) + 0.1 * random.standard_normal(n)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("n", [80, 700])
def test_degree_ten_polynomial(n, standardize):
    t = np.linspace(-8.8, -3.1, n)
    x = t[:, None] ** np.arange(1, 11)
    y = np.tanh(t + 6) + np.random.default_rng(0).normal(0, 0.003, n)
    params, errors = exact_least_squares(x, y)
    for fit in (
        ss.ols("y ~ .", as_table(x, y), standardize=standardize),
        ss.ridge("y ~ .", as_table(x, y), delta=0, standardize=standardize),
    ):
        # One coefficient is nearly zero by chance, so its scale is its standard error.
        assert (np.abs(fit.params - params) < 1e-6 * np.maximum(np.abs(params), errors)).all()
        np.testing.assert_allclose(fit.bse, errors, rtol=1e-6)


def test_longley():
    data = longley.load_pandas()
    params, errors = exact_least_squares(data.exog.to_numpy(), data.endog.to_numpy())
    fit = ss.ols("TOTEMP ~ .", data.data)
    np.testing.assert_allclose(fit.params, params, rtol=1e-10)
    np.testing.assert_allclose(fit.bse, errors, rtol=1e-10)


@pytest.mark.parametrize("n", [40, 5000])
def test_rank_does_not_depend_on_units(n):
    random = np.random.default_rng(0)
    x = random.standard_normal((n, 4))
    y, units = x.sum(axis=1) + random.standard_normal(n), np.array([1e-12, 1, 1e3, 1e12])
    fit = ss.ols("y ~ .", as_table(x * units, y), standardize=False)
    assert_close(fit.params[1:] * units, ss.ols("y ~ .", as_table(x, y)).params[1:])


@pytest.mark.parametrize("shape", [(40, 24), (100, 24), (25, 90)])
@pytest.mark.parametrize("condition", [1e3, 1e5, 1e7])
def test_pls_keeps_eight_digits(shape, condition):
    x, y = graded(*shape, condition)
    fit = ss.pls("y ~ .", as_table(x, y), ncomp=20, standardize=False)
    assert_close(fit.params[1:], exact_pls(x, y, 20))


@pytest.mark.parametrize("shape", [(600, 30), (40, 300), (90, 80)])
@pytest.mark.parametrize("condition", [3e2, 2e3, 1e6])
@pytest.mark.parametrize(
    ("method", "tuning"),
    [(ss.pls, {"ncomp": 20}), (ss.pcr, {"ncomp": 27}), (ss.ridge, {"delta": 1e-13})],
)
def test_ill_conditioned_folds_equal_literal_refits(method, tuning, shape, condition):
    data, folds = as_table(*graded(*shape, condition)), np.arange(shape[0]) % 5
    options = {"standardize": False, **tuning}
    literal = pd.concat(
        method("y ~ .", data[folds != k], **options).predict(data[folds == k]) for k in range(5)
    )
    fit = method("y ~ .", data, cv=folds, **options)
    assert_close(fit.rmse_cv, np.sqrt(((data["y"] - literal) ** 2).mean()))


@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize("method", [ss.pls, ss.pcr])
def test_factors_stop_at_the_rank(method, n):
    random = np.random.default_rng(1)
    x = random.standard_normal((n, 9)) + 1e5
    x[:, 8] = x[:, 0] + x[:, 1]
    data = as_table(x, x[:, 0] + random.standard_normal(n))
    fit, least_squares = method("y ~ .", data, ncomp=9), ss.ols("y ~ .", data)
    assert fit.ncomp == fit.tuning["ncomp"] <= 8
    assert_close(fit.params[1:], least_squares.params[1:])
    assert_close(fit.rsquared_cv, least_squares.rsquared_cv)
    assert any("of the 9 factors" in note for note in fit.summary().notes)


def test_nearly_exact_fit_on_tall_data():
    random = np.random.default_rng(2)
    x = random.standard_normal((4000, 6))
    noise = random.standard_normal(4000)
    fit, plain = (ss.ols("y ~ .", as_table(x, y)) for y in (x.sum(axis=1) + 1e-6 * noise, noise))
    assert_close([fit.ssr * 1e12, fit.rmse_cv * 1e6 * 4000], [plain.ssr, plain.rmse_cv * 4000])
