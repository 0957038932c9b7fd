"""Simulate the limiting distributions of Johansen's rank tests, and write their quantiles.

Run ``python scripts/simulate_johansen.py``; it takes about two minutes.

With W a Brownian motion in as many dimensions as there are common trends, the statistics tend to
the trace and the largest eigenvalue of ∫dW F' (∫F F')⁻¹ ∫F dW', where F depends on the
deterministic terms (`CASES`). A random walk of T steps stands in for W. That biases a quantile by
about c/T, so each walk is also taken at half its resolution and the bias is extrapolated away.
"""

import csv
from pathlib import Path

import numpy as np
from scipy import stats

TABLE = Path(__file__).parents[1] / "shrinkstats" / "datasets" / "johansen_quantiles.csv"
SEED = 1988
WALKS = 120_000
STEPS = 1000
BATCH = 100
MOST_TRENDS = 12
TAIL = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4]
PVALUES = np.array([*(1 - np.array(TAIL)), 0.5, *TAIL[::-1]])

# How many powers of time are partialled out of F, how many are then part of it, and how many
# components of W those replace.
CASES = {
    "none": (0, 0, 0),
    "restricted constant": (0, 1, 0),
    "constant": (1, 1, 1),
    "restricted trend": (1, 1, 0),
    "trend": (2, 1, 1),
}


def statistics(shocks: np.ndarray) -> np.ndarray:
    """Return (walk, case, test, trends) statistics for (walk, series, step) standard shocks."""
    walks, series, steps = shocks.shape
    powers = np.linspace(-1, 1, steps) ** np.arange(3)[:, None]
    lagged = shocks.cumsum(axis=2) - shocks
    regressors = np.concatenate([np.broadcast_to(powers, (walks, 3, steps)), lagged], axis=1)
    gram, cross = regressors @ regressors.mT, regressors @ shocks.mT
    found = np.empty((walks, len(CASES), 2, series))
    for case, (removed, added, replaced) in enumerate(CASES.values()):
        used = [*range(removed + added), *range(3, 3 + series)]
        # The Cholesky factor is triangular, so leading blocks serve the smaller dimensions.
        whitened = np.linalg.solve(np.linalg.cholesky(gram[:, used][:, :, used]), cross[:, used])
        for trends in range(1, series + 1):
            block = whitened[:, removed : removed + added + trends - replaced, :trends]
            eigenvalues = np.linalg.eigvalsh(block.mT @ block)
            found[:, case, :, trends - 1] = np.c_[eigenvalues.sum(axis=1), eigenvalues[:, -1]]
    return found


def quantiles(walks: int, series: int) -> np.ndarray:
    """Return (case, test, trends, p-value) quantiles of the limiting distributions."""
    random = np.random.default_rng(SEED)
    fine, coarse = [], []
    for _ in range(walks // BATCH):
        shocks = random.standard_normal((BATCH, series, STEPS))
        fine.append(statistics(shocks))
        coarse.append(statistics((shocks[..., ::2] + shocks[..., 1::2]) / np.sqrt(2)))
    fine, coarse = np.concatenate(fine), np.concatenate(coarse)
    # Extrapolating the mean and the spread is far less noisy than extrapolating each quantile.
    # On the cube-root scale the distributions are close to normal, and differ in little else.
    fine, coarse = np.cbrt(fine), np.cbrt(coarse)
    mean, spread = 2 * fine.mean(0) - coarse.mean(0), 2 * fine.std(0) - coarse.std(0)
    limit = (mean + spread * (fine - fine.mean(0)) / fine.std(0)) ** 3
    table = np.moveaxis(np.quantile(limit, 1 - PVALUES, axis=0), 0, -1)
    for case, (_, _, replaced) in enumerate(CASES.values()):
        if replaced:
            # With one common trend F is not random, and the limit is known exactly.
            table[case, :, 0] = stats.chi2.isf(PVALUES, 1)
    return table


if __name__ == "__main__":
    simulated = quantiles(WALKS, MOST_TRENDS)
    with TABLE.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["deterministic", "test", "trends", *(f"{p:g}" for p in PVALUES)])
        for case, test, trends in np.ndindex(simulated.shape[:3]):
            labels = [list(CASES)[case], ("trace", "max_eigen")[test], trends + 1]
            writer.writerow([*labels, *(f"{q:.5g}" for q in simulated[case, test, trends])])
