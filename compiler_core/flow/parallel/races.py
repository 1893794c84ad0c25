"""Writes that the threads or teams of a device make to the same data with nothing to order them.

For each write in a kernel the search asks three questions:

1. Who shares the variable? Each `parallel` or `teams` around the write with no private copy inside it.
2. Do they write different elements? They do if the subscripts are computed from every counter of the loops
   that are shared out, or from a thread's number. Then only a dependence between iterations remains.
3. If not, does it matter? An update `s = s + x` is a missing reduction. A plain write is a race if the value
   differs between iterations or is read again. Setting a flag, `found = 1`, is not.

It keeps one race for each variable and construct, since one clause mends them all.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import are_disjoint
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.expressions import names_in
from compiler_core.flow.access.guards import pinned
from compiler_core.flow.access.slices import BackwardSlices, conditions
from compiler_core.flow.access.tree import NO_NAMES, Access, Arm, Invocation, Loop, Names, Place, Region
from compiler_core.flow.parallel.dependence import MOST_PAIRS, carrying_loop, must_collide
from compiler_core.flow.parallel.kernels import (
    DeviceCode,
    Site,
    has_limit_of_one,
    in_device_code,
    shared_loops,
)
from compiler_core.flow.parallel.privacy import Level, copies, levels
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.syntax import expressions as syntax
from compiler_core.syntax.statements import Assignment, Do

_SHARING = {"teams": "distribute", "parallel": "do"}
_ONE_THREAD = ("critical", "single", "masked", "ordered", "sections", "task", "taskloop", "workshare")
_LIMITS = {"teams": ("num_teams",), "parallel": ("num_threads", "thread_limit")}

Kind = Literal["reduction", "shared", "dependence", "critical", "guarded", "repeated"]
"""`guarded` is a write that a called procedure may synchronise. `repeated` is a loop that every team runs."""


class Race(NamedTuple):
    kind: Kind
    write: Site
    among: Level
    """The `teams` or `parallel` whose members collide."""
    sharing: Region | None
    """The construct that gives them different iterations."""
    other: Site | None = None
    operator: str = ""
    counter: str = ""


def sharing_levels(site: Site) -> Iterator[tuple[Level, list[Level]]]:
    """Each `parallel` and `teams` that shares the variable, from the inside out, with what it holds."""
    around = list(levels(site.context))
    made = {copy.at: copy for copy in copies(site.access.place.root, around)}
    is_covered = False
    for at in reversed(range(len(around))):
        level = around[at]
        if at in made:
            spans_teams = level.region.directive.leaves[-1] == "loop" and "distribute" in level.region.names
            if not made[at].operator or spans_teams:
                return
            is_covered |= level.name != "simd"
        if level.name in _SHARING:
            is_alone = any(has_limit_of_one(outer.region, *_LIMITS[level.name]) for outer in around[: at + 1])
            if not (is_covered or is_alone):
                yield level, around[at + 1 :]
            is_covered = False


def lanes_of(site: Site) -> Level | None:
    """The `simd` whose lanes share the variable."""
    around = list(levels(site.context))
    if not around or around[-1].name != "simd" or around[-1].region.directive.clause("safelen"):
        return None
    is_private = any(copy.at == len(around) - 1 for copy in copies(site.access.place.root, around))
    return None if is_private else around[-1]


def _races_in(_db: Database, _unit: UnitId, code: DeviceCode) -> Iterator[Race]:
    if not code.is_opaque and not code.leaves.isdisjoint((*_SHARING, "simd")):
        yield from _Search(code).races()


@query
def unit_races(db: Database, unit: UnitId) -> tuple[Race, ...]:
    return tuple(in_device_code(db, unit, _races_in))


def races_of_kind(db: Database, unit: UnitId, *kinds: Kind) -> Iterator[Race]:
    return (race for race in unit_races(db, unit) if race.kind in kinds)


class _Search:
    def __init__(self, code: DeviceCode) -> None:
        self._visits = code.visits
        self.sites: dict[Place, list[Site]] = {}
        for site in code.sites:
            self.sites.setdefault(site.access.place, []).append(site)
        atomic = (
            site
            for site in (code.sites if "atomic" in code.leaves else ())
            if site.access.mode == "write" and tree.is_within(site.context, "atomic")
        )
        self.distinct = set(code.distinguishing_calls) | {site.access.place.root.name for site in atomic}
        """What may have a different value in every thread."""
        treatments = code.kernel.treatments if code.kernel else ()
        self.by_default = [treatment.variable for treatment in treatments if treatment.kind == "firstprivate"]
        self._pairs = 0
        self._tested: set[object] = set()
        self._loops: dict[int, list[Loop]] = {}

    @cached_property
    def slices(self) -> BackwardSlices:
        return BackwardSlices(self._visits)

    def races(self) -> Iterator[Race]:
        for place, sites in sorted(self.sites.items(), key=lambda entry: entry[0].rank > 0):
            if place.root.attributes & {"threadprivate", "construct", "equivalence"}:
                continue
            found: dict[int, Race] = {}
            safe: set[tuple[int, ...]] = set()
            for site in [candidate for candidate in sites if candidate.access.mode == "write"]:
                regions = tuple([id(frame) for frame in site.context if type(frame) is Region])
                if regions in safe or not found.keys().isdisjoint(regions):
                    continue
                if tree.is_within(site.context, "atomic") or not (
                    any(sharing_levels(site)) or lanes_of(site)
                ):
                    safe.add(regions)
                elif race := self._race(site):
                    found[id(race.sharing or race.among.region)] = race
                    if race.kind == "reduction":
                        self.distinct.add(
                            place.root.name
                        )  # A counter, whose race explains those on what it indexes.
            yield from found.values()

    def _nest(self, region: Region) -> list[Loop]:
        if id(region) not in self._loops:
            self._loops[id(region)] = shared_loops(region)
        return self._loops[id(region)]

    def _race(self, site: Site) -> Race | None:
        for level, inner in sharing_levels(site):
            names = [nested.name for nested in inner]
            own = (
                inner[: names.index("parallel")]
                if level.name == "parallel" and "parallel" in names
                else inner
            )
            if "workdistribute" in names or (
                level.name == "parallel" and any(n in _ONE_THREAD for n in names)
            ):
                continue
            sharing = next((nested.region for nested in own if nested.name == _SHARING[level.name]), None)
            if sharing and (not self._nest(sharing) or sharing.directive.clause("ordered")):
                return None
            if not sharing and level.name == "teams" and "do" in names[:1]:
                return None  # The nesting is invalid.
            if race := self._collision(site, level, sharing):
                return race._replace(kind="critical") if "critical" in names else race
        lanes = lanes_of(site)
        if not (lanes and self._nest(lanes.region)):
            return None
        if site.access.place.rank or "simd" not in lanes.region.directive.leaves:
            return self._dependence(site, lanes, lanes.region)
        race = self._collision(site, lanes, lanes.region)
        return race if race and race.kind == "reduction" else None

    def _beside(self, site: Site, frame: Region) -> list[Site]:
        """The accesses to the same data in a construct."""
        depth = next(at for at, outer in enumerate(site.context) if outer is frame)
        sites = self.sites[site.access.place]
        return [other for other in sites if len(other.context) > depth and other.context[depth] is frame]

    def _collision(self, site: Site, level: Level, sharing: Region | None) -> Race | None:
        access, inside = site.access, site.context[level.depth :]
        chosen_by, reached_by = self.slices.of(access.names), self.slices.of(conditions(inside))
        if (chosen_by | reached_by) & self.distinct - {access.place.root.name}:
            return None
        counters = {loop.counter for loop in self._nest(sharing) if loop.counter} if sharing else set()
        race = Race("guarded" if access.guarded else "shared", site, level, sharing)
        if sharing and counters <= chosen_by:
            if (
                access.operator
                and not access.guarded
                and must_collide(site, self._nest(sharing), self.slices)
            ):
                return race._replace(kind="reduction", operator=access.operator)
            return self._dependence(site, level, sharing)
        if not sharing and level.name == "teams" and any(isinstance(frame, Loop) for frame in inside):
            return race._replace(kind="repeated")
        left_out = frozenset(counters - chosen_by)
        if left_out and left_out <= self._pinned(site, inside, left_out):
            return None
        beside = self._beside(site, sharing or level.region)
        operator = access.operator or _chosen_extreme(site)
        if operator and access.guarded:
            return race
        if operator:
            is_pure = all(other.access.operator == operator for other in beside) or not access.operator
            return race._replace(kind="reduction", operator=operator) if is_pure else race
        written = swept_box(access, site.context)[0]
        reads = (other for other in beside if other.access.mode == "read")
        read = next((r for r in reads if not are_disjoint(written, swept_box(r.access, r.context)[0])), None)
        sources = self.slices.of(_sources(site))
        varies = access.place.root.name in _sources(site) or bool(sources & (left_out | self.distinct))
        varies |= isinstance(site.step.stmt, Do)
        if read is None:
            is_unused = access.place.root in self.by_default  # Nothing after the kernel can see it either.
            return race if varies and sharing and not reached_by & left_out and not is_unused else None
        is_set_twice = sum(other.access.mode == "write" for other in beside) > 1 and bool(sharing)
        return race._replace(other=read) if varies or is_set_twice or reached_by & left_out else None

    def _pinned(self, site: Site, context: tree.Context, counters: Names) -> Names:
        """Those that the conditions may leave one value. A flag may hold any test of a counter."""
        flagged = (self._flags.get(name, NO_NAMES) for name in conditions(context))
        return counters & pinned(context, site.step.index, counters).union(*flagged)

    @cached_property
    def _flags(self) -> dict[str, Names]:
        """The logical variables that are set from nothing but scalars, each with those that decide it."""
        found: dict[str, Names] = {}
        for step, _, context in self._visits:
            roots = [
                event.place.root for event in step.events if type(event) is Access and not event.subscripts
            ]
            is_scalar = roots and len(roots) == len(step.events)
            if isinstance(step.stmt, Assignment) and is_scalar and roots[-1].type.category == "logical":
                facts = (fact for frame in context if isinstance(frame, Arm) for fact in frame.holds)
                tested = (fact.value.names for fact in facts if fact.relation == "==")
                name = roots[-1].name
                found[name] = found.get(name, NO_NAMES).union(names_in(step.stmt.value), *tested)
        return found

    def _dependence(self, site: Site, level: Level, sharing: Region) -> Race | None:
        if (
            site.access.subscripts
            and (key := (site.access.place, site.access.subscripts, id(site.context))) not in self._tested
        ):
            self._tested.add(key)
            self._pairs += len(self.sites[site.access.place])
            if self._pairs > MOST_PAIRS:
                return None
            nest, seen = self._nest(sharing), {site.access.subscripts}
            for other in self._beside(site, sharing):
                if other.access.subscripts not in seen and any(frame is nest[-1] for frame in other.context):
                    seen.add(other.access.subscripts)
                    counter = carrying_loop(site, other, nest, self.slices)
                    both = tuple(frame for frame in site.context if frame in other.context)
                    if counter and not self._pinned(site, both, frozenset((counter,))):
                        return Race("dependence", site, level, sharing, other, counter=counter)
        return None


def _sources(site: Site) -> set[str]:
    """What the statement reads or passes."""
    found = set(site.step.sources)
    for event in site.step.events:
        if isinstance(event, Invocation):
            given = (
                argument
                for argument in event.arguments
                if argument and (not argument.access or argument.access.loc != site.access.loc)
            )
            found |= {event.name, *(name for argument in given for name in argument.names)}
    return found


def _chosen_extreme(site: Site) -> str:
    """`max` for `if (x > m) m = x`, and so on."""
    arm, statement = site.context[-1], site.step.stmt
    if not (
        isinstance(arm, Arm) and isinstance(arm.condition, syntax.Chain) and isinstance(statement, Assignment)
    ):
        return ""
    operator, operands = arm.condition.operators[0], arm.condition.operands
    sides = [names_in(operand) for operand in operands]
    target, value = names_in(statement.target), names_in(statement.value)
    if (
        operator[0] not in "<>"
        or len(arm.body) != 1
        or sides not in ([target, value], [value, target])
        or not value
    ):
        return ""
    return "max" if (operator[0] == ">") == (sides[1] == target) else "min"
