"""The routines of `omp_lib` that concern memory, clocks and processors. Each is told where it is called."""

from __future__ import annotations

import ctypes
import struct
import time
from errno import EINVAL
from itertools import product
from math import prod

from compiler_core.codegen.products import SourcePosition
from compiler_core.driver.forks import CORES
from compiler_core.runtime.devices import memory
from compiler_core.runtime.devices.memory import Memory, OutOfMemory, view, words
from compiler_core.runtime.offload.interface import OffloadRuntime, is_host
from compiler_core.runtime.outcomes import Failure

_FIRST_OWN_ALLOCATOR = 1024
_TRAIT = struct.Struct("iq")
_ALIGNMENT_TRAIT = 2
_MOST_DIMENSIONS = 15


class OmpLibRoutines:
    def __init__(self, offload: OffloadRuntime) -> None:
        self._offload, self._environment = offload, offload.environment
        self._allocated: set[tuple[Memory, int]] = set()
        self._alignments: list[int] = []

    def omp_get_wtime(self, at: SourcePosition) -> float:
        return time.perf_counter()

    def omp_get_wtick(self, at: SourcePosition) -> float:
        return time.get_clock_info("perf_counter").resolution

    def omp_get_num_procs(self, at: SourcePosition) -> int:
        return CORES

    def omp_init_allocator(self, at: SourcePosition, _space: int, count: int, traits: int) -> int:
        """All memory is alike here, so only the alignment counts."""
        given = dict(_TRAIT.iter_unpack(view(traits, count * _TRAIT.size)))
        self._alignments.append(given.get(_ALIGNMENT_TRAIT, 1))
        return _FIRST_OWN_ALLOCATOR + len(self._alignments) - 1

    def omp_destroy_allocator(self, at: SourcePosition, _allocator: int) -> None:
        pass

    def omp_aligned_alloc(self, at: SourcePosition, alignment: int, size: int, allocator: int) -> int:
        own = self._alignments[allocator - _FIRST_OWN_ALLOCATOR] if allocator >= _FIRST_OWN_ALLOCATOR else 1
        alignment = max(alignment, own, 16)
        return (size > 0 and memory.aligned_alloc(alignment, -(-size // alignment) * alignment)) or 0

    def omp_alloc(self, at: SourcePosition, size: int, allocator: int) -> int:
        return self.omp_aligned_alloc(at, 1, size, allocator)

    def omp_calloc(self, at: SourcePosition, count: int, size: int, allocator: int) -> int:
        address = self.omp_alloc(at, count * size, allocator)
        return address and int(ctypes.memset(address, 0, count * size))

    def omp_free(self, at: SourcePosition, address: int, _allocator: int) -> None:
        memory.free(address)

    def omp_target_alloc(self, at: SourcePosition, size: int, device: int) -> int:
        owner = self._memory(device)
        with self._offload.lock:
            try:
                address = owner.allocate(size)
            except OutOfMemory:
                return 0
            owner.poison(address, size)
            self._allocated.add((owner, address))
            self._environment.observer.allocated(address)
        return address

    def omp_target_free(self, at: SourcePosition, address: int, device: int) -> None:
        owner = self._memory(device)
        with self._offload.lock:
            if (owner, address) in self._allocated:
                self._allocated.remove((owner, address))
                owner.free(address)
            elif address:
                raise Failure(f"this address is not one that `omp_target_alloc` gave for device {device}")

    def omp_get_mapped_ptr(self, at: SourcePosition, address: int, device: int) -> int:
        with self._offload.lock:
            return address if is_host(device) else self._environment.device_address(address) or 0

    def omp_target_is_present(self, at: SourcePosition, address: int, device: int) -> int:
        return bool(self.omp_get_mapped_ptr(at, address, device))

    def omp_target_is_accessible(self, at: SourcePosition, _address: int, _size: int, device: int) -> int:
        return is_host(device) or self._environment.shares_memory

    def omp_target_associate_ptr(
        self, at: SourcePosition, host: int, address: int, size: int, offset: int, device: int
    ) -> int:
        with self._offload.lock:
            is_valid = host and address and size > 0 and not is_host(device)
            return 0 if is_valid and self._environment.associate(host, size, address + offset) else EINVAL

    def omp_target_disassociate_ptr(self, at: SourcePosition, host: int, device: int) -> int:
        with self._offload.lock:
            return 0 if not is_host(device) and self._environment.disassociate(host) else EINVAL

    def omp_target_memcpy(
        self, at: SourcePosition, to: int, source: int, size: int, to_offset: int, offset: int, *devices: int
    ) -> int:
        if not (to and source and size >= 0):
            return EINVAL
        destination, origin = map(self._memory, devices[:2])
        with (
            self._offload.lock,
            self._offload.trace.copy(at, not is_host(devices[0]), "omp_target_memcpy", size),
        ):
            origin.send(source + offset, size, destination, to + to_offset)
            self._environment.observer.overwritten(to + to_offset, size)
        return 0

    def omp_target_memcpy_rect(
        self, at: SourcePosition, to: int, source: int, size: int, rank: int, *rest: int
    ) -> int:
        """The last dimension varies fastest, as in C."""
        if not (to or source):
            return _MOST_DIMENSIONS
        if not (to and source and 0 < rank <= _MOST_DIMENSIONS):
            return EINVAL
        volume, to_offsets, offsets, to_extents, extents = (words(array, rank).tolist() for array in rest[:5])
        for row in product(*map(range, volume[:-1]), [0]):
            starts = _offset(row, to_offsets, to_extents) * size, _offset(row, offsets, extents) * size
            self.omp_target_memcpy(at, to, source, volume[-1] * size, *starts, *rest[5:])
        return 0

    # Every task has ended by the time the next starts, so the dependences hold already.
    omp_target_memcpy_async = omp_target_memcpy
    omp_target_memcpy_rect_async = omp_target_memcpy_rect

    def _memory(self, device: int) -> Memory:
        return self._offload.host_memory if is_host(device) else self._offload.device.memory


def _offset(row: tuple[int, ...], offsets: list[int], extents: list[int]) -> int:
    return sum((row[n] + offsets[n]) * prod(extents[n + 1 :]) for n in range(len(row)))
