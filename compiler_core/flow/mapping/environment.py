"""The device data environment: what each access and each map does to the two copies (OpenMP 5.2, 5.8.3)."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from compiler_core.flow.access.affine import are_disjoint, outside
from compiler_core.flow.access.tree import NO_NAMES, Names, Place
from compiler_core.flow.mapping.copies import FOR_EVER, UNKNOWN, Copies, Gap, closed, opened
from compiler_core.flow.mapping.events import Move, Script, Touch, flattened
from compiler_core.pft.location import Loc


class Fault(NamedTuple):
    code: str
    place: Place
    event: Touch | Move
    """Where it takes effect."""
    gap: Gap | None = None
    mapped: Move | None = None
    other: Touch | Move | None = None
    where: Loc | None = None
    is_mixed: bool = False
    """Each copy holds something that the other lacks, so copying all of either would lose it."""


def _code(gap: Gap) -> str:
    if gap.kind != "written":
        return "lost-scalar-write" if gap.kind == "private" else "uninitialized-device-read"
    assert isinstance(gap.cause, Touch)
    if gap.cause.side == "device" and gap.dropped:
        return "lost-device-write"
    if gap.skipped:
        return "ineffective-map"
    return "stale-host-read" if gap.cause.side == "device" else "stale-device-read"


def _names(place: Place) -> tuple[str, ...]:
    return (place.root.name, *[each.name for each in place.path])


class Environment:
    def __init__(self, script: Script, initial: Callable[[Place], Copies]) -> None:
        events = [each for each in flattened(script) if isinstance(each, Touch | Move)]
        moves = [each for each in events if isinstance(each, Move)]
        self._named = {each.place for each in moves}
        roots = {each.place.root for each in events if isinstance(each, Move) or each.side != "host"}
        places = dict.fromkeys(each.place for each in events if each.place.root in roots)
        self.state = {place: initial(place) for place in places}
        self._within: dict[tuple[str, ...], list[Place]] = {}
        """By the names of each place that holds them."""
        for place in places:
            names = _names(place)
            for length in range(1, len(names) + 1):
                self._within.setdefault(names[:length], []).append(place)
        self.faults: list[Fault] = []
        self.conditions: tuple[Names, ...] = ()
        """Of the branches around the event in hand."""

    def parts(self, whole: Place) -> Iterator[Place]:
        places = self._within.get(_names(whole), ())
        return (each for each in places if whole.holds(each) and self.state[each].is_known)

    def forget(self, whole: Place) -> None:
        self.state.update(dict.fromkeys(list(self.parts(whole)), UNKNOWN))

    def is_sure(self, guards: Names) -> bool:
        """Whether the branches taken to get here can be expected to be independent of these conditions."""
        return not guards or guards.isdisjoint(NO_NAMES.union(*self.conditions))

    def touch(self, touch: Touch) -> None:
        for place in self.parts(touch.place):
            if place == touch.place or not place.entity.attributes & {"pointer"}:
                self.state[place] = self._touched(place, self.state[place], touch)

    def _touched(self, place: Place, now: Copies, touch: Touch) -> Copies:
        mode = touch.access.mode
        if mode == "point":
            # A component that no map names is not attached, whatever it points to.
            is_loose = place.path and place == touch.place and place not in self._named
            return now if is_loose else UNKNOWN
        if mode in ("allocate", "free"):
            if (
                now.count_
                and now.mapped
                and mode == "free"
                and self.is_sure(now.guards)
                and place == touch.place
            ):
                self.faults.append(Fault("freed-while-mapped", place, touch, mapped=now.mapped))
            return UNKNOWN if now.mapped else now._replace(host=(), device=())
        if touch.side == "device":
            if not now.count_:
                self._check_component(place, touch)
                return UNKNOWN
            mapped = now.mapped
            if mapped and touch.is_tight and place == touch.place and any(outside(touch.box, mapped.box)):
                self.faults.append(Fault("map-out-of-bounds", place, touch, mapped=mapped))
                return UNKNOWN
        if mode == "read":
            if place == touch.place or touch.side == "host":
                self._check_read(place, now, touch)
            return now
        gap = Gap("private" if touch.side == "private" else "written", touch, touch.box, touch.exact)
        if touch.side == "host":
            return now._replace(
                host=closed(now.host, touch.box), device=opened(now.device, gap) if now.count_ else ()
            )
        device = now.device if touch.side == "private" else closed(now.device, touch.box)
        return now._replace(host=opened(now.host, gap), device=device)

    def _check_read(self, place: Place, now: Copies, touch: Touch) -> None:
        for gap in now.host if touch.side == "host" else now.device:
            is_sure = self.is_sure(gap.guards) and not (gap.is_doubtful and self.conditions)
            if is_sure and gap.is_hit_by(touch):
                is_mixed = bool(now.host and now.device)
                self.faults.append(Fault(_code(gap), place, touch, gap, now.mapped, is_mixed=is_mixed))
                return

    def _check_component(self, place: Place, touch: Touch) -> None:
        is_pointed_to = place.path and "pointer" in place.entity.attributes
        if is_pointed_to and place == touch.place and place not in self._named:
            self.faults.append(Fault("unmapped-component", place, touch))

    def reached_by(self, move: Move) -> Iterator[Place]:
        """A map does not follow pointers. Compilers differ on allocatable components that are also named."""
        for place in self.parts(move.place):
            beyond = place.path[len(move.place.path) :]
            is_named = any(
                Place(place.root, place.path[:at]) in self._named
                for at in range(len(move.place.path) + 1, len(place.path) + 1)
            )
            if not any("pointer" in each.attributes or (each.is_indirect and is_named) for each in beyond):
                yield place

    def move(self, move: Move) -> Iterator[Place]:
        """Gives the places that it really copies."""
        for place in list(self.reached_by(move)):
            now = self.state[place]
            is_mapped_unseen = "present" in move.mapping.modifiers and not now.count_
            if is_mapped_unseen or (now.mapped and now.mapped.device != move.device):
                self.state[place] = UNKNOWN
            elif now.count_ or move.action == "enter":
                is_last = now.count_ == 1 or (
                    move.mapping.map_type == "delete" and now.count_ < FOR_EVER // 2
                )
                is_edge = {"enter": not now.count_, "exit": is_last, "update": True}[move.action]
                is_copied = move.copies and (is_edge or "always" in move.mapping.modifiers)
                self.state[place] = self._moved(place, now, move, is_edge, is_copied)
                if is_copied:
                    yield place

    def _moved(self, place: Place, now: Copies, move: Move, is_edge: bool, is_copied: bool) -> Copies:
        if move.action == "enter" and is_edge:
            if move.mapping.access.place.root.form == "assumed-size" and not move.mapping.clause:
                self.faults.append(Fault("assumed-size-map", place, move))
                return UNKNOWN
            unset = Gap("unset", move, move.box, exact=move.hull == move.box)
            lost = tuple(gap for gap in now.host if gap.dropped)
            return Copies(1, move, now.host, lost if is_copied else (unset,))
        if now.mapped and not move.mapping.clause and are_disjoint(move.box, now.mapped.box):
            return UNKNOWN  # An associate name for another part, which is mapped for itself.
        if now.mapped and move.mapping.clause and move.action == "enter" and now.mapped.box != move.box:
            # Programs do map separate pieces one after another, and runtimes allow it.
            is_piece = are_disjoint(move.box, now.mapped.box) and now.mapped.directive.name != "target data"
            is_sure = move.hull == move.box and place == now.mapped.place and not is_piece
            if is_sure and any(outside(move.box, now.mapped.box)):
                self.faults.append(Fault("map-out-of-bounds", place, move, mapped=now.mapped))
                return UNKNOWN
            if not now.mapped.mapping.access.is_whole and not move.mapping.access.is_whole:
                return UNKNOWN  # They may be separate pieces, each with a count of its own.
        now = _copied(now, move) if is_copied else _skipped(now, move)
        if move.action == "exit" and is_edge:
            host = tuple(gap._replace(dropped=gap.dropped or move) for gap in now.host)
            return Copies(host=host)
        return now._replace(count_=now.count_ + {"enter": 1, "exit": -1, "update": 0}[move.action])


def _copied(now: Copies, move: Move) -> Copies:
    box = () if move.mapping.access.is_whole else move.box
    if move.is_inward:
        # An update that goes the wrong way makes the copies agree, but on the old value.
        host = now.host if move.action == "update" else closed(now.host, box)
        return now._replace(device=closed(now.device, box), host=host)
    kept = tuple(gap for gap in now.host if gap.kind == "private")
    host = closed(tuple(gap for gap in now.host if gap.kind != "private"), box) + kept
    # What the device never set comes back too.
    unset = tuple(
        gap for gap in now.device if gap.kind == "unset" and gap.is_remainder and move.action == "exit"
    )
    return now._replace(
        host=host + unset,
        device=tuple(gap for gap in now.device if gap.kind == "unset" or move.action == "update"),
    )


def _skipped(now: Copies, move: Move) -> Copies:
    if not (move.copies and move.mapping.clause):
        return now
    gaps = now.device if move.is_inward else now.host
    marked = tuple(gap._replace(skipped=move) if gap.kind == "written" else gap for gap in gaps)
    return now._replace(device=marked) if move.is_inward else now._replace(host=marked)
