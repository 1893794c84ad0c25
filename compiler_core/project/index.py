"""Which file defines a module, a submodule or a procedure, and which files may call one.

It takes a name and the file that asks, and gives the likeliest files: first those in the compilation
database, then the nearest. The names in each file come from `quick_scan`, so no file is parsed.

The search for a module widens only as far as it must: the asking file, its folder, then the whole workspace.
Files on disk are read by `scans`, behind one dependency, so that a keystroke costs nothing for each of
them. Open files are scanned separately, and hide their saved versions.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from compiler_core.project import limits
from compiler_core.project.build_flags import workspace_build
from compiler_core.project.files import (
    distance,
    file_text,
    open_buffers,
    unchanged_ends,
)
from compiler_core.project.listing import exclusion, is_fortran, is_template, listing
from compiler_core.project.quick_scan import Category, defined_names
from compiler_core.project.scans import scanned
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, Input, query

_Scope = Path | None
"""One folder, or None for the whole workspace."""

_LONGEST_HEADING = 4000

preferred_files: Input[None, tuple[Path, ...]] = Input(lambda _: ())


@query
def _on_disk(db: Database, key: tuple[Category, _Scope]) -> Mapping[str, list[str]]:
    category, scope = key
    files: dict[str, list[str]] = {}
    paths = listing(db, scope).fortran
    found = scanned(db, category, lambda data: tuple(defined_names(data, category)), paths)
    for path, names in found.items():
        for name in names:
            files.setdefault(name, []).append(path)
    return files


@query
def _text_and_names(db: Database, key: tuple[Category, Path]) -> tuple[str, frozenset[str]]:
    """After a keystroke it is mostly enough to see that the names around it are the same."""
    category, path = key

    def names(text: str) -> frozenset[str]:
        return defined_names(text.encode("utf-8", "replace"), category)

    text = file_text(db, path) or ""
    if previous := _text_and_names.previous(db, key):
        start, tail = (max(0, length - _LONGEST_HEADING) for length in unchanged_ends(previous[0], text))
        before, after = (names(version[start : len(version) - tail]) for version in (previous[0], text))
        if before == after:
            return text, previous[1]
    return text, names(text)


@query
def _in_text(db: Database, key: tuple[Category, Path]) -> frozenset[str]:
    return _text_and_names(db, key)[1]


@query
def _in_buffers(db: Database, category: Category) -> Mapping[Path, frozenset[str]]:
    is_excluded = exclusion(db)
    return {
        path: _in_text(db, (category, path))
        for path in sorted(open_buffers(db, None))
        if is_fortran(path.name) and not is_excluded(str(path))
    }


def _ranked(db: Database, category: Category, name: str, origin: Path, scope: _Scope) -> list[_Ranked]:
    buffers = _in_buffers(db, category)
    saved = map(Path, _on_disk(db, (category, scope)).get(name, ()))
    found = [path for path in saved if path not in buffers]
    found += [path for path, names in buffers.items() if name in names and scope in (None, path.parent)]
    built = workspace_build(db, None).commands
    return sorted(_Ranked(bool(built) and path not in built, distance(origin, path), path) for path in found)


@dataclass(frozen=True, slots=True, order=True)
class _Ranked:
    left_out_of_build: bool
    distance: tuple[int, int]
    path: Path

    def ties_with(self, other: _Ranked) -> bool:
        return (self.left_out_of_build, self.distance) == (other.left_out_of_build, other.distance)


def _preferred(db: Database, category: Category, name: str) -> list[Path]:
    return [path for path in preferred_files(db, None) if name in _in_text(db, (category, path))]


@query
def module_rivals(db: Database, key: tuple[str, Path]) -> tuple[Path, ...]:
    """The files that are likeliest to hold a module, for the asking file. Several are a tie."""
    name, origin = key
    if name in _in_text(db, ("module", origin)):
        return (origin,)
    if given := _preferred(db, "module", name):
        return (given[0],)
    ranked = _ranked(db, "module", name, origin, origin.parent)
    if not ranked or ranked[0].left_out_of_build:
        ranked = sorted({*ranked, *_ranked(db, "module", name, origin, None)})
    return tuple(rival.path for rival in ranked if rival.ties_with(ranked[0]))


def module_names(db: Database) -> set[str]:
    buffers = _in_buffers(db, "module")
    saved = _on_disk(db, ("module", None)).items()
    names = {name for name, paths in saved if any(Path(path) not in buffers for path in paths)}
    return {name for name in names.union(*buffers.values()) if ":" not in name}


def likeliest(db: Database, name: str, rivals: Sequence[Path], origin: Path) -> Path | None:
    """Of equally near files, the one in the first include folder, or else the one named after the module.

    Equal copies leave no doubt either.
    """
    for folder in file_settings(db, origin).include if rivals[1:] else ():
        if inside := [path for path in rivals if path.parent == folder]:
            rivals = inside
            break
    named = [path for path in rivals if path.stem.lower() == name.rpartition(":")[2]] or rivals
    is_clear = len(named) == 1 or len({file_text(db, path) for path in named}) == 1
    return named[0] if is_clear else None


def _unit_file(db: Database, name: str, origin: Path) -> Path | None:
    return likeliest(db, name, module_rivals(db, (name, origin)), origin)


@query
def template_modules(db: Database, _: None) -> Mapping[str, Path]:
    """The modules that fypp's templates seem to define."""
    paths = (
        Path(path) for name, paths in listing(db, None).by_name.items() if is_template(name) for path in paths
    )
    return {name: path for path in paths for name in _in_text(db, ("module", path))}


@query
def module_file(db: Database, key: tuple[str, Path]) -> Path | None:
    """The key is the module's name and the asking file. None if it is missing or ambiguous."""
    name, origin = key
    return _unit_file(db, name.lower(), origin)


@query
def submodule_file(db: Database, key: tuple[str, str, Path]) -> Path | None:
    """The key is the ancestor module's name, the submodule's name and the asking file."""
    ancestor, name, origin = key
    return _unit_file(db, f"{ancestor}:{name}".lower(), origin)


@query
def procedure_files(db: Database, key: tuple[str, Path]) -> tuple[Path, ...]:
    """The files that may define a procedure of this name, the likeliest first."""
    name, origin = key[0].lower(), key[1]
    own = [origin] if name in _in_text(db, ("procedure", origin)) else []
    ranked = {
        found for scope in (origin.parent, None) for found in _ranked(db, "procedure", name, origin, scope)
    }
    paths = (*own, *_preferred(db, "procedure", name), *(found.path for found in sorted(ranked)))
    return tuple(dict.fromkeys(paths))


@query
def is_large(db: Database, _: None) -> bool:
    """Whether the workspace has too many files to look for callers in all of them."""
    return len(listing(db, None).fortran) > limits.CALL_GRAPH_FILES


@query
def files_naming(db: Database, key: tuple[Category, str, Path]) -> tuple[Path, ...]:
    """Those in which a name seems to stand in this role, the likeliest first. The key ends with the asker."""
    category, name, origin = key
    own = [origin] if name in _in_text(db, (category, origin)) else []
    is_local = category in ("called", "offload") and is_large(db, None)
    scopes = (origin.parent,) if is_local else (origin.parent, None)
    ranked = sorted({found for scope in scopes for found in _ranked(db, category, name, origin, scope)})
    is_any_built = any(not found.left_out_of_build for found in ranked)
    others = (found.path for found in ranked if not (is_any_built and found.left_out_of_build))
    return tuple(dict.fromkeys((*own, *_preferred(db, category, name), *others)))


@query
def may_be_extended(db: Database, key: tuple[str, Path]) -> bool:
    """Whether any file may extend a derived type of this name. The key also has the asking file."""
    return _occurs(db, "parent", *key)


@query
def may_be_included(db: Database, path: Path) -> bool:
    """Whether any file includes one of this name."""
    return _occurs(db, "included", path.name.lower(), path)


def _occurs(db: Database, category: Category, name: str, origin: Path) -> bool:
    if name in _in_text(db, (category, origin)) or _preferred(db, category, name):
        return True
    return any(_ranked(db, category, name, origin, scope) for scope in (origin.parent, None))
