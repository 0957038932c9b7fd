"""The reports of classifiers, principal components and cointegration."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.tuning import choice
from shrinkstats.classification.classes import class_facts, class_nesting_is_quick
from shrinkstats.classification.comparison import ClassifierComparison
from shrinkstats.classification.plsda import calibration_of, plsda_choice
from shrinkstats.classification.result import Classifier, counts_table
from shrinkstats.classification.simca import class_limits
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.decomposition.components import pca_variances
from shrinkstats.decomposition.result import PCAResult
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.page import Page
from shrinkstats.display.plots.chart import Chart
from shrinkstats.display.summary import Table
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.notes.phrases import counted, listed
from shrinkstats.plots import classifier, pca, predictors, rows, simca, spectra
from shrinkstats.plots.gallery import available
from shrinkstats.reports import record, setting
from shrinkstats.results.view import view_of


def classifier_page(fit: Classifier, test: Any) -> Page:
    """Report a classifier, with its outcome on a test set if there is one."""
    analysis, labels = view_of(fit).analysis, list(map(str, fit.classes))
    is_simca, charts = isinstance(fit, SIMCAResult), classifier.overview(fit)
    if len(labels) > 1:
        makers: list[Callable[[], Chart]] = [partial(classifier.outliers, fit)]
        if isinstance(fit, SIMCAResult):
            makers.append(partial(simca.coomans, fit, None, None))
        else:
            makers.append(partial(predictors.loadings, fit))
        charts += available(makers)
    what = f"the classes {listed(labels)}" if len(labels) <= 6 else f"{len(labels)} classes"
    sentences = [
        f"We {'modelled' if is_simca else 'distinguished'} {what if labels[1:] else 'one class'} "
        f"from {counted(analysis.recipe.n_columns, 'predictor')} by "
        f"{setting.method_name(analysis.method)}.",
        setting.data_sentence(analysis),
        *setting.preparation(analysis),
        *(_class_models(fit) if isinstance(fit, SIMCAResult) else _discriminant(fit)),
        *_class_validation(fit),
    ]
    page = page_of(fit, charts, sentences, classifier_call(fit))
    return page if test is None else _with_test(page, fit, test)


def comparison_page(comparison: ClassifierComparison) -> Page:
    """Report a comparison of classifiers."""
    fits, table = comparison.fits, comparison.table
    analyses = [view_of(fit).analysis for fit in fits.values()]
    first, names = analyses[0], dict.fromkeys(setting.method_name(a.method) for a in analyses)
    least = format_fixed(table["balanced_error_nested"].min())
    close = [f"“{label}”" for label in table.index[table["within_noise"]][1:]]
    sentences = [
        f"We compared {len(fits)} classifiers, fitted by {listed(list(names))}, on the same "
        f"{setting.rows_phrase(first)}, by nested "
        f"{setting.folds_phrase(first, class_facts(first).folds)}.",
        f"The least mean of the classes' error rates, {least}, was that "
        f"of “{table.index[0]}”; selecting the least makes it somewhat optimistic.",
        f"By the paired folds, the difference was within noise for {listed(close, 'models')}."
        if close
        else "By the paired folds, every difference exceeded the noise.",
    ]
    calls = [f"fits[{record.quoted(name)}] = {classifier_call(fit)}" for name, fit in fits.items()]
    return Page(
        "Comparison of classifiers",
        comparison.summary(),
        [classifier.ranking(comparison), classifier.confusion(comparison.best, "nested")],
        [],
        " ".join([*sentences, *setting.closing(first)]),
        record.comparison_code(calls),
        record.provenance(analyses),
    )


def pca_page(fit: PCAResult) -> Page:
    """Report a principal component analysis."""
    analysis, kept = view_of(fit).analysis, fit.components
    how = "as specified"
    if choice(analysis).rule is not None:
        how = (
            "chosen by predicting each cell of held-out rows from the rest of its row (Bro et al. "
            f"2008), in {setting.folds_phrase(analysis, pca_variances(analysis).folds)}"
        )
    sentences = [
        f"We summarized {counted(analysis.recipe.n_columns, 'variable')} by "
        f"{setting.method_name(analysis.method)}.",
        setting.data_sentence(analysis),
        *setting.preparation(analysis),
        f"We kept {counted(fit.ncomp, 'component')}, {how}, with {kept['r2x'].sum():.2%} of the "
        "variance.",
        "Limits on T² and Q were set from rows that were held out of the fit.",
    ]
    return page_of(fit, pca.overview(fit), sentences, record.fit_call(analysis))


def classifier_call(fit: Classifier) -> str:
    """Write the call, with the arguments that a user gives as mappings."""
    analyses, given = view_of(fit).analyses, {}
    if isinstance(priors := vars(analyses[0].method).get("priors"), tuple):
        given["priors"] = dict(priors)
    counts = [vars(analysis.method)["ncomp"] for analysis in analyses]
    if len(set(map(repr, counts))) > 1:
        given["ncomp"] = dict(zip(fit.classes.tolist(), counts, strict=True))
    return record.fit_call(analyses[0], given, skip=["algorithm"])


def page_of(
    fit: Classifier | PCAResult | GeneralizedResult,
    charts: list[Chart],
    sentences: list[str],
    call: str,
) -> Page:
    """Put one fit's report together; ``sentences`` open its methods paragraph."""
    analysis = view_of(fit).analysis
    return Page(
        analysis.method.title,
        fit.summary(),
        [*_spectra(analysis), *charts],
        setting.lacking_rows(analysis),
        " ".join([*sentences, *setting.closing(analysis)]),
        f"import shrinkstats as ss\n\nfit = {call}",
        record.provenance([analysis]),
    )


def _spectra(analysis: Analysis) -> list[Chart]:
    can_draw = rows.holds_rows(analysis) and spectra.has_spectra(analysis.recipe)
    return spectra.spectra(analysis.study.design) if can_draw else []


def _discriminant(fit: Classifier) -> list[str]:
    analysis = view_of(fit).analysis
    priors = vars(analysis.method)["priors"]
    how = "chosen by cross-validation" if plsda_choice(analysis).rule else "as specified"
    sentences = [
        f"Scores on {counted(fit.tuning['ncomp'], 'factor')}, {how}, were classified by linear "
        f"discriminant analysis with {priors if isinstance(priors, str) else 'given'} priors."
    ]
    if calibration_of(analysis) is not None:
        sentences.append("Probabilities were calibrated on held-out rows, for those priors.")
    return sentences


def _class_models(fit: SIMCAResult) -> list[str]:
    is_tuned = any(len(class_limits(one).counts) > 1 for one in view_of(fit).analyses)
    fewest, most = int(fit.ncomp.min()), int(fit.ncomp.max())
    count = f"{fewest} to " * (fewest < most) + counted(most, "principal component")
    rule = "two separate tests of T² and Q"
    if simca.is_summed(fit):
        rule = "a weighted sum of T² and Q (Pomerantsev and Rodionova 2014)"
    return [
        f"{'Each' if len(fit.classes) > 1 else 'The'} class was described by its own centre and "
        f"{count}, {'chosen by cross-validation' if is_tuned else 'as specified'}.",
        f"Membership was decided by {rule}, at a level of {fit.alpha:g} set from held-out members.",
    ]


def _class_validation(fit: Classifier) -> list[str]:
    analysis = view_of(fit).analysis
    if analysis.options.cv is False:
        return ["No cross-validation was done."]
    folds = setting.folds_phrase(analysis, class_facts(analysis).folds)
    if isinstance(fit, SIMCAResult) and len(fit.classes) == 1:
        rate = format_fixed(fit.rejection_rate.iloc[0])
        return [f"In {folds}, the share of members rejected was {rate}."]
    error = format_fixed(fit.balanced_error_cv)
    sentences = [f"The mean of the classes' error rates was {error} in {folds}."]
    # A fit with nothing to tune has the same error, and too few folds give none.
    if class_nesting_is_quick(analysis) and (nested := fit.balanced_error_nested) >= 0:
        sentences.append(f"With all tuning repeated in each fold, it was {format_fixed(nested)}.")
    return sentences


def _with_test(page: Page, fit: Classifier, test: Any) -> Page:
    found = fit.validate(test)
    cells = [
        [str(name), str(value) if isinstance(value, int) else format_fixed(value)]
        for name, value in found.items()
    ]
    confusion = counts_table(fit.confusion(test), "Test set: true class (rows) by predicted class")
    tables = [confusion, Table(["", "value"], cells, "Test set"), *page.summary.tables]
    charts = available(
        partial(make, fit, test) for make in (classifier.confusion, classifier.outliers)
    )
    outcome = f"{found['outlying']:.0%} were outlying"
    if len(fit.classes) > 1:
        outcome = f"the balanced error was {format_fixed(found['balanced_error'])}"
    return replace(
        page,
        summary=replace(page.summary, tables=tables),
        charts=[*charts, *page.charts],
        methods=f"{page.methods} In a test set of {counted(found['n'], 'row')}, {outcome}.",
        call=f"{page.call}\nfit.validate(test)",
    )
