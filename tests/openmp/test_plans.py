"""Leaves, sharing, mapping and modes, against what OpenMP 5.2 says."""

from textwrap import dedent

import pytest

from compiler_core.analysis import Analysis
from compiler_core.openmp.kernels import unit_plans
from compiler_core.pft.outline import file_units

HEAD = """\
module m
use iso_c_binding
type grid
  integer :: n
  real, allocatable :: cells(:)
end type
real :: resident(4), linked(4)
!$omp declare target enter(resident) link(linked)
!$omp declare mapper(cheap: grid :: g) map(g%n)
contains
subroutine s(n, a, b, c, p, g, raw)
integer :: n, i, j
real :: a(n), b(:), x, y, work(3)
real, target :: aimed
real, allocatable :: c(:), z
real, pointer :: p(:)
character(4) :: word
type(grid) :: g
type(c_ptr) :: raw
"""
LOOP = "\ndo i = 1, n\nx = x + y\nend do"


@pytest.fixture
def analysed(tmp_path):
    def analyse(body, head=HEAD):
        path = tmp_path / "a.f90"
        path.write_text(f"{head}{dedent(body)}\nend subroutine\nend module\n")
        return Analysis(tmp_path), path

    return analyse


@pytest.fixture
def kernel(analysed):
    return lambda *given: Analysis.kernels(*analysed(*given))[0]


def treatments(kernel):
    return {row.name: row.treatment + "?" * row.implicit for row in kernel.variables}


@pytest.mark.parametrize(
    ("directive", "clause", "leaves"),
    [
        ("target teams distribute parallel do simd", "private(y)", "simd"),
        ("target teams distribute parallel do", "firstprivate(y)", "target distribute do"),
        ("target parallel do", "lastprivate(y)", "do"),
        ("target teams distribute parallel do simd", "reduction(+: x)", "teams do simd"),
        ("target teams distribute parallel do", "shared(y)", "teams parallel"),
        ("target teams distribute parallel do", "default(shared)", "teams parallel"),
        ("target teams distribute parallel do", "collapse(1)", "distribute do"),
        ("target teams distribute", "thread_limit(2)", "target teams"),
        ("target parallel do", "nowait", "target"),
        ("target parallel do simd", "if(n > 1)", "target parallel simd"),
        ("target parallel do simd", "if(parallel: n > 1)", "parallel"),
        ("parallel masked taskloop", "firstprivate(y)", "taskloop"),
        ("parallel do simd", "linear(j)", "simd"),
    ],
)
def test_a_clause_goes_to_its_leaves(analysed, directive, clause, leaves):
    analysis, path = analysed(f"!$omp {directive} {clause}{LOOP}")
    (plan,) = unit_plans(analysis.db, file_units(analysis.db, path)[1]).constructs.values()
    assert [leaf.name for leaf in plan.leaves if leaf.leaf.clauses] == leaves.split()


def test_implicit_rules(kernel):
    body = "x = a(1) + b(1) + c(1) + p(1) + g%n + z + aimed + resident(1) + linked(1) + len_trim(word)"
    mapped = ("a", "b", "c", "p", "g", "z", "aimed", "linked", "word")
    assert treatments(kernel(f"!$omp target\n{body}\n!$omp end target")) == {
        "x": "firstprivate?",
        "resident": "declare target?",
        **dict.fromkeys(mapped, "map(tofrom)?"),
    }


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("defaultmap(tofrom: scalar)", {"x": "map(tofrom)?", "a": "map(tofrom)?"}),
        ("defaultmap(to: aggregate) defaultmap(alloc: allocatable)", {"a": "map(to)?", "c": "map(alloc)?"}),
        ("defaultmap(firstprivate)", {"a": "firstprivate?", "p": "firstprivate?"}),
        ("defaultmap(present: pointer)", {"p": "map(present, alloc)?", "x": "firstprivate?"}),
        ("map(always, from: a(2:n)) private(x)", {"a": "map(always, from)", "x": "private"}),
        ("has_device_addr(c) is_device_ptr(raw)", {"c": "has_device_addr", "raw": "is_device_ptr"}),
    ],
)
def test_clauses_override_them(kernel, clauses, expected):
    found = treatments(kernel(f"!$omp target {clauses}\nx = a(1) + c(1) + p(1)\n!$omp end target"))
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize("clause", ["reduction(+: x)", "lastprivate(x)"])
def test_only_a_combined_target_maps_what_is_copied_out(kernel, clause):
    combined = kernel(f"!$omp target parallel do {clause}{LOOP}")
    separate = kernel(f"!$omp target\n!$omp parallel do {clause}{LOOP}\n!$omp end target")
    assert (treatments(combined)["x"], treatments(separate)["x"]) == ("map(tofrom)?", "firstprivate?")
    assert (combined.mode, separate.mode) == ("spmd", "spmd")


def test_counters_and_private_variables_do_not_cross(kernel):
    found = kernel("""
        !$omp target teams distribute parallel do private(work)
        do i = 1, n
          do j = 1, 3
            work(j) = 0
          end do
        end do""")
    assert treatments(found) == {"n": "firstprivate?", "i": "private?", "j": "private?", "work": "private"}


@pytest.mark.parametrize(
    ("clause", "name", "reason"),
    [
        ("map(to: g%cells)", "g", "only the components that it names"),
        ("map(a(1:2))", "a", "only a section"),
        ("map(mapper(cheap), to: g)", "g", "through the mapper `cheap`"),
        ("", "x", "the default for a scalar"),
    ],
)
def test_each_treatment_has_its_reason(kernel, clause, name, reason):
    variables = kernel(f"!$omp target {clause}\nx = g%n\n!$omp end target").variables
    assert next(row.reason for row in variables if row.name == name).endswith(reason)


def test_unified_shared_memory_is_part_of_the_reason(kernel):
    head = HEAD.replace("type grid", "!$omp requires unified_shared_memory\ntype grid")
    (variable,) = kernel("!$omp target\nwork = 0\n!$omp end target", head).variables
    assert "unified_shared_memory" in variable.reason


@pytest.mark.parametrize(
    ("directives", "mode", "host_eval"),
    [
        (["target teams distribute parallel do num_threads(j)"], "spmd", ("j", "1", "n", "1")),
        (["target teams loop"], "spmd", ("1", "n", "1")),
        (["target parallel do num_threads(j)"], "spmd", ()),
        (["target teams distribute num_teams(j + 1)"], "generic", ("j + 1", "1", "n", "1")),
        (["target simd"], "generic", ()),
        (["target teams thread_limit(4)", "distribute parallel do simd"], "spmd", ("4", "1", "n", "1")),
        (["target teams", "parallel do"], "generic", ()),
    ],
)
def test_mode_and_host_values(kernel, directives, mode, host_eval):
    end = "\n!$omp end target teams" * (len(directives) - 1)
    found = kernel("\n".join(f"!$omp {directive}" for directive in directives) + LOOP + end)
    assert (found.mode, found.host_eval, found.unsupported) == (mode, host_eval, ())


def test_a_generic_kernel_names_the_statement_that_makes_it_so(kernel):
    found = kernel(f"!$omp target\ny = 1\n!$omp parallel do{LOOP}\n!$omp end target")
    assert found.generic_because.span.line == found.region.directive.line + 1


def test_a_bare_block_does_not_stand_between_directives(kernel):
    found = kernel(f"!$omp target\nblock\n!$omp teams distribute parallel do num_teams(j){LOOP}\nend block")
    assert (found.mode, found.host_eval, found.unsupported) == ("spmd", ("j", "1", "n", "1"), ())


@pytest.mark.parametrize("declaration", ["class(*) d", "type(*) d", "type(unseen) d", "real d(..)"])
def test_an_aggregate_of_unknown_type_is_mapped(kernel, declaration):
    head = f"module m\nuse absent\ncontains\nsubroutine s(d)\n{declaration}\n"
    assert treatments(kernel("!$omp target\ncall f(d)\n!$omp end target", head)) == {"d": "map(tofrom)?"}
