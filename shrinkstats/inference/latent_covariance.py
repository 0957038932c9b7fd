"""The covariance of rows with gaps, by variational Bayesian PCA (Ilin and Raiko 2010).

Scaled columns are x = μ + Wz + e, with a few standard normal scores z and noise of one variance.
Rows' scores and columns' loadings are fitted in turn to the cells that are there. Each allows for
the other's uncertainty, so components that the data do not support die out, and no rank is tuned.
"""

from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio
from shrinkstats.inference.imputation import Covariance, patterns_of

_MOST_COMPONENTS, _ROWS_PER_COMPONENT = 25, 3
_MOST_ROWS = 2_000
_MOST_STARTS, _STEPS = 5, 8
_LEAST_NOISE = 1e-10
_DEAD = 1e-3  # of a component's posterior variance


class _Side:
    """The cells that each row has, or each column. Those with the same cells share their work."""

    def __init__(self, seen: Bools) -> None:
        patterns, members = patterns_of(seen)
        self.patterns = patterns.astype(np.float64)
        self.sizes, self.firsts = np.array([(len(each), each[0]) for each in members]).T
        self.pattern_of = np.empty(len(seen), dtype=int)
        self.pattern_of[np.concatenate(members)] = np.repeat(np.arange(len(members)), self.sizes)
        self._usual = int(self.sizes.argmax())
        self._unusual = np.flatnonzero(self.pattern_of != self._usual)

    def solve(self, values: Floats, other: "_Normals", prior: Floats, noise: float) -> "_Normals":
        """Regress each row of ``values``, zero at its gaps, on the other side's vectors."""
        m, theirs = len(prior), other.side
        sums = self.patterns[:, theirs.firsts] @ other.moments().reshape(-1, m * m)
        inverse = np.linalg.inv(sums.reshape(-1, m, m) + np.diag(noise / prior))
        products, some = values @ other.mean, self._unusual
        mean = products @ inverse[self._usual].T
        mean[some] = (inverse[self.pattern_of[some]] @ products[some, :, None])[:, :, 0]
        return _Normals(mean, noise * inverse, self)

    def outer_sums(self, vectors: Floats) -> Floats:
        """Sum the vectors' outer products over the members of each pattern."""
        sums: Floats = vectors[self.firsts, :, None] * vectors[self.firsts, None, :]
        for pattern in np.flatnonzero(self.sizes > 1):
            members = vectors[self.pattern_of == pattern]
            sums[pattern] = members.T @ members
        return sums


class _Normals(NamedTuple):
    """Rows' scores or columns' loadings: a posterior mean for each, and a covariance a pattern."""

    mean: Floats
    cov: Floats
    side: _Side

    def moments(self) -> Floats:
        """Sum the second moments within each pattern."""
        return np.asarray(
            self.side.outer_sums(self.mean) + self.side.sizes[:, None, None] * self.cov
        )

    def moment(self) -> Floats:
        """Give the average second moment."""
        total = self.mean.T @ self.mean + np.tensordot(self.side.sizes, self.cov, axes=1)
        return np.asarray(total / len(self.mean))


def latent_covariance(rows: Floats) -> tuple[Covariance, float]:
    """Estimate the covariance of rows that hold NaN, as WW' and the noise to add to it."""
    known = np.ma.masked_invalid(rows)
    center = known.mean(axis=0).filled(0.0)
    scale = np.where(known.ptp(axis=0).filled(0.0) > 0, known.std(axis=0).filled(0.0), 0.0)
    some = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_ROWS)).astype(int)
    x = ratio(rows[some] - center, scale)
    live = (scale > 0) & ~np.isnan(x).all(axis=0)
    count = min(_MOST_COMPONENTS, int(live.sum()) - 1, len(some) // _ROWS_PER_COMPONENT)
    root, noise = np.zeros((len(scale), max(count, 1))), 1.0
    if count > 0:
        shift, loadings, noise = _fit(x[:, live], count)
        center[live] += shift * scale[live]
        root = np.zeros((len(scale), loadings.shape[1]))
        root[live] = loadings
    root = root @ np.linalg.eigh(root.T @ root)[1]
    # Rounded down, so that a saved model holds no cell of the table.
    least = known.min(axis=0).filled(np.nan)
    with np.errstate(all="ignore"):
        least = np.exp2(np.ceil(np.log2(least)) - 1)
    return Covariance(center, scale, (root**2).sum(axis=0), root, least), noise


def learning_cost(n: int, p: int) -> float:
    """Estimate the time of `latent_covariance`, in a matrix product's multiplications."""
    n = min(n, _MOST_ROWS)
    count = min(_MOST_COMPONENTS, p, n // _ROWS_PER_COMPONENT)
    return 1e8 + count**2 * (1e4 * (n + p) + 100 * n * p)


def _fit(x: Floats, count: int) -> tuple[Floats, Floats, float]:
    """Give the means, the loadings and the noise variance.

    Errors in the first guesses hide weak components, which then die. So the fit starts afresh
    from its own guesses, for as long as that lowers the noise.
    """
    seen = ~np.isnan(x)
    sides, guesses, last = (_Side(seen), _Side(seen.T)), np.zeros_like(x), np.inf
    for _ in range(_MOST_STARTS):
        guesses, loadings, noise = _refined(np.where(seen, x, guesses), seen, sides, count)
        if noise > last / 2 or noise == _LEAST_NOISE:
            break
        last = noise
    return guesses.mean(axis=0), loadings, noise


def _refined(
    x: Floats, seen: Bools, sides: tuple[_Side, _Side], count: int
) -> tuple[Floats, Floats, float]:
    """Start from the principal components of ``x``; give the fitted cells, loadings and noise."""
    shift, (by_row, by_column), (gaps, counts) = x.mean(axis=0), sides, (~seen, seen.sum(axis=0))
    centred, residuals = np.empty((2, *x.shape))

    def known_difference(left: Floats, right: Floats, out: Floats) -> Floats:
        np.copyto(np.subtract(left, right, out=out), 0.0, where=gaps)
        return out

    start, is_tall = (x - shift) / np.sqrt(len(x)), len(x) > x.shape[1]
    values, vectors = np.linalg.eigh(start.T @ start if is_tall else start @ start.T)
    values, vectors = values[::-1].clip(min=0), vectors[:, : -count - 1 : -1]
    principal = vectors * np.sqrt(values[:count]) if is_tall else start.T @ vectors
    loadings = _Normals(principal, np.zeros((1, count, count)), by_column)
    noise = max(float(values[count // 2 :].sum()) / (x.shape[1] - count // 2), _LEAST_NOISE)
    prior = np.ones(count)
    for _ in range(_STEPS):
        scores = by_row.solve(
            known_difference(x, shift, centred), loadings, np.ones(len(prior)), noise
        )
        # Centring and whitening the scores changes no fit, and saves hundreds of steps.
        middle = scores.mean.mean(axis=0)
        shift, scores = shift + loadings.mean @ middle, scores._replace(mean=scores.mean - middle)
        loadings = by_column.solve(known_difference(x, shift, centred).T, scores, prior, noise)

        fitted = scores.mean @ loadings.mean.T
        shift = shift + known_difference(centred, fitted, residuals).sum(axis=0) / counts
        # By the normal equations of the loadings, this is the expected sum of squared errors.
        moment = loadings.moment()
        unused = len(loadings.mean) * np.sum(1 - np.diagonal(moment) / prior)
        squares = np.vdot(centred, residuals) + noise * unused
        noise = max(float(squares / counts.sum()), _LEAST_NOISE)

        root = np.linalg.cholesky(scores.moment())
        variances, turn = np.linalg.eigh(root.T @ moment @ root)
        turn = root @ turn
        strengths = ((loadings.mean @ turn) ** 2).mean(axis=0)
        is_alive = (strengths > _DEAD * variances.clip(min=0)) | (strengths == strengths.max())
        turn, prior = turn[:, is_alive], variances[is_alive].clip(min=_LEAST_NOISE**2)
        loadings = _Normals(loadings.mean @ turn, turn.T @ loadings.cov @ turn, by_column)
    return shift + fitted, loadings.mean, noise
