"""Check a response against its family, and set up the analysis."""

from dataclasses import replace
from typing import Any

import numpy as np

from shrinkstats.analysis.analysis import Analysis, analyses_of
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.study import Study
from shrinkstats.arrays import Bools
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.formula import Design
from shrinkstats.formula.blocks import check_blocks
from shrinkstats.formula.tables import row_label
from shrinkstats.generalized.methods import Generalized


def generalized_analysis(study: Study, method: Generalized) -> Analysis:
    """Tune and fit. The analysis' response is the event, the successes or the count."""
    design = study.design
    if not design.recipe.n_columns:
        raise FormulaError(f"The formula gives {method.name} no predictors.")
    check_blocks(design.recipe.blocks, f"family={method.family!r}", ridge_would=False)
    if design.recipe.classes is not None:
        position = _event_among(design.recipe.classes, method.event)
    else:
        position = 0
        _check_counts(design, method)
    first = analyses_of(study, method)[0]
    analysis = replace(first, model=replace(first.model, responses=slice(position, position + 1)))
    estimate(analysis)
    return analysis


def _event_among(labels: tuple[Any, ...], event: Any) -> int:
    if len(labels) == 1:
        raise DataError(f"Every row's response is {labels[0]!r}, so there is nothing to explain.")
    if len(labels) > 2:
        some = ", ".join(f"{label!r:.40}" for label in labels[:4]) + ", ..." * (len(labels) > 4)
        raise DataError(
            f"family='binomial' needs a response with two values, and this has {len(labels):,}: "
            f"{some}. Write counts as cbind(successes, failures), or a condition as I(y > 5); for "
            "more classes use plsda."
        )
    if event is not None and event not in labels:
        raise OptionError(f"event must be {labels[0]!r} or {labels[1]!r}, not {event!r}.")
    return 1 if event is None else labels.index(event)


def _check_counts(design: Design, method: Generalized) -> None:
    is_binomial, y = method.family == "binomial", design.y
    if method.event is not None:
        raise OptionError("event names one of two labels, and this response is made of counts.")
    if y.shape[1] != 1 + is_binomial:
        wanted = "cbind(successes, failures)" if is_binomial else "one count"
        raise FormulaError(f"With family={method.family!r}, the left side must be {wanted}.")
    _refuse(design, y.min(axis=1) < 0, "a negative count. Correct it")
    if is_binomial:
        _refuse(design, y.sum(axis=1) == 0, "no trials. Leave it out")


def _refuse(design: Design, rows: Bools, fault: str) -> None:
    for row in np.flatnonzero(rows)[:1]:
        raise DataError(f"Row {row_label(design.index, row)} has {fault}.")
