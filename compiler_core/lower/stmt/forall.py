"""`do concurrent` and `forall`, as sequential loops.

`forall` evaluates every right-hand side before it stores any. Where `aliasing` cannot show that the order is
of no account, the values and their addresses go through a buffer. Each statement inside runs over all the
iterations of the headers around it before the next one starts.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain

from compiler_core.flow.access.calls import offloads_nearby
from compiler_core.flow.mapping.extraction.concurrent import offloads_concurrent
from compiler_core.ir import Label, Value
from compiler_core.ir.nodes import Unsupported
from compiler_core.lower.context import Context, JumpTargets
from compiler_core.lower.expr import aliasing, arrays, assignment, designators, hoisting, looping, scalars
from compiler_core.lower.stmt import control, locality
from compiler_core.lower.storage import Register, spilled
from compiler_core.lower.types import require_plain, scalar_type
from compiler_core.openmp.sharing import Private
from compiler_core.pft import nodes as pft
from compiler_core.sema.calls import defined
from compiler_core.sema.constructs import concurrent_typer
from compiler_core.sema.mentions import nodes_in, statement_of
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import Expr, scalar
from compiler_core.sema.types import character
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax import statements as stmt


class _Space:
    """The combinations of index values that a header selects, within those of the headers around it.

    The outermost bounds are evaluated once. The others, and the masks, are evaluated for each statement.
    """

    def __init__(
        self, ctx: Context, header: stmt.Concurrent, index: int, outer: _Space | None = None
    ) -> None:
        self.ctx = replace(ctx, typer=concurrent_typer(ctx.typer, header, index))
        self.header, self.outer = header, outer
        self.limits: dict[Variable, list[Expr]] = {}
        for bounds in header.ranges:
            counter = self.ctx.typer.scope.symbols[bounds.variable.id]
            assert isinstance(counter, Variable)
            given = (
                ctx.typer.integer(e) if e else scalar(counter.type, 1)
                for e in (bounds.low, bounds.high, bounds.step)
            )
            limits = [ctx.typer.converted(limit, counter.type) for limit in given]
            self.limits[counter] = limits if outer else [hoisting.value(ctx, limit) for limit in limits]

    @property
    def controls(self) -> list[Expr]:
        """What chooses the iterations, and must not change between statements."""
        mask = [self.ctx.typer.logical(self.header.mask)] if self.header.mask else []
        return [*mask, *chain(*self.limits.values()), *(self.outer.controls if self.outer else ())]

    @contextmanager
    def iterations(self, as_blocks: bool = False) -> Iterator[Context]:
        with ExitStack() as loops:
            ctx = loops.enter_context(self.outer.iterations()) if self.outer else self.ctx
            ctx = replace(ctx, typer=self.ctx.typer)
            for counter, limits in self.limits.items():
                values = [ctx.value(limit) for limit in limits]
                value = loops.enter_context(looping.counting(ctx, values, counter.name, as_blocks))
                ctx = ctx.binding({counter: Register(value)})
            if self.header.mask:
                loops.enter_context(looping.when(ctx, control.condition(ctx, self.header.mask), as_blocks))
            yield ctx


def local_variables(ctx: Context, header: stmt.Concurrent) -> list[Private]:
    named = (
        (ctx.typer.scope.resolve(name.id), locality.kind)
        for locality in header.locality
        for name in locality.names
    )
    return [
        Private(v, kind == "local_init")
        for v, kind in named
        if isinstance(v, Variable) and kind.startswith("local")
    ]


def concurrent(ctx: Context, node: pft.DoConstruct, header: stmt.Concurrent) -> None:
    path = ctx.unit.path
    if ctx.side == "host" and offloads_concurrent(ctx.db, path) and offloads_nearby(ctx.db, path):
        # On the host it would use other copies of mapped data than the user's compiler does.
        message = "`do concurrent` is not run as a kernel; `omp-lsp port --from concurrent` makes it one"
        raise Unsupported(ctx.at(node.index), message)
    own, again = local_variables(ctx, header), Label("cycle") if control.needs_blocks(node) else None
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
    """How many elements are assigned."""
    b = space.ctx.b
    total = spilled(b, b.index(0), "size")
    with space.iterations() as inner:
        size = arrays.size(inner, designators.addresses(inner, target).extents if target.rank else ())
        b.store(b.arithmetic("+", b.load(total), size), total)
    return b.load(total)


def _buffered(space: _Space, target: Expr, value: Expr) -> None:
    """Every value and every address is found before anything is stored."""
    ctx, b = space.ctx, space.ctx.b
    if target.type == character(None):
        ctx.refuse("a `forall` that may read the strings it assigns needs their length to be constant")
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


def _sides(statement: stmt.Stmt | None) -> Iterator[tuple[syntax.Expr, bool]]:
    """The expressions of a statement, each with whether it is assigned."""
    if isinstance(statement, stmt.Assignment | stmt.PointerAssignment):
        yield from ((statement.target, True), (statement.value, False))
    elif isinstance(statement, stmt.Where | stmt.ElseWhere | stmt.WhereStatement) and statement.mask:
        yield statement.mask, False
    if isinstance(statement, stmt.WhereStatement):
        yield from _sides(statement.action)


def _action(space: _Space, node: pft.Executable, is_last: bool) -> None:
    ctx, typer, action = space.ctx, space.ctx.typer, statement_of(node)
    if isinstance(action, stmt.Forall | stmt.ForallStatement):
        _forall(ctx, node, space, is_last)
        return
    sides = [side for inner in nodes_in([node]) for side in _sides(statement_of(inner))]
    typed = [(ctx.valid(typer.expr(side)), is_assigned) for side, is_assigned in sides]
    targets, read = [expr for expr, is_assigned in typed if is_assigned], [expr for expr, _ in typed]
    if not is_last and any(aliasing.may_read(target, test) for target in targets for test in space.controls):
        ctx.refuse("a `forall` whose statements change its mask or its inner bounds is not supported")
    if not any(
        aliasing.may_read(target, expr, but=target) for target in targets for expr in (*read, *space.controls)
    ):
        with space.iterations() as inner:
            inner.body((node,))
    elif isinstance(action, stmt.Assignment) and not (
        read[0].type.record and defined(typer, "assignment(=)", read)
    ):
        _buffered(space, read[0], ctx.valid(typer.converted(read[1], read[0].type)))
    else:
        ctx.refuse("in `forall`, only an intrinsic assignment may read what other iterations assign")


def _forall(ctx: Context, node: pft.Executable, outer: _Space | None, is_last: bool) -> None:
    opener = statement_of(node)
    assert isinstance(opener, stmt.Forall | stmt.ForallStatement)
    space = _Space(ctx, opener.control, node.index, outer)
    body = node.body if isinstance(node, pft.Construct) else ()
    if isinstance(opener, stmt.ForallStatement):
        body = (pft.Simple(node.index, None, opener.action),)
    for inner in body:
        with ctx.b.at(ctx.at(inner.index)):
            _action(space, inner, is_last and inner is body[-1])


def forall(ctx: Context, node: pft.Executable) -> None:
    """A construct, or a statement."""
    _forall(ctx, node, None, is_last=True)
