"""The container of a saved model: a zip of JSON and its arrays. See docs/file-format.md."""

import hashlib
import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from shrinkstats.errors import DataError, LimitError, ModelFileError, ShrinkstatsError
from shrinkstats.files import replacing
from shrinkstats.formula.limits import installed_memory
from shrinkstats.tagged import ARRAY_KINDS, require

FORMAT = "shrinkstats model"
VERSION = 2
DOCUMENT = "model.json"

MOST_DOCUMENT_BYTES = 2**26
MOST_BYTES = 2**34
# We never compress, but a file that was zipped again still opens unless it inflates like a bomb.
_MOST_INFLATION = 100
_ALWAYS_INFLATED = 2**24
_DAMAGE = (
    ArithmeticError, AssertionError, AttributeError, EOFError, LookupError, OSError, RuntimeError,
    SyntaxError, TypeError, ValueError, tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def write_archive(path: str | PathLike[str], content: dict[str, Any]) -> None:
    """Write JSON values and arrays, all at once or not at all. Equal content gives equal bytes."""
    numbers: dict[str, int] = {}
    arrays: list[np.ndarray] = []
    sizes = []

    def reference(array: np.ndarray) -> dict[str, int]:
        # The memory order is kept, since it decides the last digit of a matrix product.
        array = np.asarray(array, order="F" if np.isfortran(array) else "C")
        if numbers.setdefault(key := _fingerprint(array), len(arrays)) == len(arrays):
            arrays.append(array)
        sizes.append(array.nbytes)
        return {"array": numbers[key]}

    header = {"format": FORMAT, "version": VERSION, "written_by": metadata.version("shrinkstats")}
    document = json.loads(json.dumps(header | content, default=reference, allow_nan=False))
    document["digest"] = _digest(document, list(numbers))
    text = json.dumps(document, separators=(",", ":"))
    if excess := _excess(len(text), len(text) + sum(sizes), MOST_BYTES):
        raise LimitError(f"The model is too large to save: {excess}. Save it without data=True.")
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(_entry(DOCUMENT), text)
        for number, array in enumerate(arrays):
            large = array.nbytes > zipfile.ZIP64_LIMIT // 2
            with archive.open(_entry(_array_name(number)), "w", force_zip64=large) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def read_archive(path: str | PathLike[str]) -> dict[str, Any]:
    """Read what `write_archive` wrote, checking every size before anything is allocated."""
    with Path(path).expanduser().open("rb") as file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        with reporting_damage(path), zipfile.ZipFile(file) as archive:
            if DOCUMENT not in archive.namelist():
                raise _foreign(path)
            reader = _Reader(path, archive, file.seek(0, 2))
            with archive.open(DOCUMENT) as member:  # a bare read() would inflate without bound
                document = json.loads(member.read(archive.getinfo(DOCUMENT).file_size))
            _check_header(path, document)
            content: dict[str, Any] = reader.with_arrays(document)
            is_sealed = document["version"] > 1 or "digest" in document
            if is_sealed and document.get("digest") != _digest(document, reader.fingerprints()):
                raise DataError("it has been changed since it was saved")
            return content


@contextmanager
def reporting_damage(path: str | PathLike[str]) -> Iterator[None]:
    """Report whatever goes wrong in interpreting a file as damage to that file."""
    try:
        yield
    except ModelFileError:
        raise
    except _DAMAGE as error:
        cause = str(error) if isinstance(error, ShrinkstatsError) else repr(error)
        raise ModelFileError(
            f"The saved model {str(path)!r} is damaged or incomplete ({cause:.200}). "
            "Copy it again, or save it again."
        ) from None


class _Reader:
    """Puts each array in the place of its reference, within the limits on size."""

    def __init__(self, path: str | PathLike[str], archive: zipfile.ZipFile, size: int) -> None:
        self._path, self._archive = path, archive
        self._arrays: dict[int, np.ndarray] = {}
        self._referenced = 0
        entries = archive.infolist()
        require(all(e.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries))
        self._most = min(MOST_BYTES, installed_memory() / 2)
        most_inflated = min(self._most, max(_ALWAYS_INFLATED, _MOST_INFLATION * size))
        self._check(sum(entry.file_size for entry in entries), most_inflated)

    def with_arrays(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.with_arrays(item) for item in value]
        if not isinstance(value, dict):
            return value
        if value.keys() != {"array"}:
            return {name: self.with_arrays(item) for name, item in value.items()}
        if (number := value["array"]) not in self._arrays:
            self._arrays[number] = self._read(self._archive.getinfo(_array_name(number)))
        self._referenced += self._arrays[number].nbytes
        self._check(self._referenced, self._most)
        return self._arrays[number]

    def fingerprints(self) -> list[str]:
        return [_fingerprint(self._arrays[number]) for number in sorted(self._arrays)]

    def _read(self, entry: zipfile.ZipInfo) -> np.ndarray:
        with self._archive.open(entry) as member:
            require(npy.read_magic(member) == (1, 0))
            shape, _, dtype = npy.read_array_header_1_0(member)
            if dtype.kind not in ARRAY_KINDS:
                raise ValueError(f"{entry.filename} does not hold plain numbers")
            declared = math.prod(shape) * dtype.itemsize
            if declared != entry.file_size - member.tell() or max(shape, default=0) > 2**31:
                raise ValueError(f"{entry.filename} does not hold an array of shape {shape}")
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)

    def _check(self, total: int, most: float) -> None:
        if excess := _excess(self._archive.getinfo(DOCUMENT).file_size, total, most):
            raise ModelFileError(f"{str(self._path)!r} is too large to load: {excess}.")


def _fingerprint(array: np.ndarray) -> str:
    content = hashlib.sha256(array.ravel("K").view(np.uint8).data).hexdigest()
    return f"{array.dtype.str} {array.shape} {np.isfortran(array)} {content}"


def _digest(document: dict[str, Any], fingerprints: list[str]) -> str:
    """Hash all that a file says, however its JSON is laid out."""
    said = {name: value for name, value in document.items() if name != "digest"}
    return hashlib.sha256(json.dumps([said, fingerprints]).encode()).hexdigest()


def _excess(document: int, total: int, most: float) -> str:
    for what, size, limit in (("text", document, MOST_DOCUMENT_BYTES), ("content", total, most)):
        if size > limit:
            return f"its {what} takes {size / 1e6:,.1f} MB, and the limit is {limit / 1e6:,.1f} MB"
    return ""


def _check_header(path: str | PathLike[str], document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _foreign(path)
    require(type(version := document["version"]) is int and version >= 1)
    if version > VERSION:
        raise ModelFileError(
            f"{str(path)!r} is in format {version}, from a newer release of shrinkstats "
            f"({document.get('written_by')!s:.20}); this one reads formats up to {VERSION}. "
            "Upgrade shrinkstats."
        )


def _foreign(path: str | PathLike[str]) -> ModelFileError:
    return ModelFileError(
        f"{str(path)!r} is not a shrinkstats model. load() opens only what fit.save() wrote; "
        "a pickled fit opens with pickle or joblib."
    )


def _array_name(number: int) -> str:
    return f"arrays/{number:d}.npy"


def _entry(name: str) -> zipfile.ZipInfo:
    """Describe a member, without the time or the kind of system."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, 0o644 << 16
    return entry
