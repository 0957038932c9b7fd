"""Give each row of a partition its fold, without reference to the other partitions.

Labels depend only on the seed, the partition's number and its rows, so a task that is run again
deals the same folds.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.arrays import Ints
from shrinkstats.dask.survey import MOST_LISTED_GROUPS, Survey
from shrinkstats.errors import OptionError
from shrinkstats.formula.cells import as_level
from shrinkstats.formula.partitions import Reader
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.times import label_times
from shrinkstats.validation import folds as folding

ORDERED_SPLITS = ("contiguous", "interleaved", "forward")


class Dealer(ABC):
    """A rule that labels rows.

    Attributes
    ----------
    by_rank
        Whether the k-th label is for the partition's k-th usable row, rather than its k-th row.
    """

    by_rank: ClassVar[bool] = False

    @abstractmethod
    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Label the rows of a partition, for each round."""

    def describe(self, n_splits: int, options: Options) -> str:
        """Name the folds."""
        return folding.describe(n_splits, options.split, options.repeats)


class OneBlock(Dealer):
    """No cross-validation."""

    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Put all rows together."""
        return [np.zeros(len(table.frame), dtype=int)]


class GivenFolds(Dealer):
    """A column of the frame holds the folds."""

    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Read the column."""
        return [reader.option("cv", table).to_numpy()]

    def describe(self, n_splits: int, options: Options) -> str:
        """Name the folds."""
        return f"{n_splits} given folds"


@dataclass(frozen=True)
class RandomRows(Dealer):
    """Each partition, and each stratum within it, is shuffled and dealt evenly."""

    n_folds: int
    repeats: int
    seed: int

    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Deal from a random fold on, so that small partitions favour none."""
        random, n_rows = np.random.default_rng([self.seed, number]), len(table.frame)
        stratified = "strata" in reader.extras
        codes = pd.factorize(reader.option("strata", table))[0] if stratified else None
        rounds = []
        for _ in range(self.repeats):
            order, fold = random.permutation(n_rows), np.empty(n_rows, dtype=int)
            if codes is not None:
                order = order[np.argsort(codes[order], kind="stable")]
            fold[order] = (np.arange(n_rows) + random.integers(self.n_folds)) % self.n_folds
            rounds.append(fold)
        return rounds


@dataclass(frozen=True, eq=False)
class OrderedRows(Dealer):
    """Contiguous or interleaved blocks. ``starts`` counts the usable rows before each partition."""

    by_rank = True

    n_folds: int
    starts: Ints
    split: folding.Split | None

    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Label the usable rows by their rank in the whole frame."""
        rank = self.starts[number] + np.arange(len(table.frame))
        if self.split == "interleaved":
            return [rank % self.n_folds]
        return [folding.block_of(rank, int(self.starts[-1]), self.n_folds, self.split)]


@dataclass(frozen=True, eq=False)
class ListedGroups(Dealer):
    """Groups that are few enough to deal as a fit in memory does."""

    groups: pd.Index
    folds: folding.Folds

    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Look up each row's group."""
        codes, distinct = pd.factorize(reader.option("groups", table))
        place = np.append(self.groups.get_indexer(pd.Index(distinct.to_numpy())), -1)[codes]
        return [labels[place] for labels, _ in self.folds.rounds]

    def describe(self, n_splits: int, options: Options) -> str:
        """Name the folds."""
        return self.folds.description.replace("leave-one-out", "leave-group-out")


@dataclass(frozen=True)
class HashedGroups(Dealer):
    """So many groups that chance deals them evenly."""

    n_folds: int
    repeats: int
    seed: int

    def labels(self, reader: Reader, table: SourceTable, number: int) -> list[np.ndarray]:
        """Hash each group's label with a salt for each round."""
        codes, distinct = pd.factorize(reader.option("groups", table))
        hashes = np.append(pd.util.hash_array(_in_one_form(distinct)), np.uint64(0))
        salts = np.random.default_rng(self.seed).integers(2**63, size=self.repeats, dtype=np.uint64)
        folds = (pd.util.hash_array(hashes ^ salt) % np.uint64(self.n_folds) for salt in salts)
        return [fold.astype(int)[codes] for fold in folds]


def check_fold_options(options: Options) -> None:
    """Refuse folds that need the rows in memory."""
    if options.time is not None and options.time is not False:
        raise OptionError(
            "time needs the rows in memory. Put a Dask frame in order with sort_values() or "
            'set_index(), and give split="forward" instead.'
        )
    if options.leaves_one_out:
        raise OptionError(
            "Leave-one-out needs the rows in memory, so it is not possible on a Dask frame. Use a "
            "number of folds, such as cv=10, or name a column of fold labels."
        )
    if options.folds_from == "splitter":
        raise OptionError(
            "A splitter needs the rows in memory. On a Dask frame, give cv a number of folds or "
            "the name of a column of fold labels."
        )
    if options.strata is not None and options.split == "interleaved" and options.groups is None:
        raise OptionError("On a Dask frame, strata need split='random'.")


def needs_survey(options: Options) -> bool:
    """Tell whether the folds depend on a survey of every partition."""
    by_groups = "groups" in options.row_values()
    return options.folds_from == "rules" and (by_groups or options.split in ORDERED_SPLITS)


def dealer_for(options: Options, survey: Survey) -> Dealer:
    """Choose the rule that the options describe."""
    if options.folds_from != "rules":
        return OneBlock() if options.cv is False else GivenFolds()
    n_folds = options.cv or folding.DEFAULT_FOLDS
    if "groups" in options.row_values():
        return _group_dealer(options, survey, n_folds)
    if options.split in ORDERED_SPLITS:
        return OrderedRows(n_folds, np.cumsum([0, *survey.counts]), options.split)
    return RandomRows(n_folds, options.repeats, options.seed)


def _group_dealer(options: Options, survey: Survey, n_folds: int) -> Dealer:
    groups, split = survey.groups, options.split or "random"
    if groups is None:
        if split != "random" or options.strata is not None:
            raise OptionError(
                f"On a Dask frame, more than {MOST_LISTED_GROUPS:,} groups can only be dealt at "
                "random, without strata. Put your own folds in a column, and name it in cv."
            )
        return HashedGroups(n_folds, options.repeats, options.seed)
    by_value = split in folding.IN_BLOCKS and options.time is not False
    times = label_times(groups.index, numbers=not survey.in_runs) if by_value else None
    folds = folding.generate(
        np.arange(len(groups)) if times is None else times,
        options.cv,
        split=split,
        strata=None if options.strata is None else pd.factorize(groups.to_numpy(), sort=True)[0],
        repeats=options.repeats,
        seed=options.seed,
    )
    return ListedGroups(groups.index, folds)


def _in_one_form(labels: pd.Index) -> Any:
    """Make 7 and 7.0 hash alike: a missing value turns one partition's integers into floats."""
    values = np.asarray(labels)
    if values.dtype.kind in "fiub":
        return values.astype(np.float64) + 0.0
    return np.array([str(as_level(value)) for value in values], dtype=object)
