"""What the effect and sensitivity plots draw."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from tests.simulate import assert_close, table

DATA = table(60, 3).assign(site=list("abc") * 20)


def axes():
    return Figure().add_subplot()


def test_a_linear_effect_is_the_component_plus_residual_plot():
    fit = ss.ols("y ~ x0 + x1", DATA)
    ax, centred = fit.plot.effect("x0", ax=axes()), DATA["x0"] - DATA["x0"].mean()
    points, band = ax.collections
    assert_close(points.get_offsets()[:, 1], fit.params["x0"] * centred + fit.resid)
    corners = np.outer([centred.min(), centred.max()], fit.conf_int().loc["x0"])
    assert_close(band.get_paths()[0].vertices[:, 1].max(), corners.max())


def test_each_level_has_its_curve_of_mean_predictions():
    fit = ss.ridge("y ~ poly(x0, 2) * site + x1", DATA)
    lines = fit.plot.effect("x0", by="site", ax=axes()).lines[:3]
    for level, line in zip("abc", lines, strict=True):
        x, y = line.get_xydata()[7]
        assert line.get_label() == level
        assert_close(y, fit.predict(DATA.assign(x0=x, site=level)).mean() - fit.predict().mean())


def test_a_factor_has_a_point_a_level():
    fit = ss.lasso("y ~ x0 + site", DATA, lam=0.1)
    ax = fit.plot.effect("site", ax=axes())
    assert [label.get_text() for label in ax.get_xticklabels()] == list("abc")
    heights = ax.lines[0].get_ydata()
    assert_close(heights - heights[0], fit.effect("site")["estimate"])


@pytest.mark.parametrize("term", ["x0 - x1", ["x0", "x2"]])
def test_sensitivity_is_the_fit_at_each_delta(term):
    fit = ss.ridge("y ~ x0 + x1 + exp(x2 / 9)", DATA)
    ax = fit.plot.sensitivity(term, ax=axes())
    delta, value = ax.lines[0].get_xydata()[40]
    there = fit.at(delta=delta)
    expected = (there.contrast if isinstance(term, str) else there.effect)(term).iloc[0]
    outline = ax.collections[0].get_paths()[0].vertices
    assert_close(value, expected["estimate"])
    assert_close(np.unique(outline[outline[:, 0] == delta, 1]), expected[["lower", "upper"]])
