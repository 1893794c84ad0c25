"""Parallel regions and teams on the host. Worksharing is as on a device."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from compiler_core.codegen import memory, parallel
from compiler_core.codegen.abi import HostTask
from compiler_core.codegen.frame import Frame, Handlers, ThreadContext
from compiler_core.codegen.privates import privatized
from compiler_core.codegen.writer import NULL, Operand, Writer, i32, i64, struct_of
from compiler_core.ir import Op
from compiler_core.ir.names import symbol

HANDLERS = Handlers()

_TASK_BYTES = 4 * len(HostTask._fields) + 16


def current_task(out: Writer) -> Operand:
    return out.call("ptr", "__omp_lsp_task", hint="task")


def field(out: Writer, task: Operand, name: str) -> Operand:
    return out.offset("i32", task, i32(HostTask._fields.index(name)), hint=f"{name}.at")


def read(out: Writer, task: Operand, name: str) -> Operand:
    return out.load("i32", field(out, task, name), name)


def current_context(out: Writer) -> ThreadContext:
    task = current_task(out)
    return ThreadContext(**{name: read(out, task, name) for name in ("team", "teams", "thread", "threads")})


def clause(frame: Frame, op: Op, name: str) -> Operand | None:
    """A count, in 32 bits."""
    if name not in op.operands:
        return None
    return frame.out.resize(frame.out.intrinsic("smin", frame.wide(op.operand(name)), 2**31 - 1), "i32")


@contextmanager
def initial_task(frame: Frame, team: Operand, teams: Operand, limit: Operand | None) -> Iterator[None]:
    """What is inside runs on this thread as if no parallel region were around it."""
    out, outer_context = frame.out, frame.context
    outer, task = current_task(out), out.slot(f"[{_TASK_BYTES} x i8], align 8", "task")
    out.copy(task, outer, i64(_TASK_BYTES))
    frame.context = ThreadContext(team, teams)
    for name in ("team", "teams", "thread", "threads", "level", "active_level"):
        out.store(getattr(frame.context, name), field(out, task, name))
    if limit:
        limit = out.select(out.compare("sgt", limit, 0), limit, read(out, outer, "thread_limit"))
        out.store(limit, field(out, task, "thread_limit"))
    out.call("void", "__omp_lsp_enter", task)
    yield
    out.call("void", "__omp_lsp_enter", outer)
    frame.context = outer_context


@HANDLERS.of("omp.teams")
def _teams(frame: Frame, op: Op) -> None:
    """Teams cannot wait for each other, so they may run one after another."""
    out, task = frame.out, current_task(frame.out)
    teams = out.intrinsic("smax", clause(frame, op, "num_teams") or read(out, task, "max_teams"), 1)
    if "if_expr" in op.operands:
        teams = out.select(frame.operand(op, "if_expr"), teams, 1)
    limit = clause(frame, op, "thread_limit") or read(out, task, "teams_thread_limit")
    with (
        out.loop(i32(0), teams, 1, "team") as team,
        out.stack_scope(),
        initial_task(frame, team, teams, limit),
        privatized(frame, op),
    ):
        frame.region(op.body)


@HANDLERS.of("omp.parallel")
def _parallel(frame: Frame, op: Op) -> None:
    unit, captured = frame.unit, parallel.captured_by(frame, op)
    passed = parallel.variable_parts(captured.values())
    name = unit.fresh(f"{frame.out.name}.parallel")
    with unit.function(name) as out:
        message = out.load(struct_of([operand.type for operand in passed]), out.parameter("ptr", "captured"))
        inner = frame.nested(out, frame.sharing, current_context(out))
        inner.values, inner.parallel = (
            parallel.substituted(captured, parallel.unpacked(out, message, passed)),
            op,
        )
        with privatized(inner, op):
            inner.region(op.body)
        out.do("ret void")
    out = frame.out
    threads = clause(frame, op, "num_threads") or read(out, current_task(out), "max_threads")
    if "if_expr" in op.operands:
        threads = out.select(frame.operand(op, "if_expr"), threads, 1)
    out.call("void", "__omp_lsp_parallel", Operand("ptr", symbol(name)), out.spill(out.pack(passed)), threads)


@HANDLERS.of("omp.threadprivate")
def _threadprivate(frame: Frame, op: Op) -> Operand:
    """The first thread has the global itself. The others' copies are in a list, and start as it did."""
    unit, name = frame.unit, frame.unit.globals[op.operand("address")]
    definition = unit.module.symbols[name]
    if unit.claim(f"{name}.copies"):
        unit.define_global(f"{name}.copies", "internal", NULL)
        initial = memory.initial_value(frame, definition) if memory.is_defined(definition) else NULL
        unit.define_global(f"{name}.initial", "internal", initial)
    copies, image = (unit.global_address(f"{name}.{part}") for part in ("copies", "initial"))
    size = i64(frame.types.size(definition.attributes["type"]))
    return frame.out.call("ptr", "__omp_lsp_threadprivate", frame.operand(op, "address"), copies, image, size)
