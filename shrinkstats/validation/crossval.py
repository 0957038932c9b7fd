"""The cross-validation loop, and the rules that pick a candidate from its errors."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch
from shrinkstats.validation.plan import Model, Plan

_PERCENTAGE = re.compile(r"(\d+\.?\d*|\.\d+)%")
# Errors this close are a tie, which the simpler candidate wins.
_TIE = 1e-10
_MOST_KEPT = 50_000


@dataclass(frozen=True, eq=False)
class Errors:
    """Cross-validated errors of every candidate.

    Attributes
    ----------
    mse, se
        The weighted mean squared error and its standard error, (candidates, q + 1). The last
        column is the loss that tuning minimises: the mean over responses of error over variance.
    variance
        The tested rows' mean squared distance from the full-sample mean, (q,).
    """

    mse: Floats
    se: Floats
    variance: Floats

    @property
    def rsquared(self) -> Floats:
        """Q² = 1 - PRESS/TSS, (candidates, q)."""
        return 1.0 - ratio(self.mse[:, :-1], self.variance, otherwise=np.nan)

    def pick(self, rule: str) -> int:
        """Choose a candidate by a rule of cross-validation."""
        return int(select(self.mse[:, -1], self.se[:, -1], rule, squared=True))

    def take(self, index: Ints) -> "Errors":
        """Keep some candidates."""
        return Errors(self.mse[index], self.se[index], self.variance)


def split_errors(plan: Plan, model: Model, grid: Grid) -> Iterator[tuple[Ints, Floats]]:
    """Yield splits with their test rows' squared errors, (splits, candidates, q).

    A summary asks again for the errors that tuning has found, so they are kept, if not too many.
    """
    shape = len(plan.splits), len(grid), model.responses.stop - model.responses.start
    if math.prod(shape) > _MOST_KEPT:
        return _fitted_errors(plan, model, grid)
    errors, is_known = np.empty(shape), np.zeros(len(grid), dtype=bool)
    for seen, theirs in plan.scored.get(model, []):
        if seen.columns.keys() == grid.columns.keys():
            at = seen.find(grid)
            errors[:, at >= 0] = theirs[:, at[at >= 0]]
            is_known |= at >= 0
    if not is_known.all():
        for splits, found in _fitted_errors(plan, model, grid):
            errors[splits] = found
        plan.scored.setdefault(model, []).append((grid, errors.copy()))
    return iter([(np.arange(len(errors)), errors)])


def _fitted_errors(plan: Plan, model: Model, grid: Grid) -> Iterator[tuple[Ints, Floats]]:
    # Forward splits leave out many more blocks than they test.
    tested = np.sort(plan.splits.tested, axis=1)[:, -(plan.splits.tested >= 0).sum(axis=1).max() :]

    def work(batch: Batch) -> Floats:
        path = model.method.path(batch.problem, grid)
        errors: Floats = batch.block_errors(path, tested[batch.sets]).sum(axis=1)
        return errors

    return model.run(plan.sets, grid, work, "Cross-validating", predictions_only=True)


def pool(rounds: Iterable[tuple[Plan, Iterable[tuple[Ints, Floats]]]], model: Model) -> Errors:
    """Pool the splits' squared errors as they arrive, and average over the rounds."""
    means, variances, totals = [], [], []
    for plan, errors_by_split in rounds:
        weights = plan.over_tested(plan.blocks.weights)
        per_variance = loss_weights(plan, model)
        first: Floats | float = 0.0
        second: Floats | float = 0.0
        for splits, errors in errors_by_split:
            # In units of the variance, because squares of squares could overflow.
            for_mean, for_se = _sums(errors * per_variance, 1.0 / weights[splits])
            first, second = first + for_mean, second + for_se
        mean = np.asarray(first / weights.sum())
        means.append(mean)
        variances.append((second / weights.sum() - mean**2).clip(min=0) / max(len(weights) - 1, 1))
        squares = plan.over_tested(plan.blocks.total_squares[:, model.responses])
        totals.append(squares.sum(axis=0) / weights.sum())
    # Repeats reuse the same rows, so they steady the standard error without shrinking it.
    mse, se = np.mean(means, axis=0), np.sqrt(np.mean(variances, axis=0))
    units = np.append(1 / per_variance, 1.0)
    return Errors(mse * units, se * units, np.mean(totals, axis=0))


def _sums(errors: Floats, inverse_weights: Floats) -> tuple[Floats, Floats]:
    """Sum the errors and their weighted squares over splits, for each response and their total."""
    first = errors.sum(axis=0)
    second = np.tensordot(inverse_weights, errors**2, axes=1)
    of_total = second if errors.shape[2] == 1 else inverse_weights @ errors.sum(axis=2) ** 2
    return np.column_stack([first, first.sum(axis=1)]), np.column_stack([second, of_total])


def loss_weights(plan: Plan, model: Model) -> Floats:
    """Weigh responses by their inverse variance, so that their units do not decide the tuning."""
    squares = plan.blocks.total_squares[:, model.responses].sum(axis=0)
    weights: Floats = plan.blocks.weights.sum() / squares / len(squares)
    return weights


def is_cv_rule(rule: object) -> bool:
    """Tell whether `select` knows a rule: ``"min"``, ``"1se"`` or a percentage."""
    return isinstance(rule, str) and (rule in ("min", "1se") or bool(_PERCENTAGE.fullmatch(rule)))


def select(loss: Floats, se: Floats, rule: str, *, squared: bool = False) -> Ints:
    """Pick the simplest candidate, along the last axis, that is as good as the best.

    Under ``"1se"`` that means within one standard error of it (Breiman et al. 1984). Under
    ``"2%"`` it means within that share of it, or of its root if the loss is ``squared``.
    """
    best = np.argmin(loss, axis=-1, keepdims=True)
    limit = np.take_along_axis(loss, best, axis=-1) * (1 + _TIE) + 1e-26
    if rule == "1se":
        limit += np.take_along_axis(se, best, axis=-1)
    elif rule.endswith("%"):
        limit *= (1 + float(rule[:-1]) / 100) ** (1 + squared)
    chosen: Ints = np.argmax(loss <= limit, axis=-1)
    return chosen
