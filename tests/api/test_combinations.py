"""Features used together, and results that nothing done to their inputs or outputs can change."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.errors import OptionError
from shrinkstats.sklearn import ShrinkageRegressor
from tests.simulate import assert_close, table

FORMULA = "y ~ x0 + x1 + x2"
DATA = table(24, 3, responses=("y", "z")).assign(
    w=np.linspace(0.5, 3, 24), site=np.arange(24) // 3, fold=np.arange(24) % 3
)


def assert_same_fit(actual, expected):
    pd.testing.assert_series_equal(actual.params, expected.params, rtol=1e-9)
    pd.testing.assert_series_equal(actual.cv.folds, expected.cv.folds)
    assert actual.rsquared_cv == pytest.approx(expected.rsquared_cv)


@pytest.mark.parametrize(
    ("before", "change"),
    [
        ({}, {"weights": "w"}),
        ({"groups": "site"}, {"weights": DATA["w"].to_numpy()}),
        ({"weights": "w"}, {"weights": None}),
        ({"weights": np.arange(24) > 2}, {"weights": None}),
        ({"weights": "w"}, {"groups": "site"}),
        ({"groups": "site"}, {"groups": None}),
        ({}, {"cv": "fold"}),
        ({"cv": "fold"}, {"cv": 4, "strata": "fold"}),
        ({}, {"unpenalized": pd.Index(["x0"])}),
    ],
)
def test_refit_with_other_options_is_the_fresh_call(before, change):
    options = {"cv": 4} | before
    again = ss.ridge(FORMULA, DATA, **options).refit(**change)
    assert_same_fit(again, ss.ridge(FORMULA, DATA, **options | change))


def test_refit_keeps_folds_exclusions_and_reserved_columns():
    data = DATA.drop(columns=["z", "fold"])
    fit = ss.ridge("y ~ .", data, cv=4, groups="site").refit(drop=5)
    again = fit.refit(weights="w")
    assert again.cv.folds.equals(fit.cv.folds)
    assert "Rows excluded by refit: 5." in again.summary().notes
    assert list(again.refit(groups=None).params.index) == ["Intercept", "x0", "x1", "x2"]


def test_refit_with_another_context():
    fit = ss.ols("y ~ f(x0)", DATA, context={"f": np.sin}).refit(context={"f": np.cos})
    assert_close(fit.params, ss.ols("y ~ f(x0)", DATA, context={"f": np.cos}).params)


def test_drop_finds_rows_as_loc_does():
    dated = DATA.set_axis(pd.date_range("2020-01-20", periods=24))
    fit = ss.ols(FORMULA, dated)
    assert_close(fit.refit(drop="2020-01-20").params, ss.ols(FORMULA, dated[1:]).params)
    assert fit.refit(drop="2020-02").nobs == 12
    nested = ss.ols(FORMULA, DATA.set_index(["site", "fold"]))
    assert nested.refit(drop=[0, (1, 0)]).nobs == 20
    with pytest.raises(OptionError, match="not a mask"):
        fit.refit(drop=dated["y"] > 0)
    with pytest.raises(OptionError, match="not the index label"):
        fit.refit(drop="2021-01-01")


def test_drop_may_name_an_incomplete_row():
    data = DATA.assign(x0=DATA["x0"].where(DATA.index != 1))
    assert ss.ols(FORMULA, data).refit(drop=data.index[data["site"] == 0]).nobs == 21


@pytest.mark.parametrize("rows", [slice(None), slice(1, None)])
def test_a_compared_fit_keeps_the_groups_that_it_was_given(rows, tmp_path):
    data = DATA.assign(x0=DATA["x0"].where(DATA.index > 0))
    poor = ss.ridge(FORMULA, data, delta=1e6, cv=4, groups="site")
    best = ss.compare([poor, ss.ridge(FORMULA, data[rows], delta=1)]).best
    best.save(tmp_path / "best.zip", data=True)
    for fit in (best, ss.load(tmp_path / "best.zip")):
        assert fit.delta == 1
        folds = fit.refit(drop=5, seed=1).cv.folds
        assert (folds.groupby(data["site"]).nunique() == 1).all()


def test_given_folds_that_split_groups_are_noted():
    def notes(cv):
        return str(ss.ols(FORMULA, DATA, cv=cv, groups="site").summary().notes)

    assert "split some of the groups" in notes("fold")
    assert "split some of the groups" not in notes(DATA["site"] % 3)


def test_later_changes_to_arguments_do_not_reach_a_refit():
    options = {"delta": [1.0, 2.0], "unpenalized": ["x0"], "weights": DATA["w"].to_numpy(copy=True)}
    expected = ss.ridge(FORMULA, DATA, **options).refit(drop=0, missing="raise")
    fit = ss.ridge(FORMULA, DATA, **options)
    options["delta"][:] = [50.0, 60.0]
    options["unpenalized"].append("x1")
    options["weights"][:5] = 9
    assert_same_fit(fit.refit(drop=0, missing="raise"), expected)


def test_renaming_an_index_that_was_handed_out_changes_nothing():
    fit = ss.ridge(FORMULA, DATA, delta=1)
    for rows in (fit.fittedvalues, fit.cv.folds, fit.cv.predictions, fit.posterior().predict()):
        rows.index.name = "edited"
    assert fit.resid.index.name is None


def test_a_fit_given_a_whole_namespace_pickles():
    context = {"f": np.sin, "math": math}
    compared = ss.compare("y ~ f(x0)", DATA, methods=["ols", "ridge"], context=context)
    for fit in (ss.ridge("y ~ f(x0)", DATA, context=context), compared.best):
        assert_close(pickle.loads(pickle.dumps(fit)).predict(DATA), fit.fittedvalues)


def test_an_estimator_does_not_follow_later_changes_to_its_array():
    x = DATA[["x0", "x1"]].to_numpy(copy=True)
    fit = ShrinkageRegressor(delta=1).fit(x, DATA["y"]).result_
    x[:5] = 0
    assert_close(fit.get_prediction().predicted_mean, fit.fittedvalues)


def test_equal_weights_leave_the_outlier_table_as_it_is():
    weighted = ss.pls(FORMULA, DATA, ncomp=2, weights=np.full(24, 3.0))
    pd.testing.assert_frame_equal(weighted.outliers(), ss.pls(FORMULA, DATA, ncomp=2).outliers())


@pytest.mark.parametrize("new", [None, DATA[:3]])
def test_posterior_predictive_takes_the_rows_weights(new):
    fit = ss.ridge(FORMULA, DATA, weights="w", delta=0)
    exact = ss.ols(FORMULA, DATA, weights="w").get_prediction(new).summary_frame()
    assert_close(fit.posterior().predict(new)["obs_ci_upper"], exact["obs_ci_upper"])


@pytest.mark.parametrize("method", [ss.ols, ss.pls])
def test_rows_of_weight_zero_are_predicted_without_limits(method):
    data = DATA.assign(w=DATA["w"].where(DATA.index > 1, 0))
    fit = method(FORMULA, data, weights="w")
    frame = fit.get_prediction(data).summary_frame()
    assert frame["mean"].notna().all()
    assert frame["obs_ci_upper"].isna().tolist() == (data["w"] == 0).tolist()
    assert fit.validate(data)["n"] == 22


def test_the_one_se_rule_does_not_claim_that_nothing_beat_the_mean():
    fit = ss.ridge("y ~ x0", table(12, 1, noise=3), select="1se")
    assert fit.delta == np.inf
    assert "by more than a standard error" in str(fit.summary().notes)


def test_more_folds_than_sets_of_replicates_still_keep_them_together():
    sample = np.repeat(np.arange(8), 3)
    fit = ss.ridge(FORMULA, DATA.iloc[sample].reset_index(drop=True), cv=10)
    assert fit.cv.folds.tolist() == sample.tolist()
    assert "24 rows are evident replicates" in str(fit.summary().notes)


def test_a_fold_with_two_doses_fits_a_line_for_a_parabola():
    data = DATA.assign(dose=DATA["fold"])
    parabola, line = (ss.ols(f"y ~ poly(dose, {k})", data, cv="fold") for k in (2, 1))
    assert parabola.rmse_cv == pytest.approx(line.rmse_cv)


def test_contributions_finds_a_date_given_as_text():
    dated = DATA.set_axis(pd.date_range("2020-01-20", periods=24))
    found = ss.pls(FORMULA, dated, ncomp=2).contributions("2020-01-21")
    pd.testing.assert_frame_equal(found, ss.pls(FORMULA, DATA, ncomp=2).contributions(1))


def test_a_later_edit_to_the_context_changes_no_refit():
    data, knots = table(40, 2), [-0.5, 0.5]
    fit = ss.ridge("y ~ bs(x0, knots=k)", data, delta=1, context={"k": knots})
    before = fit.refit(drop=[1]).params
    knots[0] = -0.9
    assert fit.refit(drop=[1]).params.equals(before)


def test_summary_says_when_the_fit_interpolates():
    data = table(12, 40)
    assert "nearly every row" in str(ss.pls("y ~ .", data, ncomp=10).summary().notes)
    assert "nearly every row" not in str(ss.pls("y ~ .", data, ncomp=1).summary().notes)
