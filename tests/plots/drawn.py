"""Read back what a plot has drawn."""

import io
import re

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure


def axes():
    return Figure().add_subplot()


def line(ax, label):
    (found,) = (one for one in ax.lines if one.get_label() == label)
    return np.asarray(found.get_xydata())


def clouds(ax):
    return [np.asarray(c.get_offsets()) for c in ax.collections if isinstance(c, PathCollection)]


def segments(ax):
    return [s for c in ax.collections if isinstance(c, LineCollection) for s in c.get_segments()]


def row_names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def tags(ax):
    return [text.get_text() for text in ax.texts if text.get_text()]


def rendered_text(ax):
    """List the plain strings in the rendered figure. Mathematics comes out in pieces instead."""
    buffer = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(buffer, format="svg")
    return [text.strip() for text in re.findall(r">([^<]+)</text>", buffer.getvalue())]
