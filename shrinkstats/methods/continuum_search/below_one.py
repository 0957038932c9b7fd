"""The next factor for 0 ≤ γ ≤ 1, where the criterion can have several local maxima.

Write δ = γ·eˣ/(1 − γ), and let t(x) maximise ‖ε't‖² / t'((1 − γ) + γeˣ/ℓ)t. With v(x) its
variance and h = x − log v, the log criterion of t(x) is φ(x) + slack(h), where φ is γx plus the log
of that maximum and slack(u) = log(1 − γ + γeᵘ) − γu. The best factor has h = 0, and at a distance u
from it φ is at most slack(u) lower. So φ at the centre of an interval bounds all that the interval
can hold, and branch and bound finds the global maximum.
"""

from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.methods.continuum_search.roots import bracket_roots

# Maxima closer together than this, in log δ, are not told apart.
_RESOLUTION = 0.02
_ROUNDING = 1e-12


@dataclass(frozen=True)
class _Curves:
    """The curves t(x) of a batch of problems; vectors lie along the last axis."""

    ell: Floats
    gamma: Floats
    earlier: Floats
    basis: Floats
    coordinates: Floats

    def scores(self, x: Floats, which: Ints) -> Floats:
        gamma, earlier = self.gamma[which, None], self.earlier[which]
        penalty = (1 - gamma) + gamma * np.exp(x)[:, None] / self.ell[which]
        span = self.basis[which] / penalty[:, None]
        span -= (span @ earlier.mT) @ earlier
        if span.shape[1] == 1:
            return np.asarray(span[:, 0])
        metric = (span * penalty[:, None]) @ span.mT
        jitter = 100 * EPS * np.trace(metric, axis1=1, axis2=2)
        root = np.linalg.cholesky(metric + jitter[:, None, None] * np.eye(span.shape[1]))
        whiten = np.linalg.inv(root)
        cross = whiten @ (span @ self.basis[which].mT) @ self.coordinates[which]
        best = np.linalg.eigh(cross @ cross.mT)[1][:, None, :, -1]
        return np.asarray((best @ whiten @ span)[:, 0])

    def evaluate(self, x: Floats, which: Ints) -> tuple[Floats, Floats]:
        """Return h and the log criterion."""
        t = self.scores(x, which)
        length = np.vecdot(t, t)
        log_variance = np.log(length / np.vecdot(t, t / self.ell[which]))
        cross = (t[:, None] @ self.basis[which].mT @ self.coordinates[which])[:, 0]
        criterion = np.log(np.vecdot(cross, cross) / length) + self.gamma[which] * log_variance
        return x - log_variance, criterion


def next_scores(d: Floats, residual: Floats, earlier: Floats, gamma: Floats) -> Floats:
    """Return (batch, m) scores from (batch, q, m) residuals and (batch, k, m) earlier scores."""
    basis = residual
    if residual.shape[1] > 1:
        stacked = np.concatenate([earlier, residual], axis=1)
        basis = np.linalg.qr(stacked.mT)[0].mT[:, earlier.shape[1] :]
    curves = _Curves(d**2, gamma, earlier, basis, basis @ residual.mT)
    # At γ = 0 and γ = 1, t(x) is the same for every x.
    x = np.zeros(len(d))
    searched = np.flatnonzero((gamma > 0) & (gamma < 1))
    if len(searched):
        x[searched] = _best_root(curves, *_promising_intervals(curves, searched))
    return curves.scores(x, np.arange(len(d)))


def _promising_intervals(curves: _Curves, which: Ints) -> tuple[Ints, Floats, Floats]:
    """Return the problem and the ends of each short interval that could hold a global maximum."""
    # At a maximum x = log v, and v lies within the spectrum.
    high, low = np.log(curves.ell[which, 0]), np.log(curves.ell[which, -1])
    centre, half = (high + low) / 2, (high - low) / 2 + _RESOLUTION
    best = np.full(len(curves.gamma), -np.inf)
    settled = []
    while len(which):
        which, half = which.repeat(2), half.repeat(2) / 2
        centre = centre.repeat(2) + half * np.resize([-1, 1], len(which))
        gamma = curves.gamma[which]
        h, criterion = curves.evaluate(centre, which)
        leading = np.full_like(best, -np.inf)
        np.maximum.at(leading, which, criterion)
        best = np.maximum(best, leading)
        reach = np.maximum(_slack(half, gamma), _slack(-half, gamma))
        kept = criterion - _slack(h, gamma) + reach >= best[which] - _ROUNDING
        # Rounding must not discard all of a problem's intervals.
        kept |= criterion == leading[which]
        short = half <= _RESOLUTION
        settled.append([part[kept & short] for part in (which, centre - half, centre + half)])
        which, centre, half = (part[kept & ~short] for part in (which, centre, half))
    which, low, high = map(np.concatenate, zip(*settled, strict=True))
    return which, low, high


def _best_root(curves: _Curves, which: Ints, low: Floats, high: Floats) -> Floats:
    x, _ = bracket_roots(lambda at, some: curves.evaluate(at, which[some])[0], low, high)
    h, criterion = curves.evaluate(x, which)
    # The criterion is flat at a maximum, so rounding must not favour a point beside the root.
    order = np.lexsort((x, _ROUNDING * np.minimum(1e6 * np.abs(h), 1) - criterion, which))
    return x[order[np.unique(which[order], return_index=True)[1]]]


def _slack(distance: Floats, gamma: Floats) -> Floats:
    return np.asarray(np.log(1 - gamma + gamma * np.exp(distance)) - gamma * distance)
