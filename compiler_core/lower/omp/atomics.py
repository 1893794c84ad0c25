"""`atomic` constructs.

The parts of the expression that do not use the atomic variable are computed first, and only the rest goes
inside `omp.atomic.update`. A comparison, `if (x < e) x = e`, is the update `x = merge(e, x, x < e)`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from compiler_core.ir import Value
from compiler_core.ir import types as ir
from compiler_core.lower.context import Context
from compiler_core.lower.expr import assignment, designators, scalars
from compiler_core.lower.expr.trees import Computed, is_designator, with_operands
from compiler_core.openmp.leaves import words
from compiler_core.pft import nodes as pft
from compiler_core.records import immutable
from compiler_core.sema.typed import Expr, IntrinsicCall, walk
from compiler_core.sema.types import LOGICAL
from compiler_core.syntax import statements as stmt

_ORDERS = ("seq_cst", "acq_rel", "acquire", "release", "relaxed")
# What each operation can order, where the directive asks for more.
_WEAKER = {("read", "acq_rel"): "acquire", ("write", "acq_rel"): "release", ("update", "acq_rel"): "seq_cst"}
_WEAKER |= {("update", "acquire"): "seq_cst", ("read", "release"): "seq_cst", ("write", "acquire"): "seq_cst"}


@immutable
class _Step:
    """An assignment. A conditional one has become `merge(value, target, condition)`."""

    target: Expr
    value: Expr
    otherwise: _Step | None = None
    """What the `else` of a comparison does."""


def _assignment(ctx: Context, statement: stmt.Stmt) -> _Step:
    if not isinstance(statement, stmt.Assignment):
        ctx.refuse("this form of `atomic` is not supported")
    target, value = (ctx.valid(ctx.typer.expr(side)) for side in (statement.target, statement.value))
    if target.rank or value.rank or not (target.type.is_numeric or target.type.category == "logical"):
        ctx.refuse("`atomic` needs a scalar number or logical variable")
    if not is_designator(target):
        ctx.refuse("`atomic` needs a variable")
    return _Step(target, value)


def _conditional(ctx: Context, test: Expr, step: _Step) -> _Step:
    value = ctx.typer.converted(step.value, step.target.type)
    return _Step(step.target, IntrinsicCall(step.target.type, 0, "merge", (value, step.target, test)))


def _step(ctx: Context, node: pft.Executable) -> _Step:
    match node:
        case pft.Simple(stmt=stmt.IfStatement(condition, action)):
            return _conditional(ctx, ctx.typer.logical(condition), _assignment(ctx, action))
        case pft.Simple():
            return _assignment(ctx, node.stmt)
        case pft.IfConstruct(
            branches=(pft.Branch(stmt=stmt.IfThen(condition), body=(pft.Simple() as then,)), *rest)
        ):
            step = _conditional(ctx, ctx.typer.logical(condition), _assignment(ctx, then.stmt))
            match rest:
                case []:
                    return step
                case [pft.Branch(stmt=stmt.Else(None), body=(pft.Simple() as otherwise,))]:
                    return replace(step, otherwise=_assignment(ctx, otherwise.stmt))
    ctx.refuse("this form of `atomic` is not supported")


def _of_old_value(ctx: Context, expr: Expr, variable: Expr) -> Callable[[Value], Expr]:
    """Computes now what does not depend on the variable, and gives the rest as a function of its value."""
    if expr == variable:
        return lambda old: Computed(expr.type, 0, scalars.from_memory(ctx, old))
    if variable not in walk(expr):
        computed = Computed(expr.type, 0, ctx.value(expr))
        return lambda _: computed
    parts: dict[int, Callable[[Value], Expr]] = {}

    def prepare(operand: Expr) -> Expr:
        parts[id(operand)] = _of_old_value(ctx, operand, variable)
        return operand

    if with_operands(expr, prepare) is expr:
        ctx.refuse("this use of the atomic variable is not supported")
    return lambda old: with_operands(expr, lambda operand: parts[id(operand)](old))


def _modification(
    ctx: Context, step: _Step, address: Value
) -> tuple[Callable[[str | None], None], Callable[[Value], Expr]]:
    """How to emit the operation, once its operands are computed, and its new value given the old one."""
    b, type_ = ctx.b, ir.pointee(address.type)
    new = _of_old_value(ctx, ctx.valid(ctx.typer.converted(step.value, step.target.type)), step.target)
    if step.target not in walk(step.value):
        value = b.convert(ctx.value(new(address)), type_)

        def write(order: str | None) -> None:
            b.op("omp.atomic.write", address=address, value=value, memory_order=_order("write", order))

        return write, new

    def update(order: str | None) -> None:
        with b.atomic_update(address, _order("update", order)) as op:
            b.yield_(b.convert(ctx.value(new(op.arguments[0])), type_))

    return update, new


def _order(operation: str, asked: str | None) -> str | None:
    return _WEAKER.get((operation, asked or ""), asked)


def _deliver(ctx: Context, step: _Step, variable: Expr, value: Value) -> None:
    assignment.assign(
        ctx,
        step.target,
        ctx.typer.converted(_of_old_value(ctx, step.value, variable)(value), step.target.type),
    )


def _capture(ctx: Context, steps: Sequence[_Step], order: str | None) -> None:
    b = ctx.b
    reads_first = len(steps) == 2 and steps[1].target in walk(steps[0].value) and not steps[0].otherwise
    change = steps[-1] if reads_first else steps[0]
    read = change.otherwise or steps[0 if reads_first else -1]
    if len(steps) + bool(change.otherwise) != 2 or change.target not in walk(read.value):
        ctx.refuse("this form of `atomic capture` is not supported")
    address = designators.address(ctx, change.target)
    (modify, new), seen = _modification(ctx, change, address), b.alloca(ir.pointee(address.type), "captured")
    # MLIR has no read after a write, so the old value is always the one captured.
    with b.construct("omp.atomic.capture", memory_order=order):
        b.op("omp.atomic.read", destination=seen, address=address)
        modify(None)
    old = b.load(seen)
    if not change.otherwise:
        _deliver(ctx, read, change.target, old if reads_first else ctx.value(new(old)))
        return
    merge = new(old)
    assert isinstance(merge, IntrinsicCall) and merge.arguments[2]
    failed = b.binary("arith.xori", ctx.value(ctx.typer.converted(merge.arguments[2], LOGICAL)), 1)
    with b.if_(failed):
        _deliver(ctx, read, change.target, old)


def update(ctx: Context, statement: stmt.Assignment) -> None:
    step = _assignment(ctx, statement)
    _modification(ctx, step, designators.address(ctx, step.target))[0](None)


def atomic(ctx: Context, node: pft.OmpConstruct) -> None:
    names = [clause.name for clause in node.stmt.clauses]
    if (fail := node.stmt.clause("fail")) and words(fail.args) != ["relaxed"]:
        names.insert(0, "seq_cst")  # One order serves whether the comparison holds or fails.
    order = next((name for name in (*names, *sorted(ctx.typer.scope.requirements)) if name in _ORDERS), None)
    steps = list(map(partial(_step, ctx), node.body))
    if "capture" in names:
        _capture(ctx, steps, order)
    elif len(steps) != 1 or steps[0].otherwise:
        ctx.refuse("`atomic` needs one assignment")
    elif "read" not in names:
        _modification(ctx, steps[0], designators.address(ctx, steps[0].target))[0](order)
    else:
        address = designators.address(ctx, steps[0].value)
        seen = ctx.b.alloca(ir.pointee(address.type), "read")
        ctx.b.op("omp.atomic.read", destination=seen, address=address, memory_order=_order("read", order))
        _deliver(ctx, steps[0], steps[0].value, ctx.b.load(seen))
