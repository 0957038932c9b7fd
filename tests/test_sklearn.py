import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
)

import shrinkstats as ss
from shrinkstats.sklearn import ShrinkageClassifier, ShrinkageRegressor
from tests.classification.common import classes
from tests.simulate import assert_close, predictors, table

ESTIMATORS = [
    *(ShrinkageRegressor(name) for name in ("ridge", "pls", "lasso")),
    ShrinkageClassifier("plsda"),
    ShrinkageClassifier("simca"),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: estimator.method)
def test_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_ridge_in_a_pipeline_is_scikit_learns():
    data = table(50, 8, responses=("y", "z"))
    x, y, weights = predictors(data), data[["y", "z"]], np.arange(50) % 3 + 0.5
    ours = make_pipeline(StandardScaler(), ShrinkageRegressor(delta=3, standardize=False))
    theirs = make_pipeline(StandardScaler(), Ridge(3))
    ours.fit(x, y, shrinkageregressor__sample_weight=weights)
    theirs.fit(x, y, ridge__sample_weight=weights)
    assert_close(ours[-1].coef_, theirs[-1].coef_)
    assert_close(ours[-1].intercept_, theirs[-1].intercept_)
    assert_close(ours.predict(x), theirs.predict(x))


def test_a_search_scores_as_scikit_learns_pls_does():
    data = table(50, 8)
    x, y = predictors(data), data["y"]
    ours = GridSearchCV(ShrinkageRegressor("pls"), {"ncomp": [1, 2, 4]}).fit(x, y)
    theirs = GridSearchCV(PLSRegression(), {"n_components": [1, 2, 4]}).fit(x, y)
    assert_close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


def test_a_formula_sees_factors_and_a_column_called_y():
    data = table(40, 2).assign(site=np.resize(list("abc"), 40), target=np.arange(40.0) ** 0.5)
    data.index = np.arange(40)[::-1] // 2
    x, terms = data.drop(columns="target"), "poly(x0, 2) + site + y"
    found = cross_val_predict(ShrinkageRegressor(formula=terms, delta=1), x, data["target"], cv=4)
    assert_close(found, ss.ridge(f"target ~ {terms}", data, delta=1, cv=KFold(4)).cv.predictions)
    with pytest.raises(ss.FormulaError, match="right side"):
        ShrinkageRegressor(formula="target ~ x0").fit(x, data["target"])


def test_a_frame_with_numbers_for_headers():
    data = table(30, 4)
    x = predictors(data).set_axis([850, 852, 854, 856], axis=1)
    model = ShrinkageRegressor("ols", "cols(850, 852)").fit(x, data["y"])
    assert_close(model.predict(x), ss.ols("y ~ x0 + x1", data).fittedvalues)


@pytest.mark.parametrize("method", ["plsda", "simca"])
def test_classifiers_in_a_search(method):
    data = classes([30, 30, 30], 6, gap=5)
    x, y = predictors(data), data["kind"].map({"a": "z", "b": "Y", "c": "x"})
    search = GridSearchCV(ShrinkageClassifier(method), {"ncomp": [1, 3]}, cv=3).fit(x, y)
    assert search.best_score_ > 0.9
    assert hasattr(search, "predict_proba") == (method == "plsda")


def test_probabilities_follow_the_order_of_classes():
    data = classes([30, 20, 10], 6)
    model = ShrinkageClassifier(priors="proportional").fit(predictors(data), data["kind"])
    own = ss.plsda("kind ~ .", data, priors="proportional").predict_proba()
    found = pd.DataFrame(model.predict_proba(predictors(data)), columns=model.classes_)
    assert_close(found[own.columns], own)


@pytest.mark.parametrize("formula", [None, "."])
def test_a_date_index_reaches_the_folds(formula):
    walks = np.random.default_rng(0).normal(size=(150, 4)).cumsum(axis=0)
    data = pd.DataFrame(walks, pd.date_range("2020-01-01", periods=150), ["a", "b", "c", "y"])
    model = ShrinkageRegressor("ridge", formula).fit(data.drop(columns="y"), data["y"].to_numpy())
    direct = ss.ridge("y ~ .", data)
    assert model.result_.rsquared_cv == pytest.approx(direct.rsquared_cv)
    assert direct.rsquared_cv < ss.ridge("y ~ .", data, time=False).rsquared_cv - 0.1
    assert_close(model.predict(data.drop(columns="y")), direct.predict(data))
