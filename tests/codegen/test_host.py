"""The host's LLVM IR, as a preview shows it."""

import re
import subprocess

import pytest

from compiler_core.analysis import Analysis
from tests.tools import tool

SOURCE = """\
subroutine step(x, n)
  use mpi
  real :: x(n), y(4)
  call mpi_barrier(mpi_comm_world, status)
  !$omp target map(always, to: x) map(from: y(2:3))
  y(2:3) = x(n)
  !$omp end target
end
"""


@pytest.mark.parametrize("line", [None, 4])
def test_it_is_valid_and_has_llvms_map_types_beside_what_cannot_be_lowered(line, tmp_path):
    (tmp_path / "a.f90").write_text(SOURCE)
    llvm = Analysis(tmp_path).host_code(tmp_path / "a.f90", line).llvm
    subprocess.run([tool("opt-22"), "-passes=verify", "-disable-output"], input=llvm, text=True, check=True)
    assert llvm.count("call i32 @__tgt_target_kernel(") == 1
    assert re.search(r"omp_offload.failed:\n.*call void @__omp_offloading_\w+_l5\(", llvm, re.DOTALL)
    types = re.findall(r"i64 (\d+)", re.search(r"offload_maptypes = .*", llvm)[0])
    assert {0x25, 0x22, 0x320} == set(map(int, types))
