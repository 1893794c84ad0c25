"""What the analysis of mapped data saw at each event of a procedure, so that the editor agrees with the
rules.

The contexts are those that the procedure's callers give it. For an event that none of them reaches, the
procedure is taken by itself, with its arguments and global data either absent or held by a caller.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from compiler_core.flow.mapping.coverage import calling_contexts, own_contexts
from compiler_core.flow.mapping.events import Call, Touch, Transfer
from compiler_core.flow.mapping.program import has_unified_memory, root_contexts
from compiler_core.flow.mapping.states.boundary import Context
from compiler_core.flow.mapping.states.solver import Step
from compiler_core.flow.mapping.states.summaries import summary, trace
from compiler_core.flow.storage.paths import Path
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.query import Database
from compiler_core.records import NamedTuple


class Contexts(NamedTuple):
    unit: UnitId
    given: frozenset[Context]
    assumed: frozenset[Context]


def contexts_of(db: Database, unit: UnitId) -> Contexts:
    return Contexts(unit, frozenset(calling_contexts(db, unit)), frozenset(root_contexts(db, unit)))


def _key(event: Touch | Transfer) -> object:
    return event.loc, event.path, event.action if isinstance(event, Transfer) else event.side


class Observations:
    def __init__(self, db: Database, contexts: Contexts) -> None:
        self._db = db
        self._steps: list[dict[object, list[Step]]] = [{}, {}]
        self._callees: list[dict[tuple[Loc, UnitId], set[Context]]] = [{}, {}]
        self._contexts = contexts
        for tier, found in enumerate(contexts[1:] if not has_unified_memory(db, contexts.unit) else ()):
            self._add(tier, found)

    def _add(self, tier: int, contexts: Iterable[Context]) -> None:
        for steps, callees in (trace(self._db, context) for context in contexts):
            for step in steps:
                self._steps[tier].setdefault(_key(step.event), []).append(step)
            for loc, callee in callees:
                self._callees[tier].setdefault((loc, callee.unit), set()).add(callee)

    @cached_property
    def lost(self) -> frozenset[Path]:
        """What was not followed on every path, so that its steps are not all there are."""
        contexts = self._contexts.given | self._contexts.assumed
        return frozenset(
            path for context in contexts if summary(self._db, context).losses for path in context.paths
        )

    def steps(self, event: Touch | Transfer) -> list[Step]:
        """Those of what it names, or failing that of its components."""
        found = next((steps[_key(event)] for steps in self._steps if _key(event) in steps), [])
        return [step for step in found if step.path == event.path] or found

    def inside(self, call: Call) -> Contexts:
        given, assumed = (frozenset(callees.get((call.loc, call.callee), ())) for callees in self._callees)
        return Contexts(call.callee, given.union(own_contexts(self._db, call.callee)), assumed)
