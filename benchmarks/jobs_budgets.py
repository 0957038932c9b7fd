"""Jobs with a time budget and no peer: importing, wide formulas and prediction."""

import io
import subprocess
import sys
from functools import partial

import pandas as pd

import shrinkstats as ss
from benchmarks.harness import Contest, Job
from benchmarks.simulate import correlated, frame
from shrinkstats.formula import build_design

_IMPORT = """
import time, pandas
start = time.perf_counter()
import shrinkstats
print(time.perf_counter() - start)
"""


def importing():
    def once():
        return float(subprocess.check_output([sys.executable, "-c", _IMPORT]))

    return Contest(once, times_itself=True)


def building(n, p, explicit=False, from_csv=False):
    data = frame(*correlated(n, p))
    if from_csv:  # read_csv stores each column apart
        data = pd.read_csv(io.StringIO(data.to_csv(index=False)))
    formula = "y ~ " + (" + ".join(data.columns[:-1]) if explicit else ".")
    return Contest(lambda: build_design(formula, data, one_hot=True))


def predicting(n_new, p):
    fit, new = ss.pls("y ~ .", frame(*correlated(100, p)), ncomp=3), frame(*correlated(n_new, p, 1))
    return Contest(lambda: fit.predict(new), design_bytes=8 * n_new * p)


GROUP = "budgets"
JOBS = [
    Job("import shrinkstats, after pandas", importing, budget=0.3, group=GROUP),
    Job("build `y ~ .`, 100 × 20,000", partial(building, 100, 20_000), budget=0.03, group=GROUP),
    Job(
        "build `y ~ .`, 100 × 20,000, from `read_csv`",
        partial(building, 100, 20_000, from_csv=True),
        budget=0.03,
        group=GROUP,
    ),
    Job("build `y ~ .`, 100 × 200,000", partial(building, 100, 200_000), budget=0.3, group=GROUP),
    Job("build a sum of 5,000 terms", partial(building, 100, 5_000, True), budget=1, group=GROUP),
    Job("predict 100 × 20,000", partial(predicting, 100, 20_000), budget=0.015, group=GROUP),
    Job("predict 1 × 50", partial(predicting, 1, 50), group=GROUP),
    Job("predict 1,000,000 × 50", partial(predicting, 1_000_000, 50), group=GROUP),
]
