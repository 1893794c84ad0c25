"""Backward slices: the names that each variable's value is computed from, wherever in a body it is set.

After `k = map(i)` and `t = a(k)`, the slice of `t` is `t`, `a`, `k`, `map` and `i`. The conditions around an
assignment count as its sources. The order of statements is ignored, so a slice may be too large, never too
small.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set

from compiler_core.flow.access.tree import (
    NO_NAMES,
    Access,
    Arm,
    Context,
    Invocation,
    Loop,
    Names,
    Step,
    Visit,
)


def conditions(context: Context) -> Names:
    """All that decides whether a statement is reached, apart from the limits of counted loops."""
    found = NO_NAMES
    for frame in context:
        if isinstance(frame, Arm):
            found |= frame.names
        elif isinstance(frame, Loop):
            found |= (frame.skips or NO_NAMES) | (NO_NAMES if frame.counter else frame.names)
    return found


def is_conditional(context: Context) -> bool:
    return any(
        isinstance(frame, Arm) or (isinstance(frame, Loop) and frame.skips is not None) for frame in context
    )


def operands(step: Step, start: int = 0, end: int | None = None) -> list[Access]:
    """What the statement, or a span of it, reads or passes, but not what it reads only for a subscript."""
    used = [event for event in step.events if isinstance(event, Access) and event.mode == "read"]
    for call in (event for event in step.events if isinstance(event, Invocation)):
        used += (argument.access for argument in call.arguments if argument and argument.access)
    found = []
    for access in sorted(used, key=lambda access: (access.loc.start, -(access.loc.end or 0))):
        if access.loc.start >= start and (end is None or (access.loc.end or 0) <= end):
            found.append(access)
            start = access.loc.end or start if access.subscripts else start
    return found


def arithmetic_sources(read: Iterable[Access]) -> Names:
    return frozenset(access.place.root.name for access in read if access.place.entity.type.category != "real")


def statement_sources(step: Step, written: Access) -> Names:
    """What the value that the statement writes may come from."""
    found = set(step.sources)
    for call in (event for event in step.events if isinstance(event, Invocation)):
        found.add(call.name)
        for argument in filter(None, call.arguments):
            if not argument.access or argument.access.loc != written.loc:
                found |= argument.names
    return frozenset(found)


Changes = Mapping[Step, Set[str]]
"""The variables that each statement may change, itself or through what it calls."""


def changes_of(made: Iterable[tuple[Access, Step]]) -> Changes:
    found: dict[Step, set[str]] = {}
    for access, step in made:
        if access.mode != "read":
            found.setdefault(step, set()).add(access.place.root.name)
    return found


class Closure:
    """Names, with all that can be reached from them along `sources`."""

    def __init__(self, sources: Callable[[str], Set[str] | None]) -> None:
        self._sources = sources
        self._unions: dict[Names, Names] = {}
        self._closed: dict[str, Names] = {}

    def of(self, names: Iterable[str]) -> Names:
        key = frozenset(names)
        if key not in self._unions:
            self._unions[key] = NO_NAMES.union(*map(self._closure, key))
        return self._unions[key]

    def _closure(self, name: str) -> Names:
        if name not in self._closed:
            found, pending = {name}, [name]
            while pending:
                source = pending.pop()
                if source in self._closed:
                    found |= self._closed[source]
                elif sources := self._sources(source):
                    added = sources - found
                    found |= added
                    pending += added
            self._closed[name] = frozenset(found)
        return self._closed[name]


class BackwardSlices(Closure):
    def __init__(self, visits: Iterable[Visit], changes: Changes) -> None:
        graph: dict[str, set[str]] = {}
        super().__init__(graph.get)
        around: dict[int, Names] = {}
        for step, _, context in visits:
            if changed := changes.get(step):
                if id(context) not in around:
                    around[id(context)] = conditions(context)
                used = around[id(context)].union(*map(_used_by, step.events))
                for name in changed:
                    graph.setdefault(name, set()).update(used)


def _used_by(event: Access | Invocation) -> Names:
    if isinstance(event, Invocation):
        return NO_NAMES.union((event.name,), *(argument.names for argument in event.arguments if argument))
    return event.names | {event.place.root.name} if event.mode == "read" else event.names
