"""Quantities along a tuning parameter, and other lines."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from shrinkstats.arrays import Floats
from shrinkstats.display.plots import style
from shrinkstats.display.plots.scales import Scale
from shrinkstats.display.plots.style import BLUE, FAINT, GREY, RED, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RING: dict[str, Any] = {"markersize": 12, "fillstyle": "none", "color": "black"}
_MOST_BARS = 40
_MOST_VECTOR_LINES = 60
# Unshrunk fits can be wild, so the view ends at these multiples of what matters.
_ERROR_VIEW, _COEFFICIENT_VIEW = 1.5, 8.0


def error_curve(
    ax: "Axes",
    scale: Scale,
    error: Floats,
    se: Floats,
    chosen: int,
    choice: str,
    measure: str,
    test: Floats | None = None,
) -> None:
    """Draw each candidate's error with one standard error, and any on a test set."""
    order = scale.order
    x, y, spread = scale.positions[order], error[order], np.nan_to_num(se[order])
    if len(x) <= _MOST_BARS:
        ax.errorbar(x, y, spread, fmt="o-", color=BLUE, ecolor=FAINT, markersize=3.5, capsize=2)
    else:
        ax.plot(x, y, color=BLUE)
        ax.fill_between(x, y - spread, y + spread, color=BLUE, alpha=0.15, linewidth=0)
    low, high, at_choice = np.nanmin(y - spread), np.nanmax(y + spread), error[chosen]
    if test is not None:
        ax.plot([], [], color=BLUE, label="cross-validated")
        marker = "s" * (len(x) <= _MOST_BARS)
        ax.plot(x, test[order], f"{marker}-.", color=style.GREEN, markersize=3, label="test set")
        low, high = np.fmin(low, np.nanmin(test)), np.fmax(high, np.nanmax(test))
        at_choice = max(at_choice, test[chosen])
    _mark_choice(ax, scale.positions[chosen], choice)
    ax.plot(scale.positions[chosen], error[chosen], "o", color=RED, zorder=4)
    scale.set_x(ax)
    ax.set_ylabel(literal(measure))
    _limit_errors(ax, max(error[0], 2 * at_choice), low, high)
    style.legend(ax)


def error_surface(
    ax: "Axes", x: Scale, y: Scale, error: Floats, chosen: Sequence[int], measure: str
) -> None:
    """Colour a cell for each pair of candidates; ``error`` has a row for each of ``y``."""
    from matplotlib.colors import PowerNorm

    best, worst = float(np.nanmin(error)), float(np.nanmax(error))
    top = min(worst, max(2 * best, float(error[chosen[1], chosen[0]])))
    cells = ax.pcolormesh(
        x.positions[x.order],
        y.positions[y.order],
        error[np.ix_(y.order, x.order)],
        shading="nearest",
        cmap="viridis",
        norm=PowerNorm(0.6, best, top),
        rasterized=True,
    )
    bar = ax.figure.colorbar(cells, ax=ax, extend="max" if top < worst else "neither")
    bar.set_label(literal(measure))
    bar.ax.tick_params(labelsize="small")
    star: dict[str, Any] = {"markersize": 12, "color": "white", "markeredgecolor": "black"}
    ax.plot(x.positions[chosen[0]], y.positions[chosen[1]], "*", **star)
    x.set_x(ax)
    y.list_on(ax.yaxis)
    ax.set_ylabel(literal(y.name))


def coefficient_paths(
    ax: "Axes", scale: Scale, paths: Floats, named: Mapping[int, str], chosen: int, measure: str
) -> None:
    """Draw a line for each column of ``paths``: the named ones in colour, the rest in grey."""
    from matplotlib.collections import LineCollection

    x, ordered = scale.positions[scale.order], paths[scale.order]
    rest = np.delete(ordered, list(named), axis=1).T
    if len(rest):
        segments = [np.column_stack([x, path]) for path in rest]
        many = len(rest) > _MOST_VECTOR_LINES
        ax.add_collection(LineCollection(segments, colors=FAINT, linewidths=0.6, rasterized=many))
    for number, (column, name) in enumerate(named.items()):
        ax.plot(
            x, ordered[:, column], label=literal(style.shorten(name, 18)), **style.stroke(number)
        )
    style.guide(ax, y=0)
    ax.axvline(scale.positions[chosen], color=GREY, linestyle="--", linewidth=1)
    scale.set_x(ax)
    ax.set_ylabel(literal(measure))
    sizes = np.abs(paths).max(axis=1, initial=0)
    reach = _COEFFICIENT_VIEW * (sizes[chosen] or np.median(sizes))
    if 0 < reach < sizes.max():
        low, high = max(paths.min(), -reach), min(paths.max(), reach)
        ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))
    style.legend(ax, beside=True)


def risk_curves(
    ax: "Axes", deltas: Floats, bias: Floats, variance: Floats, chosen: float, choice: str
) -> None:
    """Draw squared bias, variance and their sum on log axes."""
    total = bias + variance
    ax.loglog(deltas, total, color=BLUE, linewidth=2, label="mean squared error")
    ax.loglog(deltas, bias, color=style.COLORS[4], linestyle="-.", label="squared bias")
    ax.loglog(deltas, variance, color=style.GREEN, linestyle=":", label="variance")
    if 0 < chosen < np.inf:
        _mark_choice(ax, chosen, choice)
    ax.set_ylim(total.min() / 30, total.max() * 2)
    style.label_axes(ax, "Penalty δ", "Error of the scaled coefficients")
    style.legend(ax)


def continuum_curves(
    ax: "Axes", gammas: Floats, errors: Mapping[int, Floats], measure: str, chosen: Floats | None
) -> None:
    """Draw the error against γ for some numbers of factors; ``chosen`` is a γ and its error."""
    scale = Scale.listed("γ", gammas)
    for number, (count, error) in enumerate(errors.items()):
        x, y = scale.positions[scale.order], error[scale.order]
        ax.plot(x, y, markersize=4, label=str(count), **style.marker(number))
    if chosen is not None:
        ax.plot(scale.positions[gammas == chosen[0]], chosen[1], "o", **_RING)
    names = {0.0: "\nOLS", 1.0: "\nPLS", np.inf: "\nPCR"}
    step = -(-len(gammas) // 10)
    shown = [k for k in scale.order if scale.positions[k] % step == 0 or gammas[k] in names]
    labels = [literal(style.number_label(g, 2) + names.get(g, "")) for g in gammas[shown]]
    ax.set_xticks(scale.positions[shown], labels)
    style.label_axes(ax, scale.name, measure)
    every = np.array(list(errors.values()))
    _limit_errors(ax, np.nanmedian(every, axis=1).max(), np.nanmin(every), np.nanmax(every))
    style.legend(ax, beside=True, title="Factors")


def densities(ax: "Axes", x: Floats, prior: Floats, each: Mapping[str, Floats], unit: str) -> None:
    """Draw one prior, and the posterior of each named coefficient."""
    ax.fill_between(x, prior, color=FAINT, alpha=0.6, linewidth=0, label="prior")
    for number, (name, density) in enumerate(each.items()):
        ax.plot(x, density, label=literal(style.shorten(name, 18)), **style.stroke(number))
    style.guide(ax, x=0)
    ax.set_ylim(bottom=0)
    style.label_axes(ax, unit, "Density")
    style.legend(ax, beside=True)


def shrinkage_factors(ax: "Axes", eigenvalues: Floats, factors: Floats) -> None:
    """Draw the share kept of each principal direction, the largest first."""
    if (largest := np.nanmax(np.abs(factors))) > 5:
        ax.set_yscale("symlog", linthresh=2, linscale=2)
        steps = np.array([1, 2, 5, *10 ** np.arange(1, np.log10(largest))])
        ticks = np.array([*-steps, 0, *steps])
        ticks = ticks[(ticks >= np.nanmin(factors) - 1) & (ticks <= np.nanmax(factors) + 1)]
        ax.set_yticks(ticks, [literal(style.number_label(tick)) for tick in ticks])
        ax.autoscale()
    ax.semilogx(eigenvalues, factors, "o", color=BLUE, markersize=4 if len(factors) < 60 else 2.5)
    style.guide(ax, y=0)
    style.guide(ax, y=1, dash=":")
    ax.xaxis.set_inverted(True)
    ax.tick_params(axis="x", which="minor", labelsize="x-small")
    style.label_axes(ax, "Eigenvalue of the principal direction", "Share of the OLS slope kept")


def by_count(
    ax: "Axes",
    counts: Floats,
    lines: Mapping[str, Floats],
    x: str,
    y: str,
    chosen: Sequence[int] = (),
) -> None:
    """Draw a few named lines against whole numbers, with a ring on each at its ``chosen`` count."""
    for number, (name, values) in enumerate(lines.items()):
        label = literal(style.shorten(name))
        ax.plot(counts, values, markersize=4, label=label, **style.marker(number))
    for count, values in zip(chosen, lines.values(), strict=False):
        ax.plot(counts[counts == count], values[counts == count], "o", **_RING)
    Scale.of(x, counts).set_x(ax)
    if len(counts) <= 10:
        ax.set_xticks(counts)
    ax.set_ylabel(literal(y))
    style.legend(ax, beside=len(lines) > 4)


def time_series(ax: "Axes", times: Any, lines: Mapping[str, Floats], x: str, y: str) -> None:
    """Draw named series against dates or numbers."""
    from matplotlib import dates

    for number, (name, values) in enumerate(lines.items()):
        label = literal(style.shorten(name, 18))
        ax.plot(times, values, linewidth=1, label=label, **style.stroke(number))
    if np.asarray(times).dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    style.label_axes(ax, x, y)
    if len(lines) > 1:
        style.legend(ax, beside=True)


def _mark_choice(ax: "Axes", position: float, choice: str) -> None:
    ax.axvline(position, color=RED, linestyle="--", linewidth=1, label=literal(choice))


def _limit_errors(ax: "Axes", reference: float, low: float, high: float) -> None:
    top = _ERROR_VIEW * reference
    if low < top < high:
        ax.set_ylim(max(low - 0.05 * (top - low), 0), top)
