"""The second pass reduces each fold to a factor; the third draws a sample of rows."""

import functools
import operator
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.dask.dealing import Dealer
from shrinkstats.dask.factoring import factor_rows
from shrinkstats.dask.passes import concat
from shrinkstats.errors import LimitError
from shrinkstats.formula import Design, Recipe
from shrinkstats.formula.partitions import Reader
from shrinkstats.formula.rows import UsableRows
from shrinkstats.formula.screening import screen_rows
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.value_screen import Findings
from shrinkstats.problem import Layout, Sample
from shrinkstats.problem.blocks import stack_factor

MOST_FOLDS = 1_000
# Numbers in the factors of all folds. A merge holds several such sets at once.
_MOST_NUMBERS = 2**28


class Fold(NamedTuple):
    """Working rows with the cross-products of a fold, and its observations and total weight."""

    factor: Floats
    n: int
    weight: float


@dataclass(frozen=True, eq=False)
class Totals:
    """All that a fit needs from some consecutive partitions.

    Attributes
    ----------
    rounds
        For each round of cross-validation, its folds by label.
    counts
        The usable rows of each partition.
    y_sum
        The weighted sum of each shifted response.
    gaps
        How many rows lack each column.
    findings
        What the screen saw, if it is on and there are usable rows.
    """

    rounds: list[dict[Any, Fold]]
    counts: tuple[int, ...]
    n_dropped: int
    n_weightless: int
    log_weight: float
    y_sum: Floats
    gaps: Counter[str]
    findings: Findings | None


class Drawn(NamedTuple):
    """Some rows of the frame, with their labels in each round."""

    frame: pd.DataFrame
    labels: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Reducer:
    """The work on one partition, once the design is fixed.

    ``ends`` numbers the first and last partitions, or is empty if there is to be no screen.
    """

    reader: Reader
    recipe: Recipe
    layout: Layout
    dealer: Dealer
    ends: tuple[int, ...]

    def summarize(self, frame: pd.DataFrame, number: int) -> Totals:
        """Reduce a partition."""
        windows = [
            self._totals(usable, labels, number) for _, usable, labels in self._dealt(frame, number)
        ]
        totals = self.merge(windows)
        return replace(totals, counts=(sum(totals.counts),))

    def merge(self, parts: list[Totals]) -> Totals:
        """Join the totals of neighbouring rows."""
        rounds: list[dict[Any, list[Fold]]] = []
        for part in parts:
            rounds += [{} for _ in part.rounds[len(rounds) :]]
            for pieces, folds in zip(rounds, part.rounds, strict=False):
                for label, fold in folds.items():
                    pieces.setdefault(label, []).append(fold)
        check_size(max(map(len, rounds), default=0), len(rounds), self.layout.width)
        findings = [part.findings for part in parts if part.findings is not None]
        return Totals(
            [{label: _joined(folds) for label, folds in pieces.items()} for pieces in rounds],
            tuple(count for part in parts for count in part.counts),
            sum(part.n_dropped for part in parts),
            sum(part.n_weightless for part in parts),
            sum(part.log_weight for part in parts),
            sum((part.y_sum for part in parts), np.zeros_like(self.layout.y_shift)),
            sum((part.gaps for part in parts), Counter[str]()),
            functools.reduce(operator.add, findings) if findings else None,
        )

    def draw(self, ranks: list[Ints], frame: pd.DataFrame, number: int) -> list[Drawn]:
        """Take a partition's usable rows of the given ranks."""
        drawn, wanted = [], ranks[number]
        for start, usable, labels in self._dealt(frame, number):
            here = wanted[(wanted >= 0) & (wanted < len(usable.positions))]
            if len(here):
                rows = frame.take(start + usable.positions[here]).copy()
                drawn.append(Drawn(rows, [each[here] for each in labels]))
            wanted = wanted - len(usable.positions)
        return drawn

    def _dealt(
        self, frame: pd.DataFrame, number: int
    ) -> Iterator[tuple[int, UsableRows, list[np.ndarray]]]:
        """Yield each window's first position, its usable rows, and their labels in each round."""
        rounds, rank = (
            self.dealer.labels(self.reader, SourceTable(frame, self.reader.header), number),
            0,
        )
        for start, usable in self.reader.windows(frame):
            ranks = rank + np.arange(len(usable.positions))
            rows = ranks if self.dealer.by_rank else start + usable.positions
            yield start, usable, [labels[rows] for labels in rounds]
            rank += len(ranks)

    def _totals(self, usable: UsableRows, rounds: list[np.ndarray], number: int) -> Totals:
        left_out = usable.n_dropped, usable.n_weightless
        if not len(usable.positions):
            return Totals(
                [], (0,), *left_out, 0.0, np.zeros_like(self.layout.y_shift), usable.gaps(), None
            )
        findings = screen_rows(usable, at_an_end=number in self.ends) if self.ends else None
        sample = sample_of(self.reader.design(self.recipe, usable), self.layout)
        return Totals(
            [self._folds(sample, labels, len(rounds)) for labels in rounds],
            (len(sample.x),),
            *left_out,
            0.0 if sample.row_weights is None else float(np.log(sample.row_weights).sum()),
            sample.weights @ (sample.y - self.layout.y_shift),
            usable.gaps(),
            findings,
        )

    def _folds(self, sample: Sample, labels: np.ndarray, n_rounds: int) -> dict[Any, Fold]:
        codes, distinct = pd.factorize(labels)
        check_size(len(distinct), n_rounds, self.layout.width)
        counts, weights = np.bincount(codes), np.bincount(codes, sample.weights)
        rows = sample.take(np.argsort(codes.astype(np.int16), kind="stable"))
        # The rows have shifts of their own, so that a column that drifts through the frame does
        # not look collinear with the constant. The factors are moved to the common shifts.
        own, common = sample.layout, self.layout
        x_step, y_step = own.x_shift - common.x_shift, own.y_shift - common.y_shift
        step = np.concatenate([np.zeros(int(common.intercept)), x_step[common.order], y_step])
        factors = map(factor_rows, np.split(rows, np.cumsum(counts)[:-1]))
        return {
            label: Fold(factor + factor[:, :1] * step, int(count), float(weight))
            for label, factor, count, weight in zip(distinct, factors, counts, weights, strict=True)
        }


def sample_of(design: Design, layout: Layout) -> Sample:
    """Make working rows of a design, with shifts taken from its own rows."""
    return Sample.of(design.x, design.target, design.extras.get("weights"), layout)


def merge_drawn(parts: list[list[Drawn]]) -> list[Drawn]:
    """Join the rows that were drawn from neighbouring partitions."""
    drawn = [each for part in parts for each in part]
    if not drawn:
        return []
    labels = [np.concatenate(pieces) for pieces in zip(*(d.labels for d in drawn), strict=True)]
    return [Drawn(concat([each.frame for each in drawn]), labels)]


def check_size(n_folds: int, n_rounds: int, width: int) -> None:
    """Refuse folds whose factors would not fit in a worker's memory."""
    if n_folds > MOST_FOLDS:
        raise LimitError(
            f"cv gives more than {MOST_FOLDS:,} folds, the limit for a Dask frame. To keep the "
            "rows of many groups together, name the column in groups instead."
        )
    if (size := n_folds * n_rounds * width**2) > _MOST_NUMBERS:
        raise LimitError(
            f"On a Dask frame each fold is summarized by a square matrix, and {n_folds * n_rounds} "
            f"of width {width:,} would take {8 * size / 1e9:,.1f} GB; the limit is "
            f"{8 * _MOST_NUMBERS / 1e9:.1f} GB. Use fewer folds or columns, or fit in memory."
        )


def _joined(folds: list[Fold]) -> Fold:
    factors, counts, weights = zip(*folds, strict=True)
    if len(folds) == 1:
        return folds[0]
    return Fold(stack_factor(factors[0], np.vstack(factors[1:])), sum(counts), sum(weights))
