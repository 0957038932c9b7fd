"""Coverage of several priors, on simulated data. Run as python -m benchmarks.priors_coverage."""

import numpy as np
import pandas as pd

import shrinkstats as ss

SETS = 200


def covered(limits, truth):
    return np.mean((limits.iloc[:, 0] <= truth) & (truth <= limits.iloc[:, 1]))


def sites(random, count, sd):
    site = np.repeat(np.arange(count), random.integers(2, 16, count))
    effects, level = sd * random.standard_normal(count), random.standard_normal(count)
    data = pd.DataFrame({"site": site, "x": level[site]})
    data["y"] = effects[site] + random.standard_normal(len(site))
    fit = ss.ridge("y ~ x + (1|site)", data, unpenalized="x")
    limits, new = fit.conf_int(), pd.DataFrame({"site": -1, "x": random.standard_normal(50)})
    bounds = fit.get_prediction(new).conf_int(obs=True)
    return {
        "a site-level slope": covered(limits.loc[["x"]], 0.0),
        "the intercepts": covered(limits.iloc[2:], effects),
        "rows of new sites": covered(bounds, np.hypot(sd, 1) * random.standard_normal(50)),
    }


def smooths(random, n):
    data = pd.DataFrame(random.uniform(0, 6, (n, 2)), columns=["t", "u"])
    truth = np.sin(data["t"]) + 0.1 * (data["u"] - 3) ** 2
    fit = ss.ridge("y ~ s(t) + s(u)", data.assign(y=truth + random.standard_normal(n)))
    return {"the curve": covered(fit.get_prediction(method="posterior").conf_int(), truth)}


def blocks(random, n, weak):
    x = random.standard_normal((n, 65)) + 0.7 * random.standard_normal((n, 1))
    slopes = np.r_[0.7 * random.standard_normal(5), weak * random.standard_normal(60)]
    data = pd.DataFrame(x).add_prefix("x").assign(y=x @ slopes + random.standard_normal(n))
    limits = ss.ridge("y ~ block(cols('x0', 'x4')) + .", data).conf_int().iloc[1:]
    return {"the 5": covered(limits[:5], slopes[:5]), "the 60": covered(limits[5:], slopes[5:])}


DESIGNS = {
    "6 sites, sd 1": lambda random: sites(random, 6, 1.0),
    "6 sites, sd 0.3": lambda random: sites(random, 6, 0.3),
    "30 sites, sd 0.3": lambda random: sites(random, 30, 0.3),
    "two smooths, 50 rows": lambda random: smooths(random, 50),
    "two smooths, 300 rows": lambda random: smooths(random, 300),
    "5 large and 60 small effects, 40 rows": lambda random: blocks(random, 40, 0.05),
    "5 large and 60 small effects, 200 rows": lambda random: blocks(random, 200, 0.05),
}

if __name__ == "__main__":
    for name, design in DESIGNS.items():
        rates = pd.DataFrame([design(np.random.default_rng(seed)) for seed in range(SETS)]).mean()
        print(f"| {name} | {', '.join(f'{what} {rate:.0%}' for what, rate in rates.items())} |")
