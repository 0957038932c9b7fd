import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.vector_ar.vecm import VECM

import shrinkstats as ss
from benchmarks.johansen_size import simulate
from shrinkstats.cointegration.bootstrap import resampled
from shrinkstats.cointegration.solution import DETERMINISTIC, cointegrate, max_eigen_of_each
from tests.cointegration.test_johansen import SERIES, VECM_NAMES
from tests.simulate import assert_close


@pytest.mark.parametrize("deterministic", DETERMINISTIC)
@pytest.mark.parametrize(("lags", "rank"), [(0, 1), (2, 2)])
def test_a_sample_is_the_peers_model_run_on_signed_residuals(deterministic, lags, rank):
    y, terms, names = SERIES.to_numpy(), DETERMINISTIC[deterministic], list(SERIES)
    peer = VECM(y, k_ar_diff=lags, coint_rank=rank, deterministic=VECM_NAMES[deterministic]).fit()
    solution = cointegrate(y, names, lags, terms)
    (samples,) = resampled(y, solution, terms, rank, 2, np.random.default_rng(0))

    def shocks(path):
        return path[lags + 1 :] - sum(
            path[lags - lag : len(y) - 1 - lag] @ matrix.T
            for lag, matrix in enumerate(peer.var_rep)
        )

    drawn = shocks(samples[1]) - shocks(y) + peer.resid
    signs = drawn / (peer.resid - peer.resid.mean(axis=0))
    np.testing.assert_allclose(signs, np.sign(signs[:, [0, 0, 0]]), rtol=1e-6)
    assert abs(signs.mean()) < 0.4
    assert_close(samples[1, : lags + 1], y[: lags + 1])
    literal = [cointegrate(sample, names, lags, terms).max_eigen for sample in samples]
    assert_close(max_eigen_of_each(samples, lags, terms), literal)


@pytest.mark.parametrize(
    "design", [{"n": 60, "q": 2, "rank": 1}, {"n": 50, "q": 3, "rank": 0, "momentum": -0.4}]
)
def test_the_rank_is_seldom_overstated(design):
    fits = [ss.johansen(".", simulate(seed, **design), bootstrap=39) for seed in range(100)]
    assert np.mean([fit.rank > design["rank"] for fit in fits]) <= 0.1


def test_a_long_series_gets_the_limiting_law_with_or_without_drift():
    for drift, critical in ((0.0, 8.18), (1.0, 3.84)):
        series = simulate(0, 6000, 2, 1, drift)
        # Without a net change, the estimated drift is the true one.
        series -= (drift == 0) * np.outer(np.linspace(0, 1, 6000), series.iloc[-1] - series.iloc[0])
        fit = ss.johansen(".", series, bootstrap=999)
        assert fit.tests["trace_critical"][1] == pytest.approx(critical, rel=0.15)


def test_the_tests_are_seeded_consistent_and_saved_without_the_series(tmp_path):
    fit, again = ss.johansen(".", SERIES), ss.johansen(".", SERIES)
    again.save(tmp_path / "fit.model")
    loaded = ss.load(tmp_path / "fit.model")
    assert loaded.rank == fit.rank
    pd.testing.assert_frame_equal(loaded.tests, fit.tests)
    assert not fit.tests.equals(ss.johansen(".", SERIES, seed=1).tests)
    assert (fit.tests.eval("trace > trace_critical") == (fit.tests["trace_pvalue"] < 0.05)).all()
    assert fit.statistics.equals(fit.tests[["eigenvalue", "trace", "max_eigen"]])


def test_a_criterion_keeps_a_lag_unless_told_otherwise():
    walks = simulate(0, 100, 2, 0)
    assert [ss.johansen(".", walks, **v).lags for v in ({}, {"min_lags": 0}, {"max_lags": 0})] == [
        1,
        0,
        0,
    ]
