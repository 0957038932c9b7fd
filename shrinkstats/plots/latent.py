"""Charts of latent factors: scores, biplots and explained variance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.new_rows.calibration import left_out
from shrinkstats.analysis.new_rows.distances import held_out_t2
from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.plots import curves, points
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.points import Cloud
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.inference.distance_laws import HeldOutLaw
from shrinkstats.plots.colors import color_of, is_quantity
from shrinkstats.plots.predictors import factor_numbers
from shrinkstats.plots.rows import grouped, row_chart, tags
from shrinkstats.results.base import Result
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.view import view_of

_MOST_ARROWS = 10
_OUTSIDE_ELLIPSE = 0.05


def scores(
    fit: Any,
    color: pd.Series,
    factors: Sequence[int] | None = None,
    new: Any = None,
    shares: pd.Series | None = None,
) -> Chart:
    """Chart two factors' scores coloured by ``color``, or one factor's against it."""
    numbers = pair(factors, fit.ncomp)
    frame = fit.scores
    values, labels = frame[numbers].to_numpy(), _axis_names(numbers, shares)
    name, is_number = shorten(color.name or "", 30), is_quantity(color)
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
    radii, index = _ellipse(fit, values, numbers), frame.index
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
        f"Scores on factors {numbers[0]} and {numbers[1]}, coloured by {name}, with the ellipse "
        "that holds 95% of ordinary rows.",
        points.count_rows(clouds),
    )


def biplot(
    fit: Any, factors: Sequence[int] | None = None, shares: pd.Series | None = None
) -> Chart:
    """Chart two factors' scores with the longest loadings."""
    numbers = pair(factors, fit.ncomp)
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
    across, up = _axis_names(numbers, shares)
    some = f" ({len(kept)} of {len(frame):,} loadings)" if len(kept) < len(frame) else ""
    cloud = Cloud(values[:, 0], values[:, 1])
    return row_chart(
        f"Biplot{some}",
        lambda ax: points.biplot(ax, cloud, arrows, (across, up), stretch),
        f"Scores (points) and loadings (arrows) of factors {numbers[0]} and {numbers[1]}.",
        len(values),
    )


def explained(fit: Any) -> Chart:
    """Chart the cumulative shares that the factors explain."""
    factor_numbers(None, fit.ncomp, default=1)
    table = fit.components
    columns = {"R²X": "r2x_cum", "R²Y": "r2y_cum", "Q²": "q2"}
    lines = {k: table[c].to_numpy() for k, c in columns.items() if table[c].notna().any()}
    counts = table.index.to_numpy()
    return Chart(
        "Explained variance",
        lambda ax: curves.by_count(ax, counts, lines, "Number of factors", "Share explained"),
        "The shares of the predictors' and the responses' variance that the first factors explain.",
    )


def regression_scores(
    fit: Result, factors: Sequence[int] | None = None, color: Any = None, new: Any = None
) -> Chart:
    """Chart a regression's scores."""
    colors = color_of(view_of(fit).analysis.study.design, color, fit.responses[0])
    return scores(fit, colors, factors, new, x_shares(fit))


def x_shares(fit: Result) -> pd.Series:
    """Give the share of the predictors' variance that each factor explains."""
    model = factor_model(view_of(fit).analysis)
    shares = ratio((model.loadings**2).sum(axis=0), np.array(model.x_squares))
    return pd.Series(shares, factor_labels(len(shares)))


def pair(factors: Sequence[int] | None, count: int) -> list[int]:
    """Check the numbers of at most two factors; by default they are the first."""
    numbers = factor_numbers(factors, count, default=2)
    if len(numbers) > 2:
        raise OptionError(f"factors must be a pair, such as (1, 2), not {factors!r}.")
    return numbers


def _axis_names(numbers: list[int], shares: pd.Series | None) -> list[str]:
    if shares is None:
        return [f"Factor {number}" for number in numbers]
    return [f"Factor {number} ({shares[number]:.1%} of X)" for number in numbers]


def _ellipse(fit: Any, values: Floats, numbers: list[int]) -> Floats | None:
    """Give the semi-axes within which 95% of good rows lie, by the law of the outlier limits."""
    n, analysis = len(values), view_of(fit).analysis
    if n <= 3:
        return None
    variances = np.average(values**2, axis=0, weights=analysis.study.design.weights) * n / (n - 1)
    # Factors that overfit spread their own rows wider than new ones; the ellipse holds both.
    samples, units = [ratio(values**2, variances).sum(axis=1)], n
    if isinstance(fit, Result):
        samples.append(held_out_t2(analysis, [number - 1 for number in numbers]))
        units = left_out(analysis).n
    limit = max(HeldOutLaw.of(t2, units).limit(_OUTSIDE_ELLIPSE) for t2 in samples)
    radii: Floats = np.sqrt(limit * variances)
    return radii if 0 < limit < np.inf else None


def _spread_out(loadings: Floats) -> list[int]:
    """Pick the longest loadings; of many, only the longest in each direction."""
    order = np.argsort(-np.linalg.norm(loadings, axis=1), kind="stable")
    if len(order) > _MOST_ARROWS:
        angles = np.arctan2(loadings[order, 1], loadings[order, 0])
        sectors = (ratio(angles - angles.min(), np.ptp(angles)) * (_MOST_ARROWS - 1e-9)).astype(int)
        order = order[np.sort(np.unique(sectors, return_index=True)[1])]
    return list(order)
