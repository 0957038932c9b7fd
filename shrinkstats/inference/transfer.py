"""Coefficients for a second instrument, from the same samples measured on both.

Piecewise direct standardisation (Wang, Veltkamp and Kowalski 1991) regresses each of the first
instrument's channels on a window of the second's. External parameter orthogonalisation (Roger,
Chauchard and Bellon-Maurel 2003) fits again without the directions in which the two differ.
"""

import numpy as np

from shrinkstats.arrays import Floats, ratio

# Directions smaller than this share of the largest are rounding error.
_NEGLIGIBLE = 1e-6


def piecewise_slopes(
    source: Floats, target: Floats, slopes: Floats, window: int, most: int
) -> Floats:
    """Turn slopes (p, q) on the source into slopes on the target, (components, p, q).

    What a channel differs by is regressed on its window's first 1, ..., ``most`` principal
    components, so that whatever they miss is left as it is.
    """
    p, differences = source.shape[1], source - target
    columns = np.clip(np.arange(p) - window // 2, 0, p - window)[:, None] + np.arange(window)
    local = (target - target.mean(axis=0)).T[columns]
    values, vectors = np.linalg.eigh(local @ local.mT)
    values, vectors = values[:, ::-1][:, :most], vectors[:, :, ::-1][:, :, :most]
    products = local @ (differences - differences.mean(axis=0)).T[:, :, None]
    is_real = values > _NEGLIGIBLE**2 * values[:, :1]
    along = ratio((vectors.mT @ products)[:, :, 0], values * is_real)
    weights = np.cumsum(vectors * along[:, None], axis=2)
    out = np.zeros((p, weights.shape[2], slopes.shape[1]))
    np.add.at(out, columns, weights[..., None] * slopes[:, None, None])
    return out.transpose(1, 0, 2) + slopes


def differing_directions(differences: Floats, most: int) -> Floats:
    """Give the main directions of the differences as orthonormal columns; spare ones are zero."""
    _, values, right = np.linalg.svd(differences, full_matrices=False)
    directions: Floats = right[:most].T * (values[:most] > _NEGLIGIBLE * values[0])
    return directions
