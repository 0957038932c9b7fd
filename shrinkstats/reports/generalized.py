"""The report of a binomial or Poisson fit."""

from contextlib import suppress
from typing import cast

from shrinkstats.analysis.tuning import choice, validation
from shrinkstats.display.numbers import format_fixed
from shrinkstats.display.page import Page
from shrinkstats.display.plots.style import number_label
from shrinkstats.errors import DataError
from shrinkstats.generalized.methods import Generalized
from shrinkstats.generalized.result import GeneralizedResult
from shrinkstats.notes import sentences
from shrinkstats.notes.phrases import counted, listed
from shrinkstats.notes.rules import rule_name
from shrinkstats.plots.generalized import charts_of
from shrinkstats.plots.sweeps import words
from shrinkstats.reports import record, setting
from shrinkstats.reports.families import page_of
from shrinkstats.results.header import shows_nested
from shrinkstats.results.view import view_of

_MODELS = {"binomial": "logistic", "poisson": "Poisson log-linear"}


def generalized_page(fit: GeneralizedResult) -> Page:
    """Describe the model, its tuning, its validation and its intervals."""
    analysis = view_of(fit).analysis
    method, rule = analysis.method, choice(analysis).rule
    values = listed([f"the {words(k)[0]} ({number_label(v)})" for k, v in fit.tuning.items()])
    said = [
        f"We fitted a {_MODELS[fit.family]} regression of {fit.responses[0]} on "
        f"{counted(analysis.recipe.n_columns, 'predictor')} by {setting.method_name(method)}, "
        f"which {method.does}.",
        setting.data_sentence(analysis),
        *setting.preparation(analysis),
        *sentences(cast(Generalized, method).penalty_notes()),
        f"We chose {values} by held-out deviance ({rule_name(rule)})."
        if rule
        else f"We fixed {values}.",
        f"The fit explained {fit.rsquared:.1%} of the null deviance in sample.",
    ]
    if analysis.options.cv is not False:
        with suppress(DataError):
            folds = setting.folds_phrase(analysis, validation(analysis).description)
            said.append(f"By {folds} it explained {fit.rsquared_cv:.1%}.")
            if shows_nested(analysis):
                said.append(f"With the tuning repeated in each fold, {fit.rsquared_nested:.1%}.")
            if fit.family == "binomial":
                auc, brier = format_fixed(fit.auc), format_fixed(fit.brier)
                said.append(f"The held-out AUC was {auc}, and the Brier score {brier}.")
    said += sentences(view_of(fit).uncertainty().notes)
    return page_of(fit, charts_of(fit), said, record.fit_call(analysis, {"family": fit.family}))
