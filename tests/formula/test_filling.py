"""missing="impute" when fitting. The rates are measured in benchmarks/gaps.py."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.errors import DataError, UnavailableError
from shrinkstats.sklearn import ShrinkageRegressor
from shrinkstats.storage.archive import read_archive
from tests.formula.common import build


def collinear(n=60, p=6, share=0.2, seed=0):
    """A simulated table with two factors behind its columns, complete and with gaps."""
    rng = np.random.default_rng(seed)
    loadings = np.array([np.ones(p), np.linspace(-1, 1, p)])
    x = 10 + rng.normal(size=(n, 2)) @ loadings + 0.2 * rng.normal(size=(n, p))
    whole = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    y = x[:, :3].sum(axis=1) + rng.normal(size=n)
    return whole.assign(y=y), whole.mask(rng.random((n, p)) < share).assign(y=y)


WHOLE, DATA = collinear()
FOLDS = np.arange(60) % 3


def test_gaps_are_filled_nearly_as_by_the_true_covariance():
    whole, data = collinear(400)
    x, gaps = whole.to_numpy()[:, :6], data.isna().to_numpy()[:, :6]
    loadings = np.array([np.ones(6), np.linspace(-1, 1, 6)])
    cov, best = loadings.T @ loadings + 0.04 * np.eye(6), x.copy()
    for row, lost in enumerate(gaps):
        known = np.linalg.solve(cov[np.ix_(~lost, ~lost)], x[row, ~lost] - 10)
        best[row, lost] = 10 + cov[np.ix_(lost, ~lost)] @ known
    filled = build("y ~ .", data, missing="impute").x
    np.testing.assert_array_equal(filled[~gaps], x[~gaps])
    assert np.linalg.norm(filled - x) < 1.05 * np.linalg.norm(best - x)


def test_tecator_is_filled_to_a_thousandth_of_its_spread():
    meats = ss.datasets.tecator().iloc[:120]
    x = meats.loc[:, "850":"1050"]
    data = x.mask(np.random.default_rng(0).random(x.shape) < 0.2).assign(fat=meats["fat"])
    errors = build("fat ~ .", data, missing="impute").x - x.to_numpy()
    assert errors.std() < 1e-3 * x.to_numpy().std()


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ log(x0) + poly(x1, 2) + x2:x3 + x4"])
def test_cross_validation_equals_literal_refits(formula):
    fit = ss.ridge(formula, DATA, delta=1, cv=FOLDS, missing="impute")
    assert fit.nobs == 60
    for fold in range(3):
        alone = ss.ridge(formula, DATA[fold != FOLDS], delta=1, missing="impute")
        np.testing.assert_allclose(
            fit.cv.predictions[fold == FOLDS], alone.predict(DATA[fold == FOLDS]), rtol=1e-9
        )


def test_the_response_plays_no_part():
    other = DATA.assign(y=DATA["y"].to_numpy()[::-1])
    first, second = (build("y ~ .", data, missing="impute").x for data in (DATA, other))
    np.testing.assert_array_equal(first, second)


def test_only_numeric_predictors_are_filled():
    data = DATA.assign(g=["a", "b"] * 29 + ["a", None])
    data.loc[0, "y"] = np.nan
    assert build("y ~ .", data, missing="impute").positions.tolist() == list(range(1, 59))
    data.iloc[1, :6] = np.nan
    assert build("y ~ . - g", data, missing="impute").n_dropped == 2
    with pytest.raises(DataError, match="'x0' has no value"):
        build("y ~ . - g", data.assign(x0=np.nan), missing="impute")
    with pytest.raises(DataError, match="infinite"):
        build("y ~ . - g", data.assign(x0=np.inf), missing="impute")


def test_a_complete_table_gives_the_ordinary_fit():
    pd.testing.assert_series_equal(
        ss.ols("y ~ .", WHOLE, missing="impute").bse, ss.ols("y ~ .", WHOLE).bse
    )


@pytest.mark.parametrize(
    ("method", "tuning"), [(ss.ols, {}), (ss.pls, {"ncomp": 2})], ids=["ols", "pls"]
)
def test_errors_come_from_a_jackknife_that_fills_again(method, tuning):
    data = DATA.iloc[:24, [0, 2, 5, 6]].dropna(thresh=2)
    options = {"missing": "impute", "cv": False, **tuning}
    refits = np.array([method("y ~ .", data.drop(row), **options).params for row in data.index])
    expected = refits.std(axis=0) * np.sqrt(len(data) - 1)
    np.testing.assert_allclose(method("y ~ .", data, **options).bse, expected, rtol=1e-6)


def test_what_would_take_filled_cells_as_measured_is_refused():
    with pytest.raises(UnavailableError, match="filled"):
        ss.lasso("y ~ .", DATA, lam=5, missing="impute").split_inference()
    with pytest.raises(UnavailableError, match="filled"):
        ss.ridge("y ~ .", DATA, delta=5, missing="impute").posterior()


@pytest.mark.parametrize("method", ["ridge", "lasso", "pcr", "best_subset", "plsda", "simca"])
def test_every_kind_of_fit_keeps_its_rows_and_fills_new_ones(method, tmp_path):
    is_class = method in ("plsda", "simca")
    data = DATA.assign(y=DATA["y"] > 30) if is_class else DATA
    fit = getattr(ss, method)("y ~ .", data, missing="impute", cv=FOLDS)
    assert fit.nobs == 60
    assert "Filled from the other predictors" in " ".join(str(fit.summary()).split())
    fit.save(tmp_path / "model")
    pd.testing.assert_series_equal(ss.load(tmp_path / "model").predict(data), fit.predict())


def test_intervals_widen_with_the_gaps_or_say_that_they_cannot(tmp_path):
    fit = ss.pls("y ~ .", DATA, ncomp=2, missing="impute", cv=FOLDS)
    new = WHOLE.iloc[[0, 0]].reset_index(drop=True)
    new.iloc[1, :5] = np.nan
    frame = fit.get_prediction(new).summary_frame()
    widths = frame["obs_ci_upper"] - frame["obs_ci_lower"]
    assert widths[1] > 1.3 * widths[0]
    fit.save(tmp_path / "model")
    with pytest.warns(ss.ShrinkstatsWarning, match="data=True"):
        ss.load(tmp_path / "model").get_prediction(new).summary_frame()
    fit.save(tmp_path / "rows", data=True)
    pd.testing.assert_frame_equal(
        ss.load(tmp_path / "rows").get_prediction(new).summary_frame(), frame
    )


def test_the_saved_filling_holds_no_cell_and_spans_no_row(tmp_path):
    _, data = collinear(18, 30)
    ss.pls("y ~ .", data, ncomp=2, missing="impute", cv=3).save(tmp_path / "model")
    saved = read_archive(tmp_path / "model")["recipe"]["filling"]["Filling"]
    arrays = saved["covariance"]["Covariance"]
    assert arrays["root"].shape[1] <= len(data) // 3
    assert not any(np.isin(array, data.to_numpy()).any() for array in arrays.values())


def test_the_scikit_learn_adapter_passes_gaps_on():
    x, options = DATA.drop(columns="y").to_numpy(), {"missing": "impute", "delta": 1}
    predicted = ShrinkageRegressor("ridge", options=options).fit(x, DATA["y"]).predict(x)
    np.testing.assert_allclose(predicted, ss.ridge("y ~ .", DATA, **options).fittedvalues)
