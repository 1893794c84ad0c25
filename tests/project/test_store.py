import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from compiler_core.project import store

pytestmark = pytest.mark.usefixtures("empty_cache")


def python(code, **options):
    start = "from compiler_core.project import store\n"
    return subprocess.Popen([sys.executable, "-c", start + code], stdout=subprocess.PIPE, **options)


def rewrite(entry, change):
    data = entry.read_bytes()
    entry.chmod(0o600)
    entry.write_bytes(change(data))
    entry.chmod(0o400)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"X"])
def test_a_damaged_entry_is_made_again_and_then_kept(damage, empty_cache):
    assert store.cached("name", lambda: b"first\n.") == b"first\n."
    rewrite(empty_cache / "name", damage)
    assert store.cached("name", lambda: b"second") == b"second"
    assert store.cached("name", lambda: b"third") == b"second"


def test_an_entry_counts_only_under_its_own_key(empty_cache):
    store.save("one", b"content")
    (empty_cache / "one").rename(empty_cache / "other")
    assert store.load("other") is None


def test_a_key_tells_where_its_parts_end():
    assert store.key("k", "ab", "c") != store.key("k", "a", "bc") == store.key("k", b"a", b"bc")


def test_a_key_follows_the_content_of_our_code_and_not_its_place_or_date(tmp_path):
    def key():
        return python("print(store.key('k'))", cwd=tmp_path).communicate()[0].decode().strip()

    copy = tmp_path / "compiler_core"
    package = Path(store.__file__).parents[1]
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copy)
    assert key() == store.key("k")
    with (copy / "lower/library.f90").open("a") as file:
        file.write("\n")
    assert key().startswith("k-") and key() != store.key("k")


@pytest.mark.parametrize("as_link", [False, True])
def test_what_git_can_check_out_is_no_entry(empty_cache, as_link):
    store.save("name", b"planted")
    elsewhere = (empty_cache / "name").rename(empty_cache / "elsewhere")
    if as_link:
        (empty_cache / "name").symlink_to(elsewhere)
    else:
        (empty_cache / "name").write_bytes(elsewhere.read_bytes())
    assert store.cached("name", lambda: b"made") == b"made"


def test_a_cache_that_others_could_read_is_closed_to_them():
    store.private_cache().chmod(0o777)
    store.cached("name", bytes)
    assert store.private_cache().stat().st_mode & 0o777 == 0o700


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "file"))
    assert store.cached("name", lambda: b"made") == b"made"


def test_a_user_without_a_home_needs_no_cache(monkeypatch):
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert store.cached("name", lambda: b"made") == b"made"


def test_turned_off_it_is_neither_read_nor_written_even_by_a_child():
    store.save("old", b"old")
    with store.turned_off():
        assert store.cached("old", lambda: b"made") == b"made"
        assert python("store.save('new', b'')").wait() == 0
    assert (store.load("old"), store.load("new")) == (b"old", None)


def test_it_stays_within_its_size_and_drops_what_was_used_longest_ago(empty_cache, monkeypatch):
    monkeypatch.setattr(store, "MOST_BYTES", 400_000)
    (foreign := store.private_cache() / "not ours").write_bytes(b"")
    store.save("used", b"used")
    os.utime(foreign, (0, 0))
    for number in range(100):
        store.save(f"n{number}", bytes(10_000))
        os.utime(empty_cache / f"n{number}", (1000 + number, 1000 + number))
        os.utime(empty_cache / "used", (0, 0))
        assert store.load("used")
        assert sum(entry.stat().st_size for entry in empty_cache.iterdir()) <= store.MOST_BYTES
    assert store.load("n80") and not store.load("n10") and foreign.exists()


def test_writers_that_race_and_are_killed_leave_a_whole_entry():
    code = "while True:\n  store.save('name', bytes([{}]) * 1_000_000); print(flush=True)"
    writers = [python(code.format(fill)) for fill in (1, 2)]
    whole = (b"\1" * 1_000_000, b"\2" * 1_000_000)
    try:
        for writer in writers:
            writer.stdout.readline()
        for writer in writers * 20:
            writer.send_signal(signal.SIGSTOP)  # What it leaves now is what a kill would.
            assert store.load("name") in whole
            writer.send_signal(signal.SIGCONT)
            time.sleep(0.001)
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert store.load("name") in whole


def test_a_full_disk_keeps_the_old_entry_and_no_draft(empty_cache):
    store.save("name", b"old")
    writer = python(
        "store.save('name', bytes(10_000))",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert writer.wait() == 0
    assert (store.load("name"), [entry.name for entry in empty_cache.iterdir()]) == (b"old", ["name"])
