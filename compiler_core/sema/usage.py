"""The variables and procedures that statements use."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from compiler_core.pft import nodes as pft
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query
from compiler_core.records import immutable
from compiler_core.sema.constructs import inner_typer, with_typers
from compiler_core.sema.mentions import Statement, first_mentions, statement_of
from compiler_core.sema.program import unit_signature, unit_typer
from compiler_core.sema.symbols import (
    Generic,
    Namelist,
    Procedure,
    StatementFunction,
    Variable,
    as_variable,
    specific_of,
)
from compiler_core.sema.typed import Var, walk
from compiler_core.sema.typer import Typer
from compiler_core.sema.types import DUMMIES
from compiler_core.syntax.tree import Node


def variables_in(typer: Typer, root: Node | None) -> Iterator[Variable]:
    for name, role in first_mentions(root):
        symbol = typer.scope.resolve(name.id)
        if isinstance(symbol, Variable):
            # `f(x)` with a scalar `f` calls a function.
            if role == "value" or (
                role == "applied" and (symbol.rank or symbol.type.category == "character")
            ):
                yield symbol
        elif isinstance(symbol, StatementFunction):
            used = (part.variable for part in walk(symbol.body) if isinstance(part, Var))
            yield from (variable for variable in used if variable.owner.construct != DUMMIES)
        elif isinstance(symbol, Namelist):
            yield from (member for _, member in symbol.members if isinstance(member, Variable))


def variables_of(typer: Typer, node: Statement) -> Iterator[Variable]:
    """Those in the node's own statement and declarations, and not in what it holds."""
    yield from variables_in(typer, statement_of(node))
    if isinstance(node, pft.BlockConstruct):
        inner = inner_typer(typer, node)
        for declaration in node.declarations:
            yield from variables_in(inner, declaration.stmt)


def bound_variables(variable: Variable) -> Iterator[Variable]:
    """The variables in a variable's declared bounds and length."""
    declared = (
        variable.length,
        *(limit for bounds in variable.dims for limit in (bounds.lower, bounds.upper)),
    )
    limits = filter(None, declared)
    return (part.variable for limit in limits for part in walk(limit) if isinstance(part, Var))


def with_bound_variables(variables: Iterable[Variable]) -> tuple[Variable, ...]:
    found = dict.fromkeys(variables)
    pending = list(found)
    while pending:
        added = [variable for variable in bound_variables(pending.pop()) if variable not in found]
        found.update(dict.fromkeys(added))
        pending += added
    return tuple(found)


@immutable
class Usage:
    variables: tuple[Variable, ...]
    internal_callees: tuple[pft.UnitId, ...]
    procedure_values: tuple[pft.UnitId, ...]
    """The procedures that it passes or points to."""


@query
def unit_usage(db: Database, unit: pft.UnitId) -> Usage:
    signature = unit_signature(db, unit)
    declared = (*signature.dummies, signature.result) if signature else ()
    variables = {entity: None for entity in map(as_variable, declared) if entity}
    values: dict[pft.UnitId, None] = {}
    callees: dict[pft.UnitId, None] = {}
    for node, typer in with_typers(unit_typer(db, unit), unit_tree(db, unit).body):
        variables.update(dict.fromkeys(variables_of(typer, node)))
        for name, role in first_mentions(statement_of(node)):
            symbol = typer.scope.lookup(name.id)
            # Whatever holds a procedure: a dummy procedure, declared as one or not, or a pointer.
            holder = as_variable(specific_of(symbol))
            if holder and (holder is not symbol or "dummy" in holder.attributes):
                variables[holder] = None
            elif role == "value" and isinstance(symbol, Procedure) and symbol.unit:
                values[symbol.unit] = None
            for callee in symbol.specifics if isinstance(symbol, Generic) else (symbol,):
                if isinstance(callee, Procedure) and callee.unit and callee.unit.host in (unit, unit.host):
                    callees[callee.unit] = None
    return Usage(with_bound_variables(variables), tuple(callees), tuple(values))
