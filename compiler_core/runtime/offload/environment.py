"""A data environment: what is present, how often, and when it is copied (OpenMP 5.2, section 5.8.3)."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from compiler_core.codegen import abi
from compiler_core.codegen.products import Position
from compiler_core.runtime.devices.memory import LocalMemory, Memory
from compiler_core.runtime.offload.journal import Journal
from compiler_core.runtime.offload.ranges import Range, Ranges
from compiler_core.runtime.offload.storage import Block, Storage
from compiler_core.runtime.outcomes import Failure

_NO_DATA = abi.LITERAL | abi.ATTACH | abi.RETURN_PARAM

Watcher = Callable[[Position, bool, str, int], AbstractContextManager[object]]
"""Surrounds each copy. It is told the place, whether the copy is to the device, the name and the bytes."""


class Item(NamedTuple):
    base: int
    begin: int
    size: int
    flags: int
    name: str
    is_holder: bool = False
    """It only gives its members their place."""

    @property
    def end(self) -> int:
        return self.begin + self.size


@dataclass(eq=False, slots=True)
class _Mapping(Range):
    origin: str = ""
    base: int = 0
    count: int = 0
    held: int = 0
    """The references that `ompx_hold` keeps from `target exit data`."""
    is_permanent: bool = False

    def is_referenced(self, times: int) -> bool:
        return not self.is_permanent and self.count + self.held == times


class Environment:
    def __init__(
        self, host: LocalMemory, device: Memory, watch: Watcher, shares_memory: bool = False
    ) -> None:
        self._storage, self._mappings = Storage(host, device), Ranges[_Mapping]()
        self._sections: dict[int, dict[_Mapping, None]] = {}
        """The mappings of each base address, which need not be present itself."""
        self._watch, self.shares_memory = watch, shares_memory

    def state(self) -> tuple[int, ...]:
        """While it is the same, a target region that maps the same items does the same to memory."""
        return self._mappings.state, *self._storage.state()

    def associate(self, host: int, size: int, device: int) -> bool:
        """Makes memory that the caller owns present for good."""
        if found := self._storage.blocks.overlapping(host, host + size):
            return found[0].holds(host, host + size) and found[0].shift == device - host
        self._storage.blocks.add(Block(host, host + size, device - host))
        self._mappings.add(_Mapping(host, host + size, "that is always present", is_permanent=True))
        return True

    def disassociate(self, host: int) -> bool:
        mapping = self._mappings.at(host)
        if not (mapping and mapping.is_permanent):
            return False
        self._mappings.remove(mapping)
        self._storage.release(self._block(mapping))
        return True

    def device_address(self, host: int) -> int | None:
        mapping = self._mappings.at(host)
        return host + self._block(mapping).shift if mapping else host if self.shares_memory else None

    def address(self, item: Item) -> int | None:
        """What the item's base is on the device."""
        block = self._serving(item) if item.base else None
        return item.base + block.shift if block else item.base if self.shares_memory else None

    def _serving(self, item: Item) -> Block | None:
        """An array of no or of unknown size is served by any section of it."""
        if found := self._storage.blocks.overlapping(item.begin, max(item.end, item.begin + 1)):
            return found[0]
        return next(map(self._block, reversed(self._sections.get(item.base, {}))), None)

    def reversed(self, host: Memory, device: LocalMemory, watch: Watcher) -> Environment:
        """The host's environment as a kernel sees it, in which all that is mapped here is present."""
        other = Environment(device, host, watch)
        for mapping in self._mappings:
            other.associate(
                mapping.begin + self._block(mapping).shift, mapping.end - mapping.begin, mapping.begin
            )
        return other

    def enter(self, items: Sequence[Item], at: Position) -> None:
        descriptors, data = self._sorted(items)
        self._reserve([*descriptors, *data])
        for descriptor in descriptors:
            self._storage.reserve(descriptor.begin, descriptor.end, poison=False).pins[descriptor.begin] += 1
        found = [(entry, self._present(entry, at)) for entry in data if not entry.is_holder]
        for mapping, item in {mapping: item for item, mappings in found for mapping in mappings}.items():
            mapping.held += bool(item.flags & abi.HOLD)
            mapping.count += not item.flags & abi.HOLD
        self._copy_all(found, abi.TO, 1, at)
        self._attach(items)

    def exit(self, items: Sequence[Item], at: Position, checks_presence: bool = True) -> None:
        descriptors, data = self._sorted(items)
        found = [(entry, self._overlapping(entry, checks_presence)) for entry in data if not entry.is_holder]
        left = {mapping: item for item, mappings in found for mapping in mappings}
        for mapping, item in left.items():
            mapping.held -= bool(mapping.held and item.flags & abi.HOLD)
            mapping.count -= bool(mapping.count and not item.flags & abi.HOLD)
        for item, mappings in found:
            for mapping in mappings if item.flags & abi.DELETE else ():
                # Deleting a component does not delete the rest of its variable.
                if not item.flags >> abi.MEMBER_SHIFT or item.size >= mapping.end - mapping.begin:
                    mapping.count = 0
        self._copy_all(found, abi.FROM, 0, at)
        for mapping in reversed(left):
            if mapping.is_referenced(0):
                self._mappings.remove(mapping)
                del self._sections[mapping.base][mapping]
                if not self._sections[mapping.base]:
                    del self._sections[mapping.base]
        for descriptor in descriptors:
            if block := self._storage.blocks.at(descriptor.begin):
                block.pins[descriptor.begin] -= 1
                if block.pins[descriptor.begin] <= 0 or descriptor.flags & abi.DELETE:
                    del block.pins[descriptor.begin]
        self._release_unused([*descriptors, *data])

    def update(self, items: Sequence[Item], at: Position) -> None:
        data = (item for item in self._sorted(items)[1] if not item.is_holder)
        found = [
            (item._replace(flags=item.flags | abi.ALWAYS), self._overlapping(item, True)) for item in data
        ]
        for way in (abi.TO, abi.FROM):
            self._copy_all(found, way, 0, at)

    @contextmanager
    def region(
        self, items: Sequence[Item], at: Position, journal: Journal | None = None
    ) -> Iterator[list[int]]:
        """Maps a target region's items, and gives its arguments. What is not on the device is null."""
        own = [item for item in items if item.flags & abi.PRIVATE]
        shared = [item for item in items if not item.flags & abi.PRIVATE]
        private = Environment(self._storage.host, self._storage.device, self._watch)
        self._storage.journal = private._storage.journal = journal
        if own:
            own += [item for item in items if item.flags & abi.ATTACH]
            private.enter(own, at)
        self.enter(shared, at)
        yield [
            item.base
            if item.flags & abi.LITERAL
            else (private if item.flags & abi.PRIVATE else self).address(item) or 0
            for item in items
            if item.flags & abi.TARGET_PARAM
        ]
        self.exit(shared, at, checks_presence=False)
        for block in list(private._storage.blocks):
            private._storage.release(block)
        self._storage.journal = None

    def _attach(self, items: Sequence[Item]) -> None:
        serving = {
            item.base: block for item in items if not item.flags & _NO_DATA and (block := self._serving(item))
        }
        for item in items:
            if item.flags & abi.ATTACH:
                self._storage.attach(item.base, item.size, item.begin, serving)

    def _block(self, mapping: _Mapping) -> Block:
        block = self._storage.blocks.at(mapping.begin)
        assert block
        return block

    def _sorted(self, items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
        """The descriptors, and the data with each variable before its parts."""
        attached = {(item.base, item.size) for item in items if item.flags & abi.ATTACH}
        descriptors, data = list[Item](), list[Item]()
        for item in items:
            if item.size <= 0 or item.flags & _NO_DATA:
                continue
            if not self.shares_memory or self._mappings.overlapping(item.begin, item.end):
                is_descriptor = (item.begin, item.size) in attached and _only_describes(item)
                (descriptors if is_descriptor else data).append(item)
        return descriptors, sorted(data, key=lambda each: -each.size)

    def _reserve(self, items: Sequence[Item]) -> None:
        """A kernel reaches all the parts of a variable from one address."""
        by_base: dict[int, list[Item]] = {}
        for item in items:
            by_base.setdefault(item.base, []).append(item)
        for parts in by_base.values():
            if len(parts) > 1 or parts[0].is_holder:
                self._storage.reserve(min(item.begin for item in parts), max(item.end for item in parts))

    def _overlapping(self, item: Item, checks_presence: bool) -> list[_Mapping]:
        found = self._mappings.overlapping(item.begin, item.end)
        is_present = found and (item.flags & abi.IMPLICIT or found[0].holds(item.begin, item.end))
        if checks_presence and item.flags & abi.PRESENT and not is_present:
            raise Failure(
                f"`{item.name}` must be present on the device, and {'part of it ' * bool(found)}is not"
            )
        return found

    def _present(self, item: Item, at: Position) -> list[_Mapping]:
        """The mappings that serve the item: a new one, unless there are some."""
        found = self._overlapping(item, True)
        if not found:
            block = self._storage.reserve(item.begin, item.end, poison=False)
            self._storage.renew(block, item.begin, item.end, poison=not item.flags & abi.TO)
            mapping = _Mapping(item.begin, item.end, f"that {at} mapped as `{item.name}`", item.base)
            self._sections.setdefault(item.base, {})[mapping] = None
            return [self._mappings.add(mapping)]
        if not (item.flags & abi.IMPLICIT or found[0].holds(item.begin, item.end)):
            raise Failure(f"`{item.name}` cannot be mapped: it reaches beyond the data {found[0].origin}")
        if len(found) > 1:
            self._storage.reserve(found[0].begin, found[-1].end)
        return found

    def _copy_all(self, found: list[tuple[Item, list[_Mapping]]], way: int, count: int, at: Position) -> None:
        """Copies what is to move this way `always`, or has this reference count."""
        for item, mappings in found:
            for mapping in mappings if item.flags & way else ():
                if item.flags & abi.ALWAYS or mapping.is_referenced(count):
                    begin, end = max(item.begin, mapping.begin), min(item.end, mapping.end)
                    with self._watch(at, way == abi.TO, item.name, end - begin):
                        self._storage.copy(self._block(mapping), begin, end, way == abi.TO)

    def _release_unused(self, items: Sequence[Item]) -> None:
        blocks = {block for item in items for block in self._storage.blocks.overlapping(item.begin, item.end)}
        for block in blocks:
            if not block.pins and not self._mappings.overlapping(block.begin, block.end):
                self._storage.release(block)


def _only_describes(item: Item) -> bool:
    """A type may be no more than one descriptor, and so have its address and size."""
    return not item.is_holder and not item.flags & abi.FROM
