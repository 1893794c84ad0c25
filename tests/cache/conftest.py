import pytest

from compiler_core.query import Database


@pytest.fixture
def computed(monkeypatch):
    """The name of each query that runs on a unit, with that unit's."""
    found, compute = set(), Database._compute

    def noting(db, slot):
        if names := getattr(getattr(slot.key, "unit", slot.key), "names", None):
            found.add((slot.query.name, names[-1]))
        compute(db, slot)

    monkeypatch.setattr(Database, "_compute", noting)
    return found
