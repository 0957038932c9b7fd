"""Intervals and outlier distances of many new rows, from a wide calibration."""

from functools import partial

import shrinkstats as ss
from benchmarks.harness import Contest, Job
from benchmarks.simulate import frame, spectra

N, P = 500, 1_000


def new_rows(method, n_new, n_gaps=0):
    """Time the fit too, since the folds are calibrated only when first needed."""
    x, y = spectra(N + n_new, P)
    x[N:, :n_gaps] = float("nan")
    data = frame(x, y)

    def ours():
        fit = method("y ~ .", data[:N], standardize=False)
        return fit.get_prediction(data[N:], missing="impute").summary_frame()["obs_ci_upper"]

    return Contest(ours, design_bytes=x.nbytes)


JOBS = [
    Job(f"intervals and outliers, {label} of 500 × 1,000", make, budget=budget, group="calls")
    for label, make, budget in [
        ("pls, 100,000 rows", partial(new_rows, ss.pls, 100_000), 10.0),
        ("ridge, 100,000 rows", partial(new_rows, ss.ridge, 100_000), 10.0),
        ("pls, 5,000 rows with 30 gaps,", partial(new_rows, ss.pls, 5_000, 30), None),
    ]
]
