"""Labelled diagnostics: shrinkage factors, and whether the residuals are orthogonal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.estimates import estimate, facts, residual_products
from shrinkstats.analysis.factors import factor_model
from shrinkstats.analysis.shrinkage import shrinkage
from shrinkstats.arrays import Floats, ratio
from shrinkstats.display.console import printable
from shrinkstats.display.notebook import html_view
from shrinkstats.methods.base import FactorMethod

_ORTHOGONAL = 1e-7
# Residuals smaller than this share of the response are rounding error, and point anywhere.
_EXACT_FIT = 1e-7


@dataclass(frozen=True, repr=False)
class Orthogonality:
    """Whether the residuals e are orthogonal to the centred fitted values ŷ.

    Attributes
    ----------
    inner_product
        e'ŷ, weighted if the fit is.
    expected
        What the method's optimality conditions say it must be: 0 for least squares on any
        regressors, δ‖b‖² for ridge. NaN if there is no such identity.
    cosine
        The cosine of the angle between e and ŷ.
    is_orthogonal
        Whether the cosine is zero to rounding.
    table
        The inner product and cosine of e with each scaled regressor, or with each factor.
    """

    inner_product: float
    expected: float
    cosine: float
    is_orthogonal: bool
    table: pd.DataFrame

    def __repr__(self) -> str:
        verdict = "orthogonal" if self.is_orthogonal else "not orthogonal"
        return printable(
            f"Residuals are {verdict} to the fit: e'ŷ = {self.inner_product:.4g} "
            f"(expected {self.expected:.4g}), cosine {self.cosine:.4f}\n{self.table}"
        )

    def _repr_html_(self) -> str:
        return html_view(repr(self).partition("\n")[0], self.table)


def residual_cosine(analysis: Analysis, column: int) -> float:
    """Give the cosine between residuals and fit; exactly 0 if it is zero to rounding."""
    products = residual_products(analysis)
    cosine = _cosines(
        analysis, column, products.inner_product[column], products.fit_squares[column]
    )
    return float(cosine) if abs(cosine) > _ORTHOGONAL else 0.0


def orthogonality(analysis: Analysis, column: int) -> Orthogonality:
    """Examine one response's residuals."""
    products = residual_products(analysis)
    inner, squares = products.with_residuals[:, column], products.column_squares
    labels = analysis.recipe.names[~analysis.recipe.unpenalized]
    if isinstance(analysis.method, FactorMethod):
        model = factor_model(analysis)
        inner, squares = inner @ model.rotation * model.score_lengths, model.score_lengths**2
        labels = factor_labels(len(inner))
    table = pd.DataFrame(
        {"inner_product": inner, "cosine": _cosines(analysis, column, inner, squares)}, labels
    )
    tuning = estimate(analysis).tuning
    expected = analysis.method.residual_identity(products.coefficients[:, column], tuning)
    cosine = residual_cosine(analysis, column)
    return Orthogonality(
        float(products.inner_product[column]), expected, cosine, cosine == 0, table
    )


def shrinkage_factors(analysis: Analysis, column: int) -> pd.DataFrame:
    """Divide the coefficient along each principal direction by that of least squares."""
    eigenvalues, factors = shrinkage(analysis)
    index = pd.RangeIndex(1, len(factors) + 1, name="direction")
    return pd.DataFrame({"eigenvalue": eigenvalues, "factor": factors[:, column]}, index)


def factor_labels(count: int) -> pd.Index:
    """Number latent factors from 1."""
    return pd.RangeIndex(1, count + 1, name="factor")


def _cosines(analysis: Analysis, column: int, inner: Floats, squares: Floats) -> Floats:
    sums = facts(analysis)
    inexact = sums.rss[column] > _EXACT_FIT**2 * sums.tss[column]
    return ratio(inner, np.sqrt(squares) * np.sqrt(sums.rss[column] * inexact))
