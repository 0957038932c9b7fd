"""An interaction enters only with its margins, and no fit depends on the order of the levels."""

import itertools

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.methods.sparse.hierarchy import Hierarchy
from shrinkstats.methods.sparse.subset_search import SubsetSearch
from tests.methods.sparse.designs import centred_problem
from tests.methods.sparse.test_subset_search import (
    CLEAR_DESIGNS,
    best_subsets,
    literal_refit,
    residual_lengths,
)
from tests.simulate import assert_close

SEARCHES = ["exhaustive", "forward", "backward"]


def plots(seed=0):
    """A balanced design whose response is mostly interactions."""
    random = np.random.default_rng(seed)
    data = pd.DataFrame(itertools.product("abc", "pqrs", range(6)), columns=["f", "g", "replicate"])
    data[["x1", "x2", "x3"]] = random.normal(3, 1, (72, 3))
    signal = (data["f"] == "b") * (data["x1"] + (data["g"] == "q")) + data["x2"] * data["x3"] / 3
    return data.assign(
        y=signal + data["g"].map({"p": 2, "q": 1, "r": -1, "s": -2}) + random.normal(size=72)
    )


def relevelled(data):
    return data.assign(
        f=pd.Categorical(data["f"], [*"bca"]), g=pd.Categorical(data["g"], [*"srqp"])
    )


def random_needs(random, count):
    needs = []
    for term in range(count):
        direct = set(np.flatnonzero(random.random(term) < 0.25).tolist())
        needs.append(direct.union(*(needs[other] for other in direct)))
    return needs


@pytest.mark.parametrize("design", CLEAR_DESIGNS)
@pytest.mark.parametrize("seed", range(8))
def test_every_search_equals_brute_force_among_allowed_subsets(design, seed):
    random, count = np.random.default_rng(seed), 9
    widths, needs = random.choice([1, 1, 2, 3], count), random_needs(random, count)
    x, y = centred_problem(design, seed, [40, 40, 12][seed % 3], widths.sum())
    y = y + y.std() * random.normal(size=len(y))
    pairs = np.array([(term, margin) for term in range(count) for margin in needs[term]])
    search = SubsetSearch(x, y, widths, Hierarchy(count, pairs))

    def allowed(subset):
        return all(needs[term] <= set(subset) for term in subset)

    def check(found, rivals_of_each):
        assert all(map(allowed, found))
        least = [
            min(literal_refit(x, y, widths, rival) for rival in rivals if allowed(rival))
            for rivals in rivals_of_each
        ]
        lengths = residual_lengths(x, y, search.fits(found))
        np.testing.assert_allclose(lengths, least, rtol=0, atol=1e-9 * np.linalg.norm(y))

    for largest in (2, count):
        sizes = range(largest + 1)
        check(
            best_subsets(search, largest), [itertools.combinations(range(count), k) for k in sizes]
        )
    added, kept = search.forward(count), search.backward()
    steps = range(len(added))
    check([added[: k + 1] for k in steps], [[[*added[:k], t] for t in range(count)] for k in steps])
    steps = range(count)
    check(
        [kept[:k] for k in steps],
        [[np.delete(kept[: k + 1], t) for t in range(k + 1)] for k in steps],
    )


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    "rhs",
    [
        "f * (x1 + x2 + x3)",
        "f * g + x1 * x2 * x3",
        "f / x1 + g:x2 + f:x2",
        "f:g + f:C(replicate > 2) + x1",
        "0 + f + g + x1",
        "scale(starts_with('x')) * f",
        "g * scale(starts_with('x'))",
    ],
)
def test_relevelling_changes_no_subset(rhs, search):
    data = plots()
    fit, other = (
        ss.best_subset(f"y ~ {rhs}", d, search=search, cv=4) for d in (data, relevelled(data))
    )
    assert list(fit.subsets["terms"]) == list(other.subsets["terms"])
    assert_close(other.subsets["ssr"], fit.subsets["ssr"])
    assert_close(other.fittedvalues, fit.fittedvalues)


@pytest.mark.parametrize("search", SEARCHES)
def test_interactions_come_with_their_margins_unless_that_is_turned_off(search):
    def orphans(**options):
        table = ss.best_subset("y ~ f * x1 + x2 * x3", plots(), search=search, **options).subsets
        return [t for terms in table["terms"] for t in terms if not set(t.split(":")) <= {*terms}]

    assert not orphans()
    assert orphans(marginality=False)


def test_a_selector_crossed_with_a_factor_equals_its_columns_written_out():
    fit = ss.best_subset("y ~ I(starts_with('x')) * f", plots(), cv=4)
    literal = ss.best_subset("y ~ (x1 + x2 + x3) * f", plots(), cv=4)
    assert_close(fit.subsets["ssr"], literal.subsets["ssr"])
    assert [len(terms) for terms in fit.subsets["terms"]] == list(range(8))


def test_forward_search_passes_margins_that_explain_nothing():
    data = pd.DataFrame(list(itertools.product([-1.0, 1.0], repeat=2)) * 3, columns=["a", "b"])
    data["y"] = data["a"] * data["b"]
    fit = ss.best_subset("y ~ a * b", data, size=3, search="forward", cv=False)
    assert fit.selected == ["a", "b", "a:b"]
    assert fit.rsquared == pytest.approx(1)


def test_an_unpenalized_interaction_needs_unpenalized_margins():
    with pytest.raises(ss.OptionError, match="Add f to unpenalized"):
        ss.best_subset("y ~ f * x1 + x2", plots(), unpenalized="f:x1")
    assert ss.best_subset("y ~ f * x1 + x2", plots(), unpenalized="f * x1", size=1).selected == [
        "x2"
    ]
    assert ss.best_subset("y ~ f * x1", plots(), unpenalized=["f", "x1"], size=1).selected == [
        "f:x1"
    ]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("rhs", ["f + g", "f * g + x1", "g * (x1 + x2)", "0 + f + g"])
@pytest.mark.parametrize(
    ("method", "tuning"), [(ss.lasso, {}), (ss.elastic_net, {"delta": [0, 1]})]
)
def test_the_order_of_levels_changes_no_penalized_fit(method, tuning, rhs, standardize):
    data = plots(1)
    fit, other = (
        method(f"y ~ {rhs}", d, cv=4, standardize=standardize, **tuning)
        for d in (data, relevelled(data))
    )
    assert_close(other.rsquared_cv, fit.rsquared_cv)
    assert_close(other.params[fit.params.index], fit.params, 1e-7)
