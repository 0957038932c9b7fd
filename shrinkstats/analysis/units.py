"""The independent units of a study, which the coefficients' errors must respect."""

from typing import NamedTuple

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.memory_study import MemoryStudy, independent_units
from shrinkstats.arrays import Ints
from shrinkstats.inference.serial import serial_dof
from shrinkstats.problem import Rows


class Units(NamedTuple):
    """Working rows, the unit of each, numbered from 0, and what a unit is.

    ``kind`` is ``"row"``, ``"group"``, or ``"sample"`` for a row with its replicates. Rows that
    are not in memory are known only by their ``"fold"``; folds that may split a group count as
    one unit.
    """

    rows: Rows
    labels: Ints
    kind: str

    @property
    def number(self) -> int:
        """How many units there are."""
        return int(self.labels.max()) + 1


def units_of(analysis: Analysis) -> Units:
    """Find the groups, or the evident replicates, or else the rows."""
    study, options = analysis.study, analysis.study.options
    if not isinstance(study, MemoryStudy):
        blocks = study.whole().blocks
        is_whole = (
            options.folds_from == "rules"
            or not has_groups(analysis)
            or options.cv == options.groups
        )
        return Units(blocks.source, blocks.labels * is_whole, "fold")
    has_looked = (
        options.groups is None and options.folds_from == "rules" and not options.leaves_one_out
    )
    labels = study.replicates if has_looked else independent_units(study.design, options)
    if labels is None or labels.max() + 1 == study.n:
        return Units(study.sample, np.arange(study.n), "row")
    return Units(study.sample, labels, "group" if "groups" in study.design.extras else "sample")


def stretches_of(analysis: Analysis) -> Ints | None:
    """Cut a series with serial residuals into stretches that are long enough to differ freely."""
    study = analysis.study
    if not isinstance(study, MemoryStudy) or study.times is None or not study.is_a_series:
        return None
    count = int(study.times.max()) + 1
    return study.times * (serial_dof(count) + 1) // count


def has_groups(analysis: Analysis) -> bool:
    """Tell whether the user declared groups."""
    return "groups" in analysis.options.row_values()
