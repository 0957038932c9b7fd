"""Intervals and outlier distances of many new rows, from a wide calibration."""

from functools import partial

import shrinkstats as ss
from benchmarks.harness import Contest, Job
from benchmarks.simulate import frame, spectra

N, P, NEW = 500, 1_000, 100_000


def new_rows(method, n_gaps=0):
    """Time the fit too, since the folds are calibrated only when first needed."""
    x, y = spectra(N + NEW, P)
    x[N:, :n_gaps] = float("nan")
    data = frame(x, y)

    def ours():
        fit = method("y ~ .", data[:N], standardize=False)
        return fit.get_prediction(data[N:], missing="impute").summary_frame()["obs_ci_upper"]

    return Contest(ours, design_bytes=x.nbytes)


JOBS = [
    Job(
        f"intervals and outliers, {label}, 100,000 rows of 500 x 1,000", make, None, budget, "calls"
    )
    for label, make, budget in [
        ("pls", partial(new_rows, ss.pls), 10.0),
        ("ridge", partial(new_rows, ss.ridge), 10.0),
        ("pls, 30 channels missing", partial(new_rows, ss.pls, 30), 30.0),
    ]
]
