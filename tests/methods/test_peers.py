"""Agreement with R, scikit-learn and statsmodels."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from sklearn import cross_decomposition, decomposition, linear_model
from statsmodels.stats.outliers_influence import variance_inflation_factor

import shrinkstats as ss
from tests.simulate import assert_close, predictors, table

R = json.loads((Path(__file__).parents[1] / "reference" / "core.json").read_text())
WASTE = ss.datasets.wastewater()


@pytest.mark.parametrize("method", ["pls", "pcr"])
def test_tecator_agrees_with_r(method):
    expected, folds = R[f"{method}_tecator"], np.arange(215) % 5
    fit = getattr(ss, method)(
        "fat ~ . - water - protein", ss.datasets.tecator(), ncomp=12, standardize=False, cv=folds
    )
    signs = np.sign(fit.scores.iloc[0].to_numpy() / expected["scores"][0])
    assert_close(fit.params[1:], expected["slopes"])
    assert_close(fit.refit(groups=folds).bse[1:], expected["jackknife"])
    assert_close(fit.components["rmsecv"] ** 2 * 215, expected["press"])
    np.testing.assert_allclose(fit.components["r2x"], expected["explained"], rtol=1e-8)
    np.testing.assert_allclose(fit.scores[:5] * signs, expected["scores"], rtol=1e-7)
    assert_close(fit.loadings[:5] * signs, expected["loadings"])
    assert_close(fit.y_loadings.iloc[0] * signs, expected["y_loadings"])


@pytest.mark.parametrize("method", ["pls", "pcr"])
def test_standardized_factors_agree_with_r(method):
    expected = R[f"{method}_wastewater"]
    fit = getattr(ss, method)("tox ~ .", WASTE, ncomp=3, cv=5, split="interleaved")
    assert_close(fit.fittedvalues, expected["fitted"])
    assert_close(fit.components["rmsecv"] ** 2 * 19, expected["press"])


def test_ridge_agrees_with_mass():
    fit = ss.ridge("tox ~ .", WASTE, delta=[0.1, 2, 30])
    assert_close(fit.path[::-1], R["ridge"]["coef"])
    assert ss.convert_penalty(2, fit, from_="MASS") == 2
    for rule in ("hkb", "lw"):
        assert_close(ss.ridge("tox ~ .", WASTE, select=rule).delta, R["ridge"][rule])


def test_converted_penalty_reproduces_glmnet():
    fit = ss.ridge("tox ~ .", WASTE)
    same = fit.at(delta=ss.convert_penalty(5, fit, from_="glmnet"))
    assert_close(same.params, R["glmnet_ridge"])
    assert_close(ss.convert_penalty(None, same, to="glmnet"), 5, 1e-14)


def test_converted_penalties_reproduce_python_peers():
    data, weights = table(40, 5), np.linspace(0.5, 3, 40)
    x, options = predictors(data), {"standardize": False, "weights": weights}
    fit = ss.elastic_net("y ~ .", data, lam=9, delta=4, **options)
    alpha, share = ss.convert_penalty(None, fit, to="scikit-learn")
    peer = linear_model.ElasticNet(alpha, l1_ratio=share, tol=1e-14, max_iter=10**5)
    assert_close(fit.params[1:], peer.fit(x, data["y"], sample_weight=weights).coef_)
    assert_close(ss.convert_penalty((alpha, share), fit, from_="sklearn"), (9, 4), 1e-14)

    formula = "y ~ 0 + x0 + x1 + x2"
    fit = ss.ridge(formula, data, delta=4, **options)
    alpha = ss.convert_penalty(4, fit, to="statsmodels")
    assert_close(
        fit.params,
        smf.wls(formula, data, weights=weights).fit_regularized(alpha=alpha, L1_wt=0).params,
    )


@pytest.mark.parametrize("shape", [(30, 5), (900, 40), (40, 300)])
def test_agrees_with_scikit_learn(shape):
    data, deltas = table(*shape), [1e-2, 1, 100]
    x, y = predictors(data).to_numpy(), data["y"].to_numpy()
    fit = ss.ridge("y ~ .", data, delta=deltas, cv="loo", standardize=False)
    peer = linear_model.RidgeCV(deltas, store_cv_results=True).fit(x, y)
    assert_close(fit.params, [peer.intercept_, *peer.coef_])
    assert_close(fit.cv.table["mse"][::-1], peer.cv_results_.mean(axis=0))

    peer = cross_decomposition.PLSRegression(4).fit(x, y)
    assert_close(ss.pls("y ~ .", data, ncomp=4).fittedvalues, peer.predict(x))
    peer = cross_decomposition.PLSRegression(4, scale=False).fit(x, y)
    fit = ss.pls("y ~ .", data, ncomp=4, standardize=False)
    assert_close(fit.x_weights, peer.x_weights_)
    assert_close(fit.y_scores, peer.y_scores_)

    scores = decomposition.PCA(4, svd_solver="full").fit_transform(x)
    expected = linear_model.LinearRegression().fit(scores, y).predict(scores)
    assert_close(ss.pcr("y ~ .", data, ncomp=4, standardize=False).fittedvalues, expected)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n", [25, 3000])
@pytest.mark.parametrize("formula", ["y ~ g + x0 + x1 + x2", "y ~ 0 + x0 + x1", "y ~ x0 * x1"])
def test_least_squares_equals_statsmodels(formula, n, weighted):
    data = table(n, 4, noise=3).assign(g=np.array(list("abc"))[np.arange(n) % 3])
    weights = np.linspace(0.5, 4, n) if weighted else None
    fit = ss.ols(formula, data, weights=weights)
    peer = smf.wls(formula, data, weights=1.0 if weights is None else weights).fit()
    assert fit.model.exog_names == peer.model.exog_names
    members = """params bse tvalues pvalues fittedvalues resid nobs df_model df_resid rsquared
        rsquared_adj ssr ess centered_tss uncentered_tss mse_resid mse_model scale llf aic bic
        fvalue f_pvalue"""
    for name in members.split():
        assert_close(getattr(fit, name), getattr(peer, name))
    assert_close(fit.conf_int(0.1), peer.conf_int(0.1))
    assert_close(fit.cov_params(), peer.cov_params())
    assert_close(fit.t_test("x0 = x1").tvalue, peer.t_test("x0 = x1").tvalue)
    assert_close(fit.f_test("x0 = 1, x1 = 0").fvalue, peer.f_test("x0 = 1, x1 = 0").fvalue)
    assert (fit.cov_type, fit.use_t) == (peer.cov_type, peer.use_t)


def test_collinearity_agrees_with_its_definitions():
    found = ss.collinearity("tox ~ .", WASTE)
    x = np.column_stack([np.ones(19), WASTE.drop(columns="tox")])
    assert_close(found.vif, [variance_inflation_factor(x, j) for j in range(1, 9)])
    _, d, right = np.linalg.svd(x / np.linalg.norm(x, axis=0), full_matrices=False)
    shares = (right / d[:, None]) ** 2
    assert_close(found.condition_indices, d[0] / d)
    assert_close(found.variance_proportions, shares / shares.sum(axis=0))
    assert ["Intercept", "pH"] in found.near.values()
    eigenvalues = np.linalg.eigvalsh(np.corrcoef(x[:, 1:].T))
    centred = ss.collinearity("tox ~ .", WASTE, center=True)
    assert_close(centred.condition_number**2, eigenvalues[-1] / eigenvalues[0])


@pytest.mark.parametrize("n", [20, 4000])
def test_collinearity_names_exact_dependencies(n):
    data = table(n, 5).eval("a = 2 * x0 - x1 + 7").eval("b = -x3").assign(flat=4.0)
    found = ss.collinearity("y ~ .", data)
    assert found.exact["a"].round(8).to_dict() == {"x0": 2, "x1": -1, "Intercept": 7}
    assert found.exact["b"].round(8).to_dict() == {"x3": -1}
    assert found.exact["flat"].to_dict() == {"Intercept": 4}
    assert list(found.vif.index[np.isfinite(found.vif)]) == ["x2", "x4"]
    assert "a = 2 x0 - 1 x1 + 7" in repr(found)


def test_collinearity_of_wide_data_lists_only_what_is_informative():
    data = table(10, 40).assign(x3=lambda frame: frame["x0"] * 3)
    found = ss.collinearity("y ~ .", data)
    assert (list(found.exact), found.rank, found.condition_number) == (["x3"], 9, np.inf)
