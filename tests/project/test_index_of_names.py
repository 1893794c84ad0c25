import os
import random

import pytest

from compiler_core.analysis import Analysis
from compiler_core.project import file_search, scans
from compiler_core.project.index import module_file
from compiler_core.query import Cancelled
from compiler_core.xref.search import files_with


@pytest.fixture
def read(monkeypatch, empty_cache):
    """The names of the files that are read for the index. None of them counts as only just written."""
    names, read_bytes = [], scans.read_bytes
    monkeypatch.setattr(scans, "SETTLING_SECONDS", -1)
    monkeypatch.setattr(scans, "read_bytes", lambda path: names.append(path.name) or read_bytes(path))
    return names


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text)


def having(folder, name):
    return [path.name for path in files_with(Analysis(folder).db, name)]


def test_a_restart_reads_only_the_files_that_changed(tmp_path, read):
    write(tmp_path, a_f90="call one", b_f90="call two", c_f90="module m", d_f90="call one")
    assert having(tmp_path, "one") == ["a.f90", "d.f90"]
    assert module_file(Analysis(tmp_path).db, ("m", tmp_path / "a.f90")).name == "c.f90"
    read.clear()
    assert module_file(Analysis(tmp_path).db, ("m", tmp_path / "a.f90")).name == "c.f90"
    before = (tmp_path / "b.f90").stat()
    write(tmp_path, new="call one")
    os.utime((tmp_path / "new").replace(tmp_path / "b.f90"), ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "a.f90").unlink()
    assert (having(tmp_path, "one"), read) == (["b.f90", "d.f90"], ["b.f90"])


def test_a_file_that_was_only_just_written_is_read_again(tmp_path, read, monkeypatch):
    monkeypatch.setattr(scans, "SETTLING_SECONDS", 1000)
    write(tmp_path, a_f90="call one")
    assert (having(tmp_path, "one"), having(tmp_path, "two"), read) == (["a.f90"], [], ["a.f90"] * 2)


def test_indexing_ends_however_often_it_is_cancelled(tmp_path, read):
    write(tmp_path, a_f90="x", b_f90="y", c_f90="z")
    db = Analysis(tmp_path).db
    list(files_with(db, "x"))
    paths = sorted(map(str, tmp_path.iterdir()))
    read.clear()
    db.should_cancel = lambda: True
    for _ in paths:
        with pytest.raises(Cancelled):
            scans.scanned(db, "length", len, paths)
    assert (list(scans.scanned(db, "length", len, paths).values()), len(read)) == ([1, 1, 1], 3)


def test_the_index_never_hides_a_file_that_has_the_name(tmp_path, monkeypatch):
    chance = random.Random(0)
    gaps = ["", "", "", " ", "\t", "&\n&", "&\r\n ! c\n  &", "\n     1", "\n     $ ", "&\n!$omp&"]
    starts = ["", "call", "CALL ", "1.0_", "\n     x", "\n     ", "\n\t1", "x", "10 "]
    for number in range(300):
        name = "".join(chance.choice([letter, letter.upper()]) + chance.choice(gaps) for letter in "a2_b")
        include = f'\n#include "n{chance.randrange(300)}.h"\n' * (chance.random() < 0.3)
        text = (
            chance.choice(starts) + name * (chance.random() < 0.6) + chance.choice(["", "(", "c"]) + include
        )
        write(tmp_path, **{f"n{number}_{'fh'[number % 2]}": text})
    found = having(tmp_path, "a2_b")
    monkeypatch.setattr(file_search, "may_hold", lambda db, paths, text: paths)
    assert found == having(tmp_path, "a2_b") and 20 < len(found) < 130
