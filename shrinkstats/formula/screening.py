"""The screen: refuse a table that could be fitted, but almost surely does not hold what was meant.

``screen=False`` turns off all that is called from here, and nothing else.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shrinkstats.arrays import Ints
from shrinkstats.errors import DataError
from shrinkstats.formula import diagnosis, labels
from shrinkstats.formula.binding import Binder
from shrinkstats.formula.cells import quote
from shrinkstats.formula.expressions import Call, Columns, Expression, columns_read
from shrinkstats.formula.functions import FACTOR_MAKERS
from shrinkstats.formula.rows import UsableRows
from shrinkstats.formula.summary_rows import check_no_summary_rows
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.value_screen import Findings
from shrinkstats.formula.variables import Variable

_FEW = 1000  # names, which Python looks through more quickly than pandas


def screen_columns(
    binder: Binder,
    plain: Ints,
    terms: list[Expression],
    responses: list[Expression],
    is_class: bool,
) -> None:
    """Judge the headers and the text of the columns in use, before any row is read."""
    table = binder.table
    _check_not_shifted(table)
    is_selected = np.zeros(len(table.header), dtype=bool)
    is_selected[plain] = is_selected[columns_read(terms)] = True
    is_selected[list(binder.named)] = False
    _check_have_names(table, np.flatnonzero(is_selected))
    classes = list(_undeclared_factors(responses)) if is_class else []
    for position in dict.fromkeys(_undeclared_factors([*responses, *terms])):
        if separator := diagnosis.wrong_separator(table) * (len(table.names) == 1):
            raise DataError(f"The table has only one column.{separator}")
        column = table.column(position)
        if position not in classes:
            labels.check_not_numbers(column)
        labels.check_no_look_alikes(column)


def screen_factors(variables: dict[int, Variable], named: set[int], n_rows: int) -> None:
    """Judge the factors by their levels on the usable rows."""
    for number, variable in variables.items():
        if variable.levels is not None and isinstance(variable.expression, Columns):
            name = variable.expression.label
            labels.check_not_identifier(name, len(variable.levels), n_rows, number in named)


def screen_rows(usable: UsableRows, at_an_end: bool = True) -> Findings:
    """Judge the rows at the ends of a table or partition, and note what its columns hold."""
    findings = Findings.of(usable)
    table, columns = usable.table, findings.positions
    is_numeric = ~table.is_other[table.where[columns]]
    if at_an_end:
        check_no_summary_rows(table, columns[is_numeric], usable.positions)
    return findings


def screen_values(findings: Findings, header: pd.Index, swept: Ints) -> None:
    """Judge the numbers of the whole table; ``swept`` are the columns that only ``.`` chose."""
    findings.check_no_codes(header)
    findings.check_no_running_number(header, swept)


def swept_up(formula: str, binder: Binder, plain: Ints, terms: list[Expression]) -> Ints:
    """Give the columns that ``.`` brought in among other predictors, and that are not named."""
    read = np.union1d(plain, columns_read(terms)) if terms else plain
    if len(read) < 2 or not any(word.typed == "." for word in parse(formula).words):
        return read[:0]
    return read[~np.isin(read, list(binder.named))]


def _undeclared_factors(expressions: list[Expression]) -> Iterator[int]:
    """Yield the columns that are read as factors without ``factor()`` or the like."""
    for expression in expressions:
        match expression:
            case Columns(kind="factor"):
                yield int(expression.positions[0])
            case Call():
                is_declared = expression.function in (*FACTOR_MAKERS, "<Random>")
                arguments = [*expression.args[is_declared:], *expression.keywords.values()]
                yield from _undeclared_factors(arguments)


def _check_not_shifted(table: SourceTable) -> None:
    """Refuse a frame whose rows had one field more than its header, which shifts every name."""
    frame, index = table.frame, table.frame.index
    if index.name is not None or index.dtype.kind == "M" or index.nlevels > 1:
        return
    if index.dtype.kind in "iu" and not index.equals(pd.RangeIndex(1, len(index) + 1)):
        return  # what is left of pandas' own numbers, which start at 0
    if frame.shape[1] > 1 and frame.iloc[:, -1].isna().all():
        raise DataError(
            f"The last column, {table.names[-1]!r}, is empty and the index holds data. Rows that "
            "end in a separator shift every name by one column: read the file with "
            "index_col=False. If the names are right, drop the empty column or pass screen=False."
        )


def _check_have_names(table: SourceTable, selected: Ints) -> None:
    """Refuse a column without a header that a selector swept up."""
    names = table.names
    if not len(selected) or (
        len(names) <= _FEW and names[0] and "Unnamed: " not in str(names.tolist())
    ):
        return
    unnamed = table.names.str.startswith("Unnamed: ")
    unnamed = np.r_[unnamed[0] or not table.names[0], unnamed[1:]]  # polars leaves it blank
    for position in selected[unnamed[selected]][:1]:
        name = table.names[position]
        if table.column(position).isna().all():
            cause = "is empty and has no header, as when rows end in a separator: drop it"
        elif position == 0:
            cause = "looks like a saved row index: read the file with index_col=0"
        else:
            cause = "has no header: name it, or check the file for a title row"
        raise DataError(f"Column {name!r} {cause}, or leave it out with - {quote(name)}.")
