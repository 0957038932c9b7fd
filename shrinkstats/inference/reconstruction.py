"""How well principal components predict a held-out row, one cell at a time (Bro et al. 2008).

Projecting a row on more components always brings it closer, since the row itself sets its scores.
So each cell is predicted from scores fitted to the row's other cells. With residual r and the
column's leverage h = Σ loadings², that error is r / (1 - h).
"""

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.validation.crossval import select

# A column that is all but a component of its own cannot be predicted from the others.
_LEAST_FREE = 1e-8


def cell_errors(scaled: Floats, directions: Floats, counts: Ints) -> Floats:
    """Sum each row's squared errors, for each count of components: (sets, rows, counts).

    The rows (sets, rows, p) are centred and scaled, and the directions (sets, p, k) orthonormal.
    """
    kept = np.minimum(counts, directions.shape[2])
    scores, residuals, room = scaled @ directions, scaled.copy(), np.empty(scaled.shape)
    free, errors = np.ones(directions.shape[:2]), np.empty((*scaled.shape[:2], len(counts)))
    for count in range(kept.max() + 1):
        if count:
            direction = np.ascontiguousarray(directions[:, :, count - 1])
            residuals -= np.multiply(scores[:, :, count - 1, None], direction[:, None], out=room)
            free -= direction**2
        if count in kept:
            lone = free < _LEAST_FREE
            weights = ~lone / free.clip(min=_LEAST_FREE) ** 2
            sums = np.square(residuals, out=room) @ weights[..., None]
            errors[:, :, kept == count] = sums + scaled**2 @ lone[..., None] if lone.any() else sums
    return errors


def fewest_adequate(error: Floats, se: Floats, share: float, rule: str) -> int:
    """Pick the fewest components that explain ``share`` of what the best candidate explains.

    The errors are relative to that of no components. Smooth spectra can be predicted a little
    better by almost every further component, so the least error alone would take them all.
    """
    adequate = error.min() + (1 - share) * max(1 - error.min(), 0)
    return int(select(np.maximum(error, adequate), se, rule))


def relative_errors(errors: Floats, totals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Average the rows' errors (rows, counts) over their errors without components, with the SE."""
    total = float(weights @ totals) or 1.0
    relative = weights @ errors / total
    return relative, np.sqrt(weights**2 @ (errors - np.outer(totals, relative)) ** 2) / total
