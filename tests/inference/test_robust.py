"""Robust errors and tests, against R's sandwich, clubSandwich and car, and literal refits."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import shrinkstats as ss
from shrinkstats.inference import clusters
from tests.simulate import assert_close, table

R = json.loads((Path(__file__).parents[1] / "reference" / "robust.json").read_text())
DATA = pd.DataFrame(R["data"])
FORMULA = "y ~ x * f + z"


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("kind", R["cov"])
def test_covariances_agree_with_r(kind, weights):
    extra = {"groups": "site"} if kind.startswith("CR") else {"maxlags": 3} if kind == "HAC" else {}
    fit = ss.ols(FORMULA, DATA, cov_type=kind, weights=weights, **extra)
    assert fit.cov_type == kind
    assert_close(fit.cov_params(), R["weighted" if weights else "cov"][kind])
    assert_close(fit.bse**2, np.diag(fit.cov_params()))


def test_groups_get_cr2_with_satterthwaites_degrees_of_freedom():
    fit = ss.ols(FORMULA, DATA, groups="site")
    assert fit.cov_type == "cluster"
    assert_close(fit.cov_params(), R["cluster"]["cov"])
    assert_close(fit.pvalues, R["cluster"]["p"])
    assert_close(fit.conf_int()[1], fit.params + stats.t.ppf(0.975, R["cluster"]["df"]) * fit.bse)
    assert_close(fit.t_test(np.eye(7)).pvalue, fit.pvalues)
    assert_close(fit.f_test("z = 0").pvalue, fit.pvalues["z"])
    assert_close(fit.refit(cov_type="nonrobust").bse, ss.ols(FORMULA, DATA).bse)


def test_robust_tests_agree_with_statsmodels():
    fit = ss.ols("y ~ x + z", DATA, cov_type="CR1", groups="site")
    peer = smf.ols("y ~ x + z", DATA).fit("pinv", "cluster", {"groups": DATA["site"]}, use_t=True)
    for name in ("pvalues", "fvalue", "f_pvalue"):
        assert_close(getattr(fit, name), getattr(peer, name))


@pytest.mark.parametrize(
    ("key", "formula", "options"),
    [
        ("anova", "y ~ x * f + f * h + poly(z, 2)", {"weights": "w"}),
        ("anova_HC3", "y ~ x * f + f * h + poly(z, 2)", {"weights": "w", "cov_type": "HC3"}),
        ("anova_gap", "y ~ f * h + x", {}),
    ],
)
def test_anova_agrees_with_car(key, formula, options):
    data = DATA[(DATA["f"] != "c") | (DATA["h"] != "v")] if key == "anova_gap" else DATA
    found, expected = ss.ols(formula, data, **options).anova(), R[key]
    assert list(found.index[:-1]) == expected["terms"][:-1]
    assert list(found["df"]) == expected["df"]
    assert_close(found["F"][:-1], expected["F"][:-1])
    assert_close(found["PR(>F)"][:-1], expected["p"][:-1])
    if expected["sum_sq"]:
        assert_close(found["sum_sq"], expected["sum_sq"])


def test_hypotheses_go_by_label():
    fit = ss.ols("y ~ x + z", DATA)
    expected = smf.ols("y ~ x + z", DATA).fit().t_test("x - 2 * z = 1")
    weights = pd.Series({"z": -2.0, "Intercept": 0.0, "x": 1.0})
    for given in (weights, weights[["z", "x"]], weights.to_frame().T, [0, 1, -2]):
        assert_close(fit.t_test((given, 1)).pvalue, expected.pvalue)
        assert_close(fit.f_test((given, [1])).pvalue, expected.pvalue)
    assert str(fit.t_test("x - 2 * z = 1")) == str(expected)
    assert_close(fit.t_test({"x": 1}).pvalue, fit.t_test("x = 1").pvalue)
    with pytest.raises(ss.OptionError, match="No coefficient is labelled 'X'"):
        fit.t_test(pd.Series({"X": 1.0}))


@pytest.mark.parametrize("sizes", [[10] * 12, [80, 4, 4, 4, 4] * 2])
def test_a_null_site_level_predictor_is_seldom_found(sizes):
    random, site = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    noise = random.normal(size=(len(sizes), 150))[site] + random.normal(size=(len(site), 150))
    data = pd.DataFrame(noise).add_prefix("y").assign(x=(site < 5) * 1.0, site=site)
    fit = ss.ols("starts_with('y') ~ x", data, groups="site")
    assert (fit.pvalues.loc["x"] < 0.05).mean() <= 0.08
    assert (fit.refit(cov_type="nonrobust").pvalues.loc["x"] < 0.05).mean() > 0.3


def test_ridges_noise_is_that_of_leaving_out_groups():
    """With almost no penalty there is no bias to add."""
    fit = ss.ridge("y ~ x + z", DATA, groups="site", delta=1e-7)
    assert_close(
        fit.cov_params(),
        ss.ols("y ~ x + z", DATA, groups="site", cov_type="CR3").cov_params(),
        1e-5,
    )


@pytest.mark.parametrize(("method", "options"), [(ss.ols, {}), (ss.ridge, {"delta": 0.01})])
def test_replicates_do_not_narrow_the_intervals(method, options):
    once = table(30, 5)
    single, triple = (method("y ~ .", pd.concat([once] * k), **options) for k in (1, 3))
    assert 0.85 < (triple.bse / single.bse).median() < 1.3
    assert "replicates" in str(triple.summary())


def test_a_coefficient_that_one_group_decides_has_no_error():
    errors = ss.ols("y ~ x + factor(site)", DATA, groups="site").bse
    assert list(errors.dropna().index) == ["x"]


def test_serial_errors_follow_the_declared_time():
    data = DATA.assign(day=np.arange(72))
    shuffled = ss.ols(FORMULA, data.sample(frac=1, random_state=0), cov_type="HAC", time="day")
    assert_close(shuffled.bse, ss.ols(FORMULA, data, cov_type="HAC").bse)


@pytest.mark.parametrize(("method", "options"), [(ss.ols, {}), (ss.ridge, {"delta": 2})])
def test_on_dask_the_clusters_are_folds_of_whole_groups(method, options):
    data = DATA[DATA["site"] <= 8]
    lazy = method("y ~ x + z", dd.from_pandas(data, 3), groups="site", **options)
    assert_close(lazy.conf_int(), method("y ~ x + z", data, groups="site", **options).conf_int())
    whole = method("y ~ x + z", dd.from_pandas(data, 3), groups="site", cv=False, **options)
    assert whole.bse.isna().all()
    assert "at least two groups" in " ".join(str(whole.summary()).split())


@pytest.mark.parametrize("method", [ss.ols, ss.ridge])
def test_a_saved_model_keeps_its_errors(method, tmp_path):
    fit = method(FORMULA, DATA, groups="site")
    fit.save(tmp_path / "fit")
    assert str(ss.load(tmp_path / "fit").summary()) == str(fit.summary())
    assert_close(ss.load(tmp_path / "fit").conf_int(), fit.conf_int())


def test_errors_that_would_give_rows_away_are_saved_only_with_the_rows(tmp_path):
    fit = ss.ridge("y ~ .", table(20, 40), groups=np.arange(20) // 2)
    fit.save(tmp_path / "bare")
    fit.save(tmp_path / "whole", data=True)
    assert ss.load(tmp_path / "bare").bse.isna().all()
    assert_close(ss.load(tmp_path / "whole").conf_int(), fit.conf_int())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cov_type": "hc3"}, "must be one of"),
        ({"cov_type": "cluster"}, "groups='site'"),
        ({"maxlags": 2}, "only to"),
        ({"cov_type": "HAC", "maxlags": 1.5}, "whole number"),
    ],
)
def test_bad_kinds_are_refused(options, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.ols(FORMULA, DATA, **options)


def test_many_clusters_take_a_shortcut_to_nearly_the_same_limits(monkeypatch):
    data, site = table(9000, 2), np.arange(9000) // 3
    quick = ss.ols("y ~ .", data, groups=site).conf_int()
    monkeypatch.setattr(clusters, "_MANY", 10**9)
    exact = ss.ols("y ~ .", data, groups=site).conf_int()
    assert not quick.equals(exact)
    np.testing.assert_allclose(quick[1] - quick[0], exact[1] - exact[0], rtol=1e-5)
