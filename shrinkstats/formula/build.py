"""Build the design of a fit from a formula and a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.formula import diagnosis, sides
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.cells import check_letter_case
from shrinkstats.formula.coding import lay_out
from shrinkstats.formula.expressions import Call, Columns, Evaluator, Expression, Inputs, walk
from shrinkstats.formula.extras import read_extras
from shrinkstats.formula.recipe import Recipe, side_by_side
from shrinkstats.formula.rows import check_finite, check_rows_stand_alone, complete_rows
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.tables import Chunks, Table, as_frame
from shrinkstats.formula.values import Block, Level, State
from shrinkstats.formula.variables import Variable


@dataclass(frozen=True, eq=False)
class _Request:
    """The arguments of :func:`build_design`, safe from later changes by the caller."""

    formula: str
    frame: pd.DataFrame
    one_hot: bool
    response: str
    context: dict[str, Any]
    missing: str
    extras: dict[str, pd.Series]
    reserved: list[int]
    unpenalized: str | Sequence[str] | None
    levels: Mapping[str, Sequence[Level]]
    states: Mapping[str, State]
    excluded: Ints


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
    _request: _Request
    _inputs: Inputs | None

    @property
    def table(self) -> pd.DataFrame:
        """The rows used, with all of the user's columns."""
        frame = self._request.frame
        is_whole = len(self.positions) == len(frame)
        return frame.copy(deep=False) if is_whole else frame.iloc[self.positions]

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
        excluded = np.concatenate([self._request.excluded, self.positions[rows]])
        return _build(replace(self._request, excluded=excluded), Table(self._request.frame))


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
    frame = as_frame(data)
    if not len(frame):
        raise DataError("The table has no rows.")
    table = Table(frame)
    try:
        words = parse(formula).words if context else ()
        used = {w.value: context[w.value] for w in words if context and w.value in context}
        columns, reserved = read_extras(extras or {}, table)
        request = _Request(
            *(formula, frame.copy(deep=False), one_hot, response, used, missing),
            *(columns, reserved, unpenalized, levels or {}, states or {}),
            excluded=np.empty(0, dtype=int),
        )
        design = _build(request, table)
    except FormulaError as error:
        if hint := diagnosis.backtick_hint(formula, table):
            raise FormulaError(f"{error}{hint}") from None
        raise
    diagnosis.warn_of_names_read_as_operators(parse(formula), table)
    diagnosis.check_not_shifted(table)
    diagnosis.check_no_total_row(design.x, design.y, design.index)
    return design


def _build(request: _Request, table: Table) -> Design:
    syntax, binder = parse(request.formula), Binder(table, request.context)
    binder.selectable[request.reserved] = False
    responses = sides.bind_left(binder, syntax, request.response)
    right = sides.bind_right(binder, syntax, responses)
    unpenalized = sides.bind_unpenalized(binder, request.unpenalized, right)

    plain = Chunks(table, right.plain)
    for_terms = Inputs.read(table, list(right.expressions.values()))
    for_fixed = Inputs.read(table, [*responses, *right.offsets])
    complete = complete_rows(table, plain, [for_terms, for_fixed], request.extras, request.missing)
    keep, notes = _rows_to_keep(complete, request)
    positions, index = np.flatnonzero(keep), table.frame.index
    if not keep.all():
        index = index[positions]
        for_terms, for_fixed = for_terms.take(positions), for_fixed.take(positions)

    fixed = Evaluator(for_fixed, binder.functions, _copy(request.states), slice(None), notes)
    terms = Evaluator(for_terms, binder.functions, _copy(request.states), slice(None), notes)
    y_variables = _describe_responses(responses, fixed, request)
    offsets = [_describe_offset(offset, fixed) for offset in right.offsets]
    values = {number: terms(expression) for number, expression in right.expressions.items()}
    variables = {
        number: _describe_term(expression, values[number], number in binder.named, request)
        for number, expression in right.expressions.items()
    }
    check_rows_stand_alone([*responses, *right.offsets], fixed)
    check_rows_stand_alone(list(right.expressions.values()), terms)

    layout = lay_out(
        *(table.header, right.terms, right.is_plain, variables, unpenalized),
        intercept=right.intercept,
        one_hot=request.one_hot,
        n_rows=len(positions),
    )
    recipe = Recipe(
        *(request.formula, right.intercept, layout, y_variables, offsets),
        *(terms.states, fixed.states, binder.functions),
    )
    x = np.empty((len(positions), layout.n_columns), order="C" if plain.by_rows else "F")
    plain.copy(keep, x, layout.plain_at)
    if layout.products:
        layout.fill(x, values)
        check_finite(x, lambda: layout.names, index)
    y, offset = side_by_side(y_variables, fixed), side_by_side(offsets, fixed)
    check_finite(y, lambda: recipe.response_names, index)
    check_finite(offset, lambda: [variable.expression.label for variable in offsets], index)
    return Design(
        *(recipe, x, y, offset.sum(axis=1) if offsets else None, index, positions),
        n_dropped=len(complete) - int(complete.sum()),
        extras={name: column.to_numpy()[positions] for name, column in request.extras.items()},
        notes=tuple(dict.fromkeys(notes)),
        _request=request,
        _inputs=replace(for_terms, numbers=for_terms.numbers.copy("K")) if recipe.learns else None,
    )


def _copy(states: Mapping[str, State]) -> dict[str, State]:
    return {label: dict(state) for label, state in states.items()}


def _rows_to_keep(complete: Bools, request: _Request) -> tuple[Bools, list[str]]:
    keep, notes = complete.copy(), []
    keep[request.excluded] = False
    if "weights" in request.extras:
        weightless = keep & (request.extras["weights"].to_numpy() == 0)
        keep &= ~weightless
        if count := int(weightless.sum()):
            notes.append(f"{count} row{'s' * (count > 1)} of weight zero left out.")
    if not keep.any():
        raise DataError("No rows are left once those excluded or of weight zero are set aside.")
    return keep, notes


def _describe_responses(
    responses: list[Expression], evaluate: Evaluator, request: _Request
) -> list[Variable]:
    values = [evaluate(response) for response in responses]
    if request.response != "class":
        variables = [Variable.describe(*pair) for pair in zip(responses, values, strict=True)]
        for variable in variables:
            if variable.levels is not None:
                raise DataError(
                    f"The response {variable.expression.label} is a factor, but this method needs "
                    "numbers. To predict a class, use plsda or simca."
                )
        return variables
    if len(responses) != 1:
        raise FormulaError("The left side must be one column that holds the class.")
    response, value = responses[0], values[0]
    label = response.label
    if isinstance(value, Block):
        response = Call(label, "factor", (response,))
        value = evaluate(response)
    variable = Variable.describe(response, value, request.levels.get(label))
    classes = variable.levels or ()
    if len(classes) < 2 or 2 < len(classes) == len(value.codes) and label not in request.levels:
        raise DataError(
            f"The response {label} has {len(classes):,} different values in {len(value.codes):,} "
            "rows. Classification needs two or more classes, with several rows in a class."
        )
    if isinstance(response, Columns):
        check_letter_case(label, classes)
    return [variable]


def _describe_offset(offset: Expression, evaluate: Evaluator) -> Variable:
    variable = Variable.describe(offset, evaluate(offset))
    if variable.levels is not None or variable.width() != 1:
        raise FormulaError(f"{offset.label} must be one numeric column.")
    return variable


def _describe_term(
    expression: Expression, value: Any, is_named: bool, request: _Request
) -> Variable:
    label = expression.label
    variable = Variable.describe(expression, value, request.levels.get(label))
    if variable.levels is not None and label not in request.levels and not len(request.excluded):
        if isinstance(expression, Columns):
            sides.check_not_identifier(label, len(variable.levels), len(value.codes), is_named)
        if len(variable.levels) == 1:
            diagnosis.warn(f"The factor {label} has only the level {variable.levels[0]!r}.")
    return variable
