"""An axis for the candidates of a tuning parameter, which can be zero, infinite or negative."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.plots.style import literal, number_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

_MOST_LISTED = 15
_MOST_TICKS = 7
# Characters that fit along an axis.
_ROOM = 44
# On a log axis, 0 and ∞ stand this share of its length beyond the other candidates.
_END_GAP = 0.11


@dataclass(frozen=True, eq=False)
class Scale:
    """The candidates' values, and where each stands on the axis."""

    name: str
    values: Floats
    positions: Floats
    kind: Literal["count", "linear", "log", "listed"]

    @classmethod
    def of(cls, name: str, values: Floats) -> Self:
        """Place counts and long grids at their values, and space any others evenly."""
        if values.dtype.kind in "iu":
            return cls(name, values, values.astype(float), "count")
        if len(values) <= _MOST_LISTED or not (values >= 0).all():
            return cls.listed(name, values)
        inner = values[(values > 0) & np.isfinite(values)]
        if np.isfinite(values).all() and inner.max() <= 2 * len(values) * inner.min():
            return cls(name, values, values, "linear")
        gap = (inner.max() / inner.min()) ** _END_GAP
        return cls(name, values, values.clip(inner.min() / gap, inner.max() * gap), "log")

    @classmethod
    def listed(cls, name: str, values: Floats) -> Self:
        """Space the candidates evenly: by value, or as given where they are not all positive."""
        given = np.arange(len(values))[::-1]
        ranks = np.argsort(np.argsort(values)) if (values >= 0).all() else given
        return cls(name, values, ranks.astype(float), "listed")

    @property
    def order(self) -> Ints:
        """The candidates from left to right."""
        return np.argsort(self.positions)

    def set_x(self, ax: "Axes") -> None:
        """Make this the horizontal axis."""
        from matplotlib.ticker import MaxNLocator

        ax.set_xlabel(literal(self.name))
        if self.kind == "count":
            ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        elif self.kind == "listed" and (self.values < 0).any() and len(self.values) > _MOST_LISTED:
            ax.set_xticks(*self._branch_ticks())
        elif self.kind == "listed":
            self.list_on(ax.xaxis)
        elif self.kind == "log":
            ax.set_xscale("log")
            ax.set_xticks(*self._log_ticks())
            ax.set_xticks([], minor=True)

    def list_on(self, axis: "Axis") -> None:
        """Label as many of the candidates as there is room for."""
        for step in range(1, len(self.values) + 1):
            shown = self.order[::step]
            labels = _distinct_labels(self.values[shown])
            each = 2 if axis is axis.axes.yaxis else max(map(len, labels)) + 1
            if each * len(labels) <= _ROOM:
                break
        axis.set_ticks(self.positions[shown], list(map(literal, labels)))

    def _branch_ticks(self) -> tuple[Floats, list[str]]:
        """Label a path that rises through infinity and comes back from the negative side."""
        values = self.values[self.order]
        negative = np.flatnonzero(values < 0)
        shown = np.unique([*np.linspace(0, max(negative[0] - 1, 0), 5).astype(int), negative[-1]])
        return shown.astype(float), [literal(number_label(value, 2)) for value in values[shown]]

    def _log_ticks(self) -> tuple[list[float], list[str]]:
        is_end = (self.values == 0) | np.isinf(self.values)
        low, high = np.log10([self.values[~is_end].min(), self.values[~is_end].max()])
        powers = np.arange(np.ceil(low), np.floor(high) + 1)
        ticks = 10.0 ** powers[powers % max(np.ceil(len(powers) / _MOST_TICKS), 1) == 0]
        if len(ticks) < 3:
            ticks = np.outer(10.0 ** np.arange(np.floor(low), high), [1, 2, 5]).ravel()
            ticks = ticks[(ticks >= 10**low) & (ticks <= 10**high)]
        if len(powers) >= 3 and max(-low, high) >= 4:
            labels = [f"$10^{{{np.log10(tick):.0f}}}$" for tick in ticks]
        else:
            labels = [literal(number_label(tick)) for tick in ticks]
        ends = [literal(number_label(value)) for value in self.values[is_end]]
        return [*ticks, *self.positions[is_end]], labels + ends


def _distinct_labels(values: Floats) -> list[str]:
    """Use two digits, or as many as it takes to tell neighbours apart."""
    for digits in range(2, 5):
        labels = [number_label(value, digits) for value in values]
        if len(set(labels)) == len(labels):
            break
    return labels
