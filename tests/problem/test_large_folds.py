"""Folds large enough to be tridiagonalised, against literal refits."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.analysis.tuning import QUICK_NESTING
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.pcr import PCR
from shrinkstats.methods.pls import PLS
from shrinkstats.methods.ridge import Ridge
from shrinkstats.problem import Problem
from shrinkstats.validation.crossval import split_errors
from tests.simulate import assert_close, table

SHAPES = {"wide": (302, 420), "between": (302, 215), "tall": (900, 205)}


def awkward(shape):
    data, rows = table(*SHAPES[shape], responses=("y", "y2")), np.arange(SHAPES[shape][0])
    return data.assign(x7=0.1, x8=np.where(rows == 1, 7.3, 0.1), x9=data["x9"] + 1e6), rows % 4


@pytest.fixture
def decomposed(monkeypatch):
    """The sizes of the training sets whose whole spectrum is found."""
    sizes, original = [], Problem._decompose
    monkeypatch.setattr(Problem, "_decompose", lambda self: sizes.extend(self.n) or original(self))
    return sizes


def literal_errors(method, formula, data, folds, weights, **options):
    squares = 0.0
    for fold in range(4):
        test = folds == fold
        # An unpenalized constant changes no fit, but keeps it off the routes under test.
        train, new = data[~test].assign(one=1.0), data[test].assign(one=1.0)
        fit = method(formula, train, weights=weights[~test], unpenalized="one", **options)
        squares += weights[test] @ (new["y"] - fit.predict(new)) ** 2
    return squares / weights.sum()


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("method", "name", "values"),
    [(ss.ridge, "delta", [np.inf, 30, 0.1]), (ss.pcr, "ncomp", [3, 25])],
)
def test_tuning_needs_no_spectrum_of_a_fold(method, name, values, shape, standardize, decomposed):
    data, folds = awkward(shape)
    weights, options = np.linspace(0.5, 2, len(data)), {"standardize": standardize}
    fit = method("y ~ . - y2", data, cv=folds, weights=weights, **options, **{name: values})
    predicted = fit.cv.predictions
    assert set(decomposed) == {len(data)}
    assert_close(fit.rmse_cv**2, np.average((data["y"] - predicted) ** 2, weights=weights))
    literal = [
        literal_errors(method, "y ~ . - y2", data, folds, weights, **options, **{name: value})
        for value in values
    ]
    assert_close(fit.cv.table["mse"], literal)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("change", ["nothing", "copies", "off_centre", "no_intercept"])
def test_least_squares_of_several_responses(shape, change):
    data, folds = awkward(shape)
    if change == "copies":
        data.iloc[5], data["x3"] = data.iloc[6], data["x2"]
    if change == "off_centre":
        data.loc[[0, len(data) // 2, len(data) - 1], "x3"] += 1e7
        folds[[0, len(data) // 2, len(data) - 1]] = 0
    formula = "y + y2 ~ 0 + . - x9 - x7" if change == "no_intercept" else "y + y2 ~ ."
    fit = ss.ridge(formula, data, delta=0, cv=folds)
    literal = ss.ridge(formula, data[folds > 0], delta=0).predict(data[folds == 0][1:-1])
    assert_close(fit.cv.predictions.loc[literal.index], literal)


@pytest.mark.parametrize("shape", ["between", "tall"])
def test_a_criterion_has_its_degrees_of_freedom_in_the_folds(shape):
    (data, folds), options = awkward(shape), {"delta": [3000, 300, 30, 3], "select": "bic"}
    fit = ss.ridge("y ~ . - y2", data, cv=folds, **options)
    literal = pd.concat(
        ss.ridge("y ~ . - y2", data[folds != k], **options).predict(data[folds == k])
        for k in range(4)
    )
    unexplained = ((data["y"] - literal) ** 2).mean() / data["y"].var(ddof=0)
    assert fit.rsquared_nested == pytest.approx(1 - unexplained)


def test_pls_that_fits_every_row_early_is_not_decomposed(decomposed):
    random = np.random.default_rng(0)
    data = pd.DataFrame(random.integers(3, size=(40, 8000))).add_prefix("x")
    data, folds = data.assign(y=random.normal(size=40)), np.arange(40) % 4
    fit = ss.pls("y ~ .", data, ncomp=20, cv=folds)
    predicted = fit.cv.predictions
    assert not decomposed
    assert_close(predicted, ss.ridge("y ~ .", data, delta=0, cv=folds).cv.predictions)


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        (Ridge(), {"delta": np.ones(200)}),
        (PCR(), {"ncomp": np.arange(161)}),
        (PLS(), {"ncomp": np.arange(81)}),
    ],
)
@pytest.mark.parametrize("shape", [(645, 700), (1000, 1000), (999, 1000)])
def test_ten_nested_folds_count_as_quick_up_to_a_thousand_square(method, grid, shape):
    assert 55 * method.cost(*shape, Grid(grid)) <= QUICK_NESTING


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("p", [420, 1800])
def test_fine_spectra_keep_their_digits_without_the_exact_route(standardize, p, decomposed):
    random, folds = np.random.default_rng(0), np.arange(302) % 4
    centres, amounts = random.uniform(0, 1, (30, 1)), random.lognormal(0, 0.4, (302, 30))
    x = amounts @ np.exp(-(((np.linspace(0, 1, p) - centres) / 0.1) ** 2))
    data = pd.DataFrame(x + 1e-5 * random.standard_normal(x.shape)).add_prefix("x")
    data["y"] = amounts[:, 0] + 0.2 * random.standard_normal(302)
    weights, options = np.linspace(0.5, 2, 302), {"standardize": standardize}
    largest = np.linalg.norm((x - x.mean(0)) / (x.std(0) if standardize else 1), 2) ** 2
    deltas = largest * np.array([1e-3, 1e-9, 2e-11])
    errors = ss.ridge("y ~ .", data, delta=deltas, cv=folds, weights=weights, **options).cv.table
    assert set(decomposed) == {len(data)}
    literal = [
        literal_errors(ss.ridge, "y ~ .", data, folds, weights, delta=delta, **options)
        for delta in deltas
    ]
    np.testing.assert_allclose(errors["mse"], literal, rtol=1e-9)
    fit = ss.ridge("y ~ .", data, delta=deltas[-1], **options)
    exact = ss.ridge("y ~ .", data.assign(one=1.0), delta=deltas[-1], unpenalized="one", **options)
    assert_close(fit.params, exact.params.drop("one"), 1e-8)
    assert fit.df_model == pytest.approx(exact.df_model, rel=1e-6)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(
    ("method", "name", "value"), [(ss.ridge, "delta", 50.0), (ss.pcr, "ncomp", 4)]
)
def test_rotated_folds_are_not_spoiled_by_an_extreme_row(method, name, value, standardize):
    data, folds = table(130, 4000).assign(x7=0.1), np.arange(130) % 10
    data.iloc[3] *= 1e5
    options = {name: value, "standardize": standardize}
    fit = method("y ~ .", data, cv=folds, screen=False, **options)
    plan, grid = fit._analysis.study.plans[0], fit._analysis.parts["choice"].grid
    errors = np.concatenate([each for _, each in split_errors(plan, fit._analysis.model, grid)])
    literal = method("y ~ .", data[folds != 3], **options).predict(data[folds == 3])
    assert errors[3].item() == pytest.approx(((data["y"] - literal) ** 2).sum(), rel=1e-8)


@pytest.mark.parametrize("delta", [300.0, 1.0, 1e-3])
def test_non_negative_ridge_on_wide_data_meets_its_conditions(delta):
    data = table(40, 1500)
    fit = ss.ridge("y ~ .", data, delta=[3000, 300, 1, 1e-3], lower=0, standardize=False, cv=4)
    x, y = (part - part.mean(axis=0) for part in (data.drop(columns="y"), data["y"]))
    stacked = np.vstack([x, np.sqrt(delta) * np.eye(1500)])
    slopes = fit.path.loc[delta].iloc[1:].to_numpy()
    gradient = stacked.T @ (np.append(y, np.zeros(1500)) - stacked @ slopes)
    assert slopes.min() == 0
    assert np.where(slopes > 0, np.abs(gradient), gradient).max() < 1e-9 * np.abs(y @ x).max()


def fine(n, p):
    random = np.random.default_rng(0)
    centres, amounts = random.uniform(0, 1, (30, 1)), random.lognormal(0, 0.4, (n, 30))
    x = amounts @ np.exp(-(((np.linspace(0, 1, p) - centres) / 0.1) ** 2))
    data = pd.DataFrame(x + 1e-4 * random.standard_normal(x.shape)).add_prefix("x")
    return data.assign(x7=0.1, y=amounts[:, 0] + 0.2 * random.standard_normal(n))


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("n", "p"), [(302, 420), (302, 1800), (900, 205)])
def test_small_components_of_spectra_need_no_svd_of_a_fold(n, p, standardize, decomposed):
    data, folds, weights = fine(n, p), np.arange(n) % 4, np.linspace(0.5, 2, n)
    counts, options = [2, 22, 30, 90], {"standardize": standardize}
    errors = ss.pcr("y ~ .", data, ncomp=counts, cv=folds, weights=weights, **options).cv.table
    assert set(decomposed) == {n}
    literal = [
        literal_errors(ss.pcr, "y ~ .", data, folds, weights, ncomp=count, **options)
        for count in counts
    ]
    np.testing.assert_allclose(errors["mse"], literal, rtol=1e-8)


def test_components_beyond_the_rank_are_left_to_the_svd():
    random, folds, weights = np.random.default_rng(0), np.arange(302) % 4, np.ones(302)
    x = random.standard_normal((302, 45)) @ random.standard_normal((45, 420))
    data = pd.DataFrame(x).add_prefix("x").assign(y=random.standard_normal(302))
    errors = ss.pcr("y ~ .", data, ncomp=[45, 60], cv=folds).cv.table["mse"]
    np.testing.assert_allclose(
        errors, literal_errors(ss.pcr, "y ~ .", data, folds, weights, ncomp=45)
    )
