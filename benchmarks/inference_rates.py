"""Measure what the coefficients' 95% intervals and 5% tests deliver, with simulated responses.

Run ``python -m benchmarks.inference_rates [data sets] [table ...]``. It prints the Markdown tables
of docs/inference.md: ``confounding``, ``power``, ``groups`` and ``batches``.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from tabulate import tabulate

import shrinkstats as ss
from shrinkstats.analysis import jackknife


def frame(x, y, **others):
    return pd.DataFrame(x).add_prefix("x").assign(y=y, **others)


def chained(random, n, p, correlation):
    covariance = correlation ** np.abs(np.subtract.outer(range(p), range(p)))
    return random.standard_normal((n, p)) @ np.linalg.cholesky(covariance).T


# Each design gives predictors and slopes. The term of interest is x0.
def confounded(n, p, random):
    x = random.standard_normal((n, p))
    x[:, 0] = 0.8 * x[:, 1] + 0.6 * x[:, 0]
    return x, 2 * np.eye(p)[1]


def common_factor(random):
    x = random.standard_normal((50, 1)) + 0.5 * random.standard_normal((50, 100))
    return x, np.append(0, np.full(99, 0.03))


def three_large(random):
    return chained(random, 40, 60, 0.5), np.eye(60)[[0, 20, 40]].T @ [2, 2, -2]


def many_small(n, p, random):
    return chained(random, n, p, 0.8), 1.5 * random.standard_normal(p) / np.sqrt(p)


def channels(random):
    x = ss.datasets.tecator().drop(columns=["water", "fat", "protein"]).drop_duplicates()
    x = x.to_numpy()[:, ::8]
    return (x - x.mean(axis=0)) / x.std(axis=0), 2 * np.eye(13)[5]


DESIGNS = {
    "no effect, one confounder, 60 × 30": partial(confounded, 60, 30),
    "the same, 200 × 30": partial(confounded, 200, 30),
    "the same, 50 × 100": partial(confounded, 50, 100),
    "no effect, a common factor, 50 × 100": common_factor,
    "no effect, Tecator's channels, 193 × 13": channels,
    "one of three large effects, 40 × 60": three_large,
    "one of many small effects, 27 × 52": partial(many_small, 27, 52),
    "the same, 19 × 8": partial(many_small, 19, 8),
}


def covers(limits, value):
    return limits.iloc[0] <= value <= limits.iloc[1]


def confounding(design, random):
    x, slopes = design(random)
    data = frame(x, x @ slopes + random.standard_normal(len(x)))
    shrunk, free = (ss.ridge("y ~ .", data, cv=5, unpenalized=terms) for terms in (None, "x0"))
    limits = {
        "penalized `conf_int`": shrunk.conf_int(),
        "unpenalized `posterior`": free.posterior().interval(),
        "unpenalized `conf_int`": free.conf_int(),
        "`inference`": shrunk.inference("x0")[["lower", "upper"]],
    }
    return {name: covers(each.loc["x0"], slopes[0]) for name, each in limits.items()}


def power(shape, random):
    """Test x0, which has an effect, and its neighbour x1, which has none."""
    n, p, correlation, effect = shape
    x = chained(random, n, p, correlation)
    y = x[:, [0, 6, 12]] @ [effect, 1, -1] + random.standard_normal(n)
    fit = ss.lasso("y ~ .", frame(x, y), cv=5)
    tables = {"`inference`": fit.inference(["x0", "x1"]), "split": fit.split_inference().table}
    found = {
        name: (table["lower"] * table["upper"] > 0).reindex(["x0", "x1"], fill_value=False)
        for name, table in tables.items()
    }
    measures = {"size": "x1", "power": "x0"}
    return {f"{name}, {what}": found[name][x] for what, x in measures.items() for name in found}


SHAPES = {
    f"{n} × {p}, correlation {correlation}, effect {effect}": (n, p, correlation, effect)
    for n, p, correlation, effect in [(100, 30, 0.5, 0.4), (100, 30, 0.9, 0.7), (60, 120, 0.5, 1)]
}


def groups(layout, random):
    """Test x0, a site-level predictor with no effect; and x0, x2, x3, x4 together."""
    sizes, treated, p = layout
    count, site = len(sizes), np.repeat(np.arange(len(sizes)), sizes)
    x = random.standard_normal((len(site), p))
    x[:, 0] = (np.arange(count) < treated if treated else random.standard_normal(count))[site]
    x[:, 2] += random.standard_normal(count)[site]
    y = x[:, 1] + random.standard_normal(count)[site] + random.standard_normal(len(site))
    data = frame(x, y, site=site)
    fit, ridge = ss.ols("y ~ .", data, groups="site"), ss.ridge("y ~ .", data, groups="site")
    try:
        joint = fit.f_test("x0, x2, x3, x4").pvalue
    except ss.OptionError:  # too few groups for the test, so nothing is found
        joint = 1.0
    return {
        "`nonrobust`": fit.refit(cov_type="nonrobust").pvalues["x0"] < 0.05,
        "`CR1`": fit.refit(cov_type="CR1").pvalues["x0"] < 0.05,
        "`ols`": fit.pvalues["x0"] < 0.05,
        "`f_test`": joint < 0.05,
        "`ridge`": not covers(ridge.conf_int().loc["x0"], 0),
        "`inference`": ridge.inference("x0")["pvalue"].item() < 0.05,
    }


LAYOUTS = {
    "20 sites of 10": ([10] * 20, 0, 5),
    "40 sites of 5, 60 predictors": ([5] * 40, 0, 60),
    "5 sites of 20": ([20] * 5, 0, 5),
    "12 sites, of 100 down to 1": ([100, 40, 20, 10, 5, 5, 3, 3, 2, 2, 1, 1], 0, 5),
    "3 of 15 sites exposed": ([40, 3, 8] + [10] * 12, 3, 5),
    "5 of 10 exposed, one large site each way": ([80, 4, 4, 4, 4] * 2, 5, 5),
}


def batches(case, random):
    """Compare the jackknife over so many batches of 400 rows with that over single rows."""
    method, count, tuning = case
    x = chained(random, 400, 30, 0.9)
    data, errors = frame(x, x[:, :5].sum(axis=1) + random.standard_normal(400)), []
    for jackknife._MOST in (count, 400):  # noqa: SLF001
        errors.append(getattr(ss, method)("y ~ .", data, **tuning).bse)
    return {"mean relative error": (errors[0] / errors[1] - 1).abs().mean()}


BATCHES = {
    f"{method}, {count} batches": (method, count, tuning)
    for method, tuning in {"pls": {"ncomp": 4}, "pcr": {"ncomp": 8}, "lsrr": {"delta": 20}}.items()
    for count in (40, 200)
}


TABLES = {
    "confounding": (confounding, DESIGNS),
    "power": (power, SHAPES),
    "groups": (groups, LAYOUTS),
    "batches": (batches, BATCHES),
}

if __name__ == "__main__":
    n_data_sets = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    for name in sys.argv[2:] or TABLES:
        trial, cases = TABLES[name]
        rates = {}
        for label, case in cases.items():
            random = np.random.default_rng(0)
            rates[label] = pd.DataFrame(trial(case, random) for _ in range(n_data_sets)).mean()
        print(tabulate(pd.DataFrame(rates).T, "keys", "github", floatfmt=".2f"), "\n", flush=True)
