import json

import pytest

from compiler_core.project import limits
from compiler_core.project.file_search import files_where
from compiler_core.project.includes import include_file
from compiler_core.project.index import module_file, procedure_files, submodule_file
from compiler_core.project.quick_scan import defined_names
from compiler_core.project.workspace import file_text, files_changed, fortran_files, set_buffer
from compiler_core.query import Cancelled
from tests.project.test_settings import opened
from tests.source.reading import write

MODULE = "module m\nend module m\n"


@pytest.mark.parametrize(
    ("text", "modules", "procedures"),
    [
        (b"\xef\xbb\xbfMODULE\tM ! note\r\nend module x\r", {"m"}, set()),
        (b"! module a\nc module b\nprint *, 'module c'\nend; module d; end", {"d"}, set()),
        (b"module & ! note\n  lo&\n  &ng", {"long"}, set()),
        (b"      MODULE M".ljust(72) + b"ABC00010\n", {"m"}, set()),
        (b"submodule (m:parent) s\nmodule procedure p\nmodule subroutine q()", {"m:s"}, {"p", "q"}),
        (b"pure real(kind=8) function f(x)\nend function g\nentry e\nc subroutine h", set(), {"f", "e"}),
        (b"      subroutine\n     &  s(a)", set(), {"s"}),
    ],
)
def test_a_quick_scan_finds_modules_and_procedures(text, modules, procedures):
    assert (defined_names(text, "module"), defined_names(text, "procedure")) == (modules, procedures)


@pytest.mark.parametrize(
    ("defining", "expected"),
    [
        (["a/b/main.f90", "a/b/m.f90"], "a/b/main.f90"),
        (["a/b/m.f90", "a/m.f90"], "a/b/m.f90"),
        (["a/c/m.f90", "d/m.f90"], "a/c/m.f90"),
        (["c/m.f90", "d/m.f90"], None),
        (["a/b/m.f90", "a/b/n.f90", "m.f90"], "a/b/m.f90"),
        (["a/b/k.f90", "a/b/n.f90", "m.f90"], None),
        ([".hidden/m.f90", "m.txt"], None),
    ],
)
def test_the_nearest_module_wins(tmp_path, defining, expected):
    db = opened(tmp_path, {name: f"{MODULE}\n! {name}" for name in defining})
    assert module_file(db, ("M", tmp_path / "a/b/main.f90")) == (expected and tmp_path / expected)


def test_the_build_wins_over_nearness(tmp_path):
    commands = json.dumps([{"directory": str(tmp_path), "file": "far/m.f90", "command": "f95"}])
    db = opened(tmp_path, {"m.f90": MODULE, "far/m.f90": MODULE, "compile_commands.json": commands})
    assert module_file(db, ("m", tmp_path / "main.f90")) == tmp_path / "far/m.f90"


def test_submodules_and_procedures(tmp_path):
    db = opened(tmp_path, {"a/s.f90": "submodule (m) s\nmodule procedure p", "b/p.f": "      subroutine p"})
    assert submodule_file(db, ("m", "s", tmp_path / "main.f90")) == tmp_path / "a/s.f90"
    assert procedure_files(db, ("p", tmp_path / "b/main.f90")) == (tmp_path / "b/p.f", tmp_path / "a/s.f90")


def test_the_index_follows_buffers_and_the_disk(tmp_path):
    db = opened(tmp_path, {"lib/a.f90": MODULE})
    first, second, key = tmp_path / "lib/a.f90", tmp_path / "lib/b.f90", ("m", tmp_path / "main.f90")
    assert module_file(db, key) == first
    set_buffer(db, first, "module other")
    files_changed(db, [first])
    assert module_file(db, key) is None
    set_buffer(db, second, MODULE)
    assert module_file(db, key) == second
    set_buffer(db, second, None)
    set_buffer(db, first, None)
    assert (module_file(db, key), file_text(db, first)) == (first, MODULE)
    write(tmp_path, {"lib/a.f90": "", "lib/b.f90": MODULE})
    files_changed(db, [first, second])
    assert (module_file(db, key), file_text(db, second)) == (second, MODULE)
    (tmp_path / "lib").rename(tmp_path / "moved")
    files_changed(db, [tmp_path / "lib", tmp_path / "moved"])
    assert (module_file(db, key), file_text(db, second)) == (tmp_path / "moved/b.f90", None)


def test_a_file_that_comes_back_is_found_again(tmp_path):
    db = opened(tmp_path, {"m.f90": MODULE, "other.f90": "module other"})
    path, main = tmp_path / "m.f90", tmp_path / "main.f90"
    assert module_file(db, ("missing", main)) is None
    path.unlink()
    files_changed(db, [path])
    assert module_file(db, ("other", main)) == tmp_path / "other.f90"
    path.write_text(MODULE)
    files_changed(db, [path])
    assert module_file(db, ("m", main)) == path


def test_a_replaced_folder_is_read_again(tmp_path):
    db = opened(tmp_path, {"lib/a.f90": "module old"})
    path, key = tmp_path / "lib/a.f90", ("m", tmp_path / "lib/main.f90")
    assert (module_file(db, key), file_text(db, path)) == (None, "module old")
    path.write_text(MODULE)
    files_changed(db, [tmp_path / "lib"])
    assert (module_file(db, key), file_text(db, path)) == (path, MODULE)


def test_a_keystroke_looks_only_at_the_edited_file(tmp_path):
    db = opened(tmp_path, {"lib/m.f90": MODULE})
    main = tmp_path / "main.f90"
    set_buffer(db, main, "use m")
    module_file(db, ("m", main))
    computed = []
    db.on_compute = lambda name, key: computed.append(key)
    set_buffer(db, main, "use m\nx = 1")
    assert module_file(db, ("m", main)) == tmp_path / "lib/m.f90"
    assert set(computed) == {("module", main)}


def test_the_search_stops_at_its_limit_but_still_sees_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WORKSPACE_ENTRIES", 2)
    db = opened(tmp_path, {"a/b/c/m.f90": MODULE})
    assert module_file(db, ("m", tmp_path / "main.f90")) is None
    assert module_file(db, ("m", tmp_path / "a/b/c/main.f90")) == tmp_path / "a/b/c/m.f90"


def test_equal_copies_of_an_include_are_not_ambiguous(tmp_path):
    db = opened(tmp_path, {"a/x.h": "integer i", "b/x.h": "integer i"})
    main = tmp_path / "main.f90"
    assert include_file(db, ("x.h", main, main)) == tmp_path / "a/x.h"


def test_fortran_files(tmp_path):
    kept = ["a.F90", "src/build/b.f", "src/é c.f90"]
    left = ["build/a.f90", ".git/a.f90", "src/old_a.f90", "src/gen/deep/a.f90", "notes.txt"]
    toml = 'exclude = ["build/**", "old_*", "**/gen"]'
    db = opened(tmp_path, {**dict.fromkeys(kept + left, ""), "omp-lsp.toml": toml})
    for link, target in {"src/up": "..", "alias": "src", "loop": "loop", "gone.f90": "nowhere"}.items():
        (tmp_path / link).symlink_to(target)
    assert fortran_files(db, tmp_path) == [tmp_path / name for name in kept]


@pytest.mark.parametrize(
    ("existing", "expected"),
    [
        (["a/b/x.h", "inc/x.h"], "a/b/x.h"),
        (["a/x.h", "inc/x.h"], "inc/x.h"),
        (["c/d/x.h"], "c/d/x.h"),
        (["a/c/x.h", "c/x.h"], "a/c/x.h"),
        (["c/x.h", "d/e/x.h"], None),
    ],
)
def test_include_search(tmp_path, existing, expected):
    db = opened(tmp_path, {name: f"! {name}" for name in existing}, include=[tmp_path / "inc"])
    main = tmp_path / "a/b/main.f90"
    assert include_file(db, ("x.h", main, main)) == (expected and tmp_path / expected)


def test_a_name_typed_in_the_middle_of_a_long_file_is_found_and_then_lost(tmp_path):
    db, path, padding = opened(tmp_path, {}), tmp_path / "a.f90", "! subroutine padding\n" * 1000
    for name, is_found in [("p", True), ("p ", True), ("pq", False), ("&\n p", True), ("", False)]:
        set_buffer(db, path, f"subroutine first\n{padding}subroutine {name}\n{padding}")
        assert procedure_files(db, ("p", path)) == (path,) * is_found
        assert procedure_files(db, ("first", path)) == (path,)


def test_an_interrupted_search_reads_no_file_again_until_the_disk_changes(tmp_path):
    def search():
        found = files_where(db, "x", lambda data: read.append(data) or data == b"x", "")
        return [path.name for path in found]

    db, read = opened(tmp_path, {"a.f90": "x", "b.f90": "y", "c.f90": "x"}), []
    db.should_cancel = lambda: len(read) == 2
    with pytest.raises(Cancelled):
        search()
    db.should_cancel = bool
    assert (search(), len(read)) == (["a.f90", "c.f90"], 3)
    write(tmp_path, {"b.f90": "x"})
    files_changed(db, [tmp_path / "b.f90"])
    set_buffer(db, tmp_path / "a.f90", "y")
    assert search() == ["b.f90", "c.f90"]
