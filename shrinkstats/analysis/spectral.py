"""What a chemist reports of a calibration: its held-out figures, and the bands that carry it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.held_out import held_out
from shrinkstats.analysis.new_rows.assessment import own_distances
from shrinkstats.arrays import Floats, Ints, ratio

OUTLIER_LEVEL = 0.05
_RANGE_DIGITS = 3
# Importance is averaged over this share of the channels, so that a band outlasts a change of sign.
_SMOOTHING = 0.03
_WIDE_STEP = 3.0


@dataclass(frozen=True, eq=False)
class Agreement:
    """How each response's held-out predictions agree with it.

    Attributes
    ----------
    low, high
        Its range, rounded so that a saved model holds no row's exact value.
    bias, slope
        The mean of predicted less observed, and the slope of observed on predicted.
    rpd
        Its standard deviation over the root mean squared error.
    """

    low: Floats
    high: Floats
    bias: Floats
    slope: Floats
    rpd: Floats


class Band(NamedTuple):
    """Neighbouring channels, the one with the most importance, and their share of all."""

    channels: Ints
    peak: int
    share: float


@part("agreement")
def agreement(analysis: Analysis) -> Agreement:
    """Compare the held-out predictions with the responses, as ``validate`` does a test set's."""
    design, held = analysis.study.design, held_out(analysis)
    every = design.y[:, analysis.model.responses]
    y, shares = every[held.row], design.weights[held.row] / design.weights[held.row].sum()
    about_y, about_errors = y - shares @ y, held.residuals - shares @ held.residuals
    about_fit, n = about_y - about_errors, len(np.unique(held.row))
    variance = shares @ about_y**2 * n / max(n - 1, 1)
    return Agreement(
        _rounded(every.min(axis=0)),
        _rounded(every.max(axis=0)),
        -(shares @ held.residuals),
        ratio(shares @ (about_y * about_fit), shares @ about_fit**2, otherwise=np.nan),
        np.sqrt(ratio(variance, shares @ held.residuals**2, otherwise=np.inf)),
    )


@part("outlier_count")
def outlier_count(analysis: Analysis) -> int:
    """Count the rows used whose predictors are outlying at `OUTLIER_LEVEL`."""
    return int(np.count_nonzero(own_distances(analysis, OUTLIER_LEVEL).kinds > 0))


def bands(axis: Floats, importance: Floats) -> list[Band]:
    """Find the stretches of an axis whose importance is above the mean, the largest share first."""
    channels = np.flatnonzero(np.isfinite(axis))
    channels = channels[np.argsort(axis[channels], kind="stable")]
    values, steps = importance[channels], np.diff(axis[channels])
    reach = int(_SMOOTHING * len(channels) / 2)
    sums = np.convolve(values, np.ones(2 * reach + 1), mode="same")
    counts = np.convolve(np.ones(len(values)), np.ones(2 * reach + 1), mode="same")
    is_high = sums / counts > values.mean()
    is_cut = (np.diff(is_high) != 0) | (steps > _WIDE_STEP * np.median(steps))
    runs = np.split(np.arange(len(channels)), np.flatnonzero(is_cut) + 1)
    found = [
        Band(
            channels[run],
            int(channels[run[values[run].argmax()]]),
            values[run].sum() / values.sum(),
        )
        for run in runs
        if is_high[run[0]]
    ]
    return sorted(found, key=lambda band: -band.share)


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.{_RANGE_DIGITS}g}") for value in values])
