"""The scopes that constructs open inside a procedure."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from compiler_core.pft import nodes as pft
from compiler_core.pft.chunks import chunks
from compiler_core.pft.nodes import nested_in
from compiler_core.sema.constructors import index_variable
from compiler_core.sema.declare import block_scope
from compiler_core.sema.layout_rules import MAX_RANK
from compiler_core.sema.mentions import Statement
from compiler_core.sema.scope import UnseenNames
from compiler_core.sema.symbols import Bounds, Form, Symbol, Unknown, Variable
from compiler_core.sema.typed import Invalid, Var, has_assumed_rank, integer_value
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import Owner, Type
from compiler_core.spec.names import AttributeName
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Expr, Name, Star

T = TypeVar("T")
_WITHOUT_SCOPE = (pft.IfConstruct, pft.OmpConstruct)


def _alias(typer: Typer, name: str, selector: Expr, owner: Owner, type_: Type | None = None) -> Symbol:
    value = typer.expr(selector)
    if isinstance(value, Invalid):
        return Unknown(name, value.type.reason)
    dims = (Bounds(None, None),) * value.rank
    form: Form = "assumed-shape" if dims else "explicit"
    return Variable(name, owner, type_ or value.type, dims, form, frozenset({"construct"}))


def _ranked(typer: Typer, name: str, selector: Expr, owner: Owner, case: stmt.Case) -> Symbol:
    """In a case of `select rank`, the name is allocatable or a pointer if its selector is."""
    value = typer.expr(selector)
    if not (isinstance(value, Var) and has_assumed_rank(value)):
        return Unknown(name, value.type.reason or "the selector does not have assumed rank")
    attributes: set[AttributeName] = {
        "construct",
        *value.variable.attributes & {"allocatable", "pointer", "target"},
    }
    alias = replace(value.variable, name=name, owner=owner, attributes=frozenset(attributes), length=None)
    if not case.values:
        return alias
    rank = 1 if isinstance(case.values[0], Star) else integer_value(typer.expr(case.values[0]))
    if rank is None or not 0 <= rank <= MAX_RANK:
        return Unknown(name, f"a rank is not a constant from 0 to {MAX_RANK}")
    form: Form = "explicit" if not rank else "deferred" if alias.is_indirect else "assumed-shape"
    return replace(alias, dims=(Bounds(None, None),) * rank, form=form)


def concurrent_typer(typer: Typer, control: stmt.Concurrent, index: int) -> Typer:
    owner = Owner(typer.scope.owner.unit, index)
    names = [range_.variable.id for range_ in control.ranges]
    return typer.within(
        typer.scope.nested(owner, {n: index_variable(typer, n, control.type, owner) for n in names})
    )


def inner_typer(typer: Typer, node: Statement, parent: Statement | None = None) -> Typer:
    """The typer for what `node` holds. `parent` is the construct of a branch."""
    if type(node) in _WITHOUT_SCOPE or (
        type(node) is pft.DoConstruct and type(node.stmt.control) is stmt.Bounds
    ):
        return typer
    owner = Owner(typer.scope.owner.unit, node.index)
    symbols: dict[str, Symbol] = {}
    match node:
        case pft.BlockConstruct():
            return typer.within(block_scope(typer.program, typer.scope, node))
        case pft.BrokenConstruct():
            unseen = (*typer.scope.unseen, UnseenNames("the construct around it has a syntax error"))
            return typer.within(replace(typer.scope.nested(owner, {}), unseen=unseen))
        case (
            pft.DoConstruct(stmt=stmt.Do(stmt.Concurrent() as control))
            | pft.Construct(stmt=stmt.Forall(control))
        ):
            return concurrent_typer(typer, control, node.index)
        case pft.Construct(stmt=stmt.Associate(associations) | stmt.ImageBlock(associations=associations)):
            symbols = {
                association.alias.id: _alias(typer, association.alias.id, association.selector, owner)
                for association in associations
            }
        case pft.Branch(stmt=stmt.Case() as case) if isinstance(parent, pft.SelectConstruct):
            select = parent.stmt
            alias = select.alias or select.selector
            if select.kind == "rank" and isinstance(alias, Name):
                symbols = {alias.id: _ranked(typer, alias.id, select.selector, owner, case)}
            elif select.kind == "type" and isinstance(alias, Name):
                guard = (
                    replace(typer.type(case.type), polymorphic=case.kind == "class") if case.type else None
                )
                symbols = {alias.id: _alias(typer, alias.id, select.selector, owner, guard)}
    return typer.within(typer.scope.nested(owner, symbols)) if symbols else typer


def selecting(parent: Statement | None) -> pft.SelectConstruct | None:
    """All that `inner_typer` reads of a parent, so that an edit to one branch leaves the others alone."""
    return replace(parent, index=0, branches=(), last=0) if isinstance(parent, pft.SelectConstruct) else None


def gathered(
    typer: Typer,
    body: tuple[Statement, ...],
    find: Callable[[Statement, Typer], Iterable[T]],
    parent: Statement | None = None,
) -> list[T]:
    """What `find` gives for each node of `with_typers`. After an edit it sees only the nodes near that."""
    found: list[T] = []
    db, parent = typer.program.db, selecting(parent)
    for name, chunk in chunks(body):
        found += db.kept((find, name), _gathered_in, typer, chunk, find, parent)
    return found


def _gathered_in(
    typer: Typer,
    chunk: tuple[Statement, ...],
    find: Callable[[Statement, Typer], Iterable[T]],
    parent: Statement | None,
) -> list[T]:
    found: list[T] = []
    for node in chunk:
        found += find(node, typer)
        if type(node) is not pft.Simple:
            found += gathered(inner_typer(typer, node, parent), nested_in(node), find, node)
    return found


def with_typers(
    typer: Typer, body: Iterable[Statement], parent: Statement | None = None
) -> Iterator[tuple[Statement, Typer]]:
    """Every node of `body` at any depth, in source order, with the typer for its own statement."""
    for node in body:
        yield node, typer
        if not isinstance(node, pft.Simple):
            yield from with_typers(inner_typer(typer, node, parent), nested_in(node), node)
