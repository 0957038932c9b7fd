"""Damaged, oversized, foreign and newer files get a clear error, and nothing in them is run."""

import io
import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest

import shrinkstats as ss
from shrinkstats.storage import archive
from tests.storage.families import DATA, NEW

FIT = ss.ridge("y ~ log(w) + x1", DATA, delta=1, cv=3)


@pytest.fixture
def path(tmp_path):
    FIT.save(tmp_path / "fit.model")
    return tmp_path / "fit.model"


def rewrite(path, change, compression=zipfile.ZIP_STORED):
    """Zip the file again, after ``change`` has edited its members."""
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with zipfile.ZipFile(path, "w", compression) as new:
        for name, content in members.items():
            new.writestr(name, content)


def replacing(old, new):
    def change(members):
        assert old in members["model.json"]
        members["model.json"] = members["model.json"].replace(old, new)

    return change


def first_array(content):
    return lambda members: members.update({"arrays/0.npy": content})


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def header_only(shape):
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer := io.BytesIO(), header)
    return buffer.getvalue()


def test_the_file_is_a_zip_of_strict_json_and_arrays(path):
    with zipfile.ZipFile(path) as file:
        document = json.loads(file.read("model.json"), parse_constant=pytest.fail)
        number = document["analyses"][0]["parts"]["estimate"]["estimate"]["coefficients"]["array"]
        coefficients = np.load(io.BytesIO(file.read(f"arrays/{number}.npy")), allow_pickle=False)
    assert (document["format"], document["version"]) == ("shrinkstats model", 2)
    assert coefficients[:, 0].tolist() == FIT.params.tolist()
    assert "shrinkstats." not in json.dumps(document)


def test_a_file_that_was_zipped_again_opens(path):
    rewrite(path, dict.keys, zipfile.ZIP_DEFLATED)
    assert ss.load(path).params.equals(FIT.params)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (replacing(b'"version":2', b'"version":99'), "newer release.*Upgrade"),
        (replacing(b'"version":2', b'"version":"1"'), "damaged"),
        (replacing(b'"family":"ridge"', b'"family":"forest"'), "'forest'.*does not know"),
        (replacing(b'"shrinkstats model"', b'"another"'), "not a shrinkstats model"),
        (replacing(b'{"ridge":', b'{"builtins.print":'), "unknown type 'builtins.print'"),
        (replacing(b'"function":"log"', b'"function":"eval"'), "unknown function 'eval'"),
        (replacing(b'"estimate":{"estimate"', b'"other":{"estimate"'), "damaged"),
        (replacing(b'"responses":[0,1]', b'"responses":[0,7]'), "damaged"),
        (lambda members: members.update({"model.json": b"[" * 100_000}), "damaged"),
        (lambda members: members.pop("model.json"), "not a shrinkstats model"),
        (lambda members: members.pop("arrays/0.npy"), "damaged"),
        (first_array(npy(np.array([{}]))), "does not hold plain numbers"),
        (first_array(header_only((10**6, 10**6))), "does not hold an array of shape"),
    ],
)
def test_edited_files(path, change, message, monkeypatch):
    # Whoever edits a file can also work out its digest again.
    monkeypatch.setattr(archive, "_digest", lambda document, _: document["digest"])
    rewrite(path, change)
    with pytest.raises(ss.ModelFileError, match=message):
        ss.load(path)


@pytest.mark.parametrize("content", [b"", b"y,x\n1,2\n", pickle.dumps(FIT.params)])
def test_foreign_files(path, content):
    path.write_bytes(content)
    with pytest.raises(ss.ModelFileError, match="not a shrinkstats model"):
        ss.load(path)


def test_a_truncated_file(path):
    whole = path.read_bytes()
    for length in (2, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(ss.ModelFileError, match="damaged or incomplete"):
            ss.load(path)


def test_a_changed_byte_is_refused_or_harmless(path):
    whole, random, refused = path.read_bytes(), np.random.default_rng(0), 0
    for position in random.choice(len(whole), 80, replace=False):
        damaged = bytearray(whole)
        damaged[position] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            loaded = ss.load(path)
        except ss.ModelFileError:
            refused += 1
        else:
            assert loaded.predict(NEW).equals(FIT.predict(NEW))
            assert loaded.bse.equals(FIT.bse)
    assert refused > 50


def test_a_file_that_inflates_is_refused_before_it_does(path):
    rewrite(path, first_array(npy(np.zeros(3_000_000))), zipfile.ZIP_DEFLATED)
    tracemalloc.start()
    with pytest.raises(ss.ModelFileError, match="too large to load: its content takes 24"):
        ss.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


def test_what_could_not_be_loaded_is_not_saved(path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_DOCUMENT_BYTES", 1000)
    with pytest.raises(ss.LimitError, match="too large to save"):
        FIT.save(path)
    with pytest.raises(ss.ModelFileError, match="too large to load"):
        ss.load(path)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def full_disk(*args, **kwargs):
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        FIT.at(delta=5).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
