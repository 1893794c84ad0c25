"""Evaluates parts of an expression ahead, and gives the expression with their values in their place.

Lowering may then read it several times, for its shape, length, bounds and elements, and repeat no call.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from compiler_core.lower import expressions
from compiler_core.lower.context import Context
from compiler_core.lower.expr import arrays, calls, constructors, designators
from compiler_core.sema import typed
from compiler_core.sema.typed import Expr


def value(ctx: Context, expr: Expr) -> Expr:
    """All of it, as it is now."""
    if isinstance(expr, typed.Const | arrays.Held | expressions.Computed):
        return expr
    if not expr.rank:
        return expressions.Computed(expr.type, 0, expressions.value(ctx, expr))
    if isinstance(expr, typed.ArrayConstructor):
        return arrays.Held(expr.type, expr.rank, constructors.array(ctx, expr))
    return arrays.Held(expr.type, expr.rank, arrays.snapshot(ctx, expr))


def _with_parts(node: Any, change: Callable[[Expr], Expr]) -> Any:
    """A copy of a node with each expression that is directly inside it changed."""

    def changed(part: object) -> object:
        if isinstance(part, tuple):
            return tuple(map(changed, part))
        if isinstance(part, typed.Triplet):
            return _with_parts(part, change)
        return change(part) if isinstance(part, Expr) else part

    return replace(node, **{name: changed(getattr(node, name)) for name in node.__match_args__})


def called(ctx: Context, expr: Expr) -> Expr:
    """Its functions, but for pure elemental ones of arrays, which are left to each element."""
    if not any(isinstance(part, typed.Call) for part in typed.walk(expr)):
        return expr
    if typed.returns_pointer(expr) and not expr.rank:
        return designators.Addressed(expr.type, 0, designators.address(ctx, expr))
    if isinstance(expr, typed.Call) and expr.rank and not arrays.is_elemental(expr):
        return arrays.Held(expr.type, expr.rank, calls.array_result(ctx, expr))
    is_taken_whole = (
        not (expr.rank and arrays.is_pure(expr))
        if isinstance(expr, typed.Call)
        else isinstance(expr, typed.ArrayConstructor | typed.StructureConstructor | typed.Let)
    )
    if is_taken_whole:
        return value(ctx, expr)
    inner: Expr = _with_parts(expr, partial(called, ctx))
    return inner


def subscripts(ctx: Context, designator: Expr) -> Expr:
    """Those of a designator, with its vector subscripts."""
    if not isinstance(designator, typed.Index | typed.Field | typed.Substring | typed.ComplexPart):
        return designator
    base = designator.base
    fixed: Expr = _with_parts(designator, lambda part: (subscripts if part is base else value)(ctx, part))
    return fixed
