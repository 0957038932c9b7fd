"""The next factor for γ > 1, where the criterion has one maximum.

Here μ = −δ lies inside the spectrum of X, and the factor may lean on leading components that say
nothing of Y. So the leading components are kept one by one, and only the others, whose ℓ is below
μ, are represented by ℓ·ε/(μ − ℓ). The problem is solved exactly in that small subspace, which gives
a better μ and with it another direction, until the directions interpolate the true one.
"""

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints
from shrinkstats.methods.continuum_search.roots import bracket_roots

# Components kept beyond the necessary k + 1. They widen the gap below μ, which saves rounds.
_SPARE = 3
_MOST_ROUNDS = 12


def next_scores(d: Floats, residual: Floats, earlier: Floats, gamma: Floats) -> Floats:
    """Return (batch, m) scores from (batch, q, m) residuals and (batch, k, m) earlier scores."""
    batch, k, m = earlier.shape
    ell = d**2
    head = min(k + 1 + _SPARE, m)
    span = np.concatenate([earlier, np.broadcast_to(np.eye(head, m), (batch, head, m))], axis=1)
    tail_top = ell[:, min(head, m - 1)]
    scores = np.empty((batch, m))
    poles = np.empty((batch, _MOST_ROUNDS))
    mu, live = ell[:, k] * gamma / (gamma - 1), np.arange(batch)
    for done in range(1, _MOST_ROUNDS + 1):
        poles[live, done - 1] = np.maximum(mu, tail_top[live] * (1 + 1e-12))
        tail = ell[live, None, head:]
        direction = np.zeros_like(residual[live])
        direction[..., head:] = residual[live, :, head:] * tail
        direction[..., head:] /= poles[live, done - 1, None, None] - tail
        span = np.concatenate([span, direction], axis=1)
        free = np.linalg.qr(span.mT)[0][..., k:]
        scores[live], variance = _best_within(free, d[live], residual[live], gamma[live])
        mu = variance * gamma[live] / (gamma[live] - 1)
        tried = poles[live, :done]
        error = np.prod(np.abs(mu[:, None] - tried) / (tried - tail_top[live, None]), axis=1)
        going = error > 1e-12
        if span.shape[1] >= m or not going.any():
            break
        live, span, mu = live[going], span[going], mu[going]
    return scores


def _best_within(free: Floats, d: Floats, residual: Floats, gamma: Floats) -> tuple[Floats, Floats]:
    """Return the best scores among combinations of orthonormal columns, and their variance."""
    _, reciprocal, rotation = np.linalg.svd(np.linalg.qr(free / d[..., None], mode="r"))
    inner_d, rotation = 1 / reciprocal[:, ::-1], rotation[:, ::-1]
    z = rotation @ (residual @ free).mT
    t = inner_d * _one_factor(inner_d / inner_d[:, :1], z, gamma)
    return (t[:, None] @ rotation @ free.mT)[:, 0], np.vecdot(t, t)


def _one_factor(d: Floats, z: Floats, gamma: Floats) -> Floats:
    """Return the unit weights a of an unconstrained factor, for singular values with d₁ = 1.

    The unknown is the gap μ − ℓ₁, on a log scale, since it can be far smaller than rounding in μ.
    """
    below = (1 - d) * (1 + d)
    g = d[..., None] * z
    g /= np.maximum(np.linalg.norm(g, axis=(1, 2), keepdims=True), 1e-100)
    # A leading component orthogonal to Y is the limit of one that nearly is.
    g[np.linalg.norm(g[:, 0], axis=1) < 1e-30, 0] = 1e-30

    def weights(log_gap: Floats, which: Ints) -> Floats:
        gap = np.exp(log_gap)[:, None]
        filtered = g[which] * (gap / (gap + below[which]))[..., None]
        if g.shape[2] > 1:
            filtered = filtered @ np.linalg.eigh(g[which].mT @ filtered)[1][..., -1:]
        return _unit(filtered[..., 0])

    def excess(a: Floats, log_gap: Floats, which: Ints) -> Floats:
        """Zero where μ = γv/(γ − 1)."""
        lost = np.vecdot(below[which], a * a)
        return np.asarray(np.log((gamma[which] - 1) * np.exp(log_gap) + gamma[which] * lost))

    every = np.arange(len(d))
    low, high = np.log(np.vecdot(g[:, 0], g[:, 0]) / gamma) - 0.1, 0.1 - np.log(gamma - 1)
    root, beyond = bracket_roots(lambda x, some: excess(weights(x, some), x, some), low, high)
    a = weights(root, every)
    jumped = np.flatnonzero(np.abs(excess(a, root, every)) > np.sqrt(EPS) / 100)
    if len(jumped):
        # Two combinations of the responses tie at the root, and the maximum mixes their weights.
        near, far = a[jumped], weights(beyond[jumped], jumped)
        step = np.copysign(1, np.vecdot(near, far))[:, None] * far - near

        def mixed_excess(share: Floats, some: Ints) -> Floats:
            mixed = _unit(near[some] + share[:, None] * step[some])
            return excess(mixed, root[jumped[some]], jumped[some])

        share, _ = bracket_roots(mixed_excess, np.zeros(len(jumped)), np.ones(len(jumped)))
        a[jumped] = _unit(near + share[:, None] * step)
    return a


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None])
