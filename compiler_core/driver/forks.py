"""Spreads pure work over the cores, in forks of this process, which need no copy of what the work reads."""

from __future__ import annotations

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, TypeVar

K = TypeVar("K")
V = TypeVar("V")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _forked(serve: Callable[[BinaryIO], object]) -> Iterator[BinaryIO]:
    """Gives what `serve` writes in a fork. That ends with the block at the latest."""
    (answers, given), (lifeline, held) = os.pipe(), os.pipe()
    if not (process := os.fork()):
        try:
            # Whoever waits for our descriptors to close must not wait for the fork's.
            os.dup2(lifeline, 0)
            os.dup2(given, 1)
            os.closerange(2, os.sysconf("SC_OPEN_MAX"))
            threading.Thread(target=_end_with_parent).start()
            with os.fdopen(1, "wb") as output:
                serve(output)
        finally:
            os._exit(0)
    os.close(given)
    os.close(lifeline)
    try:
        with os.fdopen(answers, "rb") as output:
            yield output
    finally:
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
        os.close(held)


def _end_with_parent() -> None:
    os.read(0, 1)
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
                outputs.append(stack.enter_context(_forked(lambda out: pickle.dump(share(number), out))))  # noqa: B023
        results = share(0)
        for output in outputs:
            with suppress(EOFError, pickle.UnpicklingError):
                results |= pickle.load(output)
    return {keys[at]: result for at, result in results.items()}
