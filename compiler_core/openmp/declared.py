"""What declarative directives say about procedures and variables."""

from __future__ import annotations

from collections.abc import Iterator

from compiler_core.openmp.leaves import base_name, words
from compiler_core.pft.nodes import Simple, UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.selectors import Selector
from compiler_core.pft.units import specification
from compiler_core.query import Database, query
from compiler_core.sema.symbols import Variable
from compiler_core.syntax.directives import Directive


@query
def _declared_in(db: Database, unit: UnitId) -> dict[str, str]:
    """The device type of each name that the unit's own directives list."""
    found: dict[str, str] = {}
    for node in specification(db, unit).declarations:
        if (
            isinstance(node, Simple)
            and isinstance(node.stmt, Directive)
            and node.stmt.name == "declare target"
        ):
            lists = (
                clause for clause in node.stmt.clauses if clause.name in ("to", "enter", "link", "local")
            )
            items = [*node.stmt.args, *(item for clause in lists for item in clause.args)]
            clause = node.stmt.clause("device_type")
            names = list(filter(None, map(base_name, items))) or [unit.name]
            found.update(dict.fromkeys(names, words(clause.args)[0] if clause else "any"))
    return found


@query
def device_type(db: Database, unit: UnitId) -> str | None:
    """`any`, `host` or `nohost`, for a procedure that a directive in it or in its host declares."""
    if unit_kind(db, unit) not in ("subroutine", "function", "procedure"):
        return None
    own = _declared_in(db, unit).get(unit.name)
    return own or (_declared_in(db, unit.host).get(unit.name) if unit.host else None)


def variable_device_type(db: Database, variable: Variable) -> str:
    """For one that is `declare target`."""
    name = variable.name if variable.common is None else f"/{variable.common}/"
    return _declared_in(db, variable.owner.unit).get(name, "any")


def _variant_directives(db: Database, unit: UnitId) -> Iterator[Directive]:
    statements = (node.stmt for node in specification(db, unit).declarations)
    return (stmt for stmt in statements if isinstance(stmt, Directive) and stmt.name == "declare variant")


@query
def declared_variants(db: Database, unit: UnitId) -> tuple[tuple[Selector, str], ...]:
    """The procedures that `declare variant` may put in the place of this one, each after its selector."""
    own = (directive for directive in _variant_directives(db, unit) if len(directive.args) < 2)
    naming = (
        directive
        for holder in filter(None, (unit, unit.host))
        for directive in _variant_directives(db, holder)
        if directive.args[1:] and base_name(directive.args[0]) == unit.name
    )
    return tuple(
        (match.args, base_name(directive.args[-1]) or "")
        for directive in (*own, *naming)
        if directive.args and (match := directive.clause("match"))
    )


def has_variants(db: Database, unit: UnitId) -> bool:
    return bool(declared_variants(db, unit))
