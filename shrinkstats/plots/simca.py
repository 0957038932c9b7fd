"""Charts of SIMCA's class models."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats
from shrinkstats.classification.class_folds import method_of
from shrinkstats.classification.simca_result import SIMCAResult, place_of
from shrinkstats.display.plots import points
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.points import Cloud
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.plots import distances, latent, predictors, rows
from shrinkstats.results.view import view_of


def is_summed(fit: SIMCAResult) -> bool:
    """Tell whether the limit is on the sum of the two relative distances."""
    return method_of(view_of(fit).analysis).distance == "combined"


def distance_map(fit: SIMCAResult, label: Any, new: Any) -> Chart:
    """Chart T² and Q under the model of one class."""
    label = _class(fit, label)
    t2, q = distances.relative(fit.distances(new)[label])
    return _map(fit, f"Model of {shorten(label)}", t2, q, distances.AXES, new, is_summed(fit))


def coomans(fit: SIMCAResult, labels: Sequence[Any] | None, new: Any) -> Chart:
    """Chart the distances from two classes."""
    if len(fit.classes) < 2:
        raise UnavailableError("A Coomans plot needs two classes. For one, use plot.distances().")
    labels = list(fit.classes[:2]) if labels is None else labels
    if not pd.api.types.is_list_like(labels) or len(labels) != 2:
        raise OptionError(f"A Coomans plot needs a pair of classes, not {labels!r}.")
    table = fit.distances(new)
    x, y = (table[_class(fit, label)]["distance"].to_numpy() for label in labels)
    across, up = (f"Distance from {shorten(label)} ÷ limit" for label in labels)
    return _map(fit, "Coomans plot", x, y, (across, up), new, summed=False)


def scores(fit: SIMCAResult, label: Any, factors: Sequence[int] | None, new: Any) -> Chart:
    """Chart all the rows on two of a class's components, or on one against the row number."""
    label = _class(fit, label)
    numbers = latent.pair(factors, int(fit.ncomp.loc[label]))

    def coordinates(table: Any) -> Floats:
        values = fit.transform(table)[label][numbers].to_numpy()
        return np.column_stack([values, np.arange(1, len(values) + 1)])[:, :2].T

    x, y = coordinates(None)
    clouds = rows.grouped(x, y, fit.observed)
    if new is not None:
        x, y = coordinates(new)
        clouds.insert(0, Cloud(x, y, "new rows", hollow=True))
    across, up, *_ = [*(f"Component {number}" for number in numbers), "Row"]
    return rows.row_chart(
        f"Scores in the model of {shorten(label)}",
        lambda ax: points.score_map(ax, clouds, (across, up)),
        f"Every row's scores on the components of the class {label}.",
        points.count_rows(clouds),
    )


def loadings(
    fit: SIMCAResult, label: Any, factors: int | Sequence[int] | None, max_terms: int | None
) -> Chart:
    """Chart the loadings of one class."""
    label = _class(fit, label)
    numbers = predictors.factor_numbers(factors, int(fit.ncomp.loc[label]), default=3)
    frame = fit.loadings[label]
    return predictors.profile(
        f"Loadings of {shorten(label)}",
        f"The principal directions of the class {label}.",
        "Loading",
        frame.index,
        predictors.axis_of(fit, frame.index),
        {f"Component {number}": frame[number].to_numpy() for number in numbers},
        max_terms=max_terms,
    )


def _map(
    fit: SIMCAResult,
    title: str,
    x: Floats,
    y: Floats,
    axes: tuple[str, str],
    new: Any,
    summed: bool,
) -> Chart:
    clouds = rows.grouped(x, y, fit.observed) if new is None else [Cloud(x, y)]
    return rows.row_chart(
        title,
        lambda ax: points.distance_map(ax, clouds, axes, summed=summed),
        "Distances over their limits. A class accepts the rows that lie inside its dashed line.",
        len(x),
    )


def _class(fit: SIMCAResult, label: Any) -> Any:
    """Give the class that is named, by default the first."""
    return fit.classes[0 if label is None else place_of(fit.classes, label)]
