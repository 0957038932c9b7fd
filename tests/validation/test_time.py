"""Folds that follow time."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.analysis import folding
from tests.simulate import assert_close, table

DAYS = pd.date_range("2024-01-01", periods=120)


def walks(n=120, p=8, seed=0):
    steps = np.random.default_rng(seed).standard_normal((n, p + 1))
    return pd.DataFrame(steps.cumsum(axis=0), columns=["y", *(f"x{j}" for j in range(p))])


def notes(fit):
    return " ".join(fit.summary(nested=False).notes)


def assert_trains_on_the_past(fit, times):
    folds = fit.cv.folds
    spans = times[folds.index][folds >= 0].groupby(folds).agg(["min", "max"])
    assert len(spans) > 2
    assert (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all()


@pytest.mark.parametrize(
    "times",
    [
        DAYS,
        DAYS.tz_localize("Europe/Oslo"),
        DAYS.to_period("D"),
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        np.arange(120) / 7,
        pd.Categorical(DAYS.strftime("%d %b"), DAYS.strftime("%d %b"), ordered=True),
    ],
)
def test_time_orders_a_shuffled_table(times, tmp_path):
    data = walks().assign(when=times).sample(frac=1, random_state=0)
    fit, literal = ss.pls("y ~ .", data, time="when"), ss.pls("y ~ .", walks(), split="forward")
    assert_close(fit.params, literal.params)
    assert_close(fit.rsquared_nested, literal.rsquared_nested)
    assert "earlier rows only" in notes(fit)
    fit.save(tmp_path / "fit.zip", data=True)
    again = ss.load(tmp_path / "fit.zip")
    assert again.refit(seed=1).cv.folds.equals(fit.cv.folds)


@pytest.mark.parametrize(
    "index", [DAYS, DAYS.to_period("D"), pd.MultiIndex.from_arrays([["a"] * 120, DAYS])]
)
def test_an_index_of_dates_declares_the_order(index):
    data = walks().set_axis(index)[::-1]
    fit = ss.ridge("y ~ .", data)
    assert_close(fit.rsquared_cv, ss.ridge("y ~ .", walks(), split="forward").rsquared_cv)
    assert "earlier rows only" in notes(fit.refit(drop=data.index[:3]))
    assert fit.refit(cv=4).cv.description == "4 forward folds"
    assert fit.refit(time=False).cv.description == "10 folds"


@pytest.mark.parametrize(
    "options",
    [{"split": "random"}, {"cv": "loo"}, {"cv": np.arange(120) % 4}, {"repeats": 2}],
)
def test_explicit_folds_win(options):
    fit = ss.ridge("y ~ .", walks().set_axis(DAYS), **options)
    assert fit.rsquared_cv == ss.ridge("y ~ .", walks(), **options).rsquared_cv
    assert "lag-1" not in notes(fit)


def test_unrelated_errors_keep_random_folds():
    data = walks().assign(y=lambda frame: frame["x0"] + table(120, 1)["x0"])
    fit = ss.ridge("y ~ .", data.set_axis(DAYS))
    assert fit.rsquared_cv == ss.ridge("y ~ .", data).rsquared_cv
    assert "lag-1" not in notes(fit) + notes(ss.ridge("y ~ .", data))


def test_undeclared_order_is_checked_only_for_the_summary(monkeypatch, tmp_path):
    calls, check = [], folding.serial_correlation
    monkeypatch.setattr(folding, "serial_correlation", lambda *a: calls.append(a) or check(*a))
    fit = ss.ridge("y ~ .", walks())
    assert fit.rsquared_nested > 0.5
    assert not calls
    fit.save(tmp_path / "fit.zip")
    for shown in (notes(fit), notes(ss.load(tmp_path / "fit.zip"))):
        assert "time=" in shown
        assert "split=" in shown
    assert len(calls) == 1


def test_a_short_series_is_seen_and_a_faint_pattern_is_not_noted():
    fits = [ss.ridge("y ~ .", walks(24, 3, seed).set_axis(DAYS[:24])) for seed in range(10)]
    assert sum("forward" in fit.cv.description for fit in fits) >= 7
    assert "lag-1" not in notes(ss.pls("fat ~ cols(850, 1050)", ss.datasets.tecator()))


def panel():
    """Three sites, one after another in the table, of which the first began late."""
    sites = [walks(60, 3, k).assign(site=k, date=DAYS[:60], day=np.arange(60)) for k in range(3)]
    return pd.concat([sites[0][30:], *sites[1:]], ignore_index=True)


@pytest.mark.parametrize(
    "options", [{"groups": "date"}, {"groups": "day"}, {"groups": "site", "time": "date"}]
)
def test_forward_folds_of_a_panel(options):
    data = panel()
    fit = ss.ridge("y ~ x0 + x1", data, split="forward", cv=5, **options)
    assert_trains_on_the_past(fit, data["date"])
    assert ("overlap in time" in notes(fit)) == ("time" in options)
    if "time" not in options:
        lazy = dd.from_pandas(data, npartitions=4)
        other = ss.ridge("y ~ x0 + x1", lazy, split="forward", cv=5, **options)
        assert_close(other.rsquared_cv, fit.rsquared_cv)


def test_groups_stay_whole_in_time():
    data = walks(240).assign(day=np.arange(240), batch=np.arange(240) // 3)
    fit = ss.ridge("y ~ .", data, time="day", groups="batch")
    assert_trains_on_the_past(fit, data["day"])
    assert (fit.cv.folds.groupby(data["batch"]).nunique() == 1).all()
    data.loc[[100, 239], "batch"] = 0  # the first batch is measured again later
    fit = ss.ridge("y ~ .", data, time="day", groups="batch")
    assert_trains_on_the_past(fit, data["day"])
    assert (fit.cv.folds[[100, 239]] == -1).all()
    assert (fit.cv.folds[fit.cv.folds >= 0].groupby(data["batch"]).nunique() == 1).all()
    assert np.isfinite(fit.rsquared_nested)


def test_compare_and_classifiers_follow_time():
    data = walks().assign(day=np.arange(120)).sample(frac=1, random_state=0)
    fits = ss.ridge("y ~ . - day", data), ss.pls("y ~ .", data, time="day")
    for found in (ss.compare(*fits), ss.compare("y ~ .", data, time="day", methods=["pls", "pcr"])):
        for fit in found.fits.values():
            assert_trains_on_the_past(fit, data["day"])
    data["y"] = data["day"] // 6 % 2 == 0
    assert "10 forward folds" in ss.plsda("y ~ .", data, time="day").summary().as_text()
    data["y"] = data["day"] // 30 % 2 == 0  # the first block holds only one class
    assert "contiguous" in ss.plsda("y ~ .", data, time="day").summary().as_text()


def test_refusals():
    data = walks().assign(when=DAYS.strftime("%d/%m/%Y"))
    with pytest.raises(ss.OptionError, match="to_datetime"):
        ss.ols("y ~ x0", data, time="when")
    lazy = dd.from_pandas(data.set_axis(DAYS), npartitions=2)
    with pytest.raises(ss.OptionError, match='split="forward"'):
        ss.ols("y ~ x0", lazy, time="when")
    assert "index holds dates" in notes(ss.ols("y ~ x0", lazy))
