"""Run the vignettes, and write each one's Markdown and figures beside it.

``python scripts/render_vignettes.py [NAME ...]`` renders them all, or those named. With ``--check``
nothing is written, and the exit status is 1 if the text differs from what is there. Figures are not
compared, since their pixels depend on fonts and versions.
"""

import argparse
import difflib
import io
import shutil
import sys
import tempfile
from pathlib import Path

import jupytext
import nbclient
import nbconvert
import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from PIL import Image

FOLDER = Path(__file__).parents[1] / "vignettes"


def execute(script: Path) -> nbformat.NotebookNode:
    """Run a percent script in this interpreter, and keep its output without stderr."""
    notebook = jupytext.read(script)
    # With no folders to search, the only kernel is ipykernel's own, which runs sys.executable.
    kernel = AsyncKernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), transport_encryption="auto"
    )
    client = nbclient.NotebookClient(
        notebook, km=kernel, timeout=600, extra_arguments=["--matplotlib=inline"]
    )
    client.execute(cleanup_kc=True)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = _tidied(cell.outputs)
    return notebook


def _tidied(outputs: list[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Join what was printed, which arrives in pieces, and keep the figures but not their reprs."""
    printed = "".join(output.text for output in outputs if output.get("name") == "stdout")
    figures = [output for output in outputs if "image/png" in output.get("data", {})]
    if not printed:
        return figures
    return [nbformat.v4.new_output("stream", name="stdout", text=printed), *figures]


def render(script: Path, folder: Path) -> Path:
    """Write a vignette's Markdown and figures into ``folder``, and return the Markdown's path."""
    name = script.stem
    exporter = nbconvert.MarkdownExporter()
    text, resources = exporter.from_notebook_node(
        execute(script), {"output_files_dir": f"figures/{name}", "unique_key": "cell"}
    )
    figures = folder / "figures" / name
    shutil.rmtree(figures, ignore_errors=True)
    figures.mkdir(parents=True)
    for path, content in resources["outputs"].items():
        # A palette makes a plot a third of the size.
        image = Image.open(io.BytesIO(content)).convert("RGB")
        image.quantize(method=Image.Quantize.MAXCOVERAGE).save(folder / path, optimize=True)
    lines = [line.rstrip() for line in text.strip().splitlines()]
    lines += ["", f"Rendered from [{script.name}]({script.name}).", ""]
    page = folder / f"{name}.md"
    page.write_text("\n".join(lines), encoding="utf-8", newline="\n")
    return page


def changes(script: Path) -> str:
    """Give the difference between a vignette's stored text and a fresh rendering."""
    stored = script.with_suffix(".md")
    old = stored.read_text(encoding="utf-8") if stored.exists() else ""
    with tempfile.TemporaryDirectory() as folder:
        new = render(script, Path(folder)).read_text(encoding="utf-8")
    return "".join(
        difflib.unified_diff(old.splitlines(True), new.splitlines(True), stored.name, "rendered")
    )


def main() -> int:
    """Render or check the vignettes that the command line names."""
    scripts = {script.stem: script for script in sorted(FOLDER.glob("*.py"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(scripts))
    parser.add_argument("--check", action="store_true", help="compare instead of writing")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(scripts):
        parser.error(f"no vignette is called {min(unknown)!r}; choose from {', '.join(scripts)}")

    stale = []
    for name in arguments.names or scripts:
        print(name, flush=True)
        if not arguments.check:
            render(scripts[name], FOLDER)
        elif difference := changes(scripts[name]):
            print(difference)
            stale.append(name)
    if stale:
        print("Out of date. Run: python scripts/render_vignettes.py", *stale)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
