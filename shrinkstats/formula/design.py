"""The arrays that a fit works on, and how they are made again for a fold or a subset."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.formula.expressions import Evaluator, Inputs, walk
from shrinkstats.formula.recipe import Recipe
from shrinkstats.formula.rows import check_finite
from shrinkstats.formula.tables import Table


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """The numbers that a fit works on.

    Attributes
    ----------
    recipe : Recipe
        Names the columns, and repeats their making on new rows.
    x, y : ndarray
        The predictors, (n, p) without an intercept, and the responses, (n, q).
    offset : ndarray or None
        The sum of the ``offset()`` terms; it has not been subtracted from ``y``.
    index, positions
        The labels of the rows used, and where they stand in the table.
    n_dropped : int
        How many rows were left out as incomplete.
    extras : dict of ndarray
        Weights, groups and the like, on the rows used.
    notes : tuple of str
        Sentences for the summary.
    """

    recipe: Recipe
    x: Floats
    y: Floats
    offset: Floats | None
    index: pd.Index
    positions: Ints
    n_dropped: int
    extras: dict[str, np.ndarray]
    notes: tuple[str, ...]
    _table: Table
    _rebuild: Callable[[Ints], "Design"]
    _excluded: Ints
    _inputs: Inputs | None

    @property
    def table(self) -> pd.DataFrame:
        """The rows used, with all of the user's columns."""
        frame = self._table.frame.set_axis(self._table.labels, axis=1)
        return frame if len(self.positions) == len(frame) else frame.iloc[self.positions]

    def relearn(self, train: Ints) -> tuple[Recipe, Floats]:
        """Learn the terms' state from the rows ``train`` alone; return it, and x for all rows."""
        if self._inputs is None:
            return self.recipe, self.x
        layout, learned = self.recipe.layout, self.recipe.states
        learners = {
            number
            for number, variable in layout.variables.items()
            if any(node.label in learned for node in walk([variable.expression]))
        }
        products = [p for p in layout.products if learners.intersection(p.variables)]
        is_all_new = sum(p.stop - p.start for p in products) == layout.n_columns
        x = np.empty_like(self.x) if is_all_new else self.x.copy(order="K")
        evaluate = Evaluator(self._inputs, self.recipe.functions, {}, np.asarray(train))
        needed = {number for product in products for number in product.variables}
        layout.fill(x, {n: evaluate(layout.variables[n].expression) for n in needed}, products)
        check_finite(x, lambda: layout.names, self.index)
        return replace(self.recipe, states=evaluate.states), x

    def without(self, rows: Ints) -> "Design":
        """Return the design built afresh without some of its rows, given by position."""
        return self._rebuild(np.concatenate([self._excluded, self.positions[rows]]))
