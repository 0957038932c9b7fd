"""The table's columns whose effects can be asked for, by their positions in the training header."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import FormulaError, OptionError, suggestion
from shrinkstats.formula.build import Builder
from shrinkstats.formula.expressions import Call, Columns, Expression, columns_read
from shrinkstats.formula.functions import FACTOR_MAKERS
from shrinkstats.formula.recipe import Recipe
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.variables import Variable


def expressions_of(recipe: Recipe) -> list[Expression]:
    """List all that the right side computes, offsets included."""
    return [*recipe.layout.expressions, *(offset.expression for offset in recipe.offsets)]


def find_columns(recipe: Recipe, given: Any) -> Ints:
    """Find columns that the right side reads, by their names or by selectors."""
    header = recipe.layout.header
    used = np.union1d(recipe.layout.plain, columns_read(expressions_of(recipe))).astype(int)
    found: list[int] = []
    for item in given if pd.api.types.is_list_like(given) else [given]:
        name = str(item)
        named = np.flatnonzero(header == name) if name in header else _selected(header, name)
        if not len(own := named[np.isin(named, used)]):
            shown = ", ".join(map(repr, header[used[:6]])) + ", ..." * (len(used) > 6)
            raise OptionError(
                f"{name!r} is not among the table's columns that the predictors are made from."
                + (suggestion(name, header[used]) or f" They are {shown}.")
                + " For coefficients, use contrast()."
            )
        found += own.tolist()
    if not found:
        raise OptionError("Name at least one column.")
    return np.array(list(dict.fromkeys(found)))


def _selected(header: pd.Index, text: str) -> Ints:
    """Read text as the right side of a formula; nothing unless it is made of plain columns."""
    blank = SourceTable(pd.DataFrame(np.zeros((1, len(header))), columns=header))
    try:
        right = Builder.of(f"~ {text}", blank, True, "none", None, "drop", None, None).bind()[2]
    except FormulaError:
        return np.empty(0, dtype=int)
    return right.plain[:0] if right.expressions else right.plain


def is_factor(recipe: Recipe, column: int) -> bool:
    """Tell whether the formula reads a column as levels, or as true and false."""
    return column in columns_read(expressions_of(recipe), "factor", "boolean")


def factor_of(recipe: Recipe, column: int) -> tuple[int, Variable] | None:
    """Find the variable, with its number, whose levels are a column's own values."""
    for number, variable in recipe.layout.variables.items():
        inner = variable.expression
        while isinstance(inner, Call) and inner.function in FACTOR_MAKERS and not inner.is_users:
            if "labels" in inner.keywords or not inner.args:
                break
            inner = inner.args[0]
        if isinstance(inner, Columns) and variable.levels and list(inner.positions) == [column]:
            return number, variable
    return None
