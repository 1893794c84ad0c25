"""The device's storage for ranges of the host's memory, and the descriptors in it that are attached.

Storage is kept apart from presence, so that the components of one variable lie at their right distances
however many directives map them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from compiler_core.runtime.devices.memory import LocalMemory, Memory, word
from compiler_core.runtime.offload.journal import Journal, MemoryStep
from compiler_core.runtime.offload.observer import Observer
from compiler_core.runtime.offload.ranges import Range, Ranges

_ALIGNMENT = 16


@dataclass(eq=False, slots=True)
class DeviceBlock(Range):
    shift: int
    """From a host address to the device's."""
    allocation: int | None = None
    """None if the storage is not ours, and so is neither moved nor freed."""
    pins: Counter[int] = field(default_factory=Counter)
    """How often each descriptor in it is mapped."""


@dataclass(eq=False, slots=True)
class _Attachment(Range):
    on_host: bytes
    on_device: bytes


class Storage:
    def __init__(self, host: LocalMemory, device: Memory, observer: Observer) -> None:
        self.host, self.device, self._observer = host, device, observer
        self.blocks = Ranges[DeviceBlock]()
        self._attachments = Ranges[_Attachment]()
        self.journal: Journal | None = None

    def state(self) -> tuple[int, int]:
        return self.blocks.state, self._attachments.state

    def reserve(self, begin: int, end: int, poison: bool = True) -> DeviceBlock:
        """The block for these bytes. Those that hold only some of them move into a larger one."""
        found = self.blocks.overlapping(begin, end)
        if found and (found[0].holds(begin, end) or any(old.allocation is None for old in found)):
            return found[0]
        if found:
            begin, end = min(begin, found[0].begin), max(end, found[-1].end)
        padding = begin % _ALIGNMENT
        allocation = self.device.allocate(end - begin + padding)
        block = DeviceBlock(begin, end, allocation + padding - begin, allocation)
        if self.journal:
            self.journal.allocated[allocation] = end - begin
            self.journal.is_incomplete |= bool(found)
        if poison or found:
            self._do(block, partial(self.device.poison, begin + block.shift, end - begin))
        for old in found:
            self._move(old, block)
        return self.add(block)

    def add(self, block: DeviceBlock) -> DeviceBlock:
        self._observer.placed(block)
        return self.blocks.add(block)

    def _move(self, old: DeviceBlock, new: DeviceBlock) -> None:
        assert old.allocation
        self.device.send(old.begin + old.shift, old.end - old.begin, self.device, old.begin + new.shift)
        self._observer.removed(old)
        self.device.free(old.allocation)
        self.blocks.remove(old)
        new.pins += old.pins
        for attachment in self._attachments:
            if old.begin <= int.from_bytes(attachment.on_host[:8], "little") < old.end:
                attachment.on_device = (
                    word(int.from_bytes(attachment.on_host[:8], "little") + new.shift)
                    + attachment.on_host[8:]
                )
                self.device.write(
                    attachment.begin + (self.blocks.at(attachment.begin) or new).shift, attachment.on_device
                )

    def release(self, block: DeviceBlock) -> None:
        self.blocks.remove(block)
        self._observer.removed(block)
        for attachment in self._attachments.overlapping(block.begin, block.end):
            self._attachments.remove(attachment)
        if block.allocation and not (self.journal and self.journal.keeps(block.allocation)):
            self.device.free(block.allocation)

    def attach(self, descriptor: int, size: int, data: int, by_base: Mapping[int, DeviceBlock]) -> None:
        """If the descriptor is on the device, makes it the host's, but for the device's copy of the data."""
        block = self.blocks.at(descriptor)
        if block is None or not block.holds(descriptor, descriptor + size):
            return
        on_host = self._inspect(descriptor, size)
        base = int.from_bytes(on_host[:8], "little")
        target = self.blocks.at(data) or by_base.get(base)
        on_device = word(base + target.shift) + on_host[8:] if base and target else on_host
        old = self._attachments.overlapping(descriptor, descriptor + size)
        if [(attachment.begin, attachment.on_host, attachment.on_device) for attachment in old] != [
            (descriptor, on_host, on_device)
        ]:
            for attachment in old:
                self._attachments.remove(attachment)
            self._attachments.add(_Attachment(descriptor, descriptor + size, on_host, on_device))
        address = descriptor + block.shift
        self._do(block, partial(self.device.write, address, on_device), address)

    def renew(self, block: DeviceBlock, begin: int, end: int, poison: bool) -> None:
        """These bytes are newly mapped, and may now belong to another variable."""
        self._note_data()
        for attachment in self._attachments.overlapping(begin, end):
            if (
                attachment.begin < begin
                or attachment.end > end
                or self._inspect(attachment.begin, len(attachment.on_host)) != attachment.on_host
            ):
                self._attachments.remove(attachment)
        for first, last in self._between_descriptors(begin, end) if poison else ():
            self._do(block, partial(self.device.poison, first + block.shift, last - first))

    def copy(self, block: DeviceBlock, begin: int, end: int, to_device: bool) -> None:
        """An attached descriptor keeps its own side's address."""
        self._note_data()
        for first, last in self._between_descriptors(begin, end):
            address, size = first + block.shift, last - first
            if to_device:
                step = partial(self.host.send, first, size, self.device, address)
                self._do(block, step, address, first, size)
            else:
                self._do(block, partial(self.device.send, address, size, self.host, first))

    def _note_data(self) -> None:
        if self.journal:
            self.journal.moves_data = True

    def _do(
        self,
        block: DeviceBlock,
        step: Callable[[], None],
        written: int | None = None,
        source: int = 0,
        size: int = 0,
    ) -> None:
        step()
        if self.journal:
            self.journal.steps.append(
                MemoryStep(step, block.allocation, written, self.host.read(source, size))
            )

    def _inspect(self, address: int, size: int) -> bytes:
        memory = self.host.read(address, size)
        if self.journal:
            self.journal.read.append((memory, bytes(memory)))
        return bytes(memory)

    def _between_descriptors(self, begin: int, end: int) -> Iterator[tuple[int, int]]:
        for attachment in self._attachments.overlapping(begin, end):
            if attachment.begin > begin:
                yield begin, attachment.begin
            begin = attachment.end
        if begin < end:
            yield begin, end
