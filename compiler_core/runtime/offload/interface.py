"""The functions of LLVM's offload interface, which compiled host code calls.

`begin`, `end` and `update` serve the data directives. `kernel` repeats a cached launch if there is one.
Otherwise it maps the entries, runs the kernel, unmaps them, and caches the launch if it left the data
environment as it was.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from threading import RLock

from compiler_core.codegen import abi
from compiler_core.codegen.products import HostRequest, KernelCode, ProgramCode, SourcePosition
from compiler_core.runtime.devices.interface import Device, LaunchRequest
from compiler_core.runtime.devices.jit import JitLibrary
from compiler_core.runtime.devices.memory import LocalMemory, word, words
from compiler_core.runtime.fortran import FortranServices
from compiler_core.runtime.mpi.launcher import own_rank
from compiler_core.runtime.offload.entries import EntryReader, contiguous_parts, with_parents
from compiler_core.runtime.offload.environment import NO_DATA, DataEnvironment, MapEntry
from compiler_core.runtime.offload.journal import Journal, MemoryStep
from compiler_core.runtime.offload.launch_cache import (
    ALL_MEMORY,
    CachedLaunch,
    LaunchCache,
    LaunchSite,
    read_only_addresses,
)
from compiler_core.runtime.offload.mailbox import MAILBOX_BYTES, Mailbox, serve_service
from compiler_core.runtime.offload.observer import UNOBSERVED, Observer
from compiler_core.runtime.offload.trace import Trace, say
from compiler_core.runtime.outcomes import Failure

_KERNEL_ARGUMENTS = struct.Struct("4xi6qq")
"""The start of LLVM's `KernelArgsTy`: the number of entries, their six arrays, and the trip count."""
_INITIAL_DEVICE = -1
_RANK_AS_DEVICE = "this kernel runs on the host, which is device 1; every rank's own device is number 0"


class FailureAt(Exception):
    def __init__(self, at: SourcePosition, message: str) -> None:
        super().__init__(f"{at}: error: {message}")


def is_host(device: int) -> bool:
    if device not in (0, abi.DEVICE_COUNT, _INITIAL_DEVICE):
        raise Failure(f"there is no device {device}: the device is 0, and the host is {abi.DEVICE_COUNT}")
    return device != 0


class OffloadRuntime:
    """Each construct holds the lock, so one kernel runs at a time."""

    def __init__(
        self,
        program: ProgramCode,
        device: Device,
        fortran: FortranServices,
        trace: Trace,
        announce: Callable[[str], None],
        prepare: Callable[[str, int, int], None],
        drain: Callable[[], None],
        observer: Observer = UNOBSERVED,
    ) -> None:
        """`announce` is told what is going on, for the message about a crash. `prepare` gets a kernel's name,
        its trip count and the bytes of its largest variable, before a launch that is not a repeat. `drain`
        writes the output that the host's code has queued."""
        self._prepare, self._drain = prepare, drain
        self.device, self.host_memory, self.trace = device, LocalMemory(), trace
        self.lock, self.entry_reader = RLock(), EntryReader()
        self.environment = DataEnvironment(
            self.host_memory, device.memory, trace.copy, program.shares_memory, observer
        )
        self._program, self._fortran, self._announce = program, fortran, announce
        self._kernels: dict[int, KernelCode] = {}
        self._sites: dict[int, LaunchSite] = {}
        self._has_warned_of_host = False
        self._launch_cache = LaunchCache(device)
        self._copies: dict[int, ExitStack] = {}
        self._mailbox: Mailbox | None = None
        if program.device.requests:
            address = device.host_visible(MAILBOX_BYTES)
            device.memory.write(device.address_of(abi.MAILBOX_SYMBOL), word(address))
            self._mailbox = Mailbox(address, device.is_running)

    def register(self, host: JitLibrary) -> None:
        self._host = host
        for kernel in self._program.device.kernels:
            self._kernels[host.address_of(f"{kernel.name}.region_id")] = kernel
        for name, size in self._program.host.variables:
            if size and name not in self._program.host.linked:
                self.environment.associate(
                    host.address_of(name), size, self.device.address_of(name), name.rpartition("E")[2]
                )
            elif size and name in self._program.device.variables:
                self.environment.reserve_at(host.address_of(name), size, self.device.address_of(name))

    def begin(self, at: SourcePosition, device: int, count: int, *arrays: int) -> None:
        if is_host(device):
            return
        with self._doing(f"mapping data at {at}"):
            entries, bases = self.entry_reader.read(count, *arrays), words(arrays[0], count)
            self.environment.enter(entries, at)
            for number, entry in enumerate(entries):
                if entry.flags & abi.RETURN_PARAM:
                    bases[number] = self.environment.address(entry) or entry.base

    def end(self, at: SourcePosition, device: int, *listed: int) -> None:
        if not is_host(device):
            with self._doing(f"mapping data at {at}"):
                self.environment.exit(self.entry_reader.read(*listed), at)

    def update(self, at: SourcePosition, device: int, *listed: int) -> None:
        if not is_host(device):
            with self._doing(f"copying data at {at}"):
                self.environment.update(self.entry_reader.read(*listed), at)

    def kernel(
        self, at: SourcePosition, device: int, teams: int, threads: int, region: int, arguments: int
    ) -> int:
        """Gives 1 if the host is to run the region itself."""
        if device and is_host(device):
            if own_rank() == device and not self._has_warned_of_host:
                self._has_warned_of_host = True
                say(f"{at}: warning: {_RANK_AS_DEVICE}")
            return 1
        listed = _KERNEL_ARGUMENTS.unpack_from(ALL_MEMORY, arguments)
        count, bases, begins, sizes, map_types, _, _, trips = listed
        with self.lock:
            site = self._sites.get(map_types) or self._sites.setdefault(
                map_types, LaunchSite(count, map_types)
            )
            key = region, teams, threads, trips, site.key(bases, begins, sizes), self.environment.state()
            if launch := self._launch_cache.find(key):
                site.pass_literals(bases, launch.passed)
                self._announce(launch.activity)
                self._launch_cache.repeat(launch)
                self._announce("")
            else:
                self._launch(
                    at, self._kernels[region], LaunchRequest(teams, threads, trips), listed[:-1], key
                )
        return 0

    def _launch(
        self,
        at: SourcePosition,
        kernel: KernelCode,
        request: LaunchRequest,
        listed: Sequence[int],
        key: Hashable,
    ) -> None:
        count, _, _, sizes, _, _, mappers = listed
        state = self.environment.state()
        # What mappers and sections with gaps list is not in the key.
        is_listed = not mappers and min(words(sizes, count), default=0) >= 0
        journal = Journal(
            is_incomplete=not is_listed or self.trace.is_timed or kernel.calls_host or kernel.memory.varies
        )
        activity, entries = f"running the kernel at {at}", self.entry_reader.read(*listed)
        self._prepare(kernel.name, request.trips, max((entry.size for entry in entries), default=0))
        with self._doing(activity), self.environment.region(entries, at, journal) as passed:
            shape = self.device.shape(kernel, request._replace(arguments=passed))
            with self.trace.launch(at, shape.teams, shape.threads):
                if self.trace.is_on:
                    self._observe(journal, entries, at)
                journal.started = len(journal.steps)
                self.device.start(kernel.name, passed, shape)
                if self._mailbox and kernel.calls_host:
                    self._mailbox.serve(self._answer)
                self.device.wait()
        if journal.is_repeatable() and state == self.environment.state():
            before = [*journal.before(read_only_addresses(kernel, entries, passed))]
            launch = CachedLaunch(activity, kernel.name, shape, passed, journal, before, [*journal.after()])
            self._launch_cache.remember(key, launch)
        else:
            self._launch_cache.discard(journal)

    def _observe(self, journal: Journal, entries: Sequence[MapEntry], at: SourcePosition) -> None:
        """Copies and new mappings are counted one by one, so only a launch with neither is repeated."""
        journal.is_incomplete |= journal.moves_data
        steps = partial(self.trace.count_launch, at), self.environment.observer.launching(entries, at)
        journal.steps += (MemoryStep(step, None) for step in steps if step)

    def privatize(self, at: SourcePosition, arguments: int, results: int) -> None:
        """Gives the arguments of a region that runs on the host, with copies of what is firstprivate."""
        *listed, _ = _KERNEL_ARGUMENTS.unpack_from(ALL_MEMORY, arguments)
        on_host = DataEnvironment(
            self.host_memory, self.host_memory, lambda *_: nullcontext(), shares_memory=True
        )
        with self.lock:
            stack = self._copies[results] = ExitStack()
            passed = stack.enter_context(on_host.region(self.entry_reader.read(*listed), at))
        self.host_memory.write(results, b"".join(map(word, passed)))

    def release(self, at: SourcePosition, results: int) -> None:
        with self.lock:
            self._copies.pop(results).close()

    @contextmanager
    def _doing(self, what: str) -> Iterator[None]:
        with self.lock:
            self._announce(what)
            yield
            self._announce("")

    def _answer(self, number: int, message: Sequence[int]) -> int:
        request = self._program.device.requests[number]
        assert self._mailbox
        try:
            if request.maps is None:
                return serve_service(self._fortran, self._mailbox, request.name, message)
            self._run_on_host(request, self._mailbox, message)
        except Failure as failure:
            raise FailureAt(request.position, str(failure)) from None
        return 0

    def _run_on_host(self, request: HostRequest, mailbox: Mailbox, message: Sequence[int]) -> None:
        rows = zip(message[::3], message[1::3], message[2::3], request.maps or (), strict=True)
        listed = [MapEntry(base, begin, size, flags, name) for base, begin, size, (name, flags) in rows]
        entries = [part for entry in with_parents(listed) for part in contiguous_parts(entry, mailbox.read)]
        environment = self.environment.reversed(
            self.host_memory, mailbox, lambda at, to_host, *rest: self.trace.copy(at, not to_host, *rest)
        )
        with environment.region(entries, request.position) as passed:
            self._lose_sight_of(entries)
            self._host.call(request.name, *passed)
            self._drain()
        self._lose_sight_of(entries)

    def _lose_sight_of(self, entries: Sequence[MapEntry]) -> None:
        for entry in entries:
            if not entry.flags & NO_DATA:
                self.environment.observer.unseen(entry.begin)
