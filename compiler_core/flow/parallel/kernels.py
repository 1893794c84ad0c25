"""The device code in a procedure: each kernel, or the whole body of a `declare target` procedure.

`device_code` flattens each into a list of sites. A site is one access with the branches, loops and constructs
around it. A call contributes the accesses of its summary, in the kernel's names. Rules go through
`in_device_code`, which after an edit runs them again only on the kernel that changed.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from compiler_core.flow.access import tree
from compiler_core.flow.access.calls import is_library
from compiler_core.flow.access.collecting import THREAD_ID_ROUTINES, Origin
from compiler_core.flow.access.control import Test
from compiler_core.flow.access.effects import Effects, accesses_with_origins, effects_of
from compiler_core.flow.access.indexing import BodyFacts
from compiler_core.flow.access.procedure import has_directives, unit_flow
from compiler_core.flow.access.slices import changes_of
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    CondensedBody,
    Context,
    Invocation,
    Loop,
    Names,
    Region,
    Step,
    Visit,
)
from compiler_core.openmp.declared import device_type
from compiler_core.openmp.regions import device_constructs
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, listed, query
from compiler_core.records import NamedTuple, unique
from compiler_core.spec.names import DirectiveName
from compiler_core.syntax.expressions import Constant

T = TypeVar("T")


class Site(NamedTuple):
    """An access, with the statement that makes it."""

    access: Access
    step: Step
    context: Context
    """From the target region inwards."""
    origin: Origin | None = None
    """Of an access that a called procedure makes."""

    def tests(self, facts: BodyFacts, within: Loop | Region) -> list[Test]:
        """Those inside a frame that decide whether it is made. A callee's are known only by their names."""
        found = facts.control.tests(self.context, self.step.index, self.context.index(within))
        if self.origin:
            position, condition = (self.step.index, self.access.loc.start), self.origin.condition
            selection = self.origin.selection | self.origin.limits
            found += [Test(position, True, "flag", condition, NO_NAMES)] if condition else ()
            found += [Test(position, True, "==", selection, selection)] if selection else ()
        return found


def facts_of(body: CondensedBody, sites: Iterable[Site]) -> BodyFacts:
    return BodyFacts(body, changes_of((site.access, site.step) for site in sites))


def sites_of(db: Database, unit: UnitId, visit: Visit) -> Iterator[Site]:
    for event in visit.events:
        made = ((event, None),) if isinstance(event, Access) else accesses_with_origins(db, unit, event)
        yield from (Site(access, visit.step, visit.context, origin) for access, origin in made)


@unique
class DeviceCode:
    """A kernel, or the body of a `declare target` procedure."""

    kernel: Region | None
    body: CondensedBody
    regions: tuple[tuple[Region, Context], ...]
    """They start with the kernel itself."""
    sites: tuple[Site, ...]
    """Without repeats."""
    leaves: frozenset[DirectiveName]
    """Of every directive in it, and in what it calls."""
    routines: Names
    """The library routines and unknown procedures that it reaches."""
    distinguishing_calls: Names
    """The functions called that may tell one thread or team from another."""
    opaque_because: str
    """Why what it does is not wholly known, if so: it calls something unknown, or takes locks."""

    @property
    def is_opaque(self) -> bool:
        return bool(self.opaque_because)


def is_declared_for_device(db: Database, unit: UnitId) -> bool:
    return device_type(db, unit) in ("any", "nohost")


def _code(db: Database, unit: UnitId, kernel: Region | None, condensed: CondensedBody) -> DeviceCode:
    visits, regions = tree.visits(condensed), tree.regions(condensed)
    sites: list[Site] = []
    leaves = {name for region, _ in regions for name in region.names}
    leaves |= {"metadirective" for region, _ in regions if region.is_variant}
    routines: set[str] = set()
    distinguishing, reasons = set(THREAD_ID_ROUTINES), []
    for visit in tree.on_device(visits, kernel is None):
        sites += sites_of(db, unit, visit)
        for call in [event for event in visit.events if isinstance(event, Invocation)]:
            called = effects_of(db, unit, call)
            summary = (
                called.summary
                if called
                else Effects(routines=frozenset((call.name,)), is_opaque=not is_library(call))
            )
            routines |= summary.routines
            leaves |= summary.leaves
            if summary.is_opaque or summary.routines & THREAD_ID_ROUTINES or "atomic" in summary.leaves:
                distinguishing.add(call.name)
            if summary.is_opaque and not call.is_function:
                why = "uses a common block or calls something unknown" if called else "cannot be followed"
                reasons.append(f"it calls `{call.name}`, which {why}")
    if any(name.startswith("omp_") and name.endswith("_lock") for name in routines):
        reasons.append("it takes locks")
    names = frozenset(leaves), frozenset(routines), frozenset(distinguishing)
    return DeviceCode(kernel, condensed, regions, tuple(sites), *names, next(iter(reasons), ""))


def target_regions(db: Database, unit: UnitId) -> Iterator[Region]:
    """The outermost ones."""
    for region, context in unit_flow(db, unit).regions if device_constructs(db, unit) else ():
        if region.plan and region.names[0] == "target" and not tree.is_within(context, "target"):
            yield region


@query
def device_code(db: Database, unit: UnitId) -> tuple[DeviceCode, ...]:
    if not has_directives(db, unit):
        return ()
    if not any(construct.is_kernel for construct in device_constructs(db, unit)):
        is_device = is_declared_for_device(db, unit)
        return (_code(db, unit, None, unit_flow(db, unit).condensed),) if is_device else ()
    return tuple(
        db.kept(region.index, _code, db, unit, region, (region,))
        for region in target_regions(db, unit)
        if region.is_kernel
    )


def in_device_code(
    db: Database, unit: UnitId, find: Callable[[Database, UnitId, DeviceCode], Iterable[T]]
) -> Iterator[T]:
    """What `find` gives for each kernel. After an edit it sees only the kernel that changed."""
    for code in device_code(db, unit):
        yield from db.kept((find, code.kernel and code.kernel.index), listed, find, db, unit, code)


def kernels(db: Database, unit: UnitId) -> Iterator[tuple[Region, DeviceCode]]:
    return ((code.kernel, code) for code in device_code(db, unit) if code.kernel)


def shared_loops(region: Region) -> list[Loop]:
    """The loops whose iterations the construct shares out, the outermost first."""
    nest = region.plan.nest if region.plan else None
    wanted = [loop.node.index for loop in nest.shared] if nest and not nest.problem else []
    found: list[Loop] = []
    for frame, _ in tree.frames(region.condensed) if wanted else ():
        if isinstance(frame, Loop) and frame.index in wanted:
            found.append(frame)
            if len(found) == len(wanted):
                break
    return found


def has_limit_of_one(region: Region, *clauses: str) -> bool:
    """Whether one of these clauses has the value 1."""
    values = (clause.args[0] for clause in region.directive.clauses if clause.name in clauses and clause.args)
    return any(isinstance(value, Constant) and value.value == "1" for value in values)
