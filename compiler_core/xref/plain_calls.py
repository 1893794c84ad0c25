"""Finds the calls of an external subroutine in a file, without working out its units and their scopes.

If a name stands nowhere but after `call`, and no module that the file uses has it, then it is an external
subroutine in every scope. Most files that a search for a subroutine reads are like that.
"""

from __future__ import annotations

from pathlib import Path

from compiler_core.patterns import regex
from compiler_core.pft.nodes import UnitId
from compiler_core.project.index import module_file
from compiler_core.query import Database
from compiler_core.results import Span
from compiler_core.sema.program import Semantics
from compiler_core.sema.scope import presumed
from compiler_core.source.excerpt import excerpt
from compiler_core.source.file import SourceFile
from compiler_core.spec import intrinsics
from compiler_core.syntax.declarations import Header, Use
from compiler_core.syntax.expressions import Name
from compiler_core.syntax.parser import parse
from compiler_core.syntax.statements import BadStatement, Call, Stmt, action_of
from compiler_core.syntax.tree import walk

_BRINGING_NAMES = ("use", "submodule")
_HIDING = regex(r"##|\b(?:use|submodule|include)\b")
_BUILT_IN = ("mpi_", "omp_")
"""An include line may bring these without any file."""


def plain_calls(db: Database, path: Path, name: str) -> list[Span] | None:
    """None unless they are certainly all that the name is in this file."""
    if name in intrinsics.FUNCTIONS or name in intrinsics.SUBROUTINES or name.startswith(_BUILT_IN):
        return None
    found = excerpt(db, path, name, _BRINGING_NAMES)
    if found is None or _may_hide(found.source, name):
        return None
    calls = []
    for index, statement in enumerate(map(parse, found.source.statements)):
        called = action.procedure if isinstance(action := action_of(statement), Call) else None
        if _may_declare(db, path, statement, name, called):
            return None
        if isinstance(called, Name) and called.id == name:
            if found.source.origins(index, called.start, called.end):
                return None
            calls.append(found.span(index, called.start, called.end))
    return calls


def _may_hide(source: SourceFile, name: str) -> bool:
    """Whether a macro could put the name, or a `use`, on a line that is not in the excerpt."""
    macros = (macro.body for _, macro in source.scanned.definitions.items if macro)
    bodies = (text.lower() for text in (*map("".join, macros), *source.context.settings.defines))
    return any(name in body or _HIDING.search(body) for body in bodies)


def _may_declare(db: Database, path: Path, statement: Stmt, name: str, called: object) -> bool:
    if isinstance(statement, BadStatement) or (isinstance(statement, Header) and statement.ancestors):
        return True
    if isinstance(statement, Use) and not statement.only:
        # Asked from `path`, it would read all of that in search of the module.
        home = module_file(db, (statement.module.id, path)) or path
        exports = Semantics(db).exports(statement, UnitId(home, (), ()))
        if name in exports.symbols or presumed(exports.unseen, name):
            return True
    # A component or a keyword is a plain string, and so is the name in an `end` statement.
    parts = (part for part in walk(statement) if part is not called or not isinstance(part, Name))
    return any(getattr(part, field, None) == name for part in parts for field in ("id", "member", "name"))
