"""Factor methods with unpenalized terms, against taking those terms out by hand."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from tests.api.members import arguments, use_everything
from tests.simulate import assert_close, table

FIXED = {
    "pls": {"ncomp": 2},
    "pcr": {"ncomp": 2},
    "opls": {"ncomp": 2},
    "lsrr": {"delta": 3.0},
    "continuum": {"ncomp": 2, "gamma": 0.4},
    "pcovr": {"ncomp": 2, "alpha": 0.7},
    "spls": {"ncomp": 2, "keep": 3},
}
FREE = ["x1", "x4"]
DATA, NEW = table(40, 7), table(6, 7, seed=3)
WEIGHTS = np.linspace(0.5, 2, 40)


def fit_with_free(name, data=DATA, rhs=".", **options):
    return getattr(ss, name)(f"y ~ {rhs}", data, unpenalized=FREE, **FIXED[name] | options)


def residualised(train, rows, weights, intercept=True):
    """Scale the other predictors, and take the free terms' regression out of them and of y."""

    def free(frame):
        return np.c_[np.ones((len(frame), int(intercept))), frame[FREE]]

    others, root = train.drop(columns=FREE), np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq(root * free(train), root * others)[0]
    centred = others - intercept * np.average(others, axis=0, weights=weights)
    sd = np.sqrt(np.average(centred**2, axis=0, weights=weights))
    return (rows[others.columns] - free(rows) @ slopes) / np.where(others.columns == "y", 1, sd)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("name", FIXED)
def test_the_factors_are_those_of_the_residuals(name, intercept):
    rhs = "." if intercept else "0 + ."
    fit = fit_with_free(name, rhs=rhs, weights=WEIGHTS)
    train, new = (residualised(DATA, rows, WEIGHTS, intercept) for rows in (DATA, NEW))
    literal = getattr(ss, name)(
        f"y ~ {rhs}", train, weights=WEIGHTS, standardize=False, **FIXED[name]
    )
    assert_close(NEW["y"] - fit.predict(NEW), new["y"] - literal.predict(new))
    assert_close(fit.transform(NEW), literal.transform(new))
    for member in ("scores", "y_scores", "loadings", "x_weights", "y_loadings", "vip"):
        assert getattr(fit, member).index.equals(getattr(literal, member).index)
        assert_close(getattr(fit, member), getattr(literal, member))
    assert_close(fit.selectivity_ratio, literal.selectivity_ratio)
    assert_close(fit.components["r2x"], literal.components["r2x"])
    assert_close(fit.components["r2y_cum"].iloc[-1], fit.rsquared)
    assert_close(fit.components["q2"].iloc[-1], fit.rsquared_cv)

    on_scores = pd.concat([DATA[["y", *FREE]], fit.scores.add_prefix("t")], axis=1)
    final = ss.ols(f"y ~ {rhs}", on_scores, weights=WEIGHTS)
    assert_close(fit.fittedvalues, final.fittedvalues)
    assert_close(fit.get_influence().cooks_distance[0], final.get_influence().cooks_distance[0])


def test_distances_are_leverage_and_what_the_factors_miss():
    fit = fit_with_free("pls")
    inside, new = (np.c_[rows[FREE], fit.transform(rows)] for rows in (DATA, NEW))
    centred = new - inside.mean(axis=0)
    t2 = (centred @ np.linalg.inv(np.cov(inside.T)) * centred).sum(axis=1)
    x = residualised(DATA, NEW, np.ones(40)).drop(columns="y")
    q = ((x - fit.transform(NEW) @ fit.loadings.T) ** 2).sum(axis=1)
    assert_close(fit.outliers(NEW)[["t2", "q"]], np.c_[t2, q])


@pytest.mark.parametrize("ncomp", [0, 2])
def test_folds_and_the_jackknife_take_the_terms_out_again(ncomp):
    fit = fit_with_free("pls", ncomp=ncomp, cv="loo")
    refits = [fit_with_free("pls", DATA.drop(row), ncomp=ncomp, cv=False) for row in DATA.index]
    predicted = [each.predict(DATA.loc[[row]])[row] for row, each in enumerate(refits)]
    assert_close(fit.cv.predictions, predicted)
    assert_close(fit.bse, np.sqrt(39) * np.std([each.params for each in refits], axis=0))


@pytest.mark.parametrize("name", ["continuum", "spls"])
def test_every_member_works_and_survives_saving(name, tmp_path):
    fit = fit_with_free(name, cv=4)
    answers = dict(use_everything(fit, arguments(NEW, tmp_path), lambda member: member != "report"))
    assert not isinstance(answers["plot.loadings"], Exception)
    fit.save(tmp_path / "fit.model")
    loaded = ss.load(tmp_path / "fit.model")
    assert loaded.summary().as_text() == fit.summary().as_text()
    assert loaded.transform(NEW).equals(fit.transform(NEW))


def test_classifiers_refuse_the_option():
    with pytest.raises(ss.OptionError, match="not plsda"):
        ss.plsda("kind ~ x0 + x1", DATA.assign(kind=DATA["y"] > 3), unpenalized="x0")
