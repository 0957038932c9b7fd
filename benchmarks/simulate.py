"""Simulated data for the benchmarks."""

import numpy as np
import pandas as pd
import scipy.signal


def correlated(n, p, seed=0):
    """AR(1) predictors with correlation 0.7, and a response with 20 true terms."""
    random = np.random.default_rng(seed)
    x = scipy.signal.lfilter([np.sqrt(1 - 0.7**2)], [1, -0.7], random.standard_normal((n, p)))
    true = random.choice(p, min(20, p), replace=False)
    return x, x[:, true] @ random.standard_normal(len(true)) + 2 * random.standard_normal(n)


def spectra(n, p, seed=0):
    """Twenty-five overlapping Gaussian peaks in log-normal amounts, with noise of 1e-3."""
    random = np.random.default_rng(seed)
    centres, widths = random.uniform(0, 1, (25, 1)), random.uniform(0.02, 0.08, (25, 1))
    peaks = np.exp(-0.5 * ((np.linspace(0, 1, p) - centres) / widths) ** 2)
    amounts = random.lognormal(0, 0.5, (n, 25))
    x = amounts @ peaks + 1e-3 * random.standard_normal((n, p))
    return x, amounts[:, :3].sum(axis=1) + 0.05 * random.standard_normal(n)


def fine_spectra(n, p):
    """Forty broad peaks with noise of 1e-4: like real spectra, too collinear for cross-products."""
    random = np.random.default_rng(0)
    centres, widths = random.uniform(0, 1, (40, 1)), random.uniform(0.02, 0.2, (40, 1))
    amounts = random.lognormal(0, 0.4, (n, 40))
    x = amounts @ np.exp(-(((np.linspace(0, 1, p) - centres) / widths) ** 2))
    return x + 1e-4 * random.standard_normal((n, p)), amounts[:, 0] + 0.05 * random.normal(size=n)


def genotypes(n, p):
    """Independent counts of 0, 1 or 2, fifty of which matter."""
    random = np.random.default_rng(0)
    x = random.binomial(2, random.uniform(0.05, 0.5, p), (n, p)).astype(float)
    return x, x[:, :50] @ random.standard_normal(min(p, 50)) + 3 * random.standard_normal(n)


def noise(n, p):
    """Independent normal predictors, and a response that owes them nothing."""
    values = np.random.default_rng(0).standard_normal((n, p + 1))
    return values[:, 1:], values[:, 0]


def frame(x, y):
    """Put predictors x0, x1, ... and the response y in a DataFrame."""
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(x.shape[1])]).assign(y=y)


def fold_labels(n, k=10, seed=0):
    """Deal rows at random into k folds."""
    return np.random.default_rng(seed).permutation(n) % k
