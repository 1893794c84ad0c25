"""The hooks as LLVM IR, and as loaded code."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import fields
from functools import cache

from compiler_core.driver.objects import Compilers, Order
from compiler_core.runtime.checker.native import device, host, quick, races, ranges
from compiler_core.runtime.checker.native.layout import Layout
from compiler_core.runtime.checker.native.words import Functions, Symbol, symbols_in
from compiler_core.runtime.devices.jit import JitLibrary


class Hooks:
    def __init__(self, compilers: Compilers, shares_memory: bool) -> None:
        functions = Functions()
        addresses = {field.name: Symbol(field.name) for field in fields(Layout) if field.type == "int"}
        for part in (ranges, host, races, device, quick):
            part.define(functions, Layout(**addresses, shares_memory=shares_memory))
        self._names, self._text = [*functions], functions.text()
        self._binary = compilers.submit(Order("alone", self._text)).result()

    def load(self, layout: Layout) -> None:
        imports = {symbol: getattr(layout, name) + offset for symbol, name, offset in symbols_in(self._text)}
        self._library = JitLibrary(self._binary, self._names, imports)
        self.addresses = {name: self._library.address_of(name) for name in self._names}

    def call(self, name: str, *words: int) -> int:
        return _function(self.addresses[name], len(words))(*words)


@cache
def _function(address: int, count: int) -> Callable[..., int]:
    return ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * count)(address)
