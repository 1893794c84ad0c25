"""Writes LLVM functions whose values are all 64-bit words without sign.

    def double(f: Function, address: Word) -> None:
        with f.when(address.differs(0)):
            f.store(address, f.load(address) << 1)

A comparison gives 0 or 1. A function gives 0 unless it says otherwise.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from compiler_core.codegen.writer import Operand, Writer, i32, i64


class Symbol(int):
    """An address that is given only when the code is loaded, so that one object serves every run."""

    name: str

    def __new__(cls, name: str, offset: int = 0) -> Symbol:
        symbol = super().__new__(cls, offset)
        symbol.name = name
        return symbol

    def __add__(self, offset: int) -> Symbol:
        return Symbol(self.name, int(self) + offset)


class Word:
    def __init__(self, out: Writer, operand: Operand) -> None:
        self._out, self.operand = out, operand

    def _binary(self, instruction: str, other: Word | int) -> Word:
        return Word(self._out, self._out.binary(instruction, self.operand, _operand(other)))

    def _compare(self, predicate: str, other: Word | int) -> Word:
        holds = self._out.compare(predicate, self.operand, _operand(other))
        return Word(self._out, self._out.cast("zext", holds, "i64"))

    def __add__(self, other: Word | int) -> Word:
        return self._binary("add", other)

    def __sub__(self, other: Word | int) -> Word:
        return self._binary("sub", other)

    def __mul__(self, other: Word | int) -> Word:
        return self._binary("mul", other)

    def __and__(self, other: Word | int) -> Word:
        return self._binary("and", other)

    def __or__(self, other: Word | int) -> Word:
        return self._binary("or", other)

    def __xor__(self, other: Word | int) -> Word:
        return self._binary("xor", other)

    def __lshift__(self, bits: Word | int) -> Word:
        return self._binary("shl", bits)

    def __rshift__(self, bits: Word | int) -> Word:
        return self._binary("lshr", bits)

    def __lt__(self, other: Word | int) -> Word:
        return self._compare("ult", other)

    def __ge__(self, other: Word | int) -> Word:
        return self._compare("uge", other)

    def equals(self, other: Word | int) -> Word:
        return self._compare("eq", other)

    def differs(self, other: Word | int) -> Word:
        return self._compare("ne", other)

    def has(self, bits: Word | int) -> Word:
        """Any of them."""
        return (self & bits).differs(0)

    def lacks(self, bits: Word | int) -> Word:
        return (self & bits).equals(0)


def _operand(value: Word | int) -> Operand:
    if isinstance(value, Symbol):
        return Operand("i64", f"ptrtoint (ptr @at.{value.name}.{int(value)} to i64)")
    return value.operand if isinstance(value, Word) else i64((value + 2**63) % 2**64 - 2**63)


class Cell:
    """A local variable."""

    def __init__(self, out: Writer, first: Word | int) -> None:
        self._out, self._slot = out, out.spill(_operand(first))

    def get(self) -> Word:
        return Word(self._out, self._out.load("i64", self._slot))

    def set(self, value: Word | int) -> None:
        self._out.store(_operand(value), self._slot)


class Function:
    def __init__(self, out: Writer) -> None:
        self._out = out

    def word(self, value: Word | int) -> Word:
        return Word(self._out, _operand(value))

    def cell(self, first: Word | int) -> Cell:
        return Cell(self._out, first)

    def _pointer(self, address: Word | int) -> Operand:
        return self._out.cast("inttoptr", _operand(address), "ptr")

    def load(self, address: Word | int, size: int = 8) -> Word:
        loaded = self._out.load(f"i{8 * size}", self._pointer(address), notes=", align 1")
        return Word(self._out, self._out.resize(loaded, "i64", "zext"))

    def store(self, address: Word | int, value: Word | int, size: int = 8) -> None:
        self._out.store(
            self._out.resize(_operand(value), f"i{8 * size}"), self._pointer(address), ", align 1"
        )

    def prefetch(self, address: Word) -> None:
        self._out.call("void", "llvm.prefetch.p0", self._pointer(address), i32(0), i32(3), i32(1))

    def raise_to(self, address: Word | int, value: Word) -> None:
        """Atomically."""
        self._out.value("i64", f"atomicrmw umax {self._pointer(address)}, {value.operand} seq_cst")

    def select(self, condition: Word, chosen: Word | int, otherwise: Word | int) -> Word:
        holds = self._out.compare("ne", condition.operand, 0)
        return Word(self._out, self._out.select(holds, _operand(chosen), _operand(otherwise)))

    def call(self, name: str, *words: Word | int) -> Word:
        """Of a function of this module or of the C library."""
        return Word(self._out, self._out.call("i64", name, *map(_operand, words)))

    def call_at(self, address: Word, *words: Word | int) -> Word:
        arguments = ", ".join(str(_operand(word)) for word in words)
        return Word(self._out, self._out.value("i64", f"call i64 {self._pointer(address).text}({arguments})"))

    def jump(self, name: str, *words: Word) -> None:
        """To a function that has this one's parameters."""
        arguments = ", ".join(str(word.operand) for word in words)
        self.give(Word(self._out, self._out.value("i64", f"musttail call i64 @{name}({arguments})")))

    def give(self, value: Word | int = 0) -> None:
        self._out.leave(f"ret {_operand(value)}")

    def when(self, condition: Word) -> AbstractContextManager[None]:
        return self._out.when(self._out.compare("ne", condition.operand, 0))

    def rarely(self, condition: Word) -> AbstractContextManager[None]:
        holds = self._out.compare("ne", condition.operand, 0)
        return self._out.when(self._out.intrinsic("expect", holds, 0))

    @contextmanager
    def loop(self, first: Word | int, end: Word | int, step: Word | int = 1) -> Iterator[Word]:
        with self._out.loop(_operand(first), _operand(end), _operand(step), "loop") as counter:
            yield Word(self._out, counter)


Body = Callable[..., Word | None]


class Functions(dict[str, Body]):
    """Each takes a `Function`, and then a `Word` for each of its own parameters."""

    def define(self, body: Body) -> Body:
        self[body.__name__] = body
        return body

    def text(self) -> str:
        callees: dict[str, str] = {}
        definitions = []
        for name, body in self.items():
            out = Writer(name, callees, 0)
            wanted = [*inspect.signature(body).parameters.values()][1:]
            words = [Word(out, out.parameter("i64", p.name)) for p in wanted if p.default is p.empty]
            result = body(Function(out), *words)
            out.do(f"ret {_operand(0 if result is None else result)}")
            definitions.append(out.text(f"i64 @{name}", "noinline nounwind"))
        symbols = [f"@{symbol} = external global i8" for symbol, _, _ in symbols_in("".join(definitions))]
        return "\n".join(
            [*symbols, *definitions, *(text for name, text in callees.items() if name not in self)]
        )


def symbols_in(text: str) -> list[tuple[str, str, int]]:
    """Each offset has a symbol of its own, so that adding it costs no instruction."""
    found = dict.fromkeys(re.findall(r"@(at\.(\w+)\.(\d+))", text))
    return [(symbol, name, int(offset)) for symbol, name, offset in found]
