"""Ridge's posterior against dense algebra, quadrature and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shrinkstats as ss
from tests.simulate import assert_close, predictors, table


def dense(data, delta, free=()):
    """Give the posterior's centre, scale matrix, error scale, dof and log evidence."""
    x = np.column_stack([np.ones(len(data)), predictors(data)])
    y, penalty = data["y"].to_numpy(), delta * x.var(axis=0)
    penalty[list(free)] = 0
    precision = x.T @ x + np.diag(penalty)
    centre = np.linalg.solve(precision, x.T @ y)
    dof, squares = len(y) - 1 - len(free), np.sum((y - x @ centre) ** 2) + penalty @ centre**2
    evidence = (
        np.log(penalty[penalty > 0]).sum() - np.linalg.slogdet(precision)[1] - dof * np.log(squares)
    )
    return centre, squares / dof * np.linalg.inv(precision), squares / dof, dof, evidence / 2


@pytest.mark.parametrize("free", [(), (2,)])
@pytest.mark.parametrize("shape", [(20, 5), (12, 30), (900, 12)])
def test_posterior_at_a_fixed_delta(shape, free):
    data, new = table(*shape), table(4, shape[1], seed=9)
    fit = ss.ridge("y ~ .", data, delta=3, unpenalized=[f"x{j - 1}" for j in free] or None)
    centre, scale, variance, dof, _ = dense(data, 3, free)
    posterior, law = fit.posterior(), stats.t(dof, centre, np.sqrt(np.diag(scale)))
    assert_close(posterior.mean, fit.params)
    assert_close(posterior.cov, scale * dof / (dof - 2))
    assert_close(fit.bse, law.std())
    assert_close(fit.conf_int(0.1).T, law.interval(0.9))
    assert_close(posterior.prob_positive, law.sf(0))
    assert_close(posterior.prior_sd, np.sqrt(variance / 3))
    x = np.column_stack([np.ones(4), predictors(new)])
    predictive = stats.t(dof, x @ centre, np.sqrt(np.diag(x @ scale @ x.T) + variance / 2))
    limits = posterior.predict(new, weights=2)[["obs_ci_lower", "obs_ci_upper"]]
    assert_close(limits.T, predictive.interval(0.95))


@pytest.mark.parametrize("shape", [(19, 5), (12, 30), (400, 60)])
def test_integrated_posterior_against_quadrature(shape):
    data = table(*shape, noise=1.5)
    t = np.arange(-16, 16, 0.05)
    parts = [dense(data, shape[0] * shape[1] / (shape[0] - 1) * np.exp(value)) for value in t]
    log_weights = np.array([part[4] for part in parts]) - 2 * np.log(np.cosh(t / 2))
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    centres = np.array([part[0] for part in parts])
    laws = stats.t(shape[0] - 1, centres, np.sqrt([np.diag(part[1]) for part in parts]))
    fit = ss.ridge("y ~ .", data)
    mean = weights @ centres
    assert_close(fit.posterior().mean, mean, 1e-5)
    assert_close(fit.bse, np.sqrt(weights @ (laws.var() + (centres - mean) ** 2)), 1e-5)
    assert_close(np.sqrt(np.diag(fit.cov_params())), fit.bse)
    for column, probability in ((0, 0.025), (1, 0.975)):
        np.testing.assert_allclose(
            weights @ laws.cdf(fit.conf_int()[column]), probability, atol=1e-5
        )
    assert_close(fit.posterior(integrate=False).mean, fit.params)


def test_samples_follow_the_posterior():
    posterior = ss.ridge("y ~ .", table(15, 20), unpenalized="x2").posterior()
    draws = posterior.sample(100_000, seed=1)
    assert ((draws.mean() - posterior.mean).abs() < 0.02 * posterior.sd).all()
    assert ((draws.cov() - posterior.cov).abs() < 0.03 * np.outer(posterior.sd, posterior.sd)).all(
        axis=None
    )
    pd.testing.assert_frame_equal(posterior.sample(3, seed=2), posterior.sample(3, seed=2))


def test_sampling_covariance():
    data = table(25, 6)
    fit, x = ss.ridge("y ~ .", data, delta=4), np.column_stack([np.ones(25), predictors(data)])
    estimator = np.linalg.solve(x.T @ x + 4 * np.diag(x.var(axis=0)), x.T)
    leftover = np.eye(25) - x @ estimator
    assert_close(fit.sampling_cov(), fit.ssr / np.sum(leftover**2) * estimator @ estimator.T)


def test_zero_delta_has_least_squares_intervals():
    data = table(20, 4)
    assert_close(ss.ridge("y ~ .", data, delta=0).conf_int(), ss.ols("y ~ .", data).conf_int())


def test_no_p_values_after_shrinkage():
    for method in (ss.ridge, ss.pls, ss.pcr, ss.lsrr):
        fit = method("y ~ .", table(20, 4))
        assert fit.pvalues.isna().all()
        assert np.isnan(fit.f_pvalue)
        assert "P>|t|" not in fit.summary().as_text()
