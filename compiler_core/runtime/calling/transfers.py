"""Puts one call's data on the device, and brings back what the kernel may have changed.

Arrays of the host that overlap share one allocation, as they do when OpenMP maps them. An array that is on
the GPU already is used where it is.
"""

from __future__ import annotations

import ctypes
from contextlib import ExitStack
from dataclasses import field

from compiler_core.codegen.signature import Direction
from compiler_core.records import unique
from compiler_core.runtime.calling.arrays import Array
from compiler_core.runtime.devices.memory import LocalMemory, Memory, view, word


@unique
class Mapped:
    array: Array
    direction: Direction
    is_held: bool = False
    """It lies within a block, as a component or a global of fixed size does, and travels with that."""
    address: int = 0
    """On the device, once it is there."""


@unique
class Block:
    """Bytes that we lay out ourselves: a scalar, a structure or a descriptor."""

    data: bytearray
    pointers: list[tuple[int, Mapped | Block]] = field(default_factory=list)
    """The offsets that are to hold device addresses."""
    held: list[tuple[int, Mapped]] = field(default_factory=list)
    address: int = 0

    def insert(self, offset: int, part: Block) -> None:
        self.data[offset : offset + len(part.data)] = part.data
        self.pointers += [(offset + at, target) for at, target in part.pointers]
        self.held += [(offset + at, mapped) for at, mapped in part.held]


class Transfers:
    """What it allocates lasts as long as `cleanup`."""

    def __init__(self, memory: Memory, cleanup: ExitStack) -> None:
        self._memory, self._cleanup, self._host = memory, cleanup, LocalMemory()

    def send_arrays(self, arrays: list[Mapped]) -> None:
        on_host = []
        for mapped in (mapped for mapped in arrays if not mapped.is_held):
            array = mapped.array
            if mapped.direction == "private" or not array.size:
                mapped.address = self._allocate(array.size)
                if array.size:
                    source = self._memory if array.is_on_device else self._host
                    source.send(array.address, array.size, self._memory, mapped.address)
            elif array.is_on_device:
                mapped.address = array.address
            else:
                on_host.append(mapped)
        for start, end, group in _overlapping(on_host):
            base = self._allocate(end - start)
            if any(mapped.direction == "out" for mapped in group):
                self._memory.poison(base, end - start)
            for mapped in group:
                mapped.address = base + mapped.array.address - start
                if mapped.direction != "out" or not mapped.array.is_contiguous:
                    self._memory.write(mapped.address, view(mapped.array.address, mapped.array.size))

    def send(self, block: Block) -> None:
        """To its `address`, if it has one."""
        self.resolve(block)
        block.address = block.address or self._allocate(len(block.data))
        for offset, mapped in block.held:
            mapped.address = block.address + offset
        if block.data:
            self._memory.write(block.address, block.data)

    def resolve(self, block: Block) -> None:
        """Sends the blocks that it points to, and fills in its pointers."""
        for offset, target in block.pointers:
            if isinstance(target, Block):
                self.send(target)
            block.data[offset : offset + 8] = word(target.address)

    def fetch(self, address: int, size: int) -> bytes:
        buffer = ctypes.create_string_buffer(size)
        if size:
            self._memory.send(address, size, self._host, ctypes.addressof(buffer))
        return buffer.raw

    def fetch_array(self, mapped: Mapped) -> None:
        array = mapped.array
        if array.is_on_device or not array.size or mapped.direction in ("in", "private"):
            return
        if not array.is_read_only:
            self._memory.send(mapped.address, array.size, self._host, array.address)
        elif self.fetch(mapped.address, array.size) != view(array.address, array.size):
            raise ValueError(f"the kernel changes `{array.name}`, which is read-only")

    def _allocate(self, size: int) -> int:
        """Even an empty array has an address, since a null one means that it is not allocated."""
        address = self._memory.allocate(max(size, 1))
        self._cleanup.callback(self._memory.free, address)
        return address


def _overlapping(arrays: list[Mapped]) -> list[tuple[int, int, list[Mapped]]]:
    groups: list[tuple[int, int, list[Mapped]]] = []
    for mapped in sorted(arrays, key=lambda mapped: mapped.array.address):
        start, end, members = mapped.array.address, mapped.array.address + mapped.array.size, [mapped]
        if groups and start < groups[-1][1]:
            start, earlier_end, earlier = groups.pop()
            end, members = max(end, earlier_end), [*earlier, mapped]
        groups.append((start, end, members))
    return groups
