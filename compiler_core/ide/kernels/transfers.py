"""What one item of a `map`, `to` or `from` clause really does at one end of its construct."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from compiler_core.flow.access.tree import Region
from compiler_core.flow.mapping.copies import FOR_EVER, UNKNOWN
from compiler_core.flow.mapping.events import Action, Move
from compiler_core.ide.kernels.playback import Pass, Played, playback, statement_of
from compiler_core.ide.kernels.sizes import bytes_of
from compiler_core.query import Database
from compiler_core.xref.positions import line_of

Kind = Literal["to", "from", "alloc", "release"]
UNLESS_MAPPED = "unless a caller has mapped it"


class Transfer(NamedTuple):
    name: str
    kind: Kind | None
    """None if it only counts a reference."""
    bytes: str | None
    is_certain: bool
    note: str | None


def _outcome(move: Move, seen: Pass) -> str:
    before, after = seen.before, seen.after
    if "present" in move.mapping.modifiers and move.action != "update" and not seen.is_copied:
        return "unknown" if "always" in move.mapping.modifiers else "nothing"
    if not (before.is_known and after.is_known) or before.guards:
        return "unknown"
    return "copied" if seen.is_copied else "edge" if bool(before.count_) != bool(after.count_) else "nothing"


def transfer(db: Database, played: Played, size: str | None) -> Transfer:
    move, passes, if_mapped = played
    assert isinstance(move, Move)
    outcomes, otherwise = ({_outcome(move, seen) for seen in each} for each in (passes, if_mapped))
    first = passes[0].before
    if move.action != "enter" and not first.count_ and if_mapped[0].before.count_ > FOR_EVER // 2:
        outcomes = {"unknown"}  # It is meant for data that another procedure has mapped.
    note = None
    if "unknown" in outcomes:
        note = "depends on what is mapped at run time"
    elif len(outcomes) > 1:
        note = "on some passes of the loop"
    elif outcomes != otherwise:
        note = UNLESS_MAPPED
    elif outcomes == {"nothing"} and first.mapped:
        where = statement_of(first.mapped)
        note = f"on the device since line {line_of(db, where.unit, where.index) + 1}"
    kind: Kind | None = None
    if "copied" in outcomes or ("unknown" in outcomes and move.copies):
        kind = "to" if move.is_inward else "from"
    elif outcomes != {"nothing"}:
        kind = "alloc" if move.is_inward else "release"
    return Transfer(str(move.place), kind, size, len(outcomes) == 1 and "unknown" not in outcomes, note)


def transfers_of(db: Database, region: Region, action: Action) -> Iterator[Transfer]:
    """One for each mapping. The simulation leaves out some, such as those under an `if` clause."""
    here = playback(db, region.loc.unit).get(region.loc.index, ())
    moves = (each for each in here if isinstance(each.event, Move) and each.event.action == action)
    followed = {(each.event.loc, each.event.place): each for each in moves}
    unknown = [Pass(UNKNOWN, UNKNOWN)]
    for mapping in region.mappings:
        item = mapping.access
        played = followed.get((item.loc, item.place)) or Played(
            Move(item.place, (), (), mapping, action, region.directive, "", ()), unknown, unknown
        )
        size = None if mapping.has_mapper else bytes_of(db, item, mapping.clause is not None)
        yield transfer(db, played, size)
