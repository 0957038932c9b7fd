"""The public functions against R's lars, glmnet and leaps; see tests/reference/sparse.R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from tests.simulate import assert_close

REFERENCE = json.loads((Path(__file__).parents[2] / "reference" / "sparse.json").read_text())


def frame(shape):
    x = pd.DataFrame(REFERENCE[shape]["x"]).rename(columns=lambda j: f"x{j + 1}")
    return x.assign(y=REFERENCE[shape]["y"])


@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_the_path_and_its_knots_match_lars(shape):
    lars = REFERENCE["lars"][shape]
    fit = ss.lasso("y ~ .", frame(shape), lam=lars["lam"], standardize=False)
    assert_close(fit.path.iloc[:, 1:], lars["coef"], 1e-9)
    knots = {}
    for action, lam in zip(lars["actions"], lars["lam"], strict=True):
        knots.setdefault(f"x{abs(action)}", lam)
    entered = fit.at(lam=1e-6).entry_order
    assert list(entered.index) == list(knots)
    np.testing.assert_allclose(entered, list(knots.values()), rtol=1e-7)


def test_budgets_match_lars():
    lars = REFERENCE["lars"]["tall"]
    budget = np.abs(lars["coef"][6]).sum()
    fit = ss.lasso("y ~ .", frame("tall"), budget=budget, standardize=False)
    assert_close(fit.params[1:], lars["coef"][6], 1e-9)
    assert fit.lam == pytest.approx(lars["lam"][6], rel=1e-8)


@pytest.mark.parametrize(
    ("case", "shape", "arguments"),
    [
        ("lasso", "tall", {"lam": 6, "delta": 0}),
        ("net", "tall", {"lam": 6, "delta": 4}),
        ("wide_net", "wide", {"lam": 2, "delta": 3}),
        ("weighted", "tall", {"lam": 6, "delta": 0, "weights": np.array(REFERENCE["weights"])}),
        ("unpenalized", "tall", {"lam": 6, "delta": 0, "unpenalized": ["x3", "x4"]}),
        ("relaxed", "tall", {"lam": 6, "delta": 0, "relax": 0.75}),
    ],
)
def test_fits_match_glmnet_at_a_tight_threshold(case, shape, arguments):
    fit, expected = ss.elastic_net("y ~ .", frame(shape), **arguments), REFERENCE["glmnet"][case]
    assert_close(fit.params, expected, 1e-9)
    assert np.array_equal(fit.params == 0, np.equal(expected, 0))


@pytest.mark.parametrize("search", ["exhaustive", "forward", "backward"])
def test_subsets_match_leaps(search):
    leaps = REFERENCE["leaps"][search]
    table = ss.best_subset("y ~ .", frame("tall"), search=search, select="cp").subsets
    assert [list(terms) for terms in table["terms"][1:]] == leaps["terms"]
    assert_close(table["ssr"][1:], leaps["rss"], 1e-10)
    assert_close(table["cp"][1:], leaps["cp"], 1e-10)
    # leaps measures BIC from the mean-only model's deviance.
    assert_close(table["bic"][1:] - table["bic"][0] + np.log(40), leaps["bic"], 1e-10)


def test_unpenalized_terms_are_leaps_forced_ones():
    leaps = REFERENCE["leaps"]["forced"]
    table = ss.best_subset("y ~ .", frame("tall"), unpenalized=["x3", "x4"]).subsets[1:]
    assert [["x3", "x4", *terms] for terms in table["terms"]] == leaps["terms"]
    assert_close(table["cp"], leaps["cp"], 1e-10)
