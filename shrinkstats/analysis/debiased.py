"""Debiased estimates of a penalized fit's coefficients."""

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.posterior import coordinates
from shrinkstats.analysis.robust import sandwich
from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.errors import UnavailableError
from shrinkstats.inference.linear_spreads import debiased
from shrinkstats.inference.spread import Margins
from shrinkstats.notes import Note
from shrinkstats.progress import progress_bar, progress_setting

_WINDOW = 500


def debiased_estimates(analysis: Analysis, which: Ints, alpha: float) -> tuple[Floats, Margins]:
    """Estimate some coefficients one at a time, with confidence limits and p-values."""
    found = sandwich(analysis)
    if isinstance(found, Note):
        raise UnavailableError(str(found))
    parts, shown = [], progress_setting(analysis.options.progress)
    with shown, progress_bar(len(which), "Debiasing") as advance:
        for window in slices(len(which), _WINDOW):
            parts.append(debiased(coordinates(analysis), which[window], found))
            advance(window.stop - window.start)
    estimate, se, dof = np.hstack([[each.estimate, each.se, each.dof] for each in parts])
    return estimate, Margins.of_t(estimate, se, dof, alpha)
