"""Colours, and text that is drawn as it was typed."""

from typing import TYPE_CHECKING, Any

from shrinkstats.display.escaping import escape_latex, one_line
from shrinkstats.display.numbers import format_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's palette for colour-blind readers, without the yellow that is faint on white.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN = COLORS[:3]
GREY, FAINT = "#707070", "#C4C4C4"
_MARKERS = "os^DvP"
_DASHES = ("-", "--", "-.", ":")
_LONGEST_NAME = 24


def marker(number: int) -> dict[str, Any]:
    """Give a series of points a colour and a shape, so that it survives printing in grey."""
    return {"color": COLORS[number % len(COLORS)], "marker": _MARKERS[number % len(_MARKERS)]}


def stroke(number: int) -> dict[str, Any]:
    """Give a line a colour, and dashes once the colours have run out."""
    lap, place = divmod(number, len(COLORS))
    return {"color": COLORS[place], "linestyle": _DASHES[lap % len(_DASHES)]}


def shorten(name: object, width: int = _LONGEST_NAME) -> str:
    """Cut the middle out of a long name, since names tend to differ at their ends."""
    text = one_line(str(name))
    if len(text) <= width:
        return text
    return f"{text[: width // 2]}…{text[width // 2 + 1 - width :]}"


def number_label(value: float, digits: int = 3) -> str:
    """Write a parameter's value; NaN stands for a model without the parameter."""
    return format_number(value, digits).replace("inf", "∞").replace("-", "−") or "none"


def literal(text: str) -> str:
    """Keep matplotlib from reading text as mathematics, or hiding it from a legend."""
    from matplotlib import rcParams

    if rcParams["text.usetex"]:
        return "\n".join(map(escape_latex, text.split("\n")))
    text = f" {text}" if text.startswith("_") else text
    return text.replace("$", r"\$") if rcParams["text.parse_math"] else text


def label_axes(ax: "Axes", x: str, y: str) -> None:
    """Name the two axes."""
    ax.set_xlabel(literal(x))
    ax.set_ylabel(literal(y))


def legend(ax: "Axes", *, beside: bool = False, title: str | None = None) -> None:
    """Explain the labelled artists, if there are any, in the emptiest corner or beside the axes."""
    if not ax.get_legend_handles_labels()[0]:
        return
    place: dict[str, Any] = {"loc": "best", "framealpha": 0.85, "edgecolor": "#E2E2E2"}
    if beside:
        place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    ax.legend(
        fontsize="small",
        title=title and literal(title),
        title_fontsize="small",
        alignment="left",
        handlelength=1.5,
        handletextpad=0.5,
        **place,
    )


def guide(ax: "Axes", *, x: float | None = None, y: float | None = None, dash: str = "-") -> None:
    """Draw a thin reference line behind the data."""
    style: dict[str, Any] = {"color": GREY, "linewidth": 0.7, "linestyle": dash, "zorder": 1}
    if x is not None:
        ax.axvline(x, **style)
    if y is not None:
        ax.axhline(y, **style)
