"""Where jumps land. `exit outer` and `cycle outer` are treated as jumps to labels spelt with those words."""

from __future__ import annotations

from compiler_core.flow.access.tree import Label
from compiler_core.pft import nodes as pft
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.typer import Typer
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt


def labels_of(statement: stmt.Stmt | None) -> tuple[Label, ...]:
    """Those that a statement may jump to, as an I/O statement does on an error or at the end of a file."""
    given: list[syntax.Expr] = []
    match statement:
        case stmt.Goto(labels):
            return labels
        case stmt.Jump(keyword, name) if name:
            return (f"{keyword} {name}",)
        case stmt.Io(controls=controls):
            named = (control for control in controls if isinstance(control, syntax.Keyword))
            given = [control.value for control in named if control.name in ("err", "end", "eor")]
        case stmt.Call(args=args):
            given = [arg.operand for arg in args if isinstance(arg, syntax.Unary) and arg.operator == "*"]
    return tuple(
        int(label.value) for label in given if isinstance(label, syntax.Constant) and label.value.isdigit()
    )


def jump_labels(node: Statement, _typer: Typer) -> tuple[Label, ...]:
    return labels_of(stmt.action_of(statement_of(node)))


def exit_label(node: pft.Executable) -> Label | None:
    """That of the place just after a named construct."""
    opening = node.branches[0].stmt if isinstance(node, pft.IfConstruct | pft.WhereConstruct) else node.stmt
    return f"exit {opening.name}" if isinstance(opening, stmt.Opener) and opening.name else None
