"""What `--trace` prints on standard error."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from time import perf_counter

from compiler_core.codegen.products import SourcePosition
from compiler_core.runtime.mpi.launcher import rank_label


def say(line: str) -> None:
    os.write(2, f"{rank_label()}{line}\n".encode("utf-8", "replace"))


class Trace:
    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on
        self._counts: defaultdict[SourcePosition, Counter[str]] = defaultdict(Counter)
        self._seconds: defaultdict[SourcePosition, float] = defaultdict(float)

    def copy(
        self, at: SourcePosition, to_device: bool, name: str, size: int
    ) -> AbstractContextManager[object]:
        if not self.is_on:
            return nullcontext()
        way = "to" if to_device else "from"
        return self._event(at, f"copy {way} device: {name}, {size} bytes", {"copies": 1, way: size})

    def launch(self, at: SourcePosition, teams: int, threads: int) -> AbstractContextManager[object]:
        if not self.is_on:
            return nullcontext()
        return self._event(at, f"launch: {teams} x {threads} threads", {"launches": 1})

    @contextmanager
    def _event(self, at: SourcePosition, what: str, counts: dict[str, int]) -> Iterator[None]:
        start = perf_counter()
        yield
        seconds = perf_counter() - start
        self._counts[at].update(counts)
        self._seconds[at] += seconds
        say(f"{at}: {what}, {1000 * seconds:.3f} ms")

    def close(self) -> None:
        if not self.is_on:
            return
        rows = [["Total by line", "launches", "copies", "bytes to", "bytes from", "ms"]]
        for at, counts in sorted(self._counts.items()):
            figures = (str(counts[key]) for key in ("launches", "copies", "to", "from"))
            rows.append([str(at), *figures, f"{1000 * self._seconds[at]:.3f}"])
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        for place, *cells in rows:
            say("  ".join([place.ljust(first), *map(str.rjust, cells, widths)]))
