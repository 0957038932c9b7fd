"""New rows, folds, subsets and saved recipes."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from formulaic.transforms import stateful_transform
from numpy.testing import assert_allclose, assert_array_equal

from shrinkstats.errors import DataError, ModelFileError, OptionError, UnavailableError
from shrinkstats.formula import Recipe
from tests.formula.common import build, table

DATA, NEW = table(), table(9, seed=1)


@stateful_transform
def above_least(x, _state=None):
    return x - _state.setdefault("least", x.min())


CONTEXT = {"above_least": above_least, "knots": np.array([2.0, 3.0])}
LEARNING = [
    "y ~ z + scale(x) * g",
    "y ~ I(center(x) + center(x)^2) + I(z / sd(z))",
    "y ~ poly(x, 3) + bs(z, 5) + C(g, contr.sum)",
    "y ~ ns(x, 3) + cr(z, 3) + cc(w, 3) + bs(x, knots=knots)",
    "y ~ msc(cols(x, w)) + factor(x > median(x))",
    "log(y) ~ above_least(x) + offset(w)",
]


@pytest.mark.parametrize("formula", LEARNING)
def test_relearning_equals_building_on_the_training_rows(formula):
    design, train = build(formula, DATA, context=CONTEXT), np.arange(3, 18)
    before = design.x.copy()
    recipe, x = design.relearn(train)
    literal = build(formula, DATA.iloc[train], context=CONTEXT)
    assert_allclose(x[train], literal.x, atol=1e-11)
    assert_allclose(x, literal.recipe.transform(DATA).x, atol=1e-11)
    assert_allclose(recipe.transform(NEW).x, literal.recipe.transform(NEW).x, atol=1e-11)
    assert_allclose(design.recipe.transform(DATA).x, before, atol=1e-12)


def test_a_fold_keeps_levels_that_it_lacks():
    design = build("y ~ scale(x) + g", DATA)
    assert_array_equal(design.relearn(np.flatnonzero(DATA.g != "a"))[1][:, 1:], design.x[:, 1:])


def test_the_left_side_is_learned_once():
    design = build("scale(y) ~ x", DATA)
    assert not design.recipe.learns
    assert_allclose(design.recipe.response(NEW)[:, 0], (NEW.y - DATA.y.mean()) / DATA.y.std())


@pytest.mark.parametrize("formula", LEARNING)
def test_a_row_does_not_depend_on_the_others(formula):
    recipe = build(formula, DATA, context=CONTEXT).recipe
    one_by_one = [recipe.transform(NEW.iloc[row]).x[0] for row in range(3)]
    assert_allclose(one_by_one, recipe.transform(NEW).x[:3], atol=1e-12)
    assert recipe.transform(NEW[:0]).x.shape == (0, recipe.n_columns)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ I(x > 2) + scale(z) + g + offset(w)"])
def test_a_row_out_for_each_row_in(formula):
    recipe, new = build(formula, DATA).recipe, NEW.set_axis(list("aabbccdde"))
    new.iloc[1, 1], new.iloc[4, 2] = np.nan, np.inf
    rows = recipe.transform(new)
    assert rows.index.equals(new.index)
    assert np.flatnonzero(~rows.complete).tolist() == [1, 4]
    assert np.isnan(rows.x[[1, 4]]).all()
    assert_array_equal(rows.x[rows.complete], recipe.transform(NEW).x[rows.complete])
    assert not recipe.transform(NEW.assign(x=None)).complete.any()


def test_kinds_and_levels_are_enforced():
    recipe = build("y ~ x + g", DATA).recipe
    assert not recipe.transform(NEW.assign(g=np.nan)).complete.any()
    for change, message in [
        ({"g": "A"}, "level 'A'.*Did you mean 'a'"),
        ({"g": 1.0}, "level 1,"),
        ({"x": "high"}, "'x' has cells that are not numbers"),
        ({"x": pd.Timestamp("2020")}, "dates"),
    ]:
        with pytest.raises(DataError, match=message):
            recipe.transform(NEW.assign(**change))
    with pytest.raises(DataError, match=r"no column 'x'.*Did you mean 'X'"):
        recipe.transform(NEW.rename(columns={"x": "X"}))


def test_the_response_of_new_rows():
    recipe = build("log(y) + w ~ x", DATA).recipe
    new = NEW.assign(y=NEW.y.mask(NEW.index == 2))
    assert_allclose(recipe.response(new), np.column_stack([np.log(new.y), new.w]))
    assert recipe.response(NEW[["x"]]) is None


def test_inverse_responses():
    design = build("y + log(y) + log10(y) + np.log2(y) + log1p(y) + sqrt(y) ~ x", DATA)
    for column, inverse in zip(design.y.T, design.recipe.inverse_response, strict=True):
        assert_allclose(inverse(column), DATA.y)
    recipe = build("log(y + 1) + log(y, 3) + log(log(y + 1)) ~ x", DATA).recipe
    assert recipe.inverse_response == (None, None, None)


def test_inputs_can_be_filled_in_ahead_of_pretreatments():
    design = build("y ~ w + snv(cols(x, w)) + g", DATA)
    recipe, gappy = design.recipe, DATA.assign(z=np.nan)
    assert list(recipe.input_names) == ["x", "z", "w"]
    inputs = recipe.inputs(gappy)
    filled = np.where(np.isnan(inputs), DATA[["z"]], inputs)
    assert_allclose(recipe.transform(gappy, inputs=filled).x, design.x)


def test_without_rows():
    data = DATA.assign(x=DATA.x.mask(DATA.index == 0))
    design = build("y ~ scale(x) + g", data, extras={"groups": np.arange(24)})
    smaller = design.builder.build(design.positions[:3])
    assert_array_equal(smaller.x, build("y ~ scale(x) + g", data.iloc[4:]).x)
    assert smaller.extras["groups"].tolist() == smaller.positions.tolist() == list(range(4, 24))
    assert smaller.n_dropped == 1


def through_json(state):
    def write(array):
        return {"array": array.tolist(), "dtype": str(array.dtype)}

    def read(item):
        return np.array(item["array"], item["dtype"]) if "array" in item else item

    return json.loads(json.dumps(state, default=write, allow_nan=False), object_hook=read)


@pytest.mark.parametrize(
    "formula", [*LEARNING, "y ~ 1", "y + w ~ 0 + .^2", "y ~ lod(x) + I(g == 'a')"]
)
def test_saved_recipes_are_exact(formula):
    design = build(formula, DATA, one_hot=True, context=CONTEXT | {"unused": np})
    recipe = design.recipe
    loaded = Recipe.from_state(through_json(recipe.to_state()), {"above_least": above_least})
    for copy in (loaded, pickle.loads(pickle.dumps(design)).recipe):
        assert_array_equal(copy.transform(NEW).x, recipe.transform(NEW).x)
        assert_array_equal(copy.response(NEW), recipe.response(NEW))
        assert copy.names.equals(recipe.names)
        assert (copy.term_names, copy.intercept) == (recipe.term_names, recipe.intercept)


def test_a_recipe_holds_no_rows_and_a_state_no_unused_names():
    small, large = (build(LEARNING[0], table(n).assign(secret=1)).recipe for n in (30, 3000))
    assert len(pickle.dumps(large)) == len(pickle.dumps(small))
    assert "secret" not in repr(large.to_state())


def test_what_a_state_cannot_hold():
    state = build("y ~ above_least(x)", DATA, context=CONTEXT).recipe.to_state()
    with pytest.raises(OptionError, match="'above_least'"):
        Recipe.from_state(state, {})
    context = {"f": lambda x, options: x, "options": {1, 2}}
    with pytest.raises(UnavailableError, match="set"):
        build("y ~ f(x, options)", DATA, context=context).recipe.to_state()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'function': 'log'", "'function': 'eval'"),
        ("'function': 'log'", "'function': 'np.load'"),
        ("'is_users': False", "'is_users': True"),
        ("'Call'", "'Popen'"),
        ("'plain': array([2])", "'plain': array([99])"),
        ("'stop': 2", "'stop': 3"),
        ("'intercept': True", "'intercept': None"),
    ],
)
def test_a_damaged_state_is_refused(old, new):
    text = repr(build("y ~ z + log(x)", DATA).recipe.to_state())
    assert old in text
    with pytest.raises(ModelFileError):
        Recipe.from_state(eval(text.replace(old, new), {"array": np.array}))
