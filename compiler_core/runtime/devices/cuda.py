"""Runs kernels on the first NVIDIA GPU, through the driver.

The driver's own limits, a stack of 1 KiB for each thread and a heap of 8 MiB for them all, suit few Fortran
kernels. Raising either takes much of the GPU's memory, so each is raised only for code that needs it.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from struct import Struct
from typing import Any

from compiler_core.codegen.abi import SHORTFALL_SYMBOL
from compiler_core.codegen.arch import PTX_VERSIONS
from compiler_core.codegen.products import KernelCode, MemoryNeed, ThreadMemory
from compiler_core.driver.toolchain import INSTALL_CUDA
from compiler_core.records import NamedTuple
from compiler_core.runtime.devices.interface import LaunchRequest, LaunchShape, gpu_shape
from compiler_core.runtime.devices.memory import POISON, Bytes, Memory, OutOfMemory, aligned_words, word
from compiler_core.runtime.devices.thread_memory import Sizes, within_heap
from compiler_core.runtime.outcomes import Failure

_USUAL_THREADS, _WARP = 128, 32
_SHARE = 8
"""The heap gets one part in so many of the free memory, and so do stacks, beyond what is known of them."""
_USABLE_HEAP = 0.5
"""The rest allows for the allocator's rounding."""
_LOG_BYTES = 4096


class _Driver:
    """Raises `Failure` if there is no GPU to use."""

    def __init__(self) -> None:
        try:
            from cuda.bindings import driver
        except ImportError:
            raise Failure(f"cuda-bindings is missing; {INSTALL_CUDA}") from None
        self.api: Any = driver
        try:
            self.call("cuInit", 0)
        except RuntimeError:
            raise Failure("no NVIDIA driver was found") from None
        self.device = self.call("cuDeviceGet", 0)

    def call(self, name: str, *arguments: object) -> Any:
        """Gives the first result after the status."""
        status, *results = getattr(self.api, name)(*arguments)
        self.check(status)
        return results[0] if results else None

    def check(self, status: Any) -> None:
        if status:
            text = self.api.cuGetErrorString(status)[1] or b"unknown error"
            raise Failure(f"the GPU reports: {text.decode()} ({status.name})")

    def attribute(self, name: str) -> int:
        attribute = getattr(self.api.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(self.call("cuDeviceGetAttribute", attribute, self.device))


def find_gpu() -> tuple[str, str]:
    """Its name, and the newest architecture whose PTX it runs. Raises `Failure`."""
    driver = _Driver()
    name = driver.call("cuDeviceGetName", 256, driver.device).partition(b"\0")[0].decode()
    own = 10 * driver.attribute("COMPUTE_CAPABILITY_MAJOR") + driver.attribute("COMPUTE_CAPABILITY_MINOR")
    older = [number for arch in PTX_VERSIONS if (number := int(arch.removeprefix("sm_"))) <= own]
    if not older:
        raise Failure(f"{name} is older than sm_70")
    return name, f"sm_{max(older)}"


class _Kernel(NamedTuple):
    function: Any
    most_threads: int
    frame_bytes: int
    code: KernelCode
    fill: Callable[..., None]
    """Puts the arguments where `addresses` point."""
    addresses: Any


def require_maths(ptx: bytes) -> None:
    if re.search(rb"^\.extern \.func .*\b__nv_", ptx, re.MULTILINE):
        raise Failure(f"the kernels need libdevice, NVIDIA's maths library; {INSTALL_CUDA}")


def _for(needs: Sequence[MemoryNeed]) -> str:
    return f" (for {', '.join(dict.fromkeys(need.name for need in needs))})" if needs else ""


def _rejected(ptx: bytes, log: str, kernels: Sequence[KernelCode]) -> str:
    """The kernel in which the driver's log has its first error."""
    at = re.search(r"line (\d+)", log)
    before = b"\n".join(ptx.split(b"\n")[: int(at[1])]).decode() if at else ""
    last = "".join(re.findall(r"\.(?:entry|func) .*", before)[-1:])
    found = (kernel.position for kernel in kernels if f" {kernel.name}(" in last)
    return f"the kernel at {position}" if (position := next(found, None)) else "the device's code"


class CudaDevice(_Driver):
    """It is also its own memory."""

    def __init__(self, ptx: bytes, shares_memory: bool, kernels: Sequence[KernelCode] = ()) -> None:
        """`kernels` say where an error in the PTX comes from."""
        super().__init__()
        if shares_memory and not self.attribute("PAGEABLE_MEMORY_ACCESS"):
            raise Failure("the program requires unified_shared_memory, which this GPU does not have")
        self.memory: Memory = self
        self._context = self.call("cuDevicePrimaryCtxRetain", self.device)
        self._processors = self.attribute("MULTIPROCESSOR_COUNT")
        self._resident_threads = self._processors * self.attribute("MAX_THREADS_PER_MULTIPROCESSOR")
        self._allowance = int(self._in_context("cuMemGetInfo")) // _SHARE
        if b"malloc" in ptx and self._limit("MALLOC_HEAP_SIZE") < self._allowance:
            # It fails, harmlessly, if another module of this process has used the heap.
            self.api.cuCtxSetLimit(self.api.CUlimit.CU_LIMIT_MALLOC_HEAP_SIZE, self._allowance)
        self._module = self._load_module(ptx, kernels)
        self._shortfall = ctypes.c_int64()
        if SHORTFALL_SYMBOL.encode() in ptx:
            self._shortfall = ctypes.c_int64.from_address(self.host_visible(8))
            self.write(self.address_of(SHORTFALL_SYMBOL), word(ctypes.addressof(self._shortfall)))
        self._kernels: dict[str, _Kernel] = {}
        self._stream = self.api.CUstream(0)
        self._launcher = ThreadPoolExecutor(1)
        self._launch: Future[None] | None = None
        self._memory_in_use = ThreadMemory()

    def _limit(self, name: str) -> int:
        return int(self._in_context("cuCtxGetLimit", getattr(self.api.CUlimit, f"CU_LIMIT_{name}")))

    def _load_module(self, ptx: bytes, kernels: Sequence[KernelCode]) -> Any:
        require_maths(ptx)
        log, option = bytearray(_LOG_BYTES), self.api.CUjit_option
        options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        try:
            return self._in_context("cuModuleLoadDataEx", ptx + b"\0", 2, options, [log, _LOG_BYTES])
        except Failure as failure:
            said = log.partition(b"\0")[0].decode("utf-8", "replace").strip()
            rejected = _rejected(ptx, said, kernels)
            raise Failure(f"{rejected} could not be loaded; {failure}\n{said}".strip()) from None

    def _in_context(self, name: str, *arguments: object) -> Any:
        """Any of the program's threads may call."""
        self.call("cuCtxSetCurrent", self._context)
        return self.call(name, *arguments)

    def _load(self, kernel: KernelCode) -> _Kernel:
        function = self._in_context("cuModuleGetFunction", self._module, kernel.name.encode())
        most_threads, frame_bytes = (
            self.call("cuFuncGetAttribute", getattr(self.api.CUfunction_attribute, name), function)
            for name in ("CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", "CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES")
        )
        values = (ctypes.c_int64 * len(kernel.arguments))()
        addresses = (ctypes.addressof(values) + 8 * n for n in range(len(values)))
        return _Kernel(
            function,
            most_threads,
            frame_bytes,
            kernel,
            partial(Struct(f"8x{len(values) - 1}q").pack_into, values, 0),
            (ctypes.c_void_p * len(values))(*addresses),
        )

    def synchronise(self) -> None:
        """Waits for what other libraries have started, on any stream."""
        self._in_context("cuCtxSynchronize")

    def address_of(self, symbol: str) -> int:
        return int(self._in_context("cuModuleGetGlobal", self._module, symbol.encode()))

    def host_visible(self, size: int) -> int:
        address = int(self._in_context("cuMemHostAlloc", size, self.api.CU_MEMHOSTALLOC_DEVICEMAP))
        return int(ctypes.memset(address, 0, size))

    def shape(self, kernel: KernelCode, request: LaunchRequest) -> LaunchShape:
        """As many teams as run at once. One more would start when the others end, and run alone."""
        if kernel.name not in self._kernels:
            self._kernels[kernel.name] = self._load(kernel)
        loaded = self._kernels[kernel.name]

        def resident(threads: int) -> int:
            query = "cuOccupancyMaxActiveBlocksPerMultiprocessor"
            return self._processors * max(int(self._in_context(query, loaded.function, threads, 0)), 1)

        usual, memory = LaunchShape(1, _USUAL_THREADS, _WARP), kernel.memory
        shape = gpu_shape(kernel, request, usual, loaded.most_threads, resident)
        sizes = Sizes(request.arguments, self._read)
        if memory.stack or memory.is_stack_unbounded:
            known = loaded.frame_bytes + sizes.of(memory.stack)
            self._reserve_stack(known + self._allowance // self._resident_threads, memory.stack)
        if not memory.heap:
            return shape
        heap = int(self._limit("MALLOC_HEAP_SIZE") * _USABLE_HEAP)
        return within_heap(shape, memory.heap, sizes, heap, keeps_teams=request.teams > 0)

    def _reserve_stack(self, size: int, needs: Sequence[MemoryNeed]) -> None:
        if (
            size > self._limit("STACK_SIZE")
            and self.api.cuCtxSetLimit(self.api.CUlimit.CU_LIMIT_STACK_SIZE, size)[0]
        ):
            raise Failure(
                f"the GPU has no room for a stack of {size:,} bytes for each of its "
                f"{self._resident_threads:,} threads{_for(needs)}; an allocatable array would be on the heap"
            )

    def _read(self, address: int, size: int) -> Bytes:
        data = bytearray(size)
        self._in_context("cuMemcpyDtoH", data, address, size)
        return data

    def start(self, kernel: str, arguments: Sequence[int], shape: LaunchShape) -> None:
        loaded = self._kernels[kernel]
        loaded.fill(*arguments)
        self._memory_in_use = loaded.code.memory
        if loaded.code.calls_host:
            # Under a profiler or CUDA_LAUNCH_BLOCKING, a launch returns only when the kernel has ended.
            self._launch = self._launcher.submit(self._run, loaded, shape)
        else:
            self._launch = None
            self._enqueue(loaded, shape)

    def _enqueue(self, kernel: _Kernel, shape: LaunchShape) -> None:
        api, grid = self.api, (shape.teams, 1, 1, shape.threads, 1, 1)
        self.check(*api.cuCtxSetCurrent(self._context))
        arguments = ctypes.addressof(kernel.addresses)
        self._check_kernel(*api.cuLaunchKernel(kernel.function, *grid, 0, self._stream, arguments, 0))

    def _run(self, kernel: _Kernel, shape: LaunchShape) -> None:
        self._enqueue(kernel, shape)
        self._check_kernel(*self.api.cuCtxSynchronize())

    def is_running(self) -> bool:
        return self._launch is not None and not self._launch.done()

    def wait(self) -> None:
        if self._launch:
            self._launch.result()
        else:
            self._check_kernel(*self.api.cuCtxSynchronize())

    def _check_kernel(self, status: Any) -> None:
        if not status:
            return
        if refused := self._shortfall.value:
            raise Failure(
                f"the GPU's heap is used up: a thread found no room for {refused:,} more bytes"
                f"{_for(self._memory_in_use.heap)}; launch fewer threads with `num_teams` or `thread_limit`"
            )
        try:
            self.check(status)
        except Failure as failure:
            if self._memory_in_use.is_stack_unbounded:
                raise Failure(
                    f"{failure}; the kernel's stack has no known bound, and may have overflowed"
                ) from None
            raise

    def allocate(self, size: int) -> int:
        self.call("cuCtxSetCurrent", self._context)
        status, address = self.api.cuMemAlloc(size) if size > 0 else (None, 0)
        if status in (None, self.api.CUresult.CUDA_ERROR_OUT_OF_MEMORY):
            raise OutOfMemory(size)
        self.check(status)
        return int(address)

    def free(self, address: int) -> None:
        self._in_context("cuMemFree", address)

    def poison(self, address: int, size: int) -> None:
        first, count = aligned_words(address, size)
        self._in_context("cuMemsetD32", first, POISON % 2**32, count)

    def write(self, address: int, data: Bytes) -> None:
        self._in_context("cuMemcpyHtoD", address, data, len(data))

    def send(self, start: int, size: int, destination: Memory, address: int) -> None:
        self._in_context("cuMemcpyDtoD" if destination is self else "cuMemcpyDtoH", address, start, size)
