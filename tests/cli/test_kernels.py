import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.samples import REFUSED, SAXPY
from tests.tools import tool

BOTH = {"a.f90": REFUSED + SAXPY}


def test_kernels_lists_what_lowers_and_what_does_not(omp_lsp):
    outcome = omp_lsp("kernels a.f90 --format json", BOTH)
    refused, saxpy = outcome.json()
    assert set(saxpy) == {
        "name",
        "path",
        "line",
        "procedure",
        "mode",
        "host_eval",
        "variables",
        "unsupported",
    }
    assert (saxpy["path"], saxpy["line"], saxpy["procedure"], saxpy["mode"]) == ("a.f90", 13, "saxpy", "spmd")
    assert "n" in saxpy["host_eval"]
    scalar = {"name": "a", "treatment": "firstprivate", "implicit": True}
    assert {**scalar, "reason": "the default for a scalar"} in saxpy["variables"]
    assert (saxpy["unsupported"], [note["line"] for note in refused["unsupported"]]) == ([], [6])


def test_kernels_prints_a_table_of_variables(omp_lsp):
    lines = omp_lsp("kernels a.f90", {"a.f90": SAXPY}).out.splitlines()
    assert lines[:3] == [
        "a.f90:5: SPMD kernel in saxpy",
        "  construct              target teams distribute parallel do",
        "  evaluated on the host  n",
    ]
    assert lines[4] == "  variable  treatment     reason"
    assert "  a         firstprivate  the default for a scalar" in lines


@pytest.mark.parametrize("side", ["host", "device"])
def test_ir_gives_locations_on_request(omp_lsp, side):
    name = 'a"b.f90'
    assert "loc(" not in omp_lsp(f"ir {name} --side {side}", {name: SAXPY}).out
    text = omp_lsp(f"ir {name} --side {side} --locations").out
    read_back = subprocess.check_output(
        [tool("fir-opt-22"), "--mlir-print-debuginfo", "--mlir-print-local-scope"], input=text, text=True
    )
    [product] = [line for line in read_back.splitlines() if "arith.mulf" in line]
    assert 'a\\22b.f90":7:' in product


def test_ir_prints_each_stage(omp_lsp):
    for side in ("host", "device"):
        status, out, _ = omp_lsp(f"ir a.f90 --side {side} --line 7", {"a.f90": SAXPY})
        assert (status, "host_eval" in out) == (0, side == "host")
        subprocess.run([tool("fir-opt-22")], input=out.encode(), check=True, capture_output=True)
    llvm = omp_lsp("ir a.f90 --stage llvm").out
    assert "__kmpc_target_init" in llvm
    subprocess.run([tool("opt-22"), "-passes=verify", "-disable-output"], input=llvm.encode(), check=True)
    assert ".target sm_90" in omp_lsp("ir a.f90 --stage asm --arch sm_90").out
    assert "saxpy" in omp_lsp("ir a.f90 --stage pft").out


def test_ir_says_what_it_cannot_lower(omp_lsp):
    assert "a.f90:6:3: warning: " in omp_lsp("ir a.f90", BOTH).err
    status, out, err = omp_lsp("ir a.f90 --line 4 --stage llvm")
    assert (status, out) == (1, "") and "a.f90:6:3: error: " in err
    assert omp_lsp("ir a.f90 --line 1")[:2] == (1, "")


def test_one_refused_kernel_does_not_stop_the_build(omp_lsp):
    status, out, _ = omp_lsp("build a.f90 -o out/ptx", BOTH)
    assert (status, out) == (1, "Built 1 of 2 kernels for sm_80. See out/ptx/manifest.json\n")
    folder = Path("out/ptx")
    manifest = json.loads((folder / "manifest.json").read_text())
    [kernel], [failure] = manifest.pop("kernels"), manifest.pop("failures")
    assert manifest == {"format_version": 1, "arch": "sm_80", "header": "kernels.h"}
    assert (failure["path"], failure["line"]) == ("a.f90", 6)
    assert set(kernel) == {
        "short_name",
        "globals",
        "launch",
        "occupancy",
        "memory",
        "name",
        "path",
        "line",
        "mode",
        "execution",
        "files",
        "arguments",
        "resources",
        "unresolved",
    }
    assert (kernel["line"], kernel["unresolved"]) == (13, [])
    assert {file.name for file in folder.iterdir()} == {
        "manifest.json",
        "kernels.h",
        *kernel["files"].values(),
    }
    ptx = folder / kernel["files"]["asm"]
    assert f".entry {kernel['name']}" in ptx.read_text()
    subprocess.run([tool("ptxas"), "-arch=sm_80", ptx, "-o", os.devnull], check=True)


def test_build_takes_a_line_and_reproduces_in_another_folder(omp_lsp):
    outputs = []
    for project in ("one", "two"):
        files = {f"{project}/a.f90": REFUSED + SAXPY, f"{project}/omp-lsp.toml": 'arch = "sm_90"'}
        assert omp_lsp(f"build {project}/a.f90 --line 15 -o {project}/out", files).status == 0
        outputs.append({file.name: file.read_text() for file in Path(project, "out").glob("*.ptx")})
    [ptx] = outputs[0].values()
    assert outputs[0] == outputs[1] and ".target sm_90" in ptx

    assert "also named" in omp_lsp("build one two -o out").err
    assert omp_lsp("build one/a.f90 --line 1 -o out").status == 1
