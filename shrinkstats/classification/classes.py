"""What both classifiers know of their training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.new_rows.calibration import remembered
from shrinkstats.analysis.study import Study
from shrinkstats.analysis.tuning import QUICK_NESTING, RELEARNING_PER_CELL, filling_cost, plans_of
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import DataError
from shrinkstats.methods.components import FIRST_FACTORS
from shrinkstats.methods.grid import Grid
from shrinkstats.notes import Note, note
from shrinkstats.validation.nested import count_fits

# In the multiplications that `Method.cost` counts.
_PER_SCORE = 1500
MEMBER = "member"


@dataclass(frozen=True, eq=False)
class ClassFacts:
    """Each class's number of rows, with the folds' description and any notes."""

    counts: Ints
    n_dropped: int
    folds: str
    notes: tuple[Note, ...]

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self.counts.sum())


@dataclass(frozen=True, eq=False)
class Confusion:
    """Rows by true class and assigned class; a last column holds those assigned to none.

    Attributes
    ----------
    counts
        Numbers of rows, (classes, classes + 1), averaged over repeats.
    weights
        Given as their total weights. A cell can hold a single row, so only each class's share that
        is right is kept, with the rest in the last column.
    """

    counts: Floats
    weights: Floats

    def __post_init__(self) -> None:
        totals = self.weights.sum(axis=1)
        right = ratio(np.diagonal(self.weights), totals)
        object.__setattr__(self, "weights", np.c_[np.diag(right), (totals > 0) - right])

    @property
    def errors(self) -> Floats:
        """The weighted share of each class that is not assigned to it; NaN if none was tested."""
        return 1 - ratio(np.diagonal(self.weights), self.weights.sum(axis=1), np.nan)

    @property
    def balanced_error(self) -> float:
        """The mean of `errors`."""
        known = self.errors[~np.isnan(self.errors)]
        return float(known.mean()) if len(known) else np.nan


@part("class_facts")
def class_facts(analysis: Analysis) -> ClassFacts:
    """Count the classes."""
    study, classes = analysis.study, observed(analysis)[0]
    folds, notes = "", list[Note]()
    if analysis.options.cv is not False:
        folds, notes = study.describe_folds()
        notes += _confined_classes(analysis, classes)
    return ClassFacts(np.bincount(classes), study.n_dropped, folds, (*notes, *study.notes()))


@part("class_nesting_is_quick")
def class_nesting_is_quick(analysis: Analysis) -> bool:
    """Judge from the sizes whether nested validation takes at most a few seconds."""
    plans, method, recipe = plans_of(analysis), analysis.method, analysis.recipe
    n, p, n_classes = analysis.study.n, recipe.n_columns, len(labels_of(analysis))
    n_models, grid = 1 if method.joint else n_classes, Grid({"ncomp": np.arange(FIRST_FACTORS)})
    per_fit = method.cost(n / n_models, p, grid) + recipe.learns * n * p * RELEARNING_PER_CELL
    per_fit += filling_cost(analysis)
    n_measured = n * sum(len(plan.outer.splits) for plan in plans)
    scoring = n_measured * n_classes * min(p, FIRST_FACTORS) * _PER_SCORE
    return bool(count_fits(plans, "min") * n_models * per_fit + scoring <= QUICK_NESTING)


def labels_of(analysis: Analysis) -> tuple[Any, ...]:
    """Give the classes. Without a left side, the rows are all of one class."""
    return analysis.recipe.classes or (MEMBER,)


def observed(analysis: Analysis) -> tuple[Ints, Floats]:
    """Give each row's class, by number, and its weight."""
    design = analysis.study.design
    return _class_numbers(analysis.study), design.weights


@remembered
def _class_numbers(study: Study) -> Ints:
    indicators = study.design.y
    return (indicators @ np.arange(indicators.shape[1])).astype(int)


def confusion_of(analysis: Analysis, rows: Ints, assigned: Ints, n_rounds: int = 1) -> Confusion:
    """Tabulate the classes given to these rows; the number of classes stands for none."""
    classes, weights = observed(analysis)
    size = len(labels_of(analysis))
    cells = classes[rows] * (size + 1) + assigned
    tables = (np.bincount(cells, w, size * (size + 1)) for w in (None, weights[rows]))
    return Confusion(*(table.reshape(size, size + 1) / n_rounds for table in tables))


def sum_by_class(classes: Ints, values: Floats, size: int) -> Floats:
    """Add up a value of each row within each of ``size`` classes."""
    return np.bincount(classes, values, size).astype(float)


def error_rates(
    analysis: Analysis, rows: Ints, wrong: np.ndarray, n_rounds: int = 1
) -> tuple[Floats, Floats, Floats]:
    """Give each class's share of ``wrong`` (entries, candidates), its variance, and its weight.

    The first two are (classes, candidates). The variance is binomial.
    """
    classes, weights = observed(analysis)
    classes, weights, size = classes[rows], weights[rows], len(labels_of(analysis))
    totals = sum_by_class(classes, weights, size)
    sums = np.column_stack([sum_by_class(classes, weights * each, size) for each in wrong.T])
    rates = ratio(sums, totals[:, None]).clip(max=1.0)
    inverse_size = n_rounds * ratio(sum_by_class(classes, weights**2, size), totals**2)
    return rates, rates * (1 - rates) * inverse_size[:, None], totals


def _confined_classes(analysis: Analysis, classes: Ints) -> list[Note]:
    """Name the classes that lie in one fold; refuse folds that leave no class to learn from."""
    labels, names = plans_of(analysis)[0].blocks.labels, labels_of(analysis)
    confined = [str(name) for k, name in enumerate(names) if not np.ptp(labels[classes == k])]
    if len(confined) == len(names):
        raise DataError(
            "Each class lies in a single fold, so none can be predicted when it is held out. "
            "groups and cv should label samples or batches, not the classes."
        )
    return [note("confined_classes", names=tuple(confined))] if confined else []
