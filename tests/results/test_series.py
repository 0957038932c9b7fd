"""Errors for rows in time, against the cosine estimate written out."""

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import scipy.stats

import shrinkstats as ss
from tests.simulate import assert_close


def series(persistence, n=150):
    noise = np.random.default_rng(0).standard_normal((3, n))
    values = scipy.signal.lfilter([1], [1, -persistence], noise).T
    return pd.DataFrame(values, columns=["y", "a", "b"]).assign(day=range(n))


def test_a_declared_series_gets_the_cosine_errors_in_any_row_order():
    data = series(0.8)
    fit = ss.ols("y ~ a + b", data.sample(frac=1, random_state=0), time="day")
    x, n = np.c_[np.ones(150), data[["a", "b"]]], 150
    solve, count = np.linalg.pinv(x), int(0.4 * n ** (2 / 3))
    deleted = (data["y"] - x @ solve @ data["y"]).to_numpy() / (1 - np.diag(x @ solve))
    cosines = np.cos(np.pi * np.outer(np.arange(1, count + 1), np.arange(n) + 0.5) / n)
    se = np.sqrt(2 * ((cosines @ (solve * deleted).T) ** 2).mean(axis=0))
    assert_close(fit.bse, se, 1e-9)
    assert_close(fit.pvalues, 2 * scipy.stats.t.sf(abs(fit.params / se), count), 1e-9)


@pytest.mark.parametrize("method", [ss.ols, ss.ridge])
def test_only_serial_residuals_widen_the_errors_and_they_are_saved(method, tmp_path):
    plain, timed = (method("y ~ a + b", series(0.0), time=time) for time in (False, "day"))
    assert_close(timed.bse, plain.bse, 1e-12)
    plain, timed = (method("y ~ a + b", series(0.9), time=time) for time in (False, "day"))
    assert timed.bse["Intercept"] > 2 * plain.bse["Intercept"]
    timed.save(tmp_path / "fit.model")
    assert_close(ss.load(tmp_path / "fit.model").conf_int(), timed.conf_int(), 1e-12)


def test_the_jackknife_of_a_series_leaves_out_stretches():
    data = series(0.9)
    timed = ss.pls("y ~ a + b", data, ncomp=1, time="day")
    grouped = ss.pls("y ~ a + b", data, ncomp=1, groups=data["day"] * 12 // 150)
    assert_close(timed.conf_int(), grouped.conf_int(), 1e-12)
    assert "12 stretches of time" in str(timed.summary())
