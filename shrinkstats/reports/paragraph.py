"""The methods paragraph of a report."""

from collections.abc import Mapping
from importlib.metadata import version

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.new_rows.transfer import notes_of
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.plots.style import number_label
from shrinkstats.methods.base import Method
from shrinkstats.notes import find
from shrinkstats.notes.phrases import counted, listed
from shrinkstats.notes.rules import rule_phrase
from shrinkstats.plots.sweeps import Sweep, words
from shrinkstats.reports.pretreatments import pretreatment_sentences
from shrinkstats.reports.wording import ALLOWANCES, INTERVALS
from shrinkstats.results.base import Result
from shrinkstats.results.comparison import Comparison
from shrinkstats.results.header import shows_nested
from shrinkstats.results.sparse import SparseResult
from shrinkstats.results.subsets import SubsetResult
from shrinkstats.results.view import view_of


def _method_name(method: Method) -> str:
    """Name a method within a sentence, with its source."""
    return method.phrase + f" ({method.citation})" * bool(method.citation)


def regression_paragraph(fit: Result) -> str:
    """Describe the data, the method, its tuning and its validation."""
    analysis, several = view_of(fit).analysis, len(fit.responses) > 1
    method = analysis.method
    does = method.does.format(
        responses="responses" if len(analysis.response_names) > 1 else "response"
    )
    how = (" jointly" if method.joint else " separately") * several
    fitted = analysis.response_names if method.joint else fit.responses
    sentences = [
        f"We regressed {listed(fitted, 'responses')}{how} on "
        f"{counted(analysis.recipe.n_columns, 'predictor')} by {_method_name(method)}"
        f"{f', which {does}' if does else ''}.",
        _data_sentence(analysis),
        *_preparation(analysis),
        *(text for (k, v), text in method.variants.items() if _is_set(method, k, v)),
        *_tuning(fit),
        *_selection(fit),
        *_validation(fit),
    ]
    uncertainty = view_of(fit).uncertainty()
    is_tuned, is_weighted = choice(analysis).rule is not None, analysis.options.weights is not None
    intervals = INTERVALS.get(uncertainty.cov_type, "").format(
        delta="with δ integrated out" if is_tuned else "given δ",
        variance=" with variances inverse to the weights" if is_weighted else " of equal variance",
    )
    allowed = [str(each) for each in uncertainty.notes if each.kind in ALLOWANCES]
    return " ".join(filter(None, [*sentences, intervals, *allowed, *_closing(analysis)]))


def comparison_paragraph(comparison: Comparison) -> str:
    """Describe the fits that were compared, the validation and the outcome."""
    analysis, table = view_of(comparison.best).analysis, comparison.table
    names = dict.fromkeys(
        _method_name(view_of(fit).analysis.method) for fit in comparison.fits.values()
    )
    best, close = table.iloc[0], [f"“{label}”" for label in table.index[table["within_noise"]][1:]]
    relative = " relative to the responses' standard deviations" * (len(comparison.responses) > 1)
    sentences = [
        f"We compared {len(table)} models for {listed(comparison.responses, 'responses')}, fitted "
        f"by {listed(list(names))}, on the same {_rows_phrase(analysis)}.",
        f"All were tuned and tested on the same folds, by "
        f"{_folds_phrase(analysis, validation(analysis).description)}.",
        f"Errors were estimated by nested cross-validation with {len(comparison.fold_errors)} "
        "outer folds, in which pretreatment, scaling and tuning were redone on each training set.",
        f"The least root mean squared error{relative}, {number_label(best['rmse_nested'])} "
        f"(R² = {format_fixed(best['rsquared_nested'])}), was that of the model “{best.name}”.",
        "Each other model's difference from it was judged against a standard error from the "
        "paired folds, which is a rough guide because training sets overlap.",
        f"The difference was within noise for {listed(close, 'models')}."
        if close
        else "Every difference exceeded the noise.",
        "Selecting the least of several errors makes it somewhat optimistic.",
    ]
    return " ".join([*sentences, *_closing(analysis)])


def _data_sentence(analysis: Analysis) -> str:
    """Give the formula, if it is short, and the rows."""
    formula = " ".join(analysis.recipe.formula.split())
    model = f"The model {formula}" if len(formula) <= 120 and " ." not in formula else "The model"
    return f"{model} was fitted to {_rows_phrase(analysis)}."


def _rows_phrase(analysis: Analysis) -> str:
    """Count the rows that were used and left out."""
    sums = facts(analysis)
    without = [f"{sums.n_dropped:,} with missing values"] if sums.n_dropped else []
    if labels := exclusions(analysis):
        without.append(f"those labelled {labels}")
    after = f", after leaving out {listed(without)}" if without else ""
    return counted(sums.n, "observation") + after


def exclusions(analysis: Analysis) -> str:
    """List the labels of the excluded rows."""
    excluded = find(notes_of(analysis), "excluded")
    return ", ".join(excluded["labels"]) if excluded else ""


def _preparation(analysis: Analysis) -> list[str]:
    """Describe centring, scaling and weights."""
    options, recipe, sentences = (
        analysis.options,
        analysis.recipe,
        pretreatment_sentences(analysis.recipe),
    )
    if not recipe.intercept:
        sentences.append("The model has no intercept, so nothing was centred and R² is uncentred.")
    if analysis.method.shrinks:
        spread = "standard deviation" if recipe.intercept else "root mean square"
        if isinstance(options.standardize, Mapping):
            scaling = "divided by given constants"
        else:
            scaling = {
                True: f"divided by their {spread}s",
                False: "not scaled",
                "pareto": f"divided by the square roots of their {spread}s",
            }[options.standardize]
        centred = f"centred {'but' if options.standardize is False else 'and'} " * recipe.intercept
        scaled_y = ", and the responses were standardized" * analysis.model.standardize_y
        sentences.append(f"The predictors were {centred}{scaling}{scaled_y}.")
    if recipe.unpenalized.any():
        terms = [recipe.term_names[k] for k in np.unique(recipe.term_of_column[recipe.unpenalized])]
        sentences.append(f"No penalty or selection was applied to {listed(terms, 'terms')}.")
    if options.weights is not None:
        sentences.append("Observations were given precision weights.")
    return sentences


def _folds_phrase(analysis: Analysis, description: str) -> str:
    """Name the cross-validation, as in "cross-validation in 10 folds"."""
    options = analysis.options
    if description.startswith("leave"):
        return f"{description} cross-validation"
    is_series = find(validation(analysis).notes, "serial_folds") is not None
    if options.folds_from == "rules" and options.split in (None, "random") and not is_series:
        description = description.replace("folds", "random folds")
    phrase = f"cross-validation in {description.replace(' × ', ' repeats of ')}"
    is_grouped = options.groups is not None and options.groups is not False
    return phrase + " that kept groups together" * (is_grouped and options.folds_from == "rules")


def _closing(analysis: Analysis) -> list[str]:
    """Repeat what the table says of itself, such as that it is simulated, and name the software."""
    source = [str(each) for each in facts(analysis).notes if each.kind == "source"]
    return [*source, f"Computations used shrinkstats {version('shrinkstats')} for Python."]


def _is_set(method: Method, name: str, value: str) -> bool:
    given = getattr(method, name, None)
    return isinstance(given, str) and given == value


def _tuning(fit: Result) -> list[str]:
    """Say which parameters were given, which were chosen and how, and which followed."""
    analysis, is_shared = view_of(fit).analysis, len(view_of(fit).analyses) == 1
    tuned, values = choice(analysis), estimate(analysis).tuning
    varied = Sweep(analysis, tuned.grid, tuned.index, True).varied if tuned.rule else []
    sentences = []
    if "relax" in values:
        sentences.append("The lasso's shrinkage was relaxed (Meinshausen 2007).")
    for name, value in tuned.chosen.setting().items():
        if name not in varied and value != getattr(type(analysis.method), name, None):
            sentences.append(f"The {words(name)[0]} was fixed at {number_label(value)}.")
    if varied:
        is_empty = not estimate(analysis).coefficients[1:][~analysis.recipe.unpenalized].any()
        rule = rule_phrase(tuned.rule or "")
        shows_values = is_shared and not is_empty
        names = [
            f"the {words(k)[0]}" + f" ({number_label(values[k])})" * shows_values for k in varied
        ]
        if not is_shared:
            rule = f"for each response {rule}"
        elif is_empty:
            rule += ", which set all the slopes to zero"
        sentence = f"{listed(names)} {'were' if len(varied) > 1 else 'was'} chosen {rule}."
        sentences.append(sentence[0].upper() + sentence[1:])
    if getattr(analysis.method, "criterion", None) is not None:
        sentences.append("The factor maximised a criterion that we supplied.")
    for name, value in values.items():
        if name not in tuned.grid and is_shared and value:
            sentences.append(f"The resulting {words(name)[0]} was {number_label(value)}.")
    return sentences


def _selection(fit: Result) -> list[str]:
    one, sentences = fit[fit.responses[0]], []
    if isinstance(one, SubsetResult):
        sentences.append(f"Subsets were found by {one.search} search.")
    if isinstance(one, SparseResult) and len(fit.responses) == 1 and one.selected:
        sentences.append(f"The fit retained {listed(one.selected, 'predictors')}.")
    return sentences


def _validation(fit: Result) -> list[str]:
    analysis, several = view_of(fit).analysis, len(fit.responses) > 1
    average = "Averaged over the responses, " * several
    in_sample = f"{average}R² was {format_fixed(float(np.mean(fit.rsquared)))} in sample"
    if analysis.options.cv is False:
        return [f"{in_sample}; no cross-validation was done."]
    validated = validation(analysis)
    is_approximate = find(validated.notes, "fixed_scales")
    redone = "the fit, but not the scaling," if is_approximate else "preprocessing and fitting"
    sentences = [
        f"Prediction error was estimated by {_folds_phrase(analysis, validated.description)}, "
        f"with {redone} repeated on each training set.",
    ]
    if find(validated.notes, "replicates"):
        sentences.append("Evident replicates were kept in one fold.")
    held_out = format_fixed(float(np.mean(fit.rsquared_cv)))
    error = "" if several else f" (root mean squared error {number_label(fit.rmse_cv)})"
    sentences.append(f"{in_sample} and {held_out} in cross-validation{error}.")
    nested = float(np.mean(fit.rsquared_nested)) if shows_nested(analysis) else np.nan
    if not np.isnan(nested):
        sentences.append(
            "Nested cross-validation, which repeats the tuning within each training set and so "
            f"avoids its optimism, gave R² = {format_fixed(nested)}."
        )
    elif choice(analysis).rule is not None:
        sentences.append("The same data served for tuning, so the latter is somewhat optimistic.")
    return sentences
