"""Save a result and load it again: what each family keeps. The format is in docs/saving.md."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd

from shrinkstats.analysis import estimates, trust, tuning
from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.held_out import fold_fits
from shrinkstats.errors import ModelFileError, OptionError, ShrinkstatsError, UnavailableError
from shrinkstats.formula import Recipe
from shrinkstats.results import reduced_rank, sparse, subsets
from shrinkstats.results.base import Result
from shrinkstats.results.classification import Classifier
from shrinkstats.results.classification_plsda import PLSDAResult
from shrinkstats.results.classification_simca import SIMCAResult
from shrinkstats.results.continuum import ContinuumResult
from shrinkstats.results.factors import FactorResult, errors_by_factor
from shrinkstats.results.johansen import JohansenResult
from shrinkstats.results.least_squares import LeastSquaresResult
from shrinkstats.results.ridge import RidgeResult
from shrinkstats.storage.archive import read_archive, reporting_damage, write_archive
from shrinkstats.storage.models import codec_for, dump_analyses, load_analyses
from shrinkstats.storage.tables import dump_table, load_table
from shrinkstats.tagged import Codec, UnknownTypeError, fields_of

Part = Callable[[Analysis], Any]


class Family(NamedTuple):
    """A class of results, and the parts that it keeps besides those of every regression."""

    result: Any
    parts: tuple[Part, ...] = ()


_OF_FACTORS = (estimates.factor_model, errors_by_factor, fold_fits)
FAMILIES = {
    "least_squares": Family(LeastSquaresResult, (estimates.geometry,)),
    "ridge": Family(RidgeResult, (estimates.geometry,)),
    "factors": Family(FactorResult, _OF_FACTORS),
    "continuum": Family(ContinuumResult, _OF_FACTORS),
    "lasso": Family(sparse.LassoResult, (sparse.lasso_entries,)),
    "subsets": Family(subsets.SubsetResult, (subsets.best_of_each_size,)),
    "reduced_rank": Family(reduced_rank.ReducedRankResult, (reduced_rank.canonical_variates,)),
    "curds_whey": Family(reduced_rank.CurdsWheyResult, (reduced_rank.variate_shrinkage,)),
    "plsda": Family(PLSDAResult),
    "simca": Family(SIMCAResult),
    "johansen": Family(JohansenResult),
}
_OF_REGRESSIONS: tuple[Part, ...] = (
    tuning.choice,
    tuning.validation,
    tuning.nesting_is_quick,
    estimates.estimate,
    estimates.facts,
    estimates.degrees_of_freedom,
    estimates.coefficient_path,
    estimates.residual_products,
)
_RECORDS = {
    "best_of_each_size": subsets.BestOfEachSize,
    "variate_shrinkage": reduced_rank.VariateShrinkage,
}
# Up to this many numbers, the principal directions are kept just for `shrinkage_factors`.
_SMALL_GEOMETRY = 250_000


def save(
    result: Result | Classifier | JohansenResult, path: str | PathLike[str], data: bool
) -> None:
    """Compute what the result will need without its rows, and write it."""
    if not isinstance(data, bool):
        raise OptionError("data must be True or False: whether to save the fit's own rows.")
    tag = next(tag for tag, family in FAMILIES.items() if type(result) is family.result)
    codec = codec_for(_RECORDS, {})
    try:
        if isinstance(result, JohansenResult):
            content = _dump_johansen(result, data, codec)
        elif isinstance(result, Classifier):
            result._complete()
            content = dump_analyses(result._analyses, data, codec)
        else:
            analyses = [_kept(analysis, FAMILIES[tag].parts) for analysis in result._analyses]
            only = result.responses[0] if len(result.responses) == 1 else None
            content = {"response": only} | dump_analyses(analyses, data, codec)
    except UnknownTypeError as error:
        raise UnavailableError(
            f"The fit cannot be saved, because one of its arguments holds a {error}. Only numbers, "
            "text, lists and numeric arrays can be saved; pickle the fit instead."
        ) from None
    write_archive(path, {"family": tag} | content)


def load(path: str | PathLike[str], context: Mapping[str, Any]) -> Any:
    """Read a result."""
    content, codec = read_archive(path), codec_for(_RECORDS, context)
    with reporting_damage(path):
        if (family := FAMILIES.get(content["family"])) is None:
            raise ModelFileError(
                f"{str(path)!r} holds a kind of model, {content['family']!r:.40}, that this "
                "release does not know. Upgrade shrinkstats."
            )
        if family.result is JohansenResult:
            return _checked(_load_johansen(content, codec))
        state = content["recipe"]
    # A function that is missing from the context is the caller's to supply, not damage.
    recipe = Recipe.from_state(state, context)
    with reporting_damage(path):
        analyses = load_analyses(content, recipe, context, codec)
        only = [content["response"]] if issubclass(family.result, Result) else []
        return _checked(family.result(analyses, *only))


def _kept(analysis: Analysis, own: tuple[Part, ...]) -> Analysis:
    """Give the analysis with a fixed choice of parts, whatever has been asked of it before."""
    p = analysis.recipe.n_columns
    wanted = [*_OF_REGRESSIONS, *own]
    if p * min(estimates.facts(analysis).n, p) <= _SMALL_GEOMETRY:
        wanted.append(estimates.geometry)
    tuned = tuning.choice(analysis).rule is not None and analysis.options.cv is not False
    if tuned and (tuning.nested.__name__ in analysis.parts or tuning.nesting_is_quick(analysis)):
        wanted.append(tuning.nested)
    parts = {}
    for part in wanted:
        # What this fit cannot give, such as validation under cv=False, its copy cannot either.
        with suppress(ShrinkstatsError):
            parts[part.__name__] = part(analysis)
    with suppress(ShrinkstatsError):
        parts |= {name: analysis.parts[name] for name in trust.prepare_for_new_rows(analysis)}
    return replace(analysis, parts=parts)


def _checked(result: Any) -> Any:
    """Make sure that the main parts are there and fit together."""
    repr(result)
    return result


def _dump_johansen(result: JohansenResult, data: bool, codec: Codec) -> dict[str, Any]:
    fields = {name.lstrip("_"): value for name, value in fields_of(result).items()}
    tables = {"rows": result._series if data else None, "lag_criteria": result._lag_criteria}
    plain = {name: value for name, value in fields.items() if name not in tables}
    return {
        **{name: codec.encode(value) for name, value in plain.items()},
        **{name: None if table is None else dump_table(table) for name, table in tables.items()},
    }


def _load_johansen(content: dict[str, Any], codec: Codec) -> JohansenResult:
    def field(name: str) -> Any:
        return codec.decode(content[name])

    def table(name: str) -> pd.DataFrame | None:
        return None if content[name] is None else load_table(content[name])

    return JohansenResult(
        field("formula"), field("deterministic"), field("lags"), field("level"),
        pd.Index(field("names")), table("rows"), field("solution"), field("given_rank"),
        field("lag_rule"), table("lag_criteria"), field("notes"),
    )  # fmt: skip
