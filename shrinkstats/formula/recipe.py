"""What a fit remembers of its formula, so as to treat new rows as it treated its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError, UnavailableError
from shrinkstats.formula import other_axis
from shrinkstats.formula import state as saving
from shrinkstats.formula.blocks import TermBlock
from shrinkstats.formula.diagnosis import why_absent
from shrinkstats.formula.expressions import (
    Call,
    Columns,
    Evaluator,
    Expression,
    Inputs,
    calls_of,
    columns_read,
)
from shrinkstats.formula.filling import Filling, has_predictors
from shrinkstats.formula.functions import Function
from shrinkstats.formula.layout import TermLayout, distinct_names
from shrinkstats.formula.tables import SourceTable, as_frame, as_slice, finite_rows
from shrinkstats.formula.values import Level, State
from shrinkstats.formula.variables import Variable

Inverse = Callable[[Floats], Floats]


class NewRows(NamedTuple):
    """The design of new rows; those that are not ``complete`` are NaN throughout."""

    x: Floats
    offset: Floats | None
    index: pd.Index  # type: ignore[assignment]
    complete: Bools


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """A formula with its columns, levels and learned state, but no training rows.

    ``states`` is what the terms learned, by the label of each call; ``fixed_states`` is the
    same for the responses and offsets, which are not learned again in each fold.
    ``filling`` fills gaps in the numeric predictors, if the fit had any to fill.
    """

    formula: str
    intercept: bool
    layout: TermLayout
    responses: list[Variable]
    offsets: list[Variable]
    states: dict[str, State]
    fixed_states: dict[str, State]
    functions: dict[str, Function]
    filling: Filling | None = None

    def __repr__(self) -> str:
        return f"<Recipe {self.formula!r:.70}, {self.n_columns} columns>"

    @property
    def learns(self) -> bool:
        """Whether the terms hold state that was learned from the rows."""
        return bool(self.states) or self.filling is not None

    @property
    def n_columns(self) -> int:
        """The number of columns, without the intercept."""
        return self.layout.n_columns

    @property
    def names(self) -> pd.Index:
        """The unique labels of the columns."""
        return self.layout.names

    @property
    def term_of_column(self) -> Ints:
        """For each column, the number of its term, counting from 0."""
        return self.layout.term_of_column

    @property
    def term_names(self) -> list[str]:
        """For each term, its label."""
        return self.layout.term_names

    @property
    def is_indicator(self) -> Bools:
        """Which columns code only factors and booleans."""
        return self.layout.is_indicator

    @property
    def unpenalized(self) -> Bools:
        """Which columns belong to the terms named in ``unpenalized``, or are a smooth's line."""
        return self.layout.unpenalized

    @property
    def blocks(self) -> tuple[TermBlock, ...]:
        """The sets of columns that have a penalty of their own, in the design's order."""
        return self.layout.blocks

    @property
    def axis(self) -> Floats:
        """For each column, the wavelength in its header, or NaN."""
        return self.layout.axis

    @property
    def response_names(self) -> list[str]:
        """The labels of the columns of y; for a class, ``name[level]``."""
        return distinct_names([name for response in self.responses for name in response.labels()])

    @property
    def classes(self) -> tuple[Level, ...] | None:
        """The classes, in the order of the columns of y, if the response is a class."""
        return self.responses[0].levels if self.responses else None

    @property
    def levels(self) -> dict[str, tuple[Level, ...]]:
        """The levels of each factor, by its label."""
        variables = [*self.responses, *self.layout.variables.values()]
        return {v.expression.label: v.levels for v in variables if v.levels is not None}

    @property
    def inverse_response(self) -> tuple[Inverse | None, ...]:
        """For each column of y, the function that returns it to its original scale, if any."""
        return tuple(_inverse(v.expression) for v in self.responses for _ in range(v.width()))

    @property
    def original_response_names(self) -> list[str]:
        """The labels of the columns of y after `inverse_response`."""
        return distinct_names([name for v in self.responses for name in _untransformed(v).labels()])

    @property
    def input_names(self) -> pd.Index:
        """The names of the numeric columns that the right side reads."""
        return self.layout.header[as_slice(self._input_positions)]

    def inputs(self, new: Any) -> Floats:
        """Return the columns ``input_names`` of new rows as they are, NaN where missing."""
        return self._table(new, self._input_positions).numbers(self._input_positions)

    def filled(self, inputs: Floats) -> Floats:
        """Fill the gaps in `inputs` as the fit filled its own. A row needs some predictor."""
        if self.filling is None or not np.isnan(inputs).any():
            return inputs
        inputs = np.array(inputs)
        at = np.searchsorted(self._input_positions, self.filling.positions)
        rows = np.flatnonzero(has_predictors(inputs[:, at], self.layout.expressions))
        inputs[np.ix_(rows, at)] = self.filling.fill(inputs[np.ix_(rows, at)])
        return inputs

    def transform(self, new: Any, inputs: Floats | None = None) -> NewRows:
        """Return the design of new rows, with ``inputs`` in place of the columns ``input_names``.

        A row is incomplete if it has a gap that is not filled, or a term that is not finite.
        """
        if inputs is None and self._resamples:
            table = SourceTable(as_frame(new), self.layout.header)
            if (table.where[self._input_positions] < 0).any():
                layout = other_axis.reading(self.layout, table)
                return replace(self, layout=layout, filling=None)._rows(new, None)  # noqa: SLF001
        return self._rows(new, inputs)

    def _rows(self, new: Any, inputs: Floats | None) -> NewRows:
        layout, expressions = self.layout, self._right_expressions
        needed = columns_read(expressions, "factor", "cells", "gaps", "optional")
        if inputs is None:
            needed = np.concatenate([self._input_positions, needed])
        table = self._table(new, needed)
        n_rows = len(table.frame)
        if inputs is not None and inputs.shape != (n_rows, len(self._input_positions)):
            raise DataError("inputs needs a row for each new row and a column for each input name.")
        if self.filling is not None:
            given = table.numbers(self._input_positions) if inputs is None else inputs
            inputs = self.filled(given)

        def numbers(positions: Ints) -> Floats:
            if inputs is None:
                return table.numbers(positions)
            return inputs[:, as_slice(np.searchsorted(self._input_positions, positions))]

        x, offset = numbers(layout.plain), None
        complete = finite_rows(x)
        if expressions:
            read = Inputs.read(table, expressions, numbers)
            complete &= read.complete()
            x, offset = self._compute(x, read, complete)
            complete &= finite_rows(x) & (offset is None or np.isfinite(offset))
        if not complete.all():
            x = x if expressions else x.copy(order="K")
            x[~complete] = np.nan
            offset = None if offset is None else np.where(complete, offset, np.nan)
        return NewRows(x, offset, table.frame.index, complete)

    def response(self, new: Any) -> Floats | None:
        """Return y for new rows, NaN where missing, or None if they lack its columns."""
        table = SourceTable(as_frame(new), self.layout.header)
        expressions = [response.expression for response in self.responses]
        if not expressions or (table.where[columns_read(expressions)] < 0).any():
            return None
        parts = []
        for response in self.responses:
            read = Inputs.read(table, [response.expression])
            parts.append(np.full((len(table.frame), response.width()), np.nan))
            if len(rows := np.flatnonzero(read.complete())):
                evaluate = Evaluator(read.take(rows), self.functions, self.fixed_states)
                parts[-1][rows] = side_by_side([response], evaluate)
        y = np.hstack(parts)
        return np.where(np.isfinite(y), y, np.nan)

    def to_state(self) -> dict[str, Any]:
        """Return the recipe as JSON values and numeric arrays, in nested dicts and lists."""
        return saving.dump({name: getattr(self, name) for name in self.__dataclass_fields__})

    @classmethod
    def from_state(cls, state: Any, context: Mapping[str, Any] | None = None) -> "Recipe":
        """Rebuild a recipe, running no code from ``state``; the user's functions are in context."""
        return cls(**saving.load(state, context or {}))

    @property
    def _right_expressions(self) -> list[Expression]:
        return [*self.layout.expressions, *(offset.expression for offset in self.offsets)]

    @cached_property
    def _resamples(self) -> bool:
        return bool(calls_of(self.layout.expressions, ["resample"]))

    @cached_property
    def _input_positions(self) -> Ints:
        is_input = np.zeros(len(self.layout.header), dtype=bool)
        is_input[self.layout.plain] = True
        is_input[columns_read(self._right_expressions, "number", "boolean")] = True
        return np.flatnonzero(is_input)

    def _table(self, new: Any, needed: Ints) -> SourceTable:
        table = SourceTable(as_frame(new), self.layout.header)
        if len(absent := needed[table.where[needed] < 0]):
            name = table.header[absent[0]]
            others = f" (nor {len(absent) - 1:,} more that the fit uses)" * (len(absent) > 1)
            raise DataError(
                f"The new rows have no column {name!r}{others}.{why_absent(name, table)}"
            )
        return table

    def _compute(self, plain: Floats, read: Inputs, usable: Bools) -> tuple[Floats, Floats | None]:
        """Return x and the offset, computed on the usable rows and arbitrary on the others."""
        x = np.zeros((len(plain), self.n_columns), order="F")
        offset = np.zeros(len(x)) if self.offsets else None
        if usable.any():
            if not usable.all():  # a usable row stands in for the others, which saves a copy of x
                read = read.take(np.where(usable, np.arange(len(x)), usable.argmax()))
            x[:, as_slice(self.layout.plain_at)] = plain
            evaluate, variables = (
                Evaluator(read, self.functions, self.states),
                self.layout.variables,
            )
            self.layout.fill(x, {at: evaluate(v.expression) for at, v in variables.items()})
            if self.offsets:
                evaluate = Evaluator(read, self.functions, self.fixed_states)
                offset = side_by_side(self.offsets, evaluate).sum(axis=1)
        return x, offset


def check_measured(recipe: Recipe, what: str) -> None:
    """Refuse what would take filled gaps for measured values."""
    if recipe.filling is not None:
        raise UnavailableError(
            f"{what} would take the filled gaps as measured. Use conf_int() or inference(), which "
            'allow for them, or refit(missing="drop").'
        )


def side_by_side(variables: list[Variable], evaluate: Evaluator) -> Floats:
    """Return the columns of some variables as one new matrix."""
    parts = [variable.columns(evaluate(variable.expression)) for variable in variables]
    return np.hstack([np.empty((len(evaluate.inputs.numbers), 0)), *parts], dtype=np.float64)


def _unchanged(y: Floats) -> Floats:
    return y


def _exp10(y: Floats) -> Floats:
    return 10.0**y


def _square(roots: Floats) -> Floats:
    """Undo a square root. A negative prediction of one stands for zero."""
    return np.square(np.maximum(roots, 0.0))


_INVERSES: dict[str, Inverse] = {
    "log": np.exp,
    "log10": _exp10,
    "log2": np.exp2,
    "log1p": np.expm1,
    "sqrt": _square,
}


def _untransformed(response: Variable) -> Variable:
    call = response.expression
    if isinstance(call, Call) and _inverse(call) not in (None, _unchanged):
        return replace(response, expression=call.args[0])
    return response


def _inverse(expression: Expression) -> Inverse | None:
    match expression:
        case Columns() | Call(function="lod", is_users=False):
            return _unchanged
        case Call(function=name, args=(inner,), is_users=False) if not expression.keywords:
            if _inverse(inner) is _unchanged:
                return _INVERSES.get(name.removeprefix("np."))
    return None
