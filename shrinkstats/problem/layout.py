"""The order, origin and scaling rule of the columns that the numerical core works on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of a working row: ``[free | penalized | responses]``.

    The free columns are the intercept and the unpenalized predictors; they are projected out
    before a method sees the data. Each column has a typical value, its shift, taken off first, so
    that huge means cost no digits.

    Attributes
    ----------
    intercept
        Whether the first free column is the constant.
    unpenalized
        Which of the design's predictors are free.
    x_shift, y_shift
        The shifts, in the design's order. Zero without an intercept.
    scale_power
        Penalized columns are divided by this power of their standard deviation in the training set.
    divisors
        Fixed divisors of the design's predictors, or None.
    rotated_magnitude
        For columns that are rotations of others, the norm of those columns' shifts; else None.
    source_magnitudes
        For each predictor, the size of the numbers whose rounding errors it inherits; or None.
    """

    intercept: bool
    unpenalized: Bools
    x_shift: Floats
    y_shift: Floats
    scale_power: float = 1.0
    divisors: Floats | None = None
    rotated_magnitude: float | None = None
    source_magnitudes: Floats | None = None

    @cached_property
    def n_free(self) -> int:
        """The number of free columns."""
        return int(self.intercept) + int(np.count_nonzero(self.unpenalized))

    @cached_property
    def width(self) -> int:
        """The length of a working row."""
        return int(self.intercept) + len(self.x_shift) + len(self.y_shift)

    @cached_property
    def x(self) -> slice:
        """Where the penalized columns lie in a working row."""
        return slice(self.n_free, self.width - len(self.y_shift))

    @cached_property
    def y(self) -> slice:
        """Where the responses lie in a working row."""
        return slice(self.width - len(self.y_shift), self.width)

    @cached_property
    def order(self) -> Ints | slice:
        """The design's predictors in working order."""
        if not self.unpenalized.any():
            return slice(None)
        return np.argsort(~self.unpenalized, kind="stable")

    @cached_property
    def penalized(self) -> Ints | slice:
        """Where the penalized columns lie among the design's predictors."""
        return np.flatnonzero(~self.unpenalized) if self.unpenalized.any() else slice(None)

    @property
    def magnitudes(self) -> Floats:
        """For each penalized column, the size that sets its rounding error beside its spread."""
        if self.source_magnitudes is None:
            return self.x_shift[self.penalized]
        return np.hypot(self.x_shift, self.source_magnitudes)[self.penalized]

    def predictors(self, x: Floats) -> Floats:
        """Turn rows of the design into the free and penalized parts of working rows."""
        shifted = (x - self.x_shift)[..., self.order]
        if not self.intercept:
            return shifted
        return np.concatenate([np.ones((*x.shape[:-1], 1)), shifted], axis=-1)

    def to_design(self, working: Floats) -> Floats:
        """Turn coefficients of the working predictors, on axis -2, into the design's.

        The first row is the intercept, zero if there is none, without the response's shift.
        """
        first = int(self.intercept)
        out = np.zeros((*working.shape[:-2], 1 + len(self.x_shift), working.shape[-1]))
        out[..., 1:, :][..., self.order, :] = working[..., first:, :]
        if self.intercept:
            out[..., 0, :] = working[..., 0, :] - self.x_shift @ out[..., 1:, :]
        return out


def typical_row(matrix: Floats) -> Floats:
    """Go halfway between the closest two of three rows, in each column.

    That is near the data's centre whatever one extreme row holds, exact for a constant or a rare
    dummy, and not a copy of any row, which a saved model would then disclose.
    """
    first, second, third = matrix[0], matrix[len(matrix) // 2], matrix[-1]
    low, high = np.minimum(first, second), np.maximum(first, second)
    middle = np.clip(third, low, high)
    down, up = np.minimum(low, third) - middle, np.maximum(high, third) - middle
    typical: Floats = middle + np.where(-down <= up, down, up) / 2
    return typical
