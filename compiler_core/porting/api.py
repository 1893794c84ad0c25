"""The entry points of porting. Paths are absolute, and lines count from 0."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from compiler_core.porting.openacc import translate
from compiler_core.porting.outcome import Port, merged
from compiler_core.query import Database

Origin = Literal["openacc"]


def port(db: Database, paths: Sequence[Path], origin: Origin, line: int | None, keep: bool = False) -> Port:
    """Offloads the constructs of one kind: all in the files, or the one at a line."""
    return merged(translate(db, path, line, keep) for path in paths)
