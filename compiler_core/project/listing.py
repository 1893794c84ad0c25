"""Which files a folder or the workspace holds."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from compiler_core.project import limits
from compiler_core.project.files import FIXED_SUFFIXES, FREE_SUFFIXES, workspace_root
from compiler_core.project.settings import workspace_settings
from compiler_core.query import Database, Input, query
from compiler_core.records import immutable

_FORTRAN_SUFFIXES = tuple(FIXED_SUFFIXES | FREE_SUFFIXES)

_OnError = Callable[[OSError], object]

tree_version: Input[None, int] = Input(lambda _: 0)
"""Changes when a file or folder is created or deleted."""


@immutable
class Listing:
    """Paths are strings here: a large workspace has too many to make a `Path` of each."""

    version: int
    by_name: Mapping[str, list[str]]
    fortran: tuple[str, ...]
    links: tuple[str, ...]
    """The sources that are symbolic links."""

    def holds(self, path: Path) -> bool:
        return str(path) in self.by_name.get(path.name, ())


def is_fortran(name: str) -> bool:
    return name.lower().endswith(_FORTRAN_SUFFIXES)


def is_template(name: str) -> bool:
    return name.endswith(".fypp")


@query
def _exclude_patterns(db: Database, _: None) -> tuple[tuple[str, ...], ...]:
    """Each pattern as its parts. As in `.gitignore`, one without a slash applies at any depth."""
    root = workspace_root(db).as_posix()
    patterns = []
    for written in workspace_settings(db, None).exclude:
        pattern = re.sub(r"(\*\*/)+", "**/", written.replace("\\", "/").rstrip("/"))
        parts = tuple(part for part in pattern.removeprefix(f"{root}/").split("/") if part not in ("", "."))
        if parts:
            patterns.append(parts if "/" in pattern else ("**", *parts))
    return tuple(patterns)


def _covers(pattern: tuple[str, ...], parts: list[str]) -> bool:
    """Whether the pattern names this path or a folder above it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_covers(pattern[1:], parts[skipped:]) for skipped in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _covers(pattern[1:], parts[1:])


def exclusion(db: Database) -> Callable[[str], bool]:
    """Tells whether the `exclude` setting covers a path."""
    patterns = _exclude_patterns(db, None)
    prefix = str(workspace_root(db)).rstrip(os.sep) + os.sep

    def is_excluded(path: str) -> bool:
        if not patterns or not path.startswith(prefix):
            return False
        parts = path.removeprefix(prefix).split(os.sep)  # noqa: PTH206
        return any(_covers(pattern, parts) for pattern in patterns)

    return is_excluded


def _walk(
    top: Path, is_excluded: Callable[[str], bool], *, recursive: bool, on_error: _OnError = lambda _: None
) -> Iterator[os.DirEntry[str]]:
    """Files, the shallowest first. Linked folders come last, so a file is met under its real path."""
    folders, links = deque([str(top)]), deque[str]()
    seen: set[str] = set()
    remaining = limits.WORKSPACE_ENTRIES
    while (folders or links) and remaining > 0:
        folder = (folders or links).popleft()
        real = os.path.realpath(folder)
        if real in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as found:
                entries = sorted(found, key=lambda entry: entry.name)[:remaining]
        except NotADirectoryError:
            continue
        except OSError as error:
            if os.path.isdir(folder) or is_fortran(folder):  # noqa: PTH112 (never raises)
                on_error(error)
            continue
        remaining -= len(entries)
        for entry in entries:
            if entry.name.startswith(".") or is_excluded(entry.path):
                continue
            if not entry.is_symlink():
                if not entry.is_dir():
                    yield entry
                elif recursive:
                    folders.append(entry.path)
            elif os.path.exists(entry.path) and not os.path.isdir(entry.path):  # noqa: PTH110, PTH112 (never raise)
                yield entry
            elif recursive and not Path(real).is_relative_to(os.path.realpath(entry.path)):
                links.append(entry.path)


@query
def listing(db: Database, folder: Path | None) -> Listing:
    """The files directly in a folder, or with None all those of the workspace."""
    return _listed(db, _walk(folder or workspace_root(db), exclusion(db), recursive=folder is None))


def _listed(db: Database, entries: Iterable[os.DirEntry[str]]) -> Listing:
    by_name: dict[str, list[str]] = {}
    fortran, links = [], []
    for entry in entries:
        by_name.setdefault(entry.name, []).append(entry.path)
        if is_fortran(entry.name):
            fortran.append(entry.path)
            links += [entry.path] if entry.is_symlink() else []
    return Listing(tree_version(db, None), by_name, tuple(fortran), tuple(links))


@query
def excluded_files(db: Database, _: None) -> Listing:
    """Those of the workspace that the `exclude` setting covers."""
    entries = (
        _walk(workspace_root(db), lambda _: False, recursive=True) if _exclude_patterns(db, None) else ()
    )
    is_excluded = exclusion(db)
    return _listed(db, (entry for entry in entries if is_excluded(entry.path)))


def fortran_files(db: Database, folder: Path, on_error: _OnError = lambda _: None) -> list[Path]:
    """The Fortran sources at any depth below a folder, but not the hidden or excluded ones.

    `on_error` is told of each folder that cannot be listed, and of each link to a source that leads nowhere.
    """
    entries = _walk(folder, exclusion(db), recursive=True, on_error=on_error)
    return sorted(Path(entry.path) for entry in entries if is_fortran(entry.name))


def templates(db: Database, folder: Path) -> list[Path]:
    """The files below a folder from which fypp makes Fortran, but not those whose Fortran is there too."""
    entries = list(_walk(folder, exclusion(db), recursive=True))
    found = [Path(entry.path) for entry in entries if is_template(entry.name)]
    generated = {entry.name.partition(".")[0] for entry in entries if found and is_fortran(entry.name)}
    return [path for path in found if path.name.partition(".")[0] not in generated]
