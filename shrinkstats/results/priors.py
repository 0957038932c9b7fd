"""A ridge fit's priors and random intercepts, labelled."""

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import degrees_of_freedom, estimate, facts
from shrinkstats.arrays import ratio
from shrinkstats.display.numbers import format_fixed, format_number
from shrinkstats.display.tables import Table
from shrinkstats.methods.block_ridge import BlockRidge
from shrinkstats.results.view import View, per_df

_REMAINING = "penalized terms"


def variance_components(one: View) -> pd.DataFrame:
    """Give each block's ridge constant, prior deviation, degrees of freedom and size."""
    recipe, method, fit = one.analysis.recipe, one.analysis.method, estimate(one.analysis)
    if isinstance(method, BlockRidge):
        deltas = ratio(1.0, method.by_block(fit.details, "variance"), otherwise=np.inf)
        df, sizes = method.by_block(fit.details, "df"), np.bincount(method.block_of_column)
    else:
        deltas = np.array([fit.tuning["delta"]])
        df = np.array(
            [degrees_of_freedom(one.analysis) + recipe.intercept - facts(one.analysis).n_free]
        )
        sizes = np.array([np.count_nonzero(~recipe.unpenalized)])
    sd = np.sqrt(ratio(per_df(one.ssr, one.df_resid), deltas, otherwise=np.inf))
    names = pd.Index(
        [_REMAINING, *(block.name for block in recipe.blocks)][: len(sizes)], name="block"
    )
    return pd.DataFrame({"delta": deltas, "sd": sd, "df": df, "columns": sizes}, names)[sizes > 0]


def random_effects(one: View) -> pd.Series:
    """Give the random intercepts by level, under their terms if there are several."""
    recipe, each = one.analysis.recipe, {}
    for block in (block for block in recipe.blocks if block.kind == "random"):
        each[block.name] = pd.Series(one.coefficients[1 + block.columns], recipe.levels[block.name])
    if len(each) == 1:
        return next(iter(each.values())).rename(*each)
    return pd.concat(each) if each else pd.Series(dtype=float)


def priors_table(one: View) -> Table:
    """Tabulate the `variance_components`."""
    rows = [
        [name, str(size), format_number(delta), format_number(sd, 3), format_fixed(df, 2)]
        for name, delta, sd, df, size in variance_components(one).itertuples()
    ]
    return Table(["Prior of", "columns", "delta", "prior sd", "df"], rows)
