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
from compiler_core.sema.mentions import Statement, mentions, nodes_in
from compiler_core.sema.symbols import Variable, as_variable
from compiler_core.sema.typed import Binary, Call, Expr, Index, IntrinsicCall, Var, constant_shape, walk
from compiler_core.sema.usage import variables_of
from compiler_core.syntax import statements as stmt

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
    def names_it(node: Statement) -> bool:
        return reduction.variable in variables_of(ctx.typer, node)

    def is_harmless(node: Statement) -> bool:
        if isinstance(node, pft.Simple):
            return not names_it(node) or _is_update(ctx, reduction, node.stmt)
        if isinstance(node, _SAME_SCOPE):
            return not names_it(node) and all(map(is_harmless, pft.nested_in(node)))
        return not any(map(names_it, nodes_in([node])))

    return all(map(is_harmless, nodes))


def _is_update(ctx: Context, reduction: Reduction, statement: stmt.Stmt) -> bool:
    action, variable = stmt.action_of(statement), reduction.variable
    if not isinstance(action, stmt.Assignment):
        return False
    target, value = ctx.typer.expr(action.target), ctx.typer.expr(action.value)
    whole = Var(variable.type, variable.rank, variable)
    is_element = isinstance(target, Index) and target.base == whole and not target.rank
    written = sum(mention.name.id == variable.name for mention in mentions(statement))
    return (
        is_element
        and written == 2
        and sum(isinstance(part, Var) and part.variable == variable for part in walk(value)) == 1
        and not any(isinstance(part, Call) for part in walk(target))
        and _applies(reduction.operator, target, value)
    )


def _applies(operator: str, element: Expr, value: Expr) -> bool:
    """Whether the value is the element combined with something, by this operator alone."""
    operator = "+" if operator == "-" else operator
    match value:
        case _ if value.type != element.type:
            return False
        case Binary(operator="-") if operator == "+":
            return _applies(operator, element, value.left)
        case Binary() if value.operator == operator:
            return _applies(operator, element, value.left) or _applies(operator, element, value.right)
        case IntrinsicCall() if value.name == operator:
            return element in value.arguments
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
