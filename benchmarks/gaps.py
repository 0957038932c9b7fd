"""Measure what missing="impute" costs in test error, and the coverage of its intervals.

    python benchmarks/gaps.py [repetitions]

A fifth of the predictors' cells are removed at random. All tables but Tecator are simulated.
"""

import sys

import numpy as np
import pandas as pd

import shrinkstats as ss

SHARE, N_TEST = 0.2, 300
DESIGNS = {"100 x 8": (100, 8, 2, 0.3), "150 x 20": (150, 20, 3, 0.3), "30 x 5": (30, 5, 1, 0.5)}


def with_gaps(table, rng):
    """Blank a share of the cells of all columns but y."""
    x = table.drop(columns="y")
    return x.mask(rng.random(x.shape) < SHARE).assign(y=table["y"])


def simulated(n, p, factors, noise, rng):
    """Give training rows, test rows and the slopes. The true R² is 0.8."""
    loadings = rng.normal(size=(factors, p)) / np.sqrt(factors)
    x = rng.normal(size=(n + N_TEST, factors)) @ loadings
    x += noise * rng.normal(size=x.shape)
    slopes = rng.normal(size=p)
    y = x @ slopes + (x @ slopes).std() / 2 * rng.normal(size=len(x))
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    return table.iloc[:n], table.iloc[n:], slopes


def rmse(fit, test):
    """Give the test error."""
    return np.sqrt(np.mean((fit.predict(test) - test["y"]) ** 2))


def covered(fit, test):
    """Give the share of 95% prediction intervals that hold the response."""
    frame = fit.get_prediction(test).summary_frame().dropna(subset="mean")
    return test["y"][frame.index].between(frame["obs_ci_lower"], frame["obs_ci_upper"]).mean()


def trial(design, rng):
    """Fit one table with and without its gaps."""
    train, test, slopes = simulated(*design, rng)
    gappy, gappy_test = with_gaps(train, rng), with_gaps(test, rng)
    options = {"cv": 5, "screen": False}
    whole = ss.ridge("y ~ .", train, **options)
    ridge = ss.ridge("y ~ .", gappy, missing="impute", **options)
    limits = ss.ols("y ~ .", gappy, missing="impute", **options).conf_int().to_numpy()[1:]
    return {
        "error, complete test": rmse(ridge, test) / rmse(whole, test),
        "error, test with gaps": rmse(ridge, gappy_test) / rmse(whole, test),
        "prediction, complete": covered(ridge, test),
        "prediction, with gaps": covered(ridge, gappy_test.iloc[:60]),
        "ols slopes": np.mean((limits[:, 0] <= slopes) & (slopes <= limits[:, 1])),
    }


def tecator(rng):
    """Compare PLS on the spectra with and without gaps, on the last 43 samples."""
    meats = ss.datasets.tecator()
    table = meats.loc[:, "850":"1050"].assign(y=meats["fat"])
    train, test = table.iloc[:172], table.iloc[172:]
    whole = ss.pls("y ~ .", train, standardize=False)
    filled = ss.pls("y ~ .", with_gaps(train, rng), standardize=False, missing="impute")
    return rmse(filled, test) / rmse(whole, test), rmse(filled, with_gaps(test, rng)) / rmse(
        whole, test
    )


if __name__ == "__main__":
    repetitions, rng = int(sys.argv[1]) if sys.argv[1:] else 20, np.random.default_rng(0)
    means = {
        name: pd.DataFrame([trial(design, rng) for _ in range(repetitions)]).mean()
        for name, design in DESIGNS.items()
    }
    print(pd.DataFrame(means).round(3))
    print("Tecator's error, complete test and with gaps:", np.round(tecator(rng), 3))
