"""Backward slices: the names that each variable's value is computed from, wherever in a body it is set.

After `k = map(i)` and `t = a(k)`, the slice of `t` is `t`, `a`, `k`, `map` and `i`. The conditions around an
assignment count as its sources. The order of statements is ignored, so a slice may be too large, never too
small. The race search asks whether the slice of a subscript holds a loop's counter.
"""

from __future__ import annotations

from collections.abc import Iterable

from compiler_core.flow.access.tree import NO_NAMES, Access, Arm, Context, Loop, Names, Visit

_Graph = dict[str, set[str]]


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


class BackwardSlices:
    def __init__(self, visits: Iterable[Visit]) -> None:
        self._sources: _Graph = {}
        self._unions: dict[Names, Names] = {}
        self._closed: dict[str, Names] = {}
        around: dict[int, Names] = {}
        for step, _, context in list(visits):
            used: set[str] = set()
            changed: list[str] = []
            for event in step.events:
                if isinstance(event, Access):
                    (used.add if event.mode == "read" else changed.append)(event.place.root.name)
                    for subscript in event.subscripts:
                        used |= subscript.names
                    continue
                used.add(event.name)
                for argument in filter(None, event.arguments):
                    used |= argument.names
                    if argument.access and not event.is_function and "intent(in)" not in argument.attributes:
                        changed.append(argument.access.place.root.name)
            if changed:
                if id(context) not in around:
                    around[id(context)] = conditions(context)
                used |= around[id(context)]
                for name in changed:
                    self._sources.setdefault(name, set()).update(used)

    def is_set(self, name: str) -> bool:
        return name in self._sources

    def of(self, names: Iterable[str]) -> Names:
        """The names, and all that they are computed from."""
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
                elif source in self._sources:
                    added = self._sources[source] - found
                    found |= added
                    pending += added
            self._closed[name] = frozenset(found)
        return self._closed[name]
