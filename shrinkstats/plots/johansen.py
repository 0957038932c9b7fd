"""The plots of a cointegration analysis."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.cointegration.result import JohansenResult, series_of
from shrinkstats.display.plots import curves
from shrinkstats.display.plots.chart import Chart, show
from shrinkstats.errors import UnavailableError
from shrinkstats.plots.gallery import Gallery, available


class JohansenPlots(Gallery):
    """``johansen(...).plot``. Each plot takes ``ax``, and returns the axes that it drew on.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from matplotlib.figure import Figure
    >>> walk, noise = np.random.default_rng(0).standard_normal((2, 100))
    >>> fit = ss.johansen("a + b", {"a": walk.cumsum(), "b": walk.cumsum() + noise})
    >>> fit.plot.tests(ax=Figure().add_subplot()).get_xlabel()
    'Rank at most'
    """

    def __init__(self, result: JohansenResult) -> None:
        self._result = result

    def __call__(self, *, ax: Any = None) -> Any:
        """An overview: series, tests, relations and common trends."""
        return show(overview(self._result), ax, f"Johansen cointegration: {self._result.formula}")

    def series(self, *, ax: Any = None) -> Any:
        """The series over time."""
        return show([_series(self._result)], ax)

    def tests(self, *, ax: Any = None) -> Any:
        """The trace statistic of each rank, and its critical value."""
        return show([_tests(self._result)], ax)

    def relations(self, *, ax: Any = None) -> Any:
        """The cointegrating relations, which should look stationary."""
        return show([_relations(self._result)], ax)

    def trends(self, *, ax: Any = None) -> Any:
        """The common trends."""
        return show([_trends(self._result)], ax)


def overview(result: JohansenResult) -> list[Chart]:
    """Make all the charts that can be made."""
    return available(partial(make, result) for make in (_series, _tests, _relations, _trends))


def _series(result: JohansenResult) -> Chart:
    return _over_time(series_of(result), "Series", "Level")


def _relations(result: JohansenResult) -> Chart:
    if not result.rank:
        raise UnavailableError("At rank 0 there are no cointegrating relations to draw.")
    frame = result.relations.add_prefix("Relation ")
    return _over_time(frame - frame.mean(), "Cointegrating relations", "Deviation from the mean")


def _trends(result: JohansenResult) -> Chart:
    frame = result.common_trends.add_prefix("Trend ")
    if frame.empty:
        raise UnavailableError("At full rank the series are stationary, and share no trend.")
    return _over_time(frame, "Common trends", "Level")


def _tests(result: JohansenResult) -> Chart:
    table = result.tests
    lines = {
        "trace statistic": table["trace"].to_numpy(),
        f"{100 * result.level:g}% critical value": table["trace_critical"].to_numpy(),
    }
    ranks = table.index.to_numpy()
    return Chart(
        "Tests of the rank",
        lambda ax: curves.by_count(ax, ranks, lines, "Rank at most", "Statistic"),
        "Trace statistics and their critical values.",
    )


def _over_time(frame: pd.DataFrame, title: str, measure: str) -> Chart:
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    times: np.ndarray
    if isinstance(index, pd.DatetimeIndex):
        times, across = index.tz_localize(None).to_numpy(), "Time"
    elif pd.api.types.is_numeric_dtype(index) and index.is_monotonic_increasing:
        times, across = index.to_numpy(), str(index.name or "Row")
    else:
        times, across = np.arange(1, len(index) + 1), "Row"
    lines = {str(name): values.to_numpy() for name, values in frame.items()}
    return Chart(
        title, lambda ax: curves.time_series(ax, times, lines, across, measure), f"{title}."
    )
