"""Charts with a point for each row: predictions, residuals and scores."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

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
from shrinkstats.errors import DataError, OptionError, UnavailableError, suggestion
from shrinkstats.results.plots.predictors import factor_numbers
from shrinkstats.results.plots.tuning import require_folds

if TYPE_CHECKING:
    from shrinkstats.results.base import Result

_MOST_TAGS, _MOST_ARROWS, _MOST_GROUPS = 7, 10, 12
# Residuals beyond this many standard deviations are named.
_FAR = 2.0
_ELLIPSE_LEVEL = 0.95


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


def observed(one: "Result") -> Floats:
    """Give the response at the rows used."""
    analysis = one._analysis
    return analysis.study.design.y[:, analysis.model.responses][:, one._column]


def held_out(one: "Result") -> Floats:
    """Give the held-out predictions; with repeated folds, those of the first round."""
    require_folds(one._analysis)
    return np.asarray(one.cv.predictions).reshape(len(observed(one)), -1)[:, 0]


def predicted(one: "Result", new: Any = None) -> Chart:
    """Chart fitted and held-out values, and those of new rows, against the observed ones."""
    analysis, clouds, kinds = one._analysis, [], []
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


def residuals(one: "Result", use_held_out: bool = False) -> Chart:
    """Chart residuals against predictions."""
    fitted, errors, measure = _residuals(one, use_held_out)
    named = tags(fitted, errors, one._analysis.study.design.index, _excess(errors))
    across = f"{'Held-out' if use_held_out else 'Fitted'} {shorten(one.responses[0], 30)}"
    return row_chart(
        "Residuals",
        lambda ax: points.residuals(ax, Cloud(fitted, errors), (across, measure), named),
        f"{measure}s against predictions. The largest beyond two standard deviations are named.",
        len(errors),
    )


def qq(one: "Result", use_held_out: bool = False) -> Chart:
    """Chart sorted residuals against normal quantiles."""
    _, errors, measure = _residuals(one, use_held_out)
    order = np.argsort(errors)[: np.isfinite(errors).sum()]
    if len(order) < 2:
        raise UnavailableError("A Q-Q plot needs at least 2 residuals.")
    normal = scipy.special.ndtri((np.arange(len(order)) + 0.5) / len(order))
    cloud = Cloud(normal, errors[order])
    named = tags(normal, cloud.y, one._analysis.study.design.index[order], _excess(cloud.y))
    return row_chart(
        "Normal Q-Q",
        lambda ax: points.quantiles(ax, cloud, measure, named),
        f"{measure}s against normal quantiles, with the line through their quartiles.",
        len(order),
    )


def scores(
    fit: Any,
    color: pd.Series,
    factors: Sequence[int] | None = None,
    new: Any = None,
    shares: pd.Series | None = None,
) -> Chart:
    """Chart two factors' scores coloured by ``color``, or one factor's against it."""
    numbers = _pair(factors, fit.ncomp)
    frame = fit.scores
    values, labels = frame[numbers].to_numpy(), _factor_labels(numbers, shares)
    name, is_number = shorten(color.name or "", 30), _is_quantity(color)
    if len(numbers) == 1:
        if new is not None:
            raise OptionError(
                "new needs a fit with two factors; plot.outliers(new) works with one."
            )
        up = color.to_numpy(float) if is_number else np.arange(1.0, len(values) + 1)
        clouds = [Cloud(values[:, 0], up)] if is_number else grouped(values[:, 0], up, color)
        axes = (labels[0], name if is_number else "Row")
        caption = (
            f"Scores on factor {numbers[0]} against {name if is_number else 'the row number'}."
        )
        return row_chart("Scores", lambda ax: points.score_map(ax, clouds, axes), caption, len(up))
    x, y = values.T
    clouds = [Cloud(x, y, shade=color.to_numpy(float))] if is_number else grouped(x, y, color)
    radii, index = _ellipse(values), frame.index
    if new is not None:
        further = fit.transform(new)[numbers]
        values, index = np.vstack([values, further]), index.append(further.index)
        clouds.insert(0, Cloud(values[len(x) :, 0], values[len(x) :, 1], "new rows", hollow=True))
    excess = np.zeros(len(values)) if radii is None else ((values / radii) ** 2).sum(axis=1)
    named = tags(values[:, 0], values[:, 1], index, excess)
    return row_chart(
        "Scores",
        lambda ax: points.score_map(
            ax, clouds, (labels[0], labels[1]), name * is_number, radii, named
        ),
        f"Scores on factors {numbers[0]} and {numbers[1]}, coloured by {name}, with Hotelling's "
        "95% ellipse.",
        points.count_rows(clouds),
    )


def biplot(
    fit: Any, factors: Sequence[int] | None = None, shares: pd.Series | None = None
) -> Chart:
    """Chart two factors' scores with the longest loadings."""
    numbers = _pair(factors, fit.ncomp)
    if len(numbers) < 2:
        raise UnavailableError(
            "A biplot needs two factors. For one, use plot.scores() and plot.loadings(), or refit "
            "with ncomp=2."
        )
    values, frame = fit.scores[numbers].to_numpy(), fit.loadings[numbers]
    loadings = frame.to_numpy()
    reach = np.abs(loadings).max(axis=0)
    kept, stretch = _spread_out(loadings / reach), 0.7 * np.abs(values).max(axis=0) / reach
    arrows = {str(frame.index[row]): loadings[row] for row in kept}
    across, up = _factor_labels(numbers, shares)
    some = f" ({len(kept)} of {len(frame):,} loadings)" if len(kept) < len(frame) else ""
    cloud = Cloud(values[:, 0], values[:, 1])
    return row_chart(
        f"Biplot{some}",
        lambda ax: points.biplot(ax, cloud, arrows, (across, up), stretch),
        f"Scores (points) and loadings (arrows) of factors {numbers[0]} and {numbers[1]}.",
        len(values),
    )


def color_of(one: "Result", color: Any) -> pd.Series:
    """Give what colours the rows: the response, a column of the data, or values for the rows."""
    design = one._analysis.study.design
    if color is None:
        return pd.Series(observed(one), name=one.responses[0])
    if isinstance(color, str):
        table = design.table.rename(columns=str)
        if color not in table:
            raise OptionError(
                f"color names no column: {color!r}.{suggestion(color, table.columns)}"
            )
        return table[color]
    if isinstance(color, pd.Series) and not color.index.equals(design.index):
        if not color.index.is_unique or not design.index.isin(color.index).all():
            raise OptionError("color's index must hold the label of each row used, once.")
        return color.reindex(design.index)
    if np.shape(color) != (len(design.index),):
        raise OptionError(
            f"color must be a column's name, or {len(design.index)} values: one for each row used."
        )
    return pd.Series(color)


def _new_rows(one: "Result", new: Any) -> Cloud:
    analysis = one._analysis
    every = analysis.recipe.response(new)
    y = None if every is None else every[:, analysis.model.responses][:, one._column]
    values = one.predict(new).to_numpy()
    if y is None or not np.isfinite(y - values).any():
        raise DataError(f"No new row has both {one.responses[0]!r} and all of the predictors.")
    rmse = np.sqrt(np.nanmean((y - values) ** 2))
    return Cloud(y, values, f"new rows, RMSE = {rmse:.3g}", look=1)


def _residuals(one: "Result", use_held_out: bool) -> tuple[Floats, Floats, str]:
    fitted = held_out(one) if use_held_out else one.fittedvalues.to_numpy()
    errors, measure = observed(one) - fitted, "held-out residual" if use_held_out else "residual"
    if (weights := one._analysis.study.design.extras.get("weights")) is not None:
        errors, measure = errors * np.sqrt(weights), f"weighted {measure}"
    return fitted, errors, measure.capitalize()


def _excess(errors: Floats) -> Floats:
    return ratio(np.abs(errors), np.array(_FAR * np.nanstd(errors)))


def _pair(factors: Sequence[int] | None, count: int) -> list[int]:
    numbers = factor_numbers(factors, count, default=2)
    if len(numbers) > 2:
        raise OptionError(f"factors must be a pair, such as (1, 2), not {factors!r}.")
    return numbers


def _factor_labels(numbers: list[int], shares: pd.Series | None) -> list[str]:
    if shares is None:
        return [f"Factor {number}" for number in numbers]
    return [f"Factor {number} ({shares[number]:.1%} of X)" for number in numbers]


def _is_quantity(color: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(color) and not pd.api.types.is_bool_dtype(color)


def grouped(x: Floats, y: Floats, color: pd.Series) -> list[Cloud]:
    """Make a cloud for each level of ``color``, unless there are too many to tell apart."""
    codes, levels = pd.factorize(color, sort=True, use_na_sentinel=False)
    if len(levels) > _MOST_GROUPS:
        return [Cloud(x, y)]
    return [
        Cloud(x[codes == k], y[codes == k], shorten(level, 18), k) for k, level in enumerate(levels)
    ]


def _ellipse(values: Floats) -> Floats | None:
    """Give the semi-axes within which 95% of normal calibration rows lie, by the beta law of T²."""
    n = len(values)
    if n <= 3:
        return None
    limit = (n - 1) ** 2 / n * scipy.special.betaincinv(1, (n - 3) / 2, _ELLIPSE_LEVEL)
    radii: Floats = np.sqrt(limit * (values**2).sum(axis=0) / (n - 1))
    return radii


def _spread_out(loadings: Floats) -> list[int]:
    """Pick the longest loadings; of many, only the longest in each direction."""
    order = np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable")
    if len(order) > _MOST_ARROWS:
        angles = np.arctan2(loadings[order, 1], loadings[order, 0])
        sectors = (ratio(angles - angles.min(), np.ptp(angles)) * (_MOST_ARROWS - 1e-9)).astype(int)
        order = order[np.sort(np.unique(sectors, return_index=True)[1])]
    return list(order)
