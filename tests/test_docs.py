"""The manual's examples run, its links resolve, and its reference is complete."""

import doctest
import inspect
import re
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

import shrinkstats as ss

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("vignettes/*.md"))]
FENCED = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"`([^`]+)`")


def label(page):
    return page.relative_to(ROOT).as_posix()


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def sandbox(tmp_path, monkeypatch):
    """Keep the examples' files and figures out of the way."""
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    yield
    plt.close("all")


def run_examples(page):
    """Run a page's doctests, and return the names that they leave."""
    # A closing fence ends an example's output, as a blank line does.
    text = re.sub(r"^```$", "", read(page), flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, label(page), str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    assert runner.run(examples, clear_globs=False).failed == 0
    return examples.globs


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("page", [page for page in MANUAL if ">>>" in read(page)], ids=label)
def test_examples_give_what_they_show(page):
    run_examples(page)


@pytest.mark.usefixtures("sandbox")
def test_the_calls_in_the_migration_tables_run():
    page = ROOT / "docs" / "migrating.md"
    names = run_examples(page)
    rows = [line for line in read(page).splitlines() if line.startswith("| ")]
    calls = [call for row in rows for call in CODE.findall(row.split(" | ")[-1])]
    assert len(calls) > 50
    for call in calls:
        exec(call, names)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", FENCED.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=label)
def test_relative_links_resolve(page):
    prose = CODE.sub("", FENCED.sub("", read(page)))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_every_vignette_is_rendered():
    scripts = {script.stem for script in ROOT.glob("vignettes/*.py")}
    assert scripts == {page.stem for page in ROOT.glob("vignettes/*.md")} - {"README"}


def results():
    """One of each kind of object that a user is handed."""
    data = ss.datasets.wastewater()
    single = [ss.ols, ss.ridge, ss.lsrr, ss.pcr, ss.pls, ss.continuum, ss.pcovr]
    single += [ss.lasso, ss.elastic_net, ss.best_subset]
    fits = [method("tox ~ pH + Cu", data) for method in single]
    fits += [method("tox + pH ~ Cu + Zn", data) for method in (ss.rrr, ss.curds_whey)]
    classes = data.assign(toxic=data["tox"] > data["tox"].median())
    fits += [method("toxic ~ pH + Cu + Zn", classes) for method in (ss.plsda, ss.simca)]
    walks = np.random.default_rng(0).standard_normal((2, 100)).cumsum(axis=1)
    fits += [ss.johansen("a + b", {"a": walks[0], "b": walks[1]}), ss.compare(fits[:2])]
    ridge, lasso = fits[1], fits[7]
    fits += [ss.pca("~ pH + Cu", data), ss.ridge("toxic ~ pH", classes, family="binomial")]
    return [
        *fits,
        *(fit.plot for fit in fits),
        ss.collinearity("tox ~ .", data),
        ridge.bootstrap(20),
        ridge.cv,
        ridge.get_influence(),
        ridge.get_prediction(),
        ridge.model,
        ridge.orthogonality(),
        ridge.permutation_test(19),
        ridge.posterior(),
        ridge.summary(),
        lasso.split_inference(),
    ]


def test_every_public_function_documents_its_parameters_and_has_an_example():
    for function in filter(inspect.isfunction, (getattr(ss, name) for name in ss.__all__)):
        words = set(re.findall(r"\w+", function.__doc__))
        assert set(inspect.signature(function).parameters) <= words, function.__name__
        assert ">>>" in function.__doc__, function.__name__


def test_every_result_has_a_view_for_notebooks():
    others = ("Plots", "ModelInfo")
    for result in results():
        if not type(result).__name__.endswith(others):
            assert "<" in result._repr_html_(), type(result).__name__


def test_every_member_of_every_result_has_a_docstring():
    missing = {
        f"{type(result).__name__}.{name}"
        for result in results()
        for name, member in inspect.getmembers(type(result))
        if not name.startswith("_") and not inspect.getdoc(member)
    }
    assert missing == set()
