"""Leverage, and the deletion diagnostics of Cook (1977) and Belsley, Kuh and Welsch (1980).

They are exact for least squares. Other fits are treated as linear smoothers with the same leverage.
"""

from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import EPS, Bools, Floats, ratio, slices
from shrinkstats.problem import Geometry

_WINDOW = 1_000_000
_LEAST_ROOM = 1e-10


def ridge_leverage(geometry: Geometry, x: Floats, delta: float, used: Bools) -> Floats:
    """Give x'(X'X + δI)⁻¹x over the free columns and the ``used`` penalized ones."""
    d, directions = geometry.d, geometry.directions
    if not used[geometry.inverse_scale > 0].all():
        _, d, right = np.linalg.svd(d[:, None] * directions[used].T, full_matrices=False)
        kept = d > EPS * len(used) * d.max(initial=0)
        d, directions = d[kept], np.zeros((len(used), np.count_nonzero(kept)))
        directions[used] = right[kept].T
    out = np.empty(len(x))
    for window in slices(len(x), _WINDOW // max(x.shape[1], 1)):
        free = geometry.layout.predictors(x[window])[:, : geometry.layout.n_free]
        out[window] = (geometry.scaled(x[window]) @ directions) ** 2 @ (1 / (d**2 + delta))
        out[window] += (free @ geometry.free_inverse * free).sum(axis=1)
    return out


def coefficient_responses(geometry: Geometry, x: Floats) -> Floats:
    """Give (X'X)⁻¹x for each row: how least squares' coefficients answer to its response."""
    inside = geometry.scaled(x) @ geometry.directions
    free = geometry.layout.predictors(x)[:, : geometry.layout.n_free]
    penalized = geometry.directions @ (inside / geometry.d**2).T
    return geometry.to_design(penalized, geometry.free_inverse @ free.T).T


@dataclass(frozen=True, eq=False)
class Deletion:
    """What leaving out each row would do, from the leverages and the weighted residuals."""

    leverage: Floats
    residuals: Floats

    @property
    def dof(self) -> float:
        """The rows less the trace of the hat matrix."""
        return float(len(self.leverage) - self.leverage.sum())

    @property
    def room(self) -> Floats:
        """One less the leverage; NaN for a row that the fit must pass through."""
        return np.where(self.leverage < 1 - _LEAST_ROOM, 1 - self.leverage, np.nan)

    @property
    def internal(self) -> Floats:
        """The residuals over their standard errors."""
        variance = ratio(self.residuals @ self.residuals, np.array(self.dof), otherwise=np.nan)
        return ratio(self.residuals, np.sqrt(variance.clip(min=0) * self.room), otherwise=np.nan)

    @property
    def sigma(self) -> Floats:
        """The residual standard deviation without each row."""
        rss = self.residuals @ self.residuals - self.residuals**2 / self.room
        dof = self.dof - 1 if self.dof > 1 + _LEAST_ROOM else np.nan
        sigma: Floats = np.sqrt(np.where(rss > 0, rss, np.nan) / dof)
        return sigma

    @property
    def external(self) -> Floats:
        """The residuals over standard errors that are estimated without them."""
        return self.residuals / (self.sigma * np.sqrt(self.room))

    @property
    def odds(self) -> Floats:
        """The leverage that each row has in the fit without it."""
        return self.leverage / self.room

    @property
    def cooks_distance(self) -> Floats:
        """The squared shift of all the fitted values, over the parameters times the variance."""
        return ratio(self.internal**2 * self.odds, self.leverage.sum())
