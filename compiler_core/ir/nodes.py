"""Values, operations, blocks, regions and modules. Nothing points upwards, so the graph is acyclic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import field, replace
from fractions import Fraction
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from compiler_core.ir.types import Type
from compiler_core.records import immutable, unique

if TYPE_CHECKING:
    from compiler_core.pft.location import Loc

Number = int | float | Fraction


class Unsupported(Exception):
    """Something that cannot be translated exactly."""

    def __init__(self, loc: Loc | None, message: str) -> None:
        super().__init__(loc, message)
        self.loc = loc
        self.message = message

    def __str__(self) -> str:
        return self.message


@unique
class Value:
    type: Type
    hint: str = ""
    """What to call it in print, usually a variable's name."""
    constant: Number | None = None


@immutable
class Binding:
    """An operand that reappears inside the operation's region: `private(@recipe %outer -> %inner)`."""

    outer: Value
    inner: Value
    recipe: str | None = None


def bind(outer: Value, recipe: str | None = None, hint: str = "") -> Binding:
    return Binding(outer, Value(outer.type, hint or outer.hint), recipe)


@unique
class Label:
    """What a branch holds in place of its destination, so that loops make no reference cycle."""

    hint: str = ""


@unique
class Block:
    arguments: tuple[Value, ...] = ()
    ops: list[Op] = field(default_factory=list)
    label: Label = field(default_factory=Label)


@unique
class Region:
    blocks: list[Block] = field(default_factory=list)

    @property
    def entry(self) -> Block:
        return self.blocks[0]

    def ops(self) -> Iterator[Op]:
        for block in self.blocks:
            yield from block.ops


@unique
class Op:
    """An operation. The keys of its operands, bindings and attributes are declared in `operations`."""

    name: str
    operands: dict[str, tuple[Value, ...]] = field(default_factory=dict)
    bindings: dict[str, tuple[Binding, ...]] = field(default_factory=dict)
    attributes: dict[str, Any] = field(default_factory=dict)
    results: tuple[Value, ...] = ()
    regions: list[Region] = field(default_factory=list)
    loc: Loc | None = None

    @property
    def result(self) -> Value:
        return self.results[0]

    @property
    def body(self) -> Region:
        return self.regions[0]

    @property
    def arguments(self) -> tuple[Value, ...]:
        """A function's parameters, or a loop's induction variables."""
        return self.body.entry.arguments

    def operand(self, group: str) -> Value:
        return self.operands[group][0]

    def bound(self, group: str) -> tuple[Binding, ...]:
        return self.bindings.get(group, ())

    def uses(self) -> list[Value]:
        found: list[Value] = []
        for group in self.operands.values():
            found += group
        if self.bindings:
            found += [binding.outer for bindings in self.bindings.values() for binding in bindings]
        return found

    def walk(self) -> Iterator[Op]:
        """This operation and all inside it, in the order they are printed."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            if op.regions:
                for region in reversed(op.regions):
                    for block in reversed(region.blocks):
                        pending += block.ops[::-1]


def _joined(first: Op, second: Op) -> Op:
    """Two views of a common block, as arrays of words, give one of the larger size and all values."""
    larger = max(first, second, key=lambda view: view.attributes["type"].extents)
    attributes = {**second.attributes, **first.attributes, "type": larger.attributes["type"]}
    values = [view.attributes.get("elements", ()) for view in (first, second)]
    if not any(values):
        return replace(larger, attributes=attributes)
    columns = zip_longest(*values, range(*attributes["type"].extents), fillvalue=0)
    return replace(
        larger, attributes={**attributes, "elements": tuple(a | b for a, b, _ in columns)}, regions=[]
    )


class Module:
    """Functions, globals, privatizers and reduction declarations, by symbol."""

    def __init__(self, ops: Iterable[Op] = (), *, device: bool = False) -> None:
        self.device = device
        self.only_for_nvidia: set[Loc] = set()
        """The places where an AMD GPU would need other code."""
        self.requirements: set[str] = set()
        """The clauses of `requires` that MLIR knows."""
        self.symbols: dict[str, Op] = {}
        for op in ops:
            self.add(op)

    def add(self, op: Op) -> None:
        """The first operation with a symbol stays, unless it only declares what this one defines."""
        known = self.symbols.get(op.attributes["symbol"])
        if known and "common" in known.attributes and "common" in op.attributes:
            self.symbols[op.attributes["symbol"]] = _joined(known, op)
        elif known is None or (op.regions and not known.regions):
            self.symbols[op.attributes["symbol"]] = op

    def walk(self) -> Iterator[Op]:
        for op in self.symbols.values():
            yield from op.walk()
