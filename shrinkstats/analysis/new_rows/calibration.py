"""Folds that leave every calibration row out once, on which outlier limits and imputation rest."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.study import Study
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.formula import Design, Recipe
from shrinkstats.validation.plan import Plan
from shrinkstats.validation.splits import Splits

K = TypeVar("K")
T = TypeVar("T")

_STRETCHES = 10


def remembered(compute: Callable[[K], T]) -> Callable[[K], T]:
    """Keep a result while its argument lives. Unlike a part, it is never saved or pickled."""
    results: WeakKeyDictionary[K, T] = WeakKeyDictionary()

    @functools.wraps(compute)
    def cached(key: K) -> T:
        if key not in results:
            results[key] = compute(key)
        return results[key]

    return cached


@dataclass(frozen=True, eq=False)
class LeftOut:
    """The calibration rows in at most 50 folds, which respect the fit's own.

    Attributes
    ----------
    members
        The rows that each of the plan's splits tests.
    n
        The number of independent rows or groups.
    in_time
        Whether the fit's own folds go forward. Each split then also leaves out the stretches on
        either side of its members, since new rows will have no close neighbours in the calibration.
    """

    design: Design
    plan: Plan
    members: list[Ints]
    n: int
    in_time: bool

    def learned(self, split: int) -> tuple[Recipe, Floats]:
        """Give the recipe as one split learns it, and its design of the rows left out."""
        recipe, x = self.design.recipe, self.design.x
        if recipe.learns:
            recipe, x = self.design.relearn(self.plan.sets.training_rows(split))
        return recipe, x[self.members[split]]


def with_folds(analysis: Analysis) -> Analysis:
    """Give the analysis itself, or if it has ``cv=False``, the same fit with the default folds."""
    return _refolded(analysis) if analysis.options.cv is False else analysis


def is_forward(plan: Plan) -> bool:
    """Tell whether each split predicts later rows from earlier ones."""
    return plan.ordered and not plan.splits.holds_out_each(len(plan.blocks))


def left_out(analysis: Analysis) -> LeftOut:
    """Give the folds of an analysis' study."""
    return _left_out(with_folds(analysis).study)


def units_of(study: Study, rows: Ints) -> Ints:
    """Number from 0 the independent rows or groups that some calibration rows belong to."""
    groups = study.calibration.design.extras.get("groups")
    if groups is None and isinstance(study, MemoryStudy):
        groups = study.replicates
    units: Ints = pd.factorize(rows if groups is None else groups[rows])[0]
    return units


@remembered
def _refolded(analysis: Analysis) -> Analysis:
    study = _with_default_folds(analysis.study)
    fit = {"choice": choice(analysis), "estimate": estimate(analysis)}
    return replace(analysis, source=study, options=study.options, parts=fit)


@remembered
def _with_default_folds(study: Study) -> Study:
    return study.redo(None, replace(study.options, cv=None), {"cv": None})


@remembered
def _left_out(study: Study) -> LeftOut:
    plan = first = study.plans[0]
    if not plan.splits.holds_out_each(len(plan.blocks)):
        plan = replace(plan, splits=Splits.each_block(len(plan.blocks)))
    plan = plan.outer
    split_of_block = np.empty(len(first.blocks), dtype=int)
    split_of_block[first.blocks.labels] = np.argsort(plan.splits.left_out[:, 0])[plan.blocks.labels]
    splits = split_of_block[_blocks_of(study)]
    members: list[Ints] = [np.flatnonzero(splits == split) for split in range(len(plan.splits))]
    n = int(units_of(study, np.arange(len(splits))).max()) + 1
    if is_forward(first) and (reach := round(len(plan.blocks) / _STRETCHES)):
        blocks = np.arange(len(plan.blocks))
        apart = np.abs(blocks[:, None] - blocks)
        plan = replace(plan, splits=Splits.from_masks(apart <= reach, apart == 0))
    return LeftOut(study.calibration.design, plan, members, n, is_forward(first))


def _blocks_of(study: Study) -> Ints:
    """Give each calibration row's block. Only the first of forward folds is never tested."""
    plan, calibration = study.plans[0], study.calibration
    if isinstance(study, MemoryStudy):
        return plan.blocks.labels
    rows, splits = calibration.tested[0]
    blocks = np.zeros(len(calibration.design.x), dtype=int)
    blocks[rows] = plan.splits.tested[splits].max(axis=1)
    return blocks
