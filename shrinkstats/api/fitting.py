"""The one route from a public call to a result."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal, TypeVar

from shrinkstats.analysis.analysis import check_options
from shrinkstats.analysis.estimates import estimate
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.own_rows import analyses_on, count_apart
from shrinkstats.analysis.rebuilding import design_of
from shrinkstats.analysis.study import Study
from shrinkstats.dask import dask_study, is_dask
from shrinkstats.dask.study import DaskStudy
from shrinkstats.errors import DataError
from shrinkstats.methods.base import Method
from shrinkstats.results.base import Result

R = TypeVar("R", bound=Result)


def fit(
    result_type: type[R], method: Method, formula: str, data: Any, given: Mapping[str, Any]
) -> R:
    """Check the options, build the design, and tune and fit the method."""
    options = Options.of(given, method.parameters())
    check_options(method, options)
    return fit_study(result_type, method, *studies_of(formula, data, options, method))


def fit_study(result_type: type[R], method: Method, *studies: Study) -> R:
    """Tune and fit a method on data that are ready."""
    analyses = analyses_on(studies, method)
    for analysis in analyses:
        estimate(analysis)
    return result_type(analyses)


def studies_of(formula: str, data: Any, options: Options, method: Method) -> list[Study]:
    """Prepare one study, or one for each response if they are fitted apart and differ in gaps."""
    prepare = partial(study_of, formula, data, options, one_hot=method.one_hot)
    if method.for_own_rows().joint:
        return [prepare()]
    try:
        together = prepare()
    except DataError:
        # Too few rows may have every response. Any other fault is found again here.
        if is_dask(data) or not (count := _count_apart(prepare(only=0))):
            raise
        return [prepare(only=k) for k in range(count)]
    is_plain = not together.n_dropped or len(together.recipe.response_names) == 1
    studies = [prepare(only=k) for k in range(0 if is_plain else _count_apart(together))]
    return studies if any(study.n > together.n for study in studies) else [together]


def _count_apart(study: Study) -> int:
    return study.count_apart() if isinstance(study, DaskStudy) else count_apart(study.design)


def study_of(
    formula: str,
    data: Any,
    options: Options,
    *,
    one_hot: bool,
    response: Literal["numeric", "class", "none"] = "numeric",
    only: int | None = None,
) -> Study:
    """Prepare the data, wherever they live."""
    if is_dask(data):
        return dask_study(formula, data, options, one_hot=one_hot, response=response, only=only)
    return MemoryStudy(design_of(formula, data, options, one_hot, response, only), options)
