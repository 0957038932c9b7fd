"""Simulate what the default folds, ``compare`` and ``permutation_test`` promise.

Run ``python -m benchmarks.validation [table ...] [data sets a cell]``. docs/validation.md and
docs/comparison.md hold the tables.
"""

import sys

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import shrinkstats as ss


def has_note(fit, words):
    return any(words in note for note in fit.summary(nested=False).notes)


def scans(random, case):
    """Rescan 40 of Tecator's spectra, and give each sample a response of pure noise."""
    spectra = ss.datasets.tecator().drop_duplicates().iloc[:, 3:].to_numpy()
    copies = np.where(np.arange(40) < 10, 3, 1) if case == "a quarter rescanned" else 3
    sample = np.repeat(np.arange(40), 1 if case == "no replicates" else copies)
    x, n = spectra[random.choice(len(spectra), 40, replace=False)][sample], len(sample)
    x = x * random.normal(1, 0.02, (n, 1)) + random.normal(0, 0.02, (n, 1))
    y = random.standard_normal(40)[sample]
    if case == "response measured again":
        y += random.normal(0, 0.1, n)
    return {"y": y, "x": x + random.normal(0, 1e-5, x.shape)}


def replicates(random, sets):
    for case in ("three scans", "response measured again", "a quarter rescanned", "no replicates"):
        for _ in range(sets // 4):
            data = scans(random, case)
            fit, blind = ss.ridge("y ~ x", data), ss.ridge("y ~ x", data, groups=False)
            found = has_note(fit, "evident replicates")
            nested = {"nested R²": fit.rsquared_nested, "groups=False": blind.rsquared_nested}
            yield case, {"found": found} | nested


def series(random, sets):
    """The response and every predictor are independent series of 120 days."""
    for phi, p in ((0, 10), (0.5, 10), (0.9, 10), (0.9, 150), (1, 10)):
        for _ in range(sets // 2):
            values = lfilter([1], [1, -phi], random.standard_normal((170, p + 1)), axis=0)[50:]
            data = {"y": values[:, 0], "x": values[:, 1:], "day": np.arange(120)}
            fit, blind = ss.ridge("y ~ x", data, time="day"), ss.ridge("y ~ x", data)
            measures = {
                "forward": "forward" in fit.cv.description,
                "nested R²": fit.rsquared_nested,
                "undeclared: noted": has_note(blind, "time="),
                "undeclared: nested R²": blind.rsquared_nested,
            }
            yield f"AR({phi}), {p} predictors", measures


TABLES = {"replicates": replicates, "series": series}

if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 200)
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or TABLES:
        cases, rows = zip(*TABLES[name](np.random.default_rng(0), count), strict=True)
        means = pd.DataFrame(list(rows), cases).groupby(level=0, sort=False).mean()
        print(f"{name}\n{means.round(2).to_string()}\n")
