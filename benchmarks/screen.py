"""How often the screen refuses a sound table, and how often it finds an unlabelled summary row.

All tables are simulated. Run as ``python benchmarks/screen.py [TABLES]``.
"""

import sys

import numpy as np
import pandas as pd

from shrinkstats.errors import DataError
from shrinkstats.formula import build_design


def simulated(rng, kind):
    """Make 6 to 60 rows of 2 to 5 columns, with 0 to 2 decimals, sorted half of the time."""
    n, p = rng.integers(6, 61), rng.integers(2, 6)
    values = {
        "normal": lambda: rng.normal(20, 8, (n, p)),
        "skewed": lambda: rng.lognormal(2, 1.5, (n, p)),
        "collinear": lambda: rng.lognormal(1, 1, (n, 1)) * rng.uniform(0.9, 1.1, (n, p)),
        "counts": lambda: rng.negative_binomial(1, 0.1, (n, p)),
    }[kind]().round(rng.integers(3))
    if rng.random() < 0.5:
        values = values[values[:, 0].argsort()]
    return pd.DataFrame(values).add_prefix("x")


def is_refused(table):
    try:
        build_design("x0 ~ .", table, one_hot=False)
    except DataError:
        return True
    return False


if __name__ == "__main__":
    count, rng = int(sys.argv[1]) if sys.argv[1:] else 2500, np.random.default_rng(0)
    footers = {
        "total": lambda table: table.agg(["sum"]),
        "mean": lambda table: table.agg(["mean"]).round(2),
        "describe": lambda table: table.describe().round(2),
    }
    for kind in ["normal", "skewed", "collinear", "counts"]:
        tables = [simulated(rng, kind) for _ in range(count)]
        found = {
            name: np.mean(
                [is_refused(pd.concat([t, add(t)], ignore_index=True)) for t in tables[:100]]
            )
            for name, add in footers.items()
        }
        shares = ", ".join(f"{name} {share:.0%}" for name, share in found.items())
        refused = sum(map(is_refused, tables))
        print(f"{kind}: {refused} of {count} sound tables refused; found: {shares}")
