"""Simulate the coverage of prediction intervals, and the false alarms and power of outlier flags.

Run ``python -m benchmarks.coverage [data sets a cell]``; docs/prediction.md holds the table.
Predictors are two latent factors plus noise, and the response depends on the factors.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

import shrinkstats as ss

SIZES = ((19, 8), (27, 52), (200, 20))
CASES = ("Gaussian", "heavy tails", "weights", "30% missing")
METHODS = ("ridge", "pls", "lasso")
NEW_ROWS, PATTERNS, NOISE = 200, 5, 0.5
CHANNELS = [str(wavelength) for wavelength in range(1000, 1201, 5)]


@dataclass
class World:
    """A population. With heavy tails, the noise in x and in y is Student t with 5 df."""

    p: int
    case: str
    random: np.random.Generator

    def __post_init__(self):
        angles = np.pi * (np.arange(self.p) + self.random.uniform(size=self.p)) / self.p
        self.loadings = np.array([np.cos(angles), np.sin(angles)])

    def noise(self, *shape):
        if self.case == "heavy tails":
            return self.random.standard_t(5, shape) * np.sqrt(3 / 5)
        return self.random.standard_normal(shape)

    def rows(self, n, planted=None):
        """Draw rows: good ones, or ones moved far along the factors or at right angles to them."""
        factors, noise = self.random.standard_normal((n, 2)), NOISE * self.noise(n, self.p)
        if planted == "within":
            factors *= 6 / np.linalg.norm(factors, axis=1, keepdims=True)
        if planted == "orthogonal":
            away = self.random.standard_normal((n, self.p))
            away -= away @ np.linalg.pinv(self.loadings) @ self.loadings
            noise += 4 * NOISE * np.sqrt(self.p) * away / np.linalg.norm(away, axis=1)[:, None]
        weights = np.exp(self.random.uniform(-1.5, 1.5, n) * (self.case == "weights"))
        y = factors @ [1.0, 0.5] + NOISE * self.noise(n) / np.sqrt(weights)
        return {"y": y, "x": factors @ self.loadings + noise, "w": weights}

    def new_rows(self, n, planted=None):
        rows = self.rows(n, planted)
        if self.case == "30% missing":
            order = self.random.permuted(np.tile(np.arange(self.p), (PATTERNS, 1)), axis=1)
            rows["x"][order[np.arange(n) % PATTERNS] < round(0.3 * self.p)] = np.nan
        return rows

    def fit(self, method, n, **tuning):
        weights = "w" if self.case == "weights" else None
        return getattr(ss, method)("y ~ x", self.rows(n), weights=weights, **tuning)


def error_rates(method, n, p, case, n_sets):
    """Give the coverage of 90% intervals and the false alarms at 5%, for each tuned fit."""
    rates = []
    for seed in range(n_sets):
        world = World(p, case, np.random.default_rng([n, CASES.index(case), seed]))
        fit, new = world.fit(method, n), world.new_rows(NEW_ROWS)
        flags = fit.outliers({"x": new["x"]}, 0.05, missing="impute")["outlier"]
        rates.append(
            [fit.validate(new, 0.1, missing="impute")["coverage"], (flags != "none").mean()]
        )
    return np.array(rates)


def detection(method, n, p, case, n_sets, **tuning):
    """Give the shares of planted outliers of each kind that are caught, and named as just that."""
    rates = []
    for seed in range(n_sets):
        world = World(p, case, np.random.default_rng([n, CASES.index(case), seed]))
        fit = world.fit(method, n, **tuning)
        for kind in ("within", "orthogonal"):
            rows = {"x": world.new_rows(50, kind)["x"]}
            flags = fit.outliers(rows, missing="impute")["outlier"]
            rates.append([(flags != "none").mean(), (flags == kind).mean()])
    return np.reshape(rates, (n_sets, 4)).mean(axis=0)


def instruments(n, random):
    """Simulate spectra of three constituents on two instruments.

    The second has a baseline, 5% more gain, and its wavelengths shifted by 3.
    """
    axis, amounts = np.array(CHANNELS, dtype=float), random.uniform(0.5, 1.5, (n, 3))
    y, tables = 10 * amounts[:, 0] + 0.1 * random.standard_normal(n), []
    for shift, gain, baseline in ((0, 1, 0), (3, 1.05, 0.3)):
        peaks = np.exp(-(((axis + shift - np.array([[1070], [1100], [1140]])) / 30) ** 2))
        x = gain * amounts @ peaks + baseline + 0.01 * random.standard_normal((n, len(axis)))
        tables.append(pd.DataFrame(x, columns=CHANNELS).assign(y=y))
    return tables


def main(n_sets=60):
    cells = [(n, p, case) for n, p in SIZES for case in CASES]
    labels, table, errors = [f"{n} × {p}, {case}" for n, p, case in cells], {}, []
    for method in METHODS:
        # Larger calibrations vary less from one data set to the next.
        rates = [error_rates(method, *cell, n_sets // (1 + 3 * (cell[0] > 50))) for cell in cells]
        table[method] = ["{:.1f} / {:.1f}".format(*100 * r.mean(axis=0)) for r in rates]
        errors += [100 * r.std(axis=0, ddof=1) / np.sqrt(len(r)) for r in rates]
    print(pd.DataFrame(table, labels).to_markdown())
    print("\nLargest standard errors: {:.1f} / {:.1f}\n".format(*np.max(errors, axis=0)))
    table = {}
    for method, tuning in (("pls", {"ncomp": 2}), ("ridge", {})):
        rates = [100 * detection(method, *cell, n_sets // 10, **tuning) for cell in cells]
        table[f"{method}: within"] = ["{:.0f} / {:.0f}".format(*r[:2]) for r in rates]
        table[f"{method}: orthogonal"] = ["{:.0f} / {:.0f}".format(*r[2:]) for r in rates]
    print(pd.DataFrame(table, labels).to_markdown())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
