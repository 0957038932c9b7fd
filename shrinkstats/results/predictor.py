"""What a result says about rows: predictions, and how far to trust them."""

from typing import Any, Literal

import pandas as pd

from shrinkstats.results import prediction
from shrinkstats.results.fitted import Fitted
from shrinkstats.results.responses import per_response


class Predictor(Fitted):
    """Predictions of the rows used, and of new ones."""

    @property
    @per_response
    def fittedvalues(self) -> pd.Series:
        """The predictions of the rows used."""
        return prediction.fitted(self._analysis, self._column)

    @property
    @per_response
    def resid(self) -> pd.Series:
        """The response less `fittedvalues`."""
        return prediction.residuals(self._analysis, self._column)

    def predict(
        self,
        new: Any = None,
        *,
        missing: Literal["nan", "impute", "raise"] = "nan",
        original_scale: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """Predict new rows: a row out for each row in, on its index.

        Parameters
        ----------
        new
            A table with the predictors' columns, matched by name. By default, the rows used.
        missing
            What an incomplete row gets: NaN, a prediction from imputed values, or an error.
        original_scale
            Undo a ``log`` or ``sqrt`` on the left of the formula. That estimates the median.

        Examples
        --------
        >>> import shrinkstats as ss
        >>> data = ss.datasets.wastewater()
        >>> ss.ridge("tox ~ .", data[:16]).predict(data[16:]).shape
        (3,)
        """
        return prediction.predict(list(self._places.values()), new, missing, original_scale)
