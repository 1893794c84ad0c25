"""A procedure that is passed or pointed to, as the word that `indirect.py` describes.

Where the procedure does not take its arguments as an indirect call gives them, the word leads to an
*adapter*: a small function that converts them, and loads the host's variables from the closure.
"""

from __future__ import annotations

from collections.abc import Sequence

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context
from compiler_core.lower.expr import actuals, calls, indirect, scalars
from compiler_core.lower.expr.trees import Addressed
from compiler_core.lower.mangling import procedure_symbol
from compiler_core.lower.types import parameter_type, scalar_type
from compiler_core.pft.nodes import UnitId
from compiler_core.sema.arguments import Actual
from compiler_core.sema.intrinsic_calls import intrinsic_call
from compiler_core.sema.symbols import IntrinsicProcedure, Procedure, Signature
from compiler_core.sema.typed import Expr, ProcedureValue, Var, named_entity
from compiler_core.sema.types import COMPLEX, DOUBLE, INTEGER, PROCEDURE, REAL, Type, character
from compiler_core.spec.intrinsics import FUNCTIONS

_SPECIFICS: dict[Type, str] = {
    REAL: "abs acos aint alog alog10 amod anint asin atan atan2 cos cosh dim dprod exp nint "
    "sign sin sinh sqrt tan tanh",
    DOUBLE: "dabs dacos dasin datan datan2 dcos dcosh ddim dexp dint dlog dlog10 dmod dnint dsign dsin dsinh "
    "dsqrt dtan dtanh idnint",
    COMPLEX: "aimag cabs ccos cexp clog conjg csin csqrt",
    INTEGER: "iabs idim isign mod",
    character(None): "index len",
}
"""The intrinsics that may be passed, by the type of their arguments."""


def _address(ctx: Context, symbol: str, parameters: Sequence[ir.Type], returns: ir.Type | None) -> Value:
    ctx.b.declare(symbol, parameters, returns)
    address = ctx.b.value("fir.address_of", ir.Function(tuple(parameters), returns), symbol=symbol)
    return ctx.b.convert(address, ir.CODE)


def _intrinsic(ctx: Context, name: str) -> Value:
    type_ = next((type_ for type_, names in _SPECIFICS.items() if name in names.split()), None)
    if type_ is None or name not in FUNCTIONS:
        ctx.refuse(f"the intrinsic `{name}` cannot be passed or pointed to")
    element, row = scalar_type(ctx, type_), FUNCTIONS[name]
    passed = ir.Ref(element) if ir.has_static_size(element) else ir.Box(element)
    parameters = [Value(passed, keyword) for keyword in row.keywords[: row.required]]
    arguments = [Actual(None, Addressed(type_, 0, parameter)) for parameter in parameters]
    call = ctx.valid(intrinsic_call(row, arguments, ctx.typer.record_of, ctx.typer.scope.kinds))
    symbol, returns = f"omp_lsp.intrinsic.{name}", scalar_type(ctx, call.type)
    with ctx.b.function(symbol, parameters, returns, ctx.device_type):
        ctx.b.return_(scalars.stored_value(ctx, call))
    return _address(ctx, symbol, [passed] * len(parameters), returns)


def _closure_type(ctx: Context, unit: UnitId) -> ir.RecordType:
    """A record cannot hold a `!fir.ref`, so addresses are kept without their types."""
    types = {v.name: convention.capture_type(ctx, v) for v in convention.captures(ctx.db, unit)}
    captured = [(f"host.{name}", t if isinstance(t, ir.Box) else ir.CODE) for name, t in types.items()]
    return ir.RecordType(f"{procedure_symbol(ctx.db, unit)}.closure", (("code", ir.CODE), *captured))


def _parameter_types(ctx: Context, signature: Signature) -> list[ir.Type]:
    return [parameter_type(ctx, dummy) for dummy in convention.data_dummies(ctx, signature)]


def _code(ctx: Context, procedure: Procedure) -> Value:
    b, callee = ctx.b, calls.definition(ctx, procedure, ctx.typer.program.signature(procedure))
    own, returns = _parameter_types(ctx, callee.signature), convention.result_type(ctx, callee.signature)
    given = _parameter_types(ctx, indirect.with_described_strings(callee.signature))
    closure = (
        _closure_type(ctx, callee.unit) if callee.unit and convention.captures(ctx.db, callee.unit) else None
    )
    if callee.unit and given == own and not closure:
        ctx.collected.callees[callee.unit] = None
        return _address(ctx, callee.symbol, own, returns)
    symbol, parameters = f"{callee.symbol}.adapter", [Value(type_, "argument") for type_ in given]
    parameters += [Value(ir.CODE, "closure")] * bool(closure)
    with b.function(symbol, parameters, returns, ctx.device_type):
        values = [b.convert(parameter, type_) for parameter, type_ in zip(parameters, own, strict=False)]
        for variable in convention.captures(ctx.db, callee.unit) if closure and callee.unit else ():
            assert closure
            kept = b.load(b.field(b.convert(parameters[-1], ir.Ref(closure)), f"host.{variable.name}"))
            values.append(b.convert(kept, convention.capture_type(ctx, variable)))
        b.return_(*calls.direct(ctx, callee, values, returns).results)
    return _address(ctx, symbol, [parameter.type for parameter in parameters], returns)


def closure(ctx: Context, unit: UnitId) -> Value:
    """Of an internal procedure. Its host makes it on entry, so it lasts as long as the variables in it."""
    b, type_ = ctx.b, _closure_type(ctx, unit)
    record = b.alloca(type_, f"{unit.name}.closure")
    b.store(_code(ctx, Procedure(unit.name, unit)), b.field(record, "code"))
    for variable in convention.captures(ctx.db, unit):
        field = b.field(record, f"host.{variable.name}")
        b.store(b.convert(actuals.host_variable(ctx, variable), ir.pointee(field.type)), field)
    return indirect.negated(ctx, record)


def value(ctx: Context, expr: ProcedureValue) -> Value:
    procedure = expr.procedure
    if procedure is None:
        return ctx.b.zero(ir.CODE)
    if isinstance(procedure, IntrinsicProcedure):
        return _intrinsic(ctx, procedure.name)
    if procedure.unit and convention.captures(ctx.db, procedure.unit):
        if ctx.in_target:
            ctx.refuse(f"`{procedure.name}` uses its host's variables, so a target region cannot pass it")
        return ctx.value(Var(PROCEDURE, 0, convention.closure_variable(procedure.unit)))
    return _code(ctx, procedure)


def require_reachable(ctx: Context, holder: Expr) -> None:
    """The address of a host's function means nothing to a device."""
    entity = named_entity(holder)
    is_own = isinstance(holder, Var) and not holder.variable.is_static and holder.variable in ctx.storage
    if entity and not is_own and (ctx.side == "device" or ctx.in_target):
        ctx.refuse(f"`{entity.name}` may hold a procedure of the host, which a device cannot call")
