"""Counts copies and launches, for `--trace` to print on standard error and for a recording."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter

from compiler_core.codegen.products import SourcePosition
from compiler_core.runtime.mpi.launcher import rank_label
from compiler_core.runtime.recording import Recorder, Transfer

_Key = tuple[SourcePosition, str | None]


def say(line: str) -> None:
    os.write(2, f"{rank_label()}{line}\n".encode("utf-8", "replace"))


class Trace:
    def __init__(self, events: bool = False, totals: bool = False, recorder: Recorder | None = None) -> None:
        """It prints each of the `events`, and with them or with `totals` two tables at the end."""
        self.is_timed = events or totals
        self.is_on = self.is_timed or recorder is not None
        self._prints_events, self._recorder = events, recorder
        self._counts: defaultdict[_Key, Counter[str]] = defaultdict(Counter)
        self._seconds: defaultdict[_Key, float] = defaultdict(float)

    def copy(
        self, at: SourcePosition, to_device: bool, name: str, size: int
    ) -> AbstractContextManager[object]:
        if not self.is_on:
            return nullcontext()
        way = "to" if to_device else "from"
        counts = {f"copies_{way}": 1, f"bytes_{way}": size}
        return self._event((at, name), f"copy {way} device: {name}, {size} bytes", counts)

    def launch(self, at: SourcePosition, teams: int, threads: int) -> AbstractContextManager[object]:
        if not self.is_on:
            return nullcontext()
        return self._event((at, None), f"launch: {teams} x {threads} threads", {"launches": 1})

    def count_launch(self, at: SourcePosition) -> None:
        """One that is repeated from the cache."""
        self._counts[at, None]["launches"] += 1

    @contextmanager
    def _event(self, key: _Key, what: str, counts: dict[str, int]) -> Iterator[None]:
        start = perf_counter()
        yield
        seconds = perf_counter() - start
        self._counts[key].update(counts)
        self._seconds[key] += seconds
        if self._prints_events:
            say(f"{key[0]}: {what}, {1000 * seconds:.3f} ms")

    def close(self) -> None:
        if self._recorder:
            for key, counts in self._counts.items():
                self._recorder.add(Transfer(key[0], key[1], **counts))
        if not self.is_timed:
            return
        by_line: dict[SourcePosition, list[_Key]] = {}
        by_name: dict[str, list[_Key]] = {}
        for key in sorted(self._counts, key=lambda key: key[0]):
            by_line.setdefault(key[0], []).append(key)
            if key[1]:
                by_name.setdefault(key[1], []).append(key)
        heads = "copies", "bytes to", "bytes from", "ms"
        _table(
            ["Total by line", "launches", *heads],
            ([str(at), *self._figures(keys)] for at, keys in by_line.items()),
        )
        rows = [[name, *self._figures(keys)[1:]] for name, keys in by_name.items()]
        if rows:
            _table(["Total by variable", *heads], sorted(rows, key=lambda row: -int(row[2]) - int(row[3])))

    def _figures(self, keys: list[_Key]) -> list[str]:
        total = sum((self._counts[key] for key in keys), Counter[str]())
        counts = (
            total["launches"],
            total["copies_to"] + total["copies_from"],
            total["bytes_to"],
            total["bytes_from"],
        )
        return [*map(str, counts), f"{1000 * sum(self._seconds[key] for key in keys):.3f}"]


def _table(head: list[str], body: Iterable[list[str]]) -> None:
    rows = [head, *body]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for place, *cells in rows:
        say("  ".join([place.ljust(first), *map(str.rjust, cells, widths)]))
