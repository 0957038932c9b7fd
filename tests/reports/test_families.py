"""The reports of classifiers, components and cointegration hold a call that repeats them."""

import html
import re

import pytest

import shrinkstats as ss
from tests.classification.common import classes
from tests.storage.families import walks

DATA = classes([30, 25], 5, gap=3).replace({"kind": {"a": "<b>a"}})
CALLS = {
    "plsda": lambda: ss.plsda("kind ~ .", DATA, cv=4, priors={"<b>a": 1, "b": 3}),
    "simca": lambda: ss.simca("kind ~ .", DATA, cv=4, ncomp={"b": 1}, alpha=0.1),
    "one class": lambda: ss.simca("~ . - kind", DATA, cv=4),
    "pca": lambda: ss.pca("kind ~ .", DATA, cv=4, standardize="pareto"),
    "johansen": lambda: ss.johansen("a + b", walks(), bootstrap=39, seed=3),
}


def repeated(path, data):
    names = {"data": data, "test": DATA}
    exec(
        html.unescape(
            re.search(r'<pre id="call">(.*?)</pre>', path.read_text("utf-8"), re.DOTALL)[1]
        ),
        names,
    )
    return names


@pytest.mark.parametrize("name", CALLS)
def test_a_saved_model_s_report_repeats_the_analysis(name, tmp_path):
    fit, path = CALLS[name](), tmp_path / "fit.html"
    fit.save(tmp_path / "fit.model")
    ss.load(tmp_path / "fit.model").report(
        path, **{"test": DATA} if hasattr(fit, "validate") else {}
    )
    page = path.read_text("utf-8")
    assert "<b>a" not in page
    assert "<figure>" in page
    assert "does not hold its rows" in page
    assert ("Test set" in page) == hasattr(fit, "validate")
    assert repeated(path, walks() if name == "johansen" else DATA)["fit"].summary() == fit.summary()


def test_a_comparison_s_report_repeats_it(tmp_path):
    found = ss.compare("kind ~ .", DATA, methods=["plsda", ("simca", {"ncomp": 1})], cv=4)
    found.report(tmp_path / "fits.html")
    assert repeated(tmp_path / "fits.html", DATA)["comparison"].table.equals(found.table)
