"""The plots of a comparison."""

from typing import Any

import numpy as np

from shrinkstats.display.plots import profiles
from shrinkstats.display.plots.chart import Chart, height_for, show
from shrinkstats.display.plots.style import COLORS, shorten
from shrinkstats.errors import UnavailableError
from shrinkstats.plots.gallery import Gallery
from shrinkstats.results.comparison import Comparison
from shrinkstats.results.ranking import short_labels

_LONGEST_LABEL = 40


class ComparisonPlots(Gallery):
    """``compare(...).plot``. Each plot takes ``ax``, and returns the axes that it drew on.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from matplotlib.figure import Figure
    >>> found = ss.compare("tox ~ .", ss.datasets.wastewater(), methods=["ols", "ridge"])
    >>> found.plot.ranking(ax=Figure().add_subplot()).get_xlabel()
    'Nested RMSE'
    """

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    def __call__(self, *, ax: Any = None) -> Any:
        """The ranking."""
        return self.ranking(ax=ax)

    def ranking(self, *, ax: Any = None) -> Any:
        """Nested errors, ± a standard error of the difference from the best."""
        return show([ranking(self._comparison)], ax)

    def folds(self, *, ax: Any = None) -> Any:
        """Each fit's error less the best's, in each outer fold."""
        return show([folds(self._comparison)], ax)

    def responses(self, *, ax: Any = None) -> Any:
        """Each fit's nested R² for each of several responses."""
        return show([responses(self._comparison)], ax)

    def _names(self) -> list[str]:
        several = len(self._comparison.responses) > 1
        return [name for name in super()._names() if several or name != "responses"]


def ranking(comparison: Comparison) -> Chart:
    """Chart the nested errors, best first."""
    table = comparison.table
    rmse, se = table["rmse_nested"].to_numpy(), table["se"].to_numpy()
    close = table["within_noise"].to_numpy(bool)
    measure = "Nested RMSE" + ", relative to sd" * (len(comparison.responses) > 1)
    return Chart(
        "Prediction error",
        lambda ax: profiles.ranking(ax, _labels(comparison), rmse, se, close, measure),
        "Nested cross-validated errors, ± one standard error of the paired difference from the "
        "best fit, which the dashed line marks.",
        height_for(int(1.5 * len(table)) + 2),
    )


def folds(comparison: Comparison) -> Chart:
    """Chart the paired differences on which the standard errors rest."""
    errors = comparison.fold_errors.to_numpy()
    differences, labels = (errors - errors[:, :1]).T[1:], _labels(comparison)
    return Chart(
        f"Difference from {shorten(labels[0])}, by fold",
        lambda ax: profiles.strips(ax, labels[1:], differences, "RMSE less the best fit's"),
        "Each fit's error less the best fit's, with a point for each outer fold and a bar at the "
        "median.",
        height_for(int(1.5 * len(labels))),
    )


def responses(comparison: Comparison) -> Chart:
    """Chart the nested R² of each response."""
    table = comparison.by_response
    if table.shape[1] == 1:
        raise UnavailableError("plot.responses needs several responses; see plot.ranking.")
    title, labels = "Nested R² by response", _labels(comparison)
    height = height_for(2 * len(table))
    if table.shape[1] > len(COLORS):
        values = np.asarray(table)
        caption = f"{title}, with a point for each response and a bar at the median."
        return Chart(
            title, lambda ax: profiles.strips(ax, labels, values, "Nested R²"), caption, height
        )
    series = {str(name): values.to_numpy() for name, values in table.items()}
    return Chart(
        title,
        lambda ax: profiles.by_name(ax, labels, series, "Nested R²", reference=None),
        f"{title}.",
        height,
    )


def _labels(comparison: Comparison) -> list[str]:
    return short_labels(list(comparison.fits), _LONGEST_LABEL)
