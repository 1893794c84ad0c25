"""What reaches each module, how it reads, and what is refused."""

import re

import pytest

from compiler_core.lower.modules import device_module, host_module
from compiler_core.results import Refusal
from tests.lower.mlir import accepted, nest

TRIAD = """
    subroutine triad(a, b, c, scalar, n)
      integer :: n, i
      real(8) :: a(n), b(n), c(n), scalar
      !$omp target teams distribute parallel do
      do i = 1, n
        a(i) = b(i) + scalar * c(i)
      end do
    end subroutine
"""


def defined(text):
    return sorted(re.findall(r"(?:func\.func|fir\.global) @_Q\w*[PE]([a-z_.]+)", text))


def test_a_triad_is_short_and_named_after_its_variables(analysed):
    analysis, path = analysed(TRIAD)
    text = analysis.mlir(path, "device", 4)
    assert len(text.splitlines()) <= 45
    assert all(name in text for name in ("%a.at", "%b.value", "%scalar.value", "(%i)"))


def test_every_operation_has_its_position(analysed):
    analysis, path = analysed(TRIAD)
    for linked in (host_module(analysis.db, path), device_module(analysis.db, path)):
        assert all(op.loc for op in linked.module.walk())
    located = analysis.mlir(path, "device", locations=True)
    assert re.search(r'arith\.mulf .* loc\(".*a\.f90":6:5\)', located)
    accepted(located)


def test_the_device_module_has_only_what_the_device_needs(analysed):
    analysis, path = analysed(
        """
        module m
          use elsewhere
          integer :: resident, host_counter
          !$omp declare target enter(host_counter) device_type(host)
          !$omp declare target enter(resident, listed)
        contains
          subroutine listed()
          end subroutine
          subroutine implied()
            call far()
          end subroutine
          subroutine only_device()
            !$omp declare target device_type(nohost)
          end subroutine
          subroutine only_host()
            !$omp declare target device_type(host)
          end subroutine
          subroutine called_back()
          end subroutine
          subroutine launcher(a)
            real :: a(9)
            !$omp parallel do
            do i = 1, 9
              call only_host()
              !$omp target data map(a)
              !$omp target if(host_counter > 0) device(0) depend(in: a) nowait
              call implied()
              !$omp target device(ancestor: 1)
              call called_back()
              !$omp end target
              !$omp end target
              !$omp end target data
            end do
          end subroutine
        end module
        """,
        b="module elsewhere\ncontains\nsubroutine far()\nend subroutine\nend module",
    )
    whole = accepted(analysis.mlir(path, "device"))
    assert defined(whole) == ["implied", "launcher", "listed", "only_device", "resident"]
    assert nest(whole) == "target target"
    assert "omp_lsp.ancestor" in whole
    assert not re.search(r"target_data|map\.bounds| if\(|depend\(| device\(", whole)
    assert defined(accepted(analysis.mlir(path, "device", 26))) == ["far", "implied", "launcher"]
    (kernel,) = analysis.kernels(path)
    assert (kernel.unsupported, analysis.kernel_at(path, 28)) == ((), kernel)


def test_host_code_that_cannot_be_lowered_leaves_its_kernels(analysed):
    analysis, path = analysed("""
        subroutine s(a, p)
          use mpi
          real :: a(9)
          class(*) :: p
          call mpi_barrier(mpi_comm_world, i)
          select type (p)
          type is (real)
            !$omp target
            a = 1
            !$omp end target
          end select
        end subroutine
    """)
    host = accepted(analysis.mlir(path, "host"))
    assert "fir.call @mpi_barrier_(" in host
    assert nest(host) == "target"
    assert analysis.device_code(path, None, "sm_80").kernels


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("call missing(a)", "the source of `missing` was not found"),
        ("call only_host()", "device_type(host)"),
        ("call varied()", "`only_host` has"),
        ("call given()", "a procedure of the host"),
        ("allocate(b(2, 2), source=a)", "rank of `source`"),
        ("a(1) = (2", "syntax error"),
        ("!$omp target\na = 0\n!$omp end target", "cannot run inside another"),
        ("!$omp target update to(a)", "cannot run on a device"),
        ("!$omp parallel copyin(shaky)\n!$omp end parallel", "is not threadprivate"),
        ("!$omp do schedule(auto, 2)\ndo i = 1, 2\nend do", "takes no chunk size"),
        ("!$omp simd safelen(2) simdlen(8)\ndo i = 1, 2\nend do", "greater than `safelen`"),
        ("!$omp parallel reduction(+: x) reduction(*: x)\n!$omp end parallel", "in two clauses"),
        ("!$omp do num_teams(2)\ndo i = 1, 2\nend do", "not a clause of `do`"),
    ],
)
def test_a_refusal_names_its_line_and_the_preview_still_shows(analysed, statement, reason):
    analysis, path = analysed(
        f"subroutine s(a, given)\nreal :: a(9); real, allocatable :: b(:, :)\n"
        "real, volatile :: shaky\nexternal given\n"
        f"!$omp target\n{statement}\na(2) = 7\n!$omp end target\nend\n"
        "subroutine only_host()\n!$omp declare target device_type(host)\nend\n"
        "subroutine varied()\n!$omp declare variant(only_host) match(construct={target})\nend"
    )
    (note,) = analysis.kernels(path)[0].unsupported
    assert (note.span.line, reason in note.message) == (5, True), note
    assert all("7.0" in accepted(analysis.mlir(path, side, 4)) for side in ("host", "device"))
    with pytest.raises(Refusal, match=re.escape(reason)):
        analysis.device_code(path, 4, "cpu")


def test_a_kernel_alone_still_maps_the_names_of_constructs_around_it(analysed):
    analysis, path = analysed("""
        subroutine s(a, n)
          real :: a(n, 2)
          associate (column => a(:, 2))
            block
              real :: work(n)
              !$omp target teams thread_limit(iwidth())
              column = work
              !$omp end target teams
            end block
          end associate
        end subroutine
        integer function iwidth()
        end function
    """)
    host = accepted(analysis.mlir(path, "host", 5))
    assert "opaque" not in host
    assert host.count("fir.call @_QPiwidth") == 1


def test_kernels_on_one_line_are_built_apart(analysed, tmp_path):
    (tmp_path / "both.inc").write_text("".join(f"!$omp target\n{v} = 1\n!$omp end target\n" for v in "xy"))
    analysis, path = analysed("subroutine s(x, y)\ninclude 'both.inc'\nend")
    built = [
        analysis.device_code(path, 1, "cpu", kernel.name).kernels[0] for kernel in analysis.kernels(path)
    ]
    assert [kernel.arguments[1].name for kernel in built] == ["x", "y"]
    assert built[0].name != built[1].name
