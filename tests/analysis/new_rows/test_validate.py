"""Validation on an outside set."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import shrinkstats as ss
from tests.simulate import assert_close, table

LIMITS = ["obs_ci_lower", "obs_ci_upper"]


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
    np.testing.assert_allclose(found[:"outlying"], expected, rtol=1e-9)
    with pytest.raises(ss.DataError, match="columns of y"):
        fit.validate(test.drop(columns="y"))


def test_bias_and_slope_are_tested_by_leaving_out_rows():
    data = table(90, 4)
    fit, test = ss.pls("y ~ .", data[:40]), data[40:]
    found, mean, y = fit.validate(test), fit.predict(test), test["y"]
    assert found["bias_pvalue"] == pytest.approx(stats.ttest_rel(mean, y).pvalue)
    slopes = [np.polyfit(mean.drop(i), y.drop(i), 1)[0] for i in test.index]
    t = (sm.OLS(y, sm.add_constant(mean)).fit().params.iloc[1] - 1) / (7 * np.std(slopes))
    assert found["slope_pvalue"] == pytest.approx(2 * stats.t.sf(abs(t), 48))


def test_copies_of_a_group_add_no_evidence():
    data = table(70, 3).assign(g=np.arange(70))
    fit, test = ss.ridge("y ~ .", data[:40], groups="g"), data[40:]
    tests = ["bias_pvalue", "slope_pvalue"]
    assert_close(fit.validate(test.loc[test.index.repeat(4)])[tests], fit.validate(test)[tests])


def test_the_original_scale_compares_the_response_with_its_mean():
    data = table(80, 3).assign(y=lambda d: np.exp(d["y"] / d["y"].std()))
    fit, test = ss.pls("log(y) ~ .", data[:50]), data[50:]
    found = fit.validate(test, original_scale=True)
    errors = fit.get_prediction(test, original_scale=True).summary_frame()["mean"] - test["y"]
    assert_close(found[["rmsep", "bias"]], [np.sqrt((errors**2).mean()), errors.mean()])
    assert (found.name, found["coverage"]) == ("y", fit.validate(test)["coverage"])


def test_counts_print_as_whole_numbers():
    data = table(148, 3, responses=("a", "b"))
    found = ss.pls("a + b ~ .", data[:40]).validate(data[40:])
    assert repr(found["a"].round(3)).split()[:4] == ["n", "108", "n_dropped", "0"]
    assert repr(found).split()[:5] == ["a", "b", "n", "108", "108"]
    assert found["a"].dtype == float


def test_one_or_two_rows_have_no_tests():
    data = table(42, 3)
    fit = ss.ridge("y ~ .", data[:40])
    assert fit.validate(data[41:])[["bias_pvalue", "slope_pvalue"]].isna().all()
    assert np.isnan(fit.validate(data[40:])["slope_pvalue"])
