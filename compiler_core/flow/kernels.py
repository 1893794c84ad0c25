"""The device code in a procedure, with every access and what lies around it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from compiler_core.flow import tree
from compiler_core.flow.calls import Callee, is_library
from compiler_core.flow.effects import IDENTITIES, accesses, effects_of
from compiler_core.flow.procedure import has_directives, unit_flow
from compiler_core.flow.tree import Access, Body, Context, Invocation, Loop, Names, Region, Step
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.syntax.expressions import Constant


class Site(NamedTuple):
    access: Access
    step: Step
    context: Context
    """From the target region inwards."""


@dataclass(frozen=True, slots=True)
class DeviceCode:
    """A kernel, or the body of a `declare target` procedure."""

    kernel: Region | None
    body: Body
    """It starts with the kernel itself."""
    sites: tuple[Site, ...]
    leaves: Names
    """Of every directive in it, and in what it calls."""
    routines: Names
    """The library routines and unknown procedures that it reaches."""
    identities: Names
    """The functions called that may tell one thread or team from another."""
    is_opaque: bool
    """It calls something unknown, or takes locks."""

    def regions(self) -> Iterator[tuple[Region, Context]]:
        return ((each, around) for each, around in tree.walk(self.body) if isinstance(each, Region))


def is_declared_for_device(db: Database, unit: UnitId) -> bool:
    return device_type(db, unit) in ("any", "nohost")


def _code(db: Database, unit: UnitId, kernel: Region | None, body: Body) -> DeviceCode:
    sites: list[Site] = []
    leaves: set[str] = set()
    routines: set[str] = set()
    identities, is_opaque = set(IDENTITIES), False
    for node, context in tree.walk(body):
        if isinstance(node, Region):
            leaves.update(node.names)
        elif isinstance(node, Step) and tree.is_on_device(context, kernel is None):
            sites += (Site(each, node, context) for each in accesses(db, Callee(unit), node))
            for call in (each for each in node.events if isinstance(each, Invocation)):
                found = effects_of(db, Callee(unit), call)
                routines |= found[1].routines if found else {call.name}
                leaves |= found[1].leaves if found else set()
                is_unknown = found[1].is_opaque if found else not is_library(call)
                if is_unknown or (found and (found[1].routines & IDENTITIES or "atomic" in found[1].leaves)):
                    identities.add(call.name)
                is_opaque |= is_unknown and not call.is_function
    is_opaque |= any(name.startswith("omp_") and name.endswith("_lock") for name in routines)
    return DeviceCode(
        kernel, body, tuple(sites), frozenset(leaves), frozenset(routines), frozenset(identities), is_opaque
    )


@query
def device_code(db: Database, unit: UnitId) -> tuple[DeviceCode, ...]:
    if not has_directives(db, unit):
        return ()
    if not any(each.is_kernel for each in device_constructs(db, unit)):
        is_device = is_declared_for_device(db, unit)
        return (_code(db, unit, None, unit_flow(db, unit).body),) if is_device else ()
    return tuple(
        _code(db, unit, node, (node,))
        for node, context in tree.walk(unit_flow(db, unit).body)
        if isinstance(node, Region) and node.is_kernel and not tree.is_within(context, "target")
    )


def kernels(db: Database, unit: UnitId) -> Iterator[tuple[Region, DeviceCode]]:
    return ((code.kernel, code) for code in device_code(db, unit) if code.kernel)


def shared_loops(region: Region) -> list[Loop]:
    """The loops whose iterations the construct shares out, the outermost first."""
    nest = region.plan.nest if region.plan else None
    wanted = {each.node.index for each in nest.shared} if nest and not nest.problem else set()
    found: list[Loop] = []
    for each, _ in tree.walk(region.body):
        if len(found) == len(wanted):
            break
        if isinstance(each, Loop) and each.head.loc.index in wanted:
            found.append(each)
    return found


def is_one(region: Region, *clauses: str) -> bool:
    """Whether one of these clauses has the value 1."""
    values = (each.args[0] for each in region.directive.clauses if each.name in clauses and each.args)
    return any(isinstance(each, Constant) and each.value == "1" for each in values)
