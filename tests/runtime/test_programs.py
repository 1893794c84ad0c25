"""Whole programs that check themselves, on every device."""

import re
import subprocess

import pytest

from compiler_core.driver.backend import compile_device, compile_to_run
from tests.runtime.running import CUDA, DEVICES, PROGRAMS, Ran, compiled, run, started
from tests.tools import tool


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_it_passes(name, device, tmp_path):
    assert run(tmp_path, PROGRAMS[name], device) == Ran(0, "ok\n")


@pytest.mark.parametrize("pieces", ["quick", "optimised"])
@pytest.mark.parametrize("name", ["classes", "host_threads", "reverse_offload", "thread_copies"])
def test_it_passes_in_pieces(name, pieces, tmp_path):
    assert started(compiled(tmp_path, PROGRAMS[name]), "cpu", pieces=pieces) == Ran(0, "ok\n")


@pytest.mark.parametrize(
    "name", ["components", "concurrent", "reverse_maps", "own_atomics", "large_reductions"]
)
def test_the_vendors_tools_accept_it(name, tmp_path):
    tool("ptxas")
    program = compiled(tmp_path, PROGRAMS[name], "sm_80")
    verify = [tool("opt-22"), "-passes=verify", "-disable-output"]
    subprocess.run(verify, input=program.host.llvm, text=True, check=True)
    nvidia = compile_device(program.device)
    assert nvidia.binary
    assert nvidia.unresolved == ()
    (tmp_path / "a.o").write_bytes(compile_device(compiled(tmp_path, PROGRAMS[name], "gfx90a").device).binary)
    subprocess.run([tool("ld.lld-22"), "-shared", "a.o", "-o", "a.hsaco"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("device", DEVICES)
def test_a_kernel_prints_whole_lines_and_stops(device, tmp_path):
    source = """
        !$omp target teams distribute parallel do
        do i = 1, 30
          print '(a, i3, f6.1)', 'line', i, i / 2.0
        end do
        !$omp target
        stop 5
        !$omp end target
        print *, 'not reached'
        end
    """
    ran = run(tmp_path, source, device)
    assert ran.status == 5
    assert sorted(ran.output.splitlines()) == ["STOP 5", *(f"line{i:3}{i / 2:6.1f}" for i in range(1, 31))]


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_the_trace_lists_each_copy_and_totals_by_line(device, tmp_path):
    source = """
        real(8), allocatable :: a(:)
        real :: b(10)
        allocate (a(100), source=1d0)
        !$omp target data map(to: a)
        do i = 1, 2
          !$omp target teams num_teams(3) map(from: b(3:7))
          if (a(1) > 1) b(3) = 0
          !$omp end target teams
        end do
        !$omp target update from(a(1:2))
        !$omp end target data
        end
    """
    lines = run(tmp_path, source, device, trace=True).output.splitlines()
    assert [" ".join(re.sub(r",? +\d+\.\d+( ms)?$", "", line).split()) for line in lines] == [
        "main.f90:4: copy to device: a, 800 bytes",
        *["main.f90:6: launch: 3 x 1 threads", "main.f90:6: copy from device: b, 20 bytes"] * 2,
        "main.f90:10: copy from device: a, 16 bytes",
        "Total by line launches copies bytes to bytes from ms",
        "main.f90:4 0 1 800 0",
        "main.f90:6 2 2 0 40",
        "main.f90:10 0 1 0 16",
        "Total by variable copies bytes to bytes from ms",
        "a 2 800 16",
        "b 2 0 40",
    ]


def test_unified_shared_memory_has_no_copies(tmp_path):
    source = """
        !$omp requires unified_shared_memory
        integer, allocatable :: a(:)
        a = [1, 2]
        !$omp target map(to: a)
        a(2) = 7
        !$omp end target
        print '(2i2)', a
        end
    """
    assert run(tmp_path, source) == Ran(0, " 1 7\n")


def test_the_hosts_values_size_the_launch(tmp_path):
    source = """
        integer :: a(99)
        n = 3
        !$omp target teams distribute parallel do collapse(2) thread_limit(n + 7)
        do j = n, 1, -1
          do i = 1, 9, 2
            a(9*j + i) = i
          end do
        end do
        !$omp target teams distribute parallel do num_teams(n + 2) thread_limit(9) num_threads(n)
        do i = 1, 99
          a(i) = i
        end do
        end
    """
    output = run(tmp_path, source, "cpu-like-gpu", trace=True).output
    assert re.findall(r"launch: (.*) threads", output) == ["2 x 10", "5 x 3"]


def test_the_trace_names_a_mappers_components_as_the_user_does(tmp_path):
    output = run(tmp_path, PROGRAMS["components"], trace=True).output
    assert {"t", "t%leaves", "t%leaves%v"} <= set(re.findall(r"copy to device: (\S+),", output))


@pytest.mark.parametrize(("written", "barriers"), [("a", 1), ("b", 0)])
def test_a_gpus_threads_meet_before_they_change_what_their_team_read(written, barriers, tmp_path):
    source = f"""
        real :: a(64), b(64)
        !$omp target teams num_teams(1) private(pivot)
        pivot = a(1)
        !$omp parallel do
        do i = 1, 64
          {written}(i) = a(i)/pivot
        end do
        !$omp end target teams
        end
    """
    ptx = compile_to_run(compiled(tmp_path, source, "sm_80").device).decode()
    assert len(re.findall(r"^\s*bar(?:rier)?\.", ptx, re.M)) == barriers


def test_the_host_rounds_a_product_before_it_adds(tmp_path):
    source = """
        real(8) :: x
        complex(8) :: z
        character(3) :: text = '0.1'
        read (text, *) x
        z = cmplx(x, x, 8)
        print '(3es10.2)', x*3 - 0.3d0, x**2 - 0.01d0, real(z*conjg(z)*(0, 1)) + real(z*z)
        end
    """
    assert run(tmp_path, source) == Ran(0, f"{0.1 * 3 - 0.3:10.2E}{0.1 * 0.1 - 0.01:10.2E}{0:10.2E}\n")
