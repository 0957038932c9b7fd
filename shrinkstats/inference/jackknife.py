"""How much coefficients move from fold to fold (Martens and Martens 2000)."""

from dataclasses import dataclass

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Jackknife:
    """var b = (K - 1)/K Σ (b_k - mean)² over K folds, with t limits; averaged over rounds.

    Attributes
    ----------
    estimate
        The coefficients from all rows.
    fold_coefficients, round
        Those of each split, (splits, coefficients), and the round that it belongs to.
    """

    estimate: Floats
    fold_coefficients: Floats
    round: Ints

    def sd(self, which: Ints) -> Floats:
        """Give the jackknife standard errors."""
        sd: Floats = np.linalg.norm(self._deviations(which), axis=0)
        return sd

    def interval(self, which: Ints, alpha: float) -> Floats:
        """Give the lower and upper limits, as columns."""
        quantile = scipy.special.stdtrit(np.bincount(self.round).min() - 1, 1 - alpha / 2)
        limits: Floats = self.estimate[which, None] + np.outer(
            self.sd(which), [-quantile, quantile]
        )
        return limits

    def cov(self, which: Ints) -> Floats:
        """Give the jackknife covariance."""
        deviations = self._deviations(which)
        return deviations.T @ deviations

    def _deviations(self, which: Ints) -> Floats:
        deviations, sizes = self.fold_coefficients[:, which], np.bincount(self.round)
        for number, size in enumerate(sizes):
            own = self.round == number
            deviations[own] -= deviations[own].mean(axis=0)
            deviations[own] *= np.sqrt((size - 1) / size / len(sizes))
        return deviations
