"""Write a file so that it is either complete or untouched."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from shrinkstats.errors import OptionError


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write, which replaces ``path`` if the block succeeds."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise OptionError(f"Cannot write {str(path)!r}: its folder does not exist.")
    if target.is_dir():
        raise OptionError(f"Cannot write {str(path)!r}: it is a folder. Give a file's name.")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".shrinkstats-") as folder:
        temporary = Path(folder, target.name)
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
