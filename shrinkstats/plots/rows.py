"""Charts with a point for each row: predictions and residuals."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.plots import points
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.points import Cloud, Tag
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import DataError, UnavailableError
from shrinkstats.plots.tuning import require_folds
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of

_MOST_TAGS, _MOST_GROUPS = 7, 12
# Residuals beyond this many standard deviations are named.
_FAR = 2.0


def tags(x: Floats, y: Floats, labels: pd.Index, excess: Floats) -> list[Tag]:
    """Name the few points whose ``excess`` is largest, if it is above 1."""
    beyond = np.flatnonzero(excess > 1)
    worst = beyond[np.argsort(-excess[beyond], kind="stable")[:_MOST_TAGS]]
    return [Tag(x[row], y[row], str(labels[row])) for row in worst]


def row_chart(title: str, draw: Any, caption: str, n_rows: int) -> Chart:
    """Make a chart that says so if it draws only some of its rows."""
    if n_rows <= points.SAMPLE:
        return Chart(title, draw, caption)
    note = f"A sample of the {n_rows:,} rows is drawn; faint dots show how far the others reach."
    return Chart(
        f"{title}\n(sample of {n_rows:,} rows; faint: extent of the rest)",
        draw,
        f"{caption} {note}",
    )


def holds_rows(analysis: Analysis) -> bool:
    """Tell whether the rows are at hand: not for Dask, nor for a model saved without them."""
    try:
        return analysis.study.design is not None
    except UnavailableError:
        return False


def observed(one: Result) -> Floats:
    """Give the response at the rows used."""
    analysis = view_of(one).analysis
    return analysis.study.design.y[:, analysis.model.responses][:, view_of(one).column]


def held_out(one: Result) -> Floats:
    """Give the held-out predictions; with repeated folds, those of the first round."""
    require_folds(view_of(one).analysis)
    return np.asarray(one.cv.predictions).reshape(len(observed(one)), -1)[:, 0]


def predicted(one: Result, new: Any = None) -> Chart:
    """Chart fitted and held-out values, and those of new rows, against the observed ones."""
    analysis, clouds, kinds = view_of(one).analysis, [], []
    if new is None or holds_rows(analysis):
        y, validated = observed(one), analysis.options.cv is not False and new is None
        label = f"fitted, R² = {format_fixed(one.rsquared)}"
        clouds.append(
            Cloud(y, one.fittedvalues.to_numpy(), label, hollow=validated or new is not None)
        )
        kinds.append("Fitted")
        if validated:
            clouds.append(
                Cloud(y, held_out(one), f"held out, Q² = {format_fixed(one.rsquared_cv)}")
            )
            kinds.append("held-out")
    if new is not None:
        clouds.append(_new_rows(one, new))
    response = shorten(one.responses[0], 30)
    return row_chart(
        "Predicted against observed",
        lambda ax: points.agreement(ax, clouds, response),
        f"{' and '.join(kinds)} predictions of {response} against the observed values.",
        points.count_rows(clouds),
    )


def residuals(one: Result, use_held_out: bool = False) -> Chart:
    """Chart residuals against predictions."""
    fitted, errors, measure = _residuals(one, use_held_out)
    named = tags(fitted, errors, view_of(one).analysis.study.design.index, _excess(errors))
    across = f"{'Held-out' if use_held_out else 'Fitted'} {shorten(one.responses[0], 30)}"
    return row_chart(
        "Residuals",
        lambda ax: points.residuals(ax, Cloud(fitted, errors), (across, measure), named),
        f"{measure}s against predictions. The largest beyond two standard deviations are named.",
        len(errors),
    )


def qq(one: Result, use_held_out: bool = False) -> Chart:
    """Chart sorted residuals against normal quantiles."""
    _, errors, measure = _residuals(one, use_held_out)
    order = np.argsort(errors)[: np.isfinite(errors).sum()]
    if len(order) < 2:
        raise UnavailableError("A Q-Q plot needs at least 2 residuals.")
    normal = scipy.special.ndtri((np.arange(len(order)) + 0.5) / len(order))
    cloud = Cloud(normal, errors[order])
    named = tags(normal, cloud.y, view_of(one).analysis.study.design.index[order], _excess(cloud.y))
    return row_chart(
        "Normal Q-Q",
        lambda ax: points.quantiles(ax, cloud, measure, named),
        f"{measure}s against normal quantiles, with the line through their quartiles.",
        len(order),
    )


def _new_rows(one: Result, new: Any) -> Cloud:
    analysis = view_of(one).analysis
    every = analysis.recipe.response(new)
    y = None if every is None else every[:, analysis.model.responses][:, view_of(one).column]
    values = one.predict(new).to_numpy()
    if y is None or not np.isfinite(y - values).any():
        raise DataError(f"No new row has both {one.responses[0]!r} and all of the predictors.")
    rmse = np.sqrt(np.nanmean((y - values) ** 2))
    return Cloud(y, values, f"new rows, RMSE = {rmse:.3g}", look=1)


def _residuals(one: Result, use_held_out: bool) -> tuple[Floats, Floats, str]:
    fitted = held_out(one) if use_held_out else one.fittedvalues.to_numpy()
    errors, measure = observed(one) - fitted, "held-out residual" if use_held_out else "residual"
    if "weights" in (design := view_of(one).analysis.study.design).extras:
        errors, measure = errors * np.sqrt(design.weights), f"weighted {measure}"
    return fitted, errors, measure.capitalize()


def _excess(errors: Floats) -> Floats:
    return ratio(np.abs(errors), np.array(_FAR * np.nanstd(errors)))


def grouped(x: Floats, y: Floats, color: pd.Series) -> list[Cloud]:
    """Make a cloud for each level of ``color``, unless there are too many to tell apart."""
    codes, levels = pd.factorize(color, sort=True, use_na_sentinel=False)
    if len(levels) > _MOST_GROUPS:
        return [Cloud(x, y)]
    return [
        Cloud(x[codes == k], y[codes == k], shorten(level, 18), k) for k, level in enumerate(levels)
    ]
