"""Penalty factors, bounds, adaptive weights and stability with a family."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import shrinkstats as ss
from shrinkstats.generalized import parts
from shrinkstats.results.view import view_of
from tests.generalized.test_fits import FIXED, MEANS, R, both_families, simulated
from tests.simulate import assert_close


@pytest.mark.parametrize(
    "case", R["uneven"], ids=lambda c: f"{c['family']}-{c['alpha']}-{c['bounded']}"
)
def test_factors_and_bounds_give_converged_glmnets_coefficients(case):
    data, alpha = pd.DataFrame(R["x"]).add_prefix("x").assign(y=R[case["family"]]), case["alpha"]
    lam, delta = 2 * len(data) * case["lambda"] * np.array([alpha, (1 - alpha) / 2])
    options = {"family": case["family"], "penalty_factor": R["factors"], "delta": delta}
    options |= {"lower": -0.1, "upper": 0.4} if case["bounded"] else {}
    fit = (
        ss.elastic_net("y ~ .", data, lam=lam, **options)
        if alpha
        else ss.ridge("y ~ .", data, **options)
    )
    np.testing.assert_allclose(fit.params, case["coef"], atol=1e-6)
    assert fit.bse.isna().all()


@both_families
@pytest.mark.parametrize("method", FIXED)
@pytest.mark.parametrize(("n", "p"), [(150, 6), (30, 60)])
@pytest.mark.parametrize("lower", [-np.inf, 0.0])
def test_the_conditions_hold_along_a_tuned_path(family, method, n, p, lower):
    data, factors = simulated(family, n, p), np.r_[0.0, np.inf, np.linspace(0.1, 3, p - 2)]
    fit = getattr(ss, method)(
        "y ~ .", data, family=family, penalty_factor=factors, lower=lower, cv=3
    )
    x, path = data.drop(columns="y").to_numpy(), fit.path.reset_index()
    scaled, used = (x - x.mean(axis=0)) / x.std(axis=0), np.isfinite(factors)
    assert (fit.path["x1"] == 0).all()
    for _, row in path[path.get("delta", path.iloc[:, 0]) < np.inf].iterrows():
        b, f = row.iloc[-p:].to_numpy(), np.where(used, factors, 0.0)
        residuals = data["y"].to_numpy() - MEANS[family](row["Intercept"] + x @ b)
        gradient = residuals @ scaled - row.get("delta", 0.0) * f * b * x.std(axis=0)
        half = row.get("lam", 0.0) / 2 * f
        at_rest = (gradient if lower == 0 else np.abs(gradient)) - half
        misses = np.where(b == 0, at_rest, np.abs(gradient - half * np.sign(b)))[used]
        assert misses.max() <= (1.01e-7 * half.max() + 1e-10 if half.any() else 1e-7 * n)
        assert b.min() >= lower


@both_families
@pytest.mark.parametrize("own", [{"adaptive": True}, {"lower": 0, "penalty_factor": {"x1": 0.3}}])
def test_folds_equal_literal_refits_and_the_model_is_saved(family, own, tmp_path):
    data, folds, options = simulated(family), np.arange(120) % 4, {"family": family, "lam": 4.0}
    fit = ss.lasso("y ~ .", data, cv=folds, **options, **own)
    literal = [
        ss.lasso("y ~ .", data[folds != k], **options, **own).predict(data[folds == k])
        for k in range(4)
    ]
    assert_close(fit.cv_predictions, pd.concat(literal).sort_index(), 1e-6)
    fit.save(tmp_path / "fit.model")
    assert ss.load(tmp_path / "fit.model").summary().as_text() == fit.summary().as_text()
    assert_close(fit.refit().params, fit.params)


def test_adaptive_weights_come_from_one_ridge_fit():
    data = simulated("binomial", 200)
    fit = ss.lasso("y ~ .", data, family="binomial", lam=1.0, adaptive=True)
    whole = parts.training_set(
        view_of(ss.ridge("y ~ .", data, family="binomial", delta=1)).analysis
    )
    deltas = whole.curvature * np.logspace(1, -7, 17)
    likeliest = deltas[whole.marginal_deviances(deltas, 1.0).argmin()]
    sizes = ss.ridge("y ~ .", data, family="binomial", delta=likeliest).params_std.abs()
    same = ss.lasso("y ~ .", data, family="binomial", lam=1.0, penalty_factor=sizes.max() / sizes)
    assert_close(fit.params, same.params, 1e-6)


def test_degrees_of_freedom_allow_for_factors_and_bounds():
    data, factors = simulated("poisson"), np.array([0.0, 1.0, 4.0, 0.5, np.inf])
    fit = ss.ridge("y ~ .", data, family="poisson", delta=30, penalty_factor=factors, lower=-0.05)
    x = data.drop(columns="y")
    moving = (fit.params.iloc[1:] > -0.05 + 1e-12).to_numpy() & np.isfinite(factors)
    assert moving.sum() == 3
    rows = np.c_[np.ones(120), (x / x.std(ddof=0)).to_numpy()[:, moving]]
    products = rows.T * fit.fittedvalues.to_numpy() @ rows
    trace = np.trace(np.linalg.solve(products + 30 * np.diag([0, *factors[moving]]), products))
    assert fit.df_model == pytest.approx(trace - 1, rel=1e-6)


@both_families
def test_stability_finds_the_true_terms(family):
    data = simulated(family, 600, 8)
    lam = 40 if family == "binomial" else 100
    often = ss.lasso("y ~ .", data, family=family, lam=lam).stability(20)
    assert set(often.index[:2]) == {"x0", "x1"}
    assert often.iloc[1] > 0.8 > often.iloc[2]
    with pytest.raises(ss.UnavailableError, match="selects nothing"):
        ss.ridge("y ~ .", data, family=family, delta=1).stability()


def test_compare_takes_a_formula_with_a_family():
    data = simulated("binomial", 150).assign(y=lambda d: d["y"].map({0: "no", 1: "yes"}))
    options = {"family": "binomial", "event": "no", "cv": 4}
    table = ss.compare("y ~ .", data, **options).table
    for name in ("ridge", "lasso", "elastic_net"):
        alone = getattr(ss, name)("y ~ .", data, **options)
        assert table.loc[name, "rsquared_nested"] == pytest.approx(alone.rsquared_nested)
    with pytest.raises(ss.OptionError, match="not for pls"):
        ss.compare("y ~ .", data, methods=["pls", "ridge"], **options)


@pytest.mark.parametrize(("n", "p"), [(60, 150), (300, 120)])
@pytest.mark.parametrize("method", ["ridge", "lasso"])
def test_an_extended_grid_on_spectra_equals_fits_from_scratch(method, n, p):
    random = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, p) - random.uniform(0, 1, (8, 1))) / 0.3) ** 2))
    amounts = random.lognormal(0, 0.5, (n, 8))
    data = pd.DataFrame(amounts @ peaks + 1e-5 * random.normal(size=(n, p))).add_prefix("x")
    data["y"], folds = random.poisson(np.exp(amounts[:, 0] - amounts[:, 1] + 2)), np.arange(n) % 3
    fit = getattr(ss, method)("y ~ .", data, family="poisson", cv=folds)
    table, name = fit.cv_table, "delta" if method == "ridge" else "lam"
    assert table[name].iloc[1] / table[name].iloc[-1] > (1e6 if method == "ridge" else 200)
    for _, row in table.iloc[[-1, -4]].iterrows():
        assert fit.at(**{name: row[name]}).rsquared_cv == pytest.approx(
            row["rsquared_cv"], abs=1e-6
        )


@both_families
@pytest.mark.parametrize("seed", range(6))
def test_the_lasso_is_optimal_on_spectra_that_are_all_but_singular(family, seed):
    random = np.random.default_rng(seed)
    peaks = np.exp(-(((np.linspace(0, 1, 30) - random.uniform(0, 1, (8, 1))) / 0.3) ** 2))
    amounts = random.lognormal(0, 0.5, (150, 8))
    x, signal = (
        amounts @ peaks + 1e-8 * random.normal(size=(150, 30)),
        amounts[:, 0] - amounts[:, 1],
    )
    mean = MEANS[family](signal + 2 if family == "poisson" else 4 * signal)
    y = random.poisson(mean) if family == "poisson" else random.binomial(1, mean)
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    path = ss.lasso("y ~ .", data, family=family, lam=np.geomspace(1, 2e-3, 56), cv=3).path
    means, scaled = MEANS[family](path.to_numpy() @ np.c_[np.ones(150), x].T), scipy.stats.zscore(x)
    norms = np.sqrt((means if family == "poisson" else means * (1 - means)) @ scaled**2)
    # Coefficients in the thousands blur the gradient, by as much as the plain lasso allows.
    sizes = (norms * path.iloc[:, 1:].abs().to_numpy() * x.std(axis=0)).sum(axis=1)
    halves, blur = path.index.to_numpy() / 2, 64 * np.finfo(float).eps * sizes * norms.max(axis=1)
    misses = np.abs((y - means) @ scaled).max(axis=1) - halves
    assert (np.abs(misses) <= 1e-7 * halves + blur).all()
    assert (blur < 0.01 * halves).all()


@pytest.mark.parametrize("method", FIXED)
def test_an_offset_that_leaves_no_variance_still_gives_the_optimum(method):
    data = simulated("binomial").assign(shift=lambda d: 800.0 * (2 * d["y"] - 1))
    data.loc[0, "y"] = 1 - data.loc[0, "y"]
    fit = getattr(ss, method)(
        "y ~ 0 + x0 + x1 + offset(shift)", data, family="binomial", cv=False, **FIXED[method]
    )
    # Only the one wrong row pulls, with a residual of ±1.
    x = data[["x0", "x1"]]
    pull = (2 * data.loc[0, "y"] - 1) * x.iloc[0] / np.sqrt((x**2).mean())
    half, delta = FIXED[method].get("lam", 0.0) / 2, FIXED[method].get("delta", 1.0)
    expected = np.sign(pull) * (pull.abs() - half).clip(lower=0) / delta
    np.testing.assert_allclose(fit.params_std, expected, atol=1e-9)
