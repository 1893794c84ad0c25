"""The modules and included files that a file asks for and that the workspace does not supply."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.pft.outline import file_units, unit_statements
from compiler_core.query import Database
from compiler_core.sema.program import Semantics, unit_scope
from compiler_core.sema.scope import UnseenNames
from compiler_core.source.reader import source_file
from compiler_core.syntax.declarations import Use
from compiler_core.syntax.parser import parse


def missing_parts(db: Database, path: Path) -> tuple[str, ...]:
    """Sentences such as "the module `hdf5` was not found", also for what the file's modules ask for."""
    headers = (f"the file `{name}` was not found" for name in source_file(db, path).missing_headers)
    # A source with prefixes is an intrinsic module, and the user can do nothing about it.
    unseen = (source.reason for source in _unseen(db, path) if "" in source.prefixes)
    return tuple(dict.fromkeys((*headers, *unseen)))


def _unseen(db: Database, path: Path) -> Iterator[UnseenNames]:
    for unit in file_units(db, path):
        yield from unit_scope(db, unit).unseen
        # A `use` with `only`, or in a block or an interface body, leaves no trace in the unit's scope.
        for statement in unit_statements(db, unit):
            if statement.text.lstrip()[:1] in "uU" and isinstance(use := parse(statement), Use):
                yield from Semantics(db).exports(use, unit).unseen
