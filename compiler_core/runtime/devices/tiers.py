"""Loads a large side of a program in pieces, and optimises only those in which the run spends time.

Optimising takes about ten times as long as plain compiling, and most of a program runs too briefly to repay
it. So a function starts in its quick form, unless the cache has the optimised one. A thread watches how much
work each has done. Once that nears the cost of optimising it, a worker does so while the program goes on, and
the function's next call runs the new code. `driver/pieces.py` writes both forms.

A call that has begun is never replaced. So a kernel is optimised before a launch on much data, and a main
program with nested loops before the run. If a function is still caught in a long call, the cache notes that,
and the next run optimises it from the start.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

import llvmlite.binding as llvm

from compiler_core.codegen.abi import MAIN_SYMBOL
from compiler_core.driver import pieces
from compiler_core.driver.pieces import plain_name
from compiler_core.driver.tiered import Ordered, TieredCode
from compiler_core.ir.names import symbol
from compiler_core.runtime.devices.jit import JitLibrary, link

_WORK_A_LINE, _FIXED_LINES = 100_000, 100
"""Optimising a line of LLVM IR takes as long as running it half a million times, but on another core."""
_CAUGHT_AT, _NOTED_AT = 10**9, 10**10
"""Lines that have run in the quick form. The first is about half a second's work."""
_SECONDS_BETWEEN_LOOKS = 0.01
_CACHE_LINE_WORDS = 8
_Missing = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int32)


class TieredLibrary(JitLibrary):
    def __init__(
        self, code: TieredCode, imports: Mapping[str, int], guard: Callable[[Callable[[], int]], object]
    ) -> None:
        """`guard` runs work that compiled code asks for, and ends the program if that fails."""
        self._code, self._module = code, code.module
        self._numbers = {name: number for number, name in enumerate(code.module.functions)}
        self._table = (ctypes.c_uint64 * len(self._numbers))()
        self._counters = (ctypes.c_int64 * (len(self._numbers) * _CACHE_LINE_WORDS))()
        self._missing = _Missing(lambda number: guard(partial(self._load_spare, number)))
        own = {
            pieces.TABLE: ctypes.addressof(self._table),
            pieces.MISSING: ctypes.cast(self._missing, ctypes.c_void_p).value or 0,
        }
        self._exports = {plain_name(name): export for name, export in code.module.exports().items()}
        super().__init__(code.base.result(), self._exports.values(), {**imports, **own})

        # JITLink keeps an object's code and data close together, which the small code model needs.
        self._pieces = llvm.create_lljit_compiler(use_jit_link=True)
        for_runtime = {name: self.address_of(name) for name in self._exports if name.startswith("__omp_lsp_")}
        shared = {"__omp_lsp_find_mailbox": 1, **imports, **for_runtime}  # Without requests none asks.
        self._loaded: list[object] = [link(self._pieces, "runtime", code.runtime.result(), (), shared)]
        self.loaded_pieces: list[tuple[str, bool, bytes, int]] = []
        """The function of each, whether it is optimised, its object and its address."""
        self._lock, self._is_closed = threading.RLock(), threading.Event()
        self._addresses: dict[str, int] = {}
        self._optimising: dict[str, Ordered] = {}
        for name, ordered in code.first.items():
            self._load(name, ordered)
            if code.was_hot(name) and name not in code.optimised and name != symbol(MAIN_SYMBOL):
                self._optimising[name] = code.order_optimised(name)
        threading.Thread(target=self._watch, daemon=True).start()

    def address_of(self, symbol: str) -> int:
        if symbol in self._exports:
            return super().address_of(self._exports[symbol])
        self._loaded.append(found := self._pieces.lookup("runtime", symbol))
        return int(found[symbol])

    def optimise_now(self, kernel: str) -> None:
        """While it waits, the other cores start on the next functions, which are likely to be wanted too."""
        code, wanted = self._code, self._module.reached([symbol(kernel)])
        with self._lock:
            if new := [name for name in wanted if name not in code.optimised]:
                others = [name for name in code.first if name not in code.optimised and name not in new]
                for name in (*new, *others[: max(code.compilers.count - len(new), 0)]):
                    self._optimising[name] = code.order_optimised(name)
            for name in self._optimising.keys() & wanted:
                self._load(name, self._optimising.pop(name))

    def close(self) -> bool:
        """Says whether a function ran for seconds without being optimised."""
        self._is_closed.set()
        with self._lock:
            work = dict(self._work())
            self._code.save_notes(name for name, lines in work.items() if lines > _CAUGHT_AT)
        return any(lines > _NOTED_AT for lines in work.values())

    def _work(self) -> Iterator[tuple[str, int]]:
        for name, lines in zip(self._numbers, self._counters[::_CACHE_LINE_WORDS], strict=True):
            if (
                lines > _WORK_A_LINE * _FIXED_LINES
                and "optnone" not in self._module.functions[name].attributes
            ):
                yield name, lines

    def _watch(self) -> None:
        while not self._is_closed.wait(_SECONDS_BETWEEN_LOOKS):
            with self._lock, suppress(Exception):  # The quick form is as right as the other.
                if not self._is_closed.is_set():
                    self._look()

    def _look(self) -> None:
        for name, work in self._work():
            if name not in self._code.optimised and name != symbol(MAIN_SYMBOL):
                lines = sum(self._module.functions[copied].lines for copied in self._module.inlined(name))
                if work > _WORK_A_LINE * (lines + _FIXED_LINES):
                    self._optimising[name] = self._code.order_optimised(name)
        for name in [name for name, ordered in self._optimising.items() if ordered.compiling.done()]:
            self._load(name, self._optimising.pop(name))

    def _load_spare(self, number: int) -> int:
        with self._lock:
            if not self._table[number]:
                name = list(self._numbers)[number]
                self._load(name, self._code.order_first(name))
        return int(self._table[number])

    def _address(self, imported: str) -> int:
        if (text := self._module.string(imported)) is None:
            return self.address_of(plain_name(imported))
        self._loaded.append(pointer := ctypes.c_char_p(text))
        return ctypes.c_void_p.from_buffer(pointer).value or 0

    def _load(self, name: str, ordered: Ordered) -> None:
        number = self._numbers[name]
        imports = {pieces.WORK: ctypes.addressof(self._counters) + 8 * _CACHE_LINE_WORDS * number}
        for own, imported in ordered.imports.items():
            if imported not in self._addresses:
                self._addresses[imported] = self._address(imported)
            imports[own] = self._addresses[imported]
        title = f"piece {len(self._loaded)}"
        library = link(
            self._pieces, title, ordered.compiling.result(), [pieces.BODY], imports, after="runtime"
        )
        self._loaded.append(library)
        self._table[number] = library[pieces.BODY]
        self.loaded_pieces.append(
            (name, ordered.is_optimised, ordered.compiling.result(), library[pieces.BODY])
        )
