"""The jackknife of factor methods, against literal refits."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shrinkstats as ss
from shrinkstats.analysis import jackknife as deleting
from shrinkstats.inference.jackknife import Jackknife
from tests.simulate import assert_close, table

DATA = table(24, 5)
FIXED = {
    "pls": {"ncomp": 2},
    "pcr": {"ncomp": 2},
    "lsrr": {"delta": 3.0},
    "continuum": {"ncomp": 2, "gamma": 0.5},
}


def literal(method, data, units, **options):
    refits = [
        getattr(ss, method)("y ~ x0 + x1 + x2 + x3 + x4", data[units != unit], **options).params
        for unit in np.unique(units)
    ]
    return np.cov(refits, rowvar=False, ddof=0) * (len(refits) - 1)


@pytest.mark.parametrize("method", FIXED)
@pytest.mark.parametrize("folds", [{"seed": 3}, {"cv": False}, {"split": "forward"}])
def test_rows_are_left_out_one_by_one_whatever_the_folds(method, folds):
    fit = getattr(ss, method)("y ~ .", DATA, **FIXED[method], **folds)
    cov = literal(method, DATA, np.arange(24), **FIXED[method])
    assert_close(fit.cov_params(), cov)
    assert_close(fit.conf_int(0.1)[1], fit.params + stats.t.ppf(0.95, 23) * np.sqrt(np.diag(cov)))


def test_groups_are_left_out_whole_with_their_weights():
    data = DATA.assign(site=np.arange(24) ** 2 % 13, w=1 + np.arange(24) % 3)
    fit = ss.pls("y ~ .", data, ncomp=2, groups="site", weights="w", cv=3)
    assert_close(fit.cov_params(), literal("pls", data, data["site"], ncomp=2, weights="w"))


def test_repeating_every_row_does_not_shrink_the_errors():
    once, thrice = (ss.pls("y ~ .", pd.concat([DATA] * k), ncomp=2) for k in (1, 3))
    assert_close(thrice.bse, once.bse)


def test_batches_are_near_the_exact_errors_and_ignore_order_and_seed(monkeypatch):
    data = table(1500, 5)
    batched = ss.pls("y ~ .", data, ncomp=2)
    shuffled = ss.pls("y ~ .", data.sample(frac=1, random_state=1), ncomp=2, seed=5)
    assert_close(shuffled.bse, batched.bse)
    monkeypatch.setattr(deleting, "_MOST", 1500)
    exact = ss.pls("y ~ .", data, ncomp=2).bse
    assert not np.allclose(batched.bse, exact, rtol=1e-6)
    np.testing.assert_allclose(batched.bse, exact, rtol=0.05)


def test_what_is_zero_by_choice_has_no_error():
    empty = ss.pls("y ~ .", DATA, ncomp=0)
    assert empty.bse.isna().all()
    assert empty.conf_int().isna().all(axis=None)
    assert "With no factors" in empty.summary().as_text()
    errors = ss.pls("y ~ .", DATA.assign(k=2.0), ncomp=1).bse
    assert list(errors.index[errors.isna()]) == ["k"]


def test_a_saved_model_keeps_the_covariance_and_no_deletion(tmp_path):
    wide, fit = (ss.pls("y ~ .", table(n, 30), ncomp=2) for n in (12, 80))
    wide.save(tmp_path / "wide")
    assert_close(ss.load(tmp_path / "wide").conf_int(), wide.conf_int())
    fit.save(tmp_path / "fit")
    assert_close(ss.load(tmp_path / "fit").cov_params(), fit.cov_params())
    parts = json.loads(zipfile.ZipFile(tmp_path / "fit").read("model.json"))["analyses"][0]["parts"]
    assert not parts.keys() & {"fold_fits", "jackknife_deletions"}


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_the_saved_root_depends_on_the_covariance_alone(shape):
    random = np.random.default_rng(0)
    root = random.normal(size=(1, *shape))
    mixed = stats.ortho_group.rvs(shape[0], random_state=random) @ root
    assert_close(*(Jackknife(each, shape[0], "row").anonymous().root for each in (root, mixed)))


@pytest.mark.parametrize("groups", [None, np.arange(300) // 2])
@pytest.mark.parametrize("method", ["pcr", "lsrr"])
def test_few_batches_are_sharpened_by_each_units_part(method, groups, monkeypatch):
    options = {"groups": groups, "weights": 1 + np.arange(300) % 3, **FIXED[method]}

    def errors():
        fits = (
            getattr(ss, method)("y ~ .", table(300, 20, k, rho=0.9), **options) for k in range(6)
        )
        return np.array([[*fit.bse, fit.contrast(fit.params * 0 + 1)["se"].item()] for fit in fits])

    exact = errors()
    monkeypatch.setattr(deleting, "_MOST", 40)
    sharpened = np.abs(errors() / exact - 1).mean()
    monkeypatch.setattr(deleting, "_ACCURATE", 0)
    assert sharpened < min(0.05, 0.7 * np.abs(errors() / exact - 1).mean())
