"""Sources of working rows: a sample's own, or any rows that have the same cross-products."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.problem.layout import Layout, typical_row
from shrinkstats.problem.threads import parallel_map

_SHARE, _LEAST_COLUMNS = 1_000_000, 1000


class Rows(Protocol):
    """Working rows, shifted and multiplied by the square roots of their weights."""

    @property
    def layout(self) -> Layout:
        """The meaning of the columns."""

    @property
    def counts(self) -> Floats:
        """How many observations each row stands for."""

    @property
    def weights(self) -> Floats:
        """The total weight of the observations that each row stands for."""

    def take(self, index: Ints | slice) -> Floats:
        """Return these rows, which the caller must not change."""

    def responses(self) -> tuple[Floats, Floats]:
        """Return the constant column (zero without an intercept) and the response columns."""


@dataclass(frozen=True, eq=False)
class Sample:
    """Observations as the design holds them. Working rows are made a few at a time."""

    x: Floats
    y: Floats
    row_weights: Floats | None
    layout: Layout

    @classmethod
    def of(cls, x: Floats, y: Floats, row_weights: Floats | None, layout: Layout) -> Self:
        """Make a sample whose layout has shifts taken from these rows."""
        if layout.intercept:
            layout = replace(layout, x_shift=typical_row(x), y_shift=typical_row(y))
        return cls(x, y, row_weights, layout)

    @cached_property
    def counts(self) -> Floats:
        """One for each row."""
        return np.broadcast_to(1.0, len(self.x))

    @property
    def weights(self) -> Floats:
        """The rows' weights."""
        return self.counts if self.row_weights is None else self.row_weights

    def take(self, index: Ints | slice) -> Floats:
        """Give these working rows. All of them at once, which wide data need, are built once."""
        return (
            self._all if isinstance(index, slice) and index == slice(None) else self._build(index)
        )

    @cached_property
    def _all(self) -> Floats:
        return self._build(slice(None))

    def _build(self, index: Ints | slice) -> Floats:
        layout, y = self.layout, self.y[index]
        by_column = self.x.flags.f_contiguous
        out = np.empty((len(y), layout.width), order="F" if by_column else "C")
        first = int(layout.intercept)
        predictors = out[:, first : layout.y.start]
        if by_column and not isinstance(index, slice):
            # Gathering along each column is several times faster than gathering whole rows.
            np.take(self.x.T, index, axis=1, out=predictors.T, mode="clip")
            predictors -= layout.x_shift
        else:
            _subtract(self.x[index], layout.x_shift, predictors)
        if not isinstance(layout.order, slice):
            predictors[:] = predictors[:, layout.order]
        out[:, :first] = 1.0
        out[:, layout.y] = y - layout.y_shift
        if self.row_weights is not None:
            out *= np.sqrt(self.row_weights[index])[:, None]
        return out

    def responses(self) -> tuple[Floats, Floats]:
        """Return the constant column and the response columns."""
        root = np.sqrt(self.weights)[:, None]
        return root * self.layout.intercept, root * (self.y - self.layout.y_shift)


def _subtract(x: Floats, shift: Floats, out: Floats) -> None:
    """Shift the columns, on all cores if they are many."""
    parts = slices(x.shape[1], max(_SHARE // max(len(x), 1), _LEAST_COLUMNS))

    def work(part: slice) -> None:
        np.subtract(x[:, part], shift[part], out=out[:, part])

    list(parallel_map(work, parts, wanted=len(parts) > 1))


@dataclass(frozen=True, eq=False)
class Packed:
    """Ready working rows, such as QR factors of blocks, or wide rows rotated to fewer columns."""

    matrix: Floats
    counts: Floats
    weights: Floats
    layout: Layout

    def take(self, index: Ints | slice) -> Floats:
        """Return these rows."""
        return self.matrix[index]

    def responses(self) -> tuple[Floats, Floats]:
        """Return the constant column and the response columns."""
        return self.matrix[:, :1] * self.layout.intercept, self.matrix[:, self.layout.y]
