"""What goes wrong is said plainly, with its line."""

import pytest

from compiler_core.results import Refusal
from tests.runtime.running import compiled, run

FAILURES = {
    "absent": (
        "real :: a(4)\n!$omp target map(present, to: a)\na = 1\n!$omp end target\nend",
        "main.f90:2: error: `a` must be present on the device, and is not\n",
    ),
    "extended": (
        "real :: a(4)\n!$omp target enter data map(to: a(1:2))\n!$omp target enter data map(to: a)\nend",
        "main.f90:3: error: `a` cannot be mapped: it reaches beyond the data that main.f90:2 mapped as `a`\n",
    ),
    "too large": (
        "real :: a(1)\ncall s(a)\nend\nsubroutine s(a)\nreal :: a(*)\n"
        "!$omp target enter data map(alloc: a(1:2_8**44))\nend",
        "main.f90:6: error: the device is out of memory: it has no room for 70,368,744,177,664 more bytes\n",
    ),
    "too large for the host": (
        "real, allocatable :: a(:)\nallocate (a(2_8**50))\nread *, a\nend",
        "main.f90:2: error: the host is out of memory",
    ),
    "no such device": (
        "!$omp target device(3)\n!$omp end target\nend",
        "main.f90:1: error: there is no device 3: the device is 0, and the host is 1\n",
    ),
    "end of input": ("read *, x\nend", "main.f90:1: error: end of file"),
}
REFUSALS = {
    "call missing()\nend": r"main\.f90:1: the source of `missing` was not found",
    "interface\nsubroutine in_c() bind(c)\nend\nend interface\ncall in_c()\nend": ":5: `in_c` is not defined",
    "subroutine s\nend": "there is no main program",
    "program a\nend\nprogram b\nend": ":3: this is a second main program",
}


@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_at_run_time(name, tmp_path):
    source, message = FAILURES[name]
    ran = run(tmp_path, source)
    assert ran.status == 2
    assert ran.output.startswith(message)


def test_a_crash_names_the_kernel_and_loses_no_output(tmp_path):
    source = """
        real :: a(4)
        print '(a)', 'before'
        call s(a)
        end
        subroutine s(never_mapped)
        real :: never_mapped(*)
        !$omp target
        never_mapped(1) = 1
        !$omp end target
        end
    """
    ran = run(tmp_path, source)
    assert ran.status == 139
    assert ran.output.startswith("before\nthe program crashed while running the kernel at main.f90:7: ")


@pytest.mark.parametrize("source", REFUSALS)
def test_a_refusal_before_the_run(source, tmp_path):
    with pytest.raises(Refusal, match=REFUSALS[source]):
        compiled(tmp_path, source)
