"""What a build gives besides right answers: its form, its notes and its refusals."""

import pickle
import re
import subprocess
import sys

import pytest

from compiler_core.codegen.arch import AMD_PROCESSORS, PTX_VERSIONS, parse_arch
from compiler_core.codegen.fast_maths import with_fast_maths
from compiler_core.driver import toolchain
from compiler_core.driver.backend import compile_device
from compiler_core.results import Refusal
from tests.codegen.kernels import Case
from tests.codegen.loop_cases import CASES
from tests.tools import tool

SUM = Case(
    """
    real(8) :: x(99), total
    integer :: i, n
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, n
      total = total + x(i)
    end do
    """
)
CALL = "\n!$omp target\ncall elsewhere()\n!$omp end target"
EXTERNAL = Case("interface\nsubroutine elsewhere() bind(c)\nend\nend interface" + CALL)


def test_the_unlinked_form_is_valid_and_follows_the_offload_abi(tmp_path):
    code = SUM.device_code(tmp_path, "sm_90")
    subprocess.run(
        [tool("opt-22"), "-passes=verify", "-disable-output"], input=code.llvm, text=True, check=True
    )
    assert re.search(r"define weak_odr .*ptx_kernel void @__omp_offloading_\w+_l\d+\(ptr %dyn_ptr", code.llvm)
    for part in ("@__kmpc_target_init(", "user_code.entry:", "worker.exit:", "@__kmpc_target_deinit("):
        assert part in code.llvm
    passing = {argument.name: argument.passing for argument in code.kernels[0].arguments}
    assert passing == {"dyn_ptr": "pointer", "total": "pointer", "x": "pointer", "n": "value"}


def test_a_reduction_uses_the_grid_shuffles_and_team_memory(tmp_path):
    steps = []
    ptx = compile_device(SUM.device_code(tmp_path, "sm_80"), steps.append).asm
    for part in ("%ctaid.x", "%nctaid.x", "%tid.x", "shfl.sync.down", "st.shared", "barrier.sync", "atom."):
        assert part in ptx
    assert "call" not in ptx
    assert ".local" not in ptx
    assert len(steps) >= 3


def test_a_triad_vectorises_on_the_cpu(tmp_path):
    assert re.search(
        r"store <\d+ x double>", compile_device(CASES["triad"].device_code(tmp_path, "cpu")).llvm
    )


def test_only_fast_maths_reorders_a_sum_or_approximates(tmp_path):
    exact = SUM.device_code(tmp_path, "cpu")
    assert "x double>" not in compile_device(exact).llvm
    assert "llvm.vector.reduce.fadd" in compile_device(with_fast_maths(exact)).llvm
    exact = Case("real :: x(2)\n!$omp target\nx(1) = sqrt(x(1)) / x(2)\n!$omp end target").device_code(
        tmp_path, "sm_80"
    )
    assert "approx" not in compile_device(exact).asm
    assert "sqrt.approx" in compile_device(with_fast_maths(exact)).asm


def test_a_stencil_over_descriptors_reads_global_memory_and_does_not_divide_in_its_loop(tmp_path):
    case = Case(
        """
        real(8), allocatable :: u(:, :), v(:, :)
        integer :: i, j
        !$omp target teams distribute parallel do collapse(2)
        do j = 2, size(u, 2)
          do i = 2, size(u, 1)
            v(i, j) = u(i - 1, j) + u(i, j - 1)
          end do
        end do
        """
    )
    ptx = compile_device(case.device_code(tmp_path, "sm_80")).asm
    loops = re.findall(r"^(\$\w+):([^:]*)\bbra\S*\s+\1;", ptx, re.MULTILINE)
    costly = [re.findall(r"\b(?:ld|st|div|rem)\.[\w.]*", loop) for _, loop in loops]
    assert costly == [["ld.global.nc.b64", "ld.global.nc.b64", "st.global.b64"]] * 2
    assert sorted("mul.lo.s64" in loop or "mad.lo.s64" in loop for _, loop in loops) == [False, True]


def test_a_sequential_loop_steps_through_an_array_without_multiplying(tmp_path):
    module = """
        contains
        subroutine add_row(a, n, total)
          integer :: n, k
          real(8) :: a(n, n), total
          do k = 1, n
            total = total + a(1, k)
          end do
        end
        """
    body = "real(8) :: x(99)\ninteger :: n\n!$omp target\ncall add_row(x(2), n, x(1))\n!$omp end target"
    ptx = compile_device(Case(body, module=module).device_code(tmp_path, "sm_80")).asm
    loops = [loop for _, loop in re.findall(r"^(\$\w+):([^:]*)\bbra\S*\s+\1;", ptx, re.MULTILINE)]
    assert loops
    assert not re.search(r"\b(mul|mad)\.", "".join(loops))


def test_an_orphaned_loop_that_reduces_across_teams_is_refused_in_its_own_words(tmp_path):
    module = """
        contains
        subroutine add(total)
          integer :: total, i
          !$omp loop bind(teams) reduction(+: total)
          do i = 1, 9
            total = total + i
          end do
        end
        """
    case = Case("integer :: n\n!$omp target teams\ncall add(n)\n!$omp end target teams", module=module)
    with pytest.raises(Refusal, match=r"reduction on `loop bind\(teams\)` is not supported outside"):
        case.device_code(tmp_path, "cpu")


def test_another_process_builds_the_same_bytes(tmp_path):
    code = CASES["atomics"].device_code(tmp_path, "sm_80")
    script = (
        "import pickle, sys; from compiler_core.driver.backend import compile_device;"
        "pickle.dump(compile_device(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"
    )
    child = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(code), capture_output=True, check=True
    )
    assert pickle.loads(child.stdout) == compile_device(code)


def test_emitting_does_not_load_llvm():
    script = "import sys, compiler_core.codegen.device; sys.exit('llvmlite' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize("arch", [*PTX_VERSIONS, *AMD_PROCESSORS])
def test_every_architecture_builds(arch, tmp_path, capfd):
    tool("ptxas")
    compiled = compile_device(SUM.device_code(tmp_path, arch))
    (resources,) = compiled.resources.values()
    assert arch in compiled.asm
    assert resources["shared_bytes"] >= 8
    assert ("measured_for" in resources) == (compiled.binary is None) == (arch in ("sm_70", "sm_72"))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("arch", "choice"), [("sm_35", "sm_70"), ("gfx1", "gfx90a"), ("x86", "cpu"), ("", "cpu")]
)
def test_an_unknown_architecture_lists_the_choices(arch, choice):
    with pytest.raises(ValueError, match=choice):
        parse_arch(arch)


def test_without_cuda_tools_there_is_ptx_and_advice(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "find_spec", lambda _: None)
    compiled = compile_device(CASES["maths"].device_code(tmp_path, "sm_80"))
    assert ".entry" in compiled.asm
    assert compiled.binary is None
    assert {"__nv_sin", "__nv_sinf"} <= set(compiled.unresolved)
    assert ["omp-lsp[cuda]" in note for note in compiled.notes] == [True, True]


@pytest.mark.parametrize("arch", ["sm_80", "gfx90a", "cpu"])
def test_a_c_procedure_is_unresolved(arch, tmp_path):
    (name,) = compile_device(EXTERNAL.device_code(tmp_path, arch)).unresolved
    assert "elsewhere" in name


def test_a_fortran_procedure_without_source_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"kernel\.f90:9: the source of `elsewhere` was not found"):
        Case("external elsewhere" + CALL).device_code(tmp_path, "sm_80")


def test_quadruple_precision_is_refused_on_a_gpu_only(tmp_path):
    case = Case("real(16) :: q(2)\n!$omp target\nq(1) = q(2) / 3\n!$omp end target")
    assert compile_device(case.device_code(tmp_path, "cpu")).binary
    with pytest.raises(Refusal, match=r"kernel\.f90:9: real kind 16 is not available on NVIDIA GPUs"):
        case.device_code(tmp_path, "sm_80")


def test_teams_cannot_count_on_a_firstprivate_variable(tmp_path):
    case = Case("integer :: k, seen\n!$omp target teams\n!$omp atomic read\nseen = k\n!$omp end target teams")
    with pytest.raises(Refusal, match="map it with `tofrom`"):
        case.device_code(tmp_path, "cpu")
