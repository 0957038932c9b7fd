"""scikit-learn estimators, for pipelines and searches. They do no arithmetic of their own."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shrinkstats.api.catalogue import regression
from shrinkstats.api.classification import plsda, simca
from shrinkstats.errors import DataError, FormulaError, OptionError
from shrinkstats.formula import as_frame
from shrinkstats.formula.cells import quote
from shrinkstats.formula.syntax import parse
from shrinkstats.formula.text import formula_text

__all__ = ["ShrinkageClassifier", "ShrinkageRegressor"]

_CLASSIFIERS: dict[str, Callable[..., Any]] = {"plsda": plsda, "simca": simca}
_LOGISTIC = ("ridge", "lasso", "elastic_net")


class ShrinkageRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Any regression method as a scikit-learn estimator.

    Parameters left at None are not passed on, so the method tunes them or uses its default.

    Parameters
    ----------
    method : str, default "ridge"
        The name of the fitting function, such as ``"pls"`` or ``"lasso"``.
    formula : str, optional
        The right side of a formula in the columns of X, such as ``"snv(cols(850, 1050))"``. An
        array's columns are ``x0``, ``x1``, ... By default all columns are used, as numbers.
    ncomp, delta, lam, gamma, size, rank
        The tuning parameters, for the methods that have them.
    standardize, cv, select, seed
        As for the fitting functions. ``cv`` may also list (train, test) pairs.
    options : dict, optional
        Any other arguments of the fitting function, such as ``pcovr``'s ``alpha``.

    Attributes
    ----------
    result_ : Result
        The fit, with its ``summary()``, intervals and plots. It calls the response ``y``.
    coef_, intercept_ : ndarray
        In original units, for the formula's columns; ``coef_`` has a row a response if y is 2-D.

    Examples
    --------
    >>> import shrinkstats as ss
    >>> from sklearn.model_selection import GridSearchCV
    >>> meats = ss.datasets.tecator()
    >>> model = ShrinkageRegressor("pls", "snv(cols(850, 1050))", standardize=False)
    >>> GridSearchCV(model, {"ncomp": [1, 10]}).fit(meats.iloc[:, 3:], meats["fat"]).best_params_
    {'ncomp': 10}
    """

    def __init__(
        self,
        method: str = "ridge",
        formula: str | None = None,
        *,
        ncomp: Any = None,
        delta: Any = None,
        lam: Any = None,
        gamma: Any = None,
        size: Any = None,
        rank: Any = None,
        standardize: Any = True,
        cv: Any = None,
        select: str | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method, self.formula, self.options = method, formula, options
        self.ncomp, self.delta, self.lam, self.gamma = ncomp, delta, lam, gamma
        self.size, self.rank = size, rank
        self.standardize, self.cv, self.select, self.seed = standardize, cv, select, seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Tune and fit, with precision weights, keeping rows of one of ``groups`` in one fold."""
        function, table = regression(self.method).function, _table(self, X, reset=True)
        y = check_array(_required(self, y), ensure_2d=False, dtype=np.float64, input_name="y")
        names = ["y"] if y.ndim == 1 else [f"y{j}" for j in range(y.shape[1])]
        responses = dict(zip(names, y.reshape(len(y), -1).T, strict=True))
        self.result_ = _fit(self, function, table, responses, sample_weight, groups)
        params = pd.DataFrame(self.result_.params)
        has_intercept = len(params) > len(self.result_.params_std)
        values = params.to_numpy().reshape(len(params), *y.shape[1:])
        self.coef_ = values[int(has_intercept) :].T.copy()
        self.intercept_ = values[0] * has_intercept
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict new rows, in the shape that y had."""
        check_is_fitted(self)
        predicted = self.result_.predict(_table(self, X, reset=False), missing="raise")
        return np.array(predicted).reshape(len(predicted), *self.coef_.shape[:-1])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class ShrinkageClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """PLS-DA, SIMCA or penalized logistic regression as a scikit-learn estimator.

    Parameters
    ----------
    method : {"plsda", "simca", "ridge", "lasso", "elastic_net"}, default "plsda"
        The last three are for two classes, and take ``lam`` and ``delta`` in ``options``.
        SIMCA has no ``predict_proba``, and ``predict`` gives the nearest class even if none accepts
        the row; ``result_.membership(X)`` tells.
    formula, standardize, cv, select, seed, options
        As for `ShrinkageRegressor`.
    ncomp, priors, alpha
        As for `plsda` and `simca`. None leaves the tuning or the default to them.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    result_ : PLSDAResult or SIMCAResult
        The fit, with its ``summary()`` and plots.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.model_selection import cross_val_score
    >>> bool(cross_val_score(ShrinkageClassifier(), *load_wine(return_X_y=True)).mean() > 0.9)
    True
    """

    def __init__(
        self,
        method: str = "plsda",
        formula: str | None = None,
        *,
        ncomp: Any = None,
        priors: Any = None,
        alpha: float | None = None,
        standardize: Any = True,
        cv: Any = None,
        select: str | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method, self.formula, self.options = method, formula, options
        self.ncomp, self.priors, self.alpha = ncomp, priors, alpha
        self.standardize, self.cv, self.select, self.seed = standardize, cv, select, seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune and fit, keeping rows of one of ``groups`` in one fold."""
        if self.method not in (known := (*_CLASSIFIERS, *_LOGISTIC)):
            raise OptionError(f"method must be one of {known}, not {self.method!r}.")
        table = _table(self, X, reset=True)
        y = column_or_1d(_required(self, y), warn=True)
        check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise DataError("Classification needs two classes or more, but y has one class.")
        responses = {"y": pd.Categorical.from_codes(codes, pd.Index(self.classes_))}
        if self.method in _LOGISTIC:
            if len(self.classes_) > 2:
                raise DataError(f"Only binary classification is supported by {self.method}.")
            function = partial(regression(self.method).function, family="binomial")
            self.result_ = _fit(self, function, table, {"y": codes}, None, groups)
            return self
        self.result_ = _fit(self, _CLASSIFIERS[self.method], table, responses, None, groups)
        if len(self.result_.classes) < len(self.classes_):
            raise DataError("Some labels in y differ only by spaces, or are blank. Correct them.")
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Give the class of new rows."""
        check_is_fitted(self)
        if self.method in _LOGISTIC:
            return np.asarray(self.classes_[self.predict_proba(X).argmax(axis=1)])
        always = {"force": True} if self.method == "simca" else {}
        predicted = self.result_.predict(_table(self, X, reset=False), missing="raise", **always)
        labels: NDArray[Any] = self.classes_[predicted.cat.codes.to_numpy()]
        return labels

    @available_if(lambda self: self.method != "simca")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Give the probability of each of ``classes_``."""
        check_is_fitted(self)
        if self.method in _LOGISTIC:
            event = self.result_.predict(_table(self, X, reset=False), missing="raise")
            return np.column_stack([1 - event, event])
        return np.array(self.result_.predict_proba(_table(self, X, reset=False), missing="raise"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.method not in _LOGISTIC
        return tags


def _required(estimator: BaseEstimator, y: Any) -> Any:
    if y is None:
        name = type(estimator).__name__
        raise DataError(f"{name} requires y to be passed, but the target y is None.")
    return y


def _table(estimator: BaseEstimator, X: Any, *, reset: bool) -> pd.DataFrame:
    """Check X as scikit-learn does. With a formula, a frame may hold factors too."""
    # Dates declare an order in time, which the folds must respect.
    dates = getattr(X, "index", None)
    index = dates if isinstance(dates, pd.DatetimeIndex | pd.PeriodIndex) else None
    if estimator.formula is not None and hasattr(X, "columns"):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return as_frame(X).reset_index(drop=True) if index is None else as_frame(X)
    fills = (estimator.options or {}).get("missing") == "impute"
    values = validate_data(
        estimator,
        X,
        reset=reset,
        dtype=np.float64,
        ensure_min_samples=2 if reset else 1,
        ensure_all_finite="allow-nan" if fills else True,
    )
    names = getattr(estimator, "feature_names_in_", [f"x{j}" for j in range(values.shape[1])])
    # The fitted result keeps its table, which must not follow later changes to the user's array.
    return pd.DataFrame(values, index, names, copy=reset)


def _fit(
    estimator: BaseEstimator,
    function: Callable[..., Any],
    table: pd.DataFrame,
    responses: dict[str, Any],
    weights: Any,
    groups: Any,
) -> Any:
    """Call a fitting function on X with the responses beside it."""
    check_consistent_length(table, *responses.values())
    given = estimator.get_params(deep=False) | {"weights": weights, "groups": groups}
    _, terms, options = (given.pop(name) for name in ("method", "formula", "options"))
    arguments = {name: value for name, value in given.items() if value is not None}
    for name in arguments.keys() & {"weights", "groups"}:
        arguments[name] = np.asarray(arguments[name])
    terms = None if terms is None else formula_text(terms)
    if terms is not None and parse(terms).left:
        raise FormulaError(f"The response is y, so give only the right side of {terms!r}.")
    while not table.columns.intersection(list(responses)).empty:
        responses = {f"{name}_": values for name, values in responses.items()}
    # The user chose X's columns, so the screen must not take a trend for what "." swept up.
    terms = terms or f"cols({quote(table.columns[0])}, {quote(table.columns[-1])})"
    formula = f"{' + '.join(map(quote, responses))} ~ {terms.lstrip(' ~')}"
    data = pd.concat([table, pd.DataFrame(responses).set_axis(table.index)], axis=1)
    return function(formula, data, **({"missing": "raise"} | arguments | dict(options or {})))
