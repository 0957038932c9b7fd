"""Syntax, names, selectors and factor coding."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shrinkstats.errors import DataError, FormulaError, OptionError, ShrinkstatsWarning
from tests.formula.common import build, names, spectra, table

DATA = table()
NUMBERS = DATA[list("yxzw")]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ y + x", "also used on the right"),
        ("log(y) ~ x:y", "also used on the right"),
        ("y ~ I(x / y)", "also used on the right"),
        ("snv(cols(y, z)) ~ x", "also used on the right"),
        ("y/w ~ x", r"I\(y/w\)"),
        ("y - w ~ x", "left side"),
        ("y^2 ~ x", "left side"),
        ("1/y ~ x", "left side"),
        (". ~ x", "cannot be on the left"),
        ("x + z", "no response"),
        ("y ~", "no right side"),
        ("y ~ x ~ z", "Cannot read"),
        ("y ~ x | z", "Cannot read"),
        ("y ~ x +", "Cannot read"),
        ("y ~ x z", "Cannot read"),
        ("y ~ (x + z", "Cannot read"),
        ("y ~ (x]", "Cannot read"),
        ("y ~ log(x", "Cannot read"),
        ("y ~ log(x z)", "Cannot read"),
        ("y ~ log(`x`1)", "Cannot read"),
        ("y ~ `x", "never closes"),
        ("y ~ 900 + 902", "cols"),
        ("y ~ 2:x", "not a term"),
        ("y ~ 1/x", r"I\(1/x\)"),
        ("y ~ x^0.5", r"I\(x\^0.5\)"),
        ("y ~ 'x'", "backticks"),
        ("y ~ . - typo", "no column 'typo'"),
        ("y ~ X", "Did you mean 'x'"),
        ("y ~ Log(x)", "Did you mean 'log'"),
        ("y ~ I(x - x.mean())", r"mean\(x\)"),
        ("y ~ I(x[0])", "not supported"),
        ("y ~ log(g)", "needs numbers"),
        ("y ~ log(2)", "must use a column"),
        ("y ~ sqrt(x, z)", "takes 1 argument"),
        ("y ~ poly(x, z)", "whole number"),
        ("y ~ poly(x, 24)", "distinct values"),
        ("y ~ x:offset(z)", "interaction"),
        ("y ~ I(offset(z))", "of its own"),
        ("y ~ log(. - x)", "would subtract"),
        ("y ~ cols(1, 2)", "No header is a number"),
        ("y ~ cols('x', 'Z')", "Did you mean 'z'"),
        ("y ~ starts_with('X')", "Letter case"),
        ("y ~ relevel(g, 'q')", "not among the levels"),
        ("y ~ C(g, Treatment('q'))", "not among"),
        ("y ~ factor(g, levels=c('a', 'b'))", "'c' is not among"),
    ],
)
def test_a_wrong_formula_is_explained(formula, message):
    with pytest.raises(FormulaError, match=message):
        build(formula, DATA)


@pytest.mark.parametrize("left", ["{}", "scale({})", "log({})", "I({} / 2)", "cbind({})"])
@pytest.mark.parametrize("name", ["y", "C", "Sepal.Length", "`a b`"])
def test_the_response_stays_out_of_selectors(left, name):
    data = NUMBERS.rename(columns={"y": name.strip("`")})
    assert names(f"{left.format(name)} ~ .", data) == ["x", "z", "w"]
    assert names(f"{left.format(name)} ~ cols({name}, z)", data) == ["x", "z"]


def test_a_baseline_may_be_on_both_sides():
    assert_array_equal(build("I(y - x) ~ x", DATA).y[:, 0], DATA.y - DATA.x)


@pytest.mark.parametrize("left", ["y + x", "cbind(y, x)", "cols('y', 'x')"])
def test_several_responses(left):
    design = build(f"{left} ~ .", NUMBERS)
    assert design.recipe.response_names == ["y", "x"]
    assert_array_equal(np.hstack([design.y, design.x]), NUMBERS)


@pytest.mark.parametrize("formula", ["x + z + w", "~ x + z + w", "y ~ .", "log (y) ~\n."])
def test_without_a_response(formula):
    design = build(formula, NUMBERS.assign(y=np.nan), response="none")
    assert (design.x.shape, design.y.shape) == ((24, 3), (24, 0))


def test_a_class_response():
    design = build("g ~ x", DATA, response="class")
    assert design.recipe.classes == ("a", "b", "c")
    assert_array_equal(design.y, pd.get_dummies(DATA.g))
    assert build("k ~ x", DATA.assign(k=[10.0, 2.0] * 12), response="class").recipe.classes == (
        2,
        10,
    )
    assert build("I(y > 3) ~ x", DATA, response="class").recipe.classes == (False, True)
    with pytest.raises(DataError, match="plsda"):
        build("g ~ x", DATA)
    with pytest.raises(DataError, match="24 distinct values"):
        build("y ~ x", DATA, response="class")


def test_columns_named_like_functions_and_terms():
    data = DATA.rename(columns={"z": "C", "w": "log"})
    assert names("y ~ C + C(g) + log(log)", data) == ["C", "C(g)[T.b]", "C(g)[T.c]", "log(log)"]
    data = NUMBERS.rename(columns={"z": "log(x)", "w": "Intercept"})
    with pytest.warns(ShrinkstatsWarning, match="backticks"):
        assert names("y ~ . + log(x)", data) == ["x", "`log(x)`", "`Intercept`", "log(x)"]


def test_integer_names():
    data = NUMBERS.set_axis(range(4), axis=1)
    design = build("`0` ~ .", data)
    assert list(design.recipe.names) == ["1", "2", "3"]
    assert list(design.table.columns) == [0, 1, 2, 3]
    with pytest.raises(DataError, match="named '1'"):
        build("`0` ~ .", data.set_axis([0, 1, "1", 3], axis=1))


def test_a_name_is_never_run(tmp_path):
    trace = tmp_path / "ran"
    data = NUMBERS.rename(columns={"x": f"`+open({str(trace)!r},'w')+`"})
    design = build("y ~ .^2 + log(.)", data)
    assert design.recipe.transform(data).x.shape == (24, 9)
    with pytest.raises(FormulaError, match="no function 'open'"):
        build(f"y ~ open({str(trace)!r}, 'w')", data)
    assert not trace.exists()


def test_likely_slips_warn():
    with pytest.warns(ShrinkstatsWarning, match="`x/z`"):
        build("y ~ x/z", DATA.assign(**{"x/z": 1.0}))
    with pytest.warns(ShrinkstatsWarning, match=r"I\(x\^2\)"):
        assert names("y ~ x^2", DATA) == ["x"]
    with pytest.warns(ShrinkstatsWarning, match=r"cols\(900, 910\)"):
        build("y ~ `900`:`910`", spectra())
    with pytest.warns(ShrinkstatsWarning, match="only one level"):
        assert names("y ~ x + g", DATA.assign(g="a"), one_hot=True) == ["x"]


def test_a_name_that_needs_backticks_is_pointed_out():
    with pytest.raises(FormulaError, match=r"backticks: `Pb \(µg/L\)`"):
        build("y ~ Pb (µg/L)", DATA.rename(columns={"x": "Pb (µg/L)"}))


def test_spellings_of_a_term_are_one_term():
    assert names("y ~ I(x^2) + I( `x`**2 ) + log(z) - log( z ) + Q('w') + w", DATA) == [
        "I(x^2)",
        "w",
    ]


def test_arithmetic_is_in_floating_point():
    data = {"y": [1, 2], "k": np.array([300, 2], dtype=np.int16), "b": [True, False]}
    assert build("y ~ I(k^2) + I(b + b) + exp10(b)", data).x.tolist() == [[9e4, 2, 10], [4, 0, 1]]


def test_selectors():
    headers = ["850", "851.5 nm", " 852nm", "nm_853", "854,5", "x855", "900"]
    data = pd.DataFrame(np.eye(7), columns=headers).assign(y=1.0)
    recipe = build("y ~ cols(860, 850)", data).recipe
    assert list(recipe.names) == headers[:5]
    assert recipe.axis.tolist() == [850, 851.5, 852, 853, 854.5]
    assert names("y ~ starts_with('nm_', 'x') + `850`", data) == ["nm_853", "x855", "850"]
    assert names("y ~ . - cols(851, 860)", data) == ["850", "x855", "900"]
    assert names("y ~ cols(low, 851)", data, context={"low": 800}) == ["850"]


def test_shrinkage_coding():
    assert names("y ~ g + h", DATA, one_hot=True) == ["g[a]", "g[b]", "g[c]", "h[T.v]"]
    assert names("y ~ C(g, Treatment('b'))", DATA, one_hot=True) == [
        "C(g, Treatment('b'))[T.a]",
        "C(g, Treatment('b'))[T.c]",
    ]


@pytest.mark.parametrize(
    "formula", ["y ~ g + h + x", "y ~ g * x", "y ~ h * x", "y ~ g * h", "y ~ 0 + h"]
)
def test_a_ridge_fit_does_not_depend_on_the_reference_level(formula):
    def fitted(data):
        design = build(formula, data, one_hot=True)
        x = design.x - design.x.mean(axis=0) * design.recipe.intercept
        return x @ np.linalg.solve(x.T @ x + 3 * np.eye(x.shape[1]), x.T @ design.y)

    assert_allclose(fitted(DATA), fitted(DATA.replace({"a": "z", "u": "z"})), atol=1e-12)


def test_levels_are_those_in_use_in_their_own_order():
    data = DATA.assign(g=pd.Categorical(DATA.g, ["none", "c", "b", "a"], ordered=True))
    assert names("y ~ g", data) == ["g[T.b]", "g[T.a]"]
    assert names("y ~ g", data.assign(y=data.y.where(data.g != "c"))) == ["g[T.a]"]
    assert names("y ~ C(k)", DATA.assign(k=[2, 10, np.nan] * 8)) == ["C(k)[T.10]"]


def test_terms_of_columns():
    recipe = build("y ~ x + g + poly(z, 2) + log(cols(z, w)) + I(x > 2) + g:h + x:h", DATA).recipe
    assert recipe.term_of_column.tolist() == [0, 1, 1, 2, 2, 3, 4, 5, 6, 6, 6, 7]
    assert recipe.term_names == [
        *["x", "g", "poly(z, 2)", "log(cols(z, w))[z]", "log(cols(z, w))[w]", "I(x > 2)"],
        *["g:h", "x:h"],
    ]
    assert np.flatnonzero(recipe.is_indicator).tolist() == [1, 2, 7, 8, 9, 10]
    assert np.isnan(recipe.axis).all()


def test_unpenalized_terms():
    formula, free = "y ~ . + log(x) + x:z", ["g", "w", "log( x )", "z:x"]
    recipe = build(formula, DATA, one_hot=True, unpenalized=free).recipe
    assert list(recipe.names[recipe.unpenalized]) == ["w", "g[T.b]", "g[T.c]", "log(x)", "x:z"]
    with pytest.raises(OptionError, match=r"Did you mean 'log\(x\)'"):
        build("y ~ log(x)", DATA, unpenalized="log(z)")
    with pytest.raises(OptionError, match="Did you mean 'x'"):
        build("y ~ x", DATA, unpenalized="X")


def test_the_context_serves_functions_and_constants_only():
    context = {"cube": lambda x: x**3, "k": 2, "x": 0, "v": np.arange(24.0)}
    design = build("y ~ cube(x) + I(x * k)", DATA, context=context)
    assert_allclose(design.x, np.column_stack([DATA.x**3, 2 * DATA.x]))
    for formula in ["y ~ v", "y ~ I(x * v)", "y ~ I(v)"]:
        with pytest.raises(FormulaError, match=r"table|column"):
            build(formula, DATA, context=context)


@pytest.mark.parametrize(
    "function", [lambda x: x - x.mean(), lambda x: x.rank(), np.cumsum, lambda x: pd.qcut(x, 3)]
)
def test_a_function_that_looks_at_other_rows_is_refused(function):
    with pytest.raises(FormulaError, match="other rows"):
        build("y ~ f(x)", DATA, context={"f": function})


def test_a_users_function_may_take_text_and_dates():
    data = DATA.assign(day=pd.date_range("2020-01-20", periods=24))
    context = {"month": lambda day: day.dt.month_name(), "is_a": lambda g: g == "a"}
    design = build("y ~ month(day) + is_a(g)", data, context=context)
    assert_array_equal(design.x, np.column_stack([data.day.dt.month == 1, data.g == "a"]))
