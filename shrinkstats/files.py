"""Write a file so that it is either complete or untouched."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from shrinkstats.errors import OptionError

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write, which replaces ``path`` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if obstacle := _obstacle(target):
        raise OptionError(f"Cannot write {str(path)!r}: {obstacle}")
    # A plain sibling inherits the folder's permissions. What tempfile makes is its owner's alone.
    temporary = target.with_name(f".shrinkstats-{secrets.token_hex(8)}")
    try:
        temporary.touch(exist_ok=False)
    except PermissionError:
        raise OptionError(
            f"Cannot write {str(path)!r}: its folder is read-only. Choose another folder."
        ) from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _obstacle(target: Path) -> str:
    if not target.parent.is_dir():
        return "its folder does not exist."
    if not target.exists():
        return ""
    if not target.is_file():
        return f"it is a {'folder' if target.is_dir() else 'device or pipe'}. Give a file's name."
    # Renaming would succeed over a read-only file, so its protection is honoured here.
    if not (target.stat().st_mode & _WRITABLE and os.access(target, os.W_OK)):
        return "the file is read-only. Give another name, or make the file writable."
    return ""
