"""A batch of training sets as a method sees them: centred, weighted and scaled."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio, slices, times
from shrinkstats.problem import spectrum as spectra
from shrinkstats.problem.kernel import Kernel, Reduced
from shrinkstats.problem.moments import RawSets, moments_of
from shrinkstats.problem.path import Path
from shrinkstats.problem.precision import (
    ROW_CONDITION_LIMIT,
    SQUARED_CONDITION_LIMIT,
    LostPrecisionError,
    is_refined,
)
from shrinkstats.problem.spectrum import Spectrum
from shrinkstats.problem.threads import product
from shrinkstats.problem.triangle import Triangle, triangle_of
from shrinkstats.problem.tridiagonal import LEAST_SIZE

_WINDOW = 40_000
# Up to this many numbers, copies of the rows are cheaper than a loop over the sets.
_FEW_NUMBERS = 40_000
_MOST_CENTRED_AWAY = 20
_EXACT_FIT = 1e-10


class Problem:
    """A batch of training sets. The first axis of every array runs over the sets.

    X and Y stand for a set's penalized predictors and responses, after weighting, projecting out
    the intercept and unpenalized columns, and scaling. A constant column is exactly zero.

    Attributes
    ----------
    n_sets, p
        The number of sets and of penalized predictors.
    n, dof
        Each set's observations, and those less the rank of the free columns.
    inverse_scale, y_scale
        What the predictors were multiplied by (zero if constant), and the responses divided by.
    exact
        Whether this is the exact route; see `require`.
    """

    def __init__(self, raw: RawSets, *, is_whole: bool = True) -> None:
        self._is_whole = is_whole
        self.raw, self.layout, self.exact = raw, raw.layout, raw.exact
        self.moments = moments_of(raw)
        self.n_sets, self.n = len(raw.mask), raw.counts
        self.dof = raw.counts - self.moments.free_rank
        self._x, self._y = self.layout.x, self.layout.y
        self.p = self._x.stop - self._x.start
        variance = self.moments.spread[:, self._x] / raw.weights[:, None]
        self.inverse_scale = ratio(variance > 0, variance ** (self.layout.scale_power / 2))
        if self.layout.divisors is not None:
            self.inverse_scale /= self.layout.divisors[self.layout.penalized]
        self.responses = slice(0, len(self.layout.y_shift))
        self.y_scale = np.ones((self.n_sets, self.responses.stop))
        # Shared by the views that `select` makes, so that responses share the decomposition.
        self._spectra: list[Spectrum] = []
        self._reductions: list[Reduced] = []
        self._kernels: list[Kernel] = []

    def select(self, responses: slice, standardize_y: bool) -> Self:
        """View the same sets with some of the responses, scaled to unit variance or not."""
        if responses == self.responses and not standardize_y and (self.y_scale == 1).all():
            return self
        view = copy.copy(self)
        vars(view).pop("sxy", None)
        first = self.layout.y.start
        view.responses, view._y = responses, slice(first + responses.start, first + responses.stop)  # noqa: SLF001
        variance = self.moments.spread[:, view._y] / self.raw.weights[:, None]  # noqa: SLF001
        view.y_scale = np.where((variance > 0) & standardize_y, np.sqrt(variance), 1.0)
        return view

    @property
    def q(self) -> int:
        """The number of responses."""
        return self.y_scale.shape[1]

    @property
    def live(self) -> Bools:
        """Which predictors vary, (sets, p)."""
        return self.inverse_scale > 0

    @property
    def max_rank(self) -> Floats:
        """The rank of X if its varying columns are as independent as the rows allow."""
        rank: Floats = np.minimum(self.dof, self.live.sum(axis=1))
        return rank

    @property
    def column_squares(self) -> Floats:
        """The diagonal of X'X, (sets, p)."""
        return self.moments.remaining[:, self._x] * self.inverse_scale**2

    @property
    def syy(self) -> Floats:
        """The diagonal of Y'Y, (sets, q)."""
        return self.moments.remaining[:, self._y] / self.y_scale**2

    @cached_property
    def sxy(self) -> Floats:
        """X'Y, (sets, p, q)."""
        products = self.raw.times(self.response_weights())[:, :, self._x]
        factor = ratio(self.syy > 0, self.y_scale)
        return (products * self.inverse_scale[:, None, :] * factor[:, :, None]).mT

    def product(self, vectors: Floats) -> Floats:
        """Multiply row vectors (sets, k, p) by X'X, all sets in one matrix product."""
        products = self.raw.times(self.working_weights(vectors))
        return products[:, :, self._x] * self.inverse_scale[:, None, :]

    @property
    def has_factor(self) -> bool:
        """Whether `factor` is available. It is on wide data, and always on the exact route."""
        return self.raw.gram is None

    def factor(self) -> tuple[Floats, Floats]:
        """Return rows F (sets, r, p) and G (sets, r, q) with the cross-products of X and Y."""
        rows = self._factor()
        n_free = self.layout.n_free
        y = rows[:, :, self._y.start - n_free : self._y.stop - n_free]
        return rows[:, :, : self.p], y / self.y_scale[:, None, :]

    def gram(self) -> Floats:
        """Return X'X, (sets, p, p). Ask only when there are more rows than columns."""
        if self.has_factor:
            x = self.factor()[0]
            return x.mT @ x
        return self._cross_products()[:, : self.p, : self.p]

    def spectrum(self) -> Spectrum:
        """Return the singular values and vectors of X, with Y in those coordinates."""
        if not self._spectra:
            self._spectra.append(self._decompose())
        return self._spectra[0].select(self.responses, self.y_scale)

    @property
    def has_large_folds(self) -> bool:
        """Whether part of a decomposition would be quicker than `spectrum`."""
        return self._is_large and not (self._spectra or self._is_whole)

    @property
    def _is_large(self) -> bool:
        return bool(min(self.p, self.n.min()) >= LEAST_SIZE)

    def reduced(self, regardless: bool = False) -> Reduced | None:
        """Give large folds in tridiagonal form, at a third of the cost of their `spectrum`.

        None says to use that instead, as for all the rows, whose spectrum is wanted anyway. With
        ``regardless``, it says only that the sets are too small or are on the exact route.
        """
        if self.exact or not (self._is_large if regardless else self.has_large_folds):
            return None
        if not self._reductions:
            if self._kernels and (self._spectra[0].rank == self.dof).all():
                known, kernel = self._spectra[0], self._kernels[0]
                assert known.left is not None
                reduced = Reduced.diagonal(known.eigenvalues, known.left, kernel, self.raw.squared)
                self._reductions.append(reduced)
            elif self._has_kernel():
                kernel = self._kernel()
                reduced = Reduced.of(kernel.matrix, kernel.y, kernel.real, kernel, self.raw.squared)
                self._reductions.append(reduced)
            elif self.n.max() > self.p:
                products = self._all_products()[:, : self.p]
                gram, sxy = products[..., : self.p], products[..., self.p :]
                self._reductions.append(Reduced.of(gram, sxy, self.live, None, False))
        return self._reductions[0] if self._reductions else None

    def triangles(self) -> list[Triangle] | None:
        """Condense large tall sets by Cholesky's method, at a tenth of the cost of `spectrum`.

        None says to use that instead, which also settles any doubt about rank or precision.
        """
        if self.has_factor or self._spectra or self.p < LEAST_SIZE or self._norms() is not None:
            return None
        each = zip(self.gram(), self.sxy, self.syy, self.dof, strict=True)
        found = [triangle for parts in each if (triangle := triangle_of(*parts))]
        return found if len(found) == self.n_sets else None

    def require(self, smallest: Floats | float, largest: Floats | None = None) -> None:
        """Declare the smallest eigenvalue of X'X, or pivot, that a fit has had to invert.

        If cross-products cannot resolve it, the work is abandoned and repeated on the exact route.
        ``largest`` defaults to the trace of X'X.
        """
        if not self.resolves(smallest, largest):
            raise LostPrecisionError

    def resolves(self, smallest: Floats | float, largest: Floats | None = None) -> bool:
        """Tell whether `require` would pass."""
        return self.exact or self._within(smallest, largest, SQUARED_CONDITION_LIMIT)

    def products_resolve(self, smallest: Floats) -> bool:
        """Tell whether `product` alone keeps eight digits down to this eigenvalue."""
        if self.raw.squared:
            self.require(smallest)
        return self._within(smallest, None, ROW_CONDITION_LIMIT)

    def is_well_conditioned(self) -> bool:
        """Tell, if that is cheap to find out, that no eigenvalue of X'X is too small to resolve."""
        if self.has_factor:
            return False
        gram, floor = self.gram(), self._trace()[:, None] / SQUARED_CONDITION_LIMIT
        diagonal = np.arange(self.p)
        gram[:, diagonal, diagonal] += np.where(self.live, -floor, 1.0)
        try:
            np.linalg.cholesky(gram)
        except np.linalg.LinAlgError:
            return False
        return True

    def fits_exactly(self, slopes: Floats) -> Bools:
        """Tell which sets are shown by their rows to have no residuals from slopes (sets, q, p)."""
        if not self.has_factor:
            return np.zeros(self.n_sets, dtype=bool)
        weights = self.response_weights() / self.y_scale[:, :, None] - self.working_weights(slopes)
        residuals = product(weights.reshape(-1, self.layout.width), self.raw.rows.T)
        residuals = residuals.reshape(self.n_sets, self.q, -1) * self.raw.mask[:, None, :]
        exact: Bools = (residuals**2).sum(axis=(1, 2)) <= _EXACT_FIT**2 * self.syy.sum(axis=1)
        return exact

    def working_weights(self, vectors: Floats) -> Floats:
        """Give the weights on working rows (sets, k, width) that compute X v for each v."""
        weights = np.zeros((*vectors.shape[:2], self.layout.width))
        x = np.multiply(vectors, self.inverse_scale[:, None, :], out=weights[:, :, self._x])
        weights[:, :, : self._x.start] = -(x @ self.moments.regression[:, :, self._x].mT)
        return weights

    def response_weights(self) -> Floats:
        """Give the weights on working rows (sets, q, width) that compute Y, in its own units."""
        weights = np.zeros((self.n_sets, self.q, self.layout.width))
        weights[:, :, self._y] = np.eye(self.q)
        weights[:, :, : self._x.start] = -self.moments.regression[:, :, self._y].mT
        return weights

    def fit_weights(self, path: Path) -> Floats:
        """Give the weights (sets, free + penalized, candidates, q) that fit working responses."""
        n_free, regression = self._x.start, self.moments.regression
        weights = np.empty((self.n_sets, self._x.stop, *path.coordinates.shape[2:]))
        scales = self.inverse_scale[:, :, None, None] * self.y_scale[:, None, None, :]
        slopes = np.multiply(path.coefficients(), scales, out=weights[:, n_free:])
        flat = slopes.reshape(self.n_sets, self.p, slopes.shape[2] * slopes.shape[3])
        through = (regression[:, :, self._x] @ flat).reshape(weights[:, :n_free].shape)
        weights[:, :n_free] = regression[:, :, None, self._y] - through
        return weights

    def coefficients(self, path: Path) -> Floats:
        """Express a path in the design's units, (sets, candidates, intercept + predictors, q)."""
        coefficients = self.layout.to_design(self.fit_weights(path).swapaxes(1, 2) + 0.0)
        coefficients[..., 0, :] += self.layout.y_shift[self.responses]
        return coefficients

    def transform(self, rows: Floats) -> tuple[Floats, Floats]:
        """Centre and scale working rows (sets, k, width) as each set's own. Y keeps its units."""
        free, regression = rows[:, :, : self._x.start], self.moments.regression
        x = times(free, regression[:, :, self._x])
        np.subtract(rows[:, :, self._x], x, out=x)
        x *= self.inverse_scale[:, None, :]
        return x, rows[:, :, self._y] - free @ regression[:, :, self._y]

    def residuals(self, path: Path, rows: Floats) -> Floats:
        """Compute residuals of working rows (sets, k, width), as (sets, k, candidates, q)."""
        x, y = self.transform(rows)
        return y[:, :, None, :] - path.apply(x) * self.y_scale[:, None, None, :]

    def _trace(self) -> Floats:
        trace: Floats = (self.moments.spread[:, self._x] * self.inverse_scale**2).sum(axis=1)
        return trace

    def _within(self, smallest: Floats | float, largest: Floats | None, limit: float) -> bool:
        return bool(np.all(smallest >= (self._trace() if largest is None else largest) / limit))

    def _column_factors(self) -> Floats:
        """What the penalized columns and all the responses are multiplied by."""
        return np.hstack([self.inverse_scale, self.moments.remaining[:, self.layout.y] > 0])

    def _factor(self) -> Floats:
        raw, n_free = self.raw, self.layout.n_free
        rows = raw.rows[None]
        if not raw.mask.all():
            held = np.argsort(-raw.mask, axis=1, kind="stable")[:, : int(raw.mask.sum(1).max())]
            rows = raw.rows[held]
            rows[np.take_along_axis(raw.mask, held, axis=1) == 0] = 0.0
        free = rows[:, :, :n_free]
        regression = self.moments.regression[:, :, n_free:]
        centred = times(free, regression)
        np.subtract(rows[:, :, n_free:], centred, out=centred)
        if self.exact:
            centred -= times(free, self.moments.free_inverse @ (free.mT @ centred))
        centred *= self._column_factors()[:, None, :]
        return centred

    def _cross_products(self) -> Floats:
        """Return the cross-products of X beside all the responses."""
        raw, n_free = self.raw, self.layout.n_free
        assert raw.gram is not None
        gram, factors = raw.gram[:, n_free:, n_free:], self._column_factors()
        if len(raw.rows):
            rows = raw.rows[:, n_free:]
            gram = gram + (rows.T * raw.mask[:, None, :]) @ rows
        if raw.omitted is not None:
            gram = gram - times(raw.omitted[:, :, n_free:].mT, raw.omitted[:, :, n_free:])
        sums, regression = (
            raw.free_products[:, :, n_free:].mT,
            self.moments.regression[:, :, n_free:],
        )
        out = np.empty((self.n_sets, *gram.shape[1:]))
        # In windows, the four steps cost one pass through memory.
        for window in slices(gram.shape[1], _WINDOW // max(factors.size, 1)):
            part = times(sums[:, window], regression)
            np.subtract(gram[:, window], part, out=part)
            part *= factors[:, window, None]
            np.multiply(part, factors[:, None, :], out=out[:, window])
        return out

    def _decompose(self) -> Spectrum:
        bounds = spectra.Bounds(self.n, self.dof, self.max_rank, self._norms())
        if not self.has_factor:
            return spectra.from_cross_products(self._cross_products(), self.p, bounds)
        if self._has_kernel():
            spectrum = spectra.from_kernel(kernel := self._kernel(), bounds)
            if self._is_whole:
                self._kernels.append(replace(kernel, matrix=np.zeros(0)))
            return spectrum
        rows = self._factor()
        x, y = rows[:, :, : self.p], rows[:, :, self.p :]
        if self.exact:
            return self._refined(spectra.from_rows(x, y, bounds, self._magnitudes()))
        if rows.shape[1] > self.p:
            return spectra.from_cross_products(rows.mT @ rows, self.p, bounds)
        return spectra.from_wide_rows(x, y, bounds)

    def _has_kernel(self) -> bool:
        """Tell whether it is enough to centre the n × n products, which spares a copy of X."""
        raw = self.raw
        plain = self.has_factor and not self.exact and not self.layout.unpenalized.any()
        if not plain or raw.mask.sum(axis=1).max() > self.p or raw.rows.size < _FEW_NUMBERS:
            return False
        uncentred = (raw.squares[:, self._x] * self.inverse_scale**2).sum(axis=1)
        return bool((uncentred <= _MOST_CENTRED_AWAY * self._trace()).all())

    def _kernel(self) -> Kernel:
        return Kernel.of(self.raw, self.moments, self.inverse_scale)

    def _all_products(self) -> Floats:
        if not self.has_factor:
            return self._cross_products()
        rows = self._factor()
        return rows.mT @ rows

    def _refined(self, spectrum: Spectrum) -> Spectrum:
        """Correct z on a small single set, by the least squares gradient in extended precision.

        Large residuals otherwise cost digits in proportion to the squared condition number.
        """
        if not (self.raw.literal and self.raw.mask.all() and is_refined(*self.raw.rows.shape)):
            return spectrum
        everything = self.select(slice(0, len(self.layout.y_shift)), standardize_y=False)
        inverse = ratio(1.0, spectrum.d)[:, :, None]
        fit = Path((spectrum.z * inverse)[:, :, None, :], spectrum.basis)
        rows = self.raw.rows.astype(np.longdouble)
        fitted = rows[:, : self._x.stop] @ everything.fit_weights(fit)[0, :, 0]
        gradient = rows.T @ (rows[:, self.layout.y] - fitted)
        directions = self.working_weights(spectrum.basis.factors[0].mT)
        return replace(spectrum, z=spectrum.z + directions @ gradient.astype(float) * inverse)

    def _norms(self) -> Floats | None:
        """The columns' norms, if they are in the user's units and so may differ wildly."""
        if self.layout.scale_power == 1 or self.layout.rotated_magnitude is not None:
            return None
        return np.sqrt(self.column_squares)

    def _magnitudes(self) -> Floats:
        """The scaled columns' norms before centring, which set the size of their rounding error."""
        squared_shift = self.layout.magnitudes**2
        squared_shift += (self.layout.rotated_magnitude or 0.0) ** 2 / max(self.p, 1)
        squares = self.raw.squares[:, self._x] + self.raw.weights[:, None] * squared_shift
        magnitudes: Floats = np.sqrt(squares) * self.inverse_scale
        return magnitudes
