"""Where each scope of a unit declares its names. Symbols hold no positions, so that they survive edits.

Several statements may describe one name, as `subroutine s(a)`, `dimension a(9)` and `real a` do. They are
ranked, and the one that gives the type wins.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import field

from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import contained, unit_statements
from compiler_core.pft.units import specification
from compiler_core.query import Database, query
from compiler_core.records import mutable
from compiler_core.sema.types import Owner
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Name
from compiler_core.xref.occurrences import Occurrence, occurrences
from compiler_core.xref.sites import Site, sites

_NOT_DECLARING = ("public", "private", "volatile", "asynchronous")
# Several statements may speak of one name. The lowest rank is its declaration.
_UNIT, _TYPED, _DESCRIBED, _LISTED = range(4)


@mutable
class Declared:
    names: dict[str, tuple[int, Loc]] = field(default_factory=dict)
    """A member is named `type%member`."""
    uses: list[decl.Use] = field(default_factory=list)

    def add(self, name: str, rank: int, loc: Loc) -> None:
        if name not in self.names or rank < self.names[name][0]:
            self.names[name] = rank, loc

    def place(self, name: str) -> Loc | None:
        return self.names[name][1] if name in self.names else None


def header_name(db: Database, unit: UnitId) -> Loc | None:
    spec = specification(db, unit)
    name = spec.header and spec.header.name
    return Loc(unit, spec.index, name.start, name.end) if name else None


def _declared_by(statement: stmt.Stmt) -> Iterator[tuple[Name, int]]:
    match statement:
        case decl.Declaration(type_, attributes, entities):
            if type_ or any(attribute.name not in _NOT_DECLARING for attribute in attributes):
                yield from ((entity.name, _TYPED if type_ else _DESCRIBED) for entity in entities)
        case decl.Header(dummies=dummies, result=result):
            yield from ((dummy, _LISTED) for dummy in (*dummies, result) if isinstance(dummy, Name))
        case decl.TypeStart(name):
            yield name, _TYPED
        case decl.InterfaceStart(Name() as name) | decl.Generic(name):
            yield name, _DESCRIBED
        case decl.Common(groups):
            yield from ((entity.name, _DESCRIBED) for group in groups for entity in group.entities)
        case decl.Namelist(groups):
            yield from ((group.name, _TYPED) for group in groups if group.name)
        case decl.CrayPointer(pointers, pointees):
            yield from (
                (pointer, _DESCRIBED) for pointer in (*pointers, *(pointee.name for pointee in pointees))
            )


def _construct_names(statement: stmt.Stmt) -> Iterator[Name]:
    """An index with no type of its own takes that of the variable outside, and so counts as that variable."""
    match statement:
        case stmt.Associate(associations) | stmt.ImageBlock(associations=associations):
            yield from (association.alias for association in associations)
        case stmt.Select(alias=Name() as alias):
            yield alias
        case stmt.Do(stmt.Concurrent() as control) | stmt.Forall(control) if control.type:
            yield from (index.variable for index in control.ranges)


def _add_header(found: dict[Owner, Declared], site: Site, header: decl.Header) -> None:
    """A function's name means the same inside it as outside, though inside it is the result."""
    scope = site.scope
    if header.name:
        is_body = scope.owner.construct is not None and header.kind != "entry"
        loc = site.loc(header.name.start, header.name.end)
        if is_body and scope.host:
            found[scope.host.owner].add(header.name.id, _TYPED, loc)
        if header.kind in ("function", "entry") or not scope.host:
            found[scope.owner].add(header.name.id, _UNIT, loc)


@query
def declarations(db: Database, unit: UnitId) -> Mapping[Owner, Declared]:
    found: dict[Owner, Declared] = defaultdict(Declared)
    for child in contained(db, unit):
        if loc := header_name(db, child):
            found[Owner(unit)].add(child.name, _UNIT, loc)
    selects: list[Site] = []
    for site in sites(db, unit).values():
        here, opener = found[site.scope.owner], site
        match site.stmt:
            case decl.Use():
                here.uses.append(site.stmt)
            case decl.Header():
                _add_header(found, site, site.stmt)
            case stmt.Select():
                selects.append(site)
            case stmt.End("select") if selects:
                selects.pop()
            case stmt.Case() if selects:
                opener = selects[-1]
        prefix = f"{site.record}%" if site.record else ""
        for name, rank in _declared_by(site.stmt):
            here.add(prefix + name.id, rank, site.loc(name.start, name.end))
        for name in _construct_names(opener.stmt):
            found[Owner(unit, site.at)].add(name.id, _TYPED, opener.loc(name.start, name.end))
    return dict(found)


def declared_in(db: Database, owner: Owner) -> Declared:
    return declarations(db, owner.unit).get(owner) or Declared()


@query
def unit_occurrences(db: Database, unit: UnitId) -> Mapping[str, list[Occurrence]]:
    """By name, in order."""
    statements = unit_statements(db, unit)
    found: dict[str, list[Occurrence]] = {}
    for site in sites(db, unit).values():
        for occurrence in occurrences(site, statements[site.at].text):
            found.setdefault(occurrence.name, []).append(occurrence)
    return found
