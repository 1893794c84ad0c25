"""Shares a loop nest's iterations among teams and threads.

Iterations are numbered from 0 in 64 bits, and dealt round robin in chunks. That is right for any launch,
and is one of the outcomes that a `dynamic` or `guided` schedule allows.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce

from compiler_core.codegen.control import trip_count
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.privates import privatized
from compiler_core.codegen.sharing import closing_loop
from compiler_core.codegen.writer import Operand, Writer, i1, i64
from compiler_core.ir import Op

HANDLERS = Handlers()


@dataclass(frozen=True, slots=True)
class _Range:
    first: Operand
    count: Operand


@dataclass(frozen=True, slots=True)
class _Share:
    """The chunks of a range that fall to one of the members who take them in turn."""

    whole: _Range
    size: Operand
    member: Operand
    members: Operand


@dataclass(frozen=True, slots=True)
class _Level:
    """One of the nest's loops."""

    lower: Operand
    step: Operand
    trips: Operand


@HANDLERS.of("omp.distribute", "omp.wsloop", "omp.simd", "omp.taskloop")
def _wrappers(frame: Frame, op: Op) -> None:
    wrappers = {}
    while op.name != "omp.loop_nest":
        wrappers[op.name], op = op, op.body.entry.ops[0]
    out, levels, wsloop = frame.out, _levels(frame, op), wrappers.get("omp.wsloop")
    total = reduce(lambda lhs, rhs: out.binary("mul", lhs, rhs, "total"), (level.trips for level in levels))
    with ExitStack() as stack:
        for wrapper in wrappers.values():
            stack.enter_context(privatized(frame, wrapper))
        with _own_share(frame, _Range(i64(0), total), wrappers.get("omp.distribute"), wsloop) as share:
            if share.size == i64(1) and len(levels) > 1:
                _run_singly(frame, op, levels, share)
            else:
                with _dealt(out, share) as chunk:
                    _run(frame, op, levels, chunk)
    closes_region = frame.parallel is not None and wsloop is closing_loop(frame.parallel)
    if wsloop and "nowait" not in wsloop.attributes and not closes_region:
        frame.barrier()


def _levels(frame: Frame, nest: Op) -> list[_Level]:
    bounds = zip(
        *([frame[value] for value in nest.operands[key]] for key in ("lower", "upper", "step")), strict=True
    )
    return [_Level(lower, step, trip_count(frame.out, lower, upper, step)) for lower, upper, step in bounds]


@contextmanager
def _own_share(frame: Frame, whole: _Range, distribute: Op | None, wsloop: Op | None) -> Iterator[_Share]:
    """This thread's. Where teams and then threads take chunks, this loops over the team's."""
    out, place = frame.out, frame.place
    team, teams, thread, threads = (
        out.resize(each, "i64", "zext") for each in (place.team, place.teams, place.thread, place.threads)
    )
    if distribute and wsloop and _is_one_pool(frame, distribute, wsloop):
        member = out.binary("add", out.binary("mul", team, threads), thread, "member")
        members = out.binary("mul", teams, threads, "members")
        size = _explicit_chunk(frame, wsloop, "chunk") or _default_chunk(frame, whole, members)
        yield _Share(whole, size, member, members)
        return
    with ExitStack() as stack:
        if distribute:
            size = _explicit_chunk(frame, distribute, "dist_chunk") or _even_chunk(out, whole, teams)
            whole = stack.enter_context(_dealt(out, _Share(whole, size, team, teams)))
        if wsloop:
            static = wsloop.attributes.get("schedule") == "static"
            size = _explicit_chunk(frame, wsloop, "chunk") or (
                _even_chunk(out, whole, threads) if static else _default_chunk(frame, whole, threads)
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


def _even_chunk(out: Writer, whole: _Range, members: Operand) -> Operand:
    rounded_up = out.binary("add", whole.count, out.binary("sub", members, 1))
    return out.intrinsic("umax", out.binary("udiv", rounded_up, members), 1)


def _default_chunk(frame: Frame, whole: _Range, members: Operand) -> Operand:
    """Neighbouring GPU threads should touch neighbouring memory; a CPU thread wants a block to vectorise."""
    if frame.unit.target.is_gpu:
        return i64(1)
    cyclic = frame.out.call("i1", "__omp_lsp_is_cyclic")
    return frame.out.select(cyclic, i64(1), _even_chunk(frame.out, whole, members))


@contextmanager
def _dealt(out: Writer, share: _Share) -> Iterator[_Range]:
    whole, size = share.whole, share.size
    if size == whole.count and share.members == i64(1):
        yield whole
        return
    single = size == i64(1)
    # Counting chunks rather than iterations, no chunk size can overflow.
    chunks = whole.count if single else _chunk_count(out, whole, size)
    with out.loop(share.member, chunks, share.members, "chunk") as number:
        start = out.binary("mul", number, size)
        count = size if single else out.intrinsic("umin", size, out.binary("sub", whole.count, start))
        yield _Range(out.binary("add", start, whole.first), count)


def _chunk_count(out: Writer, whole: _Range, size: Operand) -> Operand:
    return out.binary("udiv", out.binary("add", whole.count, out.binary("sub", size, 1)), size, "chunks")


@contextmanager
def _in_order(frame: Frame, whole: _Range, size: Operand) -> Iterator[_Range]:
    """Each chunk runs on its usual thread, but only after the one before it."""
    out = frame.out
    with _dealt(out, _Share(whole, size, i64(0), i64(1))) as chunk:
        number = out.binary("udiv", out.binary("sub", chunk.first, whole.first), size)
        owner = out.binary("urem", number, out.resize(frame.place.threads, "i64", "zext"))
        with frame.on_thread(out.resize(owner, "i32"), "ordered"):
            yield chunk
        frame.barrier()


def _run(frame: Frame, nest: Op, levels: list[_Level], chunk: _Range) -> None:
    """Runs a chunk row by row, so that the innermost loop is plain and divides nothing."""
    out, innermost = frame.out, levels[-1]
    if chunk.count == i64(1):
        frame.iteration(nest, *_indices(out, nest, levels, chunk.first))
        return
    if len(levels) == 1:
        _run_row(frame, nest, levels, chunk)
        return
    end = out.binary("add", chunk.first, chunk.count)
    with out.when(out.compare("ne", chunk.count, 0), "rows"):
        first_row = out.binary("sub", chunk.first, out.binary("urem", chunk.first, innermost.trips))
        with out.loop(first_row, end, innermost.trips, "row") as row:
            start = out.intrinsic("umax", row, chunk.first)
            stop = out.intrinsic("umin", out.binary("add", row, innermost.trips), end)
            _run_row(frame, nest, levels, _Range(start, out.binary("sub", stop, start)))


def _run_row(frame: Frame, nest: Op, levels: list[_Level], row: _Range) -> None:
    out = frame.out
    *outer, first = _indices(out, nest, levels, row.first)
    index_at = out.spill(first)
    with out.loop(i64(0), row.count, 1, "iteration"):
        index = out.load(first.type, index_at, nest.arguments[-1].hint)
        frame.iteration(nest, *outer, index)
        # This overflows only after the last iteration, when the sum is not used.
        out.store(out.binary("add nsw", index, levels[-1].step), index_at)


def _run_singly(frame: Frame, nest: Op, levels: list[_Level], share: _Share) -> None:
    """Each iteration's number is the last one's plus a constant. Adding their digits with a carry is far
    cheaper on a GPU than dividing."""
    out, whole = frame.out, share.whole
    with out.when(out.compare("ult", share.member, whole.count), "iterations"):
        slots = [
            out.spill(each) for each in _digits(out, levels, out.binary("add", share.member, whole.first))
        ]
        strides = _digits(out, levels, share.members)
        with out.loop(share.member, whole.count, share.members, "number"):
            digits = [
                out.load(stride.type, slot, "digit") for stride, slot in zip(strides, slots, strict=True)
            ]
            frame.iteration(nest, *_variables(out, nest, levels, digits))
            carry = i1(False)
            for level, digit, stride, slot in reversed([*zip(levels, digits, strides, slots, strict=True)]):
                added = out.binary("add", stride, out.cast("zext", carry, digit.type))
                # Compared with the room that is left, the sum cannot overflow.
                room = out.binary("sub", out.resize(level.trips, digit.type), added)
                carry = i1(False) if level is levels[0] else out.compare("uge", digit, room)
                wrapped, plain = out.binary("sub", digit, room), out.binary("add", digit, added)
                out.store(out.select(carry, wrapped, plain), slot)


def _digits(out: Writer, levels: list[_Level], number: Operand) -> list[Operand]:
    """How many steps each loop has taken in the iteration with this number."""
    digits = []
    for level in reversed(levels):
        own = number
        if level is not levels[0]:
            number = out.binary("udiv", own, level.trips)
            own = out.binary("sub", own, out.binary("mul", number, level.trips))
        digits.append(out.resize(own, f"i{max(int(level.step.type[1:]), 32)}", "zext"))
    return digits[::-1]


def _variables(out: Writer, nest: Op, levels: list[_Level], digits: list[Operand]) -> list[Operand]:
    return [
        out.binary(
            "add", out.binary("mul", out.resize(digit, level.step.type), level.step), level.lower, own.hint
        )
        for level, digit, own in zip(levels, digits, nest.arguments, strict=True)
    ]


def _indices(out: Writer, nest: Op, levels: list[_Level], number: Operand) -> list[Operand]:
    return _variables(out, nest, levels, _digits(out, levels, number))
