"""Notes what mapping a launch's data does to memory, so that it can be repeated without being worked out."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler_core.runtime.memory import Bytes

_MOST_BYTES, _MOST_STEPS = 8 * 1024, 512
"""Beyond these, moving the data takes longer than deciding to."""


class Step(NamedTuple):
    run: Callable[[], None]
    allocation: int | None
    descriptor: int | None = None
    """The device address at which it writes a descriptor, which is the same each time."""


@dataclass(slots=True)
class Journal:
    steps: list[Step] = field(default_factory=list)
    started: int = 0
    """How many of them came before the kernel."""
    read: list[tuple[Bytes, bytes]] = field(default_factory=list)
    """The host's memory on which the steps depend, and what it held."""
    allocated: dict[int, int] = field(default_factory=dict)
    """Sizes by address."""
    kept: list[int] = field(default_factory=list)
    """The allocations that were released but, for the steps' sake, not freed."""
    is_spoilt: bool = False

    def is_repeatable(self) -> bool:
        is_short = not self.is_spoilt and len(self.steps) + len(self.allocated) <= _MOST_STEPS
        return is_short and sum(self.allocated.values()) <= _MOST_BYTES

    def keeps(self, allocation: int) -> bool:
        if is_kept := allocation in self.allocated and self.is_repeatable():
            self.kept.append(allocation)
        return is_kept

    def settled(self, unchanged: Collection[int]) -> set[int | None]:
        """The allocations that need not be written again: descriptors that the kernel leaves as they are."""
        return {*self.kept} - {step.allocation for step in self.steps if step.descriptor not in unchanged}
