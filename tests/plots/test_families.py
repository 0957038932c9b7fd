"""The plots of comparisons, classifiers and cointegration."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import shrinkstats as ss
from tests.plots import drawn
from tests.plots.drawn import axes
from tests.simulate import assert_close, table

LABELS = ["$low$", "_mid", "high"]
CLASSES = table(60, 6).assign(y=lambda data: pd.qcut(data["y"], 3, labels=LABELS))


def test_comparison():
    data = table(150, 8, responses=("u", "v"))
    comparison = ss.compare(
        "u + v ~ .", data, methods=["ols", "ridge", ("pcr", {"ncomp": 1})], cv=5
    )
    ranks, ax = comparison.table, comparison.plot(ax=axes())
    assert drawn.row_names(ax) == list(ranks.index)
    assert_close(drawn.line(ax, "worse")[:, 0], ranks["rmse_nested"][~ranks["within_noise"]])
    bars = sorted(drawn.segments(ax), key=lambda bar: bar[0, 1])
    assert_close([np.ptp(bar[:, 0]) / 2 for bar in bars], ranks["se"])
    errors = comparison.fold_errors.to_numpy()
    (cloud,) = drawn.clouds(comparison.plot.folds(ax=axes()))
    assert_close(cloud[:, 0], (errors[:, 1:] - errors[:, :1]).T.ravel())
    by_response = drawn.line(comparison.plot.responses(ax=axes()), "v")[:, 0]
    assert_close(by_response, comparison.by_response["v"])


def test_plsda():
    fit = ss.plsda("y ~ .", CLASSES)
    assert_close(fit.plot.cv(ax=axes()).lines[0].get_xydata(), fit.cv_table[["ncomp", "error"]])
    assert drawn.tags(fit.plot.confusion(ax=axes())) == list(map(str, np.ravel(fit.confusion())))
    two = ss.plsda("y ~ .", CLASSES, ncomp=2)
    ax = two.plot.scores(ax=axes())
    assert_close(drawn.clouds(ax)[2], two.scores[CLASSES["y"] == "high"])
    assert set(LABELS) <= set(drawn.rendered_text(ax))
    with pytest.raises(ss.UnavailableError, match="is for simca"):
        fit.plot.coomans()


def test_a_simca_class_accepts_the_rows_drawn_within_its_limit():
    fit = ss.simca("y ~ .", CLASSES)
    new = CLASSES.drop(columns="y") * 1.5
    (cloud,) = drawn.clouds(fit.plot.coomans(["high", "_mid"], new, ax=axes()))
    accepted = fit.membership(new)[["high", "_mid"]].to_numpy(bool)
    assert 0 < accepted.mean() < 1
    np.testing.assert_array_equal(cloud <= 1, accepted)
    errors = fit.cv_table.query("`class` == 'high'")[["ncomp", "error"]]
    assert_close(drawn.line(fit.plot.cv(ax=axes()), "high"), errors)
    assert fit.plot(ax=Figure().subplots(5))[-1].get_title() == "Model of high"


@pytest.mark.parametrize(("other", "high"), [(False, True), (1, 0), (0.5, 2.5)])
def test_classes_that_are_not_text_are_labels(other, high):
    data = CLASSES.assign(y=np.where(CLASSES["y"] == "high", high, other))
    fit = ss.simca("y ~ .", data)
    errors = fit.cv_table.loc[fit.cv_table["class"] == high, ["ncomp", "error"]]
    assert_close(drawn.line(fit.plot.cv(ax=axes()), str(high)), errors)
    assert fit.plot.distances(high, ax=axes()).get_title() == f"Model of {high}"
    (cloud,) = drawn.clouds(fit.plot.coomans(new=data, ax=axes()))
    np.testing.assert_array_equal(cloud <= 1, fit.membership(data).to_numpy(bool))


def test_johansen():
    noise = np.random.default_rng(0).normal(size=(150, 3))
    trend = noise[:, 0].cumsum()
    dates = pd.period_range("2000-01", periods=150, freq="M")
    data = pd.DataFrame({"a": trend + noise[:, 1], "b": 2 * trend + noise[:, 2]}, dates)
    fit = ss.johansen("a + b", data, rank=1)
    series, tests, relations, trends = fit.plot(ax=Figure().subplots(4))
    assert_close(drawn.line(series, "b")[:, 1], data["b"])
    assert series.lines[0].get_xdata()[0] == np.datetime64("2000-01-01")
    assert_close(drawn.line(tests, "5% critical value")[:, 1], fit.tests["trace_critical"])
    assert_close(relations.lines[0].get_ydata(), fit.relations[1] - fit.relations[1].mean())
    assert_close(trends.lines[0].get_ydata(), fit.common_trends[1])
    with pytest.raises(ss.UnavailableError, match="rank 0"):
        ss.johansen("a + b", data, rank=0).plot.relations()
