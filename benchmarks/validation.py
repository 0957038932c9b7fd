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


def unrelated(random, case, n=48):
    """Give predictors that add nothing to the prediction of y, and the options that fit them."""
    x, y, batch = random.standard_normal((n, 10)), random.standard_normal(n), np.arange(n) // 8
    if case == "a confounder, unpenalized":
        z = random.standard_normal((n, 1))
        return {"x": x + z, "z": z[:, 0], "y": y + 2 * z[:, 0]}, {"unpenalized": "z"}
    if case == "batch effects, cv=batch":
        shifts = 2 * random.standard_normal((6, 11))[batch]
        return {"x": x + shifts[:, 1:], "y": y + shifts[:, 0]}, {"cv": batch}
    if case.startswith("AR"):
        phi = 0.9 if "0.9" in case else 1.0
        values = lfilter([1], [1, -phi], random.standard_normal((130, 11)), axis=0)[50:]
        return {"x": values[:, 1:], "y": values[:, 0]}, {"time": np.arange(80)}
    return {"x": x, "y": y}, {}


def permutations(random, sets):
    cases = ("independent rows", "a confounder, unpenalized", "batch effects, cv=batch")
    for case in (*cases, "AR(0.9), time=", "AR(1), time="):
        for seed in range(sets):
            data, options = unrelated(random, case)
            options = {"cv": 5} | options
            signal = data | {"y": data["y"] + data["x"][:, :4].sum(axis=1) * 0.4}
            tests = {
                name: ss.ridge("y ~ .", rows, **options).permutation_test(19, seed)
                for name, rows in (("false alarms", data), ("power", signal))
                if name != "power" or seed % 4 == 0
            }
            yield case, {name: float(test.pvalue <= 0.05) for name, test in tests.items()}


def comparisons(random, sets):
    """Each fit has a predictor of its own. All are equally good, unless the first is stronger."""
    for n, count, method in ((30, 2, "ols"), (100, 2, "ols"), (100, 8, "ols"), (60, 8, "pls")):
        width = 1 if method == "ols" else 10
        for _ in range(sets // (1 if method == "ols" else 2)):
            x, noise = random.standard_normal((count, n, width)), random.standard_normal(n)
            signals, measures = x.sum(axis=2) / np.sqrt(width * count), {}
            for name, gain in (("false alarms", 0), ("power at 1.25", 1.25), ("at 1.5", 1.5)):
                # This makes the others' least possible RMSE that many times the first's.
                extra = np.sqrt((gain**2 - 1) * (2 * count - 1) + 1) - 1 if gain else 0
                data = {f"x{k}": x[k] for k in range(count)}
                data["y"] = signals.sum(axis=0) + extra * signals[0] + noise
                formulas = [f"y ~ x{k}" for k in range(count)]
                worse = ~ss.compare(formulas, data, methods=method).table["within_noise"]
                measures[name] = worse.sum() / (count - 1) if gain else float(worse.any())
            yield f"{count} {method} fits, {n} rows", measures


def searches(random, sets):
    """Search 4 pretreatments and 10 ranges of 60 of Tecator's spectra for a response of noise."""
    meats = ss.datasets.tecator().drop_duplicates()
    treatments = [None, "snv", "savgol(x, 11, 2, deriv=1)", "savgol(x, 11, 2, deriv=2)"]
    for _ in range(sets // 5):
        data = meats.sample(60, random_state=random).assign(fat=random.standard_normal(60))
        found = ss.compare("fat ~ cols(850, 1050)", data, pretreatments=treatments, ranges=10)
        best = found.table[["rsquared_cv", "rsquared_nested"]].max().add_prefix("largest ")
        yield "pure noise", {**best, "whole search": found.rsquared_nested}


TABLES = {each.__name__: each for each in (replicates, series, permutations, comparisons, searches)}

if __name__ == "__main__":
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 100)
    for name in [word for word in sys.argv[1:] if not word.isdigit()] or TABLES:
        cases, rows = zip(*TABLES[name](np.random.default_rng(0), count), strict=True)
        means = pd.DataFrame(list(rows), cases).groupby(level=0, sort=False).mean()
        print(f"{name}\n{means.round(2).to_string()}\n")
