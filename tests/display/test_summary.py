import csv
import io
import math
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shrinkstats.display.escaping import escape_latex, escape_markdown
from shrinkstats.display.layout import text_width
from shrinkstats.display.numbers import format_column, format_fixed, format_number, format_pvalue
from shrinkstats.display.summary import Summary, Table

AWKWARD_NAMES = [
    "I(a<b)",
    "<b>bold</b> &amp;",
    "a|b",
    "$ in $",
    "50% #1 {x}_y^z ~ \\end",
    "[Cu]",
    "*star*",
    '`tick` "quote" a--b',
    "=1+1",
    "900.50",
    "1e3",
    "µg/L Å é ñ ß ř ą",
    "水温",
    "R² δ γ λ × − ≥ ℓ₁ Σ ŷ ∞ χ² Δ",
]

RIDGE = Summary(
    "Ridge regression: tox ~ pH + Cu",
    [("Observations", "19 (2 dropped)"), ("delta", "3.1 (minimum CV)"), ("Effective df", "1.52")],
    [("R², in-sample", "0.912"), ("R², cross-validated (leave-one-out)", "0.871")],
    [Table(["", "coef", "P(>0)"], [["Intercept", "12.500", ""], ["pH", "-0.250", "0.02"]])],
    ["The intervals allow for uncertainty in δ."],
)
AWKWARD = Summary(
    " ".join(AWKWARD_NAMES),
    [(name, name) for name in AWKWARD_NAMES],
    [("R²", "0.5")],
    [Table(["", "a<b"], [[name, "-1.50e-07"] for name in AWKWARD_NAMES], "x_1 & y")],
    AWKWARD_NAMES,
)


class Texts(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


def test_text_layout():
    assert str(RIDGE) == repr(RIDGE) == RIDGE.as_text()
    assert RIDGE.as_text().splitlines() == [
        " " * 24 + "Ridge regression: tox ~ pH + Cu",
        "=" * 80,
        "Observations  19 (2 dropped)           R², in-sample                       0.912",
        "delta         3.1 (minimum CV)         R², cross-validated (leave-one-out) 0.871",
        "Effective df  1.52",
        "-" * 80,
        "                 coef      P(>0)",
        "Intercept      12.500",
        "pH             -0.250       0.02",
        "-" * 80,
        "The intervals allow for uncertainty in δ.",
        "=" * 80,
    ]


names = st.text("ab 水\n\x1b\u0302-", max_size=120)
facts = st.lists(st.tuples(names, names), max_size=3)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(names, facts, facts, st.lists(names, min_size=1, max_size=14), st.lists(names, max_size=3))
def test_text_fits_80_columns_and_keeps_every_number(title, left, right, header, labels):
    rows = [
        [label, *(f"-{row}.{column:03d}e-05" for column in range(1, len(header)))]
        for row, label in enumerate(labels)
    ]
    shown = Summary(title, left, right, [Table(header, rows, title)], labels).as_text()
    assert max(map(text_width, shown.split("\n"))) <= 80
    assert "\x1b" not in shown
    assert {cell for row in rows for cell in row[1:]} <= set(shown.split())


def test_a_long_label_wraps_beside_the_left_facts():
    right = [("Overall R², cross-validated (leave-one-out)", "0.481")]
    assert Summary("", RIDGE.left, right).as_text().splitlines()[2:4] == [
        "Observations  19 (2 dropped)    Overall R², cross-validated",
        "delta         3.1 (minimum CV)    (leave-one-out)                          0.481",
    ]


def test_a_wide_table_repeats_its_names():
    table = Table(["", *(f"y{k}" for k in range(12))], [["Zn", *["-1.23456"] * 12]])
    assert Summary("", tables=[table]).as_text().count("Zn") == 2


def test_html_keeps_names_as_text():
    page = Texts(AWKWARD._repr_html_())
    assert page.tags == {"div", "p", "table", "caption", "thead", "tbody", "tr", "th", "td"}
    assert all(page.texts.count(name) == 4 for name in AWKWARD_NAMES)


def test_markdown_keeps_names_as_text():
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])
    page = Texts(parser.render(AWKWARD.as_markdown()))
    assert page.tags == {"p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert all(page.texts.count(name) == 4 for name in AWKWARD_NAMES)
    for note in ["- a", "+ a", "1. a", "2) a", "# a", "> a", "---", "- - -", "    a", "a\n\nb"]:
        assert Texts(parser.render(escape_markdown(note))).tags == {"p"}


def test_csv_quotes_cells_and_disarms_formulas():
    labels = ["=1+1", "@x", "-a", " +b", 'a, "b"', "two\nlines"]
    table = Table(["", "coef"], [[label, "-1.5e-07"] for label in labels])
    rows = list(csv.reader(io.StringIO(Summary("T", tables=[table]).as_csv())))[3:]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "'-a", "' +b", 'a, "b"', "two lines"]
    assert {row[1] for row in rows} == {"-1.5e-07"}


def test_latex_escapes():
    assert escape_latex("a_b & 5% é 水") == r"a\_b \& 5\% \'{e} {[}U+6C34{]}"
    assert r"$-1.50{\times}10^{-7}$" in AWKWARD.as_latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_without_packages(tmp_path):
    wide = Table(["", *"abcdefghijkl"], [["long_name_" * 6, *["-1.23456"] * 12]] * 20)
    body = "\n".join(s.as_latex() for s in (RIDGE, AWKWARD, Summary("Wide", tables=[wide])))
    source = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "summary.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "summary.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout


@pytest.mark.parametrize("form", ["text", "html", "latex", "markdown", "csv"])
def test_a_table_without_rows_keeps_its_header(form):
    summary = Summary("Empty", tables=[Table(["term", "coef"], [])])
    assert "coef" in getattr(summary, f"as_{form}")()


def test_single_numbers():
    values = [math.nan, math.inf, -math.inf, -0.0, 9999.7, 0.00123456, 1.5e12]
    expected = ["", "inf", "-inf", "0", "10000", "0.001235", "1.5e+12"]
    assert list(map(format_number, values)) == expected
    assert [format_number(1 - gap) for gap in (1e-7, 1e-15)] == ["0.9999999", "1"]
    assert [format_fixed(x) for x in values[:4]] == ["", "inf", "-inf", "0.000"]
    assert [format_pvalue(x) for x in (math.nan, 0, 0.001, 1)] == ["", "<0.001", "0.001", "1.000"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.floats(-1e9, 1e9) | st.floats(-1, 1), max_size=6))
def test_a_column_is_short_aligned_and_true(values):
    cells = format_column(values)
    assert all(len(cell) <= 11 for cell in cells)
    assert [float(cell) for cell in cells] == pytest.approx(values, rel=0.05, abs=0)
    assert len({len(cell.partition(".")[2]) for cell in cells if "e" not in cell}) <= 1
    assert not any(re.fullmatch(r"-[0.]+", cell) for cell in cells)


def test_rounding_noise_does_not_stretch_a_column():
    assert format_column([1.5, 1e-17, math.nan, math.inf]) == ["1.500", "1.00e-17", "", "inf"]
