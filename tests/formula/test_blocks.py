"""block(), (1|site) and s(x): which columns they make, and who refuses them."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import shrinkstats as ss
from shrinkstats.errors import FormulaError, ShrinkstatsError
from shrinkstats.formula import Recipe
from tests.formula.common import build, names, spectra, table

DATA = table(40)


def blocks(formula, data=DATA):
    recipe = build(formula, data, one_hot=True).recipe
    return [(b.name, b.kind, list(recipe.names[b.columns])) for b in recipe.blocks]


def test_a_block_leaves_its_columns_as_they_were():
    plain = build("y ~ x + z*g + log(w)", DATA, one_hot=True)
    blocked = build("y ~ x + block(z*g) + block(log(w))", DATA, one_hot=True)
    assert plain.recipe.blocks == ()
    assert list(blocked.recipe.names) == list(plain.recipe.names)
    np.testing.assert_array_equal(blocked.x, plain.x)
    assert blocks(blocked.recipe.formula) == [
        ("block(z*g)", "block", ["z", "g[a]", "g[b]", "g[c]", "z:g[a]", "z:g[b]", "z:g[c]"]),
        ("block(log(w))", "block", ["log(w)"]),
    ]


def test_a_block_follows_what_is_added_and_subtracted():
    assert blocks("y ~ . + block(x + z + w) - z") == [("block(x + z + w)", "block", ["x", "w"])]
    found = blocks("y ~ block(snv(cols(900, 906))) - cols(902, 904)", spectra())
    assert found[0][2] == ["snv[900]", "snv[906]"]


@pytest.mark.parametrize("site", [["a", "b"], [3, 7, 11], [0.5, 2.0], [True, False]])
def test_a_random_intercept_has_a_column_for_every_level(site):
    data = DATA.assign(site=np.resize(site, len(DATA)))
    design = build("y ~ (1 | site) + x", data)
    (block,) = design.recipe.blocks
    assert (block.name, block.kind) == ("(1|site)", "random")
    np.testing.assert_array_equal(design.x[:, block.columns], pd.get_dummies(data["site"]))
    new = design.recipe.transform({"x": [1.0, 1.0], "site": [99, None]})
    assert new.x[0].tolist() == [0.0] * len(site) + [1.0]
    assert new.complete.tolist() == [True, False]


def test_these_terms_take_the_place_of_their_plain_columns():
    found = names("y ~ . + s(x, 3) + (1|g)", DATA[["y", "x", "z", "g"]])
    assert found == ["z", "s(x, 3)[line]", "s(x, 3)[1]", "(1|g)[a]", "(1|g)[b]", "(1|g)[c]"]


@pytest.mark.parametrize("k", [3, 4, 10])
def test_a_smooth_is_a_natural_spline_with_a_plain_penalty(k):
    design = build(f"y ~ s(x, k={k})", DATA)
    recipe, x = design.recipe, DATA["x"].to_numpy()
    assert recipe.unpenalized.tolist() == [True] + [False] * (k - 2)
    assert recipe.blocks[0].columns.tolist() == list(range(1, k - 1))
    np.testing.assert_array_equal(design.x[:, 0], x)
    np.testing.assert_allclose(np.vander(x, 2).T @ design.x[:, 1:], 0, atol=1e-11)

    knots = np.quantile(x, np.linspace(0, 1, k))
    spline = CubicSpline(knots, recipe.transform({"x": knots}).x[:, 1:], bc_type="natural")
    np.testing.assert_allclose(spline(x), design.x[:, 1:], atol=1e-12)
    grid = np.linspace(knots[0], knots[-1], 40_001)
    bends = spline(grid, 2)
    penalty = np.trapezoid(bends[:, :, None] * bends[:, None, :], grid, axis=0)
    np.testing.assert_allclose(penalty, np.eye(k - 2), atol=1e-6)
    beyond = recipe.transform({"x": knots[-1] + np.arange(3.0)}).x[:, 1:]
    np.testing.assert_allclose(np.diff(beyond, axis=0), [spline(knots[-1], 1)] * 2, atol=1e-12)


def test_a_fold_learns_a_smooth_from_its_own_rows():
    design, train = build("y ~ s(x, 6)", DATA), np.arange(25)
    own = build("y ~ s(x, 6)", DATA.iloc[train]).recipe
    np.testing.assert_allclose(design.relearn(train)[1], own.transform(DATA).x, atol=1e-12)


def test_blocks_survive_saving():
    design = build("y ~ block(x + z) + s(w) + (1|g)", DATA)
    loaded = Recipe.from_state(design.recipe.to_state())
    assert [b.kind for b in loaded.blocks] == ["block", "smooth", "random"]
    np.testing.assert_array_equal(loaded.transform(DATA).x, design.x)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("(x|g)", "only term with a bar"),
        ("(1 + x|g)", "only term with a bar"),
        ("(1|g/h)", "only term with a bar"),
        ("x + 1|g", "only term with a bar"),
        ("(1||g)", r"\(1\|site\)"),
        ("(1|g):x", "interaction"),
        ("s(x):g", "interaction"),
        ("block(x + z):g", "Put the interaction inside"),
        ("log(s(x))", "term of its own"),
        ("block(x + z) + block(z + w)", "share a term"),
        ("block(s(x) + z)", "share a term"),
        ("block(block(x) + z)", "do not nest"),
        ("x + z - block(z)", "must be added"),
        ("block(x) - x + z", "no columns left"),
        ("s(round(x))", "give k=5"),
        ("s(g)", "needs numbers"),
    ],
)
def test_what_has_no_meaning_is_refused(terms, message):
    with pytest.raises(FormulaError, match=message):
        build(f"y ~ {terms}", DATA)


def test_a_term_cannot_be_both_unpenalized_and_in_a_block():
    with pytest.raises(ShrinkstatsError, match="penalty of its own"):
        build("y ~ block(x + z)", DATA, unpenalized="x")


@pytest.mark.parametrize("term", ["block(z + w)", "(1|g)", "s(z)"])
@pytest.mark.parametrize(
    ("function", "left"),
    [
        ("ols", "y"),
        ("pls", "y"),
        ("plsda", "h"),
        ("simca", "h"),
        ("collinearity", ""),
        ("johansen", ""),
    ],
)
def test_other_methods_point_to_ridge(function, left, term):
    with pytest.raises(FormulaError, match=f"{function} cannot.*Use ridge"):
        getattr(ss, function)(f"{left} ~ x + {term}", DATA)
