"""The C header compiles, agrees with Flang's descriptor, and what C fills in with it runs."""

import ctypes
import json
import subprocess
from pathlib import Path

import pytest

from compiler_core.codegen.products import DeviceCode
from compiler_core.runtime.calling.manifest import find_kernel
from compiler_core.runtime.devices.cpu import FAST, CpuDevice
from omp_lsp.cli import run
from tests.docs.pages import CHECKOUT, blocks
from tests.runtime.calling.building import built
from tests.runtime.running import gpu_arch
from tests.tools import tool

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
FILLING = """
#include "kernels.h"

int32_t u[10] = {0, 0, 0, 0, 0, 42}, v[1];
static omp_lsp_descriptor1 described = {v, 4, OMP_LSP_DESCRIPTOR_VERSION, 1, 9, 0, 0, {{1, 1, 4}}, {0}};
halo_arguments arguments = {.is = 3, .ie = 3, .u = u, .u_lb1 = 1, .u_extent1 = 5, .v = &described};
const char symbol[] = HALO_SYMBOL;
"""
LAUNCHER = """
#include <cuda.h>
#include <stdio.h>
#include "kernels.h"

int main(int count, char **words) {
  CUcontext context; CUmodule module; CUfunction function; float *x;
  int n = 1000, teams = 8;
  cuInit(0); cuDevicePrimaryCtxRetain(&context, 0); cuCtxSetCurrent(context); cuModuleLoad(&module, words[1]);
  cuMemAllocManaged((CUdeviceptr *)&x, 4 * (n + 1), CU_MEM_ATTACH_GLOBAL);
  for (int i = 0; i <= n; i++) x[i] = i < n;
  float *total = x + n;
  %s
  int status = cuCtxSynchronize();
  printf("%%d %%g", status, *total);
}
"""


def test_it_is_c_and_cxx_with_eight_bytes_for_each_argument(tmp_path):
    kernels = json.loads((built("cpu") / "manifest.json").read_text())["kernels"]
    lines = ["#include <assert.h>", "#include <stddef.h>", '#include "kernels.h"', '#include "kernels.h"']
    for kernel in kernels:
        name, size = kernel["short_name"].replace("#", "_"), 8 * len(kernel["arguments"])
        lines.append(f'static_assert(sizeof({name}_arguments) == {size}, "{name}");')
    members = "double_", "x_extent1", "x", "x_extent1_"
    lines += [
        f'static_assert(offsetof(talks_arguments, {m}) == {8 * n}, "");' for n, m in enumerate(members, 1)
    ]
    (tmp_path / "use.c").write_text("\n".join(lines) + "\n")
    for command in ([tool("gcc"), "-std=c11"], [tool("clang-22"), "-xc++", "-std=c++11"]):
        subprocess.run(
            [*command, *STRICT, "-fsyntax-only", "-I", built("cpu"), tmp_path / "use.c"], check=True
        )


def test_the_descriptor_is_flangs(tmp_path):
    flangs = Path(tool("flang-22")).resolve().parents[1] / "include/flang/ISO_Fortran_binding.h"
    fields = {"base_address": "base_addr", "element_bytes": "elem_len", "dimensions": "dim"}
    fields |= {name: name for name in ("version", "rank", "type", "attribute")}
    facts = [f"offsetof(omp_lsp_descriptor2, {a}) == offsetof(CFI_cdesc_t, {b})" for a, b in fields.items()]
    facts += ["offsetof(omp_lsp_dimension, stride_bytes) == offsetof(CFI_dim_t, sm)"]
    facts += ["OMP_LSP_DESCRIPTOR_VERSION == CFI_VERSION"]
    a, p = find_kernel(built("cpu"), "deferred").signature["arguments"][2:]
    facts += [f"{a['descriptor']['attribute']} == CFI_attribute_allocatable"]
    facts += [f"{p['descriptor']['attribute']} == CFI_attribute_pointer"]
    text = f'#include "{flangs}"\n#include "kernels.h"\n' + "".join(
        f'_Static_assert({f}, "");\n' for f in facts
    )
    (tmp_path / "use.c").write_text(text)
    subprocess.run([tool("gcc"), "-fsyntax-only", "-I", built("cpu"), tmp_path / "use.c"], check=True)


def test_what_c_fills_in_is_what_the_kernel_reads(tmp_path):
    (tmp_path / "fill.c").write_text(FILLING)
    command = [tool("gcc"), *STRICT, "-shared", "-fPIC", "-I", built("cpu"), "fill.c", "-o", "fill.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    library, entry = ctypes.CDLL(tmp_path / "fill.so"), find_kernel(built("cpu"), "halo")
    words = (ctypes.c_int64 * len(entry.code.arguments)).in_dll(library, "arguments")
    symbol = ctypes.string_at(ctypes.addressof(ctypes.c_char.in_dll(library, "symbol"))).decode()
    with CpuDevice(DeviceCode("", "cpu", (entry.code,), ()), entry.files["binary"].read_bytes()) as device:
        device.start(symbol, words[1:], FAST)
        device.wait()
    assert ctypes.c_int32.in_dll(library, "v").value == 342


def test_a_build_replaces_its_own_header_and_not_the_users(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.f90").write_text("end\n")
    for text, is_ours in (((built("cpu") / "kernels.h").read_text(), True), ("void mine(void);\n", False)):
        Path("kernels.h").write_text(text)
        assert run(["build", "a.f90", "--arch", "cpu", "-o", "."]) == 0
        assert (Path("kernels.h").read_text() != text) == is_ours
        assert ("No header is written" not in capsys.readouterr().err) == is_ours
        assert ('"header": null' not in Path("manifest.json").read_text()) == is_ours


@pytest.mark.cuda
def test_the_manuals_launcher_runs(tmp_path, monkeypatch):
    example = dict(blocks(CHECKOUT / "docs/calling.md"))
    monkeypatch.chdir(tmp_path)
    Path("sums.f90").write_text(example["fortran"])
    Path("launch.c").write_text(LAUNCHER % example["c"])
    assert run(["build", "sums.f90", "--arch", gpu_arch(), "-o", "."]) == 0
    subprocess.run([tool("nvcc"), "launch.c", "-lcuda", "-o", "launch"], check=True)
    ptx = find_kernel(tmp_path, "scale_and_sum").files["asm"]
    assert subprocess.check_output(["./launch", ptx], text=True) == "0 2000"
