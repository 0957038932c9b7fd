import numpy as np
import pandas as pd

from shrinkstats.formula import build_design


def build(formula, data, one_hot=False, **options):
    return build_design(formula, data, one_hot=one_hot, **options)


def names(formula, data, **options):
    return list(build(formula, data, **options).recipe.names)


def table(n=24, seed=0):
    """Simulated positive columns y, x, z, w and factors g (3 levels) and h (2 levels)."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.uniform(1, 5, (n, 4)), columns=list("yxzw"))
    return data.assign(g=np.resize(["a", "b", "c"], n), h=np.resize(list("uuuvvv"), n))


def spectra(n=20, p=15, seed=0):
    """Simulated spectra at 900, 902, ... nm with scatter, and a response y."""
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(1, 2, (n, 3))
    peaks = np.exp(-((np.linspace(0, 1, p) - np.array([[0.2], [0.5], [0.8]])) ** 2) / 0.02)
    values = rng.uniform(0.5, 2, (n, 1)) * (amounts @ peaks) + rng.uniform(0.1, 1, (n, 1))
    values += rng.normal(0, 0.01, (n, p))
    data = pd.DataFrame(values, columns=[str(900 + 2 * k) for k in range(p)])
    return data.assign(y=amounts[:, 0] / amounts.sum(axis=1))
