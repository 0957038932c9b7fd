"""The analyses of a result, as the content of a saved model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.arguments import portable_method, portable_options, restored_method
from shrinkstats.analysis.estimates import facts
from shrinkstats.analysis.jackknife import saved_jackknife
from shrinkstats.analysis.options import Options
from shrinkstats.formula import Recipe
from shrinkstats.formula.cell_codec import CELL_TYPES
from shrinkstats.methods.base import Method
from shrinkstats.storage.rows import dump_rows, dump_study, load_rows
from shrinkstats.storage.schema import RECORDS
from shrinkstats.tagged import Codec, Custom, require
from shrinkstats.validation.plan import Model


def codec_for(records: Mapping[str, type], context: Mapping[str, Any]) -> Codec:
    """Make the codec of the schema and these further records."""
    recipe = Custom(Recipe, Recipe.to_state, lambda state: Recipe.from_state(state, context))
    return Codec({**RECORDS, **records}, {"recipe": recipe, **CELL_TYPES})


def dump_analyses(analyses: Sequence[Analysis], data: bool, codec: Codec) -> dict[str, Any]:
    """Encode analyses of one table, with the parts that they hold."""
    first = analyses[0]
    return {
        "recipe": first.recipe.to_state(),
        "options": codec.encode(portable_options(first.options)),
        "analyses": [
            {
                "method": codec.encode(portable_method(analysis.method)),
                "responses": [analysis.model.responses.start, analysis.model.responses.stop],
                **_own_rows(analysis, first, data, codec),
                "standardize_y": bool(analysis.model.standardize_y),
                "parts": {
                    name: codec.encode(part)
                    for name, part in sorted(_parts_of(analysis, data).items())
                },
            }
            for analysis in analyses
        ],
        "rows": dump_rows(first.study, codec) if data else None,
    }


def _parts_of(analysis: Analysis, data: bool) -> dict[str, Any]:
    """Give the parts, less the covariance of a wide jackknife unless the rows go too."""
    parts, found = analysis.parts, analysis.parts.get(saved_jackknife.key)
    if data or found is None or facts(analysis).n > 1 + analysis.recipe.n_columns:
        return parts
    return parts | {saved_jackknife.key: found.without_covariance()}


def _own_rows(analysis: Analysis, first: Analysis, data: bool, codec: Codec) -> dict[str, Any]:
    """Encode what differs from the first response, for one that has rows of its own."""
    if analysis.recipe is first.recipe:
        return {}
    rows = dump_study(analysis.study, codec) if data else None
    return {"recipe": codec.encode(analysis.recipe), "rows": rows}


def load_analyses(
    content: dict[str, Any], recipe: Recipe, context: Mapping[str, Any], codec: Codec
) -> list[Analysis]:
    """Undo `dump_analyses`."""
    options = codec.decode(content["options"])
    require(isinstance(options, Options))
    options = replace(options, context=recipe.functions or None)
    study = content["rows"] and load_rows(content["rows"], recipe, options, codec)
    analyses = []
    for state in content["analyses"]:
        if "recipe" in state:
            recipe = codec.decode(state["recipe"])
            require(isinstance(recipe, Recipe))
            rows = content["rows"] and content["rows"] | state["rows"]
            study = rows and load_rows(rows, recipe, options, codec)
        method, (start, stop) = codec.decode(state["method"]), state["responses"]
        q = len(recipe.response_names)
        require(isinstance(method, Method) and (0 <= start < stop <= q or start == stop == q == 0))
        model = Model(restored_method(method, context), slice(start, stop), state["standardize_y"])
        parts = {name: codec.decode(part) for name, part in state["parts"].items()}
        if "estimate" in parts:
            require(parts["estimate"].coefficients.shape == (1 + recipe.n_columns, stop - start))
        analyses.append(Analysis(study or None, recipe, options, model, parts))
    return analyses
