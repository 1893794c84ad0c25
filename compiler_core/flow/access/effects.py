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
from dataclasses import dataclass, replace
from typing import NamedTuple

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Affine, affine
from compiler_core.flow.access.calls import callee_of, is_library
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.slices import BackwardSlices, conditions, is_conditional
from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Invocation,
    Mode,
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
from compiler_core.sema.call_graph import component, is_recursive
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Variable
from compiler_core.spec.names import DirectiveName

THREAD_ID_ROUTINES = frozenset({"omp_get_thread_num", "omp_get_team_num", "omp_get_ancestor_thread_num"})
ONE_AT_A_TIME: tuple[DirectiveName, ...] = ("atomic", "critical", "single", "masked")
_SYNCHRONISING: tuple[DirectiveName, ...] = (
    *ONE_AT_A_TIME,
    "ordered",
    "sections",
    "do",
    "distribute",
    "task",
)
_MOST_ELEMENTS = 6
"""Of one array, that a summary tells apart."""
_LONGEST_TRAIL = 20


class Effect(NamedTuple):
    place: Place
    mode: Mode
    operator: str
    guarded: bool
    chosen_by: Names
    """The dummies that decide which elements are touched."""
    element: tuple[Affine, ...]
    """The subscripts of the one element that is touched, if they are linear in the dummies."""


@dataclass(frozen=True, slots=True)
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
    return db.kept(call.loc, listed, _made_by, call, effects_of(db, caller, call))


def _made_by(call: Invocation, called: Called | None) -> Iterator[Access]:
    for argument in filter(None, call.arguments):
        if actual := argument.access:
            if "value" in argument.attributes or (not called and _only_reads(call, argument, actual)):
                yield replace(actual, mode="read")
            elif not called:
                yield actual
            elif {"allocatable", "intent(out)"} <= argument.attributes:
                yield replace(actual, mode="free")
    if called:
        given = dict(zip(called.summary.dummies, call.arguments, strict=False))
        for effect in called.summary.effects:
            yield from _at_call(effect, call, called.unit, given)


def _only_reads(call: Invocation, argument: tree.Argument, actual: Access) -> bool:
    """An unknown procedure that is given an array may move it to the device, even if it cannot change it."""
    is_scalar = _is_element(actual) and actual.place.entity.type.is_numeric
    if actual.subscripts:
        return is_scalar and "intent(in)" in argument.attributes and is_library(call)
    return is_scalar and (call.is_function or "intent(in)" in argument.attributes)


def _is_element(access: Access) -> bool:
    return all(subscript.form == "index" for subscript in access.subscripts)


def _at_call(
    effect: Effect, call: Invocation, callee: UnitId, given: dict[str, tree.Argument | None]
) -> Iterator[Access]:
    place = effect.place
    chosen_by = NO_NAMES.union(*(chooser.names for name in effect.chosen_by if (chooser := given.get(name))))
    unknown = Subscript(None, None, chosen_by | (effect.chosen_by & THREAD_ID_ROUTINES), "some")
    loc, subscripts, is_aligned = call.loc, (unknown,) * place.rank, True
    if "dummy" in place.root.attributes and place.root.owner.unit == callee:
        argument = given.get(place.root.name)
        if argument is None or argument.access is None:
            return
        actual = argument.access
        # An element that is passed for an array stands for all that follow it.
        is_start = place.root.rank and _is_element(actual)
        outer = tuple(
            written
            if written.form == "index" and not is_start
            else (unknown if is_start else written)._replace(names=written.names | unknown.names, form="some")
            for written in actual.subscripts
        )
        loc, subscripts = actual.loc, outer + subscripts[place.root.rank :]
        is_aligned = has_same_bounds(actual, place.root)
        place = Place(actual.place.root, actual.place.path + place.path)
    if effect.element and is_aligned and not effect.guarded:
        subscripts = tuple(_substituted(value, given) for value in effect.element)
    yield Access(place, effect.mode, loc, subscripts, (callee, effect.place), effect.operator, effect.guarded)


def has_same_bounds(actual: Access, dummy: Variable) -> bool:
    """Whether a subscript means the same element on both sides of a call."""
    if dummy.is_indirect:
        return actual.place.rank == dummy.rank
    lower = [affine(bounds.lower, {}) for bounds in dummy.dims]
    return actual.is_whole and [subscript.lower for subscript in actual.subscripts] == lower


def _substituted(value: Affine, given: dict[str, tree.Argument | None]) -> Subscript:
    total: Affine | None = Affine(value.constant)
    names = NO_NAMES
    for atom, factor in value.terms:
        argument = given.get(atom.text)
        total = total.plus(argument.value, factor) if total and argument and argument.value else None
        names |= argument.names if argument else NO_NAMES
    return Subscript(total, total, names)


def _element(access: Access, dummies: set[str]) -> tuple[Affine, ...]:
    values = [subscript.lower for subscript in access.subscripts if subscript.lower]
    is_linear = _is_element(access) and all(
        atom.text in dummies for value in values for atom, _ in value.terms
    )
    return tuple(values) if is_linear and len(values) == len(access.subscripts) == access.place.rank else ()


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


def _widened(access: Access) -> Access:
    """For a recursive call. Down a linked structure, `p%next%next%value` becomes `p%next`."""
    root, path = access.place
    repeated = next((part for at, part in enumerate(path) if part in path[:at]), None)
    place = Place(root, path[: path.index(repeated) + 1]) if repeated else access.place
    return replace(access, place=place, guarded=True)


class _Summariser:
    """`unfinished` has the summaries so far of the component that the procedure belongs to."""

    def __init__(self, db: Database, unit: UnitId, unfinished: Mapping[UnitId, Effects | None]) -> None:
        self._db, self._unit, self._unfinished = db, unit, unfinished
        self._dummies = dummy_names(db, unit)
        self._flow = unit_flow(db, unit)
        self._visits = tree.visits(self._flow.condensed)
        self._slices = BackwardSlices(self._visits)
        self._invariant = {name for name in self._dummies or () if not self._slices.is_set(name)}
        self._effects: dict[tuple[Place, Mode, tuple[Affine, ...]], Effect] = {}
        self._elements: dict[Place, set[tuple[Affine, ...]]] = {}
        self._leaves: set[DirectiveName] = set()
        self._routines: set[str] = set()
        self._is_opaque = False
        self.recursive_callees: set[UnitId] = set()

    def summary(self) -> Effects | None:
        if self._dummies is None:
            return None
        heads = {region.head: region for region, _ in self._flow.regions}
        for step, events, context in self._visits:
            if region := heads.get(step):
                self._leaves.update(region.names)
                for mapping in region.mappings:
                    self._note(replace(mapping.access, mode="escape"), context)
            for event in events:
                for access in (event,) if isinstance(event, Access) else self._call(event):
                    self._is_opaque |= access.place.root.common is not None
                    self._note(access, context)
        names = frozenset(self._leaves), frozenset(self._routines)
        return Effects(self._dummies, tuple(self._effects.values()), *names, self._is_opaque)

    def _call(self, call: Invocation) -> tuple[Access, ...]:
        callee = callee_of(self._db, self._unit, call.procedure)
        if callee and callee in self._unfinished:
            self.recursive_callees.add(callee)
            called = _matched(call, callee, self._unfinished[callee])
            made = tuple(map(_widened, _made_by(call, called)))
        else:
            called = effects_of(self._db, self._unit, call)
            made = call_accesses(self._db, self._unit, call)
        if is_library(call):
            self._routines.add(call.name)
        elif called:
            self._leaves |= called.summary.leaves
            self._routines |= called.summary.routines
            self._is_opaque |= called.summary.is_opaque
        else:
            self._is_opaque = True
        return made

    def _note(self, access: Access, context: tree.Context) -> None:
        if not is_outside(access.place.root, self._unit):
            return
        guarded = access.guarded or is_conditional(context) or tree.is_within(context, *_SYNCHRONISING)
        deciding = self._slices.of(access.names | conditions(context))
        chosen_by = deciding & {*(self._dummies or ()), *THREAD_ID_ROUTINES}
        element = () if guarded else _element(access, self._invariant)
        known = self._elements.setdefault(access.place, set())
        if element not in known and len(known) >= _MOST_ELEMENTS:
            element = ()
        known.add(element)
        key = access.place, access.mode, element
        old = self._effects.setdefault(key, Effect(*key[:2], access.operator, guarded, chosen_by, element))
        self._effects[key] = old._replace(
            operator=old.operator if old.operator == access.operator else "",
            guarded=old.guarded and guarded,
            chosen_by=old.chosen_by | chosen_by,
        )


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
