"""What a new user is told about a project that has no settings, and what `init` makes of it."""

import json
import tomllib
from pathlib import Path

import pytest

from compiler_core.survey.first_configuration import insertion

LOOP = "do i = 1, 9\na(i) = 0\nend do\n"
TARGET = "!$omp target teams distribute parallel do\n"


def procedure(body, uses="", name="s"):
    return f"subroutine {name}(a)\n{uses}\nimplicit none\nreal :: a(9)\ninteger :: i\n{body}end subroutine\n"


def guarded(condition, text=TARGET):
    return f"#if {condition}\n{text}#endif\n"


def initialised(omp_lsp, files, line="init"):
    status, _, err = omp_lsp(line, {".git/HEAD": "", **files})
    assert status == 0
    return tomllib.loads(Path("omp-lsp.toml").read_text()), err


def lowered(omp_lsp):
    return [not kernel["unsupported"] for kernel in omp_lsp("kernels . --format json").json()]


SHARE = "#ifdef GPU\n#define SHARE target teams loop\n#else\n#define SHARE parallel do\n#endif\n"
HIDDEN = {
    "skipped": {"a.F90": procedure(guarded("defined(GPU)") + LOOP)},
    "whole file": {"a.F90": guarded("defined(GPU)", procedure(TARGET + LOOP))},
    "name in a macro": {"a.F90": SHARE + procedure("!$omp SHARE\n" + LOOP)},
    "macro in a header": {"m.h": SHARE, "a.F90": '#include "m.h"\n' + procedure("!$OMP SHARE\n" + LOOP)},
    "line in a macro": {
        "m.h": "#ifdef GPU\n#define KERNEL(x) !$omp target teams loop x\n#else\n#define KERNEL(x)\n#endif\n",
        "a.F90": '#include "m.h"\n' + procedure("KERNEL(map(a))\n" + LOOP),
    },
    "included": {"k.inc": guarded("GPU") + LOOP, "a.F90": procedure('#include "k.inc"\n')},
    "fixed form": {
        "a.F": "      program s\n#if GPU\nC$OMP TARGET\n      a = 1\nC$OMP END TARGET\n#endif\n      end\n"
    },
}


@pytest.mark.parametrize("files", HIDDEN.values(), ids=HIDDEN)
def test_a_hidden_region_is_named_and_init_turns_it_on(omp_lsp, files):
    for command in ("check", "kernels"):
        status, out, err = omp_lsp(f"{command} . --format json", files)
        assert (status, "switched off" in out) == (0, False)
        assert "1 target region is switched off; define `GPU`" in err
    assert initialised(omp_lsp, files)[0]["extra_defines"] == ["GPU"]
    assert lowered(omp_lsp) == [True] and "switched off" not in omp_lsp("check .").err


def test_one_macro_is_preferred_to_two_and_a_variant_is_left_alone(omp_lsp):
    variants = f"#ifdef OTHER\n{TARGET}#else\n!$omp target teams loop\n#endif\n"
    conditions = ("defined(A) || defined(B)", "defined(C) || defined(B)", "0")
    files = {"a.F90": procedure("".join(guarded(text) + LOOP for text in conditions) + variants + LOOP)}
    assert "2 target regions are switched off; define `B`" in omp_lsp("check .", files).err
    assert initialised(omp_lsp, files)[0]["extra_defines"] == ["B"]


def test_a_file_that_includes_itself_for_the_device_hides_nothing(omp_lsp):
    text = procedure(guarded("AGAIN") + LOOP, name="NAME")
    again = '#ifndef AGAIN\n#define AGAIN 1\n#define NAME t\n#include "a.F90"\n#endif\n'
    assert "switched off" not in omp_lsp("kernels .", {"a.F90": text + again}).err


def test_init_also_turns_on_what_the_regions_need(omp_lsp):
    files = {
        "m.F90": guarded("defined(WITH_M)", "module m\nreal, parameter :: c = 1\nend module\n"),
        "k.F90": f"module k\n{guarded('DOUBLE', 'integer, parameter :: wp = 8' + chr(10))}end module\n",
        "a.F90": guarded("MACHINE == 2", "#define HOW schedule(static)\n")
        + procedure(
            f"{TARGET[:-1]} HOW\ndo i = 1, NX\na(i) = c*NY*1.0_wp\nend do\n", "use m\nuse k, only: wp"
        ),
        "Makefile": "#NX = 1\nNX ?= 9\nFLAGS = -DNX=$(NX) -DNY=$(shell nproc)\n",
    }
    assert "`m` is switched off in `m.F90`; define `WITH_M`" in omp_lsp("check .", files).err
    written, err = initialised(omp_lsp, files)
    assert sorted(written["extra_defines"]) == ["DOUBLE", "MACHINE=2", "NX=9", "WITH_M"]
    assert "give them in `extra_defines`: `NY`" in err
    assert [kernel["unsupported"] for kernel in omp_lsp("kernels . -DNY=2 --format json").json()] == [[]]


def test_init_keeps_the_build_s_flags_and_never_overwrites(omp_lsp):
    entry = {"directory": ".", "file": "a.F90", "command": "f95 -DN=9 -fbackslash"}
    files = {
        "a.F90": procedure(guarded("GPU") + LOOP.replace("9", "N")),
        "compile_commands.json": json.dumps([entry]),
    }
    written, _ = initialised(omp_lsp, files, 'init -DS="\\ -Iinc')
    assert written == {"extra_defines": ['S="\\', "GPU"], "extra_include": ["inc"]}
    assert lowered(omp_lsp) == [True] and "-fbackslash; these flags" in omp_lsp("doctor").out
    status, _, err = omp_lsp("init", {"omp-lsp.toml": "# mine"})
    assert (status, Path("omp-lsp.toml").read_text()) == (2, "# mine") and "is there already" in err


def module(name, value="1"):
    return f"module {name}\nreal, parameter :: {name}_value = {value}\nend module\n"


USER = procedure(TARGET + LOOP.replace("= 0", "= m_value"), "use m")


@pytest.mark.parametrize(
    ("files", "said", "lowers"),
    [
        ({}, "did not find 1 module: `m`; where a kernel or a check needs one, a small stub", False),
        (
            {"M.f90": module("m"), "old.f90": module("m", "2")},
            "taken from `M.f90`, and not from `old.f90`",
            True,
        ),
        (
            {"x.f90": module("m"), "y.f90": module("m", "2")},
            "`m` is in `x.f90` and `y.f90`; `exclude`",
            False,
        ),
        ({"x.f90": module("m"), "y.f90": module("m")}, "", True),
        ({"m.F90": guarded("OLD", module("m")), "y.f90": module("m", "2")}, "", True),
        ({"m.fypp": module("m")}, "`m` is in `m.fypp`, which fypp must generate first", False),
        ({"m.f90": module("m"), "m.fypp": "", "k.fypp": ""}, "did not read 1 template: `k.fypp`", True),
    ],
)
def test_modules_that_are_missing_or_there_twice(omp_lsp, files, said, lowers):
    err = omp_lsp("check . --format json", {"a.f90": USER, **files}).err
    assert said in err and bool(said) == ("warning" in err)
    assert lowered(omp_lsp) == [lowers]


def test_init_takes_the_copy_that_lies_with_the_other_modules(omp_lsp):
    files = {"app/a.f90": USER.replace("use m", "use m\nuse n"), "old/m.f90": module("m", "2")}
    written, err = initialised(omp_lsp, {**files, "lib/m.f90": module("m"), "lib/n.f90": module("n")})
    assert (written["extra_include"], lowered(omp_lsp), "warning" in err) == (["lib"], [True], False)


@pytest.mark.parametrize(
    "use", ["use absent", "use absent, only: c_int, real64, omp_get_team_num", "use ours"]
)
def test_intrinsic_names_arrive_through_a_missing_module(omp_lsp, use):
    body = TARGET + LOOP.replace("= 0", "= real(omp_get_team_num() + 1_c_int, real64)")
    omp_lsp("check .", {"ours.f90": "module ours\nuse absent\nend module\n", "a.f90": procedure(body, use)})
    assert lowered(omp_lsp) == [True]


def test_a_declaration_wins_over_a_presumed_name(omp_lsp):
    inner = procedure(TARGET + LOOP.replace("= 0", "= c_int"), "use absent")
    text = f"module m\nreal :: c_int\ncontains\n{inner}end\n"
    [kernel] = omp_lsp("kernels . --format json", {"a.f90": text}).json()
    assert "c_int" in [variable["name"] for variable in kernel["variables"]]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# x\r\n[rules]\r\n",
        'extra_defines = [ # c\n"B"]',
        "extra_defines = []",
        "[configurations.a]\nextra_defines = []",
    ],
)
def test_macros_are_added_to_any_layout_of_the_file(text):
    offset, inserted = insertion(text, ["A"])
    assert tomllib.loads(text[:offset] + inserted + text[offset:])["extra_defines"][0] == "A"
    assert insertion(text + "\n= broken", ["A"]) is None


@pytest.mark.parametrize("items", ['"A=1"', '"A=1",', '"A=1", "B=]" # ]\n'])
def test_a_macro_s_new_value_goes_after_its_old_one(items):
    text = f"extra_defines = [{items}]\n[rules]\n"
    offset, inserted = insertion(text, ["A=3"])
    assert tomllib.loads(text[:offset] + inserted + text[offset:])["extra_defines"][-1] == "A=3"


def test_init_writes_control_characters_as_toml_takes_them(omp_lsp):
    written, _ = initialised(omp_lsp, {}, "init -DA=\x7f\x01")
    assert written["extra_defines"] == ["A=\x7f\x01"]


@pytest.mark.parametrize(
    ("condition", "advice"),
    [("_OPENMP >= 202411", 'set `openmp_version = "6.0"`'), ("_OPENMP > 202111", "another `openmp_version`")],
)
def test_a_region_for_another_openmp_names_the_setting(omp_lsp, condition, advice):
    assert advice in omp_lsp("kernels .", {"a.F90": procedure(guarded(condition) + LOOP)}).err


UNKNOWN_KIND = """\
subroutine s(a, b, n, total)
  use absent
  real(wp) :: a(n), x, total, first
  real :: b(n), second
  common /pair/ first, second
  !$omp target teams distribute parallel do map(to: a, /pair/) map(from: b(1:absent_size)) reduction(+: total)
  do i = 1, n
    total = total + a(i) + first + second
    b(i) = 0
  end do
  !$omp target map(from: x)
  x = 1
  !$omp end target
  print *, total, x, b
end subroutine
"""


def test_clauses_hold_for_variables_whose_kind_is_in_a_missing_module(omp_lsp):
    assert omp_lsp("check . --format json", {"a.f90": UNKNOWN_KIND}).json() == []
    kernels = omp_lsp("kernels . --format json").json()
    assert {
        row["name"]: row["treatment"]
        for kernel in kernels
        for row in kernel["variables"]
        if row["name"] not in ("i", "n")
    } == {
        **dict.fromkeys(("a", "first", "second"), "map(to)"),
        **dict.fromkeys(("b", "x"), "map(from)"),
        "total": "map(tofrom)",
    }
    reasons = [reason["message"] for kernel in kernels for reason in kernel["unsupported"]]
    assert reasons and all("`absent` was not found" in reason for reason in reasons)
