"""Time every public call on four shapes of simulated data, and on ten times as many numbers.

Run ``python -m benchmarks.survey [PATTERN]``. Each call starts from a fresh fit, so a member's
time includes whatever it has to compute first, but not the fit.
"""

import argparse
import re
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from tabulate import tabulate

import shrinkstats as ss
from benchmarks.harness import duration, peak_bytes
from benchmarks.simulate import correlated

SHAPES = {
    "small": [(30, 8), (300, 8)],
    "tall": [(10_000, 40), (100_000, 40)],
    "wide": [(60, 600), (60, 6_000)],
    "square": [(120, 120), (380, 380)],
}
FORMULA = "y ~ starts_with('x')"
SEVERAL = "y + y2 + y3 ~ starts_with('x')"
CLASSES = "kind ~ starts_with('x')"


def simulated(n, p):
    x, y = correlated(n, p, seed=11)
    random = np.random.default_rng(12)
    return pd.DataFrame(x, columns=[f"x{j}" for j in range(p)]).assign(
        y=y,
        y2=y + 3 * x[:, 1] + random.standard_normal(n),
        y3=x[:, 0] - y + random.standard_normal(n),
        w=random.uniform(0.5, 2, n),
        batch=np.arange(n) // 3,
        site=random.choice(list("abcde"), n),
        kind=pd.qcut(y, 3, labels=["low", "mid", "high"]),
    )


def fitting(method, formula=FORMULA, **options):
    return lambda data: partial(method, formula, data, **options)


def member(call, method=ss.pls, **options):
    return lambda data: partial(call, method(FORMULA, data, **options), data)


def with_gaps(data):
    return data.head(100).assign(
        x1=np.nan, x3=lambda frame: frame["x3"].where(frame.index % 2 == 0)
    )


def draw(fit, data):
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    fit.plot()
    plt.gcf().canvas.draw()
    plt.close("all")


def report(fit, data):
    with tempfile.TemporaryDirectory() as folder:
        fit.report(Path(folder, "fit.html"))


def save_and_load(fit, data):
    with tempfile.TemporaryDirectory() as folder:
        fit.save(Path(folder, "fit.zip"))
        return ss.load(Path(folder, "fit.zip"))


def adapter(data):
    from shrinkstats.sklearn import ShrinkageRegressor

    x = data.filter(regex="^x").to_numpy()
    return lambda: ShrinkageRegressor("pls").fit(x, data["y"]).predict(x)


SINGLE = ["ols", "ridge", "lsrr", "pcr", "pls", "continuum", "lasso", "elastic_net", "best_subset"]
CALLS = {
    **{name: fitting(getattr(ss, name)) for name in SINGLE},
    **{
        f"{name}, 3 responses": fitting(getattr(ss, name), SEVERAL)
        for name in ("ridge", "pls", "pcovr")
    },
    "rrr, 3 responses": fitting(ss.rrr, SEVERAL, delta=10),
    "curds_whey, 3 responses": fitting(ss.curds_whey, SEVERAL, delta=10),
    "plsda": fitting(ss.plsda, CLASSES),
    "simca": fitting(ss.simca, CLASSES),
    "ridge, weights": fitting(ss.ridge, weights="w"),
    "ridge, groups": fitting(ss.ridge, groups="batch"),
    "ridge, a factor": fitting(ss.ridge, f"{FORMULA} + site"),
    "pls, snv": fitting(ss.pls, "y ~ snv(starts_with('x'))", standardize=False),
    "pls, msc": fitting(ss.pls, "y ~ msc(starts_with('x'))", standardize=False),
    "collinearity": fitting(ss.collinearity),
    "compare, 3 methods": fitting(ss.compare, methods=["ridge", "pls", "pcr"]),
    **{
        f"summary of {name}": member(lambda fit, _: fit.summary(nested=True), getattr(ss, name))
        for name in ("ridge", "pls", "lasso")
    },
    "predict, one row": member(lambda fit, data: fit.predict(data.iloc[:1])),
    "predict, all rows": member(lambda fit, data: fit.predict(data)),
    "predict, imputing": member(lambda fit, data: fit.predict(with_gaps(data), missing="impute")),
    "get_prediction": member(lambda fit, data: fit.get_prediction(data).summary_frame()),
    "outliers of pls": member(lambda fit, data: fit.outliers(data)),
    "outliers of ridge": member(lambda fit, data: fit.outliers(data), ss.ridge),
    "get_influence": member(lambda fit, _: fit.get_influence().summary_frame(), ss.ridge),
    "posterior intervals": member(lambda fit, _: fit.posterior().interval(), ss.ridge),
    "bootstrap, 20 samples": member(lambda fit, _: fit.bootstrap(20)),
    "permutation_test, 19": member(lambda fit, _: fit.permutation_test(19)),
    "plot": member(draw),
    "report": member(report),
    "save and load": member(save_and_load),
    "ShrinkageRegressor": adapter,
}


def measure(prepare, data, with_memory):
    call = prepare(data)
    start = time.perf_counter()
    call()
    seconds = time.perf_counter() - start
    return seconds, peak_bytes(prepare(data)) if with_memory else None


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    pattern = parser.parse_args().pattern
    tables = {kind: [simulated(*shape) for shape in pair] for kind, pair in SHAPES.items()}
    rows = []
    for name, prepare in CALLS.items():
        if not re.search(pattern, name):
            continue
        prepare(tables["small"][0])()
        row = [name]
        for base, large in tables.values():
            first, (second, peak) = measure(prepare, base, False)[0], measure(prepare, large, True)
            row.append(f"{duration(first)}, {duration(second)}, {peak / 1e6:.0f} MB")
        print(" | ".join(row), file=sys.stderr)
        rows.append(row)
    header = [
        "Call",
        *(" and ".join(f"{n:,} × {p:,}" for n, p in pair) for pair in SHAPES.values()),
    ]
    print(tabulate(rows, header, "github"))


if __name__ == "__main__":
    main()
