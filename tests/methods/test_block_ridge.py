"""Ridge with blocks, random intercepts and smooths, against lme4, mgcv and brute force."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.optimize

import shrinkstats as ss
from tests.simulate import assert_close, table

R = json.loads((Path(__file__).parents[1] / "reference" / "priors.json").read_text())
DATA = pd.DataFrame(R["data"])
MIXED = {
    "one": "y ~ x + (1|site)",
    "crossed": "crossed ~ x + (1|site) + (1|batch)",
    "flat": "flat ~ x + (1|site)",
}


@pytest.mark.parametrize("name", MIXED)
def test_random_intercepts_are_lme4s(name):
    fit, expected = ss.ridge(MIXED[name], DATA, unpenalized="x"), R[name]
    np.testing.assert_allclose(fit.fittedvalues, expected["fitted"], atol=1e-5)
    sd = fit.variance_components["sd"]
    for block in sd.index:
        assert sd[block] == pytest.approx(expected["sd"][block.split("|")[1].strip(" )")], abs=1e-5)
    assert np.sqrt(fit.scale) == pytest.approx(expected["sd"]["Residual"], abs=1e-5)
    assert fit.bse["x"] == pytest.approx(expected["se"][1], rel=0.05)
    if name != "crossed":
        assert list(fit.random_effects.index) == list(range(1, 13))
        np.testing.assert_allclose(fit.random_effects, expected["site"], atol=1e-5)


def test_weights_are_lme4s():
    fit = ss.ridge(MIXED["one"], DATA, unpenalized="x", weights="w")
    np.testing.assert_allclose(fit.fittedvalues, R["weighted"]["fitted"], atol=1e-5)


def test_smooths_are_mgcvs():
    fit, se = ss.ridge("wavy ~ s(t) + s(x)", DATA), np.array(R["smooth"]["se"])
    assert (np.abs(fit.fittedvalues - R["smooth"]["fitted"]) < 0.05 * se).all()
    ours = fit.get_prediction(method="posterior").summary_frame()["mean_se"]
    assert 0.95 < np.median(ours / se) < 1.4


@pytest.mark.parametrize(("n", "p"), [(40, 12), (25, 60)])
def test_the_variances_maximise_the_literal_likelihood(n, p):
    data = table(n, p)
    fit = ss.ridge("y ~ block(x0 + x1 + x2) + .", data, standardize=False)
    x, y = data.drop(columns="y"), data["y"].to_numpy()
    parts = x.iloc[:, 3:].to_numpy(), x.iloc[:, :3].to_numpy()
    contrasts = scipy.linalg.null_space(np.ones((1, n)))

    def deviance(variances):
        v = np.eye(n) + sum(t * part @ part.T for t, part in zip(variances, parts, strict=True))
        v, z = contrasts.T @ v @ contrasts, contrasts.T @ y
        return np.linalg.slogdet(v)[1] + (n - 1) * np.log(z @ np.linalg.solve(v, z))

    found = 1 / fit.variance_components["delta"].to_numpy()
    searched = [
        scipy.optimize.minimize(lambda t: deviance(np.exp(t)), start, bounds=[(-25, 12)] * 2).fun
        for start in ([0, 0], [-4, 2], [2, -4])
    ]
    assert deviance(found) <= min(searched) + 1e-6


def test_one_block_is_plain_ridge_by_reml():
    data = table(40, 6)
    plain, block = ss.ridge("y ~ .", data, select="reml"), ss.ridge("y ~ block(.)", data)
    assert_close(block.params, plain.params, 1e-6)
    assert_close(block.variance_components, plain.variance_components, 1e-5)
    assert_close(block.conf_int(), plain.conf_int(), 1e-4)
    assert_close(*(fit.get_influence().hat_matrix_diag for fit in (block, plain)), 1e-6)


def test_two_blocks_cut_the_error_of_one():
    random, errors = np.random.default_rng(0), []
    for _ in range(4):
        x = random.standard_normal((600, 305))
        data = pd.DataFrame(x, columns=[f"x{j}" for j in range(305)])
        data["y"] = x[:, :5].sum(axis=1) + random.standard_normal(600)
        fits = [ss.ridge(f, data[:100]) for f in ("y ~ block(cols('x0', 'x4')) + .", "y ~ .")]
        errors.append([np.std(fit.predict(data[100:]) - data["y"][100:]) for fit in fits])
    blocks, plain = np.mean(errors, axis=0)
    assert blocks < 2 / 3 * plain


def test_the_variances_are_estimated_again_in_each_fold():
    formula, folds = "crossed ~ x + s(t) + (1|site)", np.arange(120) % 3
    fit = ss.ridge(formula, DATA, cv=folds)
    for k in range(3):
        literal = ss.ridge(formula, DATA[folds != k], cv=False).predict(DATA[folds == k])
        assert_close(fit.cv.predictions[folds == k], literal, 1e-6)
    assert fit.rsquared_nested == fit.rsquared_cv


@pytest.mark.parametrize("options", [{}, {"groups": "site"}])
def test_a_new_level_predicts_no_effect_with_a_wider_interval(options):
    fit = ss.ridge(MIXED["one"], DATA, unpenalized="x", **options)
    frame = fit.get_prediction(pd.DataFrame({"x": 0.5, "site": [3, 99]})).summary_frame()
    assert_close(frame["mean"][1], fit.params["Intercept"] + 0.5 * fit.params["x"])
    seen, new = frame["obs_ci_upper"] - frame["mean"]
    spread = np.hypot(*R["one"]["sd"].values())
    assert seen < 1.96 * spread < new < 2.4 * spread


def test_a_variance_of_zero_leaves_no_coefficient_certain():
    fit = ss.ridge(MIXED["flat"], DATA, unpenalized="x")
    assert fit.variance_components["delta"].iloc[0] == np.inf
    assert (fit.bse > 1e-3).all()


@pytest.mark.parametrize("rows", [False, True])
def test_it_is_saved_reported_and_compared_like_any_fit(tmp_path, rows):
    fit = ss.ridge("crossed ~ block(x + w) + s(t) + (1|site)", DATA, cv=4)
    fit.save(tmp_path / "fit.model", data=rows)
    loaded, new = ss.load(tmp_path / "fit.model"), DATA[:3].assign(site=[1, 2, 99])
    assert loaded.summary().as_text() == fit.summary().as_text()
    pd.testing.assert_frame_equal(*(f.get_prediction(new).summary_frame() for f in (loaded, fit)))
    loaded.report(tmp_path / "fit.html")
    assert "restricted maximum likelihood" in (tmp_path / "fit.html").read_text(encoding="utf-8")
    assert ss.compare(fit, ss.ridge("crossed ~ x + w + t", DATA, cv=4)).best.params.equals(
        fit.params
    )


@pytest.mark.parametrize("options", [{"select": "1se"}, {"delta": 0}, {"delta": [1, 2]}, {"df": 2}])
def test_other_tuning_is_refused(options):
    with pytest.raises(ss.OptionError, match="block"):
        ss.ridge(MIXED["one"], DATA, **options)


def test_delta_fixes_the_terms_outside_blocks():
    fit = ss.ridge(MIXED["one"], DATA, delta=7)
    assert fit.variance_components.loc["penalized terms", "delta"] == pytest.approx(7)
