"""Make the site from the repository's own pages, and its reference from the docstrings."""

import importlib
import inspect
import pkgutil
import re
from pathlib import Path
from typing import Any

import griffe
from mkdocs.structure.files import File, Files

import shrinkstats as ss

ROOT = Path(__file__).parents[1]
# They keep their places, so that a link works on the site as it does in the repository.
PAGES = ("README.md", "CHANGELOG.md", "docs/*", "vignettes/**/*", "shrinkstats/datasets/*.txt")
TABLE_ROW = re.compile(r"^\|.*$", re.MULTILINE)
CODE = re.compile(r"(`+).+?\1")


class SplicedDocstrings(griffe.Extension):
    """Show a fitting function's docstring as ``help`` does, with the shared options in it."""

    def on_function_instance(self, *, func: griffe.Function, **_: Any) -> None:
        """Replace a docstring of a public function."""
        if func.docstring and func.name in ss.__all__ and "{options}" in func.docstring.value:
            func.docstring.value = inspect.getdoc(getattr(ss, func.name)) or ""


def on_files(files: Files, config: Any) -> Files:
    """Take the pages from the root of the repository, beside the theme's files."""
    paths = sorted(path for pattern in PAGES for path in ROOT.glob(pattern) if path.is_file())
    places = (path.relative_to(ROOT).as_posix() for path in paths)
    own = [File(place, str(ROOT), config.site_dir, config.use_directory_urls) for place in places]
    return Files([*own, *(file for file in files if file.src_dir != config.docs_dir)])


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Fill the reference's three markers with what the package exports, and mend tables."""
    public = [getattr(ss, name) for name in ss.__all__]
    classes = list(filter(inspect.isclass, public))
    errors = [each for each in classes if issubclass(each, Exception)]
    sections = {
        "functions": list(filter(inspect.isfunction, public)),
        "results": _with_what_they_return([each for each in classes if each not in errors]),
        "errors": errors,
    }
    for marker, objects in sections.items():
        entries = (f"::: {each.__module__}.{each.__name__}" for each in objects)
        markdown = markdown.replace(f"<!-- {marker} -->", "\n\n".join(entries))
    markdown = markdown.replace("```python\n>>>", "```pycon\n>>>")  # so that output is not code
    # GitHub needs a bar escaped even in a table's code, where Python-Markdown prints the backslash.
    return TABLE_ROW.sub(lambda row: CODE.sub(_unescape_bars, row[0]), markdown)


def _unescape_bars(code: re.Match[str]) -> str:
    return code[0].replace("\\|", "|")


def _with_what_they_return(classes: list[type]) -> list[type]:
    """Add the bases of these classes, and the classes that their public members hand out."""
    modules = pkgutil.walk_packages(ss.__path__, "shrinkstats.")
    ours = {
        name: kind
        for module in modules
        for name, kind in inspect.getmembers(importlib.import_module(module.name), inspect.isclass)
        if kind.__module__ == module.name and not name.startswith("_")
    }
    found = list(classes)
    for kind in found:
        members = [member for name, member in vars(kind).items() if not name.startswith("_")]
        functions = [getattr(member, "fget", member) for member in members]
        hints = [getattr(each, "__annotations__", {}).get("return") for each in functions]
        names = [*re.findall(r"\w+", str(hints)), *(base.__name__ for base in kind.__bases__)]
        found += [ours[name] for name in dict.fromkeys(names) if ours.get(name, kind) not in found]
    return found
