"""subset=, refit(formula=), refit(data=), and formulaic's Formula."""

import formulaic
import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.errors import DataError, FormulaError, OptionError
from tests.formula.common import table

DATA = table(60).set_axis(range(100, 160))
MASK = (DATA["w"] > 2) & (DATA["g"] != "c")


def assert_same(first, second):
    pd.testing.assert_series_equal(first.params, second.params)
    assert first.rsquared_cv == pytest.approx(second.rsquared_cv)


@pytest.mark.parametrize(
    "subset", ["w > 2 & g != 'c'", "keep", MASK, MASK[::-1], MASK.tolist(), DATA.index[MASK]]
)
def test_a_subset_is_a_fit_on_those_rows(subset, tmp_path):
    formula, weights = "y ~ poly(x, 2) + z + g", np.arange(1.0, 61)
    data = DATA.assign(keep=MASK, z=DATA["z"].where(MASK), x=DATA["x"].where(MASK, -999))
    fit = ss.ridge(formula, data, subset=subset, weights=weights, missing="raise", cv=3)
    assert_same(fit, ss.ridge(formula, DATA[MASK], weights=weights[MASK], cv=3))
    assert f"{MASK.sum()} of the table's 60 rows" in str(fit.summary(nested=False))
    fit.save(tmp_path / "model", data=True)
    assert_same(ss.load(tmp_path / "model").refit(), fit)


def test_refit_changes_or_lifts_the_subset():
    fit = ss.ols("y ~ x + z", DATA, subset=MASK)
    assert_same(fit.refit(subset=None), ss.ols("y ~ x + z", DATA))
    assert fit.refit(subset="h == 'u'").nobs == 30


@pytest.mark.parametrize(
    ("subset", "message"),
    [
        ("w", "not True or False"),
        ("w + 1", "not true or false"),
        ("v > 1", "no column 'v'"),
        ("w > 9", "selects no rows"),
        ([100, 5], "names 5"),
        ([True, False], "each of the 60 rows"),
        (3, "cannot be"),
    ],
)
def test_a_bad_subset_is_explained(subset, message):
    with pytest.raises((OptionError, DataError), match=message):
        ss.ols("y ~ x", DATA, subset=subset)


@pytest.mark.parametrize(
    ("change", "formula"),
    [("z ~ x + g", "z ~ x + g"), (". ~ . - x + w", "y ~ z + w"), ("~ .*h", "y ~ (x + z)*h")],
)
def test_refit_takes_another_formula(change, formula):
    fit = ss.ridge("y ~ x + z", DATA, groups="g").refit(drop=[100])
    assert_same(fit.refit(formula=change), ss.ridge(formula, DATA.iloc[1:], groups="g"))


def test_refit_takes_other_data_even_without_the_old(tmp_path):
    other, options = table(40, seed=1), {"weights": "w", "cv": 4, "standardize": False}
    ss.pls("y ~ x + z + g", DATA, **options).save(tmp_path / "model")
    again = ss.load(tmp_path / "model").refit(data=other, drop=[0])
    expected = ss.pls("y ~ x + z + g", other, **options).refit(drop=[0])
    assert_same(again, expected)
    with pytest.raises(OptionError, match="Give it again"):
        ss.pls("y ~ x + z", DATA, weights=np.ones(60)).refit(data=table(60))


@pytest.mark.parametrize("method", [ss.plsda, ss.simca])
def test_a_classifier_is_refitted_to_other_classes(method):
    again = method("h ~ x + z + w", DATA).refit(formula="g ~ x + z + y", data=table(45, seed=1))
    expected = method("g ~ x + z + y", table(45, seed=1))
    pd.testing.assert_series_equal(again.predict(), expected.predict())


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ("y ~ x*g + np.log(z)", "y ~ x + g + np.log(z) + x:g"),
        (
            "y + w ~ 0 + `a b` + {x + z} + C(h, contr.sum)",
            "y + w ~ 0 + `a b` + I(x + z) + C(h, contr.sum)",
        ),
        ("y ~ 1", "y ~ 1"),
    ],
)
def test_a_formulaic_formula_is_accepted(given, text):
    data = DATA.assign(**{"a b": DATA["x"] ** 2})
    fit = ss.ols(formulaic.Formula(given), data)
    assert fit.params.equals(ss.ols(text, data).params)


def test_a_formula_object_serves_wherever_text_does():
    formula = formulaic.Formula("y ~ x + z")
    assert len(ss.compare(formula, DATA, methods=["ols", "ridge"], cv=3).table) == 2
    assert list(ss.collinearity(formulaic.Formula("x + z"), DATA).vif.index) == ["x", "z"]
    with pytest.raises(FormulaError, match="several parts"):
        ss.ols(formulaic.Formula("y ~ x | z"), DATA)
