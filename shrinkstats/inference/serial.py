"""The variance of a sum of scores that are correlated in time."""

import numpy as np
import scipy

from shrinkstats.arrays import Floats


def serial_dof(n: int) -> int:
    """Give the degrees of freedom that a series of ``n`` times is trusted with."""
    return min(max(int(0.4 * n ** (2 / 3)), 2), n - 1)


def cosine_root(scores: Floats) -> Floats:
    """Give the equal-weighted cosine estimate (Lazarus et al. 2018), a row a degree of freedom.

    The slowest cosines of a series vary about as its mean does, and independently of each other.
    """
    n, count = len(scores), serial_dof(len(scores))
    root: Floats = scipy.fft.dct(scores, axis=0, norm="ortho")[1 : 1 + count] * np.sqrt(n / count)
    return root


def serial_root(scores: Floats, most: int | None) -> Floats:
    """Give rows whose cross-products are Newey and West's (1987) sum, with Bartlett's weights."""
    lags = int(4 * (len(scores) / 100) ** (2 / 9)) if most is None else min(most, len(scores))
    sums = np.cumsum(np.pad(scores, ((lags + 1, lags), (0, 0))), axis=0)
    root: Floats = (sums[lags + 1 :] - sums[: -lags - 1]) / np.sqrt(lags + 1)
    return root
