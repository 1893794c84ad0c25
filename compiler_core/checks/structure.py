"""A procedure's directives with what lies around them, for the rules about OpenMP's restrictions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from compiler_core.flow.procedure import has_directives
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database
from compiler_core.sema.constructs import inner_typer
from compiler_core.sema.mentions import Statement, nested_in, nodes_in
from compiler_core.sema.program import unit_typer
from compiler_core.sema.typer import Typer
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.declarations import Declaration
from compiler_core.syntax.directives import Argument, Clause, Directive


class Placed(NamedTuple):
    unit: pft.UnitId
    node: pft.OmpConstruct | pft.Simple
    directive: Directive
    around: tuple[pft.OmpConstruct, ...]
    """From the outside in."""
    typer: Typer

    def at(self, part: Clause | Argument | None = None) -> Loc:
        """The place of a part of the directive, or of its name."""
        part = part or self.directive
        return Loc(self.unit, self.node.index, part.start, part.end)


def name_loc(unit: pft.UnitId, node: pft.OmpConstruct) -> Loc:
    return Loc(unit, node.index, node.stmt.start, node.stmt.end)


def is_transform(node: Statement) -> bool:
    return isinstance(node, pft.OmpConstruct) and DIRECTIVES[node.stmt.leaves[0]].transforms


def directives(db: Database, unit: pft.UnitId) -> Iterator[Placed]:
    """Those of the executable part, except in a construct whose meaning is unknown."""

    def find(
        typer: Typer,
        body: Iterable[Statement],
        parent: Statement | None,
        around: tuple[pft.OmpConstruct, ...],
    ) -> Iterator[Placed]:
        for node in body:
            if isinstance(node, pft.OmpConstruct):
                yield Placed(unit, node, node.stmt, around, typer)
                if "metadirective" not in node.stmt.name:
                    yield from find(typer, node.body, node, (*around, node))
            elif isinstance(node, pft.Simple):
                if isinstance(node.stmt, Directive) and not node.stmt.is_end:
                    yield Placed(unit, node, node.stmt, around, typer)
            elif not isinstance(node, pft.BrokenConstruct):
                yield from find(inner_typer(typer, node, parent), nested_in(node), node, around)

    tree = unit_tree(db, unit)
    # After a syntax error, nobody knows where a construct was meant to end.
    if has_directives(db, unit) and not tree.problems:
        yield from find(unit_typer(db, unit), tree.body, None, ())


def declarative_directives(db: Database, unit: pft.UnitId) -> Iterator[Placed]:
    for node in specification(db, unit).declarations:
        if isinstance(node, pft.Simple) and isinstance(node.stmt, Directive) and not node.stmt.is_end:
            yield Placed(unit, node, node.stmt, (), unit_typer(db, unit))


def declaration_of(db: Database, unit: pft.UnitId, name: str) -> Loc | None:
    for node in specification(db, unit).declarations:
        if isinstance(node, pft.Simple) and isinstance(node.stmt, Declaration):
            for entity in node.stmt.entities:
                if entity.name.id == name:
                    return Loc(unit, node.index, entity.name.start, entity.name.end)
    return None


def action_of(node: Statement) -> stmt.Stmt | None:
    statement = node.stmt if isinstance(node, pft.Simple) else None
    return stmt.action_of(statement)


def escapes(body: pft.Body, own: pft.DoConstruct | None = None) -> Iterator[tuple[int, str]]:
    """The statements that leave `body`. They may go on to the next iteration of the loop `own`."""
    inside = [*nodes_in(body), *filter(None, (own,))]
    labels = {each.label for each in inside if each is not own} | {
        getattr(each, "end_label", None) for each in inside
    }

    def find(nodes: Iterable[Statement], names: frozenset[str | None]) -> Iterator[tuple[int, str]]:
        for node in nodes:
            match action_of(node):
                case stmt.Jump(keyword, name) if name not in names:
                    if not (own and keyword == "cycle" and name in (None, own.stmt.name)):
                        yield node.index, keyword
                case stmt.Goto(targets) if not labels.issuperset(targets):
                    yield node.index, "go to"
                case stmt.Action("return"):
                    yield node.index, "return"
            opener = node.branches[0] if isinstance(node, pft.IfConstruct | pft.WhereConstruct) else node
            name = None if isinstance(node, pft.Simple) else getattr(opener.stmt, "name", None)
            added = {name} - {None} | ({None} if isinstance(node, pft.DoConstruct) else set())
            if not isinstance(node, pft.OmpConstruct):
                yield from find(nested_in(node), names | added)

    return find(body, frozenset())
