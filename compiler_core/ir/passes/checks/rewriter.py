"""Copies a module's functions, and adds the checks that the host and the device have in common.

The original operations are cached, so none is changed. Those without regions are shared with the copy, and
so are all values.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from math import prod
from typing import Literal

from compiler_core.ir import Builder, Module, Op, Region, Value
from compiler_core.ir import types as t
from compiler_core.ir.operations import Trait, has_trait
from compiler_core.ir.passes.checks.origins import Origins
from compiler_core.ir.passes.checks.sites import (
    ATOMIC,
    HOOK_PREFIX,
    WORD_SIZES,
    Site,
    Sites,
    Use,
    subscript_bits,
)
from compiler_core.ir.sizes import layout_of
from compiler_core.spec.services import PREFIX, SERVICES, Parameter

Word = Value | int
EXITS = ("func.return", "omp.terminator", "omp.yield", "fir.result")
TEMPORARIES = ("temporary", "packed", "section", "")
_DIVISIONS = ("arith.divsi", "arith.remsi", "arith.floordivsi")


class Rewriter:
    side: Literal["host", "device"]

    def __init__(self, module: Module, sites: Sites) -> None:
        self.source, self.sites, self.origins = module, sites, Origins(module)
        self.module = Module(device=module.device)
        self.module.symbols.update(module.symbols)
        self.module.requirements = module.requirements
        self.b = Builder(self.module)
        self.copies: dict[Op, Op] = {}
        self.seen: set[Value] = set()
        """The addresses that were accessed on every path to this point, so that a read needs no check."""
        self.directive: Op | None = None
        """The innermost construct."""
        self.is_repacking = False
        """The host copies an argument with gaps in or out, for a procedure that may write it."""

    def run(self) -> Module:
        for symbol, op in self.source.symbols.items():
            if op.name == "func.func" and op.regions:
                self.seen, self.b.loc = set(), op.loc
                self.module.symbols[symbol] = self.function(op)
        return self.module

    # What a side decides

    def function(self, op: Op) -> Op:
        return self.copied(op)

    def construct(self, op: Op) -> None:
        """Any operation of OpenMP but an atomic one."""
        self.keep(op)

    def enter(self, op: Op) -> None:
        """At the start of each of its regions."""

    def leave(self, op: Op, exit_: Op) -> None:
        """Before each end of its regions."""

    def is_watched(self, address: Value) -> bool:
        raise NotImplementedError

    def thread(self) -> list[Value]:
        """What the side's hooks for accesses take first."""
        return []

    def describe(self, site: Site, address: Value | None) -> Site:
        return site

    # Building

    def word(self, value: Word) -> Value:
        if isinstance(value, int):
            return self.b.number(value, t.I64)
        return self.b.convert(self.b.box_addr(value) if isinstance(value.type, t.Box) else value, t.I64)

    def hook(self, name: str, *words: Word) -> Value:
        return self.b.call(HOOK_PREFIX + name, [*map(self.word, words)], t.I64).result

    def site(self, site: Site, address: Value | None = None) -> int:
        return self.sites.number(self.describe(site, address))

    def here(self, name: str = "") -> int:
        return self.site(Site(self.b.loc, name=name))

    def bytes_of(self, address: Value) -> Word:
        """Of a variable, given its own address."""
        op = self.origins.definitions.get(address)
        if op is None or "extents" not in op.operands:
            return layout_of(t.pointee(address.type)).size
        type_ = op.attributes["type"]
        known = prod(extent for extent in type_.extents if extent is not None) * layout_of(type_.element).size
        extents = (self.b.binary("arith.maxsi", extent, 0) for extent in op.operands["extents"])
        return reduce(partial(self.b.binary, "arith.muli"), extents, self.b.index(known))

    def bits_of(self, value: Value) -> Value:
        """As they are stored, in the low bytes of a word."""
        if isinstance(value.type, t.Float | t.Logical):
            integer = t.Integer(8 * layout_of(value.type).size)
            value = self.b.value("arith.bitcast", integer, value=value)
        return self.word(value)

    # The walk

    @property
    def is_wrapped(self) -> bool:
        """Whether the construct at hand may hold nothing but its loop, or its sections."""
        name = self.directive.name if self.directive else "func.func"
        return name == "omp.sections" or has_trait(name, Trait.WRAPPER)

    def keep(self, op: Op) -> None:
        self.b.append(self.copied(op) if op.regions else op)

    def copied(self, op: Op) -> Op:
        copy = self.copies[op] = replace(op, regions=[])
        for region in op.regions:
            with self.b.region(copy, region.entry.arguments), self._inside(op):
                self.enter(op)
                self._region(op, region)
        return copy

    @contextmanager
    def _inside(self, op: Op) -> Iterator[None]:
        seen, directive = self.seen, self.directive
        is_construct = op.name.startswith("omp.")
        self.seen, self.directive = (set(), op) if is_construct else (set(seen), directive)
        yield
        self.seen, self.directive = seen, directive

    def _region(self, op: Op, region: Region) -> None:
        for block in region.blocks:
            if block is not region.entry:
                self.b.place(block.label)
                self.seen = set()
            for inner in block.ops:
                self.b.loc = inner.loc or self.b.loc
                if inner.name in EXITS:
                    self.leave(op, inner)
                self.operation(inner)
        self.b.loc = op.loc

    def operation(self, op: Op) -> None:
        if op.name == "fir.load":
            self.load(op)
        elif op.name == "fir.store":
            self.store(op)
        elif op.name == "fir.array_coor" and self._has_subscripts_to_check(op):
            self.subscripted(op)
        elif op.name in ("fir.call", "func.call_indirect"):
            self.call(op)
        elif op.name.startswith("omp.atomic."):
            self._atomic(op)
        elif op.name.startswith("omp.") and op.name not in EXITS and not op.name.startswith("omp.map."):
            self.construct(op)
        else:
            if op.name in _DIVISIONS and op.operand("rhs").constant is None:
                self.hook("at", self.here())
            self.keep(op)

    # Accesses

    def load(self, op: Op) -> None:
        address, type_ = op.operand("address"), op.result.type
        if address not in self.seen and not isinstance(type_, t.Box) and self.is_watched(address):
            is_copy = isinstance(type_, t.RecordType | t.Array) or self.only_copies(op)
            self.access(address, Use.COPY if is_copy else Use.READ)
            self.seen.add(address)
        self.keep(op)

    def only_copies(self, load: Op) -> bool:
        """Whether it fills a private copy, or the copy that stands for an argument with gaps."""
        if self.directive and load.loc == self.directive.loc:
            return True
        destination = self.origins.stored_to.get(load.result)
        return bool(destination and self.origins.element(destination)) and (
            self.origins.name(destination or load.result) in TEMPORARIES
        )

    def store(self, op: Op) -> None:
        address, value = op.operand("address"), op.operand("value")
        if isinstance(value.type, t.Box) or not self.is_watched(address):
            self.keep(op)
        elif _is_word(value.type):
            self.access(address, Use.WRITE, value)
            self.keep(op)
        else:  # Code generation copies a large value well only if its store follows its load.
            self.keep(op)
            self.access(address, Use.WRITE)
        self.seen.add(address)

    def access(self, address: Value, use: Use, value: Value | None = None, marks: int = 0) -> None:
        type_, use = t.pointee(address.type), self._meant(use)
        size, (rank, subscripts) = layout_of(type_).size, self.subscripts(address)
        action: Literal["read", "write"] = "write" if use is Use.WRITE else "read"
        site = marks + self.site(Site(self.b.loc, action, self.origins.name(address), rank), address)
        if _is_word(type_) and (use is Use.READ or value):
            stored = [self.bits_of(value)] if value else []
            name = "host_unpack" if self.is_repacking and value else f"{self.side}_{action}"
            self.hook(f"{name}{size}", *self.thread(), address, site, *subscripts, *stored)
        else:
            self.hook(f"{self.side}_range", *self.thread(), address, site, *subscripts, size, use)

    def _meant(self, use: Use) -> Use:
        return Use.PASS if self.is_repacking and use is not Use.WRITE else use

    def subscripts(self, address: Value) -> tuple[int, list[Word]]:
        op, b = self.origins.element(address), self.b
        indices = op.operands["indices"] if op else ()
        bits, words = subscript_bits(len(indices)), list[Word]([0, 0])
        for at, index in enumerate(indices):
            field = self.word(index) if bits == 64 else b.binary("arith.andi", self.word(index), 2**bits - 1)
            if at > 1:
                field = b.binary("arith.shli", field, at // 2 * bits)
                field = b.binary("arith.ori", field, self.word(words[at % 2]))
            words[at % 2] = field
        return len(indices), words

    def _atomic(self, op: Op) -> None:
        parts = [inner for inner in op.walk() if "address" in inner.operands and inner.name != "fir.load"]
        for part in parts:
            if self.is_watched(address := part.operand("address")):
                if part.name != "omp.atomic.write":
                    self.access(address, Use.READ, marks=ATOMIC)
                if part.name != "omp.atomic.read":
                    self.access(address, Use.WRITE, marks=ATOMIC)
            if "destination" in part.operands and self.is_watched(part.operand("destination")):
                self.access(part.operand("destination"), Use.WRITE)
        self.b.append(op)

    # Subscripts

    def _has_subscripts_to_check(self, op: Op) -> bool:
        is_users = self.origins.element(op.result) and self.origins.name(op.result) not in TEMPORARIES
        return bool(is_users) and op.result in self.origins.accessed

    def bounds(self, op: Op) -> Iterator[tuple[Value, Value]]:
        """The lower bound and the extent of each dimension."""
        b, base, rank = self.b, op.operand("base"), len(op.operands["indices"])
        shape = self.origins.definitions[op.operand("shape")] if "shape" in op.operands else None
        listed = shape.operands["values"] if shape else ()
        for at in range(rank):
            if shape and shape.name == "fir.shape_shift":
                lower, extent = listed[2 * at : 2 * at + 2]
            else:
                lower = listed[at] if shape and shape.name == "fir.shift" else b.index(1)
                extent = listed[at] if shape and shape.name == "fir.shape" else b.box_dims(base, at)[1]
            # `a(*)` has the extent 0, and older code writes `a(1)` for it.
            if at == rank - 1 and extent.constant in (0, 1) and base not in self.origins.variables:
                extent = b.index(2**62)
            yield lower, extent

    def subscripted(self, op: Op) -> Value | None:
        """The checker may put another address in the place of one that is out of bounds.

        Gives whether the subscripts are within them, unless they are known to be.
        """
        b, tests = self.b, []
        bounds = zip(op.operands["indices"], self.bounds(op), strict=True)
        for number, (index, (lower, extent)) in enumerate(bounds, 1):
            limits, first = self.origins.limits(index), lower.constant
            if not (
                limits
                and first is not None
                and first <= limits[0] <= limits[1] < first + (extent.constant or 0)
            ):
                offset = b.arithmetic("-", b.index(index), lower)
                is_within = b.value("arith.cmpi", t.I1, predicate="ult", lhs=offset, rhs=extent)
                tests.append((is_within, (b.index(number), lower, extent)))
        if not tests:
            self.keep(op)
            return None
        element = Value(op.result.type, op.result.hint)
        b.append(replace(op, results=(element,)))
        are_within = reduce(partial(b.binary, "arith.andi"), (test for test, _ in tests))
        with b.if_(are_within, [element.type]) as choice:
            b.result(element)
        with b.else_(choice):
            broken: Sequence[Value] = tests[-1][1]
            for test, described in reversed(tests[:-1]):
                broken = [b.select(test, *pair) for pair in zip(broken, described, strict=True)]
            rank, subscripts = self.subscripts(op.result)
            site = self.site(Site(b.loc, name=self.origins.name(op.result), rank=rank), op.result)
            instead = self.hook(f"{self.side}_out_of_bounds", element, site, *subscripts, *broken)
            b.result(b.convert(instead, element.type))
        choice.results = op.results
        return are_within

    # Calls

    def call(self, op: Op) -> None:
        name = op.attributes.get("callee", "")
        if not name or self.source.symbols[name].regions:
            depth = self.hook("push", 0, 0, self.here(_procedure_name(name)))
            self.keep(op)
            self.hook("pop", depth, 0)
        elif name.startswith(PREFIX) and name.removeprefix(PREFIX) in SERVICES:
            self._service(op, name.removeprefix(PREFIX))
        else:
            self.external(op, name)

    def external(self, op: Op, name: str) -> None:
        """What code without source does to its arguments is not seen, so their past is forgotten."""
        self.hook("at", self.here())
        self.keep(op)
        for value in op.uses():
            if isinstance(value.type, t.Address | t.Box) and not name.startswith(("omp_", "mpi_")):
                self.hook("unseen", value)

    def _service(self, op: Op, name: str) -> None:
        words = iter(op.operands.get("values", ()))
        for parameter in SERVICES[name]:
            address = next(words)
            if parameter is Parameter.NUMBER:
                continue
            size, is_written = next(words), parameter is Parameter.DESTINATION
            made_by = self.origins.definitions.get(address)
            if (made_by and made_by.name == "fir.zero_bits") or not self.is_watched(address):
                continue
            typed = made_by.operand("value") if made_by and made_by.name == "fir.convert" else address
            held, (rank, subscripts) = t.pointee(typed.type), self.subscripts(typed)
            element = layout_of(held.element).size if isinstance(held, t.Array) else 0
            action: Literal["read", "write"] = "write" if is_written else "read"
            site = self.site(Site(self.b.loc, action, self.origins.name(address), rank, element), address)
            use = Use.WRITE if is_written else Use.COPY if name == "namelist_variable" else Use.READ
            self.hook(
                f"{self.side}_range", *self.thread(), address, site, *subscripts, size, self._meant(use)
            )
        self.keep(op)


def _is_word(type_: t.Type) -> bool:
    return isinstance(type_, t.Integer | t.Float | t.Logical) and layout_of(type_).size in WORD_SIZES


def _procedure_name(symbol: str) -> str:
    """In a mangled symbol, only the marks are capitals."""
    return symbol.rpartition("P")[2].partition(".")[0] if symbol.startswith("_Q") else symbol
