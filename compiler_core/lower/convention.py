"""A procedure's calling convention: Flang's, with its host's variables as further arguments."""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.storage import is_global
from compiler_core.lower.types import descriptor_type, stored_type
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database, query
from compiler_core.sema.symbols import Signature, Unknown, Variable, as_variable
from compiler_core.sema.types import IN_STATEMENT, INTEGER, PROCEDURE, Owner
from compiler_core.sema.usage import unit_usage


def alternate_return(unit: UnitId) -> Variable:
    """A subroutine that has `*` among its dummies returns the number of the one that it chose, or 0."""
    return Variable("alternate", Owner(unit, IN_STATEMENT), INTEGER)


def has_alternate_returns(signature: Signature) -> bool:
    return any(dummy.name == "*" for dummy in signature.dummies)


def data_dummies(ctx: Context, signature: Signature) -> list[Variable]:
    """A dummy procedure is given as the variable that holds it."""
    return [
        as_variable(dummy)
        or (
            Variable("label", Owner(ctx.unit, IN_STATEMENT), INTEGER, attributes=frozenset({"dummy"}))
            if dummy.name == "*"
            else None
        )
        or ctx.refuse(dummy.reason if isinstance(dummy, Unknown) else f"`{dummy.name}` cannot be a dummy")
        for dummy in signature.dummies
    ]


def result_type(ctx: Context, signature: Signature) -> ir.Type | None:
    """A result that has no constant size is allocated by the function, which returns its descriptor."""
    result = signature.result
    if result is None:
        return ir.I32 if has_alternate_returns(signature) else None
    stored = stored_type(ctx, result)
    if result.is_indirect or (ir.has_static_size(stored) and not isinstance(stored, ir.Box)):
        return stored
    return ir.Box(ir.Heap(stored.element if isinstance(stored, ir.Box) else stored))


def closure_variable(procedure: UnitId) -> Variable:
    """Where a host keeps the closure of an internal procedure that is passed or pointed to."""
    assert procedure.host
    return Variable(f"{procedure.name}.closure", Owner(procedure.host), PROCEDURE)


def closed_over(db: Database, host: UnitId, users: Iterable[UnitId]) -> list[UnitId]:
    """The host's procedures that these units pass or point to, and that need a closure."""
    passed = (procedure for user in users for procedure in unit_usage(db, user).procedure_values)
    return [
        procedure
        for procedure in dict.fromkeys(passed)
        if procedure.host == host and _host_variables(db, procedure)[0]
    ]


@query
def captures(db: Database, unit: UnitId) -> tuple[Variable, ...]:
    """The host's local variables that an internal procedure uses, itself or through its siblings."""
    variables, reached = _host_variables(db, unit)
    closures = closed_over(db, unit.host, reached) if unit.host else ()
    return (*variables, *map(closure_variable, closures))


@query
def _host_variables(db: Database, unit: UnitId) -> tuple[tuple[Variable, ...], tuple[UnitId, ...]]:
    """With the procedure and the siblings that it reaches."""
    if unit.host is None or unit_kind(db, unit.host) in ("module", "submodule"):
        return (), ()
    reached, found = [unit], {}
    for caller in reached:
        usage = unit_usage(db, caller)
        found.update({v.name: v for v in usage.variables if v.owner.unit == unit.host and not is_global(v)})
        reached += [callee for callee in usage.internal_callees if callee not in reached]
    return tuple(found[name] for name in sorted(found)), tuple(reached)


def capture_type(ctx: Context, variable: Variable) -> ir.Type:
    """An array comes with a descriptor, since the variables in its bounds may have changed."""
    if variable.rank and not variable.is_indirect:
        return descriptor_type(ctx, variable.type, variable.rank)
    stored = stored_type(ctx, variable)
    return stored if isinstance(stored, ir.Box) and not variable.is_indirect else ir.Ref(stored)
