import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

import shrinkstats as ss
from benchmarks.classifier_rates import split
from tests.classification.common import classes, pls_lda
from tests.simulate import assert_close, predictors

LETTERS = np.array(list("abc"))


def literal_held_out(data, folds, ncomp, **options):
    predicted = np.empty(len(data), dtype=object)
    for fold in np.unique(folds):
        test = folds == fold
        predicted[test] = LETTERS[pls_lda(data[~test], data[test], ncomp, **options).argmax(axis=1)]
    return predicted


def balanced_error(data, predicted):
    return 1 - balanced_accuracy_score(data["kind"], predicted)


def test_probabilities_are_scikit_learns_lda_on_its_pls_scores():
    data = classes([30, 20], 12)
    train, new = data[:40], data[40:]
    pls = PLSRegression(3).fit(predictors(train), train["kind"] == "b")
    # Releases differ on whether the default solver's covariance divides by n. This one's does.
    lda = LinearDiscriminantAnalysis("lsqr").fit(pls.transform(predictors(train)), train["kind"])
    prior_odds = np.log(lda.priors_[1] / lda.priors_[0])
    evidence = (lda.decision_function(pls.transform(predictors(new))) - prior_odds) * (40 - 2) / 40
    fit = ss.plsda("kind ~ .", train, ncomp=3, priors="proportional", calibrate=False)
    assert_close(fit.predict_proba(new)["b"], expit(prior_odds + evidence))


@pytest.mark.parametrize("priors", ["equal", "proportional", {"c": 5, "a": 2, "b": 3}])
@pytest.mark.parametrize(("sizes", "p"), [([30, 20, 10], 8), ([15, 15, 12], 90), ([400] * 3, 12)])
def test_three_classes_match_the_literal_rule(sizes, p, priors):
    data = classes(sizes, p)
    train, new = data[10:], data[:10]
    fit = ss.plsda("kind ~ .", train, ncomp=3, priors=priors, calibrate=False)
    expected = pls_lda(train, new, 3, priors=priors if isinstance(priors, str) else [0.2, 0.3, 0.5])
    assert_close(fit.predict_proba(new), expected)
    assert fit.predict(new).tolist() == LETTERS[expected.argmax(axis=1)].tolist()
    by_hand = predictors(new) @ fit.params[1:] + fit.params.loc["Intercept"]
    assert by_hand.idxmax(axis=1).tolist() == fit.predict(new).tolist()


@pytest.mark.parametrize(
    ("sizes", "p", "scale", "collinear"),
    [
        ([30, 20, 10], 8, True, False),
        ([20, 20, 20], 120, True, False),
        ([20, 20, 20], 120, False, False),
        ([500, 300, 200], 10, True, False),
        ([500, 300, 200], 10, True, True),
    ],
    ids=["small", "wide", "rotated", "pooled", "triangles"],
)
def test_cross_validation_matches_literal_refits(sizes, p, scale, collinear):
    data = classes(sizes, p)
    if collinear:  # this sends tall data to the exact route
        data["x10"] = data["x0"] + 1e-6 * np.random.default_rng(1).standard_normal(len(data))
    counts = [0, 1, 2, 4, *[11] * collinear]
    folds = np.arange(len(data)) % 4
    fit = ss.plsda("kind ~ .", data, ncomp=counts, cv=folds, standardize=scale, calibrate=False)
    expected = [literal_held_out(data, folds, k, scale=scale) for k in counts]
    assert_close(fit.cv_table["error"], [balanced_error(data, each) for each in expected])
    chosen = expected[counts.index(fit.ncomp)]
    assert fit.cv_predictions.tolist() == chosen.tolist()
    assert (fit.confusion().to_numpy() == confusion_matrix(data["kind"], chosen)).all()


def test_nested_error_repeats_the_tuning():
    data, counts = classes([30, 20, 14], 25, gap=1.0), [1, 2, 3, 5]
    folds, predicted = np.arange(len(data)) % 4, np.empty(len(data), dtype=object)
    for fold in range(4):
        train, test = data[folds != fold], folds == fold
        errors = [balanced_error(train, literal_held_out(train, folds[~test], k)) for k in counts]
        best = counts[np.argmin(np.round(errors, 12))]
        predicted[test] = LETTERS[pls_lda(train, data[test], best).argmax(axis=1)]
    fit = ss.plsda("kind ~ .", data, ncomp=counts, cv=folds, calibrate=False)
    assert (fit.confusion("nested").to_numpy() == confusion_matrix(data["kind"], predicted)).all()
    assert fit.balanced_error_nested == pytest.approx(balanced_error(data, predicted))
    assert f"{fit.balanced_error_nested:.3f}" in fit.summary().as_text()


def test_nested_error_is_chance_on_noise_where_the_tuned_error_is_not():
    fits = [ss.plsda("kind ~ .", classes([30, 30], 40, seed, gap=0), cv=5) for seed in range(25)]
    assert np.mean([fit.balanced_error_nested for fit in fits]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([fit.balanced_error_cv for fit in fits]) < 0.47


def test_a_learning_formula_is_learned_in_each_fold():
    data = classes([20, 20, 20], 9)
    folds, formula = np.arange(60) % 3, "kind ~ msc(starts_with('x'))"
    fit = ss.plsda(formula, data, ncomp=3, cv=folds)
    parts = [
        ss.plsda(formula, data[folds != k], ncomp=3).predict(data[folds == k]) for k in range(3)
    ]
    assert fit.cv_predictions.equals(pd.concat(parts).sort_index())


def test_the_middle_and_the_rare_class_are_found():
    data = classes([600, 60, 600], 6, gap=4)
    fit = ss.plsda("kind ~ .", data[:400])
    assert (fit.predict(data[400:])[data["kind"][400:] == "b"] == "b").mean() > 0.9


def test_small_tight_classes_are_not_taken_for_replicates():
    x, y = make_blobs(30, cluster_std=0.1, random_state=0)
    assert ss.plsda("y ~ x", {"x": x, "y": y}).balanced_error_cv == 0


def test_calibration_makes_wide_probabilities_honest():
    gaps = {True: [], False: []}
    for seed in range(30):
        data = classes([220, 220], 100, seed)
        for calibrate, found in gaps.items():
            fit = ss.plsda("kind ~ .", data[:40], ncomp=4, calibrate=calibrate)
            right = fit.predict(data[40:]) == data["kind"][40:]
            found.append(fit.predict_proba(data[40:]).max(axis=1).mean() - right.mean())
    assert abs(np.mean(gaps[True])) < 0.04
    assert np.mean(gaps[False]) > 0.15


def test_integer_weights_give_the_classes_of_repeated_rows():
    data = classes([25, 20, 15], 7)
    weights = np.arange(60) % 3 + 1
    weighted = ss.plsda("kind ~ .", data, ncomp=2, weights=weights)
    repeated = ss.plsda("kind ~ .", data.loc[data.index.repeat(weights)], ncomp=2)
    # Only the degrees of freedom of the pooled covariance differ.
    assert_close(weighted.params[1:] / (57 / 60), repeated.params[1:] / (117 / 120))


def test_folds_are_stratified_and_repeats_are_averaged():
    data = classes([50, 5, 25], 5)
    fit = ss.plsda("kind ~ .", data, cv=5, repeats=3)
    for plan in fit._analysis.study.plans:
        assert (pd.crosstab(plan.blocks.labels, data["kind"]) == [10, 1, 5]).all(axis=None)
    assert_close(fit.confusion().sum(axis=1), [50, 5, 25])
    assert fit.cv_predictions.shape == (80, 3)


def test_a_class_missing_from_a_fold_counts_as_errors():
    data = classes([20, 20, 6], 5, gap=6)
    folds = np.where(data["kind"] == "c", 0, np.arange(46) % 4)
    fit = ss.plsda("kind ~ .", data, cv=folds)
    assert fit.confusion().loc["c", "c"] == 0
    assert "held out: c." in fit.summary().as_text()
    assert np.isfinite(fit.predict_proba()).all(axis=None)


@pytest.mark.parametrize("function", ["plsda", "simca"])
def test_rows_keep_their_index_and_the_parts_suffice(function):
    data = classes([20, 20], 6).rename(index="s{}".format)
    data["kind"] = np.where(data["kind"] == "a", 3, 7)
    fit = getattr(ss, function)("kind ~ .", data)
    new = data[:4].assign(x2=[np.nan, *data["x2"][1:4]])
    predicted = fit.predict(new)
    assert predicted.index.equals(new.index)
    assert predicted.isna().iloc[0]
    assert predicted[1:].equals(fit.predict()[1:4])
    assert len(fit.predict(new[:0])) == 0
    with pytest.raises(ss.DataError, match="s0"):
        fit.predict(new, missing="raise")
    fit.summary()
    bare = pickle.loads(pickle.dumps(type(fit)([replace(a, source=None) for a in fit._analyses])))
    assert bare.summary().as_text() == fit.summary().as_text()
    assert bare.predict(new).equals(predicted)
    assert bare.cv_table.equals(fit.cv_table)
    assert repr(bare) == repr(fit)


@pytest.mark.parametrize("function", ["plsda", "simca"])
@pytest.mark.parametrize(
    "options",
    [
        {"cv": 2},
        {"split": "forward"},
        {"select": "1se"},
        {"ncomp": 0},
        {"ncomp": 30},
        {"repeats": 2},
    ],
    ids=str,
)
def test_summaries_under_other_options(function, options):
    fit = getattr(ss, function)("kind ~ .", classes([30, 30], 4), **options)
    assert f"{fit.balanced_error_cv:.3f}" in fit.summary().as_text()


def test_without_cross_validation():
    fit = ss.plsda("kind ~ .", classes([20, 20], 4), ncomp=2, cv=False)
    assert "cv=False" in fit.summary().as_text()
    assert_close(fit.predict_proba().sum(axis=1), np.ones(40))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("kind ~ .", {"priors": {"a": 1}}, "no number for the class 'b'"),
        ("kind ~ .", {"priors": {"a": 1, "B": 1}}, "Did you mean 'b'"),
        ("kind ~ .", {"priors": {"a": 1, "b": -1}}, "positive"),
        ("kind ~ .", {"priors": [0.5, 0.5]}, "a dict"),
        ("kind ~ .", {"groups": "kind"}, "single fold"),
        ("kind ~ .", {"cv": False}, "cv=False"),
        ("kind ~ .", {"n_components": 2}, "ncomp"),
        ("kind ~ . - 1", {}, "centres"),
        ("kind ~ 1", {}, "no predictors"),
        ("x0 ~ x1", {}, "distinct values"),
    ],
)
def test_bad_input(formula, options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.plsda(formula, classes([10, 10], 3), **options)


def test_other_priors_give_the_probabilities_of_a_fit_with_those_priors():
    data, rare = classes([40, 25, 30], 6), {"a": 8, "b": 1, "c": 1}
    fit = ss.plsda("kind ~ .", data, ncomp=3, calibrate=False)
    assert_close(
        fit.predict_proba(data, priors=rare), pls_lda(data, data, 3, priors=[0.8, 0.1, 0.1])
    )
    assert_close(
        fit.predict_proba(data, priors="proportional"),
        pls_lda(data, data, 3, priors="proportional"),
    )
    assert (fit.predict(priors=rare) == fit.predict_proba(priors=rare).idxmax(axis=1)).all()
    assert "equally common" in " ".join(fit.summary().notes)
    with pytest.raises(ss.OptionError, match="no number for the class 'c'"):
        fit.predict_proba(data, priors={"a": 1, "b": 1})


def test_softening_leaves_the_priors_alone():
    data = classes([90, 10], 150, gap=0)
    fit = ss.plsda("kind ~ .", data[:80], ncomp=4, priors={"a": 0.9, "b": 0.1})
    chances = fit.predict_proba(data[80:])
    assert chances["b"].between(0.03, 0.25).all()
    assert (fit.predict(data[80:]) == chances.idxmax(axis=1)).all()
    assert fit.cv_table["balanced_error"][0] == pytest.approx(fit.balanced_error_cv)


@pytest.mark.parametrize("priors", ["equal", "proportional", {"a": 1, "b": 2, "c": 5}])
@pytest.mark.parametrize("counts", [2, [1, 2, 4]])
def test_nested_validation_repeats_the_calibration(priors, counts):
    data = classes([50, 22, 14], 40)
    folds, options = np.arange(len(data)) % 4, {"ncomp": counts, "priors": priors}
    refits = [
        ss.plsda("kind ~ .", data[folds != k], cv=folds[folds != k], **options) for k in range(4)
    ]
    predicted = pd.concat([fit.predict(data[folds == k]) for k, fit in enumerate(refits)])
    found = ss.plsda("kind ~ .", data, cv=folds, **options).confusion("nested")
    assert (found.to_numpy() == confusion_matrix(data["kind"], predicted.sort_index())).all()


def test_a_rare_class_in_wide_data_gets_its_due():
    given, missed = [], []
    for seed in range(10):
        train, new = split([90, 12], [450, 50], 100, seed)
        fit = ss.plsda("kind ~ .", train, ncomp=4)
        given.append(fit.predict_proba(new, priors={"a": 0.9, "b": 0.1})["b"].mean())
        missed.append((fit.predict(new) != new["kind"]).groupby(new["kind"]).mean())
    assert np.mean(given) == pytest.approx(0.1, abs=0.025)
    assert np.ptp(np.mean(missed, axis=0)) < 0.1
