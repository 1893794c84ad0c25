"""The summary of each context, solved once and shared by all the calls that give the same state.

In a recursive component the contexts depend on each other. Their summaries start empty, as if the calls
never returned, and all are solved again until none gains an exit or a mistake.
"""

from __future__ import annotations

from compiler_core.flow.mapping.states.boundary import Context
from compiler_core.flow.mapping.states.solver import Solver, Step, Summary
from compiler_core.flow.mapping.states.state import Loss, State, shape
from compiler_core.flow.storage.paths import spelt
from compiler_core.pft.location import Loc
from compiler_core.query import Database, cyclic_query, query
from compiler_core.records import NamedTuple
from compiler_core.sema.call_graph import component, is_recursive

_MOST_CONTEXTS = 16
"""For each procedure of a recursive component."""
_MOST_ROUNDS = 8


def _lost(context: Context) -> Summary:
    path = min(context.paths)
    loss = Loss(
        Loc(context.unit, 0), spelt(path.root.name, path.parts), "goes round a recursion that does not settle"
    )
    return Summary((State(context.state.aliases, ()),), losses=(loss,))


@query
def _solution(db: Database, context: Context) -> tuple[Summary, tuple[Context, ...]]:
    solver = Solver(db, context, lambda callee: summary(db, callee))
    return solver.solve(), tuple(dict.fromkeys(callee for _, callee in solver.callees))


@cyclic_query(_lost)
def summary(db: Database, context: Context) -> Summary:
    return _recursive_summary(db, context) if is_recursive(db, context.unit) else _solution(db, context)[0]


@query
def contexts_entered(db: Database, context: Context) -> tuple[Context, ...]:
    """By the calls that can change the state or go wrong. A trace also has those that only read."""
    return _solution(db, context)[1]


def _essence(found: Summary) -> object:
    """Without the chains of calls, which grow with each round."""
    exits = frozenset((shape(state), state.facts) for state in found.exits)
    return exits, frozenset(mistake.identity for mistake in found.mistakes), frozenset(found.losses)


def _recursive_summary(db: Database, first: Context) -> Summary:
    members, found, contexts = set(component(db, first.unit)), {first: Summary()}, [first]

    def summary_of(callee: Context) -> Summary:
        if callee.unit not in members:
            return summary(db, callee)
        if callee not in found:
            if len(found) >= _MOST_CONTEXTS * len(members):
                return _lost(callee)
            found[callee] = Summary()
            contexts.append(callee)
            found[callee] = Solver(db, callee, summary_of).solve()
        return found[callee]

    for _ in range(_MOST_ROUNDS):
        before = [_essence(known) for known in found.values()]
        for context in contexts[::-1]:
            found[context] = Solver(db, context, summary_of).solve()
        if before == [_essence(known) for known in found.values()]:
            return found[first]
    return _lost(first)


class Trace(NamedTuple):
    steps: tuple[Step, ...]
    callees: tuple[tuple[Loc, Context], ...]


@query
def trace(db: Database, context: Context) -> Trace:
    """What happens inside a context, which its summary leaves out."""
    solver = Solver(db, context, lambda callee: summary(db, callee))
    solver.steps = []
    solver.solve()
    return Trace(tuple(solver.steps), tuple(solver.callees))
