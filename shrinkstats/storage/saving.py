"""Save a result and load it again: what each family keeps. See docs/file-format.md."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from shrinkstats.analysis import estimates, figures, tuning
from shrinkstats.analysis.analysis import Analysis, Part
from shrinkstats.analysis.new_rows import windows
from shrinkstats.analysis.new_rows.intervals import fold_errors, prefers_folds
from shrinkstats.analysis.new_rows.transfer import Transferred, correction
from shrinkstats.analysis.order import order_notes
from shrinkstats.analysis.shrinkage import shrinkage
from shrinkstats.classification.result import Classifier
from shrinkstats.classification.saved import saved_analyses
from shrinkstats.cointegration.result import JohansenResult, series_of
from shrinkstats.decomposition.result import PCAResult, saved_components
from shrinkstats.errors import ModelFileError, OptionError, ShrinkstatsError, UnavailableError
from shrinkstats.formula import Recipe
from shrinkstats.generalized.result import GeneralizedResult, saved_analysis
from shrinkstats.methods.base import Method
from shrinkstats.results import header
from shrinkstats.results.base import Result
from shrinkstats.results.transfer import TransferredResult
from shrinkstats.results.view import view_of
from shrinkstats.storage.archive import read_archive, reporting_damage, write_archive
from shrinkstats.storage.models import codec_for, dump_analyses, load_analyses
from shrinkstats.storage.tables import dump_table, load_table
from shrinkstats.storage.trial import try_out
from shrinkstats.storage.upgrades import upgraded
from shrinkstats.tagged import Codec, UnknownTypeError, fields_of

# The method and the result of each fitting function, by its name.
Kinds = Mapping[str, tuple[type[Method], type]]
Saveable = Result | GeneralizedResult | Classifier | PCAResult | JohansenResult


_OF_REGRESSIONS: tuple[Part[Any], ...] = (
    tuning.choice,
    tuning.validation,
    tuning.nesting_is_quick,
    order_notes,
    estimates.estimate,
    estimates.facts,
    estimates.degrees_of_freedom,
    estimates.coefficient_path,
    estimates.residual_products,
)
_JOHANSEN = "johansen"
# Up to this many numbers, the principal directions are found just for `shrinkage_factors`.
_SMALL_GEOMETRY = 250_000


def save(result: Saveable, path: str | PathLike[str], data: bool, kinds: Kinds) -> None:
    """Compute what the result will need without its rows, and write it."""
    if not isinstance(data, bool):
        raise OptionError("data must be True or False: whether to save the fit's own rows.")
    tag, codec = _tag_of(result, kinds), _codec(kinds, {})
    try:
        if isinstance(result, JohansenResult):
            content = _dump_johansen(result, data, codec)
        elif isinstance(result, Classifier):
            content = dump_analyses(saved_analyses(result), data, codec)
        elif isinstance(result, GeneralizedResult):
            content = dump_analyses([saved_analysis(result)], data, codec)
        elif isinstance(result, PCAResult):
            content = dump_analyses([saved_components(result)], data, codec)
        else:
            view = view_of(result)
            analyses = [_kept(analysis, view.parts, data) for analysis in view.analyses]
            content = {"response": view.only} | dump_analyses(analyses, data, codec)
    except UnknownTypeError as error:
        raise UnavailableError(
            f"The fit cannot be saved, because one of its arguments holds a {error}. Only numbers, "
            "text, lists and numeric arrays can be saved; pickle the fit instead."
        ) from None
    write_archive(path, {"family": tag} | content)


def load(path: str | PathLike[str], context: Mapping[str, Any], kinds: Kinds) -> Any:
    """Read a result."""
    content, codec = read_archive(path), _codec(kinds, context)
    with reporting_damage(path):
        content, is_sealed = upgraded(content), "digest" in content
        if content["family"] not in {*kinds, _JOHANSEN}:
            raise ModelFileError(
                f"{str(path)!r} holds a kind of model, {content['family']!r:.40}, that this "
                "release does not know. Upgrade shrinkstats."
            )
        if content["family"] == _JOHANSEN:
            return _checked(_load_johansen(content, codec), is_sealed)
        state = content["recipe"]
    # A function that is missing from the context is the caller's to supply, not damage.
    recipe = Recipe.from_state(state, context)
    with reporting_damage(path):
        analyses = load_analyses(content, recipe, context, codec)
        result_type = kinds[content["family"]][1]
        if correction.key in analyses[0].parts:
            result_type = TransferredResult
        only = [content["response"]] if issubclass(result_type, Result) else []
        return _checked(result_type(analyses, *only), is_sealed)


def _codec(kinds: Kinds, context: Mapping[str, Any]) -> Codec:
    return codec_for({name: method for name, (method, _) in kinds.items()}, context)


def _tag_of(result: Saveable, kinds: Kinds) -> str:
    """Name a result in the file, unless `load` could not make it again."""
    if isinstance(result, JohansenResult):
        return _JOHANSEN
    method = view_of(result).analysis.method
    listed = kinds.get(method.tag(), (None, None))
    if listed[0] is not type(method) or type(result) not in (listed[1], TransferredResult):
        raise UnavailableError(
            f"A {type(result).__name__} of {type(method).__name__} cannot be saved, because it is "
            "not in shrinkstats' catalogue of methods; pickle the fit instead."
        )
    return method.tag()


def _kept(analysis: Analysis, own: tuple[Part[Any], ...], data: bool) -> Analysis:
    """Give the analysis with a fixed choice of parts, whatever has been asked of it before."""
    if isinstance(analysis, Transferred):
        return analysis
    p = analysis.recipe.n_columns
    wanted = [*_OF_REGRESSIONS, *own, *header.parts_of(analysis)]
    if p * min(estimates.facts(analysis).n, p) <= _SMALL_GEOMETRY:
        wanted.append(shrinkage)
    was_nested = analysis.parts.keys() & {tuning.nested.key, figures.nested_score.key}
    if analysis.options.cv is not False and (was_nested or tuning.nesting_is_quick(analysis)):
        wanted.append(figures.nested_score)
    if data and prefers_folds(analysis):
        wanted += [prefers_folds, fold_errors]
    parts = {}
    for part in wanted:
        # What this fit cannot give, such as validation under cv=False, its copy cannot either.
        with suppress(ShrinkstatsError):
            parts[part.key] = part(analysis)
    with suppress(ShrinkstatsError):
        parts |= {name: analysis.parts[name] for name in windows.prepare_for_new_rows(analysis)}
    return replace(analysis, parts=parts)


def _checked(result: Any, is_sealed: bool) -> Any:
    """Make sure that the main parts are there and fit together."""
    repr(result)
    if not is_sealed:
        try_out(result)
    return result


def _dump_johansen(result: JohansenResult, data: bool, codec: Codec) -> dict[str, Any]:
    _ = result.tests  # The bootstrap needs the series.
    fields = {name.lstrip("_"): value for name, value in fields_of(result).items()}
    tables = {"rows": series_of(result) if data else None, "lag_criteria": result.lag_criteria}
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
        field("lag_rule"), table("lag_criteria"), field("notes"), field("bootstrap"),
    )  # fmt: skip
