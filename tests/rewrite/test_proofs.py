"""A fix is safe only if it is proved. The others could change a result, or break a build."""

import pytest

from tests.checks.marks import diagnose, fixed

KERNEL = "!$omp target teams distribute parallel do"
PARTS = {
    "top": "",
    "use": "",
    "declared": "",
    "before": "",
    "directive": KERNEL,
    "body": "t = 2*a(i); b(i) = t",
    "after": "",
    "contains": "",
}
PROGRAM = (
    "{top}; program p; {use}; implicit none; integer i, j, s, t, a(99), b(99); {declared}; "
    "a = 1; b = 2; s = 3; t = 7; {before}; {directive}; do i = 1, 99; {body}; end do; {after}; "
    "print *, s, a, b; contains; {contains}; end"
)
SUM = {"directive": f"{KERNEL} map(s)", "body": "s = s*a(i)"}
IN_TARGET = "!$omp target; !$omp parallel do"
END_TEAMS = {"body": "b(i) = b(i) + t", "after": "!$omp end target teams"}
HEADERS = {
    "read.h": "s = t",
    "branch.h": "#ifdef DBG; s = t; #endif",
    "macros.h": "#ifndef H; #define H; #ifdef DBG; #define IN s = t; #else; #define IN continue; #endif; "
    "#define SHOW IN; #define TWICE(x) 2*x; #endif",
}
TWO_TYPES = "#ifdef RE; real :: x = 1.5; #else; integer :: x = 2; #endif"
ADDING = (
    "module m; type w; integer v; end type; interface assignment(=); module procedure add; end interface; "
    "contains; subroutine add(x, y); integer, intent(inout) :: x; type(w), intent(in) :: y; x = x + y%v; "
    "end subroutine; end"
)


def program(folder, parts):
    for name, text in HEADERS.items():
        (folder / name).write_text(text.replace("; ", "\n"))
    return PROGRAM.format(**PARTS | parts).replace("; ", "\n")


@pytest.mark.parametrize(
    "parts",
    [
        {"declared": "complex z", "body": "z%re = i; b(i) = z%re + z%im"},
        {"before": "associate (u => t)", "body": "t = a(i); b(i) = t + u", "after": "end associate"},
        {"body": "t = a(i); b(i) = t + f()", "contains": "integer function f(); f = t; end function"},
        {"declared": "integer f; f(j) = j + t", "body": "t = a(i); b(i) = f(1)"},
        {"declared": "namelist /g/ t"},
        {"declared": "common /c/ t"},
        {"declared": "character(2) :: c = ',,'", "after": "read (c, *) t; s = t"},
        {"after": "read (*, *, end=9) j; t = 0; 9 s = t"},
        {"after": "q: block; if (a(1) > 0) exit q; t = 0; end block q; s = t"},
        {"after": "do concurrent (j = 1:99, j <= t); a(j) = 5; end do"},
        {"after": "include 'gone.h'"},
        {"top": ADDING, "use": "use m", "body": "t = w(i); b(i) = t"},
        SUM | {"declared": "namelist /g/ s"},
        SUM | {"declared": "target s"},
        SUM | {"body": "if (i > s) s = i + 3"},
        {"body": "b(1) = b(1) - a(i) + 2"},
        {"body": "b(1) = a(i) + b(1) + 2"},
        END_TEAMS | {"directive": "!$omp target teams; !$omp parallel do firstprivate(t) lastprivate(t)"},
        END_TEAMS | {"directive": "!$omp target teams firstprivate(t); !$omp parallel do firstprivate(t)"},
        {
            "top": "#ifdef BIG; #define CL private(t); #else; #define CL; #endif",
            "directive": f"{KERNEL} CL if(s > 0)",
        },
        {"top": '#include "macros.h"', "after": "SHOW"},
        {"after": '#ifdef DBG; #include "read.h"; #endif'},
        {"after": '#include "branch.h"'},
        {"after": "#ifdef DBG; call show; #endif"},
        {"after": "s = 1 &; #ifdef DBG; + t &; #endif; + 2"},
        {"body": "#ifdef SOME; if (i > 99) then; #endif; t = i; #ifdef SOME; end if; #endif; b(i) = t"},
        SUM | {"declared": TWO_TYPES, "body": "s = s*x"},
        SUM | {"top": f"module m; {TWO_TYPES}; end", "use": "use m", "body": "s = s*x"},
    ],
    ids=lambda parts: " ".join(parts.values())[-60:],
)
def test_a_fix_that_is_not_proved_is_only_offered(tmp_path, parts):
    text = program(tmp_path, parts)
    assert any(found.fix for found in diagnose(tmp_path, text, "a.F90"))
    assert fixed(tmp_path, text, "a.F90") == text


@pytest.mark.parametrize(
    ("parts", "added"),
    [
        ({}, " private(t)"),
        ({"after": "do t = 1, 9; a(t) = 0; end do"}, " private(t)"),
        ({"contains": "subroutine own; real t; t = 1; end subroutine"}, " private(t)"),
        ({"after": "#ifdef DBG; if (s > 0) print *, 't', sum(a); #endif"}, " private(t)"),
        ({"top": '#include "macros.h"', "body": "t = TWICE(i); b(i) = t"}, " private(t)"),
        ({"top": "#ifndef N; #define N 9; #endif", "body": "t = N*i; b(i) = t"}, " private(t)"),
        (
            {"directive": IN_TARGET, "after": "block; real w(t); s = size(w); end block; !$omp end target"},
            " lastprivate(t)",
        ),
        (SUM | {"contains": "subroutine show; print *, s; end subroutine"}, " reduction(*: s)"),
        (SUM | {"before": "s = -huge(s)", "body": "if (a(i) > s) s = a(i)"}, " reduction(max: s)"),
        ({"body": "b(1) = b(1) - a(i)"}, "atomic update"),
        (END_TEAMS | {"directive": "!$omp target teams; !$omp parallel do firstprivate(t)"}, "distribute"),
    ],
)
def test_what_does_not_bear_on_a_fix_leaves_it_safe(tmp_path, parts, added):
    text = program(tmp_path, parts)
    assert added not in text
    assert added in fixed(tmp_path, text, "a.F90")


@pytest.mark.parametrize(
    ("body", "is_safe"), [("", True), ("#ifdef GPU; !$omp target; x = 0; !$omp end target; #endif", False)]
)
def test_an_update_rests_on_what_callees_do_in_other_builds(tmp_path, body, is_safe):
    parts = {
        "before": "!$omp target data map(to: a); a = 5; call step(a)",
        "body": "b(i) = a(i)",
        "after": "!$omp end target data",
        "top": f"subroutine step(x); integer x(99); {body}; end",
    }
    text = program(tmp_path, parts)
    assert "stale-device-read" in {found.code for found in diagnose(tmp_path, text, "a.F90")}
    assert ("update to(a)" in fixed(tmp_path, text, "a.F90")) == is_safe
