"""Centring and scaling of each training set, from its raw cross-products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints, ratio, slices, times
from shrinkstats.problem.layout import Layout
from shrinkstats.problem.precision import CENTRING_LIMIT, SQUARED_NOISE, LostPrecisionError
from shrinkstats.problem.threads import product

_WINDOW = 60_000


@dataclass(frozen=True, eq=False)
class RawSets:
    """A batch of training sets before centring.

    The cross-products of set b are ``gram[b] + rows' diag(mask[b]) rows``, less those of
    ``omitted[b]``.

    Attributes
    ----------
    rows, mask
        Shared working rows (r, width), and 1 where a set holds a row (sets, r).
    gram
        Further cross-products, (sets or 1, width, width), or None.
    counts, weights
        Each set's number of observations and total weight.
    exact
        Whether this is the exact route, which has no ``gram``.
    squared
        Whether the data have passed through cross-products.
    literal
        Whether ``rows`` are the observations themselves, in order.
    omitted
        Rows to take out of a shared ``gram``, (sets, k, width), or None.
    sums
        If known: `free_products`, with `squares` as a further row.
    """

    layout: Layout
    rows: Floats
    mask: Floats
    gram: Floats | None
    counts: Floats
    weights: Floats
    exact: bool
    squared: bool
    literal: bool = False
    omitted: Floats | None = None
    sums: Floats | None = None

    def times(self, vectors: Floats) -> Floats:
        """Multiply vectors (sets, k, width) by each set's cross-products."""
        flat = vectors.reshape(-1, vectors.shape[-1])
        out = None
        if self.gram is not None:
            shared = len(self.gram) == 1
            out = (flat @ self.gram[0]).reshape(vectors.shape) if shared else vectors @ self.gram
        if len(self.rows) or out is None:
            scores = product(flat, self.rows.T).reshape(*vectors.shape[:2], len(self.rows))
            scores *= self.mask[:, None, :]
            from_rows = product(scores.reshape(len(flat), len(self.rows)), self.rows).reshape(
                vectors.shape
            )
            out = from_rows if out is None else np.add(out, from_rows, out=out)
        if self.omitted is not None:
            out -= times(vectors @ self.omitted.mT, self.omitted)
        return out

    @cached_property
    def free_products(self) -> Floats:
        """The cross-products of the free columns with all columns, (sets, free, width)."""
        if self.sums is not None:
            return self.sums[:, :-1]
        n_free = self.layout.n_free
        held = self.mask[:, None, :] * self.rows[:, :n_free].T
        products = held.reshape(len(held) * n_free, len(self.rows)) @ self.rows
        products = products.reshape(len(held), n_free, self.layout.width)
        if self.omitted is not None:
            products -= times(self.omitted[:, :, :n_free].mT, self.omitted)
        return products if self.gram is None else products + self.gram[:, :n_free]

    @cached_property
    def squares(self) -> Floats:
        """Each column's sum of squares, (sets, width)."""
        if self.sums is not None:
            return self.sums[:, -1]
        squares: Floats
        if len(self.mask) == 1 and self.mask.all():
            squares = np.einsum("ij,ij->j", self.rows, self.rows)[None]
        else:
            windows = slices(self.layout.width, _WINDOW // max(len(self.rows), 1))
            squares = np.hstack([self.mask @ self.rows[:, window] ** 2 for window in windows])
        if self.omitted is not None:
            squares = squares - np.einsum("bij,bij->bj", self.omitted, self.omitted)
        return squares if self.gram is None else squares + np.diagonal(self.gram, 0, 1, 2)


@dataclass(frozen=True, eq=False)
class Moments:
    """What projecting out the free columns does to each set. Columns are in working order.

    Attributes
    ----------
    free_inverse, free_rank
        The pseudo-inverse of the free columns' cross-products, and its rank.
    regression
        Every column's coefficients on the free ones, (sets, free, width): with only an intercept,
        the means.
    spread, remaining
        Sums of squares about the mean, and after projection. Zero for a column that is used up.
    """

    free_inverse: Floats
    free_rank: Floats
    regression: Floats
    spread: Floats
    remaining: Floats


def moments_of(raw: RawSets) -> Moments:
    """Compute the moments, going back to the rows wherever subtraction cancels."""
    layout, products, squares = raw.layout, raw.free_products, raw.squares
    inverse, rank = _invert_free(products[:, :, : layout.n_free], layout.intercept)
    regression = times(inverse, products)
    remaining = squares - (products * regression).sum(axis=1)
    spread = squares.copy()
    if layout.intercept:
        spread -= products[:, 0] ** 2 / products[:, 0, :1]
    moments = Moments(inverse, rank, regression, spread, remaining)

    cancelled = remaining < CENTRING_LIMIT * squares
    cancelled[:, : layout.n_free] = False
    if cancelled.any():
        if raw.squared:
            raise LostPrecisionError
        for index in np.flatnonzero(cancelled.any(axis=1)):
            _recompute(raw, moments, int(index), np.flatnonzero(cancelled[index]))

    shift = np.concatenate([layout.x_shift[layout.penalized], layout.y_shift])
    noise = (100 * EPS) ** 2 * squares[:, layout.n_free :]
    noise += raw.weights[:, None] * (2 * EPS * shift) ** 2
    alive = remaining[:, layout.n_free :] > noise
    remaining[:, layout.n_free :] *= alive
    spread[:, layout.n_free :] *= alive
    return moments


def _invert_free(products: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """Invert the free block. Centring comes first, so a constant column leaves the intercept be."""
    n_sets, n_free, _ = products.shape
    if n_free == intercept:
        return ratio(1.0, products), np.full(n_sets, float(intercept))
    first = int(intercept)
    centring = np.broadcast_to(np.eye(n_free), products.shape).copy()
    if intercept:
        centring[:, 0, 1:] = -products[:, 0, 1:] / products[:, 0, :1]
    centred = centring.mT @ products @ centring
    squares = np.diagonal(centred, 0, 1, 2)
    varies = squares > SQUARED_NOISE * np.diagonal(products, 0, 1, 2)
    scale = ratio(1.0, np.sqrt(squares * varies))
    centred[:, :first, first:] = centred[:, first:, :first] = 0.0
    values, vectors = np.linalg.eigh(centred * scale[:, :, None] * scale[:, None, :])
    kept = values > SQUARED_NOISE * n_free
    root = centring @ (scale[:, :, None] * vectors) * ratio(1.0, np.sqrt(values * kept))[:, None]
    return root @ root.mT, kept.sum(axis=1).astype(float)


def _recompute(raw: RawSets, moments: Moments, index: int, columns: Ints) -> None:
    rows = raw.rows[raw.mask[index] > 0]
    free, centred = rows[:, : raw.layout.n_free], rows[:, columns]
    if raw.layout.intercept:
        constant = rows[:, :1]
        for _ in range(2):
            centred = centred - constant * (constant.T @ centred) / (constant.T @ constant)
    moments.spread[index, columns] = (centred**2).sum(axis=0)
    residual = rows[:, columns] - free @ moments.regression[index][:, columns]
    correction = moments.free_inverse[index] @ (free.T @ residual)
    moments.regression[index][:, columns] += correction
    moments.remaining[index, columns] = ((residual - free @ correction) ** 2).sum(axis=0)
