"""`do concurrent` and `forall`, as sequential loops.

`forall` evaluates every right-hand side before it stores any. Where `aliasing` cannot show that the order is
of no account, the values and their addresses go through a buffer.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from compiler_core.ir import Label, Value
from compiler_core.lower.context import Context, JumpTargets
from compiler_core.lower.expr import aliasing, arrays, assignment, designators, looping, scalars
from compiler_core.lower.stmt import control, locality
from compiler_core.lower.storage import Register, extent_between, spilled
from compiler_core.lower.types import require_plain, scalar_type
from compiler_core.openmp.sharing import Private
from compiler_core.pft import nodes as pft
from compiler_core.sema.constructs import concurrent_typer
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, scalar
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
            self.limits[counter] = [ctx.value(ctx.typer.converted(limit, counter.type)) for limit in given]

    @contextmanager
    def iterations(self, as_blocks: bool = False) -> Iterator[Context]:
        ctx = self.ctx
        with ExitStack() as loops:
            for counter, limits in self.limits.items():
                value = loops.enter_context(looping.counting(ctx, limits, counter.name, as_blocks))
                ctx = ctx.binding({counter: Register(value)})
            if self.header.mask:
                loops.enter_context(looping.when(ctx, control.condition(ctx, self.header.mask), as_blocks))
            yield ctx

    def size(self) -> Value:
        b = self.ctx.b
        return arrays.size(
            self.ctx, [extent_between(b, *map(b.index, limits)) for limits in self.limits.values()]
        )


def concurrent(ctx: Context, node: pft.DoConstruct, header: stmt.Concurrent) -> None:
    named = (
        (ctx.typer.scope.resolve(name.id), locality.kind)
        for locality in header.locality
        for name in locality.names
    )
    own = [
        Private(v, kind == "local_init")
        for v, kind in named
        if isinstance(v, Variable) and kind.startswith("local")
    ]
    again = Label("cycle") if control.needs_blocks(node) else None
    with (
        _Space(ctx, header, node.index).iterations(bool(again)) as outer,
        ExitStack() as cleanup,
    ):
        inner = outer.privatised(locality.private_copies(outer, own, cleanup))
        jumps = (*ctx.jumps, JumpTargets(node.stmt.name, None, again))
        replace(inner, jumps=jumps).body(node.body, node.end_label)
        if again:
            ctx.b.place(again)


def _element_count(space: _Space, target: Expr) -> Value:
    """At most how many elements are assigned."""
    if not target.rank:
        return space.size()
    b = space.ctx.b
    total = spilled(b, b.index(0), "size")
    with space.iterations() as inner:
        size = arrays.size(inner, designators.addresses(inner, target).extents)
        b.store(b.arithmetic("+", b.load(total), size), total)
    return b.load(total)


def _buffered(space: _Space, target: Expr, value: Expr) -> None:
    """Every value and every address is found before anything is stored."""
    ctx, b = space.ctx, space.ctx.b
    if target.type.category == "character":
        ctx.refuse("a `forall` of strings that may read what it assigns is not supported")
    assignment.require_assignable(ctx, target, value)
    require_plain(ctx, target.type, "a `forall`")
    with ExitStack() as cleanup:
        type_, count = scalar_type(ctx, target.type), spilled(b, b.index(0), "count")
        size = [_element_count(space, target)]
        rooms = (arrays.temporary(ctx, element, size, cleanup) for element in (type_, b.index(0).type))
        values, places = (designators.place_addresses(ctx, room).at for room in rooms)
        with space.iterations() as inner:
            source, addresses = (
                inner.elements(value),
                designators.scalar_or_array_addresses(inner, target),
            )
            with looping.positions(inner, addresses.extents) as position:
                at, address = [b.load(count)], addresses.at(position)
                scalars.store(inner, source.at(position), values(at))
                scalars.store(inner, address, places(at))
                b.store(b.arithmetic("+", at[0], 1), count)
        with looping.positions(ctx, [b.load(count)]) as position:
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
            target = ctx.valid(typer.expr(action.target))
            value = ctx.valid(typer.converted(typer.expr(action.value), target.type))
            if at != actions[-1][0] and any(aliasing.may_read(target, test) for test in mask):
                ctx.refuse("a `forall` whose statements change its mask is not supported")
            if any(aliasing.may_read(target, expr, but=target) for expr in (value, target, *mask)):
                _buffered(space, target, value)
            else:
                with space.iterations() as inner:
                    assignment.assign(inner, target, value)
