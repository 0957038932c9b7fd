"""Linear discriminant analysis (Fisher 1936) of a training set's factor scores.

With class means m and pooled covariance S, a row with scores t goes to the class with the largest
t'S⁻¹m - m'S⁻¹m/2 + log(prior). Scores are orthonormal, so m and S follow from cross-products.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.problem import Problem

# The within-class share of a score's variance is zero where the score separates classes exactly.
_LEAST_WITHIN = 1e-10
_ABSENT = 1e-12


@dataclass(frozen=True, eq=False)
class Discriminants:
    """The rules of a batch of sets, for every number of leading factors at once.

    Attributes
    ----------
    whitening
        Maps scaled rows to coordinates in which S is the identity, (sets, p, k). The first j
        coordinates depend on the first j scores alone.
    means
        The class means in those coordinates, (sets, k, classes).
    log_priors
        Minus infinity for a class that the set lacks, (sets, classes).
    """

    whitening: Floats
    means: Floats
    log_priors: Floats

    @classmethod
    def of(cls, problem: Problem, rotation: Floats, priors: Floats | None) -> Self:
        """Analyse the scores X·rotation. Without priors, each set's class shares stand for them."""
        layout, total = problem.layout, problem.raw.weights[:, None]
        shares = layout.y_shift + problem.moments.regression[:, 0, layout.y]
        shares = np.where(shares > _ABSENT, shares, 0.0)
        sums = rotation.mT @ (problem.sxy * problem.y_scale[:, None, :])
        means = ratio(sums, (shares * total)[:, None, :])
        within = np.eye(rotation.shape[2]) - means @ sums.mT
        values, vectors = np.linalg.eigh(within)
        within = (vectors * values.clip(min=_LEAST_WITHIN)[:, None, :]) @ vectors.mT
        dof = np.maximum(problem.n - np.count_nonzero(shares, axis=1), 1)
        root = np.linalg.cholesky(within / (total[:, 0] * dof / problem.n)[:, None, None])
        inverse = np.tril(np.linalg.inv(root))
        chances = shares if priors is None else priors * (shares > 0)
        log_priors = np.log(chances, out=np.full(chances.shape, -np.inf), where=chances > 0)
        return cls(rotation @ inverse.mT, inverse @ means, log_priors)

    def scores(self, x: Floats, counts: Ints) -> Floats:
        """Score rows (sets, rows, p) by count of factors: (sets, rows, counts, classes)."""
        means = self.means[:, None]
        steps = ((x @ self.whitening)[..., None] - means / 2) * means
        start = np.broadcast_to(self.log_priors[:, None, None], (*x.shape[:2], 1, means.shape[-1]))
        totals = np.concatenate([start, steps], axis=2).cumsum(axis=2)
        return totals[:, :, np.minimum(counts, steps.shape[2])]

    def linear_rule(self) -> tuple[Floats, Floats]:
        """Give the first set's intercepts and slopes on the scaled predictors, with all factors."""
        means = self.means[0]
        return self.log_priors[0] - (means**2).sum(axis=0) / 2, self.whitening[0] @ means
