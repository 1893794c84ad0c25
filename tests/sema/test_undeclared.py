import re
import subprocess

import pytest

from tests.sema.marked import check_marks, lines_of, messages
from tests.tools import tool

STRICT = "subroutine s(a); implicit none; real a(9); "
MODULE = "module m; integer x, y; integer, private :: z; end module; "

# Flang is the judge of these: it rejects exactly those that have a mark.
FLANG_CAN_CHECK = [
    STRICT + "a = «b» + b; a = b; end",
    STRICT + "a = «f»(1.0) + sqrt(2.0); end",
    STRICT + "real b(«n»); real(«wp») c; c = 1.0_«dp»; end",
    STRICT + "do «i» = 1, 2; end do; end",
    STRICT + "if (a(1) > 0) then; else if («late») then; end if; end",
    STRICT + "print *, (a(«i»), i = 1, 3); end",
    STRICT + "a = [(real(i), integer :: i = 1, 9)]; end",
    STRICT + "!$omp target map(to: «b») device(«d»); !$omp end target; end",
    STRICT + "!$omp single; !$omp end single copyprivate(«b»); end",
    STRICT + "!$omp task depend(iterator(i = 1:3), in: a(i)); !$omp end task; end",
    STRICT + "common /c/ k; integer k; !$omp parallel private(/c/); !$omp end parallel; end",
    STRICT + "!$omp critical(lock); !$omp end critical(lock); end",
    STRICT + "!$ a = «b»; end",
    STRICT + "block; real b; b = 1; end block; a = «b»; end",
    STRICT + "block; real b(«n»); end block; end",
    STRICT + "associate (b => a(1)); b = 1; end associate; a = «b»; end",
    STRICT + "class(*), pointer :: p; select type (q => p); type is (real); a = q; end select; end",
    STRICT + "do concurrent (integer :: i = 1:9); a(i) = 0; end do; end",
    STRICT + "type t; real :: c(«n»); end type; end",
    STRICT + "type t(k); integer, kind :: k; real(k) c; end type; end",
    STRICT + "type t; type(u), pointer :: p; end type; type u; end type; end",
    STRICT + "interface; subroutine t(b); implicit none; real b(«n»); end; end interface; end",
    STRICT + "interface; subroutine t(b, n); real b(n); end; end interface; call t(a, 9); end",
    STRICT + "namelist /g/ a, «b»; write (*, nml=g); end",
    STRICT + "enum, bind(c); enumerator :: red, blue = red + 2; end enum; a = blue; end",
    STRICT + "real f, x; f(x) = x + «c»; a = f(1.0); end",
    STRICT + "real v; pointer (p, v); p = loc(a); end",
    STRICT + "call anything(a); a = rand() + getpid(); end",
    STRICT + "parameter (n = 1); a = «n»; end",
    STRICT + "contains; subroutine t; a = «b»; end subroutine; end",
    STRICT + "structure /t/; real b; end structure; record /t/ r; r.b = 1; if (r.b.eq.1) a = «c»; end",
    "subroutine s(x); implicit none; print *, «x»; end",
    "subroutine s(f); implicit none; call f; call g(f); end",
    "subroutine _s; implicit none; real _x; _x = 1; call _t(_x); end subroutine _s",
    "subroutine s; x = y; type = 1; end",
    "subroutine s; type(«t») x; end",
    "subroutine s; implicit none(external); x = 1; end",
    "function f(x) result(y); implicit none; real x, y; y = x; end",
    "function f(); implicit none; real f, g; f = 1; entry g(); g = 2; end",
    "subroutine s; k = 1; contains; subroutine t; implicit none; print *, k; end subroutine; end",
    MODULE + "use m; implicit none; print *, x, y, «z»; end",
    MODULE + "use m, only: w => x; implicit none; print *, w, «x», «y»; end",
    MODULE + "use m, w => x; implicit none; print *, w, «x», y; end",
    MODULE + "module n; use m; private y; end; use n; implicit none; print *, x, «y»; end",
    MODULE + "block; use m; end block; contains; subroutine t; implicit none; print *, «x»; end; end",
    "module m; contains; function f(); entry g(); end; end; use m; implicit none; print *, g(); end",
    "module m; real x; interface; module subroutine s(a); real a; end; end interface; end; "
    "submodule (m) n; implicit none; contains; module procedure s; a = x + «b»; end procedure; end",
    "use iso_c_binding; implicit none; integer(c_int) i; integer(«c_itn») j; print *, c_sizeof(i); end",
    "use ieee_arithmetic; implicit none; print *, ieee_is_nan(1.0), «nan»; end",
    "implicit none; include 'omp_lib.h'; print *, omp_get_wtime(), «t»; end",
]

# Each depends on text or an extension that omp-lsp cannot see, which might declare the unmarked names.
WITH_UNSEEN_NAMES = [
    STRICT + "structure /t/; union; map; real %fill; end map; end union; end structure; a = iargc(); end",
    "use hdf5; implicit none; type(hdset_reg_ref_t_f) c; print *, h5p_default_f; end",
    "use hdf5, only: a; implicit none; print *, a, «b»; end",
    "module m; use hdf5; end; use m; implicit none; print *, b; end",
    "module m; use hdf5; private; public a; end; use m; implicit none; print *, a, «b»; end",
    "subroutine s(x); implicit none; include 'absent.h'; print *, x, b; end",
    "implicit none; real f, x; f(x) = x; include 'absent.h'; print *, b; end",
    '#include "absent.h"; module m; end; subroutine s; implicit none; print *, N; end',
    "submodule (absent) n; implicit none; contains; module procedure s; a = 1; end procedure; end",
    "module m; use n; end; module n; use m; implicit none; real a(k); end",
    "attributes(global) subroutine s; implicit none; print *, threadidx%x; end",
    "type(t) x; type u; real(wp) y; end type",
    '#include "petsc.h"; implicit none; PetscInt i; real ALLOC_, save :: a; CHKERRQ(i); !$omp flush GPU; end',
    "use omp_lib; implicit none; print *, omp_vendor_routine(); end",
]

ONE_ERROR = [
    "module m; contains; fun; f = 1; end function; end module; use m; implicit none; print *, f(); end",
    "program p; do i = 1, 2; end; x = 1; end program",
    '#include "absent.h"; if (a .GT. 1D0) x = ("AB"; end',
    '#include "absent.h"; cal f(x); end',
    STRICT + "real b(, c; a = b + c; end",
    STRICT + "rea b; a = b; end",
    STRICT + "a = 1; real b; a = b; contains; subroutine t; b = 1; end subroutine; end",
    STRICT + "associate (b => ); b = 1; end associate; end",
    "module m; implicit none; real b(; end; use m; implicit none; b = 1; end",
    "module m; implicit none; subroutine s; x = 1; end subroutine",
    "module m; implicit none; contains; subroutine s; end subroutine; subroutine t; x = 1; end subroutine",
]


@pytest.mark.parametrize("source", FLANG_CAN_CHECK + WITH_UNSEEN_NAMES)
def test_only_the_marked_names_are_reported(tmp_path, source):
    check_marks(tmp_path, source)


@pytest.mark.parametrize("source", FLANG_CAN_CHECK)
def test_flang_agrees(tmp_path, source):
    (tmp_path / "a.f90").write_text(re.sub("[«»]", "", lines_of(source)))
    command = [tool("flang-22"), "-fc1", "-fsyntax-only", "-fopenmp", "-fopenmp-version=52", "a.f90"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (result.returncode != 0) == ("«" in source), result.stderr


@pytest.mark.parametrize("source", ONE_ERROR)
def test_a_syntax_error_hides_what_it_may_declare(tmp_path, source):
    (message,) = messages(tmp_path, source)
    assert "declared" not in message


def test_a_module_with_a_missing_header_may_export_anything(tmp_path):
    (tmp_path / "m.F90").write_text('module m\nprivate\n#include "absent.h"\nend\n')
    check_marks(tmp_path, "use m; implicit none; print *, b; end")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("real total; Totl = 1", "`Totl` is not declared; did you mean `total`?"),
        ("a = sqrtt(a)", "`sqrtt` is not declared; did you mean `sqrt`?"),
        ("a = b", "`b` is not declared; declare it, or `use` the module that has it"),
        ("a = NX", '`NX` is not declared; if it is a macro, define it with `extra_defines = ["NX=..."]`'),
        ("a = _NX + _NX", "the macro `_NX` is not defined"),
        ("!$omp barrier GPU_SCHEDULE", "`GPU_SCHEDULE` is not an OpenMP clause; if it is a macro, define it"),
        ("!$omp BARIER", "`BARIER` is not an OpenMP directive; did you mean `barrier`?"),
        ("GPU_LOOP", "if `GPU_LOOP` is a macro, define it"),
    ],
)
def test_the_message_suggests_a_cure(tmp_path, statement, message):
    (found,) = messages(tmp_path, f"{STRICT}{statement}; end")
    assert message in found
