"""Carries what the data environment does over to the shadow, and keeps each mapping's history."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from compiler_core.codegen import abi
from compiler_core.codegen.products import SourcePosition
from compiler_core.ir.passes.checks.sites import THREAD_WORDS, Use
from compiler_core.runtime.checker import states
from compiler_core.runtime.checker.device import SpacedMemory
from compiler_core.runtime.checker.events import Event, History, Problem
from compiler_core.runtime.checker.native import races
from compiler_core.runtime.checker.native.layout import UNWATCHED
from compiler_core.runtime.checker.shadow import Shadow, address_of, reserve
from compiler_core.runtime.checker.tasks import Tasks, Work
from compiler_core.runtime.checker.waste import Copy, Judge
from compiler_core.runtime.devices.memory import words
from compiler_core.runtime.offload.environment import NO_DATA, MapEntry
from compiler_core.runtime.offload.observer import Observer
from compiler_core.runtime.offload.ranges import Range, Ranges
from compiler_core.runtime.offload.storage import DeviceBlock
from compiler_core.runtime.outcomes import Failure

SHADOW_PER_BYTE = 6
"""Bytes of memory for each that is mapped, if its elements have 4. It is 4 for those of 8."""
_NOWHERE = SourcePosition("", 0)


def shadow_budget() -> int:
    """`OMP_LSP_SHADOW_MB`, or a third of the machine's memory."""
    given = os.environ.get("OMP_LSP_SHADOW_MB", "").strip()
    if not given:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 3
    if not given.isdecimal():
        raise Failure(f"OMP_LSP_SHADOW_MB must be a whole number of megabytes, not {given!r}")
    return int(given) << 20


@dataclass(eq=False, slots=True)
class Mapped(Range):
    shift: int
    history: History
    is_watched: bool = True

    @property
    def size(self) -> int:
        return self.end - self.begin


class Mappings(Observer):
    def __init__(self, shadow: Shadow, memory: SpacedMemory, report: Callable[[Event], None]) -> None:
        self._shadow, self._memory, self._report = shadow, memory, report
        self.tasks, self.judge = Tasks(shadow), Judge(shadow)
        self.present, self._past = Ranges[Mapped](), Ranges[Mapped]()
        self.kernel: SourcePosition | None = None
        """The last that was launched."""
        self._room = shadow_budget()
        self._unwatched: set[DeviceBlock] = set()
        self._outside_kernels = reserve(8 * THREAD_WORDS)
        words(address_of(self._outside_kernels) + races.OLDEST, 1)[0] = -1

    def history(self, address: int) -> History | None:
        found = self.present.at(address) or self._past.at(address)
        return found.history if found else None

    def of_private_copies(self) -> Observer:
        return _PrivateCopies(self._shadow, self._memory)

    # Storage

    def placed(self, block: DeviceBlock) -> None:
        size, shift = block.end - block.begin, -block.shift
        if block.allocation and SHADOW_PER_BYTE * size > self._room:
            self._unwatched.add(block)
            shift = UNWATCHED
        elif block.allocation:
            self._room -= SHADOW_PER_BYTE * size
        self._shadow.set_shift(block.begin + block.shift, size, shift, bool(block.allocation))
        for moved in self.present.overlapping(block.begin, block.end):
            moved.shift = block.shift
            if shift == UNWATCHED:
                self._stop_watching(moved)
            elif not moved.is_watched:
                self._shadow.fill(moved.begin, moved.size, states.TRUSTED[states.PRESENT])

    def removed(self, block: DeviceBlock) -> None:
        size = block.end - block.begin
        self._shadow.set_shift(block.begin + block.shift, size, 0, bool(block.allocation))
        if block in self._unwatched:
            self._unwatched.remove(block)
        elif block.allocation:
            self._room += SHADOW_PER_BYTE * size
        else:
            self._memory.make_own(block.begin + block.shift, True)

    def _stop_watching(self, mapped: Mapped) -> None:
        mapped.is_watched = False
        self._shadow.change(mapped.begin, mapped.size, bytes(256))
        history = mapped.history
        self._report(
            Event(Problem.TOO_LARGE, numbers=(mapped.size,), directive=history.mapped_at, name=history.name)
        )

    # Mappings

    def fitted(self, entries: Sequence[MapEntry], at: SourcePosition) -> Sequence[MapEntry]:
        return [self._fitted(entry, at) for entry in entries]

    def _fitted(self, entry: MapEntry, at: SourcePosition) -> MapEntry:
        """An entry that is larger than its variable is cut to fit, so that the run can go on."""
        if entry.size <= 0 or entry.flags & NO_DATA or entry.is_parent:
            return entry
        if (mapped := self.present.at(entry.begin)) and mapped.holds(entry.begin, entry.end):
            return entry
        declared, end = 0, None
        if listed := self._shadow.hooks.call("variable_at", max(entry.begin, min(entry.base, entry.end - 1))):
            address, size, declared = words(listed, 3)
            end = address + size
        elif SHADOW_PER_BYTE * entry.size <= self._room:
            end = self._shadow.guard_within(entry.begin + 1, entry.size - 1)
        if end is None or end >= entry.end:
            return entry
        sizes = entry.size, end - entry.begin
        self._report(
            Event(Problem.BEYOND_VARIABLE, other=declared, numbers=sizes, directive=at, name=entry.name)
        )
        return entry._replace(size=end - entry.begin)

    def mapped(self, entry: MapEntry, shift: int, at: SourcePosition | None) -> None:
        mapped = Mapped(entry.begin, entry.end, shift, History(entry.name, at or _NOWHERE, at is None))
        self.present.add(mapped)
        if self._shadow.shift(entry.begin + shift) == UNWATCHED:
            self._stop_watching(mapped)
            return
        self._shadow.change(entry.begin, entry.size, states.MAPPED)
        if at is None:
            self._make_permanent(mapped)

    def _make_permanent(self, mapped: Mapped) -> None:
        """A `declare target` variable starts with the same value on both sides. What `omp_target_alloc` gave
        is as good as it was."""
        device = mapped.begin + mapped.shift
        if self._memory.slots.at(device) is None:
            self._shadow.change(mapped.begin, mapped.size, states.AGREED)
        elif self._shadow.survey(device, mapped.size)[0] & states.DEVICE_GOOD:
            self._shadow.change(mapped.begin, mapped.size, states.TRUSTED)

    def unmapped(self, begin: int, at: SourcePosition | None) -> None:
        mapped = self.present.at(begin)
        assert mapped
        history, history.unmapped_at = mapped.history, at
        self.present.remove(mapped)
        for old in self._past.overlapping(mapped.begin, mapped.end):
            self._past.remove(old)
        self._past.add(mapped)
        if at and mapped.is_watched:
            self._check_tasks(
                Work(mapped.begin, mapped.end, mapped.shift, True), history.name, at, is_copy=False
            )
            was_copied = bool(history.sent_at or history.fetched_at)
            self.judge.unmapped(Copy(history.mapped_at, history.name, True), begin, mapped.end, was_copied)
        self.tasks.unmapped(mapped.begin, mapped.end)
        if mapped.is_watched:
            self._shadow.change(begin, mapped.size, states.UNMAPPED)

    def copied(self, name: str, begin: int, end: int, shift: int, flags: int, at: SourcePosition) -> None:
        mapped = self.present.at(begin)
        assert mapped
        history, shadow, to_device = mapped.history, self._shadow, bool(flags & abi.TO)
        if mapped.is_watched:
            some, every = shadow.survey(begin, end - begin)
            agrees = bool(every & states.DEVICE_GOOD) and not some & (states.WROTE | states.HOST_BAD)
            self.judge.copied(Copy(at, name, to_device), begin, end, agrees)
            if to_device or some & states.DEVICE_WROTE:
                self._check_tasks(Work(begin, end, shift, to_device), name, at, is_copy=True)
            # To copy over the other side's changes, with none of one's own, is to undo them on purpose.
            own = states.HOST_WROTE if to_device else states.DEVICE_WROTE
            was_sent = history.sent_at or history.is_permanent
            if flags & abi.ALWAYS and was_sent and some & states.WROTE == states.WROTE - own:
                shadow.change(begin, end - begin, states.AGREED)
            shadow.change(begin, end - begin, states.SENT if to_device else states.FETCHED)
        if to_device:
            history.sent_at, history.not_sent_at = at, None
        else:
            history.fetched_at, history.not_fetched_at = at, None

    def _check_tasks(self, work: Work, name: str, at: SourcePosition, is_copy: bool) -> None:
        if self._shadow.control.tasks and (task := self.tasks.conflict(work, is_copy)):
            self._report(Event(Problem.PENDING, other=task, numbers=(is_copy,), directive=at, name=name))
        self.tasks.add([work] if is_copy else [])

    def not_copied(self, entry: MapEntry, to_device: bool, at: SourcePosition) -> None:
        if (mapped := self.present.at(entry.begin)) and not entry.flags & abi.IMPLICIT:
            setattr(mapped.history, "not_sent_at" if to_device else "not_fetched_at", at)

    def refused(self, entry: MapEntry, is_absent: bool, at: SourcePosition) -> None:
        found = self.present.overlapping(entry.begin, entry.end)
        history = found[0].history if found else self.history(entry.begin)
        problem = Problem.NOT_PRESENT if is_absent else Problem.BEYOND_MAPPING
        self._report(Event(problem, history=history, directive=at, name=entry.name))

    def launching(self, entries: Sequence[MapEntry], at: SourcePosition) -> Callable[[], None]:
        data = [entry for entry in entries if entry.size > 0 and not entry.flags & NO_DATA]
        used = {
            mapped: entry for entry in data for mapped in self.present.overlapping(entry.begin, entry.end)
        }
        used_too = (mapped for mapped in self.present if mapped.history.is_permanent)
        work = [Work(mapped.begin, mapped.end, mapped.shift, None) for mapped in (*used, *used_too)]
        written = [entry for entry in used.values() if not entry.flags & abi.IMPLICIT]

        def launch() -> None:
            self.kernel = at
            self.tasks.add(work)
            self.tasks.start_kernel()

        def repeat() -> None:
            launch()
            for entry in written:
                for to_device, way in ((True, abi.TO), (False, abi.FROM)):
                    if entry.flags & way:
                        self.not_copied(entry, to_device, at)

        launch()
        return repeat

    # What the hooks do not see

    def allocated(self, address: int) -> None:
        self._memory.make_own(address, False)

    def access(self, address: int, size: int, use: Use) -> None:
        """By the runtime, for the statement at hand. The address may be the device's."""
        shadow, where = self._shadow, (address, self._shadow.last_site, 0, 0, size, use)
        if shadow.shift(address) or self._memory.slots.at(address):
            self.kernel = None
            self.tasks.start_kernel()
            shadow.hooks.call("device_range", address_of(self._outside_kernels), *where)
        else:
            shadow.hooks.call("host_range", *where)

    def overwritten(self, address: int, size: int) -> None:
        self.access(address, size, Use.WRITE)

    def unseen(self, address: int) -> None:
        shift = self._shadow.shift(address)
        if mapped := self.present.at(address + shift) or self._past.at(address):
            self._shadow.change(mapped.begin, mapped.size * mapped.is_watched, states.TRUSTED)
        elif self._memory.slots.at(address):
            self._memory.make_own(address, True)
        else:
            self._shadow.change(address, _run_length(self._shadow, address), states.TRUSTED)


def _run_length(shadow: Shadow, address: int) -> int:
    """How many bytes have the first one's state. That is all that is known of a local variable's size."""
    first, length = shadow.states(address, 1)[0], 0
    while first and shadow.states(address + length, 1)[0] == first:
        length += 1
    return length


class _PrivateCopies(Observer):
    """Firstprivate arrays and descriptors, which last for one launch."""

    def __init__(self, shadow: Shadow, memory: SpacedMemory) -> None:
        self._shadow, self._memory = shadow, memory

    def placed(self, block: DeviceBlock) -> None:
        self._memory.make_own(block.begin + block.shift, True)

    def copied(self, name: str, begin: int, end: int, shift: int, flags: int, at: SourcePosition) -> None:
        if self._shadow.survey(begin, end - begin)[0] & states.HOST_BAD:
            self._shadow.change(begin + shift, end - begin, states.COPIED_PRIVATELY, begin)
            self._shadow.copy_writers(begin, begin + shift, end - begin)
