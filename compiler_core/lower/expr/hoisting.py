"""Evaluates parts of an expression ahead, and gives the expression with their values in their place.

A rule may read an expression several times: for its shape, length, bounds and elements. Fortran calls each
function once. So `calls` turns `a(f(i), :)` into `a(Computed, :)`, which is safe to read again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, designators, strings
from compiler_core.lower.expr.trees import Addressed, Computed, Held, has_effects, is_elemental, is_pure
from compiler_core.lower.storage import ArrayPlace
from compiler_core.lower.types import scalar_type
from compiler_core.sema import typed
from compiler_core.sema.typed import Expr


def value(ctx: Context, expr: Expr) -> Expr:
    """All of it, as it is now."""
    if isinstance(expr, typed.Const | Held | Computed):
        return expr
    if not expr.rank:
        return Computed(expr.type, 0, ctx.value(expr))
    if isinstance(expr, typed.ArrayConstructor):
        return Held(expr.type, expr.rank, ctx.array_place(expr))
    return Held(expr.type, expr.rank, snapshot(ctx, expr))


def _with_parts(node: Any, change: Callable[[Expr], Expr]) -> Any:
    """A copy of a node with each expression that is directly inside it changed."""

    def changed(part: object) -> object:
        if isinstance(part, tuple):
            return tuple(map(changed, part))
        if isinstance(part, typed.Triplet):
            return _with_parts(part, change)
        return change(part) if isinstance(part, Expr) else part

    return replace(node, **{name: changed(getattr(node, name)) for name in node.__match_args__})


def calls(ctx: Context, expr: Expr) -> Expr:
    """Its functions, but for pure elemental ones of arrays, which are left to each element."""
    if not any(isinstance(part, typed.Call) for part in typed.walk(expr)):
        return expr
    if typed.returns_pointer(expr) and not expr.rank:
        return Addressed(expr.type, 0, designators.address(ctx, expr))
    if isinstance(expr, typed.Call) and expr.rank and not is_elemental(expr):
        return Held(expr.type, expr.rank, ctx.array_place(expr))
    is_taken_whole = (
        not (expr.rank and is_pure(expr))
        if isinstance(expr, typed.Call)
        else isinstance(expr, typed.ArrayConstructor | typed.StructureConstructor | typed.Let)
    )
    if is_taken_whole:
        return value(ctx, expr)
    inner: Expr = _with_parts(expr, partial(calls, ctx))
    return inner


def subscripts(ctx: Context, designator: Expr) -> Expr:
    """Those of a designator, with its vector subscripts."""
    if not isinstance(designator, typed.Index | typed.Field | typed.Substring | typed.ComplexPart):
        return designator
    base = designator.base
    fixed: Expr = _with_parts(designator, lambda part: (subscripts if part is base else value)(ctx, part))
    return fixed


def snapshot(ctx: Context, expr: Expr, hint: str = "value") -> ArrayPlace:
    """A copy on the stack."""
    element, length = scalar_type(ctx, expr.type), None
    if element == ir.Char(None) and not (isinstance(expr, typed.Call) and has_effects(expr)):
        expr = calls(ctx, expr)
        length = strings.length(ctx, expr)
    values = ctx.elements(expr)
    place = arrays.on_stack(ctx, element, values.extents, hint, length)
    arrays.copy(ctx, values, designators.place_addresses(ctx, place))
    return place
