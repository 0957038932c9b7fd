"""Simulated classes, and literal versions of the classifiers."""

import numpy as np
import pandas as pd
from scipy import special, stats

from tests.simulate import predictors


def classes(sizes, p, seed=0, gap=1.5, rank=2):
    """Classes a, b, ... whose centres lie on a line, with common factors and noise."""
    random = np.random.default_rng(seed)
    codes = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = random.standard_normal((len(codes), rank)) @ random.standard_normal((rank, p))
    x += random.standard_normal(x.shape) + gap * codes[:, None] * (np.arange(p) < 3)
    frame = pd.DataFrame(x * random.uniform(0.5, 3, p) + 10).add_prefix("x")
    return frame.assign(kind=np.array(list("abcdef"))[codes])


def pls_lda(train, new, ncomp, *, scale=True, priors="equal"):
    """Give scikit-learn's posterior probabilities on the scores of textbook PLS2."""
    x, z = predictors(train).to_numpy(), predictors(new).to_numpy()
    y = pd.get_dummies(train["kind"]).to_numpy(float)
    if isinstance(priors, str):
        priors = y.mean(axis=0) if priors == "proportional" else np.ones(y.shape[1]) / y.shape[1]
    if ncomp == 0:
        return np.tile(priors, (len(z), 1))
    center, sd = x.mean(axis=0), x.std(axis=0) if scale else 1.0
    x, z, y = (x - center) / sd, (z - center) / sd, (y - y.mean(axis=0)) / y.std(axis=0)
    scores, new_scores = [], []
    for _ in range(ncomp):
        w = np.linalg.svd(x.T @ y, full_matrices=False)[0][:, 0]
        t, u = x @ w, z @ w
        loading = x.T @ t / (t @ t)
        x, z = x - np.outer(t, loading), z - np.outer(u, loading)
        scores.append(t)
        new_scores.append(u)
    return lda(np.transpose(scores), train["kind"].to_numpy(), np.transpose(new_scores), priors)


def lda(x, kinds, new, priors):
    """Give the classes' probabilities under normal laws with the unbiased pooled covariance."""
    x, new = x / x.std(axis=0), new / x.std(axis=0)
    members = [x[kinds == kind] for kind in np.unique(kinds)]
    within = np.vstack([rows - rows.mean(axis=0) for rows in members])
    pooled = within.T @ within / (len(x) - len(members))
    laws = [stats.multivariate_normal(rows.mean(axis=0), pooled) for rows in members]
    logs = np.column_stack([law.logpdf(new) for law in laws])
    return special.softmax(logs + np.log(priors), axis=1)


def pca_distances(members, rows, ncomp, scale=True):
    """Give T² and Q of rows from the members' principal components."""
    center, sd = members.mean(axis=0), members.std(axis=0) if scale else 1.0
    _, d, directions = np.linalg.svd((members - center) / sd, full_matrices=False)
    scaled = (rows - center) / sd
    scores = scaled @ directions[:ncomp].T
    t2 = (len(members) - 1) * ((scores / d[:ncomp]) ** 2).sum(axis=1)
    return t2, ((scaled - scores @ directions[:ncomp]) ** 2).sum(axis=1)
