"""What a run leaves for its parent to read: the totals of its transfers, and what its checker found.

Each process appends to a file of its own in one temporary folder, without buffering, so a crash loses nothing
that was found before it.
"""

from __future__ import annotations

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from compiler_core.codegen.products import SourcePosition
from compiler_core.records import NamedTuple, immutable


class Transfer(NamedTuple):
    """The totals of one variable at one directive. A kernel's launches have no variable."""

    at: SourcePosition
    variable: str | None
    launches: int = 0
    copies_to: int = 0
    bytes_to: int = 0
    copies_from: int = 0
    bytes_from: int = 0


@immutable
class RunRecord:
    transfers: tuple[Transfer, ...] = ()
    """Summed over the ranks. A process that crashes leaves none."""
    items: Mapping[int, list[object]] = field(default_factory=dict)
    """What each rank's checker found."""
    counts: Mapping[int, bytes] = field(default_factory=dict)
    """Each rank's counts for the sites."""


class Recorder:
    """One process's side."""

    def __init__(self, folder: Path, rank: int) -> None:
        self.counts = folder / f"{rank}.counts"
        self._file = (folder / f"{rank}.items").open("wb", buffering=0)

    def add(self, item: object) -> None:
        self._file.write(pickle.dumps(item))


class Recording:
    """Use it in a `with` statement, and give its `folder` to the job."""

    def __init__(self) -> None:
        self._temporary = TemporaryDirectory(prefix="omp-lsp-run-")
        self.folder = Path(self._temporary.name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._temporary.cleanup()

    def read(self) -> RunRecord:
        items = {int(path.stem): [*_unpickled(path)] for path in self.folder.glob("*.items")}
        totals: defaultdict[tuple[SourcePosition, str], Counter[str]] = defaultdict(Counter)
        for transfer in (item for own in items.values() for item in own if isinstance(item, Transfer)):
            figures = dict(zip(Transfer._fields[2:], transfer[2:], strict=True))
            totals[transfer.at, transfer.variable or ""].update(figures)
        return RunRecord(
            tuple(Transfer(at, name or None, **figures) for (at, name), figures in sorted(totals.items())),
            dict(sorted(items.items())),
            {int(path.stem): path.read_bytes() for path in self.folder.glob("*.counts")},
        )


def _unpickled(path: Path) -> Iterator[object]:
    with path.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(file)
