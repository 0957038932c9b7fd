"""Share the jackknife's deviations of a few batches out among the units in them.

Squaring a batch's deviation adds products of different units' pulls, which are noise. Along each
principal direction, a unit's pull is close to its score times a mix of two numbers: its held-out
residual, and how much it turns the directions that the fit keeps. The batches' deviations give the
mix, and so most of each unit's pull. The units share what that leaves, as their pulls are large.
"""

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.problem import Geometry

_LEAST_ROOM = 0.05


def apportioned(
    deviations: Floats,
    geometry: Geometry,
    column: int,
    slopes: Floats,
    rows: tuple[Floats, Floats, Floats],
    units: Ints,
    batches: Ints,
) -> Floats:
    """Give a root of one response's covariance that has a row for each unit and each batch.

    ``deviations`` is (batches, 1 + predictors), and ``rows`` has the design, the residuals and the
    weights. ``units`` and ``batches`` label the rows.
    """
    of_rows = _features(geometry, column, slopes, *rows)
    features = np.stack([_sums(units, feature) for feature in of_rows], axis=-1)
    features -= features.mean(axis=0)
    batch_of = np.empty(len(features), dtype=int)
    batch_of[units] = batches
    totals = _sums(batch_of, features.reshape(len(features), -1)).reshape(-1, *features.shape[1:])
    sizes = np.linalg.norm(totals, axis=0)
    scaled = ratio(deviations[:, 1:][:, geometry.layout.penalized], geometry.inverse_scale)
    inverses = np.linalg.pinv(ratio(totals, sizes).transpose(1, 0, 2))
    mixes = ratio(np.einsum("jmk,kj->jm", inverses, scaled @ geometry.directions), sizes)
    pulls = geometry.to_design(geometry.directions @ np.einsum("ijm,jm->ji", features, mixes)).T
    left = deviations - _sums(batch_of, pulls)
    strengths = (ratio(pulls, np.linalg.norm(deviations, axis=0)) ** 2).sum(axis=1)
    shares = ratio(strengths, _sums(batch_of, strengths)[batch_of])
    unshared = np.sqrt((1 - _sums(batch_of, shares**2)).clip(min=0))
    return np.vstack([pulls + shares[:, None] * left[batch_of], unshared[:, None] * left])


def _features(
    geometry: Geometry, column: int, slopes: Floats, x: Floats, residuals: Floats, weights: Floats
) -> list[Floats]:
    """Give each row's scores times each of the two numbers."""
    d, directions = geometry.d, geometry.directions
    scores = geometry.scaled(x) @ directions * np.sqrt(weights)[:, None]
    along = ratio(slopes[geometry.layout.penalized], geometry.inverse_scale) @ directions
    gains = ratio(along * d, geometry.z[:, column]).clip(0, 1) / d**2
    room = np.maximum(1 - weights / weights.sum() - scores**2 @ gains, _LEAST_ROOM)
    numbers = residuals * np.sqrt(weights) / room, scores @ (along * gains)
    return [scores * number[:, None] for number in numbers]


def _sums(labels: Ints, rows: Floats) -> Floats:
    members = scipy.sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sums: Floats = members @ rows
    return sums
