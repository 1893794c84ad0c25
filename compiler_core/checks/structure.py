"""A procedure's directives with what lies around them, for the rules about OpenMP's restrictions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from compiler_core.checks.findings import Finding
from compiler_core.flow.access.procedure import has_directives
from compiler_core.pft import nodes as pft
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import nested_in
from compiler_core.pft.units import specification, unit_tree
from compiler_core.query import Database, listed, query
from compiler_core.records import NamedTuple, immutable
from compiler_core.sema.constructs import gathered, inner_typer
from compiler_core.sema.mentions import Statement, nodes_in
from compiler_core.sema.program import Semantics, unit_typer
from compiler_core.sema.scope import Scope
from compiler_core.sema.typer import Typer
from compiler_core.spec.directives import DIRECTIVES
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.declarations import Declaration
from compiler_core.syntax.directives import Argument, Clause, Directive
from compiler_core.syntax.expressions import Name


@immutable
class Enclosing:
    """A construct without its body, so that an edit in it leaves other directives' findings alone."""

    index: int
    stmt: Directive


class DirectiveSite(NamedTuple):
    unit: pft.UnitId
    node: pft.OmpConstruct | pft.Simple
    directive: Directive
    around: tuple[Enclosing, ...]
    """From the outside in."""
    typer: Typer

    def at(self, part: Clause | Argument | None = None) -> Loc:
        """The place of a part of the directive, or of its name."""
        part = part or self.directive
        return Loc(self.unit, self.node.index, part.start, part.end)


def name_loc(unit: pft.UnitId, node: pft.OmpConstruct | Enclosing) -> Loc:
    return Loc(unit, node.index, node.stmt.start, node.stmt.end)


def is_transform(node: Statement | Enclosing) -> bool:
    return isinstance(node, pft.OmpConstruct | Enclosing) and DIRECTIVES[node.stmt.leaves[0]].transforms


_Found = tuple[pft.OmpConstruct | pft.Simple, Directive, tuple[Enclosing, ...], Scope]


@query
def _directives(db: Database, unit: pft.UnitId) -> tuple[_Found, ...]:
    def find(
        typer: Typer,
        body: Iterable[Statement],
        parent: Statement | None,
        around: tuple[Enclosing, ...],
    ) -> Iterator[_Found]:
        for node in [
            child for child in body if type(child) is not pft.Simple or type(child.stmt) is Directive
        ]:
            if isinstance(node, pft.OmpConstruct) and node.metadirective:
                yield replace(node, stmt=node.metadirective), node.metadirective, around, typer.scope
            elif isinstance(node, pft.OmpConstruct):
                yield node, node.stmt, around, typer.scope
                if "metadirective" not in node.stmt.name:
                    yield from find(typer, node.body, node, (*around, Enclosing(node.index, node.stmt)))
            elif isinstance(node, pft.Simple):
                if isinstance(node.stmt, Directive) and not node.stmt.is_end:
                    yield node, node.stmt, around, typer.scope
            elif not isinstance(node, pft.BrokenConstruct):
                yield from find(inner_typer(typer, node, parent), nested_in(node), node, around)

    tree = unit_tree(db, unit)
    # After a syntax error, nobody knows where a construct was meant to end.
    is_readable = has_directives(db, unit) and not tree.problems
    return tuple(find(unit_typer(db, unit), tree.body, None, ())) if is_readable else ()


def directives(db: Database, unit: pft.UnitId) -> Iterator[DirectiveSite]:
    """Those of the executable part, except in a construct whose meaning is unknown."""
    program = Semantics(db)
    for node, directive, around, scope in _directives(db, unit):
        yield DirectiveSite(unit, node, directive, around, Typer(program, scope))


def at_directives(
    db: Database, unit: pft.UnitId, find: Callable[[Database, DirectiveSite], Iterable[Finding]]
) -> Iterator[Finding]:
    """What `find` gives for each. After an edit it sees only those that changed."""
    for site in directives(db, unit):
        yield from db.kept((find, site.node.index), listed, find, db, site)


def declarative_directives(db: Database, unit: pft.UnitId) -> Iterator[DirectiveSite]:
    for node in specification(db, unit).declarations:
        if isinstance(node, pft.Simple) and isinstance(node.stmt, Directive) and not node.stmt.is_end:
            yield DirectiveSite(unit, node, node.stmt, (), unit_typer(db, unit))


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


def assigned(node: Statement, _: Typer) -> list[tuple[str, int]]:
    """The variable that the statement assigns to as a whole, with the statement's index."""
    action = action_of(node)
    if isinstance(action, stmt.Assignment) and isinstance(action.target, Name):
        return [(action.target.id, node.index)]
    return []


def _jumps(node: Statement, _: Typer) -> list[int]:
    return [node.index] if isinstance(action_of(node), stmt.Jump | stmt.Goto | stmt.Action) else []


def escapes(typer: Typer, body: pft.Body, own: pft.DoConstruct | None = None) -> Iterator[tuple[int, str]]:
    """The statements that leave `body`. They may go on to the next iteration of the loop `own`."""
    if not gathered(typer, body, _jumps):
        return iter(())
    inside = [*nodes_in(body), *filter(None, (own,))]
    labels = {inner.label for inner in inside if inner is not own} | {
        getattr(inner, "end_label", None) for inner in inside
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
