"""Linear functions of the coefficients, in the canonical coordinates of a training set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.problem import Geometry, Projection

# A unit vector with less than this along the data's directions is one that they never saw.
_UNSEEN = 1e-6
_ROUNDING = 1e-9

# Positions of coefficients (k,), where 0 is the intercept; or linear functions of them (k, 1 + p).
Targets = Ints | Floats


def apply(targets: Targets, values: Floats) -> Floats:
    """Evaluate the targets on coefficients, which lie along the first axis."""
    return values[targets] if targets.ndim == 1 else targets @ values  # type: ignore[index]


def as_functions(targets: Targets, size: int) -> Floats:
    """Write the targets as linear functions of so many coefficients."""
    return np.asarray(targets[:, None] == np.arange(size) if targets.ndim == 1 else targets, float)


def largest_involved(targets: Targets, values: Floats) -> Floats:
    """Give the largest of the values of the coefficients that each target involves."""
    if targets.ndim == 1:
        return apply(targets, values)
    largest: Floats = np.where(targets != 0, values, -np.inf).max(axis=1)
    return largest


@dataclass(frozen=True, eq=False)
class Coordinates:
    """A geometry in which the common shift of a factor's levels is pinned.

    With a column for every level, adding to all the levels and taking from the intercept changes
    no prediction, so only a prior could speak of that shift. Holding it where the estimate has it
    makes each level a deviation from the levels' mean.

    Attributes
    ----------
    pinned
        Orthonormal shifts of that kind, in the scaled coefficients, (p, any); or None.
    """

    geometry: Geometry
    pinned: "scipy.sparse.csc_array | None" = None

    @classmethod
    def pinning(cls, geometry: Geometry, families: list[list[list[int]]]) -> Self:
        """Find the shifts among families of sums of the design's columns."""
        place = np.cumsum(~geometry.layout.unpenalized) - 1
        values, rows = [], []
        for family in families:
            columns = np.unique(np.concatenate(family))
            columns = columns[~geometry.layout.unpenalized[columns]]
            sums = np.column_stack([np.isin(columns, members) for members in family])
            scaled = ratio(sums, geometry.inverse_scale[place[columns], None])
            if scaled.any():
                span = scipy.linalg.orth(ratio(scaled, np.linalg.norm(scaled, axis=0)))
                seen = span.T @ geometry.directions[place[columns]]
                lengths, mixes = np.linalg.eigh(seen @ seen.T)
                for shift in (span @ mixes[:, lengths < _UNSEEN**2]).T:
                    values.append(shift)
                    rows.append(place[columns])
        if not values:
            return cls(geometry)
        parts = np.concatenate(values), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        return cls(geometry, scipy.sparse.csc_array(parts, (len(geometry.directions), len(rows))))

    def project(self, targets: Targets) -> Projection:
        """Describe the targets."""
        if targets.ndim == 2:
            return self._project_functions(targets)
        which, geometry = targets.astype(int), self.geometry
        found = geometry.project_coefficients(which)
        if self.pinned is not None:
            shares = np.zeros(1 + len(geometry.layout.x_shift))
            squares = self.pinned.power(2).sum(axis=1) * geometry.inverse_scale**2
            shares[1:][geometry.layout.penalized] = squares
            left = found.outside - shares[which]
            found.outside[:] = np.where(left > _ROUNDING * found.outside, left, 0.0)
            is_free = np.append(True, geometry.layout.unpenalized)[which]
            found.outside[is_free] = self._project_functions(which[is_free]).outside
        return found

    def scaled(self, targets: Targets) -> Floats:
        """Give the targets' weights on the scaled penalized coefficients, (k, p)."""
        scaled = self._split(targets)[1]
        return scaled if self.pinned is None else scaled - scaled @ self.pinned @ self.pinned.T

    def along_free(self, targets: Targets) -> Floats:
        """Give the targets' coordinates along an orthonormal basis of the free columns."""
        return apply(targets, self._through_free)

    def unseen(self, scaled: Floats) -> Floats:
        """Keep of some scaled coefficients (p, k) what neither the data nor the pins decide."""
        directions = self.geometry.directions
        rest: Floats = scaled - directions @ (directions.T @ scaled)
        return rest if self.pinned is None else rest - self.pinned @ (self.pinned.T @ scaled)

    @cached_property
    def free_root(self) -> Floats:
        """R such that the free columns times R are orthonormal."""
        inverse = self.geometry.free_inverse
        sizes = np.sqrt(np.diagonal(inverse))
        values, vectors = np.linalg.eigh(ratio(inverse, np.outer(sizes, sizes)))
        root: Floats = sizes[:, None] * vectors * np.sqrt(values.clip(min=0))
        return root

    @cached_property
    def _through_free(self) -> Floats:
        root = self.free_root
        return self.geometry.to_design(np.zeros((len(self.geometry.directions), len(root))), root)

    def _split(self, targets: Targets) -> tuple[Floats, Floats]:
        """Give the targets' values when no penalized column has any effect, and `scaled`."""
        geometry, layout = self.geometry, self.geometry.layout
        functions = as_functions(targets, 1 + len(layout.x_shift))
        constant = functions[:, :1] * layout.intercept
        slopes = (functions[:, 1:] - constant * layout.x_shift)[:, layout.order]
        working = np.hstack([constant, slopes]) if layout.intercept else slopes
        free, penalized = working[:, : layout.n_free], working[:, layout.n_free :]
        scaled = (penalized - free @ geometry.x_regression) * geometry.inverse_scale
        return free @ geometry.y_regression + constant * geometry.y_shift, scaled

    def _project_functions(self, targets: Targets) -> Projection:
        base, scaled = self._split(targets)
        outside = (self.unseen(scaled.T) ** 2).sum(axis=0)
        outside[outside <= _ROUNDING * (scaled**2).sum(axis=1)] = 0.0
        free_leverage = (self.along_free(targets) ** 2).sum(axis=1)
        return Projection(base, free_leverage, scaled @ self.geometry.directions, outside)
