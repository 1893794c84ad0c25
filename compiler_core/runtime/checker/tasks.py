"""Target tasks with `nowait` run at once, but what they touched stays pending until something waits for them.

A construct is ordered after the tasks that its `depend` clauses lead to. The copies and kernels of all other
pending tasks are concurrent with it, and those of all pending tasks with the host's own code.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Iterable, Iterator
from dataclasses import field
from itertools import islice

from compiler_core.records import NamedTuple, unique
from compiler_core.runtime.checker.native.layout import MOST_PENDING, Pending
from compiler_core.runtime.checker.native.races import TICK
from compiler_core.runtime.checker.shadow import Shadow

_MOST_TASKS = 128
"""Older ones count as finished."""


class Work(NamedTuple):
    """A copy, or a kernel's use of a mapping."""

    begin: int
    end: int
    shift: int
    """From the host's addresses to the device's, or 0 once the device's copy is gone."""
    to_device: bool | None
    """None for a kernel."""


@unique
class _Task:
    site: int
    is_deferred: bool
    first: int
    last: int = 0
    """The times between which its kernel ran."""
    depends: dict[int, bool] = field(default_factory=dict)
    """Whether it writes each address in its clauses."""
    after: set[_Task] = field(default_factory=set)
    work: list[Work] = field(default_factory=list)


class Tasks:
    def __init__(self, shadow: Shadow) -> None:
        self._shadow, self._pending = shadow, list[_Task]()
        self._thread, self._lock = threading.local(), threading.RLock()

    @property
    def _current(self) -> _Task | None:
        return getattr(self._thread, "task", None)

    def begin(self, site: int, is_deferred: int) -> None:
        self._thread.task = _Task(site, bool(is_deferred), self._shadow.control.clock + TICK)

    def depend(self, address: int, writes: int) -> None:
        task = self._thread.task
        task.depends[address] = task.depends.get(address, False) or bool(writes)
        with self._lock:
            for earlier in reversed(self._pending):
                wrote = earlier.depends.get(address)
                if earlier not in task.after and wrote is not None and (writes or wrote):
                    task.after |= earlier.after
                    task.after.add(earlier)

    def end(self) -> None:
        task, self._thread.task = self._thread.task, None
        task.last = self._shadow.control.clock + TICK
        with self._lock:
            if task.is_deferred:
                task.after.intersection_update(self._pending)
                self._keep([*self._pending[1 - _MOST_TASKS :], task])
            else:
                self._keep([earlier for earlier in self._pending if earlier not in task.after])

    def wait(self) -> None:
        with self._lock:
            self._keep([])

    def _keep(self, tasks: list[_Task]) -> None:
        for finished in set(self._pending).difference(tasks):
            finished.after.clear()
        self._pending, control = tasks, self._shadow.control
        control.tasks = len(tasks)
        copies = ((task, work) for task in tasks for work in task.work if work.to_device is not None)
        entries = (
            Pending(work.begin, work.end, not work.to_device, 0, 0, task.site) for task, work in copies
        )
        control.host_pending = _fill(self._shadow.host_pending, entries)

    def add(self, work: Iterable[Work]) -> None:
        if (task := self._current) and task.is_deferred:
            task.work += work

    def _concurrent(self) -> Iterator[tuple[_Task, Work]]:
        after = self._current.after if self._current else ()
        return ((task, work) for task in self._pending if task not in after for work in task.work)

    def start_kernel(self) -> None:
        entries = (
            Pending(work.begin + work.shift, work.end + work.shift, bool(work.to_device), *times, task.site)
            for task, work in self._concurrent()
            if work.shift
            for times in [(task.first, task.last) if work.to_device is None else (0, 0)]
        )
        self._shadow.control.device_pending = _fill(self._shadow.device_pending, entries)

    def conflict(self, new: Work, is_copy: bool) -> int:
        """The site of a pending task that a copy, or else the end of a mapping, gets in the way of. Or 0."""
        for task, work in self._concurrent():
            begin, end = max(new.begin, work.begin), min(new.end, work.end)
            if begin >= end or (work.to_device == new.to_device if is_copy else not work.shift):
                continue
            if work.to_device is not None:
                return task.site
            asked = begin + work.shift, end - begin, task.first, task.last, bool(new.to_device)
            if work.shift and self._shadow.hooks.call("has_stamp", *asked):
                return task.site
        return 0

    def unmapped(self, begin: int, end: int) -> None:
        """The device's memory may now serve other data."""
        for task in (*self._pending, *filter(None, [self._current])):
            task.work = [
                work._replace(shift=0) if begin < work.end and work.begin < end else work
                for work in task.work
            ]


def _fill(table: ctypes.Array[Pending], entries: Iterable[Pending]) -> int:
    listed = [*islice(entries, MOST_PENDING)]
    table[: len(listed)] = listed
    return len(listed)
