"""Simulated designs that trouble lasso solvers and subset searches."""

import numpy as np
import scipy.signal

from shrinkstats.methods.sparse.working_set import Equations
from shrinkstats.problem.factor_view import FactorView


def correlated(rng, n, p):
    noise = rng.normal(size=(n, p))
    noise[:, 1:] *= np.sqrt(1 - 0.7**2)
    return scipy.signal.lfilter([1], [1, -0.7], noise, axis=1)


def spectra(rng, n, p, noise=1e-3):
    axis = np.linspace(0, 1, p)
    peaks = np.exp(
        -0.5 * ((axis - rng.uniform(size=(25, 1))) / rng.uniform(0.02, 0.1, (25, 1))) ** 2
    )
    return rng.lognormal(0, 0.5, (n, 25)) @ peaks + noise * rng.normal(size=(n, p))


def copies(rng, n, p):
    base = correlated(rng, n, p // 2 + 1)
    return base[:, rng.integers(base.shape[1], size=p)] * rng.choice([-1.0, 1.0], p)


def near_copies(rng, n, p):
    return copies(rng, n, p) + 10.0 ** rng.integers(-12, -3) * rng.normal(size=(n, p))


def binary(rng, n, p):
    return (rng.uniform(size=(n, p)) < 0.3).astype(float)


def one_hot(rng, n, p):
    return np.hstack([np.eye(4)[rng.integers(4, size=n)] for _ in range(p // 4 + 1)])[:, :p]


def dependent(rng, n, p):
    base = rng.normal(size=(n, p // 2 + 1))
    mixing = rng.integers(-1, 2, (base.shape[1], p)) * (rng.uniform(size=(base.shape[1], p)) < 0.4)
    return np.hstack([base, base @ mixing / 2])[:, :p]


def mixed_units(rng, n, p):
    return correlated(rng, n, p) * 10.0 ** rng.uniform(-4, 4, p)


DESIGNS = [correlated, spectra, copies, near_copies, binary, one_hot, dependent, mixed_units]


def centred_problem(design, seed, n, p, scaled=False):
    """Return centred X and y. Designs of whole numbers get a whole response, which makes ties."""
    rng = np.random.default_rng(seed)
    x = design(rng, n, p)
    y = x[:, rng.permutation(p)[:4]].sum(axis=1)
    whole = np.array_equal(x, np.round(x))
    y = y + (rng.integers(2, size=n) if whole else rng.choice([0, 0.1, 1]) * rng.normal(size=n))
    x = x - x.mean(axis=0)
    if scaled:
        x = x / np.where(x.any(axis=0), x.std(axis=0), 1.0)
    return x, y - y.mean()


def equations(x, y, as_factor):
    source = FactorView.plain(x, y) if as_factor else x.T @ x
    return Equations(x.T @ y, y @ y, np.linalg.norm(x, axis=0), source)


def dense(fits, p):
    coefs = np.zeros((len(fits.coefs), p))
    coefs[:, fits.columns] = fits.coefs
    return coefs


def optimality_miss(x, y, coefs, lam, delta):
    """The worst miss of the optimality conditions, as a multiple of the documented tolerance."""
    x, y, b = (np.asarray(each, np.longdouble) for each in (x, y, coefs))
    gradient = x.T @ (y - x @ b) - delta * b
    miss = np.where(b == 0, np.abs(gradient) - lam / 2, np.abs(gradient - lam / 2 * np.sign(b)))
    norms = np.sqrt((x * x).sum(axis=0))
    floor = 1.5e-14 * norms * (np.sqrt(y @ y) + norms @ np.abs(b))
    return float(np.max(miss / np.maximum(1e-8 * lam + floor, 1e-300)))
