"""A record of the simulation that the rules run, so that what the editor shows cannot disagree with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from compiler_core.flow.access.calls import leads_to_device
from compiler_core.flow.access.tree import Place
from compiler_core.flow.mapping.copies import UNKNOWN, Copies
from compiler_core.flow.mapping.events import Move, Script, Touch
from compiler_core.flow.mapping.script import has_unified_memory, procedure_script
from compiler_core.flow.mapping.simulation import Player
from compiler_core.pft.location import Loc
from compiler_core.pft.nodes import UnitId
from compiler_core.pft.outline import unit_kind
from compiler_core.pft.units import unit_tree
from compiler_core.query import Database, query


class Pass(NamedTuple):
    """One time that an event is played."""

    before: Copies
    after: Copies
    is_copied: bool = False


class Played(NamedTuple):
    event: Touch | Move
    passes: list[Pass]
    if_mapped: list[Pass]
    """The same, had a caller mapped the arguments and the global variables."""


class _Recorder(Player):
    def __init__(self, script: Script, unit: UnitId, is_main: bool, is_present: bool) -> None:
        super().__init__(script, unit, is_main, is_present)
        self.log: dict[int, tuple[Touch | Move, list[Pass]]] = {}

    def touch(self, touch: Touch) -> None:
        before = self.state.get(touch.place)
        super().touch(touch)
        if before:
            self._note(touch, Pass(before, self.state[touch.place]))

    def move(self, move: Move) -> Iterator[Place]:
        before, copied = self.state[move.place], list(super().move(move))
        self._note(move, Pass(before, self.state[move.place], move.place in copied))
        return iter(copied)

    def _note(self, event: Touch | Move, seen: Pass) -> None:
        self.log.setdefault(id(event), (event, []))[1].append(seen)


def statement_of(event: Touch | Move) -> Loc:
    """The call, the kernel or the statement of the procedure itself at which it happens."""
    if event.via:
        return event.via[0]
    return event.kernel[0] if isinstance(event, Touch) and event.kernel else event.loc


@query
def playback(db: Database, unit: UnitId) -> Mapping[int, list[Played]]:
    """By the index of `statement_of` each event, in order."""
    if not leads_to_device(db, unit):
        return {}
    script, is_main = procedure_script(db, unit), unit_kind(db, unit) == "program"
    alone, mapped = (_Recorder(script, unit, is_main, each and not is_main) for each in (False, True))
    for recorder in (alone, mapped):
        recorder.run(script, Loc(unit, unit_tree(db, unit).last))
    unknown = [Pass(UNKNOWN, UNKNOWN)] if has_unified_memory(db, unit) else None
    found: dict[int, list[Played]] = {}
    for key, (event, passes) in alone.log.items():
        played = Played(event, unknown or passes, unknown or mapped.log[key][1])
        found.setdefault(statement_of(event).index, []).append(played)
    return found
