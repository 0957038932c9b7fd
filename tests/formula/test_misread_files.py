"""Invented tables, saved in the ways that laboratories save them and read by bare pandas."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import shrinkstats as ss
from shrinkstats.errors import DataError, ShrinkstatsError, suggestion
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
    with pytest.raises(DataError, match="totals or other summaries"):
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


TITLED = "Survey,,,\n\n# made in 2020\n" + CLEAN
UNITS = "\n".join(["# made in 2020", HEADER, "%,,mg/L,", *ROWS])
TURNED = read(CLEAN).drop(columns="site").rename(index="s{}".format).T.to_csv()
LONG = read(CLEAN).drop(columns="site").reset_index().melt("index").to_csv(index=False)
COMMENTS = {"comment": "#"}


@pytest.mark.parametrize(
    ("text", "options", "advice", "remedy"),
    [
        (TITLED, COMMENTS, "header=1", lambda text: read(text, comment="#", header=1)),
        ("Survey\n" + CLEAN, {}, "skiprows=1", lambda text: read(text, skiprows=1)),
        (
            UNITS,
            COMMENTS,
            "header=[0, 1]",
            lambda text: read(text, comment="#", header=[0, 1]).droplevel(1, axis=1),
        ),
        (
            "id, full;" + SEMICOLONS.replace("\n", "\n1;"),
            {"usecols": [0, 1]},
            'sep=";"',
            lambda text: read(text, sep=";", decimal=","),
        ),
        (
            TURNED,
            {},
            "data.set_index('Unnamed: 0').T",
            lambda text: read(text).set_index("Unnamed: 0").T,
        ),
        (TURNED, {"index_col": 0}, "data.T", lambda text: read(text, index_col=0).T),
        (
            LONG,
            {},
            "columns='variable'",
            lambda text: read(text).pivot(index="index", columns="variable", values="value"),
        ),
        (
            "id," + HEADER + "".join(f"\n{k + 1},{row}," for k, row in enumerate(ROWS)),
            {},
            "index_col=False",
            lambda text: read(text, index_col=False),
        ),
    ],
)
def test_following_the_advice_gives_the_clean_result(text, options, advice, remedy):
    with pytest.raises(ShrinkstatsError, match=re.escape(advice)):
        build("tox ~ pH + Cu", read(text, **options))
    design, clean = build("tox ~ pH + Cu", remedy(text)), build("tox ~ pH + Cu", read(CLEAN))
    assert_array_equal(np.hstack([design.y, design.x]), np.hstack([clean.y, clean.x]))


@pytest.mark.parametrize("cell", ["1,250.5", "1'250.5", "1 250.5", "1.250,5"])
def test_the_advised_separators_read_thousands(cell):
    text = f"y;x\n1;{cell}\n2;7\n4;9"
    with pytest.raises(DataError) as caught:
        build("y ~ x", read(text, sep=";"))
    advice = str(caught.value).partition(" If ")[0]
    options = dict(re.findall(r'(thousands|decimal)="(.)"', advice))
    assert build("y ~ x", read(text, sep=";", **options)).x[0, 0] == 1250.5


@pytest.mark.parametrize("formula", ["Tox2 ~ .", "~ cols(1, 5)", "~ starts_with('p')", "~ ."])
def test_a_wrong_separator_is_known_whatever_is_asked(formula):
    with pytest.raises(ShrinkstatsError, match='sep=";"'):
        build(formula, read(CLEAN.replace(",", ";")), response="none")


def test_a_workbook_whose_first_sheet_is_not_the_table():
    for cover in [{"Notes": []}, {"Client": ["a", "b"], "Contact": ["c", None]}]:
        with pytest.raises(ShrinkstatsError, match="sheet_name="):
            build("tox ~ .", pd.DataFrame(cover))
    with pytest.raises(DataError, match=r"data\['Results'\]"):
        build("tox ~ .", {"Sheet1": pd.DataFrame(), "Results": read(CLEAN)})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("baseline", None), ("prior_sd", None), ("Pb", None), ("depth", None), ("ph", "pH")],
        *[("txo", "tox"), ("standardise", "standardize"), ("Cu", "Cu (mg/L)"), ("asn", "asin")],
    ],
)
def test_only_slips_get_a_suggestion(typed, meant):
    known = ["asin", "progress", "pH", "tox", "standardize", "Cu (mg/L)", "delta"]
    assert suggestion(typed, known) == (f" Did you mean {meant!r}?" if meant else "")


def test_glmnets_alpha_is_called_a_mixing_parameter():
    with pytest.raises(ShrinkstatsError, match="mixes two penalties"):
        ss.elastic_net("tox ~ .", read(CLEAN), alpha=0.5)
