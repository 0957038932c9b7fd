"""What both classifiers offer besides their classes: test sets, outliers, refits and files."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import balanced_accuracy_score

import shrinkstats as ss
from tests.classification.common import classes, pca_distances
from tests.simulate import assert_close, predictors

EVERY = classes([50, 45, 40, 10], 8, gap=2.5)
TRAIN, TEST = EVERY[:90].query("kind != 'd'"), EVERY[90:]
BOTH = pytest.mark.parametrize("method", [ss.plsda, ss.simca])


@BOTH
def test_a_test_set_is_counted_as_predict_classifies_it(method):
    fit, test = method("kind ~ .", TRAIN), TEST.copy()
    test.iloc[0, 0], test.iloc[1, -1] = np.nan, None
    rows, found = test[2:], fit.validate(test)
    with warnings.catch_warnings(action="ignore"):
        said = fit.predict(rows).astype(object).fillna("(none)")
    table = fit.confusion(test)
    assert list(table.index) == list("abcd")
    assert (table == pd.crosstab(rows["kind"], said).reindex_like(table).fillna(0)).all(axis=None)
    assert table.equals(fit.confusion(test=test))
    known = rows["kind"] != "d"
    assert found[["n", "n_dropped", "n_foreign"]].tolist() == [len(rows), 2, (~known).sum()]
    with warnings.catch_warnings(action="ignore"):
        accuracy = balanced_accuracy_score(rows["kind"][known], said[known])
    assert found["balanced_error"] == pytest.approx(1 - accuracy)
    takes = fit.membership(rows)["b"] if method is ss.simca else said == "b"
    assert found["sensitivity[b]"] == pytest.approx(takes[rows["kind"] == "b"].mean())
    assert found["specificity[b]"] == pytest.approx(1 - takes[rows["kind"] != "b"].mean())
    assert found["outlying"] == (fit.outliers(rows)["outlier"] != "none").mean()
    with pytest.raises(ss.DataError, match="needs the true class"):
        fit.validate(predictors(test))


@pytest.mark.parametrize("formula", ["I(x0 > 10) ~ x1 + x2", "code ~ x1 + x2"])
def test_classes_that_are_not_text_are_read_from_a_test_set(formula):
    data = EVERY.assign(code=1 + (EVERY["x0"] > 10))
    fit = ss.plsda(formula, data)
    assert fit.confusion(data).equals(fit.confusion("training"))


@BOTH
def test_a_refit_is_the_fit_to_the_remaining_rows(method):
    data = TRAIN.assign(fold=np.arange(len(TRAIN)) % 4)
    own = {"priors": {"a": 1, "b": 2, "c": 3}} if method is ss.plsda else {"ncomp": {"a": 1}}
    again = method("kind ~ .", data, cv="fold").refit(data.index[:5], standardize=False, **own)
    direct = method("kind ~ .", data[5:], cv="fold", standardize=False, **own)
    assert_close(again.loadings, direct.loadings)
    assert again.refit().cv_table.equals(direct.cv_table)
    assert "excluded" in again.summary().as_text()


@BOTH
@pytest.mark.parametrize("terms", [".", "msc(starts_with('x'))"])
def test_contributions_sum_to_the_distances(method, terms):
    fit = method(f"kind ~ {terms}", TRAIN, ncomp=2)
    label, new = TRAIN.index[3], TEST[:1]
    assert_close(
        fit.contributions(label).sum(), fit.outliers().loc[label, ["t2", "q"]].astype(float)
    )
    assert_close(fit.contributions(new).sum(), fit.outliers(new)[["t2", "q"]].iloc[0])


def test_plsda_measures_outliers_as_pls_does_and_warns_of_foreign_rows():
    data = TRAIN.query("kind != 'c'").assign(fold=lambda rows: np.arange(len(rows)) % 5)
    fit = ss.plsda("kind ~ .", data, ncomp=2, cv="fold")
    peer = ss.pls("I(kind == 'a') ~ .", data, ncomp=2, cv="fold")
    new = pd.concat(
        [predictors(data[:3]), predictors(data[3:5]) * 5, predictors(data[5:6]) * np.nan]
    )
    pd.testing.assert_frame_equal(fit.outliers(new), peer.outliers(new))
    with pytest.warns(UserWarning, match="2 of the 6 rows are unlike"):
        fit.predict_proba(new)
    with warnings.catch_warnings(action="error"):
        fit.predict(data)


def test_simca_judges_its_rows_held_out_and_has_each_class_s_components():
    folds, x = np.arange(len(TRAIN)) % 4, predictors(TRAIN).to_numpy()
    fit, own = ss.simca("kind ~ .", TRAIN, ncomp=2, cv=folds), (TRAIN["kind"] == "b").to_numpy()
    found = fit.outliers()[own & (folds == 1)]
    assert_close(
        found[["t2", "q"]].T, pca_distances(x[own & (folds != 1)], x[own & (folds == 1)], 2)
    )
    flagged = (fit.outliers()["outlier"] != "none")[own]
    assert flagged.sum() == own.sum() - fit.acceptance().loc["b", "b"]
    scaled = (x - x[own].mean(axis=0)) / x[own].std(axis=0)
    directions = np.linalg.svd(scaled[own])[2][:2].T
    assert_close(fit.loadings["b"].abs(), np.abs(directions))
    assert_close(fit.scores["b"], scaled @ fit.loadings["b"].to_numpy())
    assert ((fit.outliers(TEST)["outlier"] != "none") == fit.predict(TEST).isna()).all()


@pytest.mark.parametrize("scale", [True, False])
def test_one_class_finds_its_rank_and_is_the_same_model_as_among_others(scale):
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 3)) @ random.normal(size=(3, 100)) + random.normal(size=(60, 100))
    data = pd.DataFrame(x).add_prefix("x").assign(fold=np.arange(60) % 5)
    fit = ss.simca("~ .", data[:40], cv="fold", standardize=scale)
    assert fit.ncomp.tolist() == [3]
    both = data.assign(kind=["a"] * 40 + ["b"] * 20)
    peer = ss.simca("kind ~ .", both, ncomp=3, cv="fold", standardize=scale)
    assert_close(fit.pvalues(data)["member"], peer.pvalues(data)["a"])
    assert fit.validate(data)["outlying"] == fit.predict(data).isna().mean()
    assert fit.confusion(data).sum(axis=None) == 60
    assert "Balanced" not in fit.summary().as_text()


@pytest.mark.parametrize(
    ("method", "formula"),
    [(ss.plsda, "kind ~ ."), (ss.simca, "kind ~ ."), (ss.simca, "~ . - kind")],
)
def test_every_plot_that_is_listed_is_drawn(method, formula):
    fit = method(formula, TRAIN, ncomp=[2, 3])
    for line in repr(fit.plot).splitlines()[1:]:
        name = line.split("(")[0].removeprefix(".plot.")
        assert getattr(fit.plot, name)(ax=Figure().add_subplot()).has_data(), name
    assert "Test" in fit.plot.confusion(TEST, ax=Figure().add_subplot()).get_title()
