"""Interval selection (Nørgaard et al. 2000), repeated inside each outer fold.

Every range of every entrant is cross-validated. To the best of them all, further ranges of the
same entrant are then added one at a time, for as long as that helps.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.comparison import has_inner_folds
from shrinkstats.analysis.tuning import plans_of
from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.methods.grid import Grid
from shrinkstats.problem import Batch, Blocks, Rows, Sample, TrainingSets
from shrinkstats.validation.crossval import Errors, pool, split_errors
from shrinkstats.validation.nested import OuterErrors, nested_errors
from shrinkstats.validation.plan import Model, Plan
from shrinkstats.validation.splits import Splits

# Some ranges, by their numbers.
Subset: TypeAlias = tuple[int, ...]

MOST_COMBINED = 6
# A further range must lower the RMSE by 2%.
_GAIN = 0.98**2
# What a pretreatment learns in each training set is kept up to this many numbers in all.
_KEPT_NUMBERS = 30_000_000


class Found(NamedTuple):
    """An entrant's ranges as chosen on all rows, and the nested errors of choosing them so."""

    entrant: int
    subset: Subset
    errors: list[OuterErrors]


@dataclass(frozen=True, eq=False)
class Entrant:
    """The analyses of one fit to the whole spectrum, with the columns of each range.

    ``members`` is (ranges, columns); ``others`` are the columns outside the spectrum, which stay.
    """

    analyses: Sequence[Analysis]
    members: Bools
    others: Bools
    _learned: dict[bytes, Rows] = field(default_factory=dict)

    def plans(self, subset: Subset) -> list[Plan]:
        """Give the outer folds of each round, on the columns of these ranges."""
        columns = np.flatnonzero(self.members[list(subset)].any(axis=0) | self.others)
        plans = [plan.outer for plan in plans_of(self.analyses[0])]
        sample = _narrowed(plans[0].blocks.source, columns)
        return [
            replace(
                plan,
                blocks=Blocks(sample, plan.blocks.labels),
                relearn=plan.relearn and partial(self._relearned, plan.relearn, columns),
            )
            for plan in plans
        ]

    def grids(self, plan: Plan) -> list[Grid]:
        """List each analysis's candidates for a plan's columns."""
        whole = TrainingSets(Blocks(plan.blocks.source))
        return [whole.solve(partial(_grid, analysis.model)) for analysis in self.analyses]

    def validated(self, plans: list[Plan], grids: list[Grid]) -> list[Errors]:
        """Cross-validate each analysis's candidates."""
        return [
            pool(((plan, split_errors(plan, each.model, grid)) for plan in plans), each.model)
            for each, grid in zip(self.analyses, grids, strict=True)
        ]

    def loss(self, validated: list[Errors]) -> float:
        """Average the chosen candidates' losses."""
        pairs = zip(self.analyses, validated, strict=True)
        return float(np.mean([errors.mse[errors.pick(each.rule), -1] for each, errors in pairs]))

    def forget(self) -> None:
        """Free what the pretreatment has learned."""
        self._learned.clear()

    def _relearned(self, relearn: Callable[[Ints], Rows], columns: Ints, train: Ints) -> Sample:
        rows = self._learned.get(key := train.tobytes()) or relearn(train)
        if len(self._learned) * len(rows.counts) * rows.layout.width < _KEPT_NUMBERS:
            self._learned[key] = rows
        return _narrowed(rows, columns)


@dataclass(frozen=True, eq=False)
class RangeSearch:
    """The outcome.

    Attributes
    ----------
    losses
        The cross-validated loss of each range alone, (entrants, ranges); NaN for an empty one.
    singles, combined
        Each entrant's best range, and the forward combination.
    """

    losses: Floats
    singles: list[Found]
    combined: Found


def count_steps(entrants: Sequence[Entrant]) -> int:
    """Count the steps that `search_ranges` reports."""
    outer = sum(has_inner_folds(plan.outer).sum() for plan in plans_of(entrants[0].analyses[0]))
    return int(sum(each.members.any(axis=1).sum() for each in entrants) + outer + 1)


def search_ranges(entrants: Sequence[Entrant], advance: Callable[[float], None]) -> RangeSearch:
    """Choose ranges on all the rows, and again within each outer training set."""
    outer = [plan.outer for plan in plans_of(entrants[0].analyses[0])]
    folds = [
        (k, int(split)) for k, p in enumerate(outer) for split in np.flatnonzero(has_inner_folds(p))
    ]
    losses = np.full((len(entrants), len(entrants[0].members)), np.nan)
    inner, singles = np.full((*losses.shape, len(folds)), np.inf), []
    for number, entrant in enumerate(entrants):
        errors = {}
        for at in np.flatnonzero(entrant.members.any(axis=1)).tolist():
            losses[number, at], errors[at] = _single(entrant, at)
            inner[number, at] = np.mean([np.asarray(each.inner) for each in errors[at]], axis=0)
            advance(1)
        entrant.forget()
        winners = [errors[at] for at in inner[number].argmin(axis=0)]
        picked = [np.hstack([each.errors[k] for each in one]) for k, one in enumerate(winners)]
        stitched = _stitched(winners[0], picked, inner[number].min(axis=0))
        singles.append(Found(number, (int(np.nanargmin(losses[number])),), stitched))

    picked, least = [], []
    for place, fold in enumerate(folds):
        number, first = divmod(int(inner[..., place].argmin()), losses.shape[1])
        subset, loss = _forward(entrants[number], first, inner[number, first, place], fold)
        picked.append(_tested(entrants[number], subset, fold))
        least.append(loss)
        advance(1)
    number, first = divmod(int(np.nanargmin(losses)), losses.shape[1])
    subset = _forward(entrants[number], first, losses[number, first], None)[0]
    advance(1)
    stitched = _stitched(singles[number].errors, picked, np.array(least))
    return RangeSearch(losses, singles, Found(number, subset, stitched))


def _single(entrant: Entrant, at: int) -> tuple[float, list[OuterErrors]]:
    """Give one range's cross-validated loss, and each analysis's nested errors."""
    plans = entrant.plans((at,))
    grids = entrant.grids(plans[0])
    pairs = zip(entrant.analyses, grids, strict=True)
    errors = [nested_errors(plans, each.model, grid, each.rule) for each, grid in pairs]
    return entrant.loss(entrant.validated(plans, grids)), errors


def _forward(
    entrant: Entrant, first: int, loss: float, fold: tuple[int, int] | None
) -> tuple[Subset, float]:
    """Add ranges by cross-validation within an outer training set, or on all the rows."""

    def loss_of(subset: Subset) -> float:
        plans = entrant.plans(subset)
        used = plans if fold is None else [_within(plans[fold[0]], fold[1])]
        return entrant.loss(entrant.validated(used, entrant.grids(plans[0])))

    chosen: Subset = (first,)
    left = set(np.flatnonzero(entrant.members.any(axis=1)).tolist()) - {first}
    while left and len(chosen) < MOST_COMBINED:
        least, at = min((loss_of((*chosen, at)), at) for at in left)
        if least >= _GAIN * loss:
            break
        chosen, loss, left = (*chosen, at), least, left - {at}
    return tuple(sorted(chosen)), loss


def _tested(entrant: Entrant, subset: Subset, fold: tuple[int, int]) -> Floats:
    """Tune on these ranges within an outer training set, and give its test rows' squared errors."""
    plan = entrant.plans(subset)[fold[0]]
    grids, outer = entrant.grids(plan), replace(plan, splits=plan.splits.take(np.array(fold[1:])))
    tuned = zip(
        entrant.analyses, grids, entrant.validated([_within(plan, fold[1])], grids), strict=True
    )
    squares = [
        next(split_errors(outer, each.model, grid))[1][0, errors.pick(each.rule)]
        for each, grid, errors in tuned
    ]
    return np.hstack(squares)


def _within(plan: Plan, split: int) -> Plan:
    """Give the folds inside one split's training set."""
    pairs = plan.inner[0]
    which, side = np.nonzero(pairs.outer == split)
    left_out, serves = pairs.left_out[which], pairs.serves[which, side]
    splits = Splits(left_out, np.where(serves, left_out, -1))
    return replace(plan, splits=splits.take(np.flatnonzero(serves.any(axis=1))))


def _stitched(like: list[OuterErrors], picked: list[Floats], inner: Floats) -> list[OuterErrors]:
    """Share out among the analyses every response's errors, as they were picked fold by fold."""
    by_analysis = zip(like, np.split(np.array(picked), len(like), axis=1), strict=True)
    return [replace(each, errors=errors, inner=inner) for each, errors in by_analysis]


def _grid(model: Model, batch: Batch) -> Grid:
    return model.method.grid(model.view(batch).problem)


def _narrowed(sample: Rows, columns: Ints) -> Sample:
    assert isinstance(sample, Sample)
    by_column = ("unpenalized", "x_shift", "divisors", "source_magnitudes")
    whole = {name: getattr(sample.layout, name) for name in by_column}
    layout = replace(sample.layout, **{k: v[columns] for k, v in whole.items() if v is not None})
    return replace(sample, x=sample.x[:, columns], layout=layout)
