"""What a regression's summary shows, and how it fits its page."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.analysis.spectral import bands
from tests.simulate import assert_close, table

DATA, FOLDS = table(60, 8), np.arange(60) % 6
MEATS = ss.datasets.tecator()


def header(summary):
    return dict([*summary.left, *summary.right])


def names(summary):
    return [row[0] for row in summary.tables[0].rows]


@pytest.mark.parametrize("method", [ss.ols, ss.ridge, ss.pls])
@pytest.mark.parametrize("length", [2, 20, 30, 70])
def test_no_row_is_split_whatever_the_names_and_units(method, length):
    data = DATA.assign(x0=DATA["x0"] * 1e-7, x1=DATA["x1"] * 1e5, x2=DATA["x2"] * 1e-3 + 40)
    text = method("y ~ .", data.rename(columns={"x3": "n" * length})).summary().as_text()
    lines = text.splitlines()
    assert max(map(len, lines)) <= 80
    assert sum(line.startswith("Intercept") for line in lines) == 1
    (limits,) = [k for k, line in enumerate(lines) if "2.5%" in line and "97.5%" in line]
    assert lines[limits - 1].endswith(" interval")
    assert len(lines[limits - 1]) == lines[limits].index("97.5%") + 5


def test_every_format_says_what_kind_the_interval_is():
    summary = ss.ridge("y ~ x0 + x1", DATA).summary(alpha=0.1)
    assert "credible interval 5%,credible interval 95%" in summary.as_csv()
    assert "credible interval 95" in summary.as_markdown()
    assert r"\multicolumn{2}{r}{credible interval}" in summary.as_latex()
    assert summary.as_html().count("credible interval</th>") == 1


def test_unpenalized_terms_are_marked_and_displace_nothing():
    fit = ss.ridge("y ~ .", DATA, unpenalized=["x0", "x1", "x2"], cv=FOLDS)
    shown = names(fit.summary(max_terms=3))
    assert shown[3:] == ["Unpenalized", "Intercept", "x0", "x1", "x2"]
    alone = ss.ols("y ~ x0 + x1 + x2", DATA, cv=FOLDS).rsquared_cv
    assert header(fit.summary())["R², unpenalized terms alone (CV)"] == f"{alone:.3f}"
    assert header(fit.summary())["Predictors"] == "5 standardized, 3 free"


def test_the_cap_hides_no_selected_term():
    fit = ss.lasso("y ~ .", table(80, 40), lam=0.01, unpenalized="x0")
    assert len(fit.selected) > 30
    assert set(fit.selected) <= set(names(fit.summary()))


def test_terms_pick_rows_in_summaries_and_plots():
    fit = ss.ridge("y ~ x0 + poly(x1, 2) + x2", DATA)
    wanted = ["x2", *fit.params.index[fit.params.index.str.startswith("poly")]]
    assert names(fit.summary(terms=["x2", "poly(x1, 2)"])) == wanted
    ax = fit.plot.coefficients(terms=["x2", "poly(x1, 2)"])
    assert {label.get_text() for label in ax.get_yticklabels()} == set(wanted)
    with pytest.raises(ss.OptionError, match="'x22'"):
        fit.summary(terms="x22")


def test_the_header_names_groups_and_orthogonality():
    data = DATA.assign(site=np.arange(60) // 5)
    found = header(ss.ridge("y ~ .", data, groups="site", delta=1e-3).summary())
    assert found["Observations"] == "60 in 12 groups of site"
    assert 0 < float(found["Orthogonality"].removeprefix("no (cosine ")[:-1]) < 0.005
    assert header(ss.pls("y ~ .", DATA).summary())["Orthogonality"] == "yes"


def test_the_simplest_within_a_paired_standard_error():
    data = table(60, 25, seed=2)
    fit = ss.pcr("y ~ .", data, cv=FOLDS, ncomp=range(20))
    squares = [(fit.at(ncomp=k).cv.predictions - data["y"]) ** 2 for k in range(20)]
    losses = pd.concat(squares, axis=1, keys=range(20)).groupby(FOLDS).mean()
    excess = losses.sub(losses[losses.mean().idxmin()], axis=0)
    expected = (excess.mean() <= excess.sem()).idxmax()
    assert header(fit.summary())["Paired-SE rule"] == f"ncomp {expected}"


def test_a_spectral_summary_has_a_chemists_figures(tmp_path):
    fit = ss.pls("fat ~ snv(cols(850, 1050))", MEATS, standardize=False, ncomp=6)
    summary, held, y = fit.summary(), fit.cv.predictions, MEATS["fat"]
    found = header(summary)
    assert found["Response range"] == "0.9 to 49.1"
    assert (
        found["Bias / slope (CV)"] == f"{(held - y).mean():.2g} / {np.polyfit(held, y, 1)[0]:.3f}"
    )
    assert found["RPD (CV)"] == f"{y.std() / fit.rmse_cv:.2f}"
    assert int(found["Outliers at 5%"]) == (fit.outliers()["outlier"] != "none").sum()
    assert [each.header[0] for each in summary.tables] == ["Factors", "Band"]
    assert len(names(fit.summary(max_terms=None))) == 101
    assert names(fit.summary(terms=850)) == [fit.params.index[1]]
    fit.save(tmp_path / "fat.model")
    assert ss.load(tmp_path / "fat.model").summary().as_text() == summary.as_text()


def test_bands_are_the_stretches_above_the_mean_and_stop_at_gaps():
    axis = np.r_[np.arange(50.0), np.arange(200.0, 210.0)][::-1]
    importance = np.where((axis >= 40) & (axis <= 202), 2.0, 0.0) + (axis == 45) + (axis == 7)
    found = bands(axis, importance)
    assert [(axis[b.channels[0]], axis[b.channels[-1]]) for b in found] == [
        (40, 49),
        (200, 202),
        (7, 7),
    ]
    assert axis[found[0].peak] == 45
    assert_close([band.share for band in found], np.array([21, 6, 1]) / 28)
