"""What a report says of a test set, and of a correction for a second instrument."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from shrinkstats.analysis.new_rows.transfer import correction
from shrinkstats.display.numbers import format_fixed, format_number, format_pvalue
from shrinkstats.display.page import Page
from shrinkstats.display.summary import Table
from shrinkstats.formula import as_frame
from shrinkstats.notes.phrases import counted
from shrinkstats.plots import contents
from shrinkstats.results.base import Result
from shrinkstats.results.view import view_of

_ROWS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "n": ("Rows", "{:,.0f}".format),
    "n_dropped": ("Rows left out as incomplete", "{:,.0f}".format),
    "rmsep": ("RMSEP", format_number),
    "sep": ("SEP", format_number),
    "bias": ("Bias", format_number),
    "bias_pvalue": ("p-value of bias = 0", format_pvalue),
    "slope": ("Slope", format_fixed),
    "slope_pvalue": ("p-value of slope = 1", format_pvalue),
    "rsquared": ("R²", format_fixed),
    "rpd": ("RPD", partial(format_fixed, decimals=2)),
    "coverage": ("Inside their 95% prediction intervals", "{:.0%}".format),
    "outlying": ("Flagged as outlying at 5%", "{:.0%}".format),
}
_CORRECTIONS = {
    "bias": "removing the mean difference",
    "slope": "a straight line through the reference values",
    "epo": "external parameter orthogonalisation (Roger, Chauchard and Bellon-Maurel 2003) of "
    "{components} of the directions in which the instruments differ",
    "pds": "piecewise direct standardisation (Wang, Veltkamp and Kowalski 1991), with a window of "
    "{window} and {components} of its principal components",
}


def with_test(page: Page, fit: Result, test: Any) -> Page:
    """Add a test set's measures and figures to a fit's page."""
    test = as_frame(test)
    found = pd.DataFrame(fit.validate(test))
    rows = [[label, *map(write, found.loc[key])] for key, (label, write) in _ROWS.items()]
    table = Table(["", *map(str, found.columns)], rows, "Test set")
    errors = ", ".join(
        f"{format_number(one['rmsep'], 3)} for {name} ({counted(int(one['n']), 'row')})"
        for name, one in found.iloc[:, : contents.MOST_RESPONSES].items()
    )
    return replace(
        page,
        summary=replace(page.summary, tables=[table, *page.summary.tables]),
        charts=[*contents.for_test(fit, test), *page.charts],
        methods=f"{page.methods} On a test set, the root mean squared error was {errors}.",
        call=f"{page.call}\nfit.validate(test)",
    )


def correction_paragraph(fit: Result) -> str:
    """Describe how a fit was corrected for a second instrument."""
    sentences = [f"The calibration is by {view_of(fit).analysis.method.phrase}."]
    for analysis in view_of(fit).analyses[: contents.MOST_RESPONSES]:
        found = correction(analysis)
        way = found.ways[found.chosen]
        kind = "measured on both instruments" if found.is_paired else "with reference values"
        sentences.append(
            f"For {', '.join(analysis.response_names)} it was corrected from "
            f"{counted(found.n_standards, 'standard')} {kind}, by "
            f"{_CORRECTIONS[way.method].format(**way._asdict())}."
        )
    return " ".join([*sentences, "Each correction was checked on standards that it left out."])


def correction_call(fit: Result) -> str:
    """Write the call that corrects the original fit."""
    found = [correction(analysis) for analysis in view_of(fit).analyses]
    tried = {way.method for each in found for way in each.ways[1:]}
    method = f', method="{tried.pop()}"' if len(tried) == 1 else ""
    if found[0].is_paired:
        return f".transfer(source=source, target=target{method})"
    return f".adjust(standards{method})"
