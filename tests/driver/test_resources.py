"""Occupancy agrees with the vendors' own calculations, and a build names the variables behind its memory."""

import json
import re
import subprocess
from itertools import product
from pathlib import Path

import pytest

from compiler_core.driver.occupancy import MULTIPROCESSORS, occupancy
from compiler_core.driver.toolchain import amd_resources
from compiler_core.runtime.devices.cuda import CudaDevice
from omp_lsp.cli import run
from tests.runtime.running import gpu_arch
from tests.tools import tool

ORACLE = """
#include <stdio.h>
#include "cuda_occupancy.h"

int main(void) {
  cudaOccDeviceProp p = {0};
  cudaOccFuncAttributes f = {0};
  cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
  cudaOccResult result;
  int arch, threads;
  p.maxThreadsPerBlock = f.maxThreadsPerBlock = 1024, p.regsPerBlock = p.regsPerMultiprocessor = 65536;
  p.warpSize = 32, p.numSms = 1, p.sharedMemPerBlock = 48 * 1024;
  while (scanf("%d %d %zu %zu %d %d %zu %d", &arch, &p.maxThreadsPerMultiprocessor,
               &p.sharedMemPerMultiprocessor, &p.reservedSharedMemPerBlock, &threads, &f.numRegs,
               &f.sharedSizeBytes, &f.numBlockBarriers) == 8) {
    p.computeMajor = arch / 10, p.computeMinor = arch % 10;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &p, &f, &state, threads, 0)) return 1;
    printf("%d %d\\n", result.activeBlocksPerMultiprocessor, result.limitingFactors);
  }
}
"""
FACTORS = {"team size": 0x1 | 0x8, "registers": 0x2, "team memory": 0x4, "barriers": 0x10}
SOURCE = """
subroutine plain(x, n)
  real :: x(n)
  !$omp target teams distribute parallel do
  do i = 1, n
    x(i) = 0
  end do
end
subroutine stack(x, k, n)
  real :: x(n), table(100), table_1(50), small(2)
  real, allocatable :: grown(:)
  integer :: k(n)
  !$omp target teams distribute parallel do private(table, table_1, small, grown)
  do i = 1, n
    small = x(i)
    table = x(:100)
    table_1 = x(:50)
    table(k(i)) = small(1)
    table_1(k(i)) = small(2)
    allocate (grown(k(i)))
    grown = x(:k(i))
    grown(k(2)) = 0
    x(i) = table(k(1)) + table_1(k(1)) + grown(k(1))
    deallocate (grown)
  end do
end
subroutine team(x, n)
  real :: x(5000, n), row(5000)
  !$omp target teams distribute private(row)
  do j = 1, n
    !$omp parallel do
    do i = 1, 5000
      row(i) = x(i, j)
    end do
    !$omp parallel do
    do i = 1, 5000
      x(i, j) = row(5001 - i)
    end do
  end do
end
subroutine spills(x, y, n)
  real(8) :: x(n + 150), y(:, :), early, {names}
  !$omp target teams distribute parallel do firstprivate(v0) private(early, {others})
  do i = 1, n
    early = x(i)
    x(i) = 2*early
    {loads}
    do j = 1, n
      {steps}
    end do
    x(i) = {total}
  end do
end
"""


def build(folder, arch):
    names = [f"v{n}" for n in range(150)]
    source = SOURCE.format(
        names=", ".join(names),
        others=", ".join(names[1:]),
        loads="\n".join(f"{name} = x(i + {n})" for n, name in enumerate(names)),
        steps="\n".join(f"{name} = {name}*y(i, j) + {names[n - 1]}" for n, name in enumerate(names)),
        total=" + ".join(names),
    )
    (folder / "a.f90").write_text(source)
    assert run(["build", str(folder / "a.f90"), "--arch", arch, "-o", str(folder)]) == 0
    return {
        entry["short_name"]: entry for entry in json.loads((folder / "manifest.json").read_text())["kernels"]
    }


def test_occupancy_is_that_of_nvidias_calculator(tmp_path):
    (tmp_path / "oracle.c").write_text(ORACLE)
    include = Path(tool("ptxas")).parents[1] / "include"
    subprocess.run([tool("gcc"), "-I", include, "oracle.c", "-o", "oracle"], cwd=tmp_path, check=True)
    arches = [arch for arch in MULTIPROCESSORS if arch.startswith("sm_")]
    sizes = (
        (1, 33, 128, 129, 640, 1024),
        (1, 32, 33, 41, 72, 129, 255),
        (0, 256, 6200, 20000, 49152),
        (0, 1, 2),
    )
    cases, lines = list(product(arches, *sizes)), []
    for arch, *figures in cases:
        unit = MULTIPROCESSORS[arch]
        lines.append(
            " ".join(
                map(str, (arch[3:], 32 * unit.warps, 1024 * unit.team_kib, unit.reserved_bytes, *figures))
            )
        )
    answers = subprocess.check_output([tmp_path / "oracle"], input="\n".join(lines), text=True).splitlines()
    for (arch, threads, *figures), answer in zip(cases, answers, strict=True):
        found = occupancy(
            arch, dict(zip(("registers", "shared_bytes", "barriers"), figures, strict=True)), threads
        )
        teams, factors = map(int, answer.split())
        assert found["teams"] == teams, (arch, threads, figures)
        assert found["percent"] == 100 or FACTORS[found["limited_by"]] & factors, (arch, threads, figures)


@pytest.mark.parametrize("arch", [arch for arch in MULTIPROCESSORS if arch.startswith("gfx")])
def test_occupancy_is_that_of_llvm_for_amd(arch):
    kernel = """
        @team{0} = addrspace(3) global [{3} x i8] undef
        define amdgpu_kernel void @k{0}() "amdgpu-flat-work-group-size"="256,256" "amdgpu-agpr-alloc"="0" {{
          call void asm sideeffect "", "v,~{{v{1}}},~{{s{2}}}"(ptr addrspace(3) @team{0})
          ret void
        }}"""
    cases = product((23, 24, 64, 84, 128, 255), (40, 82, 99), (8, 9000, 20000))
    text = "".join(kernel.format(number, *case) for number, case in enumerate(cases))
    command = [tool("llc-22"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={arch}"]
    asm = subprocess.check_output(command, input=text, text=True)
    # A team of 256 threads has one wavefront on each of the four SIMDs, which is what LLVM counts.
    ours = [occupancy(arch, resources, 256)["teams"] for resources in amd_resources(asm).values()]
    assert ours and ours == [int(waves) for waves in re.findall(r"; Occupancy: (\d+)", asm)]


@pytest.mark.cuda
def test_occupancy_is_that_of_the_driver(tmp_path):
    arch = gpu_arch()
    for name, entry in build(tmp_path, arch).items():
        device = CudaDevice((tmp_path / entry["files"]["asm"]).read_bytes(), False)
        # The driver may compile PTX to other registers than our ptxas did, so it gets the cubin.
        module = device.call("cuModuleLoadData", (tmp_path / entry["files"]["binary"]).read_bytes())
        function = device.call("cuModuleGetFunction", module, entry["name"].encode())
        for threads in (entry["occupancy"]["threads"], 32, 65, 256, 640, 1024):
            teams = device.call("cuOccupancyMaxActiveBlocksPerMultiprocessor", function, threads, 0)
            assert occupancy(arch, entry["resources"], threads)["teams"] == teams, (
                name,
                threads,
                entry["resources"],
            )


def test_a_build_names_the_variables_behind_its_memory(tmp_path, capsys):
    tool("ptxas")
    entries, said = build(tmp_path, "sm_80"), capsys.readouterr().err

    def variables(name, space):
        return {use["name"]: use["bytes"] for use in entries[name]["memory"] if use["space"] == space}

    assert entries["plain"]["occupancy"] == {"threads": 128, "teams": 16, "percent": 100, "limited_by": None}
    assert entries["plain"]["memory"] == []
    assert variables("stack", "stack") == {"table": 400, "table_1": 200}
    assert entries["stack"]["resources"]["stack_bytes"] >= 600
    assert variables("stack", "heap") == {"grown": None}
    assert variables("team", "team")["row"] == 20000
    assert entries["team"]["occupancy"]["limited_by"] == "team memory"
    held = variables("spills", "spills")
    assert entries["spills"]["resources"]["spill_bytes"] and "early" not in held
    assert held["y"] == 40 and all(held[f"v{n}"] == 8 for n in range(150))
    for words in (
        "100% occupancy\n",
        "12% occupancy (limited by registers)",
        "On the stack: table (400 bytes), table_1 (200 bytes)",
        "On the heap: grown (size not constant)",
        "In team memory: row (20,000 bytes)",
        "Most in registers: y (40 bytes), v0 (8 bytes)",
    ):
        assert words in said
