"""Seeded cases of a method, its options and an awkward table.

``python -m tests.api.sweep FIRST LAST`` runs more of them than the test suite does.
"""

import inspect
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import shrinkstats as ss
from shrinkstats.api.catalogue import CATALOGUE
from tests.api.members import arguments, attempt, use_everything
from tests.simulate import table

SHAPES = [(2, 3), (3, 3), (4, 3), (6, 3), (7, 6), (12, 4), (12, 11), (10, 25), (30, 5), (130, 6)]
RESPONSES = ["y", "y2", "y3"]


def _xs(data):
    return list(data.columns[data.columns.str.startswith("x")])


def _only_row(data, row, value):
    return np.where(np.arange(len(data)) == row, value, 0.0)


TRAITS = {
    "plain": lambda d: d,
    "constant column": lambda d: d.assign(x1=0.1),
    "all columns constant": lambda d: d.assign(**dict.fromkeys(_xs(d), 2.0)),
    "copied column": lambda d: d.assign(x1=d["x0"]),
    "nearly copied column": lambda d: d.assign(x1=d["x0"] + 1e-9 * d["x1"]),
    "rank one": lambda d: d.assign(**{name: d["x0"] * k for k, name in enumerate(_xs(d), 1)}),
    "column of one row": lambda d: d.assign(x2=_only_row(d, 1, 5.0)),
    "exact fit": lambda d: d.assign(y=2 * d["x0"], y2=d["x1"] - d["x0"], y3=d["x2"]),
    "close fit": lambda d: d.assign(y=d["x0"] + 1e-7 * d["y"]),
    "response of one row": lambda d: d.assign(y=_only_row(d, 0, 1.0)),
    "copied response": lambda d: d.assign(y2=d["y"]),
    "rounded": lambda d: d.round(0),
    "repeated rows": lambda d: d.iloc[np.arange(len(d)) // 2].reset_index(drop=True),
    "extreme row": lambda d: d.assign(x0=d["x0"] + _only_row(d, 1, 1e9)),
    "huge means": lambda d: d + 1e9,
    "unequal units": lambda d: d.assign(x0=d["x0"] * 1e9, x1=d["x1"] * 1e-9),
    "huge responses": lambda d: d.assign(**d[RESPONSES] * 1e80),
    "tiny responses": lambda d: d.assign(**d[RESPONSES] * 1e-80),
    "huge predictors": lambda d: d.assign(**d[_xs(d)] * 1e80),
    "tiny predictors": lambda d: d.assign(**d[_xs(d)] * 1e-80),
    "beyond squaring": lambda d: d.assign(x0=d["x0"] * 1e200),
    "gaps": lambda d: d.assign(x0=d["x0"].mask(d.index % 5 == 2), y=d["y"].mask(d.index == 3)),
    "repeated labels": lambda d: d.set_axis(np.arange(len(d)) // 2),
}
TERMS = [
    *["starts_with('x')"] * 5,
    "x0",
    "0 + starts_with('x')",
    "x0 + x1 + site",
    "x0 * site",
    "x0 + poly(x1, 2)",
    "x0 + bs(x1, df=4)",
    "x0 + x1 + offset(x2)",
    "msc(starts_with('x'))",
    "snv(starts_with('x'))",
]
FOLDS = [
    *[{}] * 3,
    {"cv": 2},
    {"cv": 3, "repeats": 2},
    {"cv": "loo"},
    {"cv": False},
    {"cv": "batch"},
    {"cv": 3, "split": "forward"},
    {"cv": 4, "split": "contiguous"},
    {"groups": "batch"},
    {"cv": 3, "strata": "site"},
]
SHARED = {
    "standardize": [False, False, "pareto"],
    "standardize_y": [False],
    "weights": ["w", "sparse_w"],
    "unpenalized": ["x0"],
}
# Values for the methods' own arguments, by name.
OWN = {
    "delta": [0, 1e-9, 2.0, np.inf, [0, 1, 10], None],
    "df": [0, 1.5],
    "lam": [0, 0.5, np.inf, [0, 1, 10]],
    "budget": [0, 0.5],
    "relax": [0, 0.5],
    "ncomp": [0, 1, 2, 50, [1, 3]],
    "gamma": [0, 0.5, 3, np.inf],
    "rank": [0, 1, 9],
    "size": [0, 2],
    "search": ["forward", "backward"],
    "algorithm": ["simpls"],
    "estimator": ["ml"],
    "shrinkage": ["cv"],
    "variance_ratio": [0, 1],
}


class Case(NamedTuple):
    method: str
    formula: str
    options: dict
    shape: tuple
    trait: str
    seed: int

    def data(self, seed):
        n, p = self.shape
        data, rows = TRAITS[self.trait](table(n, p, seed, RESPONSES)), np.arange(n)
        return data.assign(
            site=np.array(["north", "east", "west"])[rows % 3],
            kind=np.array(["low", "middle", "high"])[data["y3"].argsort().argsort() * 3 // n],
            batch=rows * 4 // n,
            w=1.0 + rows % 4,
            sparse_w=10.0 ** (rows % 5) * (rows % 4 > 0),
        )


def case(seed):
    """Draw a case. The methods and the traits come round in turn."""
    random = np.random.default_rng(seed)

    def pick(choices):
        return choices[random.integers(len(choices))]

    name = list(CATALOGUE)[seed % len(CATALOGUE)]
    entry = CATALOGUE[name]
    accepted = inspect.signature(entry.function).parameters
    values = SHARED | OWN | {"select": ["1se", *entry.method.rules]}
    options = pick(FOLDS) | {
        key: pick(values[key]) for key in accepted if key in values and random.random() < 0.22
    }
    if issubclass(entry.result, ss.Classifier):
        left = "kind"
    elif issubclass(entry.result, ss.Result):
        left = pick(["y", "y + y2 + y3"] if entry.method.joint else ["y"] * 5 + ["y + y2"])
    else:
        left = ""
    trait = list(TRAITS)[(seed + seed // len(CATALOGUE)) % len(TRAITS)]
    if seed < len(CATALOGUE):
        # Each method's first case is one that it cannot refuse.
        return Case(name, f"{left} ~ {TERMS[0]}", {}, (30, 5), "plain", seed)
    return Case(name, f"{left} ~ {pick(TERMS)}", options, pick(SHAPES), trait, seed)


def run(case, folder, share_drawn):
    """Fit a case, and use the fit and its saved copy. Tell whether the fit was made."""
    data, random = case.data(case.seed), np.random.default_rng(case.seed)
    fit = attempt(lambda: CATALOGUE[case.method].function(case.formula, data, **case.options))
    if isinstance(fit, ss.ShrinkstatsError):
        return False

    def wanted(name):
        # Drawing is slow, and a report draws several plots.
        chance = share_drawn / 3 if name == "report" else share_drawn
        return not name.startswith(("plot.", "report")) or random.random() < chance

    values = arguments(case.data(case.seed + 1)[:5], folder)
    list(use_everything(fit, values, wanted))
    if attempt(lambda: fit.save(folder / "fit.model")) is None:
        loaded = ss.load(folder / "fit.model")
        list(use_everything(loaded, values, lambda name: wanted(name) and name != "save"))
    return True


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", ss.ShrinkstatsWarning)
    pd.set_option("display.max_rows", 4)
    for each in map(case, range(*map(int, sys.argv[1:]))):
        with tempfile.TemporaryDirectory() as scratch:
            try:
                run(each, Path(scratch), share_drawn=0.1)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                last = [frame for frame in frames if "shrinkstats" in Path(frame.filename).parts]
                where = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in last[-2:]]
                print(*where[::-1], repr(error)[:120], *getattr(error, "__notes__", []), each)
