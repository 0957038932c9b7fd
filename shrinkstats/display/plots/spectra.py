"""Many spectra on one pair of axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.plots import style
from shrinkstats.display.plots.profiles import gaps_in
from shrinkstats.display.plots.style import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection

_MOST_VECTOR_POINTS = 5_000


def shaded(
    ax: "Axes", axis: Floats, rows: Floats, labels: tuple[str, str], shade: Floats, name: str
) -> None:
    """Draw a line for each row, coloured by a number. A row without one is grey."""
    from matplotlib import colormaps

    lines = _lines(ax, axis, rows, labels)
    lines.set_array(np.ma.masked_invalid(shade))
    lines.set_cmap(colormaps["viridis"].with_extremes(bad=style.FAINT))
    bar = ax.figure.colorbar(lines, ax=ax, label=literal(name))
    bar.ax.tick_params(labelsize="small")


def in_groups(
    ax: "Axes",
    axis: Floats,
    rows: Floats,
    labels: tuple[str, str],
    groups: Ints,
    names: Sequence[str],
) -> None:
    """Draw a line for each row, in its group's colour."""
    looks = [style.stroke(group) for group in groups.tolist()]
    lines = _lines(ax, axis, rows, labels)
    lines.set_color([look["color"] for look in looks])
    lines.set_linestyle([look["linestyle"] for look in looks])
    for number, name in enumerate(names):
        ax.plot([], [], label=literal(name), **style.stroke(number))
    style.legend(ax, beside=True)


def _lines(ax: "Axes", axis: Floats, rows: Floats, labels: tuple[str, str]) -> "LineCollection":
    from matplotlib.collections import LineCollection

    order = np.argsort(axis)
    gaps = gaps_in(axis[order])
    x, y = (np.insert(values[..., order], gaps, np.nan, axis=-1) for values in (axis, rows))
    lines = LineCollection(
        list(np.stack(np.broadcast_arrays(x, y), axis=-1)),
        linewidths=0.6,
        alpha=0.9 if len(rows) <= 50 else 0.6,
        rasterized=rows.size > _MOST_VECTOR_POINTS,
    )
    ax.add_collection(lines)
    ax.margins(x=0)
    ax.autoscale_view()
    style.label_axes(ax, *labels)
    return lines
