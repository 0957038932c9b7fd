"""A plot whose numbers are ready, and the places where it can be drawn."""

import io
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shrinkstats.display.plots.style import literal, shorten
from shrinkstats.errors import OptionError, UnavailableError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_WIDTH, _HEIGHT = 5.4, 3.9
_PANEL_WIDTH = 4.8
# A style is global, and overlapping contexts would restore each other's in place of the user's.
_styling = threading.Lock()


@dataclass(frozen=True)
class Chart:
    """A title, a function that draws on axes, a caption for reports, and a height in inches."""

    title: str
    draw: Callable[["Axes"], None]
    caption: str
    height: float = _HEIGHT

    def on(self, ax: "Axes") -> None:
        """Draw on these axes."""
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize="small")
        ax.set_title(literal(self.title), fontsize="medium")
        self.draw(ax)

    def as_svg(self) -> bytes:
        """Render the same bytes every time, whatever the user's style."""
        import matplotlib.style
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import TightLayoutEngine

        buffer = io.BytesIO()
        with _styling, matplotlib.style.context(["default", {"svg.hashsalt": "shrinkstats"}]):
            figure = Figure(figsize=(_WIDTH, self.height))
            self.on(figure.add_subplot())
            # Constrained layout varies in its last digits from run to run. An engine that stayed
            # with the figure would have it drawn twice.
            TightLayoutEngine().execute(figure)
            blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            figure.savefig(buffer, format="svg", dpi=150, metadata=blank)
        return buffer.getvalue()


def height_for(rows: int) -> float:
    """Give the height of a chart that has a line of text for each row."""
    return max(2.4, 1.2 + 0.17 * rows)


class Panels(np.ndarray):
    """An array of axes that does not print itself above its figure."""

    def __repr__(self) -> str:
        return f"<{self.size} panels>"

    def _ipython_display_(self) -> None:
        """Leave the output to the figure, which a notebook shows by itself."""


def show(charts: Sequence[Chart], ax: Any, heading: str = "", columns: int | None = None) -> Any:
    """Draw on the given axes or on a new figure; return the axes, as an array if several."""
    if not charts:
        raise UnavailableError("This result holds nothing to draw.")
    axes = _new_axes(charts, heading, columns) if ax is None else _given_axes(ax, len(charts))
    for chart, one in zip(charts, axes, strict=True):
        chart.on(one)
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object).view(Panels)


def _new_axes(charts: Sequence[Chart], heading: str, columns: int | None) -> list["Axes"]:
    from matplotlib import pyplot

    count = len(charts)
    columns = min(count, columns or (2 if count == 4 else 3))
    rows = -(-count // columns)
    width = _WIDTH if count == 1 else _PANEL_WIDTH * columns
    height = rows * max(chart.height for chart in charts)
    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    if heading:
        figure.suptitle(literal(shorten(heading, 45 * columns)))
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def _given_axes(ax: Any, count: int) -> list["Axes"]:
    from matplotlib.axes import Axes

    axes = list(np.ravel(np.array(ax, dtype=object)))
    if not all(isinstance(one, Axes) for one in axes):
        raise OptionError(f"ax must be matplotlib axes, not {type(ax).__name__}.")
    if len(axes) != count:
        raise OptionError(
            f"This plot has {count} panel{'s' * (count > 1)}, but ax holds {len(axes)}. Pass one "
            "axes for each, or leave ax out. For one of several responses, use fit[name].plot."
        )
    return axes
