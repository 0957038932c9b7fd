"""How often the frame is read, how its folds are dealt, and what is refused."""

import pickle
import subprocess
import sys
import weakref
from collections import Counter

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold

import shrinkstats as ss
from shrinkstats.dask import study, survey
from tests.dask.common import assert_same_fit, cut, mixed
from tests.simulate import assert_close, table

DATA = mixed()


def counted(data=DATA, ends=(150, 300, 450)):
    reads = Counter()
    return cut(data, ends, lambda rows: reads.update([rows])), reads


def dealt(fit):
    """Each sampled row's fold, a column a round."""
    calibration = fit._analysis.study.calibration
    index = calibration.design.index
    return pd.concat([pd.Series(split, index[rows]) for rows, split in calibration.tested], axis=1)


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("y ~ x0 + log(w + 1)", {}, [2, 1, 1, 1]),
        ("y ~ x0 + x1", {"cv": "fold"}, [2, 1, 1, 1]),
        ("y ~ scale(x0) + site", {"groups": "batch", "repeats": 2}, [2, 2, 2, 2]),
    ],
)
def test_tuning_and_nesting_need_no_further_pass(formula, options, expected):
    frame, reads = counted()
    fit = ss.ridge(formula, frame, **options)
    assert "nested" in fit.summary().as_text()
    assert fit.at(delta=3).rsquared_cv != fit.refit(standardize_y=False, select="1se").rsquared_cv
    assert [reads[rows] for rows in sorted(reads)] == expected
    dealt(fit), dealt(fit)
    assert [reads[rows] - 1 for rows in sorted(reads)] == expected


def test_random_folds_are_even_seeded_and_the_ones_that_were_used():
    data = table(600, 4)
    frame = dd.from_pandas(data, npartitions=6)
    fit = ss.pls("y ~ .", frame, cv=5, repeats=2)
    folds = dealt(fit).sort_index()
    assert folds.apply(pd.Series.value_counts).eq(120).all(axis=None)
    each = [ss.pls("y ~ .", data, cv=folds[k].to_numpy()).cv.table["mse"] for k in folds]
    assert not np.allclose(*each)
    assert_close(fit.cv.table["mse"], np.mean(each, axis=0))
    with dask.config.set(scheduler="sync"):
        assert ss.pls("y ~ .", frame, cv=5, repeats=2).cv.table.equals(fit.cv.table)
    assert ss.pls("y ~ .", frame, cv=5, repeats=2, seed=1).rmse_cv != fit.rmse_cv


def test_folds_from_parquet_do_not_depend_on_the_formula(tmp_path):
    dd.from_pandas(table(400, 20), npartitions=8).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    assert dealt(ss.ols("y ~ x0", frame)).equals(dealt(ss.ols("y ~ .", frame)))


def test_strata_are_spread_evenly():
    data = table(600, 2).assign(kind=np.arange(600) % 12 == 0)
    folds = dealt(ss.ols("y ~ x0", dd.from_pandas(data, npartitions=2), cv=5, strata="kind"))[0]
    assert folds[data["kind"]].value_counts().tolist() == [10] * 5


def test_many_groups_stay_whole_even_if_their_dtype_varies(monkeypatch):
    monkeypatch.setattr(survey, "MOST_LISTED_GROUPS", 20)
    parts = [DATA[:300], DATA[300:].astype({"batch": float})]
    frame = dd.from_map(lambda k: parts[k], [0, 1], meta=DATA[:0], enforce_metadata=False)
    fit = ss.ridge("y ~ x0 + x1", frame, groups="batch", cv=4)
    folds = dealt(fit)[0]
    assert folds.nunique() == 4
    assert folds.groupby(DATA["batch"]).nunique().eq(1).all()
    assert_same_fit(fit, ss.ridge("y ~ x0 + x1", DATA.assign(fold=folds), cv="fold"))


def test_the_calibration_sample_is_bounded_and_drawn_from_all_rows_alike(monkeypatch):
    monkeypatch.setattr(study, "CALIBRATION_ROWS", 200)
    data = table(2000, 2).assign(fold=np.arange(2000) % 4)
    folds = dealt(ss.ols("y ~ x0", cut(data, (0, 50, 100, 1000)), cv="fold"))[0]
    assert len(folds) == folds.index.nunique() == 200
    assert (folds == folds.index % 4).all()
    assert 75 < np.count_nonzero(folds.index >= 1000) < 125


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x0", {"cv": "loo"}, "Leave-one-out needs the rows"),
        ("y ~ x0", {"cv": KFold()}, "A splitter needs the rows"),
        ("y ~ x0", {"weights": np.ones(600)}, "weights must be the name of a column"),
        ("y ~ poly(x0, 2)", {}, "learned again in each fold.*raw=TRUE"),
        ("y ~ msc(starts_with('x'))", {}, "learned again in each fold.*reference"),
        ("y ~ ns(x0, 3)", {}, "learned again in each fold.*Boundary.knots"),
        ("y ~ I(x0 - mean(x0))", {}, "learned again in each fold"),
        ("y ~ x9", {}, "no column 'x9'"),
    ],
)
def test_refusals_come_before_any_row_is_read(formula, options, message):
    frame, reads = counted()
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.ridge(formula, frame, **options)
    assert not reads


@pytest.mark.parametrize(
    ("formula", "changes", "options", "message"),
    [
        ("y ~ center(x0) * x2", {}, {}, "center.x0. learns from the rows"),
        ("y ~ scale(x0) + x2", {}, {"standardize": False}, "scale.x0. learns from the rows"),
        ("y ~ x0 + x1", {}, {"missing": "raise"}, "Values are missing, first in row"),
        ("y ~ x0", {"x0": DATA["x0"].mask(DATA.index == 500, np.inf)}, {}, "infinite in row 500"),
        ("y ~ log(x0)", {"x0": 500.0 - np.arange(600) % 501}, {}, "not finite in row 500"),
        ("y ~ x0", {"x0": np.nan}, {}, "no usable rows.*in 'x0'"),
        ("y ~ x0", {"x0": DATA["x0"].astype(str)}, {}, "numbers stored as text"),
        ("y ~ site", {"site": [f"s{row}" for row in range(600)]}, {}, "looks like a sample ID"),
        ("y ~ site", {"site": ["north"] * 300 + ["North"] * 300}, {}, "differ only in letter case"),
        ("y ~ x0", {"fold": 1}, {"cv": "fold"}, "at least 2 folds"),
        ("y ~ x0", {}, {"cv": 5000}, "more than 1,000 folds"),
    ],
)
def test_bad_rows_are_named_as_in_memory(formula, changes, options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.ridge(formula, cut(DATA.assign(**changes)), **options)


def test_calls_that_need_every_row_refuse_a_dask_frame():
    frame, reads = counted()
    for call in (ss.plsda, ss.simca, ss.johansen):
        with pytest.raises(ss.DataError, match="rows in memory"):
            call("x0 + x2" if call is ss.johansen else "site ~ x0 + x2", frame)
    with pytest.raises(ss.DataError, match="rows in memory"):
        ss.compare("y ~ x0 + x2", frame)
    assert not reads


ALIVE, COUNTS = weakref.WeakValueDictionary(), []


def read_and_count(number):
    ALIVE[number] = partition = table(30, 2, seed=number)
    COUNTS.append(len(ALIVE))
    return partition


def test_partitions_are_let_go_as_they_are_reduced():
    with dask.config.set({"num_workers": 2, "dataframe.convert-string": False}):
        frame = dd.from_map(read_and_count, range(80), meta=table(0, 2), enforce_metadata=False)
        assert ss.ols("y ~ .", frame).nobs == 2400
    assert max(COUNTS) <= 6


def test_a_frame_that_changes_between_passes_is_refused():
    sizes = iter([600, 590])
    frame = dd.from_map(lambda _: DATA[: next(sizes)], [0], meta=DATA[:0])
    with pytest.raises(ss.DataError, match="different rows when it was read again"):
        ss.ridge("y ~ x0 + site", frame)


def test_what_needs_the_rows_says_so():
    fit = ss.pls("y ~ x0 + x2", cut(DATA))
    for member in (lambda: fit.resid, lambda: fit.scores, lambda: fit.cv.predictions):
        with pytest.raises(ss.UnavailableError, match="Dask frame does not hold them"):
            member()
    with pytest.raises(ss.OptionError, match="Filter the frame"):
        fit.refit(drop=[3])


def test_refit_with_new_folds_ignores_later_changes_to_the_frame():
    frame = dd.from_pandas(DATA, npartitions=3)
    fit = pickle.loads(pickle.dumps(ss.ridge("y ~ x0 + x2", frame)))
    frame["y"] = 0.0
    assert_same_fit(fit.refit(cv="fold"), ss.ridge("y ~ x0 + x2", DATA, cv="fold"))


def test_a_fit_in_memory_does_not_import_dask():
    code = (
        "import sys, shrinkstats as ss; ss.ols('tox ~ pH', ss.datasets.wastewater());"
        "sys.exit('dask' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
