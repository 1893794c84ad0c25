"""Chooses the rule for a typed expression. Other files reach it through the `Context`.

`value` gives a scalar as one IR value, and `elements` gives an array as a rule for one element. An elemental
operation on arrays needs no rules of its own: its operands are replaced by their values at one position, and
the result is lowered as a scalar. Scalar operands are computed once, before the loops.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.expr import (
    arrays,
    assumed_rank,
    calls,
    constants,
    constructors,
    designators,
    hoisting,
    operations,
    procedure_values,
    results,
    scalars,
)
from compiler_core.lower.expr.trees import Addressed, Computed, Held, is_elemental, with_operands
from compiler_core.lower.intrinsics import functions, host_functions
from compiler_core.lower.intrinsics.rules import require_present
from compiler_core.lower.storage import Place, Register
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed
from compiler_core.sema.typed import Expr
from compiler_core.sema.types import character


def value(ctx: Context, expr: Expr) -> Value:
    if expr.rank:
        ctx.refuse("an array stands where a scalar is expected")
    b = ctx.b
    if typed.has_assumed_rank(expr):
        ctx.refuse("this use of a variable of assumed rank is not supported")
    if expr.type.category == "procedure":
        procedure_values.require_reachable(ctx, expr)
    match expr:
        case typed.ProcedureValue():
            return procedure_values.value(ctx, expr)
        case typed.IntrinsicCall() if assumed_rank.is_inquiry(expr):
            return assumed_rank.inquiry(ctx, expr).at(())
        case Computed():
            return expr.value
        case typed.Const() if expr.type.category == "character":
            return constants.read_only(ctx, replace(expr, type=character(len(str(expr.value)))))
        case typed.Const():
            type_ = ir.I1 if expr.type.category == "logical" else scalar_type(ctx, expr.type)
            return b.constant(constants.literal(expr), type_)
        case typed.Var() if isinstance(storage := ctx.storage_of(expr.variable), Register):
            return storage.value
        case typed.Var() | typed.Index() | typed.Field() | typed.Substring() | Addressed():
            entity = typed.named_entity(expr.base if isinstance(expr, typed.Index) else expr)
            return scalars.load(ctx, designators.address(ctx, expr), f"{entity.name}.value" if entity else "")
        case typed.Unary():
            return operations.unary(ctx, expr)
        case typed.Binary():
            return operations.binary(ctx, expr.operator, value(ctx, expr.left), value(ctx, expr.right))
        case typed.ComplexPart():
            return b.complex_part(value(ctx, expr.base), int(expr.imaginary))
        case typed.IntrinsicCall():
            return functions.scalar_value(ctx, expr)
        case typed.Call() if host_functions.is_served(ctx, expr):
            return host_functions.extension(ctx, expr)
        case typed.Call():
            return results.scalar(ctx, expr)
        case typed.Let():
            arguments = [Register(value(ctx, given)) for given in expr.values]
            return value(ctx.binding(dict(zip(expr.dummies, arguments, strict=True))), expr.body)
        case typed.StructureConstructor():
            return constructors.structure(ctx, expr)
    ctx.refuse(expr.type.reason or "this kind of expression is not supported")


def place(ctx: Context, expr: Expr) -> Place:
    if isinstance(expr, typed.ArrayConstructor):
        return constructors.array(ctx, expr)
    return results.place(ctx, expr) if isinstance(expr, typed.Call) else hoisting.snapshot(ctx, expr)


def elements(ctx: Context, expr: Expr) -> Elements:
    """A scalar gives the same value for every position, and has no extents."""
    if not expr.rank:
        only = value(ctx, expr)
        return Elements((), lambda _: only)
    if is_elemental(expr):
        return _elemental(ctx, expr)
    match expr:
        case Held():
            return arrays.place_elements(ctx, expr.place)
        case typed.Var() | typed.Index() | typed.Field() | typed.Substring() | typed.Const():
            return arrays.loaded(ctx, designators.addresses(ctx, expr))
        case typed.IntrinsicCall() if assumed_rank.is_inquiry(expr):
            return assumed_rank.inquiry(ctx, expr)
        case typed.IntrinsicCall():
            return functions.array_value(ctx, expr)
        case typed.ArrayConstructor() | typed.Call():
            return arrays.place_elements(ctx, ctx.array_place(expr))
    ctx.refuse("this kind of array expression is not supported")


def _elemental(ctx: Context, expr: Expr) -> Elements:
    if isinstance(expr, typed.Call):
        extents, call_at = calls.elemental(ctx, expr, partial(elements, ctx), Computed)
        return Elements(extents, lambda position: value(ctx, call_at(position)))
    for operand in typed.operands(expr):
        if operand.rank not in (0, expr.rank):
            ctx.refuse("the arguments of an elemental procedure differ in rank")
    if isinstance(expr, typed.IntrinsicCall):
        require_present(ctx, expr)
    operands = {id(operand): elements(ctx, operand) for operand in typed.operands(expr)}

    def at(position: Position) -> Value:
        def element(operand: Expr) -> Expr:
            return Computed(operand.type, 0, operands[id(operand)].at(position))

        return value(ctx, with_operands(expr, element))

    return Elements(arrays.common_extents(*operands.values()), at)
