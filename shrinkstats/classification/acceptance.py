"""How a class turns a row's T² and Q into a verdict, from the distances of held-out members.

Distances come in pairs on the last axis, with a row on the first.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.classification.class_models import Components
from shrinkstats.inference.distance_laws import HeldOutLaw

# Without the lower bound, one wild member would take away all the weight of its distance.
_LEAST_DOF, _MOST_DOF = 1.0, 250.0
_MOST_KNOTS = 200
_IN_TAIL = 10


@dataclass(frozen=True, eq=False)
class CombinedLaw:
    """The ranks of N_h·T²/mean + N_q·Q/mean, with N = 2·mean²/variance.

    The sum is that of Pomerantsev and Rodionova (2014). Several candidates may be held at once, on
    an axis after the rows'.

    Attributes
    ----------
    weights
        N/mean of T² and of Q. It is infinite for a distance that no member has.
    knots, tails
        Sums, from the largest down to zero, and the share of new members beyond each.
    spread, n_spread
        The mean log excess of the ``n_spread`` largest sums over the next. A Pareto tail with that
        index continues the law beyond the largest.
    """

    weights: Floats
    knots: Floats
    tails: Floats
    spread: Floats
    n_spread: int

    @staticmethod
    def measure(components: Components, x: Floats, counts: Ints) -> Floats:
        """Give the pairs that this law judges, (sets, rows, counts, 2)."""
        return np.stack(components.distances(x, counts), axis=-1)

    @classmethod
    def of(cls, members: Floats, n: int) -> Self:
        """Learn from the held-out members, of which ``n`` are independent."""
        mean, variance = members.mean(axis=0), members.var(axis=0, ddof=1)
        dof = ratio(2 * mean**2, variance, _MOST_DOF).clip(_LEAST_DOF, _MOST_DOF)
        weights = ratio(dof, mean, np.inf)
        sums = np.sort(_weighted(members, weights), axis=0)[::-1]
        ranks = np.arange(1, n + 1)
        if n > _MOST_KNOTS:
            ranks = np.unique(np.geomspace(1, n, _MOST_KNOTS).round().astype(int))
        tails = ranks / (n + 1)
        knots = sums[(tails * (len(sums) + 1)).round().astype(int) - 1]
        logs = np.log(ratio(knots[0], knots[: _IN_TAIL + 1], 1.0).clip(min=1))
        spread = np.asarray((logs[-1] - logs[:-1]).mean(axis=0)).clip(min=0)
        knots = np.concatenate([knots, np.zeros_like(knots[:1])])
        return cls(weights, knots, np.append(tails, 1.0), spread, len(logs) - 1)

    @classmethod
    def accepts(cls, members: Floats, n: int, rows: Floats, alpha: float) -> Bools:
        """Judge rows under every candidate at once, giving (rows, candidates)."""
        law = cls.of(members, n)
        return _weighted(rows, law.weights) <= law.limit(alpha)

    def limit(self, alpha: float) -> Floats:
        """Give the sum that a share ``alpha`` of new members exceed."""
        if alpha < self.tails[0]:
            excess = self.n_spread * ((self.tails[0] / alpha) ** (1 / self.n_spread) - 1)
            with np.errstate(over="ignore"):
                return np.asarray(self.knots[0] * np.exp(self.spread * excess))
        place, part = divmod(np.interp(alpha, self.tails, np.arange(len(self.tails))), 1)
        above, below = self.knots[int(place) : int(place) + 2]
        return np.asarray(above + part * (below - above))

    def pvalue(self, rows: Floats) -> Floats:
        """Give the share of new members that lie at least as far out."""
        sums, largest = _weighted(rows, self.weights), self.knots[0]
        beyond = np.log(ratio(sums, largest, np.inf).clip(min=1))
        tail = (1 + ratio(beyond, self.n_spread * self.spread, np.inf)) ** -self.n_spread
        # In this direction, a sum that several members share gets the largest of their shares.
        within = np.interp(-sums, -self.knots, self.tails)
        return np.where(sums > largest, self.tails[0] * tail, within)

    def limits(self, components: Components, alpha: float) -> Floats:
        """Give the T² and the Q that each reach the limit alone."""
        return np.asarray(self.limit(alpha) / self.weights)

    @staticmethod
    def distance(relative: Floats) -> Floats:
        """Join T² and Q, each over its limit, into a distance whose limit is 1."""
        return np.asarray(relative.sum(axis=-1))


@dataclass(frozen=True, eq=False)
class SeparateLaws:
    """Two tests that share ``alpha``: Hotelling's of T², and one of Q against held-out members'."""

    q_law: HeldOutLaw

    @staticmethod
    def measure(components: Components, x: Floats, counts: Ints) -> Floats:
        """Give the p-value of T² beside Q, (sets, rows, counts, 2)."""
        t2, q = components.distances(x, counts)
        return np.stack([components.hotelling_pvalues(t2, counts), q], axis=-1)

    @classmethod
    def of(cls, members: Floats, n: int) -> Self:
        """Learn from the held-out members, of which ``n`` are independent."""
        return cls(HeldOutLaw.of(members[:, 1], n))

    @classmethod
    def accepts(cls, members: Floats, n: int, rows: Floats, alpha: float) -> Bools:
        """Judge rows under every candidate at once, giving (rows, candidates)."""
        limits = [HeldOutLaw.of(q, n).limit(alpha / 2) for q in members[..., 1].T]
        return (rows[..., 0] >= alpha / 2) & (rows[..., 1] <= limits)

    def pvalue(self, rows: Floats) -> Floats:
        """Give twice the smaller p-value. It is not cut at 1, so that it still ranks classes."""
        return 2 * np.minimum(rows[:, 0], self.q_law.pvalue(rows[:, 1]))

    def limits(self, components: Components, alpha: float) -> Floats:
        """Give the limits of T² and Q."""
        hotelling = components.law(0, int(components.ranks[0]))
        return np.array([hotelling.limit(alpha / 2), self.q_law.limit(alpha / 2)])

    @staticmethod
    def distance(relative: Floats) -> Floats:
        """Join T² and Q, each over its limit, into a distance whose limit is 1."""
        return np.asarray(relative.max(axis=-1))


Law: TypeAlias = type[CombinedLaw] | type[SeparateLaws]
LAWS: dict[str, Law] = {
    "combined": CombinedLaw,
    "separate": SeparateLaws,
}


def _weighted(distances: Floats, weights: Floats) -> Floats:
    terms = np.multiply(distances, weights, out=np.zeros_like(distances), where=distances != 0)
    return terms[..., 0] + terms[..., 1]
