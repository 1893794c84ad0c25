"""A procedure's copies, launches and host accesses to mapped data, in the order in which they are written."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from compiler_core.flow.access import affine, tree
from compiler_core.flow.access.procedure import unit_flow
from compiler_core.flow.access.tree import Context, Region
from compiler_core.flow.mapping.events import Action, Move, Touch
from compiler_core.ide.kernels.playback import playback, statement_of
from compiler_core.ide.kernels.sizes import element_bytes
from compiler_core.ide.kernels.transfers import Transfer, transfer, transfers_of
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.query import Database
from compiler_core.xref.positions import line_of, units_on

_ENDS: dict[str, tuple[Action, Action | None]] = {
    "target": ("enter", "exit"),
    "target data": ("enter", "exit"),
    "target enter data": ("enter", None),
    "target exit data": ("exit", None),
    "target update": ("update", None),
}


class Event(NamedTuple):
    line: int
    kind: str
    """That of a `Transfer`, or `launch`, `host-read` or `host-write`."""
    label: str
    bytes: str | None
    depth: int
    """How many of the procedure's own loops lie around it."""
    conditional: bool
    note: str | None


class Movement(NamedTuple):
    procedure: str
    events: list[Event]


def movement(db: Database, path: Path, line: int) -> Movement | None:
    for unit in units_on(db, path, range(line, line + 1)):
        if unit_kind(db, unit) not in ("module", "submodule", "block data"):
            events = _Lister(db, unit).body(unit_flow(db, unit).body, ())
            return Movement(unit.name or "main", list(events))
    return None


class _Lister:
    def __init__(self, db: Database, unit: UnitId) -> None:
        self._db, self._unit, self._played = db, unit, playback(db, unit)
        events = (each.event for played in self._played.values() for each in played)
        self._moved = {each.place.root for each in events if isinstance(each, Move)}

    def body(self, body: tree.Body, around: Context) -> Iterator[Event]:
        for node in body:
            match node:
                case tree.Step():
                    yield from self._step(node, around)
                case tree.Choice(arms):
                    for arm in arms:
                        yield from self._step(arm.test, around)
                        yield from self.body(arm.body, (*around, arm))
                case Region() if node.names[0] in _ENDS:
                    yield from self._construct(node, around)
                case tree.Loop() | Region():
                    yield from self._step(node.head, around)
                    yield from self.body(node.body, (*around, node))

    def _event(self, index: int, around: Context, kind: str, label: str) -> Event:
        depth = sum(isinstance(each, tree.Loop) for each in around)
        conditional = any(isinstance(each, tree.Arm) for each in around)
        return Event(line_of(self._db, self._unit, index), kind, label, None, depth, conditional, None)

    def _transferred(self, index: int, around: Context, found: Transfer) -> Iterator[Event]:
        if found.kind:
            event = self._event(index, around, found.kind, found.name)
            conditional = event.conditional or not found.is_certain
            yield event._replace(bytes=found.bytes, conditional=conditional, note=found.note)

    def _construct(self, region: Region, around: Context) -> Iterator[Event]:
        def transfers(index: int, action: Action) -> Iterator[Event]:
            for each in transfers_of(self._db, region, action):
                yield from self._transferred(index, around, each)

        opening, closing = _ENDS[region.names[0]]
        yield from transfers(region.loc.index, opening)
        if region.is_kernel:
            launch = self._event(region.loc.index, around, "launch", region.directive.name)
            yield launch._replace(conditional=True) if region.directive.clause("if") else launch
        else:
            yield from self.body(region.body, around)
        if closing and region.plan:
            yield from transfers(region.plan.node.last, closing)

    def _step(self, step: tree.Step, around: Context) -> Iterator[Event]:
        """With what the procedures that it calls do."""
        index, shown = step.loc.index, set()
        # The test and the action of `if (c) x = 1` are two steps of one statement.
        own = {each.loc for each in step.events}
        own |= {
            arg.access.loc
            for e in step.events
            if isinstance(e, tree.Invocation)
            for arg in e.arguments
            if arg and arg.access
        }
        for played in (each for each in self._played.get(index, ()) if statement_of(each.event) in own):
            event = played.event
            if isinstance(event, Move):
                yield from self._transferred(
                    index, around, transfer(self._db, played, _bytes_moved(self._db, event))
                )
            elif (what := self._touched(event)) and (key := (what, event.kernel, event.via)) not in shown:
                shown.add(key)
                yield self._event(index, around, *what)

    def _touched(self, touch: Touch) -> tuple[str, str] | None:
        if touch.kernel:
            return "launch", f"{touch.kernel[1].name} in {touch.kernel[0].unit.name}"
        if touch.place.root in self._moved and touch.access.mode in ("read", "write"):
            return f"host-{touch.access.mode}", str(touch.place)
        return None


def _bytes_moved(db: Database, move: Move) -> str | None:
    """By a procedure that is called, whose own names mean nothing here."""
    size, count = element_bytes(db, move.place.entity.type), affine.size(move.hull)
    return f"{size * count:,}" if size and count and len(move.hull) == move.place.rank else None
