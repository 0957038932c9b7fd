"""What holds for every method and option, and the simulated error rates."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import ShuffleSplit

import shrinkstats as ss
from benchmarks import coverage
from shrinkstats.analysis.new_rows import windows
from tests.simulate import assert_close, table

FITS = [
    ("ols", "y ~ .", {"cv": False}),
    ("ols", "y ~ x0", {"cv": 5}),
    ("ridge", "y ~ .", {"split": "forward", "cv": 5}),
    ("ridge", "y ~ .", {"cv": False, "select": "gcv", "unpenalized": ["x1", "site"]}),
    ("ridge", "y ~ . - 1", {"cv": 4, "repeats": 3}),
    ("ridge", "y ~ .", {"delta": np.inf, "cv": ShuffleSplit(4, test_size=0.3, random_state=0)}),
    ("pls", "y ~ .", {"ncomp": 0, "cv": 5}),
    ("pls", "y ~ .", {"groups": np.arange(60) // 2, "cv": 5}),
    ("pcr", "y ~ poly(x0, 2) + x1 * site + offset(x2)", {"cv": 3}),
    ("lsrr", "y ~ .", {"cv": 4}),
    ("continuum", "y ~ .", {"gamma": 0.5, "ncomp": 2, "cv": "loo"}),
    ("lasso", "y ~ .", {"cv": 4}),
    ("elastic_net", "y ~ .", {"delta": 1, "cv": 4}),
    ("best_subset", "y ~ .", {"cv": 4}),
    ("rrr", "y + x3 ~ .", {"cv": 4}),
    ("pcovr", "y + x3 ~ .", {"alpha": 0.5, "cv": 4}),
    ("curds_whey", "y + x3 ~ .", {"cv": 4}),
]


@pytest.mark.parametrize(("method", "formula", "options"), FITS)
def test_every_fit_judges_rows_one_by_one(method, formula, options):
    data = table(160, 4).assign(site=list("abcd") * 40)
    fit, new = getattr(ss, method)(formula, data[:60], **options)["y"], data[60:].copy()
    assert 0.75 <= fit.validate(new, 0.1)["coverage"] <= 1
    assert fit.validate(new)["outlying"] < 0.2
    for row, found in ((5, fit.outliers().loc[5]), (new[:1], fit.outliers(new).iloc[0])):
        assert_close(fit.contributions(row).sum(), found[["t2", "q"]])
    assert 0 < fit.get_influence().hat_matrix_diag.max() < 1

    bare = replace(fit._analysis, source=None, parts={})
    bare.parts.update(
        {k: fit._analysis.parts[k] for k in windows.prepare_for_new_rows(fit._analysis)}
    )
    for call in (lambda f: f.get_prediction(new).summary_frame(), lambda f: f.outliers(new)):
        pd.testing.assert_frame_equal(call(type(fit)([bare], "y")), call(fit), check_exact=True)

    new.loc[[61, 63], "x0"] = new.loc[[62, 63], "x1"] = np.nan
    together = fit.get_prediction(new, missing="impute").summary_frame()
    assert together[["obs_ci_lower", "outlier"]].notna().all(axis=None)
    for label in (60, 63):
        alone = fit.get_prediction(new.loc[[label]], missing="impute").summary_frame()
        pd.testing.assert_frame_equal(alone, together.loc[[label]], rtol=1e-9)


def test_windows_do_not_show(monkeypatch):
    data = table(290, 3)
    fit, new = ss.ridge("y ~ .", data[:40]), data[40:].copy()
    new.iloc[::7, 0] = np.nan
    whole = fit.outliers(new, missing="impute"), fit.get_prediction(new).summary_frame()
    monkeypatch.setattr(windows, "_WINDOW", 1)
    pd.testing.assert_frame_equal(fit.outliers(new, missing="impute"), whole[0], rtol=1e-9)
    pd.testing.assert_frame_equal(fit.get_prediction(new).summary_frame(), whole[1], rtol=1e-9)
    assert fit.get_prediction(new[:0]).summary_frame().shape == (0, 6)


def test_leave_one_out_of_many_rows():
    data = table(4000, 3)
    fit = ss.ridge("y ~ .", data[:2000], cv="loo", standardize=False)
    found = fit.validate(data[2000:], 0.1)
    assert abs(found["coverage"] - 0.9) < 0.03
    assert abs(found["outlying"] - 0.1) < 0.03
    assert set(fit.get_prediction(data[:1]).summary_frame()["method"]) == {"held-out quantile"}


@pytest.mark.parametrize(
    ("method", "n", "p", "case", "n_sets"),
    [
        ("ridge", 19, 8, "weights", 40),
        ("pls", 27, 52, "Gaussian", 25),
        ("pls", 200, 20, "heavy tails", 8),
        ("ridge", 200, 20, "30% missing", 8),
        ("pls", 200, 20, "uneven errors", 8),
        ("ridge", 200, 20, "groups", 8),
        ("pls", 200, 20, "replicates", 8),
        ("ridge", 200, 20, "time", 30),
    ],
)
def test_simulated_error_rates(method, n, p, case, n_sets):
    covered, flagged, *ends = coverage.error_rates(method, n, p, case, n_sets).mean(axis=0)
    assert min(ends) >= 0.8
    assert 0.87 <= covered <= 0.96
    assert 0.02 <= flagged <= 0.08


@pytest.mark.parametrize(("method", "tuning"), [("pls", {"ncomp": 2}), ("ridge", {})])
def test_planted_outliers_are_told_apart(method, tuning):
    assert coverage.detection(method, 200, 20, "Gaussian", 3, **tuning).min() > 0.75
    assert coverage.detection(method, 27, 52, "Gaussian", 4, **tuning).min() > 0.6
