"""Which statements name a `volatile` variable."""

from __future__ import annotations

from compiler_core.pft import nodes as pft
from compiler_core.pft.units import specification
from compiler_core.query import Database, query
from compiler_core.sema.declaration_table import DeclarationTable
from compiler_core.sema.mentions import Statement, statement_of
from compiler_core.sema.typer import Typer
from compiler_core.sema.usage import variables_in


@query
def _marked(db: Database, unit: pft.UnitId) -> frozenset[str]:
    """A `volatile` statement may name a variable of a module or the host, for this scope alone."""
    marks = DeclarationTable(specification(db, unit).declarations).marks
    own = frozenset(name for name, attributes in marks.items() if "volatile" in attributes)
    return own | _marked(db, unit.host) if unit.host else own


def names_volatile(typer: Typer, node: Statement) -> bool:
    """A construct does if its first statement does, or that of one of its branches."""
    marked = _marked(typer.program.db, typer.scope.owner.unit)
    heads = node.branches if isinstance(node, pft.IfConstruct | pft.WhereConstruct) else (node,)
    named = (variable for head in heads for variable in variables_in(typer, statement_of(head)))
    return any("volatile" in variable.attributes or variable.name in marked for variable in named)
