"""`do concurrent` and `forall`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from compiler_core.ir import Label, Value
from compiler_core.lower import (
    aliasing,
    arrays,
    assignments,
    control,
    designators,
    expressions,
    statements,
)
from compiler_core.lower.context import Context, JumpTargets
from compiler_core.lower.omp import privates
from compiler_core.lower.storage import Register, extent_between, spilled
from compiler_core.lower.types import require_plain, scalar_type
from compiler_core.openmp.sharing import Private
from compiler_core.pft import nodes as pft
from compiler_core.sema.constructs import concurrent_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import (
    Call,
    ComplexPart,
    Expr,
    Field,
    Index,
    Substring,
    base_variable,
    scalar,
    walk,
)
from compiler_core.syntax import statements as stmt


class _Space:
    """The combinations of index values that a header selects. Its bounds are evaluated once."""

    def __init__(self, ctx: Context, header: stmt.Concurrent, index: int) -> None:
        self.ctx, self.header = replace(ctx, typer=concurrent_typer(ctx.typer, header, index)), header
        self.limits: dict[Variable, list[Value]] = {}
        for bounds in header.ranges:
            counter = self.ctx.typer.scope.symbols[bounds.variable.id]
            assert isinstance(counter, Variable)
            given = (
                ctx.typer.integer(e) if e else scalar(counter.type, 1)
                for e in (bounds.low, bounds.high, bounds.step)
            )
            self.limits[counter] = [
                expressions.value(ctx, ctx.typer.converted(each, counter.type)) for each in given
            ]

    @contextmanager
    def each(self, as_blocks: bool = False) -> Iterator[Context]:
        ctx = self.ctx
        with ExitStack() as loops:
            for counter, limits in self.limits.items():
                value = loops.enter_context(control.counting(ctx, limits, counter.name, as_blocks))
                ctx = ctx.binding({counter: Register(value)})
            if self.header.mask:
                loops.enter_context(control.when(ctx, control.condition(ctx, self.header.mask), as_blocks))
            yield ctx

    def size(self) -> Value:
        b = self.ctx.b
        return arrays.size(
            self.ctx, [extent_between(b, *map(b.index, each)) for each in self.limits.values()]
        )


def concurrent(ctx: Context, node: pft.DoConstruct, header: stmt.Concurrent) -> None:
    named = ((ctx.typer.scope.resolve(name.id), each.kind) for each in header.locality for name in each.names)
    own = [
        Private(v, kind == "local_init")
        for v, kind in named
        if isinstance(v, Variable) and kind.startswith("local")
    ]
    again = Label("cycle") if control.branches(node) else None
    with (
        _Space(ctx, header, node.index).each(bool(again)) as outer,
        privates.using(outer, privates.Copies(own, (), {})) as inner,
    ):
        jumps = (*ctx.jumps, JumpTargets(node.stmt.name, None, again))
        statements.body(replace(inner, jumps=jumps), node.body, node.end_label)
        if again:
            ctx.b.place(again)


def _reads(expr: Expr, target: Expr) -> bool:
    """Whether an assignment to one element of `target` may change `expr` for another element."""
    parts = list(walk(expr))
    inside = {id(each.base) for each in parts if isinstance(each, Index | Field | Substring | ComplexPart)}
    whole = (each for each in parts if designators.is_designator(each) and id(each) not in inside)
    written = base_variable(target)
    hidden = written and written.is_static and any(isinstance(each, Call) for each in parts)
    return bool(hidden) or any(each != target and aliasing.may_overlap(target, each) for each in whole)


def _buffered(space: _Space, target: Expr, value: Expr) -> None:
    """Every value and every address is found before anything is stored."""
    ctx, b = space.ctx, space.ctx.b
    if target.rank or target.type.category == "character":
        ctx.refuse("a `forall` of arrays or strings that reads what it assigns is not supported")
    require_plain(ctx, target.type, "a `forall`")
    with ExitStack() as cleanup:
        type_, count, size = scalar_type(ctx, target.type), spilled(b, b.index(0), "count"), [space.size()]
        rooms = (arrays.temporary(ctx, each, size, cleanup) for each in (type_, b.index(0).type))
        values, places = (designators.place_addresses(ctx, room).at for room in rooms)
        with space.each() as inner:
            at, address = [b.load(count)], designators.address(inner, target)
            expressions.store(inner, expressions.value(inner, value), values(at))
            expressions.store(inner, address, places(at))
            b.store(b.arithmetic("+", at[0], 1), count)
        with arrays.positions(ctx, [b.load(count)]) as position:
            b.store(b.load(values(position)), b.convert(b.load(places(position)), address.type))


def forall(
    ctx: Context, header: stmt.Concurrent, index: int, actions: Sequence[tuple[int, stmt.Stmt | None]]
) -> None:
    """`actions` are the statements inside, each with its index."""
    space = _Space(ctx, header, index)
    typer = space.ctx.typer
    mask = [typer.logical(header.mask)] if header.mask else []
    for at, action in actions:
        with ctx.b.at(ctx.at(at)):
            if not isinstance(action, stmt.Assignment):
                ctx.refuse("only assignments are supported inside `forall`")
            target = assignments.valid(ctx, typer.expr(action.target))
            value = assignments.valid(ctx, typer.converted(typer.expr(action.value), target.type))
            if at != actions[-1][0] and any(_reads(each, target) or target in walk(each) for each in mask):
                ctx.refuse("a `forall` whose statements change its mask is not supported")
            if any(_reads(each, target) for each in (value, target, *mask)):
                _buffered(space, target, value)
            else:
                with space.each() as inner:
                    assignments.assign(inner, target, value)
