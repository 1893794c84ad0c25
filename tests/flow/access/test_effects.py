"""Summaries of procedures, through the call graph."""

from compiler_core.analysis import Analysis
from compiler_core.flow.access.effects import procedure_effects
from compiler_core.pft.outline import file_units


def summary(folder, name, **files):
    for stem, text in files.items():
        path = folder / f"{stem.replace('__', '/')}.f90"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace("; ", "\n") + "\n")
    db = Analysis(folder).db
    [unit] = (unit for unit in file_units(db, folder / "main.f90") if unit.name == name)
    found = procedure_effects(db, unit)
    return found.is_opaque, {f"{effect.mode} {effect.place}" for effect in found.effects}


def test_mutual_recursion_reaches_a_fixed_point(tmp_path):
    main = (
        "recursive subroutine f(a, b, c); a = 1; call g(b, c, a); end; "
        "recursive subroutine g(a, b, c); call f(a, b, c); end"
    )
    assert summary(tmp_path, "f", main=main) == (False, {"write a", "write b", "write c"})


def test_recursion_down_a_list_or_along_an_array_ends(tmp_path):
    main = (
        "module m; type node; real v; type(node), pointer :: next; end type; contains; "
        "recursive subroutine f(p, a, i); type(node) p; real a(9); "
        "call f(p%next, a, i + 1); p%v = a(i); end subroutine; end module"
    )
    is_opaque, effects = summary(tmp_path, "f", main=main)
    assert not is_opaque
    assert {"write p%v", "write p%next%v", "read a"} <= effects


def test_externals_are_followed_through_any_number_of_files(tmp_path):
    links = {f"f{n}": f"subroutine s{n}(x); call s{n + 1}(x); end" for n in range(1, 5)}
    files = {"main": "subroutine s0(x); call s1(x); end", "last": "subroutine s5(x); x = 1; end", **links}
    assert summary(tmp_path, "s0", **files) == (False, {"write x"})


def test_the_nearest_of_two_externals_is_taken(tmp_path):
    files = {"near": "subroutine g(x); x = 1; end", "far__g": "subroutine g(x); y = x; end"}
    assert summary(tmp_path, "f", main="subroutine f(x); call g(x); end", **files) == (False, {"write x"})


def test_an_external_beside_another_main_program_is_not_taken(tmp_path):
    files = {
        "main": "subroutine f(x); call g(x); end; program p; end",
        "q": "subroutine g(x); end; program q; end",
    }
    assert summary(tmp_path, "f", **files) == (True, {"escape x"})


def test_a_submodule_and_a_binding_with_one_definition_are_followed(tmp_path):
    files = {
        "main": "subroutine f(o, x); use m; class(t) o; call o%set(x); end",
        "m": "module m; type t; contains; procedure :: set; end type; interface; "
        "module subroutine set(o, x); class(t) o; end subroutine; end interface; end module",
        "body": "submodule (m) body; contains; module procedure set; x = 1; end procedure; end submodule",
    }
    assert summary(tmp_path, "f", **files) == (False, {"write x"})
