"""Charts of how far rows lie from the calibration: the outlier map, and contributions."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.plots import points
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.points import Cloud
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import UnavailableError
from shrinkstats.formula.tables import as_frame
from shrinkstats.plots import predictors, rows
from shrinkstats.results.view import view_of

AXES = ("T² ÷ limit (within the model)", "Q ÷ limit (off the model)")


def relative(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Divide T² and Q by their limits. A distance that the model does not have counts as zero."""
    t2, q = (
        ratio(table[name].to_numpy(float), table[f"{name}_limit"].to_numpy(float))
        for name in ("t2", "q")
    )
    is_known = table["t2"].notna().to_numpy()
    return np.where(is_known, t2, np.nan), np.where(is_known, q, np.nan)


def outliers(fit: Any, new: Any = None, alpha: float = 0.05, *, summed: bool = False) -> Chart:
    """Chart each row's T² and Q, as multiples of their limits."""
    table = _table(fit, new, alpha)
    x, y = relative(table)
    if not np.isfinite(x + y).any():
        raise UnavailableError("There are no complete rows with distances to draw.")
    is_flagged = table["outlier"].isin(["within", "orthogonal", "both"]).to_numpy()
    clouds = [Cloud(x[kept], y[kept], look=k) for k, kept in enumerate([~is_flagged, is_flagged])]
    named = rows.tags(x, y, table.index, x + y if summed else np.fmax(x, y))
    return rows.row_chart(
        f"Outlier map: {is_flagged.sum():,} of {len(x):,} {'new ' * (new is not None)}rows flagged",
        lambda ax: points.distance_map(ax, clouds, AXES, named, summed=summed),
        "Each row's distance within the model (T²) and off it (Q), over their limits. The axes "
        f"are logarithmic above 1. About {100 * alpha:g}% of ordinary rows cross a limit.",
        len(x),
    )


def contributions(fit: Any, row: Any, max_terms: int | None) -> Chart:
    """Chart each predictor's part in one row's T² and Q; by default, the farthest row's."""
    is_label = pd.api.types.is_scalar(row) or isinstance(row, tuple)
    table = _table(fit, None if is_label else row, 0.05)
    if row is None:
        row = table.index[int(np.nanargmax(np.fmax(*relative(table))))]
    parts = fit.contributions(row)
    limits = (table.loc[[row]] if is_label else table).iloc[0]
    series = {
        label: parts[name].to_numpy() / limits[f"{name}_limit"]
        for name, label in (("t2", "T²"), ("q", "Q"))
        if limits[f"{name}_limit"] > 0
    }
    if not series:
        raise UnavailableError("This model has no distances to divide among its predictors.")
    return predictors.profile(
        f"Contributions to {' and '.join(series)}, row {shorten(limits.name)}",
        "Each predictor's part in the row's distances. Parts that sum to over 1 pass the limit.",
        "Contribution ÷ limit",
        parts.index,
        predictors.axis_of(fit, parts.index),
        series,
        max_terms=max_terms,
    )


def _table(fit: Any, new: Any, alpha: float) -> pd.DataFrame:
    if new is None and not rows.holds_rows(view_of(fit).analysis):
        raise UnavailableError("The model does not hold its rows. Pass a table of rows to draw.")
    table: pd.DataFrame = fit.outliers(None if new is None else as_frame(new), alpha=alpha)
    return table
