"""ends_with, cut and is.na."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.errors import FormulaError
from shrinkstats.formula import Recipe
from tests.formula.common import build, names, table

DATA = table(30)


def test_ends_with():
    data = DATA.rename(columns={"x": "Cu_ppm", "z": "Zn_ppm ", "y": "y_ppm"})
    assert names('y_ppm ~ ends_with("_ppm")', data) == ["Cu_ppm", "Zn_ppm "]
    with pytest.raises(FormulaError, match="Letter case"):
        build('y_ppm ~ ends_with("PPM")', data)


# The levels and codes are those that R prints, but for its space before Inf.
@pytest.mark.parametrize(
    ("arguments", "levels", "codes"),
    [
        ("3", ["(-0.009,3]", "(3,6]", "(6,9.01]"], [0, 0, 0, 1, 2]),
        ("c(-Inf, 3, Inf)", ["(-Inf,3]", "(3,Inf]"], [0, 0, 0, 1, 1]),
        ("c(0, 3, 9), include.lowest=TRUE", ["[0,3]", "(3,9]"], [0, 0, 0, 1, 1]),
        ("c(0, 3, 9), right=FALSE, include.lowest=TRUE", ["[0,3)", "[3,9]"], [0, 0, 1, 1, 1]),
        ('c(-1, 2, 10), labels=c("low", "high")', ["low", "high"], [0, 0, 1, 1, 1]),
    ],
)
def test_cut(arguments, levels, codes):
    design = build(f"y ~ 0 + cut(x, {arguments})", table(5).assign(x=[0, 2, 3, 5, 9]))
    assert list(*design.recipe.levels.values()) == levels
    assert design.x.argmax(axis=1).tolist() == codes


def test_a_value_outside_the_breaks_never_joins_a_level():
    with pytest.raises(FormulaError, match="none of its intervals"):
        build("y ~ cut(x, c(2, 3, 5))", DATA)
    predicted = ss.ols("y ~ cut(x, c(0, 3, 5))", DATA).predict({"x": [-1, 2, 6]})
    assert predicted.isna().tolist() == [True, False, True]


def test_even_intervals_are_learned_in_each_fold():
    design, train = build("y ~ cut(x, 3)", DATA), np.flatnonzero(DATA["x"] < 4)
    inner = np.linspace(DATA["x"][train].min(), DATA["x"][train].max(), 4)[1:3]
    expected = pd.get_dummies(pd.cut(DATA["x"], [0, *inner, 9]), drop_first=True)
    np.testing.assert_array_equal(design.relearn(train)[1], expected)


def test_is_na_keeps_the_rows_that_it_asks_about():
    data = DATA.assign(x=DATA["x"].where(DATA["w"] < 4), g=DATA["g"].where(DATA["z"] < 4))
    design = build("y ~ ifelse(is.na(x), mean(x, na.rm=TRUE), x) + is.na(x) + I(!is.na(g))", data)
    x = data["x"]
    expected = np.column_stack([x.fillna(x.mean()), x.isna(), data["g"].notna()])
    np.testing.assert_allclose(design.x, expected)
    assert design.recipe.is_indicator.tolist() == [False, True, True]
    loaded = Recipe.from_state(design.recipe.to_state())
    np.testing.assert_allclose(loaded.transform(data).x, expected)
    np.testing.assert_allclose(design.relearn(np.arange(9))[1][:, 0], x.fillna(x[:9].mean()))
    assert build("y ~ x + is.na(x)", data).n_dropped == x.isna().sum() > 0
