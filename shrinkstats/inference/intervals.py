"""Prediction intervals from held-out residuals: jackknife+ and CV+ (Barber et al. 2021).

With r_i the held-out residuals, μ_i the fit that left row i out, and k = ⌈(1 - α)(n + 1)⌉, the
limits are the k-th largest μ_i(x) - |r_i| and the k-th smallest μ_i(x) + |r_i|.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio, slices

_WINDOW = 500_000
# More residuals than this are thinned evenly by rank, which moves the level by under 1 in as many.
_MOST_RESIDUALS = 1_000
_MODEL_SHARES = np.geomspace(0.02, 3.0, 12)


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """The sizes of one response's held-out errors.

    A row of weight w has an error of size √(1/w + c): its own noise, and the model's error, which
    no weight reduces.

    Attributes
    ----------
    scores, split
        The absolute residuals over that size, increasing, and the fit that gave each.
    model_error
        c, in units of the variance of a row of weight 1.
    n
        How many independent rows or groups the residuals come from.
    """

    scores: Floats
    split: Ints
    model_error: float
    n: int

    @classmethod
    def of(cls, residuals: Floats, split: Ints, weights: Floats | None, n: int) -> Self:
        """Standardize residuals, with log c averaged over its Gaussian likelihood."""
        scores, model_error = np.abs(residuals), 0.0
        if weights is not None and scores.any():
            candidates = _MODEL_SHARES / weights.mean()
            deviances = [
                np.log(np.mean(scores**2 / (1 / weights + c))) + np.log(1 / weights + c).mean()
                for c in candidates
            ]
            likelihood = scipy.special.softmax(-n / 2 * np.array(deviances))
            model_error = float(np.exp(likelihood @ np.log(candidates)))
            scores = scores / np.sqrt(1 / weights + model_error)
        order = np.argsort(scores, kind="stable")
        return cls(scores[order], split[order], model_error, n)

    def suffice(self, alpha: float) -> bool:
        """Tell whether there are enough residuals for an interval by ranks."""
        return self._rank(alpha) <= self.n

    def by_ranks(self, predictions: Floats, weights: Floats, alpha: float) -> Floats:
        """Give limits as columns, from each fit's predictions of the new rows, (rows, fits)."""
        # Repeats and groups give each independent unit several residuals; take the middle one.
        place = math.ceil((self._rank(alpha) - 0.5) * len(self.scores) / self.n) - 1
        step = math.ceil(len(self.scores) / _MOST_RESIDUALS)
        place, first = divmod(place, step)
        scores, split = self.scores[first::step], self.split[first::step]
        sizes = self._sizes(weights)[:, None]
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

    def by_t(self, predictions: Floats, weights: Floats, alpha: float) -> Floats:
        """Give limits as columns, from a t law with the residuals' root mean square."""
        radius = -scipy.special.stdtrit(self.n, alpha / 2) * np.sqrt(np.mean(self.scores**2))
        limits: Floats = predictions[:, None] + np.outer(self._sizes(weights), [-radius, radius])
        return limits

    def pvalues(self, residuals: Floats, weights: Floats, *, among: bool = False) -> Floats:
        """Give two-sided p-values of residuals under that law.

        If they are ``among`` the held-out residuals, each is judged by the others.
        """
        squares = (residuals / self._sizes(weights)) ** 2
        variance = np.mean(self.scores**2)
        if among and (count := np.count_nonzero(np.isfinite(squares))) > 1:
            share = 1 / count
            variance = (variance - share * squares).clip(min=0) / (1 - share)
        t = np.sqrt(ratio(squares, np.asarray(variance), otherwise=np.inf))
        t = np.where(squares > 0, t, squares)
        pvalues: Floats = 2 * scipy.special.stdtr(max(self.n - among, 1), -t)
        return pvalues

    def _rank(self, alpha: float) -> int:
        return max(math.ceil((1 - alpha) * (self.n + 1) - 1e-9), 1)

    def _sizes(self, weights: Floats) -> Floats:
        return np.sqrt(1 / weights + self.model_error)
