"""Records what mapping a launch's data does to memory, so that it can be repeated without being worked out.

`storage` adds a step for each copy or fill, and notes the descriptors that it read to decide on them. The
steps hold device addresses, so the small allocations that the launch made are kept, not freed, for as long as
it is cached.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import field

from compiler_core.records import NamedTuple, mutable
from compiler_core.runtime.devices.memory import Bytes

_MOST_BYTES, _MOST_STEPS = 8 * 1024, 512
"""Beyond these, moving the data takes longer than deciding to."""


class MemoryStep(NamedTuple):
    run: Callable[[], None]
    allocation: int | None
    written: int | None = None
    """The device address, if it writes there."""
    source: Bytes = b""
    """The host's memory that it copies, unless it writes the same each time."""

    def when_changed(self) -> Callable[[], None]:
        copied = b""

        def run() -> None:
            nonlocal copied
            if bytes(self.source) != copied:
                copied = bytes(self.source)
                self.run()

        return run


@mutable
class Journal:
    steps: list[MemoryStep] = field(default_factory=list)
    started: int = 0
    """How many of them came before the kernel."""
    read: list[tuple[Bytes, bytes]] = field(default_factory=list)
    """The host's memory on which the steps depend, and what it held."""
    allocated: dict[int, int] = field(default_factory=dict)
    """Sizes by address."""
    kept: list[int] = field(default_factory=list)
    """The allocations that were released but, for the steps' sake, not freed."""
    is_incomplete: bool = False
    moves_data: bool = False
    """Whether it maps or copies anything but descriptors."""

    def is_repeatable(self) -> bool:
        is_short = not self.is_incomplete and len(self.steps) + len(self.allocated) <= _MOST_STEPS
        return is_short and sum(self.allocated.values()) <= _MOST_BYTES

    def keeps(self, allocation: int) -> bool:
        if is_kept := allocation in self.allocated and self.is_repeatable():
            self.kept.append(allocation)
        return is_kept

    def before(self, unchanged: Collection[int]) -> Iterator[Callable[[], None]]:
        """A copy costs as much as a launch, so none is repeated whose bytes are still on the device.
        `unchanged` are the addresses of what the kernel only reads."""
        steps = Counter(step.allocation for step in self.steps)
        for step in self.steps[: self.started]:
            if (
                step.written not in unchanged
                or step.allocation not in self.kept
                or steps[step.allocation] > 1
            ):
                yield step.run
            elif step.source:
                yield step.when_changed()

    def after(self) -> Iterator[Callable[[], None]]:
        return (step.run for step in self.steps[self.started :])
