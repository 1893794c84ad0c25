"""Which file an `include` or `#include` line means."""

from __future__ import annotations

from pathlib import Path

from compiler_core.project.files import distance, file_text, joined, open_buffers
from compiler_core.project.listing import listing
from compiler_core.project.settings import file_settings
from compiler_core.query import Database, query

BUILT_IN_INCLUDES = {"omp_lib.h": "omp_lib", "mpif.h": "mpi"}
"""The module that stands for each. A real `mpif.h` is read if there is one, but never an `omp_lib.h`."""


@query
def include_file(db: Database, key: tuple[str, Path, Path]) -> Path | None:
    """The key is the name as written, the file that holds the line, and the file being compiled."""
    written, includer, compiled = key
    name = Path(written.replace("\\", "/"))
    if written.lower() == "omp_lib.h" or not name.name or "\0" in written:
        return None
    for folder in (includer.parent, compiled.parent, *file_settings(db, compiled).include):
        candidate = joined(folder, name)
        if file_text(db, candidate) is not None:
            return candidate
    return None if name.is_absolute() else _clearly_nearest(db, name, compiled)


def _clearly_nearest(db: Database, name: Path, origin: Path) -> Path | None:
    tail = tuple(part for part in name.parts if part != "..")
    known = {*map(Path, listing(db, None).by_name.get(name.name, ())), *open_buffers(db, None)}
    steps_up = {path: distance(origin, path)[0] for path in known if path.parts[-len(tail) :] == tail}
    fewest = min(steps_up.values(), default=0)
    nearest = sorted(path for path, steps in steps_up.items() if steps == fewest)
    # Builds often copy or link their headers into one folder, and equal copies leave no doubt.
    texts = {file_text(db, path) for path in nearest}
    return nearest[0] if len(texts) == 1 and None not in texts else None
