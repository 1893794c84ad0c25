"""One process's checker. It says what each alarm of the hooks means, and records that as an event."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

from compiler_core.codegen.products import ProgramCode
from compiler_core.ir.passes.checks.sites import HOOK_PREFIX
from compiler_core.runtime.checker import states
from compiler_core.runtime.checker.device import CheckedDevice, SpacedMemory
from compiler_core.runtime.checker.events import Event, Problem
from compiler_core.runtime.checker.mappings import Mappings
from compiler_core.runtime.checker.native.layout import LISTED_BYTES, SITE_MASK, Alarm
from compiler_core.runtime.checker.native.library import Hooks
from compiler_core.runtime.checker.shadow import Shadow
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.devices.memory import view, words
from compiler_core.runtime.offload.interface import OffloadRuntime
from compiler_core.runtime.recording import Recorder
from compiler_core.sema.symbols import Symbol

_COMPARED_AT_ONCE = 1 << 16
Guard = Callable[..., object]
"""Calls a function with arguments, and ends the run if that fails."""


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


class Checker:
    def __init__(self, program: ProgramCode, hooks: Hooks, recorder: Recorder, guard: Guard) -> None:
        assert program.checks
        self._plan, self._recorder, self._guard = program.checks, recorder, guard
        self._shadow = Shadow(hooks, len(self._plan.sites), recorder.counts, program.shares_memory)
        self._code, self._memory = program.device, SpacedMemory(self._shadow)
        self.mappings = Mappings(self._shadow, self._memory, self._record)
        self._recorded: set[object] = set()
        self._callbacks: list[Any] = []
        self._launcher = 0
        """The list of the host's thread that started the running kernel."""
        control, tasks = self._shadow.control, self.mappings.tasks
        control.alarm, control.on_wait = self._callback(self._alarm, 7), self._callback(tasks.wait, 0)
        control.on_unseen = self._callback(self.mappings.unseen, 1)
        addresses = self._shadow.hooks.addresses | {
            "begin_task": self._callback(tasks.begin, 2),
            "depend": self._callback(tasks.depend, 2),
            "end_task": self._callback(tasks.end, 0),
        }
        self.imports = {HOOK_PREFIX + name: address for name, address in addresses.items()}

    def _callback(self, function: Callable[..., object], count: int) -> int:
        prototype = ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * count)
        self._callbacks.append(prototype(lambda *given: self._guard(function, None, *given) or 0))
        return ctypes.cast(self._callbacks[-1], ctypes.c_void_p).value or 0

    def device(self, binary: bytes | JitLibrary) -> CheckedDevice:
        device = CheckedDevice(self._code, binary, imports=self.imports).__enter__()
        device.watch(self._shadow, self._memory, self._plan.threaded, self._note_launcher)
        return device

    def _note_launcher(self) -> None:
        self._launcher = self._shadow.hooks.call("own_list")

    def attach(self, offload: OffloadRuntime) -> None:
        self._offload = offload

    def mpi_watcher(
        self, library: ctypes.CDLL, meanings: dict[int, int]
    ) -> Callable[[str, Sequence[Symbol], Sequence[int]], None]:
        from compiler_core.runtime.checker.mpi_buffers import Buffers

        buffers = Buffers(library, meanings)

        def watch(routine: str, dummies: Sequence[Symbol], given: Sequence[int]) -> None:
            for access in buffers.accesses(routine, dummies, given):
                self.mappings.access(*access)

        return watch

    def close(self, is_complete: bool) -> None:
        for wasted in self.mappings.judge.verdicts(is_complete):
            self._recorder.add(wasted)

    def _calls(self, on_device: bool) -> tuple[int, ...]:
        own = self._shadow.hooks.call("own_list")
        found = list[int]()
        for entries in dict.fromkeys((self._launcher, own) if on_device else (own,)):
            listed = words(entries + 8, words(entries, 1)[0] * LISTED_BYTES // 8).tolist()
            found += (site for address, site in zip(listed[::3], listed[2::3], strict=True) if not address)
        return tuple(found)

    def _record(self, event: Event) -> None:
        key = event.problem, event.site, event.name, event.other if event.site else event.directive
        if key not in self._recorded:
            self._recorded.add(key)
            calls = self._calls(self._plan.sites[event.site].on_device)
            self._recorder.add(replace(event, history=copy(event.history), calls=calls))

    def _alarm(self, why: int, site: int, first: int, second: int, a: int, b: int, c: int) -> bool:
        """Gives whether it counts. What `a`, `b` and `c` are depends on `why`."""
        if why in (Alarm.BAD_ON_HOST, Alarm.BAD_ON_DEVICE) and b:
            # An array is checked by words, each of which may hold several elements.
            mask, bad = (states.HOST_BAD,) * 2 if why == Alarm.BAD_ON_HOST else (states.DEVICE_GOOD, 0)
            found = enumerate(self._shadow.states(a + _signed(c), b))
            skipped = next((at for at, state in found if state & mask == bad), 0)
            a, b, first = a + skipped, b - skipped, first + skipped * (not self._plan.sites[site].rank)
        match Alarm(why):
            case Alarm.DIES_MAPPED:
                self._dies_mapped(site, a, b, c)
                return False
            case Alarm.BAD_ON_HOST | Alarm.BAD_ON_DEVICE if self._copies_are_equal(a + _signed(c), b):
                return False
            case Alarm.BAD_ON_HOST:
                event = self._bad_copy(a)
            case Alarm.BAD_ON_DEVICE:
                event = self._bad_copy(a + _signed(c)) if c else self._bad_own(a)
            case Alarm.NOT_ON_DEVICE:
                event = self._not_on_device(a)
            case Alarm.OUT_OF_BOUNDS:
                event = Event(Problem.OUT_OF_BOUNDS, numbers=(a, _signed(b), c))
            case Alarm.RACE:
                event = Event(Problem.RACE, other=b & SITE_MASK, numbers=(c & 3, c >> 2))
            case Alarm.PENDING:
                event = Event(Problem.PENDING, other=b, history=self.mappings.history(a), numbers=(c,))
            case Alarm.SYNCHRONISES:
                event = Event(Problem.SYNCHRONISES)
        kernel = self.mappings.kernel if self._plan.sites[site].on_device else None
        self._record(
            replace(event, site=site, subscripts=(first, second), directive=kernel, alarm=Alarm(why))
        )
        return True

    def _copies_are_equal(self, address: int, size: int) -> bool:
        """Both sides may work out the same value, and then neither is stale. It says so in the shadow."""
        mapped = self.mappings.present.at(address)
        state = self._shadow.states(address, 1)[0]
        one_is_good = bool(state & states.DEVICE_GOOD) == bool(state & states.HOST_BAD)
        if not (mapped and size and one_is_good and state & states.WROTE):
            return False
        for length in (min(_COMPARED_AT_ONCE, mapped.end - address), size):
            if bytes(view(address, length)) == bytes(view(address + mapped.shift, length)):
                self._shadow.change(address, length, states.EQUAL)
                return True
        return False

    def _bad_copy(self, address: int) -> Event:
        state, history = self._shadow.states(address, 1)[0], self.mappings.history(address)
        writer = self._shadow.writer(address) if state & states.WROTE else 0
        is_never_sent = history and not (history.sent_at or history.is_permanent or history.unmapped_at)
        is_unset = is_never_sent and not state & states.DEVICE_GOOD and state & states.WROTE != states.WROTE
        if not writer or (is_unset and self._plan.sites[writer].storage != "implicit"):
            return Event(Problem.UNSET, other=writer, history=history)
        return Event(Problem.STALE, other=writer, history=history)

    def _bad_own(self, address: int) -> Event:
        if address and self._shadow.states(address, 1)[0] & states.INHERITED:
            return Event(Problem.STALE, other=self._shadow.writer(address))
        slot = self._memory.slots.at(address)
        return Event(Problem.UNSET_OWN, numbers=(slot is not None,))

    def _not_on_device(self, address: int) -> Event:
        shift, slot = self._shadow.shift(address), self._memory.slots.at(address)
        if not (shift or slot):
            return Event(Problem.HOST_MEMORY, history=self.mappings.history(address), numbers=(address,))
        beside = [
            mapped
            for mapped in self.mappings.present
            if mapped.shift == -shift
            or (slot and slot.holds(mapped.begin + mapped.shift, mapped.begin + mapped.shift))
        ]
        nearest = min(beside, key=lambda mapped: abs(mapped.begin + mapped.shift - address), default=None)
        return Event(Problem.OUTSIDE_MAPPING, history=nearest.history if nearest else None)

    def _dies_mapped(self, site: int, address: int, size: int, declared: int) -> None:
        """The mapping ends too, since the next variable at this address has nothing to do with it."""
        with self._offload.lock:
            for mapped in self.mappings.present.overlapping(address, address + size):
                if not mapped.history.is_permanent:
                    self._record(Event(Problem.DIES_MAPPED, site, other=declared, history=mapped.history))
                    self._offload.environment.drop(mapped.begin)
