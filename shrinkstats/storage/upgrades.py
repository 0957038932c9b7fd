"""Bring the content of an older file up to the current format, before anything is decoded."""

import re
from typing import Any

import numpy as np

from shrinkstats.analysis.new_rows.intervals import ErrorLaws
from shrinkstats.arrays import Floats, Ints
from shrinkstats.inference.jackknife import Jackknife
from shrinkstats.notes import Note, note
from shrinkstats.problem import Geometry
from shrinkstats.storage.schema import RECORDS
from shrinkstats.tagged import Codec

# Tags and keys of released formats that a step below rewrites, so that nothing else reads them.
RETIRED: frozenset[str] = frozenset({"fold_fits", "class_limits"})

_NOTES = Codec({"note": Note}, {})
_PARTS = Codec(RECORDS, {})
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
        content["notes"], content["bootstrap"] = _as_records(content["notes"]), None
        return
    if content["rows"]:
        content["rows"]["joins"] = False
    (content["family"],) = content["analyses"][0]["method"]
    for analysis in content["analyses"]:
        if content["family"] == "simca":
            _with_separate_tests(analysis)
        for key in analysis["parts"].keys() & {"facts", "validation", "class_facts"}:
            fields = analysis["parts"][key][key]
            fields["notes"] = _as_records(fields["notes"])
        if "factor_model" in analysis["parts"] and content["family"] != "plsda":
            fits = analysis["parts"].get("fold_fits")
            analysis["parts"]["jackknife"] = fits and _over_folds(**fits["fold_fits"])
        analysis["parts"].pop("fold_fits", None)
        if content["family"] in ("ols", "ridge"):
            analysis["parts"]["sandwich"] = None
        _separate_error_laws(analysis["parts"])
        _forget_shifts(analysis["parts"])


def _separate_error_laws(parts: dict[str, Any]) -> None:
    """Keep the intervals that the folds gave, and add the laws that can be saved without them."""
    if "fold_errors" in parts:
        fields = parts["fold_errors"]["fold_errors"]
        laws = tuple(errors.law() for errors in _PARTS.decode(fields["errors"]))
        parts["error_laws"] = _PARTS.encode(ErrorLaws(laws, fields.get("grouped", False)))
        parts["prefers_folds"] = True


def _forget_shifts(parts: dict[str, Any]) -> None:
    """Replace the shifts, which were made of the cells of three rows, by the means."""
    if "metric" in parts:
        scaling = parts["metric"]["metric"]["scaling"]["scaling"]
        scaling["size"] = np.abs(scaling["center"]) + parts["estimate"]["estimate"]["sd"]
    if "geometry" in parts:
        geometry = _PARTS.decode(parts["geometry"])
        means = scaling["center"] if "metric" in parts else _means_of(geometry)
        parts["geometry"] = _PARTS.encode(geometry.about(means))


def _means_of(geometry: Geometry) -> Floats:
    """Work the columns' means out of the regression on the free columns."""
    layout, inverse = geometry.layout, geometry.free_inverse
    means = layout.x_shift.copy()
    if layout.intercept:
        free = np.r_[1, -np.linalg.pinv(inverse[1:, 1:]) @ inverse[1:, 0]]
        means[layout.order] += np.r_[free[1:], free @ geometry.x_regression]
    return means


def _over_folds(coefficients: Floats, round: Ints, each_left_out: bool) -> Any:
    """Reduce the folds' coefficients to the jackknife that they gave, averaged over the rounds."""
    if not each_left_out:
        return None
    rounds = [Jackknife.of(coefficients[round == k], "fold") for k in np.unique(round)]
    root = np.concatenate([each.root for each in rounds], axis=1) / np.sqrt(len(rounds))
    whole = Jackknife(root, min(each.deletions for each in rounds), "fold")
    return Codec({"jackknife": Jackknife}, {}).encode(whole.anonymous())


def _with_separate_tests(analysis: dict[str, Any]) -> None:
    """Keep a class's two tests, the only rule of format 1."""
    analysis["method"]["simca"]["distance"] = "separate"
    limits = analysis["parts"]["class_limits"]["class_limits"]
    limits["law"] = {"separate_laws": {"q_law": limits.pop("q_law")}}
    limits["rejected"] = 1 - float(limits["sensitivity"][limits["index"]])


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
