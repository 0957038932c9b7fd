"""Calls with default options, beside release 0.1.0. A fit's answer is its held-out RMSE."""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd

import shrinkstats as ss
from benchmarks.harness import Contest, External, Job
from benchmarks.simulate import fine_spectra, fold_labels, frame, genotypes


def fitting(method, simulate, n, p, **options):
    x, y = simulate(n, p)
    data = frame(x, y)
    return Contest(lambda: method("y ~ .", data, **options).rmse_cv, design_bytes=x.nbytes)


def after_fitting(fit, use):
    """Time only the first use of a fresh fit."""

    def ours():
        fitted = fit()
        start = time.perf_counter()
        use(fitted)
        return time.perf_counter() - start

    return Contest(ours, distance=lambda *_: np.nan, times_itself=True)


def summary(method, formula, data):
    return after_fitting(partial(method, formula, data), lambda fit: fit.summary())


def first_intervals(method, simulate, n, p):
    data = frame(*simulate(n + 100, p))
    fit = partial(method, "y ~ .", data[:n])
    return after_fitting(fit, lambda fitted: fitted.get_prediction(data[n:]).summary_frame())


def many_responses():
    random = np.random.default_rng(0)
    x = random.standard_normal((300, 30))
    y = x[:, :5] @ random.standard_normal((5, 200)) + random.standard_normal((300, 200))
    x, y = pd.DataFrame(x).add_prefix("x"), pd.DataFrame(y).add_prefix("y")
    return summary(ss.pcovr, f"{' + '.join(y)} ~ .", x.join(y))


def many_classes():
    random, kinds = np.random.default_rng(0), np.arange(1000) // 10
    x = 3 * random.standard_normal((100, 20))[kinds] + random.standard_normal((1000, 20))
    return summary(ss.simca, "y ~ .", frame(x, [f"class {kind}" for kind in kinds]))


def beside_glmnet(simulate, n, p):
    x, y = simulate(n, p)
    data, folds = frame(x, y), fold_labels(n)
    peer = External("generalized.R", {"x": x, "y": y, "folds": folds}, ("gaussian", 0))
    return Contest(lambda: ss.ridge("y ~ .", data, cv=folds).rmse_cv ** 2, {"cv.glmnet": peer})


def beside_baseline(name, make):
    contest = make()
    contest.peers["0.1.0"] = External("baseline.py", {}, (name,), sys.executable, "BASELINE_PYTHON")
    contest.patience = 60
    return contest


SOIL, CORN, GENES = (fine_spectra, 645, 700), (fine_spectra, 80, 700), (genotypes, 600, 20_000)
_FASTER = [
    ("ridge, spectra 645 × 700", partial(fitting, ss.ridge, *SOIL), 4),
    ("ridge, genotypes 600 × 20,000", partial(fitting, ss.ridge, *GENES), 2),
    ("pls, genotypes 600 × 20,000", partial(fitting, ss.pls, *GENES), 4),
    ("pcr, unscaled spectra 645 × 700", partial(fitting, ss.pcr, *SOIL, standardize=False), 3),
    ("elastic_net, spectra 80 × 700", partial(fitting, ss.elastic_net, *CORN), 4),
    ("elastic_net, spectra 645 × 700", partial(fitting, ss.elastic_net, *SOIL), 4),
    (
        "continuum's summary, Tecator",
        lambda: summary(ss.continuum, "fat ~ cols(850, 1050)", ss.datasets.tecator()),
        3,
    ),
    ("first intervals, ridge, genotypes", partial(first_intervals, ss.ridge, *GENES), 5),
    ("first intervals, lasso, genotypes", partial(first_intervals, ss.lasso, *GENES), 5),
    ("first intervals, ridge, spectra", partial(first_intervals, ss.ridge, *SOIL), 5),
    ("first intervals, lasso, spectra", partial(first_intervals, ss.lasso, *SOIL), 5),
]
JOBS = [
    *(
        Job(name, partial(beside_baseline, name, make), target=target, group="defaults")
        for name, make, target in _FASTER
    ),
    Job(
        "ridge, spectra 645 × 700, beside glmnet",
        partial(beside_glmnet, *SOIL),
        2,
        group="defaults",
    ),
    Job("pcovr's summary, 300 × 30, 200 responses", many_responses, budget=5, group="defaults"),
    Job("simca's summary, 100 classes of 10 rows", many_classes, budget=4, group="defaults"),
]
