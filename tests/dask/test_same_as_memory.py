"""A fit on a Dask frame equals the fit in memory on the same folds."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.dask.factoring import factor_rows
from shrinkstats.formula import partitions
from tests.dask.common import assert_same_fit, cut, mixed
from tests.simulate import assert_close, table

DATA = mixed()
TERMS = "x0 + x1 + x2 + x3 + x4 + site"


def both(method, formula, data=DATA, **options):
    fit = getattr(ss, method)
    return fit(formula, cut(data), **options), fit(formula, data, **options)


@pytest.mark.parametrize(
    "method", ["ols", "ridge", "lsrr", "pcr", "pls", "continuum", "lasso", "best_subset"]
)
def test_each_method_with_a_factor_weights_and_gaps(method):
    lazy, eager = both(method, f"y ~ {TERMS}", cv="fold", weights="w")
    assert_same_fit(lazy, eager)
    if eager.cov_type == "jackknife":
        # Without the rows at hand, it is whole folds that are left out.
        assert_close(lazy.bse, eager.refit(groups="fold").bse)
        assert "leave out each fold" in " ".join(lazy.summary().as_text().split())
    else:
        assert lazy.summary().as_text() == eager.summary().as_text()


@pytest.mark.parametrize("method", ["ridge", "pls", "rrr", "pcovr", "curds_whey"])
def test_several_responses(method):
    data = mixed(responses=("y", "z"))
    assert_same_fit(*both(method, "y + z ~ x0 + x1 + x2 + x3", data, cv="fold"))


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ . - batch - w", {}),
        ("y ~ 0 + x0 + x1", {"weights": "w"}),
        ("I(y / 2) ~ x0 * site + exp(x2 / 9) + offset(x3)", {"standardize": "pareto"}),
        ("y ~ x0 + x1 + relevel(site, 'west')", {"unpenalized": "x1"}),
        ("y ~ x0 + C(site, contr.sum) + factor(batch > 30)", {"standardize": False}),
        ("y ~ snv(starts_with('x')) + I(site == 'east')", {}),
        ("scale(y) ~ scale(x0) + center(x1) + scale(x2, center=FALSE)", {}),
        ("y ~ poly(x0, 2, raw=TRUE) + bs(x2, knots=c(0), Boundary.knots=c(-20, 20))", {}),
        ("y ~ x0 + side(x2)", {"context": {"side": lambda x: np.where(x > 0, "up", "down")}}),
        ("y ~ x0 + x1", {"split": "forward"}),
    ],
)
def test_formulas_and_options(formula, options):
    lazy, eager = both("ridge", formula, cv="fold", **options)
    assert_same_fit(lazy, eager)
    assert_close(lazy.predict(DATA).dropna(), eager.predict(DATA).dropna())


def test_without_folds_centring_may_stand_anywhere():
    formula = "y ~ center(x0) * scale(x1) + I(center(x2)^2)"
    lazy, eager = both("ridge", formula, cv=False, select="gcv", standardize=False)
    assert_close(lazy.params, eager.params)


@pytest.mark.parametrize(
    "options",
    [
        {"split": "contiguous", "cv": 4},
        {"split": "interleaved"},
        {"split": "forward", "cv": 5},
        {"groups": "batch", "repeats": 2, "cv": 4, "seed": 3},
        {"groups": "batch", "strata": "fold", "cv": 3},
        {"groups": "batch", "split": "forward", "cv": 3},
        {"groups": "site"},
    ],
)
def test_generated_folds_are_those_of_the_fit_in_memory(options):
    lazy, eager = both("pls", "y ~ x0 + x1 + x2", **options)
    assert_same_fit(lazy, eager)
    assert lazy.cv.description == eager.cv.description


@pytest.mark.parametrize("options", [{"cv": "fold"}, {"split": "contiguous"}])
def test_a_partition_may_need_several_windows(monkeypatch, options):
    monkeypatch.setattr(partitions, "_WINDOW", 8 * 90)
    assert_same_fit(*both("ridge", "y ~ x0 + scale(x1) + site", **options))


def test_partitions_with_their_own_categories_or_no_complete_row():
    data = DATA.copy()
    data.loc[0, "y"], data.loc[200:449, "site"] = 1.0, None
    frame = cut(data).astype({"site": "category"})
    lazy = ss.ridge("y ~ x0 + site", frame, cv="fold")
    assert_same_fit(lazy, ss.ridge("y ~ x0 + site", frame.compute(), cv="fold"))


def test_a_level_seen_only_in_incomplete_rows_gets_no_column():
    data = DATA.copy()
    data.loc[300, ["site", "y"]] = "nowhere", np.nan
    assert_same_fit(*both("ols", "y ~ site", data, cv="fold"))


def test_more_columns_than_rows():
    data = table(30, 60).assign(fold=np.arange(30) % 3)
    frame = dd.from_pandas(data, npartitions=4)
    assert_same_fit(ss.ridge("y ~ .", frame, cv="fold"), ss.ridge("y ~ .", data, cv="fold"))


def ill_conditioned(singular_values, n=3000):
    random, p = np.random.default_rng(1), len(singular_values)
    x = random.standard_normal((n, p)) * singular_values
    x = x @ np.linalg.qr(random.standard_normal((p, p))).Q
    data = pd.DataFrame(x).add_prefix("x")
    y = x @ random.standard_normal(p) + 1e-7 * random.standard_normal(n)
    return data.assign(y=y, fold=random.integers(4, size=n))


@pytest.mark.parametrize("spectrum", [np.logspace(0, -6, 12), [1] * 10 + [1e-5, 1e-6]])
@pytest.mark.parametrize(("method", "tuning"), [("ols", {}), ("pcr", {"ncomp": 12})])
def test_ill_conditioned_data(spectrum, method, tuning):
    data = ill_conditioned(spectrum)
    lazy, eager = both(method, "y ~ .", data, cv="fold", **tuning)
    assert_same_fit(lazy, eager)
    x = np.column_stack([np.ones(len(data)), data.filter(like="x")])
    assert_close(lazy.params, np.linalg.lstsq(x, data["y"])[0])
    normal_equations = np.linalg.solve(x.T @ x, x.T @ data["y"])
    assert np.abs(normal_equations - lazy.params).max() > 1e-6


def test_huge_means_a_drifting_column_a_constant_and_a_copy():
    data = table(3000, 3).assign(fold=np.arange(3000) % 4, same=0.1, t=1e9 + np.arange(3000.0))
    data = data.assign(x0=data["x0"] + 1e8, twice=2 * data["x1"])
    lazy, eager = both("ols", "y ~ .", data, cv="fold")
    assert_close(lazy.params_std, eager.params_std)
    assert_close(lazy.rmse_cv, eager.rmse_cv)
    assert (lazy.params["same"], lazy.df_model) == (0, 4)


@pytest.mark.parametrize("smallest", [1e-2, 1e-4, 1e-7, 1e-10, 0])
@pytest.mark.parametrize("n_weak", [1, 3, 9])
def test_a_factor_keeps_the_singular_values_as_qr_does(smallest, n_weak):
    spectrum = np.r_[np.ones(12 - n_weak), smallest * np.logspace(1, 0, n_weak)]
    rows = ill_conditioned(spectrum).filter(like="x").to_numpy()
    rows = np.insert(rows, 4, 0.0, axis=1)
    factor = factor_rows(rows)
    assert not factor[:, 4].any()
    expected = np.linalg.svdvals(rows)[:12]
    np.testing.assert_allclose(
        np.linalg.svdvals(factor)[:12], expected, rtol=1e-10, atol=1e-14 * expected[0]
    )
