"""Finds the Fortran files whose bytes pass a test, such as holding a name whose references are wanted.

Only the files that the index of `words` names are read. A search of a large workspace is interrupted by every
edit. So the verdict on each file is kept for a short time, and the same question goes on where it stopped.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import field
from pathlib import Path

from compiler_core.project.files import disk_changes, open_buffers, read_bytes, unsaved_bytes
from compiler_core.project.listing import excluded_files, exclusion, is_fortran, listing
from compiler_core.project.settings import workspace_settings
from compiler_core.project.words import may_hold
from compiler_core.query import Cancelled, Database, Input
from compiler_core.records import mutable

_KEPT_SECONDS = 30  # No longer, since some editors do not report changes on disk.


@mutable
class _Search:
    world: object
    candidates: list[str] | None = None
    verdicts: bytearray = field(default_factory=bytearray)
    used_at: float = 0


_searches: Input[None, dict[Hashable, _Search]] = Input(lambda _: {})


def saved_bytes(db: Database, path: Path) -> bytes:
    """They stay out of the database."""
    if db.should_cancel():
        raise Cancelled
    return read_bytes(path) or b""


def files_where(
    db: Database,
    question: Hashable,
    test: Callable[[bytes], bool],
    text: str,
    excluded: bool = False,
) -> Iterator[Path]:
    """Open files come first. `question` and the disk must determine what `test` says.

    It must fail a file that neither has `text` nor includes one that has.
    With `excluded`, it looks at the files that the `exclude` setting covers instead.
    """
    buffers, is_excluded = open_buffers(db, None), exclusion(db)
    for path in sorted(buffers):
        if is_fortran(path.name) and is_excluded(str(path)) == excluded and test(unsaved_bytes(db, path)):
            yield path
    names = (excluded_files if excluded else listing)(db, None).fortran
    search = _resumed(
        db,
        (question, excluded),
        (listing(db, None).fortran, workspace_settings(db, None).exclude, disk_changes(db, None)),
    )
    if search.candidates is None:
        search.candidates = may_hold(db, names, text)
    for position, name in enumerate(search.candidates):
        search.used_at = time.monotonic()
        if position == len(search.verdicts):
            search.verdicts.append(test(saved_bytes(db, Path(name))))
        if search.verdicts[position] and Path(name) not in buffers:
            yield Path(name)


def _resumed(db: Database, question: Hashable, world: object) -> _Search:
    searches, oldest = _searches(db, None), time.monotonic() - _KEPT_SECONDS
    for key in [key for key, search in searches.items() if search.used_at < oldest or search.world != world]:
        del searches[key]
    return searches.setdefault(question, _Search(world))
