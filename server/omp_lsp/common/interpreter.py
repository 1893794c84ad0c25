"""Sets Python up for a compiler: deep recursion, and a large heap that lives long."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import BinaryIO, Generic, TypeVar

T = TypeVar("T")

RECURSION_LIMIT = 20_000
STACK_BYTES = 255 * 2**20  # Windows allows less than 256 MiB. Pages take memory only as the stack grows.


class DeepThread(Generic[T]):
    """Runs `work` at once, where it can recurse to the limit. It does not keep the process alive."""

    def __init__(self, work: Callable[[], T]) -> None:
        # Not a `Future`, whose module is slow to import.
        self._error: BaseException | None = None
        self._finished = threading.Event()

        def run() -> None:
            try:
                self._value = work()
            except BaseException as error:
                self._error = error
            self._finished.set()

        # CPython keeps frames in blocks of 16 KB, and asks the system for one at each call across an end.
        # That can double the time. A first frame of just over 1 MB gets 2 MB, which the rest share.
        run.__code__ = run.__code__.replace(co_stacksize=1 << 17)
        sys.setrecursionlimit(RECURSION_LIMIT)
        usual = threading.stack_size(STACK_BYTES)
        threading.Thread(target=run, daemon=True).start()
        threading.stack_size(usual)

    def result(self) -> T:
        self._finished.wait()
        if self._error:
            raise self._error
        return self._value


def collect_seldom() -> None:
    """For a command. Nearly all that it keeps is cached results, so a collection finds next to nothing."""
    gc.set_threshold(3_000_000, 500, 100)


def tune_collector() -> None:
    """For short pauses. What outlives one collection is a cached result, and is seldom looked at again."""
    gc.set_threshold(100_000, 500, 100)


def freeze_survivors() -> None:
    """Spare later collections the cached results. Call it between jobs: a frozen cycle is never freed."""
    heap_has_grown = any(gc.get_count()[1:])
    if heap_has_grown:
        gc.collect()
        gc.freeze()


def claim_stdout() -> BinaryIO:
    """Take standard output for a protocol. Whatever else is printed goes to standard error."""
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return channel
