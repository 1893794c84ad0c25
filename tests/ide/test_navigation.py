import pytest

from tests.ide.project import Project, start_of

# Every use of one thing is marked, and the cursor is on its declaration.
SAME = {
    "directives": "subroutine s(«a», n); real :: «‸A»(n); !$omp target map(to: «a»(1:n)) &"
    "; !$omp& if(«a»(1) > 0)"
    "; «a» = 0; !$omp end target; end; subroutine t(a); a = 1; end",
    "end directive": "real «‸x»; !$omp single; «x» = 1; !$omp end single copyprivate(«x»); end",
    "implicit": "program p; «‸k» = 1; call s; contains; subroutine s; print *, «k»; end subroutine; end",
    "hidden": "real «‸x»; block; real x; x = 1; end block; associate (x => «x»); x = 2"
    "; end associate; «x» = 3; end",
    "associate": "real x; associate («‸x» => x); «x» = 2; end associate; x = 3; end",
    "select type": "class(*), pointer :: p; select type («‸q» => p); type is (real); «q» = 1; class default"
    "; n = sizeof(«q»); end select; end",
    "forall": "integer «‸i»; real a(3); forall («i» = 1:3); a(«i») = 0; end forall"
    "; a = [(«i», «i» = 1, 3)]; end",
    "typed index": "real i, a(3); do concurrent (integer :: «‸i» = 1:3); a(«i») = 0; end do; i = 1; end",
    "kind": "integer, parameter :: «‸wp» = 8; real(«wp») :: x = 1.0_«wp»; end",
    "component": "type t; real «‸v»; end type; type, extends(t) :: u; end type; type w; real v; end type"
    "; type(u) a(2); type(w) b; real v; a(1)%«v» = b%v + v; a(2)%t = t(«v»=v)"
    "; !$omp target update to(a(1) % «v»); end",
    "type": "type «‸t»; type(«t»), pointer :: next; end type «t»; type(«t») x; x = «t»(null()); end",
    "parent": "type «‸t»; real v; end type; type, extends(«t») :: u; end type; type(u) x"
    "; x = u(«t»=«t»(1.0)); x%«t»%v = 1; end",
    "function": "module m; contains; function «‸f»(x); real «f»; «f» = x; end function «f»"
    "; subroutine s; y = «f»(1.0); end subroutine; end",
    "result": "function f() result(«r»); real «‸r»; «r» = 1; end",
    "keyword": "module m; contains; subroutine s(«n»); integer «‸n»; end subroutine"
    "; subroutine t(n); call s(«n»=n); end subroutine; end",
    "binding": "module m; type t; contains; procedure :: «go»; end type; contains"
    "; subroutine «‸go»(x); class(t) x"
    "; call x%«go»(); end subroutine; end",
    "generic": "module m; interface «‸g»; module procedure a; end interface «g»; contains"
    "; subroutine a; call «g»"
    "; end subroutine; end",
    "external": "program p; real «f»; x = «f»(1); end; subroutine s; interface; function «f»(i)"
    "; real «f»; end"
    "; end interface; x = «f»(2); end; real function «‸f»(i); «f» = i; end",
    "iterator": "real a(9); !$omp task depend(iterator(«‸i» = 1:9), in: a(«i»)); i = 1; !$omp end task; end",
    "mapper": "module m; type t; real «‸v»; end type; !$omp declare mapper(t :: x) map(x%«v»); end",
    "common": "real «‸c»; common /c/ «c»; !$omp threadprivate(/c/); end",
    "beside an error": "real «‸x»; y = (; do i = 1, 2; «x» = 1; end",
}


def check_same(project):
    declaration = next(span for span in project.marks if start_of(span) == project.cursor)
    for span in project.marks:
        assert project.ide.definition(start_of(span)) == declaration
        assert project.references(start_of(span)) == project.marks
        here = [mark for mark in project.marks if mark.path == span.path]
        assert [highlight.span for highlight in project.ide.highlights(start_of(span))] == here
    assert declaration not in project.references(project.cursor, with_declaration=False)


@pytest.mark.parametrize("case", SAME)
def test_each_use_leads_to_the_declaration_and_to_the_others(tmp_path, case):
    check_same(Project(tmp_path, SAME[case]))


def test_names_are_followed_through_modules(tmp_path):
    files = {
        "b_f90": "module b; integer, parameter :: «‸n» = 1; end",
        "c_f90": "module c; use b; private; public «n»; end",
        "d_f90": "module d; integer n; end; subroutine s; use d; n = 1; end",
    }
    check_same(Project(tmp_path, "use c; print *, «n»; end", **files))
    check_same(Project(tmp_path, "use «b»; end", b_f90="module «‸b»; end module «b»", c_f90=""))


def test_references_include_other_names_given_by_use(tmp_path):
    project = Project(
        tmp_path, "use b, k => «n»; n = «k»; end".replace("k =>", "«k» =>"), b_f90="module b; real «‸n»; end"
    )
    assert [project.references(start_of(span)) for span in project.marks] == [project.marks] * 4


def test_fixed_form(tmp_path):
    source = "      REAL «‸X»; C X; C$OMP PARALLEL; C$OMP+ PRIVATE(«X»);       Y = 1 +;      & «X»"
    source += "; C$OMP END PARALLEL;       END"
    check_same(Project(tmp_path, source, "a.f"))


def test_fixed_form_needs_no_blank_before_a_name(tmp_path):
    module = "      MODULE M;       INTEGER «‸K»;       END"
    user = "      USE M;       Y = 1 +;      1«K»;       END"
    check_same(Project(tmp_path, module, "a.f", b_f=user, c_f=user.replace("1«", "$«")))
    check_same(Project(tmp_path, "      INTEGER«‸K»;       DO10«K»=1,2;    10 CONTINUE;       END", "a.f"))


def test_included_files_and_macros(tmp_path):
    project = Project(tmp_path, "include 'b.h'; ‸x = 1; end", b_h="! x; real «x»")
    assert [project.ide.definition(project.cursor)] == project.marks
    project = Project(tmp_path, "#define «N» 3; x = ‸N; end", "a.F90")
    assert [project.ide.definition(project.cursor)] == project.marks
    project = Project(tmp_path, "#define F(a) a + y; real y, «x»; y = F(‸x); end", "a.F90")
    assert [project.ide.definition(project.cursor)] == project.marks


@pytest.mark.parametrize("source", ["use gone; ‸x = 1; end", "x = ‸sin(1.0); end", "x = 1 ! ‸x; end", "‸"])
def test_no_definition_is_guessed(tmp_path, source):
    project = Project(tmp_path, source)
    assert project.ide.definition(project.cursor) is None


def test_highlights_tell_assignments(tmp_path):
    project = Project(tmp_path, "real ‸a(2); a(1) = a(2); end")
    assert [highlight.is_assigned for highlight in project.ide.highlights(project.cursor)] == [
        False,
        True,
        False,
    ]


GRID = """module Grid
  real, parameter :: dx = 1
  type cell
    real u
  end type
contains
  subroutine step(a)
    real a(9)
    !$omp target teams loop
    do i = 1, 9
      if (i > 1) then
        a(i) = 0
      else
        a(i) = 1
      end if
    end do
  end subroutine
end module"""


def test_symbols_and_folds(tmp_path):
    project = Project(tmp_path, GRID)
    (module,) = project.ide.file_symbols(project.path)
    assert [
        (item.name, item.kind, holder, item.extent.line, item.extent.end_line)
        for item, holder in module.walk()
    ] == [
        ("Grid", "module", "", 0, 17),
        ("dx", "constant", "Grid", 1, 1),
        ("cell", "type", "Grid", 2, 4),
        ("u", "component", "cell", 3, 3),
        ("step", "subroutine", "Grid", 6, 16),
        ("target teams loop", "kernel", "step", 8, 15),
    ]
    assert project.ide.folds(project.path) == [(0, 16), (2, 3), (6, 15), (8, 15), (9, 14), (10, 11), (12, 13)]


def test_workspace_symbols_find_kernels_by_their_procedure(tmp_path):
    project = Project(tmp_path, "subroutine Steps; call step; end", b_f90=GRID)
    assert [item.name for item, _ in project.ide.workspace_symbols("STEP")] == [
        "Steps",
        "step",
        "target teams loop",
    ]


@pytest.mark.parametrize("name", ["a.F90", "a.F"])
def test_inactive_lines(tmp_path, name):
    source = "#define A; #ifdef A; c; #else; c; #if 1; c; #endif; #endif; #undef A"
    source += "; #if defined(A) \\;  || 0; c; #elif 1; c; #endif"
    project = Project(tmp_path, source, name)
    assert project.ide.inactive_lines(project.path) == (range(4, 8), range(12, 13))
