"""Leave-one-out for linear smoothers from a single fit (Allen 1974).

The held-out residual is e/(1 - h). With g = δ/(ℓ + δ), both parts are computed as their least
squares value plus a term in g, which stays accurate as δ goes to zero.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import EPS, Floats, Ints, ratio, slices
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch, Problem
from shrinkstats.problem.threads import parallel_map
from shrinkstats.validation.plan import Model, Plan

# Rows that the fit passes closer to than this are refitted literally.
_LEAST_ROOM = 1e-6
_WINDOW = 200_000
_LEAST_ROWS = 500
_ROWS_PER_CANDIDATE = 50


class _Window(NamedTuple):
    """Rows with their free columns, coordinates U and held-out residuals (rows, candidates)."""

    rows: Ints
    free: Floats
    left: Floats
    residuals: Floats


@dataclass(frozen=True, eq=False)
class Shortcut:
    """Leave-one-out results of a plan, from the fit to all rows, at the full-sample scaling."""

    plan: Plan
    model: Model
    grid: Grid
    problem: Problem
    complement: Floats

    def split_errors(self) -> Iterator[tuple[Ints, Floats]]:
        """Yield splits with their squared errors, (splits, candidates, 1)."""

        def refit(batch: Batch) -> Floats:
            path = self.model.method.path(batch.problem, self.grid)
            return batch.block_errors(path, batch.left_out)[:, 0]

        return self._for_each_split(lambda window: window.residuals[..., None] ** 2, refit)

    def split_coefficients(self) -> Iterator[tuple[Ints, Floats]]:
        """Yield splits with the one candidate's coefficients, (splits, 1 + predictors, 1)."""
        problem, method = self.problem, self.model.method
        full = method.fitted(problem, self.grid)
        gain = ratio(1.0 - self.complement[:, 0], problem.spectrum().d[0])
        directions = self._directions()[: problem.layout.x.stop]

        def downdate(window: _Window) -> Floats:
            change: Floats = directions @ (window.left * gain).T
            change[: window.free.shape[1]] += problem.moments.free_inverse[0] @ window.free.T
            coefficients: Floats = (
                full - problem.layout.to_design(change * window.residuals.T).T[..., None]
            )
            return coefficients

        def refit(batch: Batch) -> Floats:
            return method.fitted(batch.problem, self.grid)

        return self._for_each_split(downdate, refit)

    def _for_each_split(
        self, quick: Callable[[_Window], Floats], refit: Callable[[Batch], Floats]
    ) -> Iterator[tuple[Ints, Floats]]:
        """Use the shortcut on the rows that it is safe for, and refit for each of the others."""
        blocks, window_of = self.plan.blocks, self._window_maker()
        split_of_row = np.argsort(self.plan.splits.left_out[:, 0])[blocks.labels]
        parts = slices(blocks.n_rows, max(_WINDOW // blocks.layout.width, _LEAST_ROWS))

        def work(part: slice) -> tuple[Ints, Floats]:
            window = window_of(part)
            return window.rows, quick(window)

        doubtful = np.ones(blocks.n_rows, dtype=bool)
        for rows, values in parallel_map(work, parts, wanted=len(parts) > 1):
            doubtful[rows] = False
            yield split_of_row[rows], values
        if doubtful.any():
            sets = self.plan.training_sets(blocks.labels[doubtful, None])
            for index, values in self.model.run(sets, self.grid, refit, "Refitting"):
                yield split_of_row[doubtful][index], values

    def _directions(self) -> Floats:
        """Give the weights (width, m) that take working rows to XV."""
        weights: Floats = self.problem.working_weights(self.problem.spectrum().basis.leading().mT)[
            0
        ]
        return weights.T

    def _window_maker(self) -> Callable[[slice], _Window]:
        """Prepare the function that gives the safe rows of a slice."""
        problem, spectrum, source = self.problem, self.problem.spectrum(), self.plan.blocks.source
        z, g = spectrum.z[0, :, 0], self.complement
        saturated = spectrum.rank[0] == spectrum.dof[0]
        known_left = spectrum.left if problem.raw.literal else None
        if known_left is None:
            to_left = self._directions() * ratio(1.0, spectrum.d[0])
        to_y = problem.response_weights()[0, 0]
        many_rows = len(source.counts) > _ROWS_PER_CANDIDATE * g.shape[1] and not saturated
        g, spread = _thin_factors(g) if many_rows else (g, None)
        # The extra column gives what least squares leaves, from the same two products.
        to_residuals, to_room = np.c_[g * z[:, None], z], np.c_[g, np.ones(len(z))]

        def window_of(part: slice) -> _Window:
            rows = source.take(part) if known_left is None else problem.raw.rows[part]
            left = rows @ to_left if known_left is None else known_left[0, part]
            free = rows[:, : problem.layout.n_free]
            (residuals, fitted), (room, leverage) = (
                (both[:, :-1], both[:, -1]) for both in (left @ to_residuals, left**2 @ to_room)
            )
            if spread is not None:
                residuals, room = residuals @ spread, room @ spread
            safe = leverage > _LEAST_ROOM
            if not saturated:
                leverage += ((free @ problem.moments.free_inverse[0]) * free).sum(axis=1)
                residuals += (rows @ to_y - fitted)[:, None]
                room += (1.0 - leverage)[:, None]
                safe = room[:, -1] > _LEAST_ROOM
            kept = slice(None) if safe.all() else safe
            index = np.arange(part.start, part.stop)[kept]
            return _Window(index, free[kept], left[kept], residuals[kept] / room[kept])

        return window_of


def _thin_factors(g: Floats) -> tuple[Floats, Floats]:
    """Write g as a product of thin matrices. It is smooth in δ, so its numerical rank is low."""
    sizes = np.linalg.norm(g, axis=0)
    left, values, right = np.linalg.svd(ratio(g, sizes), full_matrices=False)
    kept = values >= 8 * EPS * values[0]
    return left[:, kept] * values[kept], right[kept] * sizes
