"""Leave-one-out for linear smoothers from a single fit (Allen 1974).

The held-out residual is e/(1 - h). With g = δ/(ℓ + δ), both parts are computed as their least
squares value plus a term in g, which stays accurate as δ goes to zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio, slices
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch, Problem, Spectrum
from shrinkstats.validation.plan import Model, Plan

# Rows that the fit passes closer to than this are refitted literally.
_LEAST_ROOM = 1e-6
_WINDOW = 200_000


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
        doubtful: list[int] = []
        split_of = self._split_of_row()
        for window in self._windows(doubtful):
            yield (
                split_of[window.rows],
                np.square(window.residuals, out=window.residuals)[..., None],
            )

        def refit(batch: Batch) -> Floats:
            path = self.model.method.path(batch.problem, self.grid)
            return batch.block_errors(path, batch.left_out)[:, 0]

        sets = self.plan.training_sets(self.plan.blocks.labels[doubtful, None])
        for index, errors in self.model.run(sets, self.grid, refit, "Cross-validating"):
            yield split_of[doubtful][index], errors

    def split_coefficients(self) -> Iterator[tuple[Ints, Floats]]:
        """Yield splits with the one candidate's coefficients, (splits, 1 + predictors, 1)."""
        problem, spectrum, method = self.problem, self.problem.spectrum(), self.model.method
        full = problem.coefficients(method.path(problem, self.grid))[0]
        gain = ratio(1.0 - self.complement[:, 0], spectrum.d[0])
        directions = self._directions(spectrum)[: problem.layout.x.stop]
        doubtful: list[int] = []
        split_of = self._split_of_row()
        for window in self._windows(doubtful):
            change: Floats = directions @ (window.left * gain).T
            change[: window.free.shape[1]] += problem.moments.free_inverse[0] @ window.free.T
            change = problem.layout.to_design(change * window.residuals.T)
            yield split_of[window.rows], full - change.T[:, :, None]

        def refit(batch: Batch) -> Floats:
            return batch.problem.coefficients(method.path(batch.problem, self.grid))[:, 0]

        sets = self.plan.training_sets(self.plan.blocks.labels[doubtful, None])
        for index, coefficients in self.model.run(sets, self.grid, refit, "Refitting"):
            yield split_of[doubtful][index], coefficients

    def _split_of_row(self) -> Ints:
        return np.argsort(self.plan.splits.left_out[:, 0])[self.plan.blocks.labels]

    def _directions(self, spectrum: Spectrum) -> Floats:
        """Give the weights (width, m) that take working rows to XV."""
        right = spectrum.basis.expand(np.eye(spectrum.d.shape[1])[None])
        weights: Floats = self.problem.working_weights(right.mT)[0]
        return weights.T

    def _windows(self, doubtful: list[int]) -> Iterator[_Window]:
        """Yield the rows that the shortcut is safe for, and collect the others."""
        problem, spectrum, source = self.problem, self.problem.spectrum(), self.plan.blocks.source
        z, g = spectrum.z[0, :, 0], self.complement
        gz = g * z[:, None]
        saturated = spectrum.rank[0] == spectrum.dof[0]
        known_left = spectrum.left if problem.raw.literal else None
        to_y = problem.response_weights()[0, 0]
        if known_left is None:
            to_left = self._directions(spectrum) * ratio(1.0, spectrum.d[0])
        n_rows = len(source.counts)
        for part in slices(n_rows, max(_WINDOW // problem.layout.width, 512)):
            rows = source.take(part) if known_left is None else problem.raw.rows[part]
            left = rows @ to_left if known_left is None else known_left[0, part]
            free, squares = rows[:, : problem.layout.n_free], left**2
            residuals, room = left @ gz, squares @ g
            safe = np.ones(len(rows), dtype=bool)
            if not saturated:
                free_leverage = ((free @ problem.moments.free_inverse[0]) * free).sum(axis=1)
                residuals += (rows @ to_y - left @ z)[:, None]
                room += (1.0 - free_leverage - squares.sum(axis=1))[:, None]
                safe = room[:, -1] > _LEAST_ROOM
            else:
                safe = squares.sum(axis=1) > _LEAST_ROOM
            window = _Window(np.arange(part.start, part.stop), free, left, residuals)
            if not safe.all():
                doubtful.extend(window.rows[~safe].tolist())
                window, room = _Window._make(array[safe] for array in window), room[safe]
            np.divide(window.residuals, room, out=window.residuals)
            yield window
