"""The loops of a kernel that nothing shares out, for the rules about unused threads."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from compiler_core.flow import tree
from compiler_core.flow.calls import Callee
from compiler_core.flow.dependence import MOST_PAIRS, carried
from compiler_core.flow.effects import accesses, effects_of
from compiler_core.flow.influence import Influence
from compiler_core.flow.kernels import Site
from compiler_core.flow.procedure import unit_flow
from compiler_core.flow.tree import Brief, Invocation, Loop, Place
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.syntax.statements import Concurrent, Do

MANY = 256
"""Iterations that are worth sharing out."""


def work(loop: Loop) -> int | None:
    """Its iterations, with those of the loops in it."""
    inner = [work(each) for each in loop.brief if isinstance(each, Loop)]
    if loop.trips is None or None in inner:
        return None
    return loop.trips * max(filter(None, inner), default=1)


def _is_independent(db: Database, unit: UnitId, loop: Loop) -> bool:
    """It sets array elements or accumulates, and no iteration is seen to need another."""
    control = loop.head.stmt.control if isinstance(loop.head.stmt, Do) else None
    if not loop.counter or isinstance(control, Concurrent) or loop.skips is not None:
        return False
    visits = tree.visits((loop,))
    sites = [
        Site(each, v.step, v.context) for v in visits if v.context for each in accesses(db, Callee(unit), v)
    ]
    writes = [each for each in sites if each.access.mode == "write"]
    influence = Influence(visits)
    by_place: dict[Place, list[Site]] = {}
    for each in sites:
        by_place.setdefault(each.access.place, []).append(each)
    pairs = islice(((write, each) for write in writes for each in by_place[write.access.place]), MOST_PAIRS)
    is_useful = any(
        loop.counter in influence.of(each.access.names) or each.access.operator for each in writes
    )
    return is_useful and not any(a.access.subscripts and carried(a, b, (loop,), influence) for a, b in pairs)


def long_loops(
    db: Database, unit: UnitId, brief: Brief, sizes: dict[str, int], depth: int = 3
) -> Iterator[list[Loc]]:
    """Each with the calls that lead to it. `sizes` has the values of some dummies."""
    loops = {each.head: each for each, _ in tree.frames(brief) if isinstance(each, Loop)}
    for visit in tree.visits(brief):
        if node := loops.get(visit.step):
            count = work(node)
            if count is None and node.names and node.names <= sizes.keys():
                count = max(sizes[name] for name in node.names)
            if (count is None or count >= MANY) and _is_independent(db, unit, node):
                yield [node.head.loc]
        for call in visit.events if depth else ():
            if isinstance(call, Invocation) and (found := effects_of(db, Callee(unit), call)):
                values = (each.value.value if each and each.value else None for each in call.arguments)
                given = {
                    name: value
                    for name, value in zip(found[1].dummies, values, strict=False)
                    if value is not None
                }
                callee = found[0].unit
                for way in long_loops(db, callee, unit_flow(db, callee).brief, given, depth - 1):
                    yield [call.loc, *way]
