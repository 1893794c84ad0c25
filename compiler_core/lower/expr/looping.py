"""Counted loops and guards, as context managers: what is lowered inside the `with` is the body.

They are `fir.do_loop` and `fir.if` regions, unless the body may branch and so needs basic blocks.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from compiler_core.ir import Label, Value
from compiler_core.lower.context import Context, JumpTargets
from compiler_core.lower.elements import Elements, Position
from compiler_core.lower.storage import extent_between, spilled


@contextmanager
def positions(ctx: Context, extents: Sequence[Value]) -> Iterator[Position]:
    """Loops over every position, in array element order."""
    lasts = [ctx.b.arithmetic("-", extent, 1) for extent in extents]
    with ExitStack() as stack:
        loops = [stack.enter_context(ctx.b.do_loop(0, last, hint="at")) for last in reversed(lasts)]
        yield [loop.arguments[0] for loop in reversed(loops)]


@contextmanager
def only_if(ctx: Context, mask: Elements | None, position: Position) -> Iterator[None]:
    with ExitStack() as stack:
        if mask:
            stack.enter_context(ctx.b.if_(mask.at(position)))
        yield


@contextmanager
def when(ctx: Context, test: Value, as_blocks: bool) -> Iterator[None]:
    if not as_blocks:
        with ctx.b.if_(test):
            yield
        return
    chosen, done = Label("then"), Label("end")
    ctx.b.cond_br(test, chosen, done)
    ctx.b.place(chosen)
    yield
    ctx.b.place(done)


@contextmanager
def counting(ctx: Context, limits: Sequence[Value], hint: str, as_blocks: bool) -> Iterator[Value]:
    """A loop that gives its counter as a value."""
    b, (first, last, step) = ctx.b, limits
    if not as_blocks:
        with b.do_loop(first, last, step, hint=f"{hint}.index") as loop:
            yield b.convert(loop.arguments[0], first.type)
        return
    address, targets = b.alloca(first.type, hint), JumpTargets(None, Label("exit"), Label("cycle"))
    with stepping(ctx, address, limits, targets):
        yield b.load(address)


@contextmanager
def stepping(ctx: Context, address: Value, limits: Sequence[Value], targets: JumpTargets) -> Iterator[None]:
    b, (first, _, step) = ctx.b, limits
    assert targets.cycle and targets.exit
    remaining = spilled(b, extent_between(b, *map(b.index, limits)), "remaining")
    test, work = Label("test"), Label("body")
    b.store(first, address)
    b.place(test)
    b.cond_br(b.compare(">", b.load(remaining), 0), work, targets.exit)
    b.place(work)
    yield
    b.place(targets.cycle)
    b.store(b.arithmetic("-", b.load(remaining), 1), remaining)
    b.store(b.arithmetic("+", b.load(address), step), address)
    b.br(test)
    b.place(targets.exit)
