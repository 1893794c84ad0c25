"""Shares a loop nest's iterations among teams and threads.

Iterations are numbered from 0 in 64 bits, and dealt round robin in chunks. That is right for any launch,
and is one of the outcomes that a `dynamic` or `guided` schedule allows.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from compiler_core.codegen.call_effects import closing_loop
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.nests import LoopNest, quotient
from compiler_core.codegen.privates import privatized
from compiler_core.codegen.writer import Operand, Writer, i64
from compiler_core.ir import Op
from compiler_core.records import immutable

HANDLERS = Handlers()


@immutable
class _Range:
    first: Operand
    count: Operand


@immutable
class _Share:
    """The chunks of a range that fall to one of the members who take them in turn."""

    whole: _Range
    size: Operand
    member: Operand
    members: Operand


@HANDLERS.of("omp.distribute", "omp.wsloop", "omp.simd", "omp.taskloop")
def _wrappers(frame: Frame, op: Op) -> None:
    wrappers = {}
    while op.name != "omp.loop_nest":
        wrappers[op.name], op = op, op.body.entry.ops[0]
    nest, wsloop = LoopNest(frame, op), wrappers.get("omp.wsloop")
    with ExitStack() as stack:
        for wrapper in wrappers.values():
            stack.enter_context(privatized(frame, wrapper))
        with _own_share(frame, _Range(i64(0), nest.total), wrappers.get("omp.distribute"), wsloop) as share:
            _run(frame.out, nest, share, _is_in_any_order(frame, wrappers.values()))
    closes_region = frame.parallel is not None and wsloop is closing_loop(frame.parallel)
    if wsloop and "nowait" not in wsloop.attributes and not closes_region:
        frame.barrier()


def _is_in_any_order(frame: Frame, wrappers: Iterable[Op]) -> bool:
    """No clause says which thread gets an iteration or when, and no other loop can count on the same."""
    region = frame.spmd.closing_region if frame.spmd else None
    is_only_loop = (
        region is not None and region is frame.parallel and not frame.unit.calls.waits_inside(region)
    )
    return is_only_loop and not any(
        "schedule" in wrapper.attributes or "dist_chunk" in wrapper.operands for wrapper in wrappers
    )


def _run(out: Writer, nest: LoopNest, share: _Share, in_any_order: bool) -> None:
    if share.size == i64(1):
        first, end = (
            out.binary("add", number, share.whole.first) for number in (share.member, share.whole.count)
        )
        nest.run_spaced(first, end, share.members, in_any_order)
        return
    with _own_chunks(out, share) as chunk:
        nest.run(chunk.first, chunk.count)


@contextmanager
def _own_share(frame: Frame, whole: _Range, distribute: Op | None, wsloop: Op | None) -> Iterator[_Share]:
    """This thread's. Where teams and then threads take chunks, this loops over the team's."""
    out, context = frame.out, frame.context
    team, teams, thread, threads = (
        out.resize(number, "i64", "zext")
        for number in (context.team, context.teams, context.thread, context.threads)
    )
    if distribute and wsloop and _is_one_pool(frame, distribute, wsloop):
        member = out.binary("add", out.binary("mul", team, threads), thread, "member")
        members = out.binary("mul", teams, threads, "members")
        size = _explicit_chunk(frame, wsloop, "chunk") or _default_chunk(frame, whole, members)
        yield _Share(whole, size, member, members)
        return
    with ExitStack() as stack:
        if distribute:
            size = _explicit_chunk(frame, distribute, "dist_chunk") or _even_chunk(frame, whole, teams)
            whole = stack.enter_context(_own_chunks(out, _Share(whole, size, team, teams)))
        if wsloop:
            static = wsloop.attributes.get("schedule") == "static"
            size = _explicit_chunk(frame, wsloop, "chunk") or (
                _even_chunk(frame, whole, threads) if static else _default_chunk(frame, whole, threads)
            )
            if "ordered" not in wsloop.attributes:
                yield _Share(whole, size, thread, threads)
                return
            whole = stack.enter_context(_in_order(frame, whole, size))
        yield _Share(whole, whole.count, i64(0), i64(1))


def _is_one_pool(frame: Frame, distribute: Op, wsloop: Op) -> bool:
    """Whether the threads of all teams can be numbered as one pool: every team must have as many."""
    uniform = frame.parallel is not None and not frame.parallel.operands
    free = "dist_schedule_static" not in distribute.attributes and "dist_chunk" not in distribute.operands
    return uniform and free and "ordered" not in wsloop.attributes


def _explicit_chunk(frame: Frame, wrapper: Op, key: str) -> Operand | None:
    if key not in wrapper.operands:
        return None
    if wrapper.operand(key).constant == 1:
        return i64(1)
    return frame.out.intrinsic("smax", frame.wide(wrapper.operand(key)), 1)


def _even_chunk(frame: Frame, whole: _Range, members: Operand) -> Operand:
    out = frame.out
    rounded_up = out.binary("add", whole.count, out.binary("sub", members, 1))
    return out.intrinsic("umax", quotient(frame, rounded_up, members), 1)


def _default_chunk(frame: Frame, whole: _Range, members: Operand) -> Operand:
    """Neighbouring GPU threads should touch neighbouring memory; a CPU thread wants a block to vectorise."""
    return i64(1) if frame.unit.target.is_simt else _even_chunk(frame, whole, members)


@contextmanager
def _own_chunks(out: Writer, share: _Share) -> Iterator[_Range]:
    whole, size = share.whole, share.size
    if size == whole.count and share.members == i64(1):
        yield whole
        return
    # Counting chunks rather than iterations, no chunk size can overflow.
    chunks = out.binary("udiv", out.binary("add", whole.count, out.binary("sub", size, 1)), size, "chunks")
    with out.loop(share.member, chunks, share.members, "chunk") as number:
        start = out.binary("mul", number, size)
        count = out.intrinsic("umin", size, out.binary("sub", whole.count, start))
        yield _Range(out.binary("add", start, whole.first), count)


@contextmanager
def _in_order(frame: Frame, whole: _Range, size: Operand) -> Iterator[_Range]:
    """Each chunk runs on its usual thread, but only after the one before it."""
    out = frame.out
    with _own_chunks(out, _Share(whole, size, i64(0), i64(1))) as chunk:
        number = out.binary("udiv", out.binary("sub", chunk.first, whole.first), size)
        owner = out.binary("urem", number, out.resize(frame.context.threads, "i64", "zext"))
        with frame.on_thread(out.resize(owner, "i32"), "ordered"):
            yield chunk
        frame.barrier()
