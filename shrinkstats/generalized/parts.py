"""The parts of a regression, with deviance in the place of squared error."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from shrinkstats.analysis import estimates, tuning
from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import Estimate, Facts, column_notes
from shrinkstats.analysis.study import blank_layout
from shrinkstats.analysis.tuning import Choice, Validation, plans_of, tune
from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError
from shrinkstats.generalized.folds import Kept, block_deviances, held_out
from shrinkstats.generalized.newton import DivergenceError
from shrinkstats.generalized.reading import (
    linear_predictors,
    outcomes_of,
    penalties_of,
    separated,
    setup_of,
)
from shrinkstats.generalized.training import Setup, TrainingSet
from shrinkstats.methods.grid import Grid
from shrinkstats.validation.crossval import Errors, select
from shrinkstats.validation.inner import pool_inner
from shrinkstats.validation.nested import OuterErrors, count_fits
from shrinkstats.validation.plan import Plan

# In the multiplications that `Method.cost` counts, for each candidate of a path.
_PER_CANDIDATE, _PER_CELL, _PER_PASS = 3e6, 100, 10
_CACHE_BUDGET = 7_000_000


def choice(analysis: Analysis) -> Choice:
    """Tune the penalties for the least held-out deviance."""
    method, whole = cast(Any, analysis.method), training_set(analysis)
    grid = method.candidates(whole, *analysis.study.design.x.shape)
    if len(grid) == 1:
        return Choice(grid, 0, None)
    if analysis.options.cv is False:
        raise OptionError(
            f"Tuning {method.name} needs cross-validation, which cv=False turned off. Fix the "
            "penalties."
        )

    # While they fit in memory, the folds' fits are kept in case the grid has to be extended.
    n_sets = sum(len(plan.splits) for plan in plans_of(analysis))
    kept: Kept | None = {} if n_sets * analysis.study.design.x.size <= _CACHE_BUDGET else None

    def score(wanted: Grid, known: tuple[Grid, Validation] | None) -> Validation:
        if known is None:
            return cross_validate(analysis, wanted, kept)
        added = wanted.take(np.arange(len(known[0]), len(wanted)))
        more = cross_validate(analysis, added, kept).errors
        old = known[1].errors
        errors = replace(old, mse=np.vstack([old.mse, more.mse]), se=np.vstack([old.se, more.se]))
        return replace(known[1], errors=errors)

    return tune(analysis, grid, score, tuning.validation)


def validation(analysis: Analysis) -> Validation:
    """Cross-validate the candidates."""
    grid = tuning.choice(analysis).grid
    return analysis.parts.get(tuning.validation.key) or cross_validate(analysis, grid)


def cross_validate(analysis: Analysis, grid: Grid, kept: Kept | None = None) -> Validation:
    """Pool the folds' mean deviances, and average over the rounds."""
    means, variances, nulls = [], [], []
    for plan in plans_of(analysis):
        weights, null = _totals(analysis, plan)
        splits = plan.splits
        losses = block_deviances(analysis, plan, splits.left_out, splits.tested, grid, kept).sum(
            axis=1
        )
        means.append(losses.sum(axis=0) / weights.sum())
        squares = weights @ (losses / weights[:, None] - means[-1]) ** 2 / weights.sum()
        variances.append(squares / max(len(weights) - 1, 1))
        nulls.append(null.sum() / weights.sum())
    mean, se, null = np.mean(means, axis=0), np.sqrt(np.mean(variances, axis=0)), np.mean(nulls)
    errors = Errors(np.c_[mean, mean / null], np.c_[se, se / null], np.array([null]))
    description, notes = analysis.study.describe_folds()
    return Validation(errors, description, tuple(notes))


def nested(analysis: Analysis) -> OuterErrors:
    """Score each outer fold at the penalties that the other folds choose."""
    tuned, pieces, plans = tuning.choice(analysis), [], plans_of(analysis)
    for plan in (plan.outer for plan in plans):
        splits, chosen = plan.splits, np.zeros(len(plan.splits), dtype=int)
        usable = np.ones(len(splits), dtype=bool)
        if tuned.rule is not None:
            pairs = plan.inner[0]
            blocks = np.where(pairs.serves.any(axis=1), pairs.left_out, -1)
            served = pairs.serves @ block_deviances(
                analysis, plan, pairs.left_out, blocks, tuned.grid
            )
            weights = _by_block(plan, outcomes_of(analysis).weights)
            mean, se, usable = pool_inner(pairs, served, weights, len(splits))
            chosen = select(mean, se, tuned.rule, squared=True)
        losses = block_deviances(analysis, plan, splits.left_out, splits.tested, tuned.grid).sum(
            axis=1
        )
        weights, null = _totals(analysis, plan)
        pieces.append(np.c_[losses[np.arange(len(splits)), chosen], null, weights][usable])
    every = np.vstack(pieces)
    return OuterErrors(every[:, :1], every[:, 1:2], every[:, 2], len(plans))


def nesting_is_quick(analysis: Analysis) -> bool:
    """Judge from the sizes whether nested validation takes at most a few seconds."""
    tuned, (n, p) = tuning.choice(analysis), analysis.study.design.x.shape
    # The elastic net can hold more columns than there are rows.
    held = min(p, n if len(analysis.method.penalties) == 1 else 3 * n)
    per_fit = len(tuned.grid) * (
        _PER_CANDIDATE + _PER_CELL * max(n, held) * held + n * p * _PER_PASS
    )
    return bool(count_fits(plans_of(analysis), tuned.rule or "") * per_fit <= tuning.QUICK_NESTING)


def estimate(analysis: Analysis) -> Estimate:
    """Fit the chosen candidate."""
    chosen, whole = tuning.choice(analysis).chosen, training_set(analysis)
    coefficients = _fit_whole(analysis, chosen)[0][:, None]
    return Estimate(coefficients, chosen.setting(), {}, whole.sd, whole.divisors)


def coefficient_path(analysis: Analysis) -> Floats:
    """Fit every candidate."""
    return _fit_whole(analysis, tuning.choice(analysis).grid)[:, :, None]


def facts(analysis: Analysis) -> Facts:
    """Measure the deviance of the fit, and of the model without predictors."""
    study, outcomes, recipe = analysis.study, outcomes_of(analysis), analysis.recipe
    deviance = outcomes.deviances(fitted_link(analysis)).sum(keepdims=True)
    null = _null_deviances(analysis).sum(keepdims=True)
    notes = (*cast(Any, analysis.method).penalty_notes(), *column_notes(analysis), *study.notes())
    n_free, weight = (
        float(recipe.intercept + recipe.unpenalized.sum()),
        float(outcomes.weights.sum()),
    )
    return Facts(study.n, study.n_dropped, n_free, weight, 0.0, deviance, null, null, null, notes)


def fitted_link(analysis: Analysis) -> Floats:
    """Give the linear predictors of the rows used."""
    coefficients = estimates.estimate(analysis).coefficients[:, 0]
    return linear_predictors(coefficients, analysis.study.design.x, outcomes_of(analysis).offset)


@part("held_out_link")
def held_out_link(analysis: Analysis) -> Floats:
    """Give each row's linear predictor from the fit that left it out, (rounds, rows); else NaN."""
    plans, chosen = plans_of(analysis), tuning.choice(analysis).chosen
    eta = np.full((len(plans), analysis.study.n), np.nan)
    for own, plan in zip(eta, plans, strict=True):
        for rows, found in held_out(
            analysis, plan, plan.splits.left_out, plan.splits.tested, chosen
        ):
            own[rows] = found[0]
    return eta


@part("generalized_training")
def training_set(analysis: Analysis) -> TrainingSet:
    """Prepare all the rows."""
    x = analysis.study.design.x
    whole = TrainingSet(x, np.arange(len(x)), outcomes_of(analysis), setup_of(analysis))
    try:
        _ = whole.largest_lam
    except DivergenceError:
        raise separated(
            analysis, "the unpenalized terms or the offset", "Penalize those terms"
        ) from None
    return whole


@part("null_deviances")
def _null_deviances(analysis: Analysis) -> Floats:
    """Give each row's deviance under the intercept and the offset alone, fitted to all rows."""
    outcomes, nothing = outcomes_of(analysis), np.zeros((analysis.study.n, 0))
    layout = blank_layout(analysis.recipe, analysis.options)
    bare = replace(layout, unpenalized=np.zeros(0, bool), x_shift=np.zeros(0), divisors=None)
    alone = TrainingSet(nothing, np.arange(len(nothing)), outcomes, Setup(bare))
    intercept = alone.path(np.zeros(1), np.zeros(1))[0]
    return outcomes.deviances(intercept + outcomes.offset)


def _fit_whole(analysis: Analysis, grid: Grid) -> Floats:
    try:
        return training_set(analysis).path(*penalties_of(grid))
    except DivergenceError:
        raise separated(
            analysis, "the predictors", "Use a larger penalty, or let it be tuned"
        ) from None


def _totals(analysis: Analysis, plan: Plan) -> tuple[Floats, Floats]:
    """Give each split's weight, and its deviance under the model without predictors."""
    by_row = outcomes_of(analysis).weights, _null_deviances(analysis)
    weights, null = (plan.over_tested(_by_block(plan, each)) for each in by_row)
    return weights, null


def _by_block(plan: Plan, values: Floats) -> Floats:
    return np.bincount(plan.blocks.labels, values).astype(float)
