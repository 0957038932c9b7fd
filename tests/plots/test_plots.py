"""The plots of regressions show the result's own numbers."""

import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy import stats

import shrinkstats as ss
from shrinkstats.analysis.posterior import posterior_law
from shrinkstats.display.plots import points
from shrinkstats.inference.risk import bias_and_variance
from tests.plots import drawn
from tests.plots.drawn import axes
from tests.simulate import assert_close, predictors, table

DATA = table(30, 4)
SD = predictors(DATA).std(ddof=0)
SPECTRA = ss.datasets.tecator()[:60]


@pytest.fixture(autouse=True)
def headless():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def test_cv_curve_has_the_table_and_the_choice():
    fit = ss.pls("y ~ .", DATA)
    ax, cv = fit.plot.cv(ax=axes()), fit.cv.table
    assert_close(ax.lines[0].get_xydata(), cv[["ncomp", "rmse"]])
    assert_close([np.ptp(bar[:, 1]) / 2 for bar in drawn.segments(ax)], cv["se"])
    assert drawn.line(ax, f"factors = {fit.ncomp} (2% rule)")[0, 0] == fit.ncomp


def test_zero_and_infinity_stand_at_the_ends_of_a_log_axis():
    fit = ss.ridge("y ~ .", DATA)
    ax, cv = fit.plot.cv(ax=axes()), fit.cv.table[::-1]
    x, y = ax.lines[0].get_xydata().T
    assert ax.get_xscale() == "log"
    assert_close(y, cv["rmse"])
    np.testing.assert_allclose(x[1:-1], cv["delta"][1:-1])
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert (ticks["0"], ticks["∞"]) == (x[0], x[-1])


@pytest.mark.parametrize(
    ("function", "tuning"),
    [(ss.ridge, {"delta": 2.5}), (ss.ridge, {"df": 2}), (ss.pcr, {"ncomp": 2})],
)
def test_a_fixed_fit_lies_on_its_path(function, tuning):
    fit = function("y ~ .", DATA, cv=False, **tuning)
    ax, at = fit.plot.path(ax=axes()), fit.tuning.get("delta", 2)
    for name in SD.index:
        path = drawn.line(ax, name)
        assert len(path) > 4
        assert_close(path[path[:, 0] == at, 1], [fit.params[name] * SD[name]])
        assert path[:, 1].min() < path[:, 1].max()


def test_surface_has_a_cell_for_each_pair_and_a_curve_through_the_choice():
    fit = ss.continuum("y ~ .", DATA, gamma=[0.5, 1, 2], ncomp=[1, 2])
    cv, ax = fit.cv.table, fit.plot.cv(ax=axes())
    assert_close(ax.collections[0].get_array(), cv.pivot(index="gamma", columns="ncomp")["rmse"])
    star = ax.lines[0].get_xydata()[0]
    assert (star[0], float(drawn.row_names(ax)[int(star[1])])) == (fit.ncomp, fit.gamma)
    curve = fit.plot.cv("gamma", ax=axes()).lines[0].get_ydata()
    assert_close(curve, cv[cv["ncomp"] == fit.ncomp].sort_values("gamma")["rmse"])


def test_continuum_passes_through_ols_pls_and_pcr():
    ax = ss.pls("y ~ .", DATA, ncomp=2).plot.continuum(ax=axes())
    names = [label.get_text().partition("\n")[2] for label in ax.get_xticklabels()]
    errors = dict(zip(names, drawn.line(ax, "2")[:, 1], strict=True))
    fits = ss.ols("y ~ .", DATA), ss.pls("y ~ .", DATA, ncomp=2), ss.pcr("y ~ .", DATA, ncomp=2)
    assert_close([errors[name] for name in ("OLS", "PLS", "PCR")], [f.rmse_cv for f in fits])


def test_coefficients_carry_their_intervals():
    fit = ss.ridge("y ~ .", DATA)
    ax = fit.plot.coefficients(0.1, ax=axes())
    assert drawn.row_names(ax) == list(SD.index)
    assert_close(ax.lines[0].get_xdata(), fit.params[1:] * SD)
    assert_close([bar[:, 0] for bar in drawn.segments(ax)], fit.conf_int(0.1)[1:].mul(SD, axis=0))
    assert "90% credible" in ax.get_title()
    plain = fit.plot.coefficients(standardized=False, ax=axes())
    assert_close(plain.lines[0].get_xdata(), fit.params[1:])


def test_wide_fits_name_only_the_largest():
    fit = ss.ridge("y ~ .", table(20, 2000), delta=100, cv=False)
    ax = fit.plot.coefficients(ax=axes())
    assert drawn.row_names(ax) == list(fit.params_std.abs().nlargest(20).index)
    assert "20 largest of 2,000" in ax.get_title()
    path = fit.plot.path(ax=axes())
    assert len(path.get_legend().get_texts()) == 7
    assert len(drawn.segments(path)) == 493


def test_wavelengths_make_a_spectrum_that_is_broken_at_gaps():
    fit = ss.pls("fat ~ cols(850, 900) + cols(1000, 1050)", SPECTRA, ncomp=3)
    x, y = fit.plot.coefficients(ax=axes()).lines[0].get_xydata().T
    assert np.isnan(x).sum() == 1
    assert_close(x[~np.isnan(x)], fit.params.index[1:].astype(float))
    assert_close(y[~np.isnan(x)], fit.params[1:])


def test_pretreated_channels_keep_their_wavelengths():
    fit = ss.pls("fat ~ snv(cols(850, 1050))", SPECTRA, ncomp=2)
    for plot in (fit.plot.loadings, fit.plot.vip, fit.plot.contributions):
        assert_close(plot(ax=axes()).lines[0].get_xdata(), SPECTRA.columns[3:].astype(float))


def test_predictions_residuals_and_quantiles():
    weights = np.linspace(0.5, 2, 30)
    fit = ss.ridge("y ~ .", DATA, delta=1, weights=weights)
    fitted, held_out = drawn.clouds(fit.plot.predicted(ax=axes()))
    assert_close(fitted, np.c_[DATA["y"], fit.fittedvalues])
    assert_close(held_out, np.c_[DATA["y"], fit.cv.predictions])
    new = table(5, 4, seed=1)
    assert_close(
        drawn.clouds(fit.plot.predicted(new, ax=axes()))[1], np.c_[new.y, fit.predict(new)]
    )
    (cloud,) = drawn.clouds(fit.plot.residuals(held_out=True, ax=axes()))
    assert_close(cloud[:, 1], (DATA["y"] - fit.cv.predictions) * np.sqrt(weights))
    (cloud,) = drawn.clouds(fit.plot.qq(ax=axes()))
    normal = stats.norm.ppf((np.arange(30) + 0.5) / 30)
    assert_close(cloud, np.c_[normal, np.sort(fit.resid * np.sqrt(weights))])


def test_a_gross_error_is_named():
    data = DATA.rename(index={7: "spoilt"})
    data.loc["spoilt", "y"] += 30
    assert drawn.tags(ss.ols("y ~ .", data).plot.residuals(ax=axes())) == ["spoilt"]


def test_factor_plots():
    fit = ss.pls("y ~ .", DATA, ncomp=3)
    ax = fit.plot.scores((3, 1), ax=axes())
    assert_close(drawn.clouds(ax)[0], fit.scores[[3, 1]])
    assert_close(ax.collections[0].get_array(), DATA["y"])
    assert f"{fit.components['r2x'][3]:.1%}" in ax.get_xlabel()
    groups = drawn.clouds(fit.plot.scores(color=["a", "b"] * 15, ax=axes()))
    assert_close(groups[1], fit.scores[[1, 2]][1::2])
    assert_close(drawn.line(fit.plot.loadings(ax=axes()), "Factor 2")[:, 0], fit.loadings[2])
    assert_close(fit.plot.vip(ax=axes()).lines[0].get_xdata(), fit.vip)
    assert_close(drawn.line(fit.plot.explained(ax=axes()), "Q²")[:, 1], fit.components["q2"])
    assert_close(fit.plot.shrinkage(ax=axes()).lines[0].get_xydata(), fit.shrinkage_factors)


def test_biplot_arrows_read_as_loadings_on_their_own_axes():
    fit = ss.pcr("y ~ .", DATA, ncomp=2)
    ax = fit.plot.biplot(ax=axes())
    ax.figure.draw_without_rendering()
    top, right = ax.child_axes
    stretch = [ax.get_xlim()[1] / top.get_xlim()[1], ax.get_ylim()[1] / right.get_ylim()[1]]
    tips = {text.get_text(): text.xy for text in ax.texts if text.get_text()}
    assert len(tips) >= 3
    assert_close(np.array(list(tips.values())) / stretch, fit.loadings.loc[list(tips)])


def test_the_ellipse_holds_95_percent_of_normal_rows():
    fit = ss.pcr("y ~ .", table(2000, 3), ncomp=2)
    radii = fit.plot.scores(ax=axes()).lines[-1].get_xydata().max(axis=0)
    assert ((fit.scores / radii) ** 2).sum(axis=1).lt(1).mean() == pytest.approx(0.95, abs=0.015)


def test_outlier_map_and_contributions():
    data = table(40, 8)
    new = data[:6].set_index(pd.Index(list("abcdef")))
    new.loc["c", "x4"] += 30
    fit = ss.pls("y ~ .", data, ncomp=2)
    found, ax = fit.outliers(new), fit.plot.outliers(new, ax=axes())
    expected = np.c_[found["t2"] / found["t2_limit"], found["q"] / found["q_limit"]]
    assert_close(drawn.clouds(ax)[0], expected[found["outlier"] == "none"])
    assert_close(drawn.clouds(ax)[1], expected[found["outlier"] != "none"])
    assert drawn.tags(ax)[0] == "c"
    ax = fit.plot.contributions(new.loc[["c"]], ax=axes())
    assert_close([drawn.line(ax, name)[:, 0].sum() for name in ("T²", "Q")], expected[2])
    assert drawn.row_names(ax)[drawn.line(ax, "Q")[:, 0].argmax()] == "x4"
    spoilt = ss.pls("y ~ .", pd.concat([data, new]), ncomp=2)
    assert spoilt.plot.contributions(ax=axes()).get_title().endswith("row c")


def test_posterior_densities_have_the_posterior_moments():
    fit = ss.ridge("y ~ .", DATA)
    x, density = drawn.line(fit.plot.posterior("x1", ax=axes()), "x1").T
    mean = np.trapezoid(x * density, x)
    sd = np.sqrt(np.trapezoid((x - mean) ** 2 * density, x))
    posterior = fit.posterior()
    assert np.trapezoid(density, x) == pytest.approx(1, abs=1e-3)
    assert_close([mean, sd], np.array([posterior.mean["x1"], posterior.sd["x1"]]) * SD["x1"], 2e-3)


def test_bias_and_variance_match_matrix_formulas_averaged_over_draws():
    fit = ss.ridge("y ~ .", DATA, delta=3)
    x = ((predictors(DATA) - predictors(DATA).mean()) / SD).to_numpy()
    gain = np.linalg.solve(x.T @ x + 10 * np.eye(4), x.T)
    draws = fit.posterior().sample(40_000).iloc[:, 1:].mul(SD).to_numpy()
    bias, variance = bias_and_variance(posterior_law(fit._analysis, False), np.array([10.0]))
    assert bias[0] == pytest.approx(((draws @ (gain @ x - np.eye(4))) ** 2).sum(1).mean(), rel=0.01)
    noise = (fit.ssr + 3 * (fit.params_std**2).sum()) / (30 - 3)
    assert variance[0] == pytest.approx(noise * (gain**2).sum())
    ax = fit.plot.bias_variance(ax=axes())
    parts = [drawn.line(ax, name)[:, 1] for name in ("squared bias", "variance")]
    assert (np.diff(parts[0]) > 0).all()
    assert (np.diff(parts[1]) < 0).all()
    assert_close(drawn.line(ax, "mean squared error")[:, 1], sum(parts))


def test_sparse_plots_show_the_selection():
    fit = ss.lasso("y ~ .", table(40, 12), lam=15)
    assert drawn.row_names(fit.plot.coefficients(ax=axes())) == fit.selected
    assert_close(fit.plot.stability(10, ax=axes()).lines[0].get_xdata(), fit.stability(10))


def test_several_responses_get_a_panel_each_unless_they_share_the_plot():
    data = table(30, 4, responses=("u", "v"))
    fit = ss.pls("u + v ~ .", data)
    panels = fit.plot.predicted()
    assert [ax.get_xlabel() for ax in panels] == ["Observed u", "Observed v"]
    assert_close(drawn.clouds(panels[1])[0][:, 1], fit.fittedvalues["v"])
    assert_close(fit.plot.cv(ax=axes()).lines[0].get_ydata(), fit.cv.table["rmse"])
    assert len(ss.pcr("u + v ~ .", data).plot.cv()) == 2
    with pytest.raises(ss.OptionError, match="2 panels, but ax holds 1"):
        fit.plot.residuals(ax=axes())


def test_the_mean_only_model_has_an_overview():
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(30, 5)), columns=list("yabcd"))
    fit = ss.pls("y ~ .", noise)
    assert fit.ncomp == 0
    titles = [ax.get_title() for ax in fit.plot()]
    assert titles[0] == "Cross-validation"
    assert "Scores" not in titles
    with pytest.raises(ss.UnavailableError, match="no factors"):
        fit.plot.scores()


def test_names_stay_text():
    names = {"x0": "$a_b$", "x1": "_hidden", "x2": r"\$ <i> $\bad{", "x3": "long " * 20}
    fit = ss.ridge("y ~ .", DATA.rename(columns=names), delta=1)
    for plot in (fit.plot.path, fit.plot.coefficients):
        texts = drawn.rendered_text(plot(ax=axes()))
        assert {"$a_b$", "_hidden", r"\$ &lt;i&gt; $\bad{"} <= set(texts)
        assert any(text.startswith("long") and "…" in text and len(text) < 25 for text in texts)


def test_thinning_keeps_the_rows_that_lie_apart():
    x, y = np.random.default_rng(0).normal(size=(2, 1_000_000))
    y[123_456], x[7] = 9.0, np.nan
    sample, apart = points.thinned(x, y)
    assert 123_456 in apart
    assert 7 not in {*sample, *apart}
    assert y[sample].std() == pytest.approx(1, abs=0.05)
    ax = ss.ols("y ~ .", table(20_000, 2)).plot.residuals(ax=axes())
    assert 3_000 < sum(map(len, drawn.clouds(ax))) < 7_000
    assert "sample of 20,000 rows" in ax.get_title()
    ax = axes()
    points.scatter(ax, [points.Cloud(x[8:n], y[8:n]) for n in (90_008, 10_008)], ("", ""))
    assert [len(cloud) for cloud in drawn.clouds(ax)[1::2]] == [2_700, 300]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ss.ridge("y ~ .", DATA).plot.scores(), ss.UnavailableError, "not for ridge"),
        (lambda: ss.pls("y ~ .", DATA).plot.posterior(), ss.UnavailableError, "is for ridge"),
        (lambda: ss.ols("y ~ .", DATA).plot.path(), ss.UnavailableError, "single candidate"),
        (lambda: ss.ridge("y ~ .", DATA, delta=1, cv=False).plot.cv(), ss.UnavailableError, "cv="),
        (lambda: ss.pls("y ~ .", DATA, ncomp=2).plot.scores((1, 3)), ss.OptionError, "1 to 2"),
        (lambda: ss.pls("y ~ .", DATA, ncomp=1).plot.biplot(), ss.UnavailableError, "two factors"),
        (lambda: ss.ridge("y ~ .", DATA).plot.cv("lam"), ss.OptionError, "'delta'"),
        (lambda: ss.ridge("y ~ .", DATA).plot.posterior("X1"), ss.OptionError, "mean 'x1'"),
        (lambda: ss.ridge("y ~ .", DATA).plot.qq(ax="left"), ss.OptionError, "matplotlib axes"),
    ],
)
def test_a_refusal_says_why_and_leaves_no_figure(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert not pyplot.get_fignums()


def test_repr_lists_the_plots_that_apply():
    listing = repr(ss.ridge("y ~ .", DATA).plot)
    assert ".plot.posterior()" in listing
    assert ".plot.scores()" not in listing
    assert max(map(len, listing.splitlines())) <= 88


def test_global_state_is_left_alone():
    fit, given = ss.pls("y ~ .", DATA), axes()
    before = dict(matplotlib.rcParams)
    assert fit.plot.scores(ax=given) is given
    assert not pyplot.get_fignums()
    assert len(fit.plot()) == 6
    assert dict(matplotlib.rcParams) == before


def test_matplotlib_is_imported_on_first_use():
    code = "import sys, shrinkstats.reports; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
