"""Replicates that the predictors alone reveal, and rows that only look like replicates."""

import itertools

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from tests.simulate import table

SAMPLE = np.repeat(np.arange(30), 3)


def finds_none(formula, data):
    fit = ss.ridge(formula, data)
    return fit.cv.folds.equals(ss.ridge(formula, data, groups=False).cv.folds)


@pytest.mark.parametrize("scatter", [0, 0.02])
@pytest.mark.parametrize("remeasured", [0, 0.1])
def test_rescanned_spectra_stay_together(scatter, remeasured):
    random = np.random.default_rng(0)
    x = ss.datasets.tecator().drop_duplicates().iloc[:180:6, 3:].to_numpy()[SAMPLE]
    x = x * random.normal(1, scatter, (90, 1)) + random.normal(0, scatter, (90, 1))
    data = {"y": random.normal(size=30)[SAMPLE] + random.normal(0, remeasured, 90), "x": x}
    fit = ss.ridge("y ~ x", data)
    assert fit.rsquared_cv == ss.ridge("y ~ x", data, groups=SAMPLE).rsquared_cv
    assert fit.rsquared_cv < 0.2 < 0.8 < ss.ridge("y ~ x", data, groups=False).rsquared_cv


def test_samples_on_three_instruments_are_known_by_their_responses():
    random = np.random.default_rng(0)
    x = random.normal(size=(30, 40))[SAMPLE] + 5 * random.normal(size=(3, 40))[np.arange(90) % 3]
    data = {"y": random.normal(size=30)[SAMPLE], "x": x}
    assert ss.pls("y ~ x", data).cv.folds.tolist() == SAMPLE.tolist()


@pytest.mark.parametrize("p", [1, 3, 6])
def test_strangers_in_a_rounded_survey(p):
    data = (table(400, p) / 2).round()
    assert data.duplicated().any()
    assert finds_none("y ~ .", data)


def test_designed_experiments_and_clusters():
    random = np.random.default_rng(0)
    cells = pd.DataFrame(list(itertools.product([1, 2, 3], repeat=3)) * 2, columns=list("abc"))
    assert finds_none("y ~ a * b * c", cells.assign(y=random.normal(size=54)))
    doses = {"dose": np.repeat([0, 1, 2, 4, 8, 16], 4), "y": random.normal(size=24)}
    assert finds_none("y ~ poly(dose, 3)", doses)
    within = random.normal(size=(150, 12))
    species = 20 * random.normal(size=(6, 12))[np.arange(150) % 6]
    assert finds_none("y ~ x", {"y": within[:, 0], "x": species + within})


def test_the_sets_do_not_depend_on_the_order_of_the_rows():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(600, 60)), random.normal(size=600).round(2)
    x[:2], y[:2] = x[2:4] + 1e-3 * random.normal(size=(2, 60)), y[2:4]
    data = pd.DataFrame(x).add_prefix("x").assign(y=y)
    shuffled = (data.sample(frac=1, random_state=seed) for seed in range(8))
    assert len({round(ss.ols("y ~ .", rows).bse["x0"], 12) for rows in shuffled}) == 1
