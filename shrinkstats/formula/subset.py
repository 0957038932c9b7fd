"""Read the ``subset`` option: a condition, a mask, or index labels."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools
from shrinkstats.errors import FormulaError, OptionError
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.expressions import Evaluator, Inputs
from shrinkstats.formula.syntax import Leaf, parse
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.values import Block

_FORMS = (
    'Give a condition such as "age > 40", the name of a column of True and False, a mask such as '
    "data.age > 40, or index labels."
)


def meeting(condition: str, table: SourceTable) -> Bools:
    """Find the rows that meet a condition in the formula language. One with a gap does not."""
    try:
        syntax = parse(f"I({condition})")
        match syntax.left, syntax.right:
            case [], [(_, Leaf() as leaf)]:
                binder = Binder(table, {})
                expression = binder.expression(int(binder.variables(leaf, syntax)[0]))
            case _:
                raise FormulaError("Its brackets do not match.")
        inputs = Inputs.read(table, [expression])
        rows = np.flatnonzero(inputs.complete())
        value = Evaluator(inputs.take(rows), {}, {}, slice(None))(expression)
    except FormulaError as error:
        raise OptionError(f"Cannot use subset={condition!r}. {error}") from None
    if not (isinstance(value, Block) and value.indicator and value.values.shape[1] == 1):
        raise OptionError(f"subset={condition!r} is not true or false for each row. {_FORMS}")
    met = np.zeros(len(table.frame), dtype=bool)
    met[rows] = value.values[:, 0] == 1
    return met


def is_mask(given: Any) -> bool:
    """Tell a mask from a list of labels."""
    return pd.api.types.infer_dtype(given if np.ndim(given) == 1 else [], skipna=True) == "boolean"


def labelled(given: Any, index: pd.Index) -> Bools:
    """Find the rows that have these index labels."""
    if not pd.api.types.is_list_like(given) or getattr(given, "ndim", 1) != 1:
        raise OptionError(f"subset cannot be a {type(given).__name__}. {_FORMS}")
    labels = pd.Index(list(given))
    if len(absent := labels[~labels.isin(index)]):
        raise OptionError(f"subset names {absent[0]}, which is not the label of a row. {_FORMS}")
    if labels.has_duplicates and index.is_unique:
        raise OptionError("subset repeats a row's label. For a mask of 0 and 1, add .astype(bool).")
    return np.asarray(index.isin(labels))


def as_mask(column: pd.Series) -> pd.Series:
    """Read a column of True and False, or of 1 and 0. A gap is False."""
    known = column.notna()
    if not column[known].isin([0, 1, False, True]).all():
        raise OptionError(f"The column {column.name!r} is not True or False in each row. {_FORMS}")
    return column.astype(object).where(known, False).astype(bool)
