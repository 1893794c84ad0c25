"""The insertion point: where operations, regions, constants and local variables go."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field
from typing import TYPE_CHECKING

from compiler_core.ir.nodes import Binding, Block, Label, Module, Number, Op, Region, Value
from compiler_core.ir.numbers import wrap
from compiler_core.ir.operations import OPERATIONS, Trait, has_trait
from compiler_core.ir.types import I1, INDEX, Float, Integer, Type
from compiler_core.records import mutable

if TYPE_CHECKING:
    from compiler_core.pft.location import Loc


@mutable
class _Frame:
    """A region that is being filled."""

    region: Region
    traits: Trait
    constants: dict[tuple[Type, object], Op] = field(default_factory=dict)
    locals: list[Op] = field(default_factory=list)


def _constant_name(value: Number, type_: Type) -> str:
    if type_ == I1:
        return "true" if value else "false"
    if isinstance(type_, Integer):
        return f"c{value}" if type_ == INDEX else f"c{value}_{type_}"
    return f"c{int(value)}_{type_}" if -1000 < value < 1000 and value == int(value) else "cst"


class Cursor:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.loc: Loc | None = None
        """Given to each new operation."""
        self._frames: list[_Frame] = []

    def make(self, name: str, results: Sequence[Type] = (), hint: str = "", /, **parts: object) -> Op:
        """An operation that is not yet anywhere.

        Each part is a value or values, bindings, or an attribute; None, False and empty lists are left out.
        `depend` is a list of pairs such as `("inout", address)`.
        """
        values = (Value(results[0], hint),) if len(results) == 1 else tuple([Value(t, hint) for t in results])
        op, keys = Op(name, {}, {}, {}, values, [], self.loc), OPERATIONS[name].keys
        for key, part in parts.items():
            if part is None or part is False or (not part and isinstance(part, (list, tuple))):
                continue
            if key not in keys:
                raise KeyError(f"{name} has no {key}")
            if isinstance(part, Value):
                op.operands[key] = (part,)
            elif not isinstance(part, (list, tuple)):
                op.attributes[key] = part
            elif key == "depend":
                op.attributes["depend_kinds"], op.operands[key] = zip(*part, strict=True)
            elif isinstance(part[0], Value):
                op.operands[key] = tuple(part)
            elif isinstance(part[0], Binding):
                op.bindings[key] = tuple(part)
            else:
                op.attributes[key] = tuple(part)
        return op

    def op(self, name: str, results: Sequence[Type] = (), hint: str = "", /, **parts: object) -> Op:
        return self.append(self.make(name, results, hint, **parts))

    def append(self, op: Op) -> Op:
        """After a terminator, it starts a block that nothing reaches."""
        if self.terminated:
            self.place(Label("unreachable"))
        self._frames[-1].region.blocks[-1].ops.append(op)
        return op

    def value(self, name: str, type_: Type, hint: str = "", /, **parts: object) -> Value:
        return self.append(self.make(name, (type_,), hint, **parts)).results[0]

    @property
    def terminated(self) -> bool:
        ops = self._frames[-1].region.blocks[-1].ops
        return bool(ops) and has_trait(ops[-1].name, Trait.TERMINATOR)

    @contextmanager
    def at(self, loc: Loc | None) -> Iterator[None]:
        outer, self.loc = self.loc, loc
        try:
            yield
        finally:
            self.loc = outer

    @contextmanager
    def region(self, op: Op, arguments: Sequence[Value] = ()) -> Iterator[Op]:
        """Fills a new region of `op`, and ends it with the operation's usual terminator if it has none."""
        operation = OPERATIONS[op.name]
        frame = _Frame(Region([Block(tuple(arguments))]), operation.traits)
        op.regions.append(frame.region)
        self._frames.append(frame)
        try:
            yield op
            if operation.terminator and not self.terminated:
                with self.at(op.loc):
                    self.op("fir.unreachable" if "returns" in op.attributes else operation.terminator)
        finally:
            self._frames.pop()
        frame.region.entry.ops[:0] = frame.locals
        if frame.constants:
            used = {value for top in frame.region.ops() for inner in top.walk() for value in inner.uses()}
            frame.region.entry.ops[:0] = [
                constant for constant in frame.constants.values() if constant.result in used
            ]

    def place(self, label: Label) -> None:
        """Starts the block with this label. The block before falls through to it."""
        if not self.terminated:
            self.br(label)
        self._frames[-1].region.blocks.append(Block(label=label))

    def br(self, to: Label) -> None:
        self.op("cf.br", to=to)

    def cond_br(self, condition: Value, to: Label, otherwise: Label) -> None:
        self.op("cf.cond_br", condition=condition, to=to, otherwise=otherwise)

    def number(self, value: Number, type_: Type = INDEX) -> Value:
        """An integer or real constant, defined once at the top of the nearest isolated region."""
        if isinstance(type_, Integer):
            value = wrap(int(value), type_)
        elif not isinstance(type_, Float):
            raise TypeError(f"{type_} has no literals")
        elif isinstance(value, int):
            value = float(value) if abs(value) < 2**53 else value
        constants, key = (
            self._nearest(Trait.ISOLATED).constants,
            (type_, repr(value) if isinstance(value, float) else value),
        )
        if key not in constants:
            constants[key] = self.make("arith.constant", (type_,), _constant_name(value, type_), value=value)
            constants[key].result.constant = value
        return constants[key].result

    def placeholder(self, type_: Type) -> Value:
        """Stands for a value of the host that this IR does not show. One serves for all of a type."""
        constants, key = self._nearest(Trait.ISOLATED).constants, (type_, "placeholder")
        if key not in constants:
            constants[key] = self.make("fir.undefined", (type_,), "host")
        return constants[key].result

    def hoist(self, op: Op) -> None:
        """Puts a local variable at the top of the function or construct that owns it."""
        self._nearest(Trait.ALLOCATES).locals.append(op)

    def _nearest(self, trait: Trait) -> _Frame:
        return next(frame for frame in reversed(self._frames) if trait._value_ & frame.traits._value_)
