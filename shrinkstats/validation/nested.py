"""Nested validation: the tuning is repeated inside each outer fold, on the remaining folds."""

from dataclasses import dataclass

import numpy as np

from shrinkstats.arrays import Bools, Floats, ratio, times
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch
from shrinkstats.validation.crossval import is_cv_rule, loss_weights, select, split_errors
from shrinkstats.validation.inner import pool_inner
from shrinkstats.validation.plan import Model, Plan


@dataclass(frozen=True, eq=False)
class OuterErrors:
    """The outer folds of every round, one after another.

    Attributes
    ----------
    errors, total_squares
        Each fold's squared errors, and its squares about the full-sample mean, (folds, q).
    weights
        Each fold's total weight.
    rounds
        How many times the folds go through the rows.
    inner
        The loss by which each fold's training set chose its candidate, if it had folds for that.
    """

    errors: Floats
    total_squares: Floats
    weights: Floats
    rounds: int = 1
    inner: Floats | None = None

    @property
    def rsquared(self) -> Floats:
        """Q² of each response; NaN if no outer fold had inner folds."""
        return 1.0 - ratio(
            self.errors.sum(axis=0), self.total_squares.sum(axis=0), otherwise=np.nan
        )

    def se(self, rounds: int) -> Floats:
        """Give the standard error of `rsquared`, as a ratio of sums over the folds.

        Repeats reuse the same rows, so they steady it without shrinking it.
        """
        n_folds = len(self.errors) / rounds
        if n_folds <= 1:
            return np.full(self.errors.shape[1], np.nan)
        totals = self.total_squares.sum(axis=0)
        deviations = ratio(self.errors - (1 - self.rsquared) * self.total_squares, totals, np.nan)
        se: Floats = np.sqrt(rounds * n_folds / (n_folds - 1) * (deviations**2).sum(axis=0))
        return se


def nested_errors(plans: list[Plan], model: Model, grid: Grid, rule: str | None) -> OuterErrors:
    """Validate the whole procedure. Without a rule, the only candidate is scored as it is."""
    parts, inner = [], []
    for plan in (plan.outer for plan in plans):
        usable = np.ones(len(plan.splits), dtype=bool)
        if rule is None:
            errors = _all_errors(plan, model, grid)[:, 0]
        elif is_cv_rule(rule):
            errors, losses, usable = _tuned_by_inner_folds(plan, model, grid, rule)
            inner.append(losses[usable])
        else:
            errors = _tuned_by_criterion(plan, model, grid, rule)
        squares = plan.over_tested(plan.blocks.total_squares[:, model.responses])
        weights = plan.over_tested(plan.blocks.weights)
        parts.append((errors[usable], squares[usable], weights[usable]))
    errors, squares, weights = (np.concatenate(part) for part in zip(*parts, strict=True))
    return OuterErrors(
        errors, squares, weights, len(plans), np.concatenate(inner) if inner else None
    )


def count_fits(plans: list[Plan], rule: str) -> int:
    """Count the training sets that nested validation fits."""
    sizes = [len(plan.outer.splits) for plan in plans]
    return sum(size * (size + 1) // 2 if is_cv_rule(rule) else size for size in sizes)


def _all_errors(plan: Plan, model: Model, grid: Grid) -> Floats:
    return np.concatenate([errors for _, errors in split_errors(plan, model, grid)])


def _tuned_by_inner_folds(
    plan: Plan, model: Model, grid: Grid, rule: str
) -> tuple[Floats, Floats, Bools]:
    """Give each outer fold's errors and inner loss, and whether it has inner folds."""
    probes, splits = model.method.probes(grid), np.arange(len(plan.splits))
    mean, se, usable = inner_losses(plan, model, probes or grid, rule)
    chosen = select(mean, se, rule, squared=True)
    losses = mean[splits, chosen]
    if probes is not None:
        grid, chosen = model.method.solved(probes, mean), splits
    return _all_errors(plan, model, grid)[splits, chosen], losses, usable


def inner_losses(
    plan: Plan, model: Model, grid: Grid, rule: str | None
) -> tuple[Floats, Floats, Bools]:
    """Cross-validate within each split's training set: the candidates, or a criterion's choice.

    Returns the losses and their standard errors, (splits, candidates), and which splits have any.
    """
    pairs, sets = plan.inner
    n_splits, per_variance = len(plan.splits), _outer_loss_weights(plan, model, grid)
    criterion = None if rule is None or is_cv_rule(rule) else rule
    size = 1 if criterion else len(grid)

    def work(batch: Batch) -> Floats:
        serves = pairs.serves[batch.sets]
        blocks = np.where(serves.any(axis=1), batch.left_out, -1)
        tried = model.method.choose(batch.problem, grid, criterion) if criterion else grid
        errors = batch.block_errors(model.method.path(batch.problem, tried), blocks)
        served = (serves @ errors.reshape(*blocks.shape, -1)).reshape(len(blocks), 2, size, -1)
        losses: Floats = times(served, per_variance[pairs.outer[batch.sets], :, None])[..., 0]
        return losses

    losses = np.zeros((len(pairs.outer), 2, size))
    how = {"singly": bool(criterion), "predictions_only": not criterion}
    for index, both in model.run(sets, grid, work, "Nested validation", **how):
        losses[index] = both
    return pool_inner(pairs, losses, plan.blocks.weights, n_splits)


def _outer_loss_weights(plan: Plan, model: Model, grid: Grid) -> Floats:
    """Weigh the responses by their variance in each outer training set, (splits, q)."""
    if len(weights := loss_weights(plan, model)) == 1:
        return np.tile(weights, (len(plan.splits), 1))

    def work(batch: Batch) -> Floats:
        problem = batch.problem
        spread = problem.moments.spread[:, problem.layout.y][:, problem.responses]
        return ratio(problem.raw.weights[:, None] / problem.q, spread)

    found = model.run(plan.sets, grid, work, "Nested validation", predictions_only=True)
    return np.concatenate([part for _, part in found])


def _tuned_by_criterion(plan: Plan, model: Model, grid: Grid, rule: str) -> Floats:
    def work(batch: Batch) -> Floats:
        path = model.method.path(batch.problem, model.method.choose(batch.problem, grid, rule))
        errors: Floats = batch.block_errors(path, plan.splits.tested[batch.sets]).sum(axis=1)[:, 0]
        return errors

    results = model.run(plan.sets, grid, work, "Nested validation", singly=True)
    return np.concatenate([errors for _, errors in results])
