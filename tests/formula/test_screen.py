"""What the screen refuses, what it lets through, and its one override."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shrinkstats as ss
from shrinkstats.errors import DataError
from shrinkstats.sklearn import ShrinkageRegressor
from tests.formula.common import build, names, table

DATA = table(30)[["y", "x", "z"]].round(2)


def coded(code, count=3, column="x", data=DATA):
    return data.assign(**{column: data[column].mask(data.index.isin([4, 17, 20][:count]), code)})


@pytest.mark.parametrize("code", [-999, -9999, -99, -999.25, -99.9, 999, 9999.9, -32768, 1e30])
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("formula", ["y ~ .", "x ~ y", "y ~ scale(x)", "y ~ lod(x, 0.5)"])
def test_codes_for_a_missing_value(code, count, formula):
    data = coded(code, count)
    with pytest.raises(DataError, match=f"'x' holds .* in {count} row") as caught:
        build(formula, data)
    advised = float(re.search(r"replace\((.*?),", str(caught.value))[1])
    assert build(formula, data.replace(advised, np.nan)).n_dropped == count
    assert len(build(formula, data, screen=False).x) == 30


def test_a_code_is_known_among_large_skewed_values_and_beside_another_code():
    skewed = DATA.assign(x=np.exp(2 * DATA.x))
    for data in (coded(-999, data=skewed), coded(7777, 2, data=coded(9999))):
        with pytest.raises(DataError, match="code for a missing value"):
            build("y ~ x", data)


@pytest.mark.parametrize(
    "data",
    [
        coded(999, 1, data=DATA.assign(x=np.round(np.exp(DATA.x)))),  # a skewed count
        coded(-999, data=DATA.assign(x=400 * (DATA.x - 3))),  # a balance
        coded(99, data=DATA.assign(x=18 * DATA.x)),  # a percentage
        coded(-999, column="z"),  # not in use
        coded(-999).assign(z=lambda data: data.x > 0),  # of weight zero
    ],
)
def test_values_that_only_look_like_codes(data):
    weights = {"weights": "z"} if data.z.dtype == bool else {}
    assert_array_equal(build("y ~ x", data, extras=weights).x[:4, 0], data.x[:4])


SUMMARIES = {
    "describe": DATA.describe(),
    "rounded": DATA.describe().round(2),
    "total": DATA.agg(["sum"]),
    "mean": DATA.agg(["mean"]).round(3),
    "after a blank": pd.concat([DATA[:1] * np.nan, DATA.agg(["mean", "std"]).round(2)]),
    "standard error": DATA.agg(["mean", "sem"]).round(2),
}


@pytest.mark.parametrize("summary", SUMMARIES)
@pytest.mark.parametrize("is_labelled", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_summary_rows_at_either_end(summary, is_labelled, step):
    data = pd.concat([DATA, SUMMARIES[summary]][::step], ignore_index=not is_labelled)
    with pytest.raises(DataError, match="totals or other summaries") as caught:
        build("y ~ x + z", data)
    ends = re.search(r"iloc\[(-?\d*):(-?\d*)\]", str(caught.value)).groups()
    kept = data.iloc[slice(*(int(end) if end else None for end in ends))]
    assert_array_equal(build("y ~ x + z", kept).x, DATA[["x", "z"]])
    assert len(build("y ~ x + z", data, screen=False).x) == len(data.dropna())


def test_summaries_of_columns_with_gaps():
    data = DATA.assign(x=DATA.x.mask(DATA.index % 7 == 0))
    with pytest.raises(DataError, match="last 8 rows"):
        build("y ~ log(x)", pd.concat([data, data.describe()], ignore_index=True))


def test_samples_that_resemble_summaries():
    assert len(build("y ~ x", {"x": [1, 2, 2, 5, 10], "y": [3, 5, 7, 15, 30]}).x) == 5
    for label in ["Total", "Mean", "Max"]:
        firms = DATA.assign(firm=[*(f"firm {k}" for k in range(29)), label])
        assert len(build("y ~ x + z", firms).x) == 30
    design = pd.DataFrame(
        {"a": [10, 90, 10, 90, 50], "b": [-(2**0.5), -(2**0.5), 2**0.5, 2**0.5, 0]}
    )
    assert len(build("y ~ a + b", design.eval("y = 3 * a + b")).x) == 5  # with a centre point


def test_small_coarse_tables_are_not_taken_for_summaries():
    rng = np.random.default_rng(0)
    for n in rng.integers(4, 25, 300):
        values = np.round(rng.lognormal(1, 1, (n, 1)) * rng.uniform(0.9, 1.1, (n, 2)), n % 2)
        build("y ~ x", pd.DataFrame(np.sort(values, axis=0), columns=["y", "x"]))


@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(1, 31),
        np.arange(130.0, 100, -1),
        np.delete(np.arange(70, 104), [3, 9, 10, 20]),
        np.random.default_rng(0).permutation(30),
    ],
)
def test_a_running_number_is_refused_only_when_swept_up(numbers):
    data = DATA.assign(no=numbers)
    for formula in ["y ~ .", "y ~ .^2"]:
        with pytest.raises(DataError, match="'no' numbers the rows"):
            build(formula, data)
    assert names("y ~ . - no", data) == ["x", "z"]
    for formula in ["y ~ . + no", "y ~ x + z + no", "y ~ cols(x, no)"]:
        assert names(formula, data) == names("y ~ .", data, screen=False) == ["x", "z", "no"]


def test_years_ranks_and_a_lone_predictor_are_not_running_numbers():
    ranks = DATA.assign(x=DATA.x.rank(method="first"), z=DATA.z.rank(method="first"))
    for data in (DATA.assign(year=range(1990, 2020)), ranks, DATA[["y"]].assign(t=range(30))):
        assert build("y ~ .", data).x.shape[1] == data.shape[1] - 1


@pytest.mark.parametrize(
    "cells",
    [
        ["0.5U", "1.2J"],
        ["5U", "12 J"],
        ["0.51B", "0.72E"],
        ["ND<10", "<5"],
        ["5 mg", "1 g"],
        ["3 days", "10 days"],
        ["0.5U", "1.2J", "0.7J", "0.9U", "lost"],
    ],
)
def test_measurements_typed_as_text(cells):
    data = DATA.assign(x=np.resize(cells, 30))
    with pytest.raises(DataError, match="not numbers"):
        build("y ~ x", data)
    assert_array_equal(build("y ~ x", data, screen=False).x, build("y ~ factor(x)", data).x)


@pytest.mark.parametrize(
    "cells",
    [
        ["1. Never Married", "2. Married"],
        ["1. < HS Grad", "2. >=Very Good"],
        ["1 Low", "2 High"],
        ["1.1 Forest", "1.2 Meadow"],
        ["0-10", "10-30"],
        ["<18", "18-65", ">65"],
        ["1A", "1B", "2A"],
        ["2WD", "4WD"],
        ["AA", "Aa", "aa"],
        pd.Categorical(["AA", "Aa", "B"]),
    ],
)
def test_labels_that_are_levels(cells):
    data = DATA.assign(g=pd.Series(cells).take(np.arange(30) % len(cells)).array)
    assert set(build("y ~ g", data).recipe.levels["g"]) == set(cells)
    assert set(build("g ~ y", data, response="class").recipe.classes) == set(cells)


@pytest.mark.parametrize(
    "call",
    [
        lambda data, **options: ss.ols("y ~ x + z", data, **options),
        lambda data, **options: ss.plsda("I(y > 3) ~ x + z", data, ncomp=1, cv=2, **options),
        lambda data, **options: ss.collinearity("~ x + z", data, **options),
        lambda data, **options: ss.johansen("x + z", data, lags=1, **options),
        lambda data, **options: ss.compare("y ~ .", data, methods=["ols", "pls"], cv=3, **options),
    ],
)
def test_one_override_serves_every_function(call):
    with pytest.raises(DataError, match="screen=False"):
        call(coded(-999))
    call(coded(-999), screen=False)


def test_the_override_is_kept_by_refits_and_saved_rows(tmp_path):
    fit = ss.ols("y ~ x + z", coded(-999), screen=False)
    fit.save(tmp_path / "fit", data=True)
    for each in (fit, ss.load(tmp_path / "fit")):
        assert each.refit(drop=0, weights="z").nobs == 29
        with pytest.raises(DataError, match="code for a missing value"):
            each.refit(screen=True)
        assert each.refit(drop=[4, 17, 20], screen=True).nobs == 27


@pytest.mark.parametrize(
    ("data", "n_partitions", "message"),
    [
        (coded(-999), 10, "in 3 rows"),
        (DATA.assign(no=range(30)), 10, "numbers the rows"),
        (DATA.assign(x=["0.5U", "1.2J"] * 15), 10, "not numbers"),
        (pd.concat([DATA, DATA.describe()], ignore_index=True), 1, "other summaries"),
    ],
)
def test_a_dask_frame_is_screened(data, n_partitions, message):
    lazy = dd.from_pandas(data, npartitions=n_partitions)
    with pytest.raises(DataError, match=message):
        ss.ols("y ~ .", lazy, cv=False)
    expected = ss.ols("y ~ .", data, screen=False).params
    assert_allclose(ss.ols("y ~ .", lazy, cv=False, screen=False).params, expected)


def test_a_dask_frame_is_judged_as_a_whole():
    data = DATA.assign(day=np.arange(30) % 10, x=[1, 2, 3, 99, 99, *[2] * 5, *range(0, 100, 5)])
    assert ss.ols("y ~ .", dd.from_pandas(data, npartitions=3), cv=False).nobs == 30


def test_a_trend_among_the_columns_of_x_is_a_predictor():
    data = DATA.assign(no=range(30)).rename(columns={"x": "1100"})
    fitted = ShrinkageRegressor("ols").fit(data.drop(columns="y"), data.y)
    assert_allclose(fitted.coef_, ss.ols("y ~ . + no", data).params.iloc[1:])
