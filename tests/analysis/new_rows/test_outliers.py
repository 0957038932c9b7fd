"""Distances, limits, contributions and influence, against their definitions."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import shrinkstats as ss
from shrinkstats.inference.distance_laws import HeldOutLaw, HotellingLaw
from tests.simulate import assert_close, predictors, table


def scaled(train, rows):
    x = predictors(train)
    return ((predictors(rows) - x.mean()) / x.std(ddof=0)).to_numpy()


def test_hotelling_limits_are_the_f_and_beta_quantiles():
    new, fitted = HotellingLaw(20, 3), HotellingLaw(20, 3, fitted=True)
    assert new.limit(0.05) == pytest.approx(3 * 399 / (20 * 17) * stats.f.isf(0.05, 3, 17))
    assert fitted.limit(0.05) == pytest.approx(361 / 20 * stats.beta.isf(0.05, 1.5, 8))
    for law in (new, fitted):
        assert law.pvalue(np.array(law.limit(0.01))) == pytest.approx(0.01)


@pytest.mark.parametrize("law", [stats.chi2(1), stats.chi2(30), stats.f(40, 5)])
@pytest.mark.parametrize(("n", "slack"), [(25, 0.015), (500, 0.003)])
def test_held_out_limits_keep_their_level(law, n, slack):
    fits = [HeldOutLaw.of(row) for row in law.rvs((100, n), random_state=0)]
    limits = np.array([fit.limit(0.025) for fit in fits])
    assert abs(law.sf(limits).mean() - 0.025) < slack
    assert fits[0].pvalue(limits[:1]) == pytest.approx(0.025)


def test_factor_distances_follow_principal_components():
    data = table(32, 12)
    train, new = data[:27], data[27:]

    def literal(train, rows):
        _, d, right = np.linalg.svd(scaled(train, train), full_matrices=False)
        x = scaled(train, rows)
        u = x @ right[:3].T
        return (len(train) - 1) * ((u / d[:3]) ** 2).sum(1), ((x - u @ right[:3]) ** 2).sum(1)

    fit = ss.pcr("y ~ .", train, ncomp=3)
    assert_close(fit.outliers(new)[["t2", "q"]].T, literal(train, new))
    own = fit.outliers()
    left_out = [np.ravel(literal(train.drop(i), train.loc[[i]])) for i in train.index]
    assert_close(own[["t2", "q"]], left_out)
    assert own["t2_limit"][0] == fit.outliers(new)["t2_limit"].iloc[0]
    assert_close(own["resid"], train["y"] - fit.cv.predictions)


@pytest.mark.parametrize("p", [6, 60])
def test_ridge_distances_add_up_to_its_leverage(p):
    data = table(35, p)
    train, new = data[:30], data[30:]
    x, rows = scaled(train, train), scaled(train, new)
    leverage = np.diag(rows @ np.linalg.solve(x.T @ x + 3 * np.eye(p), rows.T))
    found = ss.ridge("y ~ .", train, delta=3).outliers(new)
    assert_close(found["t2"] + found["q"], 29 * leverage)


@pytest.mark.parametrize(("method", "tuning"), [(ss.pls, {"ncomp": 2}), (ss.ridge, {})])
def test_a_spoiled_cell_is_caught_and_named(method, tuning):
    data = table(40, 15, rho=0.9)
    data.loc[7, "x4"] += 8 * data["x4"].std()
    own, outside = method("y ~ .", data, **tuning), method("y ~ .", data.drop(7), **tuning)
    assert own.outliers()["q_pvalue"].idxmin() == 7
    assert outside.outliers(data.loc[[7]])["outlier"].item() in ("orthogonal", "both")
    assert own.contributions(7)["q"].idxmax() == "x4"
    assert outside.contributions(data.loc[7])["q"].idxmax() == "x4"


def test_a_wrong_response_is_flagged():
    data = table(30, 4)
    data.loc[3, "y"] += 6
    found = ss.ridge("y ~ .", data).outliers(alpha=0.01)
    assert found.index[found["resid_outlier"]].tolist() == [3]


def test_a_departure_from_a_constant_column_is_an_outlier():
    data = table(31, 3).assign(x3=0.1)
    found = ss.ridge("y ~ .", data[:30]).outliers(data.iloc[[30, 30]].assign(x3=[0.1, 0.2]))
    assert found["outlier"].tolist() == ["none", "orthogonal"]


def test_contributions_need_one_row():
    data = table(20, 3)
    fit = ss.ridge("y ~ .", data)
    with pytest.raises(ss.OptionError, match="label of none"):
        fit.contributions(99)
    with pytest.raises(ss.OptionError, match="one row"):
        fit.contributions(data)


@pytest.mark.parametrize("formula", ["y ~ x0 + x1 + x2", "y ~ x0 + x1 - 1"])
def test_least_squares_influence_equals_statsmodels(formula):
    data = table(25, 3)
    ours, theirs = (
        ss.ols(formula, data).get_influence(),
        smf.ols(formula, data).fit().get_influence(),
    )
    assert list(ours.summary_frame()) == list(theirs.summary_frame())
    assert_close(ours.summary_frame(), theirs.summary_frame())
    assert_close(ours.cooks_distance, theirs.cooks_distance)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        (ss.ridge, {"delta": 4, "unpenalized": "x1"}),
        (ss.pcr, {"ncomp": 2}),
        (ss.lasso, {"lam": 25}),
    ],
)
def test_leverage_is_the_derivative_of_the_fitted_value(method, options):
    data, weights = table(20, 6), np.linspace(0.5, 2, 20)
    fit = method("y ~ .", data, weights=weights, **options)
    moved = data.assign(y=data["y"] + 1e-4 * (data.index == 5))
    change = method("y ~ .", moved, weights=weights, **options).fittedvalues - fit.fittedvalues
    assert fit.get_influence().hat_matrix_diag[5] == pytest.approx(change[5] / 1e-4, rel=1e-6)


def test_skewed_calibrations_are_flagged_and_drawn_at_the_stated_rate():
    random = np.random.default_rng(0)
    x = random.lognormal(size=(400, 3)) @ random.standard_normal((3, 20))
    x += 0.1 * random.standard_normal(x.shape)
    fit = ss.pls("y ~ x", {"x": x, "y": x[:, 0] + random.standard_normal(400)}, ncomp=3)
    assert 0.03 <= (fit.outliers()["outlier"] != "none").mean() <= 0.06
    radii = fit.plot.scores().lines[-1].get_xydata().max(axis=0)
    assert 0.03 <= (((fit.scores[[1, 2]] / radii) ** 2).sum(axis=1) > 1).mean() <= 0.06
