"""Scatter plots of rows. However many rows there are, a few thousand points are drawn."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.plots import style
from shrinkstats.display.plots.style import GREY, RED, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SAMPLE = 3_000
_CELLS = 80
_MOST_VECTOR_POINTS = 400


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points with a legend entry. ``look`` picks a colour and shape, and ``shade`` overrides it."""

    x: Floats
    y: Floats
    label: str = ""
    look: int = 0
    hollow: bool = False
    shade: Floats | None = None


@dataclass(frozen=True)
class Tag:
    """A name to write beside a point."""

    x: float
    y: float
    text: str


def count_rows(clouds: Sequence[Cloud]) -> int:
    """Count the rows that share one sample. Hollow points are a backdrop, and are counted apart."""
    sizes = np.bincount([cloud.hollow for cloud in clouds], [len(cloud.x) for cloud in clouds])
    return max(int(sizes.max()), 1)


def thinned(x: Floats, y: Floats, size: int = SAMPLE) -> tuple[Ints, Ints]:
    """Pick a sample of the finite points, and a point from each cell of a grid that it misses.

    The sample shows where most rows lie; the others show how far the rest reach.
    """
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if len(finite) <= size:
        return finite, finite[:0]
    across, up = (
        ((v - v.min()) / (np.ptp(v) or 1) * (_CELLS - 1)).astype(int)
        for v in (x[finite], y[finite])
    )
    cells, member = across * _CELLS + up, np.full(_CELLS**2, -1)
    sample = np.sort(np.random.default_rng(0).choice(len(finite), size, replace=False))
    member[cells] = finite
    member[cells[sample]] = -1
    return finite[sample], member[member >= 0]


def scatter(
    ax: "Axes", clouds: Sequence[Cloud], labels: tuple[str, str], shade_label: str = ""
) -> None:
    """Draw clouds of points, smaller and fainter the more there are."""
    total = count_rows(clouds)
    size, alpha = (24, 0.9) if total <= 100 else (13, 0.75) if total <= 1000 else (5, 0.45)
    for cloud in clouds:
        kept, apart = thinned(*_on_screen(ax, cloud.x, cloud.y), SAMPLE * len(cloud.x) // total)
        if len(apart):
            ax.scatter(
                cloud.x[apart], cloud.y[apart], 3, style.FAINT, linewidths=0, rasterized=True
            )
        look: dict[str, Any] = style.marker(cloud.look) | {"linewidths": 0}
        if cloud.hollow:
            look = {"facecolors": "none", "edgecolors": GREY, "linewidths": 0.7}
        elif cloud.shade is not None:
            limits = {"vmin": np.nanmin(cloud.shade), "vmax": np.nanmax(cloud.shade)}
            look = {"c": cloud.shade[kept], "cmap": "viridis", "linewidths": 0, "alpha": 1} | limits
        look = {"s": size, "alpha": alpha, "rasterized": len(kept) > _MOST_VECTOR_POINTS} | look
        points = ax.scatter(cloud.x[kept], cloud.y[kept], label=literal(cloud.label), **look)
        if cloud.shade is not None:
            bar = ax.figure.colorbar(points, ax=ax, label=literal(shade_label))
            bar.ax.tick_params(labelsize="small")
    style.label_axes(ax, *labels)


def write_tags(ax: "Axes", tags: Sequence[Tag], outward: bool = False) -> None:
    """Name points in order of importance, leaving out a name that would cover an earlier one."""
    ax.autoscale_view()
    to_shares = ax.transScale + ax.transLimits
    taken: list[Floats] = []
    for tag in tags:
        text = style.shorten(tag.text, 16)
        x, y = to_shares.transform((tag.x, tag.y))
        width = 0.019 * (len(text) + 1)
        sides = (-1, 1) if (tag.x < 0 if outward else x > 0.5) else (1, -1)
        rises = (-1, 1) if outward and tag.y < 0 else (1, -1)
        for side, rise in itertools.product(sides, rises):
            box = np.array([sorted([x, x + side * width]), sorted([y, y + rise * 0.05])])
            covers = any(((box[:, 0] < old[:, 1]) & (old[:, 0] < box[:, 1])).all() for old in taken)
            if not covers and box.min() >= 0 and box.max() <= 1.02:
                taken.append(box)
                ax.annotate(
                    literal(text),
                    (tag.x, tag.y),
                    (3 * side, 2 * rise),
                    textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    va="bottom" if rise > 0 else "top",
                    fontsize="x-small",
                )
                break


def agreement(ax: "Axes", clouds: Sequence[Cloud], response: str) -> None:
    """Draw predictions against observations on equal ranges, with the line of equality."""
    scatter(ax, clouds, (f"Observed {response}", f"Predicted {response}"))
    ends = [*ax.get_xlim(), *ax.get_ylim()]
    ax.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
    ax.axline((min(ends),) * 2, slope=1, color=GREY, linewidth=0.7, zorder=0)
    style.legend(ax)


def residuals(ax: "Axes", cloud: Cloud, labels: tuple[str, str], tags: Sequence[Tag]) -> None:
    """Draw residuals about zero."""
    scatter(ax, [cloud], labels)
    style.guide(ax, y=0)
    write_tags(ax, tags)


def quantiles(ax: "Axes", cloud: Cloud, measure: str, tags: Sequence[Tag]) -> None:
    """Draw sorted values against normal quantiles, with the line through their quartiles."""
    scatter(ax, [cloud], ("Normal quantile", measure))
    first, third = (tuple(np.quantile([cloud.x, cloud.y], share, axis=1)) for share in (0.25, 0.75))
    ax.axline(first, third, color=GREY, linewidth=0.7, zorder=0)
    write_tags(ax, tags)


def score_map(
    ax: "Axes",
    clouds: Sequence[Cloud],
    labels: tuple[str, str],
    shade_label: str = "",
    radii: Floats | None = None,
    tags: Sequence[Tag] = (),
) -> None:
    """Draw scores, with an ellipse about the origin if there are ``radii``."""
    scatter(ax, clouds, labels, shade_label)
    style.guide(ax, x=0, dash=":")
    if radii is not None:
        style.guide(ax, y=0, dash=":")
        angles = np.linspace(0, 2 * np.pi, 121)
        ax.plot(radii[0] * np.cos(angles), radii[1] * np.sin(angles), "--", color=GREY, lw=0.8)
    write_tags(ax, tags)
    style.legend(ax, beside=not shade_label)


def biplot(
    ax: "Axes", cloud: Cloud, arrows: Mapping[str, Floats], labels: tuple[str, str], stretch: Floats
) -> None:
    """Draw scores, and loadings as arrows on axes of their own, magnified by ``stretch``."""
    scatter(ax, [cloud], labels)
    style.guide(ax, x=0, y=0, dash=":")
    tips = {name: stretch * loading for name, loading in arrows.items()}
    head = {"arrowstyle": "-|>", "color": RED, "linewidth": 0.9, "shrinkA": 0, "shrinkB": 0}
    for x, y in tips.values():
        ax.annotate("", (x, y), (0, 0), arrowprops=head)
    ax.update_datalim(np.array(list(tips.values())) * [1.6, 1.15])
    write_tags(ax, [Tag(x, y, name) for name, (x, y) in tips.items()], outward=True)
    top = ax.secondary_xaxis("top", _divided_by(stretch[0]))
    right = ax.secondary_yaxis("right", _divided_by(stretch[1]))
    for axis in (top, right):
        axis.tick_params(labelsize="small", colors=RED)
    right.set_ylabel("Loading", color=RED)


def distance_map(
    ax: "Axes",
    clouds: Sequence[Cloud],
    labels: tuple[str, str],
    tags: Sequence[Tag] = (),
    *,
    summed: bool = False,
) -> None:
    """Draw two distances whose limits, or that of their sum, are 1. Axes turn logarithmic there."""
    ax.set_xscale("symlog", linthresh=1, linscale=1.2)
    ax.set_yscale("symlog", linthresh=1, linscale=1.2)
    scatter(ax, clouds, labels)
    for axis, set_limits, parts in (
        (ax.xaxis, ax.set_xlim, [cloud.x for cloud in clouds]),
        (ax.yaxis, ax.set_ylim, [cloud.y for cloud in clouds]),
    ):
        values = np.concatenate(parts)
        top = 1.4 * values[np.isfinite(values)].max(initial=1.0)
        decades = 10.0 ** np.arange(0, np.log10(top), 1 + np.log10(top) // 6)
        ticks = np.outer(decades, [1, 2, 5] if top < 100 else [1]).ravel()
        ticks = np.array([0, 0.5, *ticks[ticks <= top]])
        axis.set_ticks(ticks, [literal(style.number_label(tick)) for tick in ticks])
        set_limits(-0.03, top)
    if summed:
        ax.plot([0, 1], [1, 0], color=GREY, linewidth=0.9, linestyle="--")
    else:
        style.guide(ax, x=1, y=1, dash="--")
    write_tags(ax, tags)
    style.legend(ax)


def _divided_by(factor: float) -> Any:
    return lambda score: score / factor, lambda loading: loading * factor


def _on_screen(ax: "Axes", x: Floats, y: Floats) -> tuple[Floats, Floats]:
    return ax.xaxis.get_transform().transform(x), ax.yaxis.get_transform().transform(y)
