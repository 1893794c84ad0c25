"""The loops of a kernel that nothing shares out, for the rules about unused threads.

There are two standards of proof. `seems_independent` sees no dependence, which is enough to say that a loop
is left to one thread. `can_be_shared` proves that there is none, which advice to share it out needs.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, islice

from compiler_core.flow.access import tree
from compiler_core.flow.access.affine import ZERO
from compiler_core.flow.access.effects import effects_of
from compiler_core.flow.access.indexing import BodyFacts
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import CondensedBody, Invocation, Loop, Place
from compiler_core.flow.parallel.cases import LinearCases
from compiler_core.flow.parallel.dependence import MOST_PAIRS, dependence
from compiler_core.flow.parallel.kernels import DeviceCode, Site, facts_of, sites_of
from compiler_core.flow.parallel.privacy import private_from
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.sema.program import unit_typer
from compiler_core.syntax.statements import Concurrent, Do

WORTH_SHARING = 256
"""Iterations that are worth sharing out."""


def total_trips(loop: Loop) -> int | None:
    """Its iterations, with those of the loops in it."""
    inner = [total_trips(node) for node in loop.condensed if isinstance(node, Loop)]
    if loop.trips is None or None in inner:
        return None
    return loop.trips * max(filter(None, inner), default=1)


def _sites_in(db: Database, unit: UnitId, loop: Loop) -> dict[Place, list[Site]]:
    """Of the data that it changes, in the order written."""
    found: dict[Place, list[Site]] = {}
    for visit in tree.visits((loop,)):
        for site in sites_of(db, unit, visit) if visit.context else ():
            found.setdefault(site.access.place, []).append(site)
    return {place: sites for place, sites in found.items() if any(s.access.mode != "read" for s in sites)}


def is_concurrent(loop: Loop) -> bool:
    """Such a loop says that it is independent, but only `loop` can share it out."""
    return isinstance(loop.head.stmt, Do) and isinstance(loop.head.stmt.control, Concurrent)


def _is_counted(loop: Loop) -> bool:
    return bool(loop.counter) and not is_concurrent(loop) and loop.skips is None


def seems_independent(db: Database, unit: UnitId, loop: Loop) -> bool:
    """It sets array elements or accumulates, and no iteration is seen to need another."""
    if not _is_counted(loop):
        return False
    by_place = _sites_in(db, unit, loop)
    facts = facts_of((loop,), chain.from_iterable(by_place.values()))
    for place, sites in by_place.items():
        if not place.rank and sites[0].access.mode == "read" and not all(s.access.operator for s in sites):
            return False  # It starts from what the pass before left.
    writes = [site for sites in by_place.values() for site in sites if site.access.mode == "write"]
    pairs = islice(((write, other) for write in writes for other in by_place[write.access.place]), MOST_PAIRS)
    is_useful = any(
        loop.counter in facts.slices.of(write.access.names) or write.access.operator for write in writes
    )
    cases = LinearCases(facts, unit_typer(db, unit))
    return is_useful and not any(a.access.subscripts and dependence(a, b, (loop,), cases) for a, b in pairs)


def _has_own_elements(sites: list[Site], counter: str, facts: BodyFacts) -> bool:
    """Whether one subscript is the same in all the accesses, and differs between passes."""
    for first, *others in zip(*(site.access.subscripts for site in sites), strict=False):
        value = first.lower if first.form == "index" else None
        if value and value.factor(counter) and all(other[:2] == first[:2] for other in others):
            rest = value.replacing(counter, ZERO).names
            if counter not in rest and rest.isdisjoint(facts.writers):
                return True
    return False


def _is_set_before_use(sites: list[Site]) -> bool:
    """Whether each read follows a write in the same body, or in one around it."""
    setting: set[int] = set()
    for access, _, context, _ in sites:
        if access.mode == "write" and not access.guarded:
            setting.add(id(context[-1]))
        elif access.mode != "write" and setting.isdisjoint(map(id, context)):
            return False
    return True


def can_be_shared(db: Database, unit: UnitId, code: DeviceCode, loop: Loop) -> bool:
    """Whether its passes provably need nothing of each other, so that we may advise sharing them out."""
    if not _is_counted(loop) or code.is_opaque:
        return False
    assert loop.counter
    by_place = _sites_in(db, unit, loop)
    facts = facts_of((loop,), chain.from_iterable(by_place.values()))
    for place, sites in by_place.items():
        if _has_own_elements(sites, loop.counter, facts):
            continue
        in_kernel = [site for site in code.sites if site.access.place == place]
        beyond = [site for site in in_kernel if loop not in site.context]
        is_own = all(private_from(place.root, site.context) for site in in_kernel)
        around = next((site.context for site in in_kernel if loop in site.context), ())
        # A value that is set before the loop does not hide what the loop leaves behind.
        apart = [site for site in beyond if site.access.mode != "write" or site.context[-1] not in around]
        if not (is_own and _is_set_before_use(sites) and _is_set_before_use(apart)):
            return False
    return True


def long_loops(
    db: Database,
    unit: UnitId,
    condensed: CondensedBody,
    sizes: dict[str, int],
    depth: int = 3,
    or_concurrent: bool = False,
) -> Iterator[list[Loc]]:
    """Each with the calls that lead to it. `sizes` has the values of some dummies."""
    loops = {frame.head: frame for frame, _ in tree.frames(condensed) if isinstance(frame, Loop)}
    for visit in tree.visits(condensed):
        if node := loops.get(visit.step):
            count = total_trips(node)
            if count is None and node.names and node.names <= sizes.keys():
                count = max(sizes[name] for name in node.names)
            is_long = count is None or count >= WORTH_SHARING
            if is_long and ((or_concurrent and is_concurrent(node)) or seems_independent(db, unit, node)):
                yield [node.head.loc]
        for call in visit.events if depth else ():
            if isinstance(call, Invocation) and (called := effects_of(db, unit, call)):
                values = (
                    argument.value.value if argument and argument.value else None
                    for argument in call.arguments
                )
                given = {
                    name: value
                    for name, value in zip(called.summary.dummies, values, strict=False)
                    if value is not None
                }
                callee = called.unit
                for way in long_loops(
                    db, callee, unit_flow(db, callee).condensed, given, depth - 1, or_concurrent
                ):
                    yield [call.loc, *way]
