"""False findings in simulated series. Run as python -m benchmarks.serial_rates."""

import numpy as np
import pandas as pd
import scipy.signal

import shrinkstats as ss

SETS = 300
FITS = {
    "nonrobust": (ss.ols, {"cov_type": "nonrobust"}),
    "HAC": (ss.ols, {"cov_type": "HAC"}),
    "default": (ss.ols, {}),
    "ridge": (ss.ridge, {"unpenalized": "x0"}),
}


def series(random, n, persistence):
    """Three predictors and a response, all independent AR(1) series."""
    values = scipy.signal.lfilter([1], [1, -persistence], random.standard_normal((4, n + 50)))
    return pd.DataFrame(values.T[50:], columns=["y", "x0", "x1", "x2"]).assign(day=range(n))


def finds_x0(method, options, data):
    lower, upper = method("y ~ x0 + x1 + x2", data, time="day", **options).conf_int().loc["x0"]
    return lower * upper > 0


if __name__ == "__main__":
    for n, persistence in [(200, 0.0), (200, 0.5), (200, 0.8), (60, 0.8), (200, 0.95)]:
        random = np.random.default_rng(0)
        sets = [series(random, n, persistence) for _ in range(SETS)]
        rates = {k: np.mean([finds_x0(*fit, data) for data in sets]) for k, fit in FITS.items()}
        print(n, persistence, {name: f"{rate:.0%}" for name, rate in rates.items()}, flush=True)
