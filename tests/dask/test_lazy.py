"""Predictions, intervals and outlier flags of a Dask frame are lazy, and equal those in memory."""

import pickle

import dask.dataframe as dd
import pandas as pd
import pytest

import shrinkstats as ss
from tests.dask.common import cut, mixed
from tests.simulate import table

DATA = mixed(responses=("y", "z"))
NEW = mixed(seed=4, responses=("y", "z")).query("w > 0")
MEMBERS = {
    "predict": lambda fit, new: fit.predict(new),
    "outliers": lambda fit, new: fit.outliers(new, 0.1),
    "intervals": lambda fit, new: fit.get_prediction(new=new).summary_frame(0.1),
    "limits": lambda fit, new: fit.get_prediction(new, weights=2.0).conf_int(obs=True),
    "mean": lambda fit, new: fit.get_prediction(new).predicted_mean,
}


def assert_same(actual, expected):
    pd.testing.assert_frame_equal(pd.DataFrame(actual), pd.DataFrame(expected), rtol=1e-8)


@pytest.mark.parametrize(
    ("method", "formula"),
    [("ols", "y ~ x0 + x1 + site"), ("ridge", "y + z ~ x0 + x1"), ("pls", "y + z ~ x0 + x1 + x2")],
)
def test_every_member_is_lazy_and_equal_to_the_fit_in_memory(method, formula):
    lazy, eager = (
        getattr(ss, method)(formula, data, cv="fold", weights="w") for data in (cut(DATA), DATA)
    )
    for member in MEMBERS.values():
        reads = []
        answer = member(lazy, cut(NEW, on_read=reads.append))
        assert not reads
        assert_same(answer.compute(), member(eager, NEW))


@pytest.mark.parametrize(
    "options", [{"split": "forward"}, {"groups": "batch", "repeats": 2}, {"split": "interleaved"}]
)
def test_calibration_follows_the_folds(options):
    lazy, eager = (ss.pls("y ~ x0 + x1 + x2", data, **options) for data in (cut(DATA), DATA))
    for name in ("outliers", "intervals"):
        assert_same(MEMBERS[name](lazy, NEW), MEMBERS[name](eager, NEW))


def test_intervals_from_a_sample_of_the_rows_keep_their_level(monkeypatch):
    monkeypatch.setattr("shrinkstats.dask.study.CALIBRATION_ROWS", 2000)
    data = table(12_000, 4)
    fit = ss.ridge("y ~ scale(x0) + x1 + x2 + x3", dd.from_pandas(data[:8000], npartitions=5))
    measures = fit.validate(data[8000:], alpha=0.1)
    assert 0.87 < measures["coverage"] < 0.93
    assert 0.06 < measures["outlying"] < 0.13


def test_the_workers_are_sent_no_training_rows():
    data = table(20_000, 5)
    predicted = ss.ridge("y ~ .", data, delta=1).predict(dd.from_pandas(data[:4], npartitions=2))
    assert len(pickle.dumps(predicted.dask)) < 20_000


def test_mistakes_are_reported_before_anything_is_computed():
    fit, frame = ss.ridge("y ~ x0 + x1", DATA, delta=1), dd.from_pandas(NEW, npartitions=2)
    with pytest.raises(ss.DataError, match="no column 'x1'"):
        fit.predict(frame.drop(columns="x1"))
    with pytest.raises(ss.OptionError, match="not available for a Dask frame"):
        fit.predict(frame, missing="impute")
    with pytest.raises(ss.OptionError, match="a number or the name of a column"):
        fit.get_prediction(frame, weights=frame["w"])
