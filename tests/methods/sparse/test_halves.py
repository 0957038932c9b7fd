import numpy as np
import pytest
import statsmodels.api as sm

import shrinkstats as ss
from shrinkstats.inference.sandwich import robust_fit
from tests.simulate import assert_close, table


@pytest.mark.parametrize("method", [ss.lasso, ss.best_subset])
def test_one_half_selects_and_the_other_gives_hc3_intervals(method):
    data = table(60, 10).assign(w=np.linspace(0.5, 2, 60))
    split = method("y ~ .", data, weights="w", unpenalized="x9").split_inference(alpha=0.1)
    first, second = data.loc[split.selection_rows], data.loc[split.inference_rows]
    assert sorted([*first.index, *second.index]) == list(data.index)
    names = [*method("y ~ .", first, weights="w", unpenalized="x9").selected, "x9"]
    assert list(split.table.index) == ["Intercept", *names]
    peer = sm.WLS(second["y"], sm.add_constant(second[names]), second["w"])
    peer = peer.fit(cov_type="HC3", use_t=True)
    assert_close(split.table, np.column_stack([peer.params, peer.bse, peer.conf_int(0.1)]))


def test_the_rows_for_inference_take_no_part_in_the_selection():
    data, formula = table(50, 6), "y ~ poly(x0, 2) + x1 + x2 + x3 + x4 + x5"
    split = ss.lasso(formula, data).split_inference()
    data.loc[split.inference_rows, ["y", "x0"]] = np.random.default_rng(0).normal(0, 50, (25, 2))
    assert split.table.index.equals(ss.lasso(formula, data).split_inference().table.index)


def test_groups_stay_on_one_side_and_are_left_out_together():
    data = table(75, 5).assign(g=np.random.default_rng(0).integers(20, size=75))
    split = ss.lasso("y ~ .", data, lam=10, groups="g").split_inference()
    second, names = data.loc[split.inference_rows], list(split.table.index[1:])
    assert not set(second["g"]) & set(data.loc[split.selection_rows, "g"])
    formula = "y ~ " + " + ".join(names)
    without = np.array([ss.ols(formula, second[second["g"] != g]).params for g in set(second["g"])])
    changes = without - ss.ols(formula, second).params.to_numpy()
    assert_close(split.table["se"], np.sqrt((changes**2).sum(axis=0)))
    assert "CR3" in repr(split)


def test_what_the_rows_cannot_determine_is_nan():
    rng = np.random.default_rng(0)
    good, twin, y = rng.normal(size=(3, 20))
    x = np.column_stack([good, twin, twin, np.zeros(20), np.arange(20) == 3])
    fit = robust_fit(x, y, np.ones(20), np.arange(20), intercept=True)
    assert np.isnan(fit.coefficients).tolist() == [False, False, True, True, True, False]
    assert np.isnan(fit.se).tolist() == [False, False, True, True, True, True]
    peer = sm.OLS(np.delete(y, 3), sm.add_constant(np.delete(x, 3, 0)[:, :2])).fit(cov_type="HC3")
    assert_close(fit.se[:2], peer.bse[:2])


def test_a_selection_too_large_for_the_other_half_is_trimmed():
    split = ss.elastic_net("y ~ .", table(30, 60), lam=0.1, delta=5).split_inference()
    assert len(split.table) == 8
    assert split.table.notna().all(axis=None)
    assert "weakest" in " ".join(split.summary().notes)


def test_a_factor_with_every_level_selected_gets_a_reference_level():
    data = table(60, 2).assign(site=list("abc") * 20)
    data["y"] += data["site"].map({"a": -3, "b": 0, "c": 3})
    split = ss.elastic_net("y ~ .", data, lam=0, delta=1).split_inference()
    assert len(split.table) == 5
    assert split.table.notna().all(axis=None)


def test_an_empty_selection_leaves_the_mean_and_few_rows_are_refused():
    data = table(20, 3)
    split = ss.lasso("y ~ .", data, lam=np.inf).split_inference()
    assert_close(split.table["coef"], [data["y"][split.inference_rows].mean()])
    assert ss.lasso("y ~ 0 + .", data, lam=np.inf).split_inference().summary().tables[0].rows == []
    with pytest.raises(ss.DataError, match="at least 8"):
        ss.lasso("y ~ .", data[:7]).split_inference()


@pytest.mark.parametrize(
    ("method", "whole", "half"),
    [(ss.lasso, {"lam": 20}, {"lam": 10}), (ss.best_subset, {"size": 3}, {"size": 3})],
)
def test_stability_counts_literal_refits_on_halves(method, whole, half):
    data = table(40, 8, noise=2).assign(site=list("abcd") * 10)
    fit = method("y ~ .", data, unpenalized="x0", **whole)
    found = fit.stability(subsamples=6, seed=3)
    folds = method("y ~ .", data, cv=2, repeats=3, seed=3, **whole).cv.folds
    selections = [
        method("y ~ .", rows, unpenalized="x0", **half).selected
        for round_ in np.asarray(folds).T
        for _, rows in data.groupby(round_)
    ]
    assert found.to_dict() == {name: sum(name in s for s in selections) / 6 for name in found.index}
    assert set(found[found > 0].index) == set().union(*selections)
    assert "x0" not in found.index
