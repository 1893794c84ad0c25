"""Works out what `codegen/thread_memory.py` says a kernel's threads need, and fits a launch to the heap."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import add, mul, sub

from compiler_core.codegen.products import Formula, MemoryNeed
from compiler_core.runtime.devices.interface import LaunchShape
from compiler_core.runtime.devices.memory import Bytes, word

_OPERATORS: dict[str, Callable[[int, int], int]] = {"+": add, "-": sub, "*": mul, "max": max}


class Sizes:
    """Those of one launch. `read` gives the bytes at an address on the device."""

    def __init__(self, arguments: Sequence[int], read: Callable[[int, int], Bytes]) -> None:
        self._arguments, self._read = arguments, read

    def of(self, needs: Iterable[MemoryNeed]) -> int:
        return sum(self._value(need.size) for need in needs)

    def _value(self, formula: Formula) -> int:
        match formula:
            case int():
                return formula
            case ("value", int(position), int(size)):
                held: Bytes = word(self._arguments[position])[:size]
            case ("at", int(position), int(offset), int(size)):
                address = self._arguments[position]
                held = self._read(address + offset, size) if address else b""
            case (operator, lhs, rhs):
                return _OPERATORS[operator](self._value(lhs), self._value(rhs))
        return int.from_bytes(held, "little", signed=True)


def within_heap(
    shape: LaunchShape, needs: Sequence[MemoryNeed], sizes: Sizes, heap: int, keeps_teams: bool
) -> LaunchShape:
    """Fewer teams or, failing that, fewer threads. It is an estimate, so it refuses nothing."""
    for_team = sizes.of(need for need in needs if need.is_for_team)
    for_thread = sizes.of(need for need in needs if not need.is_for_team)
    room = heap // max(for_team + for_thread * shape.threads, 1)
    teams = shape.teams if keeps_teams else max(min(room, shape.teams), 1)
    if room >= teams or not for_thread:
        return replace(shape, teams=teams)
    return replace(shape, teams=teams, threads=max((heap // teams - for_team) // for_thread, 1))
