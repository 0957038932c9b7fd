"""Bad input gets an error that names the cause; awkward input gets the right answer."""

from dataclasses import fields

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.analysis.options import Options, SharedOptions
from tests.simulate import assert_close, table

DATA = table(20, 4)
METHODS = [ss.ols, ss.ridge, ss.lsrr, ss.pcr, ss.pls]


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (ss.ridge, {"lam": 1}, "called delta"),
        (ss.ridge, {"alpha": 1}, "convert_penalty"),
        (ss.pls, {"n_components": 2}, "called ncomp"),
        (ss.ridge, {"delta": -1}, "at least 0"),
        (ss.ridge, {"delta": np.nan}, "at least 0"),
        (ss.ridge, {"delta": "gcv"}, "select="),
        (ss.ridge, {"delta": []}, "a sequence"),
        (ss.ridge, {"delta": 1, "df": 2}, "only one of delta and df"),
        (ss.ridge, {"df": 5}, "the rank"),
        (ss.ridge, {"delta": 1, "select": "gcv"}, "nothing to choose"),
        (ss.ridge, {"cv": False}, "cv=False"),
        (ss.ridge, {"cv": 1}, "at least 2"),
        (ss.ridge, {"cv": 21}, "there are 20"),
        (ss.ols, {"cv": 21}, "there are 20"),
        (ss.ridge, {"cv": np.zeros(20)}, "all the same"),
        (ss.ridge, {"cv": "loo", "repeats": 2}, "same every time"),
        (ss.ridge, {"split": "blocks"}, "'contiguous'"),
        (ss.ridge, {"standardize": "yes"}, "'pareto'"),
        (ss.ridge, {"standardize": {"X0": 1}}, "Did you mean 'x0'"),
        (ss.ridge, {"standardize": {"x0": 0}}, "positive divisor"),
        (ss.ridge, {"seed": None}, "whole number"),
        (ss.lsrr, {"delta": -1}, "not on the ridge path"),
        (ss.pls, {"ncomp": 1.5}, "whole number"),
        (ss.pls, {"select": "reml"}, "select for pls"),
        (ss.rrr, {"unpenalized": "x0"}, "not rrr"),
        (ss.pls, {"algorithm": "nipals"}, "'simpls'"),
    ],
)
def test_bad_options(method, options, message):
    with pytest.raises(ss.OptionError, match=message):
        method("y ~ .", DATA, **options)


@pytest.mark.parametrize("select", ["hkb", "lw", "cp", "aic"])
def test_rules_that_wide_data_rule_out(select):
    with pytest.raises(ss.OptionError, match="cross-validation"):
        ss.ridge("y ~ .", table(8, 20), select=select)


@pytest.mark.parametrize("method", METHODS)
def test_bad_data(method):
    with pytest.raises(ss.ShrinkstatsError, match="x1"):
        method("y ~ .", DATA.assign(x1=DATA["x1"].mask(DATA.index == 2, np.inf)))
    with pytest.raises(ss.DataError, match="at least 2 rows"):
        method("y ~ .", DATA[:1])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [3, 4])
@pytest.mark.parametrize("p", [1, 6])
def test_very_few_rows(method, n, p):
    fit = method("y ~ .", table(n, p))
    assert f"Observations {n}" in " ".join(fit.summary().as_text().split())
    assert np.isfinite(fit.params).all()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [10, 30_000])
def test_only_constant_predictors(method, n):
    data = table(n, 2).assign(x0=1.5, x1=0.0)
    fit = method("y ~ .", data)
    assert_close(fit.params, [data["y"].mean(), 0, 0])
    assert "x0, x1" in str(fit.summary().notes)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [12, 3000])
def test_exact_fit(method, n):
    fit = method("y ~ .", table(n, 4).eval("y = 1 + x0 - 2 * x1"))
    assert_close(fit.params, [1, 1, -2, 0, 0])
    assert "1.000" in fit.summary().as_text()


def test_intercept_only():
    fit = ss.ols("y ~ 1", DATA)
    assert_close([*fit.params, *fit.bse], [DATA["y"].mean(), DATA["y"].sem()])
    assert "Intercept" in fit.summary().as_text()
    with pytest.raises(ss.DataError, match="no predictors"):
        ss.ridge("y ~ 1", DATA)


def test_typed_options_mirror_the_dataclass():
    assert list(SharedOptions.__annotations__) == [field.name for field in fields(Options)]
