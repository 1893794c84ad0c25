"""Sets Python up for a compiler: deep recursion, and a large heap that lives long."""

import gc
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import BinaryIO, TypeVar

T = TypeVar("T")

RECURSION_LIMIT = 20_000
STACK_BYTES = 255 * 2**20  # Windows allows less than 256 MiB. Pages take memory only as the stack grows.


def start_deep_thread(work: Callable[[], T]) -> Future[T]:
    """Run `work` where it can recurse to the limit. The thread does not keep the process alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    # CPython keeps frames in blocks of 16 KB, and asks the system for one at each call that crosses an end.
    # That can double the time. A first frame of just over 1 MB gets a block of 2 MB, which the rest share.
    run.__code__ = run.__code__.replace(co_stacksize=1 << 17)
    sys.setrecursionlimit(RECURSION_LIMIT)
    usual = threading.stack_size(STACK_BYTES)
    threading.Thread(target=run, daemon=True).start()
    threading.stack_size(usual)
    return outcome


def tune_collector() -> None:
    """What outlives one collection is nearly always a cached result, so it is seldom looked at again."""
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
