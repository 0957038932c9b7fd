"""A loaded model gives exactly what the fit gave, and holds only what it should."""

import datetime
import decimal
import io
import pickle
import zipfile

import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.model_selection import KFold

import shrinkstats as ss
from shrinkstats.api.catalogue import REGRESSIONS
from tests.simulate import assert_close, table
from tests.storage.families import DATA, NAMES, NEW, answers, assert_identical, fitted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "fit.model"


def reloaded(fit, path, data=False, **options):
    fit.save(path, data=data)
    return ss.load(path, **options)


def test_every_regression_is_covered():
    assert REGRESSIONS.keys() <= set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_every_member_is_identical_and_so_are_the_bytes(name, path):
    fit = fitted(name)
    loaded, first = reloaded(fit, path), path.read_bytes()
    assert type(loaded) is type(fit)
    expected = answers(fit)
    assert_identical(answers(loaded), expected)
    for same in (fit, loaded):
        same.save(path)
        assert path.read_bytes() == first
    assert_identical(answers(pickle.loads(pickle.dumps(fit)))["summary"], expected["summary"])


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("ridge", {"cv": False, "select": "gcv"}),
        ("ridge", {"delta": np.inf}),
        ("ridge", {"cv": "loo", "standardize": {"x0": np.float64(2)}}),
        ("pls", {"cv": False, "ncomp": 2}),
        ("pls", {"ncomp": 0}),
        ("pcr", {"split": "forward", "cv": 3}),
        ("lasso", {"lam": pd.Series([1.0, 3.0]), "repeats": 2, "cv": 3}),
    ],
)
def test_other_settings(method, options, path):
    fit = getattr(ss, method)("y ~ x0 + x1 + x3", DATA, **options)
    loaded = reloaded(fit, path)
    assert loaded.summary().as_text() == fit.summary().as_text()
    assert_identical(*(each.get_prediction(NEW).summary_frame() for each in (loaded, fit)))


@pytest.mark.parametrize("method", [ss.ridge, ss.pls])
def test_one_of_several_responses(method, path):
    fit = method("y + z ~ x0 + x1", DATA, cv=4)["z"]
    loaded = reloaded(fit, path)
    assert loaded.responses == ["z"]
    assert_identical(answers(loaded), answers(fit))


def test_a_fit_on_a_dask_frame(path):
    fit = ss.pls("y ~ x0 + x1 + site", dd.from_pandas(DATA, npartitions=3), cv=4)
    assert_identical(answers(reloaded(fit, path)), answers(fit))
    with pytest.raises(ss.UnavailableError, match="holds no rows"):
        fit.save(path, data=True)


def test_slow_nesting_is_kept_only_if_it_was_run(monkeypatch, path):
    monkeypatch.setattr("shrinkstats.analysis.tuning.QUICK_NESTING", 0)
    fit = fitted("ridge")
    with pytest.raises(ss.UnavailableError):
        reloaded(fit, path).summary(nested=True)
    expected = fit.rsquared_nested
    assert reloaded(fit, path).rsquared_nested == expected


@pytest.mark.parametrize("method", ["ridge", "pls", "lasso", "plsda", "simca"])
def test_no_cell_label_or_unused_name_is_in_the_file(method, path):
    data = simulated_secrets()
    response = "kind" if method in ("plsda", "simca") else "y"
    per_row = {"weights": data["w"].to_numpy(), "groups": list(data["patient"])}
    getattr(ss, method)(f"{response} ~ x0 + x1 + x3", data, cv=4, **per_row).save(path)
    content = path.read_bytes()
    assert not any(word in content for word in (b"sample 0", b"patient", b"Ms "))
    with zipfile.ZipFile(path) as archive:
        arrays = [np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()[1:]]
    numbers = np.concatenate([array.ravel() for array in arrays], dtype=float)
    assert not np.isin(data[["x0", "x1", "x3", "y"]], numbers).any()
    # A cell of a weighted confusion table can hold a single row.
    assert np.isin(data["w"], numbers).sum() <= 4 * (response == "kind")


def simulated_secrets():
    return DATA.assign(patient=[f"Ms {row // 2}" for row in range(len(DATA))])


def test_what_needs_the_rows_says_to_save_them(path):
    loaded, series = reloaded(fitted("pls"), path), reloaded(fitted("johansen"), path)
    for member in (
        lambda: loaded.resid,
        lambda: loaded.scores,
        lambda: loaded.cv.predictions,
        lambda: loaded.at(ncomp=1),
        lambda: loaded.refit(),
        lambda: loaded.predict(NEW.assign(x0=np.nan), missing="impute"),
        lambda: loaded.save(path, data=True),
        lambda: series.relations,
    ):
        with pytest.raises(ss.UnavailableError, match="data=True"):
            member()


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "w", "groups": "patient", "cv": 4, "repeats": 2},
        {"weights": DATA["w"].to_numpy(), "cv": ["p", "q", "r", "s"] * 10},
        {"cv": KFold(4, shuffle=True, random_state=np.random.RandomState(0))},
        {"cv": False, "ncomp": 2},
    ],
)
def test_with_its_rows_a_model_can_do_everything_again(options, path):
    formula, context = "y ~ x0 + scale(x1) + I(x2 * k) + site", {"k": np.float32(2)}
    fit = ss.pls(formula, simulated_secrets(), context=context, **options).refit(drop="sample 0-7")
    loaded = reloaded(fit, path, data=True)
    assert_identical(loaded.augment(), fit.augment())
    gaps = NEW.assign(x0=np.nan)
    assert_close(loaded.predict(gaps, missing="impute"), fit.predict(gaps, missing="impute"), 1e-12)
    for again in (lambda f: f.refit(drop="sample 0-9"), lambda f: f.at(ncomp=1)):
        assert again(loaded).summary().as_text() == again(fit).summary().as_text()
        assert_close(again(loaded).resid, again(fit).resid, 1e-12)


def test_classifiers_and_series_with_their_rows(path):
    for name, member in [("simca", "cv_predictions"), ("johansen", "relations")]:
        fit = fitted(name)
        assert_identical(getattr(reloaded(fit, path, True), member), getattr(fit, member))


def test_the_saved_table_keeps_its_labels_and_dtypes(path):
    days = pd.to_datetime([f"2021-03-{day}" for day in range(25, 31)]).tz_localize("Europe/Oslo")
    data = table(6, 1).assign(
        count=pd.array([1, None, 2**60 + 1, 4, 5, 6], "Int64"),
        flag=pd.array([True, None, False, True, True, False], "boolean"),
        arrow=pd.array([0.5, None, 1, 2, 3, 4], pd.ArrowDtype(pa.float64())),
        text=["µg", None, "<b>", "", "a", "a"],
        mixed=[1, "a", 2.5, decimal.Decimal("1.10"), datetime.date(2020, 1, 2), np.nan],
        grade=pd.Categorical(list("bab") * 2, ["b", "c", "a"], ordered=True),
        band=pd.cut(np.arange(6.0), 2),
        when=days,
        naive=days.tz_localize(None),
        month=days.tz_localize(None).to_period("M"),
        small=np.arange(6, dtype=np.int8),
    )
    data[900] = 1.5
    data.index = pd.MultiIndex.from_arrays([list("aabbcc"), days], names=["plot", None])
    fit = ss.ols("y ~ x0", data)
    assert_identical(reloaded(fit, path, True).augment(), fit.augment())
    with pytest.raises(ss.UnavailableError, match="column 'shape' holds a container"):
        ss.ols("y ~ x0", data.assign(shape=[[1]] * 6)).save(path, data=True)


def test_the_users_functions_are_passed_again(path):
    def squash(x):
        return np.tanh(x)

    def criterion(rsquared, variance):
        return rsquared * variance

    context = {"squash": squash}
    fit = ss.lsrr("y ~ squash(x0) + x1", DATA, criterion=criterion, context=context, cv=3)
    with pytest.raises(ss.OptionError, match="your function 'squash'"):
        reloaded(fit, path, True)
    loaded = ss.load(path, context=context)
    assert_identical(answers(loaded), answers(fit))
    with pytest.raises(ss.UnavailableError, match="your criterion function"):
        loaded.refit()
    assert_close(
        ss.load(path, context=context | {"criterion": criterion}).refit().params, fit.params
    )


def test_results_go_through_joblib(path):
    fits = [fitted("ridge"), fitted("plsda")]
    joblib.dump(fits, path)
    # Worker processes receive large arrays as read-only maps.
    for copy, fit in zip(joblib.load(path, mmap_mode="r"), fits, strict=True):
        assert copy.summary().as_text() == fit.summary().as_text()
