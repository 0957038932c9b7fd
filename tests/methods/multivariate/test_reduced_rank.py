import numpy as np
import pytest
from scipy import optimize, stats

import shrinkstats as ss
from tests.methods.multivariate import oracles
from tests.methods.multivariate.data import ALL, RAW, RESPONSES, R, centred, frame, several, slopes
from tests.simulate import assert_close, table


def least(loss, p, q, rank):
    """Minimise over products of a p x rank and a rank x q matrix."""

    def of_factors(v):
        return loss(v[: p * rank].reshape(p, rank) @ v[p * rank :].reshape(rank, q))

    starts = np.random.default_rng(0).normal(size=(2, (p + q) * rank))
    return min(optimize.minimize(of_factors, start).fun for start in starts)


@pytest.mark.parametrize("delta", [0, 25])
def test_least_squares_and_ridge_reach_the_minimum(delta):
    data = several(p=4)
    x, y = centred(data)

    def loss(b):
        return np.sum((y - x @ b) ** 2) + delta * np.sum(b**2)

    b = slopes(ss.rrr(ALL, data, rank=1, delta=delta, **RAW))
    assert np.linalg.matrix_rank(b) == 1
    assert loss(b) == pytest.approx(least(loss, 4, 3, 1), rel=1e-9)
    assert_close(slopes(ss.rrr(ALL, data, rank=3, delta=delta, **RAW)), oracles.ridge(x, y, delta))


def test_maximum_likelihood_minimises_the_determinant():
    data = several(p=4)
    x, y = centred(data)

    def loss(b):
        return np.linalg.slogdet((y - x @ b).T @ (y - x @ b))[1]

    fit = ss.rrr(ALL, data, rank=2, estimator="ml")
    assert loss(slopes(fit)) == pytest.approx(least(loss, 4, 3, 2), abs=1e-7)
    gain = np.log(1 - fit.canonical_correlations[:2] ** 2).sum()
    assert loss(slopes(fit)) == pytest.approx(np.linalg.slogdet(y.T @ y)[1] + gain)


@pytest.mark.parametrize(
    "fit",
    [
        lambda data: ss.rrr(ALL, data, rank=1, estimator="ml"),
        lambda data: ss.curds_whey(ALL, data),
        lambda data: ss.curds_whey(ALL, data, delta=3, standardize_y=False),
    ],
)
@pytest.mark.parametrize("p", [2, 6])
def test_mixing_the_responses_mixes_the_coefficients(fit, p):
    data, mix = several(p=p, noise=2), np.random.default_rng(1).normal(size=(3, 3)) * [1, 1e5, 1e-5]
    x, y = centred(data)
    assert_close(slopes(fit(frame(x, y @ mix))) @ np.linalg.inv(mix), slopes(fit(data)))


def test_canonical_analysis_agrees_with_r():
    data = frame(R["x"], R["y"])
    fit, root = ss.rrr(ALL, data, rank=1, estimator="ml"), np.sqrt(len(data) - 1)
    assert_close(fit.canonical_correlations, R["cancor"]["cor"])
    assert_close(np.abs(fit.x_weights) / root, np.abs(R["cancor"]["xcoef"])[:, :3])
    assert_close(np.abs(fit.y_weights) / root, np.abs(R["cancor"]["ycoef"]))
    products = fit.x_variates.T @ fit.y_variates / root**2
    assert_close(products, np.diag(R["cancor"]["cor"]))
    assert_close(fit.x_variates.T @ fit.x_variates / root**2, np.eye(3))


def test_rank_tests_are_bartletts():
    fit = ss.rrr(ALL, frame(R["x"], R["y"]), estimator="ml", select="bartlett")
    logs = np.log(1 - np.square(R["cancor"]["cor"]))
    statistics = [-(24 - 1 - (6 + 3 + 1) / 2) * logs[rank:].sum() for rank in range(3)]
    pvalues = stats.chi2.sf(statistics, [18, 10, 4])
    assert_close(fit.rank_tests["statistic"], statistics)
    np.testing.assert_allclose(fit.rank_tests["pvalue"], pvalues, rtol=1e-8)
    assert fit.rank == np.sum(pvalues < 0.05)
    assert "Bartlett's tests of the rank" in fit.summary().as_text()
    x, noise = np.random.default_rng(0).normal(size=(2, 60, 3))
    assert ss.rrr(ALL, frame(x, x[:, :1] + noise), select="bartlett").rank == 1


def test_cross_validation_cannot_beat_the_training_fit():
    for seed in range(5):
        fit = ss.rrr(ALL, several(12, 4, seed), rank=1, **RAW)
        assert (fit.rmse_cv**2).sum() * 12 >= fit.ssr.sum()


def test_unsuitable_data_name_a_remedy():
    with pytest.raises(ss.DataError, match=r"at least 10 rows.*delta=None"):
        ss.rrr(ALL, several(9, 6), rank=1, estimator="ml")
    with pytest.raises(ss.DataError, match="these 3 have rank 2"):
        ss.rrr(ALL, several().assign(y3=lambda f: 100 - f["y1"] - f["y2"]), estimator="ml")
    with pytest.raises(ss.DataError, match="Leave delta out"):
        ss.curds_whey(ALL, several(9, 6), delta=0)
    collinear = several(rho=0.9999)
    assert any("rrr(delta=None)" in note for note in ss.rrr(ALL, collinear, rank=1).summary().notes)
    assert any("delta='gcv'" in note for note in ss.curds_whey(ALL, collinear).summary().notes)
    assert ss.rrr(ALL, collinear, delta=None, cv=5).delta > 0


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        (ss.rrr, {"estimator": "mle"}, "estimator must be"),
        (ss.rrr, {"estimator": "ml", "delta": 1}, "takes no ridge penalty"),
        (ss.rrr, {"rank": 1.5, "delta": None}, "rank must be a whole number"),
        (ss.rrr, {"delta": -1}, "delta must be"),
        (ss.rrr, {"delta": 1, "select": "bartlett"}, "only with delta=0"),
        (ss.curds_whey, {"shrinkage": 0.5}, "shrinkage must be"),
        (ss.curds_whey, {"delta": "reml"}, "delta must be"),
        (ss.curds_whey, {"shrinkage": "cv", "select": "1se"}, "has no say"),
    ],
)
def test_bad_options(method, options, message):
    with pytest.raises(ss.OptionError, match=message):
        method(ALL, several(), **options)


def test_gcv_shrinkage_is_a_regression_on_approximate_held_out_fits():
    data = several(40, 6)
    x, y = centred(data)
    ols, share = oracles.ridge(x, y, 0), 6 / 39
    fit = ss.curds_whey(ALL, data)
    assert (fit.shrinkage > 0).all()
    assert_close(slopes(fit), ols @ np.linalg.lstsq((x @ ols - share * y) / (1 - share), y)[0])


@pytest.mark.parametrize(("n", "p"), [(30, 6), (15, 40)])
def test_ridge_form_follows_its_formula(n, p):
    data = several(n, p, noise=4)
    x, y = centred(data)
    ridge, ell = oracles.ridge(x, y, 60), np.linalg.svdvals(x) ** 2
    share, (rho2, c) = np.sum(ell / (ell + 60)) / (n - 1), oracles.canonical(x @ ridge, y)
    s = (1 - share) * (rho2 - share) / ((1 - share) ** 2 * rho2 + share**2 * (1 - rho2))
    fit = ss.curds_whey(ALL, data, delta=60, **RAW)
    assert_close(slopes(fit), ridge @ (c * s.clip(min=0)) @ np.linalg.inv(c))


def test_wide_data_start_from_ridge_at_the_gcv_penalty():
    data = several(20, 30, seed=2, rho=0.95, noise=6)
    x, y = centred(data)

    def gcv(delta):
        hat = x @ oracles.ridge(x, np.eye(20), delta)
        return np.sum((y - hat @ y) ** 2 / y.var(axis=0)) / (19 - np.trace(hat)) ** 2

    fit = ss.curds_whey(ALL, data, standardize=False)
    assert gcv(fit.delta) == pytest.approx(min(map(gcv, np.geomspace(0.1, 1e4, 200))), rel=1e-3)
    assert any("too few rows" in note for note in fit.summary().notes)
    assert_close(ss.curds_whey(ALL, data, delta=1e-12).params, ss.ridge(ALL, data, delta=0).params)


def test_gcv_leaves_as_many_degrees_of_freedom_as_there_are_responses():
    for seed in range(8):
        data = several(30, 28, seed, rho=0.8, noise=1)
        assert ss.ridge(ALL, data, delta=ss.curds_whey(ALL, data).delta)["y1"].df_resid >= 3


def test_cross_validated_shrinkage_is_the_constrained_minimum():
    data, folds = several(36, 6, noise=4), np.arange(36) % 4
    observed = data[RESPONSES].to_numpy()
    parts, target = np.zeros((36, 3, 3)), np.zeros((36, 3))
    for fold in range(4):
        test, train = folds == fold, data[folds != fold]
        x, y = centred(train)
        c, held = oracles.canonical(x, y)[1], (data[test] - train.mean()).to_numpy()
        parts[test] = (held[:, :6] @ oracles.ridge(x, y, 0) @ c)[:, None] * np.linalg.inv(c).T
        target[test] = held[:, 6:]

    def loss(s):
        return np.mean((target - parts @ s) ** 2 / observed.var(axis=0))

    ordered = optimize.LinearConstraint(np.eye(3) - np.eye(3, k=1), lb=0)
    best = optimize.minimize(loss, np.full(3, 0.5), constraints=ordered, tol=1e-14)
    fit = ss.curds_whey(ALL, data, shrinkage="cv", cv=folds)
    assert fit.shrinkage.to_numpy() == pytest.approx(best.x, abs=1e-6)
    assert 1 - fit.rsquared_cv.mean() == pytest.approx(best.fun, rel=1e-9)
    x, y = centred(data)
    c = oracles.canonical(x, y)[1]
    shrunk = oracles.ridge(x, y, 0) @ (c * fit.shrinkage.to_numpy()) @ np.linalg.inv(c)
    assert_close(slopes(fit), shrunk)


@pytest.mark.parametrize("delta", [None, [0, 5, 50]])
def test_nested_validation_solves_for_the_shrinkage_again(delta):
    data, folds = several(36, 6, noise=4), np.arange(36) % 4
    options = {"shrinkage": "cv", "delta": delta}
    predicted = data[RESPONSES].copy()
    for fold in range(4):
        test = folds == fold
        inner = ss.curds_whey(ALL, data[~test], cv=folds[~test], **options)
        predicted[test] = inner.predict(data[test])
    literal = 1 - ((data[RESPONSES] - predicted) ** 2).mean() / data[RESPONSES].var(ddof=0)
    assert_close(ss.curds_whey(ALL, data, cv=folds, **options).rsquared_nested, literal)


@pytest.mark.parametrize(
    ("method", "shape", "noise", "options"),
    [
        (ss.curds_whey, (30, 60, 27), 0.5, {"shrinkage": "cv"}),
        (ss.curds_whey, (30, 10, 27), 0.5, {"shrinkage": "cv", "delta": 1}),
        (ss.rrr, (40, 6, 3), 0, {"estimator": "ml", "rank": 2}),
        (ss.rrr, (400, 20, 4), 1e-13, {"estimator": "ml", "rank": 1}),
    ],
)
def test_tied_correlations_do_not_leave_the_fit_to_rounding(method, shape, noise, options):
    n, p, q = shape
    names = [f"y{number}" for number in range(q)]
    data, folds = table(n, p, responses=names, noise=noise), np.arange(n) % 5
    order = np.random.default_rng(1).permutation(n)
    fit = method(f"{' + '.join(names)} ~ .", data, cv=folds, **options)
    other = method(
        f"{' + '.join(names[::-1])} ~ .", data.iloc[order, ::-1], cv=folds[order], **options
    )
    assert_close(other.params.reindex_like(fit.params), fit.params)
    assert_close(other.rsquared_cv[names], fit.rsquared_cv)


def test_without_noise_maximum_likelihood_keeps_the_largest_variates_as_least_squares_does():
    data = table(40, 6, responses=("a", "b", "c"), noise=0)
    by_likelihood = ss.rrr("a + b + c ~ .", data, rank=2, estimator="ml")
    assert_close(by_likelihood.params, ss.rrr("a + b + c ~ .", data, rank=2).params)
