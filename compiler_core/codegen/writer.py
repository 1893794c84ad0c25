"""Writes one LLVM function as text. llvmlite's builder is slower, and cannot write AMD's `alloca`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from compiler_core.ir.names import Names, symbol
from compiler_core.records import immutable


@immutable
class Operand:
    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    @property
    def is_constant(self) -> bool:
        return not self.text.startswith("%")

    def like(self, value: Operand | int) -> Operand:
        """An integer as a constant of this operand's type."""
        return Operand(self.type, str(value)) if isinstance(value, int) else value


NULL = Operand("ptr", "null")


def i1(value: bool) -> Operand:
    return Operand("i1", "true" if value else "false")


def i32(value: int) -> Operand:
    return Operand("i32", str(value))


def i64(value: int) -> Operand:
    return Operand("i64", str(value))


def struct_of(types: Sequence[str]) -> str:
    return f"{{ {', '.join(types)} }}"


def constant_struct(*fields: Operand) -> Operand:
    return Operand(struct_of([field.type for field in fields]), struct_of([str(field) for field in fields]))


_IDENTITIES = {"add": "0", "sub": "0", "mul": "1", "udiv": "1", "sdiv": "1"}


class Writer:
    def __init__(self, name: str, callees: dict[str, str], stack_space: int) -> None:
        self.name = name
        self.mark = ""
        """Ends each instruction: its source line, if those are wanted."""
        self.is_optimised = True
        self._callees = callees
        self._stack_space = stack_space
        self._names = Names()
        self._parameters: list[str] = []
        self._prologue: list[str] = []
        self._lines: list[str] = []
        self._block = self.label("entry")

    def text(self, head: str, attributes: str) -> str:
        """The definition. `head` is what precedes the parameters."""
        parameters = ", ".join(self._parameters)
        lines = f"define {head}({parameters}) {attributes} {{", "entry:", *self._prologue, *self._lines
        return "\n".join(lines) + "\n}\n"

    def parameter(self, type_: str, hint: str, attributes: str = "") -> Operand:
        parameter = self._fresh(type_, hint)
        self._parameters.append(f"{type_} {attributes}{parameter.text}")
        return parameter

    def do(self, instruction: str) -> None:
        self._lines.append(f"  {instruction}{self.mark}")

    def value(self, type_: str, instruction: str, hint: str = "") -> Operand:
        result = self._fresh(type_, hint)
        self.do(f"{result.text} = {instruction}")
        return result

    def _fresh(self, type_: str, hint: str) -> Operand:
        return Operand(type_, "%" + self._names.fresh(hint or "t"))

    @contextmanager
    def in_prologue(self) -> Iterator[None]:
        """Writes straight-line code at the top of the function."""
        body, self._lines = self._lines, self._prologue
        yield
        self._lines = body

    # Values

    def binary(self, instruction: str, lhs: Operand, rhs: Operand | int, hint: str = "") -> Operand:
        rhs = lhs.like(rhs)
        if _IDENTITIES.get(instruction.split()[0]) == rhs.text:
            return lhs
        return self.value(lhs.type, f"{instruction} {lhs}, {rhs.text}", hint)

    def compare(self, predicate: str, lhs: Operand, rhs: Operand | int) -> Operand:
        return self.value("i1", f"icmp {predicate} {lhs}, {lhs.like(rhs).text}")

    def select(self, condition: Operand, lhs: Operand, rhs: Operand | int, hint: str = "") -> Operand:
        return self.value(lhs.type, f"select {condition}, {lhs}, {lhs.like(rhs)}", hint)

    def cast(self, instruction: str, value: Operand, type_: str) -> Operand:
        return value if value.type == type_ else self.value(type_, f"{instruction} {value} to {type_}")

    def resize(self, value: Operand, type_: str, extend: str = "sext") -> Operand:
        return self.cast(extend if int(type_[1:]) > int(value.type[1:]) else "trunc", value, type_)

    def extract(self, aggregate: Operand, type_: str, *position: int, hint: str = "") -> Operand:
        return self.value(type_, f"extractvalue {aggregate}, {', '.join(map(str, position))}", hint)

    def insert(self, aggregate: Operand, value: Operand, *position: int) -> Operand:
        return self.value(
            aggregate.type, f"insertvalue {aggregate}, {value}, {', '.join(map(str, position))}"
        )

    def pack(self, values: Sequence[Operand]) -> Operand:
        """A structure of these values."""
        whole = Operand(struct_of([value.type for value in values]), "undef")
        for position, value in enumerate(values):
            whole = self.insert(whole, value, position)
        return whole

    def call(self, returns: str, callee: str, *arguments: Operand, hint: str = "") -> Operand:
        types = ", ".join(argument.type for argument in arguments)
        self._callees.setdefault(callee, f"declare {returns} {symbol(callee)}({types})")
        instruction = f"call {returns} {symbol(callee)}({', '.join(map(str, arguments))})"
        if returns != "void":
            return self.value(returns, instruction, hint)
        self.do(instruction)
        return Operand("void", "")

    def intrinsic(self, name: str, first: Operand, *others: Operand | int) -> Operand:
        """An intrinsic that is overloaded on its first operand's type, and returns that type."""
        suffix = {"half": "f16", "float": "f32", "double": "f64", "x86_fp80": "f80", "fp128": "f128"}
        callee = f"llvm.{name}.{suffix.get(first.type, first.type)}"
        return self.call(first.type, callee, first, *map(first.like, others))

    # Memory

    def alloca(self, layout: str, hint: str) -> Operand:
        """Stack memory at this point. `layout` is what follows the keyword."""
        if not self._stack_space:
            return self.value("ptr", f"alloca {layout}", hint)
        space = f"addrspace({self._stack_space})"
        return self.cast(
            "addrspacecast", self.value(f"ptr {space}", f"alloca {layout}, {space}", hint), "ptr"
        )

    def slot(self, layout: str, hint: str = "slot") -> Operand:
        """Stack memory that lasts for the whole call."""
        with self.in_prologue():
            return self.alloca(layout, hint)

    def spill(self, value: Operand) -> Operand:
        slot = self.slot(f"{value.type}, align 16")
        self.store(value, slot)
        return slot

    def array(self, words: Sequence[Operand], hint: str = "words") -> Operand:
        """These values of eight bytes each, on the stack."""
        slot = self.slot(f"[{len(words)} x i64]", hint)
        for at, word in enumerate(words):
            self.store(word, self.offset("i64", slot, i32(at)))
        return slot

    def copy(self, destination: Operand, source: Operand, size: Operand) -> None:
        self.call("void", "llvm.memmove.p0.p0.i64", destination, source, size, i1(False))

    @contextmanager
    def stack_scope(self) -> Iterator[None]:
        """Gives back the stack memory that is taken inside."""
        space = self._stack_space
        mark = self.call(f"ptr addrspace({space})" if space else "ptr", f"llvm.stacksave.p{space}")
        yield
        self.call("void", f"llvm.stackrestore.p{space}", mark)

    def load(self, type_: str, address: Operand, hint: str = "", notes: str = "") -> Operand:
        return self.value(type_, f"load {type_}, {address}{notes}", hint)

    def store(self, value: Operand, address: Operand, notes: str = "") -> None:
        self.do(f"store {value}, {address}{notes}")

    def offset(self, type_: str, base: Operand, *indices: Operand, hint: str = "") -> Operand:
        return self.value("ptr", f"getelementptr {type_}, {base}, {', '.join(map(str, indices))}", hint)

    # Control flow

    def label(self, hint: str) -> str:
        return self._names.fresh(hint)

    def place(self, label: str) -> None:
        self._lines.append(f"{label}:")
        self._block = label

    def jump(self, label: str) -> None:
        self.do(f"br label %{label}")

    def branch(self, condition: Operand, then: str, otherwise: str) -> None:
        self.do(f"br {condition}, label %{then}, label %{otherwise}")

    def leave(self, terminator: str) -> None:
        """Ends the block. Whatever is written next is unreachable."""
        self.do(terminator)
        self.place(self.label("unreachable"))

    @contextmanager
    def when(self, condition: Operand, hint: str = "then") -> Iterator[None]:
        then, after = self.label(hint), self.label(f"{hint}.end")
        self.branch(condition, then, after)
        self.place(then)
        yield
        self.jump(after)
        self.place(after)

    def choose(
        self, condition: Operand, then: Callable[[], Operand], otherwise: Callable[[], Operand]
    ) -> Operand:
        """The value of whichever of the two is run."""
        labels, after, incoming = (self.label("then"), self.label("else")), self.label("chosen"), []
        self.branch(condition, *labels)
        for label, write in zip(labels, (then, otherwise), strict=True):
            self.place(label)
            value = write()
            incoming.append(f"[ {value.text}, %{self._block} ]")
            self.jump(after)
        self.place(after)
        return self.value(value.type, f"phi {value.type} {', '.join(incoming)}")

    @contextmanager
    def loop(
        self, first: Operand, end: Operand | int, step: Operand | int, hint: str, notes: str = ""
    ) -> Iterator[Operand]:
        """Counts from `first` up to but not including `end`, without sign."""
        before, counter, following = (
            self._block,
            self._fresh(first.type, hint),
            self._fresh(first.type, "next"),
        )
        head, body, latch, after = (self.label(f"{hint}.{part}") for part in ("head", "body", "latch", "end"))
        self.jump(head)
        self.place(head)
        self.do(
            f"{counter.text} = phi {first.type} [ {first.text}, %{before} ], [ {following.text}, %{latch} ]"
        )
        self.branch(self.compare("ult", counter, end), body, after)
        self.place(body)
        yield counter
        self.jump(latch)
        self.place(latch)
        self.do(f"{following.text} = add nuw {counter}, {first.like(step).text}")
        self.do(f"br label %{head}{notes}")
        self.place(after)
