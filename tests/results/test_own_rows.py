"""Several responses with different gaps: each must be the fit that it would be alone."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from tests.simulate import assert_close, table

TERMS = "x0 + x1 + poly(x2, 2) + site"
FORMULA = f"u + v + w ~ {TERMS}"


def gappy():
    """Only u is known at site c, w has few rows, and the index repeats its labels."""
    data = table(90, 3, responses=("u", "v", "w")).assign(site=list("abc") * 30)
    data.loc[:9, "u"] = data.loc[data["site"] == "c", ["v", "w"]] = data.loc[40:, "w"] = np.nan
    data.loc[50, "x0"] = np.nan
    return data[["v", "u", "w", "x0", "x1", "x2", "site"]].set_axis(np.arange(90) // 2)


DATA = gappy()
NEW = DATA[DATA["site"] != "c"].dropna()


@pytest.mark.parametrize("method", [ss.ols, ss.ridge, ss.pls, ss.pcr])
def test_each_response_is_its_own_fit(method):
    fit = method(FORMULA, DATA)
    used = DATA.dropna(subset="x0").dropna(subset=["u", "v", "w"], how="all")
    predictions, rows = fit.get_prediction(NEW).summary_frame(), fit.augment(interval=True)
    assert fit.resid.index.equals(used.index)
    for name in "uvw":
        alone, known = method(f"{name} ~ {TERMS}", DATA), used[name].notna().to_numpy()
        assert fit.nobs[name] == fit[name].nobs == alone.nobs == known.sum()
        assert_close(fit.params[name].dropna(), alone.params)
        assert_close(fit.rsquared_nested[name], alone.rsquared_nested)
        assert_close(fit.predict(NEW)[name], alone.predict(NEW))
        assert_close(fit.validate(NEW)[name], alone.validate(NEW))
        assert predictions[name].equals(alone.get_prediction(NEW).summary_frame())
        assert_close(fit.resid[name][known], alone.resid)
        assert_close(rows[f".resid_{name}"][known], alone.resid)
        assert_close(fit.cv.predictions[name][known], alone.cv.predictions)
        assert fit.cv.folds[name][known].tolist() == alone.cv.folds.tolist()
        assert fit.resid[name][~known].isna().all()
    text = fit.summary().as_text()
    assert "27 to 79, by response" in text
    assert "site[" in text


def test_dot_and_selectors_leave_out_every_response():
    data = DATA.drop(columns="site").rename(columns={"u": "y1", "v": "y2", "w": "y3"})
    for left in ("y1 + y2 + y3", "cbind(y1, y2, y3)", "cols(y2, y3)"):
        fit = ss.ridge(f"{left} ~ .", data)
        assert list(fit.params.index) == ["Intercept", "x0", "x1", "x2"]
        assert fit.nobs.to_dict() == {"y1": 79, "y2": 60, "y3": 27}


def test_responses_that_are_never_known_together():
    data = DATA.assign(u=DATA["u"].where(DATA["w"].isna()))
    assert ss.pls("u + w ~ x0 + x1", data).nobs.to_dict() == {"u": 59, "w": 27}


def test_joint_fits_and_equal_gaps_keep_common_rows():
    complete = DATA.dropna()
    assert ss.rrr(FORMULA, DATA).nobs == len(complete)
    joint = ss.pls(FORMULA, DATA, algorithm="pls2")
    assert_close(joint.params, ss.pls(FORMULA, complete).params)
    assert_close(ss.pls(FORMULA, DATA).refit(algorithm="pls2").params, joint.params)
    assert joint.refit(algorithm="pls1").nobs.to_dict() == {"u": 79, "v": 60, "w": 27}
    apart = ss.pls(FORMULA, complete, algorithm="pls1")
    assert_close(apart.params["v"], ss.pls(f"v ~ {TERMS}", complete).params)
    data = complete.copy()
    data.iloc[0, [0, 3]] = np.nan  # a gap in v where a predictor is missing too
    assert isinstance(ss.pls(FORMULA, data).ncomp, int)


@pytest.mark.parametrize("rows", [False, True])
def test_saving_and_refitting(rows, tmp_path):
    fit = ss.pls(FORMULA, DATA)
    fit.save(tmp_path / "fit.zip", data=rows)
    again = ss.load(tmp_path / "fit.zip")
    assert again.summary().as_text() == fit.summary().as_text()
    assert again.get_prediction(NEW).summary_frame().equals(fit.get_prediction(NEW).summary_frame())
    if rows:
        refitted = again.refit(drop=[12], cv=4)
        assert_close(
            refitted.params["v"].dropna(), ss.pls(f"v ~ {TERMS}", DATA.drop(12), cv=4).params
        )
        assert again["w"].refit(drop=[12]).nobs == 25


def test_dask():
    data = DATA.reset_index(drop=True)
    lazy = ss.pls("u + v ~ x0 + x1", dd.from_pandas(data, npartitions=3), ncomp=1)
    pd.testing.assert_frame_equal(lazy.params, ss.pls("u + v ~ x0 + x1", data, ncomp=1).params)
    assert lazy.refit(seed=1).nobs.to_dict() == {"u": 79, "v": 60}


def test_compare_pairs_each_response_on_its_own_rows():
    found = ss.compare(FORMULA, DATA, methods=["pls", "ridge"])
    given = ss.compare(ss.pls(FORMULA, DATA), ss.ridge(FORMULA, DATA, seed=1))
    for name in "uvw":
        alone = ss.compare(f"{name} ~ {TERMS}", DATA, methods=["pls", "ridge"])
        for each in (found, given):
            assert_close(each.by_response[name][alone.table.index], alone.table["rsquared_nested"])
            assert_close(each.best.rsquared_nested[name], alone.rsquared_nested)
    assert "27 to 79" in found.summary().as_text()
    assert ss.compare(FORMULA, DATA, methods=["rrr", "ridge"]).best.nobs == len(DATA.dropna())


def test_report(tmp_path):
    ss.pls(FORMULA, DATA, cv=3).report(tmp_path / "fit.html")
    assert "79 for u, 60 for v and 27 for w" in (tmp_path / "fit.html").read_text("utf-8")


def test_a_bias_is_removed_from_each_response():
    adjusted = ss.ridge(FORMULA, DATA).adjust(NEW, method="bias")
    alone = ss.ridge(f"w ~ {TERMS}", DATA).adjust(NEW, method="bias")
    assert_close(adjusted.predict(NEW)["w"], alone.predict(NEW))
    assert "w" in adjusted.summary().as_text()


@pytest.mark.parametrize("weights", [None, "w"])
def test_intervals_of_the_rows_used_pass_over_a_level_that_one_response_lacks(weights):
    data = table(60, 3, responses=("y", "z")).assign(g=list("pqr") * 20, w=np.linspace(1, 2, 60))
    data = data.assign(z=data["z"].where(data["g"] != "r")).set_axis(np.arange(60) // 2)
    fit = ss.ridge("y + z ~ x0 + x1 + g", data, weights=weights)
    found, known = fit.get_prediction(), data["z"].notna().to_numpy()
    pd.testing.assert_frame_equal(found.predicted_mean, fit.predict())
    alone = ss.ridge("z ~ x0 + x1 + g", data, weights=weights).get_prediction().summary_frame()
    pd.testing.assert_frame_equal(found.summary_frame()["z"][known], alone)
    assert found.conf_int(obs=True)["z"][~known].isna().all(axis=None)
