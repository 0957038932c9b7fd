"""The shortcuts for many random intercepts, against the plain algebra."""

import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.methods import reml_diagonal
from shrinkstats.methods.reml import Likelihood
from shrinkstats.problem import Problem
from shrinkstats.problem.triangle import triangle_of
from tests.simulate import assert_close


def sites(n, n_sites, noise=1.0, between=1.0):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"site": random.integers(n_sites, size=n), "batch": np.arange(n) % 7})
    data["region"] = data["site"] % 5
    data["x"], data["w"] = random.uniform(0.5, 6, (2, n))
    levels = between * random.standard_normal(n_sites)[data["site"]] + np.cos(data["batch"])
    return data.assign(y=levels + 0.3 * data["x"] + noise * random.standard_normal(n))


@pytest.mark.parametrize("variances", [(0.3, 2, 0.1), (0, 1e4, 5), (40, 0, 0)])
@pytest.mark.parametrize("n_rows", [50, 75, 90])
def test_the_diagonal_form_has_the_same_deviance_and_derivatives(variances, n_rows):
    random, variances = np.random.default_rng(0), np.array(variances, dtype=float)
    rows, z = random.standard_normal((n_rows + 20, 90)), random.standard_normal(n_rows + 20)
    plain = Likelihood.of(rows, np.repeat([0, 1, 2], [4, 80, 6]), z, 3.0, 200.0)
    turned, axes = reml_diagonal.diagonalised(plain)
    assert isinstance(turned, reml_diagonal.MostlyDiagonal)

    def described(likelihood):
        point = likelihood.at(variances)
        scores = (point.solved @ likelihood.stacked)[:, None] * likelihood.membership
        return point.deviance, point.squares, *likelihood.traces_of(point, scores)

    for ours, expected in zip(described(turned), described(plain), strict=True):
        assert_close(ours, expected, 1e-8)
    assert_close(axes @ turned.at(variances).solved, plain.at(variances).solved, 1e-8)


@pytest.mark.parametrize(
    "formula", ["y ~ x + (1|site)", "y ~ x + (1|site) + (1|batch)", "y ~ x + (1|region) + (1|site)"]
)
@pytest.mark.parametrize(
    "data", [sites(900, 140), sites(900, 140, between=0), sites(900, 140, 0.01)]
)
def test_many_sites_give_the_fit_of_the_plain_algebra(formula, data, monkeypatch):
    def described():
        fit = ss.ridge(formula, data, unpenalized="x", weights="w")
        return fit.fittedvalues, fit.variance_components["sd"], fit.bse, fit.rmse_cv

    quick = described()
    monkeypatch.setattr(Problem, "triangles", lambda _: None)
    monkeypatch.setattr(reml_diagonal, "_LEAST_COLUMNS", np.inf)
    for ours, expected in zip(quick, described(), strict=True):
        assert_close(ours, expected, 1e-6)


def factored(x, y):
    return triangle_of(x.T @ x, x.T @ y, (y**2).sum(axis=0), len(x))


def test_a_triangle_keeps_the_products_of_dependent_columns():
    x, y = np.hsplit(np.random.default_rng(0).standard_normal((60, 9)), [8])
    x = np.column_stack([x[:, 0] - x[:, 5], x, 0 * y])
    rows, z, rss = factored(x, y)
    assert len(rows) == 8
    assert_close(rows.T @ rows, x.T @ x, 1e-12)
    assert_close(rows.T @ z, x.T @ y, 1e-12)
    assert_close(rss, np.sum((y - x @ np.linalg.lstsq(x, y)[0]) ** 2, axis=0), 1e-12)


def test_there_is_no_triangle_of_near_copies_or_of_an_exact_fit():
    x, y = np.hsplit(np.random.default_rng(0).standard_normal((60, 9)), [8])
    assert factored(x, x[:, :1] + 1e-6 * y) is None
    assert factored(np.column_stack([x, x[:, 0] + 1e-5 * np.sin(np.arange(60))]), y) is None
