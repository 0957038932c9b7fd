"""The law of a new row's error, from held-out errors whose size may follow the prediction.

The sizes are a bent line in the prediction. Errors are divided by the line fitted without them,
and an interval is the line times their ⌈(1 - α)(n + 1)⌉-th smallest, as in locally weighted
conformal prediction (Lei et al. 2018).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio

_MODEL_SHARES = np.geomspace(0.02, 3.0, 12)
_SLOPE_PENALTY = 5.0
# As shares of the mean error: the least size, and the least spread of predictions worth following.
_FLOOR, _LEAST_SPREAD = 0.4, 0.3
_EVEN_ABOVE_PVALUE = 0.2
# What it takes to overrule a model that assumes one variance.
_PLAIN_PVALUE, _PLAIN_RATIO = 1e-4, 2.0
_LEAST_UNITS = 8
# Among more units than this, leaving one out does not move the line.
_MOST_LEFT_OUT = 5_000
_NODES = 5
# Times the 90% quantile of the errors' sizes, which makes four Gaussian standard deviations.
_WILD = 2.5


class Trials(NamedTuple):
    """One response's held-out predictions: an entry for each time that a row is tested.

    Attributes
    ----------
    units
        Numbers from 0, shared by entries that may err together.
    n
        How many independent rows or groups there are.
    """

    predictions: Floats
    residuals: Floats
    weights: Floats | None
    units: Ints
    n: int


@dataclass(frozen=True)
class Width:
    """The relative size of errors: ``level + above * u₊ + below * u₋``, and at least 0.4.

    Here u is (prediction - center) / spread. ``pvalue`` tests that the slopes are zero. The
    defaults give a size of 1 everywhere.
    """

    center: float = 0.0
    spread: float = 1.0
    level: float = 1.0
    above: float = 0.0
    below: float = 0.0
    pvalue: float = 1.0

    @classmethod
    def of(cls, predictions: Floats, errors: Floats, units: Ints) -> tuple[Self, Floats]:
        """Fit absolute errors. Also give each one's size by the line fitted without its unit."""
        even = cls(), np.ones(len(errors))
        center, spread, mean = np.median(predictions), predictions.std(), errors.mean()
        if np.ptp(errors) == 0 or spread < _LEAST_SPREAD * mean:
            return even
        basis, errors = _bent((predictions - center) / spread), errors / mean
        repeats = _design_effect(errors - 1, units)
        pvalue = _pvalue_of_slopes(basis, errors, len(errors) / repeats)
        if pvalue > _EVEN_ABOVE_PVALUE:
            return even
        gram = basis.T @ basis + repeats * _SLOPE_PENALTY * np.diag([0, 1, 1])
        line = np.linalg.solve(gram, basis.T @ errors)
        sizes = basis @ line
        if units.max() < _MOST_LEFT_OUT:
            own = np.zeros((units.max() + 1, 3, 4))
            np.add.at(own, units, basis[:, :, None] * np.c_[basis, errors][:, None])
            others = np.linalg.solve(gram - own[..., :3], own[..., 3:].sum(axis=0) - own[..., 3:])
            sizes = (basis * others[units, :, 0]).sum(axis=1)
        level, above, below = line.tolist()
        width = cls(float(center), float(spread), level, above, below, pvalue)
        return width, np.maximum(sizes, _FLOOR)

    @property
    def is_even(self) -> bool:
        """Whether all predictions have errors of one size."""
        return self.above == self.below == 0

    def at(self, predictions: Floats) -> Floats:
        """Give the sizes at some predictions."""
        basis = _bent((predictions - self.center) / self.spread)
        sizes: Floats = (basis * [self.level, self.above, self.below]).sum(axis=1)
        return np.maximum(sizes, _FLOOR)


@dataclass(frozen=True, eq=False)
class ErrorLaw:
    """One response's errors. Nothing in it is tied to a row or a fold.

    Attributes
    ----------
    scores
        The absolute held-out errors over their sizes, increasing.
    model_error
        See `weighting`.
    n
        How many independent rows or groups the errors come from.
    nodes, shares
        A few values and their probabilities, which have the first moments of the signed scores.
    lowest, highest
        The range of the fitted values; NaN if it is not known.
    added
        The size of a further, independent error, such as a second instrument's.
    """

    scores: Floats
    model_error: float
    n: int
    width: Width
    nodes: Floats
    shares: Floats
    lowest: float = np.nan
    highest: float = np.nan
    added: float = 0.0

    @classmethod
    def of(cls, trials: Trials, fitted: Floats, tuned: bool) -> Self:
        """Learn the law of a fit that has these fitted values."""
        scores, model_error = weighting(trials.residuals, trials.weights, trials.n)
        width, sizes = Width.of(trials.predictions, np.abs(scores), trials.units)
        scores = scores / sizes
        if tuned and trials.n > 1:
            # Tuning flatters the errors that it saw, about as one more coefficient would.
            scores *= np.sqrt((trials.n + 1) / (trials.n - 1))
        ends = _range_of(fitted)
        return cls(np.sort(np.abs(scores)), model_error, trials.n, width, *_rule(scores), *ends)

    @classmethod
    def even(cls, scores: Floats, model_error: float, n: int) -> Self:
        """Make a symmetric law of one width from increasing absolute scores."""
        return cls(scores, model_error, n, Width(), *_rule(np.r_[-scores, scores]))

    @property
    def is_plainly_uneven(self) -> bool:
        """Whether errors differ in size beyond doubt, and twofold within the fitted range."""
        sizes = self.width.at(np.array([self.lowest, self.width.center, self.highest]))
        return bool(self.width.pvalue < _PLAIN_PVALUE and sizes.max() > _PLAIN_RATIO * sizes.min())

    def suffice(self, alpha: float) -> bool:
        """Tell whether there are enough errors for an interval by ranks."""
        return place_of(alpha, self.n, len(self.scores)) < len(self.scores)

    def sizes(self, predictions: Floats, weights: Floats) -> Floats:
        """Give the sizes of rows' errors, which never fall beyond the fitted range."""
        inside = np.fmin(np.fmax(predictions, self.lowest), self.highest)
        widths = np.fmax(self.width.at(predictions), self.width.at(inside))
        sizes: Floats = np.hypot(widths * np.sqrt(1 / weights + self.model_error), self.added)
        return sizes

    def t_radius(self, alpha: float) -> float:
        """Give the score that a t law with the scores' root mean square exceeds ``alpha`` of."""
        return float(-scipy.special.stdtrit(self.n, alpha / 2) * np.sqrt(np.mean(self.scores**2)))

    def radius(self, alpha: float) -> float:
        """Give the score that a share ``alpha`` of new rows exceed."""
        if self.suffice(alpha):
            return float(self.scores[place_of(alpha, self.n, len(self.scores))])
        # A higher level must not get a narrower interval than the last that ranks can give.
        last = self.scores[place_of(1 / (self.n + 1), self.n, len(self.scores))]
        return max(self.t_radius(alpha), float(last))

    def pvalues(
        self, predictions: Floats, residuals: Floats, weights: Floats, *, among: bool = False
    ) -> Floats:
        """Give two-sided p-values of residuals under the t law.

        If they are ``among`` the held-out residuals, each is judged by the others.
        """
        squares = (residuals / self.sizes(predictions, weights)) ** 2
        variance = np.mean(self.scores**2)
        if among and (count := np.count_nonzero(np.isfinite(squares))) > 1:
            variance = (np.nansum(squares) - squares).clip(min=0) / (count - 1)
        t = np.sqrt(ratio(squares, np.asarray(variance), otherwise=np.inf))
        t = np.where(squares > 0, t, squares)
        pvalues: Floats = 2 * scipy.special.stdtr(max(self.n - among, 1), -t)
        return pvalues

    def extrapolates(self, predictions: Floats) -> Floats:
        """Give 1 outside the range of the fitted values, 0 inside it, and NaN if not known."""
        beyond = np.maximum(self.lowest - predictions, predictions - self.highest)
        outside: Floats = np.heaviside(beyond, 0.0)
        return outside

    def mean_of(self, undo: Callable[[Floats], Floats], centres: Floats, sizes: Floats) -> Floats:
        """Average a function over the errors about each centre: the smearing of Duan (1983)."""
        values = undo(centres[:, None] + sizes[:, None] * self.nodes)
        means: Floats = (values * self.shares).sum(axis=1)
        return means


def weighting(residuals: Floats, weights: Floats | None, n: int) -> tuple[Floats, float]:
    """Divide residuals by √(1/w + c), and give c.

    A row of weight w errs by its own noise and by the model's error c, which no weight reduces.
    log c is averaged over its Gaussian likelihood.
    """
    if weights is None or not residuals.any():
        return residuals, 0.0
    candidates = _MODEL_SHARES / weights.mean()
    deviances = [
        np.log(np.mean(residuals**2 / (1 / weights + c))) + np.log(1 / weights + c).mean()
        for c in candidates
    ]
    likelihood = scipy.special.softmax(-n / 2 * np.array(deviances))
    model_error = float(np.exp(likelihood @ np.log(candidates)))
    return residuals / np.sqrt(1 / weights + model_error), model_error


def place_of(alpha: float, n: int, count: int) -> int:
    """Give the place of the 1 - alpha limit among ``count`` sorted errors of ``n`` units."""
    rank = max(math.ceil((1 - alpha) * (n + 1) - 1e-9), 1)
    # Repeats and groups give each independent unit several errors; take the middle one.
    return math.ceil((rank - 0.5) * count / n) - 1 if rank <= n else count


def effective_count(values: Floats, units: Ints) -> int:
    """Count the independent values that would say as much as these, whose units are alike."""
    if np.ptp(values) == 0:
        return len(values)
    return round(len(values) / _design_effect(values - values.mean(), units))


def _range_of(values: Floats) -> tuple[float, float]:
    """Round the range outwards in its fifth digit, so that it holds no row's exact value."""
    size = max(np.ptp(values), 1e-8 * np.abs(values).max()) or 1.0
    step = 10.0 ** (np.floor(np.log10(size)) - 4)
    low, high = np.round([values.min() / step, values.max() / step])
    return float((low - 0.7) * step), float((high + 0.7) * step)


def _bent(u: Floats) -> Floats:
    return np.column_stack([np.ones(len(u)), np.maximum(u, 0), np.maximum(-u, 0)])


def _design_effect(deviations: Floats, units: Ints) -> float:
    """Count the entries that say as much as one independent entry would."""
    effect = np.sum(np.bincount(units, deviations) ** 2) / np.sum(deviations**2)
    return float(np.clip(effect, 1, len(units) / (units.max() + 1)))


def _pvalue_of_slopes(basis: Floats, errors: Floats, n: float) -> float:
    if n < _LEAST_UNITS:
        return 1.0
    left = errors - basis @ np.linalg.lstsq(basis, errors)[0]
    # This is the p-value of the F test with 2 and n - 3 degrees of freedom.
    return float((left.var() / errors.var()) ** ((n - 3) / 2))


def _rule(scores: Floats) -> tuple[Floats, Floats]:
    """Give the Gauss quadrature of the centred scores (Golub and Welsch 1969)."""
    # One wild held-out error would otherwise multiply every mean of a logged response.
    bound = _WILD * np.quantile(np.abs(scores), 0.9, method="lower")
    if bound == 0:
        return np.zeros(1), np.ones(1)
    values = np.sort(scores).clip(-bound, bound) / bound
    values -= values.mean()
    count = min(_NODES, max(len(values) // 4, 2))
    basis = np.linalg.qr(np.vander(values, count, increasing=True))[0]
    nodes, vectors = np.linalg.eigh(basis.T @ (values[:, None] * basis))
    return bound * nodes, vectors[0] ** 2
