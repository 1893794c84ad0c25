"""Asks queries on all cores, so that one long file does not keep only one busy.

Each fork takes a run of neighbouring keys and hands back a snapshot, which this process adopts. Its results
are then like any that were restored: they have their dependencies, and are saved with the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import accumulate
from typing import TypeVar

from compiler_core.cache.restoring import Saved
from compiler_core.cache.saving import snapshot
from compiler_core.cache.snapshot import Snapshot
from compiler_core.driver.forks import CORES, done_apart
from compiler_core.query import Database

K = TypeVar("K")

STATEMENTS_A_PROCESS = 1000
"""Fewer are checked in the time that a fork and its snapshot cost."""


def spread(db: Database, work: Callable[[K], object], statements: Mapping[K, int]) -> None:
    """What fails or is left undone is met again by whoever asks for it."""
    total = sum(statements.values())
    if (processes := min(CORES, len(statements), total // STATEMENTS_A_PROCESS)) < 2:
        return
    shares: list[list[K]] = [[] for _ in range(processes)]
    for (key, size), end in zip(statements.items(), accumulate(statements.values()), strict=True):
        shares[min((end - size // 2) * processes // total, processes - 1)].append(key)

    def ask(share: list[K]) -> None:
        with suppress(Exception):
            for key in share:
                work(key)

    def done(number: int) -> Snapshot | None:
        _, root = db.watched(partial(ask, shares[number]))
        return snapshot(db, {"": (root, b"")}) if number else None

    for made in filter(None, done_apart(done, range(processes), processes).values()):
        Saved(db, made).adopt()
