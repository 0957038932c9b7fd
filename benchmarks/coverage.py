"""Simulate the coverage of prediction intervals, and the false alarms and power of outlier flags.

Run ``python -m benchmarks.coverage [data sets a cell]``; docs/prediction.md, outliers.md and
transfer.md hold the tables.
Predictors are two latent factors plus noise, and the response depends on the factors.
"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

import shrinkstats as ss

SIZES = ((19, 8), (27, 52), (200, 20))
CASES = ("Gaussian", "heavy tails", "weights", "30% missing")
# These need more rows, since they have fewer independent ones or a width to learn.
HARD_SIZES = ((60, 20), (200, 20))
HARD_CASES = ("uneven errors", "groups", "replicates", "time")
OPTIONS = {"weights": {"weights": "w"}, "groups": {"groups": "g"}, "time": {"time": "t"}}
METHODS = ("ridge", "pls", "lasso")
NEW_ROWS, PATTERNS, NOISE = 200, 5, 0.5
GROUP, SCANS, PERSISTENCE = 5, 3, 0.9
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

    def tied(self, values):
        """Give unit-variance rows the dependence of the case."""
        n = len(values)
        if self.case == "groups":
            shared = self.random.standard_normal(values.shape)[np.arange(n) // GROUP]
            return (values + shared) / np.sqrt(2)
        if self.case == "replicates":
            return values[np.arange(n) // SCANS] + 0.03 * self.random.standard_normal(values.shape)
        if self.case == "time":
            values[1:] *= np.sqrt(1 - PERSISTENCE**2)
            return scipy.signal.lfilter([1], [1, -PERSISTENCE], values, axis=0)
        return values

    def rows(self, n, planted=None):
        """Draw rows: good ones, or ones moved far along the factors or at right angles to them."""
        factors = self.tied(self.random.standard_normal((n, 2)))
        noise = NOISE * self.tied(self.noise(n, self.p))
        if planted == "within":
            factors *= 6 / np.linalg.norm(factors, axis=1, keepdims=True)
        if planted == "orthogonal":
            away = self.random.standard_normal((n, self.p))
            away -= away @ np.linalg.pinv(self.loadings) @ self.loadings
            noise += 4 * NOISE * np.sqrt(self.p) * away / np.linalg.norm(away, axis=1)[:, None]
        weights = np.exp(self.random.uniform(-1.5, 1.5, n) * (self.case == "weights"))
        signal, errors = factors @ [1.0, 0.5], NOISE * self.tied(self.noise(n)) / np.sqrt(weights)
        y = signal + errors * np.exp(signal / 2 * (self.case == "uneven errors"))
        t = np.arange(n)
        return {"y": y, "x": factors @ self.loadings + noise, "w": weights, "t": t, "g": t // GROUP}

    def new_rows(self, n, planted=None):
        rows = self.rows(n, planted)
        if self.case == "30% missing":
            order = self.random.permuted(np.tile(np.arange(self.p), (PATTERNS, 1)), axis=1)
            rows["x"][order[np.arange(n) % PATTERNS] < round(0.3 * self.p)] = np.nan
        return rows

    def fit(self, method, rows, **tuning):
        return getattr(ss, method)("y ~ x", rows, **OPTIONS.get(self.case, {}), **tuning)

    def past_and_future(self, n):
        """Draw a calibration and new rows. In time, those are the next fifth as many."""
        if self.case != "time":
            return self.rows(n), self.new_rows(NEW_ROWS)
        rows = self.rows(n + n // 5)
        return ({k: v[part] for k, v in rows.items()} for part in (slice(n), slice(n, None)))


def world_of(n, p, case, seed):
    return World(p, case, np.random.default_rng([n, (*CASES, *HARD_CASES).index(case), seed]))


def error_rates(method, n, p, case, n_sets):
    """Give each tuned fit's shares of new rows that are covered at 90%, and flagged at 5%.

    The shares covered among the lowest and the highest fifth of predictions follow.
    """
    rates = []
    for seed in range(n_sets):
        world = world_of(n, p, case, seed)
        rows, new = world.past_and_future(n)
        predicted = world.fit(method, rows).get_prediction(new, missing="impute")
        lower, upper = predicted.conf_int(obs=True, alpha=0.1).to_numpy().T
        inside = ((lower <= new["y"]) & (new["y"] <= upper))[np.argsort(predicted.predicted_mean)]
        flagged, fifth = predicted.summary_frame(0.05)["outlier"] != "none", len(inside) // 5
        rates.append([inside.mean(), flagged.mean(), inside[:fifth].mean(), inside[-fifth:].mean()])
    return np.array(rates)


def false_findings(n, case, n_sets):
    """Give how often validate rejects a true bias of 0, and a true slope of 1, at 5%."""
    exact = {"x": np.eye(3)[:, :1], "y": np.eye(3)[0], "g": np.arange(3)}
    fit, found = ss.ols("y ~ x", exact, groups="g"), []
    for seed in range(n_sets):
        world = world_of(n, 1, case, seed)
        x, errors = (world.tied(world.noise(n)) for _ in range(2))
        y = x + errors * np.exp(x / 2 * (case == "uneven errors"))
        groups = np.arange(n) // (GROUP if case == "groups" else 1)
        measures = fit.validate({"x": x[:, None], "y": y, "g": groups})
        found.append(measures[["bias_pvalue", "slope_pvalue"]] < 0.05)
    return np.mean(found, axis=0)


def detection(method, n, p, case, n_sets, **tuning):
    """Give the shares of planted outliers of each kind that are caught, and named as just that."""
    rates = []
    for seed in range(n_sets):
        world = world_of(n, p, case, seed)
        fit = world.fit(method, world.rows(n), **tuning)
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


def transfer_rates(n_standards, n_sets):
    """Give the RMSEP, 95% coverage and share flagged on a second instrument, by correction."""
    found = {}
    for seed in range(n_sets):
        first, second = instruments(80 + n_standards + NEW_ROWS, np.random.default_rng(seed))
        fit = ss.pls("y ~ cols(1000, 1200)", first[:80], standardize=False)
        source, target = first[80:-NEW_ROWS], second[80:-NEW_ROWS]
        for name, (each, rows) in {
            "first instrument": (fit, first),
            "second, untreated": (fit, second),
            "adjust": (fit.adjust(target), second),
            "transfer": (fit.transfer(source, target), second),
        }.items():
            measures = each.validate(rows[-NEW_ROWS:])[["rmsep", "coverage", "outlying"]]
            found.setdefault(name, []).append(measures * [1, 100, 100])
    return {k: "{:.2f} / {:.0f} / {:.0f}".format(*np.mean(v, axis=0)) for k, v in found.items()}


def show(title, table, labels=None):
    print(f"{title}\n\n{pd.DataFrame(table, labels).to_markdown(disable_numparse=True)}\n")


def show_rates(cells, n_sets):
    labels, covered, flagged, errors = [f"{n} × {p}, {case}" for n, p, case in cells], {}, {}, []
    for method in METHODS:
        # Larger calibrations vary less from one data set to the next, and series vary more.
        counts = [
            n_sets * 2 if case == "time" else n_sets // (1 + (n > 60)) for n, _, case in cells
        ]
        rates = [100 * error_rates(method, *cell, k) for cell, k in zip(cells, counts, strict=True)]
        means = [each.mean(axis=0) for each in rates]
        covered[method] = [f"{mean[0]:.0f} / {mean[2:].min():.0f}" for mean in means]
        flagged[method] = [f"{mean[1]:.1f}" for mean in means]
        errors += [each.std(axis=0, ddof=1)[:2] / np.sqrt(len(each)) for each in rates]
    errors = np.max(errors, axis=0)
    show(f"Covered at 90%: all / worse end fifth (se up to {errors[0]:.1f})", covered, labels)
    show(f"Flagged at 5% (se up to {errors[1]:.1f})", flagged, labels)


def main(n_sets=60):
    cells = [(n, p, case) for n, p in SIZES for case in CASES]
    show_rates(cells + [(n, p, case) for n, p in HARD_SIZES for case in HARD_CASES], n_sets)
    table = {}
    for method, tuning in (("pls", {"ncomp": 2}), ("ridge", {})):
        rates = [100 * detection(method, *cell, n_sets // 10, **tuning) for cell in cells]
        table[f"{method}: within"] = ["{:.0f} / {:.0f}".format(*r[:2]) for r in rates]
        table[f"{method}: orthogonal"] = ["{:.0f} / {:.0f}".format(*r[2:]) for r in rates]
    show("Caught / named", table, [f"{n} × {p}, {case}" for n, p, case in cells])
    table = {
        f"{n} rows": {
            case: "{:.1f} / {:.1f}".format(*100 * false_findings(n, case, 10 * n_sets))
            for case in ("Gaussian", "heavy tails", "uneven errors", "groups")
        }
        for n in (30, 100)
    }
    show("False findings of bias / slope at 5%", table)
    table = {f"{k} standards": transfer_rates(k, n_sets // 2) for k in (5, 20)}
    show("Second instrument: RMSEP / covered at 95% / flagged at 5%", table)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
