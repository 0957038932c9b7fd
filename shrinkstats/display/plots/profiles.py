"""A value for each predictor or model: against its name, or along a spectrum."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from shrinkstats.arrays import Bools, Floats, Ints
from shrinkstats.display.plots import style
from shrinkstats.display.plots.style import BLUE, FAINT, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A step this many times the usual one is a gap between bands, which no line should cross.
_GAP = 5
_LOG_RANGE = 10


def by_name(
    ax: "Axes",
    names: Sequence[str],
    series: Mapping[str, Floats],
    measure: str,
    limits: Floats | None = None,
    reference: float | None = 0.0,
) -> None:
    """Draw a row for each name, with a dot for each series and ``limits`` for the first."""
    rows = np.arange(len(names))
    offsets = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.6 / len(series)
    for number, (label, values) in enumerate(series.items()):
        y = rows + offsets[number]
        ax.plot(
            values,
            y,
            ls="",
            ms=4.5,
            label=literal(style.shorten(label, 18)),
            **style.marker(number),
        )
    if limits is not None:
        ax.hlines(rows + offsets[0], limits[:, 0], limits[:, 1], color=BLUE, linewidth=1.2)
    if reference is not None:
        style.guide(ax, x=reference, dash="--" if reference else "-")
    _name_rows(ax, names, measure)
    if len(series) > 1:
        style.legend(ax, beside=True)


def by_wavelength(
    ax: "Axes",
    wavelengths: Floats,
    series: Mapping[str, Floats],
    labels: tuple[str, str],
    limits: Floats | None = None,
    reference: float = 0.0,
) -> None:
    """Draw each series as a line, or as stems if most of it is zero, with a band for the first."""
    order = np.argsort(wavelengths)
    steps = np.diff(wavelengths[order])
    gaps = gaps_in(wavelengths[order])

    def broken(values: Floats) -> Floats:
        return np.insert(values[order], gaps, np.nan)

    x = broken(wavelengths)
    for number, (label, values) in enumerate(series.items()):
        kept = values != 0
        if 0 < kept.mean() < 0.5:
            look = style.marker(number)
            ax.plot(wavelengths[kept], values[kept], ls="", ms=3, label=literal(label), **look)
            ax.vlines(wavelengths[kept], 0, values[kept], color=look["color"], linewidth=1)
        else:
            ax.plot(x, broken(values), linewidth=1.2, label=literal(label), **style.stroke(number))
    if limits is not None:
        low, high = broken(limits[:, 0]), broken(limits[:, 1])
        ax.fill_between(x, low, high, color=BLUE, alpha=0.2, linewidth=0, rasterized=len(x) > 500)
    style.guide(ax, y=reference, dash="--" if reference else "-")
    ax.set_xlim(wavelengths.min() - steps.min(), wavelengths.max() + steps.min())
    style.label_axes(ax, *labels)
    if len(series) > 1:
        style.legend(ax, beside=True)


def gaps_in(wavelengths: Floats) -> Ints:
    """Find where each band after the first starts, along a rising axis."""
    steps = np.diff(wavelengths)
    return np.flatnonzero(steps > _GAP * np.median(steps if len(steps) else 0)) + 1


def counts_table(
    ax: "Axes", counts: Floats, rows: Sequence[str], columns: Sequence[str], labels: tuple[str, str]
) -> None:
    """Shade each cell by its share of the row, and write its count if there is room."""
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    ax.pcolormesh(
        np.arange(len(columns)), np.arange(len(rows)), shares, cmap="Blues", vmin=0, vmax=1
    )
    for (row, column), count in np.ndenumerate(counts if len(columns) <= 15 else counts[:0]):
        ink = "white" if shares[row, column] > 0.6 else "black"
        ax.text(column, row, f"{count:g}", ha="center", va="center", color=ink, fontsize="small")
    across = [literal(style.shorten(name, 16)) for name in columns]
    crowded = max(map(len, across)) * len(across) > 40
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    ax.set_xticks(range(len(columns)), across, minor=False, **slant)
    ax.set_yticks(range(len(rows)), [literal(style.shorten(name, 16)) for name in rows])
    ax.yaxis.set_inverted(True)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    style.label_axes(ax, *labels)


def ranking(
    ax: "Axes", names: Sequence[str], values: Floats, se: Floats, is_close: Bools, measure: str
) -> None:
    """Draw values ± a standard error against the first, marking those that are close to it."""
    rows = np.arange(len(names))
    for number, (kept, label) in enumerate(((is_close, "within noise"), (~is_close, "worse"))):
        if kept.any():
            look = style.marker(number)
            ax.plot(values[kept], rows[kept], ls="", markersize=5, label=label, **look)
            ax.hlines(rows[kept], (values - se)[kept], (values + se)[kept], color=look["color"])
    style.guide(ax, x=values[0], dash="--")
    _name_rows(ax, names, measure)
    if values.max() > _LOG_RANGE * values[0] > 0:
        ax.set_xscale("log")
        ax.set_xlim(values[0] / 1.5, 1.2 * np.nanmax(values + se))
    style.legend(ax)


def strips(ax: "Axes", names: Sequence[str], values: Floats, measure: str) -> None:
    """Draw each row of ``values`` as a strip of points, with its median."""
    rows = np.arange(len(names))
    y = rows[:, None] + np.linspace(-0.2, 0.2, values.shape[1])
    ax.scatter(values, y, s=12, color=BLUE, alpha=0.6, linewidths=0)
    ax.vlines(np.median(values, axis=1), rows - 0.33, rows + 0.33, color=style.RED)
    style.guide(ax, x=0)
    _name_rows(ax, names, measure)


def _name_rows(ax: "Axes", names: Sequence[str], measure: str) -> None:
    ax.set_yticks(range(len(names)), list(map(literal, names)))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(axis="y", color=FAINT, linewidth=0.4, linestyle=":")
    ax.locator_params(axis="x", nbins=6)
    ax.set_xlabel(literal(measure))
