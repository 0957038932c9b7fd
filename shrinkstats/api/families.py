"""The route from ``family=`` to a generalised fit."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from shrinkstats.analysis.analysis import check_options
from shrinkstats.analysis.options import Options
from shrinkstats.api.fitting import study_of
from shrinkstats.dask import is_dask
from shrinkstats.errors import DataError, OptionError
from shrinkstats.generalized.fitting import generalized_analysis
from shrinkstats.generalized.methods import Generalized
from shrinkstats.generalized.result import GeneralizedResult

OtherFamily: TypeAlias = Literal["binomial", "poisson"]


def is_gaussian(family: object, event: object) -> bool:
    """Tell whether a call is for least squares, which has no event."""
    if (is_plain := isinstance(family, str) and family == "gaussian") and event is not None:
        raise OptionError("event names the label that counts as 1, so it needs family='binomial'.")
    return is_plain


def fit_generalized(
    method: Generalized, formula: Any, data: Any, given: Mapping[str, Any], **unused: Any
) -> GeneralizedResult:
    """Check the arguments, build the design, and tune and fit. ``unused`` must be left out."""
    for name in (
        name for name, value in unused.items() if value is not None and value is not False
    ):
        raise OptionError(f"{name} is not available with family={method.family!r}. Leave it out.")
    options = Options.of(given, method.parameters())
    check_options(method, options)
    if is_dask(data):
        raise DataError(
            f"family={method.family!r} needs the rows in memory. Pass data.compute(), or a part "
            "such as data.sample(frac=0.01).compute()."
        )
    study = study_of(formula, data, options, one_hot=method.one_hot, response=method.reads(formula))
    return GeneralizedResult([generalized_analysis(study, method)])
