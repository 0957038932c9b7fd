"""Simulated tables for the tests."""

import numpy as np
import pandas as pd


def table(n, p, seed=0, responses=("y",), rho=0.6, noise=0.5):
    """Correlated predictors x0, x1, ... in unequal units, and responses that depend on a few."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((n, p))
    for j in range(1, p):
        x[:, j] = rho * x[:, j - 1] + np.sqrt(1 - rho**2) * x[:, j]
    slopes = random.standard_normal((p, len(responses))) * (np.arange(p) < 5)[:, None]
    y = x @ slopes + noise * random.standard_normal((n, len(responses))) + 3
    x = x * random.uniform(0.5, 3, p) + random.uniform(-2, 2, p)
    frame = pd.DataFrame(x, columns=[f"x{j}" for j in range(p)])
    return pd.concat([frame, pd.DataFrame(y, columns=list(responses))], axis=1)


def predictors(data):
    return data.loc[:, data.columns.str.startswith("x")]


def assert_close(actual, expected, tolerance=1e-8):
    """Compare relative to the largest expected magnitude."""
    actual, expected = np.asarray(actual, dtype=float), np.asarray(expected, dtype=float)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max())
