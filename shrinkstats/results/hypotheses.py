"""Tests of least squares' coefficients, in the shapes that statsmodels gives them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy

from shrinkstats.analysis.robust import linear_spread
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.errors import OptionError, UnavailableError
from shrinkstats.formula.hypotheses import linear_functions
from shrinkstats.formula.marginality import margins
from shrinkstats.inference.joint_tests import FTest, wald_test
from shrinkstats.inference.linear_spreads import LeastSquaresSpread
from shrinkstats.inference.spread import t_statistics
from shrinkstats.inference.targets import Targets
from shrinkstats.results.view import View

_DEPENDENT = 1e-8


def t_test(view: View, hypotheses: Any) -> Any:
    """Test each hypothesis by itself."""
    from statsmodels.stats.contrast import ContrastResults

    spread, functions, values = _read(view, hypotheses)
    effect, sd, dof = functions @ spread.estimate, spread.sd(functions), spread.dof(functions)
    t = t_statistics(effect - values, sd)
    if len(t) == 1:
        t, sd = t[:, None], sd[:, None]
    return ContrastResults(
        t=t, sd=sd, effect=effect, df_denom=dof if np.ptp(dof) else float(dof[0])
    )


def f_test(view: View, hypotheses: Any) -> Any:
    """Test the hypotheses together."""
    from statsmodels.stats.contrast import ContrastResults

    spread, functions, values = _read(view, hypotheses)
    test = wald_test(spread, functions, values)
    if np.isnan(test.statistic):
        raise OptionError(
            f"There are too few groups to test {len(functions)} hypotheses at once. Test fewer, "
            "or use t_test."
        )
    return ContrastResults(F=test.statistic, df_num=float(test.df_num), df_denom=test.df_denom)


def anova(view: View) -> pd.DataFrame:
    """Test each term, allowing for all those that do not contain it."""
    spread, recipe = _spread_of(view), view.analysis.recipe
    if not view.df_resid > 0:
        raise UnavailableError("The fit passes through every row, so no term can be tested.")
    needs, terms = margins(recipe.layout, intercept=True), recipe.term_of_column
    tests = []
    for term in range(len(recipe.term_names)):
        is_above = np.isin(terms, [other for other in needs if term in needs[other]])
        own, above = 1 + np.flatnonzero(terms == term), 1 + np.flatnonzero(is_above)
        targets = _type_two(spread, own, above)
        tests.append(wald_test(spread, targets) if len(targets) else FTest(np.nan, 0, np.nan))
    f, df, df_denom = np.array([*tests, (np.nan, view.df_resid, np.nan)], dtype=float).T
    squares = np.append((f * df * view.ssr / view.df_resid)[:-1], view.ssr)
    columns = {"sum_sq": squares, "df": df, "F": f, "PR(>F)": scipy.special.fdtrc(df, df_denom, f)}
    if spread.sandwich is not None:
        columns |= {"sum_sq": np.nan * squares, "df_denom": df_denom}
    return pd.DataFrame(columns, [*recipe.term_names, "Residual"])


def _type_two(spread: LeastSquaresSpread, own: Ints, above: Ints) -> Targets:
    """Give what a term's columns add to the others', leaving aside those of the terms above it."""
    both, found = np.concatenate([own, above]), spread.sandwich
    is_determined = not np.isnan(spread.sd(both)).any()
    if is_determined and not len(above):
        return own
    if is_determined and found is not None and found.kind != "cluster":
        # As in car, the terms above are set aside in the metric of the robust covariance.
        cov, functions = spread.cov(both), np.zeros((len(own), len(spread.estimate)))
        slopes = np.linalg.lstsq(cov[len(own) :, len(own) :], cov[len(own) :, : len(own)])[0]
        functions[:, both] = np.hstack([np.eye(len(own)), -slopes.T])
        return functions
    whole = spread.law.geometry
    columns = np.zeros((len(whole.d), len(spread.estimate)))
    columns[:, 1:] = ratio(whole.d[:, None] * whole.directions.T, whole.inverse_scale)
    unit = ratio(columns, np.linalg.norm(columns, axis=0))
    others = scipy.linalg.orth(np.delete(unit, both, axis=1), _DEPENDENT)
    left, sizes, _ = np.linalg.svd(unit[:, own] - others @ (others.T @ unit[:, own]), False)
    added = np.zeros((np.count_nonzero(sizes > _DEPENDENT), len(spread.estimate)))
    added[:, both] = left[:, : len(added)].T @ columns[:, both]
    return added


def _spread_of(view: View) -> LeastSquaresSpread:
    spread = linear_spread(view.analysis)
    if not isinstance(spread, LeastSquaresSpread):
        raise UnavailableError(str(spread))
    return spread


def _read(view: View, hypotheses: Any) -> tuple[LeastSquaresSpread, Floats, Floats]:
    """Give R and q of Rβ = q, from any form that statsmodels takes."""
    spread, labels, given = _spread_of(view), view.labels(), None
    if isinstance(hypotheses, tuple) and len(hypotheses) == 2 and np.ndim(hypotheses[0]):
        hypotheses, given = hypotheses
    elif isinstance(hypotheses, Mapping):
        # To statsmodels, a mapping has the value of each coefficient that it names.
        names = [labels[key] if key in range(len(labels)) else key for key in hypotheses]
        hypotheses, given = [{name: 1.0} for name in names], list(hypotheses.values())
    read = linear_functions(hypotheses, labels)
    functions, values = np.zeros((len(read.names), len(spread.estimate))), read.constants
    functions[:, view.positions] = read.matrix
    if given is not None:
        values = values + _values(given, read.names)
    if np.isnan(spread.sd(functions)).any():
        raise OptionError(
            "Tests need coefficients that the data determine, with errors that they can measure. "
            "Leave out those whose bse is NaN; collinearity() names dependent columns."
        )
    return spread, functions, values


def _values(given: Any, names: list[str]) -> Floats:
    if isinstance(given, pd.Series) and set(map(str, given.index)) == set(names):
        given = given.rename(index=str)[names]
    values = pd.to_numeric(pd.Series(np.ravel(given)), errors="coerce").to_numpy(float)
    if len(values) not in (1, len(names)) or not np.isfinite(values).all():
        raise OptionError(f"In (R, q), q needs a number for each of the {len(names)} rows of R.")
    return values
