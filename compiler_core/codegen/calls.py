"""Calls on a device, the functions that they bring along, and the device routines of `omp_lib`.

A function is translated when the first call of it is, so only what kernels reach is emitted. It takes the
caller's `ThreadContext` as an extra first parameter, from which `omp_get_thread_num` and its like are
answered inline.
"""

from __future__ import annotations

from collections.abc import Callable

from compiler_core.codegen import locks, requests
from compiler_core.codegen.abi import DEVICE_COUNT
from compiler_core.codegen.frame import Frame, Handlers, ThreadContext, Workers, located
from compiler_core.codegen.products import HostRequest
from compiler_core.codegen.scalars import C_MATHS, call_maths
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.targets import IS_X86
from compiler_core.codegen.unit import TranslationUnit
from compiler_core.codegen.writer import Operand, Writer, i32, struct_of
from compiler_core.ir import Op, Unsupported, names
from compiler_core.ir.types import F64, Box, Complex, Float, Logical
from compiler_core.spec.services import PREFIX, SERVICES

HANDLERS = Handlers()

_SMALL_COMPLEX, _PACKED = Complex(Float(32)), "<2 x float>"
"""On x86-64, C keeps both parts in one register."""


def _max_threads(out: Writer, context: ThreadContext) -> Operand:
    return out.select(out.compare("eq", context.level, 0), context.thread_limit, 1)


CONSTANT_ROUTINES = {
    "omp_get_num_devices": DEVICE_COUNT,
    "omp_get_initial_device": DEVICE_COUNT,
    **{f"omp_get_{name}": 0 for name in ("cancellation", "proc_bind", "max_task_priority", "num_places")},
}
"""Those that give the same on the host and the device."""
_CONSTANTS = {
    **CONSTANT_ROUTINES,
    **{f"omp_get_{name}": 1 for name in ("max_active_levels", "supported_active_levels", "dynamic")},
    **dict.fromkeys(("omp_get_nested", "omp_is_initial_device", "omp_get_device_num"), 0),
}
_ROUTINES: dict[str, Callable[[Writer, ThreadContext], Operand]] = {
    "omp_get_team_num": lambda _, context: context.team,
    "omp_get_num_teams": lambda _, context: context.teams,
    "omp_get_thread_num": lambda _, context: context.thread,
    "omp_get_num_threads": lambda _, context: context.threads,
    "omp_get_thread_limit": lambda _, context: context.thread_limit,
    "omp_get_teams_thread_limit": lambda _, context: context.thread_limit,
    "omp_get_max_threads": _max_threads,
    "omp_get_level": lambda _, context: context.level,
    "omp_get_active_level": lambda _, context: context.active_level,
    "omp_in_parallel": lambda _, context: context.active_level,
    "omp_get_num_procs": lambda out, _: out.call("i32", "__omp_lsp_thread_count"),
}
INLINE_ROUTINES = frozenset({*_CONSTANTS, *_ROUTINES, *locks.SIMPLE, "omp_get_wtime"})


@HANDLERS.of("fir.call")
def _call(frame: Frame, op: Op) -> list[Operand]:
    if "opaque" in op.attributes:
        raise Unsupported(op.loc, f"{op.attributes['opaque']} cannot run on a device")
    name, callee = op.attributes["callee"], frame.unit.module.symbols[op.attributes["callee"]]
    if callee.regions:
        result = _call_defined(frame, op, callee)
    elif name in locks.SIMPLE and frame.unit.target.lockstep_lanes == 1:
        won = locks.SIMPLE[name](frame.out, frame[op.uses()[0]])
        return [as_result(frame, op, won)] if won and op.results else []
    elif name == "omp_get_wtime" and frame.unit.target.has_clock:
        nanoseconds = frame.out.cast("uitofp", frame.out.call("i64", "__omp_lsp_nanoseconds"), "double")
        result = frame.out.binary("fdiv", nanoseconds, frame.types.number(1e9, F64))
    elif (name in _CONSTANTS or name in _ROUTINES) and op.results:
        value = i32(_CONSTANTS[name]) if name in _CONSTANTS else _ROUTINES[name](frame.out, frame.context)
        result = as_result(frame, op, value)
    elif name.startswith(PREFIX) and name.removeprefix(PREFIX) in SERVICES:
        request = HostRequest(frame.unit.position(op.loc), name.removeprefix(PREFIX))
        result = requests.ask(frame, request, [frame[argument] for argument in op.uses()])
    else:
        result = call_external(frame, op)
    return [result] if op.results else []


@HANDLERS.of("func.call_indirect")
def _call_indirect(frame: Frame, op: Op) -> list[Operand]:
    out, returns = frame.out, result_type(frame, op)
    context = [] if frame.unit.target.is_host else [out.pack(frame.context)]
    arguments = ", ".join(map(str, [*context, *(frame[value] for value in op.operands.get("values", ()))]))
    instruction = f"call {returns} {frame.operand(op, 'code').text}({arguments})"
    if op.results:
        return [out.value(returns, instruction)]
    out.do(instruction)
    return []


def as_result(frame: Frame, op: Op, value: Operand) -> Operand:
    if isinstance(op.result.type, Logical):
        return frame.out.resize(frame.out.compare("ne", value, 0), frame.result_type(op), "zext")
    return frame.out.resize(value, frame.result_type(op))


def result_type(frame: Frame, op: Op) -> str:
    return frame.result_type(op) if op.results else "void"


def call_external(frame: Frame, op: Op) -> Operand:
    out, name = frame.out, op.attributes["callee"]
    type_ = op.result.type if op.results else None
    arguments = [
        out.spill(frame[argument]) if isinstance(argument.type, Box) else frame[argument]
        for argument in op.uses()
    ]
    real = next((argument.type for argument in op.uses()), None)
    function = name.removesuffix("f") if real == Float(32) else name
    if isinstance(real, Float) and function in C_MATHS:
        if all(value.type == real for value in (*op.uses(), *op.results)) and op.results:
            return call_maths(frame, function, real, *arguments)
        name = frame.unit.target.maths_names.get(real.bits, "{}").format(function)
    if IS_X86 and not frame.unit.target.is_gpu:
        arguments = [
            out.load(_PACKED, out.spill(value)) if argument.type == _SMALL_COMPLEX else value
            for argument, value in zip(op.uses(), arguments, strict=True)
        ]
        if type_ == _SMALL_COMPLEX:
            return out.load(result_type(frame, op), out.spill(out.call(_PACKED, name, *arguments)))
    return out.call(result_type(frame, op), name, *arguments)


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
        symbol = _for_any_thread(frame, callee)
    arguments = frame.out.pack(frame.context), *(frame[argument] for argument in op.uses())
    return frame.out.call(result_type(frame, op), symbol, *arguments)


def _for_any_thread(frame: Frame, function: Op) -> str:
    # The suffix keeps a `bind(c)` name apart from the runtime's and the maths library's.
    symbol = f"{function.attributes['symbol']}.device"
    if frame.unit.claim(symbol):
        frame.unit.pending.append(lambda: _define(frame, function, symbol, None))
    return symbol


def address_of(frame: Frame, function: Op) -> Operand:
    name = function.attributes["symbol"]
    if not (function.regions or name in frame.unit.defined_elsewhere):
        raise Unsupported(None, f"the address of `{name}` cannot be taken, since its source was not found")
    return Operand(
        "ptr", names.symbol(name if frame.unit.target.is_host else _for_any_thread(frame, function))
    )


def return_type(unit: TranslationUnit, function: Op) -> str:
    return unit.types.llvm(function.attributes["returns"]) if "returns" in function.attributes else "void"


def _define(caller: Frame, function: Op, symbol: str, workers: Workers | None) -> None:
    unit = caller.unit
    with located(function), unit.function(symbol, return_type(unit, function)) as out:
        packed = out.parameter(struct_of(["i32"] * len(ThreadContext._fields)), "context")
        context = ThreadContext(
            *(out.extract(packed, "i32", at, hint=name) for at, name in enumerate(ThreadContext._fields))
        )
        frame = caller.nested(out, Sharing(function, unit), context)
        frame.workers = workers
        body(frame, function)


def body(frame: Frame, function: Op) -> None:
    out, returns = frame.out, return_type(frame.unit, function)
    frame.returned = out.slot(returns, "result") if returns != "void" else None
    frame.region(
        function.body,
        *[out.parameter(frame.types.llvm(argument.type), argument.hint) for argument in function.arguments],
    )
    frame.finish()
    out.do(f"ret {out.load(returns, frame.returned) if frame.returned else 'void'}")


@HANDLERS.of("func.return")
def _return(frame: Frame, op: Op) -> None:
    if frame.returned:
        frame.out.store(frame.operand(op, "values"), frame.returned)
    frame.leave()
