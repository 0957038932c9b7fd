"""Which rows lie outside SIMCA's classes, and which predictors put them there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.tuning import plans_of
from shrinkstats.arrays import Floats
from shrinkstats.classification.acceptance import CombinedLaw
from shrinkstats.classification.class_folds import class_sets, examiner_of, grid_of, members_of
from shrinkstats.classification.simca import class_limits, components_of, held_out_of
from shrinkstats.errors import UnavailableError


def own_distances(analyses: Sequence[Analysis]) -> Floats:
    """Give each row's T², Q and p-value under its own class as fitted without it, (rows, 3).

    With repeats they are those of the first round. A row that is never held out has NaN.
    """
    found = np.full((analyses[0].study.n, 3), np.nan)
    for analysis in analyses:
        chosen, members = grid_of(analysis).take(class_limits(analysis).index), members_of(analysis)
        tested = examiner_of(analysis, chosen, CombinedLaw).test(plans_of(analysis)[:1])
        pairs = replace(tested, values=tested.values[:, 0, :2]).take(members[tested.row])
        found[pairs.row, :2] = pairs.values
        pvalues = held_out_of(analysis)
        pvalues = pvalues.take(members[pvalues.row] & (pvalues.split <= tested.split.max()))
        found[pvalues.row, 2] = pvalues.values
    return found


def own_contributions(analysis: Analysis, row: int) -> Floats:
    """Share a row's distances from the class, as fitted without that row, among the columns."""
    plan = plans_of(analysis)[0]
    rows, splits = plan.tested_rows()
    sets = class_sets(analysis, plan, plan.splits.left_out[splits[rows == row][:1]])[0]
    if not len(sets):
        raise UnavailableError(
            "No fold holds this row out. Pass the row itself, as in data.iloc[[0]]."
        )
    x = analysis.study.design.relearn(sets.training_rows(0))[1]
    return components_of(analysis, sets).contributions(x[row])
