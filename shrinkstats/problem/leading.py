"""The first principal directions of large folds, for less than the whole spectrum costs.

Spectra have a few huge components, beside which cross-products cannot resolve the small ones. On
the exact route those are taken out of the rows, and the products of what is left resolve the rest.
"""

from typing import NamedTuple

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.problem.path import Basis
from shrinkstats.problem.precision import SQUARED_CONDITION_LIMIT
from shrinkstats.problem.problem import Problem
from shrinkstats.problem.tridiagonal import Tridiagonal

# A direction whose eigenvalue is `_LEAD` times the block's last gains three digits a round.
_BLOCK, _ROUNDS, _LEAD = 36, 4, 1e3
# Below this share of the largest singular value, the rows' own rounding error would count.
_LEAST_SHARE = 1e-6


class Principal(NamedTuple):
    """The first entries of a `Spectrum`."""

    d: Floats
    z: Floats
    basis: Basis


def leading_of(problem: Problem, count: int) -> Principal | None:
    """Find ``count`` directions in each set, or give None to use the spectrum instead."""
    if (reduced := problem.reduced()) is not None:
        d, z, basis = reduced.leading(count, problem.responses)
        return Principal(d, z / problem.y_scale[:, None], basis)
    if not (problem.exact and problem.has_large_folds):
        return None
    x, y = problem.factor()
    found = [each for rows in x if (each := _directions(rows, count)) is not None]
    if len(found) < problem.n_sets:
        return None
    scores = x @ (directions := np.array(found))
    d = np.linalg.norm(scores, axis=1)
    return Principal(d, scores.mT @ y / d[..., None], Basis((directions,)))


def _directions(x: Floats, count: int) -> Floats | None:
    """Give the first right singular vectors as columns, or None if they need the full SVD."""
    values, huge = _huge_directions(x)
    if huge.shape[1] >= count:
        return huge[:, :count] if values[count - 1] > _LEAST_SHARE * values[0] else None
    rest = x - (x @ huge) @ huge.T
    is_wide = len(x) < x.shape[1]
    form = Tridiagonal.of(rest @ rest.T if is_wide else rest.T @ rest)
    floor = max(form.eigenvalue(-1) / SQUARED_CONDITION_LIMIT, (_LEAST_SHARE * values[0]) ** 2)
    if form.eigenvalue(huge.shape[1] - count) <= floor:
        return None
    squares, others = form.leading(count - huge.shape[1])
    if is_wide:
        others = rest.T @ (others / np.sqrt(squares))
    # A trace of a huge direction would swamp the scores of a small one.
    return np.hstack([huge, others - huge @ (huge.T @ others)])


def _huge_directions(x: Floats) -> tuple[Floats, Floats]:
    """Give the first singular values, and the directions that subspace iteration has settled."""
    block = np.random.default_rng(0).standard_normal((x.shape[1], _BLOCK))
    for _ in range(_ROUNDS):
        block = x.T @ np.linalg.qr(x @ block)[0]
        block, triangle = np.linalg.qr(block)
    turn, values, _ = np.linalg.svd(triangle)
    return values, block @ turn[:, values**2 > _LEAD * values[-1] ** 2]
