"""AMD kernels link against ROCm's own device libraries."""

import subprocess
from dataclasses import replace

import pytest

from compiler_core.codegen.scalars import C_MATHS
from compiler_core.driver.backend import compile_device
from compiler_core.driver.toolchain import find_ocml
from tests.codegen.loop_cases import CASES
from tests.tools import tool

ARITIES = {**dict.fromkeys(("atan2", "fmod", "hypot", "nextafter", "pow"), 2), "fma": 3}


@pytest.fixture(autouse=True)
def _device_libraries():
    if not find_ocml():
        pytest.skip("ROCm's device libraries are missing; install rocm-device-libs and set ROCM_PATH")


def link(compiled, folder):
    assert (compiled.unresolved, compiled.notes) == ((), ())
    (folder / "kernel.o").write_bytes(compiled.binary)
    command = [tool("ld.lld-22"), "-shared", "--no-undefined", "kernel.o", "-o", "kernel.hsaco"]
    subprocess.run(command, cwd=folder, check=True)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_fortrans_maths_links(arch, tmp_path):
    code = CASES["maths"].device_code(tmp_path, arch)
    assert "@__ocml_sin_f64" in code.llvm
    link(compile_device(code), tmp_path)


def test_every_function_that_a_kernel_can_call_is_there(tmp_path):
    lines, declarations = [], []
    for name in sorted(C_MATHS):
        for type_, function in (("float", f"@__ocml_{name}_f32"), ("double", f"@__ocml_{name}_f64")):
            value, count = f"%{name}.{type_}", ARITIES.get(name, 1)
            declarations.append(f"declare {type_} {function}({', '.join([type_] * count)})")
            lines.append(f"{value}.x = load volatile {type_}, ptr %p")
            lines.append(f"{value} = call {type_} {function}({', '.join([f'{type_} {value}.x'] * count)})")
            lines.append(f"store volatile {type_} {value}, ptr %p")
    code = CASES["maths"].device_code(tmp_path, "gfx90a")
    head = f"define amdgpu_kernel void @{code.kernels[0].name}(ptr %p) {{"
    link(
        compile_device(replace(code, llvm="\n".join((*declarations, head, *lines, "ret void", "}")))),
        tmp_path,
    )
