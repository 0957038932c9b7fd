"""Charts of the spectra that any kind of fit was given, before and after their pretreatment."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.plots import spectra as drawing
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.plots.style import shorten
from shrinkstats.errors import UnavailableError
from shrinkstats.formula import Design, Recipe
from shrinkstats.formula.axis import LEAST_CHANNELS, wavelengths
from shrinkstats.formula.expressions import calls_of
from shrinkstats.formula.functions import PRETREATMENTS
from shrinkstats.formula.joining import channels_read
from shrinkstats.formula.layout import Product
from shrinkstats.formula.units import unit_of
from shrinkstats.plots.colors import color_of, is_quantity

_MOST_ROWS, _MOST_GROUPS = 500, 14


def has_spectra(recipe: Recipe) -> bool:
    """Tell whether a formula reads spectra."""
    return bool(_treated(recipe)) or len(_plain_channels(recipe)) >= LEAST_CHANNELS


def spectra(design: Design, color: Any = None, response: str | None = None) -> list[Chart]:
    """Chart the raw spectra, and beside them what the formula makes of them.

    Without ``color`` they are coloured by the class, by a ``response``, or by the row number.
    """
    recipe, layout = design.recipe, design.recipe.layout
    if not has_spectra(recipe):
        raise UnavailableError(
            "The formula has no spectra: neither a pretreatment nor columns headed by wavelengths, "
            "such as cols(850, 1050)."
        )
    colors, treated = color_of(design, color, response), _treated(recipe)
    rows = np.unique(np.linspace(0, len(design.x) - 1, _MOST_ROWS).round().astype(int))
    sources = [layout.variables[product.variables[0]].expression for product in treated]
    read = np.unique(np.concatenate([_plain_channels(recipe), *map(channels_read, sources)]))
    read = recipe.input_names.get_indexer(layout.header[read])
    read = read[read >= 0]
    raw, names = recipe.inputs(design.table.iloc[rows])[:, read], recipe.input_names[read]
    chart = partial(_chart, colors=colors, rows=rows, header=names[0])
    charts = [chart("Raw spectra", "as they were measured", wavelengths(names), raw)]
    groups = [np.arange(product.start, product.stop) for product in treated]
    labels = [source.label for source in sources]
    if len(groups) > 1 and pd.Index(recipe.axis[np.concatenate(groups)]).is_unique:
        groups, labels = [np.concatenate(groups)], [" + ".join(labels)]
    for columns, label in zip(groups, labels, strict=True):
        values = design.x[np.ix_(rows, columns)]
        title = f"Pretreated spectra\n{shorten(label, 50)}"
        charts.append(chart(title, f"after {label}", recipe.axis[columns], values))
    return charts


def _treated(recipe: Recipe) -> list[Product]:
    """List the terms that are pretreated spectra, or some other function of wavelengths."""
    treated = []
    for product in recipe.layout.products:
        variable = recipe.layout.variables[product.variables[0]]
        is_long = np.isfinite(recipe.axis[product.start : product.stop]).sum() >= LEAST_CHANNELS
        is_spectrum = is_long or bool(calls_of([variable.expression], PRETREATMENTS))
        if len(product.variables) == 1 and variable.separate and is_spectrum:
            treated.append(product)
    return treated


def _plain_channels(recipe: Recipe) -> Ints:
    layout = recipe.layout
    return layout.plain[np.isfinite(recipe.axis[layout.plain_at])]


def _chart(
    title: str, state: str, axis: Floats, values: Floats, colors: pd.Series, rows: Ints, header: str
) -> Chart:
    labels, name = (unit_of(header).label, "Value"), shorten(colors.name or "", 30)
    if np.isnan(axis).any():
        axis, labels = np.arange(1.0, len(axis) + 1), ("Column", "Value")
    caption = f"The spectra {state}" + f", coloured by {name}" * bool(name) + "."
    if len(rows) < len(colors):
        some = f"{len(rows)} of {len(colors):,} rows"
        title, caption = (
            title.replace("spectra", f"spectra ({some})", 1),
            f"{caption} {some} are shown.",
        )
    if is_quantity(colors):
        shade = colors.to_numpy(float, na_value=np.nan)[rows]
        return Chart(
            title, lambda ax: drawing.shaded(ax, axis, values, labels, shade, name), caption
        )
    codes, levels = pd.factorize(colors, sort=True, use_na_sentinel=False)
    names = [shorten(level, 18) for level in levels] if len(levels) <= _MOST_GROUPS else []
    return Chart(
        title, lambda ax: drawing.in_groups(ax, axis, values, labels, codes[rows], names), caption
    )
