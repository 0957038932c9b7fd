"""The errors of least squares and ridge regression, for independent rows or from a sandwich."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio, slices
from shrinkstats.inference.clusters import Clusters, is_decided
from shrinkstats.inference.debiasing import Debiased, debias
from shrinkstats.inference.mixture import TMixture
from shrinkstats.inference.posterior import RidgePosterior
from shrinkstats.inference.spread import Margins, covariance_root
from shrinkstats.inference.targets import Coordinates, Targets, apply, largest_involved

_WINDOW = 2_000


@dataclass(frozen=True, eq=False)
class Sandwich:
    """The covariance R'R of the response's coordinates along the free columns and U.

    Attributes
    ----------
    kind, unit, number
        The ``cov_type``; and what the independent units are, and how many.
    decided
        As in `Clusters`.
    dof
        The degrees of freedom: one number, one for each coefficient, or the clusters that give
        those of any estimate.
    """

    kind: str
    unit: str
    number: int
    root: Floats
    decided: Floats
    dof: float | Floats | Clusters

    def variances(self, weights: Floats) -> Floats:
        """Give the variances of estimates with these weights on the coordinates."""
        variances: Floats = ((weights @ self.root.T) ** 2).sum(axis=1)
        return variances + is_decided(weights, self.decided)

    def dof_of(self, targets: Targets, weights: Floats) -> Floats:
        """Give their degrees of freedom; without the rows, the least of the coefficients'."""
        if isinstance(self.dof, Clusters):
            return self.dof.dof(weights)
        if isinstance(self.dof, np.ndarray):
            return -largest_involved(targets, -np.nan_to_num(self.dof, nan=1.0))
        return np.full(len(weights), self.dof)

    def anonymous(self, dof: Floats) -> Self:
        """Drop all that speaks of single units, given the coefficients' degrees of freedom."""
        return replace(self, root=covariance_root(self.root), dof=dof)


@dataclass(frozen=True, eq=False)
class LinearSpread(ABC):
    """What least squares and ridge share: an estimate, its posterior, and perhaps a sandwich."""

    estimate: Floats
    law: RidgePosterior
    sandwich: Sandwich | None

    @abstractmethod
    def sd(self, which: Targets) -> Floats:
        """Give the standard errors."""

    @abstractmethod
    def dof(self, targets: Targets) -> Floats:
        """Give the degrees of freedom."""

    @abstractmethod
    def margins(self, functions: Targets, alpha: float) -> Margins:
        """Describe linear functions."""

    @abstractmethod
    def cov(self, which: Ints) -> Floats:
        """Give the covariance."""

    @abstractmethod
    def prob_positive(self, which: Ints) -> Floats:
        """Give the probabilities that pass 1 - α/2 just where the interval leaves zero."""

    def interval(self, which: Ints, alpha: float) -> Floats:
        """Give the lower and upper limits, as columns."""
        parts = (self.margins(which[part], alpha) for part in slices(len(which), _WINDOW))
        return np.vstack([np.empty((0, 2)), *(np.c_[each.lower, each.upper] for each in parts)])

    def weights(self, targets: Targets, delta: float) -> Floats:
        """Give the weights of the ridge estimates at δ on the sandwich's coordinates."""
        coordinates, d = self.law.coordinates, self.law.geometry.d
        inside = coordinates.project(targets).inside * d / (d**2 + delta)
        return np.hstack([coordinates.along_free(targets), inside])


@dataclass(frozen=True, eq=False)
class LeastSquaresSpread(LinearSpread):
    """Classical or sandwich standard errors, with t limits and tests."""

    def sd(self, which: Targets) -> Floats:
        """Give the standard errors."""
        classical = self.law.coefficient_law(which).sd(1.0)
        if self.sandwich is None:
            return classical
        return np.sqrt(self.sandwich.variances(self.weights(which, 0.0))) + 0 * classical

    def dof(self, targets: Targets) -> Floats:
        """Give the degrees of freedom."""
        if self.sandwich is None:
            return np.full(len(targets), self.law.dof)
        return self.sandwich.dof_of(targets, self.weights(targets, 0.0))

    def margins(self, functions: Targets, alpha: float) -> Margins:
        """Describe linear functions."""
        estimate = apply(functions, self.estimate)
        return Margins.of_t(estimate, self.sd(functions), self.dof(functions), alpha)

    def prob_positive(self, which: Ints) -> Floats:
        """Give the probabilities of a positive sign, under a flat prior."""
        tail = self.margins(which, 0.05).pvalue / 2
        return np.where(self.estimate[which] > 0, 1 - tail, tail)

    def cov(self, which: Targets) -> Floats:
        """Give the covariance of coefficients, or of linear functions."""
        root = self.weights(which, 0.0)
        if self.sandwich is None:
            root = root * np.sqrt(self.law.variances)
        else:
            root = root @ self.sandwich.root.T
        unknown = 0 * self.sd(which)
        return root @ root.T + unknown + unknown[:, None]


@dataclass(frozen=True, eq=False)
class RidgeSpread(LinearSpread):
    """How far the truth may lie from the ridge estimate at ``delta``.

    That is the posterior's root mean squared distance from the estimate, and the interval about
    the estimate that holds the posterior's share (after Kass and Steffey 1989). With clusters, the
    posterior speaks only of the shrinkage's bias, and the sandwich of the noise. The debiased
    estimate's law stands in for the posterior of anything that involves an unpenalized term,
    unless nothing could have ``confounded`` it.
    """

    delta: float
    confounded: bool = True

    def sd(self, which: Targets) -> Floats:
        """Give the root mean squared errors."""
        law, inflation = self._law(which, with_dof=False)
        return law.sd(inflation)

    def dof(self, targets: Targets) -> Floats:
        """Give the degrees of freedom."""
        return np.ravel(self._law(targets)[0].dof)

    def margins(self, functions: Targets, alpha: float) -> Margins:
        """Describe linear functions."""
        (law, inflation), estimate = self._law(functions), apply(functions, self.estimate)
        lower = law.quantile(alpha / 2)
        return Margins(law.sd(inflation), lower, 2 * estimate - lower, np.nan * lower)

    def prob_positive(self, which: Ints) -> Floats:
        """Give the probabilities of a positive sign."""
        return self._law(which)[0].prob_positive()

    def cov(self, which: Ints) -> Floats:
        """Give the expected cross-products of the errors."""
        if self.sandwich is None:
            gaps = self.law.coefficient_law(which).mean() - self.estimate[which]
            products = self.law.cov(which) + np.outer(gaps, gaps)
        else:
            noise = self.weights(which, self.delta) @ self.sandwich.root.T
            products = self.law.bias_products(which, self._lost) + noise @ noise.T
        if not np.isfinite(products).all():
            return products
        sd = self.sd(which)
        # An unpenalized term keeps its correlations while it is widened.
        widening = ratio(sd, np.sqrt(np.diagonal(products).clip(min=0))) + 0 * sd
        return products * np.outer(widening, widening)

    @property
    def _lost(self) -> Floats:
        d = self.law.geometry.d
        return 1.0 - d**2 / (d**2 + self.delta)

    def _law(self, targets: Targets, with_dof: bool = True) -> tuple[TMixture, Floats]:
        """Give laws that are symmetric about the estimates, and their `TMixture.sd` inflation."""
        law, estimate = self.law, apply(targets, self.estimate)
        functions, dof = law.project(targets), np.full(len(targets), law.dof)
        is_free = largest_involved(targets, np.append(0.0, law.geometry.layout.unpenalized)) > 0
        is_free &= self.confounded
        if self.sandwich is None:
            mixture, inflation = law.law(functions), np.where(is_free, 1.0, law.inflation)
            locations, scales = mixture.locations, mixture.scales
        else:
            bias, weights = law.bias_law(functions, self._lost), self.weights(targets, self.delta)
            locations, inflation = estimate[:, None] + bias.locations, np.ones(len(targets))
            scales = np.sqrt(bias.scales**2 + self.sandwich.variances(weights)[:, None])
            if with_dof:
                dof = np.fmin(dof, self.sandwich.dof_of(targets, weights))
        if is_free.any():
            alone = debiased(law.coordinates, targets[is_free], self.sandwich, with_dof)
            # Where the data cannot isolate a term, the prior is all that there is.
            known = ~np.isnan(alone.estimate)
            at = np.flatnonzero(is_free)[known]
            locations[at], scales[at] = alone.estimate[known, None], alone.se[known, None]
            dof[at] = alone.dof[known]
        # A constant column's coefficient is zero by convention, not by evidence.
        if targets.ndim == 1:
            scales[~scales.any(axis=1) & (estimate == 0)] = np.nan
        return TMixture(locations, scales, law.weights, dof[:, None]).about(estimate), inflation


def debiased(
    coordinates: Coordinates, targets: Targets, sandwich: Sandwich | None, with_dof: bool = True
) -> Debiased:
    """Give debiased estimates, whose noise the sandwich measures if there is one."""
    found = debias(coordinates, targets)
    if sandwich is None:
        return found
    weights = np.hstack([coordinates.along_free(targets), np.nan_to_num(found.inside)])
    return found._replace(
        se=np.sqrt(found.bias_variance + sandwich.variances(weights)),
        dof=np.fmin(found.dof, sandwich.dof_of(targets, weights)) if with_dof else found.dof,
    )
