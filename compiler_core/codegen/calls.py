"""Calls, the functions that they bring along, and the device routines of `omp_lib`."""

from __future__ import annotations

from collections.abc import Callable

from compiler_core.codegen.frame import Frame, Handlers, Place, Workers, located
from compiler_core.codegen.scalars import C_MATHS, call_maths
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.writer import Operand, Writer, i32, struct_of
from compiler_core.ir import Op, Unsupported
from compiler_core.ir.types import Box, Float, Integer, Logical

HANDLERS = Handlers()


def _max_threads(out: Writer, place: Place) -> Operand:
    return out.select(out.compare("eq", place.level, 0), place.thread_limit, 1)


_ROUTINES: dict[str, Callable[[Writer, Place], Operand]] = {
    "omp_get_team_num": lambda _, place: place.team,
    "omp_get_num_teams": lambda _, place: place.teams,
    "omp_get_thread_num": lambda _, place: place.thread,
    "omp_get_num_threads": lambda _, place: place.threads,
    "omp_get_thread_limit": lambda _, place: place.thread_limit,
    "omp_get_teams_thread_limit": lambda _, place: place.thread_limit,
    "omp_get_max_threads": _max_threads,
    "omp_get_level": lambda _, place: place.level,
    "omp_get_active_level": lambda _, place: place.active_level,
    "omp_in_parallel": lambda _, place: place.active_level,
    "omp_get_num_procs": lambda out, _: out.call("i32", "__omp_lsp_thread_count"),
    "omp_get_max_active_levels": lambda *_: i32(1),
    "omp_get_supported_active_levels": lambda *_: i32(1),
    "omp_get_dynamic": lambda *_: i32(1),
    "omp_get_nested": lambda *_: i32(0),
    "omp_get_cancellation": lambda *_: i32(0),
    "omp_is_initial_device": lambda *_: i32(0),
}


@HANDLERS.of("fir.call")
def _call(frame: Frame, op: Op) -> list[Operand]:
    if "opaque" in op.attributes:
        raise Unsupported(op.loc, f"{op.attributes['opaque']} cannot run on a device")
    callee = frame.unit.module.symbols[op.attributes["callee"]]
    result = _call_defined(frame, op, callee) if callee.regions else _call_external(frame, op)
    return [result] if op.results else []


def _returns(frame: Frame, op: Op) -> str:
    return frame.result_type(op) if op.results else "void"


def _call_external(frame: Frame, op: Op) -> Operand:
    out, name = frame.out, op.attributes["callee"]
    type_ = op.result.type if op.results else None
    if name in _ROUTINES and isinstance(type_, Integer | Logical):
        return out.resize(_ROUTINES[name](out, frame.place), frame.result_type(op))
    arguments = [out.spill(frame[each]) if isinstance(each.type, Box) else frame[each] for each in op.uses()]
    if isinstance(type_, Float) and all(each.type == type_ for each in op.uses()):
        function = name.removesuffix("f") if type_.bits == 32 else name
        if function in C_MATHS:
            return call_maths(frame, function, type_, *arguments)
    return out.call(_returns(frame, op), name, *arguments)


def _call_defined(frame: Frame, op: Op, callee: Op) -> Operand:
    """A function that opens parallel regions has a copy for the main thread, which can wake the workers.
    Called from anywhere else, or recursively, it runs them on one thread."""
    unit, workers, name = frame.unit, frame.workers, op.attributes["callee"]
    if workers and unit.calls.forks(op) and name not in workers.calling:
        symbol = f"{name}.main.{workers.kernel}"
        if unit.claim(symbol):
            workers.calling.add(name)
            _define(frame, callee, symbol, workers)
            workers.calling.remove(name)
    else:
        # The suffix keeps a `bind(c)` name apart from the runtime's and the maths library's.
        symbol = f"{name}.device"
        if unit.claim(symbol):
            unit.pending.append(lambda: _define(frame, callee, symbol, None))
    arguments = frame.out.pack(frame.place), *(frame[each] for each in op.uses())
    return frame.out.call(_returns(frame, op), symbol, *arguments)


def _define(caller: Frame, function: Op, symbol: str, workers: Workers | None) -> None:
    unit, returned = caller.unit, function.attributes.get("returns")
    with located(function):
        returns = unit.layout.llvm(returned) if returned else "void"
        with unit.function(symbol, returns) as out:
            packed = out.parameter(struct_of(["i32"] * len(Place._fields)), "place")
            place = Place(
                *(out.extract(packed, "i32", at, hint=name) for at, name in enumerate(Place._fields))
            )
            frame = caller.nested(out, Sharing(function, unit.module, unit.calls), place)
            frame.workers = workers
            frame.returned = out.slot(returns, "result") if returned else None
            parameters = [
                out.parameter(unit.layout.llvm(each.type), each.hint) for each in function.arguments
            ]
            frame.region(function.body, *parameters)
            frame.finish()
            out.do(f"ret {out.load(returns, frame.returned) if frame.returned else 'void'}")


@HANDLERS.of("func.return")
def _return(frame: Frame, op: Op) -> None:
    if frame.returned:
        frame.out.store(frame.operand(op, "values"), frame.returned)
    frame.leave()
