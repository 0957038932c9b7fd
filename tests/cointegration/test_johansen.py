import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.tsa.coint_tables import c_sja, c_sjt
from statsmodels.tsa.vector_ar.var_model import VAR
from statsmodels.tsa.vector_ar.vecm import VECM, coint_johansen

import shrinkstats as ss
from shrinkstats.cointegration.limits import critical_values, pvalues
from shrinkstats.cointegration.solution import DETERMINISTIC, cointegrate
from tests.methods.multivariate.data import R
from tests.simulate import assert_close

SERIES = pd.DataFrame(R["series"], columns=["a", "b", "c"])
VECM_NAMES = dict(zip(DETERMINISTIC, ["n", "ci", "co", "coli", "colo"], strict=True))


@pytest.mark.parametrize("deterministic", R["johansen"])
def test_agrees_with_urca(deterministic):
    fit = ss.johansen("a + b + c", SERIES, lags=2, deterministic=deterministic, rank=1)
    expected = R["johansen"][deterministic]
    for column in ("eigenvalue", "trace", "max_eigen"):
        assert_close(fit.statistics[column], expected[column])
    assert_close(fit.cointegrating_vectors[1], expected["beta"])
    assert_close(fit.loadings[1], expected["alpha"])


@pytest.mark.parametrize("deterministic", DETERMINISTIC)
@pytest.mark.parametrize(("lags", "rank"), [(0, 1), (1, 2), (2, 1)])
def test_agrees_with_statsmodels(deterministic, lags, rank):
    fit = ss.johansen(".", SERIES, lags=lags, deterministic=deterministic, rank=rank)
    options = {"k_ar_diff": lags, "coint_rank": rank, "deterministic": VECM_NAMES[deterministic]}
    peer = VECM(SERIES.to_numpy(), **options).fit()
    assert_close(fit.beta, np.vstack([peer.beta, peer.det_coef_coint]))
    assert_close(fit.alpha, peer.alpha)
    assert_close(fit.impact.iloc[:, :3], peer.alpha @ peer.beta.T)
    np.testing.assert_allclose(fit.gamma, peer.gamma, atol=1e-9)
    assert (fit.nobs, fit.llf) == (peer.nobs, pytest.approx(peer.llf, rel=1e-10))


def test_a_long_series_agrees_with_statsmodels():
    walks = np.random.default_rng(0).normal(size=(4100, 2)).cumsum(axis=0)
    fit = ss.johansen(".", pd.DataFrame(walks, columns=["a", "b"]), lags=1)
    assert_close(fit.statistics["trace"], coint_johansen(walks, 0, 1).lr1)


def test_lags_are_chosen_as_for_the_var_in_levels():
    random = np.random.default_rng(0)
    changes = random.normal(size=(200, 2))
    for t in range(2, 200):
        changes[t] += 0.6 * changes[t - 2]
    series = pd.DataFrame(changes.cumsum(axis=0), columns=["a", "b"])
    fit, peer = ss.johansen(".", series, max_lags=4), VAR(series).select_order(5)
    for criterion in ("aic", "bic", "hqic"):
        assert_close(fit.lag_criteria[criterion], peer.ics[criterion][1:])
    assert fit.lags == 2
    assert_close(fit.tests, ss.johansen(".", series, lags=2).tests)


@pytest.mark.parametrize(("deterministic", "order"), [("none", -1), ("constant", 0), ("trend", 1)])
@pytest.mark.parametrize(("test", "published"), [("trace", c_sjt), ("max_eigen", c_sja)])
def test_critical_values_match_mackinnon_haug_and_michelis(deterministic, order, test, published):
    expected = np.array([published(trends, order) for trends in range(12, 0, -1)])
    for alpha, column in zip((0.1, 0.05, 0.01), expected.T, strict=True):
        np.testing.assert_allclose(critical_values(alpha, 12, deterministic, test), column, 0.01)
        np.testing.assert_allclose(pvalues(column, deterministic, test), alpha, rtol=0.1)


@pytest.mark.parametrize("deterministic", ["restricted constant", "restricted trend"])
@pytest.mark.parametrize("test", ["trace", "max_eigen"])
def test_critical_values_match_osterwald_lenum(deterministic, test):
    # That table is itself a small simulation of short walks, so it is the rougher of the two.
    published = R["johansen"][deterministic]["critical"][test]
    np.testing.assert_allclose(critical_values(0.05, 6, deterministic, test), published, rtol=0.03)


def test_pvalues_follow_the_exact_law_of_one_trend_and_fall_in_the_tails():
    statistics = np.geomspace(1e-9, 1e4, 200)
    found = np.array([pvalues(np.array([x]), "constant", "trace")[0] for x in statistics])
    assert found == pytest.approx(stats.chi2.sf(statistics, 1), abs=0.004)
    assert (np.diff(found) <= 0).all()


def test_the_script_makes_the_table():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "simulate_johansen.py"))
    medians = script["quantiles"](1500, 2)[..., list(script["PVALUES"]).index(0.5)]
    for case, deterministic in enumerate(script["CASES"]):
        shipped = critical_values(0.5, 2, deterministic, "trace")[::-1]
        np.testing.assert_allclose(medians[case, 0], shipped, rtol=0.15)


@pytest.mark.parametrize("deterministic", DETERMINISTIC)
def test_pvalues_are_uniform_without_cointegration(deterministic):
    drift = {"constant": 1.0, "restricted trend": 1.0, "trend": np.arange(200.0)[:, None]}
    shocks = np.random.default_rng(1).normal(size=(300, 200, 2)) + drift.get(deterministic, 0)
    terms = DETERMINISTIC[deterministic]
    traces = [cointegrate(walk, ["a", "b"], 0, terms).trace for walk in shocks.cumsum(axis=1)]
    found = [pvalues(trace, deterministic, "trace")[0] for trace in traces]
    assert stats.kstest(found, "uniform").pvalue > 0.01


def test_relations_are_stationary_and_trends_are_not():
    fit = ss.johansen(".", SERIES, deterministic="restricted trend", alpha=0.01)
    assert fit.rank == np.argmax(fit.tests["trace"] < fit.tests["trace_critical"]) == 1
    assert_close(fit.relations, SERIES.assign(trend=np.arange(1, 81)) @ fit.beta)
    assert fit.relations[1].autocorr() < 0.5 < fit.common_trends[1].autocorr()
    assert np.abs(fit.trend_weights.T @ fit.loadings).max(axis=None) < 1e-12


@pytest.mark.parametrize("deterministic", ["restricted constant", "constant", "trend"])
def test_units_origins_and_order_do_not_change_the_tests(deterministic):
    moved = SERIES.assign(a=SERIES["a"] * 1e9, b=SERIES["b"] + 1e6, c=SERIES["c"] * 1e-6)
    fit = ss.johansen("c + a + b", moved, lags=1, deterministic=deterministic)
    assert_close(fit.tests, ss.johansen(".", SERIES, lags=1, deterministic=deterministic).tests)


@pytest.mark.parametrize("rank", [None, 0, 3])
def test_every_member_works(rank):
    fit = pickle.loads(pickle.dumps(ss.johansen(".", SERIES, rank=rank)))
    assert fit.beta.shape == fit.alpha.shape == (3, fit.rank)
    assert fit.common_trends.shape == (80, 3 - fit.rank)
    assert fit.relations.shape == (80, fit.rank)
    assert np.linalg.matrix_rank(fit.impact) == fit.rank
    assert f"{fit.tests['trace'][0]:.2f}" in repr(fit)


def test_ragged_ends_are_trimmed_and_gaps_refused():
    ragged = SERIES.assign(a=SERIES["a"].mask(SERIES.index < 3))
    assert_close(ss.johansen(".", ragged).tests, ss.johansen(".", SERIES[3:]).tests)
    with pytest.raises(ss.DataError, match="between rows 39 and 41"):
        ss.johansen(".", SERIES.assign(b=SERIES["b"].mask(SERIES.index == 40)))


def test_dates_must_run_forward_without_gaps():
    monthly = SERIES.set_axis(pd.date_range("2001", periods=80, freq="MS"))
    assert_close(ss.johansen(".", monthly).tests, ss.johansen(".", SERIES).tests)
    for dated in (monthly, monthly.to_period(), monthly.reset_index()):
        with pytest.raises(ss.DataError, match="Sort the table"):
            ss.johansen("a + b", dated[::-1])
        with pytest.raises(ss.DataError, match="skip from 2001-10"):
            ss.johansen("a + b", dated.drop(dated.index[10]))
    trading = SERIES.set_axis(pd.bdate_range("2001", periods=80))
    assert "trading days" in ss.johansen(".", trading).summary().notes[-1]


def test_more_than_twelve_series_need_a_rank():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 13)).cumsum(0)).add_prefix("s")
    with pytest.raises(ss.LimitError, match="up to 12 series"):
        ss.johansen(".", walks)
    assert ss.johansen(".", walks, rank=1, bootstrap=20).tests["trace_pvalue"].isna().sum() == 1


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a ~ b + c", {}, "without a response"),
        ("a + b - 1", {}, "deterministic='none'"),
        ("a + b + I(a + b)", {}, r"'I\(a \+ b\)' follows exactly"),
        ("a + year", {}, "'year' follows exactly"),
        ("a + flat", {"lags": 0}, "'flat' follows exactly"),
        ("a + I(b > 0)", {}, "must be numeric"),
        ("a + b", {"lags": 30}, "at least 96 complete rows"),
        ("a + b", {"lags": -1}, "lags must be"),
        ("a + b", {"lags": "sic"}, "lags must be"),
        ("a + b", {"lags": 1, "max_lags": 3}, "lags is fixed"),
        ("a + b", {"bootstrap": 19}, "at least 20"),
        ("a + b", {"bootstrap": "wild"}, "bootstrap, unless"),
        ("a + b", {"alpha": 1e-9}, "up to 100,000 samples"),
        ("a + b", {"rank": 3}, "from 0 to 2"),
        ("a + b", {"deterministic": "const"}, "Did you mean 'constant'"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.johansen(formula, SERIES.assign(year=np.arange(1940, 2020), flat=0.1), **options)
