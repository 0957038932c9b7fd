import os
import stat

import pytest

import shrinkstats as ss
from shrinkstats.files import replacing


def test_the_temporary_file_is_an_ordinary_sibling(tmp_path):
    with replacing(tmp_path / "new") as temporary:
        assert temporary.parent == tmp_path.resolve()
        temporary.write_text("content")
    (tmp_path / "plain").write_text("content")
    assert {path.name for path in tmp_path.iterdir()} == {"new", "plain"}
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_a_private_file_stays_private_while_it_is_written(tmp_path):
    (tmp_path / "private").touch(0o600)
    with replacing(tmp_path / "private") as temporary:
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


@pytest.mark.parametrize("member", ["save", "report"])
def test_a_read_only_file_is_not_replaced(tmp_path, member):
    fit, path = ss.ols("tox ~ pH", ss.datasets.wastewater()), tmp_path / "kept.html"
    path.write_text("kept")
    path.chmod(stat.S_IREAD)
    with pytest.raises(ss.OptionError, match="read-only"):
        getattr(fit, member)(path)
    assert path.read_text() == "kept"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such pipes")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ss.OptionError, match="device or pipe"), replacing(tmp_path / "pipe"):
        pass
