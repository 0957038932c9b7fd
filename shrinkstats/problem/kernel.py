"""Each set's smaller matrix of products, X'X or XX', for work that needs no full decomposition."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints, slices, times
from shrinkstats.problem.moments import Moments, RawSets
from shrinkstats.problem.path import Basis
from shrinkstats.problem.precision import (
    REFINED_CONDITION_LIMIT,
    SQUARED_CONDITION_LIMIT,
    LostPrecisionError,
    RoughRotationError,
)
from shrinkstats.problem.threads import parallel_map, row_products
from shrinkstats.problem.tridiagonal import Diagonal, Tridiagonal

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
            products = scaled_products(x, held[index, :size], inverse_scale[index])
            _project_out(products, free[index, :size], matrix[index, :size, :size])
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


def _project_out(symmetric: Floats, free: Floats, out: Floats) -> None:
    """Take orthonormal columns out of both sides of a matrix, in one pass."""
    half = symmetric @ free
    half -= free @ (free.T @ half) / 2
    np.matmul(np.hstack([free, half]), np.hstack([half, free]).T, out=out)
    np.subtract(symmetric, out, out=out)


def scaled_products(x: Floats, held: Ints, scale: Floats) -> Floats:
    """Multiply some rows by themselves, scaling their columns a window at a time."""
    if len(held) == len(x) and (scale == 1).all():
        return row_products(x)

    by_column = x.strides[0] < x.strides[1]

    def of_share(share: list[slice]) -> Floats:
        # Fresh memory for each window would take a third as long as its product.
        room, total = np.empty(len(held) * (share[0].stop - share[0].start)), None
        for window in share:
            part = room[: len(held) * len(scale[window])]
            part = part.reshape(len(held), -1, order="F" if by_column else "C")
            if len(held) == len(x):
                np.multiply(x[:, window], scale[window], out=part)
            else:
                source, out = (x.T[window], part.T) if by_column else (x[:, window], part)
                np.take(source, held, axis=int(by_column), out=out, mode="clip")
                part *= scale[window]
            total = part @ part.T if total is None else np.add(total, part @ part.T, out=total)
        return np.asarray(total)

    windows = slices(x.shape[1], max(_WINDOW // len(held), 4 * len(held)))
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
    is_rough
        Whether the rows were rotated through their products, and so hold no further digits.
    """

    forms: list[Tridiagonal]
    sides: Floats
    kernel: Kernel | None
    filler: Floats
    is_rough: bool

    @classmethod
    def of(
        cls, matrix: Floats, sides: Floats, real: Bools, kernel: Kernel | None, is_rough: bool
    ) -> Self:
        """Reduce and overwrite matrices whose rows are zero unless they are ``real``."""
        trace = np.trace(matrix, axis1=1, axis2=2)
        # Large enough to resolve, and too small to be among the leading eigenvalues that are.
        filler, forms = np.where(trace > 0, 2 * trace / SQUARED_CONDITION_LIMIT, 1.0), []
        for index, own in enumerate(matrix):
            own[np.diag_indices_from(own)] += filler[index] * ~real[index]
            if kernel is not None:
                own[:] += times(filler[index] * kernel.free[index], kernel.free[index].T)
            forms.append(Tridiagonal.of(own))
        return cls(forms, sides, kernel, filler, is_rough)

    @classmethod
    def diagonal(cls, values: Floats, vectors: Floats, kernel: Kernel, is_rough: bool) -> Self:
        """Use a kernel's eigenvalues and vectors, where those are at hand and of full rank."""
        forms: list[Tridiagonal] = list(map(Diagonal.known, values, vectors))
        return cls(forms, kernel.y, kernel, np.zeros(len(forms)), is_rough)

    @cached_property
    def _largest(self) -> Floats:
        return np.array([form.eigenvalue(-1) for form in self.forms])

    def _unresolved(self, deltas: Floats, limit: float) -> Bools:
        """Mark the candidates that leave some set's condition number above a limit."""
        rough = np.zeros(deltas.shape[1], dtype=bool)
        for form, floors in zip(self.forms, self._largest[:, None] / limit - deltas, strict=True):
            if floors.max() > 0 and not form.exceeds(floors.max()):
                rough |= floors > form.eigenvalue(0)
        return rough

    def ridge(self, deltas: Floats, responses: slice) -> tuple[Floats, Basis]:
        """Give ridge's coordinates (sets, coordinates, candidates, q) with their basis."""
        sides = self.sides[:, :, None, responses]
        rough = self._unresolved(deltas, SQUARED_CONDITION_LIMIT)
        if rough.any() and self.is_rough:
            raise RoughRotationError
        if rough.any() and (
            not self.kernel or self._unresolved(deltas, REFINED_CONDITION_LIMIT).any()
        ):
            raise LostPrecisionError
        solved = self._solve(deltas, sides)
        if self.kernel is None:
            return solved, Basis()
        if rough.any():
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

    def leading(self, count: int, responses: slice) -> tuple[Floats, Floats, Basis]:
        """Give the first singular values, with U'Y and V, if the products can resolve them."""
        if (np.array([form.eigenvalue(-count) for form in self.forms]) <= 2 * self.filler).any():
            raise LostPrecisionError
        values, vectors = map(np.array, zip(*(f.leading(count) for f in self.forms), strict=True))
        d, sides = np.sqrt(values), vectors.mT @ self.sides[..., responses]
        if self.kernel is None:
            return d, sides / d[..., None], Basis((vectors,))
        return d, sides, self.kernel.rows.times(self.kernel.on_shared_rows(vectors / d[:, None]))
