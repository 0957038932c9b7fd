"""Folds that come from scikit-learn, or that should equal its own."""

import dask.dataframe as dd
import numpy as np
import pytest
from sklearn.model_selection import KFold, PredefinedSplit

import shrinkstats as ss
from shrinkstats.sklearn import ShrinkageRegressor
from tests.simulate import assert_close, predictors, table

LABELS = np.arange(40) % 4
FORMS = {
    "splitter": lambda: PredefinedSplit(LABELS),
    "list": lambda: list(PredefinedSplit(LABELS).split()),
    "generator": lambda: PredefinedSplit(LABELS).split(),
    "lists": lambda: [[a.tolist(), b.tolist()] for a, b in PredefinedSplit(LABELS).split()],
    "masks": lambda: [(k != LABELS, k == LABELS) for k in range(4)],
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("gaps", [[], [5], [39], list(range(0, 40, 4))])
def test_pairs_count_the_rows_of_the_table(form, gaps):
    data = table(40, 3).rename(index="s{}".format)
    data.iloc[gaps, 0] = np.nan
    fit, literal = ss.ridge("y ~ .", data, cv=FORMS[form]()), ss.ridge("y ~ .", data, cv=LABELS)
    assert fit.cv.folds.equals(literal.cv.folds)
    assert_close(fit.rsquared_nested, literal.rsquared_nested)
    assert fit.refit(drop="s1", seed=1).cv.folds.equals(literal.cv.folds.drop("s1"))


@pytest.mark.parametrize("form", FORMS)
def test_the_adapter_keeps_every_fold(form):
    data, weights = table(40, 3), np.arange(40) % 7 * 1.0
    model = ShrinkageRegressor(cv=FORMS[form]()).fit(predictors(data), data["y"], weights)
    literal = ss.ridge("y ~ .", data, cv=LABELS, weights=weights)
    assert_close(model.result_.rsquared_cv, literal.rsquared_cv)


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ([([0, 1, 2], [40])], "has 40 rows"),
        ([([0, 1], [2], [3])], "must be a pair"),
        ([([0.5, 1], [2])], "must be a pair"),
        ([([0, 1], [1])], "other rows to test"),
        (iter([]), "only once"),
    ],
)
def test_bad_pairs(cv, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.ridge("y ~ .", table(40, 3), cv=cv)


@pytest.mark.parametrize(("n", "k"), [(23, 5), (47, None), (64, 10), (7, 4)])
def test_contiguous_folds_are_those_of_kfold(n, k):
    data = table(n, 2)
    expected = ss.ols("y ~ .", data, cv=KFold(k or 10))
    assert ss.ols("y ~ .", data, cv=k, split="contiguous").cv.folds.equals(expected.cv.folds)
    lazy = ss.ols("y ~ .", dd.from_pandas(data, npartitions=3), cv=k, split="contiguous")
    assert_close(lazy.rsquared_cv, expected.rsquared_cv)
