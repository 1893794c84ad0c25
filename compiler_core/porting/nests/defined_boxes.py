"""Sets of array elements that are surely defined, as lists of boxes.

Every operation may lose elements and never gains one. A box with no dimensions stands for all of a variable.
"""

from __future__ import annotations

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import ONE, Affine, Atom, Box, Interval, affine, inquiry, is_at_most
from compiler_core.flow.access.effects import accesses
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Loop, Names, Place
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.porting.nests.storage import reallocated_by
from compiler_core.porting.places import placed
from compiler_core.query import Database, query
from compiler_core.records import NamedTuple
from compiler_core.sema.program import unit_scope
from compiler_core.sema.symbols import Variable
from compiler_core.sema.usage import bound_variables

_MOST_BOXES = 48
"""Of one array. Older ones are forgotten."""
Defined = dict[Place, tuple[Box, ...]]
ALL: tuple[Box, ...] = ((),)


def _holds(outer: Box, inner: Box) -> bool:
    return all(mine.holds(theirs) for mine, theirs in zip(outer, inner, strict=False))


def names_in_box(box: Box) -> set[str]:
    return {name for interval in box for end in interval if end for name in end.names}


def met(first: Defined | None, second: Defined | None) -> Defined | None:
    """What is set on both paths. None is a path that is never taken."""
    if first is None or second is None:
        return second if first is None else first
    found = {}
    for place in first.keys() & second.keys():
        pairs = [(mine, theirs) for mine in first[place] for theirs in second[place]]
        inner = [mine for mine, theirs in pairs if not theirs or (mine and _holds(theirs, mine))]
        inner += (theirs for mine, theirs in pairs if not mine or (theirs and _holds(mine, theirs)))
        found[place] = tuple(dict.fromkeys(inner))
    return found


def _joined(first: Box, second: Box) -> Box | None:
    """Of two that differ in one dimension, where the second starts no later than just after the first."""
    differing = [at for at, pair in enumerate(zip(first, second, strict=True)) if pair[0] != pair[1]]
    if len(differing) != 1:
        return None
    [at] = differing
    low, high = first[at], second[at]
    adjoins = low.upper is not None and is_at_most(high.lower, low.upper.plus(ONE))
    return (*first[:at], Interval(low.lower, high.upper), *first[at + 1 :]) if adjoins else None


def swept(box: Box, loop: Loop, values: Interval) -> Box | None:
    """The union of a box over these values of the counter, if that is a box too."""
    moving = [at for at, interval in enumerate(box) if loop.counter in names_in_box((interval,))]
    if len(moving) != 1 or loop.stride not in (1, -1) or not (values.lower and values.upper and loop.counter):
        return None
    [at] = moving
    value = box[at].lower
    if value is None or value != box[at].upper or abs(factor := value.factor(loop.counter)) != 1:
        return None
    if loop.counter in value.replacing(loop.counter, ONE).names:
        return None
    ends = [value.replacing(loop.counter, end) for end in (values.lower, values.upper)][::factor]
    return (*box[:at], Interval(*ends), *box[at + 1 :])


def with_box(known: tuple[Box, ...], box: Box, whole: Box) -> tuple[Box, ...]:
    if known == ALL:
        return known
    added = [box]
    for new in added if box else ():
        unions = (union for old in known for union in (_joined(old, new), _joined(new, old)) if union)
        added += [union for union in unions if not any(_holds(seen, union) for seen in (*added, *known))]
        del added[_MOST_BOXES:]
    if any(_holds(new, whole) for new in added):
        return ALL
    kept = [old for old in known if not any(_holds(new, old) for new in added)]
    return (*kept, *added)[-_MOST_BOXES:]


class _Changes(NamedTuple):
    by_callees: Names
    """The variables that its callees set without being given them."""
    allocated_here: frozenset[Place]
    """The arrays that have no shape here but what its own `allocate` statements give them."""


@query
def _changes(db: Database, unit: UnitId) -> _Changes:
    by_callees, allocated = set(), dict[Place, bool]()
    for step, context in tree.steps(unit_flow(db, unit).body):
        site = placed(db, unit).get(step.index)
        resized = reallocated_by(site.typer, step.stmt) if site else None
        for access in accesses(db, unit, step):
            place, root = access.place, access.place.root
            if access.inside and access.mode != "read" and access.inside[1].root == root:
                by_callees.add(root.name)
            if root.is_indirect and not place.path:
                is_own = root.owner.unit == unit and "dummy" not in root.attributes
                allocated.setdefault(place, is_own or (access.mode == "allocate" and not context))
                is_redone = access.inside and access.mode in ("allocate", "free")
                if root == resized or is_redone or access.mode == "point":
                    allocated[place] = False
    return _Changes(frozenset(by_callees), frozenset(place for place in allocated if allocated[place]))


def _changed_outside(db: Database, unit: UnitId, array: Variable) -> Names:
    """The names in the bounds of a host's array that mean something else here, or that the host changes."""
    owner, used = array.owner.unit, list(bound_variables(array))
    if owner == unit or not used:
        return frozenset()
    hidden = {own.name for own in used if unit_scope(db, unit).resolve(own.name) != own}
    return unit_flow(db, owner).changing | _changes(db, owner).by_callees | hidden


def whole_box(db: Database, unit: UnitId, place: Place) -> Box:
    """An array's own bounds. One that is not known gets a name."""
    flow = unit_flow(db, unit)
    unstable = flow.varying if unit_kind(db, unit) == "program" else flow.changing
    unstable |= _changes(db, unit).by_callees
    allocated = flow.shapes.get(place, ()) if place in _changes(db, unit).allocated_here else ()
    box = []
    for part in (place.root, *place.path):
        doubtful = unstable | _changed_outside(db, unit, part)
        for at, bounds in enumerate(part.dims):
            ends = allocated[at][:2] if allocated else (affine(bounds.lower, {}), affine(bounds.upper, {}))
            lower, upper = (end if end and doubtful.isdisjoint(end.names) else None for end in ends)
            if part.form == "assumed-shape" and bounds.lower is None:
                lower = ONE
            last = "size" if lower == ONE and not place.path else "ubound"
            box.append(Interval(lower or _bound("lbound", part, at), upper or _bound(last, part, at)))
    return tuple(box)


def covers(known: Interval, around: list[Interval]) -> bool:
    """One range may show it for the lower end, and another for the upper."""
    starts_within = any(is_at_most(known.lower, lower) for lower, _ in around)
    return starts_within and any(is_at_most(upper, known.upper) for _, upper in around)


def _bound(name: str, array: Variable, at: int) -> Affine:
    return Affine(0, frozenset({(Atom(inquiry(name, array, Affine(at + 1)), frozenset()), 1)}))
