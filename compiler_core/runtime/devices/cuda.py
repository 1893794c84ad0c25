"""Runs kernels on the first NVIDIA GPU, through the driver."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from struct import Struct
from typing import Any, NamedTuple

from compiler_core.codegen.arch import PTX_VERSIONS
from compiler_core.codegen.products import KernelCode
from compiler_core.driver.toolchain import INSTALL_CUDA
from compiler_core.runtime.devices.interface import LaunchRequest, LaunchShape, gpu_shape
from compiler_core.runtime.devices.memory import POISON, Bytes, Memory, OutOfMemory
from compiler_core.runtime.outcomes import Failure

_USUAL_THREADS, _WARP = 128, 32
_LIMITS = {
    b"alloca.": ("CU_LIMIT_STACK_SIZE", 8 * 1024),
    b"malloc": ("CU_LIMIT_MALLOC_HEAP_SIZE", 256 * 2**20),
}
"""Each takes much of the GPU's memory, so it is raised only for PTX that needs it."""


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
    fill: Callable[..., None]
    """Puts the arguments where `addresses` point."""
    addresses: Any


class CudaDevice(_Driver):
    """It is also its own memory."""

    def __init__(self, ptx: bytes, shares_memory: bool) -> None:
        super().__init__()
        if shares_memory and not self.attribute("PAGEABLE_MEMORY_ACCESS"):
            raise Failure("the program requires unified_shared_memory, which this GPU does not have")
        self.memory: Memory = self
        self._context = self.call("cuDevicePrimaryCtxRetain", self.device)
        for need, (limit, size) in _LIMITS.items():
            if need in ptx:
                self._in_context("cuCtxSetLimit", getattr(self.api.CUlimit, limit), size)
        self._module = self._in_context("cuModuleLoadData", ptx + b"\0")
        self._processors = self.attribute("MULTIPROCESSOR_COUNT")
        self._kernels: dict[str, _Kernel] = {}
        self._stream = self.api.CUstream(0)

    def _in_context(self, name: str, *arguments: object) -> Any:
        """Any of the program's threads may call."""
        self.call("cuCtxSetCurrent", self._context)
        return self.call(name, *arguments)

    def _load(self, kernel: KernelCode) -> _Kernel:
        function = self._in_context("cuModuleGetFunction", self._module, kernel.name.encode())
        limit = self.api.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
        values = (ctypes.c_int64 * len(kernel.arguments))()
        addresses = (ctypes.addressof(values) + 8 * n for n in range(len(values)))
        return _Kernel(
            function,
            self.call("cuFuncGetAttribute", limit, function),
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

        return gpu_shape(
            kernel, request, LaunchShape(1, _USUAL_THREADS, _WARP), loaded.most_threads, resident
        )

    def start(self, kernel: str, arguments: Sequence[int], shape: LaunchShape) -> None:
        api, (function, _, fill, addresses) = self.api, self._kernels[kernel]
        fill(*arguments)
        self.check(*api.cuCtxSetCurrent(self._context))
        grid = shape.teams, 1, 1, shape.threads, 1, 1
        self.check(*api.cuLaunchKernel(function, *grid, 0, self._stream, ctypes.addressof(addresses), 0))

    def is_running(self) -> bool:
        (status,) = self.api.cuStreamQuery(0)
        is_running: bool = status == self.api.CUresult.CUDA_ERROR_NOT_READY
        self.check(0 if is_running else status)
        return is_running

    def wait(self) -> None:
        self.check(*self.api.cuCtxSynchronize())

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
        self._in_context("cuMemsetD8", address, POISON, size)

    def write(self, address: int, data: Bytes) -> None:
        self._in_context("cuMemcpyHtoD", address, data, len(data))

    def send(self, start: int, size: int, destination: Memory, address: int) -> None:
        self._in_context("cuMemcpyDtoD" if destination is self else "cuMemcpyDtoH", address, start, size)
