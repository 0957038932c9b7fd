"""An edited model is refused when it is loaded, or else every member still answers."""

import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import shrinkstats as ss
from tests.api.members import arguments, use_everything
from tests.storage.families import NEW, fitted
from tests.storage.test_bad_files import npy, rewrite

OLD_FILES = sorted(Path(__file__).parent.glob("models/0.1.0/*.model"))
VALUES = [None, -1, 0, 7, 1e300, "text", True, [], {}, [1, 2], {"array": 0}, {"tuple": []}]
RESHAPES = [np.ravel, np.transpose, np.negative, lambda a: a[:-1], lambda a: a[..., None]]


def places(value):
    """Yield each container in a document, with each of its keys."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def edit(path, seed):
    """Change or remove one value of the document, or reshape one array. Say what was done."""
    random, done = np.random.default_rng(seed), []

    def pick(choices):
        return choices[random.integers(len(choices))]

    def change(members):
        if random.random() < 0.3:
            name = pick([name for name in members if name.endswith(".npy")])
            array = np.atleast_1d(np.load(io.BytesIO(members[name])))
            members[name] = npy(pick(RESHAPES)(array.astype(float)))
            return done.append(name)
        document = json.loads(members["model.json"])
        container, key = pick(list(places(document)))
        done.append(f"{key}: {container[key]!r:.40}")
        if random.random() < 0.2:
            del container[key]
        else:
            container[key] = pick(VALUES)
            done.append(container[key])
        members["model.json"] = json.dumps(document)

    rewrite(path, change)
    return done


def contents(path):
    with zipfile.ZipFile(path) as file:
        members = {name: file.read(name) for name in file.namelist()}
    return members | {"model.json": json.dumps(json.loads(members["model.json"]))}


def test_any_edit_of_a_new_file_is_refused(tmp_path):
    original, path = tmp_path / "original", tmp_path / "edited"
    fitted("pls").save(original, data=True)
    for seed in range(100):
        shutil.copyfile(original, path)
        edit(path, seed)
        if contents(path) != contents(original):
            with pytest.raises(ss.ModelFileError):
                ss.load(path)


def use_edited(original, seed, folder):
    shutil.copyfile(original, path := folder / "edited")
    done = edit(path, seed)
    try:
        loaded = ss.load(path)
    except ss.ModelFileError:
        return True
    try:
        slow = ("plot", "report", "bootstrap", "permutation_test", "stability")
        list(use_everything(loaded, arguments(NEW, folder), lambda name: name not in slow, depth=1))
    except Exception as error:
        error.add_note(f"{original.name}, seed {seed}, edit {done}")
        raise
    return False


@pytest.mark.filterwarnings("ignore")
def test_an_edited_old_file_is_refused_or_works(tmp_path):
    refused = [use_edited(path, seed, tmp_path) for seed, path in enumerate(OLD_FILES * 2)]
    assert sum(refused) > len(refused) / 2
