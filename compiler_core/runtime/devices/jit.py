"""Loads an object for this processor into this process."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress

import llvmlite.binding as llvm


def link(
    jit: llvm.LLJIT,
    name: str,
    binary: bytes,
    exports: Iterable[str],
    imports: Mapping[str, int],
    after: str | None = None,
) -> llvm.ResourceTracker:
    """The code stays loaded while the result is kept. `after` names a library whose symbols it may use."""
    builder = llvm.JITLibraryBuilder().add_object_img(binary)
    if after:
        builder.add_jit_library(after)
    builder.add_current_process()
    for symbol in exports:
        builder.export_symbol(symbol)
    for symbol, address in imports.items():
        builder.import_symbol(symbol, address)
    return builder.link(jit, name)


class JitLibrary:
    def __init__(self, binary: bytes, exports: Iterable[str], imports: Mapping[str, int] = {}) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        with suppress(OSError):  # It has the arithmetic of 128-bit numbers, where the C library does not.
            ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
        self._jit = llvm.create_lljit_compiler()
        self._library = link(self._jit, "program", binary, exports, imports)
        self._functions: dict[str, Callable[..., int]] = {}

    def address_of(self, symbol: str) -> int:
        return int(self._library[symbol])

    def call(self, symbol: str, *words: int) -> int:
        """The result means something only if the function returns 32 bits."""
        if symbol not in self._functions:
            prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_uint64] * len(words))
            self._functions[symbol] = prototype(self.address_of(symbol))
        return self._functions[symbol](*words)
