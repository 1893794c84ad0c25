"""Whether two variables of a procedure may share storage.

The declarations say so for pointers, targets and `equivalence`. The standard forbids passing one array for
two dummies of which one is written, but programs do it, so the calls in the workspace are read too.
"""

from __future__ import annotations

from itertools import combinations

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import Interval, are_disjoint
from compiler_core.flow.access.calls import are_other_programs, callees_of
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Access, Invocation, Place
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database, cyclic_query
from compiler_core.sema.call_graph import callers
from compiler_core.sema.program import unit_signature
from compiler_core.sema.symbols import Variable

_Pairs = dict[frozenset[Variable], bool]


def is_pointed_to(place: Place) -> bool:
    return any("pointer" in part.attributes for part in (place.root, *place.path))


def may_share_by_declaration(first: Place, second: Place) -> bool:
    """For two places of which neither holds the other."""
    if "equivalence" in first.root.attributes & second.root.attributes:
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


def _no_pairs(_: UnitId) -> _Pairs:
    return {}


@cyclic_query(_no_pairs)
def passed_together(db: Database, unit: UnitId) -> _Pairs:
    """The pairs of variables that some call makes one, each with whether their subscripts then agree.

    A pair is two dummies, or a dummy and the global variable that is passed for it.
    """
    signature, found = unit_signature(db, unit), _no_pairs(unit)

    def add(first: Variable, second: Variable, is_whole: bool) -> None:
        pair = frozenset((first, second))
        found[pair] = found.get(pair, True) and is_whole and first.dims == second.dims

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
                add(dummy, actual.place.root, actual.is_whole and not actual.place.path)
            for (first, mine), (second, theirs) in combinations(given, 2):
                outer = passed_together(db, caller).get(frozenset((mine.place.root, theirs.place.root)))
                if outer is not None or _overlap(mine, theirs):
                    add(first, second, outer is not False and mine.is_whole and theirs.is_whole)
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
