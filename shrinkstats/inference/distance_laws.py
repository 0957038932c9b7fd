"""Laws of the distances of good rows, which give outlier limits and p-values.

T² has the Beta and F laws of Hotelling (1931) and Tracy, Young and Mason (1992). Other distances
get a law fitted to their held-out values: a Student t after a power transform (Box and Cox 1964),
corrected by ranks wherever the values are many enough to show its error.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats

# From the logarithm, for heavy tails, to the cube root, which makes a χ² nearly Gaussian.
_POWERS = np.linspace(0.0, 1 / 3, 5)
_LEAST_FOR_RANKS = 80
_LEAST_BEYOND = 4
_MOST_KNOTS = 200
_LEAST_SPREAD = 1e-8


@dataclass(frozen=True)
class HotellingLaw:
    """The law of T² = (n - 1)‖t‖² for Gaussian scores on fixed directions.

    Attributes
    ----------
    n, k
        The numbers of calibration rows and of factors.
    fitted
        Whether the rows to be judged are among the calibration rows.
    """

    n: float
    k: int
    fitted: bool = False

    def limit(self, alpha: float) -> float:
        """Give the value that a share ``alpha`` of good rows exceed."""
        if self._rest <= 0 or self.k == 0:
            return np.inf
        if self.fitted:
            return self._unit * float(scipy.special.betainccinv(self.k / 2, self._rest / 2, alpha))
        return self._unit * (
            1 / float(scipy.special.betaincinv(self._rest / 2, self.k / 2, alpha)) - 1
        )

    def pvalue(self, values: Floats) -> Floats:
        """Give the share of good rows that lie at least as far out."""
        if self._rest <= 0 or self.k == 0:
            return np.where(np.isnan(values), np.nan, 1.0)
        relative = values / self._unit
        below = (1 - relative).clip(min=0) if self.fitted else 1 / (1 + relative)
        pvalues: Floats = scipy.special.betainc(self._rest / 2, self.k / 2, below)
        return pvalues

    @property
    def _rest(self) -> float:
        return self.n - self.k - self.fitted

    @property
    def _unit(self) -> float:
        return (self.n - 1) * (self.n - 1 if self.fitted else self.n + 1) / self.n


@dataclass(frozen=True, eq=False)
class HeldOutLaw:
    """The law of a new row's distance, fitted to distances from fits that left each row out.

    Attributes
    ----------
    share
        The share of distances that are not zero. The rest of the law describes those.
    unit, power, center, scale, dof
        ``(boxcox(distance / unit, power) - center) / scale`` is Student t.
    nominal, actual
        Increasing log tail probabilities under that t law, and what the ranks make of them.
    """

    share: float
    unit: float
    power: float
    center: float
    scale: float
    dof: float
    nominal: Floats
    actual: Floats

    @classmethod
    def of(cls, distances: Floats, n: float | None = None) -> Self:
        """Fit held-out distances, in which rounding errors have been set to exactly zero.

        ``n`` counts the independent rows or groups among them, if that is fewer.
        """
        positive = np.sort(distances[distances > 0])
        share = len(positive) / max(len(distances), 1)
        n = share * (len(distances) if n is None else n)
        origin = np.zeros(1)
        if len(positive) < 2:
            # Nothing is known of their size, so any distance at all is as rare as they were.
            return cls(share, 0.0, 0.0, 0.0, 0.0, 1.0, origin, origin)
        unit = float(np.exp(np.log(positive).mean()))
        transformed = scipy.special.boxcox(positive / unit, _POWERS[:, None])
        # In units of the geometric mean, the likeliest power is the one of least variance.
        spreads = transformed.std(axis=1, ddof=1)
        best, n = int(spreads.argmin()), max(n, 2.0)
        center = float(transformed[best].mean())
        # The centre and the power each take a degree of freedom.
        dof = max(n - 2, 1.0)
        scale = max(float(spreads[best] * np.sqrt((1 + 1 / n) * (n - 1) / dof)), _LEAST_SPREAD)
        nominal, actual = origin, origin
        if n >= _LEAST_FOR_RANKS:
            tails = np.geomspace(_LEAST_BEYOND / (n + 1), 0.9, _MOST_KNOTS)
            knots = np.quantile(transformed[best], 1 - tails, method="weibull")
            nominal, first = np.unique(_log_tail((knots - center) / scale, dof), return_index=True)
            # A value that many rows share is as common as all of them together.
            actual = np.log(tails[np.append(first[1:], len(tails)) - 1])
            nominal, actual = np.append(nominal, 0.0), np.append(actual, 0.0)
        return cls(share, unit, float(_POWERS[best]), center, scale, dof, nominal, actual)

    def limit(self, alpha: float) -> float:
        """Give the value that a share ``alpha`` of good rows exceed."""
        if alpha >= self.share:
            return 0.0
        if self.unit == 0:
            return np.inf
        tail = np.exp(_along(np.log(np.array(alpha / self.share)), self.actual, self.nominal))
        point = self.center - self.scale * scipy.special.stdtrit(self.dof, tail)
        return self.unit * float(scipy.special.inv_boxcox(point, self.power))

    def pvalue(self, values: Floats) -> Floats:
        """Give the share of good rows that lie at least as far out."""
        tails = np.where(np.isnan(values), np.nan, self.share)
        if self.unit > 0:
            t = (scipy.special.boxcox(values / self.unit, self.power) - self.center) / self.scale
            tails *= np.exp(_along(_log_tail(t, self.dof), self.nominal, self.actual))
        return np.where(values == 0, 1.0, tails)


def _log_tail(t: Floats, dof: float) -> Floats:
    tails: Floats = np.log(scipy.special.stdtr(dof, -t).clip(min=np.finfo(float).tiny))
    return tails


def _along(points: Floats, knots: Floats, values: Floats) -> Floats:
    """Interpolate, and go on with slope 1 below the first knot."""
    along: Floats = np.interp(points, knots, values) + np.minimum(points - knots[0], 0.0)
    return along
