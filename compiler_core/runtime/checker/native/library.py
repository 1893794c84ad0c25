"""The hooks as LLVM IR, and as loaded code."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from dataclasses import fields
from functools import cache

from compiler_core.driver.objects import Order
from compiler_core.runtime.checker.native import device, host, races, ranges
from compiler_core.runtime.checker.native.layout import Layout
from compiler_core.runtime.checker.native.words import Functions, Symbol
from compiler_core.runtime.devices.jit import JitLibrary

_SYMBOLS = {field.name: f"layout.{field.name}" for field in fields(Layout) if field.name != "shares_memory"}


def _functions(shares_memory: bool) -> Functions:
    functions = Functions()
    addresses = {name: Symbol(symbol) for name, symbol in _SYMBOLS.items()}
    for part in (ranges, host, races, device):
        part.define(functions, Layout(**addresses, shares_memory=shares_memory))
    return functions


def hooks_order(shares_memory: bool) -> Order:
    return Order("alone", _functions(shares_memory).text(_SYMBOLS.values()))


class Hooks:
    def __init__(self, binary: bytes, layout: Layout) -> None:
        names = [*_functions(layout.shares_memory)]
        imports = {symbol: getattr(layout, name) for name, symbol in _SYMBOLS.items()}
        self._library = JitLibrary(binary, names, imports)
        self.addresses = {name: self._library.address_of(name) for name in names}

    def call(self, name: str, *words: int) -> int:
        return _function(self.addresses[name], len(words))(*words)


@cache
def _function(address: int, count: int) -> Callable[..., int]:
    return ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * count)(address)
