"""Decide the folds of rows in memory, from the options, the groups and the order in time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.arrays import Ints
from shrinkstats.errors import OptionError
from shrinkstats.formula import Design
from shrinkstats.formula.expressions import columns_read
from shrinkstats.formula.times import column_times, in_runs, index_times, label_times
from shrinkstats.notes import Note, note
from shrinkstats.problem import Sample
from shrinkstats.validation import folds as rules
from shrinkstats.validation import in_time
from shrinkstats.validation.folds import Folds, Split
from shrinkstats.validation.given import Pair, pairs_of_rows_used
from shrinkstats.validation.replicates import replicate_groups
from shrinkstats.validation.serial import serial_correlation

# Fewer forward blocks than this could not be nested and compared.
_FEWEST_TIMES = 4
_FEWEST_OF_A_CLASS = 3


@dataclass(frozen=True, eq=False)
class Folding:
    """What the folds of a design rest on."""

    design: Design
    options: Options
    sample: Sample

    @cached_property
    def replicates(self) -> Ints | None:
        """The evident replicates that generated folds keep together, if there are any."""
        options = self.options
        if options.groups is not None or options.folds_from != "rules" or options.leaves_one_out:
            return None
        return evident_replicates(self.design)

    @cached_property
    def groups(self) -> Ints | None:
        """The user's groups, or else the evident replicates."""
        extras = self.design.extras
        return codes_of(extras["groups"]) if "groups" in extras else self.replicates

    @cached_property
    def times(self) -> Ints | None:
        """Each row's rank in time, if the order is declared."""
        if self.options.time is False:
            return None
        if self.options.time is not None:
            return column_times(self.design)
        times = index_times(self.design.index)
        groups = self.design.extras.get("groups")
        if times is None and groups is not None and self.options.split in rules.IN_BLOCKS:
            # Groups that alternate down the table have no order there, so their values give it.
            times = label_times(groups, numbers=not in_runs(groups))
        return times if times is not None and times.any() else None

    def folds(self) -> Folds:
        """Deal the rows."""
        options, design = self.options, self.design
        if options.folds_from == "labels":
            return rules.from_labels(codes_of(design.extras["cv"], sort=True), options.split)
        if options.folds_from == "splitter":
            return rules.from_pairs(self._given_pairs(), len(design.x))
        if options.split is not None:
            return self._dealt(options.split)
        is_open = options.leaves_dealing_open and self.times is not None
        if is_open and (serial := self.serial) is not None:
            return self._for_a_series(serial)
        return self._dealt("random")

    def order_notes(self) -> list[Note]:
        """Say if folds that were left to chance ignore a pattern down the table."""
        options = self.options
        if not options.leaves_dealing_open or options.time is not None or self.times is not None:
            return []
        if self._classes is not None and in_runs(self._classes):
            return []
        serial = self.serial
        return [] if serial is None else [note("serial_rows", correlation=serial)]

    @property
    def _classes(self) -> Ints | None:
        return None if self.design.recipe.classes is None else self.design.y.argmax(axis=1)

    @cached_property
    def serial(self) -> float | None:
        """Any serial correlation of the residuals, from one row of each group."""
        n, times = len(self.design.x), self.times
        rows = np.arange(n)
        if times is not None:
            # The table's own order within a time may be that of the response.
            rows = np.lexsort((np.random.default_rng(0).permutation(n), times))
        if self.groups is not None:
            rows = rows[np.sort(np.unique(self.groups[rows], return_index=True)[1])]
        return serial_correlation(self.sample, rows, times)

    def _for_a_series(self, correlation: float) -> Folds:
        """Give forward folds, or the nearest thing that the times, groups and classes allow."""
        assert self.times is not None
        n_times, count, folds = self.times.max() + 1, self.options.cv, None
        if n_times >= _FEWEST_TIMES:
            units = self._forward_units()
            folds = self._forward(units, count and min(count, int(units.max())))
        if folds is None or not self._starts_with_every_class(folds):
            folds = self._dealt("contiguous")
        found = note("serial_folds", correlation=correlation, split=folds.split)
        return replace(folds, notes=(found, *folds.notes))

    def _starts_with_every_class(self, forward: Folds) -> bool:
        first = self.design.y[forward.rounds[0].labels == 0]
        return self._classes is None or first.sum(axis=0).min() >= _FEWEST_OF_A_CLASS

    def _dealt(self, split: Split) -> Folds:
        times, groups, count = self.times, self.groups, self.options.cv
        if split == "forward" and times is not None:
            units = self._forward_units()
            return self._forward(units, count) or replace(
                self._generated(units, count, split), notes=(note("forward_splits_groups"),)
            )
        units = np.arange(len(self.design.x)) if groups is None else groups
        if split != "random" and times is not None:
            ties = groups is None and split == "contiguous" and not self.options.leaves_one_out
            enough = ties and times.max() + 1 >= (count or _FEWEST_TIMES)
            units = times if enough else in_time.by_first_time(units, times)
        return self._generated(units, count, split)

    def _forward_units(self) -> Ints:
        assert self.times is not None
        whole = None if self.groups is None else in_time.stretches(self.groups, self.times)
        return self.times if whole is None else whole

    def _forward(self, units: Ints, count: Any) -> Folds | None:
        """Cut time into forward folds; None if the groups run through too much of it."""
        if isinstance(count, int) and self.replicates is None and count > units.max():
            raise OptionError(
                f"cv={count} forward folds need {count + 1} times, each with its whole groups; "
                f"there are {units.max() + 1}. Ask for fewer folds."
            )
        folds = self._generated(units, count, "forward")
        if self.groups is None or units is not self.times:
            return folds
        return in_time.sparing_seen(folds, self.groups)

    def _generated(self, units: Ints, count: Any, split: Split) -> Folds:
        options, strata = self.options, None
        if self.replicates is not None and count is not None and count <= len(units):
            # The user counted rows, and there may be too few sets of replicates for so many folds.
            count = min(count, int(units.max()) + (split != "forward"))
        if "strata" in self.design.extras:
            strata = codes_of(self.design.extras["strata"], sort=True)
        elif split not in rules.IN_BLOCKS:
            strata = self._classes
        return rules.generate(
            units, count, split=split, strata=strata, repeats=options.repeats, seed=options.seed
        )

    def _given_pairs(self) -> list[Pair]:
        design, extras = self.design, self.design.extras
        response = design.y[:, 0] if design.y.size else None
        target = extras.get("strata", response if self._classes is None else self._classes)
        grouping = {"groups": extras["groups"]} if "groups" in extras else {}
        assert design.builder is not None
        splitter, n_table = self.options.cv, len(design.builder.table.frame)
        pairs = splitter.split(design.x, target, **grouping)
        return pairs_of_rows_used(splitter, pairs, design.positions, n_table)


def codes_of(values: Any, sort: bool = False) -> Ints:
    """Number labels by their first appearance, or in sorted order."""
    codes: Ints = pd.factorize(
        values if isinstance(values, np.ndarray) else pd.Series(values), sort=sort
    )[0]
    return codes


def evident_replicates(design: Design) -> Ints | None:
    """Number the sets of replicates, if there are any."""
    recipe = design.recipe
    n_measured = len(recipe.layout.plain) + len(columns_read(recipe.layout.expressions))
    continuous, classes = ~recipe.is_indicator, recipe.classes is not None
    return replicate_groups(design.x, design.y, continuous, classes, n_measured)
