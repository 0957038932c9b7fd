"""Values as JSON scalars, lists and numeric arrays, with everything else as ``{tag: content}``.

What is decoded is untrusted. A tag can name only what its codec lists, never a module or function.
"""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

ARRAY_KINDS = "fiubmM"


class Custom(NamedTuple):
    """How to turn a type that is not a record into a tag's content, and back."""

    kind: type
    dump: Callable[[Any], Any]
    load: Callable[[Any], Any]


class UnknownTypeError(TypeError):
    """A value has no tag. The argument is the name of its type."""


class Codec:
    """Encodes plain values, and the types that it is given.

    Parameters
    ----------
    records
        Dataclasses and named tuples, by tag. Their content is an object of their fields.
    customs
        Other types, by tag. A subclass must come before its base.
    """

    def __init__(self, records: Mapping[str, type], customs: Mapping[str, Custom]) -> None:
        self._records, self._customs = records, customs
        self._tags = {kind: tag for tag, kind in records.items()}

    def encode(self, value: Any) -> Any:
        """Give JSON values, with arrays left as they are."""
        if tag := self._tags.get(type(value)):
            return {tag: {name: self.encode(item) for name, item in fields_of(value).items()}}
        match value:
            case np.number() | np.bool_() | np.str_():
                return self.encode(value.item())
            case float() if not math.isfinite(value):
                return {"float": repr(value)}
            case None | str() | int() | float():
                return value
            case np.ndarray() if value.dtype.kind in ARRAY_KINDS:
                return value
            case list():
                return [self.encode(item) for item in value]
            case tuple() if type(value) is tuple:
                return {"tuple": [self.encode(item) for item in value]}
            case dict():
                return {"dict": [[self.encode(k), self.encode(v)] for k, v in value.items()]}
        for tag, custom in self._customs.items():
            if isinstance(value, custom.kind):
                return {tag: custom.dump(value)}
        if isinstance(value, range) or getattr(value, "ndim", 0) == 1:
            # Users give candidates, terms and constants as Series and the like.
            return self.encode(list(value))
        raise UnknownTypeError(type(value).__name__)

    def decode(self, value: Any) -> Any:
        """Undo `encode`. Damage raises one of Python's ordinary exceptions."""
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if isinstance(value, np.ndarray):
            require(value.dtype.kind in ARRAY_KINDS)
            return value
        if not isinstance(value, dict):
            require(value is None or isinstance(value, str | int | float))
            return value
        ((tag, content),) = value.items()
        match tag:
            case "float":
                return float(content)
            case "tuple":
                return tuple(self.decode(item) for item in content)
            case "dict":
                return {self.decode(key): self.decode(item) for key, item in content}
        if tag in self._customs:
            return self._customs[tag].load(content)
        if tag not in self._records:
            raise ValueError(f"it names the unknown type {tag!r:.60}")
        return self._records[tag](**{name: self.decode(item) for name, item in content.items()})


def fields_of(record: Any) -> dict[str, Any]:
    """Give the fields of a dataclass or a named tuple."""
    if isinstance(record, tuple):
        return dict(record._asdict())  # type: ignore[attr-defined]
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def require(condition: object) -> None:
    """Refuse decoded data that are not as they should be."""
    if not condition:
        raise ValueError("a field has the wrong type or range")
