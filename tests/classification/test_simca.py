import numpy as np
import pandas as pd
import pytest
import scipy.stats

import shrinkstats as ss
from benchmarks.classifier_rates import split
from shrinkstats.classification.acceptance import CombinedLaw
from shrinkstats.inference.distance_laws import HeldOutLaw
from tests.classification.common import classes, pca_distances
from tests.simulate import assert_close, predictors


@pytest.mark.parametrize(
    ("sizes", "p", "scale"),
    [([30, 25], 8, True), ([20, 20], 90, True), ([20, 20], 90, False), ([600, 500], 10, True)],
)
def test_separate_tests_match_literal_refits(sizes, p, scale):
    data = classes(sizes, p)
    x, folds = predictors(data).to_numpy(), np.arange(len(data)) % 5
    fit = ss.simca(
        "kind ~ .", data, ncomp={"a": 2, "b": 3}, cv=folds, standardize=scale, distance="separate"
    )
    accepted = {}
    for label, k in fit.ncomp.items():
        own, found = (data["kind"] == label).to_numpy(), fit.distances(data)[label]
        t2, q = pca_distances(x[own], x, k, scale)
        assert_close(found["t2"], t2)
        assert_close(found["q"], q)
        n = own.sum()
        limit = k * (n**2 - 1) / (n * (n - k)) * scipy.stats.f.ppf(0.975, k, n - k)
        held_out = [
            pca_distances(x[own & (folds != j)], x[own & (folds == j)], k, scale)[1]
            for j in range(5)
        ]
        q_limit = HeldOutLaw.of(np.concatenate(held_out)).limit(0.025)
        assert_close(found[["t2_limit", "q_limit"]].iloc[0], [limit, q_limit])
        accepted[label] = (t2 <= limit) & (q <= q_limit)
    assert fit.tuning == {"ncomp": {"a": 2, "b": 3}}
    assert (fit.membership(data).to_numpy(bool) == pd.DataFrame(accepted)).all(axis=None)


@pytest.mark.parametrize(("sizes", "p"), [([59, 39], 8), ([39, 59], 120), ([39, 39, 200], 6)])
@pytest.mark.parametrize("scale", [True, False])
def test_the_combined_limit_is_a_rank_of_literal_held_out_sums(sizes, p, scale):
    data = classes(sizes, p)
    x, folds = predictors(data).to_numpy(), np.arange(len(data)) % 5
    fit = ss.simca("kind ~ .", data, ncomp=2, cv=folds, standardize=scale)

    def rule(held_out):
        mean = held_out.mean(axis=0)
        weights = (2 * mean**2 / held_out.var(axis=0, ddof=1)).clip(1, 250) / mean
        return weights, np.quantile(held_out @ weights, 0.95, method="weibull")

    for label in "ab":
        own = (data["kind"] == label).to_numpy()
        held_out = [
            np.transpose(pca_distances(x[own & (folds != j)], x[own & (folds == j)], 2, scale))
            for j in range(5)
        ]
        weights, limit = rule(np.vstack(held_out))
        relative = np.transpose(pca_distances(x[own], x, 2, scale)) @ weights / limit
        assert_close(fit.distances(data)[label]["distance"], relative)
        assert (fit.membership(data)[label] == (relative <= 1)).all()
        others = [rule(np.vstack(held_out[:j] + held_out[j + 1 :])) for j in range(5)]
        beyond = [rows @ w > most for rows, (w, most) in zip(held_out, others, strict=True)]
        assert fit.rejection_rate[label] == pytest.approx(np.concatenate(beyond).mean())
    assert "Held-out members rejected at 0.05" in fit.summary(nested=False).as_text()


@pytest.mark.parametrize(
    ("n", "alpha"), [(3, 0.05), (12, 0.05), (70, 0.001), (500, 0.05), (9, 0.95)]
)
def test_the_pvalue_at_the_limit_is_alpha(n, alpha):
    law = CombinedLaw.of(np.random.default_rng(0).chisquare([2, 9], (n, 2)), n)
    assert_close(law.pvalue(np.diag(law.limit(alpha) / law.weights)), [alpha, alpha])


def test_heavy_tailed_members_are_rejected_at_about_alpha():
    rates = []
    for seed in range(12):
        train, new = split([80, 80], [300, 0], 10, seed, heavy=True)
        rates.append(1 - ss.simca("kind ~ .", train, ncomp=2).membership(new)["a"].mean())
    assert 0.03 < np.mean(rates) < 0.07


def test_many_small_classes_match_literal_refits_and_get_a_short_summary():
    random, codes = np.random.default_rng(0), np.repeat(np.arange(20), 8)
    x = random.normal(size=(160, 5)) + 3 * random.normal(size=(20, 5))[codes]
    data = pd.DataFrame(x).add_prefix("x").assign(kind=codes)
    fit = ss.simca("kind ~ .", data, ncomp=1, cv=4)
    assert_close(fit.distances()[7][["t2", "q"]].T, pca_distances(x[codes == 7], x, 1))
    assert "the 12 worst of 20 classes" in fit.summary(nested=False).as_text()


@pytest.mark.parametrize("terms", [".", "msc(starts_with('x'))"])
def test_nested_confusion_is_that_of_whole_refits(terms):
    data = classes([30, 30, 30], 7, gap=2.5)
    folds, formula, counts = np.arange(90) % 5, f"kind ~ {terms}", [0, 1, 2, 4]
    refits = [
        ss.simca(formula, data[folds != k], ncomp=counts, cv=folds[folds != k]) for k in range(5)
    ]
    predicted = pd.concat([fit.predict(data[folds == k]) for k, fit in enumerate(refits)])
    expected = pd.crosstab(data["kind"], predicted.astype(object).fillna("(none)"))
    found = ss.simca(formula, data, ncomp=counts, cv=folds).confusion("nested")
    assert (found == expected.reindex_like(found).fillna(0)).all(axis=None)


@pytest.mark.parametrize(("n", "p"), [(20, 50), (100, 10), (40, 2)])
def test_about_alpha_of_new_members_are_rejected(n, p):
    rejected = []
    for seed in range(15):
        data = classes([n + 200] * 2, p, seed, gap=3)
        train = data.groupby("kind").head(n)
        new = data.drop(train.index)
        membership = ss.simca("kind ~ .", train).membership(new)
        rejected += [1 - membership[label][new["kind"] == label].mean() for label in "ab"]
    assert 0.02 < np.mean(rejected) < 0.08


def test_a_row_may_belong_to_both_classes_or_to_neither():
    data = classes([40, 40], 6, gap=0.2)
    fit = ss.simca("kind ~ .", data, ncomp=2)
    new = pd.DataFrame([predictors(data).mean(), predictors(data).max() * 3])
    assert fit.membership(new).sum(axis=1).tolist() == [2, 0]
    assert fit.predict(new).isna().tolist() == [False, True]
    assert fit.predict(new, force=True).notna().all()


def test_a_column_that_is_constant_in_a_class_still_counts():
    data = classes([40, 40], 4, gap=0)
    data["x4"] = np.where(data["kind"] == "a", 0.0, 5 + data["x0"] / 20)
    fit = ss.simca("kind ~ .", data)
    assert fit.acceptance().loc["b", "a"] == 0


def test_the_table_agrees_with_the_acceptances():
    fit = ss.simca("kind ~ .", classes([30, 20, 25], 6))
    shares = fit.acceptance().div([30, 20, 25], axis=0)
    for label, k in fit.ncomp.items():
        rows = fit.cv_table[fit.cv_table["class"] == label].set_index("ncomp")
        assert rows["error"].round(12).idxmin() == k
        assert rows.loc[k, "sensitivity"] == pytest.approx(shares.loc[label, label])
        assert rows.loc[k, "specificity"] == pytest.approx(1 - shares[label].drop(label).mean())
    assert fit.cv_predictions.isna().sum() == fit.confusion()["(none)"].sum()


@pytest.mark.parametrize(
    ("sizes", "options", "message"),
    [
        ([20, 2], {}, "class 'b' .2 rows. is too small"),
        ([20, 1], {}, "class 'b' .1 rows. is too small"),
        ([20, 20], {"ncomp": {"z": 1}}, "'z', which is not a class"),
        ([20, 20], {"alpha": 5}, "alpha"),
        ([20, 20], {"distance": "both"}, "'combined' or 'separate'"),
        ([20, 20], {"cv": False}, "cv=False"),
        ([20, 20], {"select": "aic"}, "select"),
    ],
)
def test_bad_input(sizes, options, message):
    with pytest.raises(ss.ShrinkstatsError, match=message):
        ss.simca("kind ~ .", classes(sizes, 3), **options)


def test_the_smallest_class_has_a_summary():
    assert "under 5 rows: b" in ss.simca("kind ~ .", classes([20, 3], 3)).summary().as_text()
