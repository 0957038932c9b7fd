"""The rules that choose a candidate, and the standard errors beside them."""

import numpy as np
import pytest

import shrinkstats as ss
from tests.simulate import assert_close, table

DATA, FOLDS = table(60, 12, seed=3), np.arange(60) % 6


@pytest.mark.parametrize("method", [ss.pls, ss.pcr, ss.continuum, ss.pcovr])
def test_factor_methods_take_the_simplest_within_two_percent(method):
    fit = method("y ~ .", DATA, cv=FOLDS)
    rmse = fit.cv.table["rmse"]
    assert fit.cv.best == (rmse <= 1.02 * rmse.min()).idxmax()
    assert fit.refit(select="min").rmse_cv == pytest.approx(rmse.min())


@pytest.mark.parametrize("method", [ss.pls, ss.ridge, ss.lasso])
@pytest.mark.parametrize("share", [0, 0.5, 10, 25])
def test_any_percentage(method, share):
    fit = method("y ~ .", DATA, cv=FOLDS, select=f"{share}%")
    rmse = fit.cv.table["rmse"]
    assert fit.cv.best == (rmse <= (1 + share / 100 + 1e-10) * rmse.min()).idxmax()


@pytest.mark.parametrize("rule", ["-2%", "%", "2", 2, "nan%", "two%", ""])
def test_other_rules_are_refused(rule):
    with pytest.raises(ss.OptionError, match="percentage"):
        ss.pls("y ~ .", DATA, select=rule)


def test_the_nested_standard_error_is_that_of_a_ratio_over_folds():
    errors, totals = np.zeros((2, 6))
    for k in range(6):
        test = DATA[k == FOLDS]
        inner = ss.pls("y ~ .", DATA[k != FOLDS], ncomp=range(7), cv=FOLDS[k != FOLDS])
        errors[k] = ((inner.predict(test) - test["y"]) ** 2).sum()
        totals[k] = ((test["y"] - DATA["y"].mean()) ** 2).sum()
    linearized = (errors - errors.sum() / totals.sum() * totals) / totals.mean()
    fit = ss.pls("y ~ .", DATA, ncomp=range(7), cv=FOLDS)
    assert_close(fit.rsquared_nested_se, linearized.std(ddof=1) / np.sqrt(6))


def test_repeats_do_not_shrink_the_standard_error():
    once = np.mean([ss.ridge("y ~ .", DATA, seed=k).rsquared_nested_se for k in range(8)])
    assert ss.ridge("y ~ .", DATA, repeats=8).rsquared_nested_se == pytest.approx(once, rel=0.25)
