"""A study of rows that are held in memory."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from shrinkstats.analysis.folding import Folding, codes_of, evident_replicates
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.rebuilding import newly_excluded, rebuilt
from shrinkstats.analysis.study import Calibration, Study, blank_layout
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import DataError
from shrinkstats.formula import Design
from shrinkstats.formula.axis import spectrum_of
from shrinkstats.notes import Note, note
from shrinkstats.problem import Blocks, Sample, TrainingSets
from shrinkstats.problem.layout import typical_row
from shrinkstats.validation.folds import IN_BLOCKS, Folds, Split
from shrinkstats.validation.plan import Plan

FOLD_OPTIONS = frozenset({"cv", "split", "groups", "strata", "time", "repeats", "seed"})
_PAIRS_TRIED, _ROWS_TRIED, _NEIGHBOURLY = 20, 1000, 0.9


class MemoryStudy(Study):
    """A design with its folds.

    Parameters
    ----------
    design, options
        The rows, and the options that they were built with.
    folds
        Folds to use in place of those that the options describe.
    excluded
        Labels of rows that the user has taken out.
    """

    def __init__(
        self,
        design: Design,
        options: Options,
        folds: Folds | None = None,
        excluded: tuple[str, ...] = (),
    ) -> None:
        if options.context and design.builder is not None:
            # Only what the formula mentions is kept, so that a fit given globals() can be pickled.
            options = replace(options, context=design.builder.context or None)
        self._design, self.recipe, self.options = design, design.recipe, options
        self._given_folds, self.excluded = folds, excluded
        self.n, self.n_dropped = len(design.x), design.n_dropped
        if self.n < 2:
            dropped = f", after {self.n_dropped} with missing values" if self.n_dropped else ""
            raise DataError(f"A fit needs at least 2 rows; there are {self.n}{dropped}.")
        weights = design.extras.get("weights")
        self.log_weight = 0.0 if weights is None else float(np.log(weights).sum())
        self.sample = Sample.of(
            design.x, design.target, weights, blank_layout(self.recipe, options)
        )
        self._folding = Folding(design, options, self.sample)
        if options.time is not None:
            _ = self.times  # bad ones are reported at once
        self._whole: TrainingSets | None = None
        too_many = isinstance(options.cv, int) and options.cv >= self.n
        if too_many or options.folds_from in ("labels", "splitter"):
            # Bad folds are reported at once, and a splitter's random state cannot change them.
            self._given_folds = self.folds

    @property
    def design(self) -> Design:
        """The rows."""
        return self._design

    @cached_property
    def folds(self) -> Folds:
        """Each row's fold in each round."""
        return self._given_folds or self._folding.folds()

    @property
    def split(self) -> Split | None:
        """How the rows are dealt, whether that was asked for or chosen."""
        return self.options.split or self.folds.split

    @property
    def times(self) -> Ints | None:
        """Each row's rank in time, if the order is declared."""
        return self._folding.times

    @property
    def is_a_series(self) -> bool:
        """Whether the order is declared, and the residuals are serially correlated in it."""
        return self.times is not None and self._folding.serial is not None

    @property
    def replicates(self) -> Ints | None:
        """The evident replicates that generated folds keep together, if there are any."""
        return self._folding.replicates

    @cached_property
    def plans(self) -> list[Plan]:
        """The rounds of cross-validation."""
        relearn = partial(_relearned, self.design, self.sample) if self.recipe.learns else None
        ordered = self.split in IN_BLOCKS
        return [
            Plan(Blocks(self.sample, labels), splits, relearn, ordered)
            for labels, splits in self.folds.rounds
        ]

    @cached_property
    def calibration(self) -> Calibration:
        """All the rows, with their folds."""
        return Calibration(self.design, [plan.tested_rows() for plan in self.plans])

    def whole(self, with_folds: bool = False) -> TrainingSets:
        """Give the one set of all rows, from the folds' summaries if those will be made anyway."""
        if self._whole is None:
            shared = with_folds and self.plans[0].blocks.worth_pooling(exact=False)
            self._whole = TrainingSets(self.plans[0].blocks if shared else Blocks(self.sample))
        return self._whole

    def response_means(self) -> Floats:
        """Give the weighted mean of each response, less any offset."""
        return np.average(self.sample.y, axis=0, weights=self.sample.row_weights)

    def describe_folds(self) -> tuple[str, list[Note]]:
        """Name the folds, and count the replicates."""
        notes = list(self.folds.notes)
        if self.replicates is not None:
            sizes = np.bincount(self.replicates)
            sizes = sizes[sizes > 1]
            notes.append(note("replicates", rows=int(sizes.sum()), sets=len(sizes)))
        if "groups" in self.design.extras and self.options.folds_from in ("labels", "splitter"):
            groups = codes_of(self.design.extras["groups"])
            first = np.unique(groups, return_index=True)[1][groups]
            if any((labels != labels[first]).any() for labels, _ in self.folds.rounds):
                notes.append(note("folds_split_groups"))
        return self.folds.description, notes

    def order_notes(self) -> list[Note]:
        """Look for a pattern down the table that the folds ignore."""
        return self._folding.order_notes()

    def notes(self) -> list[Note]:
        """Give the design's notes, and list the exclusions."""
        notes = list(self.design.notes)
        if self.excluded:
            notes.append(note("excluded", labels=self.excluded))
        if source := self.design.attrs.get("note"):
            notes.append(note("source", text=str(source)))
        return notes

    def looks_like_spectra(self) -> bool:
        """Tell whether most predictors are wavelengths, with neighbours that move together."""
        if (axis := spectrum_of(self.recipe.axis)) is None:
            return False
        channels = np.flatnonzero(np.isfinite(axis))
        some = np.linspace(0, len(channels) - 2, _PAIRS_TRIED).astype(int)
        left, right = (
            _unit_columns(self.design.x[:_ROWS_TRIED, channels[some + k]]) for k in (0, 1)
        )
        return bool(np.median((left * right).sum(axis=0)) > _NEIGHBOURLY)

    def redo(self, drop: Any, options: Options, changed: Mapping[str, Any]) -> "MemoryStudy":
        """Make the study again, on the same folds unless an option about them has changed."""
        design, old, folds = rebuilt(self.design, drop, options, changed), self.design, None
        keeps_folds = (
            self.options.cv is not False
            and not {*FOLD_OPTIONS, "formula", "subset"} & changed.keys()
        )
        # A row that had no weight has no fold.
        if keeps_folds and np.isin(design.positions, old.positions).all():
            folds = self.folds.subset(np.searchsorted(old.positions, design.positions))
        excluded = (*self.excluded, *newly_excluded(old, design))
        return MemoryStudy(design, options, folds, excluded)


def _relearned(design: Design, sample: Sample, train: Ints) -> Sample:
    x, layout = design.relearn(train)[1], sample.layout
    if layout.intercept:
        layout = replace(layout, x_shift=typical_row(x[train[[0, len(train) // 2, -1]]]))
    return replace(sample, x=x, layout=layout)


def _unit_columns(x: Floats) -> Floats:
    centred = x - x.mean(axis=0)
    return ratio(centred, np.linalg.norm(centred, axis=0))


def independent_units(design: Design, options: Options) -> Ints:
    """Number the groups, or the evident replicates, or else the rows."""
    if "groups" in design.extras:
        return codes_of(design.extras["groups"])
    units = None if options.groups is False else evident_replicates(design)
    return np.arange(len(design.x)) if units is None else units
