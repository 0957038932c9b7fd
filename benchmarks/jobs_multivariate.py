"""Several responses, continuum regression and cointegration, beside their peers if any."""

import contextlib
import io
from functools import partial

import numpy as np
import pandas as pd

import shrinkstats as ss
from benchmarks.harness import Contest, External, Job
from benchmarks.simulate import correlated, fold_labels, spectra

GROUP = "several responses"


def with_responses(simulate, n, p, q):
    """Give x, q responses that share two combinations of it, a frame of both, and its formula."""
    x, first = simulate(n, p)
    random = np.random.default_rng(1)
    shared = np.c_[first, x[:, random.choice(p, 5)].sum(axis=1)]
    y = shared / shared.std(axis=0) @ random.standard_normal((2, q))
    y += 0.1 * random.standard_normal((n, q))
    responses = pd.DataFrame(y).add_prefix("y")
    data = pd.DataFrame(x).add_prefix("x").join(responses)
    return x, y, data, f"{' + '.join(responses)} ~ ."


def held_out_error(method, formula, data, **options):
    fit = method(formula, data, standardize=False, standardize_y=False, select="min", **options)
    return fit.params, fit.rsquared_cv, fit.rmse_cv**2


def pls(simulate, n, p, q, algorithm):
    """The answer is each response's held-out MSE at the best of 20 numbers of factors."""
    x, y, data, formula = with_responses(simulate, n, p, q)
    folds = fold_labels(n)

    def ikpls(n_jobs):
        from ikpls.fast_cross_validation.numpy import PLS as FastPLS
        from ikpls.numpy import PLS

        def squares(truth, predicted):
            return ((predicted - truth) ** 2).sum(axis=1)

        settings = {"algorithm": 1 if p > n else 2, "scale_X": False, "scale_Y": False}
        with contextlib.redirect_stdout(io.StringIO()):
            errors = FastPLS(**settings).cross_validate(
                x, y, 20, folds, squares, n_jobs=n_jobs, verbose=0
            )
        mse = sum(errors.values()) / n
        best = int((mse / y.var(axis=0)).sum(axis=1).argmin())
        PLS(**settings).fit(x, y, best + 1)
        return mse[best]

    arrays, in_r = {"x": x, "y": y, "folds": folds}, {"pls2": "kernelpls", "simpls": "simpls"}
    peers = {"R pls": External("multivariate.R", arrays, (in_r[algorithm], 20))}
    if algorithm == "pls2":
        peers |= {"ikpls": partial(ikpls, 1), "ikpls, 2 jobs": partial(ikpls, 2)}
    options = {"ncomp": range(1, 21), "algorithm": algorithm, "cv": folds}
    return Contest(
        lambda: held_out_error(ss.pls, formula, data, **options)[2].to_numpy(),
        peers,
        design_bytes=x.nbytes,
    )


def pcovr(n, p, q):
    """The answer is each response's held-out MSE with five factors."""
    x, y, data, formula = with_responses(correlated, n, p, q)
    folds, alpha = fold_labels(n), 0.9

    def skmatter():
        from sklearn.linear_model import LinearRegression
        from skmatter.decomposition import PCovR

        def fit(rows):
            x_mean, y_mean = x[rows].mean(axis=0), y[rows].mean(axis=0)
            xs, ys = x[rows] - x_mean, y[rows] - y_mean
            on_x, on_y = alpha / np.sum(xs**2), (1 - alpha) / np.sum(ys**2)
            regressor = LinearRegression(fit_intercept=False)
            model = PCovR(on_x / (on_x + on_y), 5, regressor=regressor, random_state=0).fit(xs, ys)
            return lambda new: model.predict(new - x_mean) + y_mean

        fit(slice(None))
        tests = (folds == fold for fold in range(10))
        return sum(((fit(~test)(x[test]) - y[test]) ** 2).sum(axis=0) for test in tests) / n

    options = {"alpha": alpha, "ncomp": 5, "cv": folds}
    return Contest(
        lambda: held_out_error(ss.pcovr, formula, data, **options)[2].to_numpy(),
        {"skmatter": skmatter},
        design_bytes=x.nbytes,
    )


def default_fit(name, simulate, q, **options):
    x, _, data, formula = with_responses(simulate, 100, 1_000, q)
    method = getattr(ss, name)
    return Contest(lambda: method(formula, data, **options).rsquared_cv, design_bytes=x.nbytes)


def johansen(n, q):
    """The answer is the trace statistics, with two lagged differences."""
    levels = np.random.default_rng(0).standard_normal((n, q)).cumsum(axis=0)
    data = pd.DataFrame(levels).add_prefix("s")

    def statsmodels():
        from statsmodels.tsa.vector_ar.vecm import coint_johansen

        return coint_johansen(levels, 0, 2).lr1

    return Contest(
        lambda: ss.johansen(".", data, lags=2).statistics["trace"].to_numpy(),
        {"statsmodels": statsmodels},
        design_bytes=levels.nbytes,
    )


def pls_job(simulate, n, p, q, algorithm):
    name = f"{algorithm.upper()}, 10 folds, 20 factors, {simulate.__name__} {n:,} × {p:,}"
    make = partial(pls, simulate, n, p, q, algorithm)
    return Job(f"{name}, {q} responses", make, 2, group=GROUP)


def default_job(name, simulate, q, **options):
    label = f"{name}, tuned, {simulate.__name__} 100 × 1,000, {q} response{'s' * (q > 1)}"
    return Job(label, partial(default_fit, name, simulate, q, **options), budget=2, group=GROUP)


JOBS = [
    pls_job(spectra, 300, 2_000, 3, "pls2"),
    pls_job(correlated, 10_000, 200, 10, "pls2"),
    pls_job(spectra, 300, 2_000, 3, "simpls"),
    Job("PCovR, 10 folds, 200 × 1,000, 3 responses", partial(pcovr, 200, 1_000, 3), 2, group=GROUP),
    Job("PCovR, 10 folds, 5,000 × 100, 3 responses", partial(pcovr, 5_000, 100, 3), 2, group=GROUP),
    default_job("continuum", spectra, 1),
    default_job("continuum", spectra, 3),
    default_job("continuum", correlated, 3),
    default_job("pcovr", spectra, 3),
    default_job("rrr", spectra, 5, delta=None),
    default_job("curds_whey", spectra, 5),
    Job("Johansen's tests, 500 × 5", partial(johansen, 500, 5), 1, group=GROUP),
    Job("Johansen's tests, 100,000 × 10", partial(johansen, 100_000, 10), 2, group=GROUP),
]
