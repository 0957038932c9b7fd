"""The arrays that a fit works on, and how they are made again for a fold or a subset."""

import contextlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError, FormulaError
from shrinkstats.formula.expressions import Evaluator, Expression, Inputs, calls_of, walk
from shrinkstats.formula.filling import GappyRows
from shrinkstats.formula.recipe import Recipe, side_by_side
from shrinkstats.formula.rows import NO_ROWS, UsableRows, check_finite
from shrinkstats.formula.tables import SourceTable, finite_rows
from shrinkstats.formula.values import State
from shrinkstats.notes import Note

if TYPE_CHECKING:
    from shrinkstats.formula.build import Builder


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
    notes : tuple of Note
        Facts for the summary.
    builder, excluded
        What built the design, and the positions in the table that it was told to leave out.
        A design that a ready recipe made has no builder.
    """

    recipe: Recipe
    x: Floats
    y: Floats
    offset: Floats | None
    index: pd.Index
    positions: Ints
    n_dropped: int
    extras: dict[str, np.ndarray]
    _table: SourceTable
    notes: tuple[Note, ...] = ()
    builder: "Builder | None" = None
    excluded: Ints = field(default_factory=NO_ROWS.copy)
    _inputs: Inputs | None = None
    _gappy: GappyRows | None = None

    @classmethod
    def of(
        cls,
        recipe: Recipe,
        usable: UsableRows,
        values: dict[int, Any],
        fixed: Evaluator,
        gappy: GappyRows | None = None,
    ) -> Self:
        """Make the columns, from the terms' values and an evaluator of responses and offsets."""
        layout, index, positions = recipe.layout, usable.index, usable.positions
        x = usable.plain.design(usable.keep, layout.n_columns, layout.plain_at)
        if gappy is not None:
            x[:, layout.plain_at] = gappy.columns(layout.plain)
        if layout.products:
            layout.fill(x, values)
            check_finite(x, lambda: layout.names, index)
        y, offset = side_by_side(recipe.responses, fixed), None
        check_finite(y, lambda: recipe.response_names, index)
        if recipe.offsets:
            offset = side_by_side(recipe.offsets, fixed).sum(axis=1)
            check_finite(offset[:, None], lambda: ["The offset"], index)
        extras = {name: column.to_numpy()[positions] for name, column in usable.extras.items()}
        return cls(
            recipe, x, y, offset, index, positions, usable.n_dropped, extras, usable.table,
            _gappy=gappy,
        )  # fmt: skip

    @property
    def weights(self) -> Floats:
        """The rows' precision weights: ones, unless some were given."""
        return self.extras.get("weights", np.ones(len(self.x)))

    @property
    def target(self) -> Floats:
        """What the predictors must explain: the responses less any offset."""
        return self.y if self.offset is None else self.y - self.offset[:, None]

    def take(self, rows: Ints | Bools) -> Self:
        """Keep some rows of the columns, with nothing left to learn in folds.

        The terms stay as they are, but any gaps are filled again from those rows.
        """
        x = self.refilled(np.arange(len(self.x))[rows])
        return replace(
            self,
            recipe=replace(self.recipe, states={}, filling=None),
            x=x[rows],
            _inputs=None,
            _gappy=None,
            y=self.y[rows],
            offset=None if self.offset is None else self.offset[rows],
            index=self.index[rows],
            positions=self.positions[rows],
            extras={name: values[rows] for name, values in self.extras.items()},
        )

    @property
    def attrs(self) -> dict[Any, Any]:
        """What the table says of itself."""
        return self._table.attrs

    @property
    def table(self) -> pd.DataFrame:
        """The rows used, with all of the user's columns."""
        frame = self._table.frame.set_axis(self._table.labels, axis=1)
        return frame if len(self.positions) == len(frame) else frame.iloc[self.positions]

    def relearn(self, train: Ints) -> tuple[Recipe, Floats]:
        """Learn the filling and the terms from the rows ``train``; return them, and x for all rows.

        A term that those rows cannot teach is left out of x, as zeros. A cell that is not finite
        under their state, as in ``log(x - min(x) + 1)``, gets its column's training mean.
        """
        return self._remade(train, {})

    def refilled(self, train: Ints) -> Floats:
        """Fill any gaps from the rows ``train`` alone, keeping the terms' state; return x."""
        return self.x if self._gappy is None else self._remade(train, self.recipe.states)[1]

    def _remade(self, train: Ints, states: dict[str, State]) -> tuple[Recipe, Floats]:
        if self._inputs is None:
            return self.recipe, self.x
        recipe, layout, learned = self.recipe, self.recipe.layout, self.recipe.states
        fold = replace(self._fold_evaluator, train=np.asarray(train), notes=[])
        if self._gappy is None:
            learners = {
                number
                for number, variable in layout.variables.items()
                if any(node.label in learned for node in walk([variable.expression]))
            }
            products = [p for p in layout.products if learners.intersection(p.variables)]
            is_all_new = sum(p.stop - p.start for p in products) == layout.n_columns
            x = np.empty_like(self.x) if is_all_new else self.x.copy(order="K")
        else:
            gappy, products, x = self._gappy.relearn(train), layout.products, np.empty_like(self.x)
            x[:, layout.plain_at] = gappy.columns(layout.plain)
            fold = replace(fold, inputs=gappy.put_in(self._inputs), known={})
            recipe = replace(recipe, filling=gappy.filling)
        values = {}
        for number in {number for product in products for number in product.variables}:
            variable = layout.variables[number]
            evaluate = replace(fold, states=dict(states))
            with contextlib.suppress(FormulaError, DataError):
                value = evaluate(variable.expression)
                variable.columns(value)  # refuses other columns or levels than those of all rows
                values[number], states = value, evaluate.states
        for product in products:
            if not values.keys() >= set(product.variables):
                x[:, product.start : product.stop] = 0.0
        layout.fill(x, values, [p for p in products if values.keys() >= set(p.variables)])
        if not finite_rows(x).all():
            known = np.ma.masked_invalid(x)
            x = np.where(known.mask, known[train].mean(axis=0).filled(0.0), x)
        return replace(recipe, states=learned | states), x

    @cached_property
    def _fold_evaluator(self) -> Evaluator:
        """Baselines are found row by row, which is too slow to repeat in each fold."""
        assert self._inputs is not None
        learned = self.recipe.states
        evaluate = Evaluator(self._inputs, self.recipe.functions, {}, of_all_rows=learned)
        known: dict[Expression, Any] = {
            call: evaluate(call)
            for call in calls_of(self.recipe.layout.expressions, ["baseline"])
            if not any(node.label in learned for node in walk([call]))
        }
        return replace(evaluate, known=known)
