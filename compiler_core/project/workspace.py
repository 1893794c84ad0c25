"""How the outside world tells the database about the workspace. Every path is absolute."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from compiler_core.project.files import (
    disk_changes,
    file_text,
    joined,
    open_buffers,
    read_text,
    root_folder,
    workspace_root,
)
from compiler_core.project.index import preferred_files
from compiler_core.project.links import leading_to, linked
from compiler_core.project.listing import fortran_files, listing, templates, tree_version
from compiler_core.project.scans import on_indexing
from compiler_core.project.settings import chosen_configuration, command_line, editor_settings
from compiler_core.query import Database

__all__ = [
    "file_text",
    "files_changed",
    "forget_unused",
    "fortran_files",
    "on_indexing",
    "open_workspace",
    "prefer_files",
    "set_buffer",
    "set_editor_settings",
    "templates",
    "workspace_root",
]


def open_workspace(
    db: Database,
    root: Path,
    include: Iterable[Path | str] = (),
    defines: Iterable[str] = (),
    configuration: str | None = None,
) -> None:
    """`include` and `defines` are the command line's `-I` and `-D`. Nothing is read until it is needed."""
    here = Path.cwd()
    root_folder.set(db, None, joined(here, root))
    folders = tuple(joined(here, folder) for folder in include)
    command_line.set(db, None, {"include": folders, "defines": tuple(defines)})
    chosen_configuration.set(db, None, configuration)


def set_editor_settings(db: Database, settings: Mapping[str, object]) -> None:
    """`settings` has the keys of the configuration file, and `configuration`, which picks one."""
    given = copy.deepcopy(dict(settings))
    chosen_configuration.set(db, None, str(given.pop("configuration", "")))
    editor_settings.set(db, None, given)


def prefer_files(db: Database, paths: Iterable[Path]) -> None:
    """Look for modules and procedures in these files before any other, wherever they are."""
    preferred_files.set(db, None, tuple(paths))


def set_buffer(db: Database, path: Path, text: str | None) -> None:
    """Unsaved text, which wins over the disk until None closes it."""
    buffers = open_buffers(db, None)
    if text is None:
        open_buffers.set(db, None, buffers - {path})
        files_changed(db, [path])
    else:
        open_buffers.set(db, None, buffers | {path})
        file_text.set(db, path, text.removeprefix("\ufeff"))


def forget_unused(db: Database) -> None:
    buffers = open_buffers(db, None)
    db.forget_unused(0, {(file_text, path) for path in file_text.keys(db) if path not in buffers})
    db.revision += 1


def _through_links(db: Database, changed: set[Path]) -> set[Path]:
    """No editor watches a target outside the workspace, so linked files that were read are compared too."""
    read = set(linked(file_text.keys(db), workspace_root(db))) - open_buffers(db, None)
    known = listing.previous(db, None)
    stale = {path for path in read if read_text(path) != file_text(db, path)}
    return stale.union(leading_to(map(Path, known.links if known else ()), changed))


def files_changed(db: Database, paths: Iterable[Path]) -> None:
    """These files or folders were created, changed or deleted on disk."""
    changed = set(paths)
    changed |= _through_links(db, changed)
    on_disk = {path for path in changed if os.path.isfile(path)}  # noqa: PTH113 (never raises)
    known = listing.previous(db, None)
    is_current = known and known.version == tree_version(db, None)
    if not (known and is_current and on_disk == changed and all(map(known.holds, changed))):
        tree_version.set(db, None, db.revision + 1)
    disk_changes.set(db, None, {**disk_changes(db, None), **dict.fromkeys(changed, db.revision + 1)})
    # An editor reports a folder that was moved or deleted, and not the files in it.
    if folders := tuple(f"{path}{os.sep}" for path in changed - on_disk):
        changed.update(path for path in file_text.keys(db) if str(path).startswith(folders))
    for path in changed - open_buffers(db, None):
        file_text.reload(db, path)
