"""Measure the rates in docs/pca.md: ``python -m benchmarks.pca_rates [SETS]``."""

import sys

import numpy as np
import pandas as pd

import shrinkstats as ss

N_NEW = 300
# Rows, columns, true components, and the degrees of freedom of the rows' tails.
DESIGNS = [(30, 200, 3, None), (100, 12, 3, None), (100, 30, 5, 5), (60, 20, 0, None)]


def measure(n, p, rank, dof, seed):
    """Fit simulated rows, and judge new ones from the same source."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n + N_NEW, rank)) @ random.normal(size=(rank, p))
    x += random.normal(size=x.shape) * random.uniform(0.3, 0.7, p)
    if dof:
        x /= np.sqrt(random.chisquare(dof, (len(x), 1)) / dof)
    data = pd.DataFrame(x).add_prefix("x")
    fit = ss.pca("~ .", data[:n])
    return {
        "right ncomp": fit.ncomp == rank,
        "too many": fit.ncomp > rank,
        "own rows flagged": (fit.outliers()["outlier"] != "none").mean(),
        "new rows flagged": (fit.outliers(data[n:])["outlier"] != "none").mean(),
    }


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 60)
    rates = {str(d): pd.DataFrame([measure(*d, seed) for seed in seeds]).mean() for d in DESIGNS}
    print((100 * pd.DataFrame(rates).T).round(1).to_string())
