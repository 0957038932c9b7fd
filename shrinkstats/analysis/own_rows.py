"""Responses with different gaps. Each one that is fitted separately has a study of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from shrinkstats.analysis.analysis import Analysis, analyses_of
from shrinkstats.analysis.memory_study import MemoryStudy
from shrinkstats.analysis.new_rows.transfer import notes_of
from shrinkstats.analysis.options import Options
from shrinkstats.analysis.refitting import study_again
from shrinkstats.analysis.study import Study
from shrinkstats.formula import Design
from shrinkstats.formula.response_rows import known_rows
from shrinkstats.methods.base import Method
from shrinkstats.notes import find


def count_apart(design: Design) -> int:
    """Count the formula's responses if their gaps differ; otherwise give 0."""
    assert design.builder is not None
    builder = replace(design.builder, only=None)
    known = known_rows(builder.table, builder.bind()[1])
    return len(known) * bool((known != known[0]).any())


def is_apart(analysis: Analysis) -> bool:
    """Tell whether the analysis has rows of its own, beside others of the same formula."""
    return find(notes_of(analysis), "own_rows") is not None


def analyses_on(studies: Sequence[Study], method: Method) -> list[Analysis]:
    """Set up the analyses of a study of all the responses, or of a study of each."""
    method = method.for_own_rows() if len(studies) > 1 else method
    return [analysis for study in studies for analysis in analyses_of(study, method)]


def redone(
    analyses: Sequence[Analysis],
    method: Method,
    drop: Any,
    formula: Any,
    data: Any,
    options: Options,
    changed: Mapping[str, Any],
) -> list[Analysis]:
    """Set up a fit again. New responses, or a method that now joins or parts them, get rows."""
    if is_new := formula is not None or data is not None:
        studies = [study_again(analyses[0], drop, formula, data, options, changed)]
    else:
        before = dict.fromkeys(analysis.study for analysis in analyses)
        studies = [study.redo(drop, options, changed) for study in before]
    first = studies[0]
    if (is_new or method.joint != analyses[0].method.joint) and isinstance(first, MemoryStudy):
        builder, count = first.design.builder, count_apart(first.design)
        assert builder is not None
        if count:
            wanted = range(count) if not method.for_own_rows().joint else [None]
            designs = [replace(builder, only=k).build(first.design.excluded) for k in wanted]
            studies = [MemoryStudy(each, first.options, None, first.excluded) for each in designs]
    return analyses_on(studies, method)
