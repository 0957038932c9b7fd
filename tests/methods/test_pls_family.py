"""Orthogonal and sparse PLS, against their papers' algorithms written out with deflation."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from tests.simulate import assert_close, predictors, table

SHAPES = pytest.mark.parametrize(("n", "p"), [(30, 8), (20, 90), (1500, 40)])


def centred(data, responses):
    x, y = predictors(data).to_numpy(), data[responses].to_numpy()
    return (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean(axis=0)) / y.std(axis=0)


def unit(vector):
    return vector / np.linalg.norm(vector)


def assert_close_up_to_sign(actual, expected):
    actual, expected = np.asarray(actual), np.transpose(expected)
    assert_close(actual * np.sign((actual * expected).sum(axis=0)), expected, 1e-7)


@SHAPES
def test_opls_equals_trygg_and_wolds_algorithm(n, p):
    data = table(n, p)
    (x, y), scores, weights = centred(data, "y"), [], []
    w = unit(x.T @ y)
    for _ in range(3):
        loading = x.T @ (x @ w)
        weights.append(unit(loading - (w @ loading) * w))
        scores.append(t := x @ weights[-1])
        x = x - np.outer(t, t @ x) / (t @ t)
    fit = ss.opls("y ~ .", data, ncomp=4, cv=4)
    assert_close_up_to_sign(fit.scores, [x @ w, *scores])
    assert_close_up_to_sign(fit.x_weights, [w, *weights])
    assert_close(fit.components["r2y"], [fit.rsquared, 0, 0, 0])


@pytest.mark.parametrize("responses", [["y"], ["y", "y2"]])
def test_opls_predicts_as_pls_and_its_later_factors_are_orthogonal(responses):
    data, formula = table(40, 12, responses=responses), " + ".join(responses) + " ~ ."
    fit, plain = (method(formula, data, ncomp=[4, 5], cv=4) for method in (ss.opls, ss.pls))
    assert_close(fit.params, plain.params)
    assert_close(fit.rsquared_nested, plain.rsquared_nested)
    assert_close(fit.outliers()["t2"], plain.outliers()["t2"])
    products = np.abs(fit.scores.to_numpy().T @ centred(data, responses)[1]).max(axis=1)
    assert products[len(responses) :].max() < 1e-10 < products[: len(responses)].min()


@SHAPES
@pytest.mark.parametrize("responses", [["y"], ["y", "y2"]])
def test_spls_equals_thresholding_with_deflation(n, p, responses):
    data, keep = table(n, p, responses=responses), 4
    (x, y), weights, fitted = centred(data, responses), [], 0
    for _ in range(3):
        v = np.linalg.svd(x.T @ y)[2][0]
        for _ in range(300):
            w = x.T @ (y @ v)
            w = unit(np.sign(w) * (np.abs(w) - np.sort(np.abs(w))[-keep - 1]).clip(min=0))
            v = unit(y.T @ (x @ w))
        t = unit(x @ w)
        x, fitted, weights = x - np.outer(t, t @ x), fitted + np.outer(t, t @ y), [*weights, w]
    fit = ss.spls(" + ".join(responses) + " ~ .", data, ncomp=3, keep=keep, cv=4)
    observed = data[responses].to_numpy()
    expected = fitted * observed.std(axis=0) + observed.mean(axis=0)
    assert_close(fit.fittedvalues.to_numpy().reshape(n, -1), expected, 1e-7)
    assert_close_up_to_sign(fit.x_weights, weights)
    assert fit["y"].selected == list(predictors(data).columns[np.any(weights, axis=0)])


@SHAPES
def test_spls_with_every_predictor_is_pls(n, p):
    data = table(n, p)
    fit, plain = ss.spls("y ~ .", data, ncomp=4, keep=p, cv=4), ss.pls("y ~ .", data, ncomp=4, cv=4)
    for name in ("params", "rsquared_cv", "scores", "loadings", "vip", "components"):
        assert_close(getattr(fit, name), getattr(plain, name))


def test_spls_keeps_copies_together():
    data = table(30, 5)
    best = ss.spls("y ~ .", data, ncomp=1, keep=1).selected[0]
    assert ss.spls("y ~ .", data.assign(copy=-data[best]), ncomp=1, keep=1).selected == [
        best,
        "copy",
    ]


def test_tuned_spls_finds_a_few_predictors_among_noise():
    random = np.random.default_rng(0)
    data = table(80, 200)
    data[:] = random.normal(size=data.shape)
    data["y"] = 0.3 * data["y"] + data[["x1", "x7", "x9"]].sum(axis=1)
    fit = ss.spls("y ~ .", data)
    assert {"x1", "x7", "x9"} <= set(fit.selected)
    assert len(fit.selected) < 30
    assert fit.rsquared_nested > 0.9 > 0.5 > ss.pls("y ~ .", data).rsquared_nested
    assert set(fit.stability(10).index[:3]) == {"x1", "x7", "x9"}


@pytest.mark.parametrize("n_classes", [2, 3])
def test_opls_da_classifies_as_pls_da_with_the_classes_in_its_first_factors(n_classes, tmp_path):
    data = table(60, 12)
    data["y"] = pd.qcut(data["y"], n_classes, labels=[*"abc"][:n_classes])
    fit, plain = (ss.plsda("y ~ .", data, ncomp=4, cv=4, orthogonal=each) for each in (True, False))
    assert_close(fit.predict_proba(data), plain.predict_proba(data))
    means = fit.scores.groupby(data["y"], observed=True).mean().abs().max().to_numpy()
    assert means[n_classes - 1 :].max() < 1e-10 < means[: n_classes - 1].min()
    assert len(fit.plot.s_plot(ax=Figure().subplots()).collections[0].get_offsets()) == 12
    fit.save(tmp_path / "fit.model")
    assert_close(ss.load(tmp_path / "fit.model").transform(data), fit.scores)
