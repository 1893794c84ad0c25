import subprocess

import pytest

from compiler_core.results import Refusal
from tests.ide.project import Project
from tests.ide.test_navigation import SAME
from tests.tools import tool

RENAMED = [
    "directives",
    "hidden",
    "associate",
    "select type",
    "forall",
    "kind",
    "component",
    "type",
    "parent",
    "function",
]
RENAMED += ["result", "keyword", "common"]


@pytest.mark.parametrize("case", RENAMED)
def test_every_use_changes_and_the_result_compiles(tmp_path, case):
    project = Project(tmp_path, SAME[case])
    edits = project.ide.rename(project.cursor, "fresh")
    assert [edit.span for edit in edits] == project.marks
    project.path.write_text(project.edited(edits)["a.f90"])
    if case != "component":  # gfortran 12 cannot map a component of an element.
        subprocess.run([tool("gfortran"), "-fopenmp", "-fsyntax-only", "a.f90"], cwd=tmp_path, check=True)


def test_a_rename_crosses_files_and_keeps_other_names(tmp_path):
    project = Project(
        tmp_path, "module m; real ‸x; end", b_f90="use m, only: y => x; y = 1; end", c_f90="x = 1; end"
    )
    assert project.edited(project.ide.rename(project.cursor, "z")) == {
        "a.f90": "module m\nreal z\nend\n",
        "b.f90": "use m, only: y => z\ny = 1\nend\n",
    }


@pytest.mark.parametrize(
    ("source", "new", "why"),
    [
        ("#define SET(a) a = 1; real ‸x; SET(x); end", "y", "in a macro"),
        ("#define SET x = 1; real ‸x; end", "y", "in a macro"),
        ("#define y 1; real ‸x; end", "y", "is a macro"),
        ("real ‸x; include 'b.h'; end", "y", "included file"),
        ("real ‸x; include 'gone.h'; end", "y", "not found"),
        ("real ‸x; #if 0; x = 1; #endif; end", "y", "skips"),
        ("real ‸x; #if 0; real y; #endif; end", "y", "already"),
        ("real ‸x; #if 0; include 'b.h'; #endif; end", "y", "included file"),
        ("real ‸x; x = (; end", "y", "not certain"),
        ("module m; real ‸x; end; use gone; x = 1; end", "y", "not certain"),
        ("real ‸x; contains; subroutine s; use gone; x = 1; end subroutine; end", "y", "not found"),
        ("module m; type t; real ‸v; end type; end; use gone; a%v = 1; end", "y", "not certain"),
        ("real ‸x, y; end", "Y", "already"),
        ("real ‸x; y: do; end do y; end", "y", "already"),
        ("module m; real ‸x; end; use m; y: block; end block y; end", "y", "already"),
        ("module ‸m; end; module y; end", "y", "already"),
        ("real ‸x; x = sin(1.0); end", "sin", "already"),
        ("real ‸x; block; real y; x = y; end block; end", "y", "already"),
        ("module m; real ‸x; end; use m; y = 1; end", "y", "already"),
        ("type t; real ‸v, y; end type; end", "y", "already"),
        (
            "module m; type t; real ‸v; end type; end; use m; type, extends(t) :: u; real y; end type; end",
            "y",
            "already",
        ),
        ("type t(k); integer, len :: ‸k; end type; end", "y", "not certain"),
        ("intrinsic ‸sin; end", "y", "not declared in the workspace"),
        ("character(3) ‸f, c; c = f(1); end", "y", "other code"),
        ("subroutine s; entry ‸e; end", "y", "not supported"),
        ("type t; sequence; real ‸v; end type; end", "y", "other definitions"),
        ("type, bind(c) :: ‸t; real v; end type; end", "y", "other definitions"),
        ("function f(); real ‸e; entry e(); end", "y", "not supported"),
        ("real ‸x; !$acc update device(x); end", "y", "not OpenMP's"),
        ("real ‸x; !DIR$ attributes align: 64 :: x; end", "y", "not OpenMP's"),
        ("‸x = 1; end", "i", "first letter"),
        ("real ‸x; end", "1x", "a name is"),
        ("real ‸x; namelist /g/ x; end", "y", "namelist"),
        ("module m; real, bind(c) :: ‸x; end", "y", "known to C"),
        ("subroutine ‸s; end", "y", "other code"),
        ("use omp_lib; i = ‸omp_get_num_teams(); end", "y", "not declared in the workspace"),
        ("module m; real x; end; use m, only: z => x; ‸z = 1; end", "y", "another name"),
        (SAME["binding"], "y", "type-bound"),
        (SAME["generic"], "y", "generic"),
        (
            "module m; !$omp declare reduction(r : real : f(omp_out)); contains; subroutine ‸f(a); end; end",
            "y",
            "not certain",
        ),
        ("real ‸x; x = " + " " * 125 + "x; end", "longer", "column 132"),
    ],
)
def test_what_is_not_certain_is_refused(tmp_path, source, new, why):
    project = Project(tmp_path, source, "a.F90", b_h="x = 1")
    with pytest.raises(Refusal, match=why):
        project.ide.rename(project.cursor, new)


@pytest.mark.parametrize(
    ("source", "others"),
    [
        ("real ‸x; #ifdef GPU; «X» = t%x + len('x') ! x; #endif; end", {}),
        ("real ‸data; !$acc data copy(a, &; !$acc& «data») ! data; !$acc end data; end", {}),
        ('real ‸x; #if 0; print *, "x &; ! x; &x", «x», "x"; #endif; end', {}),
        ('real ‸x; print *, "a &; #if 1; &b"; #else; &x", «x»; #endif; end', {}),
        ("module m; real ‸x; end", {"b_F": "#if 0;       use m;       print *, 'x;      &x', «x»; #endif"}),
        ("real ‸x; #ifdef GPU; !$acc update self(«x»); !$omp target update to(«x»); #endif; end", {}),
        ("module m; real ‸x; end", {"b_F90": "#ifdef GPU; use m, only: «x»; «x» = 1; end; #endif"}),
        ("module m; real ‸x; end", {"b_F": "#ifdef GPU; c x;       use m;       «x» = 1;       end; #endif"}),
        ("module m; real ‸x; end", {"b_F90": "real x; #ifdef GPU; x = 1; #endif; !$acc update self(x); end"}),
        (
            "module m; real ‸x; end",
            {"b_F90": "#ifdef GPU; use m; #else; real x; #endif; #ifdef GPU; «x» = 1; #endif; end"},
        ),
        (
            "module m; real ‸x; end",
            {"old_f90": "use m; «x» = 1; contains; subroutine s(x); x = 1; end subroutine; end"},
        ),
        ("module m; real ‸x; end", {"old_f90": "module m; real «x»; end"}),
        (
            "type t; real ‸v; end type; type u; real v; end type; type(u) b(2); "
            "!$acc update self(b(1)%v); end",
            {},
        ),
        ("type t; real ‸v; end type; type(t) a; real v; !$acc update self(a%«v», v); end", {}),
        (
            "module m; contains; subroutine s(‸n); integer n; !$acc update self(«n»); end subroutine; "
            "subroutine r(n); !$acc update self(n); "
            "#if 0; n = 1; call s(«n»=n); #endif; end subroutine; end",
            {},
        ),
    ],
)
def test_text_that_is_not_analysed_needs_confirmation(tmp_path, source, others):
    (tmp_path / "omp-lsp.toml").write_text('exclude = ["old.f90"]')
    project = Project(tmp_path, source, "a.F90", **others)
    edits = project.ide.rename(project.cursor, "y", can_ask=True)
    assert [edit.span for edit in edits if edit.doubt] == project.marks
    if project.marks:
        with pytest.raises(Refusal, match="cannot ask"):
            project.ide.rename(project.cursor, "y")


@pytest.mark.parametrize(
    ("others", "why"),
    [
        ({"old_F90": 'use m; #include "old.h"; end', "old_h": "rho = 0"}, "included"),
        (
            {"b_F90": '#if 0; use m; #include "b.h"; end; #endif', "b_h": "include 'c.h'", "c_h": "rho = 0"},
            "included",
        ),
        ({"b_F90": 'use m; #include "b.h"; end', "b_h": "#ifdef GPU; rho = 0; #endif"}, "included"),
        ({"b_F90": 'use m; #include "b.h"; end', "b_h": "!$acc update self(rho)"}, "included"),
        (
            {
                "b_F90": '#include "b.h"; use m; #if 0; R = 0; #endif; end',
                "b_h": "#define R S; #define S rho",
            },
            "macro",
        ),
        ({"b_F90": "#define R \\;  rho; use m; #if 0; R = 0; #endif; end"}, "macro"),
        ({"b_F90": "#if 0; use m; r&; ! why; &ho = 0; end; #endif"}, "split"),
        ({"b_F": "#if 0;       use m;       r ho = 0;       end; #endif"}, "split"),
        ({"b_F": "#if 0;       use m;       r;      &ho = 0;       end; #endif"}, "split"),
        ({"b_f": "      use m;       r ho = 0;       end"}, "split"),
    ],
)
def test_an_unread_use_that_cannot_be_changed_is_refused(tmp_path, others, why):
    (tmp_path / "omp-lsp.toml").write_text('exclude = ["old.*"]')
    project = Project(tmp_path, "module m; real ‸rho; end", **others)
    with pytest.raises(Refusal, match=why):
        project.ide.rename(project.cursor, "density", can_ask=True)


def test_a_name_that_two_versions_of_a_module_have_is_refused(tmp_path):
    project = Project(
        tmp_path, "module m; real ‸x; end", b_f90="module m; real x; end", c_f90="use m; x = 1; end"
    )
    with pytest.raises(Refusal, match="other version of `m`"):
        project.ide.rename(project.cursor, "y")


def test_a_file_whose_only_use_is_split_is_not_missed(tmp_path):
    project = Project(tmp_path, "module m; real ‸grid; end", b_f90="use m; gr&;   &id = 1; end")
    with pytest.raises(Refusal, match="split"):
        project.ide.rename(project.cursor, "mesh")


def test_fixed_form_lines_keep_within_their_columns(tmp_path):
    project = Project(tmp_path, "      real ‸x;       x =" + " " * 62 + "1;       end", "a.f")
    assert len(project.ide.rename(project.cursor, "y")) == 2
    with pytest.raises(Refusal, match="column 72"):
        project.ide.rename(project.cursor, "yy")
    project = Project(tmp_path, "      character*80 ‸c;       c = 'a;      &b';       end", "a.f")
    with pytest.raises(Refusal, match="column 72"):
        project.ide.rename(project.cursor, "cc")
