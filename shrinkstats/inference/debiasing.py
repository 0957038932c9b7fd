"""Estimates of single effects that the shrinkage of their confounders does not bias.

Let x be the target's column and Z the other penalized columns. The response is regressed on Z with
a ridge prior, and without any penalty on x and on three stand-ins for its confounders:

- the ridge prediction of x from Z (after Hahn, Carvalho, Puelz and He 2018);
- the column of Z most correlated with x, which that prediction loses among many others;
- the sum of the other correlated columns, weighted by their correlations.

Each is left out if there is no evidence for it. Freeing a column makes the prior flat along one
direction, so a single decomposition serves all targets and every δ.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from shrinkstats.arrays import Bools, Floats, ratio, slices
from shrinkstats.inference.targets import Coordinates, Targets
from shrinkstats.problem import Geometry, Projection

# The values of t in δ = e^t Σℓ/dof, with the log of a uniform prior on the share of signal.
_T = np.arange(-36.0, 10.0, 0.25)
_LOG_PRIOR = -2 * np.logaddexp(_T / 2, -_T / 2)
_CHANCE_CONFOUNDERS = 0.3  # how many unrelated columns are expected to pass for correlated
_TINY, _TIE, _DEPENDENT = 1e-300, 1e-6, 1e-11
_WINDOW = 2_000_000


class Debiased(NamedTuple):
    """Estimates with their standard errors and degrees of freedom, one entry a target.

    Attributes
    ----------
    inside
        Each estimate's weights on U'y, (k, m).
    bias_variance
        The part of the squared standard error that is left to the prior, not to the errors.
    """

    estimate: Floats
    se: Floats
    dof: Floats
    inside: Floats
    bias_variance: Floats


def debias(coordinates: Coordinates, targets: Targets) -> Debiased:
    """Estimate coefficients or functions of them; NaN for those that the data cannot isolate."""
    step = _WINDOW // max(len(coordinates.geometry.directions), 10 * len(_T))
    pieces = [_debias(coordinates, targets[part]) for part in slices(len(targets), step)]
    return Debiased(*(np.concatenate(field) for field in zip(*pieces, strict=True)))


class _Flat(NamedTuple):
    """A direction for each target along which its prior is flat; zero if there is none.

    ``inside`` has its coordinates along V, and ``outside`` its product with the rest of the target.
    """

    inside: Floats
    outside: Floats

    def only(self, used: Bools) -> "_Flat":
        return _Flat(self.inside * used, self.outside * used)


class _Solution(NamedTuple):
    """The regression on the flat directions, for each target and δ.

    ``gains`` are their multipliers in the estimator, and ``variance`` is what they add to its own.
    """

    deviance: Floats
    squares: Floats
    dof: Floats
    gains: list[Floats]
    variance: Floats


def _debias(coordinates: Coordinates, which: Targets) -> Debiased:
    geometry, targets = coordinates.geometry, coordinates.project(which)
    v, outside, free = targets.inside, targets.outside[:, None], targets.free_leverage[:, None]
    d, z = geometry.d, geometry.z[:, 0]
    deltas = (np.sum(d**2) or 1.0) / max(geometry.dof, 1) * np.exp(_T)
    g = 1.0 / (1.0 + d[:, None] ** 2 / deltas)
    flats = [
        _Flat(v, outside).only(free == 0),
        _prediction(geometry, targets, deltas, g),
        *_correlated(geometry, targets, coordinates.scaled(which)),
    ]
    each = _solve(geometry, v, flats, lambda values: values @ g)
    delta = _median(deltas, each.deviance - np.log(g).sum(axis=0))
    lost = 1.0 / (1.0 + d**2 / delta)
    best = _solve(geometry, v, flats, lambda values: (values * lost).sum(axis=1, keepdims=True))

    freed = sum(gain * flat.inside for gain, flat in zip(best.gains, flats, strict=True))
    inside = d * lost * (v / delta + freed)
    leverage = ((v**2 * lost).sum(axis=1, keepdims=True) + outside) / delta + best.variance
    is_known = (best.dof > 0) & (v.any(axis=1, keepdims=True) | (free > 0))
    if np.count_nonzero(geometry.inverse_scale) < geometry.dof:
        # With rows to spare, a target outside the data's directions is exactly confounded.
        is_known &= outside == 0
    scale = np.where(is_known, ratio(best.squares, best.dof), np.nan)[:, 0]
    return Debiased(
        np.where(is_known[:, 0], targets.base[:, 0] + inside @ z, np.nan),
        np.sqrt(scale * (leverage + free)[:, 0]),
        np.where(is_known, best.dof, np.nan)[:, 0],
        inside,
        scale * (leverage[:, 0] - (inside**2).sum(axis=1)).clip(min=0),
    )


def _prediction(geometry: Geometry, targets: Projection, deltas: Floats, g: Floats) -> _Flat:
    """Give the direction (X'X + δI)⁻¹c of the target c'β, at the δ that suits its column."""
    squares, free = targets.inside**2, targets.free_leverage[:, None]
    eigenvalues, length = geometry.d**2, squares.sum(axis=1) + targets.outside
    inverse = np.maximum(squares @ g + targets.outside[:, None], _TINY)
    seen = squares @ (g * eigenvalues[:, None])
    # The deviance of the target's column as a response, less that at an infinite δ.
    left = ratio(seen / inverse, ratio(squares @ eigenvalues, length)[:, None], 1.0)
    of_penalized = geometry.dof * np.log(left) + np.log(ratio(inverse, length[:, None], 1.0))
    of_free = -geometry.dof * np.log1p(ratio(inverse / deltas, free))
    deviance = np.where(free > 0, of_free, of_penalized) - np.log(g).sum(axis=0)
    inside = targets.inside / (1.0 + eigenvalues / _median(deltas, deviance))
    return _Flat(inside, targets.outside[:, None]).only(deviance.min(axis=1, keepdims=True) < -_TIE)


def _correlated(geometry: Geometry, targets: Projection, scaled: Floats) -> list[_Flat]:
    """Give the directions of the most correlated column, and of the other correlated ones."""
    loadings, free = geometry.directions * geometry.d, targets.free_leverage[:, None]
    column = targets.inside * geometry.d
    of_penalized = ratio(column, np.linalg.norm(column, axis=1, keepdims=True)) @ loadings.T
    products = np.where(free > 0, ratio(scaled, np.sqrt(free)), of_penalized)
    lengths = np.sqrt((loadings**2).sum(axis=1) + (free > 0) * products**2)
    r, dof = ratio(products, lengths), max(geometry.dof - 1, 1)
    t = scipy.special.stdtrit(dof, _CHANCE_CONFOUNDERS / 2 / max(len(loadings), 1))
    r[(r**2 < t**2 / (t**2 + dof)) | (1 - r**2 < _TIE**2)] = 0.0
    is_first = np.abs(r) == np.abs(r).max(axis=1, keepdims=True, initial=0.0)
    flats = []
    for members in (is_first, ~is_first):
        direction = ratio(r * members, lengths)
        inside = direction @ geometry.directions
        outside = (direction * scaled).sum(axis=1) - (inside * targets.inside).sum(axis=1)
        flats.append(_Flat(inside, (outside * (targets.outside > 0))[:, None]))
    return flats


def _solve(
    geometry: Geometry, v: Floats, flats: list[_Flat], total: Callable[[Floats], Floats]
) -> _Solution:
    """Sweep out the flat directions in turn. ``total`` sums over V's, weighted by δ/(ℓ + δ)."""
    columns, count = [*(flat.inside * geometry.d for flat in flats), geometry.z.T], len(flats)
    products = {
        (i, j): total(columns[i] * columns[j]) for j in range(count + 1) for i in range(j + 1)
    }
    pulls = [total(flat.inside * v) + flat.outside for flat in flats]
    sizes, inverses = [products[i, i] for i in range(count)], []
    for i in range(count):
        inverses.append(ratio(1.0, products[i, i] * (products[i, i] > _DEPENDENT * sizes[i])))
        for j in range(i + 1, count + 1):
            slope = products[i, j] * inverses[i]
            for k in range(j, count + 1):
                products[j, k] = products[j, k] - slope * products[i, k]
            if j < count:
                pulls[j] = pulls[j] - slope * pulls[i]
    gains: list[Floats] = []
    for i in reversed(range(count)):
        later = sum(products[i, j] * gain for j, gain in enumerate(gains, start=i + 1))
        gains.insert(0, (pulls[i] - later) * inverses[i])
    stacked = np.array(inverses)
    squares = np.maximum(geometry.rss[0] + products[count, count], _TINY)
    dof = geometry.dof - np.count_nonzero(stacked, axis=0).max(axis=1, keepdims=True)
    deviance = dof * np.log(squares) - np.log(np.where(stacked > 0, stacked, 1.0)).sum(axis=0)
    return _Solution(deviance, squares, dof, gains, (stacked * pulls * pulls).sum(axis=0))


def _median(deltas: Floats, deviance: Floats) -> Floats:
    """Give each row's posterior median of δ, as a column."""
    log_weights = _LOG_PRIOR - deviance / 2
    sums = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)).cumsum(axis=1)
    return deltas[(sums < sums[:, -1:] / 2).sum(axis=1), None]
