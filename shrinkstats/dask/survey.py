"""The first pass: a few rows that show every level, with the counts and moments of all rows."""

import functools
import operator
from dataclasses import dataclass, replace

import pandas as pd

from shrinkstats.dask.passes import concat
from shrinkstats.errors import DataError
from shrinkstats.formula.partition_scaling import RunningSpread
from shrinkstats.formula.partitions import Reader
from shrinkstats.formula.rows import UsableRows
from shrinkstats.formula.times import in_runs

MOST_LISTED_GROUPS = 10_000


@dataclass(frozen=True, eq=False)
class Survey:
    """What some consecutive partitions hold.

    Attributes
    ----------
    counts
        The usable rows of each partition.
    specimen
        A few usable rows that show every level; None if there are none.
    groups
        Each group's stratum, by group in order of appearance. None without ``groups``, or if
        there are too many to list.
    complaint
        Why a partition had no usable rows.
    in_runs
        Whether each group's rows are next to each other.
    """

    counts: tuple[int, ...]
    specimen: pd.DataFrame | None
    spreads: dict[str, RunningSpread]
    groups: pd.Series | None
    complaint: str = ""
    in_runs: bool = True


def survey_partition(reader: Reader, frame: pd.DataFrame, number: int) -> Survey:
    """Survey one partition."""
    windows = [_survey(reader, frame, start, usable) for start, usable in reader.windows(frame)]
    merged = merge_surveys(reader, windows)
    return replace(merged, counts=(sum(merged.counts),))


def merge_surveys(reader: Reader, surveys: list[Survey]) -> Survey:
    """Join the surveys of neighbouring rows."""
    counts = tuple(count for survey in surveys for count in survey.counts)
    found = [survey for survey in surveys if survey.specimen is not None]
    if not found:
        complaints = (survey.complaint for survey in surveys if survey.complaint)
        return Survey(counts, None, {}, None, next(complaints, ""))
    specimen = concat([each.specimen for each in found if each.specimen is not None])
    if len(found) > 1:
        specimen = specimen.iloc[reader.representatives(reader.usable(specimen))]
    spreads = {
        label: functools.reduce(operator.add, (survey.spreads[label] for survey in found))
        for label in found[0].spreads
    }
    groups = [survey.groups for survey in found]
    if any(each is None for each in groups):
        return Survey(counts, specimen, spreads, None)
    joined = pd.concat(groups)
    runs = all(survey.in_runs for survey in found) and in_runs(joined.index)
    return Survey(counts, specimen, spreads, _by_group(joined), in_runs=runs)


def _survey(reader: Reader, frame: pd.DataFrame, start: int, usable: UsableRows) -> Survey:
    if not len(usable.positions):
        try:
            usable.review()
        except DataError as error:
            return Survey((0,), None, {}, None, str(error))
    groups, runs = None, True
    if "groups" in usable.extras:
        strata = usable.extras.get("strata")
        values = 0 if strata is None else strata.to_numpy()[usable.positions]
        labels = usable.extras["groups"].to_numpy()[usable.positions]
        groups, runs = _by_group(pd.Series(values, labels)), in_runs(labels)
    specimen = frame.take(start + reader.representatives(usable)).copy()
    return Survey((len(usable.positions),), specimen, reader.spreads(usable), groups, in_runs=runs)


def _by_group(strata: pd.Series) -> pd.Series | None:
    last = strata.groupby(level=0, sort=False).last()
    return last if len(last) <= MOST_LISTED_GROUPS else None
