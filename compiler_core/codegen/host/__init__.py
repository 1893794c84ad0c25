"""Translates host procedures to LLVM IR text.

Plain Fortran and worksharing use the same handlers as a device. `offload` and `mappers` turn target
constructs into calls of LLVM 22's offload interface, `threads` runs parallel regions on real threads, and
`routines` has `omp_lib`.
"""

from __future__ import annotations

from compiler_core.codegen import arrays, atomics, calls, control, entries, loops, memory, parallel, scalars
from compiler_core.codegen.frame import Frame, ThreadContext, located
from compiler_core.codegen.host import offload, routines, threads
from compiler_core.codegen.products import HostCode
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.targets import HOST
from compiler_core.codegen.unit import Naming, TranslationUnit
from compiler_core.ir import Module, Op

__all__ = ["emit_host"]

_SHARED_WITH_DEVICES = scalars, memory, arrays, control, calls, atomics, loops, parallel, entries
_HANDLERS = {
    name: handler
    for part in (*_SHARED_WITH_DEVICES, threads, offload, routines)
    for name, handler in part.HANDLERS.items()
}


def emit_host(module: Module, naming: Naming) -> HostCode:
    """Raises `Unsupported`."""
    unit = TranslationUnit(module, HOST, naming)
    for op in module.symbols.values():
        if op.name == "func.func" and op.regions:
            _define(unit, op)
        elif op.name == "fir.global" and "declare_target" in op.attributes:
            memory.define_global(Frame.outside_functions(unit, _HANDLERS, op), op)
    text, lines = unit.text()
    linked = frozenset(name for name in unit.exported if "link" in module.symbols[name].attributes)
    return HostCode(text, tuple(unit.regions), tuple(unit.exported.items()), lines, linked)


def _define(unit: TranslationUnit, function: Op) -> None:
    returns = calls.return_type(unit, function)
    with located(function), unit.function(function.attributes["symbol"], returns, "dso_local") as out:
        is_plain = not any(op.name.startswith("omp.") for op in function.walk())
        context = ThreadContext() if is_plain else threads.current_context(out)
        calls.body(Frame(unit, out, _HANDLERS, Sharing(function, unit), context), function)
