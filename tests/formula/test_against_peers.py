"""The same matrices as R's model.matrix and as plain formulaic."""

import json
import re
import warnings
from pathlib import Path

import formulaic
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from shrinkstats.errors import ShrinkstatsWarning
from shrinkstats.formula.cells import quote
from tests.formula.common import build, table

R = json.loads((Path(__file__).parent / "reference/model_matrix.json").read_text())
DATA = table(30)


def with_intercept(design):
    return np.hstack([np.ones((len(design.x), int(design.recipe.intercept))), design.x])


@pytest.mark.parametrize("case", R["same_columns"], ids=lambda case: case["formula"])
def test_columns_equal_those_of_r(case):
    design = build(case["formula"], pd.DataFrame(R["data"]))
    assert design.recipe.intercept == case["intercept"]
    assert_allclose(with_intercept(design), case["x"], atol=1e-10)
    assert_allclose(design.y, case["y"], atol=1e-10)
    if case["offset"] is None:
        assert design.offset is None
    else:
        assert_allclose(design.offset, case["offset"], atol=1e-10)


@pytest.mark.parametrize("case", R["same_span"], ids=lambda case: case["formula"])
def test_columns_span_those_of_r(case):
    ours, theirs = with_intercept(build(case["formula"], R["data"])), np.array(case["x"])
    assert ours.shape[1] == np.linalg.matrix_rank(theirs)
    assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-9)


ATOMS = ["x", "z", "w", "g", "h", ".", "log(x)", "scale(z)", "poly(w, 2)", "C(g, contr.sum)"]
SUMS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from("++*:/"), inner)
        | st.builds("({} + {})**2".format, inner, inner)
    ),
    max_leaves=4,
)
FORMULAS = st.builds(
    "y ~ {}{}{}".format,
    st.sampled_from(["", "0 + "]),
    SUMS,
    st.sampled_from(["", " - x", " - g", " - x:g", " + z"]),
)
AWKWARD = ["NO3.N", "Pb (µg/L)", "1100.5", "1", "C", "log", "lambda", "a`b", "x'\"", "a\\", "_0_"]
AWKWARD += ["Intercept", "x.T", "~", "a b", "a_b", "%in%", "np", "TRUE", "µg", "{x}", "I", "#1"]


def quietly(formula, data, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ShrinkstatsWarning)
        return build(formula, data, **options)


def by_name(labels, values):
    return {frozenset(label.split(":")): values[:, at] for at, label in enumerate(labels)}


@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(FORMULAS)
def test_generated_formulas_agree_with_formulaic(formula):
    design = quietly(formula, DATA)
    assume(design.recipe.n_columns < 300)
    peer = formulaic.model_matrix(formula, DATA, context={}).rhs
    assert design.recipe.intercept == ("Intercept" in peer)
    peer = peer.drop(columns="Intercept", errors="ignore")
    ours, theirs = (
        by_name(design.recipe.names, design.x),
        by_name(peer.columns, peer.to_numpy(float)),
    )
    assert ours.keys() == theirs.keys()
    for name, column in ours.items():
        assert_allclose(column, theirs[name], atol=1e-10)
    assert_allclose(design.recipe.transform(DATA.iloc[::-1, ::-1]).x, design.x[::-1], atol=1e-12)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    FORMULAS,
    st.lists(st.sampled_from(AWKWARD) | st.text(min_size=1), min_size=6, max_size=6, unique=True),
    st.booleans(),
)
def test_names_of_columns_never_change_the_numbers(formula, headers, one_hot):
    renamed = dict(zip(DATA.columns, headers, strict=True))
    spelled = re.sub(r"\b[yxzwgh]\b", lambda name: quote(renamed[name[0]]), formula)
    design = quietly(spelled, DATA.rename(columns=renamed), one_hot=one_hot)
    assert np.array_equal(design.x, quietly(formula, DATA, one_hot=one_hot).x)
    assert design.recipe.names.is_unique
    assert "Intercept" not in design.recipe.names
