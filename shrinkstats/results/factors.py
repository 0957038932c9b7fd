"""The result of a method with latent factors."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.estimates import estimate, residual_products
from shrinkstats.analysis.factors import errors_by_factor, factor_model
from shrinkstats.analysis.jackknife import jackknife, saved_jackknife
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.display.numbers import format_column, format_fixed
from shrinkstats.display.summary import Table
from shrinkstats.inference.spread import MarginalSpread, StudentSpread
from shrinkstats.notes import Note, note
from shrinkstats.results import prediction
from shrinkstats.results.base import Result
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.responses import per_analysis, per_response
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty
from shrinkstats.results.view import View

_MOST_RESPONSES = 6


class FactorView(View):
    """A fit on latent factors, with its jackknife."""

    parts = (factor_model, errors_by_factor, saved_jackknife)

    def component_columns(self) -> dict[str, Floats]:
        """Give the columns of ``components``."""
        analysis, model = self.analysis, factor_model(self.analysis)
        shown = slice(None) if len(self.responses) > 1 else slice(self.column, self.column + 1)
        r2x = ratio((model.loadings**2).sum(axis=0), np.array(model.x_squares))
        r2y = (model.y_loadings**2 / model.y_squares[:, None])[shown].mean(axis=0)
        q2 = rmse = np.full(len(r2x), np.nan)
        by_response = dict.fromkeys(self._rmsecv_names(), rmse)
        if len(r2x) and analysis.options.cv is not False:
            errors = errors_by_factor(analysis)
            q2 = errors.rsquared[:, shown].mean(axis=1)
            rmse = np.sqrt(errors.mse[:, -1 if len(self.responses) > 1 else self.column])
            by_response = dict(zip(by_response, np.sqrt(errors.mse.T), strict=False))
        shares = {"r2x": r2x, "r2x_cum": r2x.cumsum(), "r2y": r2y, "r2y_cum": r2y.cumsum()}
        if model.covariates is not None:
            shares["r2y_cum"] += (model.covariates.explained / model.y_squares)[shown].mean()
        return shares | {"q2": q2, "rmsecv": rmse} | by_response

    def _rmsecv_names(self) -> list[str]:
        return [f"rmsecv[{name}]" for name in self.responses if self.only is None]

    def uncertainty(self) -> Uncertainty:
        """Give the jackknife, unless the method selects."""
        if self.analysis.method.selects:
            return super().uncertainty()
        model = factor_model(self.analysis)
        if not model.rotation.shape[1] and model.covariates is None:
            return no_uncertainty(note("no_factors"))
        if (found := jackknife(self.analysis)) is None:
            return no_uncertainty(note("no_jackknife"))
        # The coefficient of a constant column is zero by convention, not by evidence.
        is_constant = np.append(False, estimate(self.analysis).sd == 0)
        root = np.where(is_constant, np.nan, found.root[self.column])
        kind = StudentSpread if found.has_covariance else MarginalSpread
        spread = kind(self.coefficients, root, found.deletions - 1, tests=False)
        several = {"batch": "batches", "stretch": "stretches of time"}.get(found.unit)
        unit = f"of {found.deletions} {several}" if several else found.unit
        return Uncertainty(
            spread, "jackknife", "jackknife sd", "stability", (note("jackknife", unit=unit),)
        )

    def columns(self, which: Ints) -> dict[str, list[str]]:
        """Add each predictor's importance."""
        vip = np.full(len(self.coefficients), np.nan)
        vip[1:][~self.analysis.recipe.unpenalized] = factor_model(self.analysis).vip()
        return {"VIP": [format_fixed(value, 2) for value in vip[which]]}

    def extras(self) -> tuple[list[Table], list[Note]]:
        """Tabulate the factors."""
        columns = self.component_columns()
        cells = {
            label: [format_fixed(value) for value in columns[name]]
            for label, name in (("R²X", "r2x_cum"), ("R²Y", "r2y_cum"), ("Q²", "q2"))
        }
        if self.only is not None:
            cells["RMSECV"] = format_column(columns["rmsecv"])
        for name in self.responses[:_MOST_RESPONSES] if self.only is None else ():
            cells[f"RMSECV {name}"] = format_column(columns[f"rmsecv[{name}]"])
        rows = [[str(k), *row] for k, row in enumerate(zip(*cells.values(), strict=True), start=1)]
        # The last responses give way first when the page is too narrow.
        optional = tuple(cells)[:3:-1]
        return [Table(["Factors", *cells], rows, optional=optional)] if rows else [], []


class FactorResult(Result):
    """The result of `pls`, `pcr`, `lsrr` and the other methods with latent factors.

    Scores, loadings and weights refer to the centred, scaled predictors, and are normalised as in
    R's pls package: weights have length 1, and X is approximated by ``scores @ loadings.T``.
    Terms in ``unpenalized`` are regressed out of X and Y first, and have no loadings or VIP.
    """

    _view_type = FactorView
    _view: FactorView

    @property
    @per_analysis
    def ncomp(self) -> int:
        """The number of factors."""
        return int(factor_model(self._analysis).rotation.shape[1])

    @property
    @per_analysis
    def scores(self) -> pd.DataFrame:
        """The factors' values at the rows used. They are uncorrelated."""
        return self.transform()

    @per_analysis
    def transform(self, new: Any = None) -> pd.DataFrame:
        """Give the scores of new rows."""
        rows = prediction.rows_of(self._analysis, new, "nan")
        return self._by_factor(factor_model(self._analysis).scores(rows.x), rows.index)

    @property
    @per_analysis
    def loadings(self) -> pd.DataFrame:
        """Each predictor's regression on the scores."""
        model = factor_model(self._analysis)
        return self._by_factor(model.loadings / model.score_lengths, self._in_factors)

    @property
    @per_analysis
    def x_weights(self) -> pd.DataFrame:
        """The unit weight vectors that define the factors."""
        return self._by_factor(factor_model(self._analysis).weights, self._in_factors)

    @property
    @per_analysis
    def y_scores(self) -> pd.DataFrame:
        """What earlier factors leave of the responses, projected on each factor's y loadings."""
        design = self._analysis.study.design
        y = design.target[:, self._analysis.model.responses]
        return self._by_factor(factor_model(self._analysis).y_scores(design.x, y), design.index)

    @property
    @per_analysis
    def y_loadings(self) -> pd.DataFrame:
        """Each response's regression on the scores, in its own units."""
        model = factor_model(self._analysis)
        loadings = model.y_loadings / model.score_lengths
        return self._by_factor(loadings, pd.Index(self._analysis.response_names)).loc[
            self.responses
        ]

    @property
    @per_analysis
    def vip(self) -> pd.Series:
        """Variable importance in projection. Its mean square is 1."""
        return pd.Series(factor_model(self._analysis).vip(), self._in_factors, name="vip")

    @property
    @per_response
    def selectivity_ratio(self) -> pd.Series:
        """Each predictor's variance explained by the fitted values, over what they leave."""
        products = residual_products(self._analysis)
        lengths = np.sqrt(products.column_squares) * np.sqrt(products.fit_squares[self._column])
        share = (ratio(products.with_fit[:, self._column], lengths) ** 2).clip(max=1.0)
        ratios = ratio(share, 1 - share, otherwise=np.inf)
        return pd.Series(ratios, self._in_factors, name="selectivity_ratio")

    @property
    @per_analysis
    def components(self) -> pd.DataFrame:
        """A row a factor: the shares of X and Y explained, and the errors of the model so far.

        The columns are ``r2x`` and ``r2y``, their cumulative sums ``r2x_cum`` and ``r2y_cum``,
        and the cross-validated ``q2`` and ``rmsecv``. Responses that were fitted jointly each get
        ``rmsecv[name]`` in their own units, and ``rmsecv`` then pools them in standard deviations.
        ``r2y_cum`` starts from what any unpenalized terms explain, and so ends at the fit's R².
        """
        columns = self._view.component_columns()
        return pd.DataFrame(columns, factor_labels(len(columns["r2x"])))

    @property
    def _in_factors(self) -> pd.Index:
        """The labels of the columns that the factors are made of."""
        return self._analysis.recipe.names[~self._analysis.recipe.unpenalized]

    def _by_factor(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, index.copy(), factor_labels(values.shape[1]))
