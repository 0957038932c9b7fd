"""Coefficients of every candidate, kept as a product of small matrices."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.problem.threads import product


@dataclass(frozen=True, eq=False)
class Basis:
    """A map from a few coordinates to the scaled predictors, for each training set.

    Attributes
    ----------
    factors
        Matrices (sets, rows, columns) whose product is the map. None at all is the identity.
    columns, n_columns
        If given, the product's rows stand for these of ``n_columns`` predictors; the rest get zero.
    scale
        If given, multipliers of the predictors, (sets, p), so that sets can share the first factor.
    """

    factors: tuple[Floats, ...] = ()
    columns: Ints | None = None
    n_columns: int = 0
    scale: Floats | None = None

    def times(self, matrix: Floats) -> "Basis":
        """Append a factor on the right."""
        return replace(self, factors=(*self.factors, matrix))

    def expand(self, coordinates: Floats) -> Floats:
        """Map (sets, coordinates, k) to (sets, predictors, k)."""
        for factor in reversed(self.factors):
            coordinates = product(factor, coordinates)
        if self.scale is not None:
            coordinates *= self.scale[:, :, None]  # not the caller's: a scale comes with a factor
        if self.columns is None:
            return coordinates
        out = np.zeros((len(coordinates), self.n_columns, coordinates.shape[-1]))
        out[:, self.columns] = coordinates
        return out

    def leading(self, count: int | None = None) -> Floats:
        """Multiply out the map's first ``count`` columns, or all of them."""
        return replace(self, factors=self.factors[:-1]).expand(self.factors[-1][:, :, :count])

    def project(self, rows: Floats) -> Floats:
        """Map (sets, k, predictors) to (sets, k, coordinates)."""
        if self.scale is not None:
            rows = rows * self.scale[:, None, :]
        if self.columns is not None:
            rows = rows[..., self.columns]
        for factor in self.factors:
            rows = rows @ factor
        return rows


@dataclass(frozen=True, eq=False)
class Path:
    """What a method returns: coefficients on the scaled data, by training set and candidate.

    Attributes
    ----------
    coordinates
        Shape (sets, coordinates, candidates, responses), in the basis.
    basis
        The map to the scaled predictors.
    details
        Numbers that describe each fit, of shape (sets, candidates). ``"df"`` makes the information
        criteria available. One named like a parameter of the method is reported in ``tuning``, such
        as the penalty that a budget came to.
    """

    coordinates: Floats
    basis: Basis = field(default_factory=Basis)
    details: Mapping[str, Floats] = field(default_factory=dict)

    def coefficients(self) -> Floats:
        """Multiply out, to shape (sets, predictors, candidates, responses)."""
        expanded = self.basis.expand(self._flat())
        return expanded.reshape(*expanded.shape[:2], *self.coordinates.shape[2:])

    def apply(self, rows: Floats) -> Floats:
        """Predict from scaled rows (sets, k, p), giving (sets, k, candidates, responses)."""
        predicted = self.basis.project(rows) @ self._flat()
        return predicted.reshape(*predicted.shape[:2], *self.coordinates.shape[2:])

    def _flat(self) -> Floats:
        n_sets, size, n_candidates, n_responses = self.coordinates.shape
        return self.coordinates.reshape(n_sets, size, n_candidates * n_responses)
