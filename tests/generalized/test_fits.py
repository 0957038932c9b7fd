"""Binomial and Poisson fits, against statsmodels, glmnet, their conditions and literal refits."""

import inspect
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.special
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn.metrics import brier_score_loss, roc_auc_score

import shrinkstats as ss
from tests.simulate import assert_close

R = json.loads((Path(__file__).parents[1] / "reference" / "generalized.json").read_text())
MEANS = {"binomial": scipy.special.expit, "poisson": np.exp}
PEERS = {"binomial": sm.families.Binomial(), "poisson": sm.families.Poisson()}
FIXED = {"ridge": {"delta": 2.0}, "lasso": {"lam": 4.0}, "elastic_net": {"lam": 3.0, "delta": 1.0}}
both_families = pytest.mark.parametrize("family", MEANS)


def simulated(family, n=120, p=5, seed=0):
    random = np.random.default_rng(seed)
    x = random.standard_normal((n, p)) + 0.6 * random.standard_normal((n, 1))
    mean = MEANS[family](0.2 + 0.7 * x[:, 0] - 0.5 * x[:, 1])
    y = random.binomial(1, mean) if family == "binomial" else random.poisson(mean)
    return pd.DataFrame(x * np.linspace(1, 5, p) + 3).add_prefix("x").assign(y=y)


@both_families
def test_without_a_penalty_it_is_statsmodels_glm(family):
    data = simulated(family).assign(site=list("abc") * 40)
    fit = ss.ridge("y ~ x0 + x1 + site + offset(x2 / 10)", data, family=family, delta=0)
    peer = smf.glm("y ~ x0 + x1 + site", data, family=PEERS[family], offset=data["x2"] / 10)
    peer = peer.fit(tol=1e-13)
    for name in ("params", "bse", "pvalues"):
        assert_close(getattr(fit, name), getattr(peer, name)[fit.params.index], 1e-6)
    assert_close(fit.conf_int(), peer.conf_int().loc[fit.params.index], 1e-6)
    assert_close([fit.deviance, fit.null_deviance], [peer.deviance, peer.null_deviance], 1e-7)
    assert_close(fit.resid_deviance, peer.resid_deviance, 1e-6)
    assert_close(fit.leverage, peer.get_influence().hat_matrix_diag, 1e-6)
    limits = peer.get_prediction(data, offset=data["x2"] / 10).summary_frame()
    assert_close(fit.predict_interval(), limits.iloc[:, [0, 2, 3]], 1e-6)
    assert_close(fit.ratios()["upper"], np.exp(peer.conf_int()[1])[fit.params.index[1:]], 1e-6)


@pytest.mark.parametrize("case", R["fits"], ids=lambda case: f"{case['family']}-{case['alpha']}")
def test_coefficients_are_converged_glmnets(case):
    data, alpha = pd.DataFrame(R["x"]).add_prefix("x").assign(y=R[case["family"]]), case["alpha"]
    lam, delta = 2 * len(data) * case["lambda"] * np.array([alpha, (1 - alpha) / 2])
    fit = ss.elastic_net("y ~ .", data, family=case["family"], lam=lam, delta=delta)
    np.testing.assert_allclose(fit.params, case["coef"], atol=1e-6)
    assert ss.convert_penalty(None, fit, to="glmnet") == pytest.approx((case["lambda"], alpha))


@both_families
@pytest.mark.parametrize("method", FIXED)
@pytest.mark.parametrize(("n", "p"), [(150, 6), (30, 90)])
def test_the_optimality_conditions_hold_along_the_path(family, method, n, p):
    data, weights = simulated(family, n, p), np.random.default_rng(1).uniform(0.5, 2, n)
    fit = getattr(ss, method)("y ~ .", data, family=family, weights=weights, unpenalized="x2", cv=3)
    x, path = data.drop(columns="y").to_numpy(), fit.path.reset_index()
    centred = x - np.average(x, axis=0, weights=weights)
    sd, is_free = np.sqrt(np.average(centred**2, axis=0, weights=weights)), np.arange(p) == 2
    for _, row in path[path.get("delta", path.iloc[:, 0]) < np.inf].iterrows():
        half, b = row.get("lam", 0.0) / 2 * ~is_free, row.iloc[-p:].to_numpy()
        residuals = weights * (data["y"].to_numpy() - MEANS[family](row["Intercept"] + x @ b))
        gradient = residuals @ centred / sd - row.get("delta", 0.0) * ~is_free * b * sd
        misses = np.where(b == 0, np.abs(gradient) - half, np.abs(gradient - half * np.sign(b)))
        allowed = 1.01e-7 * half.max() + 1e-10 if half.any() else 1e-7 * n
        assert misses.max() <= allowed
        assert abs(residuals.sum()) <= np.sqrt(n) * allowed


@both_families
@pytest.mark.parametrize("method", FIXED)
def test_folds_equal_literal_refits(family, method):
    data, folds, formula = simulated(family), np.arange(120) % 4, "y ~ poly(x0, 2) + x1 + x2"
    fit, literal = getattr(ss, method)(formula, data, family=family, cv=folds, **FIXED[method]), []
    for k in range(4):
        inner = getattr(ss, method)(formula, data[folds != k], family=family, **FIXED[method])
        literal.append(inner.predict(data[folds == k]))
    mean = pd.concat(literal).sort_index()
    assert_close(fit.cv_predictions, mean, 1e-6)
    assert_close(
        fit.rsquared_cv, 1 - PEERS[family].deviance(data["y"], mean) / fit.null_deviance, 1e-6
    )
    if family == "binomial":
        assert_close(
            [fit.auc, fit.brier],
            [f(data["y"], mean) for f in (roc_auc_score, brier_score_loss)],
            1e-6,
        )


@both_families
def test_nested_equals_literal_nesting(family):
    data, folds, options = simulated(family, 80), np.arange(80) % 4, {"lam": [0.3, 3, 6, 12, 40]}
    literal = [
        ss.lasso("y ~ .", data[folds != k], family=family, cv=folds[folds != k], **options).predict(
            data[folds == k]
        )
        for k in range(4)
    ]
    fit = ss.lasso("y ~ .", data, family=family, cv=folds, **options)
    deviance = PEERS[family].deviance(data["y"], pd.concat(literal).sort_index())
    assert_close(fit.rsquared_nested, 1 - deviance / fit.null_deviance, 1e-6)


def test_every_form_of_a_binomial_response_gives_one_fit():
    data = simulated("binomial").round()

    def params(left, table=data, **options):
        return ss.ridge(f"{left} ~ x0 + x1", table, family="binomial", delta=1, **options).params

    labelled = data.assign(y=np.where(data["y"], "dead", "well"))
    counts = data.groupby(["x0", "x1"], as_index=False)["y"].agg(s="sum", n="size")
    for other in (
        params("I(y > 0.5)"),
        params("y", labelled, event="dead"),
        -params("y", labelled),
        params("cbind(s, f)", counts.assign(f=counts["n"] - counts["s"])),
    ):
        assert_close(other, params("y"), 1e-7)


def test_effects_on_each_scale():
    data = simulated("binomial")
    fit = ss.ridge("y ~ x0 + x1", data, family="binomial", delta=0)
    margins = smf.logit("y ~ x0 + x1", data).fit(disp=False).get_margeff()
    small = fit.effect("x0", by=1e-6, scale="response").iloc[0]
    assert_close(
        [small["estimate"], small["se"]],
        [1e-6 * margins.margeff[0], 1e-6 * margins.margeff_se[0]],
        1e-5,
    )
    ratio = fit.effect("x0", by=1, scale="ratio")[["estimate", "lower", "upper"]]
    assert_close(ratio, fit.ratios().loc[["x0"]])
    assert_close(fit.contrast("x0 - x1")["estimate"], [fit.params["x0"] - fit.params["x1"]])


def test_overdispersion_and_groups_widen_the_errors():
    random, data = np.random.default_rng(0), simulated("poisson", 200)
    spread = data.assign(y=random.poisson(np.exp(data["x0"] / 2) * random.gamma(1, 1, 200)))
    fit = ss.ridge("y ~ x0", spread, family="poisson", delta=0)
    peer = smf.glm("y ~ x0", spread, family=PEERS["poisson"])
    assert (fit.bse > peer.fit(cov_type="HC0").bse).all()
    assert fit.dispersion == pytest.approx(peer.fit(scale="X2", tol=1e-12).scale)
    copies = simulated("binomial", 40).assign(site=range(40))
    once = ss.ridge("y ~ x0", copies, family="binomial", delta=0).bse
    copies = pd.concat([copies] * 5, ignore_index=True)
    assert (
        ss.ridge("y ~ x0", copies, family="binomial", delta=0, groups="site").bse > 0.9 * once
    ).all()


def test_separable_classes_need_a_penalty():
    data = simulated("binomial").assign(y=lambda table: table["x0"] > 3)
    with pytest.raises(ss.DataError, match="separate"):
        ss.ridge("y ~ .", data, family="binomial", delta=0)
    with pytest.raises(ss.DataError, match="separate"):
        ss.lasso("y ~ .", data, family="binomial", unpenalized="x0")
    for method in (ss.ridge, ss.lasso):
        assert method("y ~ .", data, family="binomial", cv=4).auc > 0.98


def test_a_level_without_events_is_refused_only_if_it_is_unpenalized():
    data = simulated("poisson").assign(site=list("abc") * 40)
    data.loc[data["site"] == "c", "y"] = 0
    with pytest.raises(ss.DataError, match="counts of 0"):
        ss.ridge("y ~ x0 + site", data, family="poisson", delta=0)
    assert ss.ridge("y ~ x0 + site", data, family="poisson", cv=3).params.idxmin() is not None


@pytest.mark.parametrize("shift", [-800.0, 800.0])
@both_families
def test_a_huge_offset_only_moves_the_intercept(family, shift):
    data = simulated(family)
    plain = ss.lasso("y ~ x0 + x1", data, family=family, lam=2)
    moved = ss.lasso("y ~ x0 + x1 + offset(o)", data.assign(o=shift), family=family, lam=2)
    assert_close(moved.params + np.array([shift, 0, 0]), plain.params, 1e-6)
    assert_close(moved.rsquared_cv, plain.rsquared_cv, 1e-6)


@pytest.mark.parametrize(
    ("family", "y", "options", "message"),
    [
        ("poisson", 0, {}, "count of 0"),
        ("poisson", -1, {}, "negative count"),
        ("binomial", 1, {}, "nothing to explain|two"),
        ("binomial", np.arange(120) % 3, {}, "two values"),
        ("binomial", np.arange(120) < 1, {}, "in a fold"),
        ("binomial", np.arange(120) % 2, {"event": "yes"}, "event must be"),
        ("binomial", np.arange(120) % 2, {"df": 2}, "df is not available"),
        ("gamma", 1, {}, "family must be"),
    ],
)
def test_bad_input_names_its_cause(family, y, options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.ridge("y ~ x0 + x1", simulated("poisson").assign(y=y), family=family, **options)


@both_families
@pytest.mark.parametrize("method", FIXED)
def test_every_member_works_and_survives_saving(family, method, tmp_path):
    data = simulated(family, 60, 3).assign(site=np.arange(60) // 3)
    fit = getattr(ss, method)("y ~ x0 + x1 + x2", data, family=family, groups="site", cv=3)
    for name, _ in inspect.getmembers(type(fit), inspect.isdatadescriptor):
        getattr(fit, name)
    for rows in (False, True):
        fit.save(tmp_path / "fit.model", data=rows)
        loaded = ss.load(tmp_path / "fit.model")
        assert loaded.summary().as_text() == fit.summary().as_text()
        assert loaded.predict(data).equals(fit.predict(data))
    assert_close(loaded.refit(drop=0).params, fit.refit(drop=0).params)
    assert_close(fit.at().params, fit.params, 1e-6)
    assert fit.validate(data)["deviance"] == pytest.approx(fit.deviance / 60)
    if method == "ridge":
        fit.report(tmp_path / "fit.html")
        assert "null deviance" in (tmp_path / "fit.html").read_text(encoding="utf-8")


def test_compare_ranks_by_nested_deviance():
    data = simulated("binomial", 150)
    fits = {f: ss.ridge(f"y ~ {f}", data, family="binomial", cv=4) for f in ("x3 + x4", "x0 + x1")}
    table = ss.compare(fits).table
    assert list(table.index) == ["x0 + x1", "x3 + x4"]
    assert_close(table["rsquared_nested"], [fits[name].rsquared_nested for name in table.index])
    assert_close(
        table["deviance_nested"],
        (1 - table["rsquared_nested"]) * fits["x0 + x1"].null_deviance / 150,
    )
    with pytest.raises(ss.OptionError, match="famil"):
        ss.compare(fits["x0 + x1"], ss.ridge("y ~ x0", data))


def test_least_squares_points_a_two_valued_response_to_family():
    assert 'family="binomial"' in ss.ridge("y ~ .", simulated("binomial")).summary().as_text()
    assert "family" not in ss.ridge("y ~ .", simulated("poisson")).summary().as_text()
