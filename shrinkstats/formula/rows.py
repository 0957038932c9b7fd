"""Choose the rows that a fit can use, and explain those that it cannot."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError, FormulaError
from shrinkstats.formula.cells import present
from shrinkstats.formula.chunks import Chunks
from shrinkstats.formula.expressions import Call, Evaluator, Expression, Inputs, walk
from shrinkstats.formula.tables import SourceTable, finite_rows, row_label
from shrinkstats.formula.values import Block, Factor
from shrinkstats.notes import Note, note

NO_ROWS: Ints = np.empty(0, dtype=int)


class UsableRows:
    """The rows of a table that are complete, have some weight and are not excluded.

    Attributes
    ----------
    complete, keep
        Which of the table's rows have every value, and which are usable.
    positions, index
        Where the usable rows stand in the table, and their labels.
    for_terms, for_fixed
        What the terms read from those rows, and what the responses and offsets read.
    """

    def __init__(
        self,
        table: SourceTable,
        plain: Ints,
        for_terms: list[Expression],
        for_fixed: list[Expression],
        extras: dict[str, pd.Series],
        missing: str,
        excluded: Ints = NO_ROWS,
    ) -> None:
        self.table, self.extras = table, extras
        self.plain = Chunks(table, plain, is_whole_design=not for_terms)
        self._read = read = [Inputs.read(table, for_terms), Inputs.read(table, for_fixed)]
        self.complete = self._complete_rows(missing)
        self.keep, self.n_weightless = self.complete.copy(), 0
        self.keep[excluded] = False
        if "weights" in extras:
            weightless = self.keep & (extras["weights"].to_numpy() == 0)
            self.keep &= ~weightless
            self.n_weightless = int(weightless.sum())
        self.positions, self.index = np.flatnonzero(self.keep), table.frame.index
        if not self.keep.all():
            self.index = self.index[self.positions]
            read = [inputs.take(self.positions) for inputs in read]
        self.for_terms, self.for_fixed = read

    @property
    def n_dropped(self) -> int:
        """The number of incomplete rows."""
        return len(self.complete) - int(self.complete.sum())

    def review(self) -> list[Note]:
        """Refuse a table without usable rows, and give notes on those that were left out."""
        if not self.complete.any():
            raise DataError(
                f"No row is complete. Values are missing: {self._gaps()}. Leave such columns out."
            )
        if not self.keep.any():
            raise DataError("No rows are left once those excluded or of weight zero are set aside.")
        notes = weightless_notes(self.n_weightless)
        if self.complete.mean() < 0.5:  # as with a column of remarks
            notes.append(note("mostly_incomplete", gaps=self._gaps()))
        return notes

    def _complete_rows(self, missing: str) -> Bools:
        """Return which rows have every value. An infinite one is an error, not a gap."""
        table, complete = self.table, self.plain.finite_rows()
        for inputs in self._read:
            complete &= inputs.complete()
        for column in self.extras.values():
            complete &= present(column)
        if complete.all():
            return complete

        for positions, rows, values in _numeric_parts(self.plain, self._read):
            suspects = np.flatnonzero(~complete[rows])
            if (infinite := np.isinf(values[suspects])).any():
                row, column = np.argwhere(infinite)[0]
                raise DataError(
                    f"Column {table.header[positions[column]]!r} is infinite in row "
                    f"{row_label(table.frame.index[rows], suspects[row])}. Correct it, or set it "
                    "to NaN to leave the row out."
                )
        if missing == "raise":
            row = row_label(table.frame.index, int(complete.argmin()))
            raise DataError(
                f"Values are missing, first in row {row}: {self._gaps()}. "
                'Fill them in, or use missing="drop" to leave those rows out.'
            )
        return complete

    def _gaps(self) -> str:
        """List the columns that lack the most values."""
        table, plain = self.table, self.plain
        counts = np.zeros(len(table.header), dtype=int)
        counts[plain.positions] = sum(np.isnan(values).sum(axis=0) for _, values in plain)
        for inputs in self._read:
            counts[inputs.positions] = np.isnan(inputs.numbers).sum(axis=0)
            for position in [*inputs.factors, *inputs.cells]:
                counts[position] = (~present(table.column(position))).sum()
        worst = {table.header[at]: counts[at] for at in np.argsort(-counts, kind="stable")[:5]}
        worst |= {column.name: (~present(column)).sum() for column in self.extras.values()}
        return ", ".join(f"{count:,} in {name!r}" for name, count in worst.items() if count)


def weightless_notes(count: int) -> list[Note]:
    """Say how many rows had no weight, if any."""
    return [note("weightless", count=count)] if count else []


def _numeric_parts(plain: Chunks, read: list[Inputs]) -> Iterator[tuple[Ints, slice, Floats]]:
    yield from ((plain.positions, rows, values) for rows, values in plain)
    yield from ((inputs.positions, slice(None), inputs.numbers) for inputs in read)


def check_finite(
    values: Floats, names: Callable[[], Sequence[str] | pd.Index], index: pd.Index
) -> None:
    """Refuse computed columns that are not finite; ``names`` returns their labels."""
    if not (finite := finite_rows(values)).all():
        row = int(finite.argmin())
        column = int(np.isfinite(values[row]).argmin())
        others = f" and {(~finite).sum() - 1:,} more" * bool((~finite).sum() > 1)
        raise DataError(
            f"{names()[column]} is not finite in row {row_label(index, row)}{others}, as comes of "
            "a log or root of zero or less, a division by zero, or a flat spectrum. Change the "
            "term, or leave out those rows."
        )


def check_rows_stand_alone(expressions: list[Expression], evaluate: Evaluator) -> None:
    """Refuse a user's function whose result for a row depends on the other rows.

    Such a function would be recomputed from the new rows at prediction.
    """
    n_rows = len(evaluate.inputs.numbers)
    for call in walk(expressions):
        if not (isinstance(call, Call) and call.is_users):
            continue
        together = evaluate(call)
        samples = [[0], [n_rows // 2], [n_rows - 1], list(range(n_rows))[:: -(n_rows // 50 + 2)]]
        for rows in map(np.array, samples if isinstance(together, Block | Factor) else []):
            alone = Evaluator(evaluate.inputs.take(rows), evaluate.functions, evaluate.states)
            try:
                agrees = _same(together, alone(call), rows)
            except FormulaError:
                agrees = False
            if not agrees:
                raise FormulaError(
                    f"{call.label} gives a row another value when the other rows change, so it "
                    "could not be repeated on new rows. Use center(), scale(), mean() and the "
                    "like, which remember what they learn, or a formulaic stateful_transform."
                )


def _same(together: Block | Factor, alone: object, rows: Ints) -> bool:
    if isinstance(together, Factor):
        return isinstance(alone, Factor) and np.array_equal(
            alone.recoded(together.levels)[0], together.codes[rows]
        )
    expected = together.values[rows]
    if not isinstance(alone, Block) or alone.values.shape != expected.shape:
        return False
    size = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(alone.values, expected, rtol=1e-6, atol=1e-9 * size, equal_nan=True)
