"""A built kernel as a Python function: it is loaded once, and each call maps, launches and copies back."""

from __future__ import annotations

import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

from compiler_core.codegen.products import DeviceCode
from compiler_core.codegen.signature import Formula
from compiler_core.runtime.calling.binding import Binding, named, result
from compiler_core.runtime.calling.formulas import evaluate, names_in
from compiler_core.runtime.calling.manifest import Entry, find_kernel
from compiler_core.runtime.calling.scalars import plain
from compiler_core.runtime.calling.transfers import Transfers
from compiler_core.runtime.devices.cuda import CudaDevice
from compiler_core.runtime.devices.interface import Device, LaunchRequest
from compiler_core.runtime.outcomes import Failure


class LoadedKernel:
    def __init__(self, folder: str | PathLike[str], name: str) -> None:
        self._entry = entry = find_kernel(Path(folder), name)
        self._lock = Lock()
        if entry.unresolved:
            raise RuntimeError(f"`{name}` needs {', '.join(entry.unresolved)}, which the build did not find")
        if entry.code.calls_host:
            raise RuntimeError(f"`{name}` has output, `stop` or reverse offload, so it needs `omp-lsp run`")
        with self._reporting():
            self._device = self._load(entry)

    def _load(self, entry: Entry) -> Device:
        if entry.arch.startswith("sm_"):
            return CudaDevice(entry.files["asm"].read_bytes(), False)
        if entry.arch != "cpu":
            raise Failure(f"it was built for {entry.arch}, and only `cpu` and NVIDIA GPUs can be called")
        from compiler_core.runtime.devices.cpu import CpuDevice

        symbols = tuple(variable["symbol"] for variable in entry.signature["globals"])
        device = CpuDevice(DeviceCode("", "cpu", (entry.code,), symbols), entry.files["binary"].read_bytes())
        # A process has only about a thousand thread keys, and each loaded build takes one.
        weakref.finalize(self, device.__enter__().__exit__).atexit = False
        return device

    def __repr__(self) -> str:
        data = named(self._entry.signature).items()
        keywords = ", ".join(name for name, datum in data if "." not in name and datum["direction"] != "none")
        return f"<kernel {self._entry.signature['short_name']}({keywords}) for {self._entry.arch}>"

    def __call__(
        self,
        /,
        *,
        _lower_bounds: Mapping[str, Sequence[int]] = {},
        _teams: int | None = None,
        _threads: int | None = None,
        **variables: object,
    ) -> dict[str, Any]:
        launch = self._entry.signature["launch"]
        binding = Binding(self._entry.signature, variables, _lower_bounds)
        request = LaunchRequest(
            _clause("_teams", _teams, launch["num_teams"], binding),
            _clause("_threads", _threads, launch["thread_limit"], binding),
            max(evaluate(launch["iterations"], binding.given) or 0, 0),
        )
        on_device = [mapped.array.name for mapped in binding.arrays if mapped.array.is_on_device]
        if on_device and self._entry.arch == "cpu":
            raise TypeError(f"`{on_device[0]}` is on a GPU, and this kernel was built for `cpu`")
        with self._lock, self._reporting(), ExitStack() as cleanup:
            if on_device and isinstance(self._device, CudaDevice):
                self._device.synchronise()  # Whatever fills those arrays may still be running.
            transfers = Transfers(self._device.memory, cleanup)
            arguments = self._send(binding, transfers)
            shape = self._device.shape(self._entry.code, request._replace(arguments=arguments))
            self._device.start(self._entry.code.name, arguments, shape)
            self._device.wait()
            for mapped in binding.arrays:
                transfers.fetch_array(mapped)
            return {name: result(*found, transfers.fetch) for name, found in binding.results.items()}

    def _send(self, binding: Binding, transfers: Transfers) -> list[int]:
        """Gives the kernel's arguments."""
        transfers.send_arrays(binding.arrays)
        for variable, block in binding.globals:
            block.address = self._device.address_of(variable["symbol"])
            transfers.send(block)
        for block in binding.words:
            transfers.resolve(block)
        return [int.from_bytes(block.data, "little", signed=True) for block in binding.words]

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            raise RuntimeError(f"`{self._entry.signature['short_name']}`: {failure}") from None


def _clause(option: str, chosen: int | None, formula: Formula, binding: Binding) -> int:
    """0 leaves the choice to the device."""
    if (chosen := plain(chosen)) is not None and not (isinstance(chosen, int) and 0 < chosen < 2**31):
        raise ValueError(f"`{option}` must be a positive int")
    if (value := chosen or evaluate(formula, binding.given)) is None:
        needed = [f"`{name}`" for name in names_in(formula) if name not in binding.given]
        raise TypeError(f"a clause sizes this launch, so give {' or '.join([*needed[:1], f'`{option}`'])}")
    return max(value, 0)
