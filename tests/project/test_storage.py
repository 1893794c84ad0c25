from pathlib import Path

import pytest

from compiler_core.project.storage import cached, private_cache, write_atomically


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"X"])
def test_a_damaged_entry_is_made_again_and_then_kept(damage):
    assert cached("name", lambda: b"first\n.") == b"first\n."
    [entry] = private_cache().iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached("name", lambda: b"second") == b"second"
    assert cached("name", lambda: b"third") == b"second"


def test_a_cache_that_others_could_read_is_closed_to_them():
    private_cache().chmod(0o777)
    cached("name", bytes)
    assert private_cache().stat().st_mode & 0o777 == 0o700


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "file"))
    assert cached("name", lambda: b"made") == b"made"


def test_a_user_without_a_home_needs_no_cache(monkeypatch):
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(variable)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert cached("name", lambda: b"made") == b"made"


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (path := tmp_path / "a.f90").write_text("old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(path, b"new")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
