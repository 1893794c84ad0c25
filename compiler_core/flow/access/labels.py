"""Where jumps land. `exit outer` and `cycle outer` are treated as jumps to labels spelt with those words."""

from __future__ import annotations

from compiler_core.flow.access.tree import Label
from compiler_core.pft import nodes as pft
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.typer import Typer
from compiler_core.syntax import statements as stmt


def labels_of(statement: stmt.Stmt | None) -> tuple[Label, ...]:
    if isinstance(statement, stmt.Jump) and statement.name:
        return (f"{statement.keyword} {statement.name}",)
    return stmt.branch_labels(statement)


def jump_labels(node: Statement, _typer: Typer) -> tuple[Label, ...]:
    return labels_of(stmt.action_of(statement_of(node)))


def exit_label(node: pft.Executable) -> Label | None:
    """That of the place just after a named construct."""
    opening = node.branches[0].stmt if isinstance(node, pft.IfConstruct | pft.WhereConstruct) else node.stmt
    return f"exit {opening.name}" if isinstance(opening, stmt.Opener) and opening.name else None
