"""Time the whole default analysis of every method, to look for cliffs.

``python -m benchmarks.survey kinds [PATTERN]`` varies the kind of data at each of three shapes.
``python -m benchmarks.survey growth [PATTERN]`` makes one size ten times as large.
An analysis is a fit, its summary, intervals and outliers for 100 new rows, its report, and saving.
All the data are simulated.
"""

import argparse
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import shrinkstats as ss
from benchmarks.harness import duration
from benchmarks.simulate import correlated, fine_spectra, genotypes, noise

KINDS = (correlated, fine_spectra, genotypes, noise)
SHAPES = {"tall": (3_000, 60), "wide": (90, 900), "square": (250, 230)}
BASE = {"rows": 500, "columns": 250, "responses": 3, "classes": 3, "levels": 5, "gaps": 50}
X = "starts_with('x')"
ONE, SEVERAL, CLASSES = f"y0 ~ {X}", f"starts_with('y') ~ {X}", f"kind ~ {X}"
NEW_ROWS = 100


def simulated(kind, rows, columns, responses=3, classes=3, levels=5, gaps=8):
    n, random = rows + NEW_ROWS, np.random.default_rng(12)
    x, y = kind(n, columns)
    y = (y - y.mean()) / y.std()
    others = y[:, None] * random.normal(size=responses) + random.normal(size=(n, responses))
    others[:, 0] = y
    data = pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(others).add_prefix("y"))
    data = data.assign(
        kind=pd.qcut(y, classes, labels=[f"class {k}" for k in range(classes)]),
        event=y + random.logistic(size=n) > 0,
        count=random.poisson(np.exp(y.clip(-3, 3) / 2)),
        site=[f"site {k}" for k in np.arange(n) * 7 % levels],
        batch=np.arange(n) // 3,
        day=np.arange(n),
        w=random.uniform(0.5, 2, n),
    )
    holed = data.copy()
    for row, column in zip(*(random.integers(k, size=gaps) for k in (rows, columns)), strict=True):
        holed.iloc[row, column] = np.nan
    return data[:rows], holed[:rows], data[rows:]


def call(function, formula=ONE, varies=(), **options):
    """``varies`` names the sizes that matter to this call, besides rows and columns."""
    return partial(function, formula, **options), varies


_SINGLE = "ols ridge lsrr pcr pls opls spls continuum lasso elastic_net group_lasso best_subset"
CALLS = {
    **{name: call(getattr(ss, name)) for name in _SINGLE.split()},
    **{
        f"{name}, several responses": call(getattr(ss, name), SEVERAL, ["responses"])
        for name in ("ridge", "pls", "pcovr", "rrr", "curds_whey")
    },
    **{name: call(getattr(ss, name), CLASSES, ["classes"]) for name in ("plsda", "simca")},
    "pca": call(ss.pca, f"~ {X}"),
    "ridge, binomial": call(ss.ridge, f"event ~ {X}", family="binomial"),
    "lasso, binomial": call(ss.lasso, f"event ~ {X}", family="binomial"),
    "elastic_net, poisson": call(ss.elastic_net, f"count ~ {X}", family="poisson"),
    "ridge, weights": call(ss.ridge, weights="w"),
    "ridge, groups": call(ss.ridge, groups="batch"),
    "ridge, time": call(ss.ridge, time="day"),
    "ridge, bounds": call(ss.ridge, lower=0),
    "ridge, a free factor": call(ss.ridge, f"{ONE} + site", ["levels"], unpenalized="site"),
    "ridge, random intercepts": call(ss.ridge, f"{ONE} + (1|site)", ["levels"]),
    "lasso, a factor": call(ss.lasso, f"{ONE} + site", ["levels"]),
    "lasso, adaptive": call(ss.lasso, adaptive=True),
    "pls, msc": call(ss.pls, f"y0 ~ msc({X})", standardize=False),
    "pls, gaps": call(ss.pls, varies=["gaps"], missing="impute"),
    "ridge, gaps": call(ss.ridge, varies=["gaps"], missing="impute"),
    "compare": call(ss.compare),
}


def analyse(name, tables):
    """Give the seconds of each step that the result has."""
    (complete, holed, new), seconds = tables, {}

    def timed(step, work):
        start = time.perf_counter()
        found = work()
        seconds[step] = time.perf_counter() - start
        return found

    fit = timed("fit", lambda: CALLS[name][0](holed if "gaps" in name else complete))
    with tempfile.TemporaryDirectory() as folder:
        steps = {
            "summary": lambda: fit.summary().as_text(),
            "get_prediction": lambda: fit.get_prediction(new),
            "outliers": lambda: fit.outliers(new),
            "report": lambda: fit.report(Path(folder, "fit.html")),
            "save": lambda: fit.save(Path(folder, "fit.model")),
        }
        for step, work in steps.items():
            if hasattr(fit, step):
                timed(step, work)
    return seconds


def cell(name, tables):
    """Give an analysis's total time, and words for it with its longest step."""
    try:
        seconds = analyse(name, tables)
    except ss.ShrinkstatsError as error:
        return np.nan, f"refused: {str(error)[:60]}"
    longest = max(seconds, key=seconds.get)
    total = sum(seconds.values())
    return total, f"{duration(total)} ({longest} {seconds[longest] / total:.0%})"


def by_kind(name):
    for shape, size in SHAPES.items():
        totals, words = zip(*(cell(name, simulated(kind, *size)) for kind in KINDS), strict=True)
        yield f"{name} | {shape} | {' | '.join(words)} | {max(totals) / min(totals):.1f}×"


def by_growth(name):
    first, words = cell(name, simulated(correlated, **BASE))
    for size in ("rows", "columns", *CALLS[name][1]):
        larger = BASE | {size: 10 * BASE[size]}
        total, grown = cell(name, simulated(correlated, **larger))
        yield f"{name} | {size} | {words} | {grown} | {total / first:.1f}×"


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("survey", choices=["kinds", "growth"])
    parser.add_argument("pattern", nargs="?", default="")
    arguments = parser.parse_args()
    kinds = " | ".join(kind.__name__ for kind in KINDS)
    by_kinds = arguments.survey == "kinds"
    print(f"Call | Shape | {kinds} | Ratio" if by_kinds else "Call | Size | Base | Tenfold | Ratio")
    for name in CALLS:
        if re.search(arguments.pattern, name):
            cell(name, simulated(correlated, 60, 8))  # imports and compiles
            for line in (by_kind if by_kinds else by_growth)(name):
                print(line, flush=True)


if __name__ == "__main__":
    main()
