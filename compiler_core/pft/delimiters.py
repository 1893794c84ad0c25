"""Which kind of construct a statement opens, divides or closes."""

from __future__ import annotations

from compiler_core.syntax.directives import Directive
from compiler_core.syntax.statements import (
    Associate,
    BlockStart,
    Case,
    Do,
    Else,
    ElseWhere,
    End,
    Forall,
    IfThen,
    ImageBlock,
    Select,
    Stmt,
    Where,
)

_KINDS: dict[type, str] = {
    Do: "do",
    IfThen: "if",
    Select: "select",
    Where: "where",
    Forall: "forall",
    Associate: "associate",
    BlockStart: "block",
}
DIVIDERS: dict[type, tuple[str, str]] = {
    Else: ("else", "if"),
    Case: ("case", "select"),
    ElseWhere: ("else where", "where"),
}
OMP = "!$omp "
SECTION = OMP + "section"


def opened_by(stmt: Stmt) -> str | None:
    """The kind of construct that `stmt` opens: the words after its `end`, behind the sentinel for OpenMP."""
    if isinstance(stmt, Directive):
        return OMP + stmt.name if not stmt.is_end else None
    return stmt.kind if isinstance(stmt, ImageBlock) else _KINDS.get(type(stmt))


def closed_by(stmt: Stmt | None) -> str | None:
    if isinstance(stmt, Directive) and stmt.is_end:
        return OMP + stmt.name
    return stmt.kind if isinstance(stmt, End) else None


def divided_by(stmt: Stmt | None) -> str | None:
    if isinstance(stmt, Directive) and stmt.leaves == ("section",) and not stmt.is_end:
        return SECTION
    return DIVIDERS[type(stmt)][1] if type(stmt) in DIVIDERS else None


def ending_of(kind: str) -> str:
    return f"{OMP}end {kind.removeprefix(OMP)}" if kind.startswith(OMP) else f"end {kind}"
