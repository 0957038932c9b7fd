"""tidy, glance and augment, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import shrinkstats as ss
from tests.simulate import assert_close, table

FORMULA = "y ~ x0 + x1 + x2"
DATA = table(25, 3).assign(note="unused").set_index(pd.Index(range(100, 125), name="sample"))
PEER = smf.ols(FORMULA, DATA).fit()


def test_tidy_least_squares():
    tidy = ss.ols(FORMULA, DATA).tidy(conf_int=True, alpha=0.1)
    columns = ["estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high"]
    assert list(tidy) == ["term", *columns]
    assert list(tidy["term"]) == list(PEER.params.index)
    expected = [PEER.params, PEER.bse, PEER.tvalues, PEER.pvalues, *PEER.conf_int(0.1).T.to_numpy()]
    np.testing.assert_allclose(tidy[columns], np.transpose(expected), rtol=1e-8)


def test_tidy_keeps_zeros_and_gives_no_tests_after_shrinkage():
    tidy = ss.lasso(FORMULA, DATA, lam=1e6).tidy()
    assert list(tidy["estimate"][1:]) == [0, 0, 0]
    assert tidy[["std.error", "statistic", "p.value"]].isna().all(axis=None)


def test_glance():
    expected = {
        "r.squared": PEER.rsquared,
        "adj.r.squared": PEER.rsquared_adj,
        "sigma": np.sqrt(PEER.scale),
        "statistic": PEER.fvalue,
        "p.value": PEER.f_pvalue,
        "df": 3,
        "logLik": PEER.llf,
        "AIC": PEER.aic,
        "BIC": PEER.bic,
        "deviance": PEER.ssr,
        "df.residual": 21,
        "nobs": 25,
        "r.squared.cv": 1 - PEER.get_influence().ess_press / PEER.centered_tss,
        "rmse.cv": np.sqrt(PEER.get_influence().ess_press / 25),
    }
    glance = ss.ols(FORMULA, DATA).glance()
    assert list(glance) == list(expected)
    np.testing.assert_allclose(glance.iloc[0], list(expected.values()), rtol=1e-8)
    ridge = ss.ridge(FORMULA, DATA, df=2, cv=False)
    row = ridge.glance().iloc[0]
    assert (row["delta"], row["df"]) == (ridge.tuning["delta"], pytest.approx(2))
    assert row[["p.value", "rmse.cv"]].isna().all()


def test_augment_least_squares():
    augmented, influence = ss.ols(FORMULA, DATA).augment(), PEER.get_influence()
    expected = {
        ".fitted": PEER.fittedvalues,
        ".resid": PEER.resid,
        ".hat": influence.hat_matrix_diag,
        ".sigma": np.sqrt(influence.sigma2_not_obsi),
        ".cooksd": influence.cooks_distance[0],
        ".std.resid": influence.resid_studentized_internal,
    }
    pd.testing.assert_frame_equal(augmented, DATA.assign(**expected), rtol=1e-8)


def test_augment_new_rows_with_repeated_labels_and_gaps():
    new = DATA[:3].set_index(pd.Index(["a", "a", "b"]))
    limits = PEER.get_prediction(new).summary_frame(0.2)[["obs_ci_lower", "obs_ci_upper"]]
    new.iloc[2, 0] = np.nan
    fit = ss.ols(FORMULA, DATA)
    augmented = fit.augment(new, interval=True, alpha=0.2)
    assert_close(augmented[[".lower", ".upper"]][:2], limits[:2])
    assert_close(augmented[".resid"][:2], PEER.resid[:2])
    assert augmented.iloc[2, -4:].isna().all()
    assert ".fitted" not in new
    assert list(fit.augment({"x0": [1], "x1": [2], "x2": [3]})) == ["x0", "x1", "x2", ".fitted"]


def test_augment_gives_the_rows_used():
    data = DATA.assign(x0=DATA["x0"].mask(DATA.index == 103))
    assert list(ss.pls(FORMULA, data).augment().index) == list(DATA.index.drop(103))


def test_several_responses():
    fit = ss.pls("u + v ~ .", table(25, 3, responses=("u", "v")))
    tidy = fit.tidy()
    assert list(tidy)[:2] == ["response", "term"]
    assert_close(tidy.query("response == 'v'")["estimate"], fit.params["v"])
    assert_close(fit.glance().set_index("response")["r.squared.cv"], fit.rsquared_cv)
    assert_close(fit.augment()[[".resid_u", ".resid_v"]], fit.resid)
