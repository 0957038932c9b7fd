"""ss.table: fits side by side, each under an honest heading."""

import pytest

import shrinkstats as ss
from tests.simulate import table

DATA = table(40, 5, responses=("y", "z"))
FORMULA = "y ~ x0 + x1 + x2"
FITS = [method(FORMULA, DATA) for method in (ss.ols, ss.ridge, ss.pls, ss.lasso)]


def row(summary, name, below=0):
    rows = summary.tables[0].rows
    return rows[[each[0] for each in rows].index(name) + below][1:]


def test_cells_are_the_fits_own_numbers():
    summary = ss.table(*FITS, alpha=0.1)
    assert row(summary, "Intervals") == ["90% confidence", "90% credible", "90% stability", "none"]
    for fit, cell, limits in zip(FITS, row(summary, "x1"), row(summary, "x1", 1), strict=True):
        assert float(cell) == pytest.approx(fit.params["x1"], abs=0.005)
        if fit.cov_type != "none":
            shown = [float(end) for end in limits.strip("[]").split(", ")]
            assert shown == pytest.approx(list(fit.conf_int(0.1).loc["x1"]), abs=0.005)
    assert row(summary, "R², nested") == [f"{fit.rsquared_nested:.3f}" for fit in FITS]
    assert row(summary, "ncomp") == ["", "", str(FITS[2].ncomp), ""]


@pytest.mark.parametrize("form", ["text", "html", "latex", "markdown", "csv"])
def test_no_format_prints_nan_or_runs_a_label(form):
    text = getattr(ss.table({"<b>a</b>": FITS[1], "50%": FITS[3]}), f"as_{form}")()
    assert "nan" not in text.lower()
    assert form in ("text", "csv") or "<b>" not in text


def test_absent_terms_are_blank_and_dropped_ones_zero():
    summary = ss.table([ss.ols("y ~ x0", DATA), ss.lasso("z ~ x0 + x4", DATA, lam=1e6)], terms="x4")
    assert row(summary, "x4") == ["", "0"]
    assert row(summary, "Response") == ["y", "z"]


def test_columns_have_distinct_headings():
    both = ss.ridge("y + z ~ .", DATA)
    assert ss.table(both).tables[0].header == ["", "ridge: y", "ridge: z"]
    assert ss.table(FITS[1], FITS[1]).tables[0].header == ["", "(1) ridge", "(2) ridge"]


@pytest.mark.parametrize("given", [(), (DATA,), ([],)])
def test_only_regressions_are_taken(given):
    with pytest.raises(ss.OptionError, match="regression"):
        ss.table(*given)
