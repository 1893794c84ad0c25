"""A device's data environment: what is present, and when it is copied (OpenMP 5.2, section 5.8.3).

Each range of host addresses that is present has a reference count. Entering a construct adds one, and copies
to the device if the count is now 1. Leaving takes one off, and copies back and frees if it is now 0. `always`
copies whatever the count. So inside `target data map(a)`, a kernel's `map(a)` moves nothing.

A construct changes each count once, however many of its entries lie in the range. Descriptors are not counted
in this way: they only pin their storage, and are written afresh whenever they are attached.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from compiler_core.codegen import abi
from compiler_core.codegen.products import SourcePosition
from compiler_core.records import NamedTuple
from compiler_core.runtime.devices.memory import LocalMemory, Memory
from compiler_core.runtime.offload.journal import Journal
from compiler_core.runtime.offload.observer import UNOBSERVED, Observer
from compiler_core.runtime.offload.ranges import Range, Ranges
from compiler_core.runtime.offload.storage import DeviceBlock, Storage
from compiler_core.runtime.outcomes import Failure

NO_DATA = abi.LITERAL | abi.ATTACH | abi.RETURN_PARAM

Watcher = Callable[[SourcePosition, bool, str, int], AbstractContextManager[object]]
"""Surrounds each copy. It gets the source line, whether it goes to the device, the name and the bytes."""


class MapEntry(NamedTuple):
    base: int
    begin: int
    size: int
    flags: int
    name: str
    is_parent: bool = False
    """It is a structure that is listed only so that its mapped components keep their offsets."""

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


class DataEnvironment:
    def __init__(
        self,
        host: LocalMemory,
        device: Memory,
        watch: Watcher,
        shares_memory: bool = False,
        observer: Observer = UNOBSERVED,
    ) -> None:
        self._storage, self._mappings = Storage(host, device, observer), Ranges[_Mapping]()
        self.observer = observer
        self._sections: dict[int, dict[_Mapping, None]] = {}
        """The mappings of each base address, which need not be present itself."""
        self._watch, self.shares_memory = watch, shares_memory

    def state(self) -> tuple[int, ...]:
        """While it is the same, a target region that maps the same entries does the same to memory."""
        return self._mappings.state, *self._storage.state()

    def associate(self, host: int, size: int, device: int, name: str = "") -> bool:
        """Makes memory that the caller owns present for good."""
        if found := self._storage.blocks.overlapping(host, host + size):
            return found[0].holds(host, host + size) and found[0].shift == device - host
        self._storage.add(DeviceBlock(host, host + size, device - host))
        self._mappings.add(_Mapping(host, host + size, "that is always present", is_permanent=True))
        self.observer.mapped(MapEntry(host, host, size, 0, name), device - host, None)
        return True

    def reserve_at(self, host: int, size: int, device: int) -> None:
        """Says where a variable goes whenever it is mapped, so that device procedures can find it there."""
        self._storage.add(DeviceBlock(host, host + size, device - host, pins=Counter({0: 1})))

    def disassociate(self, host: int) -> bool:
        mapping = self._mappings.at(host)
        if not (mapping and mapping.is_permanent):
            return False
        self._mappings.remove(mapping)
        self.observer.unmapped(mapping.begin, None)
        self._storage.release(self._block(mapping))
        return True

    def drop(self, host: int) -> None:
        """Ends the mapping at this address, whatever its count."""
        if mapping := self._mappings.at(host):
            self._remove(mapping, None)
            self._release_unused([MapEntry(host, mapping.begin, mapping.end - mapping.begin, 0, "")])

    def _remove(self, mapping: _Mapping, at: SourcePosition | None) -> None:
        self._mappings.remove(mapping)
        self.observer.unmapped(mapping.begin, at)
        del self._sections[mapping.base][mapping]
        if not self._sections[mapping.base]:
            del self._sections[mapping.base]

    def device_address(self, host: int) -> int | None:
        mapping = self._mappings.at(host)
        return host + self._block(mapping).shift if mapping else host if self.shares_memory else None

    def address(self, entry: MapEntry) -> int | None:
        """What the entry's base is on the device."""
        block = self._serving(entry) if entry.base else None
        return entry.base + block.shift if block else entry.base if self.shares_memory else None

    def _serving(self, entry: MapEntry) -> DeviceBlock | None:
        """An array of no or of unknown size is served by any section of it."""
        if found := self._storage.blocks.overlapping(entry.begin, max(entry.end, entry.begin + 1)):
            return found[0]
        return next(map(self._block, reversed(self._sections.get(entry.base, {}))), None)

    def reversed(self, host: Memory, device: LocalMemory, watch: Watcher) -> DataEnvironment:
        """The host's environment as a kernel sees it, in which all that is mapped here is present."""
        other = DataEnvironment(device, host, watch)
        for mapping in self._mappings:
            other.associate(
                mapping.begin + self._block(mapping).shift, mapping.end - mapping.begin, mapping.begin
            )
        return other

    def enter(self, entries: Sequence[MapEntry], at: SourcePosition) -> None:
        descriptors, data = self._descriptors_and_data(self.observer.fitted(entries, at))
        self._reserve([*descriptors, *data])
        for descriptor in descriptors:
            self._storage.reserve(descriptor.begin, descriptor.end, poison=False).pins[descriptor.begin] += 1
        found = [(entry, self._present(entry, at)) for entry in data if not entry.is_parent]
        for mapping, entry in {mapping: entry for entry, mappings in found for mapping in mappings}.items():
            mapping.held += bool(entry.flags & abi.HOLD)
            mapping.count += not entry.flags & abi.HOLD
        self._copy_all(found, abi.TO, 1, at)
        self._attach(entries)

    def exit(self, entries: Sequence[MapEntry], at: SourcePosition, checks_presence: bool = True) -> None:
        descriptors, data = self._descriptors_and_data(entries)
        found = [
            (entry, self._overlapping(entry, checks_presence, at)) for entry in data if not entry.is_parent
        ]
        left = {mapping: entry for entry, mappings in found for mapping in mappings}
        for mapping, entry in left.items():
            mapping.held -= bool(mapping.held and entry.flags & abi.HOLD)
            mapping.count -= bool(mapping.count and not entry.flags & abi.HOLD)
        for entry, mappings in found:
            for mapping in mappings if entry.flags & abi.DELETE else ():
                # Deleting a component does not delete the rest of its variable.
                if not entry.flags >> abi.MEMBER_SHIFT or entry.size >= mapping.end - mapping.begin:
                    mapping.count = 0
        self._copy_all(found, abi.FROM, 0, at)
        for mapping in reversed(left):
            if mapping.is_referenced(0):
                self._remove(mapping, at)
        for descriptor in descriptors:
            if block := self._storage.blocks.at(descriptor.begin):
                block.pins[descriptor.begin] -= 1
                if block.pins[descriptor.begin] <= 0 or descriptor.flags & abi.DELETE:
                    del block.pins[descriptor.begin]
        self._release_unused([*descriptors, *data])

    def update(self, entries: Sequence[MapEntry], at: SourcePosition) -> None:
        data = (entry for entry in self._descriptors_and_data(entries)[1] if not entry.is_parent)
        found = [
            (entry._replace(flags=entry.flags | abi.ALWAYS), self._overlapping(entry, True, at))
            for entry in data
        ]
        for way in (abi.TO, abi.FROM):
            self._copy_all(found, way, 0, at)

    @contextmanager
    def region(
        self, entries: Sequence[MapEntry], at: SourcePosition, journal: Journal | None = None
    ) -> Iterator[list[int]]:
        """Maps a target region's entries, and gives its arguments. What is not on the device is null."""
        own = [entry for entry in entries if entry.flags & abi.PRIVATE]
        shared = [entry for entry in entries if not entry.flags & abi.PRIVATE]
        private = DataEnvironment(
            self._storage.host, self._storage.device, self._watch, observer=self.observer.of_private_copies()
        )
        self._storage.journal = private._storage.journal = journal
        if own:
            own += [entry for entry in entries if entry.flags & abi.ATTACH]
            private.enter(own, at)
        self.enter(shared, at)
        yield [
            entry.base
            if entry.flags & abi.LITERAL
            else (private if entry.flags & abi.PRIVATE else self).address(entry) or 0
            for entry in entries
            if entry.flags & abi.TARGET_PARAM
        ]
        self.exit(shared, at, checks_presence=False)
        for block in list(private._storage.blocks):
            private._storage.release(block)
        self._storage.journal = None

    def _attach(self, entries: Sequence[MapEntry]) -> None:
        serving = {
            entry.base: block
            for entry in entries
            if not entry.flags & NO_DATA and (block := self._serving(entry))
        }
        for entry in entries:
            if entry.flags & abi.ATTACH:
                self._storage.attach(entry.base, entry.size, entry.begin, serving)

    def _block(self, mapping: _Mapping) -> DeviceBlock:
        block = self._storage.blocks.at(mapping.begin)
        assert block
        return block

    def _descriptors_and_data(self, entries: Sequence[MapEntry]) -> tuple[list[MapEntry], list[MapEntry]]:
        """The descriptors, and the data with each variable before its parts."""
        attached = {(entry.base, entry.size) for entry in entries if entry.flags & abi.ATTACH}
        descriptors, data = list[MapEntry](), list[MapEntry]()
        for entry in entries:
            if entry.size <= 0 or entry.flags & NO_DATA:
                continue
            if not self.shares_memory or self._mappings.overlapping(entry.begin, entry.end):
                is_descriptor = (entry.begin, entry.size) in attached and _only_describes(entry)
                (descriptors if is_descriptor else data).append(entry)
        return descriptors, sorted(data, key=lambda entry: -entry.size)

    def _reserve(self, entries: Sequence[MapEntry]) -> None:
        """A kernel reaches all the parts of a variable from one address."""
        by_base: dict[int, list[MapEntry]] = {}
        for entry in entries:
            by_base.setdefault(entry.base, []).append(entry)
        for parts in by_base.values():
            if len(parts) > 1 or parts[0].is_parent:
                self._storage.reserve(min(entry.begin for entry in parts), max(entry.end for entry in parts))

    def _overlapping(self, entry: MapEntry, checks_presence: bool, at: SourcePosition) -> list[_Mapping]:
        found = self._mappings.overlapping(entry.begin, entry.end)
        is_present = found and (entry.flags & abi.IMPLICIT or found[0].holds(entry.begin, entry.end))
        if checks_presence and entry.flags & abi.PRESENT and not is_present:
            self.observer.refused(entry, True, at)
            raise Failure(
                f"`{entry.name}` must be present on the device, and {'part of it ' * bool(found)}is not"
            )
        return found

    def _present(self, entry: MapEntry, at: SourcePosition) -> list[_Mapping]:
        """The mappings that serve the entry: a new one, unless there are some."""
        found = self._overlapping(entry, True, at)
        if not found:
            block = self._storage.reserve(entry.begin, entry.end, poison=False)
            self._storage.renew(block, entry.begin, entry.end, poison=not entry.flags & abi.TO)
            mapping = _Mapping(entry.begin, entry.end, f"that {at} mapped as `{entry.name}`", entry.base)
            self._sections.setdefault(entry.base, {})[mapping] = None
            self.observer.mapped(entry, block.shift, at)
            return [self._mappings.add(mapping)]
        if not (entry.flags & abi.IMPLICIT or found[0].holds(entry.begin, entry.end)):
            self.observer.refused(entry, False, at)
            raise Failure(f"`{entry.name}` cannot be mapped: it reaches beyond the data {found[0].origin}")
        if len(found) > 1:
            self._storage.reserve(found[0].begin, found[-1].end)
        return found

    def _copy_all(
        self, found: list[tuple[MapEntry, list[_Mapping]]], way: int, count: int, at: SourcePosition
    ) -> None:
        """Copies what is to move this way `always`, or has this reference count."""
        for entry, mappings in found:
            for mapping in mappings if entry.flags & way else ():
                if entry.flags & abi.ALWAYS or mapping.is_referenced(count):
                    begin, end = max(entry.begin, mapping.begin), min(entry.end, mapping.end)
                    with self._watch(at, way == abi.TO, entry.name, end - begin):
                        self._storage.copy(block := self._block(mapping), begin, end, way == abi.TO)
                    self.observer.copied(
                        entry.name, begin, end, block.shift, entry.flags & (way | abi.ALWAYS), at
                    )
                else:
                    self.observer.not_copied(entry, way == abi.TO, at)

    def _release_unused(self, entries: Sequence[MapEntry]) -> None:
        blocks = {
            block for entry in entries for block in self._storage.blocks.overlapping(entry.begin, entry.end)
        }
        for block in blocks:
            if not block.pins and not self._mappings.overlapping(block.begin, block.end):
                self._storage.release(block)


def _only_describes(entry: MapEntry) -> bool:
    """A type may be no more than one descriptor, and so have its address and size."""
    return not entry.is_parent and not entry.flags & abi.FROM
