"""Estimates the stack and heap that each thread of a kernel takes, so that a launch can be fitted to them.

The size of a private copy is usually the original's, which the kernel finds in its arguments. So each
allocation's extents are traced back to constants and arguments, and give a `Formula` that the launcher can
work out. For `private(col)` of an allocatable `real(8) :: col(:)`, that is 8 times the extent in `col`'s
descriptor. An allocation that cannot be traced is left out of the heap, and leaves the stack without a bound.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from compiler_core.codegen import entries
from compiler_core.codegen.call_effects import ATOMICS
from compiler_core.codegen.products import Formula, MemoryNeed, ThreadMemory
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.unit import TranslationUnit
from compiler_core.ir import Binding, Op, Value
from compiler_core.ir import types as t

_OPERATORS = {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*", "arith.maxsi": "max"}
_MAY_SET = frozenset({"fir.store", "fir.call", *ATOMICS})
_FIRST_DIMENSION, _DIMENSION_BYTES = 24, 24
"""In a descriptor."""
_DEEPEST = 12
"""Operations between an extent and the arguments."""


def thread_memory(
    unit: TranslationUnit,
    target: Op,
    passed: Sequence[tuple[Binding, Op]],
    sharing: Sharing,
    is_generic: bool,
) -> ThreadMemory:
    sizes, heap, stack = _Sizes(unit, target, passed), [], []
    is_unbounded = unit.calls.may_recurse(target)
    for op, for_team in _operations(unit, target, is_generic):
        is_automatic = op.name == "fir.alloca" and "extents" in op.operands
        # One that a team's threads share is on the heap; see `Frame.variable`.
        is_on_stack = is_automatic and not (for_team and sharing.needs_team_memory(op.result))
        for name, size in sizes.allocations(op):
            is_large = isinstance(size, int) and size > unit.target.largest_on_stack
            if size is None:
                is_unbounded |= is_on_stack
            elif is_on_stack:
                stack.append(MemoryNeed(name, size))
            elif op.name == "fir.allocmem" or is_automatic or is_large:
                heap.append(MemoryNeed(name, size, for_team))
    return ThreadMemory(tuple(heap), tuple(stack), is_unbounded)


def _operations(unit: TranslationUnit, target: Op, is_generic: bool) -> Iterator[tuple[Op, bool]]:
    """Each with whether only one thread of a team runs it."""
    own = list(target.walk())
    parallel = {op for region in own if region.name == "omp.parallel" for op in region.walk()}
    yield from ((op, is_generic and op not in parallel) for op in own)
    for function in unit.calls.functions_of(target):
        yield from ((op, False) for op in unit.module.symbols[function].walk())


class _Sizes:
    def __init__(self, unit: TranslationUnit, target: Op, passed: Sequence[tuple[Binding, Op]]) -> None:
        self._unit = unit
        self._sources = {result: op for op in target.walk() for result in op.results}
        self._arguments = {entry.inner: (at, info) for at, (entry, info) in enumerate(passed)}
        # A scalar that the kernel sets may arrive with any value.
        for op in (op for op in target.walk() if op.name in _MAY_SET):
            for value in op.uses():
                is_scalar = value in self._arguments and isinstance(t.pointee(value.type), t.Integer)
                if is_scalar and not unit.aliasing.only_reads(op, value):
                    del self._arguments[value]

    def allocations(self, op: Op) -> Iterator[tuple[str, Formula | None]]:
        unit = self._unit
        for binding in op.bound("private"):
            yield (
                binding.inner.hint,
                unit.types.size(unit.module.symbols[str(binding.recipe)].attributes["type"]),
            )
        if op.name in ("fir.alloca", "fir.allocmem"):
            yield op.result.hint.partition(".")[0] or "a temporary", self._bytes(op)

    def _bytes(self, op: Op) -> Formula | None:
        type_ = op.attributes["type"]
        if "extents" not in op.operands:
            return self._unit.types.size(type_)
        size: Formula = self._unit.types.size(type_.element) * prod(filter(None, type_.extents))
        for extent in op.operands["extents"]:
            if (factor := self._formula(extent, _DEEPEST)) is None:
                return None
            size = "*", size, ("max", factor, 0)
        return size

    def _formula(self, value: Value, depth: int) -> Formula | None:
        if isinstance(value.constant, int):
            return value.constant
        op = self._sources.get(value)
        if op is None or not depth or not isinstance(value.type, t.Integer | t.Index):
            return None
        if op.name == "fir.convert":
            return self._formula(op.operand("value"), depth - 1)
        if op.name in _OPERATORS:
            lhs, rhs = (self._formula(op.operand(side), depth - 1) for side in ("lhs", "rhs"))
            return None if lhs is None or rhs is None else (_OPERATORS[op.name], lhs, rhs)
        if op.name == "fir.box_dims" and isinstance(dimension := op.operand("dimension").constant, int):
            offset = _FIRST_DIMENSION + _DIMENSION_BYTES * dimension + 8 * op.results.index(value)
            return self._loaded(self._sources.get(op.operand("box")), offset, 8)
        return self._loaded(op, 0, self._unit.types.size(value.type))

    def _loaded(self, load: Op | None, offset: int, size: int) -> Formula | None:
        if load is None or load.name != "fir.load" or load.operand("address") not in self._arguments:
            return None
        position, info = self._arguments[load.operand("address")]
        return ("value", position, size) if entries.is_copied(info) else ("at", position, offset, size)
