"""Measure the rates in docs/classification.md: ``python -m benchmarks.classifier_rates [SETS]``."""

import sys
import warnings

import numpy as np
import pandas as pd

import shrinkstats as ss
from tests.classification.common import classes

N_NEW = 300
SHAPES = [(20, 100), (30, 20), (100, 10)]
RARE_SHAPES = [(50, 100), (100, 100), (100, 10)]
RARE = {"a": 0.9, "b": 0.1}


def split(sizes, new_sizes, p, seed, heavy=False):
    """Simulate training rows and new rows. Heavy tails are Student's with 4 degrees of freedom."""
    data = classes(np.add(sizes, new_sizes), p, seed, gap=2)
    if heavy:
        x, centres = data.iloc[:, :-1], data.groupby("kind").transform("mean")
        divisors = np.sqrt(np.random.default_rng(seed).chisquare(4, (len(x), 1)) / 4)
        data[x.columns] = centres + (x - centres) / divisors
    wanted = data["kind"].map(dict(zip("ab", sizes, strict=True)))
    trains = data.groupby("kind").cumcount() < wanted
    return data[trains], data[~trains]


def balanced(n, p, seed):
    """Fit PLS-DA to two classes of n rows, and judge it on new rows."""
    train, new = split([n, n], [N_NEW, N_NEW], p, seed)
    fit = ss.plsda("kind ~ .", train)
    plain = ss.plsda("kind ~ .", train, ncomp=fit.ncomp, calibrate=False)
    return {
        "error, new rows": (fit.predict(new) != new["kind"]).mean(),
        "error, nested": fit.balanced_error_nested,
        "error, cross-validated": fit.balanced_error_cv,
        "claimed": 1 - fit.predict_proba(new).max(axis=1).mean(),
        "claimed, calibrate=False": 1 - plain.predict_proba(new).max(axis=1).mean(),
    }


def rejections(n, p, seed):
    """Give the share of new members that SIMCA rejects, and the share that it expects to."""
    rates = {}
    for tails in ("Gaussian", "heavy"):
        train, new = split([n, n], [N_NEW, N_NEW], p, seed, heavy=tails == "heavy")
        for distance in ("combined", "separate"):
            fit = ss.simca("kind ~ .", train, distance=distance)
            accepted = fit.membership(new)
            shares = [accepted[label][new["kind"] == label].mean() for label in "ab"]
            rates[f"{tails}, {distance}"] = 1 - np.mean(shares)
            rates[f"{tails}, {distance}, rejection_rate"] = fit.rejection_rate.mean()
    return rates


def imbalanced(n, p, n_sets):
    """With 10% in one class, see how often probabilities from 0.5 to 0.9 come true."""
    pieces, errors = [], []
    for seed in range(n_sets):
        train, new = split([round(1.8 * n), round(0.2 * n)], [900, 100], p, seed)
        fit, by_shares = (ss.plsda("kind ~ .", train, priors=v) for v in ("equal", "proportional"))
        given = {
            "equal priors": fit.predict_proba(new)["b"],
            "predict_proba(priors=)": fit.predict_proba(new, priors=RARE)["b"],
            "priors='proportional'": by_shares.predict_proba(new)["b"],
        }
        plain = ss.plsda("kind ~ .", train, calibrate=False)
        errors.append([each.validate(new)["balanced_error"] for each in (fit, plain)])
        pieces.append(pd.DataFrame(given).assign(true=new["kind"] == "b"))
    rows, rates = pd.concat(pieces).melt("true"), {}
    rates["balanced error"], rates["balanced error, calibrate=False"] = np.mean(errors, axis=0)
    for name, some in rows[rows["value"].between(0.5, 0.9)].groupby("variable"):
        rates |= {f"{name}: given": some["value"].mean(), f"{name}: true": some["true"].mean()}
    return rates


if __name__ == "__main__":
    # By chance, a few of so many new rows look foreign.
    warnings.simplefilter("ignore", ss.ShrinkstatsWarning)
    n_sets, columns = int(sys.argv[1]) if sys.argv[1:] else 60, {}
    for n, p in SHAPES:
        rates = [balanced(n, p, seed) | rejections(n, p, seed) for seed in range(n_sets)]
        columns[f"{n} x {p}"] = pd.DataFrame(rates).mean()
    rare = {f"{2 * n} x {p}": imbalanced(n, p, n_sets) for n, p in RARE_SHAPES}
    for table in (columns, rare):
        print((100 * pd.DataFrame(table)).round(1).to_string())
