"""Each file in a `facts` folder states facts with `EXPECT`. They hold in a kernel, and under gfortran."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

from compiler_core.analysis import Analysis
from compiler_core.driver.backend import compile_device
from compiler_core.runtime.devices.cpu import GPU_LIKE, CpuDevice
from compiler_core.runtime.devices.interface import LaunchShape
from tests.lower.mlir import accepted
from tests.tools import tool

FILES = sorted(Path(__file__).parent.glob("*/facts/*.f90"))
MACRO = "EXPECT(fact)=if (.not. (fact) .and. failed == 0) failed = __LINE__"
DRIVER = """
program main
  use m
  integer :: failed
  failed = 0
  !$omp target map(tofrom: failed)
  call test(failed)
  !$omp end target
  print *, failed
end program
"""


@pytest.fixture(params=FILES, ids=lambda path: path.stem)
def source(request, tmp_path):
    path = tmp_path / "facts.F90"
    path.write_text(request.param.read_text() + DRIVER)
    return path


def test_the_facts_hold_in_a_kernel(source):
    code = Analysis(source.parent, defines=[MACRO]).device_code(source, None, "cpu")
    binary = compile_device(code).binary
    for shape in (LaunchShape(teams=1, threads=1), GPU_LIKE):
        failed_line = ctypes.c_int32(0)
        with CpuDevice(code, binary) as device:
            device.start(code.kernels[0].name, [ctypes.addressof(failed_line)], shape)
            device.wait()
        assert failed_line.value == 0, shape


def test_the_facts_hold_under_gfortran(source):
    # Version 12 lacks these, and the results do not depend on them.
    source.write_text(re.sub(r"!\$omp (end )?(target|tile|unroll).*|collapse\(3\)", "", source.read_text()))
    flags = "-w", "-fopenmp", "-ffree-line-length-none", f"-D{MACRO}"
    subprocess.run([tool("gfortran"), *flags, source.name, "-o", "facts"], cwd=source.parent, check=True)
    assert subprocess.check_output([source.with_name("facts")]).split() == [b"0"]


@pytest.mark.parametrize("side", ["host", "device"])
def test_mlir_accepts_the_module(source, side):
    assert "omp.target" in accepted(Analysis(source.parent, defines=[MACRO]).mlir(source, side))
