"""Extract the factors of many continuum regressions in step."""

import numpy as np

from shrinkstats.arrays import EPS, Floats
from shrinkstats.methods.continuum_search import above_one, below_one

# From here on the factors are the principal components, to rounding.
_INFINITE_GAMMA = 1 / EPS
_CHUNK_ELEMENTS = 1_000_000


def continuum_scores(d: Floats, z: Floats, gammas: Floats, ncomp: int) -> Floats:
    """Return orthonormal scores in the coordinates of U, shaped (set, gamma, factor, m).

    ``d`` is (set, m), decreasing and zero beyond each set's rank, and ``z`` is (set, m, q).
    Factors beyond the rank, or after least squares has been reached, are zero.
    """
    sets, m, q = z.shape
    if q > m:
        # The criterion sees Z only through ZZ'.
        z = np.matrix_transpose(np.linalg.qr(z.mT, mode="r"))
    scores = np.zeros((sets, len(gammas), ncomp, m))
    ranks = np.count_nonzero(d, axis=1) * z.any(axis=(1, 2))
    for rank in np.unique(ranks[ranks > 0]):
        count = min(ncomp, rank)
        pairs = np.argwhere(np.repeat(ranks[:, None] == rank, len(gammas), axis=1))
        chunks = -(-len(pairs) * rank * (count + z.shape[2]) // _CHUNK_ELEMENTS)
        for chunk in np.array_split(pairs, min(chunks, len(pairs))):
            of_set, of_gamma = chunk.T
            scores[of_set, of_gamma, :count, :rank] = _extract(
                d[of_set, :rank], z[of_set, :rank].mT, gammas[of_gamma], count
            )
    return scores


def _extract(d: Floats, z: Floats, gamma: Floats, count: int) -> Floats:
    """Return (batch, count, m) scores for problems of full rank m, with ``z`` (batch, q, m)."""
    batch, m = d.shape
    d = d / d[:, :1]
    residual = z / np.abs(z).max(axis=(1, 2), keepdims=True)
    scores = np.zeros((batch, count, m))
    principal = gamma >= _INFINITE_GAMMA
    scores[principal] = np.eye(count, m)
    for k in range(count):
        left = ~principal & (np.abs(residual).max(axis=(1, 2)) > 10 * m * EPS)
        for search, side in ((below_one, gamma <= 1), (above_one, gamma > 1)):
            live = np.flatnonzero(left & side)
            if not len(live):
                continue
            earlier = scores[live, :k]
            t = search.next_scores(d[live], residual[live], earlier, gamma[live])[:, None]
            t -= (t @ earlier.mT) @ earlier
            scores[live, k] = (t / np.linalg.norm(t, axis=2, keepdims=True))[:, 0]
            # Removing all the factors again keeps a small residual orthogonal to them.
            for taken in (scores[live, k : k + 1], scores[live, : k + 1]):
                residual[live] -= (residual[live] @ taken.mT) @ taken
    return scores
