"""The posterior behind ridge regression (Lindley and Smith 1972), and least squares as its limit.

The prior is β ~ N(0, σ²/δ I) on the scaled coefficients, flat on the free ones, and p(σ²) ∝ 1/σ².
Given δ, every linear function of β is Student t. With δ unknown it is a mixture of those.
At δ = 0 the law is that of classical least squares inference.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio, slices
from shrinkstats.inference.mixture import TMixture
from shrinkstats.inference.spread import Margins
from shrinkstats.inference.targets import Coordinates, Targets, largest_involved
from shrinkstats.methods.ridge_rules import marginal_deviance
from shrinkstats.problem import Geometry, Projection

_STEP = 0.3
_NEGLIGIBLE_LOG_WEIGHT = 16.0
_LARGEST_WEIGHT = 0.2
_WINDOW = 2_000


@dataclass(frozen=True, eq=False)
class RidgePosterior:
    """The posterior for one response, as a weighted list of ridge constants.

    ``pinned`` is as in `Coordinates`; it matters to coefficients, and never to predictions.
    ``random_intercepts`` has the design's columns of each, and a level's variance at δ = 1.
    """

    geometry: Geometry
    deltas: Floats
    weights: Floats
    pinned: "scipy.sparse.csc_array | None" = None
    random_intercepts: tuple[tuple[Ints, float], ...] = ()

    @classmethod
    def at(cls, geometry: Geometry, delta: float) -> Self:
        """Condition on one δ."""
        return cls(geometry, np.array([delta]), np.ones(1))

    @classmethod
    def integrated(cls, geometry: Geometry) -> Self:
        """Integrate δ out, under a uniform prior on the share of variance that is signal.

        That share is 1/(1 + e^t), where δ = e^t Σℓ/(n - 1).
        """
        eigenvalues, z = geometry.d[:, None] ** 2, geometry.z[:, 0]
        if not len(z):
            return cls.at(geometry, np.inf)
        unit, step = eigenvalues.sum() / geometry.dof, _STEP
        t = step * np.arange(-300.0, 100.0)
        while True:
            g = 1.0 / (1.0 + eigenvalues / (unit * np.exp(t)))
            deviance = marginal_deviance(g, z, geometry.rss[0], geometry.dof)
            log_weights = -deviance / 2 - 2 * np.logaddexp(t / 2, -t / 2)
            kept = log_weights > log_weights.max() - _NEGLIGIBLE_LOG_WEIGHT
            weights = np.exp(log_weights[kept] - log_weights.max())
            if weights.max() <= _LARGEST_WEIGHT * weights.sum():
                return cls(geometry, unit * np.exp(t[kept]), weights / weights.sum())
            t = np.arange(t[kept][0] - step, t[kept][-1] + step, step / 3)
            step /= 3

    @cached_property
    def coordinates(self) -> Coordinates:
        """The way from coefficients to canonical coordinates."""
        return Coordinates(self.geometry, self.pinned)

    @property
    def typical_delta(self) -> float:
        """The posterior median of δ."""
        return float(self.deltas[np.searchsorted(np.cumsum(self.weights), 0.5)])

    @property
    def is_classical(self) -> bool:
        """Whether δ is zero."""
        return bool(self.deltas[0] == 0)

    @property
    def dof(self) -> float:
        """The degrees of freedom of the t laws."""
        return self.geometry.dof - (len(self.geometry.d) if self.is_classical else 0)

    @property
    def inflation(self) -> float:
        """A t law's variance over its squared scale; 1 for classical standard errors."""
        if self.is_classical:
            return 1.0
        return self.dof / (self.dof - 2) if self.dof > 2 else np.inf

    @cached_property
    def variances(self) -> Floats:
        """The error variance's scale at each δ: (RSS + δ‖b‖²)/dof."""
        geometry = self.geometry
        if self.is_classical:
            return geometry.rss / (self.dof or np.nan)
        g = 1.0 / (1.0 + geometry.d[:, None] ** 2 / self.deltas)
        return (geometry.rss + geometry.z[:, 0] ** 2 @ g) / self.dof

    @property
    def prior_sd(self) -> float:
        """The prior standard deviation σ/√δ of a scaled coefficient, at its posterior median."""
        each = np.sqrt(ratio(self.variances, self.deltas, otherwise=np.inf))
        return float(each[np.searchsorted(np.cumsum(self.weights), 0.5)])

    def law(self, functions: Projection, noise: Floats | float = 0.0) -> TMixture:
        """Give the laws of linear functions, plus ``noise`` times the error variance."""
        leverage = (functions.free_leverage + noise)[:, None] + functions.inside**2 @ self._inverse
        leverage += self._outside(functions.outside[:, None])
        locations = functions.base + functions.inside @ self._means
        return TMixture(locations, np.sqrt(leverage * self.variances), self.weights, self.dof)

    def predict(self, x: Floats, offset: Floats, noise: Floats, alpha: float) -> Floats:
        """Give, as columns, the mean at these rows, its sd and limits, and a new y's limits.

        ``noise`` is each new row's error variance as a multiple of σ².
        """
        rows = self.geometry.project_rows(x)
        for columns, variance in self.random_intercepts:
            rows.outside[~x[:, columns].any(axis=1)] += variance
        rows = rows._replace(base=rows.base + offset[:, None])
        mean, new = self.law(rows), self.law(rows, noise)
        return np.column_stack(
            [mean.mean(), mean.sd(self.inflation), mean.interval(alpha), new.interval(alpha)]
        )

    def coefficient_law(self, targets: Targets) -> TMixture:
        """Give the laws of some coefficients, or of linear functions of them."""
        return self.law(self.project(targets))

    def bias_law(self, functions: Projection, lost: Floats) -> TMixture:
        """Give the laws of what a fit misses by losing these shares of the directions."""
        return self.law(
            Projection(
                np.zeros_like(functions.base),
                np.zeros_like(functions.free_leverage),
                functions.inside * lost,
                functions.outside,
            )
        )

    def bias_products(self, which: Ints, lost: Floats) -> Floats:
        """Give the expected cross-products of what it misses of some coefficients."""
        spread = self.variances * self.weights
        inside, prior = lost**2 * (self._inverse @ spread), float(spread @ (1.0 / self.deltas))
        means = self.bias_law(self.project(which), lost).locations * np.sqrt(self.weights)
        return self._covariance(which, 0.0, inside, prior) + means @ means.T

    def project(self, targets: Targets) -> Projection:
        """Describe targets. Least squares knows nothing of a constant column's coefficient."""
        functions = self.coordinates.project(targets)
        if self.is_classical:
            is_constant = np.zeros(1 + len(self.geometry.layout.x_shift))
            is_constant[1:][self.geometry.layout.penalized] = self.geometry.inverse_scale == 0
            functions.outside[largest_involved(targets, is_constant) > 0] = 1.0
        return functions

    def sd(self, which: Ints) -> Floats:
        """Give posterior standard deviations, or standard errors at δ = 0."""
        return self.coefficient_law(which).sd(self.inflation)

    def interval(self, which: Ints, alpha: float) -> Floats:
        """Give equal-tailed limits, as columns."""
        parts = slices(len(which), _WINDOW)
        return np.vstack([self.coefficient_law(which[part]).interval(alpha) for part in parts])

    def margins(self, functions: Floats, alpha: float) -> Margins:
        """Describe linear functions, with equal-tailed limits."""
        law = self.coefficient_law(functions)
        lower, upper = law.interval(alpha).T
        return Margins(law.sd(self.inflation), lower, upper, np.nan * lower)

    def distance_from(self, delta: float) -> float:
        """Give the squared distance of the estimate at δ from the mean, over the total variance."""
        geometry, mean = self.geometry, self._means @ self.weights
        gap = geometry.d * geometry.z[:, 0] / (geometry.d**2 + delta) - mean
        n_pinned = 0 if self.pinned is None else self.pinned.shape[1]
        n_unseen = np.count_nonzero(geometry.inverse_scale) - len(geometry.d) - n_pinned
        within = self.variances * (self._inverse.sum(axis=0) + n_unseen / self.deltas)
        between = ((self._means - mean[:, None]) ** 2).sum(axis=0)
        return float(ratio(gap @ gap, (within + between) @ self.weights))

    def cov(self, which: Ints) -> Floats:
        """Give the posterior covariance, or the classical one at δ = 0."""
        if np.isinf(self.inflation):  # too few rows for the t laws to have moments
            return np.where(np.eye(len(which), dtype=bool), self.sd(which), np.nan)
        spread = self.inflation * self.variances * self.weights
        prior = 0.0 if self.is_classical else float(spread @ (1.0 / self.deltas))
        cov = self._covariance(which, spread.sum(), self._inverse @ spread, prior)
        law = self.coefficient_law(which)
        between = (law.locations - law.mean()[:, None]) * np.sqrt(self.weights)
        return self._blank_unknown(cov + between @ between.T, law.scales[:, 0])

    def sampling_cov(self, which: Ints) -> Floats:
        """Give the covariance of the ridge estimate over repeated samples, at the one δ."""
        geometry = self.geometry
        f = geometry.d**2 * self._inverse[:, 0]
        residual_df = geometry.dof - len(f) + np.sum((1 - f) ** 2)
        rss = geometry.rss[0] + np.sum(((1 - f) * geometry.z[:, 0]) ** 2)
        variance = rss / residual_df if residual_df > 1e-12 else np.nan
        return self._covariance(which, variance, variance * f * self._inverse[:, 0], 0.0)

    def sample(self, size: int, random: np.random.Generator) -> Floats:
        """Draw coefficient vectors, as rows that start with the intercept."""
        geometry, directions = self.geometry, self.geometry.directions
        drawn = random.choice(len(self.deltas), size, p=self.weights)
        sigma = np.sqrt(self.variances[drawn] * self.dof / random.chisquare(self.dof, size))
        noise = random.standard_normal((len(directions), size))
        inside = directions.T @ noise
        penalized = directions @ (
            self._means[:, drawn] + sigma * np.sqrt(self._inverse[:, drawn]) * inside
        )
        if not self.is_classical:
            penalized += sigma / np.sqrt(self.deltas[drawn]) * self.coordinates.unseen(noise)
        free_root = self.coordinates.free_root
        free_noise = free_root @ random.standard_normal((len(free_root), size))
        draws = geometry.to_design(penalized, geometry.y_regression + sigma * free_noise)
        draws[0] += geometry.y_shift
        return draws.T

    @cached_property
    def _inverse(self) -> Floats:
        return 1.0 / (self.geometry.d[:, None] ** 2 + self.deltas)

    @cached_property
    def _means(self) -> Floats:
        return self.geometry.d[:, None] * self.geometry.z * self._inverse

    def _outside(self, squared_lengths: Floats) -> Floats:
        """Give the prior variance left where the data say nothing; least squares has no prior."""
        if self.is_classical:
            return np.where(squared_lengths > 0, np.nan, 0.0)
        return squared_lengths / self.deltas

    def _covariance(self, which: Ints, free: float, inside: Floats, outside: float) -> Floats:
        """Combine variances of the free coefficients, along the directions, and across them."""
        geometry = self.geometry
        p, m = geometry.directions.shape
        through_free = self.coordinates.along_free(which)
        along = geometry.to_design(geometry.directions)[which]
        cov = free * through_free @ through_free.T + (along * inside) @ along.T
        if outside and m < np.count_nonzero(geometry.inverse_scale):
            null = self.coordinates.unseen(np.eye(p))
            cov += outside * geometry.to_design(geometry.to_design(null).T)[np.ix_(which, which)]
        return cov

    @staticmethod
    def _blank_unknown(cov: Floats, scales: Floats) -> Floats:
        cov[np.isnan(scales)] = cov[:, np.isnan(scales)] = np.nan
        return cov
