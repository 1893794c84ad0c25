"""Gathers the host's `write` statements in native code, so that an item is no call into Python.

The services of such a statement only add a record to a buffer, with a copy of the item. Adjacent items of one
type share a record. Python carries the records out before it does anything else for the program, so their
order among other effects stays the same.

At first a statement ends in Python, as any other. Once a program has written many, one that asks for no
status only adds its end, and a thread drains the buffer at short intervals, and before a crash. An error in
such a statement still ends the run at its line. `fortran/repeats.py` formats a loop's statements together.
"""

from __future__ import annotations

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from compiler_core.codegen.abi import LOCATED
from compiler_core.driver.objects import Order
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.fortran import FortranServices
from compiler_core.runtime.fortran.repeats import QUEUED, Queued
from compiler_core.runtime.offload.entries import position
from compiler_core.spec.services import PREFIX

_CAPACITY, _LARGEST_COPIED = 2**20, 2**14
_STATEMENTS_AT_ONCE = 200
"""So many end in Python before any may wait."""
_SECONDS_BETWEEN_DRAINS = 0.02
_CRASHES = signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP, signal.SIGABRT
_NO_BYTES = "ptr null, i64 0"


def _entry_point(service: str, number: int) -> str:
    """It calls Python itself for a long item, or a statement that got no handle."""
    is_begin, is_specifier = service.startswith("begin_"), service == "specify_text"
    has_bytes = not is_begin or service == "begin_formatted_write"
    parameters = "i64 %place, i64 %unit" if is_begin else "i64 %place, i64 %handle"
    parameters += ", ptr %at, i64 %size" * has_bytes + ", i64 %kind" * service.startswith("write_")
    parameters += ", ptr %text, i64 %length" * is_specifier
    size = "%length" if is_specifier else "%size" if has_bytes else "0"
    detail = "%unit" if is_begin else "%size" if is_specifier else "%kind"
    data = (
        "ptr %at, i64 %size" if has_bytes else _NO_BYTES,
        "ptr %text, i64 %length" if is_specifier else _NO_BYTES,
    )
    joins = str(service.startswith("write_") and service != "write_character").lower()
    return f"""
declare i64 @direct.{service}({parameters})
define i64 @{service}({parameters}) {{
entry:
  %is.short = icmp sle i64 {size}, {_LARGEST_COPIED}
  br i1 %is.short, label %short, label %direct
short:
  {"%handle = call i64 @claim(i64 %unit)" * is_begin}
  %is.queued = icmp slt i64 %handle, 0
  br i1 %is.queued, label %queue, label %direct
queue:
  call void @append(i64 %place, i16 {number}, i64 %handle, i64 {detail}, {", ".join(data)}, i1 {joins})
  ret i64 %handle
direct:
  %result = call i64 @direct.{service}({parameters})
  ret i64 %result
}}"""


def queue_order() -> Order:
    text = Path(__file__).with_suffix(".ll").read_text()
    return Order("alone", text + "".join(_entry_point(name, at) for at, name in enumerate(QUEUED) if at))


class OutputQueue:
    def __init__(
        self,
        binary: bytes,
        direct: Mapping[str, int],
        fortran: FortranServices,
        guarded: Callable[..., object],
        shares_streams: bool,
    ) -> None:
        """`direct` has the addresses of Python's services. `guarded` runs work for a source position, and
        ends the program if that fails. `shares_streams` says that C code may print too."""
        self._fortran, self._shares_streams = fortran, shares_streams
        self._queued = Queued(
            fortran.statements, lambda ident, *work: guarded(work[0], position(ident), *work[1:])
        )
        self._buffer, self._copy = (ctypes.create_string_buffer(_CAPACITY) for _ in range(2))
        self._capacity, self._used = ctypes.c_int64(_CAPACITY), ctypes.c_int64()
        self._may_wait, self._is_draining = (ctypes.c_bool * 2)(), ctypes.c_bool()
        self._lock, self._callback = threading.RLock(), ctypes.CFUNCTYPE(None)(self.drain)
        shared = {"buffer": self._buffer, "capacity": self._capacity, "used": self._used}
        shared |= {"may.wait": self._may_wait, "is.draining": self._is_draining}
        imports = {name: ctypes.addressof(variable) for name, variable in shared.items()}
        imports["drain"] = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        imports |= {f"direct.{name}": direct[PREFIX + name + LOCATED] for name in QUEUED}
        self._library = JitLibrary(binary, (*QUEUED, "take", "hold_crash", "on_crash"), imports)
        self.services = {PREFIX + name + LOCATED: self._library.address_of(name) for name in QUEUED}
        for number in _CRASHES:
            ctypes.CDLL(None).signal(number, ctypes.c_void_p(self._library.address_of("on_crash")))

    def hold_crash(self) -> None:
        """For a handler that takes the place of ours. It returns once the waiting output is written."""
        self._library.call("hold_crash")

    def drain(self) -> None:
        if not (self._used.value or self._is_draining.value):
            return
        with self._lock:
            self._is_draining.value = True
            size = self._library.call("take", ctypes.addressof(self._copy))
            with self._fortran.apart():
                self._queued.carry_out(ctypes.string_at(self._copy, size))
            self._is_draining.value = False
            if self._queued.begun > _STATEMENTS_AT_ONCE and not self._may_wait[0]:
                self._let_statements_wait()

    def _let_statements_wait(self) -> None:
        threading.Thread(target=self._keep_draining, daemon=True).start()
        self._may_wait[:] = [True, not self._shares_streams]

    def _keep_draining(self) -> None:
        while True:
            time.sleep(_SECONDS_BETWEEN_DRAINS)
            self.drain()
