"""Diagnose collinearity before fitting."""

from collections.abc import Mapping
from typing import Any, Literal

from shrinkstats.analysis.options import Options
from shrinkstats.api.fitting import study_of
from shrinkstats.errors import FormulaError
from shrinkstats.formula.blocks import check_blocks
from shrinkstats.results.collinearity import Collinearity, diagnose


def collinearity(
    formula: str,
    data: Any,
    *,
    center: bool = False,
    weights: Any = None,
    missing: Literal["drop", "raise"] = "drop",
    screen: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Collinearity:
    """Find which predictors depend on which, exactly or nearly.

    Parameters
    ----------
    formula : str
        As for `ols`. The left side may be left out.
    data : DataFrame, dict or table
        As for `ols`.
    center : bool, default False
        Whether to centre the columns for the condition indices. Uncentred, as Belsley, Kuh and
        Welsch define them, they also show collinearity with the intercept. VIFs are always centred.
    weights, missing, screen, context
        As for `ols`.

    Returns
    -------
    Collinearity
        With ``vif``, ``condition_indices``, ``variance_proportions``, ``exact`` and ``near``.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> data = ss.datasets.wastewater().eval("total = Cu + 2 * Zn")  # simulated
    >>> ss.collinearity("tox ~ pH + Cu + Zn + total", data).exact["total"].round(6).to_dict()
    {'Cu': 1.0, 'Zn': 2.0}
    """
    options = Options(weights=weights, missing=missing, screen=screen, context=context, cv=False)
    study = study_of(formula, data, options, one_hot=False, response="none")
    check_blocks(study.recipe.blocks, "collinearity")
    if not study.recipe.n_columns:
        raise FormulaError("The formula has no predictors to examine.")
    return diagnose(study, center)
