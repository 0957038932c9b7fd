"""The binomial and Poisson families with their canonical links, and the rows that they explain."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints

# Above this a count's square overflows, and no data tell such a rate from a larger one.
LARGEST_LOG_RATE = 300.0


class Family(ABC):
    """How a linear predictor η gives a response's mean and variance."""

    name: ClassVar[str]
    ratio: ClassVar[str]

    @abstractmethod
    def mean(self, eta: Floats) -> Floats:
        """Invert the link."""

    @abstractmethod
    def variance(self, mean: Floats) -> Floats:
        """Give the variance, which is also the mean's slope in η."""

    @abstractmethod
    def loss(self, y: Floats, eta: Floats) -> Floats:
        """Give minus the log-likelihood, without the terms that do not depend on η."""

    @abstractmethod
    def least_loss(self, y: Floats) -> Floats:
        """Give the `loss` of a perfect fit."""

    @abstractmethod
    def first_intercept(self, y: Floats, weights: Floats, offset: Floats) -> float:
        """Guess the intercept of the model without predictors."""


class Binomial(Family):
    """A share of events, with the logit link."""

    name, ratio = "binomial", "odds ratio"

    def mean(self, eta: Floats) -> Floats:
        """Give the probability."""
        mean: Floats = 1.0 / (1.0 + np.exp(np.minimum(-eta, LARGEST_LOG_RATE)))
        return mean

    def variance(self, mean: Floats) -> Floats:
        """Give p(1 - p)."""
        return mean * (1.0 - mean)

    def loss(self, y: Floats, eta: Floats) -> Floats:
        """Give log(1 + e^η) - yη."""
        loss: Floats = np.log1p(np.exp(-np.abs(eta))) + (np.maximum(eta, 0.0) - y * eta)
        return loss

    def least_loss(self, y: Floats) -> Floats:
        """Give the entropy of the share."""
        entropy: Floats = scipy.special.entr(y) + scipy.special.entr(1.0 - y)
        return entropy

    def first_intercept(self, y: Floats, weights: Floats, offset: Floats) -> float:
        """Match the mean log odds."""
        return float(
            np.log(weights @ y / (weights @ (1 - y))) - (offset.any() and np.median(offset))
        )


class Poisson(Family):
    """A count, with the log link."""

    name, ratio = "poisson", "rate ratio"

    def mean(self, eta: Floats) -> Floats:
        """Give the expected count."""
        mean: Floats = np.exp(np.minimum(eta, LARGEST_LOG_RATE))
        return mean

    def variance(self, mean: Floats) -> Floats:
        """Give the mean."""
        return mean

    def loss(self, y: Floats, eta: Floats) -> Floats:
        """Give e^η - yη."""
        return self.mean(eta) - y * np.minimum(eta, LARGEST_LOG_RATE)

    def least_loss(self, y: Floats) -> Floats:
        """Give y - y log y."""
        least: Floats = y + scipy.special.entr(y)
        return least

    def first_intercept(self, y: Floats, weights: Floats, offset: Floats) -> float:
        """Match the total count, which is exact."""
        return float(np.log(weights @ y) - scipy.special.logsumexp(offset, b=weights))


FAMILIES: dict[str, Family] = {family.name: family for family in (Binomial(), Poisson())}


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each row's share of events or count, its weight times its trials, and its offset."""

    family: Family
    y: Floats
    weights: Floats
    offset: Floats

    def take(self, rows: Ints) -> "Outcomes":
        """Keep some rows."""
        return Outcomes(self.family, self.y[rows], self.weights[rows], self.offset[rows])

    @property
    def size(self) -> float:
        """The length of a vector as large as the weighted outcomes and their means."""
        return float(np.linalg.norm(self.weights * (self.y + self.y.mean())))

    def deviances(self, eta: Floats) -> Floats:
        """Give each row's deviance at linear predictors (..., rows), which include the offset."""
        excess = self.family.loss(self.y, eta) - self.family.least_loss(self.y)
        deviances: Floats = 2 * self.weights * excess.clip(min=0)
        return deviances

    def loss(self, eta: Floats) -> float:
        """Give the deviance, apart from a constant."""
        return 2 * float(self.weights @ self.family.loss(self.y, eta))
