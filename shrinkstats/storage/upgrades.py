"""Bring the content of an older file up to the current format, before anything is decoded."""

import re
from typing import Any

import numpy as np

from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.jackknife import Jackknife
from shrinkstats.notes import Note, note
from shrinkstats.tagged import Codec

# Tags and keys of released formats that a step below rewrites, so that nothing else reads them.
RETIRED: frozenset[str] = frozenset({"fold_fits"})

_NOTES = Codec({"note": Note}, {})
# Format 1 held notes as sentences. These are the ones that code now asks for by kind.
_EXCLUDED = re.compile(r"Rows excluded by refit: (.*)\.", re.DOTALL)
_REPLICATES = re.compile(r"(\d+) rows are evident replicates, in (\d+) sets; .*")
_FIXED_SCALES = re.compile(r"Leave-one-out keeps the full-sample column scales here, .*")
_SOURCE = re.compile(r"The .* simulated\.")


def upgraded(content: dict[str, Any]) -> dict[str, Any]:
    """Apply each step from the file's format on."""
    for step in _STEPS[content["version"] - 1 :]:
        step(content)
    return content


def _from_1(content: dict[str, Any]) -> None:
    """Name the family after the method, and turn sentences into records."""
    if content["family"] == "johansen":
        content["notes"] = _as_records(content["notes"])
        return
    (content["family"],) = content["analyses"][0]["method"]
    for analysis in content["analyses"]:
        for key in analysis["parts"].keys() & {"facts", "validation", "class_facts"}:
            fields = analysis["parts"][key][key]
            fields["notes"] = _as_records(fields["notes"])
        if "factor_model" in analysis["parts"] and content["family"] != "plsda":
            fits = analysis["parts"].get("fold_fits")
            analysis["parts"]["jackknife"] = fits and _over_folds(**fits["fold_fits"])
        analysis["parts"].pop("fold_fits", None)


def _over_folds(coefficients: Floats, round: Ints, each_left_out: bool) -> Any:
    """Reduce the folds' coefficients to the jackknife that they gave, averaged over the rounds."""
    if not each_left_out:
        return None
    rounds = [Jackknife.of(coefficients[round == k], "fold") for k in np.unique(round)]
    root = np.concatenate([each.root for each in rounds], axis=1) / np.sqrt(len(rounds))
    whole = Jackknife(root, min(each.deletions for each in rounds), "fold")
    return Codec({"jackknife": Jackknife}, {}).encode(whole.anonymous())


def _as_records(sentences: dict[str, list[str]]) -> Any:
    return _NOTES.encode(tuple(map(_record, sentences["tuple"])))


def _record(text: str) -> Note:
    if found := _EXCLUDED.fullmatch(text):
        return note("excluded", labels=tuple(found[1].split(", ")))
    if found := _REPLICATES.fullmatch(text):
        return note("replicates", rows=int(found[1]), sets=int(found[2]))
    if _FIXED_SCALES.fullmatch(text):
        return note("fixed_scales")
    return note("source" if _SOURCE.fullmatch(text) else "text", text=text)


_STEPS = (_from_1,)
