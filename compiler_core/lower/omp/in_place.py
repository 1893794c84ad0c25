"""Reduces a large array on a device without a copy for each thread.

A GPU runs hundreds of thousands of threads, and has no room for as many copies of a histogram. If a loop does
nothing to the array but apply the reduction's operator to single elements, as in `h(k) = h(k) + w`, each such
statement can update the original atomically. A small array keeps its copies, since all threads would queue
for the same few elements. Where only the run knows the size, each statement has both forms.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from math import prod

from compiler_core.ir import sizes
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context, InPlace
from compiler_core.lower.expr import designators
from compiler_core.lower.omp import atomics
from compiler_core.lower.stmt import assignments
from compiler_core.lower.storage import ArrayPlace, Storage, Unavailable, contiguous_array
from compiler_core.lower.types import scalar_type
from compiler_core.openmp.leaves import base_name
from compiler_core.openmp.sharing import Reduction
from compiler_core.pft import nodes as pft
from compiler_core.sema import typed
from compiler_core.sema.mentions import Statement, mentions, nodes_in, statement_of
from compiler_core.sema.symbols import Variable, as_variable
from compiler_core.sema.typed import (
    Binary,
    Call,
    Const,
    Expr,
    Index,
    IntrinsicCall,
    Unary,
    Var,
    constant_shape,
)
from compiler_core.sema.usage import variables_of
from compiler_core.syntax import statements as stmt
from compiler_core.syntax.expressions import Apply, Name
from compiler_core.syntax.tree import walk

_LARGEST_COPY = 2048
"""Bytes."""
_SAME_SCOPE = pft.DoConstruct | pft.IfConstruct | pft.Branch


def is_possible(ctx: Context, reduction: Reduction, loop: pft.Body) -> bool:
    variable = reduction.variable
    if ctx.side != "device" or not variable.rank or variable.type.category not in ("integer", "real"):
        return False
    shape = constant_shape(variable)
    is_small = shape is not None and prod(shape) <= _most_elements(ctx, variable)
    return not is_small and variable.form != "assumed-size" and _only_updates(ctx, reduction, loop)


def _most_elements(ctx: Context, variable: Variable) -> int:
    return _LARGEST_COPY // sizes.layout_of(scalar_type(ctx, variable.type)).size


def _only_updates(ctx: Context, reduction: Reduction, nodes: Iterable[Statement]) -> bool:
    variable = reduction.variable

    def is_harmless(node: Statement) -> bool:
        if not isinstance(node, pft.Simple | _SAME_SCOPE):
            return not any(variable in variables_of(ctx.typer, inner) for inner in nodes_in([node]))
        if not (uses := _uses_of_values(ctx, variable, statement_of(node))):
            return all(map(is_harmless, pft.nested_in(node)))
        return uses == 2 and isinstance(node, pft.Simple) and _is_update(ctx, reduction, node.stmt)

    return all(map(is_harmless, nodes))


def _uses_of_values(ctx: Context, variable: Variable, statement: stmt.Stmt | None) -> int:
    """How often the statement names the array, other than to ask for its bounds."""
    named = sum(ctx.typer.scope.resolve(mention.name.id) == variable for mention in mentions(statement))
    if not (named and statement):
        return 0
    # An array of constant shape gets no storage, so only a constant can answer for it.
    answer = Const | IntrinsicCall if constant_shape(variable) is None else Const
    for part in walk(statement):
        match part:
            case Apply(Name("size" | "lbound" | "ubound"), (Name(name), *_)):
                is_about_it = ctx.typer.scope.resolve(name) == variable
                named -= is_about_it and isinstance(ctx.typer.expr(part), answer)
    return named


def _is_update(ctx: Context, reduction: Reduction, statement: stmt.Stmt) -> bool:
    action, variable = stmt.action_of(statement), reduction.variable
    if not isinstance(action, stmt.Assignment):
        return False
    target, value = ctx.typer.expr(action.target), ctx.typer.expr(action.value)
    whole = Var(variable.type, variable.rank, variable)
    return (
        isinstance(target, Index)
        and target.base == whole
        and not target.rank
        and not any(isinstance(part, Call) for part in typed.walk(target))
        and _applies(reduction.operator, target, value)
    )


def _applies(operator: str, element: Expr, value: Expr) -> bool:
    """Whether the value is the element combined with something, by this operator alone."""
    operator = "+" if operator == "-" else operator
    match value:
        case _ if value.type.category != element.type.category:
            return False
        case Unary(operator="()" | "convert"):
            return _applies(operator, element, value.operand)
        case Binary(operator="-") if operator == "+":
            return _applies(operator, element, value.left)
        case Binary() if value.operator == operator:
            return _applies(operator, element, value.left) or _applies(operator, element, value.right)
        case IntrinsicCall() if value.name == operator:
            return any(_applies(operator, element, argument) for argument in filter(None, value.arguments))
    return value == element


def copy_if_small(ctx: Context, variable: Variable) -> tuple[Storage, InPlace]:
    b, original = ctx.b, designators.dereferenced(ctx, ctx.storage_of(variable))
    assert isinstance(original, ArrayPlace)
    if constant_shape(variable) is not None:
        return Unavailable(f"`{variable.name}` is reduced in place"), InPlace(original, None)
    most, element = _most_elements(ctx, variable), original.element_type
    room = b.alloca(ir.Array((most,), element), variable.name)
    data = b.convert(room, ir.Ref(ir.Array((None,) * variable.rank, element)))
    count = reduce(lambda left, right: b.arithmetic("*", left, right), original.extents)
    copy = contiguous_array(b, data, original.extents, original.lowers)
    return copy, InPlace(original, b.compare("<=", count, most))


def assignment(ctx: Context, statement: stmt.Assignment) -> None:
    """Any assignment in a loop that reduces in place."""
    variable = as_variable(ctx.typer.scope.resolve(base_name(statement.target) or ""))
    if variable is None or variable not in ctx.in_place:
        assignments.assignment_statement(ctx, statement)
        return
    original, has_copy = ctx.in_place[variable]
    if has_copy is None:
        atomics.update(ctx.binding({variable: original}), statement)
        return
    with ctx.b.if_(has_copy) as choice:
        assignments.assignment_statement(ctx, statement)
    with ctx.b.else_(choice):
        atomics.update(ctx.binding({variable: original}), statement)
