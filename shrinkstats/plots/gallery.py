"""What all ``plot`` members share."""

import inspect
from collections.abc import Callable, Iterable

from shrinkstats.display.console import printable
from shrinkstats.display.plots.chart import Chart
from shrinkstats.errors import UnavailableError


class Gallery:
    """A set of plots, whose repr lists those that apply."""

    def _names(self) -> list[str]:
        """Name the plots that apply."""
        return [name for name in vars(type(self)) if not name.startswith("_")]

    def __repr__(self) -> str:
        members = {".plot()": "__call__"} | {f".plot.{name}()": name for name in self._names()}
        width = max(map(len, members))
        return printable(
            "\n".join(
                f"{call:<{width}}  {(inspect.getdoc(getattr(self, name)) or '').splitlines()[0]}"
                for call, name in members.items()
            )
        )


def available(makers: Iterable[Callable[[], Chart]]) -> list[Chart]:
    """Make the charts that can be made, passing over those that lack rows, folds or factors."""
    charts = []
    for make in makers:
        try:
            charts.append(make())
        except UnavailableError:
            continue
    return charts
