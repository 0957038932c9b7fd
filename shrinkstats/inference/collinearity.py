"""Variance inflation, condition indices (Belsley, Kuh and Welsch 1980) and exact dependencies."""

from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.problem import Geometry

_NEGLIGIBLE = 1e-7


class Dependency(NamedTuple):
    """Column ``column`` equals ``constant`` plus ``multipliers`` times the columns ``on``."""

    column: int
    on: Ints
    multipliers: Floats
    constant: float


def variance_inflation(geometry: Geometry, total_weight: float) -> Floats:
    """Give 1/(1 - R²) of each standardized column on the others; infinite if they determine it."""
    rows = geometry.directions
    vif = total_weight * rows**2 @ geometry.d**-2
    return np.where(_undetermined(geometry) | (geometry.inverse_scale == 0), np.inf, vif)


def variance_decomposition(
    geometry: Geometry, total_weight: float, center: bool
) -> tuple[Floats, Floats]:
    """Give the condition indices of the unit-length columns, and each one's variance proportions.

    The proportions have a row for each index. Unless ``center``, the columns are taken as they
    are, with the constant first if there is an intercept.
    """
    factor = ratio(geometry.d[:, None] * geometry.directions.T, geometry.inverse_scale)
    if geometry.layout.intercept and not center:
        first = np.sqrt(total_weight) * np.concatenate([[1.0], _means(geometry)])
        factor = np.vstack([first, np.column_stack([np.zeros(len(factor)), factor])])
    if not len(factor):
        return np.zeros(0), factor
    _, d, right = np.linalg.svd(ratio(factor, np.linalg.norm(factor, axis=0)), full_matrices=False)
    shares = (right / d[:, None]) ** 2
    return d[0] / d, ratio(shares, shares.sum(axis=0), otherwise=np.nan)


def exact_dependencies(geometry: Geometry) -> list[Dependency]:
    """Write each dependent column in terms of earlier ones.

    Once the columns span all the rows, every later one is dependent whatever it holds, so the
    search stops there.
    """
    means, scale = _means(geometry), geometry.inverse_scale
    none = np.zeros(0, dtype=int)
    found = [Dependency(int(j), none, np.zeros(0), means[j]) for j in np.flatnonzero(scale == 0)]
    # The rows of V obey the same relations as the columns of X, and are well conditioned.
    rank = len(geometry.d)
    basis, triangle = np.zeros((rank, rank)), np.zeros((rank, rank))
    independent: list[int] = []
    for column in np.flatnonzero(_undetermined(geometry) & (scale > 0)):
        k, row = len(independent), geometry.directions[column]
        if k == geometry.dof:
            break
        along = basis[:k] @ row
        rest = row - along @ basis[:k]
        rest -= (basis[:k] @ rest) @ basis[:k]
        if (length := np.linalg.norm(rest)) > _NEGLIGIBLE * np.linalg.norm(row):
            basis[k], triangle[:k, k], triangle[k, k] = rest / length, along, length
            independent.append(int(column))
            continue
        scaled = np.linalg.solve(triangle[:k, :k], along)
        matters = np.abs(scaled) > _NEGLIGIBLE
        on = np.array(independent)[matters]
        multipliers = scaled[matters] * scale[on] / scale[column]
        constant = means[column] - multipliers @ means[on]
        rounding = _NEGLIGIBLE * (abs(means[column]) + 1 / scale[column])
        found.append(
            Dependency(int(column), on, multipliers, constant * (abs(constant) > rounding))
        )
    return sorted(found, key=lambda dependency: dependency.column)


def _undetermined(geometry: Geometry) -> Bools:
    return geometry.project_coefficients(np.arange(len(geometry.inverse_scale)) + 1).outside > 0


def _means(geometry: Geometry) -> Floats:
    means: Floats = geometry.layout.x_shift + geometry.x_regression.sum(axis=0)
    return means
