"""Ridge's posterior against dense algebra, quadrature and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shrinkstats as ss
from shrinkstats.results.view import view_of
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
    assert_close(posterior.interval(0.1).T, law.interval(0.9))
    shrunk = np.delete(np.arange(len(centre)), free)
    assert_close(fit.bse.iloc[shrunk], law.std()[shrunk])
    assert_close(fit.conf_int(0.1).iloc[shrunk].T, np.array(law.interval(0.9))[:, shrunk])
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
    for sd, centre in ((fit.posterior().sd, mean), (fit.bse, fit.params.to_numpy())):
        assert_close(sd, np.sqrt(weights @ (laws.var() + (centres - centre) ** 2)), 1e-5)
    assert_close(np.sqrt(np.diag(fit.cov_params())), fit.bse)
    lower, upper = fit.conf_int().T.to_numpy()
    assert_close((lower + upper) / 2, fit.params)
    np.testing.assert_allclose(weights @ (laws.cdf(upper) - laws.cdf(lower)), 0.95, atol=1e-5)
    for column, probability in (("lower", 0.025), ("upper", 0.975)):
        np.testing.assert_allclose(
            weights @ laws.cdf(fit.posterior().interval()[column]), probability, atol=1e-5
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


def with_factors(n=90):
    random = np.random.default_rng(3)
    data = table(n, 2).assign(f=random.choice(list("abcd"), n, p=[0.5, 0.2, 0.2, 0.1]))
    return data.assign(g=random.choice(list("uvw"), n), h=random.choice(["no", "yes"], n))


def test_a_level_is_its_deviation_from_the_weighted_mean_of_the_levels():
    data = with_factors()
    dummies = pd.get_dummies(data["f"], dtype=float)
    plain = ss.ridge("y ~ x0 + a + b + c + d", data.join(dummies), delta=2)
    fit, shares = ss.ridge("y ~ x0 + f", data, delta=2), dummies.var() / dummies.var().sum()
    deviations = np.eye(6)
    deviations[2:, 2:] -= shares.to_numpy()
    deviations[0, 2:] += shares
    assert_close(fit.params, deviations @ plain.params)
    assert_close(fit.cov_params(), deviations @ plain.cov_params().to_numpy() @ deviations.T)
    assert_close(fit.posterior().sample(4000).std(), fit.bse, 0.05)


@pytest.mark.parametrize(
    ("terms", "free"),
    [
        ("f * g", None),
        ("x0 * f", None),
        ("x0 * f", "x0"),
        ("0 + f + g", None),
        ("f * h", "f"),
        ("poly(x0, 2) * g", None),
        ("g:h + f:h", None),
    ],
)
def test_no_coding_leaves_a_coefficient_to_the_prior(terms, free):
    """What only the prior knows would have an error that grows as the penalty goes."""
    weak, weaker = (
        ss.ridge(f"y ~ {terms}", with_factors(400), delta=delta, unpenalized=free).posterior().sd
        for delta in (1e-3, 1e-5)
    )
    assert_close(weaker, weak, 1e-3)


def test_levels_that_the_data_confound_stay_uncertain():
    data = with_factors().assign(same=lambda d: d["g"])
    assert (ss.ridge("y ~ g + same", data, delta=1e-4).bse[1:] > 10).all()


def test_the_sign_column_agrees_with_the_interval():
    fit = ss.ridge("I(tox > 50) ~ .", ss.datasets.wastewater())
    chances = view_of(fit).uncertainty().spread.prob_positive(np.arange(len(fit.params)))
    for (name, estimate), chance in zip(fit.params.items(), chances, strict=True):
        limits = fit.conf_int(2 * min(chance, 1 - chance)).loc[name]
        assert abs(limits[int(estimate < 0)]) < 1e-6 * abs(estimate)


@pytest.mark.parametrize("shape", [(30, 5), (12, 30)])
def test_the_penalty_can_be_given_as_the_priors_sd(shape):
    fit = ss.ridge("y ~ .", table(*shape), prior_sd=0.05)
    assert_close(np.sqrt(dense(table(*shape), fit.delta)[2] / fit.delta), 0.05)
    assert_close(fit.posterior().prior_sd, 0.05)
    assert fit.at(prior_sd=0).delta == np.inf


def test_a_prior_that_leaves_no_room_for_error_is_refused():
    with pytest.raises(ss.OptionError, match="Use one below"):
        ss.ridge("y ~ .", table(12, 30), prior_sd=50)
