"""Ridge, PLS, PCR and least squares beside their peers. The answer is the least held-out MSE."""

import contextlib
import io
from functools import partial

import numpy as np

import shrinkstats as ss
from benchmarks.harness import Contest, External, Job
from benchmarks.simulate import correlated, fold_labels, frame, spectra


def tuned(method, data, **options):
    fit = method("y ~ .", data, select="min", **options)  # as the peers choose
    return fit.params, fit.rsquared_cv, fit.rmse_cv**2


def ridge_loo(n, p, simulate=correlated):
    x, y = simulate(n, p)
    data, deltas = frame(x, y), np.logspace(-2, 5, 100)

    def scikit_learn(mode):
        from sklearn.linear_model import RidgeCV

        return -RidgeCV(deltas, gcv_mode=mode).fit(x, y).best_score_

    peers = {"scikit-learn": partial(scikit_learn, "auto")}
    if p < n <= 3000:
        peers["scikit-learn, eigen"] = partial(scikit_learn, "eigen")
    return Contest(
        lambda: tuned(ss.ridge, data, delta=deltas, cv="loo", standardize=False)[2],
        peers,
        design_bytes=x.nbytes,
    )


def ridge_folds(n, p):
    x, y = correlated(n, p)
    data, folds, deltas = frame(x, y), fold_labels(n), np.logspace(-2, 5, 100)

    def himalaya():
        from himalaya.kernel_ridge import KernelRidgeCV
        from sklearn.model_selection import PredefinedSplit

        fit = KernelRidgeCV(deltas, fit_intercept=True, cv=PredefinedSplit(folds)).fit(
            x, y[:, None]
        )
        return -fit.cv_scores_.item()

    def scikit_learn():
        from sklearn.linear_model import Ridge

        # A copy of the response for each penalty lets one decomposition a fold serve them all.
        copies, press = np.tile(y[:, None], len(deltas)), 0
        for test in (folds == fold for fold in range(10)):
            fit = Ridge(deltas, solver="svd").fit(x[~test], copies[~test])
            press += ((fit.predict(x[test]) - copies[test]) ** 2).sum(axis=0)
        Ridge(deltas[press.argmin()]).fit(x, y)
        return press.min() / n

    # himalaya's hat matrices do not fit in memory on tall data.
    peers = {"scikit-learn": scikit_learn} | ({"himalaya": himalaya} if p > n else {})
    return Contest(
        lambda: tuned(ss.ridge, data, delta=deltas, cv=folds, standardize=False)[2],
        peers,
        design_bytes=x.nbytes,
    )


def ikpls_peer(x, y, folds, ncomp, scale, algorithm, n_jobs):
    from ikpls.fast_cross_validation.numpy import PLS as FastPLS
    from ikpls.numpy import PLS

    settings = {"algorithm": algorithm, "scale_X": scale, "scale_Y": False}
    with contextlib.redirect_stdout(io.StringIO()):
        errors = FastPLS(**settings).cross_validate(
            x,
            y[:, None],
            ncomp,
            folds,
            lambda truth, predicted: ((predicted - truth) ** 2).sum(axis=(1, 2)),
            n_jobs=n_jobs,
            verbose=0,
        )
    press = sum(errors.values())
    PLS(**settings).fit(x, y[:, None], int(press.argmin()) + 1)
    return press.min() / len(y)


def pls(simulate, n, p, n_folds, ncomp, scale):
    x, y = simulate(n, p)
    data, folds = frame(x, y), fold_labels(n, n_folds or n)
    options = {
        "ncomp": range(1, ncomp + 1),
        "cv": folds if n_folds else "loo",
        "standardize": scale,
    }
    ikpls = partial(ikpls_peer, x, y, folds, ncomp, scale, 1 if p > n else 2)
    peers = {"ikpls": partial(ikpls, 1), "ikpls, 2 jobs": partial(ikpls, 2)}
    if n * p * (n_folds or n) <= 2e8:
        arrays = {"x": x, "y": y, "folds": folds}
        peers["R pls"] = External("pls.R", arrays, ("kernelpls", ncomp, scale))
    return Contest(lambda: tuned(ss.pls, data, **options)[2], peers, design_bytes=x.nbytes)


def pcr(n, p):
    x, y = spectra(n, p)
    data, folds = frame(x, y), fold_labels(n)

    def scikit_learn():
        from sklearn.decomposition import PCA

        # One decomposition a fold serves every number of components.
        def fit(rows):
            pca = PCA(20, svd_solver="auto", random_state=0)
            scores = pca.fit_transform(x[rows])
            return pca, y[rows] @ scores / (scores**2).sum(axis=0)

        press = 0
        for test in (folds == fold for fold in range(10)):
            pca, slopes = fit(~test)
            predicted = y[~test].mean() + np.cumsum(pca.transform(x[test]) * slopes, axis=1)
            press += ((predicted - y[test, None]) ** 2).sum(axis=0)
        fit(slice(None))
        return press.min() / n

    r_pls = External("pls.R", {"x": x, "y": y, "folds": folds}, ("svdpc", 20, False))
    return Contest(
        lambda: tuned(ss.pcr, data, ncomp=range(1, 21), cv=folds, standardize=False)[2],
        {"scikit-learn": scikit_learn, "R pls": r_pls},
        design_bytes=x.nbytes,
    )


def small_summary(method):
    data = ss.datasets.wastewater()
    formula = "tox ~ " + " + ".join(data.columns.drop("tox"))

    def ours():
        fit = method(formula, data)
        fit.summary().as_text()
        return fit.centered_tss

    def statsmodels():
        import statsmodels.formula.api as smf

        fit = smf.ols(formula, data).fit()
        fit.summary().as_text()
        return fit.centered_tss

    return Contest(ours, {"statsmodels OLS": statsmodels})


def ridge_job(n, p, target, group="targets"):
    name = f"ridge, leave-one-out, 100 δ, {n:,} × {p:,}"
    return Job(name, partial(ridge_loo, n, p), target, group=group)


def pls_job(simulate, n, p, n_folds, ncomp, scale, target, group="targets"):
    folds = f"{n_folds} folds" if n_folds else "leave-one-out"
    kind = f"{simulate.__name__} {n:,} × {p:,}, {'standardized' if scale else 'unscaled'}"
    make = partial(pls, simulate, n, p, n_folds, ncomp, scale)
    return Job(f"PLS, {folds}, {ncomp} factors, {kind}", make, target, group=group)


OTHER = "other shapes"
JOBS = [
    ridge_job(100_000, 200, 20),
    ridge_job(2_000, 500, 4),
    ridge_job(200, 10_000, 2),
    pls_job(spectra, 300, 2_000, None, 20, False, 20),
    pls_job(spectra, 300, 2_000, None, 20, True, 4),
    pls_job(correlated, 2_000, 200, None, 20, True, 8),
    pls_job(correlated, 100_000, 500, 10, 30, True, 2),
    pls_job(correlated, 5_000, 1_000, 10, 30, True, 2.5),
    Job("PCR, 10 folds, 20 factors, spectra 300 × 2,000", partial(pcr, 300, 2_000), 5),
    Job("OLS with its summary as text, 19 × 8", partial(small_summary, ss.ols), 2),
    Job("tuned ridge with its summary as text, 19 × 8", partial(small_summary, ss.ridge), 1),
    ridge_job(10_000, 60, 2, OTHER),
    ridge_job(1_000_000, 40, 2, OTHER),
    ridge_job(700, 30_000, 2, OTHER),
    Job("ridge, 10 folds, 100 δ, 20,000 × 300", partial(ridge_folds, 20_000, 300), 2, group=OTHER),
    Job("ridge, 10 folds, 100 δ, 400 × 8,000", partial(ridge_folds, 400, 8_000), 2, group=OTHER),
    pls_job(spectra, 80, 700, None, 15, False, 2, OTHER),
    pls_job(spectra, 1_000, 6_000, 10, 20, False, 2, OTHER),
    pls_job(spectra, 20_000, 300, 10, 20, True, 2, OTHER),
    pls_job(correlated, 500, 100, 10, 20, True, 2, OTHER),
    pls_job(correlated, 1_000_000, 50, 10, 20, True, 2, OTHER),
    Job("PCR, 10 folds, 20 factors, spectra 5,000 × 400", partial(pcr, 5_000, 400), 2, group=OTHER),
]
