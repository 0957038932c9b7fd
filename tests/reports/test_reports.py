"""Reports are complete, repeatable, and safe to open."""

import html
import os
import re
import shutil
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest

import shrinkstats as ss
from shrinkstats.api.catalogue import REGRESSIONS
from shrinkstats.display.plots.chart import Chart
from shrinkstats.plots import contents
from shrinkstats.reports.paragraph import regression_paragraph
from shrinkstats.reports.record import data_hash
from tests.simulate import assert_close, table

DATA = table(24, 3)
SEVERAL = table(24, 3, responses=("u", "v"))


@pytest.fixture
def page(tmp_path, monkeypatch):
    """Give a function that returns a report's text, without the time that figures take."""
    monkeypatch.setattr(Chart, "as_svg", lambda chart: b"")

    def write(result):
        result.report(tmp_path / "fit.html")
        return (tmp_path / "fit.html").read_text(encoding="utf-8")

    return write


def element(text, name):
    return html.unescape(re.search(f'id="{name}">(.*?)</p', text, re.DOTALL)[1])


def figures(text):
    return re.findall('<img alt="([^"]*)"', text)


def paragraph(fit):
    return regression_paragraph(fit)


def test_the_same_bytes_in_another_process_and_under_another_style(tmp_path):
    call = "ss.pls('tox ~ .', ss.datasets.wastewater(), ncomp=2)"
    code = f"import shrinkstats as ss; {call}.report('other.html')"
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    with matplotlib.rc_context({"font.size": 20, "axes.grid": True}):
        before = dict(matplotlib.rcParams)
        eval(call).report(tmp_path / "here.html")
        assert dict(matplotlib.rcParams) == before
    content = (tmp_path / "here.html").read_bytes()
    assert content == (tmp_path / "other.html").read_bytes()
    assert str(tmp_path).encode() not in content
    assert len(content) < 1_000_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_the_figures_and_keeps_names_as_text(tmp_path):
    name = "<script>document.title=1</script>"
    ss.ols("y ~ .", DATA.rename(columns={"x0": name})).report(tmp_path / "fit.html")
    (tmp_path / "probe.html").write_text(
        '<iframe src="fit.html" onload="const d = this.contentDocument; document.body.textContent ='
        " ['widths', ...[...d.images].map(i => i.naturalWidth), 'scripts', d.scripts.length,"
        " d.body.innerText].join(' ')\"></iframe>"
    )
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    options += ["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"]
    command = ["chromium", *options, (tmp_path / "probe.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    widths = re.search(r"widths ([\d ]+) scripts 0", shown)[1].split()
    assert len(widths) == 5
    assert min(map(int, widths)) > 400
    assert name in html.unescape(shown)


def test_figures_suit_the_method_and_nothing_is_fetched(page):
    ridge, pls = page(ss.ridge("y ~ .", DATA)), page(ss.pls("y ~ .", DATA, ncomp=2))
    assert {"Cross-validation", "Coefficient path", "Prior and posterior"} <= set(figures(ridge))
    assert {"Scores", "Loadings"} <= set(figures(pls)) - set(figures(ridge))
    assert ss.ridge("y ~ .", DATA).summary().as_html() in ridge
    assert not re.search(r'https?:|src="(?!data:)', ridge)


def test_the_call_repeats_the_fit(page):
    names = {"weights": np.linspace(1, 2, 24), "context": {"twice": lambda x: 2 * x}}
    options = {"delta": np.array([0.5, 4, np.inf]), "cv": 4, "seed": 7, "standardize": {"x1": 2.0}}
    fit = ss.ridge("y ~ twice(x0) + x1", DATA, **options, **names).refit(drop=[3, 11])
    text = page(fit)
    assert "<dt>Rows excluded</dt><dd>3, 11</dd>" in text
    assert "<dt>Seed</dt><dd>7</dd>" in text
    assert f"numpy {np.__version__}" in text
    assert " at 0x" not in text
    names |= {"data": DATA, "rows_excluded": [3, 11]}
    exec(element(text, "call"), names)
    pd.testing.assert_frame_equal(names["fit"].cv.table, fit.cv.table)


def test_the_call_repeats_a_comparison(page):
    methods = ["ols", ("pls", {"ncomp": [1, 2]})]
    comparison = ss.compare("y ~ .", DATA, methods=methods, standardize=[True, False], cv=4, seed=2)
    text, names = page(comparison), {"data": DATA}
    exec(element(text, "call"), names)
    assert_close(names["comparison"].fold_errors, comparison.fold_errors)
    assert figures(text)[0] == "Prediction error"
    assert f"“{comparison.table.index[0]}”" in element(text, "methods")
    assert "3 models" in element(text, "methods")


def test_the_hash_follows_the_values_and_nothing_else():
    def digest(data, **options):
        return data_hash(ss.ols("y ~ .", data, **options)._analysis.study.design)

    data = DATA.assign(site=list("abc") * 8, count=np.arange(24) % 5)
    same = data.astype({"site": "category", "count": float}).set_index(data.index + 100)
    assert digest(data) == digest(same)
    changed = [
        data.assign(x0=data["x0"].mask(data.index == 5, np.nextafter(data["x0"][5], 9))),
        data.assign(site=["b", *data["site"][1:]]),
        data.rename(columns={"x0": "z"}),
        data[::-1],
    ]
    assert len({digest(data), digest(data, weights=np.arange(1, 25)), *map(digest, changed)}) == 6


@pytest.mark.parametrize("name", REGRESSIONS)
def test_every_method_has_a_paragraph(name):
    several = name in ("rrr", "curds_whey")
    fit = getattr(ss, name)(*(("u + v ~ .", SEVERAL) if several else ("y ~ .", DATA)), cv=3)
    text = paragraph(fit)
    assert REGRESSIONS[name].method.phrase in text
    assert REGRESSIONS[name].method.citation in text
    assert f"{np.mean(fit.rsquared_cv):.3f} in cross-validation" in text
    assert "24 observations" in text
    assert "3 random folds" in text
    assert not re.search(r"p-value|significan|simulated|[{}]|\bnan\b|None|  ", text)


def test_the_paragraph_follows_the_options():
    data = ss.datasets.wastewater()
    data.loc[0, "Cu"] = np.nan
    text = paragraph(ss.ridge("tox ~ .", data, delta=2, cv=False, standardize=False))
    for phrase in (
        "fixed at 2",
        "not scaled",
        "no cross-validation",
        "1 with missing",
        "simulated",
    ):
        assert phrase in text
    tuned = ss.ridge("y ~ .", DATA, select="gcv")
    assert f"δ ({tuned.delta:.3g}) was chosen by generalised cross-validation" in paragraph(tuned)


def test_a_columns_name_is_no_fact_about_the_fit():
    names = dict.fromkeys(["simulated_flow", "approximate", "replicates"], 1.0)
    data = DATA.assign(**names)
    data.attrs = {}
    assert not any(name in paragraph(ss.ridge("y ~ .", data)) for name in names)


def test_a_model_without_rows_leaves_out_what_needs_them(page, tmp_path):
    fit = ss.pls("y ~ .", DATA, ncomp=2).refit(drop=[5])
    fit.save(tmp_path / "fit.zip")
    loaded = ss.load(tmp_path / "fit.zip")
    text, full = page(loaded), page(fit)
    assert "Loadings" in figures(text)
    assert {"Scores", "Residuals"} <= set(figures(full)) - set(figures(text))
    assert "figures that need them are left out" in text
    assert "SHA-256" not in text
    assert [element(text, k) for k in ("methods", "call")] == [
        element(full, k) for k in ("methods", "call")
    ]
    assert len(contents.overview(loaded)) == 1


def test_a_failure_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "fit.html"
    path.write_text("old")
    path.chmod(0o600)
    fit, write = ss.ols("y ~ .", DATA), type(path).write_bytes
    monkeypatch.setattr(Chart, "as_svg", lambda chart: b"")

    def fill_the_disk(file, content):
        write(file, content[:100])
        raise OSError("No space left")

    with monkeypatch.context() as patch:
        patch.setattr(type(path), "write_bytes", fill_the_disk)
        with pytest.raises(OSError, match="No space"):
            fit.report(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    mode = path.stat().st_mode
    fit.report(str(path))
    assert path.read_bytes().endswith(b"</html>\n")
    assert path.stat().st_mode == mode


def test_bad_paths(tmp_path):
    fit = ss.ols("y ~ .", DATA)
    with pytest.raises(ss.OptionError, match=r"must end in \.html"):
        fit.report(tmp_path / "data.csv")
    with pytest.raises(ss.OptionError, match="folder does not exist"):
        fit.report(tmp_path / "absent" / "fit.html")
    assert not list(tmp_path.iterdir())
