"""Apply one formula to a table that is seen a partition at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints, slices
from shrinkstats.errors import DataError, LimitError
from shrinkstats.formula import partition_scaling
from shrinkstats.formula.build import Builder
from shrinkstats.formula.cells import classify
from shrinkstats.formula.design import Design
from shrinkstats.formula.expressions import (
    Call,
    Columns,
    Evaluator,
    Expression,
    columns_read,
)
from shrinkstats.formula.extras import read_extras
from shrinkstats.formula.functions import FACTOR_MAKERS, Function
from shrinkstats.formula.recipe import Recipe
from shrinkstats.formula.rows import UsableRows
from shrinkstats.formula.screening import swept_up
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.values import Factor

MOST_LEVELS = 5_000
# Numbers in the design of one window of rows.
_WINDOW = 12_000_000


@dataclass(frozen=True, eq=False)
class Reader:
    """What a formula reads from each partition.

    Attributes
    ----------
    plain, for_terms, for_fixed
        The columns that are copied as they are; the terms' variables; the responses and offsets.
    extras
        The columns that options such as ``weights`` name.
    width
        About how many columns the design has.
    swept
        The columns that only ``.`` chose.
    """

    header: pd.Index
    plain: Ints
    for_terms: list[Expression]
    for_fixed: list[Expression]
    functions: dict[str, Function]
    extras: dict[str, object]
    missing: str
    width: int
    swept: Ints

    @classmethod
    def of(cls, builder: Builder, extras: dict[str, object]) -> Self:
        """Bind the formula to a table that need have no rows."""
        with builder.hinting():
            binder, responses, right = builder.bind()
        for_terms, for_fixed = list(right.expressions.values()), [*responses, *right.offsets]
        return cls(
            builder.table.header, right.plain, for_terms, for_fixed, binder.functions, extras,
            builder.missing, len(right.plain) + len(columns_read([*for_terms, *for_fixed])),
            swept_up(builder.formula, binder, right.plain, for_terms),
        )  # fmt: skip

    def following(self, recipe: Recipe) -> Self:
        """Read the columns as a recipe does, which has seen what they hold."""
        return replace(
            self,
            plain=recipe.layout.plain,
            for_terms=recipe.layout.expressions,
            for_fixed=[variable.expression for variable in (*recipe.responses, *recipe.offsets)],
            width=max(self.width, recipe.n_columns),
        )

    @property
    def expressions(self) -> list[Expression]:
        """Everything that is evaluated."""
        return [*self.for_terms, *self.for_fixed]

    @property
    def columns(self) -> Ints:
        """The positions of all the columns that are read."""
        named = self.header.get_indexer(pd.Index(map(str, self.extras.values())))
        return np.unique(np.concatenate([self.plain, columns_read(self.expressions), named]))

    @property
    def factors(self) -> list[Expression]:
        """The variables that may have levels."""
        return list(filter(_may_have_levels, self.for_terms))

    def option(self, name: str, table: SourceTable) -> pd.Series:
        """Give the column that an option names."""
        return read_extras({name: self.extras[name]}, table)[0][name]

    def usable(self, frame: pd.DataFrame) -> UsableRows:
        """Find the rows that a fit can use."""
        table = SourceTable(frame, self.header)
        extras, _ = read_extras(self.extras, table)
        return UsableRows(table, self.plain, self.for_terms, self.for_fixed, extras, self.missing)

    def windows(self, frame: pd.DataFrame) -> Iterator[tuple[int, UsableRows]]:
        """Cut a partition into windows of bounded size, each with the position of its first row."""
        for window in slices(len(frame), _WINDOW // max(self.width, 8)):
            yield window.start, self.usable(frame.iloc[window])

    def design(self, recipe: Recipe, usable: UsableRows) -> Design:
        """Make the columns of some rows, learning nothing from them."""
        terms = Evaluator(usable.for_terms, recipe.functions, recipe.states)
        fixed = Evaluator(usable.for_fixed, recipe.functions, recipe.fixed_states)
        values = {n: terms(variable.expression) for n, variable in recipe.layout.variables.items()}
        return Design.of(recipe, usable, values, fixed)

    def representatives(self, usable: UsableRows) -> Ints:
        """Pick a few usable rows that show every level, giving their positions in the table."""
        n_rows = len(usable.positions)
        picked = [np.array([0, n_rows // 2, n_rows - 1])]
        for expression in self.factors:
            value = self._evaluator(usable, expression)(expression)
            if isinstance(value, Factor):
                picked.append(_first_of_each(value.codes, expression, usable.table))
        positions: Ints = usable.positions[np.unique(np.concatenate(picked))]
        return positions

    def spreads(self, usable: UsableRows) -> dict[str, partition_scaling.RunningSpread]:
        """Measure the columns that ``center`` and ``scale`` learn from, by the call's label."""
        spreads = {}
        for expression in self.expressions:
            for call in partition_scaling.scalings([expression]):
                values = self._evaluator(usable, expression)(call.args[0])
                spreads[call.label] = partition_scaling.RunningSpread.of(call, values)
        return spreads

    def _evaluator(self, usable: UsableRows, expression: Expression) -> Evaluator:
        inputs = usable.for_fixed if expression in self.for_fixed else usable.for_terms
        return Evaluator(inputs, self.functions, {})


def blank_table(meta: pd.DataFrame) -> SourceTable:
    """Make a table without rows. Its columns of text, with no cells to judge by, are factors."""
    text = [name for name, dtype in meta.dtypes.items() if pd.api.types.is_string_dtype(dtype)]
    return SourceTable(meta.astype(dict.fromkeys(text, "category")))


def _may_have_levels(expression: Expression) -> bool:
    match expression:
        case Columns(kind="factor") | Call(is_users=True):
            return True
        case Call(function="I", args=(inner,)):
            return _may_have_levels(inner)
    return isinstance(expression, Call) and expression.function in (
        *FACTOR_MAKERS,
        "<Random>",
        "cut",
    )


def _first_of_each(codes: Ints, expression: Expression, table: SourceTable) -> Ints:
    first = np.flatnonzero(~pd.Index(codes).duplicated())
    if len(first) <= MOST_LEVELS:
        return first
    if isinstance(expression, Columns):
        column = table.column(int(expression.positions[0]))
        if classify(column) == "number" and column.dtype == object:
            raise DataError(
                f"Column {expression.label!r} holds numbers as Python objects. "
                "Convert it with astype(float)."
            )
    raise LimitError(
        f"{expression.label} has more than {MOST_LEVELS:,} levels, the limit for a Dask frame. "
        "If it labels the samples, leave it out."
    )
