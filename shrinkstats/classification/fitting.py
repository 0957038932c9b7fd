"""Set up the analyses of a classifier on a study, for a first fit or a later one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, analyses_of
from shrinkstats.analysis.new_rows.calibration import units_of
from shrinkstats.analysis.study import Study
from shrinkstats.classification.classes import class_facts, labels_of
from shrinkstats.classification.methods import SIMCA, prior_pairs
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.methods.base import Method

_MOST_SINGLY = 100


def class_analyses(study: Study, method: Method, arguments: Mapping[str, Any]) -> list[Analysis]:
    """Apply a method, with some of its arguments as the user writes them."""
    changes, by_class = dict(arguments), {}
    if "priors" in changes:
        changes["priors"] = prior_pairs(changes["priors"])
    if isinstance(method, SIMCA) and isinstance(changes.get("ncomp"), Mapping | pd.Series):
        by_class, changes["ncomp"] = dict(changes["ncomp"]), None
    if isinstance(method, SIMCA) and len(study.recipe.response_names) < 2:
        study = _leaving_one_out(study)
    analyses = analyses_of(study, replace(method, **changes))
    _check(analyses[0])
    class_facts(analyses[0])
    return _by_class(analyses, by_class) if by_class else analyses


def analyses_again(
    old: Sequence[Analysis], study: Study, arguments: Mapping[str, Any]
) -> list[Analysis]:
    """Apply a fit's method to another study, in which each class keeps its own candidates."""
    method, kept = old[0].method, {}
    if isinstance(method, SIMCA):
        own = dict(zip(labels_of(old[0]), (vars(one.method)["ncomp"] for one in old), strict=True))
        kept["ncomp"] = {label: own.get(label) for label in study.recipe.classes or own}
    return class_analyses(study, method, kept | dict(arguments))


def _leaving_one_out(study: Study) -> Study:
    """Give a modest class that is alone a fold for each row or group, unless folds were asked for.

    Its limit rests on its three or four farthest members, and so would vary with their folds.
    """
    options = study.options
    if options.cv is not None or options.repeats > 1 or study.plans[0].ordered:
        return study
    count = int(units_of(study, np.arange(study.n)).max()) + 1
    if not len(study.plans[0].splits) < count <= _MOST_SINGLY:
        return study
    return study.redo(None, replace(options, cv=count), {"cv": count})


def _check(analysis: Analysis) -> None:
    """Refuse what has no meaning for a class."""
    recipe, name = analysis.recipe, analysis.method.name
    if not recipe.intercept or recipe.offsets:
        raise FormulaError(f"{name} always centres the predictors, and takes no offset or '- 1'.")
    if not recipe.n_columns:
        raise FormulaError(f"The formula gives {name} no predictors.")
    if isinstance(analysis.method, SIMCA):
        if analysis.options.cv is False:
            raise OptionError(
                "simca sets its limits by cross-validation, which cv=False turns off."
            )
    elif len(labels := labels_of(analysis)) < 2:
        raise DataError(
            f"{name} needs two or more classes, and every row is {labels[0]!r}. To model one "
            "class, use simca."
        )


def _by_class(analyses: list[Analysis], ncomp: dict[Any, Any]) -> list[Analysis]:
    """Give each class its own candidates. One that is not named is tuned."""
    classes = list(labels_of(analyses[0]))
    for label in ncomp.keys() - set(classes):
        raise OptionError(f"ncomp names {label!r}, which is not a class. They are {classes}.")
    return [
        replace(
            one, model=replace(one.model, method=one.method.at({}, {"ncomp": ncomp.get(label)}))
        )
        for one, label in zip(analyses, classes, strict=True)
    ]
