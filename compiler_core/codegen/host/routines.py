"""Calls on the host, and the routines of `omp_lib` that concern its threads."""

from __future__ import annotations

from collections.abc import Callable

from compiler_core.codegen import calls, locks
from compiler_core.codegen.abi import DEVICE_COUNT, LOCATED, REFUSE_SYMBOL, RUNTIME_ROUTINES, HostTask
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.host.threads import current_task, field, read
from compiler_core.codegen.writer import Operand, Writer, i32
from compiler_core.ir import Op
from compiler_core.sema.mpi import is_mpi_symbol
from compiler_core.spec.services import PREFIX, SERVICES

HANDLERS = Handlers()

_LEVELS = 255
_SETTERS = {
    "omp_set_num_threads": ("max_threads",),
    "omp_set_max_active_levels": ("max_active_levels",),
    "omp_set_default_device": ("default_device",),
    "omp_set_dynamic": ("dynamic",),
    "omp_set_num_teams": ("max_teams",),
    "omp_set_teams_thread_limit": ("teams_thread_limit",),
    "omp_set_schedule": ("schedule", "chunk"),
    "omp_set_default_allocator": ("allocator",),
}
_GETTERS = {
    "omp_get_team_num": "team",
    "omp_get_num_teams": "teams",
    "omp_get_thread_num": "thread",
    "omp_get_num_threads": "threads",
    "omp_in_parallel": "active_level",
    "omp_get_default_allocator": "allocator",
    **{
        f"omp_get_{name}": name
        for name in (
            *("thread_limit", "level", "active_level", "max_threads", "max_active_levels", "default_device"),
            *("dynamic", "max_teams", "teams_thread_limit"),
        )
    },
}
_CONSTANTS = {
    **calls.CONSTANT_ROUTINES,
    "omp_is_initial_device": 1,
    "omp_get_device_num": DEVICE_COUNT,
    "omp_get_supported_active_levels": _LEVELS,
}


def _set_nested(out: Writer, nested: Operand) -> None:
    levels = out.select(out.compare("ne", nested, 0), i32(_LEVELS), 1)
    out.store(levels, field(out, current_task(out), "max_active_levels"))


def _get_schedule(out: Writer, *addresses: Operand) -> None:
    for name, address in zip(_SETTERS["omp_set_schedule"], addresses, strict=True):
        out.store(read(out, current_task(out), name), address)


def _of_ancestor(name: str) -> Callable[[Writer, Operand], Operand]:
    return lambda out, level: out.call("i32", "__omp_lsp_ancestor", level, i32(HostTask._fields.index(name)))


_OTHERS: dict[str, Callable[..., Operand | None]] = {
    "omp_set_nested": _set_nested,
    "omp_get_nested": lambda out: out.compare("sgt", read(out, current_task(out), "max_active_levels"), 1),
    "omp_get_schedule": _get_schedule,
    "omp_get_ancestor_thread_num": _of_ancestor("thread"),
    "omp_get_team_size": _of_ancestor("threads"),
}
INLINE_ROUTINES = frozenset({*_SETTERS, *_GETTERS, *_CONSTANTS, *_OTHERS, *locks.ON_HOST})


def _routine(frame: Frame, name: str, arguments: list[Operand]) -> Operand | None:
    out = frame.out
    if name in _GETTERS:
        return read(out, current_task(out), _GETTERS[name])
    if name in _CONSTANTS:
        return i32(_CONSTANTS[name])
    if name in _OTHERS:
        return _OTHERS[name](out, *arguments)
    if name in locks.ON_HOST:
        return locks.ON_HOST[name](out, arguments[0])
    for setting, value in zip(_SETTERS[name], arguments, strict=True):
        out.store(out.resize(value, "i32"), field(out, current_task(out), setting))
    return None


@HANDLERS.of("fir.call")
def _call(frame: Frame, op: Op) -> list[Operand]:
    out, name, returns = frame.out, op.attributes["callee"], calls.result_type(frame, op)
    arguments = [frame[argument] for argument in op.uses()]
    if name in (f"{PREFIX}ieee_state", f"{PREFIX}set_ieee_state"):
        out.is_optimised = False  # LLVM would move arithmetic past the call, or drop it.
    if op in frame.unit.stops:
        if stop := frame.unit.stops[op]:
            out.call("void", REFUSE_SYMBOL, frame.unit.string(stop))
        result = Operand(returns, "zeroinitializer")
    elif frame.unit.module.symbols[name].regions or name in frame.unit.defined_elsewhere:
        result = out.call(returns, name, *arguments)
    elif name in INLINE_ROUTINES:
        value = _routine(frame, name, arguments)
        return [calls.as_result(frame, op, value)] if value and op.results else []
    elif (
        name in RUNTIME_ROUTINES
        or is_mpi_symbol(name)
        or (name.startswith(PREFIX) and name.removeprefix(PREFIX) in SERVICES)
    ):
        # These can fail or be traced, and so are told where they are called.
        result = out.call(returns, name + LOCATED, frame.unit.ident(op.loc), *arguments)
    else:
        result = calls.call_external(frame, op)
    return [result] if op.results else []
