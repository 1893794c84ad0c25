"""What the statements of a specification part say about each name, gathered before anything is resolved.

Fortran spreads one entity over several statements, in almost any order. `real a`, `dimension a(3)` and `save
a` add up to one `EntityDetails`, which still holds syntax. `declare.py` turns it into a symbol.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import field

from compiler_core.pft import nodes as pft
from compiler_core.records import mutable
from compiler_core.spec.names import AttributeName, ClauseName
from compiler_core.syntax import declarations as decl
from compiler_core.syntax.directives import Directive, Word
from compiler_core.syntax.expressions import Apply, Component, Constant, Expr, ImpliedDo, Name, TypeSpec
from compiler_core.syntax.statements import Action, BadStatement, Stmt

# These may also be given to a name that a module or the host declares.
_NOT_DECLARING = frozenset({"public", "private", "volatile", "asynchronous"})
_MARKING_CLAUSES: dict[ClauseName, AttributeName] = {
    "to": "declare target",
    "enter": "declare target",
    "link": "link",
}


def is_declarative(name: str) -> bool:
    return name.startswith(("reduction(", "mapper("))


@mutable
class EntityDetails:
    name: str
    type: TypeSpec | None = None
    shape: tuple[Expr, ...] | None = None
    length: Expr | None = None
    initializer: Expr | None = None
    attributes: set[AttributeName] = field(default_factory=set)
    common: str | None = None
    previous_enumerator: str | None = None

    def absorb(self, statement: decl.Declaration | None, entity: decl.Entity) -> EntityDetails:
        if statement:
            self.type = statement.type or self.type
            for attribute in statement.attributes:
                if attribute.name == "dimension":
                    self.shape = attribute.args or self.shape
                elif attribute.name not in ("public", "private"):
                    self.attributes.add(attribute.name)
        if entity.coshape:
            self.attributes.add("codimension")
        self.shape = entity.shape or self.shape
        self.length = entity.length or self.length
        self.initializer = entity.initializer or self.initializer
        return self


class DeclarationTable:
    def __init__(self, declarations: Iterable[pft.Declared]) -> None:
        self.entities: dict[str, EntityDetails] = {}
        self.types: dict[str, pft.TypeDefinition] = {}
        self.bodies: dict[str, pft.Specification] = {}
        self.generics: dict[str, list[str]] = defaultdict(list)
        self.declaratives: dict[str, list[Directive]] = defaultdict(list)
        self.namelists: dict[str, list[str]] = defaultdict(list)
        self.opaque_types: list[str] = []
        """Enumeration types and DEC structures."""
        self.commons: dict[str, list[str]] = defaultdict(list)
        self.uses: list[decl.Use] = []
        self.implicit: list[decl.Implicit | decl.ImplicitNone] = []
        self.access: dict[str, str] = {}
        """`public` or `private` by name; the default is under the empty name."""
        self.marks: dict[str, set[AttributeName]] = defaultdict(set)
        """Attributes for names, or `/blocks/`, that the statement does not itself declare."""
        self.includes: list[str] = []
        self.requirements: set[str] = set()
        self.in_broken_statements: set[str] = set()
        self.is_broken = False
        self.saves_all = False
        for node in declarations:
            self._add_node(node)

    def entity(self, name: str) -> EntityDetails:
        return self.entities.get(name) or self.entities.setdefault(name, EntityDetails(name))

    def _add_node(self, node: pft.Declared) -> None:
        match node:
            case pft.TypeDefinition(stmt=start):
                self.types[start.name.id] = node
                self._note_access(start.name.id, start.attributes)
            case pft.EnumDefinition():
                self._add_enumerators(node)
            case pft.InterfaceBlock():
                self._add_interface(node)
            case _:
                self.add(node.stmt)

    def add(self, statement: Stmt) -> None:
        match statement:
            case decl.Declaration():
                self._add_declaration(statement)
            case decl.TypeStart(name):
                self.opaque_types.append(name.id)
            case decl.Use():
                self.uses.append(statement)
            case decl.Implicit() | decl.ImplicitNone():
                self.implicit.append(statement)
            case decl.Common(groups):
                for group in groups:
                    block = group.name.id if group.name else ""
                    for entity in group.entities:
                        self.entity(entity.name.id).absorb(None, entity).common = block
                        self.commons[block].append(entity.name.id)
            case decl.Namelist(groups):
                for group in groups:
                    if group.name:
                        self.namelists[group.name.id] += [entity.name.id for entity in group.entities]
            case decl.Data(sets):
                self._declare_objects((item for group in sets for item in group.objects), "data", "save")
            case decl.Equivalence(sets):
                self._declare_objects((item for group in sets for item in group.objects), "equivalence")
            case decl.CrayPointer(pointers, pointees):
                self._declare_objects(pointers, "cray pointer")
                for entity in pointees:
                    self.entity(entity.name.id).absorb(None, entity).attributes.add("cray pointee")
            case decl.Generic(name, attributes, specifics):
                self.generics[name.id] += [specific.id for specific in specifics]
                self._note_access(name.id, attributes)
            case decl.Header(dummies=dummies):
                self._declare_objects(dummies, "dummy")
            case Directive():
                self._add_directive(statement)
            case Action("include", (Constant(value=name),)):
                self.includes.append(name)
            case BadStatement():
                self.is_broken = True
                self.in_broken_statements.update(statement.names)

    def _add_declaration(self, statement: decl.Declaration) -> None:
        attributes = {attribute.name for attribute in statement.attributes}
        if not statement.entities:
            self._note_access("", statement.attributes)
            self.saves_all |= "save" in attributes
        for entity in statement.entities:
            name = entity.name.id
            self._note_access(name, statement.attributes)
            if name.startswith("/") or (statement.type is None and attributes <= _NOT_DECLARING):
                self.marks[name] |= attributes - {"public", "private"}
            else:
                self.entity(name).absorb(statement, entity)

    def _note_access(self, name: str, attributes: tuple[decl.Attribute, ...]) -> None:
        for attribute in attributes:
            if attribute.name in ("public", "private"):
                self.access[name] = attribute.name

    def _declare_objects(self, objects: Iterable[Expr], *attributes: AttributeName) -> None:
        for item in objects:
            while isinstance(item, Apply | Component):
                item = item.base
            if isinstance(item, ImpliedDo):
                self._declare_objects(item.items, *attributes)
            elif isinstance(item, Name):
                self.entity(item.id).attributes.update(attributes)

    def _add_enumerators(self, definition: pft.EnumDefinition) -> None:
        previous = None
        if definition.stmt.name:
            self.opaque_types.append(definition.stmt.name.id)
        for line in definition.enumerators:
            self.add(line.stmt)
            for entity in line.stmt.entities if isinstance(line.stmt, decl.Declaration) else ():
                self.entity(entity.name.id).previous_enumerator = previous
                previous = entity.name.id

    def _add_interface(self, block: pft.InterfaceBlock) -> None:
        specifics = []
        for body in block.bodies:
            if body.header and body.header.name:
                self.bodies[body.header.name.id] = body
                specifics.append(body.header.name.id)
            else:
                self.is_broken = True
        for line in block.procedures:
            match line.stmt:
                case decl.ModuleProcedure(names):
                    specifics += [name.id for name in names]
                case decl.Declaration(entities=entities):
                    specifics += [entity.name.id for entity in entities]
                case other:
                    self.add(other)
        if block.stmt.name:
            self.generics[block.stmt.name.id] += specifics

    def _add_directive(self, directive: Directive) -> None:
        if directive.name == "requires":
            self.requirements.update(clause.name for clause in directive.clauses)
            self.requirements.update(a.text for c in directive.clauses for a in c.args if isinstance(a, Word))
        elif directive.name in ("declare reduction", "declare mapper") and directive.args:
            name = directive.args[0].text if isinstance(directive.args[0], Word) else "default"
            self.declaratives[f"{directive.name.removeprefix('declare ')}({name})"].append(directive)
        elif directive.name in ("threadprivate", "declare target"):
            own: AttributeName = "threadprivate" if directive.name == "threadprivate" else "declare target"
            lists = [(own, directive.args)]
            lists += [
                (_MARKING_CLAUSES[c.name], c.args) for c in directive.clauses if c.name in _MARKING_CLAUSES
            ]
            for mark, items in lists:
                for item in items:
                    if isinstance(item, Name):
                        self.marks[item.id].add(mark)
