"""Gather the parts of a report, and write it."""

import textwrap
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from shrinkstats.analysis.own_rows import is_apart
from shrinkstats.classification.comparison import ClassifierComparison
from shrinkstats.classification.result import Classifier
from shrinkstats.cointegration.result import JohansenResult
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.display.page import Page
from shrinkstats.errors import OptionError
from shrinkstats.files import replacing
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.plots import comparison as comparison_charts
from shrinkstats.plots import contents, rows
from shrinkstats.plots.gallery import available
from shrinkstats.reports import families, outside, paragraph, record, setting
from shrinkstats.reports.generalized import generalized_page
from shrinkstats.reports.johansen import johansen_page
from shrinkstats.results.base import Result
from shrinkstats.results.comparison import Comparison
from shrinkstats.results.transfer import TransferredResult
from shrinkstats.results.view import view_of


def write_report(result: object, path: str | PathLike[str], test: Any = None) -> None:
    """Write the report of any result."""
    if not isinstance(path, str | PathLike) or Path(path).suffix.lower() not in (".html", ".htm"):
        raise OptionError(f"A report is a web page, so its name must end in .html, not {path!r}.")
    with replacing(path) as temporary:
        temporary.write_bytes(_page(result, test).as_html().encode())


def _page(result: object, test: Any) -> Page:
    match result:
        case Comparison():
            return _comparison_page(result)
        case Classifier():
            return families.classifier_page(result, test)
        case ClassifierComparison():
            return families.comparison_page(result)
        case GeneralizedResult():
            return generalized_page(result)
        case PCAResult():
            return families.pca_page(result)
        case JohansenResult():
            return johansen_page(result)
    assert isinstance(result, Result)
    page = _regression_page(result)
    return page if test is None else outside.with_test(page, result, test)


def _regression_page(fit: Result) -> Page:
    summary, is_corrected = fit.summary(), isinstance(fit, TransferredResult)
    describe = outside.correction_paragraph if is_corrected else paragraph.regression_paragraph
    return Page(
        view_of(fit).analysis.method.title,
        summary,
        contents.for_report(fit),
        _omissions(fit),
        describe(fit),
        f"import shrinkstats as ss\n\nfit = {_call_of(fit)}",
        record.provenance(view_of(fit).analyses),
    )


def _comparison_page(comparison: Comparison) -> Page:
    summary, fits = comparison.summary(), comparison.fits
    makers = (comparison_charts.ranking, comparison_charts.folds, comparison_charts.responses)
    charts = available(partial(make, comparison) for make in makers)
    for name in comparison.responses[: contents.MOST_RESPONSES]:
        chart = contents.for_response(rows.predicted, comparison.best, name)
        charts.append(replace(chart, caption=f"The best fit, {next(iter(fits))}. {chart.caption}"))
    calls = [f"fits[{record.quoted(label)}] = {_call_of(fit)}" for label, fit in fits.items()]
    if comparison.ranges is not None:
        spans = [tuple(map(float, span)) for span in comparison.ranges.index]
        calls.append("# Those are the winners. To repeat the search, give compare the formula and")
        calls += textwrap.wrap(f"ranges={spans}", 86, initial_indent="# ", subsequent_indent="# ")
    return Page(
        "Comparison of regressions",
        summary,
        charts,
        [],
        paragraph.comparison_paragraph(comparison),
        record.comparison_code(calls),
        record.provenance([view_of(fit).analysis for fit in fits.values()]),
    )


def _call_of(fit: Result) -> str:
    analysis = view_of(fit).analysis
    call = record.fit_call(analysis)
    if isinstance(fit, TransferredResult):
        call += outside.correction_call(fit)
    is_one_of_several = len(fit.responses) < len(analysis.recipe.response_names)
    if is_one_of_several or (view_of(fit).only and is_apart(analysis)):
        call += f"[{record.quoted(fit.responses[0])}]"
    return call


def _omissions(fit: Result) -> list[str]:
    sentences = []
    if len(fit.responses) > contents.MOST_RESPONSES:
        sentences.append(
            f"Figures of single responses are shown for the first {contents.MOST_RESPONSES} "
            f"of {len(fit.responses)}."
        )
    return [*sentences, *setting.lacking_rows(view_of(fit).analysis)]
