"""The one way up from a result, for ``fit.plot``, ``fit.report`` and ``fit.save``.

Plots, reports and files lie above results, and load only when they are first used.
"""

from os import PathLike
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shrinkstats.plots import (
        ClassifierComparisonPlots,
        ClassifierPlots,
        ComparisonPlots,
        GeneralizedPlots,
        JohansenPlots,
        PCAPlots,
        Plots,
    )

__all__ = [
    "ClassifierComparisonPlots",
    "ClassifierPlots",
    "ComparisonPlots",
    "GeneralizedPlots",
    "JohansenPlots",
    "PCAPlots",
    "Plots",
    "plots",
    "report",
    "save",
]


def plots(result: object) -> Any:
    """Give a result's plots."""
    from shrinkstats.plots import gallery_of

    return gallery_of(result)


def report(result: object, path: str | PathLike[str], test: Any = None) -> None:
    """Write a result's report."""
    from shrinkstats.reports import write_report

    write_report(result, path, test)


def save(result: Any, path: str | PathLike[str], data: bool) -> None:
    """Save a result."""
    from shrinkstats.api.loading import save

    save(result, path, data)
