"""Coverage with a family, on simulated data. Run as python -m benchmarks.families_coverage."""

import numpy as np
import pandas as pd
from scipy.special import expit

import shrinkstats as ss
from benchmarks.priors_coverage import covered

SETS = 100


def outcomes(random, eta, kind):
    if kind == "binomial":
        return random.binomial(1, expit(eta))
    spread = random.gamma(1.0, 1.0, len(eta)) if kind == "overdispersed" else 1.0
    return random.poisson(spread * np.exp(1 + eta))


def one_set(random, kind, n, p, sd, delta):
    """The slopes are drawn afresh from a normal prior, and the predictors correlate at 0.5."""
    x = (random.standard_normal((n, p)) + random.standard_normal((n, 1))) / np.sqrt(2)
    slopes = sd * random.standard_normal(p)
    data = pd.DataFrame(x).add_prefix("x").assign(y=outcomes(random, x @ slopes, kind))
    family = "binomial" if kind == "binomial" else "poisson"
    return covered(ss.ridge("y ~ .", data, family=family, delta=delta).conf_int()[1:], slopes)


DESIGNS = [
    ("binomial", 200, 10, 0.4, None),
    ("binomial", 60, 10, 0.4, None),
    ("binomial", 80, 120, 0.2, None),
    ("poisson", 100, 10, 0.2, None),
    ("overdispersed", 100, 10, 0.2, None),
    ("overdispersed", 100, 3, 0.3, 0),
    ("overdispersed", 40, 3, 0.3, 0),
]

if __name__ == "__main__":
    for design in DESIGNS:
        random = np.random.default_rng(0)
        print(design, f"{np.mean([one_set(random, *design) for _ in range(SETS)]):.1%}", flush=True)
