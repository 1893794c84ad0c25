"""The memory that a call of MPI reads and writes, by its signature, counts and datatypes."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from ctypes import byref, c_int32, c_int64, c_void_p

from compiler_core.ir.passes.checks.sites import Use
from compiler_core.runtime.mpi.binding import constant
from compiler_core.sema.mpi import ADDRESS_ONLY, IN_PLACE, ROOT_ONLY
from compiler_core.sema.symbols import Symbol, Variable

_FROM_EVERY_RANK = {"recvbuf": ("gather", "alltoall"), "sendbuf": ("scatter", "alltoall")}
"""The collectives in which a buffer holds its count for each process."""
_IN_PLACE = -1
_LARGEST_WITH_GAPS = 1 << 30


def _integer(address: int) -> int:
    return c_int32.from_address(address).value


def _prefix(buffer: Variable) -> str:
    return buffer.name.removesuffix("buf").removesuffix("addr")


def _datatype(buffer: Variable, given: Mapping[str, int]) -> int | None:
    names = f"{_prefix(buffer)}type", f"{_prefix(buffer)}datatype", "datatype"
    return next((given[name] for name in names if name in given), None)


class Buffers:
    def __init__(self, library: ctypes.CDLL, meanings: Mapping[int, int]) -> None:
        """`meanings` has the addresses of `MPI_IN_PLACE` and its like."""
        self._c, self._meanings = library, meanings
        self._no_process = constant("proc_null")
        self._byte = constant("byte")

    def accesses(
        self, routine: str, dummies: Sequence[Symbol], words: Sequence[int]
    ) -> Iterator[tuple[int, int, Use]]:
        """The reads come first, as they do in the call."""
        given = {dummy.name: address for dummy, address in zip(dummies, words, strict=False)}
        found: list[tuple[int, int, Use]] = []
        for dummy in dummies:
            address = given[dummy.name]
            if isinstance(dummy, Variable) and address and address not in self._meanings:
                uses = self._uses(routine, dummy, given)
                spans = [*self._spans(routine, dummy, given)] if uses else []
                if not dummy.type.is_known and self._is_raw(dummy, given):
                    uses = [Use.COPY if use is Use.READ else use for use in uses]
                found += ((address + offset, size, use) for use in uses for offset, size in spans)
        return iter(sorted(found, key=lambda access: access[2] is Use.WRITE))

    def _uses(self, routine: str, dummy: Variable, given: Mapping[str, int]) -> list[Use]:
        is_root = "root" in given and self._ask("MPI_Comm_rank", given["comm"]) == _integer(given["root"])
        if ADDRESS_ONLY in dummy.attributes or (ROOT_ONLY in dummy.attributes and not is_root):
            return []
        if "bcast" in routine and dummy.name == "buffer":
            return [Use.READ if is_root else Use.WRITE]
        is_in_place = self._meanings.get(given.get("sendbuf", 0)) == _IN_PLACE and "gather" not in routine
        reads = dummy.attributes & {"intent(in)", "intent(inout)"} or (
            IN_PLACE in dummy.attributes and is_in_place
        )
        writes = dummy.attributes & {"intent(out)", "intent(inout)"}
        uses = [Use.READ] * bool(reads) + [Use.WRITE] * bool(writes)
        return uses if dummy.type.is_known else [use for use in uses if self._has_peer(use, given)]

    def _has_peer(self, use: Use, given: Mapping[str, int]) -> bool:
        """Nothing is sent to `MPI_PROC_NULL`, or comes from it."""
        peer = given.get("dest" if use is Use.READ else "source") or given.get("target_rank")
        return not peer or _integer(peer) != self._no_process

    def _is_raw(self, buffer: Variable, given: Mapping[str, int]) -> bool:
        """What is sent as `MPI_BYTE` may be a structure, with padding that nothing sets."""
        datatype = _datatype(buffer, given)
        return datatype is not None and _integer(datatype) == self._byte

    def _ask(self, function: str, handle: int) -> int:
        answer = c_int32()
        getattr(self._c, function)(_integer(handle), byref(answer))
        return answer.value

    def _spans(self, routine: str, dummy: Variable, given: Mapping[str, int]) -> Iterator[tuple[int, int]]:
        """Offsets and sizes. Of an argument that is no buffer, only the first value is known to be used."""
        if dummy.type.is_known:
            if dummy.type.category in ("integer", "logical") and not dummy.dims:
                yield 0, dummy.type.kind
            return
        prefix = _prefix(dummy)

        def own(*names: str) -> int | None:
            return next((given[name] for name in names if name in given), None)

        datatype, count = _datatype(dummy, given), own(f"{prefix}count", "count")
        if datatype is None or "neighbor" in routine:
            return
        if count is not None:
            is_spread = any(kind in routine for kind in _FROM_EVERY_RANK.get(dummy.name, ()))
            ranks = self._ask("MPI_Comm_size", given["comm"]) if is_spread else 1
            yield from self._elements(0, _integer(count) * ranks, _integer(datatype))
        elif (counts := own(f"{prefix}counts")) and (starts := own(f"{prefix[:1]}displs", "displs")):
            for rank in range(self._ask("MPI_Comm_size", given["comm"])):
                first, length = _integer(starts + 4 * rank), _integer(counts + 4 * rank)
                yield from self._elements(first, length, _integer(datatype))

    def _elements(self, first: int, count: int, datatype: int) -> Iterator[tuple[int, int]]:
        size, lower, extent, true_lower, true_extent = c_int32(), c_int64(), c_int64(), c_int64(), c_int64()
        if count <= 0 or self._c.MPI_Type_size(datatype, byref(size)):
            return
        self._c.MPI_Type_get_extent(datatype, byref(lower), byref(extent))
        self._c.MPI_Type_get_true_extent(datatype, byref(true_lower), byref(true_extent))
        start, span = first * extent.value + true_lower.value, (count - 1) * extent.value + true_extent.value
        if span == count * size.value:
            yield start, span
        elif 0 < span <= _LARGEST_WITH_GAPS and extent.value > 0:
            # MPI itself shows which bytes the type has, by unpacking ones among zeros.
            marks, packed = bytearray(span + 1), b"\1" * (count * size.value)
            origin = ctypes.addressof(ctypes.c_char.from_buffer(marks)) - true_lower.value
            self._c.MPI_Unpack(
                packed,
                len(packed),
                byref(c_int32()),
                c_void_p(origin),
                count,
                datatype,
                constant("comm_self"),
            )
            end = 0
            while (begin := marks.find(1, end)) >= 0:
                end = marks.find(0, begin)
                yield start + begin, end - begin
