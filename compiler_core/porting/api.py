"""The entry points of porting. Paths are absolute, and lines count from 0."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from compiler_core.patterns import regex
from compiler_core.porting.data.region import keep_data, launching_statement
from compiler_core.porting.offload.selection import Kind, construct_on, kind_of, offload
from compiler_core.porting.openacc import translate
from compiler_core.porting.outcome import Port
from compiler_core.query import Database
from compiler_core.source.reader import source_file

Job = Kind | Literal["openacc", "data"]
_OPENACC = regex(r"\s*[!c*]\$acc\b", re.IGNORECASE)


def port(db: Database, paths: Sequence[Path], job: Job, line: int | None, keep: bool = False) -> Port:
    """On all the files, or at a line of the only one. `data` needs a line."""
    if job == "openacc":
        return translate(db, paths, line, keep)
    if job == "data":
        return keep_data(db, paths[0], line or 0)
    return offload(db, paths, job, line)


def job_at(db: Database, path: Path, line: int) -> Job | None:
    """The one that is worth trying on a line. This is cheap, and does not try it."""
    if any(map(_OPENACC.match, source_file(db, path).lines[line : line + 1])):
        return "openacc"
    construct = construct_on(db, path, line)
    kind = kind_of(construct) if construct and not construct.is_in_kernel else None
    return "data" if kind != "concurrent" and launching_statement(db, path, line) else kind
