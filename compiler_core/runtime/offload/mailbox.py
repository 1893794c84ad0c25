"""Answers a running kernel that calls the host. The kernel's side is `__omp_lsp_call_host` in runtime.ll.

The two take turns at a header and a buffer that both can see. The kernel posts a request. The host cannot
reach a GPU thread's stack, so it may then ask that thread to read or write memory for it, any number of
times, before it answers.
"""

from __future__ import annotations

import ctypes
import time
from collections.abc import Callable, Sequence

from compiler_core.runtime.devices.memory import Bytes, LocalMemory, view
from compiler_core.runtime.fortran import FortranServices
from compiler_core.spec.services import SERVICES, Parameter

_BUFFER_BYTES = 64 * 1024
_END, _READ, _WRITE = range(3)
_HOSTS_TURN = 1


class _Header(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int32) for name in ("turn", "request", "command")),
        *((name, ctypes.c_int64) for name in ("word", "count")),
    )


MAILBOX_BYTES = ctypes.sizeof(_Header) + _BUFFER_BYTES


class Mailbox(LocalMemory):
    """While a kernel's thread waits for an answer, this reads and writes the memory that the thread sees."""

    def __init__(self, address: int, is_running: Callable[[], bool]) -> None:
        super().__init__()
        self._header, self._is_running = _Header.from_address(address), is_running
        self._buffer = view(address + ctypes.sizeof(_Header), _BUFFER_BYTES)

    def serve(self, answer: Callable[[int, Sequence[int]], int]) -> None:
        """Until the kernel ends. `answer` takes the number of a request, and its words."""
        while self._wait():
            message = self._buffer[: self._header.count].cast("q").tolist()
            self._post(_END, answer(self._header.request, message), 0)

    def read(self, address: int, size: int) -> Bytes:
        data = bytearray()
        for start in range(0, size, _BUFFER_BYTES):
            count = min(size - start, _BUFFER_BYTES)
            self._post(_READ, address + start, count)
            self._wait()
            data += self._buffer[:count]
        return data

    def write(self, address: int, data: Bytes) -> None:
        for start in range(0, len(data), _BUFFER_BYTES):
            part = data[start : start + _BUFFER_BYTES]
            self._buffer[: len(part)] = part
            self._post(_WRITE, address + start, len(part))
            self._wait()

    def _post(self, command: int, word: int, count: int) -> None:
        self._header.command, self._header.word, self._header.count = command, word, count
        self._header.turn = 0

    def _wait(self) -> bool:
        pause = 0.0
        while self._header.turn != _HOSTS_TURN:
            if not self._is_running():
                return False
            time.sleep(pause)
            pause = min(1.2 * pause + 1e-6, 0.002)
        return True


def serve_service(fortran: FortranServices, mailbox: Mailbox, name: str, message: Sequence[int]) -> int:
    """Calls the service with copies of the memory that it names."""
    given, passed, copies = iter(message), [], []
    for parameter in SERVICES[name]:
        if parameter is Parameter.NUMBER:
            passed.append(next(given))
            continue
        address, size = next(given), max(next(given), 0)
        copy = ctypes.create_string_buffer(bytes(mailbox.read(address, size)) if address else b"")
        passed += [address and ctypes.addressof(copy), size]
        copies.append((parameter, address, size, copy))
    result = fortran.call(name, *passed)
    for parameter, address, size, copy in copies:
        if address and parameter is Parameter.DESTINATION:
            mailbox.write(address, copy.raw[:size])
    return result
