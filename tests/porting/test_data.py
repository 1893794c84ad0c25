"""Keeping data on the device: the region's map types, the updates, and what stays out."""

from textwrap import dedent

import pytest

from compiler_core.analysis import Analysis
from compiler_core.results import Refusal
from tests.porting.generated import compare_steps
from tests.porting.porting import directives, ported


def kernel(assignment):
    return f"!$omp target teams distribute parallel do\ndo i = 1, 8\n{assignment}\nend do"


def kept(tmp_path, body, before="u = 1\nc = 2", after="print *, u", declarations=""):
    """With the lines of the time step, and without those of its kernels."""
    source = (
        f"use mpi\nreal :: u(8), c(8), t(8)\ninteger :: request, e\n{declarations}\n{before}\n"
        f"do n = 1, 5\n{body}\nend do\n{after}\nend\n"
    )
    result = ported(tmp_path, source, "data", "do n")
    return result, [line for line in directives(result.text, with_code=True) if "teams" not in line]


STEP = kernel("t(i) = c(i)*u(i)") + "\n" + kernel("u(i) = t(i)")


def test_only_what_has_a_value_goes_in_and_only_what_is_read_comes_out(tmp_path):
    result, _ = kept(tmp_path, STEP)
    assert directives(result.text)[0] == "target data map(to: c) map(tofrom: u) map(alloc: t)"
    result, _ = kept(tmp_path, STEP, after="print *, t")
    assert directives(result.text)[0] == "target data map(to: c, u) map(from: t)"


def test_a_sourced_allocation_gives_a_value(tmp_path):
    result, _ = kept(
        tmp_path,
        kernel("u(i) = s(i)"),
        "allocate(s(8), source=1.0)",
        declarations="real, allocatable :: s(:)",
    )
    assert "map(to: s)" in directives(result.text)[0]


def test_output_in_a_branch_copies_only_in_that_branch(tmp_path):
    _, lines = kept(
        tmp_path, f"{STEP}\nif (n == 2) then\nprint *, u, c\nprint *, u\nend if\nif (n == 3) print *, t"
    )
    at = lines.index("if (n == 2) then")
    assert lines[at + 1 : at + 7] == [
        "target update from(u)", "print *, u, c", "print *, u", "end if", "target update from(t) if(n == 3)",
        "if (n == 3) print *, t",
    ]  # fmt: skip


def test_a_nonblocking_receive_is_sent_on_after_its_wait(tmp_path):
    receive = "call mpi_irecv(c, 8, mpi_real, 0, 0, mpi_comm_world, request, e)"
    wait = "call mpi_wait(request, mpi_status_ignore, e)"
    _, lines = kept(tmp_path, f"{receive}\n{kernel('u(i) = 2*u(i)')}\n{wait}\n{STEP}")
    assert lines[lines.index(wait) + 1] == "target update to(c)"
    result, _ = kept(tmp_path, f"{STEP}\n{receive}", after=wait)
    assert "`c` cannot stay on the device" in result.undone[0] and "the wait" in result.undone[0]
    assert "c" not in directives(result.text)[0].replace("alloc", "")


@pytest.mark.parametrize(
    ("declarations", "statement", "reason"),
    [
        ("real, allocatable :: s(:)", "deallocate(s)\nallocate(s(8))\ns = 0", "allocated or freed"),
        ("real, pointer :: s(:), r(:)", "r(1) = 0", "`r` may stand for it too"),
        ("real :: s(8)\nnamelist /state/ s", "write (*, state)", "namelist"),
        ("real :: s(8)", "#ifdef DEBUG\nprint *, s\n#endif", "the preprocessor skips"),
        ("real :: s(8)", "!$omp target map(to: s)\ns = 0\n!$omp end target", "does not copy it back"),
        ("real :: s(8)", "!$omp target nowait\ns = 0\n!$omp end target\n!$omp taskwait", "`nowait`"),
    ],
)
def test_an_array_that_cannot_be_followed_stays_out(tmp_path, declarations, statement, reason):
    result, _ = kept(tmp_path, f"{kernel('u(i) = s(i)')}\n{statement}", declarations=declarations)
    assert reason in result.undone[0]
    assert directives(result.text)[0] == "target data map(tofrom: u)"


def test_nothing_may_jump_out_and_a_second_run_changes_nothing(tmp_path):
    result, _ = kept(tmp_path, f"{STEP}\nif (n == 3) goto 9", after="9 continue")
    assert "jump out of the region" in result.undone[0] and "target data" not in result.text
    once = kept(tmp_path, STEP)[0].text
    again = ported(tmp_path, once, "data", "do n")
    assert (again.text, again.undone) == (once, [])


def test_random_time_steps_print_what_they_did(tmp_path):
    assert compare_steps(tmp_path, 1) > 0


def test_a_setting_makes_do_concurrent_a_kernel(tmp_path):
    path = tmp_path / "a.f90"
    path.write_text(
        dedent("""\
            real :: u(8)
            u = 1
            !$omp target data map(tofrom: u)
            do concurrent (i = 1:8)
              u(i) = 2*u(i)
            end do
            !$omp target
            u(1) = u(2)
            !$omp end target
            do concurrent (i = 1:8)
              u(i) = 2*u(i)
            end do
            print *, u
            !$omp end target data
            end
        """)
    )
    analysis = Analysis(tmp_path)

    def findings():
        return [(found.span.line + 1, found.code) for found in analysis.diagnostics(path)]

    assert (8, "stale-device-read") in findings()
    analysis.set_editor_settings({"offload_concurrent": True})
    assert findings() == [(13, "stale-host-read")]
    assert "not run as a kernel" in str(Refusal(*analysis.program([path], "cpu").stops))
