"""What a procedure does to its arguments and to global variables, and what that means at a call.

`procedure_effects` summarises a procedure: the places outside it that it reads or writes, and the dummies
that choose the elements. `call_accesses` puts a call's arguments into that summary, so that a caller sees the
callee's accesses in its own names:

    subroutine relax(a, i)          effects: read a(i - 1), write a(i)
      a(i) = a(i - 1)
    call relax(u, k + 1)            accesses: read u(k), write u(k + 1)

Summaries are made bottom-up, one strongly connected component of the call graph at a time. The members of a
recursive component start with no effects, and are summarised again until none changes. A recursive call
counts as conditional and as touching unknown elements, which keeps the possible summaries finite.

A summary holds no positions, so most edits to a procedure leave its callers alone.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import starmap

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import affine, substituted
from compiler_core.flow.access.calls import callee_of, is_library
from compiler_core.flow.access.collecting import SYNCHRONISED, Effect, EffectCollector, Origin
from compiler_core.flow.access.indexing import BINNED, LOOKED_UP
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.slices import changes_of
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Invocation,
    Names,
    PartialStep,
    Place,
    Step,
    Subscript,
    Visit,
)
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, cyclic_query, listed, query
from compiler_core.records import NamedTuple, immutable
from compiler_core.sema.call_graph import component, is_recursive
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Variable
from compiler_core.spec.names import DirectiveName

_LONGEST_TRAIL = 20
_Made = tuple[Access, Origin | None]


@immutable
class Effects:
    dummies: tuple[str, ...] = ()
    effects: tuple[Effect, ...] = ()
    """The first of each kind, in order."""
    leaves: frozenset[DirectiveName] = frozenset()
    """Of every directive that it reaches."""
    routines: Names = NO_NAMES
    """The library routines that it reaches."""
    is_opaque: bool = False
    """It may also do anything to any global variable."""

    @property
    def offloads(self) -> bool:
        return any(leaf.startswith("target") for leaf in self.leaves)


class Called(NamedTuple):
    """The procedure that a call runs, with its summary."""

    unit: UnitId
    summary: Effects


def is_outside(variable: Variable, unit: UnitId) -> bool:
    """Whether the caller of `unit` can name the variable too."""
    if "dummy" in variable.attributes and variable.owner.unit == unit:
        return "value" not in variable.attributes
    return variable.owner.unit != unit


def dummy_names(db: Database, unit: UnitId) -> tuple[str, ...] | None:
    signature = unit_signature(db, unit)
    return tuple(dummy.name for dummy in signature.dummies) if signature else None


def effects_of(db: Database, caller: UnitId, call: Invocation) -> Called | None:
    """None if the call cannot be followed."""
    callee = callee_of(db, caller, call.procedure)
    return _matched(call, callee, procedure_effects(db, callee)) if callee else None


def _matched(call: Invocation, callee: UnitId, summary: Effects | None) -> Called | None:
    return Called(callee, summary) if summary and len(call.arguments) <= len(summary.dummies) else None


def accesses(db: Database, caller: UnitId, step: Step | Visit | PartialStep) -> Iterator[Access]:
    """Those of the statement, and of what it calls."""
    for event in step.events:
        if isinstance(event, Access):
            yield event
        else:
            yield from call_accesses(db, caller, event)


def call_accesses(db: Database, caller: UnitId, call: Invocation) -> tuple[Access, ...]:
    return tuple(access for access, _ in accesses_with_origins(db, caller, call))


def accesses_with_origins(db: Database, caller: UnitId, call: Invocation) -> tuple[_Made, ...]:
    return db.kept(call.loc, listed, _made_by, call, effects_of(db, caller, call))


def _made_by(call: Invocation, called: Called | None) -> Iterator[_Made]:
    for argument in filter(None, call.arguments):
        if actual := argument.access:
            if "value" in argument.attributes or (not called and _only_reads(call, argument, actual)):
                yield replace(actual, mode="read"), None
            elif not called:
                yield actual, None
            elif {"allocatable", "intent(out)"} <= argument.attributes:
                yield replace(actual, mode="free"), None
    if called:
        binding = _Binding(call, called)
        yield from filter(None, map(binding.at_call, called.summary.effects))


def _only_reads(call: Invocation, argument: tree.Argument, actual: Access) -> bool:
    """An unknown procedure that is given an array may move it to the device, even if it cannot change it."""
    is_scalar = _is_element(actual) and actual.place.entity.type.is_numeric
    if actual.subscripts:
        return is_scalar and "intent(in)" in argument.attributes and is_library(call)
    return is_scalar and (call.is_function or "intent(in)" in argument.attributes)


def _is_element(access: Access) -> bool:
    return all(subscript.form == "index" for subscript in access.subscripts)


class _Binding:
    """The arguments of one call, by their dummies."""

    def __init__(self, call: Invocation, called: Called) -> None:
        self._call, self._callee, self._dummies = call, called.unit, called.summary.dummies
        pairs = zip(self._dummies, call.arguments, strict=False)
        self._given = {name: argument for name, argument in pairs if argument}
        self._values = {name: argument.value for name, argument in self._given.items() if argument.value}

    def at_call(self, effect: Effect) -> _Made | None:
        place, loc = effect.place, self._call.loc
        subscripts = tuple(map(self._subscript, effect.subscripts))
        if "dummy" in place.root.attributes and place.root.owner.unit == self._callee:
            argument = self._given.get(place.root.name)
            if argument is None or argument.access is None:
                return None
            actual, rank = argument.access, place.root.rank
            locate = _aligned if has_same_bounds(actual, place.root) else _within
            subscripts = (*locate(actual, subscripts[:rank]), *subscripts[rank:])
            place, loc = Place(actual.place.root, actual.place.path + place.path), actual.loc
        inside = self._callee, effect.place
        access = Access(place, effect.mode, loc, subscripts, inside, effect.operator, effect.guarded)
        limits = frozenset(name for name in effect.origin.limits if not self._is_looked_up(name))
        return access, Origin(*map(self._names, effect.origin._replace(limits=limits)))

    def _is_looked_up(self, dummy: str) -> bool:
        actual = self._given[dummy].access if dummy in self._given else None
        return bool(actual and actual.subscripts)

    def _names(self, names: Names) -> Names:
        passed = (self._given[name].names for name in names if name in self._given)
        return names.difference(self._dummies).union(*passed)

    def _subscript(self, subscript: Subscript) -> Subscript:
        lower, upper = (substituted(end, self._values.get) for end in subscript[:2])
        names = self._names(subscript.names)
        if subscript.form == "index" and any(map(self._is_looked_up, subscript.names)):
            names |= {LOOKED_UP}
        return Subscript(lower, upper, names, subscript.form)


def _aligned(actual: Access, inner: tuple[Subscript, ...]) -> Iterator[Subscript]:
    for whole, (lower, upper, names, form) in zip(actual.subscripts, inner, strict=False):
        is_known = form == "index" and lower
        yield Subscript(lower or whole.lower, upper or whole.upper, names, form if is_known else "some")


def _within(actual: Access, inner: tuple[Subscript, ...]) -> Iterator[Subscript]:
    """The subscripts of an actual argument of which the callee touches the elements that `inner` picks."""
    names = NO_NAMES.union(*(subscript.names for subscript in inner))
    is_start = inner and _is_element(actual)  # An element that is passed for an array stands for the rest.
    for lower, upper, own, form in actual.subscripts:
        if is_start:
            yield Subscript(None, None, own | names, "some")
        elif form == "index":
            yield Subscript(lower, upper, own)
        else:
            is_fixed = form == "range" and lower and not lower.terms
            yield Subscript(lower, upper, names if is_fixed else own | names, "some")


def has_same_bounds(actual: Access, dummy: Variable) -> bool:
    """Whether a subscript means the same element on both sides of a call."""
    if dummy.is_indirect:
        return actual.place.rank == dummy.rank
    lower = [affine(bounds.lower, {}) for bounds in dummy.dims]
    return actual.is_whole and [subscript.lower for subscript in actual.subscripts] == lower


def _unknown(_: UnitId) -> Effects | None:
    """For a cycle that the call graph does not hold."""
    return None


@cyclic_query(_unknown)
def procedure_effects(db: Database, unit: UnitId) -> Effects | None:
    """None if nothing can be said, as when its first statement has an error."""
    if is_recursive(db, unit):
        return _component_effects(db, component(db, unit)[0]).get(unit)
    return _Summariser(db, unit, {}).summary()


@query
def _component_effects(db: Database, first: UnitId) -> dict[UnitId, Effects | None]:
    """The least fixed point, by a worklist."""
    members = component(db, first)
    dummies = {member: dummy_names(db, member) for member in members}
    summaries = {member: None if names is None else Effects(names) for member, names in dummies.items()}
    readers: dict[UnitId, dict[UnitId, None]] = {member: {} for member in members}
    pending = dict.fromkeys(members)
    while pending:
        member, _ = pending.popitem()
        summariser = _Summariser(db, member, summaries)
        old, new = summaries[member], summariser.summary()
        summaries[member] = new
        for callee in summariser.recursive_callees:
            readers[callee][member] = None
        if old and new and _unordered(old) != _unordered(new):
            pending.update(readers[member])
    return summaries


def _unordered(summary: Effects) -> object:
    return frozenset(summary.effects), summary.leaves, summary.routines, summary.is_opaque


def _widened(access: Access, _: Origin | None) -> _Made:
    """For a recursive call. Down a linked structure, `p%next%next%value` becomes `p%next`."""
    root, path = access.place
    repeated = next((part for at, part in enumerate(path) if part in path[:at]), None)
    place = Place(root, path[: path.index(repeated) + 1]) if repeated else access.place
    subscripts = (Subscript(None, None, access.names - {LOOKED_UP, BINNED}, "some"),) * place.rank
    widened = replace(access, place=place, subscripts=subscripts, guarded=True)
    return widened, Origin(selection=frozenset((SYNCHRONISED,)))


class _Summariser:
    """`unfinished` has the summaries so far of the component that the procedure belongs to."""

    def __init__(self, db: Database, unit: UnitId, unfinished: Mapping[UnitId, Effects | None]) -> None:
        self._db, self._unit, self._unfinished = db, unit, unfinished
        self._leaves: set[DirectiveName] = set()
        self._routines: set[str] = set()
        self._is_opaque = False
        self.recursive_callees: set[UnitId] = set()

    def summary(self) -> Effects | None:
        signature, flow = unit_signature(self._db, self._unit), unit_flow(self._db, self._unit)
        if signature is None:
            return None
        heads = {region.head: region for region, _ in flow.regions}
        made: list[tuple[Access, Origin | None, Step, tree.Context]] = []
        for step, events, context in tree.visits(flow.condensed):
            if region := heads.get(step):
                self._leaves.update(region.names)
                made += (
                    (replace(item.access, mode="escape"), None, step, context) for item in region.mappings
                )
            for event in events:
                inner = ((event, None),) if isinstance(event, Access) else self._call(event)
                made += ((access, origin, step, context) for access, origin in inner)
        changes = changes_of((access, step) for access, _, step, _ in made if step not in heads)
        variables = [dummy for dummy in signature.dummies if isinstance(dummy, Variable)]
        collector = EffectCollector(flow.condensed, changes, variables)
        for access, origin, step, context in made:
            self._is_opaque |= access.place.root.common is not None
            if is_outside(access.place.root, self._unit):
                collector.add(access, origin, step, context)
        dummies = tuple(dummy.name for dummy in signature.dummies)
        names = frozenset(self._leaves), frozenset(self._routines)
        return Effects(dummies, collector.effects, *names, self._is_opaque)

    def _call(self, call: Invocation) -> tuple[_Made, ...]:
        callee = callee_of(self._db, self._unit, call.procedure)
        if callee and callee in self._unfinished:
            self.recursive_callees.add(callee)
            called = _matched(call, callee, self._unfinished[callee])
            made = tuple(starmap(_widened, _made_by(call, called)))
        else:
            called = effects_of(self._db, self._unit, call)
            made = accesses_with_origins(self._db, self._unit, call)
        if is_library(call):
            self._routines.add(call.name)
        elif called:
            self._leaves |= called.summary.leaves
            self._routines |= called.summary.routines
            self._is_opaque |= called.summary.is_opaque
        else:
            self._is_opaque = True
        return made


def trail(db: Database, access: Access) -> list[Loc]:
    """The access itself, then each place in the procedures called, down to the statement that makes it."""
    found = [access.loc]
    while access.inside and len(found) < _LONGEST_TRAIL:
        unit, place = access.inside
        visits = tree.visits(unit_flow(db, unit).condensed)
        made = (inner for visit in visits for inner in accesses(db, unit, visit) if inner.loc not in found)
        deeper = next((inner for inner in made if (inner.place, inner.mode) == (place, access.mode)), None)
        if deeper is None:
            break
        access = deeper
        found.append(access.loc)
    return found
