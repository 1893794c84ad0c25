"""Generated sequences of data directives leave the values that LLVM's own offload runtime leaves."""

import os
import random
import subprocess

import pytest

from tests.runtime.running import CUDA, Ran, run
from tests.tools import tool

SEED, STEPS = 3, 70
# A variable is always mapped by one section, since a mapping cannot grow.
SECTIONS = {"fixed": "", "part": "(2:4)", "heap": "", "linked": "(2:5)", "record%v": ""}
DECLARATIONS = """
    type holder
      integer :: v(5)
    end type
    type(holder) :: record = holder(5)
    integer :: fixed(5) = 1, part(5) = 2
    integer, allocatable :: heap(:)
    integer, pointer :: linked(:)
    allocate (heap(5), source=3)
    allocate (linked(5), source=4)
"""
# Only what comes from fresh device memory is negative, and each runtime fills that in its own way.
SHOW = """
    subroutine show(n, x)
      integer :: x(5)
      where (x < 0) x = 777
      print '(6i12)', n, x
      x(2:4) = x(2:4) / 2 + n
    end
"""
# Flang's kernels call these two even on LLVM's x86 device, which lacks them.
DEVICE_RUNTIME = """
    integer function start() bind(c, name="__kmpc_target_init")
      start = -1
    end
    subroutine finish() bind(c, name="__kmpc_target_deinit")
    end
"""
# These make glibc fill fresh device memory, so that it never holds old data.
LLVM_ENVIRONMENT = {
    "OMP_TARGET_OFFLOAD": "mandatory",
    "MALLOC_PERTURB_": "50",
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",
    "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD": "0",
}


def program(seed):
    rng, lines, depth = random.Random(seed), [DECLARATIONS], 0
    for step in range(STEPS):
        name = rng.choice(list(SECTIONS))
        item, always = name + SECTIONS[name], rng.choice(["", "", "", "always, "])
        structured = f"map({always}{rng.choice(['to', 'from', 'tofrom', 'tofrom', 'alloc'])}: {item})"
        kernel = f"!$omp target {structured}\n{name}(3) = ieor({name}(2), {step})\n!$omp end target"
        leaving = rng.choice(["from", "from", "release", "delete"])
        first, last = rng.randint(2, 3), rng.randint(3, 4)
        choices = [
            kernel,
            kernel,
            f"!$omp target enter data map({always}{rng.choice(['to', 'to', 'alloc'])}: {item})",
            f"!$omp target exit data map({always}{leaving}: {item})",
            f"!$omp target update {rng.choice(['to', 'from'])}({name}({first}:{last}))",
            f"!$omp target data {structured}",
            *["!$omp end target data"] * min(depth, 2),
        ]
        lines += [rng.choice(choices), f"call show({step}, {name})"]
        depth += lines[-2].startswith("!$omp target data") - lines[-2].startswith("!$omp end")
    lines += ["!$omp end target data"] * depth + [f"call show(0, {name})" for name in SECTIONS]
    return "\n".join([*lines, "end", SHOW])


def by_llvm(folder, source):
    tool("clang-linker-wrapper-22")
    flang, folder = tool("flang-22"), folder / "llvm"
    folder.mkdir()
    (folder / "main.f90").write_text(source)
    (folder / "device.f90").write_text(DEVICE_RUNTIME)
    subprocess.run([flang, "-fPIC", "-c", "device.f90"], cwd=folder, check=True)
    offload = "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-Xoffload-linker", str(folder / "device.o")
    subprocess.run([flang, *offload, "-w", "main.f90"], cwd=folder, check=True)
    environment = os.environ | LLVM_ENVIRONMENT
    return subprocess.run(
        ["./a.out"], cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_data_directives(device, tmp_path):
    source = program(SEED)
    ran = run(tmp_path, source, device)
    assert ran == Ran(0, by_llvm(tmp_path, source))
    assert ran.output.count("\n") == STEPS + len(SECTIONS)
