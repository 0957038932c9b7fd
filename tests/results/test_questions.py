"""Contrasts and effects, against R's lm, literal predictions and the fit's own intervals."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import shrinkstats as ss
from tests.simulate import assert_close, table

R = json.loads((Path(__file__).parents[1] / "reference" / "robust.json").read_text())
DATA = pd.DataFrame(R["data"])
NUMBERS = ["estimate", "se", "lower", "upper", "pvalue"]


@pytest.mark.parametrize(
    ("key", "columns", "by"),
    [("iqr", ["x", "z"], "iqr"), ("sd", "x", "sd"), ("step", "z", 0.1), ("level", "f", "iqr")],
)
def test_effects_agree_with_r(key, columns, by):
    fit = ss.ols("y ~ x * f + ns(z, df=3) + x:log(z)", DATA, weights="w")
    found = fit.effect(columns, by)
    np.testing.assert_allclose(found[NUMBERS].iloc[-1], R["effects"][key], rtol=1e-8)
    assert set(found["interval"]) == {"confidence"}


@pytest.mark.parametrize("text", ["x - z", "(x + z) / 2 = 1", "f[T.b] - f[T.c] + 0.5"])
def test_contrasts_agree_with_statsmodels(text):
    peer = smf.ols("y ~ x + z + f", DATA).fit().t_test(text)
    found = ss.ols("y ~ x + z + f", DATA).contrast(text, alpha=0.1).iloc[0]
    np.testing.assert_allclose(
        found[["se", "pvalue"]].tolist(), [peer.sd.item(), peer.pvalue], 1e-8
    )
    assert_close(found["estimate"] / found["se"], peer.tvalue.item())
    assert_close(found["upper"] - found["lower"], np.ptp(peer.conf_int(0.1)))


@pytest.mark.parametrize("groups", [None, "site"])
@pytest.mark.parametrize(
    ("method", "options", "kind"),
    [
        (ss.ols, {}, "confidence"),
        (ss.ridge, {}, "credible"),
        (ss.ridge, {"unpenalized": "z"}, "credible"),
        (ss.pls, {"ncomp": 2}, "stability"),
    ],
)
def test_a_single_coefficient_is_the_fits_own(method, options, kind, groups):
    fit = method("y ~ x + z + f", DATA, groups=groups, **options)
    found = fit.contrast(list(fit.params.index))
    assert list(found.index) == list(fit.params.index)
    assert_close(found[NUMBERS[:4]], np.column_stack([fit.params, fit.bse, fit.conf_int()]))
    np.testing.assert_allclose(found["pvalue"], fit.pvalues)
    assert set(found["interval"]) == {kind}
    if not options.get("unpenalized"):
        weights = pd.Series(np.arange(len(found)) - 2.0, found.index)
        assert_close(fit.contrast(weights)["se"] ** 2, [weights @ fit.cov_params() @ weights])


@pytest.mark.parametrize("method", [ss.ridge, ss.pcr, ss.lasso])
def test_an_effect_is_the_mean_change_of_the_predictions(method):
    fit = method("y ~ poly(x, 2) * f + factor(site) + I(z > 1) + offset(z)", DATA)

    def mean(**values):
        return fit.predict(DATA.assign(**values)).mean()

    found = fit.effect(["x", "z"], by={"z": 0.5, "x": (0, 1)})
    assert_close(found["estimate"], [mean(x=1, z=DATA["z"] + 0.5) - mean(x=0)])
    assert found.attrs["change"] == {"x + z": "x from 0 to 1; z by 0.5"}
    assert found["se"].isna().all() == (method is ss.lasso)
    for name in ("f", "site"):
        levels = np.unique(DATA[name])
        expected = [mean(**{name: level}) - mean(**{name: levels[0]}) for level in levels]
        np.testing.assert_allclose(fit.effect(name)["estimate"], expected, atol=1e-10)
        assert list(fit.effect(name).index) == [f"{name}[{level}]" for level in levels]


def test_references_two_values_and_flags():
    data = DATA.assign(rare=(DATA["site"] == 1) * 2.0, flag=DATA["x"] > 0)
    fit = ss.ols("y ~ relevel(f, 'b') * z + rare + flag", data)
    assert fit.effect("f")["estimate"].eq(0).to_dict() == {
        "f[b]": True,
        "f[a]": False,
        "f[c]": False,
    }
    assert_close(fit.effect("rare")["estimate"], [2 * fit.params["rare"]])
    assert_close(fit.effect("flag")["estimate"], [0, fit.params.filter(like="flag").item()])


def test_selectors_and_several_responses():
    fit = ss.ridge("y + z ~ .", table(30, 6, responses=("y", "z")))
    assert_close(fit.effect("starts_with('x')", by=1)["z", "estimate"], [fit.params["z"][1:].sum()])


def test_without_rows_effects_need_none_or_are_given_some(tmp_path):
    fit = ss.ridge("y ~ x + log(z) + f", DATA, delta=2)
    fit.save(tmp_path / "fit")
    lazy = ss.ridge("y ~ x + log(z) + f", dd.from_pandas(DATA, 2), delta=2)
    for bare in (ss.load(tmp_path / "fit"), lazy):
        for ask in (
            lambda m: m.contrast("f[a] - f[b]"),
            lambda m: m.effect("f"),
            lambda m: m.effect("x", by=2),
            lambda m: m.effect("z", data=DATA),
            lambda m: m.inference(),
        ):
            pd.testing.assert_frame_equal(ask(bare), ask(fit), rtol=1e-8)
        with pytest.raises(ss.UnavailableError, match="data="):
            bare.effect("z")


def test_what_the_data_do_not_determine_has_no_error():
    fit = ss.ols("y ~ x + twin + z", DATA.assign(twin=DATA["x"]))
    found = fit.contrast(["x + twin", "x - twin"])["se"]
    assert_close(found.iloc[0], ss.ols("y ~ x + z", DATA).bse["x"])
    assert np.isnan(found.iloc[1])


@pytest.mark.parametrize(
    ("columns", "by", "message"),
    [
        ("w", "iqr", "not among the table's columns"),
        ("log(z)", "iqr", "use contrast"),
        (["x", "f"], "iqr", "is a factor"),
        ("f", 1, "is a factor"),
        ("z", -1, "has no value"),
        ("x", "IQR", "by must be"),
        ("x", {"z": 1}, "just the columns that move"),
        ([], "iqr", "at least one"),
    ],
)
def test_bad_effects_are_refused(columns, by, message):
    with pytest.raises(ss.OptionError, match=message):
        ss.ols("y ~ x + log(z) + f", DATA).effect(columns, by)


def test_the_design_is_statsmodels():
    data = DATA.assign(x=DATA["x"].mask(DATA.index == 3))
    peer = smf.ols("y ~ x + z", data).fit().model
    for method in (ss.ols, ss.lasso):
        model = method("y ~ x + z", data).model
        assert_close(model.exog, peer.exog)
        assert_close(model.endog, peer.endog)
        pd.testing.assert_frame_equal(model.data.frame, data.dropna())


def test_a_contrast_takes_the_short_name_of_a_selected_column():
    data = ss.datasets.wastewater()
    selected = ss.ols("tox ~ log(cols(Cu, Zn))", data)
    spelled = ss.ols(f"tox ~ {' + '.join(f'log({c})' for c in data.loc[:, 'Cu':'Zn'])}", data)
    for given in ("log(Cu) - 2 * log(Zn)", {"log(Cu)": 1, "log(Zn)": -2}):
        assert_close(selected.contrast(given).iloc[:, :4], spelled.contrast(given).iloc[:, :4])


def test_a_short_name_must_have_the_function_that_was_fitted():
    fit = ss.ridge("tox ~ log10(cols(Cu, Zn))", ss.datasets.wastewater())
    for name in ("Cu", "log10(Cu)"):
        assert list(fit.inference(name).index) == ["log10(cols(Cu, Zn))[Cu]"]
    with pytest.raises(ss.OptionError, match="no term 'log"):
        fit.inference("log(Cu)")


@pytest.mark.parametrize("name", ["Cu [mg/L]", "Cu (mg/L)"])
def test_a_short_name_may_hold_its_unit(name):
    data = ss.datasets.wastewater().rename(columns={"Cu": name})
    fit = ss.ridge(f"tox ~ log(cols(`{name}`, Zn))", data)
    for short in (name, f"log({name})"):
        assert list(fit.inference(short).index) == [fit.params.index[1]]
