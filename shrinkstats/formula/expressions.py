"""Expressions whose names are bound to columns, and their evaluation on rows of a table.

They are interpreted node by node: nothing in a formula or a saved model reaches ``eval``.
"""

import functools
import inspect
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import ShrinkstatsError
from shrinkstats.formula.cells import present, to_factor, to_numbers
from shrinkstats.formula.functions import FUNCTIONS, Function
from shrinkstats.formula.tables import SourceTable, as_slice, finite_rows
from shrinkstats.formula.values import Block, Factor, Site, State, cannot_compute
from shrinkstats.notes import Note

# "gaps" is 1 where a cell is missing, and "optional" is a number that may be. Neither costs a row.
Kind: TypeAlias = Literal["number", "boolean", "factor", "cells", "gaps", "optional"]


@dataclass(frozen=True, eq=False)
class Columns:
    """Columns of the table, by position in the training header, and how they are to be read."""

    label: str
    positions: Ints
    kind: Kind
    is_selection: bool = False
    breaks: tuple[int, ...] = ()  # where a spectrum's second and later stretches start


@dataclass(frozen=True, eq=False)
class Constant:
    """A literal, or a value copied from the user's context."""

    label: str
    value: Any


@dataclass(frozen=True, eq=False)
class Call:
    """A function or operator applied to expressions; ``is_users`` if it came from the context."""

    label: str
    function: str
    args: tuple["Expression", ...] = ()
    keywords: dict[str, "Expression"] = field(default_factory=dict)
    is_users: bool = False


Expression: TypeAlias = Columns | Constant | Call


def walk(expressions: Iterable[Expression]) -> Iterator[Expression]:
    """Yield the expressions and everything inside them."""
    for expression in expressions:
        yield expression
        if isinstance(expression, Call):
            yield from walk([*expression.args, *expression.keywords.values()])


def calls_of(expressions: Iterable[Expression], names: Container[str]) -> list[Call]:
    """List the calls of our own functions with these names."""
    calls = (node for node in walk(expressions) if isinstance(node, Call))
    return [call for call in calls if call.function in names and not call.is_users]


def columns_read(expressions: Iterable[Expression], *kinds: Kind) -> Ints:
    """Return the sorted positions of the columns that are read, or read as one of ``kinds``."""
    leaves = [leaf for leaf in walk(expressions) if isinstance(leaf, Columns)]
    positions = [leaf.positions for leaf in leaves if not kinds or leaf.kind in kinds]
    if not positions:
        return np.empty(0, dtype=int)
    return np.flatnonzero(np.bincount(np.concatenate(positions)))


@dataclass(frozen=True)
class Inputs:
    """The columns that some expressions read, each in the form in which it is read."""

    header: pd.Index
    positions: Ints
    numbers: Floats
    factors: dict[int, Factor]
    cells: dict[int, pd.Series]
    optional: dict[int, pd.Series] = field(default_factory=dict)

    @classmethod
    def read(
        cls,
        table: SourceTable,
        expressions: list[Expression],
        numbers: Callable[[Ints], Floats] | None = None,
    ) -> "Inputs":
        """Read from ``table``, taking the numeric columns from ``numbers`` if that is given."""
        positions = columns_read(expressions, "number", "boolean")
        return cls(
            table.header,
            positions,
            (numbers or table.numbers)(positions),
            {at: to_factor(table.column(at)) for at in columns_read(expressions, "factor")},
            {at: table.column(at) for at in columns_read(expressions, "cells")},
            {at: table.column(at) for at in columns_read(expressions, "gaps", "optional")},
        )

    def complete(self) -> Bools:
        """Return which rows have a usable value in every column."""
        complete = finite_rows(self.numbers)
        for factor in self.factors.values():
            complete &= factor.codes >= 0
        for column in self.cells.values():
            complete &= present(column)
        return complete

    def copy(self) -> "Inputs":
        """Return a copy that shares no memory with the table."""
        cells = {at: column.copy() for at, column in self.cells.items()}
        optional = {at: column.copy() for at, column in self.optional.items()}
        return replace(self, numbers=self.numbers.copy("K"), cells=cells, optional=optional)

    def take(self, rows: Ints) -> "Inputs":
        """Return a copy of some rows."""
        return replace(
            self,
            numbers=self.numbers[rows],
            factors={at: replace(f, codes=f.codes[rows]) for at, f in self.factors.items()},
            cells={at: column.iloc[rows] for at, column in self.cells.items()},
            optional={at: column.iloc[rows] for at, column in self.optional.items()},
        )

    def __getitem__(self, columns: Columns) -> Block | Factor | pd.DataFrame:
        if columns.kind == "factor":
            return self.factors[columns.positions[0]]
        if columns.kind == "cells":
            return pd.concat([self.cells[at] for at in columns.positions], axis=1)
        if columns.kind in ("gaps", "optional"):
            read = _gaps if columns.kind == "gaps" else _numbers
            values = np.column_stack([read(self.optional[at]) for at in columns.positions])
        else:
            values = self.numbers[:, as_slice(np.searchsorted(self.positions, columns.positions))]
        indicator = columns.kind in ("boolean", "gaps")
        if columns.is_selection:
            names = self.header.take(columns.positions).tolist()
            return Block(values, names, separate=True, indicator=indicator, breaks=columns.breaks)
        return Block(values, indicator=indicator)


def _gaps(column: pd.Series) -> Floats:
    return (~present(column)).astype(np.float64)


def _numbers(column: pd.Series) -> Floats:
    is_numeric = column.dtype.kind in "fiub"
    return column.to_numpy(np.float64, na_value=np.nan) if is_numeric else to_numbers(column)


@dataclass(frozen=True)
class Evaluator:
    """Evaluates expressions on ``inputs``, learning from the rows ``train`` what ``states`` lack.

    ``states`` is keyed by the label of a call, and is added to only while ``train`` is given.
    In a fold, ``of_all_rows`` holds the states that were learned from all the rows, and
    ``known`` the values of slow calls that learn nothing.
    """

    inputs: Inputs
    functions: Mapping[str, Function]
    states: dict[str, State]
    train: Ints | slice | None = None
    notes: list[Note] = field(default_factory=list)
    of_all_rows: Mapping[str, State] = field(default_factory=dict)
    known: Mapping[Expression, Any] = field(default_factory=dict)

    def __call__(self, expression: Expression) -> Any:
        """Return a block, a factor, raw cells or a constant."""
        if isinstance(expression, Constant):
            return expression.value
        if isinstance(expression, Columns):
            return self.inputs[expression]
        if expression in self.known:
            return self.known[expression]
        args = [self(arg) for arg in expression.args]
        keywords = {name: self(arg) for name, arg in expression.keywords.items()}
        label = expression.label
        state, of_all_rows = self.states.get(label, {}), self.of_all_rows.get(label, {})
        site = Site(label, state, self.train, self.notes, of_all_rows)
        try:
            with np.errstate(all="ignore"):  # results are checked for being finite instead
                value = self._apply(expression, args, keywords, site)
        except ShrinkstatsError:
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise cannot_compute(label, error) from error
        if site.state:
            self.states[label] = site.state
        return value

    def _apply(self, call: Call, args: list[Any], keywords: dict[str, Any], site: Site) -> Any:
        if call.is_users:
            n_rows = len(self.inputs.numbers)
            return _call_users(self.functions[call.function], args, keywords, site, n_rows)
        if call.function == "cbind":
            args = [_named(arg, source.label) for arg, source in zip(args, call.args, strict=True)]
        function = FUNCTIONS[call.function]
        return function(*args, **keywords, **({"_site": site} if _takes_site(function) else {}))


def _named(value: Any, label: str) -> Any:
    """Give a block's columns names that still make sense beside other columns."""
    if not isinstance(value, Block) or value.separate:
        return value
    return replace(value, names=[f"{label}[{name}]" for name in value.names or []] or [label])


@functools.cache
def _takes_site(function: Function) -> bool:
    return "_site" in inspect.signature(function).parameters


def _call_users(
    function: Function, args: list[Any], keywords: dict[str, Any], site: Site, n_rows: int
) -> Any:
    """Call a function from the context, which may be one of formulaic's stateful transforms."""

    def call(rows: Ints | slice, **state: State) -> Any:
        named = {name: _for_user(value, rows) for name, value in keywords.items()}
        return function(*(_for_user(arg, rows) for arg in args), **named, **state)

    if not getattr(function, "__is_stateful_transform__", False):
        result = call(slice(None))
    else:
        if not site.state and site.train is not None:
            call(site.train, _state=site.state)
        result = call(slice(None), _state=site.state)
    if not any(
        isinstance(arg, Block | Factor | pd.DataFrame) for arg in [*args, *keywords.values()]
    ):
        return result
    if np.ndim(result) not in (1, 2) or len(result) != n_rows:
        raise ValueError("the function must return a value, or a row of values, for each row")
    return _from_user(result, args[0] if args else None, site.label)


def _for_user(value: Any, rows: Ints | slice) -> Any:
    """Return a copy of one column as a Series, and of several as a matrix."""
    if isinstance(value, Block):
        values = value.values[rows].copy()
        return pd.Series(values[:, 0]) if value.names is None else values
    if isinstance(value, pd.DataFrame):
        return value.iloc[rows, 0].reset_index(drop=True)
    if isinstance(value, Factor):
        return pd.Series(np.array(value.levels, dtype=object)[value.codes[rows]]).infer_objects()
    return value


def _from_user(result: Any, source: Any, label: str) -> Block | Factor:
    if np.ndim(result) == 1:
        column = pd.Series(getattr(result, "__wrapped__", result), name=label).infer_objects()
        if column.dtype.kind in "fiub":
            values = column.to_numpy(np.float64, na_value=np.nan)[:, None]
            return Block(values, indicator=column.dtype.kind == "b")
        if ((factor := to_factor(column)).codes < 0).any():
            raise ValueError("the function returned a missing level")
        return factor
    values = np.asarray(result, dtype=np.float64)
    if isinstance(source, Block) and source.values.shape == values.shape:
        return replace(source, values=values, indicator=False)
    names = result.columns if isinstance(result, pd.DataFrame) else range(1, values.shape[1] + 1)
    return Block(values, [str(name) for name in names])
