"""The one route from a public call to a result."""

from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from shrinkstats.analysis.analysis import analyses_of, check_options
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.study import Study
from shrinkstats.dask import dask_study, is_dask
from shrinkstats.formula import build_design
from shrinkstats.methods.base import Method
from shrinkstats.results.base import Result

R = TypeVar("R", bound=Result)


def fit(
    result_type: type[R], method: Method, formula: str, data: Any, given: Mapping[str, Any]
) -> R:
    """Check the options, build the design, and tune and fit the method."""
    options = Options.of(given, method.parameters())
    check_options(method, options)
    return fit_study(result_type, method, study_of(formula, data, options, one_hot=method.one_hot))


def fit_study(result_type: type[R], method: Method, study: Study) -> R:
    """Tune and fit a method on data that are ready."""
    analyses = analyses_of(study, method)
    for analysis in analyses:
        estimate(analysis)
    return result_type(analyses)


def study_of(
    formula: str,
    data: Any,
    options: Options,
    *,
    one_hot: bool,
    response: Literal["numeric", "class", "none"] = "numeric",
) -> Study:
    """Prepare the data, wherever they live."""
    if is_dask(data):
        return dask_study(formula, data, options, one_hot=one_hot, response=response)
    design = build_design(
        formula,
        data,
        one_hot=one_hot,
        response=response,
        context=options.context,
        missing=options.missing,
        extras=options.row_values(),
        unpenalized=options.unpenalized,
        screen=options.screen,
    )
    return MemoryStudy(design, options)
