"""One pass over a Dask frame: work on each partition, and a tree of merges. Dask schedules it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import pandas as pd

from shrinkstats.arrays import slices
from shrinkstats.problem.threads import one_thread

T = TypeVar("T")

_FAN_IN = 8


def partitions_of(frame: Any) -> list[Any]:
    """List a frame's partitions, lazily."""
    import dask

    # Tuning joins files when few columns are read, which would tie the folds to the formula.
    with dask.config.set({"optimization.tune.active": False}):
        return list(frame.to_delayed())


def run_pass(
    partitions: Sequence[Any],
    work: Callable[[pd.DataFrame, int], T],
    merge: Callable[[list[T]], T],
) -> T:
    """Run work on each partition and its number, and merge neighbours, in order.

    The tree is fixed, so the result does not depend on the scheduler or on which tasks are redone.
    """
    from dask.delayed import delayed

    # As nodes of the graph, the two functions travel to a worker once.
    several = len(partitions) > 1
    each, together = (delayed(_Shared(task, several), traverse=False) for task in (work, merge))
    level = [delayed(_call)(each, part, number) for number, part in enumerate(partitions)]
    while len(level) > 1:
        level = [delayed(_call)(together, level[some]) for some in slices(len(level), _FAN_IN)]
    with one_thread(several):
        result: T = level[0].compute()
    return result


def concat(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Join rows of several partitions as ``compute`` would, uniting their categories."""
    from dask.dataframe.dispatch import concat

    joined: pd.DataFrame = concat(frames)
    return joined


class _Shared:
    """Hides a function from ``delayed``, which would otherwise make a task of each call."""

    def __init__(self, function: Callable[..., Any], shares_cores: bool) -> None:
        self.function, self.shares_cores = function, shares_cores


def _call(shared: _Shared, *args: Any) -> Any:
    with one_thread(shared.shares_cores):
        return shared.function(*args)
