"""Folds, selection rules, nesting and refits."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection

import shrinkstats as ss
from tests.simulate import assert_close, predictors, table

DELTAS = [0.1, 1, 10, 100]


def test_default_folds():
    assert ss.ridge("y ~ .", table(50, 3)).cv.description == "leave-one-out"
    folds = ss.ridge("y ~ .", table(51, 3)).cv.folds
    assert sorted(folds.value_counts()) == [5] * 9 + [6]
    assert folds.equals(ss.pls("y ~ .", table(51, 3)).cv.folds)
    assert not folds.equals(ss.ridge("y ~ .", table(51, 3), seed=1).cv.folds)


def test_ordered_splits():
    def folds(split):
        return ss.ols("y ~ x0", table(12, 1), cv=3, split=split).cv.folds.tolist()

    assert folds("contiguous") == [0] * 4 + [1] * 4 + [2] * 4
    assert folds("interleaved") == [0, 1, 2] * 4
    assert folds("forward") == [-1] * 3 + [0] * 3 + [1] * 3 + [2] * 3


def test_groups_and_strata():
    data = table(120, 3).assign(batch=np.arange(120) // 2, kind=np.arange(120) // 2 % 3)
    fit = ss.ridge("y ~ .", data, groups="batch", strata="kind", cv=5)
    assert list(fit.params.index) == ["Intercept", "x0", "x1", "x2"]
    assert (fit.cv.folds.groupby(data["batch"]).nunique() == 1).all()
    assert (pd.crosstab(fit.cv.folds, data["kind"]) == 8).all(axis=None)


def test_repeats_average_the_rounds():
    data = table(40, 4)
    fit = ss.ridge("y ~ .", data, delta=DELTAS, cv=4, repeats=3)
    each = [ss.ridge("y ~ .", data, delta=DELTAS, cv=fit.cv.folds[r]) for r in range(3)]
    assert_close(fit.cv.table["mse"], np.mean([one.cv.table["mse"] for one in each], axis=0))
    assert_close(fit.rsquared_nested, np.mean([one.rsquared_nested for one in each]))
    assert fit.cv.predictions.shape == (40, 3)


@pytest.mark.parametrize("n", [40, 2000])
@pytest.mark.parametrize(
    "splitter",
    [
        model_selection.TimeSeriesSplit(4, gap=2),
        model_selection.ShuffleSplit(4, test_size=0.3, train_size=0.5, random_state=0),
        model_selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    ],
)
def test_splitters_are_taken_literally(splitter, n):
    data = table(n, 8)
    residuals = pd.concat(
        data["y"].iloc[test] - ss.pls("y ~ .", data.iloc[train], ncomp=2).predict(data.iloc[test])
        for train, test in splitter.split(data)
    )
    fit = ss.pls("y ~ .", data, ncomp=2, cv=splitter)
    total = ((data["y"][residuals.index] - data["y"].mean()) ** 2).sum()
    assert_close(fit.rsquared_cv, 1 - (residuals**2).sum() / total)
    assert ss.pls("y ~ .", data, cv=splitter).rsquared_nested > 0


def test_forward_nesting_uses_only_the_past():
    data = table(50, 4)
    fit = ss.ridge("y ~ .", data, delta=DELTAS, cv=4, split="forward")
    residuals = pd.concat(
        data["y"][10 * k : 10 * k + 10]
        - ss.ridge(
            "y ~ .", data[: 10 * k], delta=DELTAS, cv=np.arange(10 * k) // 10, split="forward"
        ).predict(data[10 * k : 10 * k + 10])
        for k in (2, 3, 4)
    )
    total = ((data["y"][20:] - data["y"].mean()) ** 2).sum()
    assert_close(fit.rsquared_nested, 1 - (residuals**2).sum() / total)


@pytest.mark.parametrize("select", ["1se", "gcv", "reml", "hkb", "bic"])
def test_nesting_repeats_each_rule(select):
    data, folds = table(40, 6, noise=2), np.arange(40) % 5
    options = {"select": select} | ({"delta": DELTAS} if select in ("1se", "bic") else {})
    literal = pd.concat(
        ss.ridge("y ~ .", data[folds != k], cv=folds[folds != k], **options).predict(
            data[folds == k]
        )
        for k in range(5)
    )
    expected = 1 - ((data["y"] - literal) ** 2).mean() / data["y"].var(ddof=0)
    assert_close(ss.ridge("y ~ .", data, cv=folds, **options).rsquared_nested, expected, 1e-6)


def test_one_se_rule():
    data, folds = table(43, 6, noise=2), np.arange(43) % 5
    best, simple = (ss.ridge("y ~ .", data, cv=folds, select=rule) for rule in ("min", "1se"))
    by_fold = ((data["y"] - best.cv.predictions) ** 2).groupby(folds)
    spread = np.average((by_fold.mean() - best.rmse_cv**2) ** 2, weights=by_fold.size())
    row = best.cv.table.iloc[best.cv.best]
    assert_close(row["mse_se"], np.sqrt(spread / 4))
    assert (
        simple.delta == best.cv.table.query(f"mse <= {row['mse'] + row['mse_se']}")["delta"].max()
    )
    assert simple.delta > best.delta


def test_mean_only_q2():
    fit = ss.pls("y ~ .", table(20, 3), ncomp=0)
    assert_close(fit.rsquared_cv, 1 - (20 / 19) ** 2)


def test_grids_extend():
    random = np.random.default_rng(0)
    x = random.standard_normal((300, 30)) * np.geomspace(30, 1, 30)
    data = (
        pd.DataFrame(x).add_prefix("x").assign(y=x[:, 18] + x[:, 26] + random.normal(0, 0.1, 300))
    )
    assert ss.pcr("y ~ .", data, standardize=False).ncomp > 25
    exact = table(3000, 6, noise=1e-5).eval("x6 = x0 + x1")
    fit = ss.ridge("y ~ .", exact)
    assert fit.rmse_cv < 1.1e-5


def test_boundaries_are_stated():
    notes = ss.ridge("y ~ .", table(30, 4), delta=[50, 100]).summary().notes
    assert any("boundary" in note for note in notes)


def test_leave_one_out_shortcut_is_stated_only_when_approximate():
    def notes(shape, **options):
        fit = ss.ridge("y ~ .", table(*shape), cv="loo", **options)
        return " ".join(fit.summary(nested=False).notes)

    assert "full-sample column scales" in notes((1500, 60))
    assert "full-sample" not in notes((1500, 60), standardize=False) + notes((40, 6))


@pytest.mark.parametrize("delta", [0, 1e-12, 1])
@pytest.mark.parametrize("p", [4, 30])
def test_leave_one_out_shortcut_with_a_row_of_full_leverage(p, delta):
    data = table(15, p).assign(x0=(np.arange(15) == 3) * 1.0)
    options = {"delta": delta, "standardize": False}
    literal = [
        ss.ridge("y ~ .", data.drop(i), **options).predict(data.loc[[i]])[i] for i in range(15)
    ]
    fit = ss.ridge("y ~ .", data, **options)
    assert_close(fit.cv.predictions, literal)
    assert_close(fit.rmse_cv, np.sqrt(np.mean((data["y"] - literal) ** 2)))


def replicated(samples, copies, p, noise):
    data = table(samples, p).loc[np.repeat(np.arange(samples), copies)].reset_index(drop=True)
    columns = predictors(data).columns
    data[columns] += noise * np.random.default_rng(1).standard_normal((len(data), p))
    return data, np.repeat(np.arange(samples), copies)


@pytest.mark.parametrize(
    ("samples", "p", "noise"), [(15, 60, 0), (15, 60, 0.5), (80, 8, 0.05), (8, 40, 0.1)]
)
def test_replicates_stay_together(samples, p, noise):
    data, sample = replicated(samples, 3, p, noise)
    fit = ss.pls("y ~ .", data)
    assert fit.rsquared_cv == ss.pls("y ~ .", data, groups=sample).rsquared_cv
    assert f"{3 * samples} rows are evident replicates, in {samples} sets" in str(
        fit.summary().notes
    )
    for literal in ({"groups": False}, {"cv": "loo"}):
        assert ss.pls("y ~ .", data, **literal).cv.folds.groupby(sample).nunique().max() > 1


def test_a_few_near_replicates_among_rounded_responses():
    data = table(150, 30).round({"y": 0})
    data = pd.concat([data, data[:4].assign(x0=data["x0"][:4] + 0.01)], ignore_index=True)
    assert "8 rows are evident replicates" in str(ss.ridge("y ~ .", data).summary().notes)


@pytest.mark.parametrize("p", [2, 5, 40])
@pytest.mark.parametrize("rounding", [np.sign, np.round, lambda y: y.round(1)])
def test_ties_in_the_response_are_not_replicates(rounding, p):
    data = table(300, p).assign(y=lambda frame: rounding(frame["y"] - 3))
    assert "replicates" not in str(ss.ridge("y ~ .", data).summary(nested=False).notes)


def test_refit_keeps_the_folds_and_lists_the_exclusions():
    data = table(60, 4).rename(index="s{}".format)
    fit = ss.ridge("y ~ .", data)
    again = fit.refit(drop=["s3", "s40"])
    folds = fit.cv.folds.drop(["s3", "s40"])
    assert again.cv.folds.equals(folds)
    assert_close(again.params, ss.ridge("y ~ .", data.drop(["s3", "s40"]), cv=folds).params)
    assert "s3, s40, s7" in str(again.refit(drop="s7").summary().notes)
    assert fit.refit(delta=2, cv=3).cv.description == "3 folds"


def test_fixed_tuning_runs_no_validation_until_asked():
    calls = []

    def criterion(r2, variance):
        calls.append(r2)
        return r2

    fit = ss.lsrr("y ~ .", table(12, 3), criterion=criterion)
    repr(fit)
    for_one_fit = len(calls)
    assert fit.rsquared_cv < 1
    assert len(calls) > 6 * for_one_fit


def test_summary_leaves_out_slow_nesting():
    text = ss.ridge("y ~ .", table(50, 8000)).summary().as_text()
    assert "allows for tuning" not in text
    assert "summary(nested=True)" in text


def test_progress_bar(capsys):
    ss.pls("y ~ .", table(20, 3))
    assert capsys.readouterr().err == ""
    ss.pls("y ~ .", table(20, 3), progress=True)
    assert "Cross-validating" in capsys.readouterr().err
