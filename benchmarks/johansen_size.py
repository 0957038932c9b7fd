"""Measure the rates in docs/cointegration.md: ``python -m benchmarks.johansen_size [SETS]``."""

import sys

import numpy as np
import pandas as pd

import shrinkstats as ss

SAMPLES = 99
DESIGNS = {
    "2 series, 200 rows": {"n": 200, "q": 2, "rank": 1},
    "3 series, 200 rows, drift": {"n": 200, "q": 3, "rank": 1, "drift": 0.5},
    "3 series, 40 rows": {"n": 40, "q": 3, "rank": 0},
    "3 series, 40 rows, drift": {"n": 40, "q": 3, "rank": 1, "drift": 0.5},
    "5 series, 50 rows, drift": {"n": 50, "q": 5, "rank": 0, "drift": 0.5},
    "3 series, 50 rows, persistent changes": {"n": 50, "q": 3, "rank": 0, "momentum": 0.5},
    "4 series, 60 rows, alternating changes": {"n": 60, "q": 4, "rank": 0, "momentum": -0.4},
    "3 series, 100 rows, volatility triples": {"n": 100, "q": 3, "rank": 1, "burst": 3},
    "2 series, 3,000 rows": {"n": 3000, "q": 2, "rank": 1},
}


def simulate(seed, n, q, rank, drift=0.0, momentum=0.0, burst=1.0):
    """Mix q - rank random walks, whose steps may be autocorrelated, with rank AR(0.5) series."""
    random = np.random.default_rng(seed)
    shocks = random.standard_normal((n, q))
    shocks[3 * n // 4 :] *= burst
    carried = np.where(np.arange(q) < rank, 0.5, momentum)
    for time in range(1, n):
        shocks[time] += carried * shocks[time - 1]
    shocks[:, rank:] = (shocks[:, rank:] + drift).cumsum(axis=0)
    return pd.DataFrame(shocks @ random.standard_normal((q, q))).add_prefix("s")


def measure(design, n_sets):
    """Give the percentages of sets in which the rank is overstated, and in which it is right."""
    rates = {}
    for name, bootstrap in {"bootstrap": SAMPLES, "asymptotic": False}.items():
        fits = (
            ss.johansen(".", simulate(seed, **design), bootstrap=bootstrap, seed=seed)
            for seed in range(n_sets)
        )
        excess = np.array([fit.rank for fit in fits]) - design["rank"]
        rates |= {f"{name}, too high": np.mean(excess > 0), f"{name}, right": np.mean(excess == 0)}
    return 100 * pd.Series(rates)


if __name__ == "__main__":
    n_sets = int(sys.argv[1]) if sys.argv[1:] else 300
    table = pd.DataFrame({name: measure(design, n_sets) for name, design in DESIGNS.items()})
    print(table.T.round(1).to_string())
