"""The inputs that stand for the disk and for the editor's unsaved text."""

from __future__ import annotations

import errno
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from compiler_core.project import limits
from compiler_core.query import Database, Input

FIXED_SUFFIXES = frozenset({".f", ".for", ".ftn", ".f77", ".fpp"})
FREE_SUFFIXES = frozenset({".f90", ".f95", ".f03", ".f08", ".f18", ".f23", ".cuf"})
BUILTIN_MODULES = Path(__file__).parents[1] / "sema" / "builtin"

_MOST_BYTES_IN_A_CHARACTER = 4
_STRIDES = (32768, 1024, 32, 1)


def read_bytes(path: Path) -> bytes | None:
    """The bytes of a regular file; of an oversized one, just enough to show that it is too large."""
    try:
        if not path.is_file():
            return None
        size = min(path.stat().st_size, (limits.FILE_CHARACTERS + 2) * _MOST_BYTES_IN_A_CHARACTER)
        with path.open("rb") as file:
            return file.read(size)
    except OSError:
        return None


def read_error(path: Path) -> OSError | None:
    """Why a file or a folder cannot be read. A pipe is not opened, since that could wait for ever."""
    try:
        if path.is_dir():
            os.scandir(path).close()
        elif path.exists() and not path.is_file():
            return OSError(errno.EINVAL, "Not a file or a folder", str(path))
        else:
            path.open("rb").close()
    except OSError as error:
        return error
    return None


def read_text(path: Path) -> str | None:
    data = read_bytes(path)
    return None if data is None else data.decode("utf-8-sig", "surrogateescape")


file_text: Input[Path, str | None] = Input(read_text)
"""A file's unsaved text, else its text on disk, else None."""

open_buffers: Input[None, frozenset[Path]] = Input(lambda _: frozenset())

disk_changes: Input[None, Mapping[Path, int]] = Input(lambda _: {})
"""The revision at which each file or folder last changed on disk: one dependency that stands for them all."""

root_folder: Input[None, Path] = Input(lambda _: Path.cwd())


def workspace_root(db: Database) -> Path:
    return root_folder(db, None)


def unsaved_bytes(db: Database, path: Path) -> bytes:
    return (file_text(db, path) or "").encode("utf-8", "replace")


def joined(folder: Path, name: str | Path) -> Path:
    """`name` as seen from `folder`, without `..`, so that one file has one key. Links stay as they are."""
    return Path(os.path.normpath(folder / name))


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def split_lines(text: str) -> list[str]:
    """Lines end at LF, CRLF or CR, and not also at form feeds as with `str.splitlines`."""
    return with_line_feeds(text).split("\n")


def unchanged_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items two versions share at their start, and then at their end."""
    most = min(len(old), len(new))
    head = _matching_length(most, lambda a, b: old[a:b] == new[a:b])
    return head, _matching_length(
        most - head, lambda a, b: old[len(old) - b : len(old) - a] == new[len(new) - b : len(new) - a]
    )


def _matching_length(most: int, matches: Callable[[int, int], bool]) -> int:
    length = 0
    for stride in _STRIDES:
        while length + stride <= most and matches(length, length + stride):
            length += stride
    return length


def distance(origin: Path, other: Path) -> tuple[int, int]:
    """The steps up, then down, from one file's folder to another's."""
    ours, theirs = origin.parts[:-1], other.parts[:-1]
    shared = sum(takewhile(bool, map(operator.eq, ours, theirs)))
    return len(ours) - shared, len(theirs) - shared
