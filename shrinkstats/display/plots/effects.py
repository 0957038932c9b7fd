"""An estimate with its band, along a predictor or along the penalty."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.display.plots import style
from shrinkstats.display.plots.style import RED, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FEW_POINTS, _MOST_TICKS, _LEVEL_WIDTH = 150, 40, 0.6


class Band(NamedTuple):
    """Estimates with their limits at some x, and the points that scatter about them."""

    name: str
    x: Floats
    estimate: Floats
    lower: Floats
    upper: Floats
    points: tuple[Floats, Floats] | None = None


def curves(ax: "Axes", bands: Sequence[Band]) -> None:
    """Draw each band as a line in a ribbon."""
    for number, band in enumerate(bands):
        stroke = style.stroke(number)
        _scatter(ax, band, 0.0, stroke["color"], len(bands))
        ax.fill_between(band.x, band.lower, band.upper, color=stroke["color"], alpha=0.2, lw=0)
        ax.plot(band.x, band.estimate, linewidth=2, label=_label(band), **stroke)
    style.guide(ax, y=0)


def levels(ax: "Axes", bands: Sequence[Band], names: Sequence[str]) -> None:
    """Draw each band as points with bars, side by side within each level."""
    width = _LEVEL_WIDTH / len(bands)
    for number, band in enumerate(bands):
        marker, shift = style.marker(number), (number - (len(bands) - 1) / 2) * width
        count = 0 if band.points is None else len(band.points[0])
        jitter = np.random.default_rng(0).uniform(-width / 3, width / 3, count)
        _scatter(ax, band, shift + jitter, marker["color"], len(bands))
        ax.vlines(band.x + shift, band.lower, band.upper, color="black", linewidth=1.5)
        ax.plot(band.x + shift, band.estimate, ls="", mec="black", label=_label(band), **marker)
    shown = range(0, len(names), -(-len(names) // _MOST_TICKS))
    labels = [literal(style.shorten(names[at], 16)) for at in shown]
    is_crowded = len(labels) * max(map(len, labels)) > 50
    ax.set_xticks(shown, labels, rotation=45 * is_crowded, ha="right" if is_crowded else "center")
    style.guide(ax, y=0)


def along_penalty(
    ax: "Axes", bands: Sequence[Band], chosen: float, prior_sds: Floats | None
) -> None:
    """Draw bands against δ, with any one prior's standard deviation at each along the top."""
    curves(ax, bands)
    deltas = bands[0].x
    ax.set_xscale("log")
    ax.set_xlim(deltas[0], deltas[-1])
    if 0 < chosen < np.inf:
        ax.axvline(chosen, color=RED, ls="--", lw=1, label="as fitted")
    if prior_sds is None:
        return
    top, shown = ax.secondary_xaxis("top"), np.linspace(0, len(deltas) - 1, 5).astype(int)
    top.set_xticks(deltas[shown], [style.number_label(sd, 2) for sd in prior_sds[shown]])
    top.set_xlabel("Prior sd", fontsize="small")
    top.tick_params(labelsize="small")
    top.minorticks_off()


def _label(band: Band) -> str | None:
    return literal(style.shorten(band.name)) if band.name else None


def _scatter(ax: "Axes", band: Band, shift: Floats | float, color: str, n_bands: int) -> None:
    if band.points is not None:
        x, y = band.points
        is_few = len(x) * n_bands <= _FEW_POINTS
        size, alpha = (14, 0.6) if is_few else (5, 0.25)
        ax.scatter(x + shift, y, size, color, alpha=alpha, linewidths=0, rasterized=not is_few)
