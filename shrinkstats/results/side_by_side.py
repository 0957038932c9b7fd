"""Several fits' coefficients in one table, as a paper prints them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.tuning import choice
from shrinkstats.arrays import Floats, Ints
from shrinkstats.display.numbers import format_column, format_fixed, format_number
from shrinkstats.display.summary import Summary
from shrinkstats.display.tables import Table
from shrinkstats.errors import OptionError
from shrinkstats.notes import note, sentences
from shrinkstats.results import header
from shrinkstats.results.summaries import largest
from shrinkstats.results.view import View

_DIGITS = 3


def side_by_side(
    views: Mapping[str, View], alpha: float, terms: Any, max_terms: int | None, title: str | None
) -> Summary:
    """Tabulate one-response fits: a column each, with any interval under its estimate."""
    names, hidden = _rows(list(views.values()), terms, max_terms)
    found = [_numbers(view, names, alpha) for view in views.values()]
    rows = []
    for name, numbers in zip(names, np.stack(found, axis=1), strict=True):
        # A row shares its units, and so its decimals.
        cells = np.reshape(format_column(numbers.ravel(), _DIGITS), numbers.shape)
        rows.append([name, *map(str, np.where(numbers[:, 0] == 0, "0", cells[:, 0]))])
        if any(limits := [f"[{low}, {high}]" * bool(low and high) for _, low, high in cells]):
            rows.append(["", *limits])
    below = [_measures(view, alpha) for view in views.values()]
    if len({view.only for view in views.values()}) == 1:
        below = [{k: v for k, v in measures.items() if k != "Response"} for measures in below]
    labels = dict.fromkeys(label for measures in below for label in measures)
    rows += [[label, *(measures.get(label, "") for measures in below)] for label in labels]
    notes = [note("side_by_side")] + [note("more_coefficients", count=hidden)] * (hidden > 0)
    notes += dict.fromkeys(
        each
        for view in views.values()
        for each in facts(view.analysis).notes
        if each.kind == "source"
    )
    responses = ", ".join(dict.fromkeys(view.responses[0] for view in views.values()))
    table = Table(["", *views], rows)
    return Summary(title or f"Regressions of {responses}", tables=[table], notes=sentences(notes))


def _rows(views: list[View], terms: Any, max_terms: int | None) -> tuple[list[str], int]:
    """Name the coefficients to show, and count the others."""
    every = dict.fromkeys(name for view in views for name in view.labels())
    if terms is None:
        shown = {name for view in views for name in _labels(view, largest([view], max_terms)[0])}
        return [name for name in every if name in shown], len(every) - len(shown)
    names: list[str] = []
    for term in [terms] if isinstance(terms, str) else terms:
        errors = []
        for view in views:
            try:
                names += _labels(view, view.named(term))
            except OptionError as error:
                errors.append(error)
        if len(errors) == len(views):
            raise errors[0]
    return list(dict.fromkeys(names)), 0


def _labels(view: View, which: Ints) -> list[str]:
    return list(view.labels()[which - view.positions[0]])


def _numbers(view: View, names: list[str], alpha: float) -> Floats:
    """Give the named coefficients with their limits; NaN where the fit has none."""
    places = view.labels().get_indexer(pd.Index(names))
    which, numbers = view.positions[places[places >= 0]], np.full((len(names), 3), np.nan)
    if len(which):
        limits = view.uncertainty().spread.interval(which, alpha)
        numbers[places >= 0] = np.column_stack([view.coefficients[which], limits])
    return numbers


def _measures(view: View, alpha: float) -> dict[str, str]:
    analysis, kind = view.analysis, view.uncertainty().interval_label
    measures = {
        "Intervals": f"{100 * (1 - alpha):g}% {kind}" if kind else "none",
        "Response": view.responses[0],
        "Observations": str(facts(analysis).n),
        "R², in-sample": format_fixed(view.rsquared),
        "R², cross-validated": "",
        "R², nested": "",
    }
    if analysis.options.cv is not False:
        measures["R², cross-validated"] = format_fixed(view.rsquared_cv)
        if choice(analysis).rule is None or header.shows_nested(analysis):
            measures["R², nested"] = format_fixed(view.rsquared_nested)
    return measures | {name: format_number(v) for name, v in estimate(analysis).tuning.items()}
