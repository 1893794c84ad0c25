"""A procedure's calling convention: Flang's, with its host's variables as further arguments."""

from __future__ import annotations

from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.storage import is_global
from compiler_core.lower.types import require_ordinary, scalar_type, stored_type
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database, query
from compiler_core.sema.symbols import Signature, Unknown, Variable
from compiler_core.sema.usage import unit_usage


def data_dummies(ctx: Context, signature: Signature) -> list[Variable]:
    for dummy in signature.dummies:
        if not isinstance(dummy, Variable):
            ctx.refuse(
                dummy.reason
                if isinstance(dummy, Unknown)
                else f"the dummy procedure `{dummy.name}` is not supported"
            )
    return [dummy for dummy in signature.dummies if isinstance(dummy, Variable)]


def result_type(ctx: Context, signature: Signature) -> ir.Type | None:
    """A result that has no constant size is allocated by the function, which returns its descriptor."""
    result = signature.result
    if result is None:
        return None
    require_ordinary(ctx, result.type)
    stored = stored_type(ctx, result)
    if result.is_indirect or (ir.has_static_size(stored) and not isinstance(stored, ir.Box)):
        return stored
    return ir.Box(ir.Heap(stored.element if isinstance(stored, ir.Box) else stored))


@query
def captures(db: Database, unit: UnitId) -> tuple[Variable, ...]:
    """The host's local variables that an internal procedure uses, itself or through its siblings."""
    if unit.host is None or unit_kind(db, unit.host) in ("module", "submodule"):
        return ()
    reached, found = [unit], {}
    for caller in reached:
        usage = unit_usage(db, caller)
        found.update({v.name: v for v in usage.variables if v.owner.unit == unit.host and not is_global(v)})
        reached += [callee for callee in usage.internal_callees if callee not in reached]
    return tuple(found[name] for name in sorted(found))


def capture_type(ctx: Context, variable: Variable) -> ir.Type:
    """An array comes with a descriptor, since the variables in its bounds may have changed."""
    if variable.rank and not variable.is_indirect:
        return ir.Box(ir.Array((None,) * variable.rank, scalar_type(ctx, variable.type)))
    stored = stored_type(ctx, variable)
    return stored if isinstance(stored, ir.Box) and not variable.is_indirect else ir.Ref(stored)
