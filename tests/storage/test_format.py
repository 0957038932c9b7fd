"""The tags, fields and keys of each released format keep their meaning."""

import dataclasses
import json
import sys

import pytest

import shrinkstats as ss
from shrinkstats.analysis.analysis import Part
from shrinkstats.api.catalogue import CATALOGUE
from shrinkstats.classification.simca import ASSIGNMENT_KEYS
from shrinkstats.notes import WORDING
from shrinkstats.storage.schema import RECORDS
from shrinkstats.storage.upgrades import RETIRED
from tests.api.test_catalogue import import_all
from tests.storage.make_models import MODELS

SCHEMAS = {path.parent.name: json.loads(path.read_text()) for path in MODELS.glob("*/schema.json")}
TYPES = RECORDS | {name: entry.method for name, entry in CATALOGUE.items()}


def fields(kind):
    """Give each field, with whether a file may leave it out."""
    if issubclass(kind, tuple):
        return {name: name in kind._field_defaults for name in kind._fields}
    return {
        field.name: not (field.default is field.default_factory is dataclasses.MISSING)
        for field in dataclasses.fields(kind)
    }


@pytest.mark.parametrize("release", SCHEMAS)
def test_released_records_are_still_read(release):
    for tag, released in SCHEMAS[release]["records"].items():
        if tag not in RETIRED:
            now = fields(TYPES[tag])
            assert set(released) <= now.keys(), tag
            assert all(optional for name, optional in now.items() if name not in released), tag


@pytest.mark.parametrize("release", SCHEMAS)
def test_released_parts_keep_their_keys(release):
    import_all(ss)
    modules = [module for name, module in sys.modules.items() if name.startswith("shrinkstats.")]
    parts = {value for module in modules for value in vars(module).values() if type(value) is Part}
    keys = [part.key for part in parts] + list(ASSIGNMENT_KEYS.values())
    assert len(keys) == len(set(keys))
    assert set(SCHEMAS[release]["parts"]) - RETIRED <= set(keys)


def test_every_kind_of_note_is_worded_once():
    rooms = [room for room in vars(ss.notes).values() if hasattr(room, "WORDING")]
    assert sum(len(room.WORDING) for room in rooms) == len(WORDING)
