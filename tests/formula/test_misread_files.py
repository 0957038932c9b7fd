"""Invented tables, saved in the ways that laboratories save them and read by bare pandas."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from shrinkstats.errors import DataError, ShrinkstatsError
from tests.formula.common import build

HEADER = "tox,pH,Cu,site"
ROWS = [
    "2.5,7.1,0.31,up",
    "4.0,6.2,0.64,down",
    "3.5,6.6,0.52,up",
    "5.5,5.8,0.97,down",
    "1.5,7.7,0.12,up",
]
CLEAN = "\n".join([HEADER, *ROWS])
FORMULAS = ["tox ~ pH + Cu + site", "tox ~ ."]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n4.0", "\n,,,\n\n4.0") + "\n,,,", {}),
        (CLEAN.replace("31,up", "31 , up "), {}),
        (SEMICOLONS, {"sep": ";", "decimal": ","}),
    ],
)
def test_variants_with_the_clean_result(formula, text, options):
    assert_array_equal(build(formula, read(text, **options)).x, build(formula, read(CLEAN)).x)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (SEMICOLONS, {}, 'sep=";"'),
        (SEMICOLONS, {"sep": ";"}, 'decimal=","'),
        (CLEAN.replace(",", "\t"), {}, r'sep="\\t"'),
        (CLEAN.replace(",", "  "), {}, r"sep=r"),
        ("Survey,,,\n" + CLEAN, {}, "first data row.*skiprows=1"),
        ("Survey\n" + CLEAN, {}, "first data row.*skiprows=1"),
        ("Survey of tox data,,,\n2020,,,\n" + CLEAN, {}, "skiprows=2"),
        ("\n".join(ROWS), {}, "no header"),
        ("\n".join([HEADER, "%,,mg/L,", *ROWS]), {}, r"\(row 0\).*units"),
        ("\n".join([HEADER, *ROWS, HEADER, *ROWS]), {}, "header seems to be repeated"),
        ("\n".join([HEADER, *(row + "," for row in ROWS)]), {}, "index_col=False"),
        (CLEAN.replace("tox", "Tox"), {}, "Did you mean 'Tox'"),
        (CLEAN.replace("tox", "tox "), {}, "stray spaces"),
        (CLEAN.replace("0.12", "<0.2"), {}, r"'Cu'.*'<0.2' \(row 4\).*lod\(Cu\)"),
        (CLEAN.replace("0.12", "-"), {}, "na_values"),
        (CLEAN.replace("31,up", "31,Up"), {}, "letter case"),
        (CLEAN, {"index_col": 0}, "reset_index"),
    ],
)
def test_variants_with_an_error_that_names_the_cause(formula, text, options, message):
    with pytest.raises(ShrinkstatsError, match=message):
        build(formula, read(text, **options))


def test_a_row_of_totals():
    with pytest.raises(DataError, match="totals"):
        build("tox ~ pH + Cu", read(CLEAN + "\n17.0,33.4,2.56,Total"))


@pytest.mark.parametrize("options", [{}, {"index_col": "site"}, {"index_col": ["site", "Cu"]}])
@pytest.mark.parametrize("footer", ["3.4,6.7,0.51,Mean\n1.5,0.7,0.32,SD", "17,33,2.6,TOTAL:"])
def test_rounded_summaries_are_known_by_their_labels(footer, options):
    with pytest.raises(DataError, match="seems to summarize the rows above"):
        build("tox ~ pH", read(f"{CLEAN}\n{footer}", **options))


def test_a_level_named_total_and_an_incomplete_summary_are_no_obstacle():
    assert len(build("tox ~ .", read(CLEAN.replace("up", "total"))).x) == 5
    assert len(build("tox ~ pH + Cu", read(CLEAN + "\n17,,,Total")).x) == 5


@pytest.mark.parametrize("sheet", [pd.DataFrame(), pd.DataFrame({"Exported": ["today"]})])
def test_a_cover_sheet(sheet):
    with pytest.raises(ShrinkstatsError, match="sheet_name="):
        build("tox ~ .", sheet)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("tox = pH", "Put ~ between"),
        ("tox ~ pH, Cu", "Join terms with"),
        ("tox ~ data$pH", "without its table"),
        ("tox ~ pH + (pH | site)", "only term with a bar"),
        ("tox ~ . \u2212 pH", "retype it"),
        ("tox ~ ln(pH)", "natural logarithm is log"),
        ("tox ~ \u03bcg", r"spells it '\\xb5g'"),
    ],
)
def test_formulas_as_pasted_or_mistyped(formula, message):
    with pytest.raises(ShrinkstatsError, match=message):
        build(formula, read(CLEAN.replace("Cu", "\u00b5g")))


def test_a_saved_index_or_an_empty_last_column_is_not_swept_up():
    saved = read(read(CLEAN).to_csv())
    with pytest.raises(DataError, match="'Unnamed: 0' looks like a saved row index"):
        build("tox ~ .", saved)
    assert build("tox ~ . - `Unnamed: 0`", saved).x.shape == (5, 3)
    with pytest.raises(DataError, match="'Unnamed: 4' is empty"):
        build("tox ~ .", read(CLEAN.replace("\n", ",\n") + ","))


@pytest.mark.parametrize("formula", FORMULAS)
def test_spreadsheets(formula):
    def through_excel(frame, **options):
        file = io.BytesIO()
        frame.to_excel(file, index=False, **options)
        return pd.read_excel(file)

    clean = read(CLEAN)
    assert_array_equal(build(formula, through_excel(clean)).x, build(formula, clean).x)
    with pytest.raises(ShrinkstatsError, match="skiprows=2"):
        build(formula, through_excel(clean, startrow=2))
    censored = clean.astype({"Cu": object}).replace({0.12: "< LOD"})
    with pytest.raises(DataError, match=r"lod\(Cu\)"):
        build(formula, through_excel(censored))
    assert np.isin(0.1, build("tox ~ lod(Cu, 0.2)", through_excel(censored)).x)


def test_levels_typed_in_two_ways():
    accents = read(CLEAN.replace("31,up", "31,e\u0301").replace(",up", ",\u00e9"))
    assert build("tox ~ site", accents).recipe.levels == {"site": ("down", "\u00e9")}
    for slip in ["up.", "u p", "\uff55\uff50"]:
        with pytest.raises(DataError, match="differ only"):
            build("tox ~ site", read(CLEAN.replace("31,up", f"31,{slip}")))


def test_a_column_that_costs_most_rows_is_named():
    design = build("tox ~ .", read(CLEAN).assign(extra=[1, 2, None, None, None]))
    assert "3 in 'extra'" in str(design.notes[0])


@pytest.mark.parametrize("n_rows", [5, 27_000])
def test_frames_that_store_each_column_apart(n_rows):
    matrix = np.random.default_rng(0).random((n_rows, 40))
    columns = {f"x{k}": column.copy() for k, column in enumerate(matrix.T)}
    data = pd.DataFrame({"note": "text", **columns}, copy=False)
    design = build("x7 ~ . - note", data)
    assert_array_equal(design.x, np.delete(matrix, 7, axis=1))
    assert_array_equal(design.recipe.transform(data).x, design.x)
    assert (design.table.note == "text").all()


def test_a_wide_frame_from_a_file_keeps_its_dtypes_and_ignores_later_edits():
    numbers = pd.DataFrame(np.random.default_rng(0).random((6, 40))).add_prefix("x")
    data = read(numbers.assign(g=list("aabbcc"), k=2**60 + 1, b=True).to_csv(index=False))
    data = data.assign(mixed=pd.Series(list("uvuvuv"), dtype=object)).set_axis([3, 3, 1, 1, 2, 2])
    original = data.copy()
    design = build("x0 ~ . - k - b - mixed", data)
    assert_array_equal(design.x, build("x0 ~ . - k - b - mixed", original).x)
    data.iloc[0, 1], data.iloc[0, 40], data.iloc[0, 41] = -1.0, "z", 0
    pd.testing.assert_frame_equal(design.table, original)
