"""Alias analysis: which of a kernel's loads and stores cannot overlap, and which memory it only reads.

Fortran forbids a second name for most of what a kernel changes, but LLVM cannot know that. Lowering marks the
arguments for which it holds. From each of them, `follow` traces every address that is computed from it, and
puts them in one `AliasSet`. Loading the descriptor of an allocatable starts a further set, for its data. A
set counts as written if it is stored to, or if its address goes where it cannot be traced.

LLVM is told through type-based alias tags and `!invariant.load`, and so keeps values in registers across
stores.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import field

from compiler_core.ir import Module, Op, Value
from compiler_core.ir import types as t
from compiler_core.records import unique

_ADDRESSING = frozenset(
    {"fir.array_coor", "fir.coordinate_of", "fir.embox", "fir.rebox", "fir.box_addr", "fir.convert"}
)
_INQUIRIES = frozenset({"fir.box_dims", "fir.box_elesize", "fir.is_present"})


@unique
class AliasSet:
    """Memory that nothing else names: an argument's own, or the data behind descriptors in another set."""

    name: str
    owns_data: bool = True
    """Whether the data behind its descriptors, other than pointers', has no other name either."""
    is_written: bool = False
    """Also set if its address goes where it cannot be followed."""
    behind: dict[str, AliasSet] = field(default_factory=dict)
    """By the name of the component that is the descriptor."""

    def with_data(self) -> Iterator[AliasSet]:
        yield self
        for data in self.behind.values():
            yield from data.with_data()

    def certain(self) -> Iterator[AliasSet]:
        """A descriptor that may change may come to describe anything."""
        yield self
        for data in () if self.is_written else self.behind.values():
            yield from data.certain()


class AliasAnalysis:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._users: dict[Op, dict[Value, list[Op]]] = {}
        self._changed_parameters: dict[Value, bool] = {}
        self.alias_sets: dict[Value, AliasSet] = {}
        """What an address points into, where that is certain."""

    def follow(self, kernel: Op, argument: Value, alias_set: AliasSet) -> None:
        found, certain = self._addresses(kernel, argument, alias_set), set(alias_set.certain())
        self.alias_sets.update({value: pointee for value, pointee in found.items() if pointee in certain})

    def is_read_only(self, address: Value) -> bool:
        return address in self.alias_sets and not self.alias_sets[address].is_written

    def _addresses(self, body: Op, start: Value, whole: AliasSet) -> dict[Value, AliasSet]:
        found, pending, users = {}, [(start, whole, "")], self._users_in(body)
        while pending:
            value, alias_set, component = pending.pop()
            found[value] = alias_set
            for op in users.get(value, ()):
                if op.name in _ADDRESSING and isinstance(op.result.type, t.Address | t.Box):
                    pending.append((op.result, alias_set, op.attributes.get("field", component)))
                elif op.name == "fir.load" and isinstance(op.result.type, t.Box):
                    if alias_set.owns_data and not isinstance(op.result.type.element, t.Ptr):
                        data = alias_set.behind.setdefault(
                            component, AliasSet(f"{alias_set.name}.{component or 'data'}")
                        )
                        pending.append((op.result, data, ""))
                elif not self.only_reads(op, value):
                    alias_set.is_written = True
        return found

    def _users_in(self, body: Op) -> dict[Value, list[Op]]:
        if body not in self._users:
            users = self._users[body] = defaultdict(list)
            for op in body.walk():
                for value in set(op.uses()):
                    users[value].append(op)
        return self._users[body]

    def only_reads(self, op: Op, address: Value) -> bool:
        if op.name == "fir.load":
            return not _holds_addresses(op.result.type)
        if op.name == "fir.call" and (callee := self._module.symbols[op.attributes["callee"]]).regions:
            pairs = zip(op.uses(), callee.arguments, strict=True)
            return not any(self._changes(callee, parameter) for given, parameter in pairs if given is address)
        return op.name in _INQUIRIES

    def _changes(self, function: Op, parameter: Value) -> bool:
        if parameter not in self._changed_parameters:
            self._changed_parameters[parameter] = True  # What a recursive call finds.
            self._addresses(function, parameter, whole := AliasSet(""))
            self._changed_parameters[parameter] = any(alias_set.is_written for alias_set in whole.with_data())
        return self._changed_parameters[parameter]


def _holds_addresses(type_: t.Type) -> bool:
    return isinstance(type_, t.Address | t.Box) or any(map(_holds_addresses, t.parts_of(type_)))
