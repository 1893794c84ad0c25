"""A procedure's script as one of its callers sees it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from compiler_core.flow.access.affine import ZERO, Affine, Box, Interval
from compiler_core.flow.access.effects import has_same_bounds, is_outside
from compiler_core.flow.access.tree import Access, Invocation, Place
from compiler_core.flow.mapping.events import (
    Branch,
    Called,
    Event,
    Forget,
    Move,
    Repeat,
    Script,
    Task,
    Touch,
    flattened,
)
from compiler_core.pft.nodes import UnitId


def inlined(script: Script, call: Invocation, callee: UnitId, dummies: Sequence[str]) -> Script:
    return _Inlining(script, call, callee, dummies).script(script)


class _Inlining:
    def __init__(self, script: Script, call: Invocation, callee: UnitId, dummies: Sequence[str]) -> None:
        self._call, self._callee = call, callee
        self._given = {name: each for name, each in zip(dummies, call.arguments, strict=False) if each}
        mapped = {each.place for each in flattened(script) if isinstance(each, Move)}
        names = Counter(map(self._place, mapped))
        self._aliased = {place for place, count in names.items() if count > 1}
        """Mapped under two names, whose extents need not agree."""

    def script(self, script: Script) -> Script:
        return tuple(each for event in script for each in self._event(event))

    def _event(self, event: Event) -> Iterator[Event]:
        match event:
            case Touch() | Move():
                if place := self._place(event.place):
                    yield from self._placed(event, place)
            case Forget(Place() as what):
                if place := self._place(what):
                    yield Forget(place)
            case Branch(arms, names):
                passed = (each.names for name, each in self._given.items() if name in names)
                yield replace(event, arms=tuple(map(self.script, arms)), names=names.union(*passed))
            case Task(depends=depends):
                placed = [(self._place(place), writes) for place, writes in depends or ()]
                known = tuple((place, writes) for place, writes in placed if place)
                is_known = depends is not None and len(known) == len(placed)
                yield replace(event, body=self.script(event.body), depends=known if is_known else None)
            case Repeat() | Called():
                yield replace(event, body=self.script(event.body))
            case _:
                yield event

    def _actual(self, place: Place) -> Access | None:
        argument = self._given.get(place.root.name) if place.root.owner.unit == self._callee else None
        return argument.access if argument else None

    def _place(self, place: Place) -> Place | None:
        if not is_outside(place.root, self._callee):
            return None
        if place.root.owner.unit != self._callee:
            return place
        actual = self._actual(place)
        return Place(actual.place.root, actual.place.path + place.path) if actual else None

    def _placed(self, event: Touch | Move, place: Place) -> Iterator[Event]:
        actual, dummy = self._actual(event.place), event.place.root
        is_same = actual is None or has_same_bounds(actual, dummy)
        box = self._box(event.box) if is_same else ()
        via = (self._call.loc, *event.via)
        if isinstance(event, Touch):
            exact, is_tight = event.exact and is_same, event.is_tight and is_same
            yield Touch(place, box, via, event.access, event.side, exact, is_tight, event.kernel)
        elif (actual is None or actual.is_whole) and place not in self._aliased:
            yield replace(event, place=place, box=box, via=via, hull=self._box(event.hull) if is_same else ())
        else:
            yield Forget(place)

    def _box(self, box: Box) -> Box:
        return tuple(Interval(self._value(each.lower), self._value(each.upper)) for each in box)

    def _value(self, value: Affine | None) -> Affine | None:
        if value is None or not value.terms:
            return value
        total = ZERO._replace(constant=value.constant)
        for atom, factor in value.terms:
            argument = self._given.get(atom.text)
            if argument is None or argument.value is None or argument.value.terms:
                return None
            total = total.plus(argument.value, factor)
        return total
