"""Launches and data directives on the host, as calls of LLVM's offload interface.

Each construct puts its map entries in parallel arrays, and passes them to `__tgt_target_kernel` or to a
`__tgt_target_data_*_mapper` function. A target region is also compiled for the host. That version is called
if the launch returns other than 0, as it does when an `if` clause is false.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import reduce

from compiler_core.codegen import abi, entries
from compiler_core.codegen.control import trip_count
from compiler_core.codegen.device import receive
from compiler_core.codegen.entries import Entry
from compiler_core.codegen.frame import Frame, Handlers
from compiler_core.codegen.host import threads
from compiler_core.codegen.host.mappers import mapper_function, name_of
from compiler_core.codegen.privates import privatized
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.writer import NULL, Operand, i32, i64
from compiler_core.ir import Op
from compiler_core.ir import types as t
from compiler_core.records import immutable

HANDLERS = Handlers()

_KERNEL_ARGUMENTS_VERSION = 3
_MOTIONS = {
    "omp.target_enter_data": "__tgt_target_data_begin_mapper",
    "omp.target_exit_data": "__tgt_target_data_end_mapper",
    "omp.target_update": "__tgt_target_data_update_mapper",
}


@immutable
class _Arrays:
    bases: Operand
    words: tuple[Operand, ...]
    """The number of entries, then their bases, first bytes, sizes, map types, names and mappers."""


def _arrays(frame: Frame, listed: Sequence[Entry]) -> _Arrays:
    out, unit = frame.out, frame.unit
    bases = out.array([entry.base for entry in listed], "offload_baseptrs")
    mappers = [mapper_function(frame, entries.mapper_of(entry)) for entry in listed]
    words = (
        i32(len(listed)),
        bases,
        out.array([entry.begin for entry in listed], "offload_ptrs"),
        out.array([entry.size for entry in listed], "offload_sizes"),
        unit.table("offload_maptypes", list(map(i64, entries.map_types(listed)))),
        unit.table("offload_mapnames", [name_of(frame, entry) for entry in listed]),
        unit.table("offload_mappers", mappers) if set(mappers) - {NULL} else NULL,
    )
    return _Arrays(bases, words)


def _device(frame: Frame, op: Op) -> Operand:
    out = frame.out
    if "device" in op.operands:
        device = frame.wide(op.operand("device"))
    else:
        device = out.resize(threads.read(out, threads.current_task(out), "default_device"), "i64")
    if "if_expr" in op.operands:
        return out.select(frame.operand(op, "if_expr"), device, abi.DEVICE_COUNT, "device")
    return device


@HANDLERS.of(*_MOTIONS)
def _motion(frame: Frame, op: Op) -> None:
    listed = entries.for_update if op.name == "omp.target_update" else entries.for_data
    arrays = _arrays(frame, listed(frame, op.operands["map_entries"]))
    frame.out.call("void", _MOTIONS[op.name], frame.unit.ident(op.loc), _device(frame, op), *arrays.words)


@HANDLERS.of("omp.target_data")
def _data_region(frame: Frame, op: Op) -> None:
    out, mapped = frame.out, entries.for_data(frame, op.operands.get("map_entries", ()))
    used = [
        (binding, info, key == "use_device_ptr")
        for key in ("use_device_addr", "use_device_ptr")
        for binding, info in entries.roots(frame.unit.maps, op.bound(key))
    ]
    arrays = _arrays(frame, [*mapped, *(entries.for_lookup(frame, *lookup[1:]) for lookup in used)])
    where, device = frame.unit.ident(op.loc), _device(frame, op)
    out.call("void", _MOTIONS["omp.target_enter_data"], where, device, *arrays.words)
    for at, (binding, info, by_value) in enumerate(used, len(mapped)):
        address, held = (
            out.load("ptr", out.offset("ptr", arrays.bases, i32(at))),
            t.pointee(binding.inner.type),
        )
        if by_value or isinstance(held, t.Box):
            copy = out.spill(out.load(frame.types.llvm(held), frame.operand(info, "var_ptr")))
            out.store(address, copy)
            address = copy
        frame.values[binding.inner] = address
    frame.region(op.body)
    # What was present at the start need not be so at the end.
    leaving = _arrays(frame, [replace(entry, flags=entry.flags & ~abi.PRESENT) for entry in mapped])
    out.call("void", _MOTIONS["omp.target_exit_data"], where, device, *leaving.words)


def _host_version(caller: Frame, target: Op) -> str:
    """A function of the kernel's arguments, then its `host_eval` values, and its `thread_limit`."""
    unit, name = caller.unit, caller.unit.name_of(target)
    if unit.claim(name):
        unit.regions.append(name)
        unit.define_global(f"{name}.region_id", "weak", Operand("i8", "0"), constant=True)
        is_cold = not ({"if_expr", "device"} & target.operands.keys() or "ancestor" in target.attributes)
        with unit.function(name, linkage="dso_local", is_cold=is_cold) as out:
            frame = caller.nested(out, Sharing(target, unit))
            for binding, info in entries.parameters(unit, target):
                receive(frame, binding, info)
            for evaluated in target.bound("host_eval"):
                frame.values[evaluated.inner] = out.parameter(
                    frame.types.llvm(evaluated.inner.type), evaluated.inner.hint
                )
            limit = out.parameter("i32", "thread_limit") if "thread_limit" in target.operands else None
            with threads.initial_task(frame, i32(0), i32(1), limit), privatized(frame, target):
                frame.region(target.body)
            out.do("ret void")
    return name


def _launch_shape(frame: Frame, target: Op) -> tuple[Operand, Operand, Operand]:
    """Teams, threads and trip count. Each is 0 where the runtime is to choose."""
    out, given = frame.out, {binding.inner: frame[binding.outer] for binding in target.bound("host_eval")}
    frame.values.update(given)
    has_teams = any(op.name == "omp.teams" for op in target.body.ops())
    teams, limits, trips = i32(0 if has_teams else 1), [threads.clause(frame, target, "thread_limit")], i64(0)
    for op in target.walk():
        evaluated = {key for key, values in op.operands.items() if values and values[0] in given}
        limits += [
            threads.clause(frame, op, key) for key in ("thread_limit", "num_threads") if key in evaluated
        ]
        if "num_teams" in evaluated:
            teams = threads.clause(frame, op, "num_teams") or teams
        if op.name == "omp.loop_nest" and evaluated:
            ranges = zip(*(op.operands[key] for key in ("lower", "upper", "step")), strict=True)
            counts = (trip_count(out, *(frame[value] for value in bounds)) for bounds in ranges)
            trips = reduce(lambda lhs, rhs: out.binary("mul", lhs, rhs), counts)
    limit = reduce(lambda lhs, rhs: out.intrinsic("smin", lhs, rhs), list(filter(None, limits)) or [i32(0)])
    return teams, limit, trips


@HANDLERS.of("omp.target")
def _target(frame: Frame, op: Op) -> None:
    out, name, listed = frame.out, _host_version(frame, op), entries.for_target(frame, op)
    teams, limit, trips = _launch_shape(frame, op)
    grid = (out.insert(Operand("[3 x i32]", "zeroinitializer"), count, 0) for count in (teams, limit))
    fields = i32(_KERNEL_ARGUMENTS_VERSION), *_arrays(frame, listed).words, trips, i64(0), *grid, i32(0)
    where, arguments = frame.unit.ident(op.loc), out.spill(out.pack(fields))
    # A region that is already on its ancestor device stays there.
    device = i64(abi.DEVICE_COUNT) if "ancestor" in op.attributes else _device(frame, op)
    region = frame.unit.global_address(f"{name}.region_id")
    status = out.call("i32", "__tgt_target_kernel", where, device, teams, limit, region, arguments)
    with out.when(out.compare("ne", status, 0), "omp_offload.failed"):
        extra = [frame[binding.outer] for binding in op.bound("host_eval")]
        extra += filter(None, [threads.clause(frame, op, "thread_limit")])
        with _host_arguments(frame, listed, where, arguments) as words:
            out.call("void", name, *words, *extra)


@contextmanager
def _host_arguments(
    frame: Frame, listed: Sequence[Entry], where: Operand, arguments: Operand
) -> Iterator[list[Operand]]:
    """The variables themselves, except that a firstprivate one needs a copy, which the runtime makes."""
    out, passed = frame.out, [entry for entry in listed if entry.flags & abi.TARGET_PARAM]
    has_copies = any(entry.flags & abi.PRIVATE for entry in listed)
    if has_copies:
        words = out.slot(f"[{len(passed)} x ptr]", "copies")
        out.call("void", "__omp_lsp_privatize", where, arguments, words)
        passed = [
            replace(entry, base=out.load("ptr", out.offset("ptr", words, i32(at))))
            for at, entry in enumerate(passed)
        ]
    yield [
        out.cast("ptrtoint", entry.base, "i64") if entries.is_copied(entry.info) else entry.base
        for entry in passed
    ]
    if has_copies:
        out.call("void", "__omp_lsp_release", where, words)
