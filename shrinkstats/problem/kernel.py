"""Each set's smaller matrix of products, X'X or XX', for work that needs no full decomposition."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, ratio, slices, times
from shrinkstats.problem.moments import Moments, RawSets
from shrinkstats.problem.path import Basis
from shrinkstats.problem.precision import (
    REFINED_CONDITION_LIMIT,
    SQUARED_CONDITION_LIMIT,
    LostPrecisionError,
)
from shrinkstats.problem.threads import parallel_map, row_products
from shrinkstats.problem.tridiagonal import Tridiagonal

# Numbers in a window of columns, which then stays near the cache.
_WINDOW, _PARTS = 400_000, 4
# A correction of this relative size leaves an error of about its square.
_SETTLED, _MOST_CORRECTIONS = 1e-5, 3


@dataclass(frozen=True, eq=False)
class Kernel:
    """XX' of wide sets, made without a copy of X. Smaller sets are padded with zeros.

    Attributes
    ----------
    matrix, y
        XX' (sets, r, r), and all the responses (sets, r, responses).
    free
        An orthonormal basis of the free columns, (sets, r, free).
    held, real
        Where each set's rows lie among those that all share, and which are not padding.
    rows
        The map from weights on the shared rows to the scaled predictors.
    """

    matrix: Floats
    y: Floats
    free: Floats
    held: Ints
    real: Bools
    rows: Basis

    @classmethod
    def of(cls, raw: RawSets, moments: Moments, inverse_scale: Floats) -> Self:
        """Multiply the rows of sets whose only free column, if any, is the constant."""
        layout, sizes = raw.layout, raw.mask.sum(axis=1).astype(int)
        held = np.argsort(-raw.mask, axis=1, kind="stable")[:, : sizes.max()]
        real = np.arange(sizes.max()) < sizes[:, None]
        free, y = (
            raw.rows[:, part][held] * real[..., None] for part in (slice(layout.n_free), layout.y)
        )
        free /= np.sqrt(raw.weights)[:, None, None]
        x, matrix = raw.rows[:, layout.x], np.zeros((*held.shape, held.shape[1]))
        for index, size in enumerate(sizes):
            matrix[index, :size, :size] = _products(x, held[index, :size], inverse_scale[index])
        matrix -= times(free, free.mT @ matrix)
        matrix -= times(matrix @ free, free.mT)
        y = (y - times(free, free.mT @ y)) * (moments.remaining[:, None, layout.y] > 0)
        return cls(matrix, y, free, held, real, Basis((x.T[None],), scale=inverse_scale))

    def centred(self, vectors: Floats) -> Floats:
        """Take out of columns (sets, r, k) what rounding has left of the constant."""
        return vectors - times(self.free, self.free.mT @ vectors)

    def on_shared_rows(self, vectors: Floats) -> Floats:
        """Give the coordinates in `rows` of X'v, for columns v of shape (sets, r, k)."""
        out = np.zeros((len(vectors), self.rows.factors[0].shape[2], vectors.shape[2]))
        out[np.arange(len(vectors))[:, None], self.held] = self.centred(vectors)
        return out

    def slopes(self, vectors: Floats) -> Floats:
        """Give X'v for vectors (sets, r, candidates, q)."""
        flat = self.rows.expand(self.on_shared_rows(vectors.reshape(*vectors.shape[:2], -1)))
        return flat.reshape(*flat.shape[:2], *vectors.shape[2:])

    def fitted(self, slopes: Floats) -> Floats:
        """Give Xb for slopes (sets, p, candidates, q)."""
        assert self.rows.scale is not None
        flat = slopes.reshape(*slopes.shape[:2], -1) * self.rows.scale[..., None]
        own = np.take_along_axis(self.rows.factors[0].mT @ flat, self.held[..., None], axis=1)
        return self.centred(own * self.real[..., None]).reshape(*self.held.shape, *slopes.shape[2:])


def _products(x: Floats, held: Ints, scale: Floats) -> Floats:
    """Multiply some rows by themselves, scaling their columns a window at a time."""
    if len(held) == len(x) and (scale == 1).all():
        return row_products(x)

    def of_window(window: slice) -> Floats:
        part = x.T[window].take(held, axis=1).T if x.strides[0] < x.strides[1] else x[held, window]
        part *= scale[window]
        return part @ part.T

    def of_share(share: list[slice]) -> Floats:
        return reduce(np.add, map(of_window, share))

    windows = slices(x.shape[1], max(_WINDOW // len(held), 2 * len(held)))
    shares = [windows[part] for part in slices(len(windows), -(-len(windows) // _PARTS))]
    return reduce(np.add, parallel_map(of_share, shares, wanted=len(shares) > 1))


@dataclass(frozen=True, eq=False)
class Reduced:
    """The products of each set in tridiagonal form.

    Directions that are empty by construction, such as a constant column, are given the eigenvalue
    ``filler``, so that they do not pass for collinearity. The responses have no part in them.

    Attributes
    ----------
    sides
        X'Y, or Y itself beside a ``kernel``.
    n_filled
        The number of those directions in each set.
    """

    forms: list[Tridiagonal]
    sides: Floats
    kernel: Kernel | None
    filler: Floats
    n_filled: Ints

    @classmethod
    def of(cls, matrix: Floats, sides: Floats, real: Bools, kernel: Kernel | None) -> Self:
        """Reduce matrices whose rows are zero unless they are ``real``."""
        trace = np.trace(matrix, axis1=1, axis2=2)
        # Large enough to resolve, and too small to be among the leading eigenvalues that are.
        filler, forms = np.where(trace > 0, 2 * trace / SQUARED_CONDITION_LIMIT, 1.0), []
        for index, own in enumerate(matrix):
            filled = own + np.diag(filler[index] * ~real[index])
            if kernel is not None:
                filled += times(filler[index] * kernel.free[index], kernel.free[index].T)
            forms.append(Tridiagonal.of(filled))
        n_filled = (~real).sum(axis=1) + (0 if kernel is None else kernel.free.shape[2])
        return cls(forms, sides, kernel, filler, n_filled)

    @cached_property
    def eigenvalues(self) -> Floats:
        """The eigenvalues, increasing, with the fillers among them."""
        return np.array([form.eigenvalues() for form in self.forms])

    def ridge(self, deltas: Floats, responses: slice) -> tuple[Floats, Basis]:
        """Give ridge's coordinates (sets, coordinates, candidates, q) with their basis."""
        sides = self.sides[:, :, None, responses]
        least, largest = self.eigenvalues[:, :1] + deltas, self.eigenvalues[:, -1:]
        limit = REFINED_CONDITION_LIMIT if self.kernel else SQUARED_CONDITION_LIMIT
        if (least < largest / limit).any():
            raise LostPrecisionError
        solved = self._solve(deltas, sides)
        if self.kernel is None:
            return solved, Basis()
        if (rough := (least < largest / SQUARED_CONDITION_LIMIT).any(axis=0)).any():
            slopes = self.kernel.slopes(solved)
            first = solved[:, :, rough], slopes[:, :, rough]
            slopes[:, :, rough] = self._refined(deltas[:, rough], sides, *first)
            return slopes, Basis()
        spread = self.kernel.on_shared_rows(solved.reshape(*solved.shape[:2], -1))
        return spread.reshape(*spread.shape[:2], *solved.shape[2:]), self.kernel.rows

    def _solve(self, deltas: Floats, sides: Floats) -> Floats:
        each = zip(self.forms, deltas, sides, strict=True)
        return np.array([form.solve(shifts, own) for form, shifts, own in each])

    def _refined(self, deltas: Floats, sides: Floats, solved: Floats, slopes: Floats) -> Floats:
        """Correct the slopes by their residuals in the rows, which keep what XX' has lost."""
        assert self.kernel is not None
        for _ in range(_MOST_CORRECTIONS):
            left = sides - self.kernel.fitted(slopes) - deltas[:, None, :, None] * solved
            step = self._solve(deltas, left)
            solved, slopes = solved + step, slopes + self.kernel.slopes(step)
            if (np.abs(step).max(axis=1) <= _SETTLED * np.abs(solved).max(axis=1)).all():
                return slopes
        raise LostPrecisionError

    def ridge_df(self, deltas: Floats) -> Floats:
        """Give Σ ℓ/(ℓ + δ), (sets, candidates)."""
        values, filler = self.eigenvalues[:, :, None], self.filler[:, None]
        of_all: Floats = (values / (values + deltas[:, None])).sum(axis=1)
        return of_all - self.n_filled[:, None] * filler / (filler + deltas)

    def leading(self, count: int, responses: slice) -> tuple[Floats, Basis] | None:
        """Give least squares' coefficients on the first principal directions, and their basis.

        None says that some of them are too small to resolve.
        """
        values, vectors = map(np.array, zip(*(f.leading(count) for f in self.forms), strict=True))
        if (values[:, -1] <= 2 * self.filler).any():
            return None
        steps = ratio(vectors.mT @ self.sides[..., responses], values[..., None])
        if self.kernel is None:
            return steps, Basis((vectors,))
        return steps, self.kernel.rows.times(self.kernel.on_shared_rows(vectors))
