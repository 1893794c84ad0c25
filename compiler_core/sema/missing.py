"""The modules and included files that a file asks for, and that the workspace lacks or has twice."""

from __future__ import annotations

from pathlib import Path

from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import file_units, unit_statements
from compiler_core.query import Database, query
from compiler_core.sema.module_search import choice_among_copies
from compiler_core.sema.program import Semantics, is_intrinsic, unit_scope
from compiler_core.sema.scope import Lack, UnseenNames, missing_file
from compiler_core.source.reader import source_file
from compiler_core.syntax.declarations import Use
from compiler_core.syntax.parser import parse


def used_modules(db: Database, path: Path) -> dict[str, tuple[Use, UnitId]]:
    """The first `use` of each that is not intrinsic, wherever in the file it stands."""
    uses: dict[str, tuple[Use, UnitId]] = {}
    for unit in file_units(db, path):
        for use in (
            parse(statement) for statement in unit_statements(db, unit) if statement.text[:1] in "uU"
        ):
            if isinstance(use, Use) and not is_intrinsic(use):
                uses.setdefault(use.module.id, (use, unit))
    return uses


@query
def unseen_in(db: Database, unit: UnitId) -> tuple[UnseenNames, ...]:
    return unit_scope(db, unit).unseen


def lacks(db: Database, path: Path) -> tuple[Lack, ...]:
    """Also those of the modules that the file uses."""
    uses = used_modules(db, path)
    unseen = (
        *map(missing_file, source_file(db, path).missing_headers),
        *(source for unit in file_units(db, path) for source in unseen_in(db, unit)),
        # A `use` with `only`, or in a block or an interface body, leaves no trace in the unit's scope.
        *(source for use, unit in uses.values() for source in Semantics(db).exports(use, unit).unseen),
    )
    choices = (choice_among_copies(db, name, path) for name in uses)
    return tuple(dict.fromkeys(filter(None, (*(source.lack for source in unseen), *choices))))
