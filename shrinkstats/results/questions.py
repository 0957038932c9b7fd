"""Questions that several kinds of result answer: contrasts, effects, debiasing and stability."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.debiased import debiased_estimates
from shrinkstats.analysis.options import check_alpha, whole_number
from shrinkstats.analysis.selection import (
    Selector,
    open_units,
    selection_frequencies,
    selections,
    unit_names,
)
from shrinkstats.arrays import Floats
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.formula.hypotheses import linear_functions
from shrinkstats.formula.movable import find_columns
from shrinkstats.formula.scenarios import Effects, Scenarios, effects_without_rows
from shrinkstats.formula.tables import as_frame
from shrinkstats.inference.spread import Margins
from shrinkstats.results.view import View


def contrast(view: View, functions: Any, alpha: float) -> pd.DataFrame:
    """Estimate linear functions of the coefficients."""
    return answers(view, contrasts_of(view, functions), alpha)


def effect(view: View, columns: Any, by: Any, data: Any, alpha: float) -> pd.DataFrame:
    """Estimate the mean change in prediction when some of the table's columns move."""
    effects = effects_of(view, columns, by, data)
    frame = answers(view, effects, alpha)
    frame.attrs["change"] = dict(zip(effects.names, effects.words, strict=True))
    return frame


def inference(view: View, terms: Any, alpha: float) -> pd.DataFrame:
    """Give debiased estimates of some coefficients, by default of all the slopes."""
    check_alpha(alpha)
    which = view.positions[view.positions > 0] if terms is None else view.named(terms)
    if not len(which) or not which.all():
        raise OptionError(
            "inference is for predictors' coefficients: name some, or leave terms out."
        )
    names = view.analysis.recipe.names[which - 1].tolist()
    return answer_frame(names, *debiased_estimates(view.analysis, which, alpha), "confidence")


def contrasts_of(view: View, functions: Any) -> Effects:
    """Read linear functions of the coefficients, in any of their forms."""
    read = linear_functions(functions, view.labels())
    matrix = np.zeros((len(read.names), len(view.coefficients)))
    matrix[:, view.positions] = read.matrix
    return Effects(read.names, read.names, matrix, -read.constants)


def effects_of(view: View, columns: Any, by: Any, data: Any) -> Effects:
    """Write effects as linear functions of the coefficients, from rows if those matter."""
    analysis, recipe = view.analysis, view.analysis.recipe
    found = find_columns(recipe, columns)
    if (effects := effects_without_rows(recipe, found, by)) is not None:
        return effects
    try:
        table = analysis.study.design.table if data is None else as_frame(data)
    except UnavailableError:
        raise UnavailableError(
            "This effect depends on the rows that it is averaged over, and the fit does not hold "
            "them. Pass some as data=. A step in a plain linear term, such as by=1, needs none."
        ) from None
    return Scenarios(recipe, table).effects(found, by)


def answers(view: View, effects: Effects, alpha: float) -> pd.DataFrame:
    """Estimate linear functions, with the kind of interval that the family has."""
    check_alpha(alpha)
    uncertainty, offsets = view.uncertainty(), effects.offsets
    estimate = effects.functions @ view.coefficients + offsets
    # A reference level differs from itself by exactly nothing.
    margins = np.array([0 * estimate, estimate, estimate, np.nan * estimate])
    if uncertainty.cov_type == "none":
        margins[:] = np.nan
    if (varies := effects.functions.any(axis=1)).any():
        found = uncertainty.spread.margins(effects.functions[varies], alpha)
        margins[:, varies] = found.shifted(offsets[varies], alpha)
    kind = uncertainty.interval_label or "none"
    return answer_frame(effects.names, estimate, Margins(*margins), kind)


def answer_frame(
    names: Sequence[str], estimate: Floats, margins: Margins, kind: str
) -> pd.DataFrame:
    """Label estimates with their margins, and the kind of their intervals."""
    columns = dict(zip(["se", "lower", "upper", "pvalue"], margins, strict=True))
    return pd.DataFrame({"estimate": estimate, **columns, "interval": kind}, pd.Index(names))


def stability(
    analysis: Analysis, subsamples: int, seed: int | None, select: Selector = selections
) -> pd.Series:
    """Give how often each unit is selected in random halves of the rows, highest first."""
    whole_number("subsamples", subsamples, least=2)
    shares = selection_frequencies(analysis, (subsamples + 1) // 2, seed_of(analysis, seed), select)
    units = open_units(analysis)
    frequencies = pd.Series(shares[units], unit_names(analysis)[units], name="frequency")
    return frequencies.sort_values(ascending=False, kind="stable")


def seed_of(analysis: Analysis, seed: int | None) -> int:
    """Check a seed, which by default is the fit's."""
    seed = analysis.options.seed if seed is None else seed
    whole_number("seed", seed, least=0)
    return seed
