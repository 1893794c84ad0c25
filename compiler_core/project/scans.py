"""What a quick scan finds in each file of the workspace, kept in memory and in the store on disk.

A file is scanned again when its size, its dates or its inode change, so a restart reads no file that has not.
As in Git's index, a file that had only just changed is not trusted: a second change in the same tick of the
clock would leave no trace. Each folder is one entry in the store.

The scans are kept beside the database's results, so a pass that a keystroke cancels goes on where it stopped.
"""

from __future__ import annotations

import marshal
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field
from itertools import groupby
from pathlib import Path
from typing import Any

from compiler_core.project import limits, store
from compiler_core.project.files import disk_changes, read_bytes
from compiler_core.query import Cancelled, Database, Input
from compiler_core.records import mutable

SETTLING_SECONDS = 2.0
"""The coarsest tick of a file system's clock."""

_FILES_A_REPORT = 500

on_indexing: Input[None, Callable[[int, int], object]] = Input(lambda _: lambda done, total: None)
"""Told how many of how many files a long pass has read. Its last call has the two equal."""

_Stamp = tuple[int, int, int, int]
_Scan = tuple[_Stamp | None, int, Any]
"""A file's stamp if it can be trusted, its size, and what was found."""


@mutable
class _Table:
    folders: dict[str, dict[str, _Scan]] = field(default_factory=dict)
    unsaved: set[str] = field(default_factory=set)
    checked: set[str] = field(default_factory=set)
    """The files that a cancelled pass found to be in date."""
    changes: object = None
    """Those on disk that it knew of."""


_tables: Input[str, _Table] = Input(lambda _: _Table())


def scanned(db: Database, kind: str, scan: Callable[[bytes], Any], paths: Sequence[str]) -> dict[str, Any]:
    """What `scan` gives for each file. `kind` must determine `scan`, whose results `marshal` must take."""
    table, found, remaining = _tables(db, kind), dict[str, Any](), limits.WORKSPACE_BYTES
    if table.changes is not (changes := disk_changes(db, None)):
        table.checked, table.changes = set(), changes
    with _reporting(on_indexing(db, None), len(paths)) as reading:
        for folder, files in groupby(paths, lambda path: path.rpartition(os.sep)[0]):
            scans = _loaded(table, kind, folder)
            for path in files:
                if remaining < 0:
                    break
                if path not in table.checked:
                    stamp, known = _stamp(path), scans.get(path)
                    if not (known and stamp and known[0] == stamp):
                        reading(len(found))
                        data = read_bytes(Path(path)) or b""
                        scans[path] = stamp, len(data), scan(data)
                        table.unsaved.update([folder] if stamp else ())
                    table.checked.add(path)
                    if db.should_cancel():
                        raise Cancelled
                _, size, found[path] = scans[path]
                remaining -= size
            if folder in table.unsaved:
                table.unsaved.remove(folder)
                kept = {path: known for path, known in scans.items() if path in found or _stamp(path)}
                store.save(store.key("names", kind, folder), marshal.dumps(kept))
    table.checked = set()
    return found


def _loaded(table: _Table, kind: str, folder: str) -> dict[str, _Scan]:
    if folder not in table.folders:
        saved = store.load(store.key("names", kind, folder))
        table.folders[folder] = marshal.loads(saved) if saved else {}
    return table.folders[folder]


def _stamp(path: str) -> _Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 (a `Path` for each file would cost more than the call)
    except OSError:
        return None
    is_settled = time.time() - status.st_ctime >= SETTLING_SECONDS
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino) if is_settled else None


@contextmanager
def _reporting(report: Callable[[int, int], object], total: int) -> Iterator[Callable[[int], None]]:
    """A pass that reads only a few files says nothing."""
    files_read = 0

    def reading(position: int) -> None:
        nonlocal files_read
        files_read += 1
        if files_read % _FILES_A_REPORT == 0:
            report(position, total)

    try:
        yield reading
    finally:
        if files_read >= _FILES_A_REPORT:
            report(total, total)
