"""Sentences that every report shares: the rows, their preparation, the folds, the software."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version

import numpy as np

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import Facts, facts
from shrinkstats.analysis.new_rows.transfer import notes_of
from shrinkstats.analysis.own_rows import is_apart
from shrinkstats.analysis.tuning import validation
from shrinkstats.classification.classes import ClassFacts, class_facts
from shrinkstats.classification.methods import PLSDA, SIMCA
from shrinkstats.decomposition.components import PCA, Variances, pca_variances
from shrinkstats.methods.base import Method
from shrinkstats.notes import Note, find
from shrinkstats.notes.phrases import counted, listed
from shrinkstats.plots.rows import holds_rows
from shrinkstats.reports.pretreatments import pretreatment_sentences

LACKS_ROWS = "The model does not hold its rows, so figures that need them are left out."


def data_facts(analysis: Analysis) -> Facts | ClassFacts | Variances:
    """Give the part in which the analysis' family counts its rows and keeps its notes."""
    if isinstance(analysis.method, PLSDA | SIMCA):
        return class_facts(analysis)
    return pca_variances(analysis) if isinstance(analysis.method, PCA) else facts(analysis)


def method_name(method: Method) -> str:
    """Name a method within a sentence, with its source."""
    return method.phrase + f" ({method.citation})" * bool(method.citation)


def data_sentence(analysis: Analysis, *others: Analysis) -> str:
    """Give the formula, if it is short, and the rows."""
    formula = " ".join(analysis.recipe.formula.split())
    model = f"The model {formula}" if len(formula) <= 120 and " ." not in formula else "The model"
    if others and is_apart(analysis):
        counts = [f"{facts(each).n:,} for {each.response_names[0]}" for each in (analysis, *others)]
        known = listed(counts, "responses")
        return f"{model} was fitted to the observations in which each response was known: {known}."
    return f"{model} was fitted to {rows_phrase(analysis)}."


def rows_phrase(analysis: Analysis) -> str:
    """Count the rows that were used and left out."""
    sums = data_facts(analysis)
    without = [f"{sums.n_dropped:,} with missing values"] if sums.n_dropped else []
    if labels := exclusions(analysis):
        without.append(f"those labelled {labels}")
    after = f", after leaving out {listed(without)}" if without else ""
    return counted(sums.n, "observation") + after


def exclusions(analysis: Analysis) -> str:
    """List the labels of the excluded rows."""
    excluded = find(_notes(analysis), "excluded")
    return ", ".join(excluded["labels"]) if excluded else ""


def preparation(analysis: Analysis) -> list[str]:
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
        outcomes = "responses" if recipe.classes is None else "class indicators"
        scaled_y = f", and the {outcomes} were standardized" * analysis.model.standardize_y
        sentences.append(f"The predictors were {centred}{scaling}{scaled_y}.")
    if recipe.unpenalized.any():
        terms = [recipe.term_names[k] for k in np.unique(recipe.term_of_column[recipe.unpenalized])]
        sentences.append(f"No penalty or selection was applied to {listed(terms, 'terms')}.")
    kinds = ("adaptive", "penalty_factors", "bounds")
    sentences += [str(each) for each in data_facts(analysis).notes if each.kind in kinds]
    if options.weights is not None:
        sentences.append("Observations were given precision weights.")
    return sentences


def folds_phrase(analysis: Analysis, description: str) -> str:
    """Name the cross-validation, as in "cross-validation in 10 folds"."""
    options = analysis.options
    if description.startswith("leave"):
        return f"{description} cross-validation"
    is_series = find(_fold_notes(analysis), "serial_folds") is not None
    if options.folds_from == "rules" and options.split in (None, "random") and not is_series:
        description = description.replace("folds", "random folds")
    phrase = f"cross-validation in {description.replace(' × ', ' repeats of ')}"
    is_grouped = options.groups is not None and options.groups is not False
    return phrase + " that kept groups together" * (is_grouped and options.folds_from == "rules")


def closing(analysis: Analysis) -> list[str]:
    """Repeat what the table says of itself, such as that it is simulated, and name the software."""
    source = [str(each) for each in data_facts(analysis).notes if each.kind == "source"]
    return [*source, software()]


def software() -> str:
    """Name the software."""
    return f"Computations used shrinkstats {version('shrinkstats')} for Python."


def lacking_rows(analysis: Analysis) -> list[str]:
    """Say so if figures of the rows cannot be drawn."""
    return [] if holds_rows(analysis) else [LACKS_ROWS]


def _notes(analysis: Analysis) -> Sequence[Note]:
    is_regression = not isinstance(analysis.method, PLSDA | SIMCA | PCA)
    return notes_of(analysis) if is_regression else data_facts(analysis).notes


def _fold_notes(analysis: Analysis) -> tuple[Note, ...]:
    found = data_facts(analysis)
    return validation(analysis).notes if isinstance(found, Facts) else found.notes
