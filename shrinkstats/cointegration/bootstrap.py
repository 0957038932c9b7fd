"""The wild bootstrap of Johansen's tests (Cavaliere, Rahbek and Taylor 2012, 2014).

The model is estimated under the rank to be tested, and run again from the same first rows, with a
random sign on each row of residuals. That reproduces the length of the series, their drift and
dynamics, and changes in their variance, none of which a table of critical values can know.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from shrinkstats.arrays import Floats, slices
from shrinkstats.cointegration.solution import (
    Cointegration,
    Terms,
    cointegrate,
    complement,
    max_eigen_of_each,
    unexplained_changes,
)
from shrinkstats.progress import progress_bar

_WINDOW = 2_000_000
# Beyond both, only the common trends matter to the statistics, and a thinned path shows them.
_LONG, _ROWS_PER_COEFFICIENT = 1000, 100
_THINNED_ROWS = 500


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """The settings of a bootstrap, and what it has found so far.

    Attributes
    ----------
    found
        By rank: the critical value and the p-value (rows) of the trace and the maximum-eigenvalue
        tests (columns).
    """

    samples: int
    seed: int
    found: dict[int, Floats] = field(default_factory=dict)

    def test(
        self, series: Floats, solution: Cointegration, terms: Terms, rank: int, level: float
    ) -> Floats:
        """Test one rank, giving its entry of `found`."""
        # A stream for each rank, so that the order in which they are asked for does not matter.
        random = np.random.default_rng([self.seed, rank])
        observed = np.array([solution.trace[rank], solution.max_eigen[rank]])
        if solution.n > max(_LONG, _ROWS_PER_COEFFICIENT * series.shape[1] * (solution.lags + 1)):
            series = _thinned_trends(series, solution, terms, rank)
            solution, rank = cointegrate(series, ["trend"] * series.shape[1], 0, terms), 0
        pieces = []
        with progress_bar(self.samples, "Bootstrapping") as advance:
            for paths in resampled(series, solution, terms, rank, self.samples, random):
                statistics = max_eigen_of_each(paths, solution.lags, terms)[:, rank:]
                pieces.append(np.column_stack([statistics.sum(axis=1), statistics[:, 0]]))
                advance(len(paths))
        null = np.sort(np.vstack(pieces), axis=0)
        pvalues = (1 + (null >= observed).sum(axis=0)) / (self.samples + 1)
        return np.array([null[-most_beyond(self.samples, level)], pvalues])


def most_beyond(samples: int, level: float) -> int:
    """Give the fewest samples beyond a statistic that make its p-value at least ``level``."""
    return math.ceil(round(level * (samples + 1), 9)) - 1


def resampled(
    series: Floats,
    solution: Cointegration,
    terms: Terms,
    rank: int,
    samples: int,
    random: np.random.Generator,
) -> Iterator[Floats]:
    """Yield series of this rank, as (samples, time, q), a few at a time.

    The model is linear, so a sample is the data plus the model's response to the change in shocks.
    """
    (length, q), lags = series.shape, solution.lags
    residuals = unexplained_changes(series, solution, terms, rank)[1]
    centred = residuals - residuals.mean(axis=0)
    on_past = _autoregression(solution, rank)
    for some in slices(samples, max(_WINDOW // (length * q * (lags + 2)), 1)):
        signs = random.choice([-1.0, 1.0], (some.stop - some.start, solution.n, 1))
        paths = np.zeros((len(signs), length, q))
        paths[:, lags + 1 :] = signs * centred - residuals
        flat = paths.reshape(len(signs), -1)
        for time in range(lags + 1, length):
            paths[:, time] += flat[:, (time - lags - 1) * q : time * q] @ on_past
        yield paths + series


def _autoregression(solution: Cointegration, rank: int) -> Floats:
    """Give the coefficients of the last lags + 1 levels, oldest first, as (q (lags + 1), q)."""
    q, lags = len(solution.alpha), solution.lags
    gamma = solution.gamma(rank).T.reshape(lags, q, q)
    by_lag = np.zeros((lags + 1, q, q))
    by_lag[0] = np.eye(q) + solution.beta[:q, :rank] @ solution.alpha[:, :rank].T
    by_lag[:-1] += gamma
    by_lag[1:] -= gamma
    return by_lag[::-1].reshape(-1, q)


def _thinned_trends(series: Floats, solution: Cointegration, terms: Terms, rank: int) -> Floats:
    """Give the random walks that drive the series, with their drift, at evenly spaced times."""
    steps = unexplained_changes(series, solution, terms, rank)[0]
    # In units of the shocks, so that one series' scale cannot drown the others'.
    size = steps.std(axis=0)
    walks = np.cumsum(steps / size @ complement(solution.alpha[:, :rank] / size[:, None]), axis=0)
    return walks[:: len(walks) // _THINNED_ROWS]
