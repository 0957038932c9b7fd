import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from shrinkstats.errors import LimitError
from shrinkstats.formula import limits
from tests.formula.common import build

NAMES = [f"x{k}" for k in range(5000)]
WIDE = pd.DataFrame(np.random.default_rng(0).random((4, 5001)), columns=[*NAMES, "y"])


@pytest.mark.parametrize(
    "right",
    [
        "(.)**3",
        ". * .",
        ".^99999999999",
        ":".join(NAMES),
        "*".join(NAMES[:40]),
        "(" * 5000 + "x1" + ")" * 5000,
        "log(" * 5000 + "x1" + ")" * 5000,
        "I(" + "-" * 50_000 + "x1)",
        "I(" + "x1^" * 5000 + "2)",
        "x1 + " * 300_000 + "x2",
    ],
    ids=lambda right: right[:20],
)
def test_a_formula_past_a_limit_is_refused(right):
    with pytest.raises(LimitError, match=r"limit|levels deep"):
        build(f"y ~ {right}", WIDE)


def test_long_sums():
    assert_array_equal(build("y ~ " + " + ".join(NAMES[::-1]), WIDE).x, WIDE[NAMES[::-1]])
    total = build(f"y ~ I({' + '.join(NAMES[:400])})", WIDE).x[:, 0]
    assert_allclose(total, WIDE[NAMES[:400]].sum(axis=1))


def test_a_factor_too_large_for_memory():
    data = pd.DataFrame({"y": 1.0, "sample": np.arange(1_000_000)})
    with pytest.raises(LimitError, match="'sample' would take 1,000,000 rows by 1,000,000 col"):
        build("y ~ factor(sample)", data)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on the address space")
def test_a_memory_cap_is_respected():
    script = """
import resource, numpy as np
from shrinkstats.formula import build_design
data = {"y": np.ones(100_000), "k": np.arange(100_000) % 700}
build_design("y ~ k", data, one_hot=True)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, used + 2**28))
build_design("y ~ factor(k)", data, one_hot=True)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "LimitError: The design would take 100,000 rows by 700 columns" in run.stderr


@pytest.mark.parametrize(
    ("line", "mount", "name"),
    [("0::/job/step", "", "memory.max"), ("4:memory:/job/step", "memory", "memory.limit_in_bytes")],
)
def test_the_limit_of_an_enclosing_control_group_is_found(tmp_path, line, mount, name):
    assert limits._cgroup_limits(tmp_path) == []
    job = tmp_path / "sys/fs/cgroup" / mount / "job"
    for folder in (job / "step", tmp_path / "proc/self"):
        folder.mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"2:cpu:/other\n{line}\n")
    (job / "step" / name).write_text("max\n")
    (job / name).write_text("5000\n")
    assert limits._cgroup_limits(tmp_path) == [5000]
