"""Of a lowered procedure, only what joining a program needs: what it calls, shares and lacks.

IR is too large to save between runs, and its operations are equal only to themselves. A `Skeleton` is small,
plain data, so a saved query can hold it. `skeleton_of` turns it back into a `Lowered` whose functions have
nothing but their calls and addresses. A program is joined from those as it would be from the real ones, and
only a procedure that has changed is lowered again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from compiler_core.codegen.memory import is_defined
from compiler_core.ir import Module, Op, Value
from compiler_core.ir.nodes import Block, Number, Region
from compiler_core.ir.types import Type
from compiler_core.lower.context import Switch
from compiler_core.lower.modules import Origin, lowered_from
from compiler_core.lower.procedures import Lowered
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.types import RecordRef
from compiler_core.spec.services import PREFIX

MPI_VARIABLE = "_QMomp_lsp_mpi"
NUMBER = "number"
"""The attribute that gives an operation's place in a walk of the real module."""

_KEPT_ATTRIBUTES = "symbol", "callee", "ancestor"
_PlainValue = tuple[int, Type, Number | None]


class PlainOp(NamedTuple):
    """An operation of at most one block, with numbers for its values."""

    name: str
    attributes: tuple[tuple[str, Any], ...]
    loc: Loc | None = None
    inner: tuple[PlainOp, ...] | None = None
    operands: tuple[tuple[str, tuple[_PlainValue, ...]], ...] = ()
    results: tuple[_PlainValue, ...] = ()
    negative_zeros: tuple[int, ...] = ()
    """Where its numbers have them. Python takes -0.0 for 0.0, so the rest would be equal after that edit."""


class Skeleton(NamedTuple):
    symbols: tuple[PlainOp, ...]
    function: str
    problems: tuple[tuple[Loc, str], ...]
    callees: tuple[UnitId, ...]
    targets: tuple[tuple[int, int], ...]
    """The index of each directive, and the number of its operation."""
    stand_ins: tuple[tuple[int, tuple[Loc, str]], ...]
    warnings: tuple[tuple[Loc, str], ...]
    switches: tuple[Switch, ...]
    dynamic_types: tuple[RecordRef, ...]
    requirements: frozenset[str]
    only_for_nvidia: frozenset[Loc]


def is_shared(definition: Op) -> bool:
    """Whether it is a variable whose definition depends on the rest of the program."""
    return definition.name == "fir.global" and (
        not definition.attributes.keys().isdisjoint(("common", "c_name", "declare_target"))
        or definition.attributes["symbol"].startswith(MPI_VARIABLE)
        or not is_defined(definition)
    )


def _plain_values(values: Iterable[Value], numbers: dict[Value, int]) -> tuple[_PlainValue, ...]:
    return tuple((numbers.setdefault(value, len(numbers)), value.type, value.constant) for value in values)


def frozen(op: Op, numbers: dict[Value, int]) -> PlainOp:
    return PlainOp(
        op.name,
        tuple(op.attributes.items()),
        op.loc,
        tuple(frozen(inner, numbers) for inner in op.body.ops()) if op.regions else None,
        tuple((key, _plain_values(group, numbers)) for key, group in op.operands.items()),
        _plain_values(op.results, numbers),
        tuple(_negative_zeros(op.attributes.get("elements") or (op.attributes.get("value"),))),
    )


def _negative_zeros(numbers: Iterable[object]) -> Iterator[int]:
    return (at for at, number in enumerate(numbers) if number == 0 and repr(number) == "-0.0")


def thawed(op: PlainOp, values: dict[int, Value]) -> Op:
    def real(group: tuple[_PlainValue, ...]) -> tuple[Value, ...]:
        return tuple(values.setdefault(number, Value(type_, "", known)) for number, type_, known in group)

    regions = [] if op.inner is None else [Region([Block((), [thawed(part, values) for part in op.inner])])]
    operands = {key: real(group) for key, group in op.operands}
    return Op(op.name, operands, {}, dict(op.attributes), real(op.results), regions, op.loc)


class _Stripper:
    def __init__(self, lowered: Lowered) -> None:
        self._lowered, self._symbols = lowered, lowered.module.symbols
        self.numbers = {op: number for number, op in enumerate(lowered.module.walk())}
        self._values: dict[Value, int] = {}

    def symbols(self) -> Iterator[PlainOp]:
        for symbol, op in self._symbols.items():
            if is_shared(op):
                yield frozen(op, self._values)
            elif (inner := tuple(self._inside(op))) or op.name == "func.func":
                yield PlainOp(op.name, (("symbol", symbol),), None, inner if op.regions else None)

    def _inside(self, outer: Op) -> Iterator[PlainOp]:
        for op in (op for region in outer.regions for op in region.ops()):
            if op.name == "omp.target":
                yield self._bare(op)._replace(inner=tuple(self._inside(op)))
            elif op.regions:
                yield from self._inside(op)
            elif op.name == "omp.threadprivate":
                yield frozen(op, self._values)
            elif op.name == "fir.call":
                if op in self._lowered.stand_ins or not op.attributes["callee"].startswith(PREFIX):
                    yield self._bare(op)
            elif op.name == "fir.address_of":
                named = self._symbols[op.attributes["symbol"]]
                if named.name == "func.func" or is_shared(named):
                    yield self._bare(op)._replace(results=_plain_values(op.results, self._values))

    def _bare(self, op: Op) -> PlainOp:
        kept = ((key, op.attributes[key]) for key in _KEPT_ATTRIBUTES if key in op.attributes)
        return PlainOp(op.name, (*kept, (NUMBER, self.numbers[op])), op.loc)


@query
def skeleton(db: Database, origin: Origin) -> Skeleton:
    lowered = lowered_from(db, origin)
    stripper = _Stripper(lowered)
    numbers = stripper.numbers
    return Skeleton(
        tuple(stripper.symbols()),
        lowered.function.attributes["symbol"],
        lowered.problems,
        lowered.callees,
        tuple((index, numbers[op]) for index, op in lowered.targets.items() if op in numbers),
        tuple((numbers[op], problem) for op, problem in lowered.stand_ins.items() if op in numbers),
        lowered.warnings,
        lowered.switches,
        lowered.dynamic_types,
        frozenset(lowered.module.requirements),
        frozenset(lowered.module.only_for_nvidia),
    )


def skeleton_of(db: Database, origin: Origin) -> Lowered:
    plain, values = skeleton(db, origin), dict[int, Value]()
    module = Module(thawed(op, values) for op in plain.symbols)
    module.requirements, module.only_for_nvidia = set(plain.requirements), set(plain.only_for_nvidia)
    ops = {op.attributes[NUMBER]: op for op in module.walk() if NUMBER in op.attributes}
    return Lowered(
        module,
        module.symbols[plain.function],
        plain.problems,
        plain.callees,
        {index: ops[number] for index, number in plain.targets},
        {ops[number]: problem for number, problem in plain.stand_ins},
        plain.warnings,
        plain.switches,
        plain.dynamic_types,
    )
