"""A plain run names the line of a crash, however its code was compiled."""

from tempfile import TemporaryFile

import pytest

from compiler_core.analysis import Analysis
from compiler_core.runtime.process import Job, Process
from tests.runtime.running import run

SOURCE = """\
module m
contains
  recursive integer function deep(n) result(r)
    real :: w(9000)
    w = n; r = deep(n + 1) + int(sum(w(1:mod(n, 7)))) ! deep
  end function
end module
use m
use iso_c_binding
interface
  integer(c_size_t) function strlen(address) bind(c)
    import
    integer(c_size_t), value :: address
  end function
end interface
real :: b(100)
character(9) :: how
call get_command_argument(1, how)
k = command_argument_count()
if (how == 'divide') print *, 10/(k - 1) ! divide
if (how == 'deep') print *, deep(1)
if (how == 'library') print *, strlen(8_c_size_t*k) ! library
if (how == 'printed') then
  do i = 1, 5000
    print '(i0)', i
  end do
  print *, 10/(k - 1) ! printed
end if
if (how == 'kernel') then
  !$omp target teams loop
  do i = 1, 100
    b(i) = 1
    b(i*k*2_8**44) = 2 ! kernel
  end do
end if
end
"""


@pytest.mark.parametrize(
    ("how", "pieces"),
    [
        ("divide", None),
        ("deep", None),
        ("library", None),
        ("printed", None),
        ("kernel", None),
        ("divide", "quick"),
        ("kernel", "optimised"),
    ],
)
def test_a_crash_names_its_line(tmp_path, how, pieces):
    (path := tmp_path / "main.f90").write_text(SOURCE)
    analysis = Analysis(tmp_path)
    program = analysis.program([path], "cpu")
    with TemporaryFile() as output, Process(Job(program, ("main", how), pieces=pieces), output) as process:
        outcome = process.wait()
    assert outcome.status > 128
    place = analysis.crash_place(program, outcome.crash_rows, [path])
    assert SOURCE.splitlines()[place.span.line].endswith(f"! {how}")
    assert ("seems" in place.message) == (how == "library")


def test_a_program_from_the_cache_names_the_line_of_its_first_crash(tmp_path, empty_cache):
    (path := tmp_path / "main.f90").write_text("k = command_argument_count()\nprint *, 10/k\nend\n")
    analysis = Analysis(tmp_path)
    program = analysis.program([path], "cpu")
    for command in (("main", "well"), ("main",)):
        with TemporaryFile() as output, Process(Job(program, command), output) as process:
            outcome = process.wait()
    assert analysis.crash_place(program, outcome.crash_rows, [path]).span.line == 1


def test_fresh_device_memory_does_not_cancel_in_a_difference(tmp_path):
    source = """
        real(8) :: p(2), d
        real :: q(3), e
        integer :: m(1), k
        !$omp target map(alloc: p, q, m) map(from: d, e, k)
        d = p(2) - p(1); e = q(3) - q(2); k = m(1)
        !$omp end target
        print *, d, e, k
        end
    """
    assert run(tmp_path, source).output.split() == ["NaN", "NaN", "-999999"]
