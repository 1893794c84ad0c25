"""Findings follow the other files, and an edit recomputes only what read it."""

import json

from compiler_core.analysis import Analysis
from compiler_core.pft.outline import file_units
from compiler_core.project.workspace import prefer_files
from compiler_core.sema.program import unit_scope
from tests.sema.marked import found_in, lines_of
from tests.source.reading import write

USER = lines_of("use m; implicit none; print *, a, b; end")


def module(names):
    return lines_of(f"module m; real {names}; end")


def undeclared(analysis, path):
    return [finding.message.split("`")[1] for finding in found_in(analysis, path)]


def test_a_module_is_added_changed_edited_and_deleted(tmp_path):
    write(tmp_path, {"user.f90": USER})
    analysis, user, other = Analysis(tmp_path), tmp_path / "user.f90", tmp_path / "lib" / "m.f90"
    assert undeclared(analysis, user) == []
    for declared, missing in ("ab", "ba"):
        write(tmp_path, {"lib/m.f90": module(declared)})
        analysis.files_changed([other])
        assert undeclared(analysis, user) == [missing]
    analysis.set_buffer(other, module("c"))
    assert undeclared(analysis, user) == ["a", "b"]
    analysis.set_buffer(other, None)
    assert undeclared(analysis, user) == ["a"]
    other.unlink()
    analysis.files_changed([other])
    assert undeclared(analysis, user) == []


def test_of_two_modules_the_built_one_wins_and_a_tie_is_unknown(tmp_path):
    write(tmp_path, {"src/user.f90": USER, "one/m.f90": module("a"), "two/m.f90": module("b")})
    analysis, user = Analysis(tmp_path), tmp_path / "src" / "user.f90"
    assert undeclared(analysis, user) == []
    (unseen,) = unit_scope(analysis.db, file_units(analysis.db, user)[0]).unseen
    assert "is in `one/m.f90` and `two/m.f90`; `exclude`" in unseen.reason
    commands = [{"directory": str(tmp_path), "file": "two/m.f90", "command": "gfortran -c two/m.f90"}]
    write(tmp_path, {"compile_commands.json": json.dumps(commands)})
    analysis.files_changed([tmp_path / "compile_commands.json"])
    assert undeclared(analysis, user) == ["a"]


def test_a_finding_in_an_included_file_points_at_both_places(tmp_path):
    write(tmp_path, {"a.F90": lines_of('implicit none; #include "body.h"; end'), "body.h": "\nx = 1\n"})
    (found,) = found_in(Analysis(tmp_path), tmp_path / "a.F90")
    assert (found.span.line, [(note.span.path.name, note.span.line) for note in found.related]) == (
        1,
        [("body.h", 1)],
    )


def test_an_edit_in_one_procedure_checks_no_other(tmp_path):
    source = "module m; implicit none; real a; contains; subroutine s; {}; end; subroutine t; a = 2; end; end"
    analysis, path, checked = Analysis(tmp_path), tmp_path / "a.f90", []
    analysis.set_buffer(path, lines_of(source.format("a = 1")))
    analysis.diagnostics(path)
    analysis.db.on_compute = lambda name, key: name == "unit_findings" and checked.append(key.name)
    analysis.set_buffer(path, lines_of(source.format("a = 1; a = b")))
    assert undeclared(analysis, path) == ["b"]
    assert checked == ["s"]


def test_files_that_are_given_come_before_the_workspace(tmp_path):
    write(tmp_path, {"root/user.f90": USER, "root/m.f90": module("a"), "outside/m.f90": module("b")})
    analysis = Analysis(tmp_path / "root")
    prefer_files(analysis.db, [tmp_path / "outside" / "m.f90"])
    assert undeclared(analysis, tmp_path / "root" / "user.f90") == ["a"]


def test_an_included_fragment_is_checked_through_its_includer(tmp_path):
    (tmp_path / "parts").mkdir()
    fragment, alone, main = tmp_path / "parts" / "Body.f90", tmp_path / "alone.f90", tmp_path / "main.f90"
    for path in (fragment, alone):
        path.write_text("x = y\n")
    main.write_text("program p\nimplicit none\nreal :: x\ninclude 'parts/Body.f90'\nend\n")
    analysis = Analysis(tmp_path)
    codes = [[finding.code for finding in analysis.diagnostics(path)] for path in (fragment, alone, main)]
    assert codes == [[], ["syntax-error"], ["undeclared-name"]]
