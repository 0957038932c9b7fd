"""Simulated frames, cut into awkward partitions."""

import dask.dataframe as dd
import numpy as np

from tests.simulate import assert_close, table


def mixed(n=600, p=5, seed=0, responses=("y",)):
    """Numbers, a factor whose levels come in runs, weights, groups, folds, and some gaps."""
    data, random = table(n, p, seed, responses), np.random.default_rng(seed + 1)
    data["site"] = np.array(["north", "east", "west", "south"])[np.arange(n) * 4 // n]
    data["y"] += 0.5 * (data["site"] == "west")
    data["w"] = random.uniform(0.2, 3, n)
    data["batch"] = random.integers(70, size=n)
    data["fold"] = random.integers(5, size=n)
    data.loc[random.choice(n, 12), "x1"] = np.nan
    data.loc[random.choice(n, 5), "site"] = None
    data.loc[random.choice(n, 5), "y"] = np.nan
    data.loc[random.choice(n, 3), "w"] = 0.0
    return data


def cut(data, ends=(0, 1, 1, 200, 450), on_read=None):
    """Make a Dask frame whose first partition is empty and whose second has one row."""
    bounds = list(zip((0, *ends), (*ends, len(data)), strict=True))

    def read(rows):
        if on_read:
            on_read(rows)
        return data.iloc[rows[0] : rows[1]]

    return dd.from_map(read, bounds, meta=data.iloc[:0])


def assert_same_fit(lazy, eager, tolerance=1e-8):
    assert list(lazy.params.index) == list(eager.params.index)
    assert np.array_equal(lazy.nobs, eager.nobs)
    for name in ("params", "rsquared", "centered_tss", "uncentered_tss", "llf"):
        assert_close(getattr(lazy, name), getattr(eager, name), tolerance)
    assert_close(lazy.cv.table["mse"], eager.cv.table["mse"], tolerance)
    assert_close(lazy.rsquared_nested, eager.rsquared_nested, tolerance)
