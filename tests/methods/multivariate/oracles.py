"""Slow, literal versions of the definitions, sharing no code with the package."""

import numpy as np
from scipy import linalg, optimize


def log_criterion(a, d, z, gamma):
    t = d * a / np.linalg.norm(a)
    return np.log(np.sum((t @ z) ** 2)) + (gamma - 1) * np.log(t @ t)


def one_factor(d, z, gamma):
    """Scan the whole ridge curve densely, and polish each stationary point."""
    ell, g = (d / d[0]) ** 2, d[:, None] * z

    def weights(log_kappa):
        kappa = np.exp(log_kappa)[..., None]
        omega = (ell + kappa * (1 - ell))[..., None]
        s = np.linalg.svd(g / np.sqrt(omega), full_matrices=False)[2][..., :1, :]
        a = np.sum(g * s / omega, axis=-1)
        return a / np.linalg.norm(a, axis=-1, keepdims=True)

    def stationary(log_kappa):
        kappa = np.exp(log_kappa)
        return kappa * (1 - gamma) - gamma * (1 - kappa) * (weights(log_kappa) ** 2 @ ell)

    grid = np.r_[np.linspace(np.log(ell[-1]) - 12, 3, 500), np.linspace(3.1, 30, 30)]
    changes = np.flatnonzero(np.diff(np.sign(stationary(grid))))
    roots = [optimize.brentq(stationary, grid[i], grid[i + 1], xtol=1e-14) for i in changes]
    return max(map(weights, roots), key=lambda a: log_criterion(a, d, z, gamma))


def deflated_scores(d, z, gamma, ncomp):
    """Stone and Brooks' factors, by decomposing each constrained problem afresh."""
    scores = np.empty((0, len(d)))
    for _ in range(ncomp):
        free = linalg.qr((d * scores).T)[0][:, len(scores) :]
        u, inner_d, _ = np.linalg.svd(d[:, None] * free, full_matrices=False)
        t = u @ (inner_d * one_factor(inner_d, u.T @ z, gamma))
        scores = np.vstack([scores, t / np.linalg.norm(t)])
    return scores


def brute_force_maximum(d, z, gamma, earlier, starts=12):
    """The largest log criterion that a general optimiser finds from random starts."""
    free = linalg.qr((d * earlier).T)[0][:, len(earlier) :]
    random = np.random.default_rng(0)
    found = [
        optimize.minimize(lambda x: -log_criterion(free @ x, d, z, gamma), start).fun
        for start in random.normal(size=(starts, free.shape[1]))
    ]
    return -min(found)


def ridge(x, y, delta):
    return np.linalg.solve(x.T @ x + delta * np.eye(x.shape[1]), x.T @ y)


def canonical(x, y):
    """ρ² and C, from the generalised eigenproblem of the fitted and the total cross-products."""
    fitted = x @ np.linalg.lstsq(x, y)[0]
    values, vectors = linalg.eigh(fitted.T @ fitted, y.T @ y)
    return values[::-1], vectors[:, ::-1]
