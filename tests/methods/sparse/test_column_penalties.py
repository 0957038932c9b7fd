"""Penalty factors, bounds and adaptive weights; glmnet's numbers come from penalties.R."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy

import shrinkstats as ss
from shrinkstats.methods.sparse import lasso_path
from shrinkstats.methods.sparse.column_penalties import ColumnPenalties
from tests.methods.sparse.designs import DESIGNS, centred_problem, correlated, dense, equations
from tests.simulate import assert_close, predictors, table

GLMNET = json.loads((Path(__file__).parents[2] / "reference" / "penalties.json").read_text())
DATA = pd.DataFrame(GLMNET["x"]).rename(columns=lambda j: f"x{j + 1}").assign(y=GLMNET["y"])
FREE, FACTORS = ["x3", "x4"], {"x1": 0.5, "x2": 2, "x3": 0, "x5": 3}
CASES = {
    "unpenalized": {"unpenalized": FREE},
    "weighted": {"unpenalized": FREE, "weights": np.array(GLMNET["weights"])},
    "no_intercept": {"standardize": False},
    "no_intercept_scaled": {"standardize": dict(DATA.drop(columns="y").std(ddof=0))},
    "no_intercept_unpenalized": {"standardize": False, "unpenalized": FREE},
    "factors": {"penalty_factor": FACTORS | {"x8": np.inf}},
    "nonnegative": {"lower": 0},
    "boxed": {"penalty_factor": FACTORS, "lower": -0.4, "upper": {"x1": 0.3, "x8": 0.5}},
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    ("method", "names", "theirs"),
    [
        (ss.lasso, ["lam"], 0.2),
        (ss.elastic_net, ["lam", "delta"], (0.2, 0.4)),
        (ss.ridge, ["delta"], 0.2),
    ],
)
def test_a_converted_penalty_gives_glmnets_fit(method, names, theirs, case):
    formula, expected = "y ~ 0 + ." if "no_int" in case else "y ~ .", GLMNET["fits"][case]
    first = method(formula, DATA, **dict.fromkeys(names, 1.0), **CASES[case])
    ours = np.atleast_1d(ss.convert_penalty(theirs, first, from_="glmnet"))
    fit = first.at(**dict(zip(names, ours, strict=True)))
    assert_close(fit.params, expected[method.__name__][-len(fit.params) :], 1e-8)
    assert_close(ss.convert_penalty(None, fit, to="glmnet"), theirs)


def test_glmnets_scaling_without_an_intercept_is_not_ours():
    with pytest.raises(ss.OptionError, match="root mean square"):
        ss.convert_penalty(None, ss.lasso("y ~ 0 + .", DATA, lam=1), to="glmnet")


def random_penalties(random, x, y):
    p, size = x.shape[1], np.linalg.norm(y) / np.maximum(np.linalg.norm(x, axis=0), 1e-9)
    factors = random.choice([0.2, 1, 1, 5], p)
    factors[random.integers(p, size=random.integers(3))] = 0
    lower, upper = random.choice([0, 0.02, 0.3, np.inf], (2, p)) * size
    return ColumnPenalties.of(p, factors * random.uniform(0.5, 2, p), factors, -lower, upper)


def worst_miss(x, y, b, lam, delta, own):
    """The steepest descent along any open axis, as a multiple of the documented tolerance."""
    gradient, charge = x.T @ (y - x @ b) - delta * own.l2 * b, lam / 2 * own.l1
    up = np.where(b < own.upper, gradient - np.where(b >= 0, charge, -charge), 0)
    down = np.where(b > own.lower, -gradient - np.where(b <= 0, charge, -charge), 0)
    norms = np.linalg.norm(x, axis=0)
    floor = 1.5e-14 * (norms * (np.linalg.norm(y) + norms @ np.abs(b)) + delta * own.l2 * np.abs(b))
    assert np.all((own.lower <= b) & (b <= own.upper))
    return np.max(np.maximum(up, down) / np.maximum(2e-8 * charge + floor, 1e-300))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("n", "p"), [(30, 8), (12, 40), (20, 500)])
@pytest.mark.parametrize("seed", range(4))
def test_optimality_conditions_hold_with_factors_and_bounds(design, n, p, seed):
    x, y = centred_problem(design, seed, n, p, scaled=True)
    own, delta = random_penalties(np.random.default_rng(seed), x, y), [0, 1e-3, 1, 300][seed]
    problem = replace(equations(x, y, p > n), given_penalties=own)
    lams = np.append(2 * np.abs(problem.sxy).max() * np.geomspace(20, 1e-4, 15), 0)
    for lam, b in zip(lams, dense(lasso_path.fits_at(problem, lams, delta), p), strict=True):
        assert worst_miss(x, y, b, lam, delta, own) <= 1


@pytest.mark.parametrize("seed", range(4))
def test_each_column_enters_at_its_knot(seed):
    x, y = centred_problem(correlated, seed, 30, 10, scaled=True)
    y = y + np.random.default_rng(seed).normal(size=30)
    own = random_penalties(np.random.default_rng(seed), x, y)
    problem = replace(equations(x, y, False), given_penalties=own)
    columns, lams = lasso_path.entries(problem, 0.5 * seed, 1e-3, 10)
    assert np.isfinite(lams).sum() > 2
    for column, lam in zip(columns[np.isfinite(lams)], lams[np.isfinite(lams)], strict=True):
        fits = lasso_path.fits_at(problem, lam * np.array([1.0001, 0.9999]), 0.5 * seed)
        assert list(dense(fits, 10)[:, column] != 0) == [False, True]


def test_no_penalty_and_no_negative_slope_is_nonnegative_least_squares():
    x = DATA.drop(columns="y")
    fit = ss.lasso("y ~ 0 + .", DATA, lam=0, lower=0)
    assert_close(fit.params, scipy.optimize.nnls(x, DATA["y"])[0])


def test_a_zero_factor_is_an_unpenalized_term():
    fit = ss.elastic_net(
        "y ~ .", DATA, penalty_factor=dict.fromkeys(FREE, 0), cv=4, lam=[np.inf, 5, 1], delta=3
    )
    other = ss.elastic_net("y ~ .", DATA, unpenalized=FREE, cv=4, lam=[np.inf, 5, 1], delta=3)
    assert_close(fit.path, other.path)
    assert_close([fit.rsquared_cv, fit.df_model], [other.rsquared_cv, other.df_model])


def test_a_tiny_factor_does_not_keep_the_others_out_of_the_grid():
    fit = ss.lasso("y ~ .", DATA, penalty_factor={"x7": 1e-7}, cv=4)
    assert fit.rsquared_cv > ss.lasso("y ~ .", DATA, cv=4).rsquared_cv - 0.02


def test_a_terms_name_stands_for_all_its_columns_and_bounds_are_never_passed():
    data = DATA.assign(site=np.array([*"abcd"])[np.argsort(np.argsort(DATA["y"])) // 10])
    upper = pd.Series({"site": 0.1, "site[d]": 0.7, "x1": 0.3})
    fit = ss.lasso("y ~ x1 + site", data, lam=0.1, upper=upper, lower=-0.9)
    assert_close(fit.params[["site[a]", "site[c]", "site[d]"]], [-0.9, 0.1, 0.7], 1e-14)
    assert fit.params["site[d]"] <= 0.7
    assert fit.df_model == (~fit.params[1:].round(12).isin([-0.9, 0, 0.1, 0.3, 0.7])).sum()


def test_adaptive_weights_come_from_ridge_by_gcv():
    data = table(40, 6)
    x = predictors(data)
    largest = np.linalg.eigvalsh(40 * x.corr())[-1]
    first = ss.ridge("y ~ .", data, delta=largest * np.logspace(3, -10, 53), select="gcv")
    sizes = (first.params[1:] * x.std()).abs()
    literal = ss.lasso("y ~ .", data, lam=0.7, penalty_factor=sizes.max() / sizes)
    assert_close(ss.lasso("y ~ .", data, lam=0.7, adaptive=True).params, literal.params)


@pytest.mark.parametrize("data", [True, False])
def test_factors_and_bounds_are_saved(tmp_path, data):
    fit = ss.lasso("y ~ .", DATA, adaptive=True, penalty_factor=pd.Series(FACTORS), lower=0, cv=4)
    fit.save(tmp_path / "fit.model", data=data)
    loaded = ss.load(tmp_path / "fit.model")
    assert loaded.summary().as_text() == fit.summary().as_text()
    assert loaded.entry_order.equals(fit.entry_order)
    if data:
        assert_close(loaded.refit(drop=0).params, fit.refit(drop=0).params)
        assert loaded.stability(4).equals(fit.stability(4))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"penalty_factor": {"x11": 1}}, "Did you mean 'x1'"),
        ({"penalty_factor": {"x1": -1}}, "at least 0, not -1"),
        ({"penalty_factor": {"x1": np.nan}}, "at least 0, not nan"),
        ({"penalty_factor": [1, 2]}, "2 values for 8"),
        ({"penalty_factor": "x1"}, "must be a number"),
        ({"lower": 0.5}, "offset"),
        ({"upper": {"x3": 0}, "unpenalized": "x3"}, "which is unpenalized"),
        ({"lower": 0, "relax": True}, "undo the bounds"),
        ({"adaptive": 2}, "True or False"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.lasso("y ~ .", DATA, **arguments)


@pytest.mark.parametrize(("n", "p"), [(40, 6), (20, 300)])
def test_ridges_factors_are_scales(n, p):
    data, factors = table(n, p), np.random.default_rng(0).uniform(0.2, 5, p)
    scales = dict(predictors(data).std(ddof=0) * np.sqrt(factors))
    fit = ss.ridge("y ~ .", data, delta=3, penalty_factor=factors)
    scaled = ss.ridge("y ~ .", data, delta=3, standardize=scales)
    assert_close(fit.params, scaled.params)
    assert_close(fit.df_model, scaled.df_model)


def test_a_bounded_ridge_is_compared_saved_and_reported(tmp_path):
    fits = ss.compare("y ~ .", DATA, methods={"a": "ridge", "b": ("ridge", {"lower": 0})}).fits
    assert fits["a"].params[1:].min() < 0 == fits["b"].params[1:].min()
    fits["b"].save(tmp_path / "fit.model")
    assert ss.load(tmp_path / "fit.model").summary().as_text() == fits["b"].summary().as_text()
    fits["b"].report(tmp_path / "fit.html")
    # Once in the summary, and once in the methods paragraph.
    assert (tmp_path / "fit.html").read_text().count("bounded to be at least 0") == 2


def test_ridge_refuses_bounds_beside_blocks():
    with pytest.raises(ss.OptionError, match="by REML"):
        ss.ridge("y ~ x1 + block(x2 + x3)", DATA, lower=0)
