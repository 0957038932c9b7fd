"""Canonical correlations (Hotelling 1936), on which maximum likelihood reduced rank rests.

With Y = QR and U an orthonormal basis of the predictors, U'Q = F diag(ρ) H'. The variates UF and
YC, with C = R⁻¹H, are orthonormal, and correlated only in pairs, by ρ.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.problem import Spectrum

# Responses come as cross-products, which resolve no finer dependency among them than this.
_DEPENDENT = 1e-6
# Angles are known to a hundredth of the largest or better, but never beyond the first of these.
_FINEST_ANGLE, _COARSEST_ANGLE = 1e-9, 1e-6


@dataclass(frozen=True, eq=False)
class Canonical:
    """The canonical analysis of each training set.

    Attributes
    ----------
    correlations, unexplained
        ρ, decreasing and padded with zeros, and 1 − ρ², each (sets, q).
    x_directions
        F, (sets, m, min(m, q)).
    y_weights, y_loadings
        C and its inverse, (sets, q, q).
    y_rank
        The rank of the responses.
    """

    correlations: Floats
    unexplained: Floats
    x_directions: Floats
    y_weights: Floats
    y_loadings: Floats
    y_rank: Ints

    def shrink(self, coefficients: Floats, factors: Floats) -> Floats:
        """Give B C diag(s) C⁻¹ as (sets, m, candidates, q), for s of ([sets,] candidates, q)."""
        by_variate = (coefficients @ self.y_weights)[:, :, None, :] * factors[..., None, :, :]
        return by_variate @ self.y_loadings[:, None]

    def log_unexplained(self) -> Floats:
        """Give −log(1 − ρ²), what each pair adds to twice the log likelihood of a row."""
        with np.errstate(divide="ignore"):
            return np.abs(np.log(self.unexplained))


def canonical_analysis(z: Floats, remainder: Floats) -> Canonical:
    """Analyse Y, given as U'Y (sets, m, q) and q or more rows with its residual cross-products."""
    _, m, q = z.shape
    y = np.concatenate([z, remainder], axis=1)
    norms = np.linalg.norm(y, axis=1)
    left, values, right = np.linalg.svd(ratio(y, norms[:, None]), full_matrices=False)
    kept = values > _DEPENDENT * values[:, :1]
    left, values = left * kept[:, None], values * kept
    x_directions, correlations, turn = np.linalg.svd(left[:, :m], full_matrices=m < q)
    correlations = np.pad(correlations.clip(max=1), ((0, 0), (0, max(q - m, 0))))
    strong = correlations**2 > 0.5
    sines, again = _by_residuals(left[:, m:] @ turn.mT, strong)
    unexplained = np.where(strong, sines**2, 1 - correlations**2)
    angles = np.arctan2(np.sqrt(unexplained), correlations)
    again = _by_loadings(angles, again @ turn * values[:, None]) @ again
    turn, pairs = again @ turn, x_directions.shape[2]
    return Canonical(
        correlations=correlations,
        unexplained=unexplained,
        x_directions=x_directions @ again[:, :pairs, :pairs].mT,
        y_weights=ratio(right.mT, norms[:, :, None] * values[:, None]) @ turn.mT,
        y_loadings=(turn * values[:, None]) @ right * norms[:, None],
        y_rank=kept.sum(axis=1),
    )


def _by_residuals(residuals: Floats, strong: Bools) -> tuple[Floats, Floats]:
    """Give √(1 − ρ²) of the strong variates, and the rotation that separates them.

    Correlations near 1 are hard to tell apart, but the sizes of their residuals are not. The
    weak variates are held in place by larger, distinct singular values.
    """
    q = strong.shape[1]
    held = np.diag(np.arange(1.0, q + 1)) * ~strong[:, None]
    stacked = np.concatenate([residuals * strong[:, None], held], axis=1)
    _, sines, turn = np.linalg.svd(stacked, full_matrices=False)
    return sines[:, ::-1], turn[:, ::-1]


def _by_loadings(angles: Floats, loadings: Floats) -> Floats:
    """Give the rotation that orders variates of equal correlation by the variance they carry.

    Any mixture of them is as canonical as another, so rounding would otherwise choose one. That
    happens when responses are fitted exactly, as some must be if there are few rows.
    """
    q = angles.shape[1]
    tolerance = np.clip(angles[:, -1:] / 100, _FINEST_ANGLE, _COARSEST_ANGLE)
    apart = np.diff(angles, axis=1, prepend=-1.0) > tolerance
    # Uncorrelated variates have no fit, so their order is of no consequence.
    apart |= angles > np.pi / 2 - tolerance
    if apart.all():
        return np.eye(q)
    run = apart.cumsum(axis=1)[:, :, None]
    carried = (loadings @ loadings.mT) * (run == run.mT) / q
    # The shifts exceed any share of variance, which keeps the runs in their order.
    return np.asarray(np.linalg.eigh(2 * run * np.eye(q) - carried)[1].mT)


def residual_rows(spectrum: Spectrum) -> Floats:
    """Give q rows with the cross-products of the least squares residuals."""
    norms = np.sqrt(spectrum.rss.clip(min=0))[:, None]
    values, vectors = np.linalg.eigh(ratio(spectrum.residual, norms * norms.mT))
    return np.asarray(np.sqrt(values.clip(min=0))[..., None] * vectors.mT * norms)


def canonical_of(spectrum: Spectrum) -> Canonical:
    """Analyse the responses against all the predictors."""
    return canonical_analysis(spectrum.z, residual_rows(spectrum))


def bartlett_tests(canonical: Canonical, spectrum: Spectrum) -> tuple[Floats, Ints, Floats]:
    """Give χ², its degrees of freedom and p-value for each rank r < min(m, q) of one set.

    χ² = −(n − 1 − (m + q + 1)/2) Σ log(1 − ρ²) over the pairs after the r-th (Bartlett 1947).
    """
    m, q = int(spectrum.rank[0]), int(canonical.y_rank[0])
    ranks = np.arange(min(m, q))
    terms = canonical.log_unexplained()[0, ranks]
    statistic = (spectrum.dof[0] - (m + q + 1) / 2) * np.cumsum(terms[::-1])[::-1]
    df = (m - ranks) * (q - ranks)
    return statistic, df, scipy.special.chdtrc(df, statistic)


def first_accepted(pvalues: Floats, alpha: float) -> int:
    """Give the first rank that is not rejected, or full rank if all are."""
    return int(np.argmax(np.append(pvalues >= alpha, True)))
