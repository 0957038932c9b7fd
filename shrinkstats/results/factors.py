"""The result of a method with latent factors."""

from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis, part
from shrinkstats.analysis.estimates import factor_model, residual_products
from shrinkstats.analysis.held_out import fold_fits
from shrinkstats.analysis.tuning import choice, extended_errors, validation
from shrinkstats.arrays import Floats, Ints, ratio
from shrinkstats.display.numbers import format_column, format_fixed
from shrinkstats.display.summary import Table
from shrinkstats.inference.jackknife import Jackknife
from shrinkstats.methods.base import FactorMethod
from shrinkstats.results import prediction
from shrinkstats.results.base import Result
from shrinkstats.results.diagnostics import factor_labels
from shrinkstats.results.responses import per_analysis, per_response
from shrinkstats.results.uncertainty import Uncertainty, no_uncertainty
from shrinkstats.validation.crossval import Errors


@part
def errors_by_factor(analysis: Analysis) -> Errors:
    """Cross-validate the models with the first 1, 2, ... of the fit's factors."""
    method, tuned = analysis.method, choice(analysis)
    assert isinstance(method, FactorMethod)
    wanted = method.leading(tuned.chosen, factor_model(analysis).rotation.shape[1])
    return extended_errors(analysis, tuned.grid, validation(analysis).errors, wanted)


class FactorResult(Result):
    """The result of `pls`, `pcr`, `lsrr` and the other methods with latent factors.

    Scores, loadings and weights refer to the centred, scaled predictors, and are normalised as in
    R's pls package: weights have length 1, and X is approximated by ``scores @ loadings.T``.
    """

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
        return self._by_factor(model.loadings / model.score_lengths, self._analysis.recipe.names)

    @property
    @per_analysis
    def x_weights(self) -> pd.DataFrame:
        """The unit weight vectors that define the factors."""
        return self._by_factor(factor_model(self._analysis).weights, self._analysis.recipe.names)

    @property
    @per_analysis
    def y_scores(self) -> pd.DataFrame:
        """What earlier factors leave of the responses, projected on each factor's y loadings."""
        design = self._analysis.study.design
        y = design.y[:, self._analysis.model.responses]
        y = y if design.offset is None else y - design.offset[:, None]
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
        return pd.Series(
            factor_model(self._analysis).vip(), self._analysis.recipe.names.copy(), name="vip"
        )

    @property
    @per_response
    def selectivity_ratio(self) -> pd.Series:
        """Each predictor's variance explained by the fitted values, over what they leave."""
        products = residual_products(self._analysis)
        total = products.column_squares * products.fit_squares[self._column]
        share = ratio(products.with_fit[:, self._column] ** 2, total).clip(max=1.0)
        ratios = ratio(share, 1 - share, otherwise=np.inf)
        return pd.Series(ratios, self._analysis.recipe.names.copy(), name="selectivity_ratio")

    @property
    @per_analysis
    def components(self) -> pd.DataFrame:
        """A row a factor: the shares of X and Y explained, and the errors of the model so far.

        The columns are ``r2x`` and ``r2y``, their cumulative sums ``r2x_cum`` and ``r2y_cum``,
        and the cross-validated ``q2`` and ``rmsecv``.
        """
        columns = self._component_columns()
        return pd.DataFrame(columns, factor_labels(len(columns["r2x"])))

    def _component_columns(self) -> dict[str, Floats]:
        analysis, model = self._analysis, factor_model(self._analysis)
        shown = slice(None) if len(self.responses) > 1 else slice(self._column, self._column + 1)
        r2x = ratio((model.loadings**2).sum(axis=0), np.array(model.x_squares))
        r2y = (model.y_loadings**2 / model.y_squares[:, None])[shown].mean(axis=0)
        q2 = rmse = np.full(len(r2x), np.nan)
        if len(r2x) and analysis.options.cv is not False:
            errors = errors_by_factor(analysis)
            q2 = errors.rsquared[:, shown].mean(axis=1)
            rmse = np.sqrt(errors.mse[:, -1 if len(self.responses) > 1 else self._column])
        shares = {"r2x": r2x, "r2x_cum": r2x.cumsum(), "r2y": r2y, "r2y_cum": r2y.cumsum()}
        return shares | {"q2": q2, "rmsecv": rmse}

    def _by_factor(self, values: Floats, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(values, index.copy(), factor_labels(values.shape[1]))

    def _uncertainty(self) -> Uncertainty:
        if self._analysis.options.cv is False or not fold_fits(self._analysis).each_left_out:
            return no_uncertainty("Jackknife intervals need folds that are each left out once.")
        fits = fold_fits(self._analysis)
        jackknife = Jackknife(self._coefficients, fits.coefficients[:, :, self._column], fits.round)
        note = "Stability intervals show the spread over folds; they are not confidence intervals."
        return Uncertainty(jackknife, "jackknife", "jackknife sd", "stability", (note,))

    def _summary_columns(self, which: Ints) -> dict[str, list[str]]:
        vip = np.concatenate([[np.nan], factor_model(self._analysis).vip()])
        return {"VIP": [format_fixed(value, 2) for value in vip[which]]}

    def _summary_extras(self) -> tuple[list[Table], list[str]]:
        columns = self._component_columns()
        cells = {
            label: [format_fixed(value) for value in columns[name]]
            for label, name in (("R²X", "r2x_cum"), ("R²Y", "r2y_cum"), ("Q²", "q2"))
        }
        cells["RMSECV"] = format_column(columns["rmsecv"])
        rows = [[str(k), *row] for k, row in enumerate(zip(*cells.values(), strict=True), start=1)]
        return [Table(["Factors", *cells], rows)] if rows else [], []
