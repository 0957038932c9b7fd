"""Summaries survive other machines' encodings and spreadsheets."""

import csv
import io
from contextlib import redirect_stdout

import pytest

import shrinkstats as ss
from shrinkstats.display.summary import Summary, Table
from tests.api.members import arguments, use_everything
from tests.storage.families import DATA, NAMES, NEW, fitted

ENCODINGS = ["cp1250", "cp1251", "cp932", "ascii"]


def printed(value, encoding):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as pipe:
        print(value, flush=True)
    return pipe.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("name", [*NAMES, "compare", "collinearity"])
def test_everything_prints_to_a_pipe(name, tmp_path):
    fit = fitted(name) if name in NAMES else getattr(ss, name)("y ~ x0 + x1", DATA)

    def is_quick(member):
        return member not in ("report", "save", "refit", "at")

    answers = use_everything(fit, arguments(NEW, tmp_path), is_quick, depth=1)
    for member, answer in [(name, fit), *answers]:
        if not isinstance(answer, Exception | str):
            assert printed(answer, "ascii"), member


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_stand_ins_keep_the_layout(encoding):
    fit = ss.ridge("y ~ δ水 + x1", DATA.rename(columns={"x0": "δ水"}), cv=3)
    text = printed(fit.summary(), encoding)
    assert "R2, in-sample" in text
    assert ("δ水" if encoding == "cp932" else "delta\\u6c34") in text
    assert max(map(len, text.splitlines())) == 80
    assert "R²" in printed(fit.summary(), "utf-8")


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("name", ["a;=1+1", "a; @b", 'a;"-b', "=1;+2", "a,=1", "a;;=1"])
def test_no_cell_is_a_formula_under_either_separator(name, separator):
    text = Summary(name, [("x", name)], [], [Table(["", name], [[name, "1"]])], [name]).as_csv()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))]
