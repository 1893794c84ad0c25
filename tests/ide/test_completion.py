import pytest

from tests.ide.project import Project

SHAPES = """module shapes
  type point; real x, y; contains; procedure :: move; end type
  type, extends(point) :: ring; type(point) rim(4); end type
  integer, parameter :: wp = 8
  real, private :: secret
  interface area; module procedure disc, box; end interface
contains
  subroutine move(self, by, fast); class(point) self; real, intent(in) :: by; logical, optional :: fast; end
  function disc(r); end
  function box(w, h); end
end"""
DECLARATIONS = "subroutine s(Grid, n); use shapes; implicit none; integer n; real Grid(n); type(ring) r(2); "


def typing(tmp_path, line):
    return Project(tmp_path, f"{DECLARATIONS}{line}; end", shapes_f90=SHAPES)


def offered(project):
    return {suggestion.text for suggestion in project.ide.complete(project.cursor)}


@pytest.mark.parametrize(
    ("line", "present", "absent"),
    [
        ("!$omp ‸", "target parallel end", "map n"),
        ("!$omp tar‸", "target", "n"),
        ("!$OMP ‸", "TARGET", "target"),
        ("!$omp target ‸", "teams data update map", "num_teams collapse barrier"),
        ("!$omp target teams distribute collapse(2) ‸", "num_teams map", "collapse parallel schedule"),
        ("!$omp parallel do ‸", "simd schedule", "nowait map"),
        ("!$omp target map(to: n) &; ! note; !$omp & ‸", "map device", "teams"),
        ("!$omp end ‸", "target do", "barrier"),
        ("!$omp target map(‸", "to from always Grid", "delete wp area"),
        ("!$omp target exit data map(‸)", "from delete", "to"),
        ("!$omp target map(to, ‸", "always", "from to"),
        ("!$omp target map(to: n, ‸", "Grid r", "to wp"),
        ("!$omp target map(to: grid(1:‸", "n wp", "to"),
        ("!$omp do reduction(‸", "+ max", "n"),
        ("!$omp do reduction(+: ‸", "n", "max"),
        ("!$omp do schedule(‸", "static", "n"),
        ("!$omp target defaultmap(none: ‸", "scalar", "tofrom n"),
        ("n = gr‸", "Grid wp area sin", "secret gr"),
        ("gr‸", "Grid", "gr"),
        ("end d‸", "do", ""),
        ("block; real inner; n = 1 + &;  & ‸; end block", "inner n", ""),
        ("block; real inner; end block; ‸", "n", "inner"),
        ("if (n > 0) call ‸", "area r cpu_time", "n sin"),
        ("use ‸", "shapes omp_lib", "n"),
        ("use shapes, only: wp, ‸", "point area", "secret n only"),
    ],
)
def test_what_fits_is_offered(tmp_path, line, present, absent):
    found = offered(typing(tmp_path, line))
    assert found >= set(present.split()) and found.isdisjoint(absent.split())


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("!$omp target enter ‸", "data"),
        ("!$omp end single ‸", "nowait copyprivate parallel task target taskloop loop simd"),
        ("n = r(n + 1)%‸", "x y rim move"),
        ("if (r(1) % rim(max(1, n)) % m‸", "x y move"),
        ("!$omp target update to(r(1)%rim(1)%‸", "x y"),
        ("associate (p => r(1)%rim(1)); call p%‸; end associate", "x y move"),
        ("type(‸", "point ring"),
        ("n = n%‸", ""),
        ("n = 1 ! ‸", ""),
        ("print *, 'a ‸", ""),
        ("n = 1.‸", ""),
        ("#if ‸", ""),
    ],
)
def test_nothing_else_is_offered(tmp_path, line, expected):
    assert offered(typing(tmp_path, line)) - {"target data"} == set(expected.split())


@pytest.mark.parametrize(
    "line",
    [
        *(
            f"{start} do‸"
            for start in ("program", "MODULE", "submodule (a)", "block data", "type", "interface")
        ),
        *(f"{start}do‸" for start in ("pure real(8) function ", "subroutine s(a, ", "function f(x) result(")),
        *(f"{start}do‸" for start in ("integer ", "real*8 a(n),", "real(8), save :: a = 1, ", "type(ring) ")),
        *(f"{start}do‸" for start in ("type, public :: ", "associate (a => n, ", "end program ", "exit ")),
        *(f"{start}do‸" for start in ("double precision x, ", "common /", "character(len=3) ::")),
    ],
)
def test_nothing_is_offered_for_a_new_name(tmp_path, line):
    assert offered(typing(tmp_path, line)) == set()


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("integer, pa‸", "parameter"),
        ("integer, save, ta‸", "target"),
        ("real(w‸", "wp"),
        ("real :: x(w‸", "wp"),
        ("integer :: k = w‸", "wp"),
        ("public :: ar‸", "area"),
        ("associate (a => gr‸", "Grid"),
        ("real = gr‸", "Grid"),
        ("end pro‸", "program"),
    ],
)
def test_a_declaration_still_gets_its_other_words(tmp_path, line, word):
    assert word in offered(typing(tmp_path, line))


def test_fixed_form_and_implicit_variables(tmp_path):
    source = "      SUBROUTINE S;       TOTAL = 0; C$OMP PARALLEL; C$OMP+ PRIVATE(‸;       END"
    assert offered(Project(tmp_path, source, "a.f")) == {"TOTAL"}
    assert offered(Project(tmp_path, "      X = 0; C     ‸;       END", "a.f")) == set()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("call move(r(1), ‸", [("move", "self by [fast]", 1)]),
        ("call r(1)%move(‸", [("move", "by [fast]", 0)]),
        ("call move(r(1), fast=‸", [("move", "self by [fast]", 2)]),
        ("call move(r(1), &; grid(max(1, 2) + ‸", [("move", "self by [fast]", 1)]),
        ("n = area([1, 2], ‸)", [("disc", "r", None), ("box", "w h", 1)]),
        ("n = max(1, 2, 3, ‸", [("max", "a1 a2 ...", 2)]),
        ("r = point(1, ‸", [("point", "x y", 1)]),
        ("n = grid(‸", []),
        ("n = max(1, 2) ‸", []),
    ],
)
def test_signatures(tmp_path, line, expected):
    project = typing(tmp_path, line)
    forms = project.ide.signatures(project.cursor)
    assert [
        (form.name, " ".join(a.label for a in form.arguments), form.current) for form in forms
    ] == expected


def test_an_argument_has_its_declaration(tmp_path):
    project = typing(tmp_path, "call move(‸")
    assert project.ide.signatures(project.cursor)[0].arguments[1].declaration == "real, intent(in) :: by"


def test_private_members_are_offered_only_in_their_module(tmp_path):
    module = """module m; type base; private; real :: hidden; real, public :: shown; contains
procedure, nopass :: open => f; procedure, nopass, private :: closed => f; end type
type, extends(base) :: t; real :: plain; real, private :: own; end type; type(t) :: x
contains; subroutine f; {}; end subroutine; end module"""
    outside = Project(tmp_path, "use m; y = x%‸; end", m_f90=module.format(""))
    assert offered(outside) == {"shown", "open", "plain"}
    inside = Project(tmp_path, module.format("y = x%‸"), "m.f90")
    assert offered(inside) == {"shown", "open", "plain", "hidden", "closed", "own"}
