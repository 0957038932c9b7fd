"""Whether neighbouring rows have related errors, so that random folds would flatter any fit.

A pilot ridge regression predicts blocks of neighbouring rows from the other blocks. The answer
thus belongs to the data, and all methods get the same folds. Random folds would not do for the
pilot: with many predictors it would interpolate between a row's neighbours, and hide the evidence.
"""

from functools import partial

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.methods.grid import Grid
from shrinkstats.methods.ridge import Ridge
from shrinkstats.problem import Batch, Blocks, Sample, TrainingSets
from shrinkstats.problem.threads import one_thread
from shrinkstats.progress import progress_setting
from shrinkstats.validation.crossval import split_errors
from shrinkstats.validation.plan import Model, Plan
from shrinkstats.validation.splits import Splits

# A correlation counts if it is above this many times 1/√n, its standard error for unrelated rows.
_STANDARD_ERRORS = 3.0
# A short series may never reach that, so a declared one needs no more than the first of these.
# Less than the second hardly flatters a fit, and is common in any table of batches.
_ENOUGH_IF_DECLARED, _LEAST_IF_NOT = 0.4, 0.3
_FEWEST_ROWS = 12
# Longer tables are judged on a few stretches, which bounds the cost and ignores trifles.
_MOST_ROWS = 1000
_BLOCKS = 5
_MOST_RESPONSES = 5


def serial_correlation(sample: Sample, order: Ints, times: Ints | None = None) -> float | None:
    """Give the lag-1 rank correlation of held-out residuals, or None if it could be chance.

    ``order`` lists rows from first to last. Where ``times`` shows ties, the times' mean
    residuals are tried too, since the rows of several sites may alternate.
    """
    if len(order) < _FEWEST_ROWS:
        return None
    if len(order) > _MOST_ROWS:
        length = _MOST_ROWS // _BLOCKS
        starts = np.linspace(0, len(order) - length, _BLOCKS).astype(int)
        order = order[(starts[:, None] + np.arange(length)).ravel()]
    weights = None if sample.row_weights is None else sample.row_weights[order]
    pilot = Sample.of(sample.x[order], sample.y[order, :], weights, sample.layout)
    with progress_setting(False), one_thread(True):
        series = list(_held_out_residuals(pilot).T)
    if times is not None:
        moments = np.unique(times[order], return_inverse=True)[1]
        series += [np.bincount(moments, each) / np.bincount(moments) for each in series]
    found = [(_lag_one(each), len(each)) for each in series if len(each) >= _FEWEST_ROWS]
    return max((r for r, n in found if r > _limit(n, times is not None)), default=None)


def _limit(n: int, is_declared: bool) -> float:
    chance = _STANDARD_ERRORS / float(np.sqrt(n))
    return min(chance, _ENOUGH_IF_DECLARED) if is_declared else max(chance, _LEAST_IF_NOT)


def _held_out_residuals(sample: Sample) -> Floats:
    """Give the weighted residuals of the first few responses; zero where the fit is exact."""
    n, q = sample.y.shape
    labels = np.arange(n) * _BLOCKS // n
    plan, whole = Plan(Blocks(sample, labels), Splits.each_block(_BLOCKS)), Blocks(sample)
    residuals = np.zeros((n, min(q, _MOST_RESPONSES)))
    for column in np.flatnonzero(np.ptp(sample.y[:, :_MOST_RESPONSES], axis=0)):
        y, model = sample.y[:, column], Model(Ridge(), slice(column, column + 1), False)
        grid = TrainingSets(whole).solve(partial(_grid, model))
        errors = sum(each.sum(axis=0) for _, each in split_errors(plan, model, grid))
        fits = np.empty((_BLOCKS, 1 + sample.x.shape[1]))
        for blocks, coefficients in model.refit(plan.sets, grid.take(int(np.argmin(errors)))):
            fits[blocks] = coefficients[..., 0]
        left = y - (fits[:, 0] + sample.x @ fits[:, 1:].T)[np.arange(n), labels]
        if np.ptp(left) > 1e-7 * np.ptp(y):
            residuals[:, column] = left * np.sqrt(sample.weights)
    return residuals


def _grid(model: Model, batch: Batch) -> Grid:
    return model.method.grid(model.view(batch).problem)


def _lag_one(values: Floats) -> float:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes] - len(values) / 2
    return float(ratio(ranks[1:] @ ranks[:-1], ranks @ ranks))
