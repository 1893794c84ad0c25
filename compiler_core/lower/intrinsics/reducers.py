"""The operations that reduce many values to one, for array intrinsics and OpenMP reductions alike."""

from __future__ import annotations

import math

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import operations

_NUMBERS = ("integer", "real", "complex")
CATEGORIES = {
    **dict.fromkeys(("+", "*"), _NUMBERS),
    **dict.fromkeys(("max", "min"), ("integer", "real")),
    **dict.fromkeys(("iand", "ior", "ieor"), ("integer",)),
    **dict.fromkeys((".and.", ".or.", ".eqv.", ".neqv."), ("logical",)),
}
"""The types that each reducer takes."""

_INTEGER_OPERATIONS = {"max": "maxsi", "min": "minsi", "iand": "andi", "ior": "ori", "ieor": "xori"}
_IDENTITIES = {"*": 1, "iand": -1, ".and.": 1, ".eqv.": 1}


def identity(ctx: Context, reducer: str, type_: ir.Type) -> Value:
    if reducer not in ("max", "min"):
        return ctx.b.constant(_IDENTITIES.get(reducer, 0), type_)
    if isinstance(type_, ir.Integer):
        return ctx.b.number(2 ** (type_.bits - 1) - (reducer == "min"), type_)
    return ctx.b.number(math.inf if reducer == "min" else -math.inf, type_)


def combine(ctx: Context, reducer: str, left: Value, right: Value) -> Value:
    if reducer not in _INTEGER_OPERATIONS:
        return operations.binary(ctx, reducer, left, right)
    name = f"{reducer}numf" if isinstance(left.type, ir.Float) else _INTEGER_OPERATIONS[reducer]
    return ctx.b.binary(f"arith.{name}", left, right)
