"""Splits one side's LLVM IR into pieces, which are compiled, cached and replaced one by one.

The *base* has the variables, and for each function a stub that jumps to the address in a table. Each function
is then a piece of its own, in two forms. The *quick* one is for compiling without optimisation, and counts
its work. The *optimised* one has copies of what it calls, so that LLVM can inline them.

A piece names the program's symbols by their order in it, and imports its messages and source positions:

    call void @_QPstep(ptr @_QMgridEn)     becomes     call void @s.0(ptr @s.1)

So its text, which is its key in the cache, outlasts an edit elsewhere, even one that moves its lines.

Both forms compute the same bits, since nothing may depend on when one replaces the other. That is why
multiplications and additions do not fuse here, why LLVM may not rewrite a call of the maths library, and why
a function that may reorder its arithmetic has only the optimised form.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from compiler_core.codegen.abi import MAIN_SYMBOL
from compiler_core.codegen.parts import NAME, TOKEN
from compiler_core.codegen.scalars import C_MATHS
from compiler_core.ir.names import unquoted
from compiler_core.patterns import regex
from compiler_core.records import NamedTuple

BODY, WORK, TABLE, MISSING = "body", "work", "table", "missing"
"""The symbols of a piece's function and its counter, and of the base's table and what fills a gap in that."""

_LARGEST_INLINED, _MOST_INLINED = 250, 2500
"""Lines of LLVM IR, on the host. A kernel has a copy of all that it calls."""

_STRING = "@constant.text"
_LINKAGE = "(?:(?:dso_local|internal|private|weak|weak_odr|protected|ccc|unnamed_addr) )*"
_HEADER = regex(rf"define {_LINKAGE}(.*?) ({NAME})(\(.*\))([^()]*) \{{\n")
_GLOBAL = regex(rf"({NAME}) = ({_LINKAGE})(global|constant) (.*)")
_DECLARED = regex(NAME)
_LABEL_OR_BRANCH = regex(r"\n(?:([\w$.-]+):|  br (.*))")
_TARGET = regex(r"label %([\w$.-]+)")
_BRACKET = regex(r'"[^"]*"|[][{}<> ]')
_SQUARE = regex(r"call \w+ @powf?\((\w+) ([^,]+), \w+ 0x4000000000000000\)")
_MATHS_CALL = regex(rf"@(?:{'|'.join(sorted(C_MATHS))})[fl]?\((?:[^()]|\([^()]*\))*\)")


class Piece(NamedTuple):
    text: str
    imports: dict[str, str]
    """The program's symbol for each of its own names."""
    sources: tuple[str, ...]
    """The functions, globals, types and nodes that it was written from."""


class _Loop(NamedTuple):
    start: int
    end: int
    """Where its branch back begins, in the function's text."""


class _Global(NamedTuple):
    is_private: bool
    kind: str
    rest: str
    """The type, the value and the alignment."""


@dataclass(frozen=True)
class Function:
    returns: str
    parameters: str
    attributes: str
    body: str

    @cached_property
    def lines(self) -> int:
        return self.body.count("\n")

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(
            "\n".join((self.returns, self.parameters, self.attributes, self.body)).encode()
        ).hexdigest()

    @cached_property
    def references(self) -> dict[str, bool]:
        """The symbols that it names, and whether it calls each."""
        parts, found = TOKEN.split(self.body), dict[str, bool]()
        for token, after in zip(parts[1::2], parts[2::2], strict=True):
            if token[0] == "@":
                found[token] = found.get(token) or after.startswith("(")
        return found

    @cached_property
    def loops(self) -> list[_Loop]:
        """Code generation writes blocks in their order of flow, so each branch backwards closes a loop."""
        labels, found = dict[str, int](), []
        for match in _LABEL_OR_BRANCH.finditer(self.body):
            if match[1]:
                labels[match[1]] = match.start()
            elif starts := [labels[label] for label in _TARGET.findall(match[2]) if label in labels]:
                found.append(_Loop(min(starts), match.start()))
        return found

    @property
    def has_plain_nest(self) -> bool:
        """Whether a loop in a loop asks nothing of the runtime, and so may be where the time goes."""
        return any(
            not re.search(r"\.at\(|@__tgt_", self.body[inner.start : inner.end])
            and any(outer.start < inner.start and inner.end < outer.end for outer in self.loops)
            for inner in self.loops
        )

    def counting(self, counter: str) -> str:
        """The body, adding to the counter about as many lines as it runs."""
        parts, at, in_loops = list[str](), 0, list[tuple[int, int]]()
        for number, (start, end) in enumerate(self.loops):
            own = self.body.count("\n", start, end)
            while in_loops and in_loops[-1][0] >= start:
                own -= in_loops.pop()[1]
            in_loops.append((start, self.body.count("\n", start, end)))
            parts += self.body[at:end], _addition(f"loop.{number}", counter, str(max(own, 1)))
            at = end
        outside = max(self.lines - sum(lines for _, lines in in_loops), 1)
        opening = f"entry:\n  %.work = alloca i64\n  store i64 {outside}, ptr %.work"
        *returning, last = ("".join(parts) + self.body[at:]).removeprefix("entry:").split("\n  ret ")
        closed = (
            f"{part}\n  %.own.{n} = load i64, ptr %.work{_addition(f'end.{n}', f'@{WORK}', f'%.own.{n}')}"
            for n, part in enumerate(returning)
        )
        return opening + "\n  ret ".join((*closed, last))


def _addition(name: str, counter: str, amount: str) -> str:
    return (
        f"\n  %.{name} = load i64, ptr {counter}\n  %.{name}.sum = add i64 %.{name}, {amount}"
        f"\n  store i64 %.{name}.sum, ptr {counter}"
    )


def _repeatable(body: str) -> str:
    """LLVM would turn `8**x` into `exp2(3*x)`, for one. A square is too common to leave to the library."""
    body = _SQUARE.sub(r"fmul \1 \2, \2", body.replace(" contract ", " "))
    return _MATHS_CALL.sub(r"\g<0> nobuiltin", body)


def plain_name(symbol: str) -> str:
    return unquoted(symbol[2:-1]).decode("utf-8", "surrogateescape") if symbol[1] == '"' else symbol[1:]


def _leading_type(text: str) -> str:
    depth = 0
    for mark in _BRACKET.finditer(text):
        depth += (mark[0] in "[{<") - (mark[0] in "]}>")
        if mark[0] == " " and not depth:
            return text[: mark.start()]
    raise ValueError(f"a global has no value: {text}")


class SplitModule:
    """Symbols are as the text spells them, with their `@`."""

    def __init__(self, llvm: str, is_host: bool) -> None:
        self.is_host = is_host
        self.functions: dict[str, Function] = {}
        self.globals: dict[str, _Global] = {}
        self.declarations: dict[str, str] = {}
        self.nodes: dict[str, str] = {}
        self.types: dict[str, str] = {}
        first, *definitions = llvm.split("\ndefine ")
        self._read_lines(first)
        for definition in definitions:
            text, _, after = f"define {definition}".partition("\n}")
            header = _HEADER.match(text)
            assert header, text[:200]
            self.functions[header[2]] = Function(header[1], header[3], header[4], text[header.end() :])
            self._read_lines(after)
        reordering = [name for name, function in self.functions.items() if " reassoc " in function.body]
        self.only_optimised = self._callers(reordering) if reordering else set()

    def _read_lines(self, text: str) -> None:
        for line in text.split("\n"):
            if found := _GLOBAL.match(line):
                self.globals[found[1]] = _Global("private" in found[2], found[3], found[4])
            elif line.startswith(("@", "declare ")):
                self.declarations[_DECLARED.findall(line)[0]] = line
            elif line.startswith(("!", "%")):
                name, _, value = line.partition(" = ")
                (self.nodes if line[0] == "!" else self.types)[name.lstrip("%")] = value

    def _callers(self, callees: list[str]) -> set[str]:
        """With the callees themselves."""
        callers: dict[str, list[str]] = {}
        for name, function in self.functions.items():
            for symbol in filter(function.references.get, function.references):
                callers.setdefault(symbol, []).append(name)
        for callee in callees:
            callees += callers.pop(callee, ())
        return set(callees)

    def digest(self, sources: Iterable[str]) -> bytes:
        """While it is the same, so is a piece with these sources."""
        return hashlib.sha256("\n".join(map(self._state, sources)).encode()).digest()

    def _state(self, name: str) -> str:
        if function := self.functions.get(name):
            return f"{function.digest} {name in self.only_optimised}"
        if variable := self.globals.get(name):
            return (
                "text"
                if name.startswith(_STRING)
                else f"{variable.is_private} {variable.kind} {variable.rest}"
            )
        return self.declarations.get(name) or self.nodes.get(name) or self.types.get(name, "")

    def string(self, symbol: str) -> bytes | None:
        """Its bytes, if it is one of the strings that pieces import."""
        return unquoted(self.globals[symbol].rest.split('"')[1]) if symbol.startswith(_STRING) else None

    def reached(
        self,
        roots: Iterable[str],
        barred: Iterable[str] = (),
        named_by: Callable[[str], Iterable[str]] | None = None,
    ) -> list[str]:
        """The functions that the roots may run, by calls or by addresses, but not through those barred.
        `named_by` may know a function's references without reading it."""
        pending = list(roots)
        seen = {*pending, *barred}
        for symbol in pending:
            if symbol in self.functions:
                named = named_by(symbol) if named_by else self.functions[symbol].references
            else:
                variable = self.globals.get(symbol)
                named = TOKEN.findall(variable.rest) if variable and "@" in variable.rest else ()
            pending += (new := [other for other in dict.fromkeys(named) if other not in seen])
            seen.update(new)
        return [symbol for symbol in pending if symbol in self.functions]

    def inlined(self, root: str) -> list[str]:
        """The root, and the functions of which its optimised piece has copies."""
        found, room = {root: None}, _MOST_INLINED
        for caller in (pending := [root]):
            for name, is_called in self.functions[caller].references.items():
                callee = self.functions.get(name)
                if not (callee and is_called) or name in found or "optnone" in callee.attributes:
                    continue
                if not self.is_host or callee.lines <= min(_LARGEST_INLINED, room):
                    found[name], room = None, room - callee.lines
                    pending.append(name)
        return pending

    def quick(self, name: str) -> Piece:
        # Threads would fight over the counter, so a call adds its work as it returns. The main one never may.
        function = self.functions[name]
        body = function.counting(f"@{WORK}" if name == f"@{MAIN_SYMBOL}" else "%.work")
        piece = _Writer(self, {}, is_optimised=False)
        piece.define(f"@{BODY}", "", function, _repeatable(body))
        return piece.finish([name], f"@{WORK} = external global i64")

    def optimised(self, name: str) -> Piece:
        copies = {callee: f"@copy.{n}" if n else f"@{BODY}" for n, callee in enumerate(self.inlined(name))}
        piece = _Writer(self, copies, is_optimised=True)
        for callee, copy in copies.items():
            function = self.functions[callee]
            body = function.body if name in self.only_optimised else _repeatable(function.body)
            piece.define(copy, "internal " * (callee != name), function, body)
        return piece.finish(copies)

    def base(self) -> Piece:
        """It defines what `exports` names."""
        piece = _Writer(self, {}, is_optimised=False)
        piece.names.update({symbol: f"@{name}" for symbol, name in self.exports().items()})
        for symbol, variable in self.globals.items():
            if not variable.is_private:
                piece.add(f"{symbol} = {variable.kind} {variable.rest}")
        for number, (symbol, function) in enumerate(self.functions.items()):
            piece.define(piece.names[symbol], "", function, "\n".join(_stub(function, number)))
        return piece.finish((), f"@{TABLE} = external global ptr", f"declare ptr @{MISSING}(i32)")

    def exports(self) -> dict[str, str]:
        """The base's name for each symbol."""
        variables = (symbol for symbol, variable in self.globals.items() if not variable.is_private)
        return {symbol: f"export.{n}" for n, symbol in enumerate((*self.functions, *variables))}


def _stub(function: Function, number: int) -> Iterator[str]:
    yield f".stub:\n  %.slot = getelementptr ptr, ptr @{TABLE}, i32 {number}"
    yield "  %.known = load atomic ptr, ptr %.slot acquire, align 8"
    yield "  %.is.missing = icmp eq ptr %.known, null\n  br i1 %.is.missing, label %.find, label %.call"
    yield f".find:\n  %.found = call ptr @{MISSING}(i32 {number})\n  br label %.call"
    yield ".call:\n  %.code = phi ptr [ %.known, %.stub ], [ %.found, %.find ]"
    call = f"call {function.returns} %.code{function.parameters}"
    if function.returns == "void":
        yield f"  {call}\n  ret void"
    else:
        yield f"  %.result = {call}\n  ret {function.returns} %.result"


class _Writer:
    """Gathers definitions, and all that they name."""

    def __init__(self, module: SplitModule, copies: dict[str, str], is_optimised: bool) -> None:
        self._module, self._copies, self._is_optimised = module, copies, is_optimised
        self.names: dict[str, str] = {}
        self._imports: dict[str, str] = {}
        self._types: dict[str, str] = {}
        self._lines: list[str] = []

    def define(self, name: str, linkage: str, function: Function, body: str) -> None:
        returns, rest = self._renamed(function.returns), self._renamed(function.parameters)
        body = self._renamed(body)
        self._lines.append(f"define {linkage}{returns} {name}{rest}{function.attributes} {{\n{body}\n}}")

    def add(self, line: str) -> None:
        self._lines.append(self._renamed(line))

    def finish(self, defined: Iterable[str], *declarations: str) -> Piece:
        text = "\n".join((*self._types.values(), *declarations, *self._lines))
        return Piece(text, self._imports, (*defined, *self.names))

    def _renamed(self, text: str) -> str:
        parts = TOKEN.split(text)
        for at in range(1, len(parts), 2):
            token = parts[at]
            if token in self._copies and parts[at + 1].startswith("("):
                parts[at] = self._copies[token]
            elif token[0] != '"' or parts[at - 1].endswith("%"):
                parts[at] = self.names.get(token) or self._introduce(token)
        return "".join(parts)

    def _introduce(self, token: str) -> str:
        module, number = self._module, len(self.names)
        if token in module.nodes:
            name = self.names[token] = f"!{number}"
            self._lines.append(f"{name} = {self._renamed(module.nodes[token])}")
        elif token in module.types:
            name = self.names[token] = f'"type.{number}"'
            self._types[name] = f"%{name} = {self._renamed(module.types[token])}"
        elif token in module.functions or token in module.globals:
            name = self.names[token] = f"@s.{number}"
            self._lines.append(self._renamed_symbol(token, name))
        else:
            name = self.names[token] = token
            if token in module.declarations:
                self.add(module.declarations[token])
        return name

    def _renamed_symbol(self, symbol: str, name: str) -> str:
        if function := self._module.functions.get(symbol):
            self._imports[name[1:]] = symbol
            returns, parameters = self._renamed(function.returns), self._renamed(function.parameters)
            return f"declare {returns} {name}{parameters} nounwind"
        is_private, kind, rest = self._module.globals[symbol]
        if symbol.startswith(_STRING):
            self._imports[name[1:]] = symbol
            return f"{name} = external constant i8"
        if is_private:
            return f"{name} = private unnamed_addr {kind} {self._renamed(rest)}"
        self._imports[name[1:]] = symbol
        if kind == "constant" and self._is_optimised:
            return f"{name} = available_externally constant {self._renamed(rest)}"
        return f"{name} = external {kind} {self._renamed(_leading_type(rest))}, align 16"
