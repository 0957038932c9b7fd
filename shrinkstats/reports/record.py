"""What a reader needs to repeat an analysis: the call, the versions, and a hash of the data."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from dataclasses import fields
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from shrinkstats.analysis.analysis import Analysis
from shrinkstats.analysis.arguments import UnsavedSplitter
from shrinkstats.arrays import slices
from shrinkstats.formula import Design
from shrinkstats.notes.phrases import counted
from shrinkstats.plots.rows import holds_rows
from shrinkstats.reports.setting import exclusions

_PACKAGES = ("shrinkstats", "numpy", "scipy", "pandas", "formulaic", "numba", "matplotlib")
_CELLS_AT_ONCE = 2_000_000
_WIDTH = 88


def arguments(settings: Any, skip: Sequence[str] = ()) -> dict[str, str]:
    """Write as code the fields of a method or of the options that are not at their defaults."""
    written = {}
    for field in fields(settings):
        value = getattr(settings, field.name)
        is_default = isinstance(value, int | float | str | None) and (
            value is field.default or (value == field.default and not isinstance(value, bool))
        )
        if not is_default and not field.name.startswith("_") and field.name not in skip:
            written[field.name] = code(value) or field.name
    return written


def option_arguments(analysis: Analysis) -> dict[str, str]:
    """Write the shared options as code. A value for each row, or an object, becomes a variable."""
    options = analysis.options
    by_row = {name: name for name, v in options.row_values().items() if not isinstance(v, str)}
    hidden = by_row | ({"context": "context"} if options.context else {})
    return arguments(options, skip=["progress", *hidden]) | hidden


def fit_call(
    analysis: Analysis, instead: Mapping[str, Any] | None = None, skip: Sequence[str] = ()
) -> str:
    """Write the call that makes a fit, with some of its method's arguments given ``instead``."""
    own = {name: code(value) or name for name, value in (instead or {}).items()}
    keywords = arguments(analysis.method, skip) | own | option_arguments(analysis)
    positional = [quoted(analysis.recipe.formula), "data"]
    call = call_text(f"ss.{analysis.method.name}", positional, keywords)
    return call + ".refit(drop=rows_excluded)" * bool(exclusions(analysis))


def comparison_code(calls: Sequence[str]) -> str:
    """Write the program that compares the fits that these lines put in ``fits``."""
    lines = ["import shrinkstats as ss", "", "fits = {}", *calls, "comparison = ss.compare(fits)"]
    return "\n".join(lines)


def call_text(function: str, positional: Sequence[str], keywords: Mapping[str, str]) -> str:
    """Write a call on one line, or with a line for each argument if it is long."""
    parts = [*positional, *(f"{name}={value}" for name, value in keywords.items())]
    if len(line := f"{function}({', '.join(parts)})") <= _WIDTH:
        return line
    return "\n".join([f"{function}(", *(f"    {part}," for part in parts), ")"])


def quoted(text: str) -> str:
    """Write text as a Python literal."""
    return json.dumps(text, ensure_ascii=False) if text.isprintable() else repr(text)


def provenance(analyses: Sequence[Analysis]) -> list[tuple[str, str]]:
    """List the seed, the data's hash, the exclusions and the versions of fits to one table."""
    analysis, options = analyses[0], analyses[0].options
    rows = [("Seed", str(options.seed))]
    if not holds_rows(analysis):
        rows.append(("Data", "The model does not hold its rows, so there is no hash."))
    else:
        design = analysis.study.design
        size = f"{counted(len(design.x), 'row')} used, {counted(design.table.shape[1], 'column')}"
        dropped = f"; {design.n_dropped:,} more left out as incomplete" * (design.n_dropped > 0)
        designs = dict.fromkeys(each.study.design for each in analyses)
        hashes = " ".join(dict.fromkeys(map(data_hash, designs)))
        rows += [("Data", size + dropped), ("SHA-256 of the data", hashes)]
    rows.append(("Rows excluded", exclusions(analysis) or "none"))
    if options.folds_from == "splitter" and not isinstance(options.cv, UnsavedSplitter):
        rows.append(("cv", f"a splitter of class {type(options.cv).__name__}"))
    if options.context:
        rows.append(("context", ", ".join(sorted(options.context))))
    return [*rows, versions()]


def versions() -> tuple[str, str]:
    """List the versions of the software."""
    packages = [f"{name} {version(name)}" for name in _PACKAGES]
    return "Versions", ", ".join([*packages, f"Python {platform.python_version()}"])


def data_hash(design: Design) -> str:
    """Digest the headers and cells of the rows used, and their weights, groups and folds.

    Numbers count by value, so neither their type nor the index nor the memory layout matters.
    """
    table = design.table
    digest = hashlib.sha256(json.dumps([len(table), *map(str, table.columns)]).encode())
    extras = pd.DataFrame({name: design.extras[name] for name in sorted(design.extras)})
    for frame in (table, extras):
        is_number = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
        numbers = frame.iloc[:, is_number]
        for window in slices(len(frame), _CELLS_AT_ONCE // max(numbers.shape[1], 1)):
            values = numbers.iloc[window].to_numpy(np.float64, na_value=np.nan)
            # Adding zero removes the sign of zero; NaN has many spellings.
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes())
        for _, cells in frame.iloc[:, ~is_number].items():
            codes, levels = pd.factorize(cells.astype("str"))
            digest.update(json.dumps(levels.tolist()).encode() + codes.astype("<i8").tobytes())
    return digest.hexdigest()


def code(value: Any) -> str | None:
    """Write plain values as code; give None for anything else, whose repr may hold an address."""
    if isinstance(value, np.generic | np.ndarray | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, float) and not np.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, int | float | range | None):
        return repr(value)
    if isinstance(value, Mapping):
        pairs = [(code(key), code(item)) for key, item in value.items()]
        is_plain = all(key and item for key, item in pairs)
        return "{" + ", ".join(f"{key}: {item}" for key, item in pairs) + "}" if is_plain else None
    if isinstance(value, list | tuple):
        items = list(map(code, value))
        return f"[{', '.join(map(str, items))}]" if all(items) else None
    return None
