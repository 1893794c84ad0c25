import pytest

from compiler_core.pft.outline import file_units
from compiler_core.sema.program import unit_scope
from compiler_core.sema.typed import integer_value
from tests.sema.marked import analyse, found_in


def symbol(tmp_path, source, name):
    """What `name` means in the last unit."""
    analysis, path = analyse(tmp_path, source)
    assert found_in(analysis, path) == []
    return unit_scope(analysis.db, file_units(analysis.db, path)[-1]).resolve(name)


@pytest.mark.parametrize(
    ("source", "category", "kind"),
    [
        ("end", "real", 4),
        ("implicit double precision (a-h, o-z); end", "real", 8),
        ("implicit integer*2 (x); contains; subroutine s; end subroutine; end", "integer", 2),
        ("dimension x(2); complex*16 x; end", "complex", 8),
        ("complex x*16; end", "complex", 8),
        ("real x*8; end", "real", 8),
        ("real(selected_real_kind(12)) x; end", "real", 8),
        ("use iso_fortran_env, only: k => int8; integer(2*k) x; end", "integer", 2),
        ("module m; real(8) y; end; module n; use m, x => y; end; use n; end", "real", 8),
        ("module m; logical x; end; integer x; contains; subroutine s; use m; end; end", "logical", 4),
        ("module m; integer, parameter :: k = 8; end; real(k) function x(); use m; end", "real", 8),
        ("include 'absent.h'; dimension x(2); end", "unknown", 0),
    ],
)
def test_a_declaration_gives_its_category_and_kind(tmp_path, source, category, kind):
    found = symbol(tmp_path, source, "x").type
    assert (found.category, found.kind) == (category, kind)


def test_attributes_add_up_over_statements(tmp_path):
    source = "subroutine s(x); parameter (n = 3); dimension x(0:n*2); target x; intent(in) x; end"
    x = symbol(tmp_path, source, "x")
    assert x.attributes == {"dummy", "target", "intent(in)"}
    assert [(integer_value(bounds.lower), integer_value(bounds.upper)) for bounds in x.dims] == [(0, 6)]


@pytest.mark.parametrize(
    "source",
    [
        "module m; real x; !$omp declare target(x); end; use m; end",
        "module m; real x; end; use m; !$omp declare target enter(x); end",
        "module m; real x; contains; subroutine s; !$omp declare target(x); end; end",
        "module m; !$omp declare target(x); end",
        "common /c/ x; !$omp declare target(/c/); end",
    ],
)
def test_declare_target_marks_the_variable(tmp_path, source):
    assert "declare target" in symbol(tmp_path, source, "x").attributes


def test_generics_of_two_modules_add_up(tmp_path):
    modules = (
        f"module m{t}; interface g; subroutine s{t}(x); {t} x; end; end interface; end; "
        for t in ("real", "integer")
    )
    generic = symbol(tmp_path, "".join(modules) + "use mreal; use minteger; end", "g")
    assert [specific.name for specific in generic.specifics] == ["sreal", "sinteger"]


@pytest.mark.parametrize(
    ("directive", "end", "names"),
    [
        ("metadirective otherwise(target teams loop)", "", ["target teams loop"]),
        ("metadirective when(user={condition(.true.)}: target simd) default(simd)", "", ["target simd"]),
        ("metadirective when(user={condition(.false.)}: target simd) otherwise(simd)", "", []),
        ("metadirective when(user={condition(k > 0)}: simd) otherwise(target simd)", "", ["target simd"]),
        ("metadirective when(device={kind(host)}: simd) otherwise(target simd)", "", ["target simd"]),
        ("metadirective when(device={kind(host)}: simd) otherwise(do)", "", []),
        (
            "begin metadirective when(user={condition(.true.)}: target)",
            "!$omp end metadirective; ",
            ["target"],
        ),
    ],
)
def test_a_metadirective_lists_its_target_variant_as_a_kernel(tmp_path, directive, end, names):
    analysis, path = analyse(
        tmp_path, f"real a(9); !$omp {directive}; do i = 1, 9; a(i) = 0; end do; {end}end"
    )
    assert found_in(analysis, path) == []
    assert [kernel.region.construct for kernel in analysis.kernels(path) if not kernel.unsupported] == names


@pytest.mark.parametrize("end", ["", "e", "endd", "end d"])
def test_a_loop_without_its_end_does_not_nest_the_next_kernel(tmp_path, end):
    loop = "!$omp target teams loop; do i = 1, 9; a(i) = 0"
    analysis, path = analyse(
        tmp_path, f"subroutine s(a); real a(9); {loop}; {end}; {loop}; end do; end subroutine"
    )
    assert [finding.code for finding in analysis.diagnostics(path)] == ["syntax-error"]
    assert analysis.kernels(path)[-1].region.directive.line == 6
