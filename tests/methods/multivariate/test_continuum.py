import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.methods.continuum_search.factors import continuum_scores
from tests.methods.multivariate import oracles
from tests.methods.multivariate.data import ALL, RAW, centred, frame, several, slopes
from tests.simulate import assert_close, table

JUMP = {"x1": [10, 10, -10, -10], "x2": [1, -1, 1, -1], "y": [6, -4, 4, -6]}


def spectrum(m, q, condition, seed=0):
    random = np.random.default_rng(seed)
    d = np.sort(condition ** -random.uniform(size=m))[::-1]
    return d, random.normal(size=(m, q)) * d[:, None] ** 0.3


def scores_of(d, z, gamma, ncomp):
    return continuum_scores(d[None], z[None], np.array([gamma], dtype=float), ncomp)[0, 0]


@pytest.mark.parametrize(
    ("m", "q", "condition"), [(40, 1, 3), (40, 1, 1e6), (40, 3, 1e3), (5, 7, 50)]
)
@pytest.mark.parametrize("gamma", [0.1, 0.7, 1.2, 6])
def test_factors_equal_those_of_literal_deflation(m, q, condition, gamma):
    d, z = spectrum(m, q, condition)
    count = 10 if q == 1 else 4
    ours, literal = scores_of(d, z, gamma, count), oracles.deflated_scores(d, z, gamma, count)
    assert_close((ours / d).T @ ours @ z, (literal / d).T @ literal @ z)


@pytest.mark.parametrize(
    ("d", "z"),
    [
        spectrum(5, 1, 100),
        spectrum(5, 2, 100),
        (np.array([3, 2, 1.5, 1]), np.array([[0], [1], [0], [2.0]])),
        (np.array([2, 2, 2, 1.0]), np.array([[1], [1], [0.5], [2]])),
        (np.array([3, 2, 1.0]), np.diag([0.3, 1, 0.5])),
    ],
    ids=["one", "two responses", "y orthogonal to components", "tied", "orthogonal design"],
)
@pytest.mark.parametrize("gamma", [0.4, 3])
def test_no_general_optimiser_does_better(d, z, gamma):
    scores = scores_of(d, z, gamma, 2)
    for k, t in enumerate(scores):
        best = oracles.brute_force_maximum(d, z, gamma, scores[:k], starts=4)
        assert oracles.log_criterion(t / d, d, z, gamma) >= best - 1e-9
    assert_close(scores @ scores.T, np.eye(2), 1e-13)


def test_the_best_of_several_local_maxima_is_found():
    random, multimodal = np.random.default_rng(3), 0
    for _ in range(40):
        gamma, d = random.uniform(0.2, 0.8), 10.0 ** -(1.5 * np.arange(4))
        z = (d**-gamma * random.uniform(0.8, 1.25, 4))[:, None]
        a = d * z.T / (d**2 + np.geomspace(1e-11, 100, 2000)[:, None])
        t = d * a / np.linalg.norm(a, axis=1, keepdims=True)
        scan = np.log((t @ z[:, 0]) ** 2) + (gamma - 1) * np.log(np.sum(t**2, axis=1))
        multimodal += np.sum(np.diff(np.sign(np.diff(scan))) < 0) > 1
        ours = oracles.log_criterion(scores_of(d, z, gamma, 1)[0] / d, d, z, gamma)
        assert ours >= scan.max() - 1e-12
    assert multimodal > 30


def test_the_optimum_jumps():
    def fit(gamma):
        return ss.continuum("y ~ .", JUMP, gamma=gamma, ncomp=1, standardize=False)

    assert slopes(fit(0.64)) == pytest.approx([0.27054, 3.77914], abs=1e-5)
    assert slopes(fit(0.65)) == pytest.approx([0.15065, 0.15759], abs=1e-5)
    deltas = [fit(gamma).ridge_constants.item() for gamma in (0.646520, 0.646522, 0.65)]
    assert deltas == pytest.approx([11.306, 346.98, 358.59], rel=1e-4)


def test_joint_optimum_on_a_tie_between_responses():
    d = np.array([3.0, 2, 1])
    a = scores_of(d, np.diag([0.3, 1, 0.5]), 2, 1)[0] / d
    assert np.abs(a) / np.linalg.norm(a) == pytest.approx([0.47640, 0.87923, 0], abs=1e-5)


@pytest.mark.parametrize("shape", [(30, 6), (14, 40)])
@pytest.mark.parametrize("ncomp", [1, 2, 4])
def test_limits(shape, ncomp):
    data, joint = table(*shape), several(*shape)

    def params(gamma, formula="y ~ .", data=data):
        return ss.continuum(formula, data, gamma=gamma, ncomp=ncomp).params

    assert_close(params(0), ss.ols("y ~ .", data).params)
    assert_close(params(1), ss.pls("y ~ .", data, ncomp=ncomp).params)
    assert_close(params(np.inf), ss.pcr("y ~ .", data, ncomp=ncomp).params)
    assert_close(params(0, ALL, joint), ss.rrr(ALL, joint, rank=ncomp).params)
    assert_close(params(1, ALL, joint), ss.pls(ALL, joint, ncomp=ncomp, algorithm="simpls").params)
    assert_close(params(np.inf, ALL, joint), ss.pcr(ALL, joint, ncomp=ncomp).params)
    for near, limit in [(1e-12, 0), (1 - 1e-10, 1), (1 + 1e-10, 1), (1e13, np.inf)]:
        assert_close(params(near), params(limit))


def test_distance_to_pcr_falls_like_one_over_gamma():
    data = table(30, 6)
    pcr = slopes(ss.pcr("y ~ .", data, ncomp=2))
    near, nearer = (slopes(ss.continuum("y ~ .", data, gamma=g, ncomp=2)) for g in (1e4, 1e5))
    assert np.linalg.norm(near - pcr) / np.linalg.norm(nearer - pcr) == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("gamma", [0.3, 4])
def test_all_factors_give_least_squares(gamma):
    data = table(30, 6)
    fit = ss.continuum("y ~ .", data, gamma=gamma, ncomp=10**9)
    assert_close(fit.params, ss.ols("y ~ .", data).params)
    assert fit.ncomp == 6
    assert any("only 6" in note for note in fit.summary().notes)


def test_gamma_zero_stops_after_one_factor():
    assert ss.continuum("y ~ .", table(30, 6), gamma=0, ncomp=3).ncomp == 1


@pytest.mark.parametrize("gamma", [0.3, 2.5])
def test_coefficients_combine_the_equivalent_ridge_estimates(gamma):
    data = table(30, 6)
    x, y = centred(data)
    fit = ss.continuum("y ~ .", data, gamma=gamma, ncomp=3, standardize=False)
    span = np.hstack([oracles.ridge(x, y, delta) for delta in fit.ridge_constants])
    assert_close(span @ np.linalg.lstsq(span, slopes(fit))[0], slopes(fit))
    assert_close(fit.components["delta"], gamma * (fit.scores**2).sum() / (1 - gamma))
    assert "ridge delta" in fit.summary().as_text()


@pytest.mark.parametrize("gamma", [0.64, 0.65, 3])
def test_a_criterion_of_the_users_own_finds_the_same_factor(gamma):
    own = ss.lsrr("y ~ .", JUMP, criterion=lambda r2, v: r2 * v**gamma, standardize=False)
    fit = ss.continuum("y ~ .", JUMP, gamma=gamma, ncomp=1, standardize=False)
    # Locating a maximum from its values alone gives half the digits.
    assert_close(own.params, fit.params, 1e-6)


def test_candidates_run_from_simple_to_complex():
    data = table(30, 6)
    fit = ss.continuum("y ~ .", data, cv=5, standardize=False, select="min")
    x, y = centred(data)
    rss = np.sum((y - x @ fit.path.to_numpy()[:, 1:].T) ** 2, axis=0)
    assert (np.diff(rss) < 1e-9 * rss[0]).all()
    assert fit.rsquared_cv >= ss.pls("y ~ .", data, cv=5, standardize=False).rsquared_cv - 1e-10
    assert fit.refit(select="1se").rsquared < fit.rsquared


@pytest.mark.parametrize("gamma", [0, 0.5, 1, 2, np.inf])
def test_responses_that_are_collinear_or_orthogonal_to_x(gamma):
    data = several().assign(y2=lambda f: 2 * f["y1"], y3=lambda f: 1 - f["y1"])
    joint = ss.continuum(ALL, data, gamma=gamma, ncomp=3, **RAW)["y1"]
    alone = ss.continuum("y1 ~ . - y2 - y3", data, gamma=gamma, ncomp=3, standardize=False)
    assert_close(joint.params, alone.params)
    unrelated = frame(np.c_[JUMP["x1"], JUMP["x2"]], [1, -1, -1, 1])
    fit = ss.continuum("y1 ~ .", unrelated, gamma=gamma, ncomp=2, standardize=False)
    assert np.abs(slopes(fit)).max() < 1e-14


def test_predictors_in_wildly_different_units():
    data = several(20, 4).assign(x0=lambda f: f["x0"] * 1e9, x1=lambda f: f["x1"] * 1e-9)
    fit = ss.continuum(ALL, data, gamma=[0.03, 0.25, 0.5, 2], standardize=False)
    assert_close(fit.at(ncomp=4).fittedvalues, ss.ols(ALL, data).fittedvalues)


@pytest.mark.parametrize("gamma", [-1, np.nan, "cv"])
def test_bad_gamma(gamma):
    with pytest.raises(ss.OptionError, match="gamma must be"):
        ss.continuum("y ~ .", JUMP, gamma=gamma)
