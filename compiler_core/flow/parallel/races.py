"""Writes that the threads or teams of a device make to the same data with nothing to order them.

For each write in a kernel the search asks three questions:

1. Who shares the variable? Each `parallel` or `teams` around the write with no private copy inside it.
2. Do they write different elements? They may if the subscripts vary with every counter of the loops that are
   shared out, or with a thread's number. What remains then is a dependence between iterations, or a scatter
   through an index that can repeat.
3. If not, does it matter? An update `s = s + x` is a missing reduction. A plain write is a race if the value
   differs between iterations or is read again. Setting a flag, `found = 1`, is not, and nor is a write that
   the conditions leave to one iteration.

A race is certain if any data would show it, and otherwise only possible. The search keeps one race for each
variable and construct, since one clause mends them all.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Literal

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import are_disjoint
from compiler_core.flow.access.boxes import swept_box
from compiler_core.flow.access.collecting import SYNCHRONISED
from compiler_core.flow.access.expressions import names_in
from compiler_core.flow.access.guards import is_passed_once, pinned
from compiler_core.flow.access.slices import conditions, statement_sources
from compiler_core.flow.access.tree import NO_NAMES, Access, Arm, Invocation, Loop, Names, Place, Region
from compiler_core.flow.parallel.cases import LinearCases
from compiler_core.flow.parallel.dependence import MOST_PAIRS, dependence, holds_every_counter
from compiler_core.flow.parallel.extremes import chosen_extreme, running_extremes
from compiler_core.flow.parallel.kernels import DeviceCode, Site, facts_of, in_device_code, shared_loops
from compiler_core.flow.parallel.privacy import SHARED_OUT_BY, Level, lanes_of, sharing_levels
from compiler_core.flow.parallel.scatters import may_collide, must_collide, reads_from_the_start
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.program import unit_typer
from compiler_core.sema.typer import Typer
from compiler_core.syntax.statements import Assignment, Do

_ONE_THREAD = ("critical", "single", "masked", "ordered", "sections", "task", "taskloop", "workshare")
_MANY_SITES = 200
"""Of one variable. Below this, a test that needs no pairs of subscripts is made even past the budget."""

Kind = Literal["reduction", "shared", "location", "scatter", "dependence", "critical", "guarded", "repeated"]
"""`location` records which iteration passed a test. `guarded` is a write that a called procedure may
synchronise. `repeated` is a loop that every team runs."""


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
    is_certain: bool = True
    also: tuple[Site, ...] = ()
    """Writes to other variables that race for the same reason."""


class Unchecked(NamedTuple):
    loc: Loc
    reason: str


def _search(db: Database, unit: UnitId, code: DeviceCode) -> Iterator[Race | Unchecked]:
    if code.leaves.isdisjoint((*SHARED_OUT_BY, "simd")) or not code.regions:
        return
    loc = code.regions[0][0].loc
    if code.is_opaque:
        yield Unchecked(loc, f"races were not looked for in this construct, because {code.opaque_because}")
        return
    search = _Search(code, unit_typer(db, unit))
    yield from search.races()
    if search.pairs > MOST_PAIRS:
        reason = f"races were looked for only among the first {MOST_PAIRS:,} pairs of accesses here"
        yield Unchecked(loc, reason)


@query
def _outcomes(db: Database, unit: UnitId) -> tuple[Race | Unchecked, ...]:
    return tuple(in_device_code(db, unit, _search))


def unit_races(db: Database, unit: UnitId) -> Iterator[Race]:
    return (outcome for outcome in _outcomes(db, unit) if isinstance(outcome, Race))


def races_of_kind(db: Database, unit: UnitId, *kinds: Kind) -> Iterator[Race]:
    return (race for race in unit_races(db, unit) if race.kind in kinds)


@query
def unchecked_kernels(db: Database, unit: UnitId) -> tuple[Unchecked, ...]:
    """The parallel kernels in which the search gave up, each with a sentence that says why."""
    return tuple(outcome for outcome in _outcomes(db, unit) if isinstance(outcome, Unchecked))


class _Search:
    def __init__(self, code: DeviceCode, typer: Typer) -> None:
        self._facts = facts_of(code.body, code.sites)
        self._cases = LinearCases(self._facts, typer)
        self._sites: dict[Place, list[Site]] = {}
        for site in code.sites:
            self._sites.setdefault(site.access.place, []).append(site)
        self._distinct = set(code.distinguishing_calls)
        """What may have a different value in every thread."""
        for site in code.sites if "atomic" in code.leaves else ():
            if site.access.mode == "write" and tree.is_within(site.context, "atomic"):
                self._distinct.add(site.access.place.root.name)
        items = (item for region, _ in code.regions for item in region.items)
        self._distinct.update(item.place.root.name for clause, item in items if clause.name == "linear")
        treatments = code.kernel.treatments if code.kernel else ()
        self._by_default = [
            treatment.variable for treatment in treatments if treatment.kind == "firstprivate"
        ]
        self.pairs = 0
        self._extremes: dict[Region, Names] = {}
        self._tested: set[object] = set()
        self._loops: dict[int, list[Loop]] = {}

    def races(self) -> list[Race]:
        places = sorted(self._sites, key=lambda place: place.rank > 0)
        return self._merged([race for place in places for race in self._races_on(place)])

    def _races_on(self, place: Place) -> Iterator[Race]:
        if place.root.attributes & {"threadprivate", "construct", "equivalence"}:
            return
        found: dict[int, Race] = {}
        settled: set[int] = set()
        safe: set[tuple[int, ...]] = set()
        for site in [site for site in self._sites[place] if site.access.mode == "write"]:
            regions = tuple([id(frame) for frame in site.context if type(frame) is Region])
            if regions in safe or not settled.isdisjoint(regions):
                continue
            sharers = list(sharing_levels(site))
            if tree.is_within(site.context, "atomic") or not (sharers or lanes_of(site)):
                safe.add(regions)
            elif race := self._race(site, sharers):
                key = id(race.sharing or race.among.region)
                found.setdefault(key, race)
                if race.is_certain and race.kind != "guarded":
                    found[key] = race
                    settled.add(key)
                if race.kind == "reduction" or (site.access.operator and not place.rank):
                    self._distinct.add(place.root.name)  # Its race explains those on what it indexes.
        yield from found.values()

    def _merged(self, races: list[Race]) -> list[Race]:
        """A location goes with its extreme, or with the first that the same tests decide."""
        merged = [race for race in races if race.kind != "location"]
        for race in (race for race in races if race.kind == "location"):
            deciding = self._deciding(race.write, race.among)
            for at, other in enumerate(merged):
                name = other.write.access.place.root.name
                is_extreme = race.is_certain and other.kind == "shared" and name in deciding
                is_alike = other.kind == "location" and self._deciding(other.write, other.among) == deciding
                if other.sharing is race.sharing and (is_extreme or is_alike):
                    merged[at] = other._replace(also=(*other.also, race.write))
                    break
            else:
                merged.append(race)
        return merged

    def _can_compare(self, site: Site) -> bool:
        """Whether the budget allows it to be compared with every access to the same data."""
        self.pairs += len(self._sites[site.access.place])
        return self.pairs <= MOST_PAIRS

    def _nest(self, region: Region) -> list[Loop]:
        if id(region) not in self._loops:
            self._loops[id(region)] = shared_loops(region)
        return self._loops[id(region)]

    def _race(self, site: Site, sharers: list[tuple[Level, list[Level]]]) -> Race | None:
        for level, inner in sharers:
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
            sharing = next(
                (nested.region for nested in own if nested.name == SHARED_OUT_BY[level.name]), None
            )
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
        sites = self._sites[site.access.place]
        return [other for other in sites if len(other.context) > depth and other.context[depth] is frame]

    def _deciding(self, site: Site, level: Level) -> Names:
        """All that decides whether the write is made."""
        names = conditions(site.context[level.depth :])
        return self._facts.slices.of(names | site.origin.condition if site.origin else names)

    def _is_exclusive(self, site: Site, counters: Names) -> bool:
        """Whether the procedure that makes the write may synchronise it, or leave it to one iteration."""
        if site.origin is None:
            return False
        calls = (event.name for event in site.step.events if isinstance(event, Invocation))
        if (site.access.guarded or site.origin.condition) and not self._distinct.isdisjoint(calls):
            return True
        return not self._facts.slices.of(site.origin.selection | site.origin.limits).isdisjoint(
            {SYNCHRONISED, *counters, *self._distinct}
        )

    def _collision(self, site: Site, level: Level, sharing: Region | None) -> Race | None:
        access, inside, facts = site.access, site.context[level.depth :], self._facts
        if sharing and len(self._sites[access.place]) > _MANY_SITES and not self._can_compare(site):
            return None
        chosen_by = facts.slices.of(access.names | conditions(inside))
        if chosen_by & self._distinct - {access.place.root.name}:
            return None
        counters = frozenset(
            loop.counter for loop in (self._nest(sharing) if sharing else ()) if loop.counter
        )
        race = Race("guarded" if self._is_exclusive(site, counters) else "shared", site, level, sharing)
        if sharing and holds_every_counter(access.subscripts, self._nest(sharing)):
            return self._dependence(site, level, sharing)
        left_out = counters - facts.variation(access, site.step, site.context).possible
        if sharing and not left_out:
            return self._scatter(race, sharing) if race.kind == "shared" else None
        if not sharing and level.name == "teams" and any(isinstance(frame, Loop) for frame in inside):
            return race._replace(kind="repeated")
        if (
            left_out
            and left_out <= self._pinned(site, inside, left_out)
            and not self._is_sum(site, inside, left_out)
        ):
            return None
        return self._same_element(race, left_out)

    def _scatter(self, race: Race, sharing: Region) -> Race | None:
        """For subscripts that vary with every counter."""
        site, nest, facts = race.write, self._nest(sharing), self._facts
        access = site.access
        counters = frozenset(loop.counter for loop in nest if loop.counter)
        if self._pinned(site, site.context[race.among.depth :], counters):
            return self._dependence(site, race.among, sharing)
        if must_collide(site, nest, facts):
            if access.operator:
                return race._replace(kind="reduction", operator=access.operator)
            if self._varies(site, counters):
                return race._replace(kind="scatter")
        carried = self._dependence(site, race.among, sharing)
        if carried and carried.is_certain:
            return carried
        is_one_to_one = counters <= facts.variation(access, site.step, site.context).one_to_one
        if (is_one_to_one and not may_collide(site, nest, facts, is_update=True)) or not self._can_compare(
            site
        ):
            return carried
        reads = [other for other in self._beside(site, sharing) if other.access.mode == "read"]
        if read := None if is_one_to_one else reads_from_the_start(site, reads, nest, facts):
            return race._replace(other=read)
        is_update = any(other.access.subscripts == access.subscripts for other in reads)
        varies = is_update or self._varies(site, counters)
        if varies and may_collide(site, nest, facts, is_update):
            return race._replace(kind="scatter", operator=access.operator, is_certain=False)
        return carried

    def _varies(self, site: Site, counters: Names) -> bool:
        """Whether the value that is written differs between iterations."""
        sources = site.origin.value if site.origin else statement_sources(site.step, site.access)
        if site.origin:
            sources |= {event.name for event in site.step.events if isinstance(event, Invocation)}
        is_own = site.access.place.root.name in sources or isinstance(site.step.stmt, Do)
        return is_own or not self._facts.slices.of(sources).isdisjoint(counters | self._distinct)

    def _same_element(self, race: Race, left_out: Names) -> Race | None:
        """For a write to one element by all the values of the counters that are `left_out`."""
        site, sharing = race.write, race.sharing
        access, beside = site.access, self._beside(site, sharing or race.among.region)
        operator = access.operator or chosen_extreme(site)
        if operator and race.kind == "guarded":
            return race
        if operator:
            is_pure = all(other.access.operator == operator for other in beside) or not access.operator
            return race._replace(kind="reduction", operator=operator) if is_pure else race
        written = swept_box(access, site.context)[0]
        reads = (other for other in beside if other.access.mode == "read")
        read = next((r for r in reads if not are_disjoint(written, swept_box(r.access, r.context)[0])), None)
        varies = self._varies(site, left_out)
        is_conditional = not self._deciding(site, race.among).isdisjoint(left_out)
        if read:
            is_set_twice = sum(other.access.mode == "write" for other in beside) > 1 and bool(sharing)
            return race._replace(other=read) if varies or is_set_twice or is_conditional else None
        # Nothing after the kernel can see a scalar that is firstprivate by default.
        if not (varies and sharing) or access.place.root in self._by_default:
            return None
        return self._location(race, sharing, left_out) if is_conditional and race.kind == "shared" else race

    def _location(self, race: Race, sharing: Region, left_out: Names) -> Race | None:
        """For a write under tests of the data, which one iteration may pass, or many."""
        site, slices = race.write, self._facts.slices
        tests = site.tests(self._facts, self._nest(sharing)[0])
        tests = [test for test in tests if not slices.of(test.names).isdisjoint(left_out)]
        if sharing not in self._extremes:
            self._extremes[sharing] = running_extremes(chain.from_iterable(self._sites.values()), sharing)
        extremes = self._extremes[sharing] - {site.access.place.root.name}
        if any(not extremes.isdisjoint(slices.of(test.names)) for test in tests):
            return race._replace(kind="location")
        # An equality may find a unique key, and two orderings the one interval that holds a value.
        relations = [test.relation for test in tests]
        is_unique = "==" in relations or relations.count("ordering") > 1 or site.origin is not None
        return None if is_unique else race._replace(kind="location", is_certain=False)

    def _is_sum(self, site: Site, context: tree.Context, counters: Names) -> bool:
        """Whether several iterations update one element, though their conditions seem to pin the counters."""
        slices = self._facts.slices
        around = {frame.counter for frame in context if isinstance(frame, Loop)}
        is_flagged = any(name in self._flags for name in conditions(context))
        if not site.access.operator or is_flagged or not slices.of(site.access.names).isdisjoint(around):
            return False
        return not is_passed_once(context, site.step.index, counters, slices)

    def _pinned(self, site: Site, context: tree.Context, counters: Names) -> Names:
        """Those that the conditions may leave one value. A flag may hold any test of a counter."""
        flagged = (self._flags.get(name, NO_NAMES) for name in conditions(context))
        return counters & pinned(context, site.step.index, counters).union(*flagged)

    @cached_property
    def _flags(self) -> dict[str, Names]:
        """The logical variables that are set from nothing but scalars, each with those that decide it."""
        found: dict[str, Names] = {}
        for step, _, context in self._facts.visits:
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
        key = site.access.place, site.access.subscripts, id(site.context)
        if not site.access.subscripts or key in self._tested:
            return None
        self._tested.add(key)
        nest, seen = self._nest(sharing), {site.access.subscripts}
        if not self._can_compare(site):
            return None
        possible: dict[bool, Race] = {}
        for other in self._beside(site, sharing):
            if other.access.subscripts in seen or nest[-1] not in other.context:
                continue
            seen.add(other.access.subscripts)
            carried = dependence(site, other, nest, self._cases)
            both = tuple(frame for frame in site.context if frame in other.context)
            if carried and not self._pinned(site, both, frozenset((carried.counter,))):
                race = Race(
                    "dependence", site, level, sharing, other, "", carried.counter, carried.is_certain
                )
                if race.is_certain:
                    return race
                possible.setdefault(carried.distance > 0, race)
        # A masked stencil that reads on both sides is a red-black sweep, and not a recurrence.
        return possible.popitem()[1] if len(possible) == 1 else None
