"""Decides whether a kernel can run in SPMD mode, in which all of a team's threads run it from its start.

That is faster than generic mode, where one thread runs the sequential code and wakes the others for each
parallel region. But every thread then repeats the sequential code, which must be harmless. `as_spmd` accepts
two forms:

- The kernel ends with its only parallel region, and the code before that stores only to local variables.
- It has other parallel regions, which change the team's variables only by reductions. Each thread keeps its
  own copy of those, and a store to mapped memory between regions is done by thread 0, between two barriers.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field

from compiler_core.codegen.call_effects import last_in
from compiler_core.codegen.sharing import Sharing
from compiler_core.codegen.unit import TranslationUnit
from compiler_core.ir import Op, Value
from compiler_core.ir.types import Address, Array, Box, pointee
from compiler_core.records import immutable

_AROUND_REGIONS = frozenset({"omp.teams", "omp.distribute", "omp.loop_nest", "omp.yield"})


@immutable
class Spmd:
    closing_region: Op | None = None
    """The parallel region that the kernel ends with, if it has no other."""
    regions: dict[Op, list[Value]] = field(default_factory=dict)
    """Or else all of them, each with the team's variables that it reduces into thread 0's copies."""
    stores: frozenset[Op] = frozenset()
    """Those of the sequential code that only thread 0 may do."""
    waits_to_fork: bool = False
    """Whether the closing region may change what a thread is still reading on its way there."""


def as_spmd(kernel: Op, sharing: Sharing, unit: TranslationUnit) -> Spmd | None:
    region, calls = _closing_region(kernel, sharing), unit.calls
    sequential = list(_sequential(kernel))
    if region and sharing.can_repeat(calls.orders_memory(region)):
        read = [op.operand("address") for op in sequential if op.name == "fir.load"]
        copies = (copy for op in sequential if op is not region for copy in op.bound("private"))
        read += [copy.outer for copy in copies if unit.module.symbols[str(copy.recipe)].regions]
        is_safe = all(sharing.is_local(address) or unit.aliasing.is_read_only(address) for address in read)
        return Spmd(region, waits_to_fork=not is_safe)
    regions = {op: _reduced(op, sharing) for op in sequential if op.name == "omp.parallel"}
    stores = frozenset(op for op in sequential if op.name == "fir.store" and not _repeatable(op, sharing))
    ordered = any(reduced and calls.orders_memory(op) for op, reduced in regions.items())
    if not regions or ordered or not sharing.shares_only_values() or any(op.operands for op in regions):
        return None
    if all(op in regions or op in stores or _in_step(op, sharing, stores) for op in sequential):
        return Spmd(None, regions, stores)
    return None


def _closing_region(kernel: Op, sharing: Sharing) -> Op | None:
    outer = kernel
    while outer.name != "omp.parallel":
        inner = last_in(outer)
        if inner is None or inner.name not in ("omp.teams", "omp.parallel"):
            return None
        before = (earlier for op in outer.body.ops() if op is not inner for earlier in op.walk())
        if not all(_repeatable(earlier, sharing) for earlier in before):
            return None
        outer = inner
    return outer


def _repeatable(op: Op, sharing: Sharing) -> bool:
    if op.name == "fir.store":
        return sharing.is_local(op.operand("address"))
    if op.name == "fir.call":
        return bool(
            op.attributes["callee"].startswith("omp_get_") and op.attributes["callee"] != "omp_get_wtime"
        )
    return op.name == "omp.terminator" or not op.name.startswith(("omp.", "fir.allocmem", "fir.freemem"))


def _sequential(outer: Op) -> Iterator[Op]:
    """Parallel regions, but not what is in them."""
    for op in (top for region in outer.regions for top in region.ops()):
        yield op
        if op.name != "omp.parallel":
            yield from _sequential(op)


def _reduced(parallel: Op, sharing: Sharing) -> list[Value]:
    originals = (binding.outer for op in parallel.walk() for binding in op.bound("reduction"))
    return [original for original in dict.fromkeys(originals) if sharing.needs_team_memory(original)]


def _in_step(op: Op, sharing: Sharing, stores: frozenset[Op]) -> bool:
    """Whether every thread can repeat the operation, get what the others get, and not be slowed much."""
    match op.name:
        case "arith.select":
            return not isinstance(op.result.type, Address | Box)
        case "fir.alloca" | "omp.teams" | "omp.distribute":
            own = *op.results, *(binding.inner for binding in op.bound("private"))
            return not any(isinstance(pointee(v.type), Array) and sharing.needs_team_memory(v) for v in own)
        case "fir.do_loop":  # Each of those stores takes two barriers.
            inside = list(_sequential(op))
            return stores.isdisjoint(inside) or any(inner.name == "omp.parallel" for inner in inside)
    return op.name in _AROUND_REGIONS or _repeatable(op, sharing)
