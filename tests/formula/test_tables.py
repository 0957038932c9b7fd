"""Kinds of table and dtype, missing values, options by row, and ownership of memory."""

import datetime
import decimal
import subprocess
import sys
import tracemalloc

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import shrinkstats as ss
from shrinkstats.errors import DataError, LimitError, OptionError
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
    assert list(map(str, design.notes)) == [
        "1 row of weight zero was left out.",
        "1 incomplete row was left out, for gaps in w (1).",
    ]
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


@pytest.mark.parametrize("n_rows", [50, 120_000])
@pytest.mark.parametrize("gaps", [0, 3])
@pytest.mark.parametrize("formula", ["x0 ~ .", "x0 ~ x5 + x1 + x2 + k + scale(lod(x3)) + log(x8)"])
def test_later_changes_to_the_input_change_nothing(n_rows, gaps, formula):
    matrix = np.random.default_rng(0).random((n_rows, 9))
    matrix[:gaps, 1] = np.nan
    data = pd.DataFrame(matrix, columns=[f"x{k}" for k in range(9)], copy=False)
    data.insert(4, "k", np.arange(n_rows) % 7)
    data.insert(6, "huge", 2**60 + np.arange(n_rows) % 3)
    data.insert(2, "g", np.resize(["a", "b"], n_rows))
    assert np.shares_memory(data.x1.to_numpy(), matrix)
    weights, original = np.ones(n_rows), data.copy()
    design = build(formula, data, extras={"weights": weights, "groups": "x7"})
    expected = build(formula, original, extras={"groups": "x7"})
    matrix[:] = weights[:] = 0.5
    data.loc[9, ["k", "g"]] = 99, "z"
    assert_array_equal(design.relearn(np.arange(20))[1], expected.relearn(np.arange(20))[1])
    pd.testing.assert_frame_equal(
        design.builder.table.frame.set_axis(data.columns, axis=1), original
    )
    again, kept = design.builder.build(np.array([5])), expected.builder.build(np.array([5]))
    assert_array_equal(np.hstack([again.x, again.y]), np.hstack([kept.x, kept.y]))
    assert_array_equal(again.extras["groups"], kept.extras["groups"])
    assert (again.extras["weights"] == 1).all()


def test_a_refit_and_saved_rows_outlive_the_buffer(tmp_path):
    matrix = DATA[list("yxzw")].to_numpy(copy=True)
    fit = ss.ols("y ~ x + z", pd.DataFrame(matrix, columns=list("yxzw"), copy=False))
    matrix[:] = matrix[::-1] ** 2
    expected = ss.ols("y ~ x + z", DATA.drop(3), weights="w").params
    fit.save(tmp_path / "fit", data=True)
    for each in (fit, ss.load(tmp_path / "fit")):
        assert_allclose(each.refit(drop=3, weights="w").params, expected)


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


def test_masked_weights_are_missing():
    weights = np.ma.masked_array(DATA.w.to_numpy(), DATA.index == 4)
    design = build("y ~ x", DATA, extras={"weights": weights})
    assert_array_equal(design.extras["weights"], DATA.w.drop(4))


@pytest.mark.parametrize(
    "dtype", ["str", "string", object, "category", pd.ArrowDtype(pa.string())], ids=str
)
@pytest.mark.parametrize("option", ["groups", "strata", "cv"])
def test_spaces_around_a_label_are_ignored_in_options(dtype, option):
    labels = pd.Series(["s1", "s1 ", " s2", "s2", " ", "s1"], dtype=dtype)
    for given in ("label", labels, labels.tolist(), labels.to_numpy()):
        design = build("y ~ x", DATA[:6].assign(label=labels), extras={option: given})
        assert design.extras[option].tolist() == ["s1", "s1", "s2", "s2", "s1"]


@pytest.mark.parametrize(
    "classes",
    [
        pd.cut(DATA.y, [0, 2.5, 10]),
        pd.qcut(DATA.y, 3),
        pd.Series(pd.date_range("2020-01-31", periods=2).repeat(12)),
        pd.Series(pd.period_range("2020", periods=2, freq="Q").repeat(12)),
        pd.Series([datetime.date(2020, 1, 1), datetime.date(2019, 5, 5)] * 12),
        pd.Series(pd.to_timedelta([2, 10] * 12, "D")),
    ],
)
@pytest.mark.parametrize("method", ["plsda", "simca"])
def test_classes_come_back_as_they_were_given(classes, method, tmp_path):
    data = DATA.assign(kind=classes)
    priors = {"priors": classes.value_counts(normalize=True).to_dict()} if method == "plsda" else {}
    fit = getattr(ss, method)("kind ~ x + z + w", data, ncomp=1, cv=3, **priors)
    fit.save(tmp_path / "fit", data=True)
    for each in (fit, ss.load(tmp_path / "fit")):
        assert each.classes.tolist() == sorted(set(classes))
        assert each.observed.tolist() == classes.tolist()
        assert (each.observed == classes).all()
        assert each.predict(data).dtype == each.observed.dtype
        assert str(classes[0]) in each.summary().as_html()


def test_a_repeated_name_matters_only_where_it_is_used():
    data = pd.concat([DATA[["y", "g", "x", "z"]], DATA.w.rename("g")], axis=1)
    for formula in ["y ~ x + z", "y ~ . - g"]:
        design = build(formula, data)
        assert_array_equal(design.x, DATA[["x", "z"]])
        assert_array_equal(design.recipe.transform(data).x, design.x)
        pd.testing.assert_frame_equal(design.table, data)
    for formula in ["y ~ g", "y ~ .", "y ~ cols(x, z) + g"]:
        with pytest.raises(DataError, match="More than one column is named 'g'"):
            build(formula, data)
    with pytest.raises(DataError, match="More than one column is named 'x'"):
        design.recipe.transform(DATA[["x", "x", "z"]])


@pytest.mark.parametrize("spelling", [[1104, 1100], ["1104", "1100 "], ["1104.00", "1.1e3"]])
def test_new_rows_may_spell_a_numbered_header_another_way(spelling):
    design = build("y ~ cols(1100, 1104)", DATA.rename(columns={"x": "1100.0", "z": "1104.0"}))
    new = DATA[["z", "x"]].set_axis(spelling, axis=1)
    assert_array_equal(design.recipe.transform(new).x, design.x)
    with pytest.raises(DataError, match=r"no column '1100\.0'"):
        design.recipe.transform(new.set_axis([1104, 1101], axis=1))


@pytest.mark.parametrize(
    ("header", "ends", "axis"),
    [
        (["-0.5", "4.44e-16", "1E+0"], "-1, 1", [-0.5, 4.44e-16, 1]),
        (["\u22121", ".5", "+1."], "-1, 1", [-1, 0.5, 1]),
        (["X1100", "X1102.5", "X1104"], "1100, 1104", [1100, 1102.5, 1104]),
        (["998.0", "1,000.0", "1002,5"], "990, 1010", [998, 1000, 1002.5]),
        (["X1", "X2", "X3"], "1, 3", [np.nan] * 3),
    ],
)
def test_headers_that_are_numbers(header, ends, axis):
    data = DATA.rename(columns=dict(zip("xzw", header, strict=True)))
    assert_array_equal(build(f"y ~ cols({ends})", data).recipe.axis, axis)


@pytest.mark.parametrize("header", [["996", "99B", "1000"], ["996", "998", "1,000"]])
def test_a_channel_is_not_lost_in_silence(header):
    with pytest.warns(ss.ShrinkstatsWarning, match="leaves out the column '(99B|1,000)'"):
        build("y ~ cols(990, 1000)", DATA.rename(columns=dict(zip("xzw", header, strict=True))))


def test_a_sparse_matrix_is_made_dense_within_the_memory_limit():
    matrix = DATA[["x", "z"]].where(DATA[["x", "z"]] > 3, 0).to_numpy()
    for kind in (sparse.csr_matrix, sparse.coo_array):
        assert_array_equal(build("y ~ X", {"y": DATA.y, "X": kind(matrix)}).x, matrix)
    with pytest.raises(LimitError, match="Made dense, 'X'"):
        build("y ~ X", {"y": DATA.y, "X": sparse.coo_array((24, 10**12))})


def test_polars_needs_no_pyarrow():
    script = """
import sys; sys.modules["pyarrow"] = None
import datetime, polars as pl
from shrinkstats.formula import build_design
data = pl.DataFrame({
    "y": [1.0, 2, 4, 3, 7], "k": [1, None, 5, 2, 2], "b": [True, False, False, True, None],
    "g": list("uvvuu"), "e": pl.Series(list("zaazz"), dtype=pl.Enum(["z", "a"])),
    "c": pl.Series(list("qppqq"), dtype=pl.Categorical), "list": [[1]] * 5,
    "day": [datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)] * 5,
})
for table in (data, data.to_dict()):
    design = build_design("y ~ . - day - list", table, one_hot=False)
    print(*design.recipe.names, design.x[1].tolist())
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "k b g[T.v] e[T.a] c[T.p] [5.0, 0.0, 1.0, 1.0, 1.0]\n" * 2, run.stderr


def test_every_summary_says_which_columns_cost_rows():
    data = DATA.assign(x=DATA.x.mask(DATA.index < 3), g=DATA.g.mask(DATA.index.isin([2, 9])))
    for fit in (
        ss.ridge("y ~ x + z + g", data, delta=1),
        ss.ridge("y ~ x + z + g", dd.from_pandas(data, npartitions=8), delta=1, cv=2),
        ss.plsda("h ~ log(x) + z + g", data, ncomp=1, cv=2),
    ):
        text = " ".join(str(fit.summary()).split())
        assert "4 incomplete rows were left out, for gaps in x (3), g (2)." in text
