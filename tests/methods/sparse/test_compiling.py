import os
import subprocess
import sys

import pytest

from tests.simulate import assert_close

SMALL_KERNEL = """
from numba import float64
from shrinkstats.methods.sparse.compiling import kernel

@kernel(float64)
def doubled(x):
    return 2 * x

print(doubled(2.0))
"""


def run(script, user_cache):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"XDG_CACHE_HOME": str(user_cache), "HOME": str(user_cache)}
    done = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert done.stdout == "4.0\n", done.stderr
    return done.stderr


def test_an_unwritable_installation_caches_elsewhere_or_not_at_all(tmp_path):
    script = tmp_path / "small.py"
    script.write_text(SMALL_KERNEL)
    # A file where the directory should be stops even the superuser from writing there.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    assert "compiling" in run(script, blocked)
    assert "compiling" in run(script, tmp_path / "cache")
    assert run(script, tmp_path / "cache") == ""


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_replaced(tmp_path, damaged):
    script = tmp_path / "small.py"
    script.write_text(SMALL_KERNEL)
    run(script, tmp_path)
    (file,) = tmp_path.rglob(damaged)
    file.write_bytes(file.read_bytes()[:40])
    assert "compiling" in run(script, tmp_path)
    assert run(script, tmp_path) == ""


FITS = """
import shrinkstats as ss
for method in (ss.lasso, ss.elastic_net, ss.best_subset):
    print(*method("tox ~ pH + Cu + Zn", ss.datasets.wastewater(), cv=3).params)
"""


def test_without_the_compiler_the_fits_are_the_same(capsys):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", FITS]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    exec(FITS)
    assert_close(done.stdout.split(), capsys.readouterr().out.split())
