"""Several prior variances by restricted maximum likelihood (Patterson and Thompson 1971).

Block b has coefficients N(0, σ²θ_b), so θ = 1/δ. With V = I + Σ θ_b X_b X_b' and σ² profiled out,
the deviance is log|V| + dof · log(y'V⁻¹y), where X and y are free of the unpenalized columns.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.errors import ConvergenceError

# The search is over φ = log(1 + θ tr X'X), which is nearly log θ and yet reaches θ = 0.
_LARGEST_PHI = 25.0
_LONGEST_STEP = 3.0
_MOST_STEPS, _MOST_HALVINGS = 200, 30
_SETTLED_STEP, _FLAT = 1e-7, 1e-9


class Point(NamedTuple):
    """The likelihood at some variances, with R the blocks' roots side by side.

    Attributes
    ----------
    solved, squares
        V⁻¹z and y'V⁻¹y.
    factor
        What `Likelihood.whitened` needs: the lower Cholesky factor of V.
    """

    variances: Floats
    deviance: float
    solved: Floats
    squares: float
    factor: Floats


@dataclass(frozen=True, eq=False)
class Likelihood:
    """One training set in m canonical coordinates.

    Attributes
    ----------
    roots
        For each block, a matrix of at most m columns with the products X_b X_b'.
    z, rss, dof
        The response in those coordinates, its squares outside them, and its dimension.
    """

    roots: list[Floats]
    z: Floats
    rss: float
    dof: float

    @classmethod
    def of(cls, rows: Floats, block_of_column: Ints, z: Floats, rss: float, dof: float) -> Self:
        """Cut canonical rows (m, p) into their blocks."""
        blocks = (rows[:, block_of_column == b] for b in range(block_of_column.max() + 1))
        roots = [
            np.transpose(np.linalg.qr(x.T, mode="r")) if x.shape[1] > len(x) else x for x in blocks
        ]
        return cls(roots, z, rss, dof)

    @cached_property
    def traces(self) -> Floats:
        """Each block's sum of squares."""
        return np.array([np.sum(root**2) for root in self.roots])

    @cached_property
    def _kernels(self) -> Floats:
        return np.array([root @ root.T for root in self.roots])

    @cached_property
    def stacked(self) -> Floats:
        """R."""
        return np.hstack(self.roots)

    @cached_property
    def membership(self) -> Floats:
        """1 where a column of R belongs to a block, (columns, blocks)."""
        return np.repeat(np.eye(len(self.roots)), [root.shape[1] for root in self.roots], axis=0)

    def at(self, variances: Floats) -> Point:
        """Evaluate the deviance."""
        covariance = np.tensordot(variances, self._kernels, axes=1) + np.eye(len(self.z))
        cholesky = np.linalg.cholesky(covariance)
        solved = scipy.linalg.cho_solve((cholesky, True), self.z, check_finite=False)
        volume = 2 * np.log(np.diagonal(cholesky)).sum()
        return self._point(variances, volume, solved, self.z @ solved, cholesky)

    def _point(
        self,
        variances: Floats,
        volume: float,
        solved: Floats,
        inside: float | Floats,
        factor: Floats,
    ) -> Point:
        squares = max(self.rss + float(inside), np.finfo(float).tiny)
        return Point(variances, float(volume + self.dof * np.log(squares)), solved, squares, factor)

    def whitened(self, point: Point, root: Floats) -> Floats:
        """Give W with W'W = root' V⁻¹ root."""
        solved: Floats = scipy.linalg.solve_triangular(
            point.factor, root, lower=True, check_finite=False
        )
        return solved

    def degrees_of_freedom(self, point: Point) -> Floats:
        """Give each block's share of the trace of the hat matrix."""
        return point.variances * self.traces_of(point, 0 * self.membership)[0]

    def traces_of(self, point: Point, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Summarise P = R'V⁻¹R: its blocks' traces and sums of squares, and scores' P scores."""
        whitened, sums = self.whitened(point, self.stacked), self.membership
        products = whitened.T @ whitened
        return (
            np.diagonal(products) @ sums,
            sums.T @ products**2 @ sums,
            scores.T @ products @ scores,
        )

    def maximum(self, given: Floats) -> Point:
        """Find the variances that are NaN in ``given``, by Newton's method within their bounds."""
        is_free = np.isnan(given) & (self.traces > 0)

        def point_at(phi: Floats) -> Point:
            return self.at(
                np.where(is_free, ratio(np.expm1(phi), self.traces), np.nan_to_num(given))
            )

        # Start with about half of each block's directions in use.
        phi = np.log1p([float(root.shape[1]) for root in self.roots])
        point = point_at(phi)
        for _ in range(_MOST_STEPS):
            step = self._newton_step(point, phi, is_free)
            if np.abs(step).max() < _SETTLED_STEP:
                return point_at(np.clip(phi + step, 0.0, _LARGEST_PHI))
            for halving in range(_MOST_HALVINGS):
                tried = np.clip(phi + step / 2**halving, 0.0, _LARGEST_PHI)
                if (after := point_at(tried)).deviance <= point.deviance + _FLAT:
                    break
            else:
                return point
            # A likelihood that is flat to rounding leaves nothing to gain from further steps.
            if point.deviance - after.deviance < _FLAT:
                return after
            phi, point = tried, after
        raise ConvergenceError(
            "REML could not settle the blocks' variances. Use fewer blocks, or leave out those "
            "that repeat each other."
        )

    def _newton_step(self, point: Point, phi: Floats, is_free: Bools) -> Floats:
        scores = (point.solved @ self.stacked)[:, None] * self.membership
        traces, squares, crossed = self.traces_of(point, scores)
        explained = (scores**2).sum(axis=0) / point.squares
        by_phi = ratio(np.exp(phi), self.traces)
        gradient = by_phi * (traces - self.dof * explained)
        hessian = 2 * crossed / point.squares - np.outer(explained, explained)
        hessian = self.dof * hessian - squares
        hessian = hessian * np.outer(by_phi, by_phi) + np.diag(gradient)

        is_held = ((phi == 0) & (gradient > 0)) | ((phi == _LARGEST_PHI) & (gradient < 0))
        moving, step = is_free & ~is_held, np.zeros(len(phi))
        # Away from the maximum the curvature may have either sign; its size still sets the step.
        curvatures, axes = np.linalg.eigh(hessian[np.ix_(moving, moving)])
        along = axes.T @ gradient[moving]
        sizes = np.maximum(np.abs(curvatures), np.abs(along) / _LONGEST_STEP)
        step[moving] = -axes @ ratio(along, sizes)
        return step
