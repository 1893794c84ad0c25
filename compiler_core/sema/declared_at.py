"""Where a name is declared. Symbols hold no position, so a message about one has to look for it."""

from __future__ import annotations

from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database
from compiler_core.sema.declaration_table import DeclarationTable
from compiler_core.sema.mentions import nodes_in
from compiler_core.sema.types import Owner
from compiler_core.syntax.declarations import Declaration
from compiler_core.syntax.expressions import Constant, Keyword


def declaration_of(db: Database, owner: Owner, name: str) -> Loc:
    """The statement that gives the name its type, or else the first that declares it, or else the header."""
    declarations = specification(db, owner.unit).declarations
    for node in nodes_in(unit_tree(db, owner.unit).body) if owner.construct else ():
        if isinstance(node, pft.BlockConstruct) and node.index == owner.construct:
            declarations = node.declarations
    found = []
    for declaration in declarations:
        table = DeclarationTable([declaration])
        details = table.entities.get(name)
        if name in table.types or name in table.bodies or (details and details.type):
            return Loc(owner.unit, declaration.index)
        found += [declaration.index] * bool(details)
    return Loc(owner.unit, found[0] if found else 0)


def c_name_of(db: Database, owner: Owner, name: str) -> str | None:
    """What `bind(c)` calls a variable, or a common block whose name is given with its slashes."""
    for declaration in specification(db, owner.unit).declarations:
        statement = declaration.stmt if isinstance(declaration, pft.Simple) else None
        if isinstance(statement, Declaration) and any(item.name.id == name for item in statement.entities):
            for attribute in statement.attributes:
                if attribute.name == "bind":
                    values = (arg.value if isinstance(arg, Keyword) else arg for arg in attribute.args)
                    given = (value.value.strip() for value in values if isinstance(value, Constant))
                    return next(given, name.strip("/"))
    return None
