"""Kinds of table and dtype, missing values, options by row, and ownership of memory."""

import datetime
import decimal
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shrinkstats.errors import DataError, OptionError
from shrinkstats.formula import as_frame
from tests.formula.common import build, names, table

DATA = table()


@pytest.mark.parametrize(
    "dtype",
    [
        *["float32", "Int64", "UInt8", "Float64", "int64[pyarrow]", "double[pyarrow]", object],
        *["Sparse[float]", "boolean", "bool[pyarrow]", pd.ArrowDtype(pa.decimal128(22, 1))],
    ],
    ids=str,
)
@pytest.mark.parametrize("formula", ["y ~ .", "y ~ I(x)", "x ~ y", "y ~ C(x)"])
def test_numeric_dtypes(dtype, formula):
    plain = pd.DataFrame({"y": [1.0, 2, 3, 5], "x": [1, np.nan, 0, 1]})
    design, expected = build(formula, plain.astype({"x": dtype})), build(formula, plain)
    assert_array_equal(np.hstack([design.x, design.y]), np.hstack([expected.x, expected.y]))
    assert (design.x.dtype, design.n_dropped) == (np.float64, 1)


@pytest.mark.parametrize(
    "dtype",
    [
        *["str", "string", "string[python]", object, "category", pd.ArrowDtype(pa.string())],
        pd.ArrowDtype(pa.dictionary(pa.int32(), pa.string())),
    ],
    ids=str,
)
def test_text_dtypes(dtype):
    data = pd.DataFrame(
        {"y": range(6), "g": pd.Series(["b", "a", None, "b ", " ", "a"], dtype=dtype)}
    )
    design = build("y ~ .", data)
    assert (list(design.recipe.names), design.x[:, 0].tolist()) == (["g[T.b]"], [1, 0, 1, 0])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (pd.date_range("2020", periods=4), "dates and times"),
        (pd.date_range("2020", periods=4, tz="UTC"), "dates and times"),
        (pd.period_range("2020", periods=4), "dates and times"),
        (pd.to_timedelta([1, 2, 3, 4], "D"), "dates and times"),
        ([datetime.date(2020, 1, day) for day in (1, 1, 2, 2)], "dates and times"),
        (["2020-01-01", "2020-01-02"] * 2, "dates and times"),
        ([1j, 2, 3, 4], "complex"),
        ([[1], [2], [3], [4]], "containers"),
        (["1.5", "2", "3", "4"], "to_numeric"),
        ([1.5, "oops", 3, 4], r"'oops' \(row 1\)"),
        (["1,200", "950", "3,400", "4"], "thousands"),
        (["5%", "5%", "7%", "7%"], "units"),
        (["up", "Up", "down", "down"], "letter case"),
    ],
)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ .", "y ~ log(x)", "x ~ y"])
def test_columns_that_are_neither_numbers_nor_factors(values, message, formula):
    with pytest.raises(DataError, match=f"(?s)'x'.*{message}"):
        build(formula, pd.DataFrame({"y": [1, 2, 4, 3], "x": values}))


def test_number_objects_are_numbers():
    data = pd.DataFrame({"y": [1, 2, 3], "x": [decimal.Decimal("1.5"), 2, None]})
    assert build("y ~ x", data).x.tolist() == [[1.5], [2]]


def test_an_identifier_is_not_a_predictor():
    data = DATA.assign(sample=[f"s{k}" for k in range(24)])
    for formula in ["y ~ .", "y ~ sample"]:
        with pytest.raises(DataError, match="sample ID"):
            build(formula, data)
    assert names("y ~ . - sample", data) == names("y ~ .", DATA)
    assert len(names("y ~ factor(sample)", data)) == 23


@pytest.mark.parametrize(
    "convert", [pl.from_pandas, pa.Table.from_pandas, lambda frame: frame.to_dict("list")]
)
def test_other_tables(convert):
    data = DATA.assign(b=DATA.x > 3, z=DATA.z.mask(DATA.index == 2))
    design, expected = build("y ~ .", convert(data)), build("y ~ .", data)
    assert_array_equal(design.x, expected.x)
    assert_array_equal(expected.recipe.transform(convert(data)).x, design.recipe.transform(data).x)


def test_nan_in_polars_and_arrow_is_missing():
    columns = {"y": [1.0, 2, 3], "x": [1.0, np.nan, 2]}
    for data in (pl.DataFrame(columns), pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)):
        assert build("y ~ x", data).positions.tolist() == [0, 2]
        assert build("y ~ C(x)", data).positions.tolist() == [0, 2]


def test_matrix_terms():
    matrix = DATA[["x", "z", "w"]].to_numpy()
    data = {"y": DATA.y, "X": matrix, "g": DATA.g.to_numpy()}
    design = build("y ~ X + snv(X)", data)
    assert list(design.recipe.names[[0, 3]]) == ["X[0]", "snv[X[0]]"]
    assert np.isnan(design.recipe.axis).all()
    assert_array_equal(design.x[:, :3], matrix)
    assert_allclose(design.recipe.transform(as_frame({"X": matrix}).iloc[5:7]).x, design.x[5:7])
    labelled = pd.DataFrame(matrix, columns=["900 nm", "902 nm", "904 nm"])
    assert build("y ~ X", data | {"X": labelled}).recipe.axis.tolist() == [900, 902, 904]
    with pytest.raises(DataError, match="'X' has 5 rows"):
        build("y ~ X", data | {"X": matrix[:5]})
    with pytest.raises(DataError, match="different indexes"):
        build("y ~ g", data | {"g": DATA.g[::-1]})
    with pytest.raises(DataError, match="not ndarray"):
        build("y ~ X", matrix)


def test_incomplete_rows_go_by_position_and_before_anything_is_learned():
    data = DATA.set_axis([7] * 24)
    data.iloc[3, 1] = data.iloc[5, 4] = data.iloc[8, 0] = data.iloc[9, 3] = np.nan
    design = build("y ~ 0 + scale(x) + z + g", data)
    assert design.n_dropped == 3
    assert_array_equal(design.positions, np.delete(np.arange(24), [3, 5, 8]))
    assert_array_equal(design.x, build("y ~ 0 + scale(x) + z + g", DATA.drop([3, 5, 8])).x)
    pd.testing.assert_frame_equal(design.table, data.iloc[design.positions])
    with pytest.raises(DataError, match="1 in 'x'"):
        build("y ~ x", data, missing="raise")
    with pytest.raises(DataError, match=r"No row is complete.*24 in 'w'"):
        build("y ~ .", DATA.assign(w=np.nan))


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ scale(x)", "x ~ z"])
def test_an_infinite_cell_is_an_error(formula):
    with pytest.raises(DataError, match="'x' is infinite in row 4"):
        build(formula, DATA.assign(x=DATA.x.mask(DATA.index == 4, np.inf)))


@pytest.mark.parametrize(
    "formula", ["y ~ log(x)", "log(x) ~ y", "y ~ offset(log(x))", "y ~ I(1/x):g"]
)
def test_an_infinite_term_is_an_error(formula):
    with pytest.raises(DataError, match="not finite in row 4"):
        build(formula, DATA.assign(x=DATA.x.mask(DATA.index == 4, 0)))


def test_huge_values_are_finite():
    assert build("y ~ .", {"y": [1, 2], "a": [1e308, 1], "b": [1e308, 2]}).n_dropped == 0


def test_options_by_row():
    weights = DATA.w.mask(DATA.index == 1, 0).mask(DATA.index == 2)
    extras = {"weights": "w", "groups": "g", "cv": list(range(24)), "strata": DATA.h[::-1]}
    design = build("y ~ .", DATA.assign(w=weights), extras=extras)
    assert list(design.recipe.names) == ["x", "z", "h[T.v]"]
    assert (design.n_dropped, *map(str, design.notes)) == (1, "1 row of weight zero was left out.")
    assert_array_equal(design.extras["cv"], [0, *range(3, 24)])
    assert_array_equal(design.extras["strata"], DATA.h.drop([1, 2]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ("W", "Did you mean 'w'"),
        ([1, 2], "each of the 24 rows"),
        (-DATA.w, "not negative"),
        (DATA.w * np.inf, "finite"),
        (DATA.w.set_axis(range(1, 25)), "index"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(OptionError, match=message):
        build("y ~ x", DATA, extras={"weights": weights})


def test_later_changes_to_the_input_change_nothing():
    matrix, weights = np.random.default_rng(0).normal(size=(20_000, 3)), np.ones(20_000)
    data = pd.DataFrame(matrix, columns=list("yxz"), copy=False)
    design = build("y ~ x + z", data, extras={"weights": weights})
    assert not np.shares_memory(design.x, matrix)
    assert not np.shares_memory(design.y, matrix)
    expected = data.copy()
    data.iloc[0] = weights[0] = 99
    pd.testing.assert_frame_equal(design.table, expected)
    again = design.builder.build(np.array([5]))
    assert (again.x[0].tolist(), again.extras["weights"][0]) == (design.x[0].tolist(), 1)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("formula", ["y ~ . - g", "y ~ . - x7"])
@pytest.mark.parametrize("gaps", [0, 50])
def test_tall_data_is_copied_once(order, formula, gaps):
    matrix = np.asarray(np.random.default_rng(0).random((100_000, 100)), order=order)
    matrix[::1999, 3][:gaps] = np.nan
    data = pd.DataFrame(matrix, columns=[f"x{k}" for k in range(100)], copy=False)
    data.insert(40, "g", pd.Categorical.from_codes(np.arange(100_000) % 2, ["a", "b"]))
    data["y"] = 1.0
    build(formula, data.iloc[1:9])  # imports are not part of the peak
    tracemalloc.start()
    design = build(formula, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * design.x.nbytes
    assert design.n_dropped == gaps
    for name in ["x0", "x8", "x99"]:
        column = design.x[:, design.recipe.names.get_loc(name)]
        assert_array_equal(column, data[name].to_numpy()[design.positions])
