"""Debiased estimates, against generalised least squares and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import shrinkstats as ss
from shrinkstats.inference import debiasing
from tests.simulate import assert_close, predictors, table


@pytest.mark.parametrize("free", [None, "x1"])
@pytest.mark.parametrize("shape", [(40, 12), (25, 40)])
def test_it_is_generalised_least_squares_on_the_stand_ins(shape, free, monkeypatch):
    monkeypatch.setattr(debiasing, "_median", lambda _, deviance: np.full((len(deviance), 1), 5.0))
    data = table(*shape, rho=0.9)
    found = ss.ridge("y ~ .", data, delta=1, unpenalized=free).inference("x1").iloc[0]
    scaled = predictors(data).apply(lambda column: (column - column.mean()) / column.std(ddof=0))
    x, z, n = scaled["x1"].to_numpy(), scaled.drop(columns="x1").to_numpy(), shape[0]
    h = z @ np.linalg.solve(z.T @ z + 5 * np.eye(z.shape[1]), z.T @ x)
    r = z.T @ x / n
    t = stats.t.isf(0.15 / (shape[1] - bool(free)), n - 2 - bool(free))
    r[r**2 < t**2 / (t**2 + n - 2 - bool(free))] = 0
    first = np.abs(r) == np.abs(r).max()
    columns = np.column_stack([data["x1"], np.ones(n), h, z @ first, z @ (r * ~first)])
    precision = np.linalg.inv(np.eye(n) + z @ z.T / 5)
    cov = np.linalg.inv(columns.T @ precision @ columns)
    estimate = cov @ columns.T @ precision @ data["y"].to_numpy()
    left = data["y"].to_numpy() - columns @ estimate
    assert_close(found["estimate"], estimate[0])
    assert_close(found["se"], np.sqrt(cov[0, 0] * (left @ precision @ left) / (n - 5)))


def test_with_rows_to_spare_it_is_least_squares_whatever_the_method():
    data = table(3000, 6).assign(w=lambda d: 1 + d.index % 3)
    exact = ss.ols("y ~ .", data, weights="w")
    found = ss.ridge("y ~ .", data, weights="w", delta=1e4).inference()
    assert ((found["estimate"] - exact.params[1:]).abs() < 0.1 * exact.bse[1:]).all()
    np.testing.assert_allclose(found["se"], exact.bse[1:], rtol=0.02)
    for method in (ss.lasso, ss.elastic_net):
        pd.testing.assert_frame_equal(method("y ~ .", data, weights="w").inference(), found)


@pytest.mark.parametrize("shape", [(60, 30), (50, 100)])
def test_a_confounded_term_with_no_effect_is_seldom_found(shape):
    random, covered = np.random.default_rng(0), []
    for _ in range(60):
        x = random.normal(size=shape)
        x[:, 0] = 0.8 * x[:, 1] + 0.6 * x[:, 0]
        data = pd.DataFrame(x).add_prefix("x").assign(y=2 * x[:, 1] + random.normal(size=len(x)))
        fit = ss.ridge("y ~ .", data, unpenalized="x0", select="gcv")
        limits = fit.conf_int().loc["x0"], fit.posterior().interval().loc["x0"]
        covered.append(
            [fit.inference("x0")["pvalue"].item() > 0.05, *(x.prod() < 0 for x in limits)]
        )
    debiased, widened, plain = np.mean(covered, axis=0)
    assert min(debiased, widened) >= 0.88
    assert plain < 0.5


def test_groups_widen_a_site_level_term_alone():
    random, site = np.random.default_rng(0), np.repeat(np.arange(30), 10)
    data = table(300, 3).assign(x0=random.normal(size=30)[site])
    data["y"] = data["x1"] + 2 * random.normal(size=30)[site] + random.normal(size=300)
    apart, grouped = (ss.lasso("y ~ .", data, groups=g).inference()["se"] for g in (False, site))
    assert grouped["x0"] > 2 * apart["x0"]
    assert grouped["x2"] < 1.5 * apart["x2"]


def test_terms_that_the_data_cannot_isolate_are_blank():
    data = table(40, 3).assign(twin=lambda d: d["x0"], k=1.0, f=list("abcd") * 10)
    fit = ss.ridge("y ~ .", data)
    blank = fit.inference()["pvalue"].isna()
    assert list(blank.index[blank]) == ["x0", "twin", "k"]
    assert list(fit.inference("f").index) == ["f[a]", "f[b]", "f[c]", "f[d]"]
    with pytest.raises(ss.OptionError, match="predictors' coefficients"):
        fit.inference("Intercept")


def test_a_transformed_selection_is_named_by_its_columns():
    fit = ss.ridge("y ~ exp(starts_with('x'))", table(40, 3))
    for name in ("x1", "exp(x1)"):
        assert list(fit.inference(name).index) == ["exp(starts_with('x'))[x1]"]
