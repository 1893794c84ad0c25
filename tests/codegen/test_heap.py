"""The heap that AMD kernels get, run on this processor."""

from importlib.resources import files

from compiler_core.driver.backend import compile_to_run
from compiler_core.runtime.devices.cpu import GPU_LIKE, CpuDevice
from tests.codegen.kernels import Case, run

# Together the blocks are many times the heap's size, so they must be reused.
CHURN = Case(
    """
    integer :: i, wrong
    !$omp target teams distribute parallel do reduction(+: wrong)
    do i = 1, 100000
      block
      integer, allocatable :: a(:), b(:)
      allocate (a(mod(i, 5000)), b(mod(i, 7)))
      a = i
      b = -i
      wrong = wrong + count(a /= i) + count(b /= -i)
      end block
    end do
    """,
    given={"wrong": 1},
)


def test_threads_never_share_a_block(tmp_path):
    code = CHURN.device_code(tmp_path, "cpu")
    heap = files("compiler_core.codegen.targets").joinpath("heap.ll").read_text()
    heap = heap.replace("addrspacecast (ptr addrspace(1) @heap to ptr)", "@heap").replace(" addrspace(1)", "")
    with_heap = type(code)(code.llvm.replace("declare void @free(ptr)", "") + heap, "cpu", code.kernels, ())
    binary = compile_to_run(with_heap)
    assert b"free.lists" in binary
    with CpuDevice(code, binary) as device:
        assert run(device, code.kernels[0], CHURN.given, GPU_LIKE)["wrong"] == 1
