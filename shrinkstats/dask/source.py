"""A Dask frame with the formula that is to be applied to it, and how the design is fixed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from shrinkstats.analysis.options import Options
from shrinkstats.dask.dealing import needs_survey
from shrinkstats.dask.passes import partitions_of, run_pass
from shrinkstats.dask.survey import Survey, merge_surveys, survey_partition
from shrinkstats.errors import DataError, OptionError
from shrinkstats.formula import Design, diagnosis, partition_scaling
from shrinkstats.formula.build import Builder
from shrinkstats.formula.expressions import Expression, columns_read
from shrinkstats.formula.partitions import Reader, blank_table
from shrinkstats.formula.response_rows import known_rows, one_by_one
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.tables import SourceTable
from shrinkstats.formula.text import formula_text
from shrinkstats.notes import Note, note


class Source:
    """A formula bound to a Dask frame's columns. Nothing is read until `survey`.

    Attributes
    ----------
    partitions
        The lazy partitions, with only the columns that are used.
    """

    def __init__(
        self, formula: str, data: Any, options: Options, one_hot: bool, only: int | None
    ) -> None:
        formula = formula_text(formula)
        if options.subset is not None:
            raise OptionError("subset is not for a Dask frame. Filter it, as with data.query().")
        if options.missing == "impute":
            raise OptionError(
                'missing="impute" needs the rows in memory. Pass data.compute(), or fill the gaps.'
            )
        for name, value in options.row_values().items():
            if not pd.api.types.is_scalar(value):
                raise OptionError(
                    f"On a Dask frame, {name} must be the name of a column. Add one with assign()."
                )
        # Assigning a column changes a Dask frame in place, so this keeps a copy.
        self.formula, self.data, self.options = formula, data.copy(), options
        self.one_hot, self.only = one_hot, only
        table = blank_table(data._meta)  # noqa: SLF001
        self.reader = Reader.of(self._builder(table), options.row_values())
        partition_scaling.check_can_learn(self.reader.expressions, self.reader.functions)
        diagnosis.warn_of_names_read_as_operators(parse(formula), table)
        used = list(data.columns[self.reader.columns])
        self.partitions = partitions_of(data[used] if len(used) < len(data.columns) else data)

    def survey(self) -> Survey:
        """Survey every partition if the design or the folds depend on them all, else the first."""
        reader = self.reader
        work: Callable[[pd.DataFrame, int], Survey] = partial(survey_partition, reader)
        merge: Callable[[list[Survey]], Survey] = partial(merge_surveys, reader)
        if (
            reader.factors
            or partition_scaling.scalings(reader.expressions)
            or needs_survey(self.options)
        ):
            return run_pass(self.partitions, work, merge)
        first = run_pass(self.partitions[:1], work, merge)
        if first.specimen is not None or len(self.partitions) == 1:
            return first
        return merge([first, run_pass(self.partitions[1:], work, merge)])

    def specimen_design(self, survey: Survey) -> Design:
        """Build the design of the survey's few rows, whose recipe is that of the whole frame."""
        if survey.specimen is None:
            raise DataError(
                f"The Dask frame has no usable rows. In one partition: {survey.complaint}"
                if survey.complaint
                else "The table has no rows."
            )
        calls = partition_scaling.scalings(self.reader.expressions)
        builder = replace(
            self._builder(
                SourceTable(survey.specimen.reindex(columns=self.data.columns, fill_value=0.0))
            ),
            states={call.label: survey.spreads[call.label].state(call) for call in calls},
            n_rows=sum(survey.counts),
        )
        with builder.hinting():
            design = builder.build(screen=self.options.screen)
        return replace(design, notes=tuple(map(_without_counts, design.notes)))

    def count_apart(self) -> int:
        """Count the responses if their gaps differ, which takes a pass over their columns."""
        table = blank_table(self.data._meta)  # noqa: SLF001
        responses = replace(self._builder(table), only=None).bind()[1]
        count, columns = len(one_by_one(responses)), self.data.columns[columns_read(responses)]
        work = partial(_gaps_differ, responses, table.header)
        return count * (count > 1 and run_pass(partitions_of(self.data[list(columns)]), work, any))

    def _builder(self, table: SourceTable) -> Builder:
        options = self.options
        builder = Builder.of(
            self.formula, table, self.one_hot, "numeric", options.context, options.missing,
            options.row_values(), options.unpenalized,
        )  # fmt: skip
        return replace(builder, only=self.only)


def _gaps_differ(
    responses: list[Expression], header: pd.Index, frame: pd.DataFrame, number: int
) -> bool:
    known = known_rows(SourceTable(frame, header), responses)
    return bool((known != known[0]).any())


def _without_counts(found: Note) -> Note:
    """Drop a note's count of cells, since it has seen only a few rows."""
    return note("any_below_limit", term=found["term"]) if found.kind == "below_limit" else found
