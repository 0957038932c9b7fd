import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.problem import factor_view
from tests.methods.sparse.designs import DESIGNS, optimality_miss
from tests.simulate import assert_close, predictors, table


def frame(x, y):
    return pd.DataFrame(x).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("n", "p"), [(900, 24), (25, 260)])
def test_the_default_path_is_optimal(design, n, p):
    rng = np.random.default_rng(n)
    x = design(rng, n, p)
    y = np.round(x[:, :3] @ (1 / x[:, :3].std(axis=0)) + rng.normal(size=n))
    fit = ss.lasso("y ~ .", frame(x, y), cv=3)
    path, sd = fit.path[1:], np.where(x.std(axis=0) > 0, x.std(axis=0), 1)
    scaled, y = (x - x.mean(axis=0)) / sd, y - y.mean()
    assert path.index.min() <= 2.001 * np.abs(y @ scaled).max() / (1e4 if n > p else 1e2)
    for lam, coefs in zip(path.index[::7], path.to_numpy()[::7, 1:] * sd, strict=True):
        assert optimality_miss(scaled, y, coefs, lam, 0.0) <= 1


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ 0 + ."])
@pytest.mark.parametrize("delta", [0, 20])
def test_wide_folds_read_through_shared_rows_equal_refits_on_copies(monkeypatch, formula, delta):
    data, folds = table(48, 1100).assign(w=np.linspace(1, 3, 48), flat=2.0), np.arange(48) % 3
    data["x1"] += 1e6 * (formula == "y ~ .")
    options = {"lam": 4, "delta": delta, "weights": "w", "unpenalized": ["x0", "x7"]}
    fit = ss.elastic_net(formula, data, cv=folds, **options)
    predicted, entered = fit.cv.predictions, fit.entry_order
    monkeypatch.setattr(factor_view, "_SMALL", np.inf)
    for fold in range(3):
        refit = ss.elastic_net(formula, data[folds != fold], **options)
        assert_close(predicted[folds == fold], refit.predict(data[folds == fold]))
    assert_close(entered, ss.elastic_net(formula, data, **options).entry_order[entered.index], 1e-7)


def test_the_grid_goes_further_if_the_optimum_is_there():
    data = table(30, 40, noise=1e-4)
    fit = ss.lasso("y ~ .", data, cv=5)
    assert fit.lam < fit.entry_order.iloc[0] / 1000
    exact = table(60, 8, noise=1e-7)
    by_bic = ss.lasso("y ~ .", exact, select="bic")
    assert by_bic.lam < by_bic.entry_order.iloc[0] / 1e5
    assert by_bic.lam in by_bic.cv.table["lam"].to_numpy()


def test_the_ridge_penalty_grows_if_the_optimum_is_there():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 1)) + 0.5 * rng.normal(size=(40, 80))
    fit = ss.elastic_net("y ~ .", frame(x, x.mean(axis=1) + rng.normal(size=40)), lam=0.01, cv=5)
    assert 40 < fit.tuning["delta"] < fit.cv.table["delta"].max()


def test_the_ends_are_least_squares_ridge_and_the_mean():
    t = np.linspace(1, 2, 40)
    data = frame(t[:, None] ** np.arange(1, 9), np.sin(9 * t))
    assert_close(ss.lasso("y ~ .", data, lam=0).params, ss.ols("y ~ .", data).params)
    assert_close(ss.lasso("y ~ .", data, budget=np.inf).params, ss.ols("y ~ .", data).params)
    net = ss.elastic_net("y ~ .", data, lam=0, delta=2)
    assert_close(net.params, ss.ridge("y ~ .", data, delta=2).params)
    assert net.df_model == pytest.approx(ss.ridge("y ~ .", data, delta=2).df_model)
    for nothing in ({"lam": np.inf}, {"lam": 1e300}, {"budget": 0}):
        fit = ss.lasso("y ~ .", data, **nothing)
        assert fit.selected == []
        assert fit.params["Intercept"] == pytest.approx(data["y"].mean())


@pytest.mark.parametrize("rule", ["aic", "bic"])
@pytest.mark.parametrize("delta", [0, 20])
def test_criteria_use_the_fits_own_degrees_of_freedom(rule, delta):
    data, lams = table(40, 12, noise=2), [0.5, 2, 5, 10, 20, 40, 80]
    fit = ss.elastic_net("y ~ .", data, lam=lams, delta=delta, select=rule)
    assert fit.lam == min(lams, key=lambda lam: getattr(fit.at(lam=lam), rule))
    x = predictors(data)[fit.selected]
    x = ((x - x.mean()) / x.std(ddof=0)).to_numpy()
    smoother = x @ np.linalg.solve(x.T @ x + delta * np.eye(x.shape[1]), x.T)
    assert fit.df_model == pytest.approx(np.trace(smoother))


def test_a_fully_relaxed_fit_is_least_squares_on_the_selection():
    data = table(30, 50)
    fit = ss.lasso("y ~ .", data, lam=10, relax=1, unpenalized="x40")
    refit = ss.ols("y ~ x40 + " + " + ".join(fit.selected), data)
    assert_close(fit.params[refit.params.index], refit.params)
    assert fit.selected == fit.at(relax=0).selected
    assert fit.refit(relax=0.5).tuning == {"lam": 10, "relax": 0.5}
    assert np.isnan(fit.df_model)


def test_an_unpenalized_factor_survives_any_penalty():
    data = table(40, 6).assign(site=list("abcd") * 10)
    fit = ss.lasso("y ~ .", data, lam=1e9, unpenalized=["site", "x5"])
    alone = ss.ols("y ~ x5 + site", data)
    assert_close(fit.params[alone.params.index], alone.params)
    assert (fit.selected, fit.df_model) == ([], 4)
    assert set(fit.entry_order.index) == {"x0", "x1", "x2", "x3", "x4"}
    assert "site[T.b]" in fit.summary().as_text()


def test_the_summary_lists_the_selection_and_gives_no_p_values():
    fit = ss.lasso("y ~ .", table(40, 30), lam=25)
    summary = fit.summary()
    assert [row[0] for row in summary.tables[0].rows] == ["Intercept", *fit.selected]
    assert dict(summary.left)["Selected"].endswith(f"({30 - len(fit.selected)} left out)")
    assert fit.pvalues.isna().all()
    assert fit.bse.isna().all()


def test_predictors_that_are_all_constant_give_the_mean():
    data = pd.DataFrame({"a": 1.0, "b": 2.0, "y": np.arange(8.0)})
    for method in (ss.lasso, ss.elastic_net, ss.best_subset):
        fit = method("y ~ .", data)
        assert_close(fit.params, [3.5, 0, 0])
        assert "0 of 2" in fit.summary().as_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"lam": 1, "budget": 1}, "only one of lam and budget"),
        ({"lam": -1}, "lam must be a number at least 0"),
        ({"relax": 2}, "relax must be a number from 0 to 1"),
        ({"delta": np.inf}, "delta must be finite"),
        ({"relax": True, "select": "bic"}, "relaxed fit does not have"),
        ({"alpha": 0.1}, "called lam"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.elastic_net("y ~ .", table(20, 4), **arguments)


@pytest.mark.parametrize("method", [ss.lasso, ss.elastic_net])
def test_neighbouring_channels_that_enter_together_do_not_stall_the_solver(method):
    # In one fold, each column of a batch used to be admitted and dropped again, for ever.
    data = ss.datasets.tecator().iloc[np.random.default_rng(1337).permutation(215)[:40]]
    fit = method("protein ~ cols(850, 1050)", data, lam=[1e-4, 1e-3], standardize=False)
    assert fit.rsquared_cv > 0.8
