"""Narrows the workspace to the files worth parsing, from a quick look at their bytes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compiler_core.project.files import file_text, open_buffers, read_bytes
from compiler_core.project.listing import exclusion, is_fortran, listing
from compiler_core.query import Cancelled, Database

_INCLUDE = re.compile(rb"""include[ \t]*["'<](?:[^"'>\n]*[/\\])?([^"'>\n]+)""")


def word_pattern(name: str, follower: str = "") -> re.Pattern[str]:
    """It also finds the kind in `1.0_name`."""
    return re.compile(rf"(?:(?<![\w$])|(?<=[\d.]_)){re.escape(name)}(?![\w$]){follower}", re.IGNORECASE)


def _contents(db: Database, path: Path) -> bytes:
    """Files that are not open stay out of the database."""
    if db.should_cancel():
        raise Cancelled
    if path in open_buffers(db, None):
        return (file_text(db, path) or "").encode("utf-8", "replace")
    return read_bytes(path) or b""


def workspace_texts(db: Database) -> Iterator[tuple[Path, bytes]]:
    """Open files come first."""
    is_excluded = exclusion(db)
    unsaved = (
        path for path in open_buffers(db, None) if is_fortran(path.name) and not is_excluded(str(path))
    )
    for path in dict.fromkeys([*sorted(unsaved), *map(Path, listing(db, None).fortran)]):
        yield path, _contents(db, path)


def files_with(db: Database, name: str, follower: str = "") -> Iterator[Path]:
    """Those that have the word before the pattern `follower`, or include a file that has."""
    pattern, needle = word_pattern(name, follower), name.encode()
    by_name = listing(db, None).by_name
    included: dict[bytes, bool] = {}

    def has_word(data: bytes) -> bool:
        lowered = data.lower()
        if needle in lowered and pattern.search(lowered.decode("latin-1")):
            return True
        return any(includes_word(data[slice(*each.span(1))]) for each in _INCLUDE.finditer(lowered))

    def includes_word(file: bytes) -> bool:
        if file not in included:
            included[file] = False  # It may include itself.
            paths = by_name.get(file.decode("utf-8", "surrogateescape"), ())
            included[file] = any(has_word(_contents(db, Path(path))) for path in paths)
        return included[file]

    return (path for path, data in workspace_texts(db) if has_word(data))
