"""Translates target regions, and all that they call, to LLVM IR text.

Each `omp.target` becomes a kernel that opens with `__kmpc_target_init`. In an SPMD kernel, that returns to
every thread, and they all run the body. In a generic kernel, it returns to one main thread. The others wait
in the runtime as workers, until the main thread gives them the number of a parallel region. `execution`
decides which it is.
"""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.codegen import (
    arrays,
    atomics,
    calls,
    control,
    entries,
    loops,
    memory,
    parallel,
    requests,
    scalars,
)
from compiler_core.codegen.abi import MAILBOX_SYMBOL
from compiler_core.codegen.aliasing import AliasSet
from compiler_core.codegen.arch import parse_arch
from compiler_core.codegen.execution import as_spmd
from compiler_core.codegen.fast_maths import with_fusing
from compiler_core.codegen.frame import Frame, ThreadContext, Workers, located
from compiler_core.codegen.privates import privatized
from compiler_core.codegen.products import DeviceCode, KernelArgument, KernelCode
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.targets import MAX_THREADS, TARGETS
from compiler_core.codegen.thread_memory import thread_memory
from compiler_core.codegen.unit import Naming, TranslationUnit
from compiler_core.codegen.writer import NULL, Operand, Writer, constant_struct, i32
from compiler_core.ir import Binding, Module, Op, Unsupported
from compiler_core.ir.names import symbol
from compiler_core.ir.types import I64, Box, pointee
from compiler_core.results import Mode

__all__ = ["DeviceCode", "emit_device"]

_HANDLERS = {
    name: handler
    for part in (scalars, memory, arrays, control, calls, atomics, loops, parallel, entries, requests)
    for name, handler in part.HANDLERS.items()
}
_THREADS_IF_UNKNOWN = 16
_MOST_ARGUMENTS = 4094
"""With `dyn_ptr`, they fill the 32,764 bytes that CUDA passes."""
_EXECUTION_MODES = {"generic": 1, "spmd": 2}


def emit_device(
    module: Module, arch: str, kernels: Iterable[Op], naming: Naming, whole: bool = False
) -> DeviceCode:
    """Raises `Unsupported`. A `whole` program has even the `declare target` variables that no kernel uses."""
    unit, emitted = TranslationUnit(module, TARGETS[parse_arch(arch).family], naming), []
    for target in kernels:
        with located(target):
            emitted.append(_kernel(unit, target, unit.name_of(target)))
    for op in module.symbols.values() if whole else ():
        if op.name == "fir.global" and "declare_target" in op.attributes:
            memory.define_global(Frame.outside_functions(unit, _HANDLERS, op), op)
    _define_mailbox(unit)
    text, lines = unit.text()
    return DeviceCode(
        with_fusing(text), arch, tuple(emitted), tuple(unit.exported), tuple(unit.requests), lines
    )


def _define_mailbox(unit: TranslationUnit) -> None:
    unit.finish_functions()
    if unit.requests:
        unit.define_global(MAILBOX_SYMBOL, "protected", NULL)
        unit.exported[MAILBOX_SYMBOL] = 8
        with unit.function("__omp_lsp_find_mailbox", "ptr", "dso_local") as out:
            out.do(f"ret {out.load('ptr', unit.global_address(MAILBOX_SYMBOL))}")


def _kernel(unit: TranslationUnit, target: Op, name: str) -> KernelCode:
    passed = entries.parameters(unit, target)
    if unit.target.is_gpu and len(passed) > _MOST_ARGUMENTS:
        message = f"a kernel can take {_MOST_ARGUMENTS:,} variables, and this one has {len(passed):,}"
        raise Unsupported(target.loc, message)
    copies = [entry.inner for entry, info in passed if entries.is_copied(info)]
    sharing = Sharing(target, unit, copies)
    has_teams = any(op.name == "omp.teams" for op in target.body.ops())
    if has_teams and sharing.shared_atomic_read:
        message = "teams cannot share a firstprivate variable atomically; map it with `tofrom`"
        raise Unsupported(sharing.shared_atomic_read.loc, message)
    _follow_arguments(unit, target)
    spmd, workers = as_spmd(target, sharing, unit), Workers(name)
    execution: Mode = "spmd" if spmd else "generic"
    environment = f"{name}_kernel_environment"
    with unit.function(name, linkage=f"weak_odr protected {unit.target.kernel_convention}") as out:
        dyn_ptr, out.mark = out.parameter("ptr", "dyn_ptr"), unit.mark(target.loc)
        user_code, worker_exit = out.label("user_code.entry"), out.label("worker.exit")
        role = out.call("i32", "__kmpc_target_init", unit.global_address(environment), dyn_ptr, hint="role")
        out.branch(out.compare("eq", role, -1), user_code, worker_exit)
        out.place(worker_exit)
        out.do("ret void")
        out.place(user_code)
        frame = Frame(unit, out, _HANDLERS, sharing, _initial_context(out, execution, has_teams))
        frame.in_kernel, frame.spmd = True, spmd
        frame.workers = None if spmd else workers
        arguments = [receive(frame, entry, info) for entry, info in passed]
        # Without `teams` there is one team, however many were launched.
        team = i32(0) if has_teams else out.call("i32", "__omp_lsp_team_id")
        with out.when(out.compare("eq", team, 0), "region"), privatized(frame, target):
            frame.region(target.body)
        frame.finish()
        if workers.regions:
            out.call("void", "__omp_lsp_dismiss_workers")
        out.call("void", "__kmpc_target_deinit")
        out.do("ret void")
    unit.define_global(environment, "internal", _environment(execution, _dispatcher(unit, workers)), True)
    mode = target.attributes.get("mode", execution)
    return KernelCode(
        name,
        mode,
        execution,
        (KernelArgument("dyn_ptr", "!llvm.ptr", "pointer"), *arguments),
        _threads_wanted(unit, target),
        unit.calls.calls_host(target),
        bool(spmd and spmd.closing_region),
        frozenset(at for at, (entry, _) in enumerate(passed) if unit.aliasing.is_read_only(entry.inner)),
        thread_memory(unit, target, passed, sharing, is_generic=not spmd),
    )


def _follow_arguments(unit: TranslationUnit, target: Op) -> None:
    if unit.calls.may_see_host_writes(target):
        return
    arguments = *target.bound("map_entries"), *target.bound("has_device_addr")
    for position, owns_data in target.attributes.get("unaliased", {}).items():
        entry = arguments[position]
        if not entries.is_copied(unit.maps[entry.outer]):
            unit.aliasing.follow(target, entry.inner, AliasSet(entry.inner.hint, owns_data))


def _threads_wanted(unit: TranslationUnit, target: Op) -> int | None:
    ops = [*target.walk(), *(op for call in target.walk() for op in unit.calls.reached_ops(call))]
    clauses = [op.operands.get("num_threads") for op in ops if op.name == "omp.parallel"]
    wanted = (int(clause[0].constant or _THREADS_IF_UNKNOWN) if clause else 0 for clause in clauses)
    return max(wanted, default=None)


def _initial_context(out: Writer, execution: Mode, has_teams: bool) -> ThreadContext:
    if execution == "spmd":
        limit = out.call("i32", "__omp_lsp_thread_count", hint="threads")
    else:
        limit = out.intrinsic("umax", out.call("i32", "__omp_lsp_worker_count", hint="workers"), 1)
    if not has_teams:
        return ThreadContext(thread_limit=limit)
    team, teams = (
        out.call("i32", "__omp_lsp_team_id", hint="team"),
        out.call("i32", "__omp_lsp_team_count", hint="teams"),
    )
    return ThreadContext(team, teams, thread_limit=limit)


def receive(frame: Frame, entry: Binding, info: Op) -> KernelArgument:
    name, held = info.attributes.get("name") or entry.inner.hint, pointee(entry.inner.type)
    if isinstance(entry.inner.type, Box):
        raise Unsupported(info.loc, f"the descriptor of {name} must be mapped by its address")
    if not entries.is_copied(info):
        is_constant = frame.unit.aliasing.is_read_only(entry.inner)
        address = frame.out.parameter("ptr", name, "noalias readonly " * is_constant)
        argument = KernelArgument(name, str(held), "descriptor" if isinstance(held, Box) else "pointer")
    elif frame.types.size(held) <= 8:
        bits = frame.out.parameter("i64", f"{name}.value")
        address = frame.variable(entry.inner, I64)
        frame.out.store(bits, address)
        argument = KernelArgument(name, str(held), "value")
    else:
        raise Unsupported(info.loc, f"{name} is too large to pass by value")
    # A firstprivate variable names the host's address, and is copied from what that was mapped to.
    frame.values[entry.inner] = frame.values[info.operand("var_ptr")] = address
    return argument


def _dispatcher(unit: TranslationUnit, workers: Workers) -> Operand:
    """The function with which a worker runs a parallel region by its number. Its calls are direct,
    because an indirect call costs a GPU registers and stack."""
    if not workers.regions:
        return NULL
    name = f"{workers.kernel}.work"
    with unit.function(name) as out:
        wanted, *context = (out.parameter("i32", hint) for hint in ("region", "thread", "threads"))
        for number, region in enumerate(workers.regions, 1):
            with out.when(out.compare("eq", wanted, number), "run"):
                out.call("void", region, *context)
        out.do("ret void")
    return Operand("ptr", symbol(name))


def _environment(execution: Mode, dispatcher: Operand) -> Operand:
    """LLVM's `KernelEnvironmentTy`, and after it our dispatcher."""
    flags = (Operand("i8", str(flag)) for flag in (int(dispatcher != NULL), 0, _EXECUTION_MODES[execution]))
    limits = map(i32, (1, MAX_THREADS, 0, 0, 0, 0))
    return constant_struct(constant_struct(*flags, *limits), NULL, NULL, dispatcher)
