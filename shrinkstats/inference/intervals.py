"""Prediction intervals from the fits of the folds: jackknife+ and CV+ (Barber et al. 2021).

With r_i the held-out residuals, μ_i the fit that left row i out, and k = ⌈(1 - α)(n + 1)⌉, the
limits are the k-th largest μ_i(x) - |r_i| and the k-th smallest μ_i(x) + |r_i|.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.inference.error_laws import ErrorLaw, place_of, weighting

_WINDOW = 500_000
# More residuals than this are thinned evenly by rank, which moves the level by under 1 in as many.
_MOST_RESIDUALS = 1_000


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """One response's held-out errors, each tied to the fit that made it.

    Attributes
    ----------
    scores, split
        The absolute residuals after `weighting`, increasing, and the fit that gave each.
    model_error
        In units of the variance of a row of weight 1.
    n
        How many independent rows or groups the residuals come from.
    """

    scores: Floats
    split: Ints
    model_error: float
    n: int

    @classmethod
    def of(cls, residuals: Floats, split: Ints, weights: Floats | None, n: int) -> Self:
        """Standardize and sort residuals."""
        scores, model_error = weighting(np.abs(residuals), weights, n)
        order = np.argsort(scores, kind="stable")
        return cls(scores[order], split[order], model_error, n)

    def law(self) -> ErrorLaw:
        """Forget which fit gave each error."""
        return ErrorLaw.even(self.scores, self.model_error, self.n)

    def by_ranks(self, predictions: Floats, weights: Floats, alpha: float) -> Floats:
        """Give limits as columns, from each fit's predictions of the new rows, (rows, fits)."""
        place = place_of(alpha, self.n, len(self.scores))
        step = math.ceil(len(self.scores) / _MOST_RESIDUALS)
        place, first = divmod(place, step)
        scores, split = self.scores[first::step], self.split[first::step]
        sizes = np.sqrt(1 / weights + self.model_error)[:, None]
        if predictions.shape[1] == 1:
            radii = sizes * scores[place]
            return np.hstack([predictions - radii, predictions + radii])
        limits = np.empty((len(predictions), 2))
        for window in slices(len(predictions), _WINDOW // len(scores)):
            centres, radii = predictions[window].take(split, axis=1), sizes[window] * scores
            for side, sign in enumerate((-1.0, 1.0)):
                ends = radii + sign * centres
                ends.partition(place, axis=1)
                limits[window, side] = sign * ends[:, place]
        return limits
