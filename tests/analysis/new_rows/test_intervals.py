"""Prediction intervals, against statsmodels and literal refits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import shrinkstats as ss
from shrinkstats.inference.intervals import HeldOutErrors
from tests.simulate import assert_close, table

LIMITS = ["obs_ci_lower", "obs_ci_upper"]


def literal_cv_plus(refit, data, folds, new, alpha):
    lower, upper = [], []
    for fold in np.unique(folds):
        fit, out = refit(data[folds != fold]), data[folds == fold]
        for residual in (out["y"] - fit.predict(out)).abs():
            lower.append(fit.predict(new) - residual)
            upper.append(fit.predict(new) + residual)
    k = int(np.ceil((1 - alpha) * (len(data) + 1)))
    return np.column_stack([np.sort(lower, axis=0)[-k], np.sort(upper, axis=0)[k - 1]])


def test_least_squares_equals_statsmodels_with_weights():
    data = table(40, 3).assign(w=np.linspace(0.5, 4, 40))
    train, new, formula = data[:30], data[30:], "y ~ x0 + x1 + x2"
    theirs = smf.wls(formula, train, weights=train["w"]).fit()
    expected = theirs.get_prediction(new, weights=new["w"].to_numpy()).summary_frame(0.1)
    frame = ss.ols(formula, train, weights="w").get_prediction(new).summary_frame(0.1)
    assert_close(frame[expected.columns], expected)
    assert set(frame["method"]) == {"exact"}


@pytest.mark.parametrize(
    ("method", "formula", "options", "n_folds"),
    [
        (ss.ridge, "y ~ .", {"delta": 2, "standardize": False}, 24),
        (ss.pls, "y ~ msc(cols('x0', 'x5'))", {"ncomp": 2}, 4),
        (ss.pcr, "y ~ x0 + x1 + x2 + offset(x3) - 1", {"ncomp": 2}, 4),
        (ss.ridge, "y ~ .", {"delta": 5, "unpenalized": "x2"}, 3),
    ],
)
def test_cv_plus_equals_literal_refits(method, formula, options, n_folds):
    data = table(30, 6)
    data.iloc[:, :6] += 9 * np.arange(6)
    train, new, folds = data[:24], data[24:], np.arange(24) % n_folds
    frame = method(formula, train, cv=folds, **options).get_prediction(new).summary_frame(0.1)
    expected = literal_cv_plus(lambda d: method(formula, d, **options), train, folds, new, 0.1)
    assert_close(frame[LIMITS], expected)
    assert set(frame["method"]) == {"jackknife+" if n_folds == 24 else "CV+"}


def test_too_few_rows_get_a_t_interval_or_the_posterior():
    data = table(20, 4)
    train, new = data[:15], data[15:]
    fit = ss.pls("y ~ .", train, ncomp=2)
    frame = fit.get_prediction(new).summary_frame()
    assert set(frame["method"]) == {"held-out t"}
    assert_close(frame["obs_ci_upper"], fit.predict(new) + stats.t.ppf(0.975, 15) * fit.rmse_cv)
    fit = ss.ridge("y ~ .", train, delta=1)
    frame = fit.get_prediction(new).summary_frame()
    assert set(frame["method"]) == {"posterior"}
    assert_close(frame[LIMITS], fit.posterior(integrate=True).predict(new)[LIMITS])
    asked = fit.get_prediction(new, method="posterior").summary_frame(0.2)
    assert_close(asked.iloc[:, :6], fit.posterior().predict(new, 0.2))


def test_groups_count_as_one_row_each():
    data = table(60, 4).assign(g=np.arange(60) // 6)
    predicted = ss.ridge("y ~ .", data, groups="g").get_prediction(data[:2])
    assert set(predicted.summary_frame(0.05)["method"]) == {"held-out t"}
    assert set(predicted.summary_frame(0.2)["method"]) == {"CV+"}


def test_thinning_many_residuals_keeps_the_level():
    random = np.random.default_rng(0)
    residuals, split = random.standard_normal(50_000), np.arange(50_000) % 5
    centres = 0.1 * random.standard_normal((3, 5))
    limits = HeldOutErrors.of(residuals, split, None, 50_000).by_ranks(centres, np.ones(3), 0.1)
    levels = (centres[:, split] + np.abs(residuals) <= limits[:, 1:]).mean(axis=1)
    assert np.abs(levels - 0.9).max() < 0.005


def test_new_weights_narrow_the_interval_and_are_checked():
    data = table(60, 4)
    weights = np.exp(np.linspace(-1, 1, 50))
    fit, new = ss.pls("y ~ .", data[:50], weights=weights), data[50:]
    wide, narrow = (fit.get_prediction(new, weights=w).conf_int(obs=True) for w in (0.5, 2))
    assert (np.diff(narrow) < np.diff(wide)).all()
    scaled = ss.pls("y ~ .", data[:50], weights=100 * weights)
    assert_close(scaled.get_prediction(new, weights=200).conf_int(obs=True), narrow)
    with pytest.warns(ss.ShrinkstatsWarning, match="no weights"):
        fit.get_prediction(new)
    with pytest.raises(ss.OptionError, match="row 50 has 0"):
        fit.get_prediction(new, weights=0)


def test_original_scale_keeps_the_limits_in_order():
    data = table(40, 3).assign(y=lambda d: d["y"] ** 2)
    fit = ss.ridge("sqrt(y) ~ .", data, delta=50)
    roots = fit.get_prediction(data).summary_frame()[["mean", *LIMITS]]
    assert (roots["obs_ci_lower"] < 0).any()
    frame = fit.get_prediction(data, original_scale=True).summary_frame()
    assert_close(frame[roots.columns], roots.clip(lower=0) ** 2)
    both = ss.ridge("log(y) + sqrt(I(y)) + x0 ~ x1", data)
    assert both["log(y)"].predict(data, original_scale=True).name == "y"
    assert both["x0"].predict(data, original_scale=True).name == "x0"


@pytest.mark.parametrize("method", [ss.ols, ss.ridge, ss.pls])
def test_several_responses(method):
    data = table(50, 4, responses=("a", "b"))
    fit, new = method("a + b ~ .", data[:40]), data[40:]
    frame = fit.get_prediction(new).summary_frame()
    pd.testing.assert_frame_equal(frame["b"], fit["b"].get_prediction(new).summary_frame())
    assert_close(frame.xs("mean", axis=1, level=1), fit.predict(new))
    pd.testing.assert_series_equal(fit.validate(new)["b"], fit["b"].validate(new))
    assert_close(fit["b"].outliers(new)["resid"], new["b"] - fit.predict(new)["b"])


def test_least_squares_falls_back_where_a_prediction_is_not_estimable():
    data = table(32, 3).assign(x3=lambda d: d["x0"] + d["x1"])
    new = data[30:].assign(x3=lambda d: d["x3"] + [0, 1])
    frame = ss.ols("y ~ .", data[:30]).get_prediction(new).summary_frame()
    assert frame["method"].tolist() == ["exact", "jackknife+"]
    assert frame["outlier"].iloc[1] == "orthogonal"


def test_validate_follows_its_definitions():
    data = table(90, 4)
    fit, test = ss.pls("y ~ .", data[:40]), data[40:].copy()
    test.iloc[0, 0] = test.iloc[1, -1] = np.nan
    found, test = fit.validate(test, 0.2), test[2:]
    frame, y = fit.get_prediction(test).summary_frame(0.2), test["y"]
    errors = frame["mean"] - y
    rmsep = np.sqrt((errors**2).mean())
    expected = [48, 2, rmsep, errors.mean(), errors.std(), np.polyfit(frame["mean"], y, 1)[0]]
    expected += [1 - rmsep**2 / y.var(ddof=0), y.std() / rmsep]
    expected += [y.between(*frame[LIMITS].T.to_numpy()).mean(), (frame["outlier"] != "none").mean()]
    np.testing.assert_allclose(found, expected, rtol=1e-9)
    with pytest.raises(ss.DataError, match="columns of y"):
        fit.validate(test.drop(columns="y"))


def test_bad_requests_are_refused():
    fit = ss.pls("y ~ .", table(20, 3))
    with pytest.raises(ss.OptionError, match="for ridge"):
        fit.get_prediction(method="posterior")
    with pytest.raises(ss.OptionError, match="obs=True"):
        fit.get_prediction().conf_int()
    with pytest.raises(ss.OptionError, match="alpha"):
        fit.get_prediction().summary_frame(95)
