"""Translates OpenACC's directives and routines to OpenMP's."""

from __future__ import annotations

from pathlib import Path

from compiler_core.porting.outcome import Port
from compiler_core.query import Database
from compiler_core.results import Note, Span


def translate(db: Database, path: Path, line: int | None, keep: bool) -> Port:
    """All in the file, or the construct at a line. With `keep`, OpenACC's directives stay beside ours."""
    return Port(undone=(Note(Span(path, line or 0, 0, line or 0, 0), "OpenACC is not translated"),))
