"""From LLVM IR text to assembly and an object. LLVM can abort the process, so servers call this in a child.

The runtime's `.ll` files and the vendor's maths library are linked in before optimising, and all but the
entry points are made internal. They are therefore inlined or dropped, and the result loads by itself.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import llvmlite.binding as llvm

from compiler_core.codegen.abi import INITIAL_TASK_SYMBOL, MAIN_SYMBOL, SHORTFALL_SYMBOL
from compiler_core.codegen.arch import PTX_VERSIONS, Arch, parse_arch
from compiler_core.codegen.lines import with_line_tables, without_directives
from compiler_core.codegen.products import Compiled, DeviceCode, HostCode, ThreadMemory
from compiler_core.codegen.targets import TARGETS, TEAM_BYTES_SYMBOL, runtime_source
from compiler_core.driver import toolchain
from compiler_core.driver.pieces import BODY
from compiler_core.driver.toolchain import BuildError

__all__ = ["BuildError", "Compiled", "compile_device"]

_OLDEST_PTXAS_ARCH = 75
_MOST_ARGUMENTS_BEFORE_PTX_81 = 544
_DRIVER_FUNCTIONS = ("malloc", "free")
_FURTHER_PARTS = {"cpu": ["pthreads"], "amdgpu": ["heap"], "nvptx": []}
_HOST_PARTS = "host", "pthreads", "common"
_MATHS_PREFIXES = {"__nv_": toolchain.INSTALL_CUDA, "__ocml_": toolchain.INSTALL_ROCM}

# Where LLVM 22's loop vectoriser masks a loop's tail, a real `max` or `min` reduction loses its last
# iterations (llvm/llvm-project#209159). It does so for short constant counts and in cold functions.
llvm.set_option("omp-lsp", "-force-tail-folding-style=none")


def compile_device(code: DeviceCode, progress: Callable[[str], None] = lambda _: None) -> Compiled:
    """`progress` is told of each step as it starts. Raises `BuildError`."""
    arch = parse_arch(code.arch)
    machine = _machine(arch, ptx=_ptx_version(code))
    progress("Linking the device runtime")
    module = _link_device(code, arch, machine)
    progress("Optimising")
    _optimise(module, machine)
    optimised, unresolved = str(module), _unresolved(module, arch)
    notes = [
        f"The maths library is missing; {advice}"
        for prefix, advice in _MATHS_PREFIXES.items()
        if any(name.startswith(prefix) for name in unresolved)
    ]
    progress(f"Generating code for {arch.name}")
    # Emitting changes the module, so each form comes from a copy.
    asm = machine.emit_assembly(module.clone())
    asm, lines = without_directives(asm) if code.lines else (asm, ())
    if arch.family != "nvptx":
        resources = toolchain.amd_resources(asm)
        binary = machine.emit_object(module.clone())
    else:
        binary, resources = _assemble(asm, arch, bool(unresolved), notes, progress)
    if TARGETS[arch.family].is_gpu:
        notes += dict.fromkeys(note for kernel in code.kernels for note in _memory_notes(kernel.memory))
    if code.requests:
        notes.append(
            "Output, `stop` and reverse offload need `omp-lsp run`; under another launcher they trap"
        )
    suffixes = (".ptx", ".cubin") if arch.family == "nvptx" else (".s", ".o")
    by_kernel = {kernel.name: resources.get(kernel.name, {}) for kernel in code.kernels}
    return Compiled(optimised, asm, binary, by_kernel, unresolved, tuple(notes), *suffixes, lines)


def _memory_notes(memory: ThreadMemory) -> Iterator[str]:
    """What a launcher other than ours has to see to."""
    if memory.is_stack_unbounded:
        yield "The stack has no known bound, because of recursion or automatic arrays; raise its limit to fit"
    if memory.stack:
        yield "Arrays whose size is not constant are on each thread's stack; raise its limit to fit"
    if memory.heap:
        yield "Threads take memory from the device's heap; raise its limit, or launch no more than it holds"


def compile_to_run(code: DeviceCode | HostCode) -> bytes:
    """Only what a device loads: an object for this processor, or PTX."""
    arch = parse_arch(code.arch if isinstance(code, DeviceCode) else "cpu")
    machine = _machine(arch, in_process=arch.family == "cpu", ptx=_ptx_version(code))
    if isinstance(code, DeviceCode):
        module = _link_device(code, arch, machine)
    else:
        module = _link(code.llvm, _HOST_PARTS, host_symbols(code), arch, machine)
    _optimise(module, machine, is_host=isinstance(code, HostCode))
    return bytes(
        machine.emit_object(module) if arch.family == "cpu" else machine.emit_assembly(module).encode()
    )


@cache
def _quick_machine(has_large_data: bool) -> llvm.TargetMachine:
    """Setting one up takes as long as compiling a small piece."""
    return _machine(parse_arch("cpu"), in_process=has_large_data, level=0)


def compile_quickly(text: str, has_large_data: bool) -> bytes:
    """A piece of a program, for this processor; see `pieces.py`."""
    machine = _quick_machine(has_large_data)
    return bytes(machine.emit_object(_link(text, (), None, parse_arch("cpu"), machine)))


def compile_optimised(text: str, is_host: bool) -> bytes:
    """A piece, with the runtime inlined. Without text, it is the runtime that all the pieces share."""
    machine = _machine(arch := parse_arch("cpu"))
    module = _link(text, _HOST_PARTS if is_host else _device_parts(arch), None, arch, machine)
    for function in module.functions if text else ():
        if not function.is_declaration and function.name != BODY:
            function.linkage = "internal"
    for variable in module.global_variables:
        if not variable.is_declaration and not variable.name.startswith("s."):
            variable.name = variable.name if variable.name.startswith("__") else f"__omp_lsp.{variable.name}"
            variable.linkage = "available_externally" if text else "external"
    _optimise(module, machine, is_host)
    return bytes(machine.emit_object(module))


def compile_alone(text: str) -> bytes:
    """A module that needs none of the runtime."""
    machine = _machine(arch := parse_arch("cpu"), in_process=True)
    module = _link(text, (), None, arch, machine)
    _optimise(module, machine, is_host=True)
    return bytes(machine.emit_object(module))


def host_symbols(code: HostCode) -> set[str]:
    regions = (name + suffix for name in code.regions for suffix in ("", ".region_id"))
    return {MAIN_SYMBOL, INITIAL_TASK_SYMBOL, *regions, *(name for name, _ in code.variables)}


def _optimise(module: llvm.ModuleRef, machine: llvm.TargetMachine, is_host: bool = False) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=2 if is_host else 3)
    # Most of the host's loops run once, and unrolling them doubles the wait before a run.
    options.loop_unrolling = options.loop_interleaving = not is_host
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)


def _ptx_version(code: DeviceCode | HostCode) -> int:
    """The oldest that will do, since a driver loads none that is newer than itself."""
    if isinstance(code, HostCode) or code.arch not in PTX_VERSIONS:
        return 0
    is_long = any(len(kernel.arguments) > _MOST_ARGUMENTS_BEFORE_PTX_81 for kernel in code.kernels)
    return max(PTX_VERSIONS[code.arch], 81 * is_long)


def _machine(arch: Arch, in_process: bool = False, level: int = 3, ptx: int = 0) -> llvm.TargetMachine:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    if arch.family == "cpu":
        processor, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    else:
        processor, features = arch.name, f"+ptx{ptx}" if ptx else ""
    target = llvm.Target.from_triple(TARGETS[arch.family].triple or llvm.get_process_triple())
    # A program's static arrays may be larger than the small model's 2 GiB.
    reloc, model = ("static", "large") if in_process else ("pic", "small")
    return target.create_target_machine(processor, features, opt=level, reloc=reloc, codemodel=model)


def _device_parts(arch: Arch) -> Sequence[str]:
    return arch.family, "runtime", "common", *_FURTHER_PARTS[arch.family]


def _link_device(code: DeviceCode, arch: Arch, machine: llvm.TargetMachine) -> llvm.ModuleRef:
    exported = {*(kernel.name for kernel in code.kernels), *code.variables, TEAM_BYTES_SYMBOL}
    if "@__omp_lsp_allocate(" in code.llvm:
        exported.add(SHORTFALL_SYMBOL)
    text = with_line_tables(code.llvm, code.lines) if code.lines else code.llvm
    return _link(text, _device_parts(arch), exported, arch, machine)


def _link(
    code: str, runtime: Sequence[str], exported: set[str] | None, arch: Arch, machine: llvm.TargetMachine
) -> llvm.ModuleRef:
    """All but the `exported` symbols become internal. With None, each keeps its linkage."""
    context = llvm.create_context()
    head = f'target datalayout = "{machine.target_data}"\ntarget triple = "{machine.triple}"\n'
    texts = (
        code,
        *map(runtime_source, runtime),
    )
    module, *parts = (llvm.parse_assembly(head + text, context) for text in texts)
    if any(function.name.startswith(tuple(_MATHS_PREFIXES)) for function in module.functions):
        parts += [llvm.parse_bitcode(path.read_bytes(), context) for path in _maths_library(arch)]
    for part in parts:
        part.triple, part.data_layout = module.triple, module.data_layout
        module.link_in(part)
    for symbol in (*module.functions, *module.global_variables):
        kept = (
            exported is None or symbol.name in exported or symbol.name.startswith(("llvm.", "__omp_lsp_cpu_"))
        )
        if not kept and not symbol.is_declaration:
            symbol.linkage = "internal"
    module.verify()
    return module


def _maths_library(arch: Arch) -> list[Path]:
    if arch.family == "nvptx":
        libdevice = toolchain.find_libdevice()
        return [libdevice] if libdevice else []
    ocml = toolchain.find_ocml()
    return toolchain.ocml_files(ocml, arch.name) if ocml else []


def _unresolved(module: llvm.ModuleRef, arch: Arch) -> tuple[str, ...]:
    declared = (
        symbol.name for symbol in (*module.functions, *module.global_variables) if symbol.is_declaration
    )
    return tuple(
        sorted(name for name in declared if not name.startswith("llvm.") and not _is_provided(name, arch))
    )


def _is_provided(name: str, arch: Arch) -> bool:
    if arch.family == "cpu":
        return hasattr(ctypes.CDLL(None), name)
    return arch.family == "nvptx" and (name in _DRIVER_FUNCTIONS or name == "__nvvm_reflect")


def _assemble(
    ptx: str, arch: Arch, incomplete: bool, notes: list[str], progress: Callable[[str], None]
) -> tuple[bytes | None, toolchain.Resources]:
    ptxas = toolchain.find_ptxas()
    if ptxas is None:
        notes.append(
            f"ptxas is missing, so there is no cubin and no count of resources; {toolchain.INSTALL_CUDA}"
        )
        return None, {}
    progress("Assembling with ptxas")
    checked_as = f"sm_{max(int(arch.name.removeprefix('sm_')), _OLDEST_PTXAS_ARCH)}"
    cubin, resources, warnings = toolchain.run_ptxas(ptxas, ptx, checked_as, relocatable=incomplete)
    notes += (f"ptxas warns: {warning}" for warning in warnings)
    if checked_as == arch.name:
        return cubin, resources
    notes.append(
        f"ptxas no longer knows {arch.name}: there is no cubin, and resources are those on {checked_as}"
    )
    return None, {name: {**figures, "measured_for": checked_as} for name, figures in resources.items()}
