import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from tests.classification.common import classes
from tests.simulate import assert_close, table


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        ("pls", "y ~ . - z", {}),
        ("pls", "y + z ~ .", {}),
        ("ridge", "y ~ . - z", {"delta": [1, 10, 100]}),
        ("lasso", "y ~ . - z", {}),
        ("pcr", "y ~ msc(starts_with('x'))", {"select": "1se"}),
    ],
)
def test_the_null_is_that_of_literal_refits(function, formula, options):
    data = table(30, 6, responses=("y", "z"))

    def fit(frame):
        return getattr(ss, function)(formula, frame, cv=5, **options)

    test, random, expected = fit(data).permutation_test(6, seed=3), np.random.default_rng(3), []
    for _ in range(6):
        permuted = data.copy()
        permuted[["y", "z"]] = data[["y", "z"]].to_numpy()[random.permutation(30)]
        expected.append(np.mean(fit(permuted).rsquared_cv))
    assert_close(test.null, expected)
    assert test.statistic == pytest.approx(np.mean(fit(data).rsquared_cv))
    assert test.pvalue == (1 + np.sum(np.array(expected) >= test.statistic)) / 7


def test_responses_from_a_matrix_are_tested_apart_or_together():
    random = np.random.default_rng(0)
    x = random.standard_normal((30, 4))
    data = {"x": x, "y": np.column_stack([x @ np.ones(4), random.standard_normal((30, 2))])}
    tests = ss.ridge("y ~ x", data, cv=5).permutation_test(49)
    assert tests["y[0]"].pvalue == 0.02
    assert tests["y[1]"].pvalue > 0.05
    assert ss.pls("y ~ x", data, cv=5).permutation_test(19).pvalue == 0.05


def unrelated(kind, seed):
    """Predictors and a response that are independent of each other, but not between rows."""
    random = np.random.default_rng(seed)
    x, y, unit = random.standard_normal((36, 8)), random.standard_normal(36), np.arange(36) // 3
    if kind == "replicates":
        return {"x": x[unit] + 0.01 * x, "y": y[unit]}, {}
    if kind == "groups":
        return {"x": x[unit] + 0.3 * x[::-1], "y": y[unit] + 0.3 * y[::-1]}, {"groups": unit}
    if kind == "batches":
        batch = np.arange(36) // 9
        shifts = 2 * random.standard_normal((4, 9))[batch]
        return {"x": x + shifts[:, 1:], "y": y + shifts[:, 0]}, {"cv": batch}
    if kind == "covariate":
        return {"x": x + x[:, :1], "z": x[:, 0], "y": y + 2 * x[:, 0]}, {"unpenalized": "z"}
    if kind == "weights":
        weights = np.exp(2 * x[:, 0])
        return {"x": x, "y": 5 + y / np.sqrt(weights)}, {"weights": weights}
    cycle = np.exp(-np.minimum(np.arange(36), 36 - np.arange(36)) / 3)
    smooth = np.array([np.roll(cycle, k) for k in range(36)])
    return {"x": smooth @ x, "y": smooth @ y}, {"split": "contiguous"}


@pytest.mark.parametrize(
    "kind", ["replicates", "groups", "batches", "covariate", "weights", "series"]
)
def test_pvalues_are_uniform_when_rows_are_not_exchangeable(kind):
    pvalues = []
    for seed in range(50):
        data, options = unrelated(kind, seed)
        fit = ss.ridge("y ~ .", data, delta=1, **{"cv": 4} | options)
        pvalues.append(fit.permutation_test(9, seed).pvalue)
    # Uniform on 0.1, ..., 1 has mean 0.55, with a standard error of 0.04 here.
    assert np.mean(pvalues) == pytest.approx(0.55, abs=0.1)
    assert np.mean(np.array(pvalues) <= 0.1) < 0.22


def test_covariates_are_held_while_their_residuals_move():
    data = table(30, 4)

    def statistic(frame):
        fit, alone = ss.ridge("y ~ .", frame, delta=2, unpenalized="x0"), ss.ols("y ~ x0", frame)
        return 1 - (fit.rmse_cv / alone.rmse_cv) ** 2

    test = ss.ridge("y ~ .", data, delta=2, unpenalized="x0").permutation_test(3, seed=1)
    held, random = ss.ols("y ~ x0", data), np.random.default_rng(1)
    moved = [held.fittedvalues + held.resid.to_numpy()[random.permutation(30)] for _ in range(3)]
    assert_close(test.null, [statistic(data.assign(y=y)) for y in moved])
    assert_close(test.statistic, statistic(data))


def test_a_series_is_drawn_in_stretches():
    data = table(49, 2).assign(day=np.arange(49))
    stretches = ss.ols("y ~ x0", data, groups=data["day"] // 7).bootstrap(5).draws
    backwards = ss.ols("y ~ x0", data[::-1], time="day", split="forward")
    assert_close(backwards.bootstrap(5).draws, stretches)


def test_plsda_permutations():
    assert ss.plsda("kind ~ .", classes([20, 20], 5, gap=3)).permutation_test(19).pvalue == 0.05
    fits = [ss.plsda("kind ~ .", classes([20, 10], 5, s, gap=0), ncomp=2, cv=5) for s in range(30)]
    pvalues = [fit.permutation_test(9, seed).pvalue for seed, fit in enumerate(fits)]
    assert np.mean(pvalues) == pytest.approx(0.55, abs=0.13)


@pytest.mark.parametrize("retune", [False, True])
@pytest.mark.parametrize(
    ("function", "tuning"), [("ridge", {"delta": [0.1, 3, 30]}), ("pls", {"ncomp": [1, 2, 4]})]
)
def test_draws_are_fits_to_repeated_groups_that_keep_their_folds(function, tuning, retune):
    data = table(48, 6, noise=2).assign(g=np.arange(48) // 2, w=np.arange(48) % 3 + 1.0)
    data["fold"] = data["g"] % 4
    function, options = getattr(ss, function), {"groups": "g", "weights": "w", "cv": "fold"}
    fit = function("y ~ .", data, **tuning, **options)
    random, expected = np.random.default_rng(5), []
    for _ in range(5):
        drawn = pd.concat([data[data["g"] == g] for g in random.integers(24, size=24)])
        again = function("y ~ .", drawn, **(tuning if retune else fit.tuning), **options)
        expected.append(again.params)
    assert_close(fit.bootstrap(5, seed=5, retune=retune).draws, expected)


def test_the_spread_of_least_squares_is_its_standard_error():
    fit = ss.ols("y ~ poly(x0, 2) + x1 + x2 + x3", table(400, 4))
    found = fit.bootstrap(400)
    np.testing.assert_allclose(found.sd, fit.bse, rtol=0.2)
    assert_close(found.interval(0.1), found.draws.quantile([0.05, 0.95]).T)


def test_replicates_are_drawn_together():
    data = table(40, 3)
    once = ss.ols("y ~ .", data).bootstrap(20).draws
    assert_close(ss.ols("y ~ .", data.loc[data.index.repeat(3)]).bootstrap(20).draws, once)


def test_selection_shares_and_the_summary():
    found = ss.lasso("y ~ .", table(60, 30), select="1se").bootstrap(30)
    assert_close(found.table()["nonzero"], (found.draws != 0).mean())
    assert found.table()["nonzero"].min() < 0.5
    assert "not confidence limits" in repr(found)
    assert "a steady sign can be wrong" in repr(found)


def test_resamples_that_cannot_be_tuned_are_counted():
    found = ss.ridge("y ~ .", table(4, 2)).bootstrap(40, retune=True)
    assert f"{40 - len(found.draws)} more resamples" in repr(found)


def test_seeds_progress_and_bad_input(capsys):
    fit = ss.pls("y ~ .", table(20, 3), progress=True)
    first = fit.permutation_test(5, seed=1).null
    assert "Permuting" in capsys.readouterr().err
    assert (first == fit.permutation_test(5, seed=1).null).all()
    assert (first != fit.permutation_test(5, seed=2).null).any()
    with pytest.raises(ss.OptionError, match="n_permutations"):
        fit.permutation_test(0)
    with pytest.raises(ss.OptionError, match="n_resamples"):
        fit.bootstrap(0.5)
    with pytest.raises(ss.OptionError, match="cv=False"):
        ss.ols("y ~ .", table(20, 3), cv=False).permutation_test()
    with pytest.raises(ss.DataError, match="3 independent"):
        ss.ols("y ~ .", table(20, 3), groups=np.arange(20) % 2).bootstrap()
