"""Measure how often `split_inference`'s 95% intervals cover their targets, on simulated data.

The target of an interval is its variable's coefficient in the best linear predictor from the
selected variables, which the predictors' covariance gives exactly. For contrast, the last column is
the coverage of least squares refitted to the rows that made the selection.

Run ``python benchmarks/split_coverage.py [data sets]``; it prints a Markdown table.
"""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from tabulate import tabulate

import shrinkstats as ss


class Case(NamedTuple):
    method: str
    n: int
    p: int
    correlation: float
    errors: str = "normal"


CASES = [
    Case("lasso", 100, 30, 0.5),
    Case("lasso", 40, 52, 0.9),
    Case("lasso", 100, 30, 0.5, "unequal variance"),
    Case("lasso", 160, 30, 0.5, "shared in groups of 4"),
    Case("best_subset", 100, 12, 0.5),
    Case("best_subset", 40, 52, 0.9),
]


def simulate(case, random):
    """Return a table, the predictors' covariance, the true slopes, and any groups."""
    covariance = case.correlation ** np.abs(np.subtract.outer(range(case.p), range(case.p)))
    slopes = np.zeros(case.p)
    slopes[[0, 3, 6, 9]] = 1.0, -0.5, 0.3, 0.15
    draws, groups = random.standard_normal((case.n, case.p + 1)), None
    if case.errors.startswith("shared"):
        groups = np.arange(case.n) // 4
        draws = np.sqrt(0.3) * draws + np.sqrt(0.7) * random.standard_normal(draws.shape)[groups]
    x, errors = draws[:, 1:] @ np.linalg.cholesky(covariance).T, draws[:, 0]
    if case.errors == "unequal variance":
        errors = errors * np.abs(x[:, 0])
    return pd.DataFrame(x).add_prefix("x").assign(y=x @ slopes + errors), covariance, slopes, groups


def count_covered(limits, covariance, slopes):
    """Count the slopes' intervals that cover their targets, and all of them."""
    chosen = [int(name[1:]) for name in limits.index[1:]]
    targets = np.linalg.solve(covariance[np.ix_(chosen, chosen)], covariance[chosen] @ slopes)
    lower, upper = limits.to_numpy()[1:].T
    return np.count_nonzero((lower <= targets) & (targets <= upper)), len(chosen)


def rate(counts):
    """Format a pooled rate with its standard error, which allows for shared data sets."""
    covered, total = np.transpose(counts)
    share = covered.sum() / total.sum()
    return f"{share:.3f} ± {np.linalg.norm(covered - share * total) / total.sum():.3f}"


def measure(case, n_data_sets):
    random, by_splitting, by_refitting = np.random.default_rng(0), [], []
    for _ in range(n_data_sets):
        data, covariance, slopes, groups = simulate(case, random)
        fit = getattr(ss, case.method)("y ~ .", data, groups=groups, cv=5)
        limits = fit.split_inference().table[["lower", "upper"]]
        by_splitting.append(count_covered(limits, covariance, slopes))
        if 0 < len(fit.selected) < case.n - 1:
            limits = ss.ols("y ~ " + " + ".join(fit.selected), data).conf_int()
            by_refitting.append(count_covered(limits, covariance, slopes))
    return [*case, rate(by_splitting), rate(by_refitting)]


if __name__ == "__main__":
    n_data_sets = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    headers = ["Method", "n", "p", "Correlation", "Errors", "Splitting", "Refit on the same rows"]
    print(tabulate([measure(case, n_data_sets) for case in CASES], headers, tablefmt="github"))
