"""How well probabilities rank and match yes-or-no outcomes."""

from dataclasses import dataclass

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.arrays import Floats, ratio
from shrinkstats.generalized.families import Outcomes
from shrinkstats.generalized.parts import held_out_link
from shrinkstats.generalized.reading import outcomes_of


@dataclass(frozen=True)
class Discrimination:
    """The area under the ROC curve, and the mean squared error of the probabilities."""

    auc: float
    brier: float

    @classmethod
    def of(cls, outcomes: Outcomes, eta: Floats) -> "Discrimination":
        """Score linear predictors; a row of several trials counts as that many."""
        false, true = roc_curve(outcomes, eta)
        mean, y = outcomes.family.mean(eta), outcomes.y
        brier = np.average(y * (1 - mean) ** 2 + (1 - y) * mean**2, weights=outcomes.weights)
        return cls(float(np.trapezoid(true, false)), float(brier))


def roc_curve(outcomes: Outcomes, eta: Floats) -> Floats:
    """Give the shares of non-events and of events at or above each threshold, (2, thresholds)."""
    ranks = np.unique(-eta, return_inverse=True)[1]
    sides = [np.bincount(ranks, outcomes.weights * y) for y in (1 - outcomes.y, outcomes.y)]
    totals = np.cumsum(np.pad(sides, ((0, 0), (1, 0))), axis=1, dtype=float)
    return ratio(totals, totals[:, -1:], otherwise=np.nan)


def held_out(analysis: Analysis, number: int = 0) -> tuple[Outcomes, Floats]:
    """Give the rows that a round tests, with their held-out linear predictors."""
    eta = held_out_link(analysis)[number]
    rows = np.flatnonzero(~np.isnan(eta))
    return outcomes_of(analysis).take(rows), eta[rows]


@part("discrimination")
def discrimination(analysis: Analysis) -> Discrimination:
    """Score the held-out probabilities, averaging over repeats."""
    each = [Discrimination.of(*held_out(analysis, k)) for k in range(len(held_out_link(analysis)))]
    return Discrimination(*np.mean([(one.auc, one.brier) for one in each], axis=0).tolist())
