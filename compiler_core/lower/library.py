"""Calls of the routines in `library.f90`, which are lowered like the user's own and so run on any device."""

from __future__ import annotations

from pathlib import Path

from compiler_core.ir import Op, Value
from compiler_core.ir import types as ir
from compiler_core.lower import convention
from compiler_core.lower.context import Context
from compiler_core.lower.mangling import procedure_symbol
from compiler_core.lower.types import parameter_type
from compiler_core.pft.nodes import UnitId
from compiler_core.sema.program import unit_signature

_SOURCE = Path(__file__).with_name("library.f90")
MODULE = UnitId(_SOURCE, ("omp_lsp",), (0,))


def call(ctx: Context, name: str, *values: Value) -> Op:
    """Converts each value to the type of its dummy."""
    unit = UnitId(_SOURCE, ("omp_lsp", name), (0, 0))
    signature = unit_signature(ctx.db, unit)
    assert signature is not None
    pairs = zip(convention.data_dummies(ctx, signature), values, strict=True)
    arguments = [ctx.b.convert(value, parameter_type(ctx, dummy)) for dummy, value in pairs]
    ctx.collected.callees[unit] = None
    return ctx.b.call(procedure_symbol(ctx.db, unit), arguments, convention.result_type(ctx, signature))


def in_double(ctx: Context, name: str, number: Value, *others: Value) -> Value:
    """A routine of double precision, for a number that has no more. A result of its sort gets its kind."""
    part = number.type.part if isinstance(number.type, ir.Complex) else number.type
    if part not in (ir.F32, ir.F64):
        ctx.refuse("this operation supports only the kinds 4 and 8")
    result = call(ctx, name, number, *others).result
    return ctx.b.convert(result, number.type) if type(result.type) is type(number.type) else result
