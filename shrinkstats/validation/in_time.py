"""Folds that follow the rows' times, and keep groups apart as far as the times allow.

Times are ranks from 0 with none skipped, and groups are numbered from 0.
"""

from dataclasses import replace

import numpy as np

from shrinkstats.arrays import Ints
from shrinkstats.notes import note
from shrinkstats.validation.folds import Folds, Round
from shrinkstats.validation.splits import Splits


def by_first_time(groups: Ints, times: Ints) -> Ints:
    """Number the groups in the order in which they begin."""
    return np.argsort(np.argsort(_first(groups, times), kind="stable"))[groups]


def stretches(groups: Ints, times: Ints) -> Ints | None:
    """Cut time wherever no group spans the cut; None if the groups overlap too much for that."""
    reach = np.arange(times.max() + 1)
    np.maximum.at(reach, _first(groups, times)[groups], times)
    ends = np.maximum.accumulate(reach) == np.arange(len(reach))
    labels: Ints = (np.cumsum(ends) - ends)[times]
    largest = max(np.bincount(groups).max(), np.bincount(times).max())
    return labels if ends.sum() > 2 and np.bincount(labels).max() <= 2 * largest else None


def sparing_seen(forward: Folds, groups: Ints) -> Folds | None:
    """Stop forward folds from testing rows whose group they train on; None if most rows are so."""
    blocks = forward.rounds[0].labels.astype(int)
    seen = blocks > _first(groups, blocks)[groups]
    if seen[blocks > 0].mean() > 0.5:
        return None
    # Each block becomes two: an even one to test, and an odd one only to train on later.
    target, half = np.arange(1, blocks.max() + 1)[:, None], np.arange(2 * blocks.max() + 2)
    spared = Round(2 * blocks + seen, Splits.from_masks(half >= 2 * target, half == 2 * target))
    notes = (note("untested_repeats", rows=int(seen.sum())),) * bool(seen.any())
    return replace(forward, rounds=(spared,), notes=notes).subset(np.arange(len(blocks)))


def _first(groups: Ints, times: Ints) -> Ints:
    first = np.full(groups.max() + 1, times.max())
    np.minimum.at(first, groups, times)
    return first
