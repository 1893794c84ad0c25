"""Every name that is written in a statement, whether it declares something or refers to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from compiler_core.pft.location import Loc
from compiler_core.pft.splitter import UNIT_KINDS
from compiler_core.records import NamedTuple
from compiler_core.syntax import declarations as decl
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Apply, Component, Expr, Keyword, Name, Triplet
from compiler_core.syntax.tree import Node, children
from compiler_core.xref.sites import Site

Role = Literal[
    "value",
    "applied",  # An array's or a function's name before parentheses.
    "called",
    "header",  # A unit's name in its first or last statement.
    "module",
    "remote",  # What a module calls a name that `use` lists.
    "alias",  # A name that `associate` or `select` declares.
    "member",
    "own member",  # In the definition of its type.
    "keyword",
    "passed",  # The dummy in `pass(...)`.
]


class Occurrence(NamedTuple):
    name: str
    role: Role
    loc: Loc
    site: Site
    base: Expr | None = None
    """What a member is part of, or what a keyword is an argument of."""
    is_assigned: bool = False


def occurrences(site: Site, text: str) -> list[Occurrence]:
    """`text` is the statement's."""
    closer = site.stmt
    if not isinstance(closer, stmt.End):
        return list({occurrence.loc: occurrence for occurrence in _Reader(site).read(site.stmt)}.values())
    is_unit = closer.kind in UNIT_KINDS
    if not closer.name or not (is_unit or closer.kind in ("type", "interface")):
        return []
    loc = site.loc(len(text) - len(closer.name), len(text))
    return [Occurrence(closer.name, "header" if is_unit else "value", loc, site)]


def _assigned(node: Node) -> Node | None:
    match node:
        case stmt.IfStatement(action=action) | stmt.WhereStatement(action=action):
            return _assigned(action)
        case stmt.Assignment(target) | stmt.PointerAssignment(target):
            return target.base if isinstance(target, Apply) else target
        case stmt.Do(stmt.Bounds(variable)):
            return variable
    return None


class _Reader:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.assigned = _assigned(site.stmt)

    def _name(self, name: Name, role: Role) -> Occurrence:
        loc = self.site.loc(name.start, name.end)
        return Occurrence(name.id, role, loc, self.site, None, name is self.assigned)

    def _call(self, callee: Expr, args: tuple[Expr, ...], role: Role) -> Iterator[Occurrence]:
        yield from (self._name(callee, role),) if isinstance(callee, Name) else self.read(callee)
        for arg in args:
            if isinstance(arg, Keyword):
                loc = self.site.loc(arg.start, arg.start + len(arg.name))
                yield Occurrence(arg.name, "keyword", loc, self.site, callee)
            yield from self.read(arg)

    def read(self, node: Node) -> Iterator[Occurrence]:
        special: list[tuple[Name | None, Role | None]] = []
        match node:
            case Name():
                if not node.id.startswith("/"):
                    yield self._name(node, "value")
                return
            case Apply(callee, args):
                is_part = any(isinstance(arg, Triplet) for arg in args)  # So it cannot be a call.
                yield from self._call(callee, args, "value" if is_part else "applied")
                return
            case stmt.Call(callee, args):
                yield from self._call(callee, args + node.chevrons, "called")
                return
            case Component(base, member):
                yield from self.read(base)
                loc = self.site.loc(node.end - len(member), node.end)
                yield Occurrence(member, "member", loc, self.site, base, node is self.assigned)
                return
            case decl.Header(name=name, ancestors=ancestors):
                special = [(name, "header"), *((ancestor, "module") for ancestor in ancestors)]
            case decl.Use(module):
                special = [(module, "module")]
            case decl.Rename(_, remote):
                special = [(remote, "remote")]
            case stmt.Association(alias=alias) | stmt.Select(alias=alias):
                special = [(alias, "alias")]
            case decl.Common(groups):
                for entity in (entity for group in groups for entity in group.entities):
                    yield from self.read(entity)
                return
            case decl.Attribute("bind" | "pass" as attribute, args):
                role: Role | None = "passed" if attribute == "pass" else None
                special = [(arg, role) for arg in args if isinstance(arg, Name)]
            case decl.Entity(name) if self.site.record and not _is_final(self.site):
                special = [(name, "own member")]
            case decl.Generic(name, _, specifics) if self.site.record:
                special = [(member, "own member") for member in (name, *specifics)]
        yield from (self._name(name, role) for name, role in special if name and role)
        for child in children(node):
            if all(child != name for name, _ in special):
                yield from self.read(child)


def _is_final(site: Site) -> bool:
    line = site.stmt
    return isinstance(line, decl.Declaration) and any(
        attribute.name == "final" for attribute in line.attributes
    )
