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

_WINDOW = 2_000


def debiased_estimates(analysis: Analysis, which: Ints, alpha: float) -> tuple[Floats, Margins]:
    """Estimate some coefficients one at a time, with confidence limits and p-values."""
    found = sandwich(analysis)
    if isinstance(found, Note):
        raise UnavailableError(str(found))
    parts = (debiased(coordinates(analysis), which[k], found) for k in slices(len(which), _WINDOW))
    estimate, se, dof = np.hstack([[each.estimate, each.se, each.dof] for each in parts])
    return estimate, Margins.of_t(estimate, se, dof, alpha)
