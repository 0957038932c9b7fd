"""A test set in plots and reports, and the errors of responses that were fitted jointly."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from tests.simulate import assert_close, table

DATA = table(70, 5, responses=("a", "b")).assign(b=lambda d: 100 * d["b"], w=np.linspace(1, 3, 70))
TRAIN, TEST = DATA[:40], DATA[40:]


def curve_of_test(fit):
    ax = fit.plot.cv(test=TEST, ax=Figure().add_subplot())
    return next(line for line in ax.lines if line.get_label() == "test set").get_xydata()


def test_the_curve_is_that_of_each_number_of_factors():
    fit = ss.pls("a ~ x0 + x1 + x2 + offset(x3)", TRAIN, weights="w")
    counts, errors = curve_of_test(fit).T
    assert_close(errors, [fit.at(ncomp=int(k)).validate(TEST)["rmsep"] for k in counts])
    with pytest.raises(ss.DataError, match="columns of a"):
        fit.plot.cv(test=TEST.drop(columns="a"))


def test_joint_responses_are_pooled_in_standard_deviations_or_shown_in_their_own_units():
    fit = ss.pls("a + b ~ starts_with('x')", TRAIN, ncomp=2)
    rmsep = fit.validate(TEST).loc["rmsep"]
    assert curve_of_test(fit["b"])[2, 1] == pytest.approx(rmsep["b"])
    pooled = np.sqrt((rmsep**2 / TRAIN[["a", "b"]].var(ddof=0)).mean())
    assert curve_of_test(fit)[2, 1] == pytest.approx(pooled)
    assert_close(fit.components.loc[2, ["rmsecv[a]", "rmsecv[b]"]], fit.rmse_cv)
    assert "RMSECV b" in fit.summary().as_text()


def test_a_report_gives_the_test_sets_figures(tmp_path):
    fit = ss.pls("a ~ starts_with('x')", TRAIN, cv=4)
    for each, call in ((fit, "fit.validate(test)"), (fit.adjust(TEST[:9]), ".adjust(standards")):
        each.report(tmp_path / "fit.html", test=TEST)
        page = (tmp_path / "fit.html").read_text(encoding="utf-8")
        for words in ("RMSEP", f"{each.validate(TEST)['rmsep']:.4g}", "new rows flagged", call):
            assert words in page


def test_a_spectral_overview_has_the_outlier_map():
    fit = ss.pls("fat ~ cols(850, 1050)", ss.datasets.tecator()[:60], ncomp=3, cv=4)
    assert np.ravel(fit.plot())[-1].get_title().startswith("Outlier map")
