"""Fill the gaps in numeric predictors, for ``missing="impute"``, before any term is computed."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.errors import DataError
from shrinkstats.formula.expressions import Columns, Expression, Inputs, calls_of, columns_read
from shrinkstats.inference.imputation import Covariance
from shrinkstats.inference.latent_covariance import latent_covariance
from shrinkstats.notes import Note, note

Missing: TypeAlias = Literal["drop", "raise", "impute"]

_LOGARITHMS = [prefix + name for prefix in ("", "np.") for name in ("log", "log2", "log10")]
_COLUMNS_LISTED = 6
_KEPT_NUMBERS = 5_000_000


@dataclass(frozen=True, eq=False)
class Filling:
    """What some rows teach of each column given the others. The response plays no part.

    Attributes
    ----------
    positions
        The columns, in the training header.
    logged
        Which of them the formula takes logarithms of. They are filled on that scale.
    covariance, noise
        A few components that the columns share, and the variance that those leave.
    """

    positions: Ints
    logged: Bools
    covariance: Covariance
    noise: float

    @classmethod
    def of(cls, positions: Ints, logged: Bools, rows: Floats) -> Self:
        """Learn from rows that hold NaN."""
        covariance, noise = latent_covariance(_on_scale(rows, logged))
        covariance.least[logged] = np.nan
        return cls(positions, logged, covariance, noise)

    def fill(self, rows: Floats) -> Floats:
        """Give a copy with each gap at its expected value, given the rest of its row."""
        filled, gaps = np.array(rows), np.isnan(rows)
        some = gaps.any(axis=1) & ~np.isinf(rows).any(axis=1)
        if some.any():
            guesses = self.covariance.complete(_on_scale(rows[some], self.logged), self.noise)
            guesses[:, self.logged] = np.exp(guesses[:, self.logged])
            filled[some] = np.where(gaps[some], guesses, rows[some])
        return filled


@dataclass(frozen=True, eq=False)
class GappyRows:
    """A fit's numeric predictors as they were given, with a filling and what it makes of them."""

    rows: Floats
    filling: Filling
    # Errors, predictions and distances all ask for the same folds.
    _learned: dict[bytes, Filling] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, rows: Floats, positions: Ints, terms: list[Expression], header: pd.Index) -> Self:
        """Learn from all the rows, refusing a column that has nothing to teach."""
        for at in positions[np.isnan(rows).all(axis=0)]:
            raise DataError(
                f"Column {header[at]!r} has no value in the rows used, so its gaps cannot be "
                "filled. Leave it out."
            )
        arguments = [call.args[0] for call in calls_of(terms, _LOGARITHMS) if call.args]
        logged = np.isin(positions, columns_read([a for a in arguments if isinstance(a, Columns)]))
        return cls(rows, Filling.of(positions, logged, rows))

    def relearn(self, train: Ints) -> "GappyRows":
        """Fill all the rows from what those at ``train`` teach."""
        key = hashlib.blake2b(np.asarray(train, dtype=np.int64).tobytes()).digest()
        if (filling := self._learned.get(key)) is None:
            filling = Filling.of(self.filling.positions, self.filling.logged, self.rows[train])
            if len(self._learned) * filling.covariance.root.size < _KEPT_NUMBERS:
                self._learned[key] = filling
        return GappyRows(self.rows, filling)

    def columns(self, positions: Ints) -> Floats:
        """Give some filled columns, by their positions in the header."""
        return self._filled[:, np.searchsorted(self.filling.positions, positions)]

    def put_in(self, inputs: Inputs) -> Inputs:
        """Give the terms filled numbers to read."""
        return replace(inputs, numbers=self.columns(inputs.positions))

    def note(self, header: pd.Index) -> Note:
        """Count the cells that were filled, and name the columns with the most."""
        gaps, names = np.isnan(self.rows), header[self.filling.positions]
        counts = gaps.sum(axis=0)
        worst = [at for at in np.argsort(-counts, kind="stable")[:_COLUMNS_LISTED] if counts[at]]
        return note(
            "filled",
            cells=int(counts.sum()),
            share=float(gaps.mean()),
            rows=int(gaps.any(axis=1).sum()),
            gaps=tuple((names[at], int(counts[at])) for at in worst),
            columns=int(np.count_nonzero(counts)),
        )

    @cached_property
    def _filled(self) -> Floats:
        return self.filling.fill(self.rows)


def fillable(plain: Ints, terms: list[Expression]) -> Ints:
    """Give the positions of the columns that the terms read as numbers."""
    return np.union1d(plain, columns_read(terms, "number", "boolean"))


def has_predictors(rows: Floats, terms: list[Expression]) -> Bools:
    """Tell which rows have a value of some predictor, given their `fillable` columns."""
    has_others = len(columns_read(terms, "factor", "cells")) > 0
    return np.asarray(~np.isnan(rows).all(axis=1) | (has_others or not rows.shape[1]))


def _on_scale(rows: Floats, logged: Bools) -> Floats:
    """Take logarithms. A value that has none counts as a gap, and its own term will refuse it."""
    if not logged.any():
        return rows
    rows = np.array(rows)
    rows[:, logged] = np.log(np.where(rows[:, logged] > 0, rows[:, logged], np.nan))
    return rows
