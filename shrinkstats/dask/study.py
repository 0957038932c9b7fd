"""A study of a Dask frame, whose blocks are a factor of each fold."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.analysis.study import Calibration, Study, blank_layout
from shrinkstats.arrays import Floats, Ints
from shrinkstats.dask.dealing import check_fold_options, dealer_for
from shrinkstats.dask.fold_factors import (
    Fold,
    Reducer,
    Totals,
    check_size,
    merge_drawn,
    sample_of,
)
from shrinkstats.dask.passes import run_pass
from shrinkstats.dask.source import Source
from shrinkstats.errors import DataError, OptionError, UnavailableError
from shrinkstats.formula import Design, partition_scaling
from shrinkstats.formula.rows import left_out_notes
from shrinkstats.formula.screening import screen_values
from shrinkstats.formula.times import index_times
from shrinkstats.notes import Note, note
from shrinkstats.problem import Blocks, Packed, TrainingSets
from shrinkstats.problem.blocks import packed_blocks
from shrinkstats.validation.folds import DEFAULT_FOLDS, IN_BLOCKS
from shrinkstats.validation.plan import Plan
from shrinkstats.validation.splits import Splits

CALIBRATION_ROWS = 20_000
_CALIBRATION_NUMBERS = 10_000_000
# The folds' factors do not depend on these, so changing them needs no pass.
_FREE_OPTIONS = frozenset({"standardize", "standardize_y", "select", "progress"})


def dask_study(
    formula: str,
    data: Any,
    options: Options,
    *,
    one_hot: bool,
    response: str = "numeric",
    only: int | None = None,
) -> "DaskStudy":
    """Fix the design, then reduce every fold to a factor: two passes at most."""
    if response == "class":
        raise DataError(
            "Classifiers are tuned by classifying held-out rows, so they need the rows in memory. "
            "Pass data.compute(), or a part such as data.sample(frac=0.01).compute()."
        )
    check_fold_options(options)
    source = Source(formula, data, options, one_hot, only)
    survey = source.survey()
    specimen = source.specimen_design(survey)
    recipe = specimen.recipe
    _check_learning(specimen, options)
    layout = sample_of(specimen, blank_layout(recipe, options)).layout
    if options.folds_from == "rules":
        check_size(options.cv or DEFAULT_FOLDS, options.repeats, layout.width)
    ends = (0, len(source.partitions) - 1) if options.screen else ()
    reducer = Reducer(
        source.reader.following(recipe), recipe, layout, dealer_for(options, survey), ends
    )
    totals = run_pass(source.partitions, reducer.summarize, reducer.merge)
    if totals.counts[: len(survey.counts)] != survey.counts:
        raise _changed()
    if totals.findings is not None:
        screen_values(totals.findings, source.reader.header, source.reader.swept)
    return DaskStudy(source, specimen, reducer, totals, options)


class DaskStudy(Study):
    """The factors of a Dask frame's folds, on which every method runs without a further pass."""

    def __init__(
        self, source: Source, specimen: Design, reducer: Reducer, totals: Totals, options: Options
    ) -> None:
        self._source, self._specimen, self._reducer = source, specimen, reducer
        self._totals, self.recipe, self.options = totals, specimen.recipe, options
        self.n, self.n_dropped = sum(totals.counts), totals.n_dropped
        self.log_weight = totals.log_weight
        if self.n < 2:
            raise DataError(f"A fit needs at least 2 rows; there are {self.n}.")
        self._labels = [
            pd.Index(pd.factorize(np.array(list(folds), dtype=object), sort=True)[1])
            for folds in totals.rounds
        ]
        self._blocks = [
            self._packed([folds[label] for label in labels])
            for folds, labels in zip(totals.rounds, self._labels, strict=True)
        ]
        self._whole = TrainingSets(self._blocks[0])

    @property
    def design(self) -> Design:
        """Never available."""
        raise UnavailableError(
            "This needs the training rows, and a fit on a Dask frame does not hold them. "
            "predict(data), get_prediction(data) and outliers(data) work lazily on the frame; "
            "for anything else, fit a sample in memory."
        )

    @cached_property
    def plans(self) -> list[Plan]:
        """The rounds of cross-validation."""
        options = self.options
        if isinstance(options.cv, int) and options.cv > self.n:
            raise OptionError(f"cv={options.cv} needs {options.cv} rows; there are {self.n}.")
        if min(map(len, self._blocks)) < 2:
            raise OptionError("All the rows lie in one fold; at least 2 folds are needed.")
        splits = Splits.forward if options.split == "forward" else Splits.each_block
        ordered = options.split in IN_BLOCKS
        return [Plan(blocks, splits(len(blocks)), None, ordered) for blocks in self._blocks]

    @cached_property
    def calibration(self) -> Calibration:
        """A uniform random sample of the rows, with their folds, from one more pass."""
        reducer, starts = self._reducer, np.cumsum([0, *self._totals.counts])
        size = min(self.n, CALIBRATION_ROWS, _CALIBRATION_NUMBERS // reducer.layout.width)
        ranks = np.sort(np.random.default_rng(self.options.seed).choice(self.n, size, False))
        cut = np.split(ranks, np.searchsorted(ranks, starts[1:-1]))
        within = [some - start for some, start in zip(cut, starts, strict=False)]
        drawn = run_pass(self._source.partitions, partial(reducer.draw, within), merge_drawn)
        if not drawn or len(drawn[0].frame) != size:
            raise _changed()
        tested: list[tuple[Ints, Ints]] = []
        for plan, known, labels in zip(self.plans, self._labels, drawn[0].labels, strict=True):
            split = known.get_indexer(labels) - (len(known) - len(plan.splits))
            rows = np.argsort(split, kind="stable")[np.count_nonzero(split < 0) :]
            tested.append((rows, split[rows]))
        usable = reducer.reader.usable(drawn[0].frame)
        return Calibration(reducer.reader.design(self.recipe, usable), tested)

    def count_apart(self) -> int:
        """Count the formula's responses if their gaps differ; otherwise give 0."""
        return self._source.count_apart()

    def whole(self, with_folds: bool = False) -> TrainingSets:
        """Give the one set of all rows."""
        return self._whole

    def response_means(self) -> Floats:
        """Give the weighted mean of each response, less any offset."""
        means: Floats = self._totals.y_sum / self._blocks[0].weights.sum()
        return means + self._reducer.layout.y_shift

    def describe_folds(self) -> tuple[str, list[Note]]:
        """Name the folds."""
        return self._reducer.dealer.describe(len(self.plans[0].splits), self.options), []

    def order_notes(self) -> list[Note]:
        """Say that an index of dates was not acted on."""
        options = self.options
        is_open = options.leaves_dealing_open and options.time is None
        dated = index_times(self._specimen.index) is not None
        return [note("dated_partitions")] * (is_open and dated)

    def notes(self) -> list[Note]:
        """Give the design's notes, and count the rows that were left out."""
        totals = self._totals
        left_out = left_out_notes(totals.n_dropped, totals.gaps, totals.n_weightless)
        return [*left_out, *self._specimen.notes]

    def redo(self, drop: Any, options: Options, changed: Mapping[str, Any]) -> "DaskStudy":
        """Make the study again, with new passes only if the options change the folds or rows."""
        source = self._source
        if drop is not None:
            raise OptionError(
                "refit cannot drop rows of a Dask frame by label. Filter the frame, and call the "
                "fitting function again."
            )
        if changed.keys() - _FREE_OPTIONS:
            formula = changed.get("formula", source.formula)
            only = None if "formula" in changed else source.only
            return dask_study(formula, source.data, options, one_hot=source.one_hot, only=only)
        _check_learning(self._specimen, options)
        return DaskStudy(source, self._specimen, self._reducer, self._totals, options)

    def _packed(self, folds: list[Fold]) -> Blocks:
        shifts = self._reducer.layout
        layout = replace(
            blank_layout(self.recipe, self.options), x_shift=shifts.x_shift, y_shift=shifts.y_shift
        )
        factors, counts, weights = zip(*folds, strict=True)
        like = Packed(np.zeros((0, layout.width)), np.zeros(0), np.zeros(0), layout)
        return packed_blocks(list(factors), np.array(counts, float), np.array(weights), like)


def _check_learning(specimen: Design, options: Options) -> None:
    if options.cv is not False:
        partition_scaling.check_same_in_every_fold(specimen.recipe, options.standardize is True)


def _changed() -> DataError:
    return DataError(
        "The Dask frame gave different rows when it was read again. If it is sampled at random, "
        "fix the seed or persist() it; if its files have changed, fit again."
    )
