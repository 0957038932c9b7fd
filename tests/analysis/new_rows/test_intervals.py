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
    fit = method(formula, train, cv=folds, **options)
    frame = fit.get_prediction(new, method="jackknife+").summary_frame(0.1)
    expected = literal_cv_plus(lambda d: method(formula, d, **options), train, folds, new, 0.1)
    assert_close(frame[LIMITS], expected)
    assert set(frame["method"]) == {"jackknife+" if n_folds == 24 else "CV+"}


def test_too_few_rows_get_a_t_interval_or_the_posterior():
    data = table(20, 4)
    train, new = data[:15], data[15:]
    fit = ss.pls("y ~ .", train, ncomp=2)
    frame = fit.get_prediction(new, method="jackknife+").summary_frame()
    assert set(frame["method"]) == {"held-out t"}
    assert_close(frame["obs_ci_upper"], fit.predict(new) + stats.t.ppf(0.975, 15) * fit.rmse_cv)
    fit = ss.pls("y ~ .", train, ncomp=0)
    frame = fit.get_prediction(new).summary_frame(0.01)
    assert set(frame["method"]) == {"held-out t"}
    assert_close(frame["obs_ci_upper"], fit.predict(new) + stats.t.ppf(0.995, 15) * fit.rmse_cv)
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
    assert set(predicted.summary_frame(0.2)["method"]) == {"held-out quantile"}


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
    assert_close(frame[["median", *LIMITS]], roots.clip(lower=0) ** 2)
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
    assert frame["method"].tolist() == ["exact", "held-out quantile"]
    assert frame["outlier"].iloc[1] == "orthogonal"


def test_bad_requests_are_refused():
    fit = ss.pls("y ~ .", table(20, 3))
    with pytest.raises(ss.OptionError, match="for ridge"):
        fit.get_prediction(method="posterior")
    with pytest.raises(ss.OptionError, match="obs=True"):
        fit.get_prediction().conf_int()
    with pytest.raises(ss.OptionError, match="alpha"):
        fit.get_prediction().summary_frame(95)


def proportional(n, seed=0):
    random = np.random.default_rng(seed)
    x = random.gamma(2, size=(n, 3))
    level = 1 + x @ [2, 1, 0]
    return {"x": x, "y": level * (1 + 0.15 * random.standard_normal(n))}


def test_the_width_equals_a_literal_fit_of_the_bent_line():
    train, new = proportional(70), proportional(9, 1)
    fit = ss.pls("y ~ x", train, ncomp=2, cv=7)
    y, held, folds = train["y"], fit.cv.predictions.to_numpy(), fit.cv.folds.to_numpy()
    errors = np.abs(y - held)
    held = held - [y[folds != fold].mean() for fold in folds] + y.mean()

    def line(kept, at):
        def columns(values):
            u = (values - np.median(held)) / held.std()
            return np.c_[np.ones(len(u)), u.clip(min=0), (-u).clip(min=0)]

        rows = np.r_[columns(held[kept]), np.sqrt(5) * np.eye(3)[1:]]
        slopes = np.linalg.lstsq(rows, np.r_[errors[kept], 0, 0])[0]
        return np.maximum(columns(at) @ slopes, 0.4 * errors.mean())

    scores = [errors[i] / line(np.arange(70) != i, held[[i]])[0] for i in range(70)]
    mean, ends = fit.predict(new).to_numpy(), fit.fittedvalues.agg(["min", "max"])
    sizes = np.maximum(line(slice(None), mean), line(slice(None), mean.clip(*ends)))
    assert np.ptp(sizes) > 0.5 * sizes.min()
    limits = fit.get_prediction(new).conf_int(obs=True, alpha=0.1)
    assert_close(limits, mean[:, None] + np.outer(sizes * np.sort(scores)[63], [-1, 1]))


@pytest.mark.parametrize(
    "options",
    [{}, {"cv": 5, "repeats": 2}, {"groups": np.arange(600) // 3}, {"split": "forward", "cv": 5}],
)
def test_both_ends_are_covered_when_errors_are_proportional(options):
    new = proportional(4000, 1)
    frame = ss.ridge("y ~ x", proportional(600), **options).get_prediction(new).summary_frame()
    inside = (frame["obs_ci_lower"] < new["y"]) & (new["y"] < frame["obs_ci_upper"])
    assert inside.groupby(pd.qcut(frame["mean"], 5), observed=True).mean().between(0.9, 0.99).all()


def test_a_fit_to_noise_has_intervals_of_one_width():
    data = table(40, 3).assign(y=np.random.default_rng(1).standard_normal(40))
    limits = ss.ridge("y ~ .", data, delta=1e4).get_prediction().conf_int(obs=True)
    assert np.ptp(np.diff(limits)) < 1e-12


def test_a_higher_level_never_gets_a_narrower_interval():
    data = table(60, 3)
    data.loc[5, "y"] += 40
    predicted = ss.ridge("y ~ .", data).get_prediction(data[:1])
    widths = [np.diff(predicted.conf_int(True, alpha)).item() for alpha in (0.1, 0.02, 0.01, 1e-4)]
    assert widths == sorted(widths)


def test_predictions_beyond_the_fitted_values_are_marked():
    data = table(230, 3).assign(x0=lambda d: d["x0"].mask(d.index == 200))
    fit, new = ss.pls("y ~ .", data[:30]), data[30:]
    marked = fit.get_prediction(new).summary_frame()["extrapolated"]
    inside = fit.predict(new).between(*fit.fittedvalues.agg(["min", "max"]))
    assert marked.drop(200).tolist() == (~inside.drop(200)).tolist()
    assert marked.any()
    assert marked[200] is pd.NA
    assert not fit.get_prediction().summary_frame()["extrapolated"].any()


@pytest.mark.parametrize("method", [ss.ols, ss.pls])
def test_the_mean_on_the_original_scale_is_a_mean(method):
    random = np.random.default_rng(0)
    x = random.standard_normal((3000, 2))
    data = {"x": x, "y": np.exp(x[:, 0] + 0.8 * random.standard_normal(3000))}
    fit, new = method("log(y) ~ x", data), {"x": np.array([[-1.0, 0], [0, 0], [1, 1]])}
    predicted = fit.get_prediction(new, original_scale=True)
    frame, median = predicted.summary_frame(), np.exp([-1, 0, 1])
    np.testing.assert_allclose(frame["median"], median, rtol=0.06)
    np.testing.assert_allclose(frame["mean"] / frame["median"], np.exp(0.8**2 / 2), rtol=0.04)
    assert_close(frame["median"], fit.predict(new, original_scale=True))
    assert_close(frame["mean"], predicted.predicted_mean)
    if method is ss.ols:
        assert frame["mean"].between(frame["mean_ci_lower"], frame["mean_ci_upper"]).all()


def test_the_mean_is_the_average_over_the_held_out_errors():
    data = table(80, 3).assign(y=lambda d: np.exp(np.random.default_rng(3).uniform(size=80)))
    fit = ss.ridge("log(y) ~ .", data, delta=1e4)
    errors = np.log(data["y"]) - fit.cv.predictions
    frame = fit.get_prediction(data[:3], original_scale=True).summary_frame()
    assert_close(frame["mean"], frame["median"] * np.exp(errors - errors.mean()).mean())


@pytest.mark.parametrize("options", [{"cov_type": "HC3"}, {"groups": "g"}])
def test_least_squares_with_a_sandwich_uses_it_for_the_mean(options):
    data = table(120, 2).assign(g=np.arange(120) // 4)
    fit, new = ss.ols("y ~ x0 + x1", data, **options), data[:5]
    frame, x = fit.get_prediction(new).summary_frame(), np.c_[np.ones(5), new[["x0", "x1"]]]
    assert_close(frame["mean_se"] ** 2, np.diag(x @ fit.cov_params().to_numpy() @ x.T))
    assert_close(frame[LIMITS], fit.get_prediction(new, method="held-out").conf_int(obs=True))
    assert set(frame["method"]) == {"held-out quantile"}


def test_progress_moves_while_gaps_are_calibrated(capsys):
    data = table(60, 5)
    new = data[:20].mask(np.eye(20, 6, dtype=bool))
    predicted = ss.pls("y ~ .", data, progress=True).get_prediction(new, missing="impute")
    capsys.readouterr()
    predicted.summary_frame()
    assert "Rows with gaps:  20%" in capsys.readouterr().err


def test_least_squares_gives_up_its_t_interval_for_plainly_uneven_errors():
    train, new = (
        pd.DataFrame(d["x"], columns=list("abc")).assign(y=d["y"])
        for d in (proportional(500), proportional(2000, 1))
    )
    fit, theirs = ss.ols("y ~ a + b", train), smf.ols("y ~ a + b", train).fit()
    expected = theirs.get_prediction(new).summary_frame()
    frame, exact = (fit.get_prediction(new, method=m).summary_frame() for m in ("auto", "exact"))
    assert_close(exact[expected.columns], expected)
    assert_close(frame.iloc[:, :4], expected.iloc[:, :4])
    high = frame["mean"].rank(pct=True) > 0.8
    covered = [new["y"].between(*each[LIMITS].T.to_numpy())[high].mean() for each in (exact, frame)]
    assert covered[0] < 0.85 < 0.91 < covered[1]
