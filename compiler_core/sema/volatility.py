"""Which statements name a `volatile` variable."""

from __future__ import annotations

from compiler_core.pft import nodes as pft
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database, query
from compiler_core.sema.constructs import with_typers
from compiler_core.sema.declaration_table import DeclarationTable
from compiler_core.sema.mentions import nodes_in
from compiler_core.sema.program import unit_typer
from compiler_core.sema.usage import unit_usage, variables_of


@query
def _marked(db: Database, unit: pft.UnitId) -> frozenset[str]:
    """A `volatile` statement may name a variable of a module or the host, for this scope alone."""
    marks = DeclarationTable(specification(db, unit).declarations).marks
    own = frozenset(name for name, attributes in marks.items() if "volatile" in attributes)
    return own | _marked(db, unit.host) if unit.host else own


@query
def volatile_statements(db: Database, unit: pft.UnitId) -> frozenset[int]:
    """By index. A construct counts if its first statement or that of a branch does."""
    marked = _marked(db, unit)
    volatile = {v for v in unit_usage(db, unit).variables if "volatile" in v.attributes or v.name in marked}
    if not volatile:
        return frozenset()
    body = unit_tree(db, unit).body
    nodes = with_typers(unit_typer(db, unit), body)
    found = {node.index for node, typer in nodes if not volatile.isdisjoint(variables_of(typer, node))}
    constructs = (node for node in nodes_in(body) if isinstance(node, pft.IfConstruct | pft.WhereConstruct))
    return frozenset(found).union(
        node.index for node in constructs if any(branch.index in found for branch in node.branches)
    )
