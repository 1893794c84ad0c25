"""Kernels compute the right values in every launch shape, and the vendors' tools accept them."""

import subprocess

import pytest

from compiler_core.driver.backend import compile_device
from compiler_core.runtime.devices.cpu import FAST, GPU_LIKE, CpuDevice
from compiler_core.runtime.devices.interface import LaunchShape
from tests.codegen import loop_cases, region_cases
from tests.codegen.kernels import cpu_target, run
from tests.tools import tool

CASES = loop_cases.CASES | region_cases.CASES
SHAPES = FAST, GPU_LIKE, LaunchShape(1, 1), LaunchShape(5, 4), LaunchShape(2, 70, warp_size=32)
SINGLE_PRECISION = 1e-6


@pytest.mark.parametrize("is_simt", [False, True], ids=["vectors", "simt"])
@pytest.mark.parametrize("name", CASES)
def test_results_in_every_shape(name, is_simt, tmp_path):
    case = CASES[name]
    with cpu_target(is_simt):
        code = case.device_code(tmp_path, "cpu")
    (kernel,) = code.kernels
    assert kernel.execution == case.execution
    single = {argument.name for argument in kernel.arguments if "f32" in argument.type}
    with CpuDevice(code, compile_device(code).binary) as program:
        for shape in SHAPES:
            results = run(program, kernel, case.given, shape)
            for variable, expected in case.expected.items():
                tolerance = SINGLE_PRECISION if variable in single else 1e-12
                assert results[variable] == pytest.approx(expected, rel=tolerance), (variable, shape)


@pytest.mark.parametrize("name", CASES)
def test_ptxas_accepts_it(name, tmp_path):
    tool("ptxas")
    compiled = compile_device(CASES[name].device_code(tmp_path, "sm_80"))
    (resources,) = compiled.resources.values()
    assert compiled.unresolved == ()
    assert compiled.binary.startswith(b"\x7fELF")
    assert resources["registers"] > 0


@pytest.mark.parametrize("name", CASES)
def test_the_amd_object_links(name, tmp_path):
    compiled = compile_device(CASES[name].device_code(tmp_path, "gfx90a"))
    (resources,) = compiled.resources.values()
    assert resources["scalar_registers"] > 0
    assert all(name.startswith("__ocml_") for name in compiled.unresolved)
    (tmp_path / "kernel.o").write_bytes(compiled.binary)
    subprocess.run([tool("ld.lld-22"), "-shared", "kernel.o", "-o", "kernel.hsaco"], cwd=tmp_path, check=True)
