"""The lassos and subset selection beside their peers, which keep their default tolerances.

A lasso peer answers with its chosen lam and its slopes there. Its distance is the share by which
its objective exceeds the minimum at that lam. Peers' folds run on all cores. adelie needs an
environment of its own: point the variable ADELIE_PYTHON at that interpreter. GGLASSO_RSCRIPT
can do the same for an R that has gglasso.
"""

import warnings
from functools import partial

import numpy as np

import shrinkstats as ss
from benchmarks.harness import Contest, External, Job, relative_difference
from benchmarks.simulate import correlated, fold_labels, frame, spectra


def scikit_learn_style(module, x, y, folds, lams, n_jobs):
    from sklearn.model_selection import PredefinedSplit

    model = __import__(module, fromlist=["LassoCV"]).LassoCV(
        alphas=lams / (2 * len(y)), cv=PredefinedSplit(folds), n_jobs=n_jobs
    )
    with warnings.catch_warnings(action="ignore"):  # the distance shows whether it converged
        model.fit(x, y)
    return np.append(2 * len(y) * model.alpha_, model.coef_)


def skglm_errors(x, y, test, lams):
    from skglm import Lasso

    mean_x, mean_y = x[~test].mean(axis=0), y[~test].mean()
    train = np.asfortranarray(x[~test] - mean_x)
    slopes = Lasso(fit_intercept=False).path(train, y[~test] - mean_y, lams / (2 * len(train)))[1]
    return ((y[test, None] - mean_y - (x[test] - mean_x) @ slopes) ** 2).sum(axis=0)


def skglm(x, y, folds, lams):
    from joblib import Parallel, delayed
    from skglm import Lasso

    errors = Parallel(-1)(delayed(skglm_errors)(x, y, folds == k, lams) for k in np.unique(folds))
    lam = lams[np.argmin(sum(errors))]
    return np.append(lam, Lasso(lam / (2 * len(y))).fit(x, y).coef_)


def excess_objective(data, x, y, _, answer):
    lam, slopes = answer[0], answer[1:]
    exact = ss.lasso("y ~ .", data, lam=lam, standardize=False).params.to_numpy()[1:]
    theirs, least = (len(y) * np.var(y - x @ b) + lam * np.abs(b).sum() for b in (slopes, exact))
    return float(theirs / least - 1)


def adelie(arrays, width):
    return External("adelie_peer.py", arrays, (width,), "adelie-python", "ADELIE_PYTHON")


def group_lasso(simulate, n, p, width):
    """Each run of ``width`` columns is a block."""
    x, y = simulate(n, p)
    data, folds, x = frame(x, y), fold_labels(n), np.asfortranarray(x)
    blocks = data.columns[:-1].to_numpy().reshape(-1, width)
    formula = "y ~ " + " + ".join(f"block({' + '.join(names)})" for names in blocks)

    def lengths(values):
        return np.linalg.norm(values.reshape(-1, width), axis=1)

    largest = 2 * lengths((y - y.mean()) @ x).max() / np.sqrt(width)
    lams = largest * np.logspace(0, -4 if n > p else -2, 100)

    def ours():
        fit = ss.group_lasso(formula, data, lam=lams, cv=folds, standardize=False)
        return fit.params, fit.rsquared_cv

    def distance(_, answer):
        lam = answer[0]
        exact = ss.group_lasso(formula, data, lam=lam, standardize=False).params.to_numpy()[1:]
        theirs, least = (
            n * np.var(y - x @ b) + lam * np.sqrt(width) * lengths(b).sum()
            for b in (answer[1:], exact)
        )
        return float(theirs / least - 1)

    arrays = {"x": x, "y": y, "folds": folds, "lams": lams}
    gglasso = External("sparse.R", arrays, ("gglasso", width), variable="GGLASSO_RSCRIPT")
    return Contest(ours, {"adelie": adelie(arrays, width), "gglasso": gglasso}, distance, x.nbytes)


def lasso(simulate, n, p, without=()):
    x, y = simulate(n, p)
    data, folds, x = frame(x, y), fold_labels(n), np.asfortranarray(x)
    lams = 2 * np.abs((y - y.mean()) @ x).max() * np.logspace(0, -4 if n > p else -2, 100)

    def ours():
        fit = ss.lasso("y ~ .", data, lam=lams, cv=folds, standardize=False)
        return fit.params, fit.rsquared_cv

    arrays = {"x": x, "y": y, "folds": folds, "lams": lams}
    peers = {
        "glmnet": External("sparse.R", arrays, ("glmnet",)),
        "adelie": adelie(arrays, 1),
        "scikit-learn": partial(scikit_learn_style, "sklearn.linear_model", x, y, folds, lams, -1),
        "celer": partial(scikit_learn_style, "celer", x, y, folds, lams, -1),
        "skglm": partial(skglm, x, y, folds, lams),
    }
    peers = {name: peer for name, peer in peers.items() if name not in without}
    patience = 90 if simulate is spectra or x.size > 2e7 else 30
    distance = partial(excess_objective, data, x, y)
    return Contest(ours, peers, distance, x.nbytes, patience=patience)


def best_subset(n, p):
    """Compare the RSS of the best model of each size."""
    x, y = correlated(n, p)
    data = frame(x, y)

    def ours():
        fit = ss.best_subset("y ~ .", data, search="exhaustive", select="bic")
        return fit.params, fit

    def distance(answer, theirs):
        return relative_difference(answer[1].subsets["ssr"][1:], theirs)

    return Contest(ours, {"leaps": External("sparse.R", {"x": x, "y": y}, ("leaps",))}, distance)


def default_call(method, simulate, n, p):
    data = frame(*simulate(n, p))
    return Contest(lambda: method("y ~ .", data).rsquared_cv)


def lasso_job(simulate, n, p, target, group="targets", without=()):
    name = f"lasso, 10 folds, 100 λ, {simulate.__name__} {n:,} × {p:,}"
    return Job(name, partial(lasso, simulate, n, p, without), target, group=group)


# Peers are left out where they would take minutes, or where a smaller job shows them far behind.
JOBS = [
    lasso_job(correlated, 50_000, 200, 10),
    lasso_job(correlated, 2_000, 500, 3),
    lasso_job(correlated, 200, 2_000, 2),
    lasso_job(spectra, 1_000, 700, 50, without=("adelie", "celer", "skglm")),
    Job("best subset of every size, BIC, 500 × 40", partial(best_subset, 500, 40), 100),
    lasso_job(correlated, 500, 50_000, 1, "other shapes", ("celer", "scikit-learn", "skglm")),
    lasso_job(correlated, 5_000, 5_000, 1, "other shapes", ("celer", "scikit-learn", "skglm")),
    lasso_job(correlated, 200, 50, 2, "other shapes"),
    lasso_job(spectra, 100, 70, 2, "other shapes", ("celer", "skglm")),
    *(
        Job(
            f"group lasso, 10 folds, 100 λ, {simulate.__name__} {n:,} × {p:,} in groups of {width}",
            partial(group_lasso, simulate, n, p, width),
            2,
            group="other shapes",
        )
        for simulate, n, p, width in [
            (correlated, 20_000, 100, 5),
            (correlated, 2_000, 500, 5),
            (correlated, 200, 2_000, 5),
            (spectra, 200, 200, 10),
        ]
    ),
    Job(
        "best subset of every size, BIC, 500 × 30",
        partial(best_subset, 500, 30),
        group="other shapes",
    ),
    *(
        Job(
            f"{method.__name__}, default, {simulate.__name__} 100 × 1,000",
            partial(default_call, method, simulate, 100, 1000),
            group="calls",
        )
        for method in (ss.elastic_net, ss.best_subset)
        for simulate in (correlated, spectra)
    ),
]
