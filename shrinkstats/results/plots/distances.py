"""Charts of how far rows lie from the calibration: the outlier map, and contributions."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.plots import points
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.points import Cloud
from shrinkstats.errors import UnavailableError
from shrinkstats.results.plots import rows

if TYPE_CHECKING:
    from shrinkstats.results.base import Result


AXES = ("T² ÷ limit (within the model)", "Q ÷ limit (off the model)")


def relative(table: pd.DataFrame) -> tuple[Floats, Floats]:
    """Divide T² and Q by their limits. A distance that the model does not have counts as zero."""
    t2, q = (
        ratio(table[name].to_numpy(float), np.nan_to_num(table[f"{name}_limit"].to_numpy(float)))
        for name in ("t2", "q")
    )
    is_known = table[["t2", "q"]].notna().any(axis=1).to_numpy()
    return np.where(is_known, t2, np.nan), np.where(is_known, q, np.nan)


def outliers(fit: "Result", new: Any = None, alpha: float = 0.05) -> Chart:
    """Chart each row's T² and Q, as multiples of their limits."""
    table = fit.outliers(new, alpha=alpha)
    x, y = relative(table)
    if not np.isfinite(x + y).any():
        raise UnavailableError("There are no complete rows with distances to draw.")
    is_flagged = (x > 1) | (y > 1)
    clouds = [Cloud(x[kept], y[kept], look=k) for k, kept in enumerate([~is_flagged, is_flagged])]
    named = rows.tags(x, y, table.index, np.fmax(x, y))
    return rows.row_chart(
        f"Outlier map: {is_flagged.sum():,} of {len(x):,} {'new ' * (new is not None)}rows flagged",
        lambda ax: points.distance_map(ax, clouds, AXES, named),
        "Each row's distance within the model (T²) and off it (Q), over their limits. The axes "
        f"are logarithmic above 1. About {100 * alpha:g}% of ordinary rows cross a limit.",
        len(x),
    )
