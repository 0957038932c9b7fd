"""Mixtures of Student t laws, one mixture a row."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from shrinkstats.arrays import Floats, ratio

_MOST_STEPS = 100
# Newton's method squares its error, so a step this small lands within rounding.
_LAST_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class TMixture:
    """Laws with locations and scales (laws, components), and shared weights.

    ``dof`` is one number, or a column with one for each law.
    """

    locations: Floats
    scales: Floats
    weights: Floats
    dof: float | Floats

    def mean(self) -> Floats:
        """Give the centres."""
        return self.locations @ self.weights

    def sd(self, inflation: float | Floats) -> Floats:
        """Give the spreads; ``inflation`` is a component's variance over its squared scale."""
        within = (self.scales**2) @ self.weights
        between = (self.locations - self.mean()[:, None]) ** 2 @ self.weights
        return np.sqrt(np.where(within == 0, 0.0, inflation) * within + between)

    def prob_positive(self) -> Floats:
        """Give the probabilities of exceeding zero; NaN for a law that is a point at zero."""
        certain = np.where(self.locations == 0, np.nan, np.copysign(np.inf, self.locations))
        t = np.where(self.scales == 0, certain, ratio(self.locations, self.scales))
        probabilities: Floats = scipy.special.stdtr(self.dof, t) @ self.weights
        return probabilities

    def interval(self, alpha: float) -> Floats:
        """Give equal-tailed limits, as columns."""
        # The upper limit is minus the lower limit of the mirror image.
        mirror = replace(self, locations=-self.locations)
        return np.column_stack([self.quantile(alpha / 2), -mirror.quantile(alpha / 2)])

    def about(self, centres: Floats) -> "TMixture":
        """Mix each law equally with its mirror image in a centre.

        Every interval about the centre keeps its probability, and the spread becomes the root
        mean squared distance from the centre.
        """
        locations = np.hstack([self.locations, 2 * centres[:, None] - self.locations])
        return TMixture(locations, np.tile(self.scales, 2), np.tile(self.weights, 2) / 2, self.dof)

    def quantile(self, probability: float) -> Floats:
        """Solve for a lower quantile by Newton's method, bisecting if a step leaves the bracket."""
        dofs = np.broadcast_to(self.dof, (len(self.locations), 1))
        standard = scipy.special.stdtrit(self.dof, probability)
        each = self.locations + standard * self.scales
        low, high = each.min(axis=1), each.max(axis=1)
        spread = self.sd(1.0)
        point: Floats = np.clip(self.mean() + np.ravel(standard) * spread, low, high)
        open_ = np.flatnonzero((high > low) & (self.scales > 0).all(axis=1))
        for _ in range(_MOST_STEPS):
            if not len(open_):
                break
            here, scales, dof = point[open_], self.scales[open_], dofs[open_]
            log_peak = -scipy.special.betaln(dof / 2, 0.5) - np.log(dof) / 2
            t = (here[:, None] - self.locations[open_]) / scales
            excess = scipy.special.stdtr(dof, t) @ self.weights - probability
            densities = np.exp(log_peak - (dof + 1) / 2 * np.log1p(t**2 / dof)) / scales
            low[open_] = np.where(excess < 0, here, low[open_])
            high[open_] = np.where(excess < 0, high[open_], here)
            newton = here - ratio(excess, densities @ self.weights, otherwise=np.inf)
            inside = (newton >= low[open_]) & (newton <= high[open_])
            point[open_] = np.where(inside, newton, (low[open_] + high[open_]) / 2)
            open_ = open_[~inside | (np.abs(excess) > _LAST_STEP * probability)]
        return point
