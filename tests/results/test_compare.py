import inspect
import pickle
from functools import partial

import numpy as np
import pytest
import scipy.stats

import shrinkstats as ss
from shrinkstats.api.catalogue import REGRESSIONS
from shrinkstats.formula.pretreated import pretreated
from tests.simulate import assert_close, table

DELTAS = [0.1, 10, 100]


def literal_fold_mse(function, data, folds, **options):
    errors = []
    for k in np.unique(folds):
        fit = function("y ~ .", data[folds != k], cv=folds[folds != k], **options)
        errors.append(((fit.predict(data[folds == k]) - data["y"][folds == k]) ** 2).mean())
    return np.array(errors)


def test_errors_and_paired_test_match_literal_refits():
    data, folds = table(60, 25, noise=2), np.arange(60) % 6
    methods = {"r": ("ridge", {"delta": DELTAS}), "p": partial(ss.pcr, ncomp=[1, 3]), "o": ss.ols}
    found = ss.compare("y ~ .", data, methods=methods, cv=folds)
    mse = {
        "r": literal_fold_mse(ss.ridge, data, folds, delta=DELTAS),
        "p": literal_fold_mse(ss.pcr, data, folds, ncomp=[1, 3]),
        "o": literal_fold_mse(ss.ols, data, folds),
    }
    best, *others = order = sorted(mse, key=lambda label: mse[label].mean())
    assert list(found.table.index) == list(found.fits) == order
    assert found.best.params.equals(found.fits[best].params)
    assert_close(found.fold_errors**2, np.transpose([mse[label] for label in order]))
    for label in others:
        row, test = found.table.loc[label], scipy.stats.ttest_rel(mse[label], mse[best])
        assert row["difference"] == pytest.approx(
            mse[label].mean() ** 0.5 - mse[best].mean() ** 0.5
        )
        assert row["difference"] / row["se"] == pytest.approx(test.statistic / 2**0.5)
        assert row["within_noise"] == (2 * scipy.stats.t.sf(test.statistic / 2**0.5, 5) > 0.05 / 2)
        assert row["rsquared_nested"] == pytest.approx(found.fits[label].rsquared_nested)


@pytest.mark.parametrize("name", REGRESSIONS)
def test_each_method_is_fitted_as_its_function_would(name):
    entry, data = REGRESSIONS[name], table(40, 4, responses=("y", "z"))
    data["site"] = np.resize(list("abc"), 40)
    own = entry.function("y + z ~ .", data, cv=4)
    found = ss.compare("y + z ~ .", data, methods={"it": name, "other": "pls"}, cv=4).fits["it"]
    assert type(found) is type(own)
    assert_close(found.params, own.params)


def test_the_catalogue_lists_every_regression():
    shared = {
        name
        for name in dir(ss)
        if inspect.isfunction(function := getattr(ss, name))
        and "unpenalized" in inspect.signature(function).parameters
    }
    assert shared - {"plsda", "simca", "collinearity", "pca"} <= REGRESSIONS.keys()


def test_combinations_share_their_folds_and_their_work():
    meats = ss.datasets.tecator()[:70]
    found = ss.compare(
        "fat ~ cols(850, 900)",
        meats,
        methods=["pls", "pcr", "ols"],
        standardize=[True, False],
        pretreatments=[None, "snv"],
        cv=4,
    )
    fits = found.fits
    assert len(fits) == 10
    assert all(fit.cv.folds.equals(found.best.cv.folds) for fit in fits.values())
    assert len({fit._analysis.study for fit in fits.values()}) == 4
    own = ss.pls("fat ~ snv(cols(850, 900))", meats, standardize=False, cv=found.best.cv.folds)
    assert_close(fits["pls, snv, not scaled"].params, own.params)


def test_fits_move_to_the_grouped_folds():
    data = table(60, 8)
    groups = np.arange(60) // 5
    loose, grouped = ss.pls("y ~ .", data), ss.ridge("y ~ .", data, groups=groups, cv=4)
    found = ss.compare(loose, grouped, ss.ols("y ~ .", data, cv=False))
    assert found.fits["ridge"] is grouped
    own = ss.pls("y ~ .", data, groups=groups, cv=4)
    assert found.fits["pls"].cv.folds.equals(own.cv.folds)
    assert found.table.loc["pls", "rsquared_nested"] == pytest.approx(own.rsquared_nested)
    assert found.fits["ols"].cv.folds.equals(own.cv.folds)
    assert loose.cv.folds.nunique() == 10


def test_new_folds_for_fits_and_repeats_do_not_shrink_the_error():
    data = table(80, 20, noise=2)
    fits = [ss.ols("y ~ .", data, cv=False), ss.ridge("y ~ .", data, select="gcv", cv=False)]
    once, often = ss.compare(fits), ss.compare(fits, repeats=9)
    assert len(often.fold_errors) == 9 * len(once.fold_errors) == 90
    assert often.table["se"].max() > 0.6 * once.table["se"].max()


def test_forward_folds_pair_tuned_and_untuned_fits_on_the_same_rows():
    data, folds = table(60, 5), np.arange(60) // 10
    found = ss.compare("y ~ .", data, methods=["ols", "pls"], cv=folds, split="forward")
    held_out = (data["y"] - found.fits["ols"].cv.predictions) ** 2
    assert_close(found.fold_errors["ols"] ** 2, held_out.groupby(folds).mean()[2:])


def test_weights_enter_the_errors():
    data, weights = table(60, 5), np.arange(60) % 4 + 1.0
    found = ss.compare("y ~ .", data, methods=["ols", "pls"], weights=weights)
    assert found.table.loc["ols", "rmse_nested"] == pytest.approx(found.fits["ols"].rmse_cv)


def test_equally_good_fits_are_seldom_told_apart():
    told = []
    for seed in range(120):
        random = np.random.default_rng(seed)
        a, b, noise = random.standard_normal((3, 60))
        data = {"y": a + b + noise, "a": a, "b": b}
        told.append(
            not ss.compare(["y ~ a", "y ~ b"], data, methods="ols").table["within_noise"].all()
        )
    assert np.mean(told) <= 0.05


def test_the_same_model_twice_differs_by_noise_and_a_poor_one_does_not():
    data = table(80, 5)
    same = ss.compare(ss.ols("y ~ .", data), ss.pls("y ~ .", data, ncomp=5))
    assert "all the differences from it could be noise" in " ".join(repr(same).split())
    apart = ss.compare({"<full>": ss.ols("y ~ .", data), "mean": ss.ols("y ~ 1", data)})
    assert "beats every other fit" in " ".join(repr(apart).split())
    assert "&lt;full&gt;" in apart._repr_html_()
    assert pickle.loads(pickle.dumps(apart)).table.equals(apart.table)


def test_labels_say_what_differs():
    data = table(30, 3)
    fits = [ss.pls("y ~ .", data, ncomp=k) for k in (1, 2, 2)]
    fits += [ss.ridge("y ~ x0", data), ss.ridge("y ~ x1", data)]
    expected = {"pls, ncomp=1", "pls, ncomp=2 #2", "pls, ncomp=2 #3", "ridge, x0", "ridge, x1"}
    assert set(ss.compare(fits).fits) == expected


@pytest.mark.parametrize("shared", [True, False])
def test_joint_against_separate(shared):
    random = np.random.default_rng(0)
    x = random.standard_normal((60, 24))
    signal = x @ np.ones((24, 8)) / 3 if shared else 4 * x[:, :8]
    data = {"y": signal + random.standard_normal((60, 8)), "x": x}
    found = ss.compare("y ~ x", data, methods=[("rrr", {"rank": 1}), "ridge"])
    assert not found.jointly["within_noise"]
    assert (found.jointly["difference"] > 0) == shared
    assert f"better {'jointly' if shared else 'separately'}" in found.summary().as_text()
    assert_close(found.by_response.loc["ridge"], found.fits["ridge"].rsquared_nested)


def test_a_joint_method_is_also_tried_on_each_response():
    data = table(60, 6, responses=("y", "z"))
    found = ss.compare("y + z ~ .", data, methods=["pls", ("pls", {"ncomp": 1})])
    apart = [ss.pls(f"{name} ~ starts_with('x')", data).rsquared_nested for name in "yz"]
    assert found.jointly["rmse_separate"] ** 2 == pytest.approx(1 - np.mean(apart))


def test_one_response_of_a_joint_fit_meets_a_fit_of_its_own():
    data = table(60, 6, responses=("y", "z"))
    joint = ss.pls("y + z ~ .", data, cv=5)
    found = ss.compare(ss.ridge("z ~ . - y", data), joint["z"])
    assert found.fits["pls"].responses == ["z"]
    expected = ss.pls("y + z ~ .", data)["z"].rsquared_nested
    assert found.table.loc["pls", "rsquared_nested"] == pytest.approx(expected)
    assert found.jointly is None


def test_unfair_comparisons_are_refused():
    data = table(30, 3)
    fit = ss.ols("y ~ .", data)
    for other, message in [
        (ss.ols("y ~ .", data[1:]), "same rows"),
        (ss.ols("exp(y) ~ .", data), "different responses"),
        (ss.ols("y ~ .", data.assign(y=data["y"] * 2)), "different values of y"),
        (ss.ols("y ~ .", data, weights=np.arange(1, 31)), "same weights"),
    ]:
        with pytest.raises(ss.DataError, match=message):
            ss.compare(fit, other)
    data.loc[3, "x1"] = np.nan
    with pytest.raises(ss.DataError, match="dropna"):
        ss.compare(["y ~ x0", "y ~ x1"], data)
    with pytest.raises(ss.OptionError, match="at least two"):
        ss.compare(fit)
    with pytest.raises(ss.OptionError, match="not groups"):
        ss.compare(fit, fit, groups="x0")
    with pytest.raises(ss.OptionError, match="regression fits"):
        ss.compare(data, "y ~ .")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["pls", "rigde"]}, "Did you mean 'ridge'"),
        ({"methods": ["ols", ("pls", {"n_components": 2})]}, "called ncomp"),
        ({"methods": ["ols", ("pls", {"cv": 3})]}, "same for all"),
        ({"methods": ["ols", ("ridge", {"df": 9})]}, r"ridge\(df=9\): df=9 exceeds"),
        ({"methods": ["ols", "pls"], "cv": 2}, "more folds"),
        ({"cv": False}, "cv=False"),
        ({"pretreatments": ["savgol(11, 2)"]}, "with x for the spectra"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.compare("y ~ .", table(30, 3), **options)


def test_a_pretreatment_never_takes_in_a_subtracted_column():
    assert pretreated("fat ~ . - water - 1", "snv") == "fat ~ snv(. - water) - 1"
    with pytest.raises(ss.OptionError, match="one term of a sum"):
        pretreated("fat ~ . + site + cols(1, 9) - water", "snv")
    assert pretreated("`a ~ b` ~ . + `x`", "diff( x )") == "`a ~ b` ~ diff(.) + `x`"
