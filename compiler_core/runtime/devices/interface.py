"""What the runtime needs of a device, and how a launch is sized."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from compiler_core.codegen.products import KernelCode
from compiler_core.codegen.targets import MAX_THREADS
from compiler_core.records import NamedTuple
from compiler_core.runtime.devices.memory import Memory

_LONG_LOOP = 8
"""Iterations for each resident thread. With fewer, large teams leave some processors idle at the end."""


@dataclass(frozen=True, slots=True)
class LaunchShape:
    teams: int
    threads: int
    """In each team. A generic kernel's main thread takes the last warp of them."""
    warp_size: int = 1

    def __post_init__(self) -> None:
        if self.teams < 1 or self.warp_size < 1 or not 1 <= self.threads <= MAX_THREADS:
            raise ValueError(f"a launch needs at least one team, of 1 to {MAX_THREADS} threads")


class LaunchRequest(NamedTuple):
    """The clauses and the trip count that the host has evaluated. A 0 leaves the choice to the device."""

    teams: int
    thread_limit: int
    trips: int
    arguments: Sequence[int] = ()
    """As `start` will get them. Needed only if the kernel's memory `varies`."""


class Device(Protocol):
    memory: Memory

    def address_of(self, symbol: str) -> int: ...

    def host_visible(self, size: int) -> int:
        """Zeroed memory that has one address for the host and for a running kernel."""

    def shape(self, kernel: KernelCode, request: LaunchRequest) -> LaunchShape: ...

    def start(self, kernel: str, arguments: Sequence[int], shape: LaunchShape) -> None:
        """The arguments are those after `dyn_ptr`. The same thread waits."""

    def is_running(self) -> bool:
        """Only for a kernel that calls the host."""

    def wait(self) -> None:
        """Raises `Failure` if the kernel failed."""


def gpu_shape(
    kernel: KernelCode,
    request: LaunchRequest,
    usual: LaunchShape,
    most_threads: int,
    resident: Callable[[int], int],
) -> LaunchShape:
    """Enough teams for one iteration a thread, up to the number that are `resident` with so many threads."""
    warp = usual.warp_size
    threads = (
        request.thread_limit if request.thread_limit > 0 else max(usual.threads, kernel.threads_wanted or 0)
    )
    threads = 1 if kernel.threads_wanted is None else min(threads, most_threads)
    if kernel.spreads_trips and not (request.teams > 0 or request.thread_limit > 0 or kernel.threads_wanted):
        threads = _widened(threads, most_threads, request.trips, resident)
    per_team = threads if kernel.spreads_trips else 1
    if kernel.execution == "generic":
        threads = min(threads, most_threads - 1) // warp * warp + 1
    room = resident(threads)
    needed = min(-(-request.trips // per_team), room) if request.trips > 0 else room
    return LaunchShape(request.teams if request.teams > 0 else needed, threads, warp)


def _widened(threads: int, most_threads: int, trips: int, resident: Callable[[int], int]) -> int:
    """For a long loop, the largest team with which as many threads run at once. A team shares a cache,
    in which a stencil finds its neighbouring rows, and makes one atomic update for a reduction."""
    at_once = threads * resident(threads)
    if trips < _LONG_LOOP * at_once:
        return threads
    return max(size for size in range(threads, most_threads + 1, threads) if size * resident(size) >= at_once)
