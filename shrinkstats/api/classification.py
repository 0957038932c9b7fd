"""Classification: PLS discriminant analysis and SIMCA."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Literal, Unpack

import pandas as pd

from shrinkstats.analysis.analysis import Analysis, analyses_of, check_options
from shrinkstats.analysis.options import Options, SharedOptions
from shrinkstats.api.fitting import study_of
from shrinkstats.api.signature import shared_options
from shrinkstats.classification.classes import check_formula, class_facts
from shrinkstats.classification.methods import PLSDA, SIMCA, prior_pairs
from shrinkstats.classification.plsda import plsda_rule
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.simca import class_model
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.errors import OptionError
from shrinkstats.methods.base import Method
from shrinkstats.methods.grid import Tunable


@shared_options
def plsda(
    formula: str,
    data: Any,
    *,
    ncomp: Tunable = None,
    priors: Literal["equal", "proportional"] | Mapping[Any, float] = "equal",
    calibrate: bool = True,
    **options: Unpack[SharedOptions],
) -> PLSDAResult:
    """Classify by linear discriminant analysis of the PLS scores of the class indicators.

    The left side of the formula is the class. Folds are stratified by it.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int or sequence, optional
        The number of factors, or its candidates. Left out, it is tuned for the least held-out
        error under the priors.
    priors : "equal", "proportional" or mapping, default "equal"
        How likely each class is beforehand: all alike, as in the data, or in given proportions.
    calibrate : bool, default True
        Soften the probabilities as far as held-out rows show them to be too sure. If one
        class has twice the rows of another, also remove the bias against the rarer. Under equal
        priors, only that can change a predicted class. Not done with ``cv=False``.
    {options}

    Returns
    -------
    PLSDAResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
    >>> fit = ss.plsda("fatty ~ cols(850, 1050)", meats, standardize=False)
    >>> fit.confusion().shape, fit.balanced_error_nested < 0.1
    ((2, 2), True)
    """
    pairs = prior_pairs(priors)
    (analysis,) = _analyses(PLSDA(ncomp, "pls2", pairs, calibrate), formula, data, options)
    plsda_rule(analysis)
    return PLSDAResult([analysis])


@shared_options
def simca(
    formula: str,
    data: Any,
    *,
    ncomp: Tunable | Mapping[Any, Tunable] = None,
    alpha: float = 0.05,
    distance: Literal["combined", "separate"] = "combined",
    **options: Unpack[SharedOptions],
) -> SIMCAResult:
    """Model each class by its principal components, and test each row against every class.

    Each class is centred and scaled by itself. It accepts a row whose T² and Q, combined, are
    within a limit. The limit comes from held-out members, so ``cv`` cannot be False.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int, sequence or mapping, optional
        The number of components, its candidates, or either for each class. Left out, each class
        gets the number, up to 10, with the best mean of held-out sensitivity and specificity.
    alpha : float, default 0.05
        The share of its own members that a class should reject.
    distance : "combined" or "separate", default "combined"
        Test one weighted sum of T² and Q, or test each at half of ``alpha``. Separate tests take
        the scores to be Gaussian, and reject too many members when they are not.
    {options}

    Returns
    -------
    SIMCAResult

    Examples
    --------
    >>> import shrinkstats as ss
    >>> meats = ss.datasets.tecator().assign(fatty=lambda meats: meats["fat"] > 20)
    >>> fit = ss.simca("fatty ~ snv(cols(850, 1050))", meats, ncomp=4, standardize=False)
    >>> fit.confusion().columns.tolist()
    [False, True, '(none)']
    """
    if options.get("cv") is False:
        raise OptionError("simca sets its limits by cross-validation, which cv=False turns off.")
    if isinstance(ncomp, Mapping | pd.Series):
        analyses = _by_class(
            _analyses(SIMCA(None, alpha, distance), formula, data, options), dict(ncomp)
        )
    else:
        analyses = _analyses(SIMCA(ncomp, alpha, distance), formula, data, options)
    for analysis in analyses:
        class_model(analysis)
    return SIMCAResult(analyses)


def _analyses(method: Method, formula: str, data: Any, given: Mapping[str, Any]) -> list[Analysis]:
    options = Options.of(given, [field.name for field in fields(method)])
    check_options(method, options)
    analyses = analyses_of(study_of(formula, data, options, one_hot=True, response="class"), method)
    check_formula(analyses[0])
    class_facts(analyses[0])
    return analyses


def _by_class(analyses: list[Analysis], ncomp: dict[Any, Any]) -> list[Analysis]:
    """Give each class its own candidates. One that is not named is tuned."""
    classes = list(analyses[0].recipe.classes or ())
    for label in ncomp.keys() - set(classes):
        raise OptionError(f"ncomp names {label!r}, which is not a class. They are {classes}.")
    return [
        replace(
            one, model=replace(one.model, method=one.method.at({}, {"ncomp": ncomp.get(label)}))
        )
        for one, label in zip(analyses, classes, strict=True)
    ]
