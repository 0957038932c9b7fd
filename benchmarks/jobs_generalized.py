"""Logistic and Poisson fits beside their peers, each with its default grid and tolerances.

The answer is the least held-out mean deviance, on the same ten folds.
"""

import warnings
from functools import partial

import numpy as np
from scipy.special import expit

import shrinkstats as ss
from benchmarks.harness import Contest, External, Job
from benchmarks.simulate import correlated, fold_labels, frame, spectra

GROUP = "families"


def with_outcomes(simulate, n, p, family):
    x, signal = simulate(n, p)
    signal, random = (signal - signal.mean()) / signal.std(), np.random.default_rng(2)
    if family == "binomial":
        return x, random.binomial(1, expit(2 * signal))
    return x, random.poisson(np.exp(0.5 + 0.5 * signal))


def glum(x, y, folds, family, l1_ratio):
    from glum import GeneralizedLinearRegressorCV
    from sklearn.model_selection import PredefinedSplit

    model = GeneralizedLinearRegressorCV(
        family=family, l1_ratio=l1_ratio, cv=PredefinedSplit(folds), scale_predictors=True
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(x, y)
    return model.deviance_path_.mean(axis=0).min()


def skglm(x, y, folds, lams):
    """It has no grid of its own for this, so it walks ours, from warm starts."""
    from skglm import SparseLogisticRegression

    deviances = np.zeros(len(lams))
    for test in folds == np.unique(folds)[:, None]:
        scaled = (x - x[~test].mean(axis=0)) / x[~test].std(axis=0)
        model, train = SparseLogisticRegression(warm_start=True), np.asfortranarray(scaled[~test])
        for k, lam in enumerate(lams):
            model.set_params(alpha=lam / (2 * len(train))).fit(train, y[~test])
            eta = scaled[test] @ model.coef_.ravel() + model.intercept_
            deviances[k] += 2 * (np.logaddexp(0, eta) - y[test] * eta).sum()
    return deviances.min() / len(y)


def contest(method, family, simulate, n, p):
    x, y = with_outcomes(simulate, n, p, family)
    data, folds, alpha = frame(x, y), fold_labels(n), int(method is ss.lasso)

    def table():
        fit = method("y ~ .", data, family=family, cv=folds)
        _ = fit.params
        return fit.cv_table

    peers = {
        "cv.glmnet": External("generalized.R", {"x": x, "y": y, "folds": folds}, (family, alpha)),
        "glum": partial(glum, x, y, folds, family, alpha),
    }
    if simulate is spectra and not alpha:  # its own grid ends long before the best δ
        arrays = {"x": x, "y": y, "folds": folds, "lambdas": table()["delta"].to_numpy()[1:] / n}
        peers["cv.glmnet on our grid"] = External("generalized.R", arrays, (family, alpha, "given"))
    if alpha and family == "binomial":
        peers["skglm"] = partial(skglm, x, y, folds, table()["lam"].to_numpy())
    return Contest(lambda: table()["deviance"].min(), peers, design_bytes=x.nbytes, patience=60)


SHAPES = [(correlated, 200, 2_000), (correlated, 2_000, 200), (correlated, 20_000, 100)]
JOBS = [
    Job(
        f"{family} {method.__name__}, 10 folds, {simulate.__name__} {n:,} × {p:,}",
        partial(contest, method, family, simulate, n, p),
        target if family == "binomial" else 2,
        group=GROUP,
    )
    for family, shapes in [("binomial", [*SHAPES, (spectra, 200, 200)]), ("poisson", SHAPES[:2])]
    for method, target in [(ss.lasso, 2), (ss.ridge, 4)]
    for simulate, n, p in shapes
]
