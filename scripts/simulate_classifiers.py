"""Measure the rates in docs/classification.md on simulated classes.

Run from the repository's root: ``python -m scripts.simulate_classifiers``.
"""

import numpy as np
import pandas as pd

import shrinkstats as ss
from tests.classification.common import classes

N_SETS = 100
N_NEW = 300
SHAPES = [(20, 100), (30, 20), (100, 10)]


def measure(n: int, p: int, seed: int) -> dict[str, float]:
    """Fit two classes of n rows, and judge the fits on new rows."""
    data = classes([n + N_NEW] * 2, p, seed, gap=2)
    train = data.groupby("kind").head(n)
    new = data.drop(train.index)
    fit = ss.plsda("kind ~ .", train)
    plain = ss.plsda("kind ~ .", train, ncomp=fit.ncomp, calibrate=False)
    accepted = ss.simca("kind ~ .", train).membership(new)
    return {
        "error, cross-validated": fit.balanced_error_cv,
        "error, nested": fit.balanced_error_nested,
        "error, new rows": (fit.predict(new) != new["kind"]).mean(),
        "claimed": 1 - fit.predict_proba(new).max(axis=1).mean(),
        "claimed, calibrate=False": 1 - plain.predict_proba(new).max(axis=1).mean(),
        "SIMCA rejects": 1 - np.mean([accepted[k][new["kind"] == k].mean() for k in "ab"]),
    }


if __name__ == "__main__":
    means = {
        f"{n} x {p}": pd.DataFrame([measure(n, p, seed) for seed in range(N_SETS)]).mean()
        for n, p in SHAPES
    }
    print((100 * pd.DataFrame(means)).round(1).to_markdown())
