"""The methods paragraph of a report."""

import numpy as np

from shrinkstats.analysis.estimates import estimate, facts
from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.plots.style import number_label
from shrinkstats.methods.base import Method
from shrinkstats.notes import find
from shrinkstats.notes.phrases import counted, listed
from shrinkstats.notes.rules import rule_phrase
from shrinkstats.plots.sweeps import Sweep, words
from shrinkstats.reports import setting
from shrinkstats.reports.wording import ALLOWANCES, INTERVALS
from shrinkstats.results.base import Result
from shrinkstats.results.comparison import Comparison
from shrinkstats.results.header import shows_nested
from shrinkstats.results.sparse import SparseResult
from shrinkstats.results.subsets import SubsetResult
from shrinkstats.results.view import view_of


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
        f"{counted(analysis.recipe.n_columns, 'predictor')} by {setting.method_name(method)}"
        f"{f', which {does}' if does else ''}.",
        setting.data_sentence(*view_of(fit).analyses),
        *setting.preparation(analysis),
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
    return " ".join(filter(None, [*sentences, intervals, *allowed, *setting.closing(analysis)]))


def comparison_paragraph(comparison: Comparison) -> str:
    """Describe the fits that were compared, the validation and the outcome."""
    analysis, table = view_of(comparison.best).analysis, comparison.table
    names = dict.fromkeys(
        setting.method_name(view_of(fit).analysis.method) for fit in comparison.fits.values()
    )
    best, close = table.iloc[0], [f"“{label}”" for label in table.index[table["within_noise"]][1:]]
    relative = " relative to the responses' standard deviations" * (len(comparison.responses) > 1)
    sentences = [
        f"We compared {len(table)} models for {listed(comparison.responses, 'responses')}, fitted "
        f"by {listed(list(names))}, on the same {setting.rows_phrase(analysis)}.",
        f"All were tuned and tested on the same folds, by "
        f"{setting.folds_phrase(analysis, validation(analysis).description)}.",
        f"Errors were estimated by nested cross-validation with {len(comparison.fold_errors)} "
        "outer folds, in which pretreatment, scaling and tuning were redone on each training set.",
        *_ranges_sentence(comparison),
        f"The least root mean squared error{relative}, {number_label(best['rmse_nested'])} "
        f"(R² = {format_fixed(best['rsquared_nested'])}), was that of the model “{best.name}”.",
        "Each other model's difference from it was judged against a standard error from the "
        "paired folds, enlarged by √2 because training sets overlap, at 5% with Bonferroni's "
        "correction.",
        f"The difference was within noise for {listed(close, 'models')}."
        if close
        else "Every difference exceeded the noise.",
        "Selecting the least of several errors makes it optimistic; with the whole search repeated "
        f"in each outer training set, R² was {format_fixed(comparison.rsquared_nested)}.",
    ]
    return " ".join([*sentences, *setting.closing(analysis)])


def _ranges_sentence(comparison: Comparison) -> list[str]:
    if comparison.ranges is None:
        return []
    return [
        f"Each model was also tried on {len(comparison.ranges)} spectral ranges, and ranges were "
        "added to the best one by forward selection (Nørgaard et al. 2000), within each training "
        "set."
    ]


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
        f"Prediction error was estimated by {setting.folds_phrase(analysis, validated.description)}"
        f", with {redone} repeated on each training set.",
    ]
    if find(validated.notes, "replicates"):
        sentences.append("Evident replicates were kept in one fold.")
    held_out = format_fixed(float(np.mean(fit.rsquared_cv)))
    error = "" if several else f" (root mean squared error {number_label(fit.rmse_cv)})"
    sentences.append(f"{in_sample} and {held_out} in cross-validation{error}.")
    nested = float(np.mean(fit.rsquared_nested)) if shows_nested(analysis) else np.nan
    if searched := find(facts(analysis).notes, "searched"):
        ranges = f" and {searched['ranges']} spectral ranges" * bool(searched["ranges"])
        sentences.append(
            f"The model was chosen from {counted(searched['fits'], 'model')}{ranges}. Nested "
            "cross-validation, which repeats that search and the tuning within each training set "
            f"and so avoids their optimism, gave R² = {format_fixed(nested)}."
        )
    elif not np.isnan(nested):
        sentences.append(
            "Nested cross-validation, which repeats the tuning within each training set and so "
            f"avoids its optimism, gave R² = {format_fixed(nested)}."
        )
    elif choice(analysis).rule is not None:
        sentences.append("The same data served for tuning, so the latter is somewhat optimistic.")
    return sentences
