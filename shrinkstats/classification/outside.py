"""Judge a classifier on outside rows, some of which may be of classes that it has not seen."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints, ratio
from shrinkstats.errors import DataError
from shrinkstats.formula import Recipe
from shrinkstats.formula.expressions import Evaluator, Inputs
from shrinkstats.formula.tables import SourceTable

UNLABELLED = "(unlabelled)"


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What a classifier says of some rows.

    Attributes
    ----------
    assigned
        Each row's class; the number of classes if it has none, and -1 if it is incomplete.
    accepted
        Which classes take each row, (rows, classes).
    """

    assigned: Ints
    accepted: Bools


@dataclass(frozen=True, eq=False)
class Outcome:
    """The complete rows of a test set. ``labels`` are the fit's classes, and then any others."""

    labels: list[Any]
    true: Ints
    assigned: Ints
    accepted: Bools
    usable: Bools

    @classmethod
    def of(cls, recipe: Recipe, classes: list[Any], test: pd.DataFrame, said: Verdicts) -> Self:
        """Read the true classes beside the verdicts."""
        true, others = _true_classes(recipe, test)
        usable = (true >= 0) & (said.assigned >= 0)
        if not usable.any():
            raise DataError("No row of the test set has both its class and all of the predictors.")
        labels = [*classes, *others]
        return cls(labels, true[usable], said.assigned[usable], said.accepted[usable], usable)

    @property
    def counts(self) -> Floats:
        """The rows by true label and assigned class, with a last column for none."""
        counts = np.zeros((len(self.labels), self.accepted.shape[1] + 1))
        np.add.at(counts, (self.true, self.assigned), 1)
        return counts

    def rates(self) -> dict[str, float]:
        """Give the errors among the fit's own classes, and each one's two rates."""
        size = self.accepted.shape[1]
        known, member = self.counts[:size], self.true[:, None] == np.arange(size)
        right, totals = np.diagonal(known), known.sum(axis=1)
        rates = {"error": np.nan, "balanced_error": np.nan}
        if totals.any():
            rates["error"] = float(1 - right.sum() / totals.sum())
            rates["balanced_error"] = float(1 - (right[totals > 0] / totals[totals > 0]).mean())
        for name, among in (("sensitivity", member), ("specificity", ~member)):
            shares = ratio((among & (self.accepted == member)).sum(0), among.sum(0), np.nan)
            rates |= {f"{name}[{self.labels[k]}]": float(shares[k]) for k in range(size)}
        return rates


def _true_classes(recipe: Recipe, test: pd.DataFrame) -> tuple[Ints, list[Any]]:
    """Number the rows' labels, -1 where missing, and list those that are not the fit's classes."""
    if recipe.classes is None:
        return np.ones(len(test), dtype=int), [UNLABELLED]
    expression, table = recipe.responses[0].expression, SourceTable(test, recipe.layout.header)
    if recipe.response(test.iloc[:0]) is None:
        raise DataError(
            f"The test set needs the true class, {expression.label}. Without it, use predict."
        )
    read, true = Inputs.read(table, [expression]), np.full(len(test), -1)
    if not len(rows := np.flatnonzero(read.complete())):
        return true, []
    factor = Evaluator(read.take(rows), recipe.functions, recipe.fixed_states)(expression)
    others = factor.recoded(recipe.classes)[1]
    true[rows] = factor.recoded([*recipe.classes, *others])[0]
    return true, others
