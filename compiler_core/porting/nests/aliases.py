"""Whether two variables of a procedure may share storage.

The declarations say so for pointers, targets and `equivalence`. The standard forbids passing one array for
two dummies of which one is written, but programs do it, so the calls in the workspace are read too.
"""

from __future__ import annotations

from itertools import combinations
from math import prod

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Interval, are_disjoint, difference
from compiler_core.flow.access.calls import are_other_programs, callees_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access, Invocation, Place
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, cyclic_query
from compiler_core.sema.call_graph import callers
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Variable
from compiler_core.sema.typed import constant_shape

_Pairs = dict[frozenset[Place], bool]


def is_pointed_to(place: Place) -> bool:
    return any("pointer" in part.attributes for part in (place.root, *place.path))


def may_share_by_declaration(first: Place, second: Place) -> bool:
    """For two places of which neither holds the other."""
    if _may_be_equivalent(first.root, second.root) or _may_be_equivalent(second.root, first.root):
        return True
    types = {place.entity.type for place in (first, second)}
    if len(types) > 1 and not any(type_.category == "derived" for type_ in types):
        return False
    if not all(is_pointed_to(place) or "target" in place.root.attributes for place in (first, second)):
        return False
    is_passed = first.root != second.root and any(
        "dummy" in place.root.attributes and place.root.form == "assumed-shape" for place in (first, second)
    )
    return is_passed or is_pointed_to(first) or is_pointed_to(second)


def _may_be_equivalent(first: Variable, second: Variable) -> bool:
    """An equivalence with one member of a common block may reach over the next ones."""
    is_member = second.common is not None and first.common is None
    return "equivalence" in first.attributes and ("equivalence" in second.attributes or is_member)


def passed_as_one(db: Database, unit: UnitId, first: Place, second: Place) -> bool | None:
    """None if no call makes the two overlap. Otherwise, whether their subscripts then agree."""
    is_passed = any("dummy" in place.root.attributes and place.rank for place in (first, second))
    if first.root == second.root or not is_passed:
        return None
    pairs = _passed_together(db, unit)
    keys = (frozenset((mine, theirs)) for mine in _holders(first) for theirs in _holders(second))
    found = [pairs[key] for key in keys if key in pairs]
    return all(found) if found else None


def _holders(place: Place) -> list[Place]:
    return [Place(place.root, place.path[:count]) for count in range(len(place.path) + 1)]


def _no_pairs(_: UnitId) -> _Pairs:
    return {}


@cyclic_query(_no_pairs)
def _passed_together(db: Database, unit: UnitId) -> _Pairs:
    """A pair is two dummies, or a dummy and the global variable that is passed for it, at any depth."""
    signature, found = unit_signature(db, unit), _no_pairs(unit)

    def add(dummy: Variable, other: Place, is_whole: bool) -> None:
        pair = frozenset((Place(dummy), other))
        found[pair] = found.get(pair, True) and is_whole and dummy.dims == other.entity.dims

    for caller in callers(db, unit) if signature else ():
        if are_other_programs(db, caller, unit):
            continue
        events = (event for step, _ in tree.steps(unit_flow(db, caller).body) for event in step.events)
        for call in (event for event in events if isinstance(event, Invocation)):
            if not signature or unit not in callees_of(db, caller, call.procedure):
                continue
            given = [
                (dummy, argument.access)
                for dummy, argument in zip(signature.dummies, call.arguments, strict=False)
                if isinstance(dummy, Variable) and dummy.rank and argument and argument.access
            ]
            for dummy, actual in given:
                add(dummy, actual.place, actual.is_whole)
                above = _passed_together(db, caller) if "dummy" in actual.place.root.attributes else {}
                for pair, agree in above.items():
                    for other in pair - {actual.place} if actual.place in pair else ():
                        if other.root.is_static:
                            add(dummy, other, agree and actual.is_whole)
            for (first, mine), (second, theirs) in combinations(given, 2):
                outer = passed_as_one(db, caller, mine.place, theirs.place)
                if outer is not None or _overlap(mine, theirs) or _is_shifted(first, mine, second, theirs):
                    add(first, Place(second), outer is not False and mine.is_whole and theirs.is_whole)
    return found


def _overlap(first: Access, second: Access) -> bool:
    """Different parts of one array, as a work array is shared out, are taken to be meant as separate."""
    is_one = first.place.holds(second.place) or second.place.holds(first.place)
    if not is_one or first.is_whole or second.is_whole or first.subscripts == second.subscripts:
        return is_one
    boxes = (tuple(Interval(*subscript[:2]) for subscript in access.subscripts) for access in (first, second))
    is_ranged = any(
        mine.form == "range" and mine != theirs
        for mine, theirs in zip(first.subscripts, second.subscripts, strict=False)
    )
    return is_ranged and not are_disjoint(*boxes)


def _is_shifted(first: Variable, mine: Access, second: Variable, theirs: Access) -> bool:
    """As in `call copy(n, a(2), a(1))`, unless the lower dummy is known to end before the other starts."""
    is_start = all(subscript.form == "index" for subscript in (*mine.subscripts, *theirs.subscripts))
    if mine.place != theirs.place or not is_start or mine.subscripts[1:] != theirs.subscripts[1:]:
        return False
    gap = difference(theirs.subscripts[0].lower, mine.subscripts[0].lower) if mine.subscripts else None
    shape = constant_shape(first if gap and gap > 0 else second)
    return gap is not None and (shape is None or prod(shape) > abs(gap))
