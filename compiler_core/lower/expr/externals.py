"""Calls of procedures that have no source."""

from __future__ import annotations

from compiler_core.lower.context import Context
from compiler_core.sema.call_graph import sole_definition
from compiler_core.sema.mpi import mpi_signature
from compiler_core.sema.symbols import Procedure
from compiler_core.sema.typer import Typer


def assuming_external(ctx: Context, name: str) -> Typer:
    """For a call of an undeclared subroutine. No missing module is blamed if MPI or the project has it."""
    scope, procedure = ctx.typer.scope, Procedure(name)
    is_in_doubt = name and scope.lookup(name) is None and scope.unseen_for(name)
    if is_in_doubt and (mpi_signature(name) or sole_definition(ctx.db, ctx.unit, procedure)):
        return ctx.typer.within(scope.nested(scope.owner, {name: procedure}))
    return ctx.typer
