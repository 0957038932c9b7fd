"""Fits for a second instrument, against literal corrections. The spectra are simulated."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from benchmarks.coverage import CHANNELS, instruments
from shrinkstats.storage.archive import read_archive
from tests.simulate import assert_close, table
from tests.storage.test_privacy import cells_of, numbers_in, places_holding

FORMULA, OPTIONS = "y ~ cols(1000, 1200)", {"ncomp": 3, "standardize": False, "cv": 5}
FIRST, SECOND = instruments(500, np.random.default_rng(0))
FIT = ss.pls(FORMULA, FIRST[:80], **OPTIONS)
SOURCE, TARGET, TEST = FIRST[80:100], SECOND[80:100], SECOND[100:]


def chosen(fit):
    return fit.corrections.query("chosen").iloc[0]


def test_adjusting_equals_a_regression_on_the_predictions():
    before, y = FIT.predict(TARGET), TARGET["y"]
    by_bias, by_slope = FIT.adjust(TARGET), FIT.adjust(TARGET, "slope")
    assert_close(by_bias.predict(TEST), FIT.predict(TEST) + (y - before).mean())
    assert_close(by_slope.predict(TEST), np.polyval(np.polyfit(before, y, 1), FIT.predict(TEST)))
    few, errors = FIT.adjust(TARGET[:9]), (y - before)[:9]
    left_out = [errors[i] - errors.drop(i).mean() for i in errors.index]
    assert_close(few.corrections["rmse"], np.sqrt(np.mean(np.square([errors, left_out]), axis=1)))


def test_epo_equals_a_fit_to_projected_spectra():
    moved = FIT.transfer(SOURCE, TARGET, "epo")
    away = np.linalg.svd(TARGET[CHANNELS] - SOURCE[CHANNELS])[2][: chosen(moved)["components"]]

    def projected(rows):
        x = rows[CHANNELS]
        return (x - (x @ away.T @ away).to_numpy()).assign(y=rows["y"])

    again = ss.pls(FORMULA, projected(FIRST[:80]), **OPTIONS)
    bias = (FIT.predict(SOURCE) - again.predict(projected(TARGET))).mean()
    assert_close(moved.predict(TEST), again.predict(projected(TEST)) + bias)


def test_pds_equals_a_regression_in_each_window():
    moved, mapped = FIT.transfer(SOURCE, TARGET, "pds"), TEST.copy()
    k, width = chosen(moved)[["components", "window"]]
    assert width > 1
    for j, name in enumerate(CHANNELS):
        start = min(max(j - width // 2, 0), len(CHANNELS) - width)
        window = TARGET[CHANNELS[start : start + width]].assign(d=SOURCE[name] - TARGET[name])
        mapped[name] += ss.pcr("d ~ .", window, ncomp=k, standardize=False).predict(TEST)
    assert_close(moved.predict(TEST), FIT.predict(mapped))


def test_the_default_restores_the_errors_intervals_and_flags():
    moved = FIT.transfer(source=SOURCE.drop(columns="y"), target=TARGET.drop(columns="y"))
    assert chosen(moved)["rmse"] == moved.corrections["rmse"].min()
    at_home, before, after = FIT.validate(FIRST[100:]), FIT.validate(TEST), moved.validate(TEST)
    assert before["rmsep"] > 3 * at_home["rmsep"] > 2.4 * after["rmsep"]
    assert before["outlying"] > 0.9
    for fit in (moved, FIT.adjust(TARGET)):
        found = fit.validate(TEST)
        assert found["coverage"] > 0.9
        assert found["outlying"] < 0.08
        spiked = TEST[:5].assign(**{CHANNELS[9]: lambda d: d[CHANNELS[9]] + 3})
        assert set(fit.outliers(spiked)["outlier"]) <= {"orthogonal", "both"}
        assert fit.contributions(spiked[:1])["q"].idxmax() == CHANNELS[9]


def test_standards_from_the_same_instrument_leave_the_limits_alone():
    limits = [fit.outliers(FIRST[100:])["q_limit"] for fit in (FIT.adjust(SOURCE), FIT)]
    assert_close(*limits)


def test_it_is_saved_without_its_standards_and_goes_to_workers(tmp_path):
    path = tmp_path / "fit.model"
    FIT.save(path)
    from_file = ss.load(path)
    assert set(from_file.transfer(SOURCE, TARGET).corrections["method"]) == {"none", "bias", "pds"}
    with pytest.raises(ss.UnavailableError, match="data=True"):
        from_file.transfer(SOURCE, TARGET, "epo")
    for moved in (FIT.transfer(SOURCE, TARGET), from_file.adjust(TARGET)):
        moved.save(path)
        numbers = dict(numbers_in(read_archive(path)))
        assert not places_holding(cells_of(pd.concat([FIRST, SECOND])), numbers)
        expected = moved.get_prediction(TEST).summary_frame()
        for copy in (ss.load(path), pickle.loads(pickle.dumps(moved))):
            assert (type(copy), repr(copy)) == (ss.TransferredResult, repr(moved))
            pd.testing.assert_frame_equal(copy.get_prediction(TEST).summary_frame(), expected)
        lazy = moved.get_prediction(dd.from_pandas(TEST, 2)).summary_frame().compute()
        assert_close(lazy["obs_ci_upper"], expected["obs_ci_upper"])


@pytest.mark.parametrize(
    ("method", "formula", "options"),
    [
        (ss.ols, "a ~ x0 + x1 + site - 1", {}),
        (ss.ridge, "a + b ~ x0 + x1 + site + offset(x2)", {"weights": "w", "unpenalized": "site"}),
        (ss.pls, "a + b ~ x0 + x1 + x2", {"groups": "g"}),
        (ss.lasso, "a ~ x0 + x1 + x2", {"lam": 1, "cv": False}),
    ],
)
def test_a_constant_offset_is_undone_for_any_fit(method, formula, options):
    first = table(60, 3, responses=("a", "b"))
    first = first.assign(site=list("uv") * 30, w=np.linspace(1, 2, 60), g=np.arange(60) // 2)
    second, fit = first.assign(x0=first["x0"] + 5), method(formula, first[:40], **options)
    moved = fit.transfer(first[40:], second[40:].sample(frac=1, random_state=0))
    assert_close(moved.predict(second), fit.predict(first))
    frames = (f.get_prediction(rows).summary_frame() for f, rows in ((moved, second), (fit, first)))
    assert_close(*(frame.filter(like="mean").iloc[:, 0] for frame in frames))
    assert moved.params.index[0] == "Intercept"
    assert (
        np.abs(pd.DataFrame(fit.adjust(second[40:]).validate(second[40:])).loc["bias"]).max() < 1e-9
    )
    assert "(chosen)" in moved["a"].summary().as_text()


def test_what_belongs_to_the_calibration_is_refused():
    moved = FIT.adjust(TARGET)
    assert moved.bse.isna().all()
    for name in ("rsquared", "rsquared_cv", "resid"):
        with pytest.raises(ss.UnavailableError, match="original fit"):
            getattr(moved, name)


def test_bad_standards_are_refused():
    shuffled = TARGET[::-1].reset_index(drop=True)
    for call, error, words in [
        (lambda: FIT.adjust(TARGET[:2]), ss.DataError, "at least 3"),
        (lambda: FIT.adjust(TARGET.drop(columns="y")), ss.DataError, "use transfer"),
        (lambda: FIT.adjust(TARGET, "pds"), ss.OptionError, "'bias' or 'slope'"),
        (lambda: FIT.transfer(SOURCE, TARGET[1:]), ss.DataError, "same samples"),
        (lambda: FIT.transfer(SOURCE, shuffled), ss.DataError, "different orders"),
        (lambda: FIT.transfer(SOURCE, SOURCE, "pds"), ss.DataError, "differ"),
    ]:
        with pytest.raises(error, match=words):
            call()
