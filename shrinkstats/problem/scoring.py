"""A path's errors on held-out blocks, where copying their rows would cost too much."""

from functools import reduce

import numpy as np

from shrinkstats.arrays import Floats, Ints, slices
from shrinkstats.problem.path import Path
from shrinkstats.problem.precision import RESIDUAL_LIMIT, LostPrecisionError
from shrinkstats.problem.problem import Problem
from shrinkstats.problem.threads import parallel_map

_GATHERED = 120_000  # numbers at a time, which stay in the cache


def shared_residuals(problem: Problem, path: Path, members: Ints) -> Floats:
    """Give `Problem.residuals` of some (sets, k) of the shared rows, without copying them."""
    layout, responses = problem.layout, _response_columns(problem)
    rows, regression = problem.raw.rows, problem.moments.regression
    slopes = path.coefficients().reshape(problem.n_sets, problem.p, -1)

    def of_window(window: slice) -> Floats:
        x = np.take(rows[:, layout.x].T[window], members, axis=1).transpose(1, 2, 0)
        x *= problem.inverse_scale[:, None, window]
        return x @ slopes[:, window]

    windows = slices(problem.p, _GATHERED // members.size)
    fitted = reduce(np.add, parallel_map(of_window, windows, wanted=len(windows) > 3))
    free = rows[members, : layout.x.start]
    fitted -= free @ ((regression[:, :, layout.x] * problem.inverse_scale[:, None]) @ slopes)
    fitted = fitted.reshape(*members.shape, -1, problem.q) * problem.y_scale[:, None, None, :]
    y = rows[members[..., None], responses] - free @ regression[:, :, responses]
    return y[:, :, None] - fitted


def pooled_errors(problem: Problem, path: Path, grams: Floats, blocks: Ints) -> Floats:
    """Expand each sum as y'y - 2b'X'y + b'X'Xb, and make sure that it has not cancelled."""
    weights, responses = problem.fit_weights(path), _response_columns(problem)
    errors = np.zeros((*blocks.shape, *weights.shape[2:]))
    for index, slot in np.argwhere(blocks >= 0):
        gram, own = grams[blocks[index, slot]], weights[index]
        nonzero = np.flatnonzero(own.any(axis=(1, 2)))
        used = nonzero if 2 * len(nonzero) < len(own) else slice(len(own))
        xx, xy, yy = gram[used][:, used], gram[used][:, responses], gram[responses, responses]
        own = own[used]
        products = (xx @ own.reshape(len(own), yy.size * own.shape[1])).reshape(own.shape)
        products -= 2 * xy[:, None]
        squares = yy + np.einsum("jcq,jcq->cq", products, own)
        terms = np.multiply(own, np.sqrt(xx.diagonal())[:, None, None], out=products)
        if (squares < RESIDUAL_LIMIT * (yy + np.einsum("jcq,jcq->cq", terms, terms))).any():
            raise LostPrecisionError
        errors[index, slot] = squares
    return errors


def _response_columns(problem: Problem) -> Ints:
    return np.arange(problem.layout.y.start, problem.layout.y.stop)[problem.responses]
