"""Classification: PLS discriminant analysis and SIMCA."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Literal, Unpack

from shrinkstats.analysis.analysis import check_options
from shrinkstats.analysis.options import Options, SharedOptions
from shrinkstats.analysis.study import Study
from shrinkstats.api.fitting import study_of
from shrinkstats.api.signature import shared_options
from shrinkstats.classification.fitting import class_analyses
from shrinkstats.classification.methods import PLSDA, SIMCA, prior_pairs
from shrinkstats.classification.plsda_result import PLSDAResult
from shrinkstats.classification.result import fitted
from shrinkstats.classification.simca_result import SIMCAResult
from shrinkstats.dask import is_dask
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.text import formula_text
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
    orthogonal: bool = False,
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
    orthogonal : bool, default False
        OPLS-DA: turn the factors so that the first ones, one fewer than there are classes, hold
        all that separates the classes' means. The predictions stay as they are.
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
    method = PLSDA(ncomp, "pls2", prior_pairs(priors), calibrate, orthogonal)
    return fitted(PLSDAResult, class_analyses(_study(method, formula, data, options), method, {}))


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

    A formula without a left side, such as ``"~ cols(850, 1050)"``, makes the rows one class.

    Parameters
    ----------
    {formula_and_data}
    ncomp : int, sequence or mapping, optional
        The number of components, its candidates, or either for each class. Left out, each class
        gets the number, up to 10, with the best mean of held-out sensitivity and specificity.
        A class that is alone gets the fewest that reconstruct its held-out members well.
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
    method = SIMCA(None, alpha, distance)
    study = _study(method, formula, data, options)
    return fitted(SIMCAResult, class_analyses(study, method, {"ncomp": ncomp}))


def _study(method: Method, formula: str, data: Any, given: Mapping[str, Any]) -> Study:
    options = Options.of(given, [field.name for field in fields(method)])
    check_options(method, options)
    formula = formula_text(formula)
    is_alone = isinstance(method, SIMCA) and not (parse(formula).left or is_dask(data))
    return study_of(formula, data, options, one_hot=True, response="none" if is_alone else "class")
