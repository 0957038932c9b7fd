"""What a family of results can say about the uncertainty of its coefficients."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.spread import Margins
from shrinkstats.notes import Note


class Spread(Protocol):
    """Uncertainty of coefficients, where 0 is the intercept and j the design's j-th predictor.

    This is all that summaries, plots, contrasts and effects need of a family. `StudentSpread`
    supplies it from a covariance matrix.
    """

    def sd(self, which: Ints) -> Floats:
        """Give standard errors, or their analogue."""

    def interval(self, which: Ints, alpha: float) -> Floats:
        """Give lower and upper limits, as columns."""

    def cov(self, which: Ints) -> Floats:
        """Give the covariance matrix."""

    def margins(self, functions: Floats, alpha: float) -> Margins:
        """Describe linear functions of the coefficients, a row each, (k, 1 + predictors)."""


class UnknownSpread:
    """NaN throughout, which statsmodels' tables print as such."""

    def sd(self, which: Ints) -> Floats:
        """Give NaN."""
        return np.full(len(which), np.nan)

    def interval(self, which: Ints, alpha: float) -> Floats:
        """Give NaN."""
        return np.full((len(which), 2), np.nan)

    def cov(self, which: Ints) -> Floats:
        """Give NaN."""
        return np.full((len(which), len(which)), np.nan)

    def margins(self, functions: Floats, alpha: float) -> Margins:
        """Give NaN."""
        return Margins(*np.full((4, len(functions)), np.nan))


@dataclass(frozen=True)
class Uncertainty:
    """A spread, and the words that keep it honest.

    Attributes
    ----------
    cov_type
        What `bse` is: a ``cov_type`` of `ols`, ``"posterior"``, ``"jackknife"`` or ``"none"``.
    sd_label, interval_label
        Headings, such as "post. sd" and "credible".
    notes
        For the summary; with no spread, the reason.
    """

    spread: Spread
    cov_type: str
    sd_label: str = ""
    interval_label: str = ""
    notes: tuple[Note, ...] = ()


def no_uncertainty(reason: Note) -> Uncertainty:
    """Say why there are no standard errors."""
    return Uncertainty(UnknownSpread(), "none", notes=(reason,))
