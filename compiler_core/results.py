"""What the analysis reports: spans, diagnostics, fixes and kernels, as plain immutable data.

Positions here are absolute: lines and columns count code points from 0. Inside the analysis a position is
relative to its statement (`pft/location.py`), and becomes a `Span` only on its way out.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from compiler_core.records import immutable

Severity = Literal["error", "warning", "hint"]
Side = Literal["host", "device"]
Stage = Literal["pft", "mlir", "llvm", "asm"]
Mode = Literal["spmd", "generic"]


@dataclass(frozen=True, slots=True, order=True)
class Span:
    path: Path
    line: int
    column: int
    end_line: int
    end_column: int


@immutable
class Note:
    span: Span
    message: str


@immutable
class Edit:
    span: Span
    text: str
    """Its lines end in a line feed, whatever the file's do."""


@immutable
class Fix:
    title: str
    edits: tuple[Edit, ...]
    is_safe: bool
    """It can be applied without a look at the code."""


@immutable
class Diagnostic:
    span: Span
    severity: Severity
    code: str
    message: str
    related: tuple[Note, ...] = ()
    fix: Fix | None = None


@immutable
class Coverage:
    """How far a file's mapped arrays were followed. One array has the same key in every file."""

    arrays: frozenset[str] = frozenset()
    lost: frozenset[str] = frozenset()
    doubtful: frozenset[str] = frozenset()
    """Those that were lost on some paths, or on all."""
    unchecked: tuple[Diagnostic, ...] = ()
    """Where and why."""


@immutable
class Region:
    """A target region as an editor needs it, known without lowering anything."""

    directive: Span
    last_line: int
    construct: str
    """The directive's name, such as `target teams distribute`."""
    nested: bool
    """It lies in another target region, so it is not a kernel and stands for the enclosing one."""


@immutable
class Variable:
    name: str
    treatment: str
    implicit: bool
    reason: str


@immutable
class Kernel:
    name: str
    region: Region
    procedure: str
    mode: Mode
    generic_because: Note | None
    host_eval: tuple[str, ...]
    variables: tuple[Variable, ...]
    unsupported: tuple[Note, ...]


class Refusal(Exception):
    """A request that cannot be met exactly. Each note says what is in the way, and where."""

    def __init__(self, *notes: Note) -> None:
        super().__init__(*notes)
        self.notes = notes

    def __str__(self) -> str:
        return "\n".join(f"{note.span.path.name}:{note.span.line + 1}: {note.message}" for note in self.notes)
