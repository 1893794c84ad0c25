"""Teams, parallel regions, and the constructs that pick a thread.

On a device, a parallel region takes one of three forms. In an SPMD kernel all threads are already there, and
run it in place. A generic kernel's main thread outlines it into a function, leaves the values that it uses in
team memory, and wakes the workers. Anywhere else it is nested, and runs on the one thread that meets it.
"""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.codegen.frame import Frame, Handlers, ThreadContext, Translation, Workers
from compiler_core.codegen.privates import privatized
from compiler_core.codegen.sharing import needed_values
from compiler_core.codegen.writer import Operand, Writer, i1, i32, i64, struct_of
from compiler_core.ir import Op, Value
from compiler_core.ir.names import symbol
from compiler_core.ir.types import pointee
from compiler_core.sema.layout_rules import aligned

HANDLERS = Handlers()


@HANDLERS.of("omp.teams", "omp.task", "omp.taskgroup", "omp.ordered.region")
def _inline(frame: Frame, op: Op) -> None:
    """The launch made the teams, a task runs at once, and an ordered loop is in order already."""
    with privatized(frame, op):
        frame.region(op.body)


@HANDLERS.of("omp.taskwait", "omp.taskyield")
def _no_tasks_are_pending(frame: Frame, op: Op) -> None:
    pass


@HANDLERS.of("omp.parallel")
def _parallel(frame: Frame, op: Op) -> None:
    out, outer = frame.out, frame.context
    if frame.spmd and op in frame.spmd.regions:
        _with_whole_team(frame, op, frame.spmd.regions[op])
    elif frame.spmd and op is frame.spmd.closing_region:
        thread, threads = out.call("i32", "__omp_lsp_thread_id", hint="thread"), _requested(frame, op)
        if frame.spmd.waits_to_fork:
            frame.team_barrier()
        with out.when(out.compare("ult", thread, threads), "parallel"):
            _run_region(frame, op, _entered(out, outer, thread, threads))
    elif frame.workers:
        _fork(frame, op, frame.workers)
    else:
        _run_region(
            frame, op, outer._replace(thread=i32(0), threads=i32(1), level=out.binary("add", outer.level, 1))
        )


def _with_whole_team(frame: Frame, op: Op, reduced: list[Value]) -> None:
    out, thread = frame.out, frame.out.call("i32", "__omp_lsp_thread_id", hint="thread")
    frame.team_barrier()
    _run_region(frame, op, _entered(out, frame.context, thread, frame.context.thread_limit))
    # The barrier above keeps thread 0 from posting a result while the last one is still being read.
    posted = []
    for variable in reduced:
        held = pointee(variable.type)
        spelled, board = (
            frame.types.llvm(held),
            frame.unit.team_variable("result", frame.types.size(held))(out),
        )
        with out.when(frame.leads_team(), "post"):
            out.store(out.load(spelled, frame[variable]), board)
        posted.append((spelled, board, frame[variable]))
    frame.team_barrier()
    for spelled, board, own in posted:
        out.store(out.load(spelled, board), own)


def _requested(frame: Frame, op: Op) -> Operand:
    out, threads = frame.out, frame.context.thread_limit
    if "num_threads" in op.operands:
        asked = out.intrinsic("smax", frame.wide(op.operand("num_threads")), 1)
        threads = out.resize(out.intrinsic("umin", asked, out.resize(threads, "i64")), "i32")
    return out.select(frame.operand(op, "if_expr"), threads, 1) if "if_expr" in op.operands else threads


def _entered(out: Writer, outer: ThreadContext, thread: Operand, threads: Operand) -> ThreadContext:
    active = out.cast("zext", out.compare("ugt", threads, 1), "i32")
    return outer._replace(thread=thread, threads=threads, level=i32(1), active_level=active)


def _run_region(frame: Frame, op: Op, context: ThreadContext) -> None:
    outer = frame.context, frame.parallel
    frame.context, frame.parallel = context, op
    with privatized(frame, op):
        if frame.spmd and op is frame.spmd.closing_region and context.teams == i32(1):
            # No thread may change what another is still copying.
            frame.barrier()
        frame.region(op.body)
    frame.context, frame.parallel = outer


def captured_by(frame: Frame, op: Op) -> dict[Value, Translation]:
    needed = (value for inner in op.walk() for value in needed_values(inner, frame.unit.module))
    return {value: frame.values[value] for value in needed if value in frame.values}


def _fork(frame: Frame, op: Op, workers: Workers) -> None:
    """Outlines the region for the workers, and passes the values that it uses through team memory."""
    unit, captured = frame.unit, captured_by(frame, op)
    passed = variable_parts([*captured.values(), frame.context])
    layout = struct_of([operand.type for operand in passed])
    sizes = {
        frame.values[value]: unit.types.size(value.type)
        for value in captured
        if frame.values[value] in passed
    }
    # Whatever is not a value of the program is an integer; the rest is room for padding.
    mailbox = unit.team_variable("captured", sum(aligned(sizes.get(operand, 8), 16) for operand in passed))
    name = unit.fresh(f"{workers.kernel}.parallel")
    workers.regions.append(name)
    with unit.function(name) as out:
        thread, threads = out.parameter("i32", "thread"), out.parameter("i32", "threads")
        message = out.load(layout, mailbox(out))
        received = unpacked(out, message, passed)
        outer = ThreadContext(*(received.get(operand, operand) for operand in frame.context))._replace(
            forked=i32(1)
        )
        inner = frame.nested(out, frame.sharing)
        inner.in_kernel = frame.in_kernel
        inner.values = substituted(captured, received)
        _run_region(inner, op, _entered(out, outer, thread, threads))
        inner.finish()
        out.do("ret void")
    frame.out.store(frame.out.pack(passed), mailbox(frame.out))
    waits = unit.calls.waits_inside(op) or any(inner.bound("reduction") for inner in op.walk())
    region = i32(len(workers.regions)), Operand("ptr", symbol(name))
    frame.out.call("void", "__omp_lsp_fork", *region, _requested(frame, op), i1(waits))


def variable_parts(values: Iterable[Translation]) -> list[Operand]:
    flat = (part for value in values for part in ((value,) if isinstance(value, Operand) else value))
    return list(dict.fromkeys(part for part in flat if not part.is_constant))


def unpacked(out: Writer, message: Operand, passed: list[Operand]) -> dict[Operand, Operand]:
    return {
        operand: out.extract(message, operand.type, at, hint=operand.text[1:])
        for at, operand in enumerate(passed)
    }


def substituted(
    values: dict[Value, Translation], received: dict[Operand, Operand]
) -> dict[Value, Translation]:
    return {
        key: received.get(value, value)
        if isinstance(value, Operand)
        else tuple(received.get(part, part) for part in value)
        for key, value in values.items()
    }


@HANDLERS.of("omp.barrier")
def _barrier(frame: Frame, op: Op) -> None:
    frame.barrier()


def _closing_barrier(frame: Frame, op: Op) -> None:
    if "nowait" not in op.attributes:
        frame.barrier()


@HANDLERS.of("omp.single", "omp.workshare")
def _single(frame: Frame, op: Op) -> None:
    with frame.on_thread(0, "single"):
        _inline(frame, op)
    if "copyprivate" in op.operands:
        _broadcast(frame, op.operand("copyprivate"))
    _closing_barrier(frame, op)


def _broadcast(frame: Frame, variable: Value) -> None:
    """Gives each thread the bytes of thread 0's variable, which is all that lowering's copy function does."""
    out, size = frame.out, frame.types.size(pointee(variable.type))
    with out.when(out.compare("ugt", frame.context.threads, 1), "broadcast"):
        if frame.unit.target.is_host:
            board = out.call("ptr", "__omp_lsp_primary_address", frame[variable])
        else:
            board = frame.unit.team_variable("broadcast", size)(out)
            with frame.on_thread(0, "post"):
                out.copy(board, frame[variable], i64(size))
            frame.barrier()
        with out.when(out.compare("ne", frame.context.thread, 0), "receive"):
            out.copy(frame[variable], board, i64(size))


@HANDLERS.of("omp.workdistribute")
def _workdistribute(frame: Frame, op: Op) -> None:
    """One team does all the work."""
    with frame.out.when(frame.out.compare("eq", frame.context.team, 0), "workdistribute"):
        frame.region(op.body)


@HANDLERS.of("omp.masked")
def _masked(frame: Frame, op: Op) -> None:
    out = frame.out
    chosen = frame.wide(op.operand("filter")) if "filter" in op.operands else 0
    with out.when(out.compare("eq", out.resize(frame.context.thread, "i64"), chosen), "masked"):
        frame.region(op.body)


@HANDLERS.of("omp.sections")
def _sections(frame: Frame, op: Op) -> None:
    with privatized(frame, op):
        copies = [frame[binding.inner] for binding in (*op.bound("private"), *op.bound("reduction"))]
        for number, section in enumerate(inner for inner in op.body.ops() if inner.name == "omp.section"):
            with frame.on_thread(frame.out.binary("urem", i32(number), frame.context.threads), "section"):
                frame.region(section.body, *copies)
    _closing_barrier(frame, op)
