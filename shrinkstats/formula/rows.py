"""Choose the rows that a fit can use, and explain those that it cannot."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints, slices
from shrinkstats.errors import DataError, FormulaError
from shrinkstats.formula.cells import distinct_cells, present
from shrinkstats.formula.chunks import Chunks
from shrinkstats.formula.expressions import Call, Evaluator, Expression, Inputs, walk
from shrinkstats.formula.filling import fillable, has_predictors
from shrinkstats.formula.tables import CACHE_CELLS, SourceTable, finite_rows, row_label
from shrinkstats.formula.values import Block, Factor
from shrinkstats.notes import Note, note

NO_ROWS: Ints = np.empty(0, dtype=int)
_COLUMNS_LISTED = 6


class UsableRows:
    """The rows of a table that are complete, are in any subset, have weight and are not excluded.

    Attributes
    ----------
    complete, keep
        Which of the table's rows have every value that cannot be filled, and which are usable.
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
        self.complete = self._complete_rows(for_terms, fills=missing == "impute")
        self._wanted = extras["subset"].to_numpy(bool) if "subset" in extras else True
        self._lacking = ~self.complete & self._wanted
        self._check_incomplete_rows(missing)
        self.keep, self.n_weightless = self.complete & self._wanted, 0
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
        return int(self._lacking.sum())

    def review(self) -> list[Note]:
        """Refuse a table without usable rows, and give notes on those that were left out."""
        if not np.any(self._wanted):
            raise DataError("subset selects no rows.")
        if not (self.complete & self._wanted).any():
            raise DataError(
                f"No row is complete. Values are missing: {_listed(self.gaps())}. "
                "Leave such columns out."
            )
        if not self.keep.any():
            raise DataError("No rows are left once those excluded or of weight zero are set aside.")
        notes = left_out_notes(self.n_dropped, self.gaps(), self.n_weightless)
        if not np.all(self._wanted):
            notes.insert(0, note("subset", rows=int(np.sum(self._wanted)), of=len(self.keep)))
        return notes

    def gaps(self) -> Counter[str]:
        """Count the incomplete rows in which each column that is used has no value."""
        table, lacking = self.table, self._lacking
        if not lacking.any():
            return Counter()
        counts = np.zeros(len(table.header), dtype=int)
        counts[self.plain.positions] = sum(
            np.isnan(values[lacking[rows]]).sum(axis=0) for rows, values in self.plain
        )
        for inputs in self._read:
            counts[inputs.positions] = np.isnan(inputs.numbers[lacking]).sum(axis=0)
            for position, factor in inputs.factors.items():
                counts[position] = (factor.codes[lacking] < 0).sum()
            for position, column in inputs.cells.items():
                counts[position] = (~present(column)[lacking]).sum()
        gaps = dict(
            zip(table.header[counts > 0].tolist(), counts[counts > 0].tolist(), strict=True)
        )
        for column in self.extras.values():
            gaps[str(column.name)] = int((~present(column)[lacking]).sum())
        return +Counter(gaps)

    def extremes(self) -> tuple[Ints, Floats, Floats]:
        """Give the numeric columns that are read, responses first, and the range of each."""
        parts = [(self.plain.positions, self.plain.low, self.plain.high)]
        for inputs in self._read:
            raw = inputs.cells | inputs.optional
            blocks = [(np.array([at]), _as_numbers(cells)) for at, cells in raw.items()]
            for positions, values in [(inputs.positions, inputs.numbers), *blocks]:
                parts.append((positions, np.fmin.reduce(values), np.fmax.reduce(values)))
        positions, low, high = map(np.concatenate, zip(*parts[::-1], strict=True))
        if np.bincount(positions).max(initial=0) <= 1:
            return positions, low, high
        first = np.sort(np.unique(positions, return_index=True)[1])
        return positions[first], low[first], high[first]

    def numbers(self, positions: Ints, chosen: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Yield the ``chosen`` of some columns whole, a few at a time, NaN where not a number."""
        table = self.table
        is_text = table.is_other[table.where[positions[chosen]]]
        for at in chosen[is_text]:
            yield np.array([at]), _as_numbers(table.column(positions[at]))
        numeric = chosen[~is_text]
        for some in slices(len(numeric), 16 * CACHE_CELLS // len(self.complete)):
            yield numeric[some], table.numbers(positions[numeric[some]])

    def _complete_rows(self, for_terms: list[Expression], fills: bool) -> Bools:
        complete, (terms, fixed) = self.plain.finite_rows(), self._read
        if fills:
            numbers = self.table.numbers(fillable(self.plain.positions, for_terms))
            complete = has_predictors(numbers, for_terms) & ~np.isinf(numbers).any(axis=1)
            terms = replace(terms, numbers=terms.numbers[:, :0])
        complete &= terms.complete() & fixed.complete()
        for column in self.extras.values():
            complete &= present(column)
        return complete

    def _check_incomplete_rows(self, missing: str) -> None:
        """Refuse an infinite value, which is not a gap, and any gap if asked to."""
        table, complete = self.table, ~self._lacking
        if complete.all():
            return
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
                f"Values are missing, first in row {row}: {_listed(self.gaps())}. "
                'Fill them in, or use missing="drop" to leave those rows out, or "impute".'
            )


def left_out_notes(n_dropped: int, gaps: Counter[str], n_weightless: int) -> list[Note]:
    """Say how many rows were incomplete, and in which columns, and how many had no weight."""
    notes = [note("weightless", count=n_weightless)] if n_weightless else []
    if n_dropped:
        worst = tuple(sorted(gaps.items(), key=lambda gap: (-gap[1], gap[0]))[:_COLUMNS_LISTED])
        notes.append(note("incomplete", count=n_dropped, gaps=worst, columns=len(gaps)))
    return notes


def _listed(gaps: Counter[str]) -> str:
    return ", ".join(f"{count:,} in {name!r}" for name, count in gaps.most_common(_COLUMNS_LISTED))


def _as_numbers(column: pd.Series) -> Floats:
    """Give a column as a matrix, NaN for whatever is not a number."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan)[:, None]
    codes, distinct = distinct_cells(column)
    numbers = pd.to_numeric(np.array(list(map(str, distinct)), dtype=object), errors="coerce")
    return np.append(numbers, np.nan)[codes, None]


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
