"""Describe the responses, offsets and terms from their training values, refusing unfit ones."""

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np

from shrinkstats.errors import DataError, FormulaError
from shrinkstats.formula.diagnosis import warn
from shrinkstats.formula.expressions import Call, Evaluator, Expression, calls_of
from shrinkstats.formula.functions import PRETREATMENTS
from shrinkstats.formula.values import Block
from shrinkstats.formula.variables import Variable

_NUDGE, _MARGIN = 1e-9, 32


def responses(
    expressions: list[Expression], evaluate: Evaluator, is_class: bool, n_rows: int
) -> list[Variable]:
    """Describe the left side."""
    if is_class:
        if len(expressions) != 1:
            raise FormulaError("The left side must be one column that holds the class.")
        return [_classes(expressions[0], evaluate, n_rows)]
    variables = [Variable.describe(expression, evaluate(expression)) for expression in expressions]
    for variable in variables:
        if variable.levels is not None:
            raise DataError(
                f"The response {variable.expression.label!r} is a factor, with levels such as "
                f"{variable.levels[0]!r}, but this method needs numbers. To predict a class, "
                "use plsda or simca."
            )
    return variables


def _classes(expression: Expression, evaluate: Evaluator, n_rows: int) -> Variable:
    label, value = expression.label, evaluate(expression)
    if isinstance(value, Block):
        expression = Call(label, "factor", (expression,))
        value = evaluate(expression)
    variable = Variable.describe(expression, value)
    classes = variable.levels or ()
    if 2 < len(classes) == n_rows:
        raise DataError(
            f"The response {label!r} has {len(classes):,} distinct values in {n_rows:,} rows. "
            "Classification needs several rows in a class."
        )
    return replace(variable, ordered=value.ordered)


def term(expression: Expression, value: Any, evaluate: Evaluator) -> Variable:
    """Describe a variable of the right side.

    A derivative is far smaller than the spectrum whose rounding errors it carries, and those could
    pass for rank. Their size is found by nudging the inputs of a few rows.
    """
    variable = Variable.describe(expression, value)
    if not (isinstance(value, Block) and calls_of([expression], PRETREATMENTS)):
        return variable
    rows = np.array([0, len(value.values) // 2, len(value.values) - 1])
    inputs = evaluate.inputs.take(rows)
    nudges = 1 + _NUDGE * np.sin(np.arange(inputs.numbers.size) ** 2.0).reshape(3, -1)
    inputs = replace(inputs, numbers=inputs.numbers * nudges)
    with contextlib.suppress(FormulaError, DataError):  # a nudge can make a level that is not one
        nudged = variable.columns(
            Evaluator(inputs, evaluate.functions, evaluate.states)(expression)
        )
        change = np.median(np.abs(np.nan_to_num(nudged - value.values[rows])))
        if change > 0:
            return replace(variable, magnitude=_MARGIN * 2.0 ** round(np.log2(change / _NUDGE)))
    return variable


def offset(expression: Expression, evaluate: Evaluator) -> Variable:
    """Describe an offset."""
    variable = Variable.describe(expression, evaluate(expression))
    if variable.levels is not None or variable.width() != 1:
        raise FormulaError(f"{expression.label} must be one numeric column.")
    return variable


def warn_of_single_levels(variables: dict[int, Variable]) -> None:
    """Warn of each factor that does not vary."""
    for variable in variables.values():
        if variable.levels is not None and len(variable.levels) == 1:
            name = variable.expression.label
            warn(f"The factor {name} has only one level, {variable.levels[0]!r}.")
