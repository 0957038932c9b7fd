"""Figures for the summary, pooled over rows and folds so that a saved model may keep them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.tuning import choice, nested, plans_of, validation
from shrinkstats.arrays import Floats, Ints
from shrinkstats.problem import Batch, Path
from shrinkstats.validation.crossval import pool, split_errors
from shrinkstats.validation.plan import Plan


@dataclass(frozen=True, eq=False)
class NestedScore:
    """Each response's nested R² with its standard error."""

    rsquared: Floats
    se: Floats


@part("nested_score")
def nested_score(analysis: Analysis) -> NestedScore:
    """Pool the outer folds."""
    outer = nested(analysis)
    return NestedScore(outer.rsquared, outer.se(max(outer.rounds, analysis.options.repeats)))


@part("simplest_within_se")
def simplest_within_se(analysis: Analysis) -> int:
    """Find the simplest candidate whose loss is within a paired standard error of the least."""
    best = validation(analysis).errors.pick("min")
    if best == 0:
        return 0
    simpler = choice(analysis).grid.take(np.arange(best + 1))

    def excess(plan: Plan) -> Iterator[tuple[Ints, Floats]]:
        for splits, errors in split_errors(plan, analysis.model, simpler):
            yield splits, errors - errors[:, -1:]

    paired = pool(((plan, excess(plan)) for plan in plans_of(analysis)), analysis.model)
    return int(np.argmax(paired.mse[:, -1] <= paired.se[:, -1]))


@part("unpenalized_rsquared")
def unpenalized_rsquared(analysis: Analysis) -> Floats:
    """Cross-validate the intercept and the unpenalized terms alone, for each response."""

    def errors(plan: Plan) -> Iterator[tuple[Ints, Floats]]:
        def work(batch: Batch) -> Floats:
            problem = batch.problem
            nothing = Path(np.zeros((problem.n_sets, problem.p, 1, problem.q)))
            squares: Floats = batch.block_errors(nothing, plan.splits.tested[batch.sets]).sum(1)
            return squares

        chosen = choice(analysis).chosen
        return analysis.model.run(plan.sets, chosen, work, "Refitting", predictions_only=True)

    pooled = pool(((plan, errors(plan)) for plan in plans_of(analysis)), analysis.model)
    rsquared: Floats = pooled.rsquared[0]
    return rsquared


@part("group_count")
def group_count(analysis: Analysis) -> int:
    """Count the groups that the user declared. Needs the rows."""
    return len(pd.unique(analysis.study.design.extras["groups"]))
