"""Build the design of a fit from a formula and a table."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.formula import describe, diagnosis, screening, sides
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.coding import lay_out
from shrinkstats.formula.design import Design
from shrinkstats.formula.expressions import Evaluator, Expression, Inputs, columns_read, walk
from shrinkstats.formula.extras import read_extras
from shrinkstats.formula.filling import GappyRows, Missing, fillable
from shrinkstats.formula.recipe import Recipe
from shrinkstats.formula.response_rows import one_by_one
from shrinkstats.formula.rows import NO_ROWS, UsableRows, check_rows_stand_alone
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.tables import SourceTable, as_frame
from shrinkstats.formula.text import formula_text
from shrinkstats.formula.values import State
from shrinkstats.notes import Note, note


def build_design(
    formula: str,
    data: Any,
    *,
    one_hot: bool,
    response: Literal["numeric", "class", "none"] = "numeric",
    context: Mapping[str, Any] | None = None,
    missing: Missing = "drop",
    extras: Mapping[str, object] | None = None,
    unpenalized: str | Sequence[str] | None = None,
    screen: bool = True,
    only: int | None = None,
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
    missing : {"drop", "raise", "impute"}
        What to do with incomplete rows.
    extras : mapping, optional
        For each option such as "weights" or "groups", a column's name or a value for each row.
    unpenalized : str or sequence of str, optional
        Terms to flag in ``recipe.unpenalized``. Factors among them are treatment-coded.
    screen : bool
        Refuse a table that seems to have been misread; see `shrinkstats.formula.screening`.
    only : int, optional
        Keep just this response, on the rows where it is known. The others are still no predictors.

    Examples
    --------
    >>> data = {"y": [1, 2, 4, 3], "x": [1, 10, 100, None], "g": ["a", "b", "a", "b"]}
    >>> design = build_design("y ~ log10(x) + g", data, one_hot=False)
    >>> list(design.recipe.names), design.x.tolist(), design.n_dropped
    (['log10(x)', 'g[T.b]'], [[0.0, 0.0], [1.0, 1.0], [2.0, 0.0]], 1)
    """
    formula = formula_text(formula)
    table = SourceTable(as_frame(data))
    if not len(table.frame):
        raise DataError(f"The table has no rows.{diagnosis.ANOTHER_SHEET}")
    builder = Builder.of(formula, table, one_hot, response, context, missing, extras, unpenalized)
    builder = replace(builder, only=only)
    with builder.hinting():
        design = builder.build(screen=screen, detach=True)
    diagnosis.warn_of_names_read_as_operators(parse(formula), table)
    return design


def check_context(context: object) -> None:
    """Refuse a context that is not a mapping."""
    if not isinstance(context, Mapping | None):
        raise OptionError('context must be a dict, such as {"my_function": my_function}.')


@dataclass(frozen=True, eq=False)
class Builder:
    """The arguments of :func:`build_design`, kept so that a subset can be built the same way.

    Attributes
    ----------
    extras, reserved
        The options' values on the table's rows, and the positions of the columns that they name.
    states, n_rows
        For a table that stands for a larger one: what calls have learned from that, by label,
        and how many usable rows it has.
    joins
        As for `Binder`.
    only
        The one response to keep, by its place among `one_by_one`.
    """

    formula: str
    table: SourceTable
    one_hot: bool
    response: str
    context: dict[str, Any]
    missing: str
    extras: dict[str, pd.Series]
    reserved: list[int]
    unpenalized: str | Sequence[str] | None
    states: Mapping[str, State] = field(default_factory=dict)
    n_rows: int | None = None
    joins: bool = True
    only: int | None = None

    @classmethod
    def of(
        cls,
        formula: str,
        table: SourceTable,
        one_hot: bool,
        response: str,
        context: Mapping[str, Any] | None,
        missing: str,
        extras: Mapping[str, object] | None,
        unpenalized: str | Sequence[str] | None,
    ) -> Self:
        """Check the arguments, and read the options that have a value for each row."""
        if missing not in get_args(Missing):
            raise OptionError(f'missing must be "drop", "raise" or "impute", not {missing!r}.')
        check_context(context)
        columns, reserved = read_extras(extras or {}, table)
        builder = cls(
            formula, table, one_hot, response, {}, missing, columns, reserved, unpenalized
        )
        with builder.hinting():
            words = parse(formula).words
        # Only what the formula mentions is kept, so that a design pickles with globals() too.
        used = {w.value: context[w.value] for w in words if context and w.value in context}
        # A later edit to a list of knots, say, must not change a refit.
        mutable = (list, dict, np.ndarray, pd.Series)
        used = {name: deepcopy(v) if isinstance(v, mutable) else v for name, v in used.items()}
        return replace(builder, context=used)

    @contextmanager
    def hinting(self) -> Iterator[None]:
        """Add to an error in the formula that a column's name may need backticks."""
        try:
            yield
        except FormulaError as error:
            if hint := diagnosis.backtick_hint(self.formula, self.table):
                raise FormulaError(f"{error}{hint}") from None
            raise

    def bind(self) -> tuple[Binder, list[Expression], sides.RightSide]:
        """Tie the formula's names to the table, giving the responses and the right side."""
        syntax, binder = parse(self.formula), Binder(self.table, self.context, self.joins)
        binder.selectable[self.reserved] = False
        # Taking a repeated name out of a selector takes out all of its columns.
        named = {word.value for word in syntax.words} if self.table.repeated else set()
        for position, name in self.table.repeated.items():
            binder.selectable[position] &= name not in named or name == self.table.names[position]
        responses = sides.bind_left(binder, syntax, self.response)
        right = sides.bind_right(binder, syntax, responses)
        return binder, responses if self.only is None else [one_by_one(responses)[self.only]], right

    def build(self, excluded: Ints = NO_ROWS, screen: bool = False, detach: bool = False) -> Design:
        """Bind the names, choose the rows, learn from them, and only then make the columns.

        ``detach`` is for a table that still shares the user's memory.
        """
        binder, responses, right = self.bind()
        unpenalized = sides.bind_unpenalized(binder, self.unpenalized, right)
        for_terms, for_fixed = list(right.expressions.values()), [*responses, *right.offsets]
        if screen:
            is_class = self.response == "class"
            screening.screen_columns(binder, right.plain, for_terms, for_fixed, is_class)
        usable = UsableRows(
            self.table, right.plain, for_terms, for_fixed, self.extras, self.missing, excluded
        )
        notes, n_rows = usable.review(), self.n_rows or len(usable.positions)
        if screen and self.n_rows is None:
            swept = screening.swept_up(self.formula, binder, right.plain, for_terms)
            screening.screen_values(screening.screen_rows(usable), self.table.header, swept)

        gappy, inputs = self._gappy(usable, for_terms), usable.for_terms
        if gappy is not None:
            inputs = gappy.put_in(inputs)
            notes.append(gappy.note(self.table.header))
        terms = self._learner(inputs, for_terms, binder, notes)
        fixed = self._learner(usable.for_fixed, for_fixed, binder, notes)
        y_variables = describe.responses(responses, fixed, self.response == "class", n_rows)
        offsets = [describe.offset(offset, fixed) for offset in right.offsets]
        values = {number: terms(expression) for number, expression in right.expressions.items()}
        variables = {n: describe.term(right.expressions[n], v, terms) for n, v in values.items()}
        check_rows_stand_alone(for_fixed, fixed)
        check_rows_stand_alone(for_terms, terms)
        if screen:
            screening.screen_factors(variables, binder.named, n_rows)
        if not len(excluded):
            describe.warn_of_single_levels(variables)

        layout = lay_out(
            self.table.header, right, variables, unpenalized, self.one_hot, len(usable.positions)
        )
        recipe = Recipe(
            self.formula, right.intercept, layout, y_variables, offsets,
            terms.states, fixed.states, binder.functions, gappy.filling if gappy else None,
        )  # fmt: skip
        design = Design.of(recipe, usable, values, fixed, gappy)
        if detach:
            read = [*columns_read([*for_terms, *for_fixed]), *self.reserved]
            plain, plain_at = layout.plain, layout.plain_at
            if gappy is not None:  # filled columns cannot stand for the table's
                read, plain, plain_at = [*read, *plain], plain[:0], plain_at[:0]
            self.table.detach(design.x, usable.keep, plain, plain_at, read)
        return replace(
            design,
            notes=(*dict.fromkeys(notes), *[note("own_rows")] * (self.only is not None)),
            builder=self,
            excluded=excluded,
            _inputs=terms.inputs.copy() if recipe.learns else None,
        )

    def _gappy(self, usable: UsableRows, for_terms: list[Expression]) -> GappyRows | None:
        """Give the numeric predictors of the usable rows, if they have gaps to fill."""
        if self.missing != "impute":
            return None
        positions = fillable(usable.plain.positions, for_terms)
        rows = self.table.numbers(positions)[usable.positions]
        has_gaps = np.isnan(rows).any()
        return GappyRows.of(rows, positions, for_terms, self.table.header) if has_gaps else None

    def _learner(
        self, inputs: Inputs, expressions: list[Expression], binder: Binder, notes: list[Note]
    ) -> Evaluator:
        labels = [node.label for node in walk(expressions)] if self.states else []
        given = {label: dict(self.states[label]) for label in labels if label in self.states}
        return Evaluator(inputs, binder.functions, given, slice(None), notes)
