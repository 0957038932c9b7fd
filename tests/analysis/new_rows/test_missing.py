"""Imputation of new rows' predictors."""

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.inference.imputation import Covariance
from tests.simulate import assert_close, predictors, table


@pytest.mark.parametrize(("n", "p"), [(40, 6), (10, 50)])
def test_filling_is_the_regularised_conditional_mean(n, p):
    x = predictors(table(n + 12, p)).to_numpy()
    x = x - x.mean(axis=0)
    train, rows = x[:n], x[n:].copy()
    gaps = np.random.default_rng(0).uniform(size=(8, p)) < np.linspace(0.1, 0.9, 8)[:, None]
    gaps[:, 0] = True
    rows[gaps[np.arange(12) % 8]] = np.nan
    mean, sd = train.mean(axis=0), train.std(axis=0)
    z, expected = (train - mean) / sd, (rows - mean) / sd
    for row in expected:
        gap = np.isnan(row)
        seen = z[:, ~gap]
        inverse = np.linalg.inv(seen.T @ seen + 0.7 * np.eye(seen.shape[1]))
        row[gap] = z[:, gap].T @ seen @ inverse @ row[~gap]
    assert_close(Covariance.of(train, sd).complete(rows, 0.7), expected * sd + mean)


def test_spectra_are_filled_ahead_of_pretreatment():
    data = ss.datasets.tecator()
    fit = ss.pls("fat ~ snv(cols(850, 1050))", data[:150], ncomp=10, standardize=False)
    new, channels = data[150:].copy(), data.columns[data.columns.str[0].str.isdigit()]
    complete = fit.predict(new)
    new[channels[::3]] = np.nan
    assert fit.predict(new).isna().all()
    assert (fit.predict(new, missing="impute") - complete).std() < 0.05 * fit.rmse_cv


def test_intervals_widen_when_a_needed_column_is_missing():
    data = table(100, 3, rho=0.0).assign(y=lambda d: d["y"] + 5 * d["x0"])
    fit, new = ss.ols("y ~ .", data[:80]), data[80:]
    widths = [
        np.diff(fit.get_prediction(rows, missing="impute").conf_int(obs=True))
        for rows in (new, new.assign(x0=np.nan))
    ]
    assert (widths[1] > 4 * widths[0]).all()


def test_a_filled_concentration_can_be_logged():
    data = table(40, 2, rho=0.95).assign(x1=lambda d: np.exp(d["x1"] / d["x1"].std()))
    fit = ss.ridge("y ~ x0 + log(x1)", data)
    new = {"x0": data["x0"].min() - 10, "x1": np.nan}
    least = new | {"x1": data["x1"].min()}
    assert_close(fit.predict(new, missing="impute"), fit.predict(least))


def test_what_cannot_be_filled_stays_missing():
    data = table(30, 3).assign(site=list("abc") * 10)
    fit = ss.ridge("y ~ .", data)
    new = data[:3].assign(site=[None, "a", "b"], x0=[np.nan, np.nan, np.inf])
    frame = fit.get_prediction(new, missing="impute").summary_frame()
    assert frame.isna().all(axis=1).tolist() == [True, False, True]
    with pytest.raises(ss.DataError, match="Row 0"):
        fit.outliers(new, missing="raise")
