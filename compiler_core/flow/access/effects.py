"""What a procedure does to its arguments and to global variables. It holds no positions, so that most edits
to a procedure leave its callers alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Affine, affine
from compiler_core.flow.access.calls import Callee, callee_of, is_library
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
from compiler_core.query import Database, cyclic_query, listed
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Variable
from compiler_core.spec.names import DirectiveName

IDENTITIES = frozenset({"omp_get_thread_num", "omp_get_team_num", "omp_get_ancestor_thread_num"})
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


def is_outside(variable: Variable, unit: UnitId) -> bool:
    """Whether the caller of `unit` can name the variable too."""
    if "dummy" in variable.attributes and variable.owner.unit == unit:
        return "value" not in variable.attributes
    return variable.owner.unit != unit


def effects_of(db: Database, caller: Callee, call: Invocation) -> tuple[Callee, Effects] | None:
    callee = callee_of(db, caller, call.procedure)
    found = procedure_effects(db, callee) if callee else None
    return (callee, found) if callee and found and len(call.arguments) <= len(found.dummies) else None


def accesses(db: Database, caller: Callee, step: Step | Visit | PartialStep) -> Iterator[Access]:
    """Those of the statement, and of what it calls."""
    for event in step.events:
        if isinstance(event, Access):
            yield event
        else:
            yield from call_accesses(db, caller, event)


def call_accesses(db: Database, caller: Callee, call: Invocation) -> tuple[Access, ...]:
    return db.kept(call.loc, listed, _made_by, db, caller, call)


def _made_by(db: Database, caller: Callee, call: Invocation) -> Iterator[Access]:
    found = effects_of(db, caller, call)
    for argument in filter(None, call.arguments):
        if actual := argument.access:
            if "value" in argument.attributes or (not found and _only_reads(call, argument, actual)):
                yield replace(actual, mode="read")
            elif not found:
                yield actual
            elif {"allocatable", "intent(out)"} <= argument.attributes:
                yield replace(actual, mode="free")
    if found:
        given = dict(zip(found[1].dummies, call.arguments, strict=False))
        for effect in found[1].effects:
            yield from _at_call(effect, call, found[0].unit, given)


def _only_reads(call: Invocation, argument: tree.Argument, actual: Access) -> bool:
    """An unknown procedure that is given an array may move it to the device, even if it cannot change it."""
    is_scalar = (
        all(each.form == "index" for each in actual.subscripts) and actual.place.entity.type.is_numeric
    )
    if actual.subscripts:
        return is_scalar and "intent(in)" in argument.attributes and is_library(call)
    return is_scalar and (call.is_function or "intent(in)" in argument.attributes)


def _at_call(
    effect: Effect, call: Invocation, callee: UnitId, given: dict[str, tree.Argument | None]
) -> Iterator[Access]:
    place = effect.place
    chosen_by = NO_NAMES.union(*(each.names for name in effect.chosen_by if (each := given.get(name))))
    unknown = Subscript(None, None, chosen_by | (effect.chosen_by & IDENTITIES), "some")
    loc, subscripts, is_aligned = call.loc, (unknown,) * place.rank, True
    if "dummy" in place.root.attributes and place.root.owner.unit == callee:
        argument = given.get(place.root.name)
        if argument is None or argument.access is None:
            return
        actual = argument.access
        is_start = place.root.rank and all(each.form == "index" for each in actual.subscripts)
        outer = tuple(
            each
            if each.form == "index" and not is_start
            else (unknown if is_start else each)._replace(names=each.names | unknown.names, form="some")
            for each in actual.subscripts
        )
        loc, subscripts = actual.loc, outer + subscripts[place.root.rank :]
        is_aligned = has_same_bounds(actual, place.root)
        place = Place(actual.place.root, actual.place.path + place.path)
    if effect.element and is_aligned and not effect.guarded:
        subscripts = tuple(_substituted(each, given) for each in effect.element)
    yield Access(place, effect.mode, loc, subscripts, (callee, effect.place), effect.operator, effect.guarded)


def has_same_bounds(actual: Access, dummy: Variable) -> bool:
    """Whether a subscript means the same element on both sides of a call."""
    if dummy.is_indirect:
        return actual.place.rank == dummy.rank
    lower = [affine(each.lower, {}) for each in dummy.dims]
    return actual.is_whole and [each.lower for each in actual.subscripts] == lower


def _substituted(value: Affine, given: dict[str, tree.Argument | None]) -> Subscript:
    total: Affine | None = Affine(value.constant)
    names = NO_NAMES
    for atom, factor in value.terms:
        argument = given.get(atom.text)
        total = total.plus(argument.value, factor) if total and argument and argument.value else None
        names |= argument.names if argument else NO_NAMES
    return Subscript(total, total, names)


def _element(access: Access, dummies: set[str]) -> tuple[Affine, ...]:
    values = [each.lower for each in access.subscripts if each.form == "index" and each.lower]
    is_linear = all(atom.text in dummies for each in values for atom, _ in each.terms)
    return tuple(values) if is_linear and len(values) == len(access.subscripts) == access.place.rank else ()


def dummy_names(db: Database, unit: UnitId) -> tuple[str, ...] | None:
    signature = unit_signature(db, unit)
    return tuple(each.name for each in signature.dummies) if signature else None


def _nothing(_: Callee) -> Effects | None:
    return None


@cyclic_query(_nothing)
def procedure_effects(db: Database, callee: Callee) -> Effects | None:
    """None if nothing can be said, as for a recursive procedure."""
    dummies = dummy_names(db, callee.unit)
    if dummies is None:
        return None
    flow = unit_flow(db, callee.unit)
    visits = tree.visits(flow.condensed)
    heads = {region.head: region for region, _ in flow.regions}
    slices = BackwardSlices(visits)
    invariant = {name for name in dummies if not slices.is_set(name)}
    found: dict[tuple[Place, Mode, tuple[Affine, ...]], Effect] = {}
    elements: dict[Place, set[tuple[Affine, ...]]] = {}
    leaves: set[DirectiveName] = set()
    routines: set[str] = set()
    is_opaque = False

    def note(access: Access, context: tree.Context) -> None:
        if is_outside(access.place.root, callee.unit):
            guarded = access.guarded or is_conditional(context) or tree.is_within(context, *_SYNCHRONISING)
            names = slices.of(access.names | conditions(context)) & {*dummies, *IDENTITIES}
            element = () if guarded else _element(access, invariant)
            known = elements.setdefault(access.place, set())
            if element not in known and len(known) >= _MOST_ELEMENTS:
                element = ()
            known.add(element)
            key = access.place, access.mode, element
            old = found.setdefault(key, Effect(*key[:2], access.operator, guarded, names, element))
            operator = old.operator if old.operator == access.operator else ""
            found[key] = old._replace(
                operator=operator, guarded=old.guarded and guarded, chosen_by=old.chosen_by | names
            )

    for visit in visits:
        if region := heads.get(visit.step):
            leaves.update(region.names)
            for mapping in region.mappings:
                note(replace(mapping.access, mode="escape"), visit.context)
        for access in accesses(db, callee, visit):
            is_opaque |= access.place.root.common is not None
            note(access, visit.context)
        for call in (each for each in visit.events if isinstance(each, Invocation)):
            if is_library(call):
                routines.add(call.name)
            elif inner := effects_of(db, callee, call):
                leaves |= inner[1].leaves
                routines |= inner[1].routines
                is_opaque |= inner[1].is_opaque
            else:
                is_opaque = True
    return Effects(dummies, tuple(found.values()), frozenset(leaves), frozenset(routines), is_opaque)


def trail(db: Database, access: Access) -> list[Loc]:
    """The access itself, then each place in the procedures called, down to the statement that makes it."""
    found = [access.loc]
    while access.inside and len(found) < 20:
        unit, place = access.inside
        inner = (
            each
            for visit in tree.visits(unit_flow(db, unit).condensed)
            for each in accesses(db, Callee(unit), visit)
        )
        deeper = next((each for each in inner if (each.place, each.mode) == (place, access.mode)), None)
        if deeper is None:
            break
        access = deeper
        found.append(access.loc)
    return found
