"""Which file an `include` or `#include` line means."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from compiler_core.project.files import disk_changes, distance, file_text, joined, open_buffers, read_error
from compiler_core.project.listing import listing
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query

BUILT_IN_INCLUDES = {"omp_lib.h": "omp_lib", "mpif.h": "mpi"}
"""The module that stands for each. A real `mpif.h` is read if there is one, but never an `omp_lib.h`."""


@query
def include_file(db: Database, key: tuple[str, Path, Path]) -> Path | None:
    """The key is the name as written, the file that holds the line, and the file being compiled."""
    for rivals in _candidates(db, *key):
        # Builds often copy or link their headers into one folder, and equal copies leave no doubt.
        texts = {file_text(db, path) for path in rivals}
        if len(texts) == 1 and None not in texts:
            return rivals[0]
    return None


def unread_includes(
    db: Database, compiled: Path, lines: Iterable[tuple[str, Path]]
) -> Iterator[str | OSError]:
    """The names that lead to no file, and the errors of files that are there but cannot be read.

    Each of the `lines` is the name as written, and the file that holds it.
    """
    for written, includer in lines:
        if error := _error_on_the_way(db, (written, includer, compiled)):
            yield OSError(*error)
        elif not include_file(db, (written, includer, compiled)) and written.lower() not in BUILT_IN_INCLUDES:
            yield written


@query
def _error_on_the_way(db: Database, key: tuple[str, Path, Path]) -> tuple[object, ...] | None:
    """The arguments of an `OSError`, which unlike it can be compared."""
    disk_changes(db, None)
    found = include_file(db, key)
    candidates = (path for rivals in _candidates(db, *key) for path in rivals)
    passed_over = filter(os.path.lexists, takewhile(lambda path: path != found, candidates))
    error = next(filter(None, map(read_error, passed_over)), None)
    return (error.errno, error.strerror, error.filename) if error else None


def _candidates(db: Database, written: str, includer: Path, compiled: Path) -> Iterator[list[Path]]:
    """In the order of the search, with those that tie together."""
    name = Path(written.replace("\\", "/"))
    if written.lower() == "omp_lib.h" or not name.name or "\0" in written:
        return
    for folder in (includer.parent, compiled.parent, *file_settings(db, compiled).include):
        yield [joined(folder, name)]
    if not name.is_absolute():
        yield _nearest(db, name, compiled)


def _nearest(db: Database, name: Path, origin: Path) -> list[Path]:
    tail = tuple(part for part in name.parts if part != "..")
    known = {*map(Path, listing(db, None).by_name.get(name.name, ())), *open_buffers(db, None)}
    steps_up = {path: distance(origin, path)[0] for path in known if path.parts[-len(tail) :] == tail}
    fewest = min(steps_up.values(), default=0)
    return sorted(path for path, steps in steps_up.items() if steps == fewest)
