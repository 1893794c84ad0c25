"""Spreads pure work over the cores, in forks of this process, which need no copy of what the work reads."""

from __future__ import annotations

import os
import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from typing import BinaryIO, TypeVar

K = TypeVar("K")
V = TypeVar("V")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_LIFELINE = 3


class Fork:
    """Runs `serve` with the other ends of `orders` and `answers`. It ends with this process at the latest."""

    def __init__(self, serve: Callable[[BinaryIO, BinaryIO], object]) -> None:
        (taken, orders), (answers, given), (lifeline, self._held) = os.pipe(), os.pipe(), os.pipe()
        self._process = os.fork()
        if not self._process:
            try:
                # Whoever waits for our descriptors to close must not wait for the fork's.
                for descriptor, number in ((taken, 0), (given, 1), (lifeline, _LIFELINE)):
                    os.dup2(descriptor, number)
                os.closerange(_LIFELINE + 1, os.sysconf("SC_OPEN_MAX"))
                threading.Thread(target=_end_with_parent).start()
                with os.fdopen(1, "wb") as output:
                    serve(os.fdopen(0, "rb"), output)
            finally:
                os._exit(0)
        for descriptor in (taken, given, lifeline):
            os.close(descriptor)
        self.orders, self.answers = os.fdopen(orders, "wb"), os.fdopen(answers, "rb")

    def close(self) -> None:
        with suppress(OSError):
            os.kill(self._process, signal.SIGKILL)
            os.waitpid(self._process, 0)
        os.close(self._held)
        for stream in (self.orders, self.answers):
            with suppress(OSError):
                stream.close()


def _end_with_parent() -> None:
    os.read(_LIFELINE, 1)
    os._exit(0)


def done_apart(work: Callable[[K], V], keys: Sequence[K], processes: int) -> dict[K, V]:
    """This process is one of them. A result is missing if its work failed, or no fork could be had."""

    def share(number: int) -> dict[int, V]:
        done = {}
        for at in range(number, len(keys), processes):
            with suppress(Exception):
                done[at] = work(keys[at])
        return done

    with ExitStack() as stack:
        outputs = []
        with suppress(OSError):
            for number in range(1, processes) if hasattr(os, "fork") else ():
                fork = Fork(lambda _, output: pickle.dump(share(number), output))  # noqa: B023
                outputs.append(stack.enter_context(closing(fork)).answers)
        results = share(0)
        for output in outputs:
            with suppress(EOFError, pickle.UnpicklingError):
                results |= pickle.load(output)
    return {keys[at]: result for at, result in results.items()}
