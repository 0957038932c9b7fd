"""Rules that choose the ridge constant from one training set's spectrum, with g = δ/(ℓ + δ)."""

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError
from shrinkstats.methods.search import local_minima, refine_minimum
from shrinkstats.problem import Problem, Spectrum

PLUG_IN_RULES = ("hkb", "lw")
# δ = 0 is evaluated at this share of the smallest eigenvalue, which gives every ratio its limit.
_NEARLY_ZERO = 1e-30
_TINY = 1e-300


def complement(spectrum: Spectrum, deltas: Floats) -> Floats:
    """Give g, (sets, m, candidates), without computing it as 1 - f. Zero beyond the rank."""
    floor = _NEARLY_ZERO * np.minimum(spectrum.least_positive, 1e300)[:, None, None]
    eigenvalues = spectrum.eigenvalues[:, :, None]
    return (eigenvalues > 0) / (1.0 + eigenvalues / np.maximum(deltas, floor))


def gcv(spectrum: Spectrum, deltas: Floats) -> Floats:
    """Give RSS/(n - 1 - df)², proportional to GCV (Golub, Heath and Wahba 1979)."""
    g = complement(spectrum, deltas)[0]
    rss = spectrum.rss[0, 0] + spectrum.z[0, :, 0] ** 2 @ g**2
    scores: Floats = rss / (spectrum.dof[0] - spectrum.rank[0] + g.sum(axis=0)) ** 2
    return scores


def marginal_deviance(g: Floats, z: Floats, rss: float, dof: float) -> Floats:
    """Give -2 log restricted likelihood, Σ log(1 + ℓ/δ) + (n - 1) log(RSS + δ‖b‖²)."""
    deviance: Floats = dof * np.log(np.maximum(rss + z**2 @ g, _TINY)) - np.log(g).sum(axis=0)
    return deviance


def reml(spectrum: Spectrum, deltas: Floats) -> Floats:
    """Give the marginal deviance of each δ."""
    rank = spectrum.rank[0]
    g = complement(spectrum, deltas)[0, :rank]
    return marginal_deviance(g, spectrum.z[0, :rank, 0], spectrum.rss[0, 0], spectrum.dof[0])


CRITERIA = {"gcv": gcv, "reml": reml}


def minimise(spectrum: Spectrum, deltas: Floats, rule: str) -> float:
    """Find the global minimum: scan the decreasing ``deltas``, refine the dips, try the ends."""
    criterion = CRITERIA[rule]
    if spectrum.rank[0] == 0:
        return np.inf
    # The optimum can lie far beyond the spectrum: nearly exact fits want a tiny δ.
    interior = np.log(deltas[np.isfinite(deltas) & (deltas > 0)])
    beyond = np.arange(1.0, 25.0)
    logs = np.concatenate([interior[0] + beyond[:8][::-1], interior, interior[-1] - beyond])

    def at_log(points: Floats) -> Floats:
        return criterion(spectrum, np.exp(points))

    dips = [refine_minimum(at_log, logs[i + 1], logs[i - 1]) for i in local_minima(at_log(logs))]
    finalists = np.concatenate([[np.inf, 0.0], np.exp(dips)])
    scores = criterion(spectrum, finalists)
    # A dip that beats an end only by rounding is that end.
    return float(finalists[np.argmax(scores <= scores.min() + 1e-11 * abs(scores.min()))])


def plug_in(problem: Problem, rule: str) -> float:
    """Apply Hoerl, Kennard and Baldwin (1975) or Lawless and Wang (1976), with p - 2 for p."""
    spectrum = problem.spectrum()
    problem.require(spectrum.smallest, spectrum.eigenvalues[:, 0])
    p, rank, dof = int(problem.live.sum()), int(spectrum.rank[0]), spectrum.dof[0]
    if not 3 <= rank == p < dof:
        raise OptionError(
            f"select={rule!r} needs a unique least squares fit with at least 3 predictors and rows "
            f"to spare; here {p} predictors have rank {rank} in {problem.n[0]:g} rows. "
            "Use select='reml', 'gcv' or cross-validation."
        )
    variance, z = spectrum.rss[0, 0] / (dof - p), spectrum.z[0, :rank, 0]
    if rule == "hkb":
        signal = np.sum((z / spectrum.d[0, :rank]) ** 2)
    else:
        # The divisor is n for standardized columns, and keeps δ in the units of X'X for others.
        signal = np.sum(z**2) / spectrum.eigenvalues[0, :rank].mean()
    return float((p - 2) * variance / signal) if signal > 0 else np.inf
