"""Wide rows rotated into as many columns as there are rows.

With fixed column scales, a method that does not care how the predictors are rotated predicts the
same from the rotated rows, so every fold can be fitted there. A fold with scales of its own needs
a rotation of its own, which still spares it all other passes over the columns.
"""

from dataclasses import replace

import numpy as np

from shrinkstats.arrays import EPS, Floats
from shrinkstats.problem.kernel import scaled_products
from shrinkstats.problem.precision import LostPrecisionError
from shrinkstats.problem.rows import Packed, Rows
from shrinkstats.problem.threads import one_thread, row_products

# Rotation mixes columns, so it would drown those that are this much smaller than the largest.
_WIDEST_NORM_RATIO = 1e6


def rotate(source: Rows, exact: bool) -> Packed | None:
    """Rotate the penalized columns, or return None where that would not help or not be safe."""
    layout, n = source.layout, len(source.counts)
    if layout.scale_power != 0 or layout.x.stop - layout.x.start < 1.5 * n:
        return None
    rows = source.take(slice(None))
    x, shift = rows[:, layout.x], layout.magnitudes
    if layout.divisors is not None:
        x, shift = (part / layout.divisors[layout.penalized] for part in (x, shift))
    squares = np.einsum("ij,ij->j", x, x)
    if not squares.any() or squares.max() > _WIDEST_NORM_RATIO**2 * squares[squares > 0].min():
        return None
    rotated = np.asarray(np.linalg.qr(x.T, mode="r")).T if exact else _square_root(row_products(x))
    return _packed(source, rotated, shift)


def rotate_scaled(source: Rows, scale: Floats) -> Packed:
    """Rotate the penalized columns after multiplying them by one training set's ``scale``."""
    x = source.take(slice(None))[:, source.layout.x]
    rotated = _square_root(scaled_products(x, np.arange(len(x)), scale))
    return _packed(source, rotated, source.layout.magnitudes * scale)


def _packed(source: Rows, rotated: Floats, shift: Floats) -> Packed:
    layout, rows, n = source.layout, source.take(slice(None)), len(rotated)
    n_unpenalized = layout.n_free - layout.intercept
    rotated_layout = replace(
        layout,
        unpenalized=np.arange(n_unpenalized + n) < n_unpenalized,
        x_shift=np.zeros(n_unpenalized + n),
        scale_power=0.0,
        divisors=None,
        source_magnitudes=None,
        rotated_magnitude=float(np.linalg.norm(shift)),
    )
    matrix = np.hstack([rows[:, : layout.n_free], rotated, rows[:, layout.y]])
    return Packed(matrix, source.counts, source.weights, rotated_layout)


def _square_root(kernel: Floats) -> Floats:
    # A nudge the size of the kernel's rounding error lets duplicated rows through.
    # Each row has its own, so that an extreme row does not drown the others.
    squares = np.diagonal(kernel)
    kernel[np.diag_indices_from(kernel)] += 2 * EPS * len(kernel) * (squares + np.median(squares))
    try:
        with one_thread(len(kernel) < 1000):
            return np.linalg.cholesky(kernel)
    except np.linalg.LinAlgError as error:
        raise LostPrecisionError from error
