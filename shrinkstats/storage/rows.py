"""The training rows of a model that is saved with ``data=True``, with their folds."""

from dataclasses import replace
from typing import Any

from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.study import Study
from shrinkstats.errors import UnavailableError
from shrinkstats.formula import Recipe
from shrinkstats.formula.build import Builder
from shrinkstats.formula.expressions import Call, walk
from shrinkstats.formula.tables import SourceTable
from shrinkstats.storage.tables import dump_column, dump_table, load_column, load_table
from shrinkstats.tagged import Codec, require


def dump_rows(study: Study, codec: Codec) -> dict[str, Any]:
    """Encode the table as it was given, and what it takes to build the same design from it."""
    if not isinstance(study, MemoryStudy):
        raise UnavailableError("A fit on a Dask frame holds no rows. Save it without data=True.")
    builder = study.design.builder
    assert builder is not None
    constants = {name: value for name, value in builder.context.items() if not callable(value)}
    return {
        "table": dump_table(builder.table.frame.set_axis(builder.table.labels, axis=1)),
        "extras": {name: dump_column(column) for name, column in builder.extras.items()},
        "reserved": codec.encode(builder.reserved),
        "one_hot": builder.one_hot,
        "joins": builder.joins,
        "constants": codec.encode(constants),
    } | dump_study(study, codec)


def dump_study(study: Study, codec: Codec) -> dict[str, Any]:
    """Encode which of the table's rows and responses a study uses, and its folds."""
    assert isinstance(study, MemoryStudy)
    design = study.design
    assert design.builder is not None
    return {
        "only": design.builder.only,
        "excluded": design.excluded,
        "excluded_labels": list(study.excluded),
        "folds": None if study.options.cv is False else codec.encode(study.folds),
    }


def load_rows(
    state: dict[str, Any],
    recipe: Recipe,
    options: Options,
    codec: Codec,
) -> MemoryStudy:
    """Build the study again, on the folds that it had."""
    frame = load_table(state["table"])
    extras = {
        name: load_column(column).set_axis(frame.index).rename(name)
        for name, column in state["extras"].items()
    }
    builder = Builder(
        recipe.formula,
        SourceTable(frame),
        state["one_hot"],
        "class" if recipe.classes else "numeric" if recipe.responses else "none",
        codec.decode(state["constants"]) | recipe.functions,
        options.missing,
        extras,
        state["reserved"],
        options.unpenalized,
        joins=bool(state["joins"]),
    )
    design = replace(builder, only=state.get("only")).build(state["excluded"])
    require(design.recipe.names.equals(recipe.names))
    if _keywords(design.recipe) != _keywords(recipe):
        # The formula now implies an argument that it did not then, so follow what was saved.
        rows, y = recipe.transform(design.table), recipe.response(design.table)
        assert y is not None
        design = replace(design, recipe=recipe, x=rows.x, y=y, offset=rows.offset)
    used = {name: design.extras[name] for name in options.row_values()}
    folds = codec.decode(state["folds"])
    for labels, _ in () if folds is None else folds.rounds:
        require(
            labels.shape == (len(design.x),) and 0 <= labels.min() <= labels.max() < len(labels)
        )
    return MemoryStudy(replace(design, extras=used), options, folds, (*state["excluded_labels"],))


def _keywords(recipe: Recipe) -> set[tuple[str, str]]:
    variables = [*recipe.responses, *recipe.offsets, *recipe.layout.variables.values()]
    calls = [node for node in walk(v.expression for v in variables) if isinstance(node, Call)]
    return {(call.label, name) for call in calls for name in call.keywords}
