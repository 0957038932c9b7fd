"""Random intercepts and smooths beside lme4 and mgcv. The answer is the fitted values."""

from functools import partial

import numpy as np
import pandas as pd

import shrinkstats as ss
from benchmarks.harness import Contest, External, Job


def contest(formula, peer, n, n_sites):
    random = np.random.default_rng(0)
    data = pd.DataFrame({"site": random.integers(n_sites, size=n), "batch": np.arange(n) % 20})
    data["x"], data["t"] = random.uniform(0, 6, (2, n))
    levels = random.standard_normal(n_sites)[data["site"]] + 0.5 * np.cos(data["batch"])
    data["y"] = levels + np.sin(data["t"]) + 0.3 * data["x"] + random.standard_normal(n)
    free = None if "s(x)" in formula else "x"
    in_r = formula.replace("s(x", "s(x, bs = 'cr'").replace("s(t", "s(t, bs = 'cr'")
    peers = {peer: External("priors.R", dict(data), (peer, in_r))}
    return Contest(lambda: ss.ridge(formula, data, unpenalized=free).fittedvalues, peers)


JOBS = [
    Job(
        f"{name}, {n:,} rows" + f", {n_sites} sites" * (peer == "lme4"),
        partial(contest, formula, peer, n, n_sites),
        2,
        group="several priors",
    )
    for name, formula, peer, n, n_sites in [
        ("random intercepts", "y ~ x + (1|site)", "lme4", 300, 20),
        ("random intercepts", "y ~ x + (1|site)", "lme4", 7_000, 160),
        ("crossed intercepts", "y ~ x + (1|site) + (1|batch)", "lme4", 5_000, 450),
        ("two smooths", "y ~ s(x) + s(t)", "mgcv", 300, 20),
        ("two smooths", "y ~ s(x) + s(t)", "mgcv", 20_000, 20),
    ]
]
