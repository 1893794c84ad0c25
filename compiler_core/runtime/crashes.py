"""Finds the row of LLVM IR at which a program has crashed, at no cost to one that does not.

The handler of the signal looks up which loaded object holds the faulting instruction. It has that one
compiled again, with a line table whose lines are the rows of the side's text. That changes no instruction, so
the table gives the row. `driver/crash_places.py` then turns the row into a statement, in the parent.

If the fault is in a library, the newest address of the program's code on the stack stands in for it.
"""

from __future__ import annotations

import ctypes
import os
import platform
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from compiler_core.codegen.lines import MARK, with_line_tables, without_marks
from compiler_core.codegen.products import CrashRow, DeviceCode, HostCode
from compiler_core.driver.objects import Compilers, Order
from compiler_core.driver.pieces import SplitModule
from compiler_core.runtime.devices.memory import words
from compiler_core.runtime.devices.object_lines import ObjectFile
from compiler_core.runtime.loading import LoadedObject, Loader

_SIGNALS = signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGTRAP
_REGISTERS = {"x86_64": (21, 20), "aarch64": (55, 54)}
"""The words of Linux's `ucontext_t` that hold the program counter and the stack pointer."""
_WITH_CONTEXT, _ON_OWN_STACK = 0x4, 0x08000000
_STACK_BYTES, _SEARCHED_BYTES = 1 << 22, 1 << 15
_MOST_SECONDS = 60
"""The crash may have damaged this process so that it hangs."""
_MOST_ROWS = 4
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_uint64, ctypes.c_uint64)


class CrashWatch:
    def __init__(
        self,
        loader: Loader,
        compilers: Compilers,
        await_output: Callable[[], None],
        report: Callable[[list[CrashRow]], None],
    ) -> None:
        """Make it on the program's thread, which gets a stack for the handler in case its own overflows."""
        self._loader, self._compilers, self._report = loader, compilers, report
        self._await_output = await_output
        self._libc, self._first = ctypes.CDLL(None), threading.Lock()
        self._handler, self._with_lines = _Handler(self._handle), dict[int, ObjectFile]()
        if platform.system() != "Linux" or platform.machine() not in _REGISTERS:
            return
        self._libc.malloc.restype = ctypes.c_uint64
        stack = (ctypes.c_uint64 * 3)(self._libc.malloc(_STACK_BYTES), 0, _STACK_BYTES)
        self._libc.sigaltstack(stack, None)
        action = (ctypes.c_uint64 * 19)(ctypes.cast(self._handler, ctypes.c_void_p).value or 0)
        action[17] = _WITH_CONTEXT | _ON_OWN_STACK
        for number in _SIGNALS:
            self._libc.sigaction(number, action, None)

    def _handle(self, number: int, _: int, context: int) -> None:
        self._first.acquire()
        signal.alarm(_MOST_SECONDS)
        with suppress(Exception):  # The crash is reported with or without its line.
            self._await_output()
            counter, stack = (words(context, 64)[at] for at in _REGISTERS[platform.machine()])
            self._report([row for row, _ in zip(self._rows(counter, stack), range(_MOST_ROWS), strict=False)])
        self._libc.signal(number, 0)
        signal.pthread_kill(threading.get_ident(), number)

    def _rows(self, counter: int, stack: int) -> Iterator[CrashRow]:
        placed = []
        for loaded in self._loader.objects():
            offset, code = ObjectFile(loaded.binary).code_around(loaded.symbol)
            placed.append((loaded.address - offset, len(code), loaded))
        for address, is_exact in ((counter, True), *((word - 1, False) for word in _words_from(stack))):
            for start, size, loaded in placed:
                if 0 <= address - start < size and (line := self._line(loaded, address - start)):
                    yield CrashRow(isinstance(loaded.side, HostCode), line - 1, is_exact)
                    if is_exact and loaded.piece is None:
                        return

    def _line(self, loaded: LoadedObject, offset: int) -> int:
        if loaded.address not in self._with_lines:
            self._with_lines[loaded.address] = ObjectFile(self._compilers.submit(_order(loaded)).result())
        again = self._with_lines[loaded.address]
        is_same = len(again.code_around(loaded.symbol)[1]) == len(
            ObjectFile(loaded.binary).code_around(loaded.symbol)[1]
        )
        return again.line_at(offset) if is_same else 0


def _order(loaded: LoadedObject) -> Order:
    side: HostCode | DeviceCode = loaded.side
    rows = side.llvm.splitlines()
    if loaded.piece is None:
        return Order("whole", replace(side, llvm=with_line_tables(side.llvm, tuple(range(len(rows))))))
    (name, is_optimised), is_host = loaded.piece, isinstance(side, HostCode)
    marked = (f"{row}{MARK}{at}" if row.startswith(" ") else row for at, row in enumerate(rows))
    module = SplitModule("\n".join(marked), is_host)
    text = with_line_tables(*without_marks((module.optimised if is_optimised else module.quick)(name).text))
    return Order("optimised", text, is_host) if is_optimised else Order("quick", text)


def _words_from(stack: int) -> Iterator[int]:
    """Through a file, since the stack may end anywhere."""
    with Path("/proc/self/mem").open("rb", buffering=0) as memory:
        for page in range(stack & -8, stack + _SEARCHED_BYTES, 512):
            with suppress(OSError):
                yield from memoryview(os.pread(memory.fileno(), 512, page)).cast("Q")
