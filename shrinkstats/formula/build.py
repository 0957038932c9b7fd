"""Build the design of a fit from a formula and a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Ints
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.formula import describe, diagnosis, sides
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.coding import lay_out
from shrinkstats.formula.design import Design
from shrinkstats.formula.expressions import Evaluator, Inputs
from shrinkstats.formula.extras import read_extras
from shrinkstats.formula.recipe import Recipe, side_by_side
from shrinkstats.formula.rows import (
    check_finite,
    check_rows_stand_alone,
    complete_rows,
    note_heavy_losses,
)
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.tables import Chunks, Table, as_frame
from shrinkstats.formula.values import Level, State


def build_design(
    formula: str,
    data: Any,
    *,
    one_hot: bool,
    response: Literal["numeric", "class", "none"] = "numeric",
    context: Mapping[str, Any] | None = None,
    missing: Literal["drop", "raise"] = "drop",
    extras: Mapping[str, object] | None = None,
    unpenalized: str | Sequence[str] | None = None,
    levels: Mapping[str, Sequence[Level]] | None = None,
    states: Mapping[str, State] | None = None,
) -> Design:
    """Turn a formula and a table into arrays.

    Parameters
    ----------
    formula : str
        As in R; see docs/formulas.md.
    data : table or dict
        Anything that :func:`as_frame` takes.
    one_hot : bool
        Give a factor a column for every level wherever shrinkage would otherwise depend on the
        reference level. If False, use treatment coding.
    response : {"numeric", "class", "none"}
        A class becomes 0/1 indicators. With "none", a left side is only kept out of selectors.
    context : mapping, optional
        The user's own functions and constants.
    missing : {"drop", "raise"}
        What to do with incomplete rows.
    extras : mapping, optional
        For each option such as "weights" or "groups", a column's name or a value for each row.
    unpenalized : str or sequence of str, optional
        Terms to flag in ``recipe.unpenalized``. Factors among them are treatment-coded.
    levels, states : mapping, optional
        Levels of factors and states of calls to use instead of learning them, keyed by label
        as in ``recipe.levels`` and ``recipe.states``.

    Examples
    --------
    >>> data = {"y": [1, 2, 4, 3], "x": [1, 10, 100, None], "g": ["a", "b", "a", "b"]}
    >>> design = build_design("y ~ log10(x) + g", data, one_hot=False)
    >>> list(design.recipe.names), design.x.tolist(), design.n_dropped
    (['log10(x)', 'g[T.b]'], [[0.0, 0.0], [1.0, 1.0], [2.0, 0.0]], 1)
    """
    if not isinstance(formula, str):
        raise FormulaError(
            f"The formula must be text such as 'y ~ a + b', not {type(formula).__name__}. "
            "The formula comes first, then the data."
        )
    if missing not in ("drop", "raise"):
        raise OptionError(f'missing must be "drop" or "raise", not {missing!r}.')
    if not isinstance(context, Mapping | None):
        raise OptionError('context must be a dict, such as {"my_function": my_function}.')
    table = Table(as_frame(data))
    if not len(table.frame):
        raise DataError("The table has no rows.")
    diagnosis.check_not_shifted(table)
    columns, reserved = read_extras(extras or {}, table)
    try:
        syntax = parse(formula)
        # Only what the formula mentions is kept, so that a design pickles with globals() too.
        used = {w.value: context[w.value] for w in syntax.words if context and w.value in context}
        builder = _Builder(
            formula, table, one_hot, response, used, missing, columns, reserved, unpenalized,
            levels or {}, states or {},
        )  # fmt: skip
        design = builder.build(excluded=np.empty(0, dtype=int))
    except FormulaError as error:
        if hint := diagnosis.backtick_hint(formula, table):
            raise FormulaError(f"{error}{hint}") from None
        raise
    diagnosis.warn_of_names_read_as_operators(syntax, table)
    diagnosis.check_no_total_row(design.x, design.y, design.index)
    return design


@dataclass(frozen=True, eq=False)
class _Builder:
    """The arguments of :func:`build_design`, kept so that a subset can be built the same way."""

    formula: str
    table: Table
    one_hot: bool
    response: str
    context: dict[str, Any]
    missing: str
    extras: dict[str, pd.Series]
    reserved: list[int]
    unpenalized: str | Sequence[str] | None
    levels: Mapping[str, Sequence[Level]]
    states: Mapping[str, State]

    def build(self, excluded: Ints) -> Design:
        """Bind the names, choose the rows, learn from them, and only then make the columns."""
        table, syntax, binder = self.table, parse(self.formula), Binder(self.table, self.context)
        binder.selectable[self.reserved] = False
        responses = sides.bind_left(binder, syntax, self.response)
        right = sides.bind_right(binder, syntax, responses)
        unpenalized = sides.bind_unpenalized(binder, self.unpenalized, right)

        plain = Chunks(table, right.plain, is_whole_design=not right.expressions)
        for_terms, for_fixed = list(right.expressions.values()), [*responses, *right.offsets]
        read = [Inputs.read(table, for_terms), Inputs.read(table, for_fixed)]
        complete = complete_rows(table, plain, read, self.extras, self.missing)
        keep, notes = self._rows_to_keep(complete, excluded)
        notes += note_heavy_losses(complete, table, plain, read, self.extras)
        positions, index = np.flatnonzero(keep), table.frame.index
        if not keep.all():
            index, read = index[positions], [inputs.take(positions) for inputs in read]

        terms, fixed = (self._learner(inputs, binder, notes) for inputs in read)
        y_variables = describe.responses(responses, fixed, self.response == "class", self.levels)
        offsets = [describe.offset(offset, fixed) for offset in right.offsets]
        values = {number: terms(expression) for number, expression in right.expressions.items()}
        variables = describe.terms(right.expressions, values, self.levels)
        check_rows_stand_alone(for_fixed, fixed)
        check_rows_stand_alone(for_terms, terms)
        if not len(excluded) and not self.levels:
            describe.check_factors(variables, binder.named, len(positions))

        layout = lay_out(table.header, right, variables, unpenalized, self.one_hot, len(positions))
        recipe = Recipe(
            self.formula, right.intercept, layout, y_variables, offsets,
            terms.states, fixed.states, binder.functions,
        )  # fmt: skip
        x = plain.design(keep, layout.n_columns, layout.plain_at)
        if layout.products:
            layout.fill(x, values)
            check_finite(x, lambda: layout.names, index)
        y, offset = side_by_side(y_variables, fixed), None
        check_finite(y, lambda: recipe.response_names, index)
        if offsets:
            offset = side_by_side(offsets, fixed).sum(axis=1)
            check_finite(offset[:, None], lambda: ["The offset"], index)
        return Design(
            recipe=recipe,
            x=x,
            y=y,
            offset=offset,
            index=index,
            positions=positions,
            n_dropped=len(complete) - int(complete.sum()),
            extras={name: column.to_numpy()[positions] for name, column in self.extras.items()},
            notes=tuple(dict.fromkeys(notes)),
            _table=table,
            _rebuild=self.build,
            _excluded=excluded,
            _inputs=replace(read[0], numbers=read[0].numbers.copy("K")) if recipe.learns else None,
        )

    def _learner(self, inputs: Inputs, binder: Binder, notes: list[str]) -> Evaluator:
        given = {label: dict(state) for label, state in self.states.items()}
        return Evaluator(inputs, binder.functions, given, slice(None), notes)

    def _rows_to_keep(self, complete: Bools, excluded: Ints) -> tuple[Bools, list[str]]:
        keep, notes = complete.copy(), []
        keep[excluded] = False
        if "weights" in self.extras:
            weightless = keep & (self.extras["weights"].to_numpy() == 0)
            keep &= ~weightless
            if count := int(weightless.sum()):
                rows = (
                    "1 row of weight zero was"
                    if count == 1
                    else f"{count} rows of weight zero were"
                )
                notes.append(f"{rows} left out.")
        if not keep.any():
            raise DataError("No rows are left once those excluded or of weight zero are set aside.")
        return keep, notes
