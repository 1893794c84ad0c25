"""What a kernel's hover says beyond its plan: the launch, the bytes that move, and the procedures called."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Affine, symbol
from compiler_core.flow.access.calls import is_library
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Region
from compiler_core.flow.parallel.kernels import shared_loops
from compiler_core.ide.kernels.sizes import element_bytes, extent, product
from compiler_core.ide.kernels.transfers import Transfer, transfers_of
from compiler_core.openmp.declared import has_variants
from compiler_core.openmp.kernels import KernelPlan, unit_plans
from compiler_core.openmp.sharing import ConstructPlan
from compiler_core.pft.location import Loc, statement_text
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import definitions
from compiler_core.spec.names import ClauseName
from compiler_core.xref.positions import kernel_on

Count = tuple[str, str]
"""Words, then source text. Either may be empty."""
_AUTOMATIC: Count = "automatic", ""


class Traffic(NamedTuple):
    """Of one variable, whose parts may be mapped one by one."""

    inward: list[Transfer]
    outward: list[Transfer]


class Launch(NamedTuple):
    teams: Count
    threads: Count
    """In each team."""
    iterations: str | None
    traffic: dict[str, Traffic]
    calls: list[str]


def launch(db: Database, path: Path, line: int) -> Launch | None:
    kernel = kernel_on(db, path, line)
    regions = {region.loc.index: region for region, _ in unit_flow(db, kernel.unit).regions} if kernel else {}
    if kernel is None or kernel.index not in regions:
        return None
    region, plan = regions[kernel.index], unit_plans(db, kernel.unit).kernels[kernel.index]
    return Launch(
        _teams(db, kernel.unit, plan),
        _threads(db, kernel.unit, plan, region),
        _iterations(regions[plan.chain[-1].node.index]),
        _traffic(db, region),
        list(dict.fromkeys(_calls(db, kernel.unit, region))),
    )


def _asked(db: Database, unit: UnitId, plan: ConstructPlan, name: ClauseName) -> str | None:
    clause = plan.node.stmt.clause(name)
    if not (clause and clause.args):
        return None
    written = statement_text(db, Loc(unit, plan.node.index, clause.start, clause.end))
    return written.partition("(")[2][:-1].strip()


def _teams(db: Database, unit: UnitId, kernel: KernelPlan) -> Count:
    league = next((plan for plan in kernel.target.walk() if "teams" in plan.names), None)
    if league is None:
        return "1", ""
    return ("", asked) if (asked := _asked(db, unit, league, "num_teams")) else _AUTOMATIC


def _threads(db: Database, unit: UnitId, kernel: KernelPlan, region: Region) -> Count:
    parallel = [construct for construct in kernel.target.walk() if "parallel" in construct.names]
    if not parallel:
        return "1" + ", unless a call starts more" * any(_invocations(region.body)), ""
    asked = {_asked(db, unit, construct, "num_threads") for construct in parallel}
    limit = next(
        filter(None, (_asked(db, unit, construct, "thread_limit") for construct in kernel.chain)), None
    )
    if len(asked) == 1 and (wanted := asked.pop()):
        return "", f"min({wanted}, {limit})" if limit else wanted
    return ("at most", limit) if limit else _AUTOMATIC


def _iterations(region: Region) -> str | None:
    loops = shared_loops(region)
    if not (loops and region.plan and region.plan.nest.is_rectangular):
        return None
    counts = [count for count in map(_trips, loops) if count]
    return product(counts) if len(counts) == len(loops) else None


def _trips(loop: tree.Loop) -> Affine | None:
    if loop.trips is not None:
        return Affine(loop.trips)
    if not (loop.stride and loop.lower and loop.upper):
        return None
    ends = (loop.lower, loop.upper) if loop.stride > 0 else (loop.upper, loop.lower)
    span, stride = extent(*ends), abs(loop.stride)
    return symbol(f"({span.plus(Affine(stride - 1))})/{stride}") if span and stride > 1 else span


def _traffic(db: Database, region: Region) -> dict[str, Traffic]:
    found: dict[str, Traffic] = {}
    ends = (transfers_of(db, region, "enter"), transfers_of(db, region, "exit"))
    for mapping, inward, outward in zip(region.mappings, *ends, strict=True):
        traffic = found.setdefault(mapping.access.place.root.name, Traffic([], []))
        traffic.inward.append(inward)
        traffic.outward.append(outward)
    for variable in (
        treatment.variable for treatment in region.treatments if treatment.kind == "firstprivate"
    ):
        size = None if variable.rank else element_bytes(db, variable.type)
        copied = Transfer(variable.name, "to", str(size or f"sizeof({variable.name})"), True, None)
        found[variable.name] = Traffic([copied], [])
    return found


def _invocations(body: tree.Body) -> Iterator[tree.Invocation]:
    events = (
        event for step, around in tree.steps(body) if tree.is_on_device(around, True) for event in step.events
    )
    return (event for event in events if isinstance(event, tree.Invocation) and not is_library(event))


def _calls(db: Database, unit: UnitId, region: Region) -> Iterator[str]:
    """The names of the procedures that the kernel reaches, breadth first."""
    pending, seen = [(unit, region.body)], set()
    for caller, body in pending:
        for call in _invocations(body):
            yield call.procedure.name if call.procedure else call.name
            for callee in definitions(db, caller, call.procedure) if call.procedure else ():
                if callee not in seen and not has_variants(db, callee):
                    seen.add(callee)
                    pending.append((callee, unit_flow(db, callee).body))
